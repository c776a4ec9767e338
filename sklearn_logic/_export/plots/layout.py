"""Position the boxes of a tree, level by level, without overlaps."""

import numpy as np
from scipy.optimize import isotonic_regression

from sklearn_logic.tree._traversal import sum_over_ancestors


def compute_breadth_centers(
    parents: list[int], breadths: np.ndarray, gap: float
) -> np.ndarray:
    """Return each box's center along its level, with the first box edge at 0.

    The nodes are in depth-first order. As in Reingold and Tilford (1981), sibling
    subtrees are moved together until they are ``gap`` apart on some level, and a
    parent is centered on its children.
    """
    children: list[list[int]] = [[] for _ in parents]
    for node_idx, parent_idx in enumerate(parents[1:], 1):
        children[parent_idx].append(node_idx)

    # A contour has the lowest and highest edge on each level of a subtree, relative
    # to the center of its root.
    contours: dict[int, np.ndarray] = {}
    offsets = np.zeros(len(parents))
    for node_idx in reversed(range(len(parents))):
        merged = np.empty((0, 2))
        for child_idx in children[node_idx]:
            contour = contours.pop(child_idx)
            if n_shared := min(len(merged), len(contour)):
                overlap = merged[:n_shared, 1] - contour[:n_shared, 0]
                offsets[child_idx] = overlap.max() + gap
            contour = contour + offsets[child_idx]
            contour[:n_shared, 0] = merged[:n_shared, 0]
            merged = np.vstack([contour, merged[len(contour) :]])
        center = offsets[children[node_idx]].max(initial=0) / 2
        offsets[children[node_idx]] -= center
        half_breadth = breadths[node_idx] / 2
        contours[node_idx] = np.vstack([[-half_breadth, half_breadth], merged - center])

    centers = sum_over_ancestors(np.array(parents), offsets)
    return centers - contours[0].min()


def fit_level(
    centers: np.ndarray, breadths: np.ndarray, gap: float, extent: float
) -> np.ndarray:
    """Move the ``centers`` of one level as little as possible to fit ``extent``.

    The boxes keep their order, and are at least ``gap`` apart.
    """
    packed = (breadths + gap).cumsum() - gap - breadths / 2
    slack = extent - packed[-1] - breadths[-1] / 2
    return packed + isotonic_regression(centers - packed).x.clip(0, slack)
