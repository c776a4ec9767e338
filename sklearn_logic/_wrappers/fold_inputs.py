"""Fold preprocessing into a model, which then reads the raw columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import floor, inf, isnan, log10

import numpy as np
from sklearn.base import BaseEstimator

from sklearn_logic._data.schema import Schema
from sklearn_logic._model.features import DerivedFeature
from sklearn_logic._model.splits import MULTIWAY, NO_BRANCH, Splits
from sklearn_logic._wrappers.feature_map import FeatureMap, NotFoldableError
from sklearn_logic._wrappers.lineage import Lineage, trace_steps
from sklearn_logic.estimators._base import BaseModel, describe_features
from sklearn_logic.rules._predicates import (
    AtLeast,
    Ball,
    Halfplane,
    LinearTerm,
    Predicate,
)
from sklearn_logic.rules.model import RuleSet
from sklearn_logic.tree._linear_leaves import LinearLeafModels
from sklearn_logic.tree.structure import Tree

_BOUND_DIGITS = 12


def fold_steps(
    estimator: BaseModel, steps: Sequence[BaseEstimator], raw_schema: Schema
) -> BaseModel:
    """Return a copy that predicts from the input of ``steps``, with the same ids.

    ``raw_schema`` has the names of that input. Raise `NotFoldableError` if there is
    none.
    """
    lineages = trace_steps(
        steps, [Lineage(idx) for idx in range(len(raw_schema.columns))]
    )
    if lineages is None:
        raise NotFoldableError
    model: Tree | RuleSet = getattr(estimator, "tree_", None) or estimator.rule_set_
    feature_map = FeatureMap(
        estimator.schema_,
        lineages,
        model.list_conditions(),
        set(model.list_features()),
        raw_schema,
    )
    if isinstance(model, Tree):
        attributes: dict[str, object] = {"tree_": _fold_tree(model, feature_map)}
    else:
        attributes = {"rule_set_": _fold_rule_set(model, feature_map)}
    stats = feature_map.map_feature_stats(estimator.feature_stats_)
    folded = estimator._copy_with(feature_stats_=stats, **attributes)
    folded.__dict__.pop("feature_names_in_", None)
    folded.__dict__.update(describe_features(feature_map.schema))
    return folded.set_params(**_fold_parameters(estimator, feature_map))


def _fold_parameters(
    estimator: BaseModel, feature_map: FeatureMap
) -> dict[str, object]:
    """Restate the parameters that refer to features, for edits and for a new fit."""
    schema = feature_map.schema
    params: dict[str, object] = {
        "categorical_features": np.flatnonzero(schema.n_categories).tolist()
        or "from_dtype",
        "forced_splits": None,
    }
    if (directions := getattr(estimator, "monotonic_cst", None)) is not None:
        if not isinstance(directions, Mapping):
            directions = dict(enumerate(directions))
        monotonic_cst: dict[int, int] = {}
        params["monotonic_cst"] = monotonic_cst
        for feature, direction in directions.items():
            idx = estimator.schema_.find_feature(feature, "monotonic_cst")
            if (
                direction
                and feature_map.is_mappable(idx)
                and not feature_map.is_tabulated(idx)
            ):
                monotonic_cst[feature_map.lineages[idx].input_idx] = int(direction)
    return {name: value for name, value in params.items() if hasattr(estimator, name)}


def _fold_tree(tree: Tree, feature_map: FeatureMap) -> Tree:
    leaf = Splits.make_leaves(1)
    splits = [
        leaf if is_leaf else _fold_split(tree.splits, node_idx, feature_map)
        for node_idx, is_leaf in enumerate(tree.is_leaf.tolist())
    ]
    tree = replace(
        tree,
        splits=Splits.concatenate(splits).compact(),
        n_features=len(feature_map.schema.columns),
        formulas=tree.formulas and _fold_formulas(tree.formulas, feature_map),
    )
    # Merged conditions assume that the splits on one feature treat NaN alike.
    if set(tree.feature[tree.distributes]) & set(tree.feature[~tree.distributes]):
        raise NotFoldableError
    return tree


def _fold_split(splits: Splits, node_idx: int, feature_map: FeatureMap) -> Splits:
    record = splits.tests[node_idx]
    conditions = list(map(feature_map.map_condition, splits.get_conditions(node_idx)))
    split = Splits.from_conditions(conditions, is_multiway=record["kind"] == MULTIWAY)
    # One record cannot express all that an encoder or an imputer may do.
    is_same = all(
        old == new or (old.missing == new.missing and old.is_empty and new.is_empty)
        for old, new in zip(conditions, split.get_conditions(0), strict=True)
    )
    missing_value = feature_map.map_missing_value(int(record["feature_idx"]))
    if not (
        is_same
        and split.tests["threshold"][0] > -inf
        and (np.diff(split.levels) > 0).all()
        and (split.tests["missing"][0] != NO_BRANCH or isnan(missing_value))
    ):
        raise NotFoldableError
    return split


def _fold_rule_set(rule_set: RuleSet, feature_map: FeatureMap) -> RuleSet:
    rules, default = [], rule_set.default
    for rule in rule_set.rules:
        if isinstance(rule.predicate, LinearTerm):
            offset, slope, term = _fold_linear_term(rule.predicate, feature_map)
            rules.append(replace(rule, predicate=term, votes=(slope * rule.weight,)))
            default = (default[0] + offset * rule.weight,)
        else:
            rules.append(
                replace(rule, predicate=_fold_predicate(rule.predicate, feature_map))
            )
    return replace(rule_set, rules=tuple(rules), default=default)


def _fold_linear_term(
    term: LinearTerm, feature_map: FeatureMap
) -> tuple[float, float, LinearTerm]:
    """Write a term as an offset plus a slope times a term on its raw column."""
    if feature_map.is_tabulated(term.feature_idx):
        raise NotFoldableError
    offset, [(slope, raw_feature)] = _expand_term(*term.conditions, feature_map)
    imputed = np.array([feature_map.map_missing_value(term.feature_idx)])
    values = np.array([term.low, term.high, *term.evaluate(lambda _: imputed)])
    if (offset, slope) != (0, 1):
        # Rounding undoes the error of scaling, so that a bound of 18 prints as 18.
        decimals = _BOUND_DIGITS - floor(log10((term.high - term.low) / slope))
        values = (
            np.array(
                [round(float(value), decimals) for value in (values - offset) / slope]
            )
            + 0.0
        )
    return (
        float(offset),
        float(slope),
        LinearTerm(raw_feature.feature_idx, *values.tolist()),
    )


def _fold_predicate(
    predicate: AtLeast | Halfplane | Ball, feature_map: FeatureMap
) -> Predicate:
    if isinstance(predicate, AtLeast):
        return predicate._replace(
            conditions=tuple(map(feature_map.map_condition, predicate.conditions))
        )
    terms = []
    for term in predicate.conditions:
        # In other units the sum would round differently, and so move the boundary.
        match _expand_term(term, feature_map):
            case 0.0, [(1.0, raw_term)] if (
                raw_term.condition
                or not feature_map.lineages[term.feature_idx].functions
            ):
                terms.append(raw_term)
            case _:
                raise NotFoldableError
    return replace(predicate, conditions=tuple(terms))


def _fold_formulas(
    models: LinearLeafModels, feature_map: FeatureMap
) -> LinearLeafModels:
    intercepts, fill_values = models.intercepts.copy(), dict[DerivedFeature, float]()
    slopes: dict[DerivedFeature, np.ndarray] = defaultdict(
        lambda: np.zeros(len(intercepts))
    )
    for term, fill_value, term_slopes in zip(
        models.features, models.impute_values, models.slopes.T, strict=True
    ):
        offset, raw_terms = _expand_term(term, feature_map, fill_value)
        intercepts += offset * term_slopes
        for factor, raw_term in raw_terms:
            slopes[raw_term] += factor * term_slopes
            raw_fill = 0.0
            if raw_term.condition is None:
                imputed = feature_map.map_missing_value(term.feature_idx)
                raw_fill = (
                    (fill_value if isnan(imputed) else imputed) - offset
                ) / factor
            if fill_values.setdefault(raw_term, raw_fill) != raw_fill:
                raise NotFoldableError
    slope_matrix = np.reshape(list(slopes.values()), (-1, len(intercepts))).T
    return LinearLeafModels(
        tuple(slopes),
        np.array(list(fill_values.values())),
        intercepts,
        slope_matrix,
        models.bounds,
    )


def _expand_term(
    term: DerivedFeature, feature_map: FeatureMap, fill_value: float = np.nan
) -> tuple[float, list[tuple[float, DerivedFeature]]]:
    """Write a term as a constant plus multiples of terms on its raw column."""
    lineage = feature_map.lineages[term.feature_idx]
    input_idx = lineage.input_idx
    if term.condition:
        return 0.0, [
            (1.0, DerivedFeature(input_idx, feature_map.map_condition(term.condition)))
        ]
    if not feature_map.is_tabulated(term.feature_idx):
        if lineage.is_clipped:
            raise NotFoldableError
        return lineage.offset, [(lineage.slope, DerivedFeature(input_idx))]
    table = np.nan_to_num(feature_map.tabulate(term.feature_idx), nan=fill_value)
    if np.isnan(table).any():
        raise NotFoldableError
    base, *others = np.unique(table).tolist()
    return base, [
        (
            value - base,
            DerivedFeature(
                input_idx, feature_map.make_table_condition(input_idx, table == value)
            ),
        )
        for value in others
    ]
