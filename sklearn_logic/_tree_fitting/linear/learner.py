"""Grow a tree whose nodes hold ridge regressions, each shrunk toward its parent's."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.targets import Targets
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic._tree_fitting.grower import TreeGrower
from sklearn_logic._tree_fitting.learner import TreeLearner, search_each_feature
from sklearn_logic._tree_fitting.linear.features import StandardizedFeatures
from sklearn_logic._tree_fitting.linear.sparsify import sparsify_leaf_models
from sklearn_logic._tree_fitting.node_stats import recompute_nodes
from sklearn_logic._utils.intrinsics import SIMD_WIDTH
from sklearn_logic.criteria import Criterion
from sklearn_logic.criteria._accumulators.linear import make_linear_accumulator
from sklearn_logic.criteria.base import AccumulatorFactory
from sklearn_logic.splitters import Found
from sklearn_logic.tree.structure import Tree

_MIN_OBSERVATIONS_PER_TERM = 2.0
_MAX_LEAVES = 200
_RIDGE = 1.0  # In observations.
_ROOT_RIDGE_FACTOR = 1e-3  # The root is shrunk toward 0 only enough to be defined.
_LOG_DET_WEIGHT = 0.3  # Of a leaf's complexity penalty; 1 is the marginal likelihood.
_MIN_IMPURITY_DECREASE = 1e-9  # Of the variance of y.


class _LinearSquaredError(Criterion):
    """The squared error of a linear model on a design of (1, terms, y).

    The value of a node is the flattened matrix of the design's second moments.
    """

    for_classes = False

    def __init__(
        self,
        features: StandardizedFeatures,
        samples: LabeledSamples,
        unit_weight: float,
    ) -> None:
        design = features.build_design(samples)
        self.features, self.unit_weight = features, unit_weight
        self.n_columns = design.shape[1]
        self.design = np.pad(design, [(0, 0), (0, -self.n_columns % SIMD_WIDTH)])
        n_observations = samples.weight.sum() / unit_weight
        min_size = max(
            _MIN_OBSERVATIONS_PER_TERM * self.n_columns, n_observations / _MAX_LEAVES
        )
        self.min_observations = min_size - 0.25  # So that rounding error is harmless.

    def count_node_values(self, targets: Targets) -> int:
        return self.n_columns**2

    def get_node_means(self, values: np.ndarray) -> np.ndarray:
        standardized_mean = values[:, self.n_columns - 1, None]
        return standardized_mean * self.features.y_std + self.features.y_mean

    def _make_builtin_factory(
        self, targets: Targets, weight: np.ndarray | None
    ) -> AccumulatorFactory:
        return partial(
            make_linear_accumulator,
            self.design,
            self.n_columns,
            _RIDGE,
            _LOG_DET_WEIGHT,
            self.min_observations,
            self.unit_weight,
        )


@dataclass(frozen=True)
class LinearLearner(TreeLearner):
    """Grows trees whose values are an intercept and coefficients for each node.

    Attributes
    ----------
    linear_grower : TreeGrower
        Like ``grower``, under the squared error of a linear model.
    features : StandardizedFeatures
        The terms that the coefficients multiply.
    data : FitData
        The training set.
    """

    linear_grower: TreeGrower
    features: StandardizedFeatures
    data: FitData

    @property
    def size_penalty_rate(self) -> float:
        return 0.008

    def grow(self, train_fraction: np.ndarray | None = None) -> GrownTree:
        grower, sample_mask = self.linear_grower.select_fold(train_fraction)
        return self._fit_node_models(*grower.grow_with_values(sample_mask))

    def refit_nodes(self, tree: Tree) -> GrownTree:
        return self._fit_node_models(*recompute_nodes(tree, self.linear_grower.context))

    def search_features(self, fractions: np.ndarray) -> Found:
        found = search_each_feature(self.linear_grower.context, fractions)
        found.split_info["gain"] *= self.features.y_std**2
        return found

    def _fit_node_models(self, tree: Tree, node_values: np.ndarray) -> GrownTree:
        moments, y_std = self._reshape_moments(node_values), self.features.y_std
        coef = _fit_coefficients(tree, moments, self.data.unit_weight)
        # The residual is this combination of the design's columns.
        residual = np.column_stack([coef, -np.ones(len(coef))])
        mse = np.einsum("ni,nij,nj->n", residual, moments, residual).clip(0)
        cost = tree.weighted_n_node_samples * mse
        # Return from the standardized y to its own unit.
        coef *= y_std
        coef[:, 0] += self.features.y_mean
        tree = replace(tree, cost=cost * y_std**2, penalty=tree.penalty * y_std**2)
        return GrownTree(tree, coef)

    def build_design(self, samples: LabeledSamples) -> np.ndarray:
        return np.ascontiguousarray(self.features.build_design(samples)[:, :-1])

    def compute_root_gain(self, tree: Tree) -> float:
        return max(float(self.features.y_std**2 - tree.impurity[0]), 0.0)

    def finalize_tree(self, tree: Tree, values: np.ndarray) -> Tree:
        _, node_values = recompute_nodes(tree, self.linear_grower.context)
        tree, _ = recompute_nodes(tree, self.grower.context)
        moments = self._reshape_moments(node_values)
        models = sparsify_leaf_models(tree, values, moments, self.features, self.data)
        return replace(tree, formulas=models.take(tree.find_reached_ancestors()))

    def _reshape_moments(self, node_values: np.ndarray) -> np.ndarray:
        n_columns = len(self.features.terms) + 2
        return node_values.reshape(-1, n_columns, n_columns)


def make_linear_learner(grower: TreeGrower, data: FitData) -> LinearLearner:
    """Select the terms, and adapt a grower of constant leaves to them."""
    context, stopping = grower.context, grower.stopping
    features = StandardizedFeatures.from_samples(context, data.observation_counts)
    criterion = _LinearSquaredError(features, data.samples, data.unit_weight)
    min_weight_split = 2 * criterion.min_observations * data.unit_weight
    min_samples_split = int(min_weight_split / data.samples.weight.max())
    variance = features.y_std**2
    linear_grower = replace(
        grower,
        context=SplittingContext(
            context.dataset,
            context.samples,
            criterion,
            context.constraints,
            context.consumes_index,
        ),
        stopping=stopping._replace(
            min_samples_split=max(stopping.min_samples_split, min_samples_split),
            g0=stopping.g0 / variance,
            min_impurity_decrease=max(
                stopping.min_impurity_decrease / variance, _MIN_IMPURITY_DECREASE
            ),
        ),
    )
    return LinearLearner(grower, None, linear_grower, features, data)


def _fit_coefficients(
    tree: Tree, moments: np.ndarray, unit_weight: float
) -> np.ndarray:
    """Solve a ridge regression at each node, with its parent's solution as the prior.

    ``moments`` has shape (n_nodes, n_terms + 2, n_terms + 2), and the result
    (n_nodes, n_terms + 1), with the intercept first.
    """
    ridge = np.eye(moments.shape[1] - 1) * _RIDGE * unit_weight
    ridge[0, 0] = 0.0
    coef = np.zeros((tree.node_count, len(ridge)))
    for depth in range(tree.max_depth + 1):
        nodes = np.flatnonzero((tree.depth == depth) & (tree.n_node_samples > 0))
        gram = moments[nodes] * tree.weighted_n_node_samples[nodes, None, None]
        precision = ridge if depth else ridge * _ROOT_RIDGE_FACTOR
        rhs = gram[:, :-1, -1] + coef[tree.parent[nodes]] @ precision
        solution = np.linalg.solve(gram[:, :-1, :-1] + precision, rhs[..., None])
        coef[nodes] = solution[..., 0]
    return coef
