"""Assemble a Tree from the nodes that a builder has finished."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._growth.builder import TreeBuilder
from sklearn_logic._growth.node_table import NodeTable
from sklearn_logic._model.splits import NO_BRANCH, Splits
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._splitting.records import SPLIT_INFO_DTYPE
from sklearn_logic._utils.jit import kernel
from sklearn_logic.tree._predictor import TreePredictor
from sklearn_logic.tree._traversal import compute_preorder, sum_over_subtrees
from sklearn_logic.tree.structure import Tree

_WEIGHT_TIE_FACTOR = 1 - 1e-12


class GrownTree(NamedTuple):
    """A tree during fitting, with an array of shape (n_nodes, k) beside it.

    Whoever returns one documents what ``values`` holds.
    """

    tree: Tree
    values: np.ndarray

    def prune_nodes(self, is_pruned: np.ndarray) -> GrownTree:
        """Turn the nodes of a mask into leaves."""
        values = self.values.take(self.tree.find_remaining_nodes(is_pruned), axis=0)
        return GrownTree(self.tree.prune_nodes(is_pruned), values)


def sort_in_preorder(table: NodeTable) -> NodeTable:
    """Renumber the nodes of one tree in depth-first order."""
    new_indices = compute_preorder(table.nodes["parent"].copy())
    order = np.empty_like(new_indices)
    order[new_indices] = np.arange(len(order))
    nodes = table.nodes.take(order)
    nodes["parent"][1:] = new_indices[nodes["parent"][1:]]
    splits = table.splits.take(order).compact()
    return NodeTable(nodes, splits, table.values.take(order, axis=0))


def assemble_tree(table: NodeTable, context: SplittingContext) -> GrownTree:
    """Copy a table in depth-first order to a tree, with the criterion's node values."""
    nodes, targets = table.nodes, context.samples.targets
    parent, weight = nodes["parent"].copy(), nodes["weight"].copy()
    splits, values = table.splits.copy(), table.values.copy()
    if not context.constraints.distribute:
        set_default_missing_branch(splits, parent, weight, np.zeros((len(parent), 2)))
    mean = context.criterion.get_node_means(values)
    tree = Tree(
        parent=parent,
        splits=splits,
        n_node_samples=nodes["n_samples"].copy(),
        weighted_n_node_samples=weight,
        evidence=weight,
        cost=nodes["weighted_impurity"] / targets.n_outputs,
        penalty=(nodes["gain"] - nodes["penalized_gain"]) / targets.n_outputs,
        mean=mean,
        answer=mean,
        n_classes=targets.output_offsets[1:] - targets.output_offsets[:-1],
        n_features=context.dataset.n_features,
    )
    return GrownTree(tree, tree.answer if mean is values else values)


def refit_tree(
    predictor: TreePredictor,
    root_idx: int,
    context: SplittingContext,
    sample_mask: np.ndarray | None = None,
) -> GrownTree:
    """Keep the splits below a node, and recompute all else from the samples.

    Every branch must receive a sample. The values are the criterion's.
    """
    node_indices, stack = np.empty((2, len(predictor.splits.tests)), np.int64)
    n_nodes = _list_subtree(predictor, root_idx, stack, node_indices)
    splits = predictor.splits.take(node_indices[:n_nodes]).compact()
    root = OpenNodes.make_unindexed_root(context, sample_mask)
    builder = TreeBuilder(root, min_fraction=0.0)
    builder.start_depth_first()
    builder.apply_splits(splits, np.zeros(n_nodes, SPLIT_INFO_DTYPE))
    tree, values = assemble_tree(builder.table, context)
    return GrownTree(add_effective_counts(tree, context.samples, sample_mask), values)


@kernel
def _list_subtree(
    predictor: TreePredictor, root_idx: int, stack: np.ndarray, out: np.ndarray
) -> int:
    """Write a node and its descendants in depth-first order; return their number.

    ``stack`` and ``out`` have shape (n_nodes,).
    """
    stack[0], height, n_nodes = root_idx, 1, 0
    while height:
        node_idx = out[n_nodes] = stack[height - 1]
        height, n_nodes = height - 1, n_nodes + 1
        split = predictor.splits.tests[node_idx]
        for branch in range(split["n_branches"] - 1, -1, -1):
            stack[height] = predictor.children[predictor.first_child[node_idx] + branch]
            height += 1
    return n_nodes


def add_effective_counts(
    tree: Tree, samples: LabeledSamples, sample_mask: np.ndarray | None
) -> Tree:
    """Set ``evidence`` to the sum of the frequency weights at each node."""
    if not np.count_nonzero(samples.frequency_weight != samples.weight):
        return tree
    samples, counts = samples.select(sample_mask), np.zeros(tree.node_count)
    for batch in tree.iter_leaf_assignments(samples.matrix, samples.sample_indices):
        weight = samples.frequency_weight[batch.sample_idx] * batch.fraction
        counts += np.bincount(batch.node_idx, weight, tree.node_count)
    return replace(tree, evidence=sum_over_subtrees(tree.parent, counts))


@kernel
def set_default_missing_branch(
    splits: Splits, parent: np.ndarray, weight: np.ndarray, workspace: np.ndarray
) -> None:
    """Send missing values to the heaviest child where training had none.

    On a tie, the last child wins. ``parent`` and ``weight`` have shape (n_nodes,).
    ``workspace`` (n_nodes, 2) starts at zero. It holds the children seen so far, and
    the largest of their weights, which stays 0 for a split that has a learned branch.
    """
    for node_idx in range(1, len(parent)):
        split, state = splits.tests[parent[node_idx]], workspace[parent[node_idx]]
        branch_idx, max_weight = state[0], state[1]
        is_heaviest = 0 < max_weight * _WEIGHT_TIE_FACTOR <= weight[node_idx]
        if split["missing"] == NO_BRANCH or is_heaviest:
            split["missing"], state[1] = branch_idx, weight[node_idx]
        state[0] += 1
