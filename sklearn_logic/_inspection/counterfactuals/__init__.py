"""Find the smallest change to a sample that gets another class."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from sklearn.base import BaseEstimator

from sklearn_logic._data.feature_stats import FeatureStats
from sklearn_logic._inspection.counterfactuals.domains import FeatureDomains
from sklearn_logic._inspection.counterfactuals.enumeration import MAX_CHANGES
from sklearn_logic._inspection.counterfactuals.search import (
    search_rule_set,
    search_tree,
)
from sklearn_logic._utils.optional_dependencies import import_optional
from sklearn_logic._utils.typing import TableLike
from sklearn_logic._wrappers.unwrap import unwrap_model
from sklearn_logic.estimators._base_tree import BaseTree

if TYPE_CHECKING:
    from pandas import DataFrame


def find_counterfactuals(
    model: BaseEstimator,
    X: TableLike,
    target_class: object,
    *,
    immutable: Iterable[str | int] = (),
) -> DataFrame:
    """Find, for each sample, what would have to change to get ``target_class``.

    The fewest features change, and then by the least distance: the sum of the changes
    in training standard deviations, where a new category counts as 1. A new number has
    the precision of the training values. A value becomes missing only if no other
    change of as few features works.

    The result is exact for a tree. For rules, and for a sample that
    ``missing="distribute"`` sends to several leaves, it is exact up to three changed
    features; for rules, no larger change is searched. It describes the model, and is no
    claim about causes.

    Parameters
    ----------
    model : estimator
        A fitted classifier with one output, or a wrapper that holds it: a tree, or
        rules that are stumps or conjunctions.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The samples.
    target_class : object
        One of ``classes_``.
    immutable : iterable of str or int, default=()
        The names or indices of the features that may not change.

    Returns
    -------
    pandas.DataFrame
        A row for each sample. ``counterfactual`` is a dict of the new values, by name
        or, if X has no names, by index; ``n_changes`` is its length; and ``changes``
        states it in words. All three are missing where nothing works, but ``changes``
        says so if the search of rules ended at three features.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_logic import ID3Classifier, find_counterfactuals
    >>> X = pd.DataFrame({"debt": [2, 3, 8, 9]})
    >>> model = ID3Classifier().fit(X, ["lend", "lend", "refuse", "refuse"])
    >>> find_counterfactuals(model, X.tail(1), "lend")
                changes  n_changes counterfactual
    3  debt from 9 to 5          1    {'debt': 5}
    """
    pandas, unwrapped = import_optional("pandas"), unwrap_model(model)
    estimator, schema = unwrapped.estimator, unwrapped.schema
    class_idx = _find_class(estimator._list_classes(), target_class)
    if unwrapped.steps:
        raise ValueError(
            "find_counterfactuals cannot invert the pipeline step "
            f"{unwrapped.steps[-1]!r}. Pass the last step, with the transformed X."
        )
    matrix, n_features = unwrapped.encode_samples(X), len(schema.columns)
    features = [immutable] if isinstance(immutable, str | int) else immutable
    domains = FeatureDomains(
        schema,
        estimator.feature_stats_
        or FeatureStats.from_matrix(matrix, np.ones(matrix.n_samples), n_features),
        frozenset(schema.find_feature(feature, "immutable") for feature in features),
    )
    if isinstance(estimator, BaseTree):
        result = search_tree(estimator.tree_, matrix, class_idx, domains)
    else:
        result = search_rule_set(estimator.rule_set_, matrix, class_idx, domains)

    texts, counterfactuals = result.describe_changes(domains)
    if not result.is_exhaustive:
        note = f"none found with up to {MAX_CHANGES} changed features"
        texts = [text or note for text in texts]
    n_changes = [None if values is None else len(values) for values in counterfactuals]
    frame = pandas.DataFrame(
        {
            "changes": pandas.Series(texts, dtype=object),
            "n_changes": pandas.array(n_changes, "Int64"),
            "counterfactual": pandas.Series(counterfactuals, dtype=object),
        }
    )
    return frame.set_axis(X.index) if is_pandas_dataframe(X) else frame


def _find_class(classes: list[np.ndarray], target_class: object) -> int:
    if len(classes) != 1:
        raise ValueError(
            "find_counterfactuals needs a classifier with one output, but model is "
            + (f"one with {len(classes)}." if classes else "a regressor.")
        )
    if target_class not in (labels := classes[0].tolist()):
        raise ValueError(f"target_class must be one of {labels}, got {target_class!r}.")
    return labels.index(target_class)
