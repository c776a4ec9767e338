"""Parse the splits that a user specifies, by the names and values of the input."""

from collections.abc import Iterable, Mapping
from math import isnan
from typing import NamedTuple

import numpy as np

from sklearn_logic._data.encoding import encode_value
from sklearn_logic._data.schema import Column, ColumnType, Schema
from sklearn_logic._model.conditions import CategoryCondition
from sklearn_logic._model.splits import Splits
from sklearn_logic._tree_fitting.forced_splits import ForcedSplit
from sklearn_logic._utils.warnings import warn

_KEYS = ("feature", "threshold", "categories", "left", "right")


class SplitSpec(NamedTuple):
    """A parsed split.

    Attributes
    ----------
    forced : ForcedSplit
        The split, without children.
    is_reversed : bool
        Whether the user's left side is branch 1: the upper part of ordered values.
    unknown_categories : list
        The listed categories that the feature did not have in training.
    """

    forced: ForcedSplit
    is_reversed: bool
    unknown_categories: list[object]


def parse_forced_splits(
    spec: object, schema: Schema, source: str = "forced_splits"
) -> ForcedSplit | None:
    """Parse the parameter ``forced_splits``, or the part of it named ``source``."""
    if spec is None:
        return None
    if not isinstance(spec, Mapping) or "feature" not in spec or spec.keys() - _KEYS:
        raise ValueError(
            f"{source} must be a dict with the key 'feature', and optionally "
            f"{', '.join(map(repr, _KEYS[1:]))}. Got {spec!r}."
        )
    forced, is_reversed, unknown_categories = parse_split(
        schema, spec["feature"], spec.get("threshold"), spec.get("categories"), source
    )
    if unknown_categories:  # Not an error, since a fold may lack a rare category.
        warn(
            f"{source} lists the categories {unknown_categories}, which "
            f"{schema.names[forced.feature_idx]!r} does not have in X. They are "
            "treated as unseen, and do not take the left branch."
        )
    sides = ("right", "left") if is_reversed else ("left", "right")
    children = (
        parse_forced_splits(spec.get(side), schema, f"{source}[{side!r}]")
        for side in sides
    )
    return forced._replace(children=tuple(children))


def parse_split(
    schema: Schema, feature: object, threshold: object, categories: object, source: str
) -> SplitSpec:
    """Parse one split; ``source`` names it in error messages."""
    feature_idx = schema.find_feature(feature, source)
    column = schema.columns[feature_idx]
    if threshold is not None and categories is not None:
        raise ValueError(f"{source} takes a threshold or categories, but not both.")
    if categories is not None:
        return _parse_categories(column, feature_idx, categories, source)
    split = None
    if threshold is not None:
        split = _make_threshold_split(
            feature_idx, _encode_threshold(column, threshold, source)
        )
    return SplitSpec(ForcedSplit(source, feature_idx, split), False, [])


def _encode_threshold(column: Column, threshold: object, source: str) -> float:
    if column.kind is ColumnType.CATEGORY:
        raise ValueError(
            f"{source} has threshold={threshold!r}, but {column.name!r} has categories "
            "with no order. Give the categories of the left branch instead."
        )
    if column.kind is ColumnType.BOOLEAN and isinstance(threshold, float):
        return float(np.floor(threshold))
    if isnan(encoded := encode_value(column, threshold, source)):
        raise ValueError(
            f"{source} has threshold={threshold!r}, which is not a value that "
            f"{column.name!r} can be compared with."
        )
    return encoded


def _parse_categories(
    column: Column, feature_idx: int, categories: object, source: str
) -> SplitSpec:
    known = (False, True) if column.kind is ColumnType.BOOLEAN else column.categories
    if not known:
        raise ValueError(
            f"{source} lists categories, but {column.name!r} is of type "
            f"{column.kind.value!r}. Give a threshold instead."
        )
    is_collection = isinstance(categories, Iterable) and not isinstance(
        categories, str | bytes
    )
    labels = list(categories) if is_collection else [categories]  # type: ignore[call-overload]
    encoded = [encode_value(column, label, source) for label in labels]
    codes = sorted({int(code) for code in encoded if code >= 0})
    unknown = [
        label for label, code in zip(labels, encoded, strict=True) if not code >= 0
    ]
    if not codes:
        raise ValueError(
            f"{source} lists the categories {labels}, but {column.name!r} has none of "
            f"them. Its categories include {list(known[:10])}."
        )
    is_reversed = False
    if column.kind is ColumnType.CATEGORY:
        left = CategoryCondition(feature_idx, frozenset(codes))
        split = Splits.from_conditions([left, left._replace(negated=True)])
    elif codes == list(range(len(codes))):
        split = _make_threshold_split(feature_idx, codes[-1])
    elif codes == list(range(codes[0], len(known))):
        split, is_reversed = _make_threshold_split(feature_idx, codes[0] - 1), True
    else:
        raise ValueError(
            f"{source} lists the categories {labels}, but {column.name!r} is ordered, "
            f"so they must be the lowest or the highest of {list(known)}."
        )
    return SplitSpec(ForcedSplit(source, feature_idx, split), is_reversed, unknown)


def _make_threshold_split(feature_idx: int, threshold: float) -> Splits:
    return Splits.thresholds(feature_idx, np.array([threshold], float))
