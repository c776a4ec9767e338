"""The training features, encoded and indexed once for all trees, folds and rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sklearn_logic._data.dense_index import DenseIndex, build_dense_index
from sklearn_logic._data.matrix import (
    EncodedArray,
    Matrix,
    as_matrix,
)
from sklearn_logic._data.schema import Schema
from sklearn_logic._data.sparse_index import SparseIndex, build_sparse_index
from sklearn_logic._data.thresholds import get_rounding_modes
from sklearn_logic._utils.parallel import ThreadPool


@dataclass(frozen=True, init=False, eq=False)
class IndexedDataset:
    """The training features, which are presorted and binned on first use. Immutable.

    The arrays are not flagged read-only, since Numba would then compile each kernel
    a second time. Callers must not write to them.

    Parameters
    ----------
    schema : Schema
        The type and categories of each feature.
    encoded : ndarray or csr_array of shape (n_rows, n_features)
        The encoded X. It is not copied.
    sample_indices : ndarray of shape (n_samples,)
        The row of ``encoded`` for each training sample.
    thread_pool : ThreadPool
        The threads that build and search the index.
    n_values : int, default=1
        The number of classes or outputs; with very many, fewer features are binned.

    Attributes
    ----------
    matrix : DenseMatrix or SparseMatrix
        ``encoded``, wrapped for kernels.
    rounding_modes : ndarray of shape (n_features,)
        The rounding mode of each feature's thresholds.
    n_categories : ndarray of shape (n_features,)
        The number of categories of each unordered categorical feature, else 0.
    """

    schema: Schema
    sample_indices: np.ndarray
    thread_pool: ThreadPool
    n_samples: int
    n_features: int
    matrix: Matrix
    rounding_modes: np.ndarray
    n_categories: np.ndarray
    encoded: EncodedArray
    n_values: int

    def __init__(
        self,
        schema: Schema,
        encoded: EncodedArray,
        sample_indices: np.ndarray,
        thread_pool: ThreadPool,
        n_values: int = 1,
    ) -> None:
        matrix = as_matrix(encoded)
        n_categories = np.array(schema.n_categories, np.int64)
        # A frozen dataclass rejects attribute assignment, also in __init__.
        vars(self).update(
            schema=schema,
            sample_indices=sample_indices,
            thread_pool=thread_pool,
            n_samples=len(sample_indices),
            n_features=encoded.shape[1],
            matrix=matrix,
            rounding_modes=get_rounding_modes(schema),
            n_categories=n_categories,
            encoded=encoded,
            n_values=n_values,
        )

    @cached_property
    def index(self) -> DenseIndex | SparseIndex:
        """The index of the root node, which holds all training samples."""
        if not isinstance(self.encoded, np.ndarray):
            return build_sparse_index(self.encoded, self.sample_indices)
        return build_dense_index(
            self.matrix,
            self.sample_indices,
            self.n_categories,
            self.thread_pool,
            self.n_values,
        )
