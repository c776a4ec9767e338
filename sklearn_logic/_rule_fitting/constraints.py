"""Filter candidate rules by precision, recall, significance and Pareto layer."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.objective import Candidate
from sklearn_logic._utils.bitset import sum_pairs
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.criteria import informativeness


class RuleConstraints(NamedTuple):
    """Requirements on the training set; see ``RuleInductionClassifier``.

    Each default disables its constraint.
    """

    g0: float = 0.0
    min_precision: float = 0.0
    min_recall: float = 0.0
    min_significance: float = 0.0
    pareto_layers: int | None = None


class ConfusionCounter:
    """Sums the weights of the positive and negative samples that a rule covers.

    Parameters
    ----------
    coverage : Coverage
        The samples.
    is_positive : ndarray of shape (n_samples,), dtype=bool
        The samples of the rule's class.
    sample_weight : ndarray of shape (n_samples,)
        The weight of each sample.
    reachable_bitset : ndarray of shape (n_words,), default=None
        The samples that a rule can cover; all by default. It does not affect P and N.
    """

    def __init__(
        self,
        coverage: Coverage,
        is_positive: np.ndarray,
        sample_weight: np.ndarray,
        reachable_bitset: np.ndarray | None = None,
    ) -> None:
        all_samples = coverage.all_samples_bitset
        self._weights = np.column_stack(
            [sample_weight * is_positive, sample_weight * ~is_positive]
        )
        self._reachable = all_samples if reachable_bitset is None else reachable_bitset
        self._totals = sum_pairs(all_samples, all_samples, self._weights)

    def count_covered(self, bitset: np.ndarray) -> tuple[float, float, float, float]:
        """Return the covered weights p and n, and the total weights P and N."""
        return *sum_pairs(bitset, self._reachable, self._weights), *self._totals


class ConstraintChecker:
    """Applies constraints to the candidates for one class.

    With ``counter=None`` it accepts every candidate.
    """

    def __init__(
        self, constraints: RuleConstraints, counter: ConfusionCounter | None
    ) -> None:
        self._constraints, self._counter = constraints, counter

    def meets_min_precision(self, candidate: Candidate) -> bool:
        """Return whether the candidate's precision is at least ``min_precision``."""
        if self._counter is None or not self._constraints.min_precision:
            return True
        p, n, _, _ = self._counter.count_covered(candidate.bitset)
        return p >= self._constraints.min_precision * (p + n) * (1 - RTOL)

    def filter_candidates(self, candidates: list[Candidate]) -> list[Candidate]:
        """Keep the candidates that meet every minimum, then the first Pareto layers."""
        if self._counter is None or not candidates:
            return candidates
        constraints = self._constraints
        p, n, P, N = np.transpose(
            [self._counter.count_covered(candidate.bitset) for candidate in candidates]
        )
        is_valid = np.array(list(map(self.meets_min_precision, candidates)))
        recall = informativeness.recall(p, n, P, N)
        is_valid &= recall >= constraints.min_recall * (1 - RTOL)
        if constraints.min_significance:
            # One-sided: a rule that is enriched in negatives is not significant.
            significance = np.where(
                p * N > n * P, informativeness.fisher(p, n, P, N), 0.0
            )
            is_valid &= significance >= constraints.min_significance * (1 - RTOL)
        if constraints.pareto_layers and is_valid.any():
            # As float32, counts that differ only by rounding error are equal.
            layers = informativeness.pareto_layers(
                p[is_valid].astype(np.float32), n[is_valid].astype(np.float32)
            )
            is_valid[is_valid] = layers <= constraints.pareto_layers
        return list(compress(candidates, is_valid))
