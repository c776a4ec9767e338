"""Return a tree that was fitted on a clipped y to the true one."""

from dataclasses import replace

import numpy as np

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.assembly import refit_tree
from sklearn_logic._tree_fitting.monotonic import enforce_monotonicity
from sklearn_logic.tree._traversal import sum_over_ancestors, sum_over_subtrees
from sklearn_logic.tree.structure import Tree

# A node keeps its outliers if it has this many, or is large by either measure.
_MIN_OUTLIERS, _MIN_OBSERVATIONS, _MIN_FRACTION = 5, 500, 0.1


def restore_targets(
    tree: Tree, context: SplittingContext, clipped_data: FitData
) -> Tree:
    """Keep the splits, and add to the node values what clipping removed from y.

    ``tree`` was fitted on ``clipped_data``, and ``context`` has the true y.
    """
    y = context.samples.targets.target_value
    excess = y - clipped_data.samples.targets.target_value
    shift = _compute_value_shifts(tree, clipped_data, excess)
    if formulas := tree.formulas:
        formulas = formulas._replace(
            intercepts=formulas.intercepts + shift[:, 0], bounds=formulas.bounds + shift
        )
    restored = replace(
        refit_tree(tree.predictor, 0, context).tree,
        answer=np.clip(tree.answer + shift, y.min(axis=0), y.max(axis=0)),
        penalty=tree.penalty,
        formulas=formulas,
    )
    return enforce_monotonicity(restored, context.constraints.monotonic_cst)


def _compute_value_shifts(tree: Tree, data: FitData, excess: np.ndarray) -> np.ndarray:
    """Map ``excess`` (n_samples, n_outputs) to a shift of each node's value.

    One outlier would dominate a small leaf, so its excess is spread over the nearest
    large ancestor. The mean prediction is unbiased either way.
    """
    positions, node_indices, fractions = tree.assign_leaves(data.samples)
    excess, counts = excess[positions], data.observation_counts[positions] * fractions
    weighted_excess = excess * (data.samples.weight[positions] * fractions)[:, None]
    sizes = np.bincount(node_indices, counts, tree.node_count)
    sizes = sum_over_subtrees(tree.parent, sizes).round(6)
    n_outliers = np.bincount(node_indices, counts * excess.any(axis=1), tree.node_count)
    node_excess = np.zeros((tree.node_count, tree.n_outputs))
    np.add.at(node_excess, node_indices, weighted_excess)

    min_size = min(_MIN_OBSERVATIONS, _MIN_FRACTION * data.observation_counts.sum())
    for node_idx in range(tree.node_count - 1, 0, -1):
        if sizes[node_idx] < min_size and n_outliers[node_idx].round(6) < _MIN_OUTLIERS:
            n_outliers[tree.parent[node_idx]] += n_outliers[node_idx]
            node_excess[tree.parent[node_idx]] += node_excess[node_idx]
            node_excess[node_idx] = 0
    weight = tree.weighted_n_node_samples[:, None]
    leaf_shifts = sum_over_ancestors(tree.parent, node_excess / weight)
    leaf_shifts *= tree.is_leaf[:, None]
    return sum_over_subtrees(tree.parent, leaf_shifts * weight) / weight
