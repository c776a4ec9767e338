"""The base classes of the tree estimators."""

from collections.abc import Mapping
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch, Tags, metadata_routing

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._model_selection.splits import ValidationSplitter
from sklearn_logic._tree_fitting.config import PruningConfig, TreeConfig
from sklearn_logic._tree_fitting.pipeline import compute_pruning_path, fit_tree
from sklearn_logic._tree_fitting.pruning import PRUNERS
from sklearn_logic._utils.parallel import ThreadPool
from sklearn_logic._utils.sklearn_compat import Interval, RealNotInt, StrOptions
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic.criteria import Criterion, list_criteria
from sklearn_logic.estimators._base import (
    FRACTION,
    NON_NEGATIVE,
    NUMBER_OR_AUTO,
    BaseModel,
    Constraints,
    estimator_dataclass,
    make_min_integer,
)
from sklearn_logic.estimators._fit_data import RawSamples, validate_fit_data
from sklearn_logic.estimators._tree_config import make_tree_config
from sklearn_logic.splitters import SPLITTERS, Splitter
from sklearn_logic.tree._leaf_assignments import LeafAssignments
from sklearn_logic.tree.structure import SparseIndicator, to_configured_sparse_type

_FRACTION_OR_ALL = Interval(RealNotInt, 0, 1, closed="right")
_UNUSED = {"check_input": metadata_routing.UNUSED}


