"""A common interface through which kernels read dense and CSR matrices."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sklearn_logic._utils.arrays import make_read_only
from sklearn_logic._utils.intrinsics import prefetch, select_branchless
from sklearn_logic._utils.jit import inline, inline_methods, kernel, signed, unsigned

# A contiguous float32 or float64 array, or a canonical float64 CSR array.
type EncodedArray = np.ndarray | sparse.csr_array


@inline_methods
class DenseMatrix(NamedTuple):
    """A flat view of a 2-D array, so that C and Fortran order share compiled code.

    ``data`` has shape (n_samples * n_features,). The strides count elements.
    """

    data: np.ndarray
    n_samples: int
    n_features: int
    row_stride: int
    column_stride: int

    def get_value(self, sample_idx: int, feature_idx: int) -> float:
        """Return one value, as float64."""
        offset = unsigned(
            sample_idx * self.row_stride + feature_idx * self.column_stride
        )
        return np.float64(self.data[offset])

    def prefetch_value(self, sample_idx: int, feature_idx: int) -> None:
        """Start loading one value into the CPU cache."""
        prefetch(
            self.data, sample_idx * self.row_stride + feature_idx * self.column_stride
        )

    def get_stored_range(self, sample_idx: int) -> tuple[int, int]:
        """Return the start and stop positions of a sample's stored values."""
        return 0, self.n_features

    def get_stored_value(self, sample_idx: int, position: int) -> tuple[int, float]:
        """Return the feature index and value at a position in the stored range."""
        return position, self.get_value(sample_idx, position)


@inline_methods
class SparseMatrix(NamedTuple):
    """The arrays of a CSR matrix with sorted indices and no duplicates.

    It has the same methods as `DenseMatrix`.
    """

    data: np.ndarray
    n_samples: int
    indices: np.ndarray
    indptr: np.ndarray

    def get_value(self, sample_idx: int, feature_idx: int) -> float:
        position, stop = self.get_stored_range(sample_idx)
        size = stop - position
        while size > 1:  # Branch-free binary search for the last index <= feature_idx.
            half = size >> 1
            position += select_branchless(
                self.indices[unsigned(position + half)] <= feature_idx, half, 0
            )
            size -= half
        is_stored = size > 0 and self.indices[unsigned(position)] == feature_idx
        return self.data[unsigned(position)] if is_stored else 0.0

    def prefetch_value(self, sample_idx: int, feature_idx: int) -> None:
        start, stop = self.get_stored_range(sample_idx)
        prefetch(self.indices, (start + stop) >> 1)

    def get_stored_range(self, sample_idx: int) -> tuple[int, int]:
        return self.indptr[unsigned(sample_idx)], self.indptr[unsigned(sample_idx + 1)]

    def get_stored_value(self, sample_idx: int, position: int) -> tuple[int, float]:
        return signed(self.indices[position]), self.data[position]


type Matrix = DenseMatrix | SparseMatrix


def as_matrix(encoded: EncodedArray) -> Matrix:
    """Wrap an encoded array for kernels, without copying its values.

    The view is always read-only, or Numba would compile again for read-only input.
    """
    n_samples, n_features = encoded.shape
    if not isinstance(encoded, np.ndarray):
        data = make_read_only(np.ascontiguousarray(encoded.data))
        indices = make_read_only(np.ascontiguousarray(encoded.indices, np.int32))
        return SparseMatrix(data, n_samples, indices, encoded.indptr.astype(np.int64))
    strides = (n_features, 1) if encoded.flags.c_contiguous else (1, n_samples)
    return DenseMatrix(
        make_read_only(encoded.ravel(order="K")), n_samples, n_features, *strides
    )


def get_feature_values(
    matrix: Matrix, feature_idx: int, sample_indices: np.ndarray | slice
) -> np.ndarray:
    """Return the values of one feature for ``sample_indices``, as float64."""
    if isinstance(matrix, SparseMatrix):
        sample_indices = np.arange(matrix.n_samples)[sample_indices]
        return get_values(
            matrix, sample_indices, np.full(len(sample_indices), feature_idx)
        )
    values = matrix.data[feature_idx * matrix.column_stride :: matrix.row_stride]
    return values[: matrix.n_samples][sample_indices].astype(np.float64, copy=False)


def get_values(
    matrix: Matrix, sample_indices: np.ndarray, feature_indices: np.ndarray
) -> np.ndarray:
    """Return ``matrix[sample_indices[i], feature_indices[i]]`` for each ``i``."""
    values = np.empty(len(sample_indices))
    _gather_values(
        matrix,
        sample_indices.astype(np.int64),
        feature_indices.astype(np.int64),
        values,
    )
    return values


@kernel
def _gather_values(
    matrix: Matrix,
    sample_indices: np.ndarray,
    feature_indices: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the result of `get_values` to ``out``; all arrays have shape (n_pairs,)."""
    for i in range(len(sample_indices)):
        out[i] = matrix.get_value(sample_indices[i], feature_indices[i])


def has_infinity(values: np.ndarray) -> bool:
    """Tell whether an array holds an infinity, in one pass."""
    return _has_infinity(make_read_only(values.ravel(order="K")))


@kernel
def _has_infinity(values: np.ndarray) -> bool:
    """Scan ``values`` of shape (n_values,)."""
    return count_infinities(values) > 0


@inline
def count_infinities(values: np.ndarray) -> int:
    """Scan ``values`` of shape (n_values,); an early exit would prevent SIMD."""
    n_infinite = 0
    for i in range(len(values)):
        n_infinite += abs(values[i]) == np.inf
    return n_infinite


@kernel
def is_canonical(indices: np.ndarray, indptr: np.ndarray) -> bool:
    """Tell whether ``indices`` ascend strictly within each row of a CSR matrix.

    Unlike SciPy's check, the pass over ``indices`` uses SIMD.
    """
    n_descents = 0
    for i in range(len(indices) - 1):
        n_descents += indices[i] >= indices[i + 1]
    for i in range(len(indptr) - 1):
        start = indptr[i]
        if 0 < start < min(indptr[i + 1], len(indices)):
            n_descents -= indices[start - 1] >= indices[start]
    return n_descents == 0
