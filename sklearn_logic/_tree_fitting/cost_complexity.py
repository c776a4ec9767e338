"""The cost-complexity pruning path (Breiman et al. 1984)."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic._utils.jit import inline, kernel
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.tree.structure import Tree

_NIL = -1
# Rows of the heap array: a block's two links, and the root of the heap below a node.
_LEFT, _RIGHT, _ROOT = range(3)


class CostComplexityPath(NamedTuple):
    """The nested subtrees that minimize risk + alpha * leaves as alpha grows.

    Attributes
    ----------
    effective_alpha : ndarray of shape (n_nodes,)
        The smallest alpha at which each node has no children; -inf for a leaf, and
        inf for a forced split.
    alphas, risks, n_leaves : ndarray of shape (n_subtrees,)
        The alpha from which each subtree is optimal, its mean impurity plus
        penalties, and its size.
    """

    effective_alpha: np.ndarray
    alphas: np.ndarray
    risks: np.ndarray
    n_leaves: np.ndarray

    @classmethod
    def from_tree(cls, tree: Tree) -> CostComplexityPath:
        """Compute the whole path in one bottom-up pass."""
        total_weight, n_nodes = tree.weighted_n_node_samples[0], tree.node_count
        gain = (tree.gain - tree.penalty) / total_weight
        n_extra_leaves = tree.splits.tests["n_branches"] - 1.0
        effective_alpha = np.where(tree.is_forced, np.inf, -np.inf)
        is_block_root = np.zeros(n_nodes, bool)
        heap = np.full((3, n_nodes), _NIL)
        _merge_blocks(
            tree.parent, gain, n_extra_leaves, heap, effective_alpha, is_block_root
        )
        blocks = np.flatnonzero(is_block_root)
        blocks = blocks[np.argsort(effective_alpha[blocks], kind="stable")]
        risk = np.where(tree.is_leaf, tree.cost, tree.penalty).sum() / total_weight
        n_leaves = np.append(tree.n_leaves, -n_extra_leaves[blocks]).cumsum()
        return cls(
            effective_alpha,
            alphas=np.append(0.0, effective_alpha[blocks].clip(0)),
            risks=np.append(risk, gain[blocks]).cumsum(),
            n_leaves=n_leaves.astype(np.int64),
        )

    def mark_pruned(self, alpha: float) -> np.ndarray:
        """Return a mask of the nodes without children in the smallest optimal tree."""
        return self.effective_alpha <= alpha * (1 + RTOL)

    def find_pruning_alpha_idx(self, alphas: np.ndarray) -> np.ndarray:
        """For each node, find the first of ascending alphas that prunes it."""
        return np.searchsorted(alphas * (1 + RTOL), self.effective_alpha)

    def find_subtree_idx(self, alphas: np.ndarray) -> np.ndarray:
        """For each alpha, find its subtree on the path."""
        return np.searchsorted(self.alphas, alphas * (1 + RTOL), side="right") - 1


def prune_at_alpha(grown: GrownTree, alpha: float) -> GrownTree:
    """Return the smallest subtree that is optimal at ``alpha``."""
    return grown.prune_nodes(
        CostComplexityPath.from_tree(grown.tree).mark_pruned(alpha)
    )


@inline
def _meld_heaps(first: int, second: int, keys: np.ndarray, heap: np.ndarray) -> int:
    """Merge two skew max-heaps, given by their roots, and return the new root."""
    root = tail = _NIL
    while first != _NIL or second != _NIL:
        if first == _NIL or (second != _NIL and keys[second] > keys[first]):
            first, second = second, first
        if tail == _NIL:
            root = first
        else:
            heap[_LEFT, tail] = first
        if second == _NIL:
            break
        tail, first = first, heap[_RIGHT, first]
        heap[_RIGHT, tail] = heap[_LEFT, tail]
    return root


@kernel
def _merge_blocks(
    parent: np.ndarray,
    gain: np.ndarray,
    n_extra_leaves: np.ndarray,
    heap: np.ndarray,
    effective_alpha: np.ndarray,
    is_block_root: np.ndarray,
) -> None:
    """Group the splits into blocks that are pruned together.

    ``heap`` has shape (3, n_nodes), and the other arrays (n_nodes,). Going up, a node
    absorbs each block below it that has more gain per leaf, since that block cannot
    outlast it. A block's totals are then in ``gain`` and ``n_extra_leaves`` at its
    root, and no node's effective alpha exceeds its parent's.
    """
    for node_idx in range(len(parent) - 1, -1, -1):
        if n_extra_leaves[node_idx] < 0 or effective_alpha[node_idx] == np.inf:
            continue  # A leaf, or a forced split.
        top = heap[_ROOT, node_idx]
        while (
            top != _NIL
            and effective_alpha[top] * n_extra_leaves[node_idx] >= gain[node_idx]
        ):
            gain[node_idx] += gain[top]
            n_extra_leaves[node_idx] += n_extra_leaves[top]
            is_block_root[top] = False
            top = _meld_heaps(
                heap[_LEFT, top], heap[_RIGHT, top], effective_alpha, heap
            )
        effective_alpha[node_idx] = gain[node_idx] / n_extra_leaves[node_idx]
        is_block_root[node_idx] = True
        if node_idx:
            parent_idx = parent[node_idx]
            top = _meld_heaps(node_idx, top, effective_alpha, heap)
            heap[_ROOT, parent_idx] = _meld_heaps(
                top, heap[_ROOT, parent_idx], effective_alpha, heap
            )
    for node_idx in range(1, len(parent)):
        parent_alpha = effective_alpha[parent[node_idx]]
        effective_alpha[node_idx] = min(effective_alpha[node_idx], parent_alpha)
