"""Resolve the parameters that refer to the classes or the features of the data."""

from collections.abc import Mapping

import numpy as np

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._model.decision import Decision
from sklearn_logic._utils.typing import ArrayLike


def resolve_cost_matrix(cost_matrix: ArrayLike, classes: list[np.ndarray]) -> Decision:
    """Return the decision of least expected cost, or of the most probable class."""
    if cost_matrix is None:
        return Decision()
    if len(classes) > 1:
        raise ValueError(f"cost_matrix needs one output, but y has {len(classes)}.")
    labels = classes[0].tolist()
    if isinstance(cost_matrix, Mapping):
        entries = _fill_cost_matrix(cost_matrix, labels)
    else:
        entries = cost_matrix
        for axis in getattr(cost_matrix, "axes", ()):  # Those of a pandas data frame.
            if list(axis) not in (labels, list(range(len(labels)))):
                raise ValueError(
                    f"cost_matrix is labeled {list(axis)}, but its rows and columns "
                    f"must be in the order of the classes, {labels}."
                )
    try:
        costs = np.array(entries, np.float64)
    except TypeError, ValueError:
        costs = np.array(np.nan)
    if costs.shape != (len(labels),) * 2 or not np.isfinite(costs).all():
        raise ValueError(
            "cost_matrix must give a finite number for each true and predicted class "
            f"of {labels}: a dict, or an array of shape {(len(labels),) * 2}. Got "
            f"{cost_matrix!r}."
        )
    return Decision(tuple(map(tuple, costs.tolist())))


def _fill_cost_matrix(costs: Mapping, labels: list[object]) -> list[list[object]]:
    for pair in costs:
        is_pair = isinstance(pair, tuple) and len(pair) == 2
        if not is_pair or not all(label in labels for label in pair):
            raise ValueError(
                f"cost_matrix has the key {pair!r}, but each key must be a pair "
                f"(true_class, predicted_class) of the classes {labels}. "
                "Inside cross_val_predict or CalibratedClassifierCV, which number the "
                "classes, give an array."
            )
    return [
        [costs.get((true, predicted), float(true != predicted)) for predicted in labels]
        for true in labels
    ]


def resolve_monotonic_cst(monotonic_cst: ArrayLike, data: FitData) -> np.ndarray:
    """Return the direction of each feature; empty if there is no constraint."""
    if monotonic_cst is None:
        return np.empty(0, np.int8)
    dataset, targets = data.dataset, data.samples.targets
    if targets.n_outputs > 1 or targets.n_values > 2:
        raise ValueError(
            "Monotonicity constraints are not supported with multiple outputs or with "
            "multiclass classification. Set monotonic_cst=None, or fit one numeric or "
            "binary output."
        )
    if isinstance(monotonic_cst, Mapping):
        directions = np.zeros(dataset.n_features, object)
        for feature, direction in monotonic_cst.items():
            directions[dataset.schema.find_feature(feature, "monotonic_cst")] = (
                direction
            )
    else:
        directions = np.asarray(monotonic_cst)
    has_valid_values = np.isin(directions, (-1, 0, 1)).all()
    if directions.shape != (dataset.n_features,) or not has_valid_values:
        raise ValueError(
            f"monotonic_cst must hold -1, 0 or 1 for each of {dataset.n_features} "
            f"features, or be a dict of those by feature. Got {monotonic_cst!r}."
        )
    if len(unordered := np.flatnonzero(directions * dataset.n_categories)):
        names = [dataset.schema.names[feature_idx] for feature_idx in unordered]
        raise ValueError(
            f"monotonic_cst is set for categories with no order: {names}. Use 0 for "
            "these features, or make them ordered categories."
        )
    has_one_class = targets.is_classification and targets.n_values == 1
    return np.empty(0, np.int8) if has_one_class else directions.astype(np.int8)
