"""Inspection and comparison of fitted models."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier

from sklearn_logic import (
    CARTRegressor,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    RuleInductionRegressor,
)

# These instances are shared between tests: clone one before fitting it.
DEFAULT_MODELS = [
    PrunedTreeClassifier(),
    CARTRegressor(),
    RuleInductionClassifier(),
    RuleInductionRegressor(),
]
parametrize_default_models = pytest.mark.parametrize("model", DEFAULT_MODELS, ids=repr)


def format_model_id(model):
    """Return the repr of a model on one line, for use as a test id."""
    return " ".join(repr(model).split())


def get_model_size(model):
    """Return the number of leaves of a tree, or of conditions of a rule set."""
    return model.get_n_leaves() if hasattr(model, "tree_") else model.n_conditions_


def predict_values(model, X):
    """Return a classifier's probabilities or a regressor's predictions."""
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def predict_mean(model, X):
    """Return the expected value of the target, which is 0 or 1 for a classifier."""
    return model.predict_proba(X)[:, 1] if is_classifier(model) else model.predict(X)


def assert_same_splits(first, second):
    for name in ("parent", "feature", "threshold"):
        assert_array_equal(getattr(first.tree_, name), getattr(second.tree_, name))


def assert_same_model(first, second, X):
    assert_same_splits(first, second)
    assert_array_equal(first.apply(X), second.apply(X))
    assert_allclose(
        predict_values(first, X), predict_values(second, X), rtol=1e-9, atol=1e-12
    )
