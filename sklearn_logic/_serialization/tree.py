"""Serialize a tree.

Compiled code does no bounds checking, so loading validates every index.
"""

from dataclasses import replace

import numpy as np

from sklearn_logic._data.schema import ColumnType, Schema
from sklearn_logic._model.splits import (
    COMPLEMENT,
    LEAF,
    MULTIWAY,
    NO_BRANCH,
    SPLIT_DTYPE,
    THRESHOLD,
    Splits,
)
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._serialization.conditions import (
    check_decodable,
    deserialize_feature,
    serialize_feature,
)
from sklearn_logic._serialization.fields import (
    PROBA_SUM_ATOL,
    State,
    check_field,
    parse_float_array,
    parse_int_array,
)
from sklearn_logic._serialization.statistics import (
    deserialize_decision,
    deserialize_target_stats,
    serialize_decision,
    serialize_target_stats,
)
from sklearn_logic.tree._linear_leaves import LinearLeafModels
from sklearn_logic.tree._traversal import compute_preorder
from sklearn_logic.tree.structure import Tree

_MIN_PROBA = -1e-9  # Rounding error can make a probability slightly negative.
_INT32_LIMIT = 2**31


def serialize_tree(tree: Tree) -> State:
    """Return the saved form of a tree."""
    records, categories = tree.splits.compact()
    return {
        "parent": tree.parent,
        "kind": records["kind"].copy(),
        "column": records["feature_idx"].copy(),
        "threshold": records["threshold"].copy(),
        "missing": records["missing"].copy(),
        "n_levels": records["n_categories"].copy(),
        "levels": categories,
        "rows": tree.n_node_samples,
        "weight": tree.weighted_n_node_samples,
        "evidence": tree.evidence,
        "cost": tree.cost,
        "penalty": tree.penalty,
        "mean": tree.mean,
        "answer": tree.answer,
        "variance": tree.variance,
        "control_risk": tree.control_risk,
        "formulas": _serialize_leaf_models(tree.formulas),
        "observed": serialize_target_stats(tree.target_stats),
        "decision": serialize_decision(tree.decision),
    }


def deserialize_tree(state: State, schema: Schema, n_classes: list[int]) -> Tree:
    """Validate and load a tree.

    ``n_classes`` has an item for each output of a classifier, and is empty for a
    regressor.
    """
    parent = _parse_parent(state)
    n_nodes, n_values = len(parent), len(state["mean"][0])
    check_field(
        n_values == sum(n_classes) if n_classes else n_values > 0,
        "mean",
        "a value for each class, or for each output of a regressor",
        state["mean"][0],
    )

    def parse_node_scalars(key: str, low: float | None = -np.inf) -> np.ndarray:
        return parse_float_array(state[key], (n_nodes,), key, low)

    def parse_node_vectors(key: str, low: float = -np.inf) -> np.ndarray:
        return parse_float_array(state[key], (n_nodes, n_values), key, low)

    validation_error = None
    if state["control_risk"] is not None:
        validation_error = parse_node_scalars("control_risk", low=None)
    n_branches = np.bincount(parent[1:], minlength=n_nodes)
    tree = Tree(
        parent=parent,
        splits=_deserialize_splits(state, schema, n_branches),
        n_node_samples=parse_int_array(state["rows"], n_nodes, "rows"),
        weighted_n_node_samples=parse_node_scalars("weight", low=0),
        evidence=parse_node_scalars("evidence", low=0),
        cost=parse_node_scalars("cost", low=0),
        penalty=parse_node_scalars("penalty"),
        mean=parse_node_vectors("mean"),
        answer=parse_node_vectors("answer"),
        n_classes=np.array(n_classes or [1] * n_values, np.int64),
        n_features=len(schema.columns),
        formulas=_deserialize_leaf_models(state["formulas"], schema, n_nodes),
        variance=None if n_classes else parse_node_vectors("variance", low=0),
        control_risk=validation_error,
        decision=deserialize_decision(state.get("decision"), n_classes),
    )
    tree = replace(tree, target_stats=_deserialize_observed(state, tree))
    is_reached = tree.n_node_samples > 0
    check_field(
        is_reached[0] and is_reached == (tree.weighted_n_node_samples > 0),
        "weight",
        "a positive number at the root, and wherever 'rows' is positive",
        tree.weighted_n_node_samples,
    )
    check_field(
        tree.formulas is None or (n_values == 1 and not n_classes),
        "formulas",
        "null, except in a regressor with one output",
        state["formulas"],
    )
    if n_classes:
        for proba in tree.split_by_output(tree.answer):
            is_normalized = abs(proba.sum(axis=1) - 1) < PROBA_SUM_ATOL
            check_field(
                proba.min() > _MIN_PROBA and is_normalized,
                "answer",
                "probabilities that sum to 1",
                proba,
            )
    return tree


def _deserialize_observed(state: State, tree: Tree) -> TargetStats | None:
    if "observed" in state:
        observed = state["observed"]
        return (
            None
            if observed is None
            else deserialize_target_stats(observed, tree.mean.shape)
        )
    # Format 1 has no variance of y, and only fractions that include class weights.
    if tree.variance is not None:
        return TargetStats(tree.evidence, tree.mean)
    weight, evidence = tree.weighted_n_node_samples, tree.evidence
    if np.allclose(weight * evidence[0], evidence * weight[0], atol=0):
        return None
    return TargetStats(evidence, np.full(tree.mean.shape, np.nan))


