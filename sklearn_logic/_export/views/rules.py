"""The view of a rule set."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import compress

import numpy as np
from scipy import sparse

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._export.views.base import (
    INDICATOR_NOTE,
    DisplayRow,
    FrameColumns,
    ModelView,
    RuleStats,
)
from sklearn_logic._export.views.reasons import SampleStates, map_distinct_rows
from sklearn_logic._formatting.numbers import format_percent, format_signed
from sklearn_logic._formatting.observations import format_row_count
from sklearn_logic._formatting.predicates import format_predicate
from sklearn_logic._model.conditions import merge_conditions
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._wrappers.unwrap import UnwrappedModel
from sklearn_logic.rules._predicates import AtLeast, LinearTerm
from sklearn_logic.rules._voting import sum_votes
from sklearn_logic.rules.model import Rule, RuleSet

_VOTING_NOTES = {
    "weighted": "Each rule that fires adds its weight to the score of its class. A "
    "lead of 0.69 in score makes a class twice as likely as another, and one of 2.3 "
    "ten times.",
    "simple": "A class is the more likely, the larger the share of its own rules that "
    "fire.",
    "list": "The first rule that fires decides.",
}


class RuleView(ModelView):
    """A row for each rule, after the intercepts or before the default prediction."""

    id_column = "rule_id"

    def __init__(self, unwrapped: UnwrappedModel, explicit: bool) -> None:
        super().__init__(unwrapped, explicit)
        self.rule_set: RuleSet = self.estimator.rule_set_
        self.decision = self.rule_set.decision
        self._rules, self._voting = self.rule_set.rules, self.rule_set.voting_scheme

    @property
    def used_features(self) -> list[int]:
        return self.rule_set.list_features()

    @property
    def is_weighted(self) -> bool:
        samples_per_weight = self.rule_set.n_samples / sum(self.rule_set.class_weights)
        return not all(
            np.isclose(samples_per_weight * (rule.p + rule.n), rule.n_rows)
            for rule in self._rules
        )

    def _list_voting_notes(self) -> list[str]:
        note = _VOTING_NOTES[self.rule_set.voting]
        if self.decision.is_most_probable and not self._voting.is_ordered:
            note += " The most likely class is predicted."
        return [note]

    def list_notes(self, max_depth: int | None = None) -> list[str]:
        notes = self._list_voting_notes()
        if not all(isinstance(rule.predicate, LinearTerm) for rule in self._rules):
            notes.append(
                "A condition fails on a missing value unless it says otherwise."
            )
        if self.schema.n_categories[self.used_features].any():
            notes[-1] += ' A category not seen in training satisfies only "is not".'
        if any(
            feature.condition
            for rule in self._rules
            if not isinstance(rule.predicate, AtLeast)
            for feature in rule.predicate.conditions
        ):
            notes.append(INDICATOR_NOTE)
        return notes + super().list_notes()

    def iter_rows(self, max_depth: int | None = None) -> Iterator[DisplayRow]:
        if self._voting.has_intercept:
            yield from self._iter_intercept_rows()
            yield from self._iter_rule_rows()
        else:
            yield from self._iter_rule_rows()
            yield self._make_uncovered_row()

    def _iter_intercept_rows(self) -> Iterator[DisplayRow]:
        for class_idx, intercept in enumerate(self.rule_set.default):
            class_name = self.class_names[0][class_idx]
            yield self._make_intercept_row(
                class_idx, f"{class_name} {format_signed(intercept)}"
            )

    def _make_intercept_row(self, class_idx: int, text: str) -> DisplayRow:
        n_samples = self.rule_set.n_samples
        return DisplayRow(class_idx, 1, "always", text, n_samples, 1.0, is_default=True)

    def _iter_rule_rows(self) -> Iterator[DisplayRow]:
        total_weight = sum(self.rule_set.class_weights)
        for rule_idx, rule in enumerate(self._rules):
            yield DisplayRow(
                rule_idx,
                depth=1,
                condition_text=self._format_predicate(rule),
                prediction_text=self._format_vote(rule),
                n_samples=rule.n_rows,
                support=(rule.p + rule.n) / total_weight,
            )

    def _make_uncovered_row(self) -> DisplayRow:
        rule_set = self.rule_set
        class_idx = int(self.decision.select_class(np.array(rule_set.default)))
        percent = format_percent(rule_set.default[class_idx])
        return DisplayRow(
            class_idx,
            depth=1,
            condition_text="no rule fires",
            prediction_text=f"{self.class_names[0][class_idx]}, {percent} likely",
            n_samples=rule_set.n_uncovered,
            support=sum(rule_set.uncovered_class_weights) / sum(rule_set.class_weights),
            is_default=True,
        )

    def _format_predicate(self, rule: Rule) -> str:
        return format_predicate(rule.predicate, self.schema)

    def _format_id(self, row: DisplayRow) -> str:
        return "" if self.explicit else f"[{row.item_idx}] "

    def _format_vote(self, rule: Rule) -> str:
        class_name = self.class_names[0][rule.label]
        if self._voting.is_ordered:
            return f"{class_name}, {format_percent(rule.weight)} likely"
        if self._voting.has_intercept:
            return f"{class_name} {format_signed(rule.weight)}"
        return class_name

    def format_rule(self, row: DisplayRow) -> str:
        return row.condition_text

    def format_row(self, row: DisplayRow) -> str:
        counts = row.support_text if self.explicit else self.format_observed(row)
        if not row.depth:
            return f"{row.condition_text} ({counts})"
        if row.is_default:
            if self._voting.has_intercept:
                return f"start: {row.prediction_text}"
            return f"else: {row.prediction_text} ({counts})"
        keyword = "else if" if self._voting.is_ordered and row.item_idx else "if"
        if not self._voting.is_ordered:
            counts = self._format_rates(row) or counts
        prefix = self._format_id(row)
        return (
            f"{prefix}{keyword} {row.condition_text}: {row.prediction_text} ({counts})"
        )

    def _format_rates(self, row: DisplayRow) -> str | None:
        """Format the rate of a rule's class beside its base rate, if it has samples."""
        class_idx = self._rules[row.item_idx].label
        rate, base_rate = self.get_observed_stats([row]).mean[:, class_idx]
        if np.isnan(rate):
            return None
        size = row.support_text if self.explicit else format_row_count(row.n_samples)
        return (
            f"{size}, {format_percent(rate)} {self.class_names[0][class_idx]} against "
            f"{format_percent(base_rate)} overall"
        )

    def make_root_row(self) -> DisplayRow:
        return DisplayRow(-1, 0, "all", None, self.rule_set.n_samples, 1.0)

    def compute_stats(self, row: DisplayRow) -> RuleStats:
        if row.is_default:
            return self._compute_default_stats(row.item_idx)
        rule = self._rules[row.item_idx]
        if self._voting.is_ordered:
            vote = np.nan
        elif self._voting.has_intercept:
            vote = rule.weight
        else:
            vote = 1 / sum(other.label == rule.label for other in self._rules)
        error = np.nan if rule.control_risk is None else rule.control_risk
        label = self.classes[0][rule.label]
        return RuleStats(label, (rule.label,), rule.p, rule.n, rule.P, vote, error)

    def _compute_default_stats(self, class_idx: int) -> RuleStats:
        rule_set = self.rule_set
        if self._voting.has_intercept:
            covered_weights, vote = rule_set.class_weights, rule_set.default[class_idx]
        else:
            covered_weights, vote = rule_set.uncovered_class_weights, np.nan
        return RuleStats(
            self.classes[0][class_idx],
            (class_idx,),
            p=covered_weights[class_idx],
            n=sum(covered_weights) - covered_weights[class_idx],
            P=rule_set.class_weights[class_idx],
            vote=vote,
        )

    def compute_coverage(self, rows: list[DisplayRow], X: Matrix) -> sparse.csr_array:
        return sparse.csr_array(self._compute_masks(rows, X))

    def _compute_masks(self, rows: list[DisplayRow], X: Matrix) -> np.ndarray:
        """Mark where each row affects the prediction; shape (n_rows, n_samples)."""
        masks = list(self.rule_set.iter_group_masks(X))
        return np.array([masks[group_idx] for group_idx in self._find_groups(rows)])

    def _find_groups(self, rows: list[DisplayRow]) -> list[int]:
        """Return the index of each row in the groups of ``RuleSet.observed``."""
        default_idx = len(self._rules) + self._voting.has_intercept
        return [default_idx if row.is_default else row.item_idx for row in rows]

    def get_observed_stats(self, rows: list[DisplayRow]) -> TargetStats:
        return self.rule_set.observed.take(np.array([*self._find_groups(rows), -1]))

    def predict_values(self, X: Matrix) -> np.ndarray:
        return self.rule_set.predict_values(X)

    def _make_reason_formatter(
        self, X: Matrix
    ) -> tuple[SampleStates, Callable[[DisplayRow, int], str]]:
        """Return the states of X, and a function that states a row for one sample."""
        states = SampleStates(X, self.used_features, self.schema)
        format_cached = cache(partial(format_predicate, schema=self.schema))

        def format_reason(row: DisplayRow, sample_idx: int) -> str:
            text = row.condition_text
            predicate = None if row.is_default else self._rules[row.item_idx].predicate
            if isinstance(predicate, AtLeast):
                text = format_cached(_specialize(predicate, states, sample_idx))
            return text if self._voting.is_ordered else f"{text}: {row.prediction_text}"

        return states, format_reason

    def explain_samples(self, X: Matrix) -> FrameColumns:
        rule_set, rows = self.rule_set, list(self.iter_rows())
        masks = self._compute_masks(rows, X)
        patterns = np.packbits(masks, axis=0).T
        states, format_reason = self._make_reason_formatter(X)

        def list_reasons(sample_idx: int) -> str:
            applicable = compress(rows, masks[:, sample_idx].tolist())
            return "\n".join(format_reason(row, sample_idx) for row in applicable)

        proba = rule_set.predict_values(X)
        columns = self.decode_predictions(proba)
        columns["reason"] = states.map_groups(patterns, list_reasons)
        if not self._voting.has_intercept:
            return columns

        labels = self.classes[0].tolist()
        contributions = [
            (row.condition_text, labels[stats.class_indices[0]], stats.vote)
            for row, stats in zip(rows, map(self.compute_stats, rows), strict=True)
        ]
        intercepts = np.array(rule_set.default)
        rule_masks = masks[len(intercepts) :]
        scores = sum_votes(rule_set.votes, intercepts, rule_masks, X.n_samples)
        class_indices = self.decision.select_class(proba)
        columns["score"] = scores[class_indices, np.arange(X.n_samples)]
        columns["contributions"] = map_distinct_rows(
            patterns, lambda idx: tuple(compress(contributions, masks[:, idx].tolist()))
        )
        return columns


def _specialize(predicate: AtLeast, states: SampleStates, sample_idx: int) -> AtLeast:
    conditions, min_satisfied = predicate
    if min_satisfied == len(conditions):
        conditions = merge_conditions(conditions)
    specialized = tuple(
        states.specialize(condition, sample_idx) for condition in conditions
    )
    return AtLeast(specialized, min(min_satisfied, len(specialized)))
