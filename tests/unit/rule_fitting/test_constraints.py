import numpy as np
import pytest

from sklearn_logic._rule_fitting.constraints import (
    ConfusionCounter,
    ConstraintChecker,
    RuleConstraints,
)
from sklearn_logic._rule_fitting.objective import (
    Candidate,
)
from sklearn_logic._utils.bitset import pack_bits


def test_count_covered_restricts_only_covered_weights(coverage):
    weight, y = np.arange(100.0), coverage.y
    is_covered, is_reachable = np.arange(100) % 2 == 0, np.arange(100) % 3 == 0
    counter = ConfusionCounter(
        coverage, coverage.y == 1, weight, pack_bits(is_reachable)
    )
    n, p = np.bincount(y, weight * is_covered * is_reachable)
    N, P = np.bincount(y, weight)
    assert counter.count_covered(pack_bits(is_covered)) == (p, n, P, N)


@pytest.mark.parametrize(
    ("constraints", "expected_indices"),
    [
        (RuleConstraints(min_precision=0.8), [0, 1]),
        (RuleConstraints(min_recall=0.3), [1, 2]),
        (RuleConstraints(min_significance=0.1), [1]),
        (RuleConstraints(pareto_layers=1), [0, 1]),
    ],
)
def test_filter_candidates_applies_each_constraint(
    coverage, constraints, expected_indices
):
    candidates = []
    for p, n in [(3, 0), (32, 8), (20, 20)]:
        mask = np.zeros(100, bool)
        mask[np.flatnonzero(coverage.y == 1)[:p]] = True
        mask[np.flatnonzero(coverage.y == 0)[:n]] = True
        candidates.append(Candidate(0.0, None, pack_bits(mask), 0.0, 1, mask.tobytes()))
    checker = ConstraintChecker(
        constraints, ConfusionCounter(coverage, coverage.y == 1, np.ones(100))
    )
    keys = [
        candidate.coverage_key for candidate in checker.filter_candidates(candidates)
    ]
    assert keys == [candidates[i].coverage_key for i in expected_indices]
