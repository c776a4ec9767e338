"""LabeledSamples keeps its sort order and its weights consistent."""

import numpy as np
from numpy.testing import assert_array_equal

from sklearn_logic._data.matrix import as_matrix
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.targets import Targets


def make_samples(y, weight):
    indices, weight = np.arange(len(y)), np.array(weight, float)
    targets = Targets.from_classes(np.array(y)[:, None], [max(y) + 1])
    matrix = as_matrix(indices[:, None].astype(float))
    return LabeledSamples(matrix, indices, targets, weight, weight)


def test_sort_by_target_orders_by_class_frequency_and_weight():
    samples = make_samples([0, 1, 0, 1, 0], [5, 2, 0, 1, 4]).sort_by_target()
    assert_array_equal(samples.sample_indices, [3, 1, 4, 0])
    assert_array_equal(samples.get_class_order(), [1, 0])


def test_sort_by_target_orders_fractional_and_large_weights():
    samples = make_samples([0] * 5, [300, 1.5, 256, 1.25, 0]).sort_by_target()
    assert_array_equal(samples.sample_indices, [3, 1, 2, 0])


def test_sort_by_target_ignores_labels_of_tied_classes():
    first = make_samples([0, 1, 0, 1], [1] * 4).sort_by_target()
    second = make_samples([1, 0, 1, 0], [1] * 4).sort_by_target()
    assert_array_equal(first.sample_indices, second.sample_indices)


def test_select_gives_same_weights_for_shared_and_copied_array():
    shared = make_samples([0, 0, 1], [49, 2, 3])
    copied = shared._replace(frequency_weight=shared.weight.copy())
    for samples in (shared, copied):
        selected = samples.select(np.array([1 / 49, 0, 1]))
        assert_array_equal(selected.sample_indices, [0, 2])
        assert_array_equal(selected.weight, [1, 3])
        assert_array_equal(selected.frequency_weight, [1, 3])
