"""Compiled rule metrics. `informativeness` defines ``p``, ``n``, ``P`` and ``N``."""

from enum import IntEnum
from math import lgamma, log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sklearn_logic._utils.jit import inline, inline_methods, kernel, subroutine
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.criteria._kernels import VarianceKernel
from sklearn_logic.criteria.classification import EntropyKernel

_EMPTY_TERM_TABLE = np.empty(0)
# A smaller fraction of the total weight is rounding error.
_WEIGHT_RTOL = 1e-12
# Breaks ties in precision in favor of the rule with the higher recall.
_RECALL_TIE_BREAK = 1e-5


class RuleMetric(IntEnum):
    """The metrics of `informativeness`, and a Newton step's decrease in log loss."""

    NEWTON = 0
    FISHER = 1
    ENTROPY = 2
    GINI = 3
    BOOSTING = 4
    BOOSTING_NORMALIZED = 5
    PRECISION = 6
    RECALL = 7
    RELATIVE_ACCURACY = 8


RULE_METRICS = {
    "fisher": RuleMetric.FISHER,
    "entropy": RuleMetric.ENTROPY,
    "gini": RuleMetric.GINI,
    "boosting": RuleMetric.BOOSTING,
    "boosting_normalized": RuleMetric.BOOSTING_NORMALIZED,
    "precision": RuleMetric.PRECISION,
    "recall": RuleMetric.RECALL,
    "relative_accuracy": RuleMetric.RELATIVE_ACCURACY,
}


@inline
def _compute_log_binomial(n: float, k: float) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


@inline
def _divide_or_zero(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else 0.0


@inline
def _compute_split_gain(
    impurity: VarianceKernel | EntropyKernel, p: float, n: float, P: float, N: float
) -> float:
    """Return the impurity decrease of the split into covered and uncovered samples."""
    covered = _divide_or_zero(*impurity.score_scalar(p + n, p))
    uncovered = _divide_or_zero(*impurity.score_scalar(P + N - p - n, P - p))
    parent = _divide_or_zero(*impurity.score_scalar(P + N, P))
    return _divide_or_zero(covered + uncovered - parent, P + N)


@subroutine
def _compute_metric(metric: int, p: float, n: float, P: float, N: float) -> float:
    if metric == RuleMetric.FISHER:
        nats = (
            _compute_log_binomial(P + N, p + n)
            - _compute_log_binomial(P, p)
            - _compute_log_binomial(N, n)
        )
        return _divide_or_zero(nats / log(2.0), P + N)
    if metric == RuleMetric.ENTROPY:
        return _compute_split_gain(EntropyKernel(_EMPTY_TERM_TABLE, 1.0), p, n, P, N)
    if metric == RuleMetric.GINI:
        return _compute_split_gain(VarianceKernel(True), p, n, P, N)
    if metric == RuleMetric.BOOSTING:
        return sqrt(p) - sqrt(n)
    if metric == RuleMetric.BOOSTING_NORMALIZED:
        return sqrt(_divide_or_zero(p, P)) - sqrt(_divide_or_zero(n, N))
    if metric == RuleMetric.PRECISION:
        return _divide_or_zero(p, p + n)
    if metric == RuleMetric.RECALL:
        return _divide_or_zero(p, P)
    return _divide_or_zero(p, P) - _divide_or_zero(n, N)


@kernel
def _fill_metrics(metric: int, counts: np.ndarray, out: np.ndarray) -> None:
    """Write the metric of each column of ``counts``, of shape (4, len(out))."""
    for i in range(len(out)):
        p, n, P, N = counts[:, i]
        out[i] = _compute_metric(metric, p, n, P, N)


def evaluate_metric(
    metric: RuleMetric, p: ArrayLike, n: ArrayLike, P: ArrayLike, N: ArrayLike
) -> np.ndarray:
    """Validate and broadcast the counts, and compute a metric of each element."""
    counts = np.array(np.broadcast_arrays(p, n, P, N), np.float64)
    covered, totals = np.split(counts, 2)
    if not ((counts >= 0).all() and (covered <= totals * (1 + RTOL)).all()):
        raise ValueError(
            "The counts must satisfy 0 <= p <= P and 0 <= n <= N. Got "
            f"p={counts[0]}, n={counts[1]}, P={counts[2]} and N={counts[3]}."
        )
    out = np.empty(counts.shape[1:])
    _fill_metrics(int(metric), counts.reshape(4, -1), out.reshape(-1))
    return out[()]


@inline_methods
class RuleQualityKernel(NamedTuple):
    """Scores the samples that a rule covers by two sums, *weight* and *total*.

    These are ``p + n`` and ``p``; for ``RuleMetric.NEWTON``, the hessian and the
    negative gradient of the log loss. A rule that is no better than the base rate
    scores -inf.

    Attributes
    ----------
    metric : int
        A `RuleMetric`.
    dataset_weight, dataset_total : float
        The sums over all samples.
    l1_penalty : float
        The penalty on the rule's coefficient, for ``RuleMetric.NEWTON``.
    base_weight, base_total : float
        The sums over the samples that the rule covers regardless of the new condition.
    """

    metric: int
    dataset_weight: float
    dataset_total: float
    l1_penalty: float
    base_weight: float = 0.0
    base_total: float = 0.0

    def score_coverage(self, weight: float, total: float) -> float:
        """Return the metric of a rule that covers the base samples and these sums."""
        weight, total = weight + self.base_weight, total + self.base_total
        if self.metric == RuleMetric.NEWTON:
            # Refitting the intercept absorbs part of the hessian.
            hessian = weight * (1 - weight / self.dataset_weight) + self.l1_penalty
            gradient = total - self.l1_penalty
            return gradient * gradient / (2 * hessian) if gradient > 0 else -np.inf
        P, N = self.dataset_total, self.dataset_weight - self.dataset_total
        # A square root would magnify the rounding error in a sum that should be 0.
        p, n = min(total, P), min(weight - total, N)
        n = n if n > _WEIGHT_RTOL * self.dataset_weight else 0.0
        if p * N <= n * P + _WEIGHT_RTOL * P * N:
            return -np.inf
        is_precision = self.metric == RuleMetric.PRECISION
        bonus = _RECALL_TIE_BREAK * p / P if is_precision else 0.0
        return _compute_metric(self.metric, p, n, P, N) + bonus


@kernel
def score_coverages(
    quality_kernel: RuleQualityKernel,
    weights: np.ndarray,
    totals: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the score of each rule to ``out``. All arrays have shape (n_rules,)."""
    for i in range(len(out)):
        out[i] = quality_kernel.score_coverage(weights[i], totals[i])
