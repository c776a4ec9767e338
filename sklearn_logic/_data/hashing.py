"""Hash the samples of an encoded matrix by their feature values."""

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._utils.arrays import hash_uint64
from sklearn_logic._utils.jit import kernel


def hash_samples(matrix: Matrix, sample_indices: np.ndarray) -> np.ndarray:
    """Return a uint64 hash of each sample, the same for dense and sparse storage."""
    hashes = np.empty(len(sample_indices), np.uint64)
    _compute_hashes(matrix, sample_indices, hashes)
    return hashes


@kernel
def _compute_hashes(
    matrix: Matrix, sample_indices: np.ndarray, hashes: np.ndarray
) -> None:
    """Sum one term per non-zero value into ``hashes`` of shape (n_samples,)."""
    for i in range(len(sample_indices)):
        start, stop = matrix.get_stored_range(sample_indices[i])
        total = np.uint64(0)
        for position in range(start, stop):
            feature_idx, value = matrix.get_stored_value(sample_indices[i], position)
            # NaN has many bit patterns, and X holds no infinity.
            bits = np.float64(np.inf if np.isnan(value) else value).view(np.uint64)
            term = hash_uint64(hash_uint64(bits) + np.uint64(feature_idx))
            total += term * np.uint64(value != 0)  # A branch would be unpredictable.
        hashes[i] = total
