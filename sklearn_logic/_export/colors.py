"""The colors of classes and of numeric targets."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._export.views.base import DisplayRow, ModelView

# The colorblind-safe palette of Okabe and Ito (2008).
PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
    "#000000",
)
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx")
# From low to high. The lightness decreases, so the order survives grayscale printing.
_SCALE_RGB = np.array([[250, 232, 140], [70, 175, 160], [20, 55, 130]])
_UNKNOWN_COLOR = "#E0E0E0"


class ColorScale(NamedTuple):
    """A sequential color scale for the values from ``low`` to ``high``."""

    low: float
    high: float

    @classmethod
    def from_rows(cls, view: ModelView, rows: list[DisplayRow]) -> ColorScale:
        """Span the observed means of the first output in ``rows`` and in all rows."""
        means = view.get_observed_stats(rows).mean[:, 0]
        known = means[np.isfinite(means)].tolist() or [0.0]
        low, high = min(known), max(known)
        margin = 0.0 if high - low > 1e-12 * abs(high) else abs(high) / 2 or 1.0
        return cls(low - margin, high + margin)

    def get_color(self, value: float) -> str:
        """Return the color of ``value`` as "#RRGGBB"; gray if it is NaN."""
        if np.isnan(value):
            return _UNKNOWN_COLOR
        anchors = np.linspace(self.low, self.high, len(_SCALE_RGB))
        rgb = (round(np.interp(value, anchors, channel)) for channel in _SCALE_RGB.T)
        return "#" + bytes(rgb).hex().upper()


def get_class_color(class_idx: int) -> str:
    """Return the color of a class as "#RRGGBB"."""
    return PALETTE[class_idx % len(PALETTE)]


def get_hatch(class_idx: int) -> str:
    """Return the hatch pattern that distinguishes classes with the same color."""
    return _HATCHES[class_idx // len(PALETTE) % len(_HATCHES)]


def list_row_colors(view: ModelView, rows: list[DisplayRow]) -> list[str]:
    """List the color of each row's predicted class, or of its observed mean."""
    if view.classes:
        return [
            get_class_color(view.compute_stats(row).class_indices[0]) for row in rows
        ]
    means = view.get_observed_stats(rows).mean[:-1, 0]
    return list(map(ColorScale.from_rows(view, rows).get_color, means))
