"""Keep the splits that best-first growth would make, for ``max_leaf_nodes``."""

import heapq

import numpy as np

from sklearn_logic.tree.structure import Tree

_GAIN_DECIMALS = 13  # Of the root's cost; a tie then goes to the first node.
_MIN_COST = 1e-300


def find_best_first_leaves(
    tree: Tree, gain: np.ndarray, max_leaf_nodes: int
) -> np.ndarray:
    """Return a mask of the nodes that best-first growth leaves unsplit."""
    rounded = np.round(gain / max(tree.cost[0], _MIN_COST), _GAIN_DECIMALS)
    keys = np.where(tree.is_forced, -np.inf, -rounded).tolist()
    is_unsplit, heap, n_leaves = np.ones(tree.node_count, bool), [(keys[0], 0)], 1
    while heap and n_leaves < max_leaf_nodes:
        _, node_idx = heapq.heappop(heap)
        children = tree.get_children(node_idx).tolist()
        if children and n_leaves + len(children) - 1 <= max_leaf_nodes:
            is_unsplit[node_idx] = False
            n_leaves += len(children) - 1
            for child_idx in children:
                heapq.heappush(heap, (keys[child_idx], child_idx))
    return is_unsplit
