"""The view of a tree."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._export.views.base import (
    INDICATOR_NOTE,
    MIN_DIGITS,
    DisplayRow,
    FrameColumns,
    ModelView,
    RuleStats,
)
from sklearn_logic._export.views.reasons import SampleStates
from sklearn_logic._export.views.short_form import ShortForm
from sklearn_logic._formatting.conditions import (
    format_condition,
    format_label,
    join_conditions,
)
from sklearn_logic._formatting.numbers import (
    format_number,
    format_percent,
    format_significant,
    format_weighted_sum,
)
from sklearn_logic._formatting.observations import format_row_count
from sklearn_logic._formatting.predicates import format_feature
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._wrappers.unwrap import UnwrappedModel
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree._linear_leaves import LinearLeafModels
from sklearn_logic.tree._paths import iter_branches
from sklearn_logic.tree._traversal import sum_over_subtrees
from sklearn_logic.tree.structure import Tree

_MAX_DIGITS = 15  # Significant digits of a predicted value.


class TreeView(ModelView):
    """A row for each branch."""

    id_column = "node_id"

    def __init__(self, unwrapped: UnwrappedModel, explicit: bool) -> None:
        super().__init__(unwrapped, explicit)
        self.tree: Tree = self.estimator.tree_
        self.decision = self.tree.decision
        self._format_condition = cache(partial(format_condition, schema=self.schema))

    @cached_property
    def _short_form(self) -> ShortForm:
        stats = self.estimator.feature_stats_
        has_missing = (
            stats.has_missing if stats else np.ones(self.tree.n_features, bool)
        )
        return ShortForm(self.tree, self.schema, has_missing)

    @property
    def used_features(self) -> list[int]:
        return self.tree.list_features()

    @property
    def is_weighted(self) -> bool:
        weight, n_samples = self.tree.weighted_n_node_samples, self.tree.n_node_samples
        return not np.allclose(weight / weight[0], n_samples / n_samples[0], atol=0)

    def list_notes(self, max_depth: int | None = None) -> list[str]:
        tree, notes = self.tree, super().list_notes() + self._list_formula_notes()
        if not self.explicit:
            is_shown = ~tree.is_leaf & (tree.depth < (max_depth or np.inf))
            split_nodes = np.flatnonzero(is_shown).tolist()
            notes.append(
                self._short_form.describe_other_routes(
                    split_nodes, self.format_prediction
                )
            )
        elif tree.branch_fractions is not None:
            notes.append(
                "A row that lacks a tested value takes every branch in the shares "
                "shown, and its answers are averaged."
            )
        return list(filter(None, notes))

    def _list_formula_notes(self) -> list[str]:
        notes, models = list[str](), self.tree.formulas
        if models is None:
            return notes
        names = self.schema.names
        imputations = ", ".join(
            f"{format_label(names[feature.feature_idx])} as {format_number(value)}"
            for feature, value in zip(
                models.features, models.impute_values, strict=True
            )
            if not feature.condition
        )
        if imputations:
            notes.append(f"In a formula, a missing value counts: {imputations}.")
        if any(feature.condition for feature in models.features):
            notes.append(INDICATOR_NOTE)
        return notes

    def iter_rows(self, max_depth: int | None = None) -> Iterator[DisplayRow]:
        tree = self.tree
        sample_counts = tree.n_node_samples.tolist()
        weights = tree.weighted_n_node_samples.tolist()
        if tree.node_count == 1:
            prediction = self.format_prediction(0)
            yield DisplayRow(0, 1, "always", prediction, sample_counts[0], support=1.0)
        for branch in iter_branches(tree, max_depth):
            node_idx, is_terminal, depth = (
                branch.node_idx,
                branch.is_terminal,
                branch.depth,
            )
            n_samples, support = sample_counts[node_idx], weights[node_idx] / weights[0]
            prediction_text, missing_note = None, ""
            if is_terminal and not tree.is_leaf[node_idx]:
                # Categories that a multiway split did not see stop at the split.
                if not self.explicit:
                    continue
                n_samples, support = 0, 0.0
            elif (
                tree.branch_fractions is not None
                and tree.distributes[tree.parent[node_idx]]
                and (
                    self.explicit
                    or self._short_form.states_fractions(tree.parent[node_idx])
                )
            ):
                percent = round(100 * tree.branch_fractions[node_idx], 2)
                missing_note = f" (or missing, for {format_number(percent)}%)"
            if is_terminal:
                prediction_text = self.format_prediction(node_idx)
            elif depth == max_depth:
                prediction_text = f"... {self._n_subtree_leaves[node_idx]:,.0f} leaves"
            yield DisplayRow(
                node_idx,
                depth,
                self._format_condition(branch.condition)
                if self.explicit
                else self._short_form.format_branch(branch),
                prediction_text,
                n_samples,
                support,
                branch.path,
                missing_note,
            )

    def make_root_row(self) -> DisplayRow:
        return DisplayRow(0, 0, "all", None, int(self.tree.n_node_samples[0]), 1.0)

    @cached_property
    def _n_subtree_leaves(self) -> np.ndarray:
        return sum_over_subtrees(self.tree.parent, self.tree.is_leaf)

    @cached_property
    def _n_digits(self) -> int:
        """Significant digits to print: more if the range of node values is narrow."""
        values = self.tree.answer
        value_range = np.ptp(values, axis=0)
        magnitude = np.abs(values).max(axis=0)
        ratio = magnitude / np.where(value_range > 0, value_range, np.inf)
        return int(min(MIN_DIGITS + np.log10(max(ratio.max(), 1)), _MAX_DIGITS))

    def format_prediction(self, node_idx: int) -> str:
        """Format what any node predicts."""
        tree = self.tree
        if tree.formulas:
            return self._format_linear_model(tree.formulas, node_idx)
        if not self.classes:
            return ", ".join(
                format_significant(value, self._n_digits)
                for value in tree.answer[node_idx]
            )
        return "; ".join(
            f"{class_names[class_idx]}, {format_percent(proba[class_idx])} likely"
            for class_names, class_idx, proba in zip(
                self.class_names,
                tree.predicted_class[node_idx],
                tree.value[node_idx],
                strict=True,
            )
        )

    def _format_linear_model(self, models: LinearLeafModels, node_idx: int) -> str:
        intercept, (low, high) = models.intercepts[node_idx], models.bounds[node_idx]
        coefs = models.slopes[node_idx]
        terms = [
            (coef, format_feature(feature, self.schema))
            for coef, feature in zip(coefs, models.features, strict=True)
            if coef
        ]
        if not terms:
            return format_number(np.clip(intercept, low, high))
        formula = format_weighted_sum([(intercept, ""), *terms])
        return f"{formula}, kept within {format_number(low)} to {format_number(high)}"

    def format_rule(self, row: DisplayRow) -> str:
        if self.explicit:
            texts = list(map(self._format_condition, row.path))
        else:
            texts = self._short_form.format_path(row.path)
        return join_conditions(texts, "and") or "always"

    def format_row(self, row: DisplayRow) -> str:
        text = row.edge_text
        if row.prediction_text is not None:
            text += f": {row.prediction_text}"
        if self.explicit:
            return (
                text if row.prediction_text is None else f"{text} ({row.support_text})"
            )
        if row.prediction_text is None and row.depth:
            return f"[{row.item_idx}] {text} ({format_row_count(row.n_samples)})"
        return f"[{row.item_idx}] {text} ({self.format_observed(row)})"

    def compute_stats(self, row: DisplayRow) -> RuleStats:
        tree, node_idx = self.tree, row.item_idx
        error = np.nan
        if tree.control_risk is not None and row.n_samples:
            error = tree.control_risk[node_idx]
        if tree.formulas:
            return RuleStats(row.prediction_text, validation_error=error)
        if not self.classes:
            prediction = _squeeze_outputs(tree.answer[node_idx].tolist())
            return RuleStats(prediction, validation_error=error)

        class_indices = tuple(tree.predicted_class[node_idx].tolist())
        labels = [
            classes[class_idx]
            for classes, class_idx in zip(self.classes, class_indices, strict=True)
        ]
        # The frequency of the predicted class, averaged over the outputs.
        value_indices = tree.n_classes.cumsum() - tree.n_classes + class_indices
        frequencies = tree.mean[[node_idx, 0]][:, value_indices]
        node_frequency, root_frequency = frequencies.mean(axis=1)
        total_weight = tree.weighted_n_node_samples[0]
        p = node_frequency * total_weight * row.support
        return RuleStats(
            _squeeze_outputs(labels),
            class_indices,
            p=p,
            n=max(row.support * total_weight - p, 0.0),
            P=root_frequency * total_weight,
            validation_error=error,
        )

    def get_observed_stats(self, rows: list[DisplayRow]) -> TargetStats:
        tree = self.tree
        observed = tree.observed
        if not tree.formulas:
            observed = observed._replace(predicted=tree.answer)
        stats = observed.take(np.array([*(row.item_idx for row in rows), 0]))
        is_empty = np.array([*(not row.n_samples for row in rows), False])
        stats.weight[is_empty], stats.mean[is_empty] = 0.0, np.nan
        return stats

    def predict_values(self, X: Matrix) -> np.ndarray:
        return self.tree.predict_values(X)

    def compute_coverage(self, rows: list[DisplayRow], X: Matrix) -> sparse.csr_array:
        sample_indices, node_indices, fractions = LeafAssignments.concatenate(
            self.tree.iter_leaf_assignments(X)
        )
        shape = self.tree.node_count, X.n_samples
        coverage = sparse.csr_array((fractions, (node_indices, sample_indices)), shape)
        return coverage[[row.item_idx for row in rows]]

    def explain_samples(self, X: Matrix) -> FrameColumns:
        reasons = self._list_reasons(X)
        columns = self.decode_predictions(self.tree.predict_values(X))
        return columns | {"reason": reasons}

    def _list_reasons(self, X: Matrix) -> np.ndarray:
        """Return the path of each sample as text, in an object array."""
        tree, states = self.tree, SampleStates(X, self.used_features, self.schema)
        paths = {
            branch.node_idx: branch.path
            for branch in iter_branches(tree)
            if branch.is_terminal
        }
        format_prediction = cache(self.format_prediction)

        def format_path(node_idx: int, sample_idx: int, with_prediction: bool) -> str:
            path = (
                states.specialize(condition, sample_idx)
                for condition in paths.get(node_idx, ())
            )
            rule = (
                join_conditions(list(map(self._format_condition, path)), "and")
                or "always"
            )
            return f"{rule}: {format_prediction(node_idx)}" if with_prediction else rule

        leaves, has_formulas = tree.find_leaves(X), tree.formulas is not None
        reasons = states.map_groups(
            leaves[:, None], lambda idx: format_path(leaves[idx], idx, has_formulas)
        )
        if tree.branch_fractions is None:
            return reasons

        mixtures: dict[tuple[object, ...], str] = {}
        for assignments in tree.iter_leaf_assignments(X):
            n_leaves = np.bincount(assignments.sample_idx)[assignments.sample_idx]
            fractional = assignments.take(n_leaves > 1)
            samples, nodes, fractions = (tuple(array.tolist()) for array in fractional)
            for start, stop in pairwise([*fractional.starts.tolist(), len(samples)]):
                sample_idx = samples[start]
                key = nodes[start:stop], states.get_states(sample_idx)
                if key not in mixtures:
                    mixtures[key] = "\n".join(
                        f"{format_percent(fractions[i])} as if "
                        f"{format_path(nodes[i], sample_idx, True)}"
                        for i in range(start, stop)
                    )
                reasons[sample_idx] = mixtures[key]
        return reasons


def _squeeze_outputs(values: Sequence[object]) -> object:
    """Return the value of the only output, or a tuple if there are several."""
    return values[0] if len(values) == 1 else tuple(values)
