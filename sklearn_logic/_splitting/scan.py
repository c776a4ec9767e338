"""Scan the thresholds of one feature at one node.

A feature with missing values is scanned in two passes: the first has them in the
right child, where its last position separates them from all other values, and the
second has them in the left child. With ``constraints.distribute`` there is one pass,
which excludes them. `init_scan_pass` implements this for every scanner.
"""

from typing import NamedTuple, Protocol

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._model.splits import NO_BRANCH, THRESHOLD
from sklearn_logic._splitting.feature_views import (
    FeatureView,
    count_steps_up_to,
    get_sample_value,
)
from sklearn_logic._splitting.node_stats import NodeState
from sklearn_logic._splitting.records import SplitConstraints
from sklearn_logic._utils.arrays import hash_uint64
from sklearn_logic._utils.jit import inline, inline_methods
from sklearn_logic.criteria._accumulators.base import Accumulator, AccumulatorState

# The value of fixed_position that allows every position.
ANY_POSITION = 0

# A child with a smaller fraction of the weight is below the rounding error of the sums.
_MIN_CHILD_FRACTION = 1e-14
# Below every score, and finite because accumulators multiply it by weights.
_MIN_SCORE = -1e300


class FeatureScanContext(NamedTuple):
    """One feature at one node, with the records of the node's best split so far."""

    node: NodeState
    constraints: SplitConstraints
    feature_idx: int
    penalty: float
    split: np.void
    split_info: np.void


class ScanPass(NamedTuple):
    """The start of one pass over the steps of a feature view."""

    state: AccumulatorState
    n_left: int
    n_samples: int  # Without the excluded samples, as is parent_score.
    parent_score: float
    n_positions: int
    missing_branch: int


class Scanner(Protocol):
    """Selects the thresholds to evaluate; a ``NamedTuple`` with a compiled method."""

    def scan_feature(
        self,
        accumulator: Accumulator,
        view: FeatureView,
        scan: FeatureScanContext,
        fixed_position: int,
    ) -> bool:
        """Scan ``view``, and return whether ``scan.split`` was replaced.

        Unless ``fixed_position`` is `ANY_POSITION`, no other position is allowed.
        """


@inline
def count_scan_passes(
    constraints: SplitConstraints, n_present: int, n_steps: int
) -> int:
    """Return 2 if the scan selects a branch for missing values, else 1."""
    return 2 if n_present < n_steps and not constraints.distribute else 1


@inline
def init_scan_pass(
    accumulator: Accumulator,
    view: FeatureView,
    node: NodeState,
    distribute: bool,
    n_present: int,
    n_steps: int,
    pass_idx: int,
) -> ScanPass:
    """Reset ``accumulator``, and assign the missing values as the pass requires."""
    state, n_left = accumulator.reset(node.state), 0
    n_samples, parent_score = node.n_samples, node.score
    n_positions, missing_branch = n_present - 1, NO_BRANCH
    if n_present < n_steps:
        if pass_idx == 0 and not distribute:
            n_positions, missing_branch = n_present, 1
        else:
            for step in range(n_present, n_steps):
                state, n_moved = view.move_step_left(accumulator, state, step)
                n_left += n_moved
            if distribute:
                state = accumulator.exclude_left(state)
                n_samples, n_left = n_samples - n_left, 0
                parent_score = accumulator.compute_scores(state)[1]
            else:
                missing_branch = 0
    return ScanPass(state, n_left, n_samples, parent_score, n_positions, missing_branch)


@inline
def satisfies_constraints(
    accumulator: Accumulator,
    state: AccumulatorState,
    node: NodeState,
    constraints: SplitConstraints,
    feature_idx: int,
) -> bool:
    """Check the weights and values of both children; callers check ``min_samples``."""
    min_child_weight = min(state.left_weight, state.weight - state.left_weight)
    if min_child_weight < max(
        constraints.min_weight, _MIN_CHILD_FRACTION * state.weight
    ):
        return False
    if not accumulator.is_valid_split(state):
        return False
    # As in scikit-learn, an unconstrained feature may give values outside the bounds,
    # which are clipped after growth.
    monotonic_cst = constraints.monotonic_cst
    if len(monotonic_cst) == 0 or monotonic_cst[feature_idx] == 0:
        return True
    left, right = accumulator.get_children_values(state)
    is_bounded = (
        node.lower_bound <= min(left, right) and max(left, right) <= node.upper_bound
    )
    return is_bounded and (right - left) * monotonic_cst[feature_idx] >= 0


