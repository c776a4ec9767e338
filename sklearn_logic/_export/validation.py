"""The statistics by which the leaves or rules of a model are validated."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from sklearn_logic._data.target_encoding import (
    check_outputs,
    check_sample_weight,
    encode_numeric_targets,
    make_frequency_weights,
)
from sklearn_logic._export.views.base import DisplayRow, ModelView, RuleStats
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._utils.typing import ArrayLike, TableLike

_TAIL_PROBABILITY = 0.025
_EMPTY_ROW_WEIGHT = 0.5
_COUNT_DECIMALS = 9


class Evaluation(NamedTuple):
    """The columns of `export_rules` that depend on the samples.

    ``observed`` has a group for each row, and a last one of all samples.
    """

    n_samples: np.ndarray
    support: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    observed: TargetStats


def evaluate_rows(
    view: ModelView,
    rows: list[DisplayRow],
    row_stats: list[RuleStats],
    X: TableLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike,
) -> Evaluation:
    """Compute the statistics of ``rows`` on new samples."""
    matrix = view.encode_samples(X)
    weight = check_sample_weight(sample_weight, matrix.n_samples, "sample_weight")
    weight = make_frequency_weights(weight, weight > 0)
    all_samples = sparse.csr_array(np.ones((1, matrix.n_samples)))
    coverage = sparse.vstack([view.compute_coverage(rows, matrix), all_samples], "csr")
    coverage.data *= weight[coverage.indices]
    coverage.eliminate_zeros()
    predictions = view.predict_values(matrix)
    outcomes = np.full(predictions.shape, np.nan)
    if y is not None:
        outcomes = _encode_outcomes(view, y, predictions.shape)
    observed = TargetStats.from_coverage(coverage, outcomes, predictions)

    support = observed.weight[:-1] / observed.weight[-1]
    precision, recall = np.full((2, len(rows)), np.nan)
    if view.classes:
        # The frequency of the predicted class, averaged over the outputs.
        offsets = np.cumsum([0, *map(len, view.classes[:-1])])
        value_indices = offsets + [stats.class_indices for stats in row_stats]
        precision = np.take_along_axis(observed.mean[:-1], value_indices, 1).mean(
            axis=1
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            covered = np.where(support > 0, precision * support, 0.0)
            recall = covered / observed.mean[-1, value_indices].mean(axis=1)
    return Evaluation(
        np.diff(coverage.indptr)[:-1], support, precision, recall, observed
    )


def compute_outcome_columns(
    view: ModelView,
    row_stats: list[RuleStats],
    observed: TargetStats,
    pos_label: object,
) -> dict[str, np.ndarray]:
    """Return the predicted and the observed outcome of each row, with its interval."""
    row_indices, weight = np.arange(len(row_stats)), observed.weight[:-1]
    value_indices = _select_outcomes(view, row_stats, pos_label)

    def select(values: np.ndarray | None, groups: np.ndarray | int) -> np.ndarray:
        if values is None or view.n_outputs > 1:
            return np.full(len(row_indices), np.nan)
        return values[groups, value_indices]

    mean = select(observed.mean, row_indices)
    with np.errstate(invalid="ignore", divide="ignore"):
        lift = mean / select(observed.mean, -1)
        if view.classes:
            n_events = np.where(
                weight > 0, mean * weight, 0 * select(observed.mean, -1)
            )
            n_events = n_events.round(_COUNT_DECIMALS)
            low, high = _compute_rate_interval(n_events, weight.round(_COUNT_DECIMALS))
        else:
            n_events = np.full(len(row_indices), np.nan)
            error = np.sqrt(select(observed.variance, row_indices) / (weight - 1))
            margin = error * special.stdtrit(weight - 1, 1 - _TAIL_PROBABILITY)
            low, high = mean - margin, mean + margin
    return {
        "predicted": select(observed.predicted, row_indices),
        "observed": mean,
        "observed_low": low,
        "observed_high": high,
        "n_events": n_events,
        "lift": lift,
    }


def compute_psi_terms(train_weight: np.ndarray, new_weight: np.ndarray) -> np.ndarray:
    """Return each row's term of the population stability index.

    Both arrays have the weight of each row, and then the total.
    """
    expected, actual = (
        np.where(weight > 0, weight, _EMPTY_ROW_WEIGHT)[:-1] / weight[-1]
        for weight in (train_weight, new_weight)
    )
    is_empty = (train_weight + new_weight)[:-1] == 0
    return np.where(is_empty, 0.0, (actual - expected) * np.log(actual / expected))


def _encode_outcomes(
    view: ModelView, y: ArrayLike, shape: tuple[int, ...]
) -> np.ndarray:
    """Return the class indicators or the targets, of shape (n_samples, n_values)."""
    outputs = check_outputs(y, "y")
    if outputs.shape != (expected_shape := (shape[0], view.n_outputs)):
        raise ValueError(f"y has shape {outputs.shape}; expected {expected_shape}.")
    if not view.classes:
        return encode_numeric_targets(outputs, "y").target_value
    indicators = []
    for labels, classes in zip(outputs.T, view.classes, strict=True):
        indicators.append(np.transpose([labels == label for label in classes]))
        if not indicators[-1].any():
            raise ValueError(f"y holds none of the classes {classes.tolist()}.")
    return np.hstack(indicators, dtype=float)


def _select_outcomes(
    view: ModelView, row_stats: list[RuleStats], pos_label: object
) -> np.ndarray:
    """Return, for each row, the index of the class that is its event; or else 0."""
    if len(view.classes) != 1:
        return np.zeros(len(row_stats), int)
    labels = view.classes[0].tolist()
    if pos_label is None and len(labels) != 2:
        return np.array([stats.class_indices[0] for stats in row_stats])
    if pos_label is not None and pos_label not in labels:
        raise ValueError(f"pos_label must be one of {labels}, got {pos_label!r}.")
    return np.full(len(row_stats), 1 if pos_label is None else labels.index(pos_label))


def _compute_rate_interval(
    n_events: np.ndarray, n_trials: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the Clopper-Pearson interval, from quantiles of beta distributions."""
    n_others = n_trials - n_events
    low = special.betaincinv(n_events, n_others + 1, _TAIL_PROBABILITY)
    high = special.betaincinv(n_events + 1, n_others, 1 - _TAIL_PROBABILITY)
    has_trials = n_trials > 0
    return (
        np.where(has_trials, np.where(n_events == 0, 0.0, low), np.nan),
        np.where(has_trials, np.where(n_others <= 0, 1.0, high), np.nan),
    )
