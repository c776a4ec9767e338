"""The predictions of a rule set in SQL."""

from collections.abc import Sequence
from math import inf

import numpy as np

from sklearn_logic._export.sql.conditions import ConditionBuilder
from sklearn_logic._export.sql.ctes import CTEBuilder
from sklearn_logic._export.sql.expressions import (
    build_case,
    build_reduction,
    join_balanced,
    join_or,
)
from sklearn_logic._export.sql.literals import LiteralFormatter
from sklearn_logic._export.sql.outputs import Output, build_argmax, build_decision
from sklearn_logic._export.views.rules import RuleView
from sklearn_logic.rules._predicates import AtLeast, Ball, LinearTerm, Predicate
from sklearn_logic.rules._voting import get_inverse_temperature

_MIN_EXPONENT = -700  # PostgreSQL raises an error where EXP underflows.


class RuleTranslator:
    """Translates a rule set into the expressions of its output."""

    def __init__(
        self,
        view: RuleView,
        formatter: LiteralFormatter,
        conditions: ConditionBuilder,
        ctes: CTEBuilder,
    ) -> None:
        self._rule_set, self._classes = (
            view.rule_set,
            next(iter(view.classes), np.empty(0)),
        )
        self._formatter, self._conditions, self._ctes = formatter, conditions, ctes
        self._predicates = [
            self._build_predicate(rule.predicate) for rule in self._rule_set.rules
        ]

    def build_outputs(self, proba: bool) -> list[Output]:
        """Return the expressions of the only output."""
        rule_set = self._rule_set
        voting = rule_set.voting_scheme
        if rule_set.voting == "sum":
            return [Output(self._build_sum(rule_set.default[0], rule_set.votes[:, 0]))]
        if voting.is_ordered:
            return [self._build_decision_list()]
        needs_proba = not rule_set.decision.is_most_probable
        if voting.has_intercept:
            scores = self._add_scores(np.array(rule_set.default), rule_set.votes)
            output = self._build_softmax(scores, proba or needs_proba)
        else:
            output = self._build_majority_vote(proba or needs_proba)
        if not needs_proba:
            return [output]
        prediction = build_decision(
            rule_set.decision,
            output.probabilities,
            self._classes,
            self._formatter,
            self._ctes,
        )
        return [output._replace(prediction=prediction)]

    def _build_decision_list(self) -> Output:
        rule_set, formatter = self._rule_set, self._formatter
        indices = list(map(str, range(len(self._predicates))))
        first_match = build_case(zip(self._predicates, indices, strict=True), "-1")
        (rule_idx,) = self._ctes.add_cte("rule", [first_match])

        def select_value(values: list[str]) -> str:
            *rule_values, default = values
            return build_case(zip(indices, rule_values, strict=True), default, rule_idx)

        proba = np.vstack([rule_set.votes, rule_set.default])
        labels = self._classes[rule_set.decision.select_class(proba)]
        return Output(
            select_value(list(map(formatter.format_label, labels))),
            [select_value(list(map(formatter.format_double, p))) for p in proba.T],
        )

    def _build_majority_vote(self, proba: bool) -> Output:
        rule_set, formatter = self._rule_set, self._formatter
        has_vote = rule_set.votes > 0
        votes = has_vote * get_inverse_temperature(rule_set.votes)
        scores = self._add_scores(
            np.zeros(len(self._classes)), votes / has_vote.sum(axis=0).clip(1)
        )
        output = self._build_softmax(scores, proba)
        no_rule_fires = f"{build_reduction(formatter.spec.greatest, scores)} = 0"
        default_label = formatter.format_label(
            self._classes[rule_set.decision.select_class(np.array(rule_set.default))]
        )
        return Output(
            build_case([(no_rule_fires, default_label)], output.prediction),
            [
                build_case([(no_rule_fires, formatter.format_double(default))], value)
                for default, value in zip(
                    rule_set.default, output.probabilities, strict=proba
                )
            ],
        )

    def _add_scores(self, intercepts: np.ndarray, votes: np.ndarray) -> list[str]:
        """Sum the votes for each class in a CTE, and return the aliases."""
        scores = map(self._build_sum, intercepts, votes.T, strict=True)
        return self._ctes.add_cte("score", list(scores))

    def _build_sum(self, intercept: float, votes: np.ndarray) -> str:
        format_double = self._formatter.format_double
        terms = [
            f"{format_double(vote)} * {expression}"
            if isinstance(rule.predicate, LinearTerm)
            else build_case([(expression, format_double(vote))], format_double(0))
            for rule, expression, vote in zip(
                self._rule_set.rules, self._predicates, votes, strict=True
            )
            if vote
        ]
        return join_balanced("+", [format_double(intercept), *terms])

    def _build_softmax(self, scores: Sequence[str], proba: bool) -> Output:
        formatter, add_cte = self._formatter, self._ctes.add_cte
        prediction = build_argmax(scores, self._classes, formatter)
        if not proba:
            return Output(prediction)
        greatest, floor = (
            formatter.spec.greatest,
            formatter.format_double(_MIN_EXPONENT),
        )
        (max_score,) = add_cte("max_score", [build_reduction(greatest, scores)])
        exp_scores = add_cte(
            "exp_score",
            [f"EXP({greatest}({score} - {max_score}, {floor}))" for score in scores],
        )
        (total,) = add_cte("total", [join_balanced("+", exp_scores)])
        return Output(prediction, [f"{value} / {total}" for value in exp_scores])

    def _build_predicate(self, predicate: Predicate) -> str:
        if isinstance(predicate, AtLeast):
            return self._build_m_of_n(predicate)
        format_double = self._formatter.format_double
        values = list(map(self._conditions.build_feature, predicate.conditions))
        if isinstance(predicate, LinearTerm):
            _, low, high, fill_value = map(format_double, predicate)
            spec, value = self._formatter.spec, f"COALESCE({values[0]}, {fill_value})"
            return f"{spec.least}({spec.greatest}({value}, {low}), {high})"
        if isinstance(predicate, Ball):
            values = [
                f"ABS({value} + {format_double(-center)})"
                for value, center in zip(values, predicate.center, strict=True)
            ]
            if predicate.power not in (1, inf):
                power = format_double(predicate.power)
                values = [f"POWER({value}, {power})" for value in values]
        terms = [
            f"{format_double(weight)} * {value}"
            for weight, value in zip(predicate.weights, values, strict=True)
        ]
        # Sums run from left to right, so that they round as in predict.
        total, bound = " + ".join(terms), format_double(predicate.bound)
        if not isinstance(predicate, Ball):
            return f"{total} >= {bound}"
        distances = terms if predicate.power == inf else [total]
        return " AND ".join(f"{distance} <= {bound}" for distance in distances)

    def _build_m_of_n(self, predicate: AtLeast) -> str:
        conditions = list(map(self._conditions.build_condition, predicate.conditions))
        if predicate.min_satisfied == len(conditions):
            return " AND ".join(conditions)
        if predicate.min_satisfied == 1:
            return join_or(conditions)
        count = " + ".join(
            build_case([(condition, "1")], "0") for condition in conditions
        )
        return f"{count} >= {predicate.min_satisfied}"
