"""Select among the best splits of the features by gain ratio, as C4.5 does."""

import numpy as np

from sklearn_logic._model.splits import LEAF, MULTIWAY
from sklearn_logic._utils.jit import inline, kernel, subroutine


@subroutine
def select_by_gain_ratio(
    splits: np.ndarray, split_info: np.ndarray, tolerance: float
) -> int:
    """Return the first best gain ratio among the splits with at least average gain.

    ``splits`` and ``split_info`` have shape (n_features,). If all are leaves, return 0.
    """
    gain_sum, n_valid = 0.0, 0
    for i in range(len(splits)):
        if splits[i]["kind"] != LEAF:
            gain_sum, n_valid = gain_sum + split_info[i]["penalized_gain"], n_valid + 1
    min_gain = gain_sum / max(n_valid, 1) - tolerance
    best_idx, best_ratio = 0, -np.inf
    for i in range(len(splits)):
        gain = split_info[i]["penalized_gain"]
        if splits[i]["kind"] != LEAF and gain >= min_gain:
            entropy = _compute_split_entropy(splits[i], split_info[i])
            if gain > best_ratio * entropy + tolerance:
                best_idx, best_ratio = i, gain / entropy
    return best_idx


@inline
def _compute_split_entropy(split: np.void, split_info: np.void) -> float:
    """Return the entropy of the branch weights, in nats."""
    if split["kind"] == MULTIWAY:
        return split_info["branch_entropy"]
    left, right = split_info["left_fraction"], 1 - split_info["left_fraction"]
    return -left * np.log(left) - right * np.log(right)


@kernel
def select_for_each_node(
    splits: np.ndarray, split_info: np.ndarray, nodes: np.ndarray, out: np.ndarray
) -> None:
    """Write each node's selection to ``out``, given equally many splits per node."""
    n_features = len(splits) // len(nodes)
    for node_idx in range(len(nodes)):
        start, stop = node_idx * n_features, (node_idx + 1) * n_features
        out[node_idx] = start + select_by_gain_ratio(
            splits[start:stop], split_info[start:stop], nodes[node_idx]["tolerance"]
        )
