"""Every storage layout returns the values of the NumPy array."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_logic._data.hashing import hash_samples
from sklearn_logic._data.matrix import (
    as_matrix,
    get_feature_values,
    get_values,
    is_canonical,
)

X = np.array([[0, 1.5, np.nan], [0, 0, 0], [-2, 0, 3], [4, 5, 6], [0, 1.5, -np.nan]])
layouts = pytest.mark.parametrize(
    "convert", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array]
)


@layouts
def test_get_values_matches_fancy_indexing(convert):
    sample_indices, feature_indices = np.indices(X.shape).reshape(2, -1)
    values = get_values(as_matrix(convert(X)), sample_indices, feature_indices)
    assert_array_equal(values, X.ravel())


@layouts
@pytest.mark.parametrize("selection", [slice(None), np.array([3, 0, 3])])
def test_get_feature_values_matches_column(convert, selection):
    matrix = as_matrix(convert(X))
    for feature_idx in range(X.shape[1]):
        values = get_feature_values(matrix, feature_idx, selection)
        assert_array_equal(values, X[selection, feature_idx])


def test_as_matrix_returns_read_only_view():
    matrix = as_matrix(X)
    assert np.shares_memory(matrix.data, X)
    assert X.flags.writeable and not matrix.data.flags.writeable


@layouts
def test_hash_samples_depends_only_on_values(convert):
    hashes = hash_samples(as_matrix(convert(X)), np.arange(5))
    assert_array_equal(hashes, hash_samples(as_matrix(X), np.arange(5)))
    assert hashes[0] == hashes[4]  # NaN of either sign.
    assert len(set(hashes)) == 4


def test_is_canonical_agrees_with_scipy():
    rng, results = np.random.default_rng(0), set()
    for _ in range(200):
        indptr = np.append(0, rng.integers(3, size=4).cumsum()).astype(np.int32)
        indices = rng.integers(9, size=indptr[-1], dtype=np.int32)
        csr = sparse.csr_array((np.ones(len(indices)), indices, indptr), (4, 9))
        assert is_canonical(indices, indptr) == csr.has_canonical_format
        results.add(csr.has_canonical_format)
    assert results == {False, True}
