"""Check X against the fitted schema, and detect values that are likely mistakes."""

from collections.abc import Iterable, Mapping
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from sklearn_logic._data.adapters import InputAdapter
from sklearn_logic._data.column_parsing import (
    CategoricalColumn,
    NumericColumn,
    parse_column,
)
from sklearn_logic._data.literals import get_value_key
from sklearn_logic._data.matrix import EncodedArray, has_infinity
from sklearn_logic._data.schema import NUMERIC, Category, Column, ColumnType, Schema
from sklearn_logic._utils.warnings import warn

_MAX_EXACT_INTEGER = 2**53
_MIN_IDENTIFIER_SAMPLES = 30


def check_feature_names(
    schema: Schema, adapter: InputAdapter, estimator_name: str
) -> None:
    """Check the names and number of features, with scikit-learn's messages."""
    # scikit-learn's own check takes about 90 us on a pandas frame of 20 columns, and
    # 9 us on an array, while a whole one-row predict takes about 50 us. It also
    # ignores integer column labels, so it would accept them in another order.
    if (schema.has_names and adapter.has_names) or (
        schema.is_numbered and adapter.is_numbered
    ):
        if adapter.names != schema.names:
            raise ValueError(_format_name_mismatch(schema.names, adapter.names or ()))
    elif schema.has_names:
        warn(
            f"X does not have valid feature names, but {estimator_name} was fitted "
            "with feature names"
        )
    elif adapter.has_names:
        warn(
            f"X has feature names, but {estimator_name} was fitted without feature "
            "names"
        )
    if adapter.shape[1] != len(schema.columns):
        raise ValueError(
            f"X has {adapter.shape[1]} features, but {estimator_name} is expecting "
            f"{len(schema.columns)} features as input."
        )


def _format_name_mismatch(
    expected_names: tuple[str, ...], received_names: tuple[str, ...]
) -> str:
    message = "The feature names should match those that were passed during fit.\n"
    if unseen := sorted(set(received_names) - set(expected_names)):
        message += "Feature names unseen at fit time:\n" + _format_bullets(unseen)
    if missing := sorted(set(expected_names) - set(received_names)):
        message += "Feature names seen at fit time, yet now missing:\n"
        message += _format_bullets(missing)
    if not unseen and not missing:
        message += "Feature names must be in the same order as they were in fit.\n"
        pairs = zip(received_names, expected_names, strict=True)
        message += _format_bullets(
            [
                f"{received} is at the position of {expected}"
                for received, expected in pairs
                if received != expected
            ]
        )
    return message


def _format_bullets(items: list[str]) -> str:
    examples = items if len(items) <= 5 else [*items[:5], "..."]
    return "".join(f"- {item}\n" for item in examples)


def check_no_infinity(schema: Schema, encoded: EncodedArray) -> None:
    """Raise a ValueError that names the columns that hold an infinity."""
    values = encoded if isinstance(encoded, np.ndarray) else encoded.data
    if has_infinity(values):
        is_infinite = np.isinf(values)
        if isinstance(encoded, np.ndarray):
            feature_indices = is_infinite.nonzero()[1]
        else:
            feature_indices = encoded.indices[is_infinite]
        names = format_examples(
            schema.columns[feature_idx].name
            for feature_idx in np.unique(feature_indices)
        )
        raise ValueError(
            "Input X contains infinity or a value too large for dtype('float64'), "
            f"in column {names}."
        )


def check_same_type(column: Column, parsed_column: NumericColumn) -> None:
    """Raise a ValueError unless the values are comparable with those seen in fit."""
    if (
        not _is_comparable(column, parsed_column)
        and not np.isnan(parsed_column.values).all()
    ):
        raise ValueError(
            f"held {describe_type(column)} in fit, but now holds "
            f"{describe_type(parsed_column)}."
        )


def _is_comparable(column: Column, parsed_column: NumericColumn) -> bool:
    if (column.time_zone is None) != (parsed_column.time_zone is None):
        return False
    if column.kind is ColumnType.BOOLEAN and parsed_column.kind is ColumnType.NUMBER:
        return bool(
            np.isin(parsed_column.values[~np.isnan(parsed_column.values)], (0, 1)).all()
        )
    column_types = {column.kind, parsed_column.kind}
    return len(column_types) == 1 or column_types in (
        NUMERIC,
        {ColumnType.DATE, ColumnType.DATETIME},
    )


def describe_type(column: Column | NumericColumn) -> str:
    """Name the type of a column's values, in the plural."""
    if column.kind is not ColumnType.DATETIME:
        return f"{column.kind}s"
    return f"datetimes {'with' if column.time_zone else 'without'} a time zone"


def warn_of_merged_integers(
    schema: Schema,
    adapter: InputAdapter,
    encoded: NDArray[np.floating],
    sample_mask: NDArray[np.bool_] | None,
) -> None:
    """Warn of each numeric column in which float64 merges distinct integers."""
    if isinstance(adapter.data, np.ndarray) and adapter.data.dtype.kind in "fb":
        return
    if ColumnType.NUMBER not in schema.kinds or not _has_large_values(encoded, None):
        return
    is_large = _has_large_values(encoded, axis=0)
    for feature_idx, values in enumerate(adapter.iter_columns(preserve_dtypes=True)):
        if (
            not is_large[feature_idx]
            or schema.columns[feature_idx].kind is not ColumnType.NUMBER
        ):
            continue
        parsed_column = parse_column(values, as_labels=True)
        assert isinstance(parsed_column, CategoricalColumn)
        keys = map(get_value_key, parsed_column.count_labels(sample_mask))
        integers = sorted({key for key in keys if isinstance(key, int)})
        for low, high in pairwise(integers):
            if float(low) == float(high):
                warn(
                    f"Column {schema.names[feature_idx]!r} of X has integers that are "
                    f"equal as float64, such as {low} and {high}, so no split "
                    "separates them. Subtract an offset, or list it in "
                    "categorical_features."
                )
                break


def _has_large_values(encoded: np.ndarray, axis: int | None) -> NDArray[np.bool_]:
    """Tell whether a magnitude reaches ``_MAX_EXACT_INTEGER``, ignoring NaN."""
    magnitudes = np.fmax(np.fmax.reduce(encoded, axis), -np.fmin.reduce(encoded, axis))
    return magnitudes >= _MAX_EXACT_INTEGER


def is_identifier(counts: Mapping[Category, int]) -> bool:
    """Tell whether over 90% of the samples have a label that occurs only once."""
    label_counts = list(counts.values())
    return sum(label_counts) >= _MIN_IDENTIFIER_SAMPLES and 10 * label_counts.count(
        1
    ) > 9 * sum(label_counts)


def format_examples(items: Iterable[Category]) -> str:
    """Quote the first five values, for a message."""
    examples = [repr(item) for item in islice(items, 6)]
    return ", ".join(examples if len(examples) <= 5 else [*examples[:5], "..."])
