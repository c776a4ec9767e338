"""Explain the prediction for each sample, in a data frame."""

from __future__ import annotations

from typing import TYPE_CHECKING

from narwhals.dependencies import is_pandas_dataframe
from sklearn.base import BaseEstimator

from sklearn_logic._export.views import make_view
from sklearn_logic._utils.optional_dependencies import import_optional
from sklearn_logic._utils.typing import TableLike

if TYPE_CHECKING:
    from pandas import DataFrame


def explain(model: BaseEstimator, X: TableLike) -> DataFrame:
    """Explain the prediction for each sample.

    Parameters
    ----------
    model : estimator
        A fitted model, or a wrapper that holds it.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The samples to explain.

    Returns
    -------
    pandas.DataFrame
        A row for each sample. The columns are ``prediction``; ``probability``, that of
        the predicted class; and ``reason``, the conditions that led to it, with a line
        for each rule that fired or each leaf reached. It names a missing value only
        where the sample has one. Weighted voting adds ``score``,
        that of the predicted class, and ``contributions``, as (rule, class, weight)
        tuples whose weights sum to the score of each class. The ``contributions`` of a
        rule regressor are (rule, amount) tuples that sum to the prediction.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier, explain
    >>> explain(ID3Classifier().fit([[1], [2], [5]], ["no", "no", "yes"]), [[9]])
      prediction  probability    reason
    0        yes          1.0  x0 > 3.5
    """
    pandas, view = import_optional("pandas"), make_view(model, explicit=True)
    columns = view.explain_samples(view.encode_samples(X))
    index = X.index if is_pandas_dataframe(X) else None
    # With object dtype, samples with the same reason share one string.
    columns["reason"] = pandas.Series(columns["reason"], dtype=object)
    frame = pandas.DataFrame(columns)
    return frame if index is None else frame.set_axis(index)
