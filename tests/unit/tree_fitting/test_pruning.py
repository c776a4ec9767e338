from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeRegressor

from sklearn_logic import CARTRegressor
from sklearn_logic._tree_fitting.cost_complexity import CostComplexityPath
from sklearn_logic._tree_fitting.postprocessing import apply_shrinkage
from sklearn_logic._tree_fitting.pruning.path_losses import sum_path_losses


def test_cost_complexity_path_equals_scikit_learn(table):
    tree = CARTRegressor(ccp_alpha=0.0).fit(*table).tree_
    path = CostComplexityPath.from_tree(tree)
    expected = DecisionTreeRegressor().cost_complexity_pruning_path(*table)
    assert_allclose(path.alphas, expected.ccp_alphas, atol=1e-12)
    assert_allclose(path.risks, expected.impurities, atol=1e-12)


def test_apply_shrinkage_damps_each_step_by_the_size_of_its_parent():
    model = CARTRegressor(ccp_alpha=0.0).fit([[0], [1], [2], [3]], [0, 2, 9, 9])
    values = apply_shrinkage(model.tree_, model.tree_.mean, 4.0)
    assert_allclose(values[:, 0], [5, 3, 3 - 1 / 3, 3 + 1 / 3, 7])


def test_sum_path_losses_equals_pruning_and_predicting(table, prepare_fit):
    data, learner = prepare_fit(CARTRegressor(pruning="cost_complexity"), *table)
    grown, (X, y) = learner.grow(), table
    alphas, shrinkages = np.array([0.001, 0.01, 0.1, 10]), np.array([0.0, 5.0])
    losses, _ = sum_path_losses(grown, learner, data.samples, alphas, shrinkages)
    path = CostComplexityPath.from_tree(grown.tree)
    for (alpha_idx, shrinkage_idx), loss in np.ndenumerate(losses):
        tree, values = grown.prune_nodes(path.mark_pruned(alphas[alpha_idx]))
        values = apply_shrinkage(tree, values, shrinkages[shrinkage_idx])
        predictions = replace(tree, answer=values).predict(X)[:, 0]
        assert_allclose(loss, ((predictions - y) ** 2).sum())
