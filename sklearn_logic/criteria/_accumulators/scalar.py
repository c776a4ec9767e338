"""The accumulator for one regression output or two classes."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dense_index import FLAG_BITS
from sklearn_logic._data.targets import Targets
from sklearn_logic._utils.intrinsics import add_to_row, prefetch
from sklearn_logic._utils.jit import inline, inline_methods, unsigned
from sklearn_logic.criteria._accumulators.base import (
    Accumulator,
    evaluate_ratio,
    ratio_sum_exceeds,
)
from sklearn_logic.criteria._kernels import ImpurityKernel

# A sample's weight, total and count, and padding for one SIMD addition to a bin.
type _SampleStats = tuple[float, float, float, float]

_SAMPLE_STATS_DTYPE = np.dtype([("weight", "f8"), ("total", "f8")], align=True)
_WEIGHT, _TOTAL, _COUNT = range(3)
_BIN_SIZE = 4
# Larger blocks occur only in nodes that do not fit in the CPU cache.
_MAX_CACHED_BLOCK_SIZE = 128
_PREFETCH_DISTANCE = 48


class ScalarState(NamedTuple):
    """The weight and the weighted sum of ``y - center``, of left child and node."""

    left_weight: float
    left_total: float
    weight: float
    total: float
    center: float


@inline_methods
class ScalarAccumulator(NamedTuple):
    """An `Accumulator` whose state holds all statistics: two sums per child.

    Attributes
    ----------
    kernel : ImpurityKernel
        The criterion.
    y : ndarray of shape (n_samples,)
        The regression target, or the class as 0 or 1.
    is_classification : bool
        Whether ``y`` holds classes.
    sample_stats : structured ndarray of shape (max_samples,)
        The weight and the total of each sample of the node.
    histogram : ndarray of shape (n_bins, 4)
        The weight, total and sample count of each bin, and padding.
    """

    kernel: ImpurityKernel
    y: np.ndarray
    is_classification: bool
    sample_stats: np.ndarray
    histogram: np.ndarray

    @property
    def relative_cost(self) -> int:
        return 1

    def init_node(self, sample_indices: np.ndarray, weights: np.ndarray) -> ScalarState:
        center = 0.0
        if self.kernel.is_shift_invariant():
            center = self.y[sample_indices[len(sample_indices) // 2]]
        weight = total = 0.0
        for local_idx in range(len(sample_indices)):
            sample_weight = weights[local_idx]
            sample_total = sample_weight * (self.y[sample_indices[local_idx]] - center)
            self.sample_stats[local_idx]["weight"] = sample_weight
            self.sample_stats[local_idx]["total"] = sample_total
            weight += sample_weight
            total += sample_total
        return ScalarState(0.0, 0.0, weight, total, center)

    def reset(self, state: ScalarState) -> ScalarState:
        return state

    def move_sample_left(self, state: ScalarState, local_idx: int) -> ScalarState:
        stats = self.sample_stats[local_idx]
        return _add_to_left(state, stats["weight"], stats["total"])

    def move_zeros_left(
        self, state: ScalarState, initial_state: ScalarState, entries: np.ndarray
    ) -> ScalarState:
        stored = initial_state
        for i in range(len(entries)):
            stored = self.move_sample_left(stored, entries[i] >> FLAG_BITS)
        zeros = self.exclude_left(stored)
        return _add_to_left(state, zeros.weight, zeros.total)

    def try_skip_block(
        self, state: ScalarState, entries: np.ndarray, score_threshold: float
    ) -> tuple[ScalarState, bool]:
        # The score is convex in (left_weight, left_total), so within a quadrilateral
        # that contains all the block's splits, its maximum is at a corner.
        first = last = self.move_sample_left(state, entries[0] >> FLAG_BITS)
        min_total = max_total = first.left_total
        for i in range(1, len(entries)):
            if len(entries) > _MAX_CACHED_BLOCK_SIZE:
                prefetch_idx = unsigned(min(i + _PREFETCH_DISTANCE, len(entries) - 1))
                prefetch(self.sample_stats, entries[prefetch_idx] >> FLAG_BITS)
            last = self.move_sample_left(last, entries[unsigned(i)] >> FLAG_BITS)
            min_total = min_total if min_total < last.left_total else last.left_total
            max_total = max_total if max_total > last.left_total else last.left_total
        width, height = last.left_weight - first.left_weight, max_total - min_total
        # A class total grows no faster than the weight, which gives a parallelogram.
        shear = height if self.is_classification else 0.0
        lower_left = _add_to_left(first, 0.0, min_total - first.left_total)
        upper_right = _add_to_left(lower_left, width, height)
        upper_left = _add_to_left(lower_left, shear, height)
        lower_right = _add_to_left(lower_left, width - shear, 0.0)
        may_improve = (  # Branch-free: a hot path.
            self.may_exceed(lower_left, score_threshold)
            | self.may_exceed(upper_right, score_threshold)
            | self.may_exceed(upper_left, score_threshold)
            | self.may_exceed(lower_right, score_threshold)
        )
        return (state, False) if may_improve else (last, True)

    def move_bin_left(self, state: ScalarState, bin_idx: int) -> ScalarState:
        return _add_to_left(
            state, self.histogram[bin_idx, _WEIGHT], self.histogram[bin_idx, _TOTAL]
        )

    def exclude_left(self, state: ScalarState) -> ScalarState:
        weight, total = state.weight - state.left_weight, state.total - state.left_total
        return ScalarState(0.0, 0.0, weight, total, state.center)

    def may_exceed(self, state: ScalarState, score_threshold: float) -> bool:
        right, mean = self.exclude_left(state), state.total / state.weight
        left_bound, right_bound = self.kernel.combine_scores(
            self.kernel.bound_scalar_score(state.left_weight, state.left_total, mean),
            self.kernel.bound_scalar_score(right.weight, right.total, mean),
        )
        return ratio_sum_exceeds(left_bound, right_bound, score_threshold)

    def compute_scores(self, state: ScalarState) -> tuple[float, float]:
        right = self.exclude_left(state)
        left_score, right_score = self.kernel.combine_scores(
            self.kernel.score_scalar(state.left_weight, state.left_total),
            self.kernel.score_scalar(right.weight, right.total),
        )
        return evaluate_ratio(left_score), evaluate_ratio(right_score)

    def get_sample_stats(self, local_idx: int) -> _SampleStats:
        stats = self.sample_stats[local_idx]
        return stats["weight"], stats["total"], 1.0, 0.0

    def add_to_histogram(self, bin_idx: int, sample_stats: _SampleStats) -> None:
        add_to_row(self.histogram, bin_idx, sample_stats)

    def get_bin_count(self, bin_idx: int) -> int:
        return int(self.histogram[bin_idx, _COUNT])

    def clear_bin(self, state: ScalarState, bin_idx: int) -> None:
        for i in range(_BIN_SIZE):
            self.histogram[bin_idx, i] = 0.0

    def count_category_orders(self, state: ScalarState) -> int:
        return 1

    def get_bin_sort_key(
        self, state: ScalarState, bin_idx: int, order_idx: int
    ) -> float:
        mean = self.histogram[bin_idx, _TOTAL] / self.histogram[bin_idx, _WEIGHT]
        # By the class that is sorted last, so that the labels decide no tie.
        return -mean if self.is_classification and self.y[0] > self.y[-1] else mean

    def get_children_values(self, state: ScalarState) -> tuple[float, float]:
        left = state.left_total / state.left_weight
        right = (state.total - state.left_total) / (state.weight - state.left_weight)
        return state.center + left, state.center + right

    def is_valid_split(self, state: ScalarState) -> bool:
        left, right = state.left_total, state.total - state.left_total
        return self.kernel.is_valid_child(min(left, right), state.total)

    def compute_node_value(
        self,
        state: ScalarState,
        sample_indices: np.ndarray,
        weights: np.ndarray,
        out: np.ndarray,
    ) -> float:
        out[-1] = state.center + state.total / state.weight
        # For a sample of weight 1, the denominator of every kernel's score is 1.
        if self.is_classification:
            negative_weight = state.weight - state.total
            out[0] = negative_weight / state.weight
            negative_score, _ = self.kernel.score_scalar(1.0, 0.0)
            positive_score, _ = self.kernel.score_scalar(1.0, 1.0)
            return negative_weight * negative_score + state.total * positive_score
        pure_score = 0.0
        for local_idx in range(len(sample_indices)):
            target = self.y[sample_indices[local_idx]] - state.center
            sample_score, _ = self.kernel.score_scalar(1.0, target)
            pure_score += weights[local_idx] * sample_score
        return pure_score


@inline
def _add_to_left(state: ScalarState, weight: float, total: float) -> ScalarState:
    return ScalarState(
        state.left_weight + weight,
        state.left_total + total,
        state.weight,
        state.total,
        state.center,
    )


def make_scalar_accumulator(
    kernel: ImpurityKernel, targets: Targets, max_samples: int, n_bins: int
) -> Accumulator[ScalarState, _SampleStats]:
    """Allocate an accumulator for nodes of up to ``max_samples`` samples."""
    return ScalarAccumulator(
        kernel,
        y=targets.y[:, 0].astype(np.float64, copy=False),
        is_classification=targets.is_classification,
        sample_stats=np.empty(max_samples, _SAMPLE_STATS_DTYPE),
        histogram=_allocate_aligned_histogram(n_bins),
    )


def _allocate_aligned_histogram(n_bins: int) -> np.ndarray:
    """Allocate a histogram in which no bin spans two cache lines."""
    size = _BIN_SIZE * n_bins
    buffer = np.zeros(size + _BIN_SIZE - 1)
    address, _ = buffer.__array_interface__["data"]
    start = -(address // buffer.itemsize) % _BIN_SIZE
    return buffer[start : start + size].reshape(n_bins, _BIN_SIZE)
