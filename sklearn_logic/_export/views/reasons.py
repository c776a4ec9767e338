"""State conditions as they apply to one sample, and explain equal samples once."""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from sklearn_logic._data.matrix import Matrix, get_feature_values
from sklearn_logic._data.schema import Schema
from sklearn_logic._export.views.short_form import state_by_shorter_side
from sklearn_logic._model.conditions import Condition, IntervalCondition

_MISSING, _UNSEEN = 1, 2


class SampleStates:
    """Which of each sample's features are missing, or have an unseen category."""

    def __init__(
        self, X: Matrix, feature_indices: Sequence[int], schema: Schema
    ) -> None:
        self._schema, self._states = schema, dict[int, np.ndarray]()
        may_be_special = schema.n_categories.any() or np.isnan(X.data).any()
        for feature_idx in feature_indices if may_be_special else ():
            values = get_feature_values(X, feature_idx, slice(None))
            is_unseen = (values < 0) & (schema.n_categories[feature_idx] > 0)
            if (states := _MISSING * np.isnan(values) + _UNSEEN * is_unseen).any():
                self._states[feature_idx] = states.astype(np.uint8)

    def specialize(self, condition: Condition, sample_idx: int) -> Condition:
        """Return an equivalent condition for the sample, without the other cases."""
        feature_idx = condition.feature_idx
        state = (
            self._states[feature_idx][sample_idx] if feature_idx in self._states else 0
        )
        if state == _MISSING:
            return (
                IntervalCondition(feature_idx, inf, inf, True)
                if condition.missing
                else condition
            )
        if condition.is_empty:
            return condition
        if state != _UNSEEN:
            condition = state_by_shorter_side(
                condition, self._schema.columns[feature_idx]
            )
        return condition._replace(missing=False)

    def get_states(self, sample_idx: int) -> bytes:
        """Return a key that is equal for samples with the same states."""
        return bytes(states[sample_idx] for states in self._states.values())

    def map_groups(
        self, keys: np.ndarray, describe: Callable[[int], object]
    ) -> np.ndarray:
        """Call ``describe`` on one sample of each group, and return an object array.

        A group has the same states, and the same row of ``keys`` (n_samples, k).
        """
        key_bytes = np.ascontiguousarray(keys).view(np.uint8)
        return map_distinct_rows(
            np.column_stack([key_bytes, *self._states.values()]), describe
        )


def map_distinct_rows(
    key_bytes: np.ndarray, describe: Callable[[int], object]
) -> np.ndarray:
    """Call ``describe`` on the first index of each distinct row of a uint8 array."""
    rows = np.ascontiguousarray(key_bytes).view(f"V{key_bytes.shape[1]}").ravel()
    _, first_indices, inverse = np.unique(rows, return_index=True, return_inverse=True)
    results = map(describe, first_indices.tolist())
    return np.fromiter(results, object, len(first_indices))[inverse]
