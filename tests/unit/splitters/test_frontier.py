"""The searches and partitions of a frontier, compared with brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_logic import CARTRegressor
from sklearn_logic._data.dense_index import FLAG_BITS, MISSING, NEW_VALUE, SORTED
from sklearn_logic._growth.builder import TreeBuilder
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._splitting.records import SplitConstraints
from sklearn_logic.splitters import Found, Frontier, Splits, Splitter

FEATURES = np.array([[0, 1, 2]])


def make_root(X, y, **constraints):
    """Return a root frontier on the dataset that a fit builds from X and y."""
    contexts = []

    class RecordingSplitter(Splitter):
        def split(self, frontier, columns):
            contexts.append(frontier.sample)
            return Found.make_empty(len(frontier))

    CARTRegressor(splitter=RecordingSplitter(), ccp_alpha=0.0).fit(X, y)
    context = contexts[0]
    context = SplittingContext(
        context.dataset,
        context.samples,
        context.criterion,
        SplitConstraints(**constraints),
    )
    root = Frontier.from_open_nodes(OpenNodes.make_root(context))
    root.compute_node_stats()
    return root


def make_data(missing_rate=0.0):
    """Return a continuous feature, one with few values, and one with many zeros."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    X[:, 1] = X[:, 1].round()
    X[:, 2] = np.where(rng.random(300) < 0.2, 0.0, X[:, 2].round(2))
    y = X.sum(axis=1) + rng.normal(size=300)
    X[rng.random(X.shape) < missing_rate] = np.nan
    return X, y


def compute_gain(y, *child_masks):
    """Return the decrease in the sum of squared errors."""
    parent = y[np.any(child_masks, axis=0)]
    return len(parent) * parent.var() - sum(
        mask.sum() * y[mask].var() for mask in child_masks
    )


def enumerate_gains(x, y, min_samples=1, distribute=False):
    """Return the gain of each valid split, with missing values right, then left."""
    is_missing, values = np.isnan(x), np.unique(x[~np.isnan(x)])
    if distribute or not is_missing.any():
        children = [(x <= value, x > value) for value in values]
    else:
        children = [(x <= value, (x > value) | is_missing) for value in values]
        children += [((x <= value) | is_missing, x > value) for value in values]
    return [
        compute_gain(y, left, right)
        for left, right in children
        if min(left.sum(), right.sum()) >= min_samples
    ]


def assert_entries_sorted(frontier, X):
    """Check the order and flags of every sorted feature at every node."""
    index = frontier.index
    sorted_features = np.flatnonzero(index.storage_type == SORTED)
    assert len(sorted_features)
    for node_idx, node in enumerate(frontier.nodes):
        for feature_idx in sorted_features:
            entries = index.entries[
                index.storage_idx[feature_idx], node["start"] : node["stop"]
            ]
            assert_array_equal(np.sort(entries >> FLAG_BITS), np.arange(len(entries)))
            values = X[frontier.rows_of(node_idx)[entries >> FLAG_BITS], feature_idx]
            assert_array_equal(values, np.sort(values))
            assert_array_equal(entries & MISSING != 0, np.isnan(values))
            ranks = np.unique(values, return_inverse=True)[1]
            assert_array_equal(entries[1:] & NEW_VALUE, np.diff(ranks))


def split_frontier(frontier, splits):
    builder = TreeBuilder(frontier.open_nodes)
    builder.apply_splits(splits, Found.make_empty(len(frontier)).split_info)
    children = Frontier.from_open_nodes(builder.open_nodes)
    children.compute_node_stats()
    return children


@pytest.mark.parametrize("min_samples", [1, 60])
@pytest.mark.parametrize(
    ("missing_rate", "distribute"), [(0, False), (0, True), (0.2, False), (0.2, True)]
)
def test_scanners_match_brute_force(missing_rate, distribute, min_samples):
    X, y = make_data(missing_rate)
    root = make_root(X, y, min_samples=min_samples, distribute=distribute)
    expected = [enumerate_gains(x, y, min_samples, distribute) for x in X.T]
    assert_allclose(
        root.every_cut(FEATURES)[0].gain, np.concatenate(expected), atol=1e-8
    )
    best = root.search_each(FEATURES)
    assert_allclose(best.gain, [max(gains) for gains in expected])
    assert_allclose(root.search(FEATURES).gain, best.gain.max())
    assert_allclose(root.score(best.splits, np.zeros(3, int)).gain, best.gain)


