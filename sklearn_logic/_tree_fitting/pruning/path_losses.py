"""Score every subtree of a pruning path, at every shrinkage, in one pass.

A sample stops at a given node for a contiguous range of alphas. So its loss there is
written only at the two ends of that range, in a difference array.
"""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.targets import Targets
from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic._tree_fitting.cost_complexity import CostComplexityPath
from sklearn_logic._tree_fitting.learner import TreeLearner
from sklearn_logic._utils.arrays import find_run_starts, make_read_only
from sklearn_logic._utils.jit import inline, kernel
from sklearn_logic.criteria._losses import compute_loss
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree.structure import Tree


class _PathNodes(NamedTuple):
    parent: np.ndarray  # (n_nodes,)
    values: np.ndarray  # (n_nodes, n_values or n_terms)
    shrinkage_factors: np.ndarray  # (n_nodes, n_shrinkages)
    pruning_alpha_idx: np.ndarray  # (n_nodes,)


class _ScoredSamples(NamedTuple):
    targets: Targets
    weight: np.ndarray  # (n_samples,)
    design: np.ndarray  # (n_samples, n_terms); no terms for constant leaves
    loss: int
    min_prediction: float
    max_prediction: float


def sum_path_losses(
    grown: GrownTree,
    learner: TreeLearner,
    samples: LabeledSamples,
    alphas: np.ndarray,
    shrinkages: np.ndarray,
) -> np.ndarray:
    """Return the weighted sums of the losses and of their squares.

    ``grown`` comes from ``learner``, and ``alphas`` ascend. The result has shape
    (2, n_alphas, n_shrinkages).
    """
    tree, context = grown.tree, learner.grower.context
    samples = _merge_by_leaf_and_class(samples, tree)
    nodes = _PathNodes(
        tree.parent,
        make_read_only(grown.values),  # One signature, whichever learner made them.
        tree.evidence[:, None] / (tree.evidence[:, None] + shrinkages),
        CostComplexityPath.from_tree(tree).find_pruning_alpha_idx(alphas),
    )
    design, y = learner.build_design(samples), context.samples.targets.target_value
    low, high = (y.min(), y.max()) if design.size else (-np.inf, np.inf)
    scored = _ScoredSamples(
        samples.targets, samples.weight, design, int(context.criterion.loss), low, high
    )
    differences = np.zeros((len(alphas) + 1, 2, len(shrinkages)))
    mixture = np.zeros((len(alphas) + 1, len(shrinkages)))
    path, predictions = np.empty(tree.node_count, np.int64), np.empty(len(shrinkages))
    for batch in tree.iter_leaf_assignments(samples.matrix, samples.sample_indices):
        _accumulate_path_losses(
            nodes, scored, batch, path, predictions, mixture, differences
        )
    return differences[:0:-1].cumsum(axis=0)[::-1].transpose(1, 0, 2)


def _merge_by_leaf_and_class(samples: LabeledSamples, tree: Tree) -> LabeledSamples:
    """Replace the samples of each leaf and class by one, to take fewer logarithms."""
    targets = samples.targets
    is_single_label = targets.is_classification and targets.n_outputs == 1
    if not is_single_label or tree.branch_fractions is not None:
        return samples
    leaves = tree.predictor.apply(samples.matrix, samples.sample_indices)
    group_ids = leaves * targets.n_values + targets.value_idx[:, 0]
    order = group_ids.argsort()
    starts = find_run_starts(group_ids[order])
    weight = np.add.reduceat(samples.weight[order], starts)
    return samples.take(order[starts])._replace(weight=weight)


@inline
def _predict_at_node(
    nodes: _PathNodes,
    samples: _ScoredSamples,
    node_idx: int,
    sample_idx: int,
    output_idx: int,
) -> float:
    """Return the unshrunk prediction, or the probability of the true class."""
    if samples.design.shape[1] == 0:
        return nodes.values[node_idx, samples.targets.value_idx[sample_idx, output_idx]]
    value = 0.0
    for term_idx in range(samples.design.shape[1]):
        value += nodes.values[node_idx, term_idx] * samples.design[sample_idx, term_idx]
    return value


