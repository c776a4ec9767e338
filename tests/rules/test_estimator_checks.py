"""The rule models behave as scikit-learn estimators."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_transformer_get_feature_names_out_pandas,
    parametrize_with_checks,
)

from sklearn_logic import RuleInductionClassifier, RuleInductionRegressor

from _support.datasets import make_dataset

OPTIONS = {
    "family": ["conjunction", "stump", "syndrome", "halfplane", "ball"],
    "search": ["stochastic", "genetic", "branch_and_bound", "tree"],
    "voting": ["simple", "list"],
}


@pytest.mark.filterwarnings("ignore:Branch and bound used up")
@parametrize_with_checks(
    [
        RuleInductionClassifier(**{name: value})
        for name, values in OPTIONS.items()
        for value in values
    ]
    + [
        RuleInductionRegressor(),
        RuleInductionRegressor(family="halfplane", linear_terms=False),
        RuleInductionRegressor(family="syndrome", search="stochastic"),
    ],
)
def test_estimator_passes_sklearn_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        check_dataframe_column_names_consistency,
        check_transformer_get_feature_names_out_pandas,
    ],
)
@pytest.mark.parametrize("cls", [RuleInductionClassifier, RuleInductionRegressor])
def test_estimator_passes_feature_name_checks(cls, check):
    check(cls.__name__, cls())


def test_grid_search_tunes_g0_and_ccp_alpha():
    X, y = make_dataset(0, 400, missing_rate=0.05)
    grid = {"g0": [0.0, 2.0], "ccp_alpha": [0.01, 2.0]}  # 2.0 prunes all rules.
    search = GridSearchCV(RuleInductionClassifier(), grid, cv=3).fit(X, y)
    assert search.best_params_ == {"g0": 0.0, "ccp_alpha": 0.01}


@pytest.mark.parametrize(("alpha", "min_score"), [("auto", 0.75), (2.0, 0.5)])
def test_transform_output_trains_logistic_regression(alpha, min_score):
    X, y = make_dataset(0, 1000, missing_rate=0.05)
    rules = RuleInductionClassifier(ccp_alpha=alpha)
    pipeline = make_pipeline(rules, LogisticRegression()).fit(X, y)
    assert pipeline.score(X, y) >= min_score
    assert len(rules.get_feature_names_out()) == pipeline[-1].n_features_in_
