"""The view of the rules and linear terms of a regressor."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from sklearn_logic._data.matrix import Matrix, get_feature_values
from sklearn_logic._export.views.base import DisplayRow, FrameColumns, RuleStats
from sklearn_logic._export.views.rules import RuleView
from sklearn_logic._formatting.numbers import (
    format_number,
    format_signed,
    format_significant,
)
from sklearn_logic._formatting.predicates import format_clipped_feature, format_feature
from sklearn_logic.rules._predicates import LinearTerm
from sklearn_logic.rules.model import Rule


class RegressionRuleView(RuleView):
    """A row for the intercept, and then one for each rule or linear term."""

    def _get_term(self, row: DisplayRow) -> LinearTerm | None:
        predicate = None if row.is_default else self._rules[row.item_idx].predicate
        return predicate if isinstance(predicate, LinearTerm) else None

    def _list_voting_notes(self) -> list[str]:
        note = "The prediction is the start plus the weight of each rule that fires"
        fill_values = [
            f"{format_number(rule.predicate.fill_value)} in [{rule_idx}]"
            for rule_idx, rule in enumerate(self._rules)
            if isinstance(rule.predicate, LinearTerm)
        ]
        if not fill_values:
            return [f"{note}."]
        note += ", plus each clipped value times its weight per unit."
        if not self.explicit:
            note += f" A missing value counts as {', '.join(fill_values)}."
        return [note]

    def _iter_intercept_rows(self) -> Iterator[DisplayRow]:
        yield self._make_intercept_row(0, format_number(self.rule_set.default[0]))

    def _format_predicate(self, rule: Rule) -> str:
        if isinstance(rule.predicate, LinearTerm) and not self.explicit:
            return format_clipped_feature(rule.predicate, self.schema)
        return super()._format_predicate(rule)

    def _format_vote(self, rule: Rule) -> str:
        suffix = " per unit" if isinstance(rule.predicate, LinearTerm) else ""
        return format_signed(rule.weight) + suffix

    def format_row(self, row: DisplayRow) -> str:
        if row.depth and self._get_term(row):
            return f"{self._format_id(row)}{row.condition_text}: {row.prediction_text}"
        return super().format_row(row)

    def _format_rates(self, row: DisplayRow) -> None:
        return None

    def compute_stats(self, row: DisplayRow) -> RuleStats:
        if row.is_default:
            return RuleStats(self.rule_set.default[0], vote=self.rule_set.default[0])
        rule = self._rules[row.item_idx]
        error = np.nan if rule.control_risk is None else rule.control_risk
        return RuleStats(rule.weight, vote=rule.weight, validation_error=error)

    def explain_samples(self, X: Matrix) -> FrameColumns:
        rows, rule_set = list(self.iter_rows()), self.rule_set
        masks = self._compute_masks(rows, X)
        factors = np.array([np.ones(X.n_samples), *rule_set.iter_rule_masks(X)])
        amounts = factors * np.append(rule_set.default, rule_set.votes)[:, None]
        format_reason = self._make_reason_formatter(X)[1]
        raw_values = {
            term.feature_idx: get_feature_values(X, term.feature_idx, slice(None))
            for term in filter(None, map(self._get_term, rows))
        }

        def format_line(row_idx: int, sample_idx: int) -> str:
            row = rows[row_idx]
            if not (term := self._get_term(row)):
                return format_reason(row, sample_idx)
            raw, value = (
                raw_values[term.feature_idx][sample_idx],
                factors[row_idx, sample_idx],
            )
            text = format_feature(*term.conditions, self.schema)
            text += " is missing" if np.isnan(raw) else f" = {format_number(raw)}"
            if raw != value:
                text += f", counted as {format_number(value)}"
            amount = float(format_significant(amounts[row_idx, sample_idx], 12))
            return f"{text}: {format_signed(amount)}"

        texts = [row.condition_text for row in rows]
        return {
            **self.decode_predictions(self.predict_values(X)),
            "reason": [
                "\n".join(
                    format_line(idx, sample_idx)
                    for idx in np.flatnonzero(mask).tolist()
                )
                for sample_idx, mask in enumerate(masks.T)
            ],
            "contributions": [
                tuple(compress(zip(texts, sample_amounts, strict=True), mask))
                for sample_amounts, mask in zip(
                    amounts.T.tolist(), masks.T.tolist(), strict=True
                )
            ],
        }