@inline
def _accumulate_loss(
    samples: _ScoredSamples,
    sample_idx: int,
    output_idx: int,
    predictions: np.ndarray,
    at_start: np.ndarray,
    at_stop: np.ndarray,
) -> None:
    """Write a sample's losses to both ends, each (2, n_shrinkages), of a range."""
    y = samples.targets.target_value
    weight = samples.weight[sample_idx] / y.shape[1]
    for i in range(len(predictions)):
        prediction = min(
            max(predictions[i], samples.min_prediction), samples.max_prediction
        )
        loss = compute_loss(samples.loss, prediction, y[sample_idx, output_idx])
        at_stop[0, i] += weight * loss
        at_stop[1, i] += weight * loss * loss
        at_start[0, i] -= weight * loss
        at_start[1, i] -= weight * loss * loss


@kernel
def _accumulate_path_losses(
    nodes: _PathNodes,
    samples: _ScoredSamples,
    assignments: LeafAssignments,
    path: np.ndarray,
    predictions: np.ndarray,
    mixture: np.ndarray,
    differences: np.ndarray,
) -> None:
    """Add the loss of each sample at each node on its path to ``differences``.

    ``differences`` has shape (n_alphas + 1, 2, n_shrinkages); the loss at alpha k is
    the sum of its entries after k. The fractions of a distributed sample first sum
    their predictions likewise in ``mixture`` (n_alphas + 1, n_shrinkages), which is
    zero between samples. ``path`` (n_nodes,) and ``predictions`` (n_shrinkages,) are
    buffers.
    """
    n_alphas, n_assignments = len(differences) - 1, len(assignments.sample_idx)
    for output_idx in range(samples.targets.target_value.shape[1]):
        for position in range(n_assignments):
            sample_idx = assignments.sample_idx[position]
            fraction = assignments.fraction[position]
            path[0], length = assignments.node_idx[position], 1
            while path[length - 1]:
                path[length] = nodes.parent[path[length - 1]]
                length += 1
            value = _predict_at_node(nodes, samples, 0, sample_idx, output_idx)
            for i in range(len(predictions)):
                predictions[i] = value
            stop = n_alphas
            for step in range(length - 1, -1, -1):  # From the root down.
                node_idx = path[step]
                start = nodes.pruning_alpha_idx[node_idx] if step else 0
                if start < stop and fraction == 1:
                    _accumulate_loss(
                        samples,
                        sample_idx,
                        output_idx,
                        predictions,
                        differences[start],
                        differences[stop],
                    )
                elif start < stop:
                    for i in range(len(predictions)):
                        mixture[stop, i] += fraction * predictions[i]
                        mixture[start, i] -= fraction * predictions[i]
                if start == 0:
                    break
                child_value = _predict_at_node(
                    nodes, samples, path[step - 1], sample_idx, output_idx
                )
                for i in range(len(predictions)):
                    factor = nodes.shrinkage_factors[node_idx, i]
                    predictions[i] += (child_value - value) * factor
                value, stop = child_value, start
            is_last_fraction = (
                position + 1 == n_assignments
                or assignments.sample_idx[position + 1] != sample_idx
            )
            if fraction < 1 and is_last_fraction:
                _accumulate_fractional_loss(
                    samples, sample_idx, output_idx, predictions, mixture, differences
                )


@inline
def _accumulate_fractional_loss(
    samples: _ScoredSamples,
    sample_idx: int,
    output_idx: int,
    predictions: np.ndarray,
    mixture: np.ndarray,
    differences: np.ndarray,
) -> None:
    """Add a loss for each range of alphas with one prediction; clear ``mixture``."""
    stop = len(mixture) - 1
    for i in range(len(predictions)):
        predictions[i], mixture[stop, i] = mixture[stop, i], 0.0
    for start in range(stop - 1, -1, -1):
        if start == 0 or mixture[start, 0] or mixture[start, -1]:
            _accumulate_loss(
                samples,
                sample_idx,
                output_idx,
                predictions,
                differences[start],
                differences[stop],
            )
            stop = start
            for i in range(len(predictions)):
                predictions[i] += mixture[start, i]
                mixture[start, i] = 0.0