@estimator_dataclass
class BaseTree(BaseModel):
    """A tree that is grown, pruned and shrunk."""

    criterion: str | Criterion = "entropy"
    splitter: str | Splitter = "best"
    branching: str = "binary"
    missing: str = "learn"
    shrinkage: float | str = "auto"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_features: int | float | str | None = None
    monotonic_cst: ArrayLike = None
    forced_splits: Mapping[str, object] | None = None

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseModel._parameter_constraints,
        "criterion": [
            StrOptions(set(list_criteria(is_classification=True))),
            Criterion,
        ],
        "splitter": [StrOptions(set(SPLITTERS)), Splitter],
        "branching": [StrOptions({"binary", "multiway"})],
        "missing": [StrOptions({"learn", "distribute"})],
        "shrinkage": NUMBER_OR_AUTO,
        "max_depth": [make_min_integer(1), None],
        "max_leaf_nodes": [make_min_integer(2), None],
        "min_samples_split": [make_min_integer(2), _FRACTION_OR_ALL],
        "min_samples_leaf": [
            make_min_integer(1),
            Interval(RealNotInt, 0, 1, closed="neither"),
        ],
        "min_weight_fraction_leaf": [Interval(Real, 0, 0.5, closed="both")],
        "min_impurity_decrease": [NON_NEGATIVE],
        "max_features": [
            make_min_integer(1),
            _FRACTION_OR_ALL,
            StrOptions({"sqrt", "log2"}),
            None,
        ],
        "monotonic_cst": [Mapping, "array-like", None],
        "forced_splits": [Mapping, None],
    }
    __metadata_request__fit = _UNUSED
    __metadata_request__predict = _UNUSED
    __metadata_request__predict_proba = _UNUSED

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike = None,
        check_input: bool = True,
        *,
        X_val: TableLike = None,
        y_val: ArrayLike = None,
        sample_weight_val: ArrayLike = None,
        groups: ArrayLike = None,
    ) -> Self:
        """Grow the tree, and prune it.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The training samples. X may hold text, categories, dates and missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 0 drops a sample, and a weight of 2 repeats it.
        check_input : bool, default=True
            Ignored; the input is always checked.
        X_val, y_val, sample_weight_val : array-like, default=None
            A validation set to tune on, instead of ``cv``.
        groups : array-like of shape (n_samples,), default=None
            Samples with the same label stay in one fold. A splitter receives them.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        with ThreadPool(self.n_jobs, self.verbose) as thread_pool:
            data = validate_fit_data(
                self,
                RawSamples(X, y, sample_weight),
                RawSamples(X_val, y_val, sample_weight_val),
                thread_pool,
            )
            config = self._make_config(data)
            splitter = ValidationSplitter.from_params(self.cv, X, y, groups)
            tree, regularization = fit_tree(data, splitter, config)
        self._set_fitted(
            data.dataset.schema,
            data.classes,
            tree_=tree,
            ccp_alpha_=float(regularization.alpha),
            shrinkage_=float(regularization.shrinkage),
            pruning_path_=regularization.path,
            max_features_=config.max_features,
            feature_stats_=data.compute_feature_stats(),
        )
        return self

    def _make_config(self, data: FitData) -> TreeConfig:
        return make_tree_config(self, PruningConfig(), False, 1, data)

    def apply(self, X: TableLike, check_input: bool = True) -> np.ndarray:
        """Return the node that predicts for each sample.

        That is a leaf, unless a multiway split has no branch for the category.
        For a distributed sample, it is the node with the largest fraction.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.
        check_input : bool, default=True
            Ignored; the input is always checked.

        Returns
        -------
        ndarray of shape (n_samples,)
            Indices into the arrays of ``tree_``.
        """
        matrix = self._encode_samples(X)
        return self.tree_.find_leaves(matrix)

    def decision_path(self, X: TableLike, check_input: bool = True) -> SparseIndicator:
        """Return the nodes that each sample passes.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.
        check_input : bool, default=True
            Ignored; the input is always checked.

        Returns
        -------
        sparse matrix of shape (n_samples, n_nodes)
            1 where a sample passes a node. It is a sparse array if scikit-learn's
            ``sparse_interface`` says so.
        """
        matrix = self._encode_samples(X)
        batches = self.tree_.iter_leaf_assignments(matrix)
        sample_idx, node_idx, _ = LeafAssignments.concatenate(batches)
        paths = self.tree_.build_path_matrix(node_idx)
        if len(sample_idx) > matrix.n_samples:  # Unite a distributed sample's paths.
            coordinates = sample_idx, np.arange(len(sample_idx))
            indicator = sparse.csr_array((np.ones_like(sample_idx), coordinates))
            paths = (indicator @ paths).sign()
        return to_configured_sparse_type(paths)

    def cost_complexity_pruning_path(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike = None
    ) -> Bunch:
        """Return the steps of cost-complexity pruning, without fitting the estimator.

        Parameters
        ----------
        X, y, sample_weight : array-like
            As for `fit`.

        Returns
        -------
        Bunch
            ``ccp_alphas``, the alpha from which each subtree is the best, and
            ``impurities``, the weighted impurity of its leaves.
        """
        self._check_parameters()
        with ThreadPool(self.n_jobs, self.verbose) as thread_pool:
            training_set = RawSamples(X, y, sample_weight)
            data = validate_fit_data(self, training_set, RawSamples(), thread_pool)
            path = compute_pruning_path(data, self._make_config(data))
        return Bunch(ccp_alphas=path.alphas, impurities=path.risks)

    def get_depth(self) -> int:
        """Return the maximum number of splits on a path from the root to a leaf."""
        self._check_fitted()
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        self._check_fitted()
        return self.tree_.n_leaves

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's fraction of the total decrease in impurity."""
        self._check_fitted()
        return self.tree_.compute_feature_importances()


@estimator_dataclass
class BasePrunedTree(BaseTree):
    """A tree with a choice of pruning methods."""

    pruning: str = "auto"
    se_rule: float = 0.0
    validation_fraction: float = 1 / 3
    subtree_raising: bool = True
    n_candidates: int | str = "auto"

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseTree._parameter_constraints,
        "pruning": [StrOptions(set(PRUNERS))],
        "se_rule": [NON_NEGATIVE],
        "validation_fraction": [FRACTION],
        "subtree_raising": ["boolean"],
        "n_candidates": [make_min_integer(1), StrOptions({"auto"})],
    }

    def _make_pruning_config(self) -> PruningConfig:
        return PruningConfig(
            method=self.pruning,
            se_rule=self.se_rule,
            validation_fraction=self.validation_fraction,
            subtree_raising=self.subtree_raising,
        )
