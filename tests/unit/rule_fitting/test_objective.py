import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_logic._model.conditions import IntervalCondition
from sklearn_logic._rule_fitting.histograms.features import BinnedFeatures
from sklearn_logic._rule_fitting.objective import (
    RuleObjective,
    ScoringParams,
)
from sklearn_logic.criteria._rule_metrics import RuleMetric
from sklearn_logic.rules._predicates import AtLeast


@pytest.fixture
def objective(data, coverage):
    sample_stats = np.column_stack([np.ones(100), coverage.y == 1])
    scoring = ScoringParams(RuleMetric.BOOSTING, 0.5, 0.0, 2, np.zeros(3, np.int8))
    return RuleObjective(
        coverage, BinnedFeatures(data), 1, coverage.y == 1, sample_stats, scoring
    )


def make_conjunction(*feature_indices):
    conditions = tuple(IntervalCondition(i, low=0.0) for i in feature_indices)
    return AtLeast(conditions, len(conditions))


def test_score_predicate_applies_both_penalties(coverage, objective):
    objective.condition_rules.threshold_penalties[:] = 0.1, 0.2, 0.3
    mask = (coverage.get_feature_values(0) > 0) & (coverage.get_feature_values(1) > 0)
    n, p = np.bincount(coverage.y[mask], minlength=2)
    candidate = objective.score_predicate(make_conjunction(0, 1))
    assert candidate.score == pytest.approx(p**0.5 - n**0.5)
    assert candidate.penalized_score == pytest.approx((candidate.score - 0.3) / 2**0.5)


def test_rank_predicates_drops_duplicates_and_long_predicates(objective):
    predicates = [
        make_conjunction(0, 0),
        None,
        make_conjunction(0, 1, 2),
        make_conjunction(0),
    ]
    candidates = objective.rank_predicates(predicates)
    assert [candidate.predicate for candidate in candidates] == [make_conjunction(0)]


def test_apply_length_penalty_lowers_scores_of_either_sign(objective):
    assert_allclose(
        objective.scoring.apply_length_penalty(np.array([6.0, -6.0]), 4), [3, -12]
    )
