"""The legend or color scale, and the notes, below a tree. Lengths are in em."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from sklearn_logic._export.colors import ColorScale
from sklearn_logic._export.plots.text import LINE_HEIGHT, TextMetrics
from sklearn_logic._export.plots.utils import make_bars
from sklearn_logic._formatting.numbers import format_significant

_TOP_MARGIN = 0.6
_SWATCH_WIDTH = 1.4
_SWATCH_HEIGHT = 0.8
_SPACING = 0.4
_SCALE_WIDTH = 16
_N_SCALE_STEPS = 64
_MIN_WIDTH = 28  # For the color scale with its title.


class Footer:
    """A legend of ``class_names`` or, if there is one, a ``scale``; and ``notes``."""

    def __init__(
        self, class_names: list[str], scale: ColorScale | None, notes: list[str]
    ) -> None:
        self._class_names, self._scale, self._notes = class_names, scale, notes
        self._metrics = TextMetrics()
        self._entry_widths = [
            _SWATCH_WIDTH + _SPACING + self._metrics.measure_width(name)
            for name in class_names
        ]
        self.min_width = max([_MIN_WIDTH, *self._entry_widths])

    def compute_height(self, width: float) -> float:
        """Return the height that the footer needs at ``width``."""
        return (
            self._layout_legend(width)[1] + len(self._wrap_notes(width)) * LINE_HEIGHT
        )

    def make_artists(self, top: float, width: float, font_size: float) -> list[Artist]:
        """Make the footer's artists, with y pointing down from ``top``."""
        corners, legend_height = self._layout_legend(width)
        artists = self._metrics.make_texts(
            self._wrap_notes(width), 0, top + legend_height, font_size, alpha=0.75
        )
        if self._scale:
            return artists + self._make_scale(self._scale, top + _TOP_MARGIN, font_size)
        n_classes = len(self._class_names)
        x, y = np.add(corners, (0, top)).T
        artists += make_bars(
            np.eye(n_classes), n_classes, x, y + 0.2, _SWATCH_WIDTH, _SWATCH_HEIGHT
        )
        for idx, name in enumerate(self._class_names):
            left = x[idx] + _SWATCH_WIDTH + _SPACING
            artists += self._metrics.make_texts([name], left, y[idx], font_size)
        return artists

    def _wrap_notes(self, width: float) -> list[str]:
        return self._metrics.wrap_prose(" ".join(self._notes), width)

    def _layout_legend(self, width: float) -> tuple[list[tuple[float, float]], float]:
        """Return the top left corner of each entry, and the height of the legend."""
        x, y, corners = 0.0, _TOP_MARGIN, []
        for entry_width in self._entry_widths:
            if x and x + entry_width > width:
                x, y = 0.0, y + LINE_HEIGHT
            corners.append((x, y))
            x += entry_width + 2 * _SPACING
        return corners, y + LINE_HEIGHT * (2 if self._scale else 1) + _SPACING / 2

    def _make_scale(
        self, scale: ColorScale, top: float, font_size: float
    ) -> list[Artist]:
        title, metrics = "observed mean", self._metrics
        left = metrics.measure_width(title) + _SPACING
        steps = np.arange(_N_SCALE_STEPS) / _N_SCALE_STEPS
        values = np.linspace(*scale, _N_SCALE_STEPS)[:, None]
        # Each step extends to the right end, so that no seam shows between steps.
        x, widths = left + steps * _SCALE_WIDTH, (1 - steps) * _SCALE_WIDTH
        artists = make_bars(values, scale, x, top + 0.2, widths, _SWATCH_HEIGHT)
        artists += metrics.make_texts([title], 0, top, font_size)
        tick_paths, label_end, label_top = [], 0.0, top + LINE_HEIGHT + 0.1
        for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*scale):
            label = format_significant(float(tick), 14)
            tick_x = left + (tick - scale.low) / (scale.high - scale.low) * _SCALE_WIDTH
            half_width = metrics.measure_width(label) / 2
            if scale.low <= tick <= scale.high and tick_x - half_width > label_end:
                label_end = tick_x + half_width + _SPACING
                tick_paths.append([(tick_x, top + 1), (tick_x, label_top)])
                artists += metrics.make_texts(
                    [label], tick_x, label_top, font_size, ha="center"
                )
        return [
            *artists,
            LineCollection(tick_paths, colors="0.45", linewidths=font_size / 12),
        ]
