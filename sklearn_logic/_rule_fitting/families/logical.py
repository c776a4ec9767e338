"""Families of Boolean rules: stumps, conjunctions and m-of-n rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from sklearn_logic._model.conditions import Condition, merge_conditions, split_intervals
from sklearn_logic._rule_fitting.families.base import Family, select_top_k
from sklearn_logic._rule_fitting.families.partial_rules import (
    PartialRule,
)
from sklearn_logic._rule_fitting.objective import RuleObjective
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.rules._predicates import AtLeast, Predicate

_get_feature_idx = attrgetter("feature_idx")
_EMPTY_PREDICATE = AtLeast((), 0)


@dataclass(frozen=True)
class ConjunctionFamily(Family[Condition, AtLeast]):
    """All of several conditions hold."""

    def make_predicate(
        self, objective: RuleObjective, conditions: Sequence[Condition]
    ) -> Predicate | None:
        if len(set(map(_get_feature_idx, conditions))) < len(conditions):
            n_categories = objective.coverage.dataset.schema.n_categories
            conditions = split_intervals(
                condition.minimize_categories(n_categories[condition.feature_idx])
                for condition in merge_conditions(conditions)
            )
        return AtLeast(tuple(sorted(conditions, key=_get_feature_idx)), len(conditions))

    def list_next_min_satisfied(self, min_satisfied: int) -> list[int]:
        """List the values of ``min_satisfied`` to try once a condition is added."""
        return [min_satisfied + 1]

    def add_conditions(
        self,
        objective: RuleObjective,
        predicates: Sequence[AtLeast | None],
        feature_indices: np.ndarray,
        n_candidates: int,
    ) -> list[Predicate | None]:
        parents = [predicate or _EMPTY_PREDICATE for predicate in predicates]
        partial_rules = [
            PartialRule.from_conditions(objective, parent.conditions, min_satisfied)
            for parent in parents
            for min_satisfied in self.list_next_min_satisfied(parent.min_satisfied)
        ]
        completions = [
            rule.find_completions(objective, feature_indices) for rule in partial_rules
        ]
        scores = [
            objective.scoring.apply_length_penalty(
                found.records["score"]
                - found.records["penalty"]
                - objective.sum_selection_penalties(rule.conditions),
                len(rule.conditions) + 1,
            )
            for rule, found in zip(partial_rules, completions, strict=True)
        ]
        extensions = []
        for flat_idx in select_top_k(np.concatenate(scores), n_candidates):
            rule_idx, idx = divmod(flat_idx, len(feature_indices))
            rule, condition = (
                partial_rules[rule_idx],
                objective.make_condition(completions[rule_idx], idx),
            )
            extensions.append(
                self.make_predicate(objective, (*rule.conditions, condition))
            )
            objective.optimized_conditions.add(
                (rule.conditions, rule.min_satisfied, condition)
            )
        return extensions

    def adjust_thresholds(
        self, objective: RuleObjective, predicates: Sequence[AtLeast]
    ) -> list[Predicate | None]:
        """Replace each condition by the best one on its feature, given the others."""
        variants = []
        for predicate in predicates:
            conditions, min_satisfied = predicate
            score, previous = objective.score_predicate(predicate).score, None
            for i, old in enumerate(conditions):
                others, new = conditions[:i] + conditions[i + 1 :], None
                if (others, min_satisfied, old) not in objective.optimized_conditions:
                    rule = PartialRule.from_conditions(objective, others, min_satisfied)
                    found = rule.find_completions(
                        objective, np.array([old.feature_idx])
                    )
                    if found.records["score"][0] > score * (1 + RTOL * np.sign(score)):
                        new = objective.make_condition(found, 0)
                        variants.append(self.make_predicate(objective, (*others, new)))
                # The two bounds of an interval are adjacent. Also move both at once.
                if new and previous and previous.feature_idx == new.feature_idx:
                    others = conditions[: i - 1] + conditions[i + 1 :]
                    variants.append(
                        self.make_predicate(objective, (*others, previous, new))
                    )
                previous = new
        return variants


@dataclass(frozen=True)
class StumpFamily(ConjunctionFamily):
    """A condition on one feature, which may be an interval."""

    is_single_feature = True

    def make_predicate(
        self, objective: RuleObjective, conditions: Sequence[Condition]
    ) -> Predicate | None:
        on_first_feature = [
            condition
            for condition in conditions
            if condition.feature_idx == conditions[0].feature_idx
        ]
        return super().make_predicate(objective, on_first_feature)

    def add_conditions(
        self,
        objective: RuleObjective,
        predicates: Sequence[AtLeast | None],
        feature_indices: np.ndarray,
        n_candidates: int,
    ) -> list[Predicate | None]:
        extensions = []
        for predicate in predicates:
            if predicate is None:
                allowed_indices = feature_indices
            else:
                allowed_indices = np.array([predicate.conditions[0].feature_idx])
            extensions += super().add_conditions(
                objective, [predicate], allowed_indices, n_candidates
            )
        return extensions


@dataclass(frozen=True)
class MOfNFamily(ConjunctionFamily):
    """At least m of n conditions hold; ``family="syndrome"``."""

    def make_predicate(
        self, objective: RuleObjective, conditions: Sequence[Condition]
    ) -> Predicate | None:
        conditions = tuple(sorted(dict.fromkeys(conditions), key=_get_feature_idx))
        predicates = [super().make_predicate(objective, conditions)]
        predicates += [AtLeast(conditions, m) for m in range(1, len(conditions))]
        candidates = objective.rank_predicates(predicates)
        return candidates[0].predicate if candidates else None

    def list_next_min_satisfied(self, min_satisfied: int) -> list[int]:
        return [min_satisfied, min_satisfied + 1] if min_satisfied else [1]
