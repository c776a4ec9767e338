"""List the splits that compete at a node."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import BaseEstimator

from sklearn_logic._formatting.conditions import format_condition
from sklearn_logic._tree_fitting.forced_splits import mark_branches
from sklearn_logic._tree_fitting.pipeline import make_refit_learner
from sklearn_logic._utils.identifiers import check_ids
from sklearn_logic._utils.optional_dependencies import import_optional
from sklearn_logic._utils.tolerance import argsort_descending
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic._wrappers.unwrap import unwrap_model
from sklearn_logic.tree._levels import find_node_fractions

if TYPE_CHECKING:
    from pandas import DataFrame


def list_splits(
    model: BaseEstimator,
    X: TableLike,
    y: ArrayLike,
    node_id: int = 0,
    *,
    sample_weight: ArrayLike = None,
) -> DataFrame:
    """List the best split of each feature at a node of a tree.

    The search has the model's criterion, branching and limits on a branch. The tree
    itself has the first split only if it is greedy: self-tuning, gain ratio and other
    splitters also weigh other things.

    Parameters
    ----------
    model : estimator
        A fitted tree, or a wrapper that holds it.
    X, y : array-like
        Labeled samples, as for ``fit``. Those that reach the node are searched, with
        an unseen category as a missing value.
    node_id : int, default=0
        An index into ``tree_``, which may be a leaf. The root is 0.
    sample_weight : array-like of shape (n_samples,), default=None
        As for ``fit``.

    Returns
    -------
    pandas.DataFrame
        A row for each feature that has a valid split, by descending gain. The columns
        are ``feature``; ``condition``, that of the left branch, or of each branch of a
        multiway split; ``gain``, the decrease in the node's impurity, which is the
        scale of ``g0``; and ``n_samples``, a tuple with the count of each branch.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier, list_splits
    >>> X, y = [[1, 1], [2, 5], [3, 2], [4, 6]], [0, 0, 1, 1]
    >>> list_splits(ID3Classifier().fit(X, y), X, y).round(3)
      feature  condition   gain n_samples
    0      x0  x0 <= 2.5  1.000    (2, 2)
    1      x1  x1 <= 1.5  0.311    (1, 3)
    """
    pandas, unwrapped = import_optional("pandas"), unwrap_model(model)
    estimator, schema = unwrapped.get_tree_estimator("list_splits"), unwrapped.schema
    (node_idx,) = check_ids([node_id], estimator.tree_.node_count, "node_id", "nodes")
    data = unwrapped.encode_labeled_samples(X, y, sample_weight).build_index()
    fractions = find_node_fractions(estimator.tree_, data.samples, node_idx)
    if not fractions.any():
        raise ValueError(f"No sample of X reaches node {node_idx}.")
    learner = make_refit_learner(data, estimator._make_config(data))
    found = learner.search_features(fractions)
    weight = data.samples.weight @ fractions * estimator.n_outputs_
    gains, rows = found.gain / weight, data.samples.sample_indices[fractions > 0]
    records = []
    for feature_idx in argsort_descending(gains)[: np.isfinite(gains).sum()].tolist():
        split = found.splits.take(np.array([feature_idx]))
        texts = [
            format_condition(condition, schema) for condition in split.get_conditions(0)
        ]
        counts = mark_branches(learner.grower.context, split, rows).sum(axis=1)
        text = texts[0] if len(texts) == 2 else "; ".join(texts)
        gain = max(gains[feature_idx], 0.0)
        records.append((schema.names[feature_idx], text, gain, tuple(counts.tolist())))
    return pandas.DataFrame(
        records, columns=["feature", "condition", "gain", "n_samples"]
    )
