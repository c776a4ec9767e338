import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_logic._data.duplicates import UniqueSamples
from sklearn_logic._data.matrix import as_matrix
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.targets import Targets
from sklearn_logic._model_selection.folds import FoldAssigner


def assign_folds(x, y, weight=None, groups=None, max_observations=10**6):
    """Return the held-out fractions of shape (n_folds, n_samples), in input order."""
    weight = np.ones(len(y)) if weight is None else np.asarray(weight, float)
    matrix = as_matrix(np.asarray(x, float)[:, None].copy())
    targets = Targets.from_classes(np.asarray(y)[:, None], [2])
    samples = LabeledSamples(matrix, np.arange(len(y)), targets, weight, weight)
    samples = samples.sort_by_target()
    unique_samples = UniqueSamples.from_samples(samples, np.zeros(1, int))
    group_ids = None if groups is None else groups[samples.sample_indices]
    folds = FoldAssigner(unique_samples, group_ids).iter_folds(5, max_observations)
    return np.array(list(folds), float)[:, samples.sample_indices.argsort()]


def test_iter_folds_partitions_and_stratifies_distinct_samples():
    y = (np.arange(100) < 20).astype(int)
    folds = assign_folds(np.arange(100), y)
    assert_array_equal(folds.sum(axis=0), 1)
    assert_array_equal(folds @ y, 4)
    assert_array_equal(folds.sum(axis=1), 20)


def test_iter_folds_moves_few_samples_when_one_is_dropped():
    x, y = np.arange(500), np.arange(500) % 3 // 2
    is_moved = assign_folds(x, y)[:, 1:] != assign_folds(x[1:], y[1:])
    assert is_moved.any(axis=0).sum() <= 8


def test_iter_folds_keeps_duplicates_together():
    x = np.tile(np.arange(50), 2)
    folds = assign_folds(x, x % 2)
    assert_array_equal(folds[:, :50], folds[:, 50:])


def test_iter_folds_keeps_groups_together():
    groups = np.arange(60) // 3
    folds = assign_folds(np.arange(60), np.arange(60) % 2, groups=groups)
    assert_array_equal(folds, folds[:, ::3].repeat(3, axis=1))
    assert_array_equal(folds.sum(axis=1), 12)


def test_iter_folds_divides_counts_as_it_does_repeated_rows():
    x, y, counts = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [900, 100, 200, 800]])
    held_out = assign_folds(x, y, counts) * counts
    repeated = assign_folds(x.repeat(counts), y.repeat(counts))
    assert_allclose(held_out, np.add.reduceat(repeated, counts.cumsum() - counts, 1))
    assert_allclose(held_out.sum(axis=0), counts)
    assert_allclose(held_out / counts, 0.2, atol=0.1)


def test_iter_folds_never_holds_out_a_dominant_weight():
    folds = assign_folds(np.arange(100), np.arange(100) % 2, [1e4] + [1] * 99)
    assert folds.sum(axis=0).tolist() == [0] + [1] * 99


@pytest.mark.parametrize(("n_positive", "expected"), [(500, 1), (50, 2), (5, 5)])
def test_iter_folds_yields_more_folds_for_a_rare_class(n_positive, expected):
    y = (np.arange(1000) < n_positive).astype(int)
    assert len(assign_folds(np.arange(1000), y, max_observations=190)) == expected
