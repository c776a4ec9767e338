"""Class probabilities are turned into decisions consistently."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_logic._model.decision import Decision, favor_observed_class


def test_select_class_breaks_ties_by_lowest_index():
    proba = np.array([[0.2, 0.4, 0.4], [0.1, 0.2, 0.7]])
    assert_array_equal(Decision().select_class(proba), [1, 2])
    assert Decision().select_class(proba[0]) == 1


def test_favor_observed_class_changes_only_contradicted_leaves():
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.ones(4), 200)
    observed = rng.multinomial(2, np.full(4, 0.25), 200) / 2
    leaf_indices = np.arange(200)
    is_consistent = observed[leaf_indices, proba.argmax(axis=1)] > 0

    adjusted = favor_observed_class(proba, observed)
    assert 0 < is_consistent.sum() < 200
    assert (observed[leaf_indices, adjusted.argmax(axis=1)] > 0).all()
    assert_array_equal(adjusted[is_consistent], proba[is_consistent])
    assert_allclose(adjusted.sum(axis=1), 1)
