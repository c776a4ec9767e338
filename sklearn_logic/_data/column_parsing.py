"""Parse one column of any supported library into floats or coded labels.

Error messages start with a verb, because the caller prefixes the column name.
"""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from numbers import Complex, Real
from types import UnionType
from typing import TYPE_CHECKING, Any, NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from sklearn_logic._data.schema import (
    EPOCH,
    NUMERIC,
    Category,
    Column,
    ColumnType,
    SourceType,
)
from sklearn_logic._utils.typing import ArrayLike

if TYPE_CHECKING:
    from pandas import Index
    from pandas.api.extensions import ExtensionArray, ExtensionDtype

# The elements are `Any` because X may hold objects of any class.
type RawColumn = list[Any] | np.ndarray | nw.Series | ExtensionArray

_MICROSECOND = timedelta(microseconds=1)
_UTC_EPOCH = EPOCH.replace(tzinfo=UTC)

# In order of precedence: bool and timedelta64 are numbers, and datetime is a date.
_COLUMN_TYPES: list[tuple[type | UnionType, ColumnType]] = [
    (str | bytes, ColumnType.CATEGORY),
    (bool | np.bool_, ColumnType.BOOLEAN),
    (timedelta | np.timedelta64, ColumnType.DURATION),
    (datetime | np.datetime64, ColumnType.DATETIME),
    (date, ColumnType.DATE),
    (Real | Decimal, ColumnType.NUMBER),
]
_SOURCE_TYPES: dict[frozenset[ColumnType | None], SourceType] = {
    frozenset({ColumnType.DATE}): SourceType.DATE,
    frozenset({ColumnType.DATETIME}): SourceType.DATETIME,
    frozenset({ColumnType.DATE, ColumnType.DATETIME}): SourceType.DATETIME,
    frozenset({ColumnType.DURATION}): SourceType.DURATION,
}


class NumericColumn(NamedTuple):
    """A column of numbers, Booleans or times, as floats with NaN for missing."""

    kind: ColumnType
    values: NDArray[np.float64]
    time_zone: str | None = None


class CategoricalColumn(NamedTuple):
    """A column in which sample ``i`` has the value ``labels[codes[i]]``.

    Attributes
    ----------
    labels : list
        The labels, which may repeat. Values without a plain label, such as dates,
        are labeled by canonical text. None is a missing value.
    codes : ndarray of shape (n_samples,)
        Indices into ``labels``, or -1 for a missing value.
    has_category_dtype : bool
        Whether the input had a category dtype. Only then may a label be unused.
    is_ordered : bool
        Whether that dtype is ordered.
    source_type : SourceType or None
        The type of the values that are labeled by canonical text.
    has_text : bool
        Whether any input value was text or bytes.
    """

    labels: list[Category | None]
    codes: NDArray[np.integer]
    has_category_dtype: bool = False
    is_ordered: bool = False
    source_type: SourceType | None = None
    has_text: bool = True

    def count_labels(
        self, sample_mask: np.ndarray | None = None
    ) -> dict[Category, int]:
        """Count each label that occurs in ``sample_mask``, or in all samples."""
        codes = self.codes if sample_mask is None else self.codes[sample_mask]
        shifted_codes = np.add(codes, 1, dtype=np.intp)
        code_counts = np.bincount(shifted_codes, minlength=len(self.labels) + 1)[1:]
        counts: dict[Category, int] = {}
        for label, count in zip(self.labels, code_counts.tolist(), strict=True):
            if count and label is not None:
                counts[label] = counts.get(label, 0) + count
        return counts


type ParsedColumn = NumericColumn | CategoricalColumn


class _Interval(NamedTuple):
    """A ``pandas.Interval`` that Arrow stores as a struct; it prints the same."""

    left: object
    right: object
    closed: str

    def __str__(self) -> str:
        opening = "[" if self.closed in ("left", "both") else "("
        closing = "]" if self.closed in ("right", "both") else ")"
        return f"{opening}{self.left}, {self.right}{closing}"


