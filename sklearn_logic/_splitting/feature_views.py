"""Sorted, binned and sparse views of one feature at one node.

A view is a sequence of *steps* in ascending order of value, with missing values last.
A step is what a scan moves to the left child at once: one sample, one histogram bin,
or all implicit zeros. The split at *position* ``i`` has the first ``i`` steps on its
left.
"""

from typing import NamedTuple, Protocol

import numpy as np

from sklearn_logic._data.dense_index import FLAG_BITS, MISSING, NEW_VALUE
from sklearn_logic._data.matrix import Matrix
from sklearn_logic._utils.intrinsics import select_branchless
from sklearn_logic._utils.jit import inline, inline_methods, signed, unsigned
from sklearn_logic.criteria._accumulators.base import Accumulator, AccumulatorState

# The sample index of the step that holds the implicit zeros of a sparse feature.
IMPLICIT_ZEROS = -1

_MIN_POSITIONS_TO_SKIP = 96


class FeatureView(Protocol):
    """A ``NamedTuple`` with compiled methods; kernels are compiled for each class."""

    def count_steps(self) -> tuple[int, int]:
        """Return the number of non-missing steps and the total number of steps."""

    def move_step_left(
        self, accumulator: Accumulator, state: AccumulatorState, step: int
    ) -> tuple[AccumulatorState, int]:
        """Move a step left; return the new state and the number of samples moved."""

    def get_block_size(self, n_positions: int) -> int:
        """Return the number of steps to pass to `try_skip_steps` at a time."""

    def try_skip_steps(
        self,
        accumulator: Accumulator,
        state: AccumulatorState,
        start: int,
        stop: int,
        score_threshold: float,
    ) -> tuple[AccumulatorState, bool]:
        """Move a range of steps left if no split in it can exceed ``score_threshold``.

        Return the state and whether they were moved. Each moved step is one sample.
        """

    def is_candidate(
        self,
        accumulator: Accumulator,
        state: AccumulatorState,
        step: int,
        score_threshold: float,
    ) -> bool:
        """Test whether ``step`` starts a new value and may exceed the threshold."""

    def get_sample_idx(self, step: int) -> int:
        """Return a sample that has the value of ``step``, or `IMPLICIT_ZEROS`."""


@inline_methods
class SortedFeatureView(NamedTuple):
    """A `FeatureView` with one step per sample.

    Each element of ``entries`` is an index into ``sample_indices``, shifted left by
    ``FLAG_BITS`` and combined with the flags ``NEW_VALUE`` and ``MISSING``.
    """

    entries: np.ndarray
    sample_indices: np.ndarray

    def count_steps(self) -> tuple[int, int]:
        n_present = len(self.entries)
        while n_present and self.entries[n_present - 1] & MISSING:
            n_present -= 1
        return n_present, len(self.entries)

    def is_constant(self) -> bool:
        """Test whether all values are equal, or all are missing."""
        step = len(self.entries) - 1  # From the end, since zeros often dominate.
        while step and not self.entries[unsigned(step)] & NEW_VALUE:
            step -= 1
        return step == 0

    def count_values(self) -> int:
        """Count the distinct values; all missing values count as one."""
        n_values = 0
        for step in range(len(self.entries)):
            n_values += self.entries[step] & NEW_VALUE
        return n_values

    def move_step_left(
        self, accumulator: Accumulator, state: AccumulatorState, step: int
    ) -> tuple[AccumulatorState, int]:
        local_idx = self.entries[unsigned(step)] >> FLAG_BITS
        return accumulator.move_sample_left(state, local_idx), 1

    def get_block_size(self, n_positions: int) -> int:
        if n_positions < _MIN_POSITIONS_TO_SKIP:
            return _MIN_POSITIONS_TO_SKIP
        # The running sums fluctuate by about sqrt(n). The bound on a block is only
        # tight enough if the block is smaller than that.
        return 8 + int(np.sqrt(n_positions)) // 2

    def try_skip_steps(
        self,
        accumulator: Accumulator,
        state: AccumulatorState,
        start: int,
        stop: int,
        score_threshold: float,
    ) -> tuple[AccumulatorState, bool]:
        return accumulator.try_skip_block(
            state, self.entries[start:stop], score_threshold
        )

    def is_candidate(
        self,
        accumulator: Accumulator,
        state: AccumulatorState,
        step: int,
        score_threshold: float,
    ) -> bool:
        is_new_value = self.entries[unsigned(step)] & NEW_VALUE != 0
        return is_new_value and accumulator.may_exceed(state, score_threshold)

    def get_sample_idx(self, step: int) -> int:
        return self.sample_indices[self.entries[step] >> FLAG_BITS]


