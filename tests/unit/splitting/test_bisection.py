"""Branch and bound over one run of candidates with known losses."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_logic._splitting.bisection import (
    CANDIDATE_DTYPE,
    LossBounds,
    select_next_batch,
)

N_CANDIDATES = 199
NODE_WEIGHT = N_CANDIDATES + 1.0


def make_run(seed):
    """Return candidates between unit weights, and the loss of the whole node."""
    rng = np.random.default_rng(seed)
    increments = rng.random(N_CANDIDATES + 1) < 0.3
    left_loss = increments.cumsum()
    right_loss = rng.permutation(increments).cumsum()
    candidates = np.zeros(N_CANDIDATES, CANDIDATE_DTYPE)
    candidates["resolution"] = 1e-6
    candidates["immediate_gain"] = rng.integers(3, size=N_CANDIDATES)
    candidates["left_fraction"] = np.arange(1, N_CANDIDATES + 1) / NODE_WEIGHT
    candidates["left_loss"] = left_loss[:-1]
    candidates["right_loss"] = right_loss[:-1][::-1]
    return candidates, float(increments.sum())


def make_bounds(node_loss, is_monotonic=True, counts_errors=False):
    return LossBounds(
        is_monotonic, counts_errors, np.array([NODE_WEIGHT]), np.array([node_loss])
    )


def search_run(candidates, bounds):
    """Bisect from the first candidate until none is pending; return the incumbent."""
    incumbents, buffer = np.zeros(1, np.int64), np.empty(N_CANDIDATES, np.int64)
    active, batch = np.arange(N_CANDIDATES), [0]
    while len(batch):
        candidates["is_evaluated"][batch] = True
        n_active, batch_size = select_next_batch(
            candidates, bounds, False, incumbents, active, buffer
        )
        active, batch = active[:n_active], buffer[:batch_size]
    return incumbents[0]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("counts_errors", [False, True])
def test_bounds_skip_candidates_but_keep_the_best(seed, counts_errors):
    candidates, node_loss = make_run(seed)
    loss = candidates["left_loss"] + candidates["right_loss"]
    expected = np.lexsort([-candidates["immediate_gain"], loss])[0]
    bounds = make_bounds(node_loss, counts_errors=counts_errors)
    assert search_run(candidates, bounds) == expected
    assert candidates["is_evaluated"].sum() < N_CANDIDATES / 2


def test_losses_that_are_not_monotonic_are_all_evaluated():
    candidates, node_loss = make_run(0)
    search_run(candidates, make_bounds(node_loss, is_monotonic=False))
    assert candidates["is_evaluated"].all()


def test_local_search_keeps_only_intervals_adjacent_to_the_incumbent():
    candidates, node_loss = make_run(0)
    candidates["is_evaluated"][[10, 20, 30, 40]] = True
    candidates["left_loss"][30] = candidates["right_loss"][30] = 1
    bounds, incumbents = make_bounds(node_loss, is_monotonic=False), np.array([10])
    active, batch = np.arange(N_CANDIDATES), np.empty(N_CANDIDATES, np.int64)
    n_active, batch_size = select_next_batch(
        candidates, bounds, True, incumbents, active, batch
    )
    assert_array_equal(incumbents, [30])
    assert_array_equal(active[:n_active], [10, *range(20, 41)])
    assert_array_equal(batch[:batch_size], [25, 35])
