"""The values that a feature may change to, and how far each is."""

from dataclasses import dataclass
from decimal import Decimal
from math import floor, inf, isnan, nan, nextafter

import numpy as np

from sklearn_logic._data.feature_stats import FeatureStats
from sklearn_logic._data.schema import CATEGORICAL, DAY, ColumnType, Schema
from sklearn_logic._formatting.conditions import format_label, format_threshold
from sklearn_logic._model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
)

_MISSING_DISTANCE = 1e12  # A missing value is the last resort.
_MAX_REFINEMENTS = 17
_FIXED_STEPS = {
    ColumnType.BOOLEAN: 1.0,
    ColumnType.ORDERED: 1.0,
    ColumnType.DATE: float(DAY),
    ColumnType.DATETIME: 1e6,
    ColumnType.DURATION: 1e6,
}


@dataclass(frozen=True)
class FeatureDomains:
    """The types and scales of the features, and the indices of the immutable ones."""

    schema: Schema
    stats: FeatureStats
    immutable: frozenset[int]

    def find_nearest(self, condition: Condition, values: np.ndarray) -> np.ndarray:
        """Move each encoded value to the nearest that satisfies ``condition``.

        The result is infinite where none does, or where the feature is immutable.
        """
        is_satisfied = condition.evaluate(values)
        if condition.feature_idx in self.immutable:
            return np.where(is_satisfied, values, inf)
        low, high = self._find_extremes(condition)
        if isnan(low):
            return np.where(is_satisfied, values, nan if condition.missing else inf)
        # A missing value takes the lower bound, or else the upper one, or else 0.
        filled = next((bound for bound in (low, high) if abs(bound) < inf), 0.0)
        nearest = np.where(np.isnan(values), filled, values.clip(low, high))
        return np.where(is_satisfied, values, nearest)

    def compute_distance(
        self, feature_idx: int, old: np.ndarray, new: np.ndarray
    ) -> np.ndarray:
        """Return the size of each change: 0 for none, and infinite if ``new`` is."""
        distance = np.ones(len(new))
        if not self.schema.n_categories[feature_idx]:
            with np.errstate(over="ignore"):
                scaled = abs(new - old) / self.stats.scale[feature_idx]
            distance = np.where(
                np.isnan(old), 1.0, scaled.clip(max=_MISSING_DISTANCE / 2)
            )
        distance[np.isnan(new)], distance[np.isinf(new)] = _MISSING_DISTANCE, inf
        return np.where(mark_changes(old, new), distance, 0.0)

    def describe_value(self, feature_idx: int, value: float) -> tuple[object, str]:
        """Return an encoded value in the type of the input, and as text."""
        column = self.schema.columns[feature_idx]
        decoded: object = column.decode(value)
        if decoded is None:
            return None, "missing" if isnan(value) else "an unseen category"
        if column.kind in CATEGORICAL:
            label = column.categories[int(value)]
            return column.parse_label(label), format_label(label)
        is_whole = (
            isinstance(decoded, float) and value.is_integer() and abs(value) < 2**53
        )
        if is_whole and self.stats.step[feature_idx] >= 1:
            decoded = int(value)
        return decoded, format_threshold(column, value)

    def _find_extremes(self, condition: Condition) -> tuple[float, float]:
        """Return the least and the greatest value to use; NaN if there is none."""
        column = self.schema.columns[condition.feature_idx]
        if isinstance(condition, CategoryCondition):
            codes = np.arange(len(column.categories), dtype=float)
            first = next(iter(codes[condition.evaluate(codes)].tolist()), nan)
            return first, first
        if column.kind in (ColumnType.BOOLEAN, ColumnType.ORDERED):
            max_code = len(column.categories or (False, True)) - 1
            condition &= IntervalCondition(condition.feature_idx, -1, max_code)
        if condition.is_empty:
            return nan, nan
        step = _FIXED_STEPS.get(column.kind) or self.stats.step[condition.feature_idx]
        is_number = column.kind is ColumnType.NUMBER
        for n_refinements in range(_MAX_REFINEMENTS):
            unit = Decimal(f"{step:.12g}").scaleb(-n_refinements)
            low = _round_inward(condition.low, unit, 1, is_number)
            high = _round_inward(condition.high, unit, -1, is_number)
            if condition.low < low <= high <= condition.high:
                return low, high
            if condition.low == low == -inf and high <= condition.high:
                return low, high
            if not is_number and (unit == 1 or column.kind is ColumnType.DATE):
                return nan, nan
        return nextafter(
            condition.low, inf
        ) if condition.low > -inf else -inf, condition.high


def mark_changes(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return where two arrays of encoded values differ."""
    return (old != new) & ~(np.isnan(old) & np.isnan(new))


def _round_inward(
    bound: float, unit: Decimal, direction: int, is_number: bool
) -> float:
    """Return the first multiple of ``unit`` above a bound, or the last up to it."""
    if abs(bound) == inf:
        return bound
    count = floor(Decimal(repr(float(bound))) / unit) + (direction > 0)
    value = float(count * unit)
    # The value must stay on its side when it is stored in a float32 column.
    with np.errstate(over="ignore"):
        if is_number and direction < 0 and float(np.float32(value)) > bound:
            inner = float((count - 1) * unit)
            return inner if float(np.float32(inner)) <= bound else value
    return value
