"""Approximate each node's linear model with few terms, in the features' own units."""

import numpy as np

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._tree_fitting.linear.features import (
    StandardizedFeatures,
    has_support,
    select_forward,
)
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree._linear_leaves import LinearLeafModels
from sklearn_logic.tree._traversal import sum_over_subtrees
from sklearn_logic.tree.structure import Tree

_MAX_TERMS = 16
_MAX_RELATIVE_MSE_INCREASE = 0.02
_BOUND_MARGIN = 0.1  # Beyond a node's training targets, as a fraction of their range.
_MIN_RELATIVE_MSE = 1e-12
_MSE_RTOL = 1e-6
_ROUNDING_OFFSET = 1e-6  # Moves a logarithm off an exact integer.


def sparsify_leaf_models(
    tree: Tree,
    coef: np.ndarray,
    moments: np.ndarray,
    features: StandardizedFeatures,
    data: FitData,
) -> LinearLeafModels:
    """Return sparse, rounded models that predict nearly as the dense ones do.

    Parameters
    ----------
    tree : Tree
        The pruned tree.
    coef : ndarray of shape (n_nodes, n_terms + 1)
        The intercept of each node, and its coefficients on the standardized terms.
    moments : ndarray of shape (n_nodes, n_terms + 2, n_terms + 2)
        The second moments of the design at each node.
    features : StandardizedFeatures
        The terms.
    data : FitData
        The training set.
    """
    node_means = moments[:, 0, 1:] * features.stds + features.means
    slopes, intercepts = np.zeros_like(coef[:, 1:]), np.empty(len(coef))
    assignments = tree.assign_leaves(data.samples)
    bounds = _compute_bounds(tree, assignments, data.samples.targets.target_value[:, 0])
    design = features.build_design(data.samples)[:, 1:-1]
    is_supported = _find_supported_terms(
        tree, assignments, design, data.observation_counts
    )
    for node_idx in np.flatnonzero(tree.n_node_samples).tolist():
        node_coef, node_moments = coef[node_idx], moments[node_idx]
        first_moments = node_moments[0, 1:]
        covariance = node_moments[1:, 1:] - np.outer(first_moments, first_moments)
        selected, sparse_coef, mse = _select_coefficients(
            covariance, node_coef[1:], features.y_std, is_supported[node_idx]
        )
        tol = np.sqrt(mse) / 100  # The error that rounding one number may add.
        for term_idx, value in zip(selected, sparse_coef, strict=True):
            std = features.stds[term_idx]
            slopes[node_idx, term_idx] = _round_within(value / std, tol / std)
        mean_prediction = node_coef @ node_moments[0, :-1]
        intercept = mean_prediction - slopes[node_idx] @ node_means[node_idx, :-1]
        intercepts[node_idx] = _round_within(intercept, tol)
        bounds[node_idx] = [_round_within(bound, tol) for bound in bounds[node_idx]]
    used = np.flatnonzero(slopes.any(axis=0))
    terms = tuple(features.terms[term_idx] for term_idx in used)
    return LinearLeafModels(
        terms, features.means[used], intercepts, slopes[:, used], bounds
    )


def _select_coefficients(
    covariance: np.ndarray, coef: np.ndarray, y_std: float, is_supported: np.ndarray
) -> tuple[list[int], np.ndarray, float]:
    """Return a few terms, their coefficients, and the dense model's squared error.

    ``covariance`` is that of the terms and, last, of the standardized y.
    """

    def compute_mse(candidate: np.ndarray) -> float:
        residual = np.append(candidate, -y_std)
        return residual @ covariance @ residual

    mse = max(compute_mse(coef), _MIN_RELATIVE_MSE * y_std**2)
    # The same covariance, with the dense model's prediction instead of y.
    gram = covariance.copy()
    gram[-1, :-1] = gram[:-1, -1] = covariance[:-1, :-1] @ coef
    gram[-1, -1] = gram[-1, :-1] @ coef
    unsupported = np.flatnonzero(~is_supported)
    gram[unsupported] = gram[:, unsupported] = 0.0
    order = select_forward(gram, _MAX_TERMS, _MAX_RELATIVE_MSE_INCREASE * mse)
    for n_terms in range(len(order) + 1):
        selected, sparse_coef = order[:n_terms], np.zeros(len(coef))
        sparse_coef[selected] = np.linalg.solve(
            gram[np.ix_(selected, selected)], gram[selected, -1]
        )
        if compute_mse(sparse_coef) < mse * (1 - _MSE_RTOL):
            break  # The other terms came from the parent alone.
    return selected, sparse_coef[selected], mse


def _find_supported_terms(
    tree: Tree,
    assignments: LeafAssignments,
    design: np.ndarray,
    observation_counts: np.ndarray,
) -> np.ndarray:
    """Apply `has_support` at each node; the result has shape (n_nodes, n_terms)."""
    # In preorder, the nodes of a subtree are contiguous, and so are their samples.
    positions, node_indices, fractions = assignments.take(
        assignments.node_idx.argsort()
    )
    design, counts = design[positions], observation_counts[positions] * fractions
    roots = np.arange(tree.node_count)
    subtree_sizes = sum_over_subtrees(tree.parent, np.ones(tree.node_count))
    starts, stops = node_indices.searchsorted([roots, roots + subtree_sizes])
    is_supported = np.zeros((tree.node_count, design.shape[1]), bool)
    for node_idx in np.flatnonzero(starts < stops).tolist():
        rows = slice(starts[node_idx], stops[node_idx])
        is_supported[node_idx] = has_support(design[rows], counts[rows])
    return is_supported


def _compute_bounds(
    tree: Tree, assignments: LeafAssignments, y: np.ndarray
) -> np.ndarray:
    """Widen the range of each node's targets, but not beyond the range of all."""
    low, high = np.full(tree.node_count, np.inf), np.full(tree.node_count, -np.inf)
    np.minimum.at(low, assignments.node_idx, y[assignments.sample_idx])
    np.maximum.at(high, assignments.node_idx, y[assignments.sample_idx])
    for node_idx in range(tree.node_count - 1, 0, -1):
        parent_idx = tree.parent[node_idx]
        low[parent_idx] = min(low[parent_idx], low[node_idx])
        high[parent_idx] = max(high[parent_idx], high[node_idx])
    margin = _BOUND_MARGIN * (high - low)
    return np.column_stack([low - margin, high + margin]).clip(low[0], high[0])


def _round_within(value: float, tol: float) -> float:
    """Round to the decimal place of ``tol``; -0.0 becomes 0.0."""
    return round(float(value), -int(np.floor(np.log10(tol) + _ROUNDING_OFFSET))) + 0.0
