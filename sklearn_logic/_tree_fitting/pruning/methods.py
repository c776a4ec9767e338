"""The pruning methods that do not select a cost-complexity alpha."""

from collections.abc import Callable

import numpy as np

from sklearn_logic._model_selection.splits import ValidationSplit
from sklearn_logic._tree_fitting.config import PruningConfig
from sklearn_logic._tree_fitting.grower import TreeGrower
from sklearn_logic._tree_fitting.postprocessing import compute_errors
from sklearn_logic._tree_fitting.pruning.bottom_up import BottomUpPruner, RaisedSubtrees
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.criteria._error_bounds import compute_error_bound
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree._traversal import sum_over_subtrees
from sklearn_logic.tree.structure import Tree

# Its arguments are the tree, its grower, any split that it was grown on, and settings.
type Pruner = Callable[[Tree, TreeGrower, ValidationSplit | None, PruningConfig], Tree]


def prune_reduced_error(
    tree: Tree,
    grower: TreeGrower,
    holdout: ValidationSplit | None,
    config: PruningConfig,
) -> Tree:
    """Minimize the validation error (Quinlan 1987). Any child may be raised."""
    if holdout is None:  # No validation sample reaches the root.
        return tree.prune_nodes(~tree.is_forced)
    grower, sample_mask = grower.select_fold(holdout.train_fraction)
    samples, criterion = holdout.validation_samples, grower.context.criterion
    assignments = tree.assign_leaves(samples)

    def sum_errors(assignments: LeafAssignments, values: np.ndarray) -> np.ndarray:
        positions, node_indices, fractions = assignments
        targets = samples.targets.take(positions)
        errors = compute_errors(
            tree, values[node_indices], targets, criterion, tree.decision.regrets
        )
        weighted_errors = errors * fractions * samples.weight[positions]
        return np.bincount(node_indices, weighted_errors, tree.node_count)

    def compute_raised_error(raised: RaisedSubtrees) -> np.ndarray:
        return sum_errors(raised.route_samples(samples, assignments), raised.values)

    # Each sample adds to the error of every node on its path.
    leaf_error, ancestors = np.zeros(tree.node_count), assignments
    while len(ancestors.sample_idx):
        leaf_error += sum_errors(ancestors, tree.mean)
        parents = tree.parent[ancestors.node_idx]
        ancestors = ancestors._replace(node_idx=parents).take(parents >= 0)
    return BottomUpPruner(tree, grower.context, sample_mask).prune(
        leaf_error,
        internal_error=sum_errors(assignments, tree.mean),
        compute_raised_error=compute_raised_error if config.subtree_raising else None,
    )


def prune_error_based(
    tree: Tree,
    grower: TreeGrower,
    holdout: ValidationSplit | None,
    config: PruningConfig,
) -> Tree:
    """Minimize an upper confidence limit of the errors, as C4.5 does.

    Only the heaviest child may be raised.
    """

    def bound_errors(counts: np.ndarray, proba: np.ndarray) -> np.ndarray:
        has_samples, error_rate = counts > 0, np.zeros(len(counts))
        n_samples = counts[has_samples]
        n_errors = n_samples * _compute_error_rates(tree, proba[has_samples])
        error_rate[has_samples] = compute_error_bound(
            n_errors, n_samples, config.confidence
        )
        return counts * error_rate

    def compute_raised_error(raised: RaisedSubtrees) -> np.ndarray:
        return bound_errors(raised.effective_counts, raised.values)

    return BottomUpPruner(tree, grower.context).prune(
        bound_errors(tree.evidence, tree.mean),
        compute_raised_error=compute_raised_error if config.subtree_raising else None,
        raises_heaviest_only=True,
    )


def prune_minimum_error(
    tree: Tree,
    grower: TreeGrower,
    holdout: ValidationSplit | None,
    config: PruningConfig,
) -> Tree:
    """Minimize the m-estimate of the error (Cestnik and Bratko 1991)."""
    counts = tree.evidence[:, None]
    proba = (counts * tree.mean + config.m * tree.mean[0]) / (counts + config.m)
    leaf_error = tree.evidence * _compute_error_rates(tree, proba)
    return BottomUpPruner(tree, grower.context).prune(leaf_error)


def prune_pessimistic(
    tree: Tree,
    grower: TreeGrower,
    holdout: ValidationSplit | None,
    config: PruningConfig,
) -> Tree:
    """Keep a subtree only if it saves over one standard error (Quinlan 1987)."""
    counts = tree.evidence
    leaf_error = counts * _compute_error_rates(tree, tree.mean) + 0.5
    subtree_error = sum_over_subtrees(tree.parent, leaf_error * tree.is_leaf)
    variance = subtree_error * (counts - subtree_error) / counts
    max_error = (subtree_error + np.sqrt(variance.clip(0))) * (1 + RTOL)
    return tree.prune_nodes((leaf_error <= max_error) & ~tree.is_forced)


def _compute_error_rates(tree: Tree, proba: np.ndarray) -> np.ndarray:
    """Return the risk of the tree's decision, averaged over the outputs."""
    outputs = tree.split_by_output(proba)
    return np.mean(list(map(tree.decision.compute_risk, outputs)), axis=0)
