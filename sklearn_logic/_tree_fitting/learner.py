"""What the pipeline needs of a way to grow trees, and the plain greedy one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._model.decision import Decision
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic._tree_fitting.forced_splits import make_frontier
from sklearn_logic._tree_fitting.grower import TreeGrower
from sklearn_logic._tree_fitting.monotonic import enforce_monotonicity
from sklearn_logic._tree_fitting.node_stats import recompute_nodes
from sklearn_logic._tree_fitting.objective import (
    compute_error_decrease,
    compute_error_weight,
)
from sklearn_logic._tree_fitting.refit import refit_on_training_data
from sklearn_logic.splitters import Found
from sklearn_logic.tree.structure import Tree


class Student(NamedTuple):
    """A tree with the grower that chose its splits, on real or on synthetic samples.

    A weight of 1 in those samples stands for the real weight ``unit_weight``. The
    grower applies the fraction ``penalty_factor`` of the selection penalty.
    """

    tree: Tree
    grower: TreeGrower
    unit_weight: float = 1.0
    penalty_factor: float = 1.0


@dataclass(frozen=True)
class TreeLearner:
    """Grows trees with constant leaves directly on the training set.

    The values of its trees are what each node predicts before shrinkage. A subclass
    may return other values, such as coefficients, as long as predictions are linear in
    them: the pipeline shrinks and scores them before it calls `finalize_tree`.

    Attributes
    ----------
    grower : TreeGrower
        Grows a tree with constant leaves on the training set.
    decision : Decision or None
        If given, a split's gain for pruning includes its decrease in this risk.
    """

    grower: TreeGrower
    decision: Decision | None

    @cached_property
    def _greedy(self) -> GrownTree:
        return self.grower.grow_with_values()

    @cached_property
    def student(self) -> Student:
        """The greedy tree of all samples, from which `grow` takes its splits."""
        return Student(self._greedy.tree, self.grower)

    @cached_property
    def gain_per_error(self) -> float:
        """What a unit less of misclassified weight adds to the gain of a split."""
        if self.decision is None:
            return 0.0
        tree, context = self._greedy.tree, self.grower.context
        gain_per_nat = context.criterion.compute_gain_per_nat(
            tree.impurity[:1], context.samples.targets
        )
        return compute_error_weight(tree, self.decision) * float(np.mean(gain_per_nat))

    @property
    def size_penalty_rate(self) -> float:
        """The argument of `ValidationCurve.compute_size_penalty`."""
        return 0.017 if self.grower.context.samples.targets.is_classification else 0.021

    def grow(self, train_fraction: np.ndarray | None = None) -> GrownTree:
        """Grow an unpruned tree on all samples, or on a fraction of each."""
        if train_fraction is None:
            grown = self._greedy
        else:
            grower, sample_mask = self.grower.select_fold(train_fraction)
            grown = grower.grow_with_values(sample_mask)
        if not self.gain_per_error:
            return grown
        gains = self._compute_pruning_gains(grown.tree)
        return grown._replace(tree=_credit_gains(grown.tree, gains))

    def refit_student(
        self, student: Student, train_fraction: np.ndarray | None = None
    ) -> GrownTree:
        """Fit a student's splits to the real samples; keep its gains for pruning."""
        grower, sample_mask = self.grower.select_fold(train_fraction)
        tree, node_indices = refit_on_training_data(
            student.tree, grower.context, sample_mask
        )
        gains = student.unit_weight * self._compute_pruning_gains(student.tree)
        values = self._blend_values(tree, student.tree.mean[node_indices])
        return GrownTree(_credit_gains(tree, gains[node_indices]), values)

    def refit_nodes(self, tree: Tree) -> GrownTree:
        """Do as `grow`, but with the splits of ``tree``."""
        return recompute_nodes(tree, self.grower.context)

    def search_features(self, fractions: np.ndarray) -> Found:
        """Find each feature's best split of a fraction of each sample."""
        return search_each_feature(self.grower.context, fractions)

    def _blend_values(self, tree: Tree, student_values: np.ndarray) -> np.ndarray:
        return tree.mean

    def _compute_pruning_gains(self, tree: Tree) -> np.ndarray:
        gains = tree.gain - tree.penalty
        if self.decision and self.gain_per_error:
            weight = tree.weighted_n_node_samples
            decrease = compute_error_decrease(
                tree.parent, weight, tree.mean, self.decision
            )
            gains += self.gain_per_error * decrease
        return gains

    def build_design(self, samples: LabeledSamples) -> np.ndarray:
        """Return the terms that node values multiply; none for constant leaves."""
        return np.empty((len(samples.sample_indices), 0))

    def compute_root_gain(self, tree: Tree) -> float:
        """Return the mean loss that the root alone saves over a constant."""
        return 0.0

    def finalize_tree(self, tree: Tree, values: np.ndarray) -> Tree:
        """Store the shrunk values in a pruned tree."""
        monotonic_cst = self.grower.context.constraints.monotonic_cst
        if values is not tree.answer:
            tree = replace(tree, answer=values)
        return enforce_monotonicity(tree, monotonic_cst)


def search_each_feature(context: SplittingContext, fractions: np.ndarray) -> Found:
    """Find each feature's best split under the criterion of ``context``."""
    feature_indices = np.arange(context.dataset.n_features)
    return make_frontier(context, fractions).search_each(feature_indices[None])


def _credit_gains(tree: Tree, gains: np.ndarray) -> Tree:
    """Set the penalties so that pruning credits each split with ``gains``."""
    return replace(tree, penalty=np.where(tree.is_leaf, 0, tree.gain - gains))
