"""Find the best condition on one feature, from a histogram.

A sample's two statistics, the *weight* and the *total* of a `RuleQualityKernel`, are
the real and the imaginary part of one complex *pair*. So one addition updates a bin.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from sklearn_logic._rule_fitting.histograms.bins import BinLayout, Bins
from sklearn_logic._utils.bitset import pop_lowest_bit
from sklearn_logic._utils.jit import inline, kernel, signed, subroutine, unsigned
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.criteria._rule_metrics import RuleQualityKernel

# The kinds of condition. ALL_PRESENT and NONE_PRESENT test only for a missing value.
AT_MOST, ABOVE, ALL_PRESENT, NONE_PRESENT, SUBSET = range(5)

CONDITION_DTYPE = np.dtype(
    [
        ("feature_idx", "i4"),
        ("kind", "i4"),
        ("low_bin", "i4"),  # The occupied bins on both sides of a threshold.
        ("high_bin", "i4"),
        ("missing", "i8"),  # Whether a missing value satisfies it.
        ("score", "f8"),  # Of the rule that it completes; -inf if there is none.
        ("penalty", "f8"),  # Its own selection penalty.
    ],
    align=True,
)

_EMPTY_RTOL = 1e-13  # A smaller fraction of all weight is an error of subtraction.


class ConditionRules(NamedTuple):
    """Which conditions are allowed, and what they must gain.

    Attributes
    ----------
    directions : ndarray of shape (n_features,)
        1 where only ``ABOVE`` may be used, -1 where only ``AT_MOST``, and else 0.
    threshold_penalties : ndarray of shape (n_features,)
        The selection penalty of a condition on each numeric feature.
    subset_penalty : float
        That of a set of categories, per nat of `compute_subset_nats`.
    """

    directions: np.ndarray
    threshold_penalties: np.ndarray
    subset_penalty: float


@inline
def compute_subset_nats(n_values: int, n_listed: int) -> float:
    """Return the logarithm of the number of ways to list so many categories, over 2."""
    n_listed = min(max(n_listed, 1), n_values)
    log_count = (
        lgamma(n_values + 1) - lgamma(n_listed + 1) - lgamma(n_values - n_listed + 1)
    )
    return max(log_count - np.log(2.0), 0.0)


@inline
def exceeds(score: float, best_score: float) -> bool:
    """Test whether a score is higher by more than rounding error."""
    return score - RTOL * abs(score) > best_score


@subroutine
def scan_feature(
    layout: BinLayout,
    rules: ConditionRules,
    quality: RuleQualityKernel,
    histogram: np.ndarray,
    total: complex,
    feature_idx: int,
    order: np.ndarray,
    is_included: np.ndarray,
    out: np.void,
) -> None:
    """Write to ``out`` the best condition on samples whose pairs sum to ``total``.

    ``histogram``, ``is_included`` and the buffer ``order`` have shape (n_bins,). For a
    categorical feature, ``is_included`` receives the bins that satisfy the condition.
    """
    start, stop = layout.offsets[feature_idx], layout.offsets[feature_idx + 1]
    out["feature_idx"], out["score"], out["missing"] = feature_idx, -np.inf, 0
    if layout.is_categorical[feature_idx]:
        _scan_categories(
            histogram[start:stop],
            layout.n_values[feature_idx],
            rules,
            quality,
            order,
            is_included[start:stop],
            out,
        )
    else:
        out["penalty"] = rules.threshold_penalties[feature_idx]
        _scan_thresholds(
            histogram, start, stop, total, rules.directions[feature_idx], quality, out
        )


@inline
def _scan_thresholds(
    histogram: np.ndarray,
    start: int,
    stop: int,
    total: complex,
    direction: int,
    quality: RuleQualityKernel,
    out: np.void,
) -> None:
    min_weight, missing_pair = _EMPTY_RTOL * quality.dataset_weight, histogram[stop - 1]
    has_missing, present = missing_pair.real > min_weight, total - missing_pair
    best_score, left, last_bin = -np.inf, 0j, -1
    for bin_idx in range(start, stop - 1):
        pair = histogram[unsigned(bin_idx)]
        if pair.real <= min_weight:
            continue
        for missing in range((1 + has_missing) * (last_bin >= 0)):
            for kind in (AT_MOST, ABOVE):
                covered = left if kind == AT_MOST else present - left
                covered += missing_pair if missing else 0j
                score = quality.score_coverage(covered.real, covered.imag)
                if (
                    score > best_score
                    and exceeds(score, best_score)
                    and direction != 1 - 2 * kind
                ):
                    best_score, out["kind"], out["missing"] = score, kind, missing
                    out["low_bin"], out["high_bin"] = last_bin, bin_idx
        left, last_bin = left + pair, bin_idx
    for missing in range(2 * (has_missing and last_bin >= 0)):
        covered = missing_pair if missing else present
        score = quality.score_coverage(covered.real, covered.imag)
        if exceeds(score, best_score):
            best_score, out["kind"], out["missing"] = (
                score,
                ALL_PRESENT + missing,
                missing,
            )
    out["score"] = best_score


@inline
def _scan_categories(
    histogram: np.ndarray,
    n_values: int,
    rules: ConditionRules,
    quality: RuleQualityKernel,
    order: np.ndarray,
    is_included: np.ndarray,
    out: np.void,
) -> None:
    """Try each prefix of the occupied bins, by descending total over weight."""
    min_weight, n_occupied = _EMPTY_RTOL * quality.dataset_weight, 0
    for bin_idx in range(len(histogram)):
        order[n_occupied] = bin_idx
        n_occupied += histogram[bin_idx].real > min_weight
    _sort_by_ratio(order[:n_occupied], histogram)
    best_net_score, n_included, covered = -np.inf, 0, 0j
    for size in range(1, n_occupied):
        covered += histogram[order[size - 1]]
        score = quality.score_coverage(covered.real, covered.imag)
        if score > best_net_score:
            penalty = rules.subset_penalty * compute_subset_nats(
                n_values, min(size, n_occupied - size)
            )
            if exceeds(score - penalty, best_net_score):
                best_net_score, n_included = score - penalty, size
                out["score"], out["penalty"] = score, penalty
    # The empty bins join the longer side, so that the shorter one is listed.
    for bin_idx in range(len(histogram)):
        is_included[bin_idx] = 2 * n_included > n_occupied
    is_included[-1] = False
    for position in range(n_occupied):
        is_included[order[position]] = position < n_included
    out["kind"], out["missing"] = SUBSET, is_included[-1]


@inline
def _sort_by_ratio(order: np.ndarray, histogram: np.ndarray) -> None:
    """Shell sort, which needs no buffer. Bins whose ratios tie ascend."""
    gap = 1
    while gap < len(order) // 3:
        gap = 3 * gap + 1
    while gap:
        for position in range(gap, len(order)):
            bin_idx, target = order[position], position
            pair = histogram[bin_idx]
            while target >= gap:
                other = histogram[order[target - gap]]
                lead = pair.imag * other.real - other.imag * pair.real
                is_tied = abs(lead) <= RTOL * pair.real * other.real
                if bin_idx > order[target - gap] if is_tied else lead < 0:
                    break
                order[target] = order[target - gap]
                target -= gap
            order[target] = bin_idx
        gap //= 3


@kernel
def find_conditions(
    layout: BinLayout,
    bins: Bins,
    rules: ConditionRules,
    quality: RuleQualityKernel,
    pairs: np.ndarray,
    subset: np.ndarray,
    feature_indices: np.ndarray,
    histogram: np.ndarray,
    order: np.ndarray,
    is_included: np.ndarray,
    out: np.ndarray,
) -> None:
    """Apply `scan_feature` to each of ``feature_indices``, on a bitset of samples.

    ``histogram`` starts at zero, and ``out`` has a record for each feature.
    """
    total, is_single = 0j, len(feature_indices) == 1
    for word_idx in range(len(subset)):
        word = subset[word_idx]
        while word:
            sample_idx, word = pop_lowest_bit(word, word_idx)
            total += pairs[sample_idx]
            if is_single:
                bin_idx = bins.get_bin(
                    layout.offsets, signed(sample_idx), feature_indices[0]
                )
                histogram[bin_idx] += pairs[sample_idx]
            else:
                bins.add_sample(signed(sample_idx), pairs[sample_idx], histogram)
    if not is_single:
        bins.add_omitted_values(layout.offsets, total, histogram)
    for i in range(len(feature_indices)):
        scan_feature(
            layout,
            rules,
            quality,
            histogram,
            total,
            feature_indices[i],
            order,
            is_included,
            out[i],
        )