@inline
def compute_selection_penalty(node: NodeState, n_values: int) -> float:
    """Return the MDL penalty for selecting one of ``n_values - 1`` thresholds."""
    if node.penalty_scale and n_values > 2:
        return node.penalty_scale * np.log(n_values - 1)
    return 0.0


@inline
def _record_threshold(
    view: FeatureView,
    scan: FeatureScanContext,
    position: int,
    missing_branch: int,
    gain: float,
    left_fraction: float,
    split: np.void,
    split_info: np.void,
) -> None:
    """Write a split, except its threshold, which `set_thresholds` computes later."""
    split_info["gain"], split_info["penalized_gain"] = gain, gain - scan.penalty
    split_info["position"], split_info["left_fraction"] = position, left_fraction
    split_info["low_sample_idx"] = view.get_sample_idx(position - 1)
    split_info["high_sample_idx"] = view.get_sample_idx(position)
    split["kind"], split["feature_idx"] = THRESHOLD, scan.feature_idx
    split["n_branches"], split["n_categories"] = 2, 0
    split["missing"] = missing_branch


@inline
def _advance_to_candidate(
    accumulator: Accumulator,
    view: FeatureView,
    state: AccumulatorState,
    step: int,
    min_position: int,
    stop: int,
    score_threshold: float,
) -> tuple[AccumulatorState, int, int, bool]:
    """Move steps left until ``stop``, or a candidate at or after ``min_position``.

    Return the state, the next step, the number of samples moved, and whether the
    position is a candidate. This is the hot loop; as a separate function it keeps its
    variables in registers.
    """
    n_moved = 0
    while True:
        state, step_size = view.move_step_left(accumulator, state, step)
        step, n_moved = step + 1, n_moved + step_size
        is_candidate = step >= min_position and view.is_candidate(
            accumulator, state, step, score_threshold
        )
        if is_candidate or step == stop:
            return state, step, n_moved, is_candidate


@inline
def scan_thresholds(
    accumulator: Accumulator,
    view: FeatureView,
    scan: FeatureScanContext,
    fixed_position: int,
) -> bool:
    """Replace ``scan.split`` if ``view`` has a better split, and return whether it has.

    Features are scanned in ascending order. A tie goes to the first feature, then to
    the lowest position, then to the first pass.
    """
    node, constraints, split_info = scan.node, scan.constraints, scan.split_info
    n_present, n_steps = view.count_steps()
    has_improved = False
    for pass_idx in range(count_scan_passes(constraints, n_present, n_steps)):
        scan_pass = init_scan_pass(
            accumulator,
            view,
            node,
            constraints.distribute,
            n_present,
            n_steps,
            pass_idx,
        )
        state, n_left = scan_pass.state, scan_pass.n_left
        required_score = (
            scan_pass.parent_score
            + scan.penalty
            + split_info["penalized_gain"]
            + node.tolerance
        )
        score_threshold = required_score
        if has_improved:  # A tie with the first pass wins at a lower position.
            score_threshold -= 2 * node.tolerance
        best_position, best_score, best_left_weight = 0, 0.0, 0.0
        n_positions = fixed_position or scan_pass.n_positions
        block_size, step = view.get_block_size(n_positions), 0
        while step < n_positions:
            stop = min(step + block_size, n_positions)
            if block_size < n_positions:
                block_threshold = np.inf if stop < fixed_position else score_threshold
                state, is_skipped = view.try_skip_steps(
                    accumulator, state, step, stop, block_threshold
                )
                if is_skipped:
                    n_left, step = n_left + stop - step, stop
            while step < stop:
                state, step, n_moved, is_candidate = _advance_to_candidate(
                    accumulator,
                    view,
                    state,
                    step,
                    fixed_position,
                    stop,
                    score_threshold,
                )
                n_left += n_moved
                n_right = scan_pass.n_samples - n_left
                if is_candidate and min(n_left, n_right) >= constraints.min_samples:
                    left_score, right_score = accumulator.compute_scores(state)
                    score = left_score + right_score
                    if score > score_threshold and satisfies_constraints(
                        accumulator, state, node, constraints, scan.feature_idx
                    ):
                        best_position, best_score = step, score
                        best_left_weight = state.left_weight
                        score_threshold = score + node.tolerance
        if best_position and (
            best_score > required_score or best_position < split_info["position"]
        ):
            has_improved = True
            gain = best_score - scan_pass.parent_score
            left_fraction = best_left_weight / state.weight
            _record_threshold(
                view,
                scan,
                best_position,
                scan_pass.missing_branch,
                gain,
                left_fraction,
                scan.split,
                split_info,
            )
    return has_improved


