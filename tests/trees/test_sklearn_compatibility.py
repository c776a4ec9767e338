"""Compatibility with scikit-learn: API, constraints, sparse input, meta-estimators."""

import tracemalloc
from inspect import signature

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits
from sklearn.feature_selection import RFE
from sklearn.inspection import partial_dependence
from sklearn.model_selection import cross_val_score, learning_curve
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_logic import CARTRegressor, ID3Classifier, PrunedTreeClassifier

from _support.datasets import make_dataset, make_dataset_for_model, make_sample_weight
from _support.models import assert_same_model, predict_values

NUMERIC_FEATURE_TYPES = ["number"] * 3
ESTIMATOR_PAIRS = [
    (ID3Classifier, DecisionTreeClassifier),
    (CARTRegressor, DecisionTreeRegressor),
]


def get_public_names(instance):
    return {name for name in dir(instance) if name[0] != "_"}


@pytest.mark.parametrize(("estimator", "sklearn_estimator"), ESTIMATOR_PAIRS)
def test_estimator_has_all_sklearn_public_names(estimator, sklearn_estimator):
    X, y = make_dataset(0, feature_types=NUMERIC_FEATURE_TYPES)
    model, expected = estimator().fit(X, y), sklearn_estimator().fit(X, y)
    assert set(signature(sklearn_estimator).parameters) <= set(
        signature(estimator).parameters
    )
    assert get_public_names(expected) - get_public_names(model) <= {
        "class_weight"
    }  # Unused in regressors.
    assert get_public_names(expected.tree_) - get_public_names(model.tree_) <= {
        "compute_partial_dependence"
    }
    assert_array_equal(model.tree_.apply(X), model.apply(X))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("estimator", "sklearn_estimator"), ESTIMATOR_PAIRS)
def test_monotonic_tree_matches_sklearn(estimator, sklearn_estimator, seed):
    X, y = make_dataset(
        seed, 500, NUMERIC_FEATURE_TYPES, 2 if estimator is ID3Classifier else None
    )
    options = {"monotonic_cst": [1, -1, 0], "max_depth": 4, "min_samples_leaf": 10}
    options |= {"criterion": estimator().criterion, "ccp_alpha": 0.0}
    weight = make_sample_weight(seed, 500)
    model, expected = (
        cls(**options).fit(X, y, weight) for cls in (estimator, sklearn_estimator)
    )
    assert_allclose(predict_values(model, X), predict_values(expected, X), atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ccp_alpha": 0.0, "shrinkage": 30.0},
        {"pruning": "reduced_error"},
        {"missing": "distribute"},
        {"branching": "multiway", "ccp_alpha": 0.0},
        {"splitter": "oblivious"},
        {"splitter": "lookahead", "max_depth": 4},
    ],
    ids=str,
)
def test_predictions_are_monotonic(auto_tuned_estimator, options):
    X, y = make_dataset(0, 400, missing_rate=0.1)
    model = auto_tuned_estimator(monotonic_cst=[1, -1, 0, 0, 0, 0], **options).fit(X, y)
    for name, sign in [("number0", 1), ("few1", -1)]:
        grid = np.linspace(X[name].min(), X[name].max(), 25)
        predictions = [
            predict_values(model, X.assign(**{name: value})) for value in grid
        ]
        differences = np.diff(np.reshape(predictions, (25, 400, -1))[..., -1], axis=0)
        assert (sign * differences).min() >= -1e-12
        assert name != "number0" or differences.max() > 0


@pytest.mark.parametrize(
    ("model", "n_classes", "message"),
    [
        (ID3Classifier(monotonic_cst=[1, 0]), 3, "multiclass"),
        (ID3Classifier(monotonic_cst=[0, 1]), 2, "no order: .'text1'"),
        (ID3Classifier(monotonic_cst=[2, 0]), 2, "-1, 0 or 1"),
        (CARTRegressor(monotonic_cst=[1, 0], leaf_model="linear"), 2, "monotonic"),
    ],
)
def test_invalid_monotonic_cst_raises(model, n_classes, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*make_dataset(0, 50, ["number", "text"], n_classes))


