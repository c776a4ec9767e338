"""Give each category one identity, whatever container or type it arrives in."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from sklearn_logic._data.column_parsing import CategoricalColumn
from sklearn_logic._data.literals import get_value_key, normalize_spelling
from sklearn_logic._data.schema import (
    MISSING_MARKERS,
    Category,
    Column,
    ColumnType,
    SourceType,
)
from sklearn_logic._data.validation import format_examples
from sklearn_logic._utils.warnings import warn

_MAX_EXAMPLES = 5


def unify_labels(
    parsed_column: CategoricalColumn, labels: Collection[Category]
) -> CategoricalColumn:
    """Give the labels of a training column one type, so that 10 and "10" are equal.

    Parameters
    ----------
    parsed_column : CategoricalColumn
        The column.
    labels : collection of labels
        The distinct labels that become categories.

    Returns
    -------
    CategoricalColumn
        The column with unified labels; the same object if they have one type.
    """
    if parsed_column.source_type is SourceType.DATETIME:  # It may also hold dates.
        unified = [
            label and str(get_value_key(label)) for label in parsed_column.labels
        ]
    elif len({isinstance(label, str) for label in labels}) > 1:
        unified = [
            None if label is None else str(label) for label in parsed_column.labels
        ]
    else:
        return parsed_column
    return parsed_column._replace(labels=unified)


def encode_categories(
    column: Column, parsed_column: CategoricalColumn, match_values: bool = True
) -> NDArray[np.float64]:
    """Return the index in ``column.categories`` of each sample's label.

    Parameters
    ----------
    column : Column
        A ``CATEGORY`` or ``ORDERED`` column.
    parsed_column : CategoricalColumn
        The values to encode.
    match_values : bool, default=True
        Whether to match and check labels that are not in ``column.categories``.

    Returns
    -------
    ndarray of shape (n_samples,)
        Encoded as `ColumnType` describes.
    """
    labels = parsed_column.labels
    if column.exact_labels:
        labels = [_get_format_1_label(column, parsed_column, label) for label in labels]
    get_index = column.category_codes.get
    indices = [np.nan if label is None else get_index(label) for label in labels]
    if None in indices:
        unseen_index = -1 if column.kind is ColumnType.CATEGORY else np.nan
        parsed_column = parsed_column._replace(labels=labels)
        matches = _match_labels(column, parsed_column) if match_values else {}
        indices = [
            matches.get(label, unseen_index) if index is None else index
            for label, index in zip(labels, indices, strict=True)
        ]
    # The code -1 selects the NaN.
    return np.array([*indices, np.nan]).take(parsed_column.codes)


def warn_of_respellings(labels: Iterable[object], subject: str, remedy: str) -> None:
    """Warn if distinct labels differ only in case, whitespace or Unicode form.

    Parameters
    ----------
    labels : iterable
        Distinct categories or classes.
    subject : str
        What holds them, to start the message.
    remedy : str
        The end of the message.
    """
    groups = defaultdict(list)
    for label in labels:
        if isinstance(label, str):
            groups[normalize_spelling(label)].append(label)
    examples = [
        " and ".join(_quote_labels(group[:_MAX_EXAMPLES]))
        for group in groups.values()
        if len(group) > 1
    ]
    if examples:
        warn(
            f"{subject} has values that differ only in spelling and are kept "
            f"separate: {'; '.join(examples[:_MAX_EXAMPLES])}. {remedy}"
        )


def _match_labels(
    column: Column, parsed_column: CategoricalColumn
) -> dict[Category | None, float]:
    """Match by value the labels that occur but are not in ``column.categories``."""
    labels = list(parsed_column.count_labels())
    matches: dict[Category | None, float] = {}
    unseen = []
    for label in labels:
        if label in column.category_codes:
            continue
        if (index := _match_label(column, label, parsed_column.has_text)) is None:
            unseen.append(label)
        else:
            matches[label] = index
    if unseen:
        present = [label for label in labels if not np.isnan(matches.get(label, 0))]
        if len(unseen) == len(present):
            _check_same_type(column, unseen, parsed_column.has_text)
        _warn_of_near_matches(column, unseen)
    return matches


def _match_label(column: Column, label: Category, has_text: bool) -> float | None:
    """Return the index of the category with this value, NaN if missing, or None."""
    is_text = has_text and isinstance(label, str)
    # Text is compared with text exactly, as it is in SQL.
    if column.exact_labels or (is_text and column.has_text_categories):
        return None
    if is_text and str(label).strip() in MISSING_MARKERS:
        return np.nan
    if str(label) in column.category_codes:
        return column.category_codes[str(label)]
    key = get_value_key(label)
    if column.source_type is SourceType.DATE and isinstance(key, datetime):
        key = key.replace(hour=0, minute=0, second=0, microsecond=0)
    categories = column.categories_by_value.get(key, [])
    return column.category_codes[categories[0]] if len(categories) == 1 else None


def _check_same_type(column: Column, labels: list[Category], has_text: bool) -> None:
    """Raise a ValueError if no label has the type of any category."""
    if column.exact_labels:
        extremes = (
            column.categories[:1] + column.categories[-1:]
        )  # Text is sorted last.
        expected = {"text" if isinstance(end, str) else "numbers" for end in extremes}
        received = {"text" if isinstance(label, str) else "numbers" for label in labels}
    elif column.has_text_categories and has_text:
        return
    else:
        expected = set(map(_describe_key, column.categories_by_value)) or {"text"}
        received = {_describe_key(get_value_key(label)) for label in labels}
    if expected.isdisjoint(received):
        raise ValueError(
            f"held {min(expected)} in fit, but now holds {min(received)}, such as "
            f"{format_examples(labels)}. Its categories include "
            f"{format_examples(column.categories)}; convert it to their type."
        )


def _describe_key(key: object) -> str:
    if isinstance(key, datetime):
        return f"datetimes {'with' if key.tzinfo else 'without'} a time zone"
    return "numbers" if isinstance(key, int | float) else "text"


def _warn_of_near_matches(column: Column, unseen: list[Category]) -> None:
    examples = []
    for label in unseen:
        category = column.categories_by_spelling.get(normalize_spelling(str(label)))
        if category is None and (
            equal_categories := column.categories_by_value.get(get_value_key(label))
        ):
            category = equal_categories[0]
        if category is not None:
            examples.append(" resembles ".join(_quote_labels([label, category])))
    if examples:
        warn(
            f"Column {column.name!r} of X has values that are treated as unseen, but "
            "differ from a known category only in spelling: "
            f"{'; '.join(examples[:_MAX_EXAMPLES])}. Spell them as in fit."
        )


def _quote_labels(labels: Collection[Category]) -> list[str]:
    """Quote labels, with escapes if two of them would look identical."""
    rendered = {unicodedata.normalize("NFC", repr(label)) for label in labels}
    return list(map(repr if len(rendered) == len(labels) else ascii, labels))


def _get_format_1_label(
    column: Column, parsed_column: CategoricalColumn, label: Category | None
) -> Category | None:
    """Respell bytes and Arrow intervals as the models of saved format 1 did."""
    if parsed_column.source_type is SourceType.BYTES and isinstance(label, str):
        return label.replace(r"\x5cx", r"\x")
    if parsed_column.has_text or not isinstance(label, str):
        return label
    struct = re.sub(r"\A[(\[](.+), (.+)[)\]]\Z", r"{'left': \1, 'right': \2}", label)
    return struct if struct in column.category_codes else label
