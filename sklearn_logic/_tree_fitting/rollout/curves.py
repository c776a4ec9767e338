"""The best prunings of greedy subtrees, and the division of a limit among them.

The *curve* of a subtree has at index k the largest total net gain of a pruning with at
most k splits. It starts at 0 and never decreases.
"""

import numpy as np

from sklearn_logic._utils.jit import kernel, unsigned
from sklearn_logic.tree._traversal import sum_over_subtrees


def compute_curves(
    parent: np.ndarray, net_gain: np.ndarray, n_roots: int, max_splits: int
) -> np.ndarray:
    """Return the curves of a forest of binary trees, of shape (n_roots, length).

    The roots come first in ``parent``, and ``net_gain`` is ignored at the leaves.
    """
    is_split = np.bincount(parent[n_roots:], minlength=len(parent)) > 0
    n_splits = sum_over_subtrees(np.append(-1, parent + 1), np.append(0, is_split))[1:]
    capacities = n_splits.clip(max=max_splits).astype(np.int64) + 1
    starts, lengths = capacities.cumsum() - capacities, np.ones(len(parent), np.int64)
    storage = np.zeros(capacities.sum())
    _merge_curves(
        parent, net_gain, starts, capacities, np.full(len(parent), -1), lengths, storage
    )
    last_indices = lengths[:n_roots, None] - 1
    indices = np.minimum(np.arange(last_indices.max() + 1), last_indices)
    return storage[starts[:n_roots, None] + indices]


@kernel
def _merge_curves(
    parent: np.ndarray,
    net_gain: np.ndarray,
    starts: np.ndarray,
    capacities: np.ndarray,
    right_child: np.ndarray,
    lengths: np.ndarray,
    storage: np.ndarray,
) -> None:
    """Write each curve to its range of ``storage``, which starts as zeros, bottom-up.

    The other arrays have shape (n_nodes,); ``right_child`` starts as -1 and ``lengths``
    as 1. A curve ends where it stops increasing.
    """
    for left_idx in range(len(parent) - 1, -1, -1):
        node_idx = parent[left_idx]
        if node_idx < 0:
            continue
        right_idx = right_child[node_idx]
        if right_idx < 0:
            right_child[node_idx] = left_idx
            continue
        left, right = storage[starts[left_idx] :], storage[starts[right_idx] :]
        curve = storage[starts[node_idx] : starts[node_idx] + capacities[node_idx]]
        for i in range(min(lengths[left_idx], len(curve) - 1)):
            for j in range(min(lengths[right_idx], len(curve) - 1 - i)):
                k = unsigned(i + j + 1)
                curve[k] = max(curve[k], net_gain[node_idx] + left[i] + right[j])
        for k in range(1, len(curve)):
            if curve[k] > curve[k - 1]:
                lengths[node_idx] = k + 1
            else:
                curve[k] = curve[k - 1]


def allocate_splits(
    curves: np.ndarray, max_splits: int, tolerance: float
) -> np.ndarray:
    """Return how many splits each curve gets, for the largest sum within the limit.

    A further split must gain more than ``tolerance``.
    """
    curves = curves - tolerance * np.arange(curves.shape[1])
    allocation = curves.argmax(axis=1)
    if allocation.sum() <= max_splits:
        return allocation
    # Dynamic programming: totals[k] is the best sum so far with at most k splits.
    totals, choices = np.zeros(max_splits + 1), []
    for curve, max_useful in zip(curves, allocation, strict=True):
        remainders = np.arange(max_splits + 1) - np.arange(max_useful + 1)[:, None]
        options = totals[remainders.clip(0)] + curve[: max_useful + 1, None]
        options[remainders < 0] = -np.inf
        choices.append((options >= options.max(axis=0) - tolerance).argmax(axis=0))
        totals = options.max(axis=0)
    for curve_idx in reversed(range(len(curves))):
        allocation[curve_idx] = choices[curve_idx][max_splits]
        max_splits -= allocation[curve_idx]
    return allocation
