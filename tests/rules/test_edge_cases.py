"""RuleInductionClassifier on extreme values, duplicates and invalid input."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_logic import RuleInductionClassifier

from _support.datasets import make_dataset

X, y = make_dataset(0, 3000)
TRAIN, TEST = (X[:600], y[:600]), (X[600:], y[600:])


@pytest.mark.parametrize(
    "pair",
    [
        (0, 1e-7),
        (2**24, 2**24 + 1),
        (1e308, 1.7e308),
        (1, np.nextafter(1, 2)),
        (0, np.nan),
    ],
)
def test_fit_separates_any_two_distinct_values(pair):
    values, labels = np.repeat(pair, 20)[:, None], np.repeat([0, 1], 20)
    assert RuleInductionClassifier().fit(values, labels).score(values, labels) == 1


def test_random_categorical_feature_barely_lowers_accuracy():
    changes = []
    for seed in range(
        4
    ):  # Any new column changes the folds, and so one score by chance.
        X, y = make_dataset(seed, 3000)
        noise = np.random.default_rng(seed).integers(500, size=3000).astype(str)
        scores = []
        for frame in X, X.assign(noise=noise):
            model = RuleInductionClassifier().fit(frame[:1500], y[:1500])
            scores.append(model.score(frame[1500:], y[1500:]))
        assert model.feature_importances_[-1] == 0
        changes.append(scores[1] - scores[0])
    assert np.mean(changes) > -0.01


def test_fit_handles_many_categories_and_classes():
    codes = np.arange(3000) % 100
    frame = pd.DataFrame({"x": codes.astype(str)})
    assert RuleInductionClassifier().fit(frame, codes % 5).score(frame, codes % 5) == 1


def test_fit_ignores_identifier_feature_with_warning():
    with pytest.warns(UserWarning, match="'id'") as caught:
        model = RuleInductionClassifier().fit(
            TRAIN[0].assign(id=[f"n{i}" for i in range(600)]), TRAIN[1]
        )
    assert model.feature_importances_[-1] == 0
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "duplication", ["twice", "uniform weight", "oversampled", "class weight"]
)
def test_duplicates_and_weights_do_not_inflate_rule_set(duplication):
    indices, weight = np.arange(600), None
    if duplication in ("twice", "oversampled"):
        indices = indices.repeat(2 if duplication == "twice" else 1 + 2 * TRAIN[1])
    else:
        weight = (
            np.full(600, 1000) if duplication == "uniform weight" else 1 + 9 * TRAIN[1]
        )
    baseline = RuleInductionClassifier().fit(*TRAIN)
    model = RuleInductionClassifier().fit(X.iloc[indices], y[indices], weight)
    assert model.n_conditions_ <= 2 * baseline.n_conditions_
    if duplication in ("twice", "uniform weight"):
        assert model.score(*TEST) == pytest.approx(baseline.score(*TEST), abs=0.01)


def test_fit_learns_repeated_boolean_samples_exactly():
    a, b, c = features = np.indices([2] * 3).reshape(3, -1).repeat(40, axis=1)
    X, y = features.T, a & (c | 1 - b)
    assert RuleInductionClassifier().fit(X, y).score(X, y) == 1


def test_predict_proba_distinguishes_high_risk_subgroup():
    group = np.arange(3000) < 300
    is_positive = np.random.default_rng(1).random(3000) < np.where(group, 0.2, 0.01)
    X_group = X.assign(group=group)
    proba = RuleInductionClassifier().fit(X_group, is_positive).predict_proba(X_group)
    assert proba[group, 1].mean() > 0.12 > 0.03 > proba[~group, 1].mean()


def test_tied_features_resolve_to_first():
    model = RuleInductionClassifier().fit(TRAIN[0].assign(copy=X["number0"]), TRAIN[1])
    assert model.feature_importances_[0] > model.feature_importances_[-1] == 0


@pytest.mark.parametrize("labels", [["b", "a", "c"], [True, False, True], [7, 70, -3]])
def test_predict_preserves_label_dtype(labels):
    y_train = np.array(labels)[np.append(y[:199], 2)]  # Class 2 has one sample.
    model = RuleInductionClassifier().fit(X[:200], y_train)
    assert model.predict(X).dtype == y_train.dtype
    assert_array_equal(
        model.predict(X), model.classes_[model.predict_proba(X).argmax(1)]
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"y": np.where(y, np.nan, 1)}, "y contains NaN"),
        ({"sample_weight": y - 1.0}, "sample_weight"),
        ({"sample_weight": 0 * y}, "sample_weight"),
        ({"X": X.assign(few1=np.inf)}, "few1"),
    ],
)
def test_fit_error_names_invalid_argument(overrides, message):
    with pytest.raises(ValueError, match=message):
        RuleInductionClassifier().fit(**{"X": X, "y": y} | overrides)
