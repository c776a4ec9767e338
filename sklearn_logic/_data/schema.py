"""The type and categories of each column of the training X, and their encoding."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from difflib import get_close_matches
from enum import StrEnum
from functools import cached_property
from numbers import Integral
from typing import overload
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from sklearn_logic._data.literals import get_value_key, normalize_spelling

type Category = str | int | float | bool

EPOCH = datetime(1970, 1, 1)
DAY = 86_400_000_000  # in microseconds

# Text that means a missing value in a column of numbers, Booleans or dates. It is
# compared case-sensitively, after stripping whitespace.
MISSING_MARKERS = frozenset(
    {"", "?", "-", "--", ".", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "#NA"}
    | {"<NA>", "NaN", "nan", "NAN", "-NaN", "-nan", "NaT", "NULL", "Null", "null"}
    | {"None", "\\N"}
)

_DURATION_LABEL = re.compile(r"(?:(-?\d+) days?, )?(\d+):(\d\d):(\d\d(?:\.\d{6})?)")


class ColumnType(StrEnum):
    """What a column holds, which decides how it is encoded as floats.

    ``NUMBER`` is itself and ``BOOLEAN`` is 0 or 1. ``DATE``, ``DATETIME`` and
    ``DURATION`` are microseconds. ``ORDERED`` and ``CATEGORY`` are indices into
    the categories; an unseen label is NaN for the first and -1 for the second.
    ``IDENTIFIER`` is all NaN, as is a missing value of any type.
    """

    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    DATETIME = "datetime"
    DURATION = "duration"
    ORDERED = "ordered"
    CATEGORY = "category"
    IDENTIFIER = "identifier"


class SourceType(StrEnum):
    """The type of the training values, where `ColumnType` does not imply it.

    ``TEXT`` marks a ``NUMBER``, ``BOOLEAN``, ``DATE`` or ``DATETIME`` column that
    was parsed from text. The others mark a ``CATEGORY`` or ``ORDERED`` column whose
    labels are the canonical text of such values; see `Column.parse_label`.
    """

    TEXT = "text"
    BYTES = "bytes"
    DATE = "date"
    DATETIME = "datetime"
    DURATION = "duration"


NUMERIC = frozenset({ColumnType.NUMBER, ColumnType.BOOLEAN})
CATEGORICAL = frozenset(
    {ColumnType.ORDERED, ColumnType.CATEGORY, ColumnType.IDENTIFIER}
)


def get_time_zone(name: str) -> tzinfo:
    """Return the time zone of an IANA name or an offset; UTC for other names."""
    if offset := re.fullmatch(r"(?:UTC)?([+-]\d\d:?\d\d)", name):
        return datetime.strptime(offset[1], "%z").tzinfo or UTC
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        # The zone only decides how an instant is printed.
        return UTC


@dataclass(frozen=True)
class Column:
    """One column of the training X.

    Parameters
    ----------
    name : str
        The user's name for it, or ``"x0"``, ``"x1"``, ... if it had none.
    kind : ColumnType
        The type of its values.
    categories : tuple, default=()
        The labels of a ``CATEGORY`` or ``ORDERED`` column, in encoded order.
    time_zone : str, default=None
        The zone of a zone-aware ``DATETIME`` column.
    is_empty : bool, default=False
        Whether every training value was missing. Its type is then only a guess,
        so values of any type are accepted later.
    source_type : SourceType, default=None
        The type of the training values, where ``kind`` does not imply it.
    exact_labels : bool, default=False
        Whether values match ``categories`` only by an equal label, so that 10 is not
        "10". It preserves the predictions of models first saved in format 1.
    """

    name: str
    kind: ColumnType
    categories: tuple[Category, ...] = ()
    time_zone: str | None = None
    is_empty: bool = False
    source_type: SourceType | None = None
    exact_labels: bool = False

    @cached_property
    def category_codes(self) -> dict[Category, int]:
        """The code of each category, which is its index in ``categories``."""
        return {category: code for code, category in enumerate(self.categories)}

    @cached_property
    def has_text_categories(self) -> bool:
        """Whether the categories were text or bytes, and not typed values."""
        is_text = self.source_type in (None, SourceType.BYTES)
        return is_text and any(
            isinstance(category, str) for category in self.categories
        )

    @cached_property
    def categories_by_value(self) -> dict[object, list[Category]]:
        """The numeric, date and interval categories, grouped by `get_value_key`."""
        groups: dict[object, list[Category]] = {}
        for category in self.categories:
            if (key := get_value_key(category)) is not None:
                groups.setdefault(key, []).append(category)
        return groups

    @cached_property
    def categories_by_spelling(self) -> dict[str, Category]:
        """A category for each result of `normalize_spelling`."""
        return {
            normalize_spelling(str(category)): category for category in self.categories
        }

    def parse_label(self, label: Category) -> Category | bytes | date | timedelta:
        """Return the value that one of ``categories`` stands for.

        Parameters
        ----------
        label : str, int, float or bool
            A category label.

        Returns
        -------
        bytes, date, datetime, timedelta or label
            A value of ``source_type``, or ``label`` itself if that is None.
            Zone-aware datetimes are in UTC.
        """
        text = str(label)
        match self.source_type:
            case SourceType.BYTES:
                return re.sub(
                    rb"\\x([0-9a-f]{2})",
                    lambda escape: bytes.fromhex(escape[1].decode()),
                    text.encode(),
                )
            case SourceType.DATE:
                return date.fromisoformat(text)
            case SourceType.DATETIME:
                return datetime.fromisoformat(text)
            case SourceType.DURATION:
                if not (fields := _DURATION_LABEL.fullmatch(text)):
                    raise ValueError(
                        f"Invalid duration label: {text!r}. Expected "
                        "'[D days, ]H:MM:SS[.ffffff]'."
                    )
                days, hours, minutes, seconds = map(float, fields.groups("0"))
                return timedelta(days, seconds, minutes=minutes, hours=hours)
        return label

    def decode(self, value: float) -> Category | date | timedelta | None:
        """Convert an encoded value back to the type of the input.

        Parameters
        ----------
        value : float
            An encoded value. One that lies between two days, microseconds or
            categories is rounded down, which keeps the meaning of ``x <= value``.

        Returns
        -------
        float, bool, date, datetime, timedelta, label or None
            None stands for a missing value or an unseen category.
        """
        if value != value:
            return None
        if self.kind is ColumnType.NUMBER:
            return float(value)
        integer = int(value // 1)
        if self.kind is ColumnType.BOOLEAN:
            return integer > 0
        if self.kind in CATEGORICAL:
            return self.categories[integer] if integer >= 0 else None
        if self.kind is ColumnType.DATE:
            return EPOCH.date() + timedelta(days=integer // DAY)
        elapsed = timedelta(microseconds=integer)
        if self.kind is ColumnType.DURATION:
            return elapsed
        if self.time_zone is None:
            return EPOCH + elapsed
        instant = (EPOCH + elapsed).replace(tzinfo=UTC)
        return instant.astimezone(get_time_zone(self.time_zone))


@dataclass(frozen=True, eq=False)
class UniformColumns(Sequence[Column]):
    """Columns of one numeric type, built on access so that a wide X is cheap.

    Parameters
    ----------
    kind : ColumnType
        ``NUMBER`` or ``BOOLEAN``.
    size : int
        The number of columns.
    names : tuple of str, default=None
        Their names, if they have any.
    empty : frozenset of int, default=frozenset()
        The indices of the columns whose values were all missing.
    """

    kind: ColumnType
    size: int
    names: tuple[str, ...] | None = None
    empty: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, index: int) -> Column: ...

    @overload
    def __getitem__(self, index: slice) -> tuple[Column, ...]: ...

    def __getitem__(self, index: int | slice) -> Column | tuple[Column, ...]:
        position = range(self.size)[index]
        if isinstance(position, range):
            return tuple(self[i] for i in position)
        name = self.names[position] if self.names else f"x{position}"
        return Column(name, self.kind, is_empty=position in self.empty)

    def __iter__(self) -> Iterator[Column]:
        return map(self.__getitem__, range(self.size))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


@dataclass(frozen=True)
class Schema:
    """The columns of the training X.

    Parameters
    ----------
    columns : sequence of Column
        The columns, in order.
    has_names : bool
        Whether all their names were strings, so ``feature_names_in_`` applies.
    is_numbered : bool, default=False
        Whether they came from a data frame with other labels, such as integers.
    """

    columns: Sequence[Column]
    has_names: bool
    is_numbered: bool = False

    def rename_columns(self, names: Sequence[str]) -> Schema:
        """Return the schema with other names for its columns."""
        pairs = zip(self.columns, names, strict=True)
        return Schema(
            tuple(replace(column, name=str(name)) for column, name in pairs), True
        )

    def find_feature(self, feature: object, source: str) -> int:
        """Return the index of the feature that the argument ``source`` refers to."""
        if isinstance(feature, str) and feature in self.names:
            return self.names.index(feature)
        if isinstance(feature, Integral) and 0 <= int(feature) < len(self.columns):
            return int(feature)
        similar = get_close_matches(str(feature), self.names) or self.names[:10]
        raise ValueError(
            f"{source} refers to the feature {feature!r}, which X does not have. Give "
            f"an index below {len(self.columns)}, or a name such as "
            f"{', '.join(map(repr, similar))}."
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each column."""
        if isinstance(self.columns, UniformColumns) and self.columns.names:
            return self.columns.names
        return tuple(column.name for column in self.columns)

    @cached_property
    def kinds(self) -> frozenset[ColumnType]:
        """The distinct types of the columns."""
        if isinstance(self.columns, UniformColumns):
            return frozenset([self.columns.kind])
        return frozenset(column.kind for column in self.columns)

    @cached_property
    def is_categorical(self) -> NDArray[np.bool_]:
        """Whether each column is ``CATEGORY``, ``IDENTIFIER`` or ``ORDERED``."""
        if isinstance(self.columns, UniformColumns):
            return np.zeros(len(self.columns), dtype=bool)
        return np.array([column.kind in CATEGORICAL for column in self.columns])

    @cached_property
    def n_categories(self) -> NDArray[np.intp]:
        """The number of categories of each ``CATEGORY`` column, and 0 for others."""
        if isinstance(self.columns, UniformColumns):
            return np.zeros(len(self.columns), dtype=np.intp)
        sizes = [
            len(column.categories) if column.kind is ColumnType.CATEGORY else 0
            for column in self.columns
        ]
        return np.array(sizes, dtype=np.intp)