@inline_methods
class BinnedFeatureView(NamedTuple):
    """A `FeatureView` with one step per non-empty bin, in the order of ``bins``."""

    bins: np.ndarray
    n_present: int
    bin_sample_idx: np.ndarray

    def count_steps(self) -> tuple[int, int]:
        return self.n_present, len(self.bins)

    def move_step_left(
        self, accumulator: Accumulator, state: AccumulatorState, step: int
    ) -> tuple[AccumulatorState, int]:
        bin_idx = self.bins[step]
        state = accumulator.move_bin_left(state, bin_idx)
        return state, accumulator.get_bin_count(bin_idx)

    def get_block_size(self, n_positions: int) -> int:
        return max(n_positions, 1)

    def try_skip_steps(
        self,
        accumulator: Accumulator,
        state: AccumulatorState,
        start: int,
        stop: int,
        score_threshold: float,
    ) -> tuple[AccumulatorState, bool]:
        return state, False

    def is_candidate(
        self,
        accumulator: Accumulator,
        state: AccumulatorState,
        step: int,
        score_threshold: float,
    ) -> bool:
        return accumulator.may_exceed(state, score_threshold)

    def get_sample_idx(self, step: int) -> int:
        return self.bin_sample_idx[self.bins[step]]


@inline_methods
class SparseFeatureView(NamedTuple):
    """A `FeatureView` with one step per stored value, and one for the implicit zeros.

    Without implicit zeros, ``zero_step`` is greater than the number of stored values.
    The methods run in the hot loop, so they subtract ``step > zero_step`` to map a
    step to ``stored`` without a branch.
    """

    stored: SortedFeatureView
    zero_step: int
    initial_state: AccumulatorState

    def count_steps(self) -> tuple[int, int]:
        n_present, n_steps = self.stored.count_steps()
        if self.zero_step <= n_steps:
            return n_present + 1, n_steps + 1
        return n_present, n_steps

    def count_values(self) -> int:
        """Count the distinct values; all missing values count as one."""
        n_values = self.stored.count_values()
        return n_values + 1 if self.zero_step <= len(self.stored.entries) else n_values

    def move_step_left(
        self, accumulator: Accumulator, state: AccumulatorState, step: int
    ) -> tuple[AccumulatorState, int]:
        if step == self.zero_step:
            entries = self.stored.entries
            state = accumulator.move_zeros_left(state, self.initial_state, entries)
            return state, len(self.stored.sample_indices) - len(entries)
        stored_step = step - (step > self.zero_step)
        return self.stored.move_step_left(accumulator, state, stored_step)

    def get_block_size(self, n_positions: int) -> int:
        return self.stored.get_block_size(n_positions)

    def try_skip_steps(
        self,
        accumulator: Accumulator,
        state: AccumulatorState,
        start: int,
        stop: int,
        score_threshold: float,
    ) -> tuple[AccumulatorState, bool]:
        if start <= self.zero_step < stop:
            return state, False
        offset = start > self.zero_step
        return self.stored.try_skip_steps(
            accumulator, state, start - offset, stop - offset, score_threshold
        )

    def is_candidate(
        self,
        accumulator: Accumulator,
        state: AccumulatorState,
        step: int,
        score_threshold: float,
    ) -> bool:
        if step == self.zero_step:
            return accumulator.may_exceed(state, score_threshold)
        stored_step = step - (step > self.zero_step)
        return self.stored.is_candidate(
            accumulator, state, stored_step, score_threshold
        )

    def get_sample_idx(self, step: int) -> int:
        if step == self.zero_step:
            return IMPLICIT_ZEROS
        return signed(self.stored.get_sample_idx(step - (step > self.zero_step)))


@inline
def get_sample_value(
    matrix: Matrix, matrix_rows: np.ndarray, sample_idx: int, feature_idx: int
) -> float:
    """Return the feature value for a result of `FeatureView.get_sample_idx`.

    ``matrix_rows``, of shape (n_samples,), maps each sample to its row in ``matrix``.
    """
    if sample_idx == IMPLICIT_ZEROS:
        return 0.0
    return matrix.get_value(matrix_rows[sample_idx], feature_idx)


@inline
def count_steps_up_to(
    view: FeatureView,
    n_present: int,
    matrix: Matrix,
    matrix_rows: np.ndarray,
    feature_idx: int,
    threshold: float,
) -> int:
    """Count the steps with a value <= ``threshold``, by branch-free binary search."""
    count, size = 0, n_present + 1
    while size > 1:
        half = size >> 1
        sample_idx = view.get_sample_idx(count + half - 1)
        value = get_sample_value(matrix, matrix_rows, sample_idx, feature_idx)
        count += select_branchless(value <= threshold, half, 0)
        size -= half
    return count