def parse_column(column: RawColumn, as_labels: bool | None) -> ParsedColumn:
    """Parse one column of X.

    Parameters
    ----------
    column : list, ndarray, narwhals Series or pandas array of shape (n_samples,)
        The input values. A pandas array must satisfy `is_pandas_label_dtype`.
    as_labels : bool or None
        True treats all values as labels. False parses the values of a category
        dtype like those of any other column. None decides by the dtype.

    Returns
    -------
    NumericColumn or CategoricalColumn
        Text always gives a ``CategoricalColumn``.
    """
    if isinstance(column, list):
        return _parse_objects(column, as_labels)
    if isinstance(column, np.ndarray):
        return _parse_array(column, as_labels)
    if isinstance(column, nw.Series):
        return _parse_series(column, as_labels)
    if as_labels is False and column.dtype.name == "category":
        return _parse_objects(column.tolist(), as_labels)
    return factorize_pandas_array(column)


def is_pandas_label_dtype(dtype: np.dtype[Any] | ExtensionDtype) -> bool:
    """Tell whether ``dtype`` is pandas' own category or string dtype."""
    return not isinstance(dtype, np.dtype) and dtype.name in (
        "category",
        "str",
        "string",
    )


def list_pandas_index(index: Index) -> list[Any]:
    """Return ``index.tolist()``, faster if it holds Arrow strings."""
    if _is_arrow_string_dtype(index.dtype) and not index.hasnans:
        return index.array.__arrow_array__().to_pylist()
    return index.tolist()


def _is_arrow_string_dtype(dtype: np.dtype[Any] | ExtensionDtype) -> bool:
    return getattr(dtype, "storage", None) == "pyarrow" and is_pandas_label_dtype(dtype)


@lru_cache(maxsize=256)
def _get_class_type(cls: type) -> ColumnType | None:
    """Return the column type for values of a class, or None if unsupported."""
    if cls.__name__ == "Interval":  # By name, because pandas need not be installed.
        return ColumnType.CATEGORY
    return next(
        (column_type for base, column_type in _COLUMN_TYPES if issubclass(cls, base)),
        None,
    )


def _get_value_type(value: Any) -> ColumnType | None:
    if isinstance(value, np.datetime64):
        return _get_temporal_type(value.dtype)
    return _get_class_type(value.__class__)


def get_value_types(values: Iterable[object]) -> set[ColumnType | None]:
    """Return the column types of ``values``; None stands for any other class."""
    return set(map(_get_class_type, set(map(type, values))))


def _parse_series(series: nw.Series, as_labels: bool | None) -> ParsedColumn:
    if series.implementation.is_pandas_like() and series.to_native().dtype == object:
        # narwhals would guess the dtype from the first few values.
        return _parse_objects(series.to_list(), as_labels)
    dtype = series.dtype
    if dtype == nw.String:
        return _factorize_series(series, has_category_dtype=False)
    if dtype == nw.Categorical or dtype == nw.Enum:
        if as_labels is not False:
            return _factorize_series(series, has_category_dtype=True)
    elif not as_labels:
        if dtype == nw.Boolean:
            values = series.cast(nw.Float64).to_numpy()
            return NumericColumn(
                ColumnType.BOOLEAN, np.asarray(values, dtype=np.float64)
            )
        if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            instants = _convert_to_microseconds(series.to_numpy())
            return NumericColumn(ColumnType.DATETIME, instants, dtype.time_zone)
        if dtype == nw.Date and not series.implementation.is_pandas_like():
            return NumericColumn(
                ColumnType.DATE, _convert_to_microseconds(series.to_numpy())
            )
        if dtype == nw.Int128 or dtype == nw.UInt128:  # NumPy has no such type
            series = series.cast(nw.Float64)
        if dtype.is_integer() or dtype.is_float() or dtype.is_temporal():
            return _parse_array(series.to_numpy(), as_labels)
    return _parse_objects(series.to_list(), as_labels)


def _factorize_series(series: nw.Series, has_category_dtype: bool) -> CategoricalColumn:
    """Factorize with the native library, since narwhals has no such method."""
    native = series.to_native()
    if series.implementation.is_pandas_like():
        if has_category_dtype and native.dtype != "category":
            return _factorize_arrow_array(native.array.__arrow_array__(), True)
        return factorize_pandas_array(native.array)
    if not series.implementation.is_polars():
        return _factorize_arrow_array(native, has_category_dtype)
    is_ordered = series.dtype == nw.Enum
    if not is_ordered:
        text = series.cast(nw.String)
        native = text.cast(nw.Enum(text.drop_nulls().unique())).to_native()
    labels = native.dtype.categories.to_list()
    codes = native.to_physical().cast(int).fill_null(-1).to_numpy()
    return _make_categorical_column(labels, codes, has_category_dtype, is_ordered)


