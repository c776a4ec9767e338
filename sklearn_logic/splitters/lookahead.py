"""Score a split by the best subtree of depth 2 that has it at the root."""

import numpy as np

from sklearn_logic._model.splits import THRESHOLD
from sklearn_logic._splitting.bisection import (
    CANDIDATE_DTYPE,
    LossBounds,
    select_next_batch,
)
from sklearn_logic._splitting.child_losses import ChildLossEvaluator
from sklearn_logic._splitting.records import MAX_LIGHTER_FRACTION
from sklearn_logic._utils.arrays import find_run_starts
from sklearn_logic.splitters._candidates import Found
from sklearn_logic.splitters._frontier import Frontier
from sklearn_logic.splitters._subsets import (
    enumerate_subset_splits,
    find_present_categories,
)
from sklearn_logic.splitters.base import Splitter

_MAX_BISECTIONS = 6
# Gains are compared as integer multiples of a resolution: this many node tolerances.
_TOLERANCE_FACTOR = 100
_MIN_RESOLUTION = 1e-300


class LookaheadSplitter(Splitter):
    """Select the split with the largest gain at depth 2; ``splitter="lookahead"``.

    A tie goes to the larger immediate gain, and the last depth is split greedily. The
    thresholds of a feature are searched by bisection with branch and bound. For the
    misclassification criterion with the default minimum leaf sizes, this is exact.
    Otherwise it is exact up to 64 distinct values; beyond that, it evaluates 63
    thresholds per feature and then refines around the best. For a feature with more
    than 8 categories, the only candidate is its greedy split.
    """

    is_random = False

    def split(self, frontier: Frontier, columns: np.ndarray) -> Found:
        if frontier.depth_left == 1:
            return frontier.search(columns)
        candidates, node_indices = enumerate_candidates(frontier, columns)
        if not len(node_indices):
            return Found.make_empty(len(frontier))
        return _select_best_candidates(frontier, columns, candidates, node_indices)


