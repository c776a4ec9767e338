"""Offer each node of a frontier a random subset of the features."""

from collections.abc import Callable

import numpy as np

from sklearn_logic._growth.feature_sampling import draw_for_each_node
from sklearn_logic._utils.bitset import make_full_bitset
from sklearn_logic.splitters import Found, Frontier


def split_with_feature_sampling(
    split: Callable[[Frontier, np.ndarray], Found],
    frontier: Frontier,
    max_features: int,
    is_oblivious: bool,
) -> Found:
    """Split each node on ``max_features`` random features, or more if those fail."""
    n_features = frontier.sample.dataset.n_features
    if max_features >= n_features:
        return split(frontier, np.arange(n_features)[None])
    features = np.empty((1 if is_oblivious else len(frontier), max_features), np.int64)
    bitset = make_full_bitset(n_features)
    draw_for_each_node(frontier.nodes, n_features, bitset, features)
    splits = split(frontier, features)
    unsplit_nodes = np.flatnonzero(splits.splits.tests["kind"] == 0)
    if len(unsplit_nodes) < (len(frontier) if is_oblivious else 1):
        return splits
    retried = split_with_feature_sampling(
        split, frontier.take(unsplit_nodes), 2 * max_features, is_oblivious
    )
    return splits.replace_at(unsplit_nodes, retried)
