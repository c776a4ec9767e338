"""Every way to run the growth loop gives the same tree."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from sklearn_logic import ID3Classifier, export_text
from sklearn_logic._growth import builder
from sklearn_logic._growth.feature_sampling import draw_for_each_node
from sklearn_logic._growth.stopping import is_within_budget, record_priority
from sklearn_logic._splitting.records import make_roots
from sklearn_logic._tree_fitting import grower
from sklearn_logic._utils.bitset import make_full_bitset
from sklearn_logic.splitters import BestSplitter

CASES = [
    ("frame", {}),
    ("frame", {"branching": "binary", "max_features": 2}),
    ("frame", {"criterion": "gain_ratio", "missing": "distribute"}),
    ("frame", {"max_leaf_nodes": 9, "min_samples_leaf": 3}),
    ("frame", {"g0": 0.08, "monotonic_cst": [1, 0, -1, 0, 0]}),
    ("sparse", {"max_features": 2, "max_depth": 6}),
]


class FrontierSplitter(BestSplitter):
    """Makes the default search from Python, since it overrides ``split``."""

    def split(self, frontier, columns):
        return frontier.search(columns)


def fit_tree(input_type, params, **overrides):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "continuous": rng.normal(size=200),
            "incomplete": np.where(rng.random(200) < 0.3, np.nan, rng.random(200)),
            "discrete": rng.integers(4, size=200),
            "mostly_zero": rng.normal(size=200) * (rng.random(200) < 0.15),
            "category": rng.choice(list("abcdef"), size=200),
        }
    )
    y = (
        X["continuous"]
        - X["discrete"]
        + 2 * (X["category"] < "d")
        + rng.normal(size=200)
    )
    if input_type == "sparse":
        X = sparse.csr_array(X.iloc[:, :4].to_numpy())
    return ID3Classifier(random_state=0, **params | overrides).fit(X, y > 0)


def assert_same_tree(actual, expected):
    assert expected.get_n_leaves() > 4
    assert export_text(actual) == export_text(expected)
    assert_array_equal(actual.tree_.parent, expected.tree_.parent)
    assert_allclose(actual.tree_.mean, expected.tree_.mean, atol=1e-12)


@pytest.mark.parametrize("case", CASES)
def test_compiled_search_matches_a_splitter_subclass(case):
    assert_same_tree(fit_tree(*case), fit_tree(*case, splitter=FrontierSplitter()))


@pytest.mark.parametrize("case", CASES)
def test_pausing_and_enlarging_change_nothing(case, monkeypatch):
    expected = fit_tree(*case)
    monkeypatch.setattr(builder, "MAX_BLOCK_COST", 1)
    monkeypatch.setattr(builder, "_MAX_INITIAL_VALUES", 1)
    monkeypatch.setattr(builder, "_INITIAL_QUEUE_CAPACITY", 0)
    monkeypatch.setattr(builder, "_SPARE_SAMPLES_FACTOR", 1)
    assert_same_tree(fit_tree(*case), expected)


@pytest.mark.parametrize("case", [*CASES, ("frame", {"splitter": "random"})])
def test_dividing_subtrees_among_threads_changes_nothing(case, monkeypatch):
    expected = fit_tree(*case)
    monkeypatch.setattr(grower, "_MIN_PARALLEL_COST", 1)
    assert_same_tree(fit_tree(*case, n_jobs=2), expected)


def test_draw_for_each_node_gives_every_subset_the_same_probability():
    nodes, features = make_roots(2000), np.empty((2000, 2), np.int64)
    nodes["seed"] = np.arange(2000)
    draw_for_each_node(nodes, 5, make_full_bitset(5), features)
    assert (features[:, 0] < features[:, 1]).all()
    _, counts = np.unique(features, axis=0, return_counts=True)
    assert len(counts) == 10
    assert stats.chisquare(counts).pvalue > 0.001


def test_record_priority_keeps_the_largest_priorities():
    priorities, heap = np.random.default_rng(0).random(50), np.full(6, -np.inf)
    for priority in priorities:
        record_priority(heap, priority)
    largest = np.sort(priorities)[-7:]
    assert_array_equal(np.sort(heap), largest[1:])
    assert is_within_budget(heap, largest[1])
    assert not is_within_budget(heap, largest[0])