@inline_methods
class BestThresholdScanner(NamedTuple):
    """The `Scanner` that keeps the best of all thresholds."""

    unused: bool = False  # Numba cannot distinguish the types of empty tuples.

    def scan_feature(
        self,
        accumulator: Accumulator,
        view: FeatureView,
        scan: FeatureScanContext,
        fixed_position: int,
    ) -> bool:
        return scan_thresholds(accumulator, view, scan, fixed_position)


@inline_methods
class RandomThresholdScanner(NamedTuple):
    """The `Scanner` that evaluates one uniformly drawn threshold per numeric feature.

    The draw hashes the seeds and the feature, so the order of nodes does not matter.
    """

    seed: np.uint64
    matrix: Matrix
    matrix_rows: np.ndarray
    n_categories: np.ndarray

    def scan_feature(
        self,
        accumulator: Accumulator,
        view: FeatureView,
        scan: FeatureScanContext,
        fixed_position: int,
    ) -> bool:
        n_present, n_steps = view.count_steps()
        matrix, matrix_rows, feature_idx = (
            self.matrix,
            self.matrix_rows,
            scan.feature_idx,
        )
        if n_present and not self.n_categories[feature_idx]:
            node_seed = hash_uint64(self.seed + scan.node.seed)
            fraction = float(hash_uint64(node_seed + np.uint64(feature_idx))) / 2.0**64
            first, last = view.get_sample_idx(0), view.get_sample_idx(n_present - 1)
            low = get_sample_value(matrix, matrix_rows, first, feature_idx)
            high = get_sample_value(matrix, matrix_rows, last, feature_idx)
            fixed_position = n_present  # A constant can only be split from missing.
            if low < high:
                threshold = low * (1 - fraction) + high * fraction
                if not low <= threshold < high:  # Due to rounding error.
                    threshold = low
                fixed_position = count_steps_up_to(
                    view, n_present, matrix, matrix_rows, feature_idx, threshold
                )
        return fixed_position < n_steps and scan_thresholds(
            accumulator, view, scan, fixed_position
        )


@inline_methods
class AllThresholdsScanner(NamedTuple):
    """The `Scanner` that appends every valid threshold split to its arrays.

    ``splits``, ``split_info`` and ``node_indices`` have shape (capacity,), and
    ``n_splits[0]`` counts their used elements. Categorical features are skipped.
    """

    splits: np.ndarray
    split_info: np.ndarray
    node_indices: np.ndarray
    n_splits: np.ndarray
    n_categories: np.ndarray

    def scan_feature(
        self,
        accumulator: Accumulator,
        view: FeatureView,
        scan: FeatureScanContext,
        fixed_position: int,
    ) -> bool:
        node, constraints, feature_idx = scan.node, scan.constraints, scan.feature_idx
        if self.n_categories[feature_idx]:
            return False
        n_present, n_steps = view.count_steps()
        for pass_idx in range(count_scan_passes(constraints, n_present, n_steps)):
            scan_pass = init_scan_pass(
                accumulator,
                view,
                node,
                constraints.distribute,
                n_present,
                n_steps,
                pass_idx,
            )
            state, n_left = scan_pass.state, scan_pass.n_left
            for position in range(1, scan_pass.n_positions + 1):
                state, n_moved = view.move_step_left(accumulator, state, position - 1)
                n_left += n_moved
                n_right = scan_pass.n_samples - n_left
                if (
                    view.is_candidate(accumulator, state, position, _MIN_SCORE)
                    and min(n_left, n_right) >= constraints.min_samples
                    and satisfies_constraints(
                        accumulator, state, node, constraints, feature_idx
                    )
                ):
                    split_idx = self.n_splits[0]
                    left_score, right_score = accumulator.compute_scores(state)
                    gain = left_score + right_score - scan_pass.parent_score
                    _record_threshold(
                        view,
                        scan,
                        position,
                        scan_pass.missing_branch,
                        gain,
                        state.left_weight / state.weight,
                        self.splits[split_idx],
                        self.split_info[split_idx],
                    )
                    self.node_indices[split_idx] = node.node_idx
                    self.n_splits[0] = split_idx + 1
        return False