@pytest.mark.parametrize("min_samples", [1, 100])
def test_search_finds_best_category_subset(min_samples):
    rng = np.random.default_rng(0)
    codes = rng.integers(6, size=300)
    y = rng.normal(size=6)[codes] + rng.normal(size=300)
    root = make_root(
        pd.DataFrame({"x": pd.Categorical(codes)}), y, min_samples=min_samples
    )
    masks = [
        np.isin(codes, subset)
        for size in range(1, 6)
        for subset in combinations(range(6), size)
    ]
    expected = max(
        compute_gain(y, mask, ~mask)
        for mask in masks
        if min_samples <= mask.sum() <= 300 - min_samples
    )
    best = root.search(np.array([[0]]))
    is_left = np.isin(codes, best.splits.levels)
    assert_allclose([best.gain[0], compute_gain(y, is_left, ~is_left)], expected)
    assert is_left.mean() <= 0.5


def test_multiway_split_has_one_sorted_child_per_category():
    X, y = make_data()
    codes = np.arange(300) % 3
    frame = pd.DataFrame({"x": X[:, 0], "category": pd.Categorical(codes)})
    assert make_root(frame, y, max_branches=2).search(np.array([[1]])).gain == -np.inf
    root = make_root(frame, y, max_branches=3)
    best = root.search(np.array([[1]]))
    assert_allclose(best.gain, compute_gain(y, *(codes == code for code in range(3))))
    children = split_frontier(root, best.splits)
    assert [set(codes[children.rows_of(i)]) for i in range(3)] == [{0}, {1}, {2}]
    assert_entries_sorted(children, X)


@pytest.mark.parametrize("make_matrix", [np.asarray, sparse.csr_array])
def test_partition_children_match_masks(make_matrix):
    X, y = make_data()
    children = split_frontier(
        make_root(make_matrix(X), y), Splits.thresholds([2], [-0.1])
    )
    gains = children.search_each(FEATURES).gain.reshape(2, 3)
    for node_idx, mask in enumerate([X[:, 2] <= -0.1, X[:, 2] > -0.1]):
        assert_array_equal(np.sort(children.rows_of(node_idx)), np.flatnonzero(mask))
        assert_allclose(
            children.nodes["weighted_impurity"][node_idx], mask.sum() * y[mask].var()
        )
        assert_allclose(
            gains[node_idx], [max(enumerate_gains(x, y[mask])) for x in X[mask].T]
        )


def test_partition_distributes_missing_values_by_branch_weight():
    X, y = make_data(missing_rate=0.2)
    children = split_frontier(
        make_root(X, y, distribute=True), Splits.thresholds([0], [0.5])
    )
    is_missing = np.isnan(X[:, 0])
    for node_idx, mask in enumerate([X[:, 0] <= 0.5, X[:, 0] > 0.5]):
        node, weights = children.nodes[node_idx], np.zeros(len(X))
        weights[children.rows_of(node_idx)] = children.slots.weight[
            node["start"] : node["stop"]
        ]
        assert_allclose(weights, np.where(is_missing, mask[~is_missing].mean(), mask))
    assert_entries_sorted(children, X)


def test_make_root_selects_masked_samples_without_modifying_dataset():
    X, y = make_data(missing_rate=0.2)
    root, mask = make_root(X, y), np.arange(300) % 3 == 0
    subset = Frontier.from_open_nodes(OpenNodes.make_root(root.sample, mask))
    assert_array_equal(np.sort(subset.rows_of(0)), np.sort(root.rows_of(0)[mask]))
    assert_entries_sorted(subset, X)
    assert_entries_sorted(root, X)


@pytest.mark.parametrize("make_matrix", [np.asarray, sparse.csr_array])
def test_copy_nodes_preserves_search_results(make_matrix):
    X, y = make_data()
    children = split_frontier(
        make_root(make_matrix(X), y), Splits.thresholds([0], [0.0])
    )
    node_indices = np.array([1, 0, 1])
    copies = Frontier.from_open_nodes(children.open_nodes.copy_nodes(node_indices))
    assert_array_equal(
        copies.search(FEATURES).gain,
        children.search(FEATURES).gain[node_indices],
    )


def test_first_best_breaks_ties_by_order():
    X, y = make_data()
    root = make_root(X[:, [0, 0]], y)
    parts = [root.search(np.array([[feature_idx]])) for feature_idx in (1, 0)]
    assert root.first_best(parts).splits.tests["feature_idx"] == 1


def test_score_replaces_invalid_split_by_leaf():
    root = make_root(*make_data())
    assert root.score(Splits.thresholds([0], [100.0])).gain == -np.inf
