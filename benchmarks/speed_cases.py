"""The record of a speed benchmark case, and helpers that the groups share."""

from collections.abc import Callable
from functools import partial
from time import process_time
from typing import NamedTuple

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_logic import CARTRegressor, ID3Classifier, PrunedTreeClassifier

N_PREDICT_SAMPLES = 100_000


class Case(NamedTuple):
    """Two calls to compare. ``n_samples`` is the size of the training set."""

    name: str
    n_samples: int
    call: Callable[[], object]
    baseline_call: Callable[[], object]
    timer: Callable[[], float] = process_time


def make_estimator_pair(is_classification=True, **params):
    """Return this package's tree and scikit-learn's, with the same parameters."""
    params = {"ccp_alpha": 0.0, "random_state": 0} | params
    if is_classification:
        params = {"criterion": "gini"} | params
        estimator = ID3Classifier(branching="binary", **params)
        return estimator, DecisionTreeClassifier(**params)
    return CARTRegressor(**params), DecisionTreeRegressor(**params)


def make_default_tree(is_classification):
    return PrunedTreeClassifier() if is_classification else CARTRegressor()


def make_fit_case(name, estimators, X, y, *fit_args):
    calls = (partial(estimator.fit, X, y, *fit_args) for estimator in estimators)
    return Case(name, len(y), *calls)


def make_predict_case(name, estimators, X, y, X_test, method="predict"):
    models = (estimator.fit(X, y) for estimator in estimators)
    calls = (partial(getattr(model, method), X_test) for model in models)
    return Case(name, len(y), *calls)
