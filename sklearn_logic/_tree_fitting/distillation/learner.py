"""Grow a student tree on a teacher forest's predictions, and refit it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sklearn_logic._data.duplicates import UniqueSamples
from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic._tree_fitting.distillation.pool import SamplePool
from sklearn_logic._tree_fitting.distillation.synthetic_data import (
    DistillationEffort,
    make_distillation_data,
)
from sklearn_logic._tree_fitting.forced_splits import make_frontier
from sklearn_logic._tree_fitting.grower import StoppingCriteria, TreeGrower
from sklearn_logic._tree_fitting.learner import Student, TreeLearner
from sklearn_logic.splitters import BestSplitter
from sklearn_logic.tree.structure import Tree

_MAX_RATIO, _MAX_RATIO_CV = 10, 3
_MAX_SYNTHETIC_SAMPLES, _MAX_SYNTHETIC_VALUES = 10_000, 1_000_000
# The strength rises from 0 to 1 between these ratios of synthetic to real samples.
_MIN_RATIO, _FULL_RATIO = 0.6, 2.0
_N_TREES, _N_TREES_CV = 36, 9
_MIN_OBSERVATIONS_SPLIT = 6
_MANY_CATEGORIES = 100
_TEACHER_OBSERVATIONS = 8.0  # The teacher's weight in the value of a node.
_STUDENT_PENALTY_FACTOR = 0.2  # The teacher's splits were penalized already.


@dataclass(frozen=True)
class DistillingLearner(TreeLearner):
    """Takes splits, and their gains for pruning, from a large synthetic dataset.

    Attributes
    ----------
    pool : SamplePool
        The unique training samples.
    n_synthetic : int
        The number of synthetic samples at full strength.
    strength : float
        From 0 to 1. Each setting lies that far from those of `TreeLearner`.
    teacher_weight : float
        The weight with which the student's value enters each node's value.
    """

    pool: SamplePool
    n_synthetic: int
    strength: float
    teacher_weight: float

    @cached_property
    def student(self) -> Student:
        return self._grow_student(None)

    def grow(self, train_fraction: np.ndarray | None = None) -> GrownTree:
        if train_fraction is None:
            return self.refit_student(self.student)
        return self.refit_student(self._grow_student(train_fraction), train_fraction)

    def _grow_student(self, train_fraction: np.ndarray | None) -> Student:
        grower, sample_mask = self.grower.select_fold(train_fraction)
        weight, unique_samples = grower.context.samples.weight, self.pool.unique_samples
        n_observations = unique_samples.total_observations
        n_trees, n_synthetic = _N_TREES, self.n_synthetic
        if sample_mask is not None:
            weight = weight * sample_mask
            n_trees = _N_TREES_CV
            n_synthetic = min(n_synthetic, _MAX_RATIO_CV * n_observations)
        effort = DistillationEffort(
            math.ceil(self.strength * n_trees),
            math.ceil(self.strength * n_synthetic),
            self.strength,
        )
        student_context, vote_weight = make_distillation_data(
            self.pool, np.bincount(unique_samples.inverse_indices, weight), effort
        )
        ratio = effort.n_synthetic / n_observations
        min_samples = max(int(_MIN_OBSERVATIONS_SPLIT * ratio), 2)
        penalty_factor = 1 + self.strength * (_STUDENT_PENALTY_FACTOR - 1)
        student_grower = replace(
            grower,
            context=student_context,
            stopping=grower.stopping._replace(min_samples_split=min_samples),
            penalty_weight=grower.penalty_weight * penalty_factor / vote_weight,
        )
        return Student(
            student_grower.grow(), student_grower, vote_weight, penalty_factor
        )

    def _blend_values(self, tree: Tree, student_values: np.ndarray) -> np.ndarray:
        # From the effective counts, since class weights add no observations.
        weight = tree.evidence * tree.weighted_n_node_samples[0] / tree.evidence[0]
        teacher_fraction = self.teacher_weight / (self.teacher_weight + weight[:, None])
        teacher_fraction[0] = 0.0
        return tree.mean + teacher_fraction * (student_values - tree.mean)


def make_distilling_learner(
    learner: TreeLearner, unique_samples: UniqueSamples, blends_teacher: bool
) -> TreeLearner:
    """Return a distilling learner, or ``learner`` for a large or constrained fit.

    ``blends_teacher`` tells whether the teacher contributes to the node values.
    """
    grower = learner.grower
    context, stopping = grower.context, grower.stopping
    n_observations, targets = unique_samples.total_observations, context.samples.targets
    values_per_sample = max(context.dataset.n_features, 4 * targets.n_values)
    n_synthetic = min(
        _MAX_RATIO * n_observations,
        _MAX_SYNTHETIC_SAMPLES,
        _MAX_SYNTHETIC_VALUES // values_per_sample,
    )
    # Other options count real samples, or ask for another way to choose splits.
    is_supported = (
        stopping == StoppingCriteria(stopping.max_depth, stopping.max_leaf_nodes)
        and context.constraints.is_default
        and type(grower.splitter) is BestSplitter
        and grower.max_features >= context.dataset.n_features
        and targets.n_outputs == 1
    )
    ratio = n_synthetic / n_observations
    strength = min((ratio - _MIN_RATIO) / (_FULL_RATIO - _MIN_RATIO), 1.0)
    if strength <= 0 or not is_supported:
        return learner
    teacher_observations = _TEACHER_OBSERVATIONS if blends_teacher else 0.0
    distilling = DistillingLearner(
        grower,
        learner.decision,
        SamplePool.from_samples(context, unique_samples, _find_chance_features(grower)),
        n_synthetic,
        strength,
        teacher_weight=strength * teacher_observations * unique_samples.unit_weight,
    )
    # Samples of very small weight may be absent from the student's training set.
    if grower.forced and grower.forced.find_violation(distilling.student.tree):
        return learner
    return distilling


def _find_chance_features(grower: TreeGrower) -> list[int]:
    """List the features of many categories that gain less than chance at the root.

    They separate any small node, and so would end the teacher's trees early.
    """
    features = np.flatnonzero(grower.context.dataset.n_categories >= _MANY_CATEGORIES)
    if not len(features):
        return []
    root = make_frontier(grower.context, None)
    weight, rules = root.nodes["weight"], grower.make_rules(root.nodes["weight"][0])
    impurity = root.nodes["weighted_impurity"] / weight
    root.nodes["penalty_scale"] = (
        rules.penalty_intercept + rules.penalty_slope * impurity
    )
    return features[root.search_each(features[None]).penalized_gain < 0].tolist()
