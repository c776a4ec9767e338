"""Format numbers, percentages and weighted sums."""

from collections.abc import Iterable

# A fraction this close to 1 differs from it only by rounding error.
_FRACTION_ATOL = 1e-12


def format_number(value: float) -> str:
    """Return the shortest decimal that parses back to exactly ``value``."""
    return repr(float(value)).removesuffix(".0")


def format_significant(value: float, n_digits: int) -> str:
    """Format a number that is rounded to so many significant digits."""
    return format_number(float(f"{value:.{n_digits}g}"))


def format_count(weight: float) -> str:
    """Format a sum of weights, with up to one decimal or two digits."""
    return (
        f"{weight:,.1f}".removesuffix(".0")
        if weight >= 1
        else f"{round(weight, 9):.2g}"
    )


def format_signed(value: float) -> str:
    """Format a number with an explicit sign."""
    return format_number(value) if value < 0 else f"+{format_number(abs(value))}"


def format_percent(fraction: float) -> str:
    """Format a fraction as a whole percentage, never rounding it to 0% or 100%."""
    if 0 < fraction < 0.005:
        return "<1%"
    if 0.995 <= fraction < 1 - _FRACTION_ATOL:
        return ">99%"
    return f"{fraction:.0%}"


def format_weighted_sum(terms: Iterable[tuple[float, str]]) -> str:
    """Format a sum of (weight, name) terms. A term with an empty name is a constant."""
    text = ""
    for weight, name in terms:
        if text:
            text += " - " if weight < 0 else " + "
        elif weight < 0:
            text += "-"
        magnitude = format_number(abs(weight))
        if not name:
            text += magnitude
        else:
            text += name if magnitude == "1" else f"{magnitude} * {name}"
    return text
