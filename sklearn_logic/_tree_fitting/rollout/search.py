"""Improve on the greedy tree that self-tuning selected."""

import numpy as np

from sklearn_logic._growth.stopping import UNLIMITED
from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic._tree_fitting.cost_complexity import prune_at_alpha
from sklearn_logic._tree_fitting.learner import TreeLearner
from sklearn_logic._tree_fitting.rollout.splitter import (
    MAX_AUTO_CANDIDATES,
    RolloutGoal,
    grow_by_rollout,
)
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.tree.structure import Tree

# The time of a search, in passes over all samples. A limit on the size asks for more.
_MAX_PASSES, _MAX_PASSES_UNDER_LIMIT = 45, 180


def improve_tree(
    greedy: GrownTree, learner: TreeLearner, alpha: float, n_candidates: int | None
) -> GrownTree:
    """Search for a tree with a better objective than ``greedy``, pruned at ``alpha``.

    ``n_candidates=None`` takes as many as a fixed multiple of the greedy time allows.
    """
    tree, student = greedy.tree, learner.student
    n_splits = tree.n_leaves - 1
    if n_splits == 0:
        return greedy
    stopping = learner.grower.stopping
    is_limited = stopping.max_depth < UNLIMITED
    if n_candidates is None:
        max_passes = _MAX_PASSES_UNDER_LIMIT if is_limited else _MAX_PASSES
        n_candidates = _count_affordable_candidates(tree, max_passes)
    split_cost = alpha * tree.weighted_n_node_samples[0]
    # Validation chose alpha for about this size, so it says little about larger trees.
    max_splits = min(2 * tree.n_leaves, stopping.max_leaf_nodes or UNLIMITED) - 1
    # Completions stop at about the gain of the greedy tree's weakest split.
    min_gain = np.sort(student.tree.gain)[-n_splits] * tree.n_outputs
    goal = RolloutGoal(
        split_cost * tree.n_outputs / student.unit_weight,
        learner.gain_per_error,
        max_splits,
        n_candidates,
        min_gain / 2 if is_limited else min_gain,
        student.penalty_factor,
        learner.decision,
    )
    student = student._replace(tree=grow_by_rollout(student.grower, goal))
    searched = prune_at_alpha(learner.refit_student(student), alpha)
    # The search pays a selection penalty of its own, for its choice at each split.
    margin = n_splits * np.log(n_candidates) * _compute_gain_per_nat(tree, learner)
    min_objective = _compute_objective(tree, split_cost) + margin + RTOL * tree.cost[0]
    is_better = _compute_objective(searched.tree, split_cost) > min_objective
    return searched if is_better else greedy


def _compute_gain_per_nat(tree: Tree, learner: TreeLearner) -> float:
    """Return the gain of one nat at the mean impurity of the leaves."""
    context = learner.grower.context
    impurity = np.average(
        tree.impurity, weights=tree.is_leaf * tree.evidence, keepdims=True
    )
    gain = context.criterion.compute_gain_per_nat(impurity, context.samples.targets)
    return learner.grower.penalty_weight * float(np.mean(gain))


def _compute_objective(tree: Tree, split_cost: float) -> float:
    return float((tree.gain - tree.penalty - split_cost)[~tree.is_leaf].sum())


def _count_affordable_candidates(tree: Tree, max_passes: int) -> int:
    weight = tree.weighted_n_node_samples
    # A sample at depth d is passed over once for each rollout above it.
    n_passes = (weight * (tree.depth + 1.0)).sum() / weight[0]
    return int(np.clip(max_passes / n_passes + RTOL, 2, MAX_AUTO_CANDIDATES))
