"""Follow weighted samples down a tree, one depth at a time."""

from collections.abc import Iterator

import numpy as np

from sklearn_logic._data.matrix import get_values
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._model.splits import NO_BRANCH, Splits, get_branch
from sklearn_logic._utils.jit import kernel
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree.structure import Tree


def iter_levels(tree: Tree, samples: LabeledSamples) -> Iterator[LeafAssignments]:
    """Yield the samples that pass the nodes of each depth, in no particular order.

    As in training, a distributed sample is divided in proportion to the weight that
    the other ``samples`` send to each branch.
    """
    n_samples, predictor = len(samples.weight), tree.predictor
    level = LeafAssignments(
        np.arange(n_samples), np.zeros(n_samples, np.int64), np.ones(n_samples)
    )
    while len(level.sample_idx):
        yield level
        level = level.take(~tree.is_leaf[level.node_idx])
        rows = samples.sample_indices[level.sample_idx]
        values = get_values(samples.matrix, rows, tree.feature[level.node_idx])
        branches = np.empty(len(rows), np.int64)
        _find_branches(tree.splits, level.node_idx, values, branches)
        has_branch = branches != NO_BRANCH
        distributed = level.take(~has_branch & np.isnan(values))
        level = level.take(has_branch)
        edges = predictor.first_child[level.node_idx] + branches[has_branch]
        level = level._replace(node_idx=predictor.children[edges].astype(np.int64))
        if len(distributed.sample_idx):
            weight = samples.weight[level.sample_idx] * level.fraction
            node_weight = np.bincount(level.node_idx, weight, tree.node_count)
            parts = _divide_samples(tree, distributed, node_weight)
            level = LeafAssignments.concatenate([level, parts])


def find_node_fractions(
    tree: Tree, samples: LabeledSamples, node_idx: int
) -> np.ndarray:
    """Return the fraction of each sample that reaches a node."""
    for level in iter_levels(tree, samples):
        sample_idx, _, fraction = level.take(level.node_idx == node_idx)
        if len(sample_idx):
            break
    return np.bincount(sample_idx, fraction, len(samples.weight))


def _divide_samples(
    tree: Tree, distributed: LeafAssignments, node_weight: np.ndarray
) -> LeafAssignments:
    """Send each sample to all the children of its node that have weight."""
    predictor = tree.predictor
    counts = tree.splits.tests["n_branches"][distributed.node_idx]
    parts = distributed.take(np.arange(len(counts)).repeat(counts))
    branches = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    children = predictor.children[predictor.first_child[parts.node_idx] + branches]
    fraction = parts.fraction * tree.compute_branch_fractions(node_weight)[children]
    parts = LeafAssignments(parts.sample_idx, children.astype(np.int64), fraction)
    return parts.take(fraction > 0)


@kernel
def _find_branches(
    splits: Splits, node_indices: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    """Write the branch of each value at its node; all three have shape (n,)."""
    for i in range(len(values)):
        out[i] = get_branch(splits.tests[node_indices[i]], splits.levels, values[i])
