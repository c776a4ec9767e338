"""Rollout search against greedy growth and brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_logic import CARTRegressor
from sklearn_logic._tree_fitting.rollout.curves import allocate_splits, compute_curves
from sklearn_logic._tree_fitting.rollout.splitter import RolloutGoal, grow_by_rollout


def make_table(seed, n_samples=40):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "a": rng.integers(8, size=n_samples),
            "b": np.where(rng.random(n_samples) < 0.2, np.nan, rng.random(n_samples)),
            "c": rng.choice(list("uvwx"), size=n_samples),
        }
    )
    return X, (X["a"] > 3) ^ (X["c"] < "w"), rng


def search(prepare_fit, estimator, X, y, n_candidates, split_cost=0.0):
    """Return the greedy and the searched tree, with no selection penalty."""
    grower = prepare_fit(estimator, X, y)[1].grower
    grower = replace(grower, penalty_weight=0.0)
    max_splits = (estimator.max_leaf_nodes or len(y)) - 1
    goal = RolloutGoal(split_cost, 0.0, max_splits, n_candidates, 0.0)
    return grower.grow(), grow_by_rollout(grower, goal)


def sum_leaf_errors(tree):
    return tree.cost[tree.is_leaf].sum()


def iter_masks(X):
    for name in "ab":
        for threshold in X[name].dropna().unique():
            yield (X[name] <= threshold).to_numpy()
            yield ~(X[name] > threshold).to_numpy()
    for is_listed in product([False, True], repeat=4):
        yield X["c"].isin(np.array(list("uvwx"))[list(is_listed)]).to_numpy()


def find_min_error(masks, y, node, depth):
    error = node.sum() * y[node].var() if node.any() else 0.0
    if depth == 0:
        return error
    return min(
        find_min_error(masks, y, node & mask, depth - 1)
        + find_min_error(masks, y, node & ~mask, depth - 1)
        for mask in masks
    )


@pytest.mark.parametrize("seed", range(3))
def test_rollout_with_every_candidate_equals_brute_force_at_depth_two(
    seed, prepare_fit
):
    X, signal, rng = make_table(seed, 24)
    y = signal.to_numpy() + 0.5 * rng.normal(size=24)
    _, tree = search(prepare_fit, CARTRegressor(max_depth=2), X, y, 1000)
    expected = find_min_error(list(iter_masks(X)), y, np.ones(24, bool), 2)
    assert sum_leaf_errors(tree) == pytest.approx(expected)


@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 3},
        {"max_leaf_nodes": 5},
        {"max_leaf_nodes": 7, "max_depth": 3, "min_samples_leaf": 3},
        {"max_leaf_nodes": 6, "monotonic_cst": [0, 1, 0]},
    ],
)
def test_rollout_is_never_worse_than_greedy_and_keeps_the_limits(params, prepare_fit):
    improvements = []
    for seed in range(8):
        X, signal, rng = make_table(seed)
        y = signal.to_numpy() + 0.5 * rng.normal(size=40)
        greedy, tree = search(prepare_fit, CARTRegressor(**params), X, y, 4)
        improvements.append(sum_leaf_errors(greedy) - sum_leaf_errors(tree))
        assert tree.n_leaves <= params.get("max_leaf_nodes", 8)
        assert tree.max_depth <= params.get("max_depth", 40)
        assert tree.n_node_samples.min() >= params.get("min_samples_leaf", 1)
    assert min(improvements) > -1e-9
    assert max(improvements) > 1


def test_compute_curves_matches_the_best_pruning_of_each_size():
    parent = np.array([-1, 0, 1, 1, 3, 3, 0, 6, 6, 8, 8])
    split_nodes = np.unique(parent[1:])
    for seed in range(20):
        net_gain = np.random.default_rng(seed).normal(0.5, size=len(parent))
        expected = np.zeros(5)
        for flags in product([False, True], repeat=len(split_nodes)):
            kept = split_nodes[list(flags)]
            if np.isin(parent[kept], [-1, *kept]).all():
                expected[len(kept) :] = expected[len(kept) :].clip(net_gain[kept].sum())
        (curve,) = compute_curves(parent, net_gain, n_roots=1, max_splits=4)
        assert_allclose(curve.take(range(5), mode="clip"), expected)


def test_allocate_splits_matches_brute_force():
    for seed in range(20):
        steps = np.random.default_rng(seed).random((3, 3)) ** 3
        curves = np.pad(steps.cumsum(axis=1), [(0, 0), (1, 0)])
        allocation = allocate_splits(curves, 5, tolerance=0.0)
        expected = max(
            curves[range(3), counts].sum()
            for counts in product(range(4), repeat=3)
            if sum(counts) <= 5
        )
        assert allocation.sum() <= 5
        assert curves[range(3), allocation].sum() == pytest.approx(expected)
