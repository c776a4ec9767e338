"""The samples on which one more condition decides whether a rule fires."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._model.conditions import Condition
from sklearn_logic._rule_fitting.objective import FoundConditions, RuleObjective


class PartialRule(NamedTuple):
    """An m-of-n rule that lacks its last condition.

    Attributes
    ----------
    conditions : tuple of Condition
        The conditions so far.
    min_satisfied : int
        The number of conditions that must hold, including the new one.
    pivotal_bitset : ndarray of shape (n_words,)
        The active samples that are covered if and only if the new condition holds.
    covered_bitset : ndarray of shape (n_words,), or None
        The samples that are covered regardless of it. None for a conjunction.
    """

    conditions: tuple[Condition, ...]
    min_satisfied: int
    pivotal_bitset: np.ndarray
    covered_bitset: np.ndarray | None

    @classmethod
    def from_conditions(
        cls,
        objective: RuleObjective,
        conditions: tuple[Condition, ...],
        min_satisfied: int,
    ) -> PartialRule:
        """Compute the two bitsets."""
        coverage = objective.coverage
        coverable = coverage.compute_m_of_n(conditions, min_satisfied - 1)
        coverable = coverable & objective.active_bitset
        if min_satisfied > len(conditions):
            return cls(conditions, min_satisfied, coverable, None)
        covered = coverage.compute_m_of_n(conditions, min_satisfied)
        return cls(conditions, min_satisfied, coverable & ~covered, covered)

    def find_completions(
        self, objective: RuleObjective, feature_indices: np.ndarray
    ) -> FoundConditions:
        """Find the best last condition on each of some features."""
        covered = self.covered_bitset
        base_stats = (0.0, 0.0) if covered is None else objective.sum_stats(covered)
        return objective.find_best_conditions(
            self.pivotal_bitset, feature_indices, base_stats
        )
