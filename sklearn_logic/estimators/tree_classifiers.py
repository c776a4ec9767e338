"""The two classification trees."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._tree_fitting.config import TreeConfig
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic.estimators._base import (
    CLASS_WEIGHT,
    COST_MATRIX,
    FRACTION,
    NON_NEGATIVE,
    Constraints,
    estimator_dataclass,
)
from sklearn_logic.estimators._base_tree import BasePrunedTree, BaseTree
from sklearn_logic.estimators._docstrings import fill_docstring
from sklearn_logic.estimators._tree_config import make_tree_config
from sklearn_logic.estimators._tree_prediction import route_samples


@estimator_dataclass
class BaseTreeClassifier(ClassifierMixin, BaseTree):
    """A tree whose values are class probabilities."""

    class_weight: dict | list[dict] | str | None = None
    cost_matrix: ArrayLike = None

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseTree._parameter_constraints,
        "class_weight": CLASS_WEIGHT,
        "cost_matrix": COST_MATRIX,
    }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def predict(self, X: TableLike, check_input: bool = True) -> np.ndarray:
        """Return the most probable class of each sample, or that of least cost.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.
        check_input : bool, default=True
            Ignored; the input is always checked.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The classes.
        """
        matrix, node_indices = route_samples(self, X)
        tree = self.tree_
        if tree.branch_fractions is None:
            class_indices = tree.predicted_class.take(node_indices, axis=0)
        else:
            proba = tree.predict_values(matrix, node_indices=node_indices)
            class_indices = tree.select_classes(proba)
        if self.n_outputs_ == 1:
            return self.classes_.take(class_indices[:, 0])
        outputs = zip(self.classes_, class_indices.T, strict=True)
        return np.column_stack([classes.take(indices) for classes, indices in outputs])

    def predict_proba(
        self, X: TableLike, check_input: bool = True
    ) -> np.ndarray | list[np.ndarray]:
        """Return the probability of each class.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.
        check_input : bool, default=True
            Ignored; the input is always checked.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or a list with one for each output
            The probabilities, in the order of ``classes_``.
        """
        return self._split_outputs(self._predict_values(X))

    def predict_log_proba(self, X: TableLike) -> np.ndarray | list[np.ndarray]:
        """Return the logarithm of `predict_proba`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or a list with one for each output
            The log probabilities; minus infinity for a probability of 0.
        """
        proba = self._predict_values(X)
        with np.errstate(divide="ignore"):
            return self._split_outputs(np.log(proba))

    def _predict_values(self, X: TableLike) -> np.ndarray:
        matrix, node_indices = route_samples(self, X)
        return self.tree_.predict_values(matrix, node_indices=node_indices)

    def _split_outputs(self, values: np.ndarray) -> np.ndarray | list[np.ndarray]:
        return values if self.n_outputs_ == 1 else self.tree_.split_by_output(values)


@fill_docstring
@estimator_dataclass
class ID3Classifier(BaseTreeClassifier):
    """The textbook decision tree, grown until its leaves are pure.

    With ``criterion="gini"`` and ``branching="binary"`` it stands in for scikit-learn's
    ``DecisionTreeClassifier``.

    Parameters
    ----------
    criterion : str or Criterion, default="entropy"
        ``"entropy"`` (or ``"log_loss"``), ``"gini"``, ``"misclassification"`` or
        ``"gain_ratio"``.
    {shared}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,), or a list with one for each output
        The classes, sorted.
    n_classes_ : int or ndarray
        Their number.
    {tree_attributes}

    References
    ----------
    J. R. Quinlan, "Induction of decision trees", Machine Learning 1, 1986.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> ID3Classifier().fit(X, y).predict([[1, 0]]).tolist()
    ['differ']
    """

    branching: str = "multiway"
    ccp_alpha: float | str = 0.0
    shrinkage: float | str = 0.0


@fill_docstring
@estimator_dataclass
class PrunedTreeClassifier(BaseTreeClassifier, BasePrunedTree):
    """A small, accurate decision tree that tunes itself.

    Parameters
    ----------
    criterion : str or Criterion, default="entropy"
        ``"entropy"`` (or ``"log_loss"``), ``"gini"``, ``"misclassification"`` or
        ``"gain_ratio"``.
    pruning : str, default="auto"
        The pruning method: ``"auto"``, ``"cost_complexity"``,
        ``"reduced_error"``, ``"minimum_error"``, ``"pessimistic"`` or
        ``"error_based"``. Only the first two tune ``ccp_alpha`` and ``shrinkage``.
    confidence : float, default=0.25
        The lower, the more ``"error_based"`` prunes. Other methods ignore it.
    m : float, default=2.0
        The weight of the class prior in each node under ``"minimum_error"``. Other
        methods ignore it.
    {shared}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,), or a list with one for each output
        The classes, sorted.
    n_classes_ : int or ndarray
        Their number.
    {tree_attributes}

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression
    Trees", 1984.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_logic import PrunedTreeClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> PrunedTreeClassifier().fit(X, y).score(X, y) > 0.95
    True
    """

    confidence: float = 0.25
    m: float = 2.0

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseTreeClassifier._parameter_constraints,
        **BasePrunedTree._parameter_constraints,
        "confidence": [FRACTION],
        "m": [NON_NEGATIVE],
    }

    def _make_config(self, data: FitData) -> TreeConfig:
        pruning = replace(
            self._make_pruning_config(), confidence=self.confidence, m=self.m
        )
        return make_tree_config(self, pruning, False, self.n_candidates, data)
