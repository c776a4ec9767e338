"""Compute the branch of each sample of a node under its split.

Each function fills ``branches``, of shape (n_node_samples,), and returns whether any
sample has ``NO_BRANCH``.
"""

import numpy as np

from sklearn_logic._data.dense_index import FLAG_BITS, DenseIndex
from sklearn_logic._data.matrix import Matrix
from sklearn_logic._model.splits import NO_BRANCH, THRESHOLD, get_branch
from sklearn_logic._splitting.feature_views import SortedFeatureView
from sklearn_logic._splitting.records import Candidate
from sklearn_logic._utils.intrinsics import prefetch, select_branchless
from sklearn_logic._utils.jit import inline, signed, unsigned

_PREFETCH_DISTANCE = 16


@inline
def assign_by_value(
    candidate: Candidate,
    matrix: Matrix,
    matrix_rows: np.ndarray,
    sample_indices: np.ndarray,
    branches: np.ndarray,
) -> bool:
    """Read the values from ``matrix``, which serves for any split."""
    feature_idx = candidate.split["feature_idx"]
    branch_bits = 0  # The bitwise OR is negative if any branch is NO_BRANCH.
    for i in range(len(sample_indices)):
        prefetch_idx = min(i + _PREFETCH_DISTANCE, len(sample_indices) - 1)
        matrix.prefetch_value(matrix_rows[sample_indices[prefetch_idx]], feature_idx)
        value = matrix.get_value(matrix_rows[sample_indices[i]], feature_idx)
        branches[i] = get_branch(candidate.split, candidate.categories, value)
        branch_bits |= branches[i]
    return branch_bits < 0


@inline
def assign_by_bin(
    candidate: Candidate,
    index: DenseIndex,
    sample_indices: np.ndarray,
    branches: np.ndarray,
) -> bool:
    """Apply a split that the search found on a binned feature."""
    split = candidate.split
    storage_idx = unsigned(index.storage_idx[split["feature_idx"]])
    offsets = index.bin_offsets[storage_idx:]
    first_bin, missing_bin = offsets[0], offsets[1] - 1
    missing_branch = signed(split["missing"])
    is_threshold, branch_bits = split["kind"] == THRESHOLD, 0
    last_left_bin = index.X_binned[candidate.info["low_sample_idx"], storage_idx]
    for i in range(len(sample_indices)):
        prefetch_idx = min(i + _PREFETCH_DISTANCE, len(sample_indices) - 1)
        prefetch(index.X_binned, sample_indices[unsigned(prefetch_idx)])
        bin_idx = index.X_binned[sample_indices[i], storage_idx]
        if is_threshold:
            branch = signed(bin_idx > last_left_bin)
        else:
            code = np.float64(bin_idx - first_bin)
            branch = get_branch(split, candidate.categories, code)
        branch = select_branchless(bin_idx == missing_bin, missing_branch, branch)
        branches[i] = branch
        branch_bits |= branch
    return branch_bits < 0


@inline
def assign_by_position(
    view: SortedFeatureView, position: int, missing_branch: int, branches: np.ndarray
) -> bool:
    """Send the first ``position`` entries of a sorted feature left."""
    n_present, n_steps = view.count_steps()
    for step in range(n_present):
        branches[view.entries[step] >> FLAG_BITS] = step >= position
    for step in range(n_present, n_steps):
        branches[view.entries[step] >> FLAG_BITS] = missing_branch
    return n_present < n_steps and missing_branch == NO_BRANCH
