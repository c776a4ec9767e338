"""The same data gives the same model, in any order, container or thread count."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from sklearn_logic import PrunedTreeClassifier
from sklearn_logic._utils import parallel

from _support.datasets import (
    MIXED_FEATURE_TYPES,
    make_dataset_for_model,
    make_sample_weight,
)
from _support.models import assert_same_model, assert_same_splits, predict_values


def test_fit_is_invariant_to_random_state(estimator):
    X, y = make_dataset_for_model(estimator(), 0, missing_rate=0.1)
    model = estimator().fit(X, y)
    for random_state in (None, 1, 2):
        refitted = estimator(random_state=random_state).fit(X, y)
        assert_same_model(model, refitted, X)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "feature_types", [MIXED_FEATURE_TYPES, ("few", "text")], ids="-".join
)
@pytest.mark.parametrize("seed", range(3))
def test_fit_is_invariant_to_sample_order(estimator, weighted, feature_types, seed):
    X, y = make_dataset_for_model(
        estimator(), seed, feature_types=feature_types, missing_rate=0.1
    )
    weight = make_sample_weight(seed, len(y)) if weighted else np.ones(len(y))
    order = np.random.default_rng(seed).permutation(len(y))
    model = estimator().fit(X, y, sample_weight=weight)
    shuffled = estimator().fit(X.iloc[order], y[order], sample_weight=weight[order])
    assert_same_model(model, shuffled, X)


@pytest.mark.parametrize("n_jobs", [3, -1])
def test_fit_is_invariant_to_n_jobs(estimator, n_jobs, monkeypatch):
    # Lower the minimum task size, or this dataset would use a single thread.
    monkeypatch.setattr(parallel, "_MIN_PARALLEL_SIZE", 2000)
    X, y = make_dataset_for_model(estimator(), 0, n_samples=6000, missing_rate=0.1)
    threaded = estimator(n_jobs=n_jobs).fit(X, y)
    assert_same_model(estimator().fit(X, y), threaded, X)


@pytest.mark.parametrize("feature_type", ["number", "few", "text"])
def test_tied_features_resolve_to_first(estimator, feature_type):
    X, y = make_dataset_for_model(
        estimator(), 0, feature_types=[feature_type, "number"], missing_rate=0.1
    )
    X_doubled = X.join(X.add_suffix("_copy"))
    unpruned = estimator(ccp_alpha=0.0)
    assert_same_splits(clone(unpruned).fit(X_doubled, y), unpruned.fit(X, y))
    assert 0 <= estimator().fit(X_doubled, y).tree_.feature.max() < 2


def test_rounding_error_does_not_break_tie(estimator):
    # The negated feature has the same splits, accumulated in reverse order.
    X, y = make_dataset_for_model(estimator(), 0, feature_types=["number"])
    X["mirror"] = -X["number0"]
    model = estimator(ccp_alpha=0.0).fit(
        X, y, sample_weight=make_sample_weight(0, len(y))
    )
    assert set(model.tree_.feature) == {0, -2}


def test_tied_thresholds_resolve_to_lowest(estimator):
    model = estimator(ccp_alpha=0.0).fit([[0], [1], [2], [3]], [0, 1, 1, 0])
    assert model.tree_.threshold[0] == 0.5


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.to_numpy(dtype=object),
        lambda frame: frame.astype({"text2": "category", "text4": object}),
        lambda frame: frame.convert_dtypes(),
    ],
    ids=["polars", "pyarrow", "object array", "category", "nullable"],
)
def test_fit_is_invariant_to_data_frame_type(estimator, convert):
    X, y = make_dataset_for_model(estimator(), 0, missing_rate=0.1)
    model, converted_model = estimator().fit(X, y), estimator().fit(convert(X), y)
    assert_same_splits(model, converted_model)
    assert_allclose(
        predict_values(converted_model, convert(X)), predict_values(model, X)
    )


@pytest.mark.parametrize(
    "convert",
    [np.asfortranarray, np.float32, np.ndarray.tolist, sparse.csr_array],
    ids=["column-major", "float32", "list", "sparse"],
)
def test_fit_is_invariant_to_array_type(estimator, convert):
    X, y = make_dataset_for_model(
        estimator(), 0, feature_types=["number", "few", "few"]
    )
    X = np.ascontiguousarray(X)
    model, converted_model = estimator().fit(X, y), estimator().fit(convert(X), y)
    assert_same_splits(model, converted_model)
    assert_allclose(
        predict_values(converted_model, convert(X)), predict_values(model, X)
    )


@pytest.mark.parametrize("seed", range(3))
def test_swapping_two_labels_gives_the_same_tree_on_categories(seed):
    # Few categories and integer weights make exact ties between subsets common.
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(300, 6))
    y = (X[:, :3] % 2).sum(axis=1) + rng.normal(size=300) > 1.8
    model = PrunedTreeClassifier(categorical_features=list(range(6)))
    expected = model.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.fit(X, ~y).predict_proba(X)[:, ::-1], expected)