def factorize_pandas_array(array: ExtensionArray) -> CategoricalColumn:
    """Factorize a pandas array of categories or strings."""
    if array.dtype.name == "category":
        labels = list_pandas_index(array.categories)
        return _make_categorical_column(labels, array.codes, True, bool(array.ordered))
    if _is_arrow_string_dtype(array.dtype):
        return _factorize_arrow_array(array.__arrow_array__(), False)
    codes, distinct = array.factorize()
    return _make_categorical_column(distinct.tolist(), codes)


def _factorize_arrow_array(
    chunked_array: ArrayLike, has_category_dtype: bool
) -> CategoricalColumn:
    array = chunked_array.dictionary_encode()
    array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    labels, indices = array.dictionary.to_pylist(), array.indices
    if closed := getattr(array.type.value_type, "closed", None):
        labels = [bounds and _Interval(**bounds, closed=closed) for bounds in labels]
    if indices.null_count:
        indices = indices.cast("int64").fill_null(-1)
    codes = indices.to_numpy().astype(np.intp)
    return _make_categorical_column(
        labels, codes, has_category_dtype, array.type.ordered
    )


def _parse_array(array: np.ndarray, as_labels: bool | None) -> ParsedColumn:
    dtype_kind = array.dtype.kind
    if dtype_kind in "mM":
        if as_labels:
            return _factorize(list(array))  # tolist() turns nanoseconds into int
        return NumericColumn(
            _get_temporal_type(array.dtype), _convert_to_microseconds(array)
        )
    if dtype_kind in "biuf" and not as_labels:
        column_type = ColumnType.BOOLEAN if dtype_kind == "b" else ColumnType.NUMBER
        return NumericColumn(column_type, array.astype(np.float64, copy=False))
    return _parse_objects(array.tolist(), as_labels)


def _parse_objects(values: list[Any], as_labels: bool | None) -> ParsedColumn:
    """Parse Python objects, inferring the column type from their classes."""
    column_types = get_value_types(values)
    if None in column_types:
        _check_value_types(values, allow_hashable=bool(as_labels))
    if column_types >= NUMERIC and any(_is_number(value) for value in values):
        # True equals 1, so the first to occur would otherwise name the category.
        values = [
            int(value) if isinstance(value, bool | np.bool_) else value
            for value in values
        ]
    if as_labels or ColumnType.CATEGORY in column_types:
        if ColumnType.DATETIME in column_types:
            # Equality ignores fold, so it would merge the repeated hour of DST.
            values = [_resolve_fold(value) for value in values]
        return _factorize(values)
    if column_types != {ColumnType.NUMBER}:
        # NaN and NaT say nothing about the type of their column.
        values = [None if is_missing(value) else value for value in values]
        column_types = get_value_types(values) - {None}
    if column_types <= NUMERIC:
        column_type = (
            ColumnType.BOOLEAN
            if column_types == {ColumnType.BOOLEAN}
            else ColumnType.NUMBER
        )
        return NumericColumn(column_type, np.array(values, dtype=np.float64))
    if column_types == {ColumnType.DURATION} or column_types <= {
        ColumnType.DATE,
        ColumnType.DATETIME,
    }:
        return _parse_times(values)
    type_names = " and ".join(sorted(map(str, column_types)))
    raise ValueError(f"mixes {type_names} values. Convert them to one type.")


def _check_value_types(values: list[Any], allow_hashable: bool) -> None:
    for cls in set(map(type, values)):
        if _get_class_type(cls) is not None or _is_null_type(cls):
            continue
        if issubclass(cls, Complex):
            raise ValueError("holds complex numbers. Complex data not supported.")
        if not allow_hashable or cls.__hash__ is None:
            raise TypeError(
                f"holds a value of type {cls.__name__!r}, but each argument must be "
                "a string, a number, a Boolean, a date or a duration."
            )


def _factorize(values: list[Any]) -> CategoricalColumn:
    # dict and map keep the loop over the samples in C.
    code_by_value = {value: code for code, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(code_by_value.__getitem__, values), np.intp, len(values))
    return _make_categorical_column(list(code_by_value), codes)


