"""Shorten the conditions of a tree, and state in a note what they then leave out."""

from collections.abc import Callable
from functools import cache

import numpy as np

from sklearn_logic._data.schema import Column, ColumnType, Schema
from sklearn_logic._formatting.conditions import format_condition
from sklearn_logic._model.conditions import CategoryCondition, Condition
from sklearn_logic._model.splits import MULTIWAY, NO_BRANCH
from sklearn_logic.tree._paths import Branch
from sklearn_logic.tree.structure import Tree

_FRACTION_ATOL = 5e-5


class ShortForm:
    """The conditions of a tree, for the values that occurred in training.

    Parameters
    ----------
    tree : Tree
        The tree.
    schema : Schema
        Its features.
    has_missing : ndarray of shape (n_features,), dtype=bool
        Whether each feature had missing values in training.
    """

    def __init__(self, tree: Tree, schema: Schema, has_missing: np.ndarray) -> None:
        self._tree, self._schema, self._has_missing = tree, schema, has_missing.copy()
        self._format_condition = cache(
            lambda condition: format_condition(condition, schema)
        )
        # Some splits cannot be stated without missing values, or not by one note.
        may_distribute = tree.distributes.any()
        for node_idx in np.flatnonzero(~tree.is_leaf & ~tree.distributes).tolist():
            conditions = tree.splits.get_conditions(node_idx)
            if may_distribute or any(condition.is_empty for condition in conditions):
                self._has_missing[tree.feature[node_idx]] = True

    def format_branch(self, branch: Branch) -> str:
        """Format the last condition of a branch, given those above it."""
        feature_idx = branch.condition.feature_idx
        column, condition = self._schema.columns[feature_idx], branch.local_condition
        if is_enumerable(column):
            condition = state_by_shorter_side(
                branch.condition, column, branch.parent_condition
            )
        missing = branch.condition.missing and bool(self._has_missing[feature_idx])
        return self._format_condition(condition._replace(missing=missing))

    def format_path(self, path: tuple[Condition, ...]) -> list[str]:
        """Format merged conditions, each on its own."""
        texts = []
        for condition in path:
            column = self._schema.columns[condition.feature_idx]
            missing = condition.missing and bool(
                self._has_missing[condition.feature_idx]
            )
            shortened = state_by_shorter_side(condition, column)._replace(
                missing=missing
            )
            texts.append(self._format_condition(shortened))
        return texts

    def states_fractions(self, parent_idx: int) -> bool:
        """Tell whether the branches of a distributing split must show their shares."""
        tree, children = self._tree, self._tree.get_children(parent_idx)
        assert tree.branch_fractions is not None
        counts = tree.n_node_samples[children]
        return self._has_missing[tree.feature[parent_idx]] or not np.allclose(
            tree.branch_fractions[children],
            counts / max(counts.sum(), 1),
            0,
            _FRACTION_ATOL,
        )

    def describe_other_routes(
        self, split_nodes: list[int], format_prediction: Callable[[int], str]
    ) -> str:
        """Give the route of the values that the conditions at these nodes leave out."""
        tree, splits = self._tree, self._tree.splits.tests
        missing_routes, unseen_routes, stops, sentences = [], [], [], []
        for node_idx in split_nodes:
            split, children = splits[node_idx], tree.get_children(node_idx)
            if (
                split["missing"] != NO_BRANCH
                and not self._has_missing[split["feature_idx"]]
            ):
                missing_routes.append(children[split["missing"]])
            if split["kind"] == MULTIWAY:
                stops.append(f"[{node_idx}] {format_prediction(node_idx)}")
            elif self._schema.n_categories[split["feature_idx"]]:
                takes_first = tree.splits.get_conditions(node_idx)[0].evaluate(
                    -np.ones(1)
                )
                unseen_routes.append(children[0 if takes_first[0] else 1])
        missing_subject = "a missing value"
        if self._has_missing[tree.feature[split_nodes]].any():
            missing_subject += " that no condition names"
        routes = {
            missing_subject: missing_routes,
            "a category not seen in training": unseen_routes,
        }
        by_route: dict[str, list[str]] = {}
        for subject, nodes in routes.items():
            if nodes:
                by_route.setdefault(self._describe_route(nodes), []).append(subject)
        for route, subjects in by_route.items():
            subject = (
                f"{subjects[0]}, or {subjects[1]}," if subjects[1:] else subjects[0]
            )
            sentences.append(f"{subject.capitalize()} takes {route}.")
        if tree.branch_fractions is not None:
            sentences.append(
                f"{missing_subject.capitalize()} takes every branch, in the shares "
                "shown or else by their rows, and the predictions are averaged."
            )
        if stops:
            sentences.append(
                "A category that has no branch stops at its split, which predicts: "
                f"{'; '.join(stops)}."
            )
        return " ".join(sentences)

    def _describe_route(self, nodes: list[int]) -> str:
        """Describe some branches as the largest of their splits, or as exceptions."""
        tree, exceptions, has_tie = self._tree, [], False
        for node_idx in nodes:
            siblings = tree.get_children(tree.parent[node_idx])
            counts = tree.n_node_samples[siblings]
            largest = siblings[counts == counts.max()]
            if node_idx != largest[-1]:
                exceptions.append(f"[{node_idx}]")
            elif len(largest) > 1:
                has_tie = True
        text = "the branch with the most rows" + " (the last, on a tie)" * has_tie
        return (
            f"{text}, except that it takes {', '.join(exceptions)}"
            if exceptions
            else text
        )


def is_enumerable(column: Column) -> bool:
    """Tell whether the conditions on a column are printed as sets of categories."""
    return column.kind in (ColumnType.CATEGORY, ColumnType.ORDERED, ColumnType.BOOLEAN)


def state_by_shorter_side(
    condition: Condition, column: Column, context: Condition | None = None
) -> Condition:
    """List the known categories that satisfy a condition, or those that fail if fewer.

    Only the categories that satisfy ``context`` count. Other conditions are unchanged.
    """
    if column.kind is ColumnType.BOOLEAN or not is_enumerable(column):
        return condition
    codes = np.arange(len(column.categories), dtype=float)
    codes = codes[context.evaluate(codes)] if context else codes
    is_inside = condition.evaluate(codes)
    if not is_inside.any():
        return condition
    is_negated = bool(
        2 * is_inside.sum() > len(codes) and (not is_inside.all() or len(codes) > 1)
    )
    listed = frozenset(codes[is_inside != is_negated].astype(int).tolist())
    return CategoryCondition(
        condition.feature_idx, listed, is_negated, condition.missing
    )
