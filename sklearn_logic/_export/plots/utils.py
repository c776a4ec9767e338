"""Axes, bars and legends that the plots have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sklearn_logic._export.colors import ColorScale, get_class_color, get_hatch
from sklearn_logic._utils.optional_dependencies import import_optional

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Feature and class names must not be parsed as mathtext or TeX.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def get_axes(ax: Axes | None, figsize: tuple[float, float] = (7.0, 4.5)) -> Axes:
    """Return ``ax`` or, if it is None, the axes of a new figure of ``figsize``."""
    pyplot = import_optional("matplotlib.pyplot")
    if ax is None:
        return pyplot.subplots(figsize=figsize, layout="constrained")[1]
    return ax


def make_bars(
    means: np.ndarray,
    coloring: ColorScale | int,
    left: np.ndarray | float,
    top: np.ndarray | float,
    width: np.ndarray | float,
    height: float,
) -> list[Artist]:
    """Make a horizontal bar for each row of ``means``, gray where it is NaN.

    ``coloring`` is the color scale of the first column, or the number of columns that
    are class shares, each of which is a segment of the bar.
    """
    collections = import_optional("matplotlib.collections")
    left, top, width, _ = np.broadcast_arrays(left, top, width, means[:, 0])

    def make_segments(start: np.ndarray, stop: np.ndarray, **style: Any) -> Artist:
        x, y = [start, stop, stop, start], [top, top, top + height, top + height]
        corners = np.transpose([x, y])[stop > start]
        return collections.PolyCollection(corners, linewidth=0, **style)

    if isinstance(coloring, ColorScale):
        colors = list(map(coloring.get_color, means[width > 0, 0]))
        return [make_segments(left, left + width, facecolor=colors)]
    offsets = np.insert(means[:, :coloring].cumsum(axis=1), 0, 0, axis=1)
    edges = left + width * offsets.T
    return [make_segments(left, left + width, facecolor="0.88")] + [
        make_segments(edges[idx], edges[idx + 1], **get_class_style(idx))
        for idx in range(coloring)
    ]


def get_class_style(class_idx: int) -> dict[str, Any]:
    """Return the properties of a patch or collection that is filled for a class."""
    color, hatch = get_class_color(class_idx), get_hatch(class_idx)
    return {"facecolor": color, "edgecolor": "w", "hatch": hatch}