def _resolve_fold(value: object) -> object:
    if isinstance(value, datetime) and value.tzinfo and value.fold:
        return value.astimezone(UTC)
    return value


def _make_categorical_column(
    values: list[Any],
    codes: NDArray[np.integer],
    has_category_dtype: bool = False,
    is_ordered: bool = False,
) -> CategoricalColumn:
    """Label the distinct values of a column, and record their type."""
    if set(map(type, values)) == {str}:
        return CategoricalColumn(values, codes, has_category_dtype, is_ordered)
    present = [value for value in values if not is_missing(value)]
    source_type = _SOURCE_TYPES.get(frozenset(map(_get_value_type, present)))
    if present and all(isinstance(value, bytes) for value in present):
        source_type = SourceType.BYTES
    has_text = any(isinstance(value, str | bytes) for value in present)
    labels = list(map(_make_label, values))
    return CategoricalColumn(
        labels, codes, has_category_dtype, is_ordered, source_type, has_text
    )


def _make_label(value: Any) -> Category | None:
    """Return a plain label that is the same whichever library held the value."""
    if type(value) is str:
        return value
    if is_missing(value):
        return None
    column_type = _get_value_type(value)
    if column_type is ColumnType.BOOLEAN:
        return bool(value)
    if column_type is ColumnType.NUMBER:
        if abs(value) == np.inf:
            raise ValueError("contains infinity, which cannot be a category.")
        return int(value) if value == int(value) else float(value)
    if isinstance(value, str):
        return str.__str__(value)  # The text itself, also for an enum member.
    if isinstance(value, bytes):
        # Escaping a literal backslash-x keeps the label reversible.
        return value.replace(rb"\x", rb"\x5cx").decode(errors="backslashreplace")
    if column_type in (None, ColumnType.CATEGORY):
        return str(value)
    column_type, values, time_zone = _parse_times([value])
    return str(Column("", column_type, time_zone=time_zone and "UTC").decode(values[0]))


def _is_null_type(cls: type) -> bool:
    # By name, because pandas need not be installed.
    return cls.__name__ in ("NoneType", "NAType", "MaskedConstant")


def is_missing(value: object) -> bool:
    """Tell whether a value is None, NaN, NaT, ``pd.NA`` or masked."""
    return _is_null_type(type(value)) or bool(value != value)


def _is_number(value: object) -> bool:
    return _get_value_type(value) is ColumnType.NUMBER and value == value


def _parse_times(values: list[Any]) -> NumericColumn:
    """Parse durations, or dates and datetimes, with None for missing."""
    present = [value for value in values if value is not None]
    column_types = set(map(_get_value_type, present))
    time_zones = {
        str(value.tzinfo) if getattr(value, "tzinfo", None) else None
        for value in present
    }
    if len(time_zones) > 1 and None in time_zones:
        raise ValueError(
            "mixes datetimes with and without a time zone. Use one or the other."
        )
    return NumericColumn(
        (column_types.pop() if len(column_types) == 1 else None) or ColumnType.DATETIME,
        np.array([_get_microseconds(value) for value in values], dtype=np.float64),
        time_zones.pop() if len(time_zones) == 1 else "UTC",
    )


def _get_temporal_type(dtype: np.dtype[Any]) -> ColumnType:
    if dtype.kind == "m":
        return ColumnType.DURATION
    unit = np.datetime_data(dtype)[0]
    return ColumnType.DATE if unit in ("Y", "M", "W", "D") else ColumnType.DATETIME


def _get_microseconds(value: Any) -> float:
    if value is None:
        return np.nan
    if hasattr(value, "asm8"):  # pandas' own arithmetic is slow and can overflow
        value = value.asm8
    if isinstance(value, np.generic):
        return float(_convert_to_microseconds(np.asarray(value)))
    if isinstance(value, datetime):
        value = value - (_UTC_EPOCH if value.tzinfo else EPOCH)
    elif isinstance(value, date):
        value = datetime.combine(value, time()) - EPOCH
    return value // _MICROSECOND


def _convert_to_microseconds(times: np.ndarray) -> NDArray[np.float64]:
    ticks = times.astype("m8[us]" if times.dtype.kind == "m" else "M8[us]")
    return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64))
