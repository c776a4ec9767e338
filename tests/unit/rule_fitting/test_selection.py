import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_logic import RuleInductionClassifier
from sklearn_logic._model.decision import Decision
from sklearn_logic._model_selection.splits import ValidationSplitter
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.pipeline import make_inducer
from sklearn_logic._rule_fitting.selection import select_n_rounds
from sklearn_logic._utils.parallel import ThreadPool
from sklearn_logic.estimators._fit_data import RawSamples, validate_fit_data


def run_selection(n_splits):
    """Select the rounds for a target that one condition determines."""
    X = np.random.RandomState(0).randint(4, size=(80, 4)).astype(float)
    estimator = RuleInductionClassifier(voting="list")
    data = validate_fit_data(
        estimator, RawSamples(X, X[:, 0] > 1), RawSamples(), ThreadPool()
    )
    coverage = Coverage(data.dataset, data.samples, None)
    inducer = make_inducer(data, coverage, None, estimator._make_config(data))
    splits = ValidationSplitter(2).get_cv_splits(data, 1000)[:n_splits]
    return select_n_rounds(inducer, splits, data.n_observations, Decision())


def test_select_n_rounds_finds_single_rule():
    n_rounds, path, checkpoint, *_ = run_selection(n_splits=2)
    assert n_rounds == len(checkpoint.rules) == 1
    assert_array_equal(path.n_conditions[:2], [0, 1])
    assert path.validation_loss[0] == pytest.approx(np.log(2), abs=0.05)
    assert path.validation_loss[1] < 0.1


def test_select_n_rounds_returns_zero_without_splits():
    assert run_selection(n_splits=0)[:2] == (0, None)
