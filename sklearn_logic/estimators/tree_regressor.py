"""The regression tree."""

from typing import ClassVar

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._tree_fitting.config import TreeConfig
from sklearn_logic._tree_fitting.pruning import REGRESSION_PRUNERS
from sklearn_logic._utils.sklearn_compat import StrOptions
from sklearn_logic._utils.typing import TableLike
from sklearn_logic.criteria import Criterion, list_criteria
from sklearn_logic.estimators._base import Constraints, estimator_dataclass
from sklearn_logic.estimators._base_tree import BasePrunedTree
from sklearn_logic.estimators._docstrings import fill_docstring
from sklearn_logic.estimators._tree_config import make_tree_config
from sklearn_logic.estimators._tree_prediction import route_samples
from sklearn_logic.tree._uncertainty import predict_std


@fill_docstring
@estimator_dataclass
class CARTRegressor(RegressorMixin, BasePrunedTree):
    """A small, accurate regression tree that tunes itself.

    With a number for ``ccp_alpha`` it stands in for scikit-learn's
    ``DecisionTreeRegressor``.

    Parameters
    ----------
    criterion : str or Criterion, default="squared_error"
        ``"squared_error"``, ``"absolute_error"`` or ``"poisson"``.
    leaf_model : {"constant", "linear"}, default="constant"
        A leaf predicts a mean or median; or it has a sparse linear model, clipped to
        about the range of its training targets. Linear leaves need squared error,
        one output, cost-complexity pruning and no monotonic constraint.
    pruning : {"auto", "cost_complexity", "reduced_error"}, default="auto"
        The pruning method. Only the first two tune ``ccp_alpha`` and
        ``shrinkage``.
    {shared}

    Attributes
    ----------
    {tree_attributes}

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression
    Trees", 1984.

    Examples
    --------
    >>> from sklearn_logic import CARTRegressor
    >>> X, y = [[1], [2], [3], [4]], [10.0, 10.0, 30.0, 30.0]
    >>> CARTRegressor(ccp_alpha=0.0).fit(X, y).predict([[3.5]]).tolist()
    [30.0]
    """

    criterion: str | Criterion = "squared_error"
    leaf_model: str = "constant"

    _parameter_constraints: ClassVar[Constraints] = {
        **BasePrunedTree._parameter_constraints,
        "criterion": [
            StrOptions(set(list_criteria(is_classification=False))),
            Criterion,
        ],
        "pruning": [StrOptions(set(REGRESSION_PRUNERS))],
        "leaf_model": [StrOptions({"constant", "linear"})],
    }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        target_tags = tags.target_tags
        target_tags.positive_only = self.criterion == "poisson"
        # scikit-learn takes this tag to promise outputs of either sign.
        target_tags.multi_output = (
            self.leaf_model != "linear" and not target_tags.positive_only
        )
        return tags

    def _make_config(self, data: FitData) -> TreeConfig:
        has_linear_leaves = self.leaf_model == "linear"
        return make_tree_config(
            self,
            self._make_pruning_config(),
            has_linear_leaves,
            self.n_candidates,
            data,
        )

    def predict(
        self, X: TableLike, check_input: bool = True, *, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict the target of each sample.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.
        check_input : bool, default=True
            Ignored; the input is always checked.
        return_std : bool, default=False
            Whether to return the standard deviation of y about each prediction: the
            root mean squared training error of the leaf, shrunk like its value. A
            self-tuned tree with constant leaves scales it, so that 1.96 of them cover
            95% of the held-out residuals.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions.
        std : ndarray of the same shape
            Only if ``return_std`` is true.
        """
        matrix, node_indices = route_samples(self, X)
        predictions = self.tree_.predict_values(matrix, node_indices=node_indices)
        outputs = 0 if self.n_outputs_ == 1 else slice(None)
        if return_std:
            std = predict_std(
                self.tree_, matrix, predictions, np.arange(len(predictions))
            )
            return predictions[:, outputs], std[:, outputs]
        return predictions[:, outputs]
