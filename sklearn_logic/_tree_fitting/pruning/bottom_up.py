"""Prune from the leaves up, one depth at a time, with or without subtree raising."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.assembly import refit_tree
from sklearn_logic._tree_fitting.node_stats import evaluate_nodes
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.tree._leaf_assignments import LeafAssignments, iter_leaf_assignments
from sklearn_logic.tree._predictor import TreePredictor
from sklearn_logic.tree.structure import Tree


class BottomUpPruner:
    """The state of one bottom-up pass over a tree.

    Parameters
    ----------
    tree : Tree
        The unpruned tree.
    context : SplittingContext
        The training set.
    sample_mask : ndarray of bool, optional
        The samples that the tree was grown on; all by default.
    """

    def __init__(
        self,
        tree: Tree,
        context: SplittingContext,
        sample_mask: np.ndarray | None = None,
    ) -> None:
        self.tree, self.context, self._sample_mask = tree, context, sample_mask
        self._is_pruned = tree.is_leaf.copy()
        # A raised descendant replaces a node; every other node replaces itself.
        self._replacement = np.arange(tree.node_count)

    @cached_property
    def training_assignments(self) -> LeafAssignments:
        """The leaves of the training samples in the unpruned tree."""
        assignments = self.tree.assign_leaves(self.context.samples)
        if self._sample_mask is None:
            return assignments
        return assignments.take(self._sample_mask[assignments.sample_idx])

    def build_predictor(self) -> TreePredictor:
        """Lay out the tree as pruned so far, keeping the original node indices."""
        predictor = self.tree.predictor
        return TreePredictor.from_children(
            predictor.splits.mask_splits(~self._is_pruned),
            predictor.first_child,
            self._replacement[predictor.children],
        )

    def prune(
        self,
        leaf_error: np.ndarray,
        internal_error: np.ndarray | None = None,
        compute_raised_error: Callable[[RaisedSubtrees], np.ndarray] | None = None,
        raises_heaviest_only: bool = False,
    ) -> Tree:
        """Give each node the option of least error; on a tie, of fewest leaves.

        The options are to become a leaf, to stay, and to be replaced by a child.

        Parameters
        ----------
        leaf_error : ndarray of shape (n_nodes,)
            The error of each node if it is a leaf.
        internal_error : ndarray of shape (n_nodes,), optional
            The error of the samples that stop at each node even if it stays.
        compute_raised_error : callable, optional
            Returns the error at each node, of shape (n_nodes,), after some subtrees
            are raised. Without it, none is raised.
        raises_heaviest_only : bool, default=False
            Whether only the heaviest child may replace its parent.
        """
        tree, replacement, is_pruned = self.tree, self._replacement, self._is_pruned
        best_error = np.where(tree.is_forced, np.inf, leaf_error)
        n_leaves = np.ones(tree.node_count)
        nodes_by_depth = np.argsort(tree.depth, kind="stable")
        levels = np.split(nodes_by_depth, np.bincount(tree.depth).cumsum()[:-1])

        def accept_if_better(
            nodes: np.ndarray, error: np.ndarray, size: np.ndarray
        ) -> np.ndarray:
            tol, decrease = RTOL * leaf_error[nodes], best_error[nodes] - error
            is_better = (decrease > tol) | (decrease >= -tol) & (size < n_leaves[nodes])
            improved = nodes[is_better]
            best_error[improved], n_leaves[improved] = error[is_better], size[is_better]
            is_pruned[improved] = False
            return is_better

        for level, children in zip(levels[-2::-1], levels[:0:-1], strict=True):
            nodes, parent_pos = np.unique(tree.parent[children], return_inverse=True)
            is_pruned[nodes] = True
            subtree_error = np.bincount(parent_pos, best_error[children])
            if internal_error is not None:
                subtree_error += internal_error[nodes]
            accept_if_better(
                nodes, subtree_error, np.bincount(parent_pos, n_leaves[children])
            )
            if compute_raised_error is None:
                continue
            if raises_heaviest_only:
                weight = tree.evidence[children].astype(np.float32)  # Near ties tie.
                order = np.lexsort((-weight, parent_pos))
                children = children[order[np.unique(parent_pos, return_index=True)[1]]]
            # Each round evaluates one more child of every node of the level.
            is_raisable = ~tree.is_forced[tree.parent[children]]
            pending = children[is_raisable & (n_leaves[children] > 1)]
            while len(pending):
                nodes, first = np.unique(tree.parent[pending], return_index=True)
                candidates, pending = pending[first], np.delete(pending, first)
                raised = RaisedSubtrees(self, level, nodes, replacement[candidates])
                error = raised.sum_by_subtree(compute_raised_error(raised))
                is_better = accept_if_better(nodes, error, n_leaves[candidates])
                replacement[nodes[is_better]] = replacement[candidates[is_better]]
        if (replacement == np.arange(tree.node_count)).all():
            return tree.prune_nodes(is_pruned)
        predictor = self.build_predictor()
        return refit_tree(
            predictor, replacement[0], self.context, self._sample_mask
        ).tree


class RaisedSubtrees:
    """The node statistics that result if some nodes are replaced by descendants.

    Parameters
    ----------
    pruner : BottomUpPruner
        The pass in progress.
    level : ndarray
        All nodes of one depth, ascending.
    nodes, replacements : ndarray of shape (n_raised,)
        Some of those nodes, and the descendant that replaces each.

    Attributes
    ----------
    effective_counts : ndarray of shape (n_nodes,)
        The frequency weight of the rerouted training samples that stop at each node.
    values : ndarray of shape (n_nodes, n_values)
        The value of each node, recomputed where such samples stop.
    """

    def __init__(
        self,
        pruner: BottomUpPruner,
        level: np.ndarray,
        nodes: np.ndarray,
        replacements: np.ndarray,
    ) -> None:
        tree = self._tree = pruner.tree
        self._predictor, self._nodes = pruner.build_predictor(), nodes
        # In depth-first order, a node's ancestor is the last of that depth before it.
        positions = level.searchsorted(np.arange(tree.node_count), "right") - 1
        self._ancestor = level[positions]
        start_node = np.full(tree.node_count, -1)
        start_node[nodes] = replacements
        is_below = tree.depth >= tree.depth[level[0]]
        self._start_node = np.where(is_below, start_node[self._ancestor], -1)

        samples = pruner.context.samples
        assignments = self.route_samples(samples, pruner.training_assignments)
        sample_idx, node_idx, fraction = assignments
        self.effective_counts = np.bincount(
            node_idx, samples.frequency_weight[sample_idx] * fraction, tree.node_count
        )
        reached, _, values = evaluate_nodes(
            pruner.context, assignments, tree.node_count
        )
        self.values = tree.mean.copy()
        self.values[reached] = values

    def route_samples(
        self, samples: LabeledSamples, assignments: LeafAssignments
    ) -> LeafAssignments:
        """Reroute the samples that ``assignments`` puts below the replaced nodes."""
        tree = self._tree
        sample_idx, node_idx, fraction = assignments.take(
            self._start_node[assignments.node_idx] >= 0
        )
        if tree.branch_fractions is not None:
            # Merge the fractions of a sample that lie below the same replaced node.
            keys = sample_idx * tree.node_count + self._ancestor[node_idx]
            keys, inverse_indices = np.unique(keys, return_inverse=True)
            sample_idx, node_idx = np.divmod(keys, tree.node_count)
            fraction = np.bincount(inverse_indices, fraction)
        batches = iter_leaf_assignments(
            self._predictor,
            tree.branch_fractions,
            samples.matrix,
            samples.sample_indices[sample_idx],
            self._start_node[node_idx],
        )
        positions, leaves, leaf_fraction = LeafAssignments.concatenate(batches)
        return LeafAssignments(
            sample_idx[positions], leaves, fraction[positions] * leaf_fraction
        )

    def sum_by_subtree(self, errors: np.ndarray) -> np.ndarray:
        """Sum ``errors`` of shape (n_nodes,) below each replaced node."""
        return np.bincount(self._ancestor, errors, len(errors))[self._nodes]
