"""``monotonic_cst`` and ``max_total_conditions`` of both rule models."""

import numpy as np
import pytest
from sklearn.base import is_classifier

from sklearn_logic import RuleInductionClassifier, RuleInductionRegressor, refit_values

from _support.datasets import make_dataset_for_model
from _support.models import predict_mean

ESTIMATORS = [RuleInductionClassifier, RuleInductionRegressor]
OPTIONS = [
    {},
    {"ccp_alpha": 0.002, "max_rules": 12},
    {"family": "stump"},
    {"family": "syndrome", "max_rules": 5},
    {"search": "stochastic", "max_rules": 5},
    {"search": "genetic", "max_rules": 4},
    {"search": "tree", "max_rules": 5},
    {"search": "branch_and_bound", "max_rules": 4, "max_conditions": 2},
    {"validation_fraction": 0.3},
]


@pytest.mark.filterwarnings("ignore:Branch and bound used up")
@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(("seed", "options"), list(enumerate(OPTIONS)))
def test_predictions_are_monotonic_on_every_row(estimator, seed, options):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 4)).round(2)
    y = (
        X[:, 0]
        - X[:, 1]
        + 2 * np.sin(3 * X[:, 0])
        + X[:, 1] * X[:, 2]
        + rng.normal(size=500)
    )
    X[rng.random(X.shape) < 0.05] = np.nan
    model = estimator(monotonic_cst=[1, -1, 0, 0], random_state=seed, **options)
    y = y > 0 if is_classifier(model) else y
    assert model.fit(X, y).feature_importances_[:2].any()
    grid = np.linspace(-4, 4, 81)
    for fitted in model, refit_values(model, X, rng.permutation(y)):
        for feature_idx, direction in (0, 1), (1, -1):
            rows = X.repeat(len(grid), axis=0)
            rows[:, feature_idx] = np.tile(grid, len(X))
            predictions = predict_mean(fitted, rows).reshape(len(X), -1)
            assert (direction * np.diff(predictions) >= -1e-12).all()


@pytest.mark.parametrize(
    ("options", "n_classes", "message"),
    [
        ({"voting": "list"}, 2, "voting='list'"),
        ({"voting": "simple"}, 2, "voting='simple'"),
        ({"family": "ball"}, 2, "family='ball'"),
        ({"family": ["stump", "halfplane"]}, 2, "family="),
        ({}, 3, "monotonic_cst"),
    ],
)
def test_fit_raises_where_monotonicity_cannot_hold(options, n_classes, message):
    model = RuleInductionClassifier(monotonic_cst=[1], **options)
    with pytest.raises(ValueError, match=message):
        model.fit(np.arange(30)[:, None], np.arange(30) % n_classes)


@pytest.mark.parametrize("limit", [1, 4, 9])
@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (RuleInductionRegressor, {}),
        (RuleInductionRegressor, {"ccp_alpha": 0.0, "family": ["halfplane", "ball"]}),
        (RuleInductionClassifier, {}),
        (RuleInductionClassifier, {"ccp_alpha": 0.0, "family": "syndrome"}),
        (RuleInductionClassifier, {"ccp_alpha": 0.0, "voting": "simple"}),
        (
            RuleInductionClassifier,
            {"ccp_alpha": 0.0, "search": "tree", "voting": "list"},
        ),
    ],
)
def test_max_total_conditions_bounds_the_model(estimator, options, limit):
    model = estimator(max_total_conditions=limit, **options)
    assert 0 < model.fit(*make_dataset_for_model(model, 0)).n_conditions_ <= limit
