"""Restate the features of a model, and conditions on them, on its raw input columns."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from math import inf, nan

import numpy as np

from sklearn_logic._data.encoding import encode_samples, encode_value
from sklearn_logic._data.feature_stats import FeatureStats
from sklearn_logic._data.schema import Category, Column, ColumnType, Schema
from sklearn_logic._model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
)
from sklearn_logic._wrappers.lineage import Lineage, Lineages

_UNSEEN = object()
_SIGN_BIT = np.int64(-(2**63))
_STEP_DIGITS = 2


class NotFoldableError(Exception):
    """No plain model on the raw columns predicts as the wrapped one does."""


class FeatureMap:
    """The relation between the features of a model and the raw columns.

    Parameters
    ----------
    model_schema : Schema
        The features.
    lineages : list of Lineage or None
        The origin of each.
    conditions : iterable of Condition
        All conditions that will be mapped.
    used_features : collection of int
        The features that the model reads.
    raw_schema : Schema
        The names of the raw columns. Their types are inferred.

    Attributes
    ----------
    schema : Schema
        The raw columns. One that no feature is from accepts any values.
    """

    def __init__(
        self,
        model_schema: Schema,
        lineages: Lineages,
        conditions: Iterable[Condition],
        used_features: Collection[int],
        raw_schema: Schema,
    ) -> None:
        self._model_columns = model_schema.columns
        self.lineages = {
            idx: lineage for idx, lineage in enumerate(lineages) if lineage
        }
        self._encoded_columns = _infer_encoded_columns(self.lineages.values())
        # The feature of each input that sorts last decides its type.
        order = sorted(
            self.lineages,
            key=lambda idx: (not self.lineages[idx].is_indicator, idx in used_features),
        )
        self._source_features = {self.lineages[idx].input_idx: idx for idx in order}
        self._raw_columns = {
            input_idx: self._get_raw_column(idx)
            for input_idx, idx in self._source_features.items()
        }
        if not all(map(self.is_mappable, used_features)):
            raise NotFoldableError
        empty = Column("", ColumnType.NUMBER, is_empty=True)
        self.schema = replace(
            raw_schema,
            columns=tuple(
                replace(self._raw_columns.get(idx) or empty, name=name)
                for idx, name in enumerate(raw_schema.names)
            ),
        )
        self._thresholds = self._invert_all_thresholds(conditions)
        self.tabulate = cache(self._tabulate)
        self.map_missing_value = cache(self._map_missing_value)

    def is_mappable(self, feature_idx: int) -> bool:
        """Tell whether conditions on a feature can be stated on its raw column."""
        if feature_idx not in self.lineages:
            return False
        lineage = self.lineages[feature_idx]
        raw_column = self._raw_columns[lineage.input_idx]
        if lineage.is_indicator and not lineage.sentinels:
            return raw_column is not None
        return raw_column is not None and raw_column == self._get_raw_column(
            feature_idx
        )

    def is_tabulated(self, feature_idx: int) -> bool:
        """Tell whether a feature takes only the values that `tabulate` lists."""
        lineage = self.lineages[feature_idx]
        return lineage.is_indicator or lineage.categories is not None

    def _map_missing_value(self, feature_idx: int) -> float:
        """Return the encoded feature for a missing raw value."""
        if self.is_tabulated(feature_idx):
            return float(self.tabulate(feature_idx)[-1])
        lineage = self.lineages[feature_idx]
        (value,) = lineage.apply(np.array([nan], object))
        if value != value or lineage.is_scaled:
            return float(value)
        return encode_value(self._model_columns[feature_idx], value, "SimpleImputer")

    def map_condition(self, condition: Condition) -> Condition:
        """Return the condition on the raw column that the same samples satisfy."""
        feature_idx = condition.feature_idx
        input_idx = self.lineages[feature_idx].input_idx
        if self.is_tabulated(feature_idx):
            return self.make_table_condition(
                input_idx, condition.evaluate(self.tabulate(feature_idx))
            )
        missing = bool(
            condition.evaluate(np.array([self.map_missing_value(feature_idx)]))[0]
        )
        if isinstance(condition, IntervalCondition) and feature_idx in self._thresholds:
            thresholds = self._thresholds[feature_idx]
            condition = condition._replace(
                low=thresholds[condition.low], high=thresholds[condition.high]
            )
        return condition._replace(feature_idx=input_idx, missing=missing)

    def make_table_condition(self, input_idx: int, mask: np.ndarray) -> Condition:
        """Return the condition that holds on some entries of a `tabulate` result."""
        *is_listed, is_other, missing = mask.tolist()
        if not self.schema.n_categories[input_idx]:
            return IntervalCondition(input_idx, -inf if is_other else inf, inf, missing)
        codes = np.flatnonzero(np.array(is_listed) != is_other)
        return CategoryCondition(
            input_idx, frozenset(codes.tolist()), is_other, missing
        )

    def map_feature_stats(self, stats: FeatureStats | None) -> FeatureStats | None:
        """Return the statistics of the raw columns, as far as the steps keep them."""
        if stats is None:
            return None
        n_inputs = len(self.schema.columns)
        raw = FeatureStats(
            np.ones(n_inputs), np.ones(n_inputs), np.zeros(n_inputs, bool)
        )
        for input_idx, idx in self._source_features.items():
            lineage = self.lineages[idx]
            raw.has_missing[input_idx] = stats.has_missing[idx]
            raw.scale[input_idx], raw.step[input_idx] = (
                stats.scale[idx],
                stats.step[idx],
            )
            if lineage.is_scaled and not self.is_tabulated(idx):
                scale = raw.scale[input_idx] = stats.scale[idx] / lineage.slope
                raw.step[input_idx] = 10 ** (np.floor(np.log10(scale)) - _STEP_DIGITS)
        for lineage in self.lineages.values():
            raw.has_missing[lineage.input_idx] |= lineage.had_missing
        return raw

    def _get_raw_column(self, feature_idx: int) -> Column | None:
        """Return the type that a feature implies for its input, if there is one."""
        lineage, column = self.lineages[feature_idx], self._model_columns[feature_idx]
        if (
            self.is_tabulated(feature_idx)
            and lineage.input_idx in self._encoded_columns
        ):
            return self._encoded_columns[lineage.input_idx]
        if lineage.sentinels:
            return None
        if lineage.is_indicator and isinstance(
            fill_value := lineage.fill_values[0], str
        ):
            return Column("", ColumnType.CATEGORY, (fill_value,))
        if lineage.is_indicator:
            return Column("", ColumnType.NUMBER)
        if lineage.is_scaled and column.kind is not ColumnType.NUMBER:
            return None
        return replace(column, name="")

    def _tabulate(self, feature_idx: int) -> np.ndarray:
        """Return the encoded feature for each raw category, another value, and NaN."""
        lineage = self.lineages[feature_idx]
        raw_column = self.schema.columns[lineage.input_idx]
        is_category = raw_column.kind is ColumnType.CATEGORY
        present = [*raw_column.categories, _UNSEEN] if is_category else [0.0]
        values = lineage.apply(np.array([*present, nan], object)).astype(float)
        schema = Schema((self._model_columns[feature_idx],), has_names=False)
        return encode_samples(schema, values[:, None], "the encoder")[:, 0]

    def _invert_all_thresholds(
        self, conditions: Iterable[Condition]
    ) -> dict[int, dict[float, float]]:
        bounds: dict[int, set[float]] = defaultdict(set)
        for condition in conditions:
            idx = condition.feature_idx
            is_scaled = self.lineages[idx].is_scaled and not self.is_tabulated(idx)
            if is_scaled and isinstance(condition, IntervalCondition):
                bounds[idx] |= {condition.low, condition.high}
        return {
            idx: dict(
                zip(
                    values,
                    invert_thresholds(self.lineages[idx], list(values)),
                    strict=True,
                )
            )
            for idx, values in bounds.items()
        }


def _infer_encoded_columns(lineages: Iterable[Lineage]) -> dict[int, Column]:
    """Give each input that encoders read all the categories that they know."""
    categories: dict[int, dict[Category, None]] = defaultdict(dict)
    # The features of one encoder share a tuple, which may be long.
    for lineage in {id(lineage.categories): lineage for lineage in lineages}.values():
        for label in lineage.categories or ():
            is_whole = isinstance(label, float) and label.is_integer()
            categories[lineage.input_idx][int(label) if is_whole else label] = None
    return {
        idx: Column("", ColumnType.CATEGORY, tuple(labels))
        for idx, labels in categories.items()
    }


def invert_thresholds(lineage: Lineage, thresholds: Sequence[float]) -> list[float]:
    """Return, for each threshold, the largest float that is scaled to at most it.

    Scaling is monotonic also after rounding, so this bisects the floats in their order.
    The result is infinite if all floats lie on one side.
    """
    bounds = np.array(thresholds)
    low, high = (
        np.full(len(bounds), _flip_negatives(np.array(end).view(np.int64)))
        for end in (-inf, inf)
    )
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        is_below = lineage.apply(_flip_negatives(middle).view(float)) <= bounds
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    values = _flip_negatives(low).view(float) + 0.0
    values[values == np.finfo(float).max] = inf
    return np.where(np.isinf(bounds), bounds, values).tolist()


def _flip_negatives(bits: np.ndarray) -> np.ndarray:
    """Convert between the bits of floats and integers in the same order."""
    return np.where(bits < 0, _SIGN_BIT - np.minimum(bits, -1), bits)