def enumerate_candidates(
    frontier: Frontier, feature_indices: np.ndarray
) -> tuple[Found, np.ndarray]:
    """Return the candidates, ordered by node and feature, and the node of each."""
    candidates, node_indices = frontier.every_cut(feature_indices)
    n_categories = frontier.sample.dataset.n_categories
    if not n_categories.any():
        return candidates, node_indices
    greedy = frontier.search_each(feature_indices)
    categorical = np.flatnonzero(greedy.splits.tests["kind"] > THRESHOLD)
    parts = [
        (candidates, node_indices),
        (greedy.take(categorical), categorical // feature_indices.shape[1]),
    ]
    if frontier.sample.constraints.max_branches == 0:
        parts += [
            _score_subsets(frontier, feature_indices, feature_idx, greedy)
            for feature_idx in np.flatnonzero(n_categories).tolist()
        ]
    candidates = Found.concatenate([part for part, _ in parts])
    node_indices = np.concatenate([part_nodes for _, part_nodes in parts])
    order = np.lexsort([candidates.splits.tests["feature_idx"], node_indices])
    return candidates.take(order), node_indices[order]


def _score_subsets(
    frontier: Frontier, feature_indices: np.ndarray, feature_idx: int, greedy: Found
) -> tuple[Found, np.ndarray]:
    """Return the valid subset splits on one feature, and the node of each."""
    is_allowed = (feature_indices == feature_idx).any(axis=1)
    bitmasks = np.where(is_allowed, find_present_categories(frontier, feature_idx), 0)
    n_categories = frontier.sample.dataset.n_categories[feature_idx]
    splits, node_indices = enumerate_subset_splits(bitmasks, feature_idx, n_categories)
    candidates = frontier.score(splits, node_indices)
    # Of a subset and its complement, keep the one that sends unseen categories to the
    # heavier child. A subset of only missing values has no listed complement.
    is_lighter = candidates.split_info["left_fraction"] <= MAX_LIGHTER_FRACTION
    is_canonical = is_lighter | (splits.tests["n_categories"] == 0)
    selected = np.flatnonzero(is_canonical & (candidates.gain > -np.inf))
    greedy_info = greedy.split_info[greedy.splits.tests["feature_idx"] == feature_idx]
    penalty = (greedy_info["gain"] - greedy_info["penalized_gain"]).max(initial=0)
    candidates.split_info["penalized_gain"] -= penalty
    return candidates.take(selected), node_indices[selected]


def _select_best_candidates(
    frontier: Frontier,
    feature_indices: np.ndarray,
    candidates: Found,
    node_indices: np.ndarray,
) -> Found:
    """Return the best candidate of each node, with the gain of its depth-2 subtree."""
    records = _make_records(frontier, candidates, node_indices)
    evaluator = ChildLossEvaluator(
        frontier.open_nodes, feature_indices, candidates.splits, candidates.split_info
    )
    batch = _find_greedy_candidates(records, len(frontier))
    split_nodes = node_indices[batch]
    incumbents = np.zeros(len(frontier), np.int64)
    incumbents[split_nodes] = batch
    bounds = _make_bounds(frontier, split_nodes, candidates.split_info["gain"][batch])
    active, buffer = np.arange(len(records)), np.empty(len(records), np.int64)
    n_bisections = 0
    while len(batch):
        evaluator.evaluate(records, batch)
        is_local = n_bisections >= _MAX_BISECTIONS and not bounds.counts_errors
        n_active, batch_size = select_next_batch(
            records, bounds, is_local, incumbents, active, buffer
        )
        active, batch = active[:n_active], buffer[:batch_size]
        n_bisections += 1
    best_indices = incumbents[split_nodes]
    best_splits, best = candidates.take(best_indices), records[best_indices]
    parent_loss = frontier.nodes["weighted_impurity"][split_nodes]
    gain = parent_loss - best["left_loss"] - best["right_loss"]
    best_splits.split_info["gain"] = gain
    best_splits.split_info["penalized_gain"] = gain - best["penalty"]
    return Found.make_empty(len(frontier)).replace_at(split_nodes, best_splits)


def _make_records(
    frontier: Frontier, candidates: Found, node_indices: np.ndarray
) -> np.ndarray:
    """Return an unevaluated `CANDIDATE_DTYPE` record for each candidate."""
    splits, nodes = candidates.splits.tests, frontier.nodes
    is_run_start = splits["kind"] != THRESHOLD
    for key in (node_indices, splits["feature_idx"], splits["missing"]):
        is_run_start[1:] |= key[1:] != key[:-1]
    resolution = np.maximum(nodes["tolerance"] * _TOLERANCE_FACTOR, _MIN_RESOLUTION)
    penalized_gain = candidates.penalized_gain
    records = np.zeros(len(node_indices), CANDIDATE_DTYPE)
    records["node_idx"], records["run_idx"] = node_indices, is_run_start.cumsum()
    records["resolution"] = resolution[node_indices]
    records["immediate_gain"] = np.rint(penalized_gain / records["resolution"])
    records["penalty"] = candidates.gain - penalized_gain
    records["left_fraction"] = candidates.split_info["left_fraction"]
    return records


def _find_greedy_candidates(records: np.ndarray, n_nodes: int) -> np.ndarray:
    """Return the index of the first largest immediate gain of each node."""
    node_indices, gain = records["node_idx"], records["immediate_gain"]
    max_gain = np.full(n_nodes, -np.inf)
    np.maximum.at(max_gain, node_indices, gain)
    indices = np.flatnonzero(gain == max_gain[node_indices])
    return indices[find_run_starts(node_indices[indices])]


def _make_bounds(
    frontier: Frontier, split_nodes: np.ndarray, greedy_gain: np.ndarray
) -> LossBounds:
    """Return the bounds, given the greedy gain of each of ``split_nodes``."""
    context, nodes = frontier.sample, frontier.nodes
    # A constraint can forbid a split on a set of samples but allow it on a superset,
    # and then the losses are not monotonic.
    is_monotonic = not context.constraints.restricts_splits
    # Categories, fractional samples and penalties make the greedy loss inexact.
    min_node_loss = np.zeros(len(nodes))
    if not (
        context.dataset.n_categories.any()
        or context.constraints.distribute
        or nodes["penalty_scale"].any()
    ):
        min_node_loss[split_nodes] = (
            nodes["weighted_impurity"][split_nodes] - greedy_gain
        )
    return LossBounds(
        is_monotonic,
        is_monotonic and context.criterion.counts_errors,
        nodes["weight"] * context.samples.targets.n_outputs,
        min_node_loss,
    )
