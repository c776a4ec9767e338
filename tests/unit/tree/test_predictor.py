import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_logic import CARTRegressor
from sklearn_logic._data.matrix import as_matrix
from sklearn_logic._model.splits import NO_BRANCH, SUBSET, Splits
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree._predictor import TreePredictor

layouts = pytest.mark.parametrize(
    "convert", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array]
)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))  # More than two batches.
    y = X.sum(axis=1)
    X[rng.random(X.shape) < 0.15] = np.nan
    return X, y


def fit_tree(table, **params):
    return CARTRegressor(ccp_alpha=0.0, max_depth=4, **params).fit(*table).tree_


def route_recursively(tree, x, node_idx=0, fraction=1.0, distributes=False):
    """Return a dict from each leaf that ``x`` reaches to its fraction there."""
    if tree.is_leaf[node_idx]:
        return {node_idx: fraction}
    children = [tree.children_left[node_idx], tree.children_right[node_idx]]
    value = x[tree.feature[node_idx]]
    if not np.isnan(value):
        is_right = value > tree.threshold[node_idx]
    elif not distributes:
        is_right = not tree.missing_go_to_left[node_idx]
    else:
        weights = tree.weighted_n_node_samples[children]
        left, right = (
            route_recursively(tree, x, child_idx, fraction * weight, distributes)
            for child_idx, weight in zip(children, weights / weights.sum(), strict=True)
        )
        return left | right
    return route_recursively(tree, x, children[int(is_right)], fraction, distributes)


@pytest.mark.parametrize("start_node", [0, 1])
def test_apply_equals_recursive_routing(table, start_node):
    tree, X = fit_tree(table), table[0]
    sample_indices = np.arange(150)[::-1].copy()
    leaves = tree.predictor.apply(
        as_matrix(X), sample_indices, np.full(150, start_node)
    )
    expected = [min(route_recursively(tree, x, start_node)) for x in X[::-1]]
    assert_array_equal(leaves, expected)


def make_stump(feature_idx):
    """Return the splits of a root and its two leaves, nodes 1 and 2."""
    root = Splits.thresholds(feature_idx, np.zeros(1))
    return Splits.concatenate([root, Splits.make_leaves(2)])


STUMP_PARENT = np.array([-1, 0, 0])


@pytest.mark.parametrize("categories", [[0], [1, 63], [1, 64], [0, 2, 200]])
def test_apply_sends_only_listed_codes_to_first_branch(categories):
    records = make_stump(0).tests
    records[0] = SUBSET, False, 0, 2, NO_BRANCH, 0, len(categories), 0.0
    splits = Splits(records, np.array(categories, np.int32))
    values = np.array([*range(-1, 260), 0.25, 1.25, 2.0**52, -1e300, np.nan])
    node_indices = TreePredictor.from_parents(splits, STUMP_PARENT).apply(
        as_matrix(values[:, None]), np.arange(len(values))
    )
    expected = np.where(np.isin(values, categories), 1, 2)
    assert_array_equal(node_indices, np.where(np.isnan(values), 0, expected))


@pytest.mark.parametrize("density", [0.02, 0.7])  # The two ways to clear the buffer.
def test_apply_clears_sparse_rows_between_batches(density):
    X = sparse.random_array((700, 5), density=density, format="csr", rng=0)
    predictor = TreePredictor.from_parents(make_stump(2), STUMP_PARENT)
    node_indices = predictor.apply(as_matrix(X), np.arange(700))
    assert_array_equal(node_indices, 1 + (X.toarray()[:, 2] > 0))


@layouts
@pytest.mark.parametrize("index", [(0, 0), (63, 2), (64, 1), (149, 2)])
def test_apply_and_scan_detects_infinity_at_any_index(table, convert, index):
    predictor, X = TreePredictor.from_parents(make_stump(1), STUMP_PARENT), table[0]
    node_indices, has_infinity = predictor.apply_and_scan(as_matrix(convert(X)))
    assert_array_equal(node_indices, predictor.apply(as_matrix(X), np.arange(150)))
    assert not has_infinity
    X = X.copy()
    X[index] = -np.inf
    assert predictor.apply_and_scan(as_matrix(convert(X)))[1]


def test_iter_leaf_assignments_distributes_missing_values_by_weight(table):
    tree, X = fit_tree(table, missing="distribute"), table[0]
    assignments = LeafAssignments.concatenate(tree.iter_leaf_assignments(as_matrix(X)))
    assert len(assignments.fraction) > len(X)
    for sample_idx, x in enumerate(X):
        expected = route_recursively(tree, x, distributes=True)
        _, leaves, fractions = assignments.take(assignments.sample_idx == sample_idx)
        assert leaves.tolist() == list(expected)
        assert_allclose(fractions, list(expected.values()))


def test_prune_nodes_keeps_every_node_array_aligned(table):
    tree = fit_tree(table)
    pruned, is_kept = tree.prune_nodes(tree.depth == 2), tree.depth <= 2
    assert pruned.max_depth == 2
    for name in ("n_node_samples", "cost", "answer", "variance"):
        assert_array_equal(getattr(pruned, name), getattr(tree, name)[is_kept])
