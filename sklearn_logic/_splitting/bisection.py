"""Branch and bound by bisection over the candidate splits of the lookahead search.

The *loss* of a child is its weighted impurity after its own best split. A *run* is the
ascending thresholds of one node, feature and branch of missing values. Along a run the
left loss cannot decrease and the right loss cannot increase, so evaluated candidates
give lower bounds for the *interval* of pending candidates between them.
"""

from typing import NamedTuple

import numpy as np

from sklearn_logic._utils.jit import inline, kernel

CANDIDATE_DTYPE = np.dtype(
    [
        ("node_idx", "i8"),
        ("run_idx", "i8"),
        ("resolution", "f8"),  # Losses are compared as integer multiples of this.
        ("immediate_gain", "f8"),  # In multiples of the resolution; breaks ties.
        ("penalty", "f8"),
        ("left_fraction", "f8"),  # Of the weight.
        ("left_loss", "f8"),
        ("right_loss", "f8"),
        ("is_evaluated", "?"),
    ],
    align=True,
)

NO_CANDIDATE = -1


class LossBounds(NamedTuple):
    """What is known about the losses before any candidate is evaluated.

    Attributes
    ----------
    is_monotonic : bool
        Whether the losses are monotonic along a run.
    counts_errors : bool
        Whether, in addition, removing samples reduces a loss by at most their weight.
    node_weight : ndarray of shape (n_nodes,)
        The weight of each node, summed over outputs.
    min_node_loss : ndarray of shape (n_nodes,)
        A lower bound on the loss of a child with all the samples of its node.
    """

    is_monotonic: bool
    counts_errors: bool
    node_weight: np.ndarray
    min_node_loss: np.ndarray


@kernel
def select_next_batch(
    candidates: np.ndarray,
    bounds: LossBounds,
    is_local: bool,
    incumbents: np.ndarray,
    active: np.ndarray,
    batch: np.ndarray,
) -> tuple[int, int]:
    """Update ``incumbents``, discard by bound, and select each interval's midpoint.

    The last three arrays hold indices into ``candidates``. ``incumbents`` has the best
    evaluated candidate of each node. ``active`` has the evaluated and the pending ones
    in ascending order, and is compacted in place. If ``is_local``, only the intervals
    adjacent to an incumbent are kept. Return the used lengths of ``active`` and of the
    output ``batch``.
    """
    for candidate_idx in active:
        candidate = candidates[candidate_idx]
        if candidate["is_evaluated"]:
            loss = candidate["left_loss"] + candidate["right_loss"]
            incumbent = incumbents[candidate["node_idx"]]
            if _outranks(candidates, candidate_idx, loss, incumbent):
                incumbents[candidate["node_idx"]] = candidate_idx
    start = n_active = batch_size = 0
    while start < len(active):
        first = candidates[active[start]]
        if first["is_evaluated"]:
            active[n_active] = active[start]
            start, n_active = start + 1, n_active + 1
            continue
        below = _get_run_member(candidates, active[:n_active], n_active - 1, first)
        stop, above = start, active[start]
        while above != NO_CANDIDATE and not candidates[above]["is_evaluated"]:
            stop += 1
            above = _get_run_member(candidates, active, stop, first)
        incumbent, interval_start = incumbents[first["node_idx"]], n_active
        if not is_local or incumbent in (below, above):
            for candidate_idx in active[start:stop]:
                bound = _bound_loss(candidates, bounds, candidate_idx, below, above)
                if _outranks(candidates, candidate_idx, bound, incumbent):
                    active[n_active] = candidate_idx
                    n_active += 1
        if n_active > interval_start:
            batch[batch_size] = active[(interval_start + n_active) // 2]
            batch_size += 1
        start = stop
    return n_active, batch_size


@inline
def _get_run_member(
    candidates: np.ndarray, active: np.ndarray, position: int, member: np.void
) -> int:
    """Return ``active[position]`` if it is in the run of ``member``."""
    if not 0 <= position < len(active):
        return NO_CANDIDATE
    is_same_run = candidates[active[position]]["run_idx"] == member["run_idx"]
    return active[position] if is_same_run else NO_CANDIDATE


@inline
def _bound_loss(
    candidates: np.ndarray,
    bounds: LossBounds,
    candidate_idx: int,
    below: int,
    above: int,
) -> float:
    """Return a lower bound on a candidate's loss, from its evaluated neighbors."""
    if not bounds.is_monotonic:
        return 0.0
    left = candidates[below]["left_loss"] if below != NO_CANDIDATE else 0.0
    right = candidates[above]["right_loss"] if above != NO_CANDIDATE else 0.0
    if bounds.counts_errors:
        node_idx = candidates[candidate_idx]["node_idx"]
        fraction = candidates[candidate_idx]["left_fraction"]
        weight, node_loss = bounds.node_weight[node_idx], bounds.min_node_loss[node_idx]
        left = max(left, node_loss - weight * (1 - fraction))
        right = max(right, node_loss - weight * fraction)
        if above != NO_CANDIDATE:
            removed_weight = weight * (candidates[above]["left_fraction"] - fraction)
            left = max(left, candidates[above]["left_loss"] - removed_weight)
        if below != NO_CANDIDATE:
            removed_weight = weight * (fraction - candidates[below]["left_fraction"])
            right = max(right, candidates[below]["right_loss"] - removed_weight)
    return left + right


@inline
def _outranks(
    candidates: np.ndarray, candidate_idx: int, loss: float, incumbent_idx: int
) -> bool:
    """Test whether a candidate with ``loss`` is better than an evaluated one.

    A tie goes to the larger immediate gain, and then to the lower index.
    """
    candidate, incumbent = candidates[candidate_idx], candidates[incumbent_idx]
    loss = _quantize_loss(candidate, loss)
    best_loss = _quantize_loss(
        incumbent, incumbent["left_loss"] + incumbent["right_loss"]
    )
    if loss != best_loss:
        return loss < best_loss
    if candidate["immediate_gain"] != incumbent["immediate_gain"]:
        return candidate["immediate_gain"] > incumbent["immediate_gain"]
    return candidate_idx < incumbent_idx


@inline
def _quantize_loss(candidate: np.void, loss: float) -> float:
    return np.rint((loss + candidate["penalty"]) / candidate["resolution"])
