"""Input that exceeds a size limit raises an error that states the limit."""

import numpy as np
import pytest

import sklearn_logic
from sklearn_logic import ID3Classifier, PrunedTreeClassifier, RuleInductionClassifier
from sklearn_logic._utils import size_limits

AUTO_TUNED_CLASSIFIERS = [PrunedTreeClassifier, RuleInductionClassifier]


@pytest.mark.parametrize("estimator", [ID3Classifier, *AUTO_TUNED_CLASSIFIERS])
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.arange(50_000), "the limit is 2,000"),
        (np.linspace(0, 1, 50_000), "continuous"),
    ],
)
def test_fit_raises_on_too_many_classes_or_continuous_target(estimator, y, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(y[:, None], y)


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (ID3Classifier(), np.arange(300.0)[:, None], "Nodes times classes"),
        (
            ID3Classifier(categorical_features=[0]),
            np.arange(300)[:, None],
            "Categories times",
        ),
        (RuleInductionClassifier(), np.arange(300.0)[:, None], "Samples times classes"),
    ],
)
def test_fit_raises_above_max_array_size(model, X, message, monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_ARRAY_SIZE", 5000)
    with pytest.raises(ValueError, match=f"{message}.* the limit is 5,000"):
        model.fit(X, np.arange(300) % 50)


@pytest.mark.parametrize("estimator", AUTO_TUNED_CLASSIFIERS)
def test_fit_raises_on_too_many_samples_before_reading_them(estimator):
    y = np.broadcast_to(np.int8(0), 2**30 + 1)
    with pytest.raises(ValueError, match="rows; the limit is 1,073,741,824"):
        estimator().fit(y[:, None], y)


def test_from_json_raises_on_recursion_limit():
    with pytest.raises(ValueError, match="limit on recursion"):
        sklearn_logic.from_json("[" * 10**7)
