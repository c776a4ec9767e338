"""Refit splits that were found on other samples, such as synthetic ones."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._data.thresholds import compute_threshold_inline
from sklearn_logic._model.splits import NO_BRANCH, THRESHOLD
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.assembly import refit_tree
from sklearn_logic._utils.jit import kernel
from sklearn_logic.tree._predictor import TreePredictor
from sklearn_logic.tree.structure import Tree


class _NodeStats(NamedTuple):
    """What the real samples show at each split, in arrays of shape (n_nodes,)."""

    n_samples: np.ndarray
    n_missing: np.ndarray
    max_left_value: np.ndarray
    min_right_value: np.ndarray


def refit_on_training_data(
    student: Tree, context: SplittingContext, sample_mask: np.ndarray | None
) -> tuple[Tree, np.ndarray]:
    """Return the tree of the real samples, and the student's index of each node."""
    dataset, predictor, n_nodes = context.dataset, student.predictor, student.node_count
    sample_indices = dataset.sample_indices
    if sample_mask is not None:
        sample_indices = sample_indices[sample_mask]
    node_indices = np.arange(n_nodes)
    splits, replacement = student.splits.take(node_indices), node_indices.copy()
    stats = _NodeStats(
        np.zeros(n_nodes, np.int64),
        np.zeros(n_nodes, np.int64),
        np.full(n_nodes, -np.inf),
        np.full(n_nodes, np.inf),
    )
    leaves = predictor.apply(dataset.matrix, sample_indices)
    _collect_stats(
        splits.tests, student.parent, dataset.matrix, sample_indices, leaves, stats
    )
    _adjust_splits(
        splits.tests, student.parent, dataset.rounding_modes, stats, replacement
    )
    adjusted = TreePredictor.from_children(
        splits, predictor.first_child, replacement[predictor.children]
    )
    is_kept = (stats.n_samples > 0) & (replacement == node_indices)
    tree, _ = refit_tree(adjusted, replacement[0], context, sample_mask)
    return tree, np.flatnonzero(is_kept)


@kernel
def _collect_stats(
    splits: np.ndarray,
    parent: np.ndarray,
    matrix: Matrix,
    sample_indices: np.ndarray,
    leaves: np.ndarray,
    stats: _NodeStats,
) -> None:
    """Add each sample to ``stats`` at every node from its leaf to the root.

    ``splits`` and ``parent`` have shape (n_nodes,); ``sample_indices`` and ``leaves``
    have shape (n_samples,).
    """
    for i in range(len(sample_indices)):
        node_idx = leaves[i]
        while node_idx >= 0:
            split = splits[node_idx]
            value = matrix.get_value(sample_indices[i], split["feature_idx"])
            stats.n_samples[node_idx] += 1
            if np.isnan(value):
                stats.n_missing[node_idx] += 1
            elif value <= split["threshold"]:
                stats.max_left_value[node_idx] = max(
                    stats.max_left_value[node_idx], value
                )
            elif value < stats.min_right_value[node_idx]:
                stats.min_right_value[node_idx] = value
            node_idx = parent[node_idx]


@kernel
def _adjust_splits(
    splits: np.ndarray,
    parent: np.ndarray,
    rounding: np.ndarray,
    stats: _NodeStats,
    replacement: np.ndarray,
) -> None:
    """Center each threshold between real values, and bypass splits that divide none.

    ``rounding`` has shape (n_features,), and the rest (n_nodes,). No real sample
    changes its branch. ``replacement`` starts as the identity, and ends with the first
    node at or below each that is not bypassed.
    """
    for node_idx in range(len(splits) - 1, -1, -1):
        split = splits[node_idx]
        low, high = stats.max_left_value[node_idx], stats.min_right_value[node_idx]
        is_adjustable = split["kind"] == THRESHOLD and not split["is_forced"]
        if is_adjustable and -np.inf < low < high < np.inf:
            mode = rounding[split["feature_idx"]]
            split["threshold"] = compute_threshold_inline(low, high, mode)
        if split["kind"] and not stats.n_missing[node_idx]:
            split["missing"] = NO_BRANCH
        n_samples = stats.n_samples[node_idx]
        if node_idx and 0 < n_samples == stats.n_samples[parent[node_idx]]:
            replacement[parent[node_idx]] = replacement[node_idx]
