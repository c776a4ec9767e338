import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

from sklearn_logic._model.conditions import IntervalCondition
from sklearn_logic._model.decision import Decision
from sklearn_logic._rule_fitting.builder import build_rule_set
from sklearn_logic._rule_fitting.ensembles import ENSEMBLES
from sklearn_logic._rule_fitting.ensembles.base import CoveredRule
from sklearn_logic._rule_fitting.families.logical import ConjunctionFamily
from sklearn_logic.rules._predicates import AtLeast

CLASS_VOTINGS = ["weighted", "simple", "list"]


def make_rule(coverage, condition, label):
    predicate = AtLeast((condition,), 1)
    return CoveredRule(
        predicate, coverage.compute_coverage(predicate), label, ConjunctionFamily()
    )


def make_ensemble(coverage, voting):
    ensemble = ENSEMBLES[voting](coverage, np.ones(100), 1.0)
    ensemble = ensemble.add_rule(make_rule(coverage, IntervalCondition(0, low=0.0), 1))
    return ensemble.add_rule(make_rule(coverage, IntervalCondition(1, high=0.0), 0))


@pytest.mark.parametrize("voting", CLASS_VOTINGS)
def test_training_loss_matches_log_loss_of_rule_set(coverage, voting):
    ensemble = make_ensemble(coverage, voting).finalize(Decision())
    proba = build_rule_set(
        ensemble, voting, Decision(), drops_unused_rules=False
    ).predict_values(coverage.samples.matrix)
    expected = log_loss(
        coverage.y, proba[coverage.samples.sample_indices], normalize=False
    )
    # The weights of a rule set are rounded to 3 decimals.
    tolerance = 0.005 if voting == "weighted" else None
    assert ensemble.training_loss == pytest.approx(expected, abs=tolerance)
    assert ensemble.training_loss < ensemble.prior_loss


@pytest.mark.parametrize("voting", CLASS_VOTINGS)
def test_add_rule_leaves_original_unchanged(coverage, voting):
    ensemble = make_ensemble(coverage, voting)
    proba, votes = ensemble.get_proba(1).copy(), ensemble.votes.copy()
    ensemble.add_rule(make_rule(coverage, IntervalCondition(1, low=1.0), 1))
    assert_array_equal(ensemble.get_proba(1), proba)
    assert_array_equal(ensemble.votes, votes)


def test_logistic_remove_rule_matches_fit_without_it(coverage):
    ensemble = make_ensemble(coverage, "weighted")
    empty = ENSEMBLES["weighted"](coverage, np.ones(100), 1.0)
    expected = empty.add_rule(ensemble.rules[1]).finalize(Decision())
    assert_allclose(
        ensemble.remove_rule(0).finalize(Decision()).votes, expected.votes, atol=2e-3
    )


def test_majority_vote_predicts_prior_for_uncovered_samples(coverage):
    is_uncovered = (coverage.get_feature_values(0) <= 0) & (
        coverage.get_feature_values(1) > 0
    )
    proba = make_ensemble(coverage, "simple").get_proba(1)
    assert_allclose(proba[is_uncovered], coverage.y.mean())


def test_decision_list_votes_exclude_samples_of_earlier_rules(coverage):
    mask = (coverage.get_feature_values(0) <= 0) & (coverage.get_feature_values(1) <= 0)
    expected = (coverage.y[mask].sum() + coverage.y.mean()) / (mask.sum() + 1)
    assert make_ensemble(coverage, "list").votes[1, 1] == pytest.approx(expected)
