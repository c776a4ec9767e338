"""Estimate the values of a fitted model again, on other samples."""

from sklearn.base import BaseEstimator

from sklearn_logic._rule_fitting.pipeline import refit_rule_set
from sklearn_logic._tree_fitting.pipeline import refit_tree_values
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic._wrappers.unwrap import unwrap_model
from sklearn_logic.estimators._base_tree import BaseTree


def refit_values(
    model: BaseEstimator, X: TableLike, y: ArrayLike, *, sample_weight: ArrayLike = None
) -> BaseEstimator:
    """Keep the splits or rules, and take counts, values and weights from new samples.

    A tree applies its ``shrinkage_``, ``class_weight`` and ``monotonic_cst``. A node
    that no sample reaches takes its parent's value. A rule that no longer helps stays,
    with weight 0. The deviation of ``return_std`` becomes the error on these samples.

    Parameters
    ----------
    model : estimator
        A fitted model, or a wrapper that holds it. It is not modified.
    X, y : array-like
        Labeled samples, as for ``fit``. y may not have new classes.
    sample_weight : array-like of shape (n_samples,), default=None
        As for ``fit``.

    Returns
    -------
    estimator
        The fitted model, with the same node or rule ids.

    Examples
    --------
    >>> from sklearn_logic import CARTRegressor, refit_values
    >>> model = CARTRegressor(ccp_alpha=0.0).fit([[1], [9]], [10, 30])
    >>> refit_values(model, [[2], [7], [8]], [11, 40, 50]).predict([[0], [9]]).tolist()
    [11.0, 45.0]
    """
    unwrapped = unwrap_model(model)
    estimator = unwrapped.estimator
    data = unwrapped.encode_labeled_samples(X, y, sample_weight).build_index()
    if isinstance(estimator, BaseTree):
        config = estimator._make_config(data)
        tree = refit_tree_values(estimator.tree_, data, config, estimator.shrinkage_)
        return unwrapped.rewrap(estimator._copy_with_refit(data, tree_=tree))
    rule_set = refit_rule_set(estimator.rule_set_, estimator.rules_, data)
    return unwrapped.rewrap(estimator._copy_with_refit(data, rule_set_=rule_set))
