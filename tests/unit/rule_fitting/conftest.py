import numpy as np
import pytest

from sklearn_logic import RuleInductionClassifier
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._utils.parallel import ThreadPool
from sklearn_logic.estimators._fit_data import RawSamples, validate_fit_data


@pytest.fixture
def data():
    rng = np.random.RandomState(0)
    X = rng.normal(size=(100, 3))
    y = X[:, 0] + X[:, 1] + rng.normal(size=100) > 0
    return validate_fit_data(
        RuleInductionClassifier(), RawSamples(X, y), RawSamples(), ThreadPool()
    )


@pytest.fixture
def coverage(data):
    return Coverage(data.dataset, data.samples, None)
