import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_logic import RuleInductionClassifier
from sklearn_logic._model.conditions import IntervalCondition
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._utils.bitset import unpack_bits
from sklearn_logic._utils.parallel import ThreadPool
from sklearn_logic.estimators._fit_data import RawSamples, validate_fit_data


@pytest.mark.parametrize("min_satisfied", range(5))
def test_compute_m_of_n_matches_counting(coverage, min_satisfied):
    conditions = [IntervalCondition(i, low=0.0) for i in range(3)]
    n_satisfied = sum(coverage.get_feature_values(i) > 0 for i in range(3))
    bitset = coverage.compute_m_of_n(conditions, min_satisfied)
    assert_array_equal(unpack_bits(bitset, 100), n_satisfied >= min_satisfied)


def test_get_split_weights_never_trains_on_x_val():
    X, y = np.arange(6.0)[:, None], np.arange(6) % 2
    data = validate_fit_data(
        RuleInductionClassifier(),
        RawSamples(X[:4], y[:4]),
        RawSamples(X[4:], y[4:]),
        ThreadPool(),
    )
    coverage = Coverage(data.dataset, data.samples, data.validation_samples)
    train_weight, validation_weight = coverage.get_split_weights(None)
    is_validation = coverage.get_feature_values(0) >= 4
    assert_array_equal(train_weight, ~is_validation)
    assert_array_equal(validation_weight, is_validation)
