"""Shrink the values of a pruned tree, and record its errors."""

from dataclasses import replace

import numpy as np

from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.targets import Targets
from sklearn_logic._model.decision import favor_observed_class
from sklearn_logic.criteria import Criterion
from sklearn_logic.criteria._losses import compute_losses
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree._traversal import sum_over_ancestors, sum_over_subtrees
from sklearn_logic.tree.structure import Tree


def apply_shrinkage(tree: Tree, values: np.ndarray, shrinkage: float) -> np.ndarray:
    """Apply hierarchical shrinkage (Agarwal et al. 2022) to values (n_nodes, k).

    Each step from parent to child is multiplied by ``n / (n + shrinkage)``, where n is
    the parent's effective number of samples.
    """
    if shrinkage == 0:
        return values
    parent_size = tree.evidence[tree.parent, None]
    steps = (values - values[tree.parent]) * (parent_size / (parent_size + shrinkage))
    steps[0] = values[0]
    # Each result is a weighted mean of values, apart from rounding error.
    return np.clip(sum_over_ancestors(tree.parent, steps), values.min(0), values.max(0))


def favor_observed_classes(tree: Tree, proba: np.ndarray) -> np.ndarray:
    """Adjust ``proba`` so that each node predicts a class of one of its samples."""
    outputs = tree.split_by_output(proba), tree.split_by_output(tree.mean)
    return np.hstack(list(map(favor_observed_class, *outputs, strict=True)))


def compute_errors(
    tree: Tree,
    values: np.ndarray,
    targets: Targets,
    criterion: Criterion,
    regrets: np.ndarray | None = None,
) -> np.ndarray:
    """Return each sample's zero-one or regression loss, averaged over the outputs.

    With `Decision.regrets`, return the regret instead of the zero-one loss.
    """
    if not targets.is_classification:
        return compute_losses(criterion.loss, values, targets.target_value).mean(axis=1)
    predicted = tree.select_classes(values) + targets.output_offsets[:-1]
    if regrets is not None:
        return regrets[targets.value_idx[:, 0], predicted[:, 0]]
    return (predicted != targets.value_idx).mean(axis=1)


def add_validation_error(
    tree: Tree, samples: LabeledSamples, criterion: Criterion
) -> Tree:
    """Set ``control_risk`` to the mean error of the validation samples at each node."""
    values = tree.predict_values(samples.matrix, samples.sample_indices)
    errors = compute_errors(tree, values, samples.targets, criterion)
    assignments = tree.assign_leaves(samples)
    mean_error = average_at_nodes(
        tree, samples, assignments, errors[assignments.sample_idx, None]
    )
    return replace(tree, control_risk=mean_error[:, 0])


def average_at_nodes(
    tree: Tree,
    samples: LabeledSamples,
    assignments: LeafAssignments,
    values: np.ndarray,
) -> np.ndarray:
    """Average values (n_assignments, k) over each subtree; NaN where it is empty."""
    weight = samples.weight[assignments.sample_idx] * assignments.fraction
    leaf_sums = [
        np.bincount(assignments.node_idx, weight * column, tree.node_count)
        for column in (1, *values.T)
    ]
    sums = sum_over_subtrees(tree.parent, np.transpose(leaf_sums))
    with np.errstate(invalid="ignore"):
        return sums[:, 1:] / sums[:, :1]
