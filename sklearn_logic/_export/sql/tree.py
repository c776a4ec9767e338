"""The predictions of a tree in SQL."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from sklearn_logic._export.sql.conditions import ConditionBuilder
from sklearn_logic._export.sql.ctes import CTEBuilder
from sklearn_logic._export.sql.expressions import (
    build_case,
    build_reduction,
    join_balanced,
)
from sklearn_logic._export.sql.literals import LiteralFormatter
from sklearn_logic._export.sql.outputs import Output, build_decision
from sklearn_logic._export.views.tree import TreeView
from sklearn_logic.tree._paths import iter_branches, list_branches

_MAX_FRACTION_COLUMNS = 900  # Oracle allows 1,000 columns.
_MAX_FACTORS = 200_000
_MAX_ORDERED_FACTORS = 200  # An unbalanced product nests one level per factor.

type NodeValue = Callable[[int], str]
# Turns the value of each node into the value of each row.
type ValueSelector = Callable[[NodeValue], str]


class TreeTranslator:
    """Translates a tree into the expressions of its outputs."""

    def __init__(
        self,
        view: TreeView,
        formatter: LiteralFormatter,
        conditions: ConditionBuilder,
        ctes: CTEBuilder,
        has_node_id: bool,
    ) -> None:
        self._tree, self._classes = view.tree, view.classes
        self._formatter, self._conditions, self._ctes = formatter, conditions, ctes
        self._zero = formatter.format_double(0)
        self._has_node_id = has_node_id

    def build_outputs(self, proba: bool) -> list[Output]:
        """Return the expressions of each output."""
        select_value: ValueSelector = self._build_nested_case
        if self._tree.branch_fractions is not None:
            select_value = self._build_weighted_sum
        elif proba or self._has_node_id:
            select_value = self._make_leaf_lookup()
        output_indices = range(self._tree.n_outputs)
        if self._classes:
            return [
                self._build_class_output(i, select_value, proba) for i in output_indices
            ]
        return [
            Output(select_value(partial(self._build_node_value, output_idx)))
            for output_idx in output_indices
        ]

    def build_node_id(self) -> str:
        """Express `Tree.find_leaves` in SQL."""
        if self._tree.branch_fractions is None:
            return self._leaf
        fractions = self._leaf_fractions
        greatest = self._formatter.spec.greatest
        (max_fraction,) = self._ctes.add_cte(
            "max_fraction", [build_reduction(greatest, list(fractions.values()))]
        )
        *branches, (_, last_node) = (
            (fraction, str(node)) for node, fraction in fractions.items()
        )
        return build_case(branches, last_node, max_fraction)

    def _build_class_output(
        self, output_idx: int, select_value: ValueSelector, proba: bool
    ) -> Output:
        tree, formatter = self._tree, self._formatter
        classes = self._classes[output_idx]

        def select_probability(node_proba: np.ndarray) -> str:
            return select_value(lambda node: formatter.format_double(node_proba[node]))

        probabilities = map(
            select_probability, tree.split_by_output(tree.answer)[output_idx].T
        )
        if tree.branch_fractions is not None:
            aliases = self._ctes.add_cte(f"proba_{output_idx}", list(probabilities))
            prediction = build_decision(
                tree.decision, aliases, classes, formatter, self._ctes
            )
            return Output(prediction, aliases)
        labels = list(map(formatter.format_label, classes))
        class_indices = tree.predicted_class[:, output_idx]
        prediction = select_value(lambda node: labels[class_indices[node]])
        return Output(prediction, list(probabilities) if proba else [])

    def _build_node_value(self, output_idx: int, node: int) -> str:
        """Return the constant or the clipped linear model of a regression node."""
        spec, format_double = self._formatter.spec, self._formatter.format_double
        models = self._tree.formulas
        if models is None:
            return format_double(self._tree.answer[node, output_idx])
        terms = [format_double(models.intercepts[node])]
        for term_idx in np.flatnonzero(models.slopes[node]):
            feature = models.features[term_idx]
            value = self._conditions.build_feature(feature)
            if feature.condition is None:
                impute_value = format_double(models.impute_values[term_idx])
                value = f"COALESCE({value}, {impute_value})"
            terms.append(f"{format_double(models.slopes[node, term_idx])} * {value}")
        low, high = map(format_double, models.bounds[node])
        return f"{spec.least}({spec.greatest}({' + '.join(terms)}, {low}), {high})"

    def _build_nested_case(self, get_value: NodeValue, node: int = 0) -> str:
        """Nest a CASE per split; at the depth limit, list the remaining paths."""
        tree, build_condition = self._tree, self._conditions.build_condition
        if tree.is_leaf[node]:
            return get_value(node)
        # One level remains for the list of paths, and one for a leaf's indicators.
        if tree.depth[node] < self._formatter.spec.max_case_depth - 2:
            branches = [
                (
                    build_condition(condition),
                    get_value(node)
                    if child == node
                    else self._build_nested_case(get_value, child),
                )
                for condition, child in list_branches(tree, node)
            ]
        else:
            branches = [
                (
                    join_balanced("AND", list(map(build_condition, branch.path))),
                    get_value(branch.node_idx),
                )
                for branch in iter_branches(tree, start=node)
                if branch.is_terminal
            ]
        return build_case(branches[:-1], branches[-1][1])

    @cached_property
    def _leaf(self) -> str:
        """The alias of each row's leaf."""
        return self._ctes.add_cte("leaf", [self._build_nested_case(str)])[0]

    def _make_leaf_lookup(self) -> ValueSelector:
        """Find each row's leaf once, to select several values by it."""
        leaf = self._leaf
        nodes = [
            branch.node_idx
            for branch in iter_branches(self._tree)
            if branch.is_terminal
        ] or [0]

        def select_value(get_value: NodeValue) -> str:
            values = ((str(node), get_value(node)) for node in nodes)
            branches = [(node, value) for node, value in values if value != self._zero]
            default = "NULL" if len(branches) == len(nodes) else self._zero
            return build_case(branches, default, leaf)

        return select_value

    @cached_property
    def _leaf_fractions(self) -> dict[int, str]:
        """The expression of each row's fraction in every leaf, depth first."""
        tree, format_double = self._tree, self._formatter.format_double
        assert tree.branch_fractions is not None
        if (n_factors := tree.depth[tree.is_leaf].sum()) > _MAX_FACTORS:
            raise ValueError(
                "With missing='distribute', SQL multiplies along the path to every "
                f"leaf. These paths have {n_factors:,} splits in total, and the limit "
                f"is {_MAX_FACTORS:,}. Prune the tree."
            )
        if self._has_node_id and tree.max_depth > _MAX_ORDERED_FACTORS:
            raise ValueError(
                "With missing='distribute', node_id=True needs a depth of at most "
                f"{_MAX_ORDERED_FACTORS}, but the tree has {tree.max_depth}. Prune it."
            )
        # Rounding breaks ties between leaves, so node_id multiplies in apply's order.
        multiply = " * ".join if self._has_node_id else partial(join_balanced, "*")
        fractions, factors = dict[int, str](), list[str]()
        for branch in iter_branches(tree):
            condition = branch.condition
            cases = [(self._conditions.build_condition(condition), format_double(1))]
            is_child = tree.depth[branch.node_idx] == branch.depth
            if is_child and tree.distributes[tree.parent[branch.node_idx]]:
                is_missing = self._conditions.build_is_missing(condition.feature_idx)
                cases.append(
                    (is_missing, format_double(tree.branch_fractions[branch.node_idx]))
                )
            factors[branch.depth - 1 :] = [build_case(cases, self._zero)]
            if branch.is_terminal:
                fractions[branch.node_idx] = multiply(factors)
        fractions = fractions or {0: format_double(1)}
        if len(fractions) <= _MAX_FRACTION_COLUMNS:
            aliases = self._ctes.add_cte("fraction", list(fractions.values()))
            fractions = dict(zip(fractions, aliases, strict=True))
        return fractions

    def _build_weighted_sum(self, get_value: NodeValue) -> str:
        """Average the values of the leaves by each row's fractions."""
        terms = [
            f"{fraction} * {value}"
            for node, fraction in self._leaf_fractions.items()
            if (value := get_value(node)) != self._zero
        ]
        return join_balanced("+", terms or [self._zero])
