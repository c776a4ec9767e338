"""Compute the statistics of a tree's nodes from samples, which need not reach all."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.records import NODE_DTYPE, NodeSamples
from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic.criteria import Criterion, SquaredError
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree._levels import iter_levels
from sklearn_logic.tree._traversal import sum_over_subtrees
from sklearn_logic.tree.structure import Tree


def evaluate_nodes(
    context: SplittingContext, assignments: LeafAssignments, n_nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the nodes that have samples, their records and the criterion's values."""
    sample_idx, node_idx, fraction = assignments
    weight = context.samples.weight
    # The CSR layout groups the samples by node, as compute_node_stats expects.
    weights = sparse.csr_array(
        (weight[sample_idx] * fraction, (node_idx, sample_idx)), (n_nodes, len(weight))
    )
    reached = np.flatnonzero(np.diff(weights.indptr))
    records = np.zeros(len(reached), NODE_DTYPE)
    records["start"], records["stop"] = weights.indptr[[reached, reached + 1]]
    node_samples = NodeSamples(weights.indices.astype(np.uint32), weights.data)
    return reached, records, context.compute_node_stats(node_samples, records)


def recompute_nodes(tree: Tree, context: SplittingContext) -> GrownTree:
    """Keep the splits, and take all else from the samples, with the criterion's values.

    A node that no sample reaches has the value of its parent.
    """
    samples, n_nodes = context.samples, tree.node_count
    n_samples, (weight, evidence, cost) = np.zeros(n_nodes, int), np.zeros((3, n_nodes))
    values = np.empty((n_nodes, context.criterion.count_node_values(samples.targets)))
    for level in iter_levels(tree, samples):
        reached, records, values_at_depth = evaluate_nodes(context, level, n_nodes)
        n_samples[reached] = records["stop"] - records["start"]
        weight[reached], values[reached] = records["weight"], values_at_depth
        cost[reached] = records["weighted_impurity"] / tree.n_outputs
        counts = samples.frequency_weight[level.sample_idx] * level.fraction
        evidence += np.bincount(level.node_idx, counts, n_nodes)
    tree = Tree(
        tree.parent,
        tree.splits,
        n_samples,
        weight,
        evidence,
        cost,
        penalty=np.zeros(n_nodes),
        mean=tree.mean,
        answer=tree.answer,
        n_classes=tree.n_classes,
        n_features=tree.n_features,
    )
    values = values[tree.find_reached_ancestors()]
    mean = context.criterion.get_node_means(values)
    return GrownTree(replace(tree, mean=mean, answer=mean), values)


def average_over_paths(
    tree: Tree,
    samples: LabeledSamples,
    compute_values: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> np.ndarray:
    """Average ``compute_values(y, predictions)``, of shape (n, k), at each node.

    The predictions are those of the node itself, as if it were a leaf.
    """
    sums = np.zeros((tree.node_count, 1))
    for level in iter_levels(tree, samples):
        positions, node_indices, fractions = level
        rows, y = samples.sample_indices[positions], samples.targets.target_value
        predictions = tree.predict_at_nodes(samples.matrix, rows, node_indices)
        weight = samples.weight[positions] * fractions
        sums = sums + np.transpose(
            [
                np.bincount(node_indices, weight * column, tree.node_count)
                for column in (1, *compute_values(y[positions], predictions).T)
            ]
        )
    with np.errstate(invalid="ignore"):
        return sums[:, 1:] / sums[:, :1]


def has_variance_as_impurity(tree: Tree, criterion: Criterion) -> bool:
    """Tell whether each node's impurity is the squared error of its ``mean``."""
    return type(criterion) is SquaredError and tree.n_outputs == 1 and not tree.formulas


def add_target_stats(tree: Tree, samples: LabeledSamples, criterion: Criterion) -> Tree:
    """Set ``target_stats``, unless the other arrays already hold the observations."""
    targets = samples.targets
    if has_variance_as_impurity(tree, criterion):
        return tree
    if not targets.is_classification:
        center = tree.mean[0]
        moments = average_over_paths(
            tree,
            samples,
            lambda y, predictions: np.hstack(
                [y - center, (y - center) ** 2, predictions]
            ),
        )
        offset, squares, predicted = np.hsplit(moments, 3)
        variance = (squares - offset**2).clip(0)
        stats = TargetStats(
            tree.evidence,
            center + offset,
            variance,
            predicted if tree.formulas else None,
        )
        return replace(tree, target_stats=stats)
    frequency_weight = samples.frequency_weight
    if frequency_weight is samples.weight:
        return tree
    factors = frequency_weight / samples.weight
    if np.allclose(factors, factors[0], rtol=1e-12, atol=0):
        return tree
    positions, node_indices, fractions = tree.assign_leaves(samples)
    cells = node_indices[:, None] * targets.n_values + targets.value_idx[positions]
    weight = (frequency_weight[positions] * fractions).repeat(targets.n_outputs)
    counts = np.bincount(cells.ravel(), weight, tree.mean.size).reshape(tree.mean.shape)
    counts = sum_over_subtrees(tree.parent, counts)
    total = counts.sum(axis=1) / targets.n_outputs
    with np.errstate(invalid="ignore"):
        return replace(tree, target_stats=TargetStats(total, counts / total[:, None]))