def _parse_parent(state: State) -> np.ndarray:
    n_nodes = len(state["parent"])
    parent = parse_int_array(state["parent"], n_nodes, "parent", low=-1, stop=n_nodes)
    has_one_root = n_nodes > 0 and parent[0] == -1 and (parent[1:] >= 0).all()
    check_field(has_one_root, "parent", "-1 for node 0 and for no other", parent)
    node_indices = np.arange(n_nodes)
    # compute_preorder requires that each parent precedes its children.
    check_field(
        (parent < node_indices).all() and compute_preorder(parent) == node_indices,
        "parent",
        "nodes in depth-first order",
        parent,
    )
    return parent


def _deserialize_splits(state: State, schema: Schema, n_branches: np.ndarray) -> Splits:
    n_nodes = len(n_branches)

    def parse_node_integers(key: str, stop: int, low: int = 0) -> np.ndarray:
        return parse_int_array(state[key], n_nodes, key, low, stop)

    n_categories = parse_node_integers("n_levels", _INT32_LIMIT)
    records = np.zeros(n_nodes, SPLIT_DTYPE)
    records["kind"] = parse_node_integers("kind", COMPLEMENT + 1)
    records["feature_idx"] = parse_node_integers("column", len(schema.columns))
    records["missing"] = parse_node_integers("missing", n_nodes, low=NO_BRANCH)
    records["threshold"] = parse_float_array(
        state["threshold"], (n_nodes,), "threshold", low=None
    )
    records["n_branches"] = n_branches
    records["n_categories"] = n_categories
    records["category_offset"] = n_categories.cumsum() - n_categories
    categories = parse_int_array(
        state["levels"], n_categories.sum(), "levels", stop=_INT32_LIMIT
    ).astype(np.int32)

    _check_branches(records)
    _check_categories(records, categories, schema)
    splits = Splits(records, categories)
    thresholds = records["threshold"]
    check_field(thresholds > -np.inf, "threshold", "no NaN or -inf", thresholds)
    if not schema.kinds <= {ColumnType.NUMBER, ColumnType.CATEGORY}:
        for node_idx in np.flatnonzero(records["kind"] == THRESHOLD).tolist():
            check_decodable(splits.get_conditions(node_idx)[0], schema, "threshold")
    return splits


def _check_branches(records: np.ndarray) -> None:
    """Check that each split has a child for every branch that a sample can take."""
    kind, missing_branch = records["kind"], records["missing"]
    n_branches, n_categories = records["n_branches"], records["n_categories"]
    has_missing_branch = (n_branches - 1 == n_categories) & (
        missing_branch == n_categories
    )
    is_valid_multiway = (n_branches > 1) & (
        (n_branches == n_categories) | has_missing_branch
    )
    is_leaf = kind == LEAF
    check_field(
        np.where(
            kind == MULTIWAY, is_valid_multiway, n_branches == np.where(is_leaf, 0, 2)
        ),
        "kind",
        "a leaf for 0 children, a binary split for 2, or a multiway split with a "
        "child for each category",
        kind,
    )
    check_field(
        np.where(is_leaf, missing_branch == 0, missing_branch < n_branches),
        "missing",
        f"0 at a leaf, and a branch index or {NO_BRANCH} at a split",
        missing_branch,
    )


def _check_categories(
    records: np.ndarray, categories: np.ndarray, schema: Schema
) -> None:
    """Check the categories of each split against those of its feature."""
    kind = records["kind"]
    is_categorical_split = kind > THRESHOLD
    n_known = schema.n_categories[records["feature_idx"]]
    check_field(
        (kind == LEAF) | (is_categorical_split == (n_known > 0)),
        "kind",
        "a subset or multiway split if and only if the column is categorical",
        kind,
    )
    node_indices = np.arange(len(records)).repeat(records["n_categories"])
    check_field(
        is_categorical_split[node_indices] & (categories < n_known[node_indices]),
        "levels",
        "codes of the column's categories, at categorical splits only",
        categories,
    )
    check_field(
        (np.diff(categories) > 0) | (np.diff(node_indices) > 0),
        "levels",
        "ascending order within each split",
        categories,
    )


def _serialize_leaf_models(models: LinearLeafModels | None) -> State | None:
    if models is None:
        return None
    return {
        "features": list(map(serialize_feature, models.features)),
        "fills": models.impute_values,
        "intercepts": models.intercepts,
        "slopes": models.slopes,
        "bounds": models.bounds,
    }


def _deserialize_leaf_models(
    state: State | None, schema: Schema, n_nodes: int
) -> LinearLeafModels | None:
    if state is None:
        return None
    features = tuple(
        deserialize_feature(feature, schema) for feature in state["features"]
    )
    return LinearLeafModels(
        features,
        parse_float_array(state["fills"], (len(features),), "fills"),
        parse_float_array(state["intercepts"], (n_nodes,), "intercepts"),
        parse_float_array(state["slopes"], (n_nodes, len(features)), "slopes"),
        parse_float_array(state["bounds"], (n_nodes, 2), "bounds"),
    )
