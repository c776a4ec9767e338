"""Parse one text value. Each parser returns None for text of another type."""

import re
import unicodedata
from datetime import date, datetime, time

type Literal = bool | int | float | date

_INTEGER = re.compile(r"[+-]?[0-9]{1,40}")
_FLOAT = re.compile(
    r"[+-]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)",
    re.IGNORECASE | re.ASCII,
)
# The subset of `fromisoformat` that databases also read. It excludes "20250131".
_ISO_TIMESTAMP = re.compile(
    r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d(:?\d\d)?)?)?"
)
_BOOLEANS = {"true": True, "false": False}
_INTERVAL = re.compile(r"([(\[])([^,]+), ([^,]+)([)\]])")
_ZERO_WIDTH = re.compile("[\x00\u200b\u2060\ufeff]")
_ZERO_FRACTION = re.compile(r"\A([+-]?\d+)\.0+\Z")


def parse_number(text: str) -> int | float | None:
    """Parse a decimal number, keeping an integer exact."""
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else None


def parse_boolean(text: str) -> bool | None:
    """Parse "true" or "false", in any case."""
    return _BOOLEANS.get(text.lower())


def parse_timestamp(text: str) -> date | None:
    """Parse an ISO 8601 date or datetime."""
    if not (match := _ISO_TIMESTAMP.fullmatch(text)):
        return None
    try:
        return (datetime if match["time"] else date).fromisoformat(text)
    except ValueError:
        return None


def parse_literal(text: str) -> Literal | None:
    """Parse a number, a Boolean, a date or a datetime."""
    for parse in (parse_number, parse_timestamp, parse_boolean):
        if (value := parse(text)) is not None:
            return value
    return None


def get_value_key(label: str | float) -> object:
    """Return a key that is equal for all spellings of a value; None for other text.

    Examples of equal keys are 10 and "10.0", "2025-01-31" and "2025-01-31T00:00", and
    the intervals "(0, 10]" and "(0.0, 10.0]".
    """
    if not isinstance(label, str):
        return label
    if interval := _INTERVAL.fullmatch(label):
        bounds = get_value_key(interval[2]), get_value_key(interval[3])
        return None if None in bounds else (interval[1], *bounds, interval[4])
    value = parse_literal(label.strip())
    return datetime.combine(value, time()) if type(value) is date else value


def normalize_spelling(text: str) -> str:
    """Remove differences of case, whitespace, Unicode form and a trailing ".0"."""
    text = _ZERO_WIDTH.sub("", unicodedata.normalize("NFKC", text))
    text = " ".join(text.casefold().split())
    return _ZERO_FRACTION.sub(r"\1", text) if "." in text else text
