"""Format what was observed in the training samples of a node or rule."""

import numpy as np

from sklearn_logic._formatting.numbers import format_count, format_significant

_MAX_CLASSES = 4


def format_row_count(n_samples: int) -> str:
    """Format a number of samples, such as "1,200 rows"."""
    return f"{n_samples:,} {'row' if n_samples == 1 else 'rows'}"


def format_observations(
    n_samples: int,
    weight: float,
    mean: np.ndarray,
    class_names: list[list[str]],
    n_digits: int,
) -> str:
    """Format a group of samples, such as "42 rows: bad=27, good=15".

    ``mean`` holds the class fractions of each output or, without ``class_names``, the
    mean targets. It is NaN if they are unknown.
    """
    text = format_row_count(n_samples)
    if not np.isfinite(mean).all():
        return text
    if not np.isclose(weight, n_samples):
        text += f" of weight {format_count(weight)}"
    if not class_names:
        return (
            f"{text}, mean {', '.join(format_significant(x, n_digits) for x in mean)}"
        )
    outputs = np.split(weight * mean, np.cumsum(list(map(len, class_names)))[:-1])
    counts = map(_format_class_counts, outputs, class_names, strict=True)
    return f"{text}: {'; '.join(counts)}"


def _format_class_counts(counts: np.ndarray, names: list[str]) -> str:
    """List both of two classes, or else the most frequent ones that occur."""
    shown = list(range(len(names)))
    if len(names) > 2:
        shown = [
            idx for idx in (-counts).argsort(stable=True).tolist() if counts[idx] > 0
        ]
    others = []
    if len(shown) > _MAX_CLASSES:
        shown, hidden = shown[: _MAX_CLASSES - 1], shown[_MAX_CLASSES - 1 :]
        others = [f"{format_count(counts[hidden].sum())} in other classes"]
    return ", ".join(
        [*(f"{names[idx]}={format_count(counts[idx])}" for idx in shown), *others]
    )
