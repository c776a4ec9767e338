"""The fitted tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, wraps
from typing import cast

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.utils import check_array

from sklearn_logic._data.matrix import Matrix, as_matrix
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._model.conditions import Condition
from sklearn_logic._model.decision import Decision
from sklearn_logic._model.splits import NO_BRANCH, SUBSET, THRESHOLD, Splits
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._utils.arrays import make_read_only
from sklearn_logic._utils.sklearn_compat import is_read_by_tree_export
from sklearn_logic._utils.tolerance import SCORE_DECIMALS
from sklearn_logic._utils.typing import TableLike
from sklearn_logic.tree._leaf_assignments import LeafAssignments, iter_leaf_assignments
from sklearn_logic.tree._linear_leaves import LinearLeafModels
from sklearn_logic.tree._predictor import TreePredictor
from sklearn_logic.tree._traversal import sum_over_ancestors

type SparseIndicator = sparse.csr_array | sparse.csr_matrix

_UNDEFINED, _NO_CHILD = -2, -1  # As in scikit-learn.
_GAIN_RTOL = 1e-10  # A smaller fraction of a node's cost is rounding error.


def _freeze[Value](value: Value) -> Value:
    """Make an array read-only, or the arrays of a named tuple."""
    if isinstance(value, np.ndarray):
        return cast(Value, make_read_only(value))
    if isinstance(value, (Splits, LinearLeafModels, TargetStats)):
        return cast(Value, type(value)._make(map(_freeze, value)))
    return value


def _cached_array[Value](method: Callable[[Tree], Value]) -> cached_property[Value]:
    """Cache a property as a read-only array."""
    return cached_property(wraps(method)(lambda tree: _freeze(method(tree))))


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A tree as flat, read-only arrays, with nodes in depth-first order.

    It also has the arrays of scikit-learn's trees, which describe it fully if all
    its splits are thresholds. ``n_values`` is the number of classes of all outputs,
    or the number of numeric outputs.

    Attributes
    ----------
    parent : ndarray of shape (node_count,)
        The parent of each node; -1 for the root.
    splits : Splits
        The split of each node.
    n_node_samples, weighted_n_node_samples : ndarray of shape (node_count,)
        The number and the weight of the training samples at each node.
    evidence : ndarray of shape (node_count,)
        The effective number of those samples: their weight without class weights,
        scaled up if the mean sample weight is below 1.
    cost : ndarray of shape (node_count,)
        The weighted impurity: weight times impurity.
    penalty : ndarray of shape (node_count,)
        What cost-complexity pruning subtracts from the gain of each split. It is 0
        unless ``pruning="auto"`` tuned the tree.
    mean : ndarray of shape (node_count, n_values)
        The observed class fractions or mean targets of the training samples, or their
        medians under absolute error.
    answer : ndarray of shape (node_count, n_values)
        The value that each node predicts: ``mean`` after smoothing and constraints.
    n_classes : ndarray of shape (n_outputs,)
        The number of classes of each output; 1 for a numeric output.
    n_features : int
        The number of features.
    formulas : LinearLeafModels or None
        With linear leaves, the models that predict instead of ``answer``.
    variance : ndarray of shape (node_count, n_outputs), or None
        In regression, the expected squared error of each node's prediction.
    control_risk : ndarray of shape (node_count,), or None
        The error rate or mean loss on the validation set at each node, if there is
        one; NaN where no validation sample arrives.
    target_stats : TargetStats or None
        The value of `observed`, if the other arrays do not imply it.
    decision : Decision
        How a classifier chooses a class from ``answer``.
    """

    parent: np.ndarray
    splits: Splits
    n_node_samples: np.ndarray
    weighted_n_node_samples: np.ndarray
    evidence: np.ndarray
    cost: np.ndarray
    penalty: np.ndarray
    mean: np.ndarray
    answer: np.ndarray
    n_classes: np.ndarray
    n_features: int
    formulas: LinearLeafModels | None = None
    variance: np.ndarray | None = None
    control_risk: np.ndarray | None = None
    target_stats: TargetStats | None = None
    decision: Decision = Decision()

    def __post_init__(self) -> None:
        # A write would reach only some of the cached copies that predict and print.
        vars(self).update({name: _freeze(value) for name, value in vars(self).items()})

    def __reduce__(self) -> tuple[type[Tree], tuple[object, ...]]:
        # The cached properties are left out.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return len(self.parent)

    @_cached_array
    def is_leaf(self) -> np.ndarray:
        """Whether each node is a leaf."""
        return self.splits.tests["n_branches"] == 0

    @property
    def is_forced(self) -> np.ndarray:
        """Whether each node has a split of ``forced_splits``, during a fit."""
        return make_read_only(self.splits.tests["is_forced"] > 0)

    @cached_property
    def observed(self) -> TargetStats:
        """The targets of the training samples at each node, without class weights."""
        if self.target_stats is not None:
            return self.target_stats
        is_reached = self.n_node_samples[:, None] > 0
        variance = None if self.variance is None else self.impurity[:, None]
        return TargetStats(
            self.evidence, np.where(is_reached, self.mean, np.nan), variance
        )

    @_cached_array
    def depth(self) -> np.ndarray:
        """The number of splits above each node."""
        return sum_over_ancestors(self.parent, self.parent >= 0).astype(np.int64)

    @_cached_array
    def gain(self) -> np.ndarray:
        """The decrease in weighted impurity from each node to its children."""
        children_cost = np.bincount(self.parent[1:], self.cost[1:], self.node_count)
        gain = self.cost - children_cost
        return np.where(self.is_leaf | (gain <= _GAIN_RTOL * self.cost), 0.0, gain)

    @_cached_array
    def predicted_class(self) -> np.ndarray:
        """The class that each node predicts, of shape (node_count, n_outputs)."""
        return self.select_classes(self.answer)

    @_cached_array
    def branch_fractions(self) -> np.ndarray | None:
        """The fraction of a distributed sample that each node gets from its parent.

        It is None if no split distributes missing values.
        """
        if not self.distributes.any():
            return None
        return self.compute_branch_fractions(self.weighted_n_node_samples)

    @_cached_array
    def distributes(self) -> np.ndarray:
        """Whether each node sends a missing value down all its branches."""
        return self.splits.tests["missing"] == NO_BRANCH

    def compute_branch_fractions(self, node_weight: np.ndarray) -> np.ndarray:
        """Return each node's fraction of its siblings' weight; equal if that is 0."""
        parent, weight = self.parent[1:], node_weight[1:]
        weight = np.where(np.bincount(parent, weight)[parent] > 0, weight, 1.0)
        return np.append(1, weight / np.bincount(parent, weight)[parent])

    @cached_property
    def predictor(self) -> TreePredictor:
        """The tree as laid out for prediction."""
        return TreePredictor.from_parents(self.splits, self.parent)

    def get_children(self, node_idx: int) -> np.ndarray:
        """Return the children of a node, in the order of its branches."""
        start, stop = self.predictor.first_child[node_idx : node_idx + 2]
        return self.predictor.children[start:stop].copy()

    def list_conditions(self) -> list[Condition]:
        """List the conditions of all branches, and those in linear leaves."""
        terms = self.formulas.features if self.formulas else ()
        branches = [
            *self.splits.get_conditions(idx)
            for idx in np.flatnonzero(~self.is_leaf).tolist()
        ]
        return branches + [term.condition for term in terms if term.condition]

    def list_features(self) -> list[int]:
        """List the features that the tree reads, in ascending order."""
        terms = self.formulas.features if self.formulas else ()
        return sorted(
            {
                *self.feature[~self.is_leaf].tolist(),
                *(term.feature_idx for term in terms),
            }
        )

    def split_by_output(self, values: np.ndarray) -> list[np.ndarray]:
        """Split an array of shape (n, n_values) into one for each output."""
        return np.split(values, np.cumsum(self.n_classes)[:-1], axis=1)

    def select_classes(self, proba: np.ndarray) -> np.ndarray:
        """Map probabilities (n, n_values) to class indices (n, n_outputs)."""
        outputs = self.split_by_output(proba)
        return np.column_stack(list(map(self.decision.select_class, outputs)))

    def find_leaves(self, matrix: Matrix) -> np.ndarray:
        """Return the node at which each sample, or its largest fraction, stops."""
        if self.branch_fractions is None:
            return self.predictor.apply(matrix, np.arange(matrix.n_samples))
        batches = self.iter_leaf_assignments(matrix)
        return np.concatenate([batch.majority_leaf for batch in batches])

    def iter_leaf_assignments(
        self, matrix: Matrix, sample_indices: np.ndarray | None = None
    ) -> Iterator[LeafAssignments]:
        """Yield, in batches, the nodes that predict for some samples or for all."""
        if sample_indices is None:
            sample_indices = np.arange(matrix.n_samples)
        return iter_leaf_assignments(
            self.predictor, self.branch_fractions, matrix, sample_indices
        )

    def assign_leaves(self, samples: LabeledSamples) -> LeafAssignments:
        """Return the leaf assignments of labeled samples, in one batch."""
        return LeafAssignments.concatenate(
            self.iter_leaf_assignments(samples.matrix, samples.sample_indices)
        )

    def predict_at_nodes(
        self, matrix: Matrix, sample_indices: np.ndarray, node_indices: np.ndarray
    ) -> np.ndarray:
        """Return what the given node of each sample predicts for it."""
        if self.formulas is None:
            return self.answer.take(node_indices, axis=0)
        return self.formulas.predict(matrix, sample_indices, node_indices)[:, None]

    def predict_values(
        self,
        matrix: Matrix,
        sample_indices: np.ndarray | None = None,
        node_indices: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return probabilities or predictions, of shape (n_samples, n_values).

        ``node_indices`` is the result of `TreePredictor.apply`, if already computed.
        """
        if sample_indices is None:
            sample_indices = np.arange(matrix.n_samples)
        if node_indices is None:
            node_indices = self.predictor.apply(matrix, sample_indices)
        if self.branch_fractions is None:
            return self.predict_at_nodes(matrix, sample_indices, node_indices)
        averages = []
        for batch in iter_leaf_assignments(
            self.predictor, self.branch_fractions, matrix, sample_indices, node_indices
        ):
            leaf_values = self.predict_at_nodes(
                matrix, sample_indices[batch.sample_idx], batch.node_idx
            )
            averages.append(batch.compute_weighted_average(leaf_values))
        values = np.concatenate(averages)
        return values.round(SCORE_DECIMALS) if self.max_n_classes > 1 else values

    def build_path_matrix(self, node_indices: np.ndarray) -> sparse.csr_array:
        """Return an indicator of the path to each node, of shape (n, node_count)."""
        indptr = np.append(0, np.cumsum(self.depth[node_indices] + 1))
        indices = np.empty(indptr[-1], np.int64)
        positions = indptr[1:] - 1
        while len(node_indices):
            indices[positions] = node_indices
            has_parent = node_indices > 0
            positions = positions[has_parent] - 1
            node_indices = self.parent[node_indices[has_parent]]
        shape = len(indptr) - 1, self.node_count
        return sparse.csr_array((np.ones_like(indices), indices, indptr), shape)

    def find_remaining_nodes(self, is_pruned: np.ndarray) -> np.ndarray:
        """Return the nodes that have no proper ancestor in a mask."""
        return np.flatnonzero(sum_over_ancestors(self.parent, is_pruned) == is_pruned)

    def prune_nodes(self, is_pruned: np.ndarray) -> Tree:
        """Return the tree with the nodes of a mask turned into leaves."""
        remaining = self.find_remaining_nodes(is_pruned)
        new_indices = np.full(self.node_count + 1, -1)  # The last is for parent -1.
        new_indices[remaining] = np.arange(len(remaining))
        splits = self.splits.mask_splits(~is_pruned).take(remaining).compact()
        return self.take_nodes(remaining, new_indices[self.parent[remaining]], splits)

    def take_nodes(
        self, node_indices: np.ndarray, parent: np.ndarray, splits: Splits
    ) -> Tree:
        """Return a tree of another structure, with the statistics of these nodes."""
        variance, control_risk = self.variance, self.control_risk
        return replace(
            self,
            parent=parent,
            splits=splits,
            n_node_samples=self.n_node_samples[node_indices],
            weighted_n_node_samples=self.weighted_n_node_samples[node_indices],
            evidence=self.evidence[node_indices],
            cost=self.cost[node_indices],
            penalty=self.penalty[node_indices],
            mean=self.mean.take(node_indices, axis=0),
            answer=self.answer.take(node_indices, axis=0),
            formulas=self.formulas and self.formulas.take(node_indices),
            variance=None if variance is None else variance[node_indices],
            control_risk=None if control_risk is None else control_risk[node_indices],
            target_stats=self.target_stats and self.target_stats.take(node_indices),
        )

    def list_subtree(self, node_idx: int) -> np.ndarray:
        """Return a node and its descendants, which are consecutive."""
        is_outside = np.append(self.parent[node_idx + 1 :] < node_idx, True)
        return np.arange(node_idx, node_idx + 1 + is_outside.argmax())

    def replace_subtree(
        self, node_idx: int, parent: np.ndarray, splits: Splits
    ) -> Tree:
        """Return the tree with other splits from a node down, and stale statistics."""
        before = np.arange(node_idx)
        after = np.arange(self.list_subtree(node_idx)[-1] + 1, self.node_count)
        node_indices = np.concatenate([before, np.full(len(parent), node_idx), after])
        shift = len(node_indices) - self.node_count
        parents = [
            self.parent[: node_idx + 1],
            parent[1:] + node_idx,
            self.parent[after] + shift * (self.parent[after] > node_idx),
        ]
        splits = Splits.concatenate(
            [self.splits.take(before), splits, self.splits.take(after)]
        )
        return self.take_nodes(node_indices, np.concatenate(parents), splits.compact())

    def find_reached_ancestors(self) -> np.ndarray:
        """Map each node to itself or, if empty, to its last ancestor with samples."""
        ancestors = np.arange(self.node_count)
        for node_idx in np.flatnonzero(self.n_node_samples == 0).tolist():
            ancestors[node_idx] = ancestors[self.parent[node_idx]]
        return ancestors

    # The rest is the interface of scikit-learn's trees.

    @property
    def capacity(self) -> int:
        """The number of nodes."""
        return self.node_count

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return int(self.is_leaf.sum())

    @property
    def max_depth(self) -> int:
        """The maximum number of splits on a path."""
        return int(self.depth.max())

    @property
    def n_outputs(self) -> int:
        """The number of outputs."""
        return len(self.n_classes)

    @property
    def max_n_classes(self) -> int:
        """The maximum number of classes of an output."""
        return int(self.n_classes.max())

    @_cached_array
    def feature(self) -> np.ndarray:
        """The feature that each node splits on; -2 at a leaf."""
        features = self.splits.tests["feature_idx"].astype(np.intp)
        return np.where(self.is_leaf, _UNDEFINED, features)

    @property
    def threshold(self) -> np.ndarray:
        """The threshold of each node; -2 at a leaf, and NaN for a categorical split."""
        # export_graphviz accepts any estimator, and would print "<= nan".
        if is_read_by_tree_export() and (self.split_kind > 0).any():
            raise ValueError(
                "sklearn.tree cannot print this tree's categorical splits. Use "
                "sklearn_logic.export_graphviz, or convert the model with "
                "sklearn_logic.to_sklearn."
            )
        return self._threshold

    @_cached_array
    def _threshold(self) -> np.ndarray:
        splits = self.splits.tests
        threshold = np.where(splits["kind"] == THRESHOLD, splits["threshold"], np.nan)
        return np.where(self.is_leaf, _UNDEFINED, threshold)

    @_cached_array
    def split_kind(self) -> np.ndarray:
        """0 for a threshold, 1 for a categorical split, and -1 at a leaf."""
        return (self.splits.tests["kind"].clip(max=SUBSET) - 1).astype(np.int8)

    @_cached_array
    def children_left(self) -> np.ndarray:
        """The first child of each node; -1 at a leaf."""
        return np.where(self.is_leaf, _NO_CHILD, np.arange(1, self.node_count + 1))

    @_cached_array
    def children_right(self) -> np.ndarray:
        """The last child of each node; -1 at a leaf."""
        last_child = np.full(self.node_count, _NO_CHILD)
        np.maximum.at(last_child, self.parent[1:], np.arange(1, self.node_count))
        return last_child

    @_cached_array
    def missing_go_to_left(self) -> np.ndarray:
        """Whether a missing value goes to the first child."""
        return (~self.is_leaf & (self.splits.tests["missing"] == 0)).astype(np.uint8)

    @_cached_array
    def impurity(self) -> np.ndarray:
        """The impurity of each node."""
        weight = self.weighted_n_node_samples
        return self.cost / np.where(weight > 0, weight, 1.0)

    @_cached_array
    def value(self) -> np.ndarray:
        """The predicted values, with shape (node_count, n_outputs, max_n_classes)."""
        value = np.zeros((self.node_count, self.n_outputs, self.max_n_classes))
        for output_idx, output_values in enumerate(self.split_by_output(self.answer)):
            value[:, output_idx, : output_values.shape[1]] = output_values
        return value

    def _check_input(self, X: TableLike) -> Matrix:
        values = check_array(
            X, "csr", dtype=np.float64, order="C", ensure_all_finite="allow-nan"
        )
        if values.shape[1] != self.n_features:
            raise ValueError(
                f"X has {values.shape[1]} features, but the tree has {self.n_features}."
            )
        return as_matrix(values.sorted_indices() if sparse.issparse(X) else values)

    def apply(self, X: TableLike) -> np.ndarray:
        """Return the leaf of each sample of an encoded X."""
        return self.find_leaves(self._check_input(X))

    def predict(self, X: TableLike) -> np.ndarray:
        """Return the ``value`` of each sample's leaf, squeezed for one output."""
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: TableLike) -> SparseIndicator:
        """Return an indicator of the path to each sample's leaf."""
        return to_configured_sparse_type(self.build_path_matrix(self.apply(X)))

    def compute_node_depths(self) -> np.ndarray:
        """Return the depth of each node, counting the root as 1."""
        return self.depth + 1

    def compute_feature_importances(self, normalize: bool = True) -> np.ndarray:
        """Sum the gains of the splits on each feature."""
        gains = np.bincount(
            self.splits.tests["feature_idx"], self.gain, self.n_features
        )
        scale = gains.sum() if normalize else self.weighted_n_node_samples[0]
        return gains / scale if scale > 0 else gains


def to_configured_sparse_type(array: sparse.csr_array) -> SparseIndicator:
    """Return a sparse array as the type that ``sparse_interface`` configures."""
    uses_arrays = get_config()["sparse_interface"] == "sparray"
    return array if uses_arrays else sparse.csr_matrix(array)
