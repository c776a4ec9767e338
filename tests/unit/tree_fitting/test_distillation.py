import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_logic import CARTRegressor, PrunedTreeClassifier
from sklearn_logic._tree_fitting.distillation.draws import draw_bootstrap_weights
from sklearn_logic._tree_fitting.distillation.learner import DistillingLearner
from sklearn_logic._tree_fitting.distillation.synthetic_data import (
    DistillationEffort,
    make_distillation_data,
)
from sklearn_logic._tree_fitting.refit import refit_on_training_data


@pytest.mark.parametrize(
    ("params", "expected"),
    [({}, True), ({"max_depth": 2}, True), ({"min_samples_leaf": 2}, False)],
)
def test_make_learner_distills_unless_an_option_counts_samples(
    table, prepare_fit, params, expected
):
    _, learner = prepare_fit(CARTRegressor(**params), *table)
    assert isinstance(learner, DistillingLearner) == expected


def test_make_distillation_data_keeps_the_weight_and_the_values(table, prepare_fit):
    _, learner = prepare_fit(CARTRegressor(), *table)
    pool_weight = (np.arange(40) % 4 > 0) * 1.0
    context, vote_weight = make_distillation_data(
        learner.pool, pool_weight, DistillationEffort(3, 210, 1.0)
    )
    samples = context.samples
    assert len(samples.weight) == 30 + 210
    assert samples.weight.sum() * vote_weight == pytest.approx(30)
    X_train = learner.pool.X[pool_weight > 0]
    assert np.isin(samples.matrix.data, X_train).all()


def test_make_learner_fades_the_teacher_out_without_a_step(prepare_fit):
    rng, strengths = np.random.default_rng(0), []
    for n_samples in (4000, 5000, 5001, 10_000, 16_500):
        X = rng.random((n_samples, 1))
        strengths.append(prepare_fit(CARTRegressor(), X, X[:, 0])[1].strength)
    assert_allclose(strengths, [1, 1, 1, 2 / 7, 0], atol=0.005)


def test_draw_bootstrap_weights_has_the_moments_of_a_poisson_bootstrap():
    keys, counts = np.array([5, 2**40], np.uint64), np.array([1.0, 100.0])
    weights = np.empty((4000, 2))
    draw_bootstrap_weights(keys, counts, np.array([2.5, 100.0]), 0, weights)
    assert_array_equal(weights, weights.astype(int))
    assert_allclose(weights.mean(axis=0), [2.5, 100], rtol=0.04)
    assert_allclose(weights.std(axis=0), [2.5, 10], rtol=0.06)


def test_draw_samples_changes_little_when_one_sample_is_dropped(table, prepare_fit):
    X, y = np.tile(table[0], (5, 1)) + np.arange(200)[:, None], np.arange(200) % 2
    rows = []
    for n_samples in 200, 199:
        _, learner = prepare_fit(PrunedTreeClassifier(), X[:n_samples], y[:n_samples])
        synthetic, _ = learner.pool.draw_samples(np.ones(n_samples), 10 * n_samples)
        rows.append(set(map(tuple, synthetic)))
    assert len(rows[0] & rows[1]) > 0.97 * len(rows[0]) > 1000


def test_refit_on_training_data_centers_thresholds_and_drops_empty_splits(prepare_fit):
    student = CARTRegressor(ccp_alpha=0.0).fit([[0], [3], [100]], [0, 1, 9]).tree_
    assert student.threshold[~student.is_leaf].tolist() == [52, 1.5]
    _, learner = prepare_fit(CARTRegressor(), [[1], [1], [7]], [2, 4, 6])
    tree, student_nodes = refit_on_training_data(student, learner.grower.context, None)
    assert_array_equal(student_nodes, [1, 2, 3])
    assert tree.threshold[0] == 4
    assert_allclose(tree.mean[:, 0], [4, 3, 6])
