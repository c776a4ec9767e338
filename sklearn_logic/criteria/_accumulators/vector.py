"""The accumulator for more than two classes, several outputs or a custom impurity."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dense_index import FLAG_BITS
from sklearn_logic._data.targets import Targets
from sklearn_logic._utils.intrinsics import add_to_row
from sklearn_logic._utils.jit import inline, inline_methods, unsigned
from sklearn_logic.criteria._accumulators.base import (
    Accumulator,
    estimate_full_scoring_cost,
    ratio_sum_exceeds,
)
from sklearn_logic.criteria._kernels import ImpurityKernel

# A sample's local index and weight, and its first output's histogram column and total.
type _SampleStats = tuple[int, float, int, float]

_LEFT, _RIGHT, _NODE, _CENTER = range(4)  # The rows of ``totals``.
_COUNT, _WEIGHT, _FIRST_TOTAL = range(3)  # The columns of ``histogram``.
_COST_PER_OUTPUT = 4


class VectorState(NamedTuple):
    """The weights, and each child's sum of terms over the ``n_totals`` in use."""

    left_weight: float
    left_term_sum: float
    right_term_sum: float
    weight: float
    n_totals: int


@inline_methods
class VectorAccumulator(NamedTuple):
    """An `Accumulator` with one total per class or regression output.

    Moving a sample updates one term per output, whatever the number of classes. With a
    separable kernel, only the classes present at a node get a total, because deep nodes
    have few classes.

    Attributes
    ----------
    kernel : ImpurityKernel
        The criterion.
    targets : Targets
        The targets of all samples.
    value_to_total : ndarray of shape (n_values,)
        The index of the total of each class or regression output; -1 if absent.
    totals : ndarray of shape (4, n_values)
        The totals of the left child, the right child and the node; and, indexed by
        value, the constant subtracted from each target.
    sample_weight : ndarray of shape (max_samples,)
        The weight of each sample of the node.
    sample_total_idx, sample_total : ndarray of shape (n_outputs, max_samples)
        The total to which each sample adds, and how much it adds.
    histogram : ndarray of shape (n_bins, 2 + n_values)
        The sample count, weight and totals of each bin.
    """

    kernel: ImpurityKernel
    targets: Targets
    value_to_total: np.ndarray
    totals: np.ndarray
    sample_weight: np.ndarray
    sample_total_idx: np.ndarray
    sample_total: np.ndarray
    histogram: np.ndarray

    @property
    def relative_cost(self) -> int:
        if self.kernel.is_separable():
            return _COST_PER_OUTPUT * self.targets.n_outputs
        return estimate_full_scoring_cost(self.targets.n_values)

    def init_node(self, sample_indices: np.ndarray, weights: np.ndarray) -> VectorState:
        is_compact = self.kernel.is_separable()
        is_centered = self.kernel.is_shift_invariant()
        target_value, n_values = self.targets.target_value, len(self.value_to_total)
        middle_idx = sample_indices[len(sample_indices) // 2]
        for value_idx in range(n_values):
            self.value_to_total[value_idx] = -1 if is_compact else value_idx
            self.totals[_NODE, value_idx] = 0.0
            center = target_value[middle_idx, value_idx] if is_centered else 0.0
            self.totals[_CENTER, value_idx] = center
        weight, n_totals = 0.0, 0 if is_compact else n_values
        for local_idx in range(len(sample_indices)):
            self.sample_weight[local_idx] = weights[local_idx]
            weight += weights[local_idx]
        for output in range(len(self.sample_total)):
            n_totals = _load_output(self, output, sample_indices, weights, n_totals)
        term_sum = _sum_terms(self.kernel, self.totals[_NODE, :n_totals])
        return self.reset(VectorState(0.0, 0.0, term_sum, weight, n_totals))

    def reset(self, state: VectorState) -> VectorState:
        for total_idx in range(state.n_totals):
            self.totals[_LEFT, total_idx] = 0.0
            self.totals[_RIGHT, total_idx] = self.totals[_NODE, total_idx]
        return state

    def move_sample_left(self, state: VectorState, local_idx: int) -> VectorState:
        # The first output is outside the loop, because it is usually the only one.
        left_delta, right_delta = _move_output_left(self, local_idx, 0)
        for output in range(1, len(self.sample_total)):
            left, right = _move_output_left(self, local_idx, output)
            left_delta, right_delta = left_delta + left, right_delta + right
        return VectorState(
            state.left_weight + self.sample_weight[local_idx],
            state.left_term_sum + left_delta,
            state.right_term_sum + right_delta,
            state.weight,
            state.n_totals,
        )

    def move_zeros_left(
        self, state: VectorState, initial_state: VectorState, entries: np.ndarray
    ) -> VectorState:
        # Move the whole node left, and then the stored samples back.
        left, right = _get_children_totals(self, state)
        for total_idx in range(state.n_totals):
            left[total_idx] += self.totals[_NODE, total_idx]
            right[total_idx] -= self.totals[_NODE, total_idx]
        left_weight = state.left_weight + initial_state.weight
        for i in range(len(entries)):
            local_idx = entries[i] >> FLAG_BITS
            left_weight -= self.sample_weight[local_idx]
            for output in range(len(self.sample_total)):
                total = self.sample_total[output, local_idx]
                left[self.sample_total_idx[output, local_idx]] -= total
                right[self.sample_total_idx[output, local_idx]] += total
        return VectorState(
            left_weight,
            _sum_terms(self.kernel, left),
            _sum_terms(self.kernel, right),
            state.weight,
            state.n_totals,
        )

    def try_skip_block(
        self, state: VectorState, entries: np.ndarray, score_threshold: float
    ) -> tuple[VectorState, bool]:
        return state, False

    def move_bin_left(self, state: VectorState, bin_idx: int) -> VectorState:
        left_term_sum = right_term_sum = 0.0
        bin_totals = self.histogram[bin_idx, _FIRST_TOTAL:]
        for total_idx in range(state.n_totals):
            left = self.totals[_LEFT, total_idx] + bin_totals[total_idx]
            right = self.totals[_RIGHT, total_idx] - bin_totals[total_idx]
            self.totals[_LEFT, total_idx], self.totals[_RIGHT, total_idx] = left, right
            left_term_sum += self.kernel.compute_term(left)
            right_term_sum += self.kernel.compute_term(right)
        left_weight = state.left_weight + self.histogram[bin_idx, _WEIGHT]
        return VectorState(
            left_weight, left_term_sum, right_term_sum, state.weight, state.n_totals
        )

    def exclude_left(self, state: VectorState) -> VectorState:
        for total_idx in range(state.n_totals):
            self.totals[_LEFT, total_idx] = 0.0
        weight = state.weight - state.left_weight
        return VectorState(0.0, 0.0, state.right_term_sum, weight, state.n_totals)

    def may_exceed(self, state: VectorState, score_threshold: float) -> bool:
        if not self.kernel.is_separable():
            return True
        left, right = _get_children_totals(self, state)
        right_weight = state.weight - state.left_weight
        return ratio_sum_exceeds(
            self.kernel.score_vector(state.left_weight, state.left_term_sum, left),
            self.kernel.score_vector(right_weight, state.right_term_sum, right),
            score_threshold,
        )

    def compute_scores(self, state: VectorState) -> tuple[float, float]:
        left, right = _get_children_totals(self, state)
        return (
            _compute_score(self.kernel, state.left_weight, left),
            _compute_score(self.kernel, state.weight - state.left_weight, right),
        )

    def get_sample_stats(self, local_idx: int) -> _SampleStats:
        return (
            unsigned(local_idx),
            self.sample_weight[local_idx],
            unsigned(_FIRST_TOTAL + self.sample_total_idx[0, local_idx]),
            self.sample_total[0, local_idx],
        )

    def add_to_histogram(self, bin_idx: int, sample_stats: _SampleStats) -> None:
        local_idx, weight, first_column, first_total = sample_stats
        add_to_row(self.histogram, bin_idx, (1.0, weight))
        self.histogram[bin_idx, first_column] += first_total
        for output in range(1, len(self.sample_total)):
            column = _FIRST_TOTAL + self.sample_total_idx[output, local_idx]
            self.histogram[bin_idx, column] += self.sample_total[output, local_idx]

    def get_bin_count(self, bin_idx: int) -> int:
        return int(self.histogram[bin_idx, _COUNT])

    def clear_bin(self, state: VectorState, bin_idx: int) -> None:
        for column in range(_FIRST_TOTAL + state.n_totals):
            self.histogram[bin_idx, column] = 0.0

    def count_category_orders(self, state: VectorState) -> int:
        is_binary = self.targets.is_classification and state.n_totals == 2
        return 1 if is_binary else state.n_totals

    def get_bin_sort_key(
        self, state: VectorState, bin_idx: int, order_idx: int
    ) -> float:
        total_idx = state.n_totals - 1 - order_idx
        total = self.histogram[bin_idx, _FIRST_TOTAL + total_idx]
        return total / self.histogram[bin_idx, _WEIGHT]

    def get_children_values(self, state: VectorState) -> tuple[float, float]:
        # The last value is the positive class, or the only regression output.
        total_idx, center = self.value_to_total[-1], self.totals[_CENTER, -1]
        left = self.totals[_LEFT, total_idx] / state.left_weight
        right = self.totals[_RIGHT, total_idx] / (state.weight - state.left_weight)
        return center + left, center + right

    def is_valid_split(self, state: VectorState) -> bool:
        is_valid = True
        for total_idx in range(state.n_totals):
            left, right = self.totals[_LEFT, total_idx], self.totals[_RIGHT, total_idx]
            is_valid &= self.kernel.is_valid_child(min(left, right), left + right)
        return is_valid

    def compute_node_value(
        self,
        state: VectorState,
        sample_indices: np.ndarray,
        weights: np.ndarray,
        out: np.ndarray,
    ) -> float:
        for value_idx in range(len(out)):
            total_idx = self.value_to_total[value_idx]
            total = self.totals[_NODE, total_idx] if total_idx >= 0 else 0.0
            out[value_idx] = self.totals[_CENTER, value_idx] + total / state.weight
        if self.targets.is_classification:
            n_outputs = len(self.sample_total)
            return state.weight * n_outputs * self.kernel.compute_term(1.0)
        pure_score = 0.0
        for local_idx in range(len(sample_indices)):
            totals = self.sample_total[:, local_idx]
            pure_score += _compute_score(self.kernel, weights[local_idx], totals)
        return pure_score


@inline
def _load_output(
    accumulator: VectorAccumulator,
    output: int,
    sample_indices: np.ndarray,
    weights: np.ndarray,
    n_totals: int,
) -> int:
    """Store one output of a node's samples; return the new number of totals in use.

    Each run of samples of one class is summed in a register.
    """
    targets, totals = accumulator.targets, accumulator.totals
    local_idx, n_samples = unsigned(0), unsigned(len(sample_indices))
    while local_idx < n_samples:
        value_idx = targets.value_idx[sample_indices[local_idx], output]
        if accumulator.value_to_total[value_idx] < 0:
            accumulator.value_to_total[value_idx] = n_totals
            n_totals += 1
        total_idx = accumulator.value_to_total[value_idx]
        center, run_total = totals[_CENTER, value_idx], totals[_NODE, total_idx]
        while local_idx < n_samples:
            sample_idx = sample_indices[local_idx]
            if targets.value_idx[sample_idx, output] != value_idx:
                break
            target = targets.target_value[sample_idx, output]
            total = weights[local_idx] * (target - center)
            accumulator.sample_total_idx[output, local_idx] = total_idx
            accumulator.sample_total[output, local_idx] = total
            run_total += total
            local_idx += unsigned(1)
        totals[_NODE, total_idx] = run_total
    return n_totals


@inline
def _get_children_totals(
    accumulator: VectorAccumulator, state: VectorState
) -> tuple[np.ndarray, np.ndarray]:
    totals = accumulator.totals
    return totals[_LEFT, : state.n_totals], totals[_RIGHT, : state.n_totals]


@inline
def _move_output_left(
    accumulator: VectorAccumulator, local_idx: int, output: int
) -> tuple[float, float]:
    """Move one output of a sample; return the change in each child's term sum."""
    kernel, totals = accumulator.kernel, accumulator.totals
    total_idx = accumulator.sample_total_idx[output, local_idx]
    total = accumulator.sample_total[output, local_idx]
    left, right = totals[_LEFT, total_idx], totals[_RIGHT, total_idx]
    totals[_LEFT, total_idx] = left + total
    totals[_RIGHT, total_idx] = right - total
    return (
        kernel.compute_term(left + total) - kernel.compute_term(left),
        kernel.compute_term(right - total) - kernel.compute_term(right),
    )


@inline
def _sum_terms(kernel: ImpurityKernel, totals: np.ndarray) -> float:
    term_sum = 0.0
    for total_idx in range(len(totals)):
        term_sum += kernel.compute_term(totals[total_idx])
    return term_sum


@inline
def _compute_score(kernel: ImpurityKernel, weight: float, totals: np.ndarray) -> float:
    # The state's term sums accumulate rounding error, so they are recomputed.
    term_sum = _sum_terms(kernel, totals)
    numerator, denominator = kernel.score_vector(weight, term_sum, totals)
    return numerator / denominator


def make_vector_accumulator(
    kernel: ImpurityKernel, targets: Targets, max_samples: int, n_bins: int
) -> Accumulator[VectorState, _SampleStats]:
    """Allocate an accumulator for nodes of up to ``max_samples`` samples."""
    n_values, n_outputs = targets.n_values, targets.n_outputs
    return VectorAccumulator(
        kernel,
        targets,
        value_to_total=np.empty(n_values, np.int64),
        totals=np.empty((4, n_values)),
        sample_weight=np.empty(max_samples),
        sample_total_idx=np.empty((n_outputs, max_samples), np.uint32),
        sample_total=np.empty((n_outputs, max_samples)),
        histogram=np.zeros((n_bins, _FIRST_TOTAL + n_values)),
    )
