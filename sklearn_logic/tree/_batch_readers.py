"""Constant-time access to the values of the batch of samples that is being routed."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.matrix import Matrix, SparseMatrix, count_infinities
from sklearn_logic._utils.intrinsics import select_branchless
from sklearn_logic._utils.jit import inline, inline_methods, signed, unsigned

BATCH_SIZE = 64

_FILL_SPEEDUP = 8  # Of sequential over scattered writes.
# The padding prevents cache conflict misses between slots.
_SLOT_STRIDE = BATCH_SIZE + 8


@inline_methods
class DenseReader(NamedTuple):
    """Reads a dense matrix in place. The fields are those of `DenseMatrix`."""

    data: np.ndarray
    n_features: int
    row_stride: int
    column_stride: int

    def load_batch(self, batch: np.ndarray, offsets: np.ndarray) -> None:
        """Make the samples in ``batch`` readable, and write the offset of each."""
        for i in range(len(batch)):
            offsets[i] = batch[i] * self.row_stride

    def read_value(self, offset: int, feature_idx: int) -> float:
        """Return one value of the sample at ``offset``, as float64."""
        index = unsigned(offset + feature_idx * self.column_stride)
        return np.float64(self.data[index])

    def scan_samples(self, start: int, stop: int) -> int:
        """Count the infinities in samples ``start:stop``, and so load the CPU cache.

        In Fortran order, it scans the same range of ``data``, which has other values.
        """
        n_features = self.n_features
        return count_infinities(self.data[start * n_features : stop * n_features])

    def unload_batch(self, batch: np.ndarray) -> None:
        """Undo `load_batch`, so that another batch can be loaded."""


@inline_methods
class SparseReader(NamedTuple):
    """Scatters CSR rows into a dense buffer. It has the methods of `DenseReader`.

    Attributes
    ----------
    matrix : SparseMatrix
        The samples.
    feature_slots : ndarray
        See `TreePredictor`.
    buffer : ndarray of shape (n_slots * _SLOT_STRIDE,)
        The values of the loaded samples, slot by slot, and otherwise zeros.
    """

    matrix: SparseMatrix
    feature_slots: np.ndarray
    buffer: np.ndarray

    def load_batch(self, batch: np.ndarray, offsets: np.ndarray) -> None:
        _scatter_rows(self, batch, False)
        for i in range(len(batch)):
            offsets[i] = i

    def read_value(self, offset: int, feature_idx: int) -> float:
        slot = signed(self.feature_slots[unsigned(feature_idx)])
        return self.buffer[unsigned(slot * _SLOT_STRIDE + offset)]

    def scan_samples(self, start: int, stop: int) -> int:
        indptr = self.matrix.indptr
        return count_infinities(self.matrix.data[indptr[start] : indptr[stop]])

    def unload_batch(self, batch: np.ndarray) -> None:
        values_per_row = len(self.matrix.data) / self.matrix.n_samples
        if len(self.buffer) > _FILL_SPEEDUP * values_per_row * len(batch):
            _scatter_rows(self, batch, True)
        else:
            for i in range(len(self.buffer)):
                self.buffer[i] = 0.0


type BatchReader = DenseReader | SparseReader


def make_batch_reader(
    matrix: Matrix, feature_slots: np.ndarray, n_slots: int
) -> BatchReader:
    """Return a reader of ``matrix``; see `TreePredictor` for the other parameters."""
    if isinstance(matrix, SparseMatrix):
        return SparseReader(matrix, feature_slots, np.zeros(n_slots * _SLOT_STRIDE))
    return DenseReader(
        matrix.data, matrix.n_features, matrix.row_stride, matrix.column_stride
    )


@inline
def _scatter_rows(reader: SparseReader, batch: np.ndarray, writes_zeros: bool) -> None:
    """Write the stored values of the samples in ``batch``, or zeros, to the buffer."""
    matrix, feature_slots, buffer = reader
    last_idx = len(feature_slots) - 1
    for i in range(len(batch)):
        start, stop = matrix.get_stored_range(batch[i])
        for position in range(start, stop):
            feature_idx = signed(matrix.indices[unsigned(position)])
            index = select_branchless(feature_idx < last_idx, feature_idx, last_idx)
            slot = signed(feature_slots[unsigned(index)])
            value = 0.0 if writes_zeros else matrix.data[unsigned(position)]
            buffer[unsigned(slot * _SLOT_STRIDE + i)] = value
