"""Clip the values of a fitted tree, to keep it monotonic in some features."""

from dataclasses import replace

import numpy as np

from sklearn_logic._growth.monotonic import clip_value, narrow_bounds
from sklearn_logic._utils.jit import kernel
from sklearn_logic.tree.structure import Tree


def enforce_monotonicity(tree: Tree, monotonic_cst: np.ndarray) -> Tree:
    """Clip the node values, since pruning and shrinkage can reverse their order."""
    if not len(monotonic_cst):
        return tree
    values = tree.answer[:, -1].copy()
    _propagate_bounds(
        tree.predictor.first_child,
        tree.predictor.children,
        monotonic_cst[tree.splits.tests["feature_idx"]],
        np.tile([-np.inf, np.inf], (tree.node_count, 1)),
        values,
    )
    is_classification = tree.answer.shape[1] == 2
    columns = [1 - values, values] if is_classification else [values]
    return replace(tree, answer=np.column_stack(columns))


@kernel
def _propagate_bounds(
    first_child: np.ndarray,
    children: np.ndarray,
    directions: np.ndarray,
    bounds: np.ndarray,
    values: np.ndarray,
) -> None:
    """Narrow ``bounds`` (n_nodes, 2) top-down, and clip ``values`` (n_nodes,) to them.

    ``directions`` (n_nodes,) has -1, 0 or 1 for the feature of each split. The bounds
    of a child lie within those of its parent.
    """
    for node_idx in range(len(directions)):
        siblings = children[first_child[node_idx] : first_child[node_idx + 1]]
        parent_bounds, midpoint = (bounds[node_idx, 0], bounds[node_idx, 1]), 0.0
        for child_idx in siblings:
            midpoint += clip_value(values[child_idx], parent_bounds) / 2
        for branch_idx in range(len(siblings)):
            child_idx = siblings[branch_idx]
            child_bounds = narrow_bounds(
                parent_bounds, midpoint, directions[node_idx], branch_idx
            )
            bounds[child_idx, 0], bounds[child_idx, 1] = child_bounds
            values[child_idx] = clip_value(values[child_idx], child_bounds)
