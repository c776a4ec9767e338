"""Voting schemes, checked sample by sample on every firing pattern of three rules."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from sklearn_logic.rules._voting import (
    VOTINGS,
    predict_proba_list,
    predict_proba_simple,
    predict_proba_weighted,
)

PATTERNS = np.array(list(product([False, True], repeat=3)))
RULE_MASKS = PATTERNS.T.copy()
DEFAULT = np.array([0.25, 0.75])


def test_predict_proba_weighted_is_multinomial_logistic_model():
    votes = np.array([[1.5, 0], [0, 0.5], [2, 0]])
    proba = predict_proba_weighted(votes, DEFAULT, RULE_MASKS, 8)
    assert_allclose(proba, softmax(PATTERNS @ votes + DEFAULT, axis=1))


def test_predict_proba_weighted_ties_despite_rounding_error():
    votes = np.array([[0.1, 0], [0.2, 0], [0, 0.3]]) * 11
    proba = predict_proba_weighted(votes, np.zeros(2), RULE_MASKS, 8)
    assert_array_equal(proba[-1], [0.5, 0.5])


def test_predict_proba_simple_uses_fraction_of_class_rules():
    votes = np.array([[3.0, 0], [3, 0], [0, 3]])
    fractions = np.column_stack([PATTERNS[:, :2].mean(axis=1), PATTERNS[:, 2]])
    proba = predict_proba_simple(votes, DEFAULT, RULE_MASKS, 8)
    assert_array_equal(proba[0], DEFAULT)
    assert_allclose(proba[1:], softmax(3 * fractions[1:], axis=1))


def test_predict_proba_list_uses_first_rule():
    votes = np.array([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]])
    expected = [votes[fired][0] if fired.any() else DEFAULT for fired in PATTERNS]
    assert_array_equal(predict_proba_list(votes, DEFAULT, RULE_MASKS, 8), expected)


@pytest.mark.parametrize("name", VOTINGS)
def test_prediction_without_rules_comes_from_default(name):
    voting = VOTINGS[name]
    expected = softmax(DEFAULT) if name == "weighted" else DEFAULT
    assert_allclose(voting.predict(np.empty((0, 2)), DEFAULT, [], 1), [expected])
