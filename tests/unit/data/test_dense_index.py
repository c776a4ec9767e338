"""The dense index agrees with NumPy's argsort and unique."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_logic._data.dense_index import (
    BINNED,
    CATEGORICAL_BINS,
    FLAG_BITS,
    MISSING,
    NEW_VALUE,
    SORTED,
    build_dense_index,
)
from sklearn_logic._data.matrix import as_matrix
from sklearn_logic._utils.parallel import ThreadPool


def build_index(X, sample_indices, n_categories):
    n_categories = np.array(n_categories, np.int64)
    return build_dense_index(as_matrix(X), sample_indices, n_categories, ThreadPool())


@pytest.mark.parametrize(
    "distinct_values",
    [
        np.linspace(-5, 5, 41),
        np.append(np.arange(-20.0, 20), [-0.0, np.nan, -np.nan]),
        1 + np.arange(40) * np.finfo(float).eps,
    ],
    ids=["ties", "signed_zero_and_nan", "equal_high_bits"],
)
def test_build_dense_index_sorts_and_flags_entries(distinct_values):
    rng = np.random.default_rng(0)
    X = rng.choice(distinct_values, (300, 2))
    sample_indices = rng.permutation(300)[:250]
    index = build_index(X, sample_indices, [0, 0])

    assert_array_equal(index.storage_type, SORTED)
    for entries, values in zip(index.entries, X[sample_indices].T, strict=True):
        order = values.argsort(stable=True)
        ranks = np.unique(values, return_inverse=True)[1][order]
        assert_array_equal(entries >> FLAG_BITS, order)
        assert_array_equal(entries & MISSING > 0, np.isnan(values[order]))
        assert_array_equal(entries & NEW_VALUE > 0, np.diff(ranks, prepend=-1) > 0)


def test_build_dense_index_bins_features_with_few_values():
    rng = np.random.default_rng(0)
    n_samples = 600
    numeric = rng.choice([-1.5, 0, 7, np.nan], n_samples)
    continuous = rng.normal(size=n_samples)
    categorical = rng.choice([0, 2, np.nan], n_samples)
    X = np.column_stack([numeric, continuous, categorical])
    index = build_index(X, np.arange(n_samples), [0, 0, 3])

    assert_array_equal(index.storage_type, [BINNED, SORTED, CATEGORICAL_BINS])
    assert_array_equal(index.storage_idx, [0, 0, 1])
    assert_array_equal(index.bin_offsets, [0, 4, 8])
    assert_array_equal(index.entries >> FLAG_BITS, [continuous.argsort()])
    bin_values, bins = np.unique(numeric, return_inverse=True)
    assert_array_equal(index.X_binned[:, 0], bins)
    assert_array_equal(index.X_binned[:, 1], 4 + np.nan_to_num(categorical, nan=3))
    assert_array_equal(numeric[index.bin_sample_idx[:4]], bin_values)
