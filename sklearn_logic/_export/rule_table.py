"""Export the leaves or rules of a model as a data frame, with their validation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import BaseEstimator

from sklearn_logic._export.validation import (
    Evaluation,
    compute_outcome_columns,
    compute_psi_terms,
    evaluate_rows,
)
from sklearn_logic._export.views import make_view
from sklearn_logic._export.views.tree import TreeView
from sklearn_logic._utils.optional_dependencies import import_optional
from sklearn_logic._utils.typing import ArrayLike, TableLike

if TYPE_CHECKING:
    from pandas import DataFrame


def export_rules(
    model: BaseEstimator,
    X: TableLike | None = None,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike = None,
    pos_label: object = None,
) -> DataFrame:
    """List the leaves or rules of a model, with what they predict and what happened.

    The default of a rule set also has a row, as do the categories that a multiway
    split did not see in training.

    Parameters
    ----------
    model : estimator
        A fitted model, or a wrapper that holds it.
    X, y : array-like, default=None
        Samples on which to compute the statistics, instead of the training set.
        Without y, the columns that need it are NaN.
    sample_weight : array-like of shape (n_samples,), default=None
        The number of observations that each sample of X stands for. Weights with a
        mean below 1 are scaled up to that.
    pos_label : object, default=None
        The class that counts as an event. By default it is the second of two classes,
        and with more classes the prediction of each row. Regressors ignore it.

    Returns
    -------
    pandas.DataFrame
        These columns, where a value that does not apply is NaN:

        - ``rule`` and ``prediction``; ``node_id`` or ``rule_id``.
        - ``rows``, the number of samples covered, and ``support``, their fraction of
          the weight. ``precision`` and ``recall`` are those of the predicted class. On
          the training set, the last three include ``class_weight``.
        - ``weight``, the vote of a rule.
        - ``control_risk``, the error on the validation set, if the fit had one.
        - ``predicted`` and ``observed``: the mean prediction and outcome, which is the
          rate of ``pos_label`` or the target. Both need one output.
        - ``observed_low`` and ``observed_high``: a 95% interval, by Clopper and Pearson
          for a rate and by Student's t for a mean.
        - ``n_events``, and ``lift``, which is ``observed`` over that of all samples.
        - With X, ``train_support``, and ``psi``: the row's term of the population
          stability index, in which an empty row counts as half a sample.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier, export_rules
    >>> model = ID3Classifier().fit([[1], [9]], [0, 1])
    >>> report = export_rules(model, [[1], [2], [7], [8]], [0, 0, 0, 1])
    >>> report[["node_id", "predicted", "observed", "n_events", "lift"]]
       node_id  predicted  observed  n_events  lift
    0        1        0.0       0.0       0.0   0.0
    1        2        1.0       0.5       1.0   2.0
    """
    pandas, view = import_optional("pandas"), make_view(model, explicit=True)
    if X is None and (y is not None or sample_weight is not None):
        name = "sample_weight" if y is None else "y"
        raise ValueError(
            f"{name} was passed with X=None. Pass both X and {name}, or omit {name}."
        )
    rows = view.list_terminal_rows()
    row_stats = list(map(view.compute_stats, rows))
    p, n, P = np.array([(stats.p, stats.n, stats.P) for stats in row_stats]).T
    with np.errstate(invalid="ignore", divide="ignore"):
        training = Evaluation(
            np.array([row.n_samples for row in rows]),
            np.array([row.support for row in rows]),
            p / (p + n),
            p / P,
            view.get_observed_stats(rows),
        )
    evaluation = training
    if X is not None:
        evaluation = evaluate_rows(view, rows, row_stats, X, y, sample_weight)
        if isinstance(view, TreeView) and not view.tree.formulas:
            # A leaf has its value whether or not a sample reaches it.
            observed = evaluation.observed._replace(
                predicted=training.observed.predicted
            )
            evaluation = evaluation._replace(observed=observed)
    columns = {
        "rule": list(map(view.format_rule, rows)),
        "prediction": [stats.prediction for stats in row_stats],
        "support": evaluation.support,
        "precision": evaluation.precision,
        "recall": evaluation.recall,
        "weight": np.array([stats.vote for stats in row_stats]),
        "rows": evaluation.n_samples,
    }
    validation_errors = np.array([stats.validation_error for stats in row_stats])
    if not np.isnan(validation_errors).all():
        columns["control_risk"] = validation_errors
    ids = [None if row.is_default else row.item_idx for row in rows]
    columns[view.id_column] = pandas.array(ids, "Int64") if None in ids else ids
    columns |= compute_outcome_columns(view, row_stats, evaluation.observed, pos_label)
    if X is not None:
        train_weight = training.observed.weight
        columns["train_support"] = train_weight[:-1] / train_weight[-1]
        columns["psi"] = compute_psi_terms(train_weight, evaluation.observed.weight)
    return pandas.DataFrame(columns)