@pytest.mark.parametrize(
    ("model", "missing_rate"),
    [
        (ID3Classifier(), 0),
        (ID3Classifier(criterion="gain_ratio"), 0.05),
        (ID3Classifier(max_features=2, random_state=0), 0),
        (ID3Classifier(splitter="random", random_state=0), 0.05),
        (ID3Classifier(splitter="lookahead", max_depth=3), 0.05),
        (ID3Classifier(splitter="oblivious"), 0),
        (PrunedTreeClassifier(), 0.05),
        (PrunedTreeClassifier(pruning="error_based"), 0.05),
        (CARTRegressor(), 0.05),
        (CARTRegressor(criterion="absolute_error", max_depth=3), 0),
        (CARTRegressor(leaf_model="linear"), 0),
    ],
    ids=repr,
)
def test_sparse_fit_matches_dense_fit(model, missing_rate):
    X, y = make_dataset_for_model(
        model,
        0,
        n_samples=400,
        feature_types=[*NUMERIC_FEATURE_TYPES, "few"],
        missing_rate=missing_rate,
    )
    X = np.where(np.random.default_rng(1).random(X.shape) < [0, 0.5, 0.9, 0.5], 0, X)
    dense = sklearn.clone(model).fit(X, y)
    model = sklearn.clone(model).fit(sparse.csc_array(X), y)
    assert_same_model(model, dense, X)
    assert_array_equal(model.apply(sparse.coo_matrix(X)), dense.apply(X))


def test_apply_on_wide_sparse_input_matches_dense():
    X = sparse.random_array((500, 9000), density=0.03, rng=0, format="csr")
    model = ID3Classifier().fit(X, np.arange(500) % 3)
    assert_array_equal(model.apply(X), model.apply(X.toarray()))


def test_sparse_input_is_not_densified():
    X = sparse.random_array((5000, 20_000), density=0.001, rng=0, format="csr")
    y = X[:, :200].sum(axis=1) > 0
    model = PrunedTreeClassifier(max_depth=5)
    model.fit(X, y).predict(X[:1])  # Exclude compilation memory.
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 20_000 / 4


@pytest.fixture(params=[False, True], ids=["no routing", "routing"])
def routing(request):
    with sklearn.config_context(enable_metadata_routing=request.param):
        yield request.param


def test_bagging_accepts_text_and_missing_values(estimator, routing):
    X, y = make_dataset_for_model(estimator(), 0, n_samples=4000, missing_rate=0.1)
    tree = estimator(max_features="sqrt")
    bagging_class = (
        ensemble.BaggingClassifier if is_classifier(tree) else ensemble.BaggingRegressor
    )
    bagging = bagging_class(tree, n_estimators=15, max_features=0.9, random_state=0)
    tree.set_params(random_state=0)
    scores = [
        model.fit(X[:400], y[:400]).score(X[400:], y[400:]) for model in (bagging, tree)
    ]
    assert scores[0] > scores[1]


def test_bagged_trees_match_random_forest_accuracy():
    X, y = load_digits(return_X_y=True)
    tree = ID3Classifier(max_features="sqrt")
    bagging = ensemble.BaggingClassifier(tree, n_estimators=60, random_state=0)
    forest = ensemble.RandomForestClassifier(60, random_state=0)
    scores = [cross_val_score(model, X, y, cv=3).mean() for model in (bagging, forest)]
    assert scores[0] > scores[1] - 0.01


def test_sklearn_tools_accept_text_and_missing_values(routing):
    X, y = make_dataset(0, 400, missing_rate=0.1)
    model = PrunedTreeClassifier()
    assert CalibratedClassifierCV(model, cv=2).fit(X, y).score(X, y) > 0.7
    assert learning_curve(model, X, y, cv=2, train_sizes=[1.0])[2].min() > 0.6
    for name in ("few1", "text2"):
        values = {name: X[name].dropna().unique()}
        effect = partial_dependence(model.fit(X, y), X, [name], custom_values=values)
        assert effect["average"].size == len(values[name])
    # RFE and AdaBoost convert X to a numeric array themselves.
    X_numeric = X.select_dtypes("number")
    assert RFE(model, n_features_to_select=2).fit(X_numeric, y).support_.sum() == 2
    boosted = ensemble.AdaBoostClassifier(ID3Classifier(max_depth=1), n_estimators=10)
    X_complete, y_complete = X.dropna(), y[X.notna().all(axis=1)]
    assert boosted.fit(X_complete, y_complete).score(X_complete, y_complete) > 0.7
