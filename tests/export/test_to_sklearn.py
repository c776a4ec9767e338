"""A converted tree predicts the same, and works with SHAP and ``sklearn.tree``."""

import pickle

import numpy as np
import pandas as pd
import pytest
import shap
import sklearn.tree
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    refit_values,
    to_sklearn,
)

from _support.edge_case_data import make_edge_case_dataset


def predict_values(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def assert_conversion_matches(model, X):
    """Assert that predictions agree, and that SHAP values add up to them."""
    converted, expected = to_sklearn(model), predict_values(model, X)
    assert_array_equal(converted.predict(X), model.predict(X))
    assert_array_equal(predict_values(converted, X), expected)
    if isinstance(converted, Pipeline):
        converted, X = converted[-1], converted[:-1].transform(X)
    explainer = shap.TreeExplainer(converted)
    total = explainer.shap_values(X).sum(axis=1) + explainer.expected_value
    assert_allclose(total, expected, atol=1e-9)
    return converted


def make_color_data():
    X = pd.DataFrame({"color": ["red", "green", "blue"] * 4, "size": np.arange(12.0)})
    return X, np.arange(12) % 3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(),
        PrunedTreeClassifier(ccp_alpha=0.005),
        CARTRegressor(ccp_alpha=0),
    ],
    ids=repr,
)
def test_conversion_matches_on_every_column_type(model, seed):
    X, y, X_test = make_edge_case_dataset(seed, model, n_features=11)
    model.fit(X, y)
    X_all = pd.concat([X, X_test], ignore_index=True)
    # Values that float32 keeps on their side of every threshold.
    X_all = X_all.astype(dict.fromkeys(X.select_dtypes("float64"), np.float32))
    assert_conversion_matches(model, X_all)
    refitted = refit_values(model, X_test[:15], y[:15])
    assert (refitted.tree_.n_node_samples == 0).any()
    tree = assert_conversion_matches(refitted, X_all).tree_
    assert tree.n_node_samples[0] == 15
    assert tree.weighted_n_node_samples[0] == pytest.approx(15)


def test_numeric_tree_keeps_its_nodes_and_needs_only_sklearn():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(9, size=(200, 2)) * 1.0, columns=["a", "b"])
    X = X.mask(rng.random(X.shape) < 0.2).assign(flag=rng.random(200) < 0.5)
    model = ID3Classifier(max_depth=5).fit(X, X["a"].isna() ^ X["flag"] ^ (X["b"] > 3))
    converted = assert_conversion_matches(model, X)
    assert b"sklearn_logic" not in pickle.dumps(converted)
    assert_array_equal(converted.apply(X), model.apply(X))
    assert_array_equal(converted.feature_names_in_, X.columns)
    assert_allclose(converted.feature_importances_, model.feature_importances_)
    assert converted.get_depth() == model.get_depth()


def test_times_are_compared_to_the_microsecond():
    times = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(8), "us")
    X = pd.DataFrame({"time": times})
    assert_conversion_matches(ID3Classifier().fit(X, np.arange(8) % 2), X)


def test_numbers_in_text_are_parsed():
    X = pd.DataFrame({"x": ["1.5", "2.5", "?", "7.5", "8.5"]})
    assert_conversion_matches(ID3Classifier().fit(X, [0, 0, 2, 1, 1]), X)


def test_single_leaf_is_converted():
    X, _ = make_color_data()
    model = CARTRegressor().fit(X[["color"]], np.ones(12))
    assert_array_equal(to_sklearn(model).predict(X[["color"]]), 1)


def test_subset_splits_add_no_nodes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abcdefghijkl"), (300, 4))).add_prefix("c")
    model = CARTRegressor(ccp_alpha=0.0).fit(X, rng.normal(size=300))
    assert (
        assert_conversion_matches(model, X).tree_.node_count == model.tree_.node_count
    )


@pytest.mark.parametrize("model", [ID3Classifier(), CARTRegressor(ccp_alpha=0.0)])
def test_multiple_outputs_are_converted(model):
    X, y = make_color_data()
    model.fit(X, np.column_stack([y, X["size"] > 5]))
    converted = to_sklearn(model)
    assert_array_equal(converted.predict(X), model.predict(X))
    for actual, expected in zip(
        predict_values(converted, X), predict_values(model, X), strict=True
    ):
        assert_array_equal(actual, expected)


def test_pipeline_survives_pickling_and_pandas_output():
    X, y = make_color_data()
    pipeline = pickle.loads(pickle.dumps(to_sklearn(ID3Classifier().fit(X, y))))
    with config_context(transform_output="pandas"):
        assert_array_equal(pipeline.predict(X), y)


def test_sklearn_draws_converted_tree():
    encoder, tree = to_sklearn(ID3Classifier().fit(*make_color_data()))
    names = list(encoder.get_feature_names_out())
    ax = FigureCanvasAgg(Figure()).figure.subplots()
    boxes = sklearn.tree.plot_tree(tree, feature_names=names, ax=ax)
    assert boxes[0].get_text().startswith("[color is blue] <= 0.5\nentropy = 1.585")
    assert "nan" not in sklearn.tree.export_graphviz(tree, feature_names=names)
    assert "[color is red] >  0.50" in sklearn.tree.export_text(
        tree, feature_names=names
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RuleInductionClassifier(), "needs a tree"),
        (CARTRegressor(leaf_model="linear"), "leaf_model='linear'"),
        (ID3Classifier(missing="distribute"), "missing='distribute'"),
        (ID3Classifier(max_depth=1, cost_matrix={(1, 0): 50}), "most probable class"),
        (make_pipeline(PCA(), ID3Classifier()), "step PCA"),
    ],
)
def test_inexpressible_model_is_refused(model, message):
    model.fit(np.arange(12.0)[:, None] // 6, [0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0])
    with pytest.raises(ValueError, match=message):
        to_sklearn(model)


def test_cost_matrix_that_changes_no_leaf_is_converted():
    X, y = make_color_data()
    model = ID3Classifier(branching="binary", cost_matrix={(1, 0): 2}).fit(X, y)
    assert_conversion_matches(model, X)
