"""The matplotlib artist of `plot_tree`.

Lengths are in units of the font size (em), with y pointing down. The *depth axis* leads
from the root to the leaves, and each level extends along the *breadth axis*.
"""

from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from sklearn_logic._export.colors import ColorScale
from sklearn_logic._export.nodes import GraphNode, list_graph_nodes
from sklearn_logic._export.plots.footer import Footer
from sklearn_logic._export.plots.layout import compute_breadth_centers, fit_level
from sklearn_logic._export.plots.text import LINE_HEIGHT, TextMetrics
from sklearn_logic._export.plots.utils import make_bars
from sklearn_logic._export.views.base import ModelView

_POINTS_PER_INCH = 72
_DEFAULT_FONT_SIZE = 9
_LEGIBLE_FONT_SIZE = 7  # Text is not wrapped more narrowly to exceed this size.
_MAX_FONT_SIZE = 10
_N_BISECTIONS = 12
_PREFERRED_FIGURE_INCHES = 10
_MAX_FIGURE_INCHES = 100

_WRAP_WIDTHS = (26, 19, 15, 12.5, 11, 9.8, 8.8, 8, 7.2, 6.4, 5.6)
_N_DEFAULT_WRAPPINGS = 5  # A new figure is large enough for one of the widest.
_PADDING = 0.3
_BAR_HEIGHT = 0.6
_SIBLING_GAP = 0.4
_LEVEL_GAP = 1.6
_MARGIN = 0.1  # So that the outlines of the outer boxes are inside the axes.
_LINE_COLOR = "0.4"


class _Box(NamedTuple):
    """The wrapped lines of a node, and the width and height that they need."""

    header: list[str]
    observed: list[str]
    prediction: list[str]
    size: tuple[float, float]


class TreeDiagram(Artist):
    """Boxes, edges and a footer, which are laid out again if the axes are resized.

    Each level takes the wrapping of its text that makes it shallowest, among those at
    which its boxes fit side by side. The font is the largest at which all levels fit.
    """

    def __init__(
        self, view: ModelView, max_depth: int | None, is_top_down: bool
    ) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._nodes = list_graph_nodes(view, max_depth)
        rows = [node.row for node in self._nodes]
        self._means = view.get_observed_stats(rows).mean[:-1]
        class_names = view.class_names[0] if view.classes else []
        scale = None if view.classes else ColorScale.from_rows(view, rows)
        self._coloring = scale or len(class_names)
        self._footer = Footer(class_names, scale, view.list_notes(max_depth))
        self._parents = [node.parent_idx for node in self._nodes]
        self._depths = np.array([0, *(row.depth for row in rows[1:])])
        self._levels = [
            np.flatnonzero(self._depths == depth)
            for depth in range(self._depths.max() + 1)
        ]
        self._depth_axis, self._breadth_axis = (1, 0) if is_top_down else (0, 1)
        self._regular, self._bold = TextMetrics(), TextMetrics("bold")

        # The first axis of these tables is the wrapping.
        self._boxes = [
            [self._wrap_node(node, width) for node in self._nodes]
            for width in _WRAP_WIDTHS
        ]
        self._sizes = np.array([[box.size for box in boxes] for boxes in self._boxes])
        depths, breadths = (
            self._sizes[..., axis] for axis in (self._depth_axis, self._breadth_axis)
        )
        self._level_depths = np.column_stack(
            [depths[:, level].max(axis=1) for level in self._levels]
        )
        self._level_breadths = np.column_stack(
            [(breadths[:, level] + _SIBLING_GAP).sum(axis=1) for level in self._levels]
        )
        self._axes_size = np.zeros(2)
        self._children: list[Artist] = []

    def compute_figure_size(self) -> tuple[float, float]:
        """Return the size in inches that the diagram needs at the default font size."""
        inches_per_em = _DEFAULT_FONT_SIZE / _POINTS_PER_INCH
        extent = np.zeros(2)
        for idx in range(_N_DEFAULT_WRAPPINGS):
            breadths = self._sizes[idx, :, self._breadth_axis]
            centers = compute_breadth_centers(self._parents, breadths, 2 * _SIBLING_GAP)
            extent[self._breadth_axis] = (
                centers + breadths / 2
            ).max() + 2 * _SIBLING_GAP
            extent[self._depth_axis] = (self._level_depths[idx] + 2 * _LEVEL_GAP).sum()
            if extent[0] * inches_per_em <= _PREFERRED_FIGURE_INCHES:
                break
        width = max(extent[0], self._footer.min_width)
        height = extent[1] + self._footer.compute_height(width)
        inches_per_em = min(inches_per_em, _MAX_FIGURE_INCHES / max(width, height))
        return width * inches_per_em, height * inches_per_em

    def get_children(self) -> list[Artist]:
        """Return the texts, boxes, bars and edges for the current size of the axes."""
        if isinstance(ax := self.axes, Axes):
            axes_size = np.array(ax.bbox.size) * _POINTS_PER_INCH / ax.figure.dpi
            if axes_size.min() > 0 and not np.allclose(axes_size, self._axes_size):
                self._axes_size = axes_size
                self._children = self._make_children(ax)
        return self._children

    def draw(self, renderer: RendererBase) -> None:
        """Draw the children."""
        # Hinting rounds each glyph to whole pixels, so text would exceed its box.
        with rc_context({"text.hinting": "no_hinting"}):
            for child in self.get_children() if self.get_visible() else []:
                child.draw(renderer)
        self.stale = False

    def _wrap_node(self, node: GraphNode, wrap_width: float) -> _Box:
        title = f"{node.id_text} {node.condition_text}".lstrip()
        header = self._regular.wrap_text(title, wrap_width)
        observed = self._regular.wrap_text(node.observed_text, wrap_width)
        metrics = self._bold if node.color else self._regular
        prediction = metrics.wrap_text(node.prediction_text, wrap_width)
        width = max(
            *map(self._regular.measure_width, header + observed),
            *map(metrics.measure_width, prediction),
        )
        height = len(header + observed + prediction) * LINE_HEIGHT + _BAR_HEIGHT
        return _Box(
            header, observed, prediction, (width + 2 * _PADDING, height + _PADDING)
        )

    def _compute_tree_extent(self, font_size: float) -> np.ndarray:
        """Return the width and height that remain for the boxes."""
        width, height = self._axes_size / font_size
        return (
            np.array([width, height - self._footer.compute_height(width)]) - 2 * _MARGIN
        )

    def _select_wrappings(
        self, font_size: float, n_wrappings: int
    ) -> np.ndarray | None:
        """Return each level's wrapping among the first few, or None if nothing fits."""
        extent = self._compute_tree_extent(font_size)
        is_fitting = self._level_breadths <= extent[self._breadth_axis] + _SIBLING_GAP
        depths = np.where(is_fitting, self._level_depths, np.inf)[:n_wrappings]
        total_depth = (depths.min(axis=0) + _LEVEL_GAP).sum() - _LEVEL_GAP
        return (
            depths.argmin(axis=0) if total_depth <= extent[self._depth_axis] else None
        )

    def _fit_font_size(self, n_wrappings: int) -> tuple[float, np.ndarray]:
        """Return the largest font size in points that fits, and its wrappings."""
        size = high = min(_MAX_FONT_SIZE, self._axes_size[0] / self._footer.min_width)
        while (wrappings := self._select_wrappings(size, n_wrappings)) is None:
            size, high = size / 2, size
        for _ in range(_N_BISECTIONS):
            middle = (size + high) / 2
            if (candidate := self._select_wrappings(middle, n_wrappings)) is None:
                high = middle
            else:
                size, wrappings = middle, candidate
        return size, wrappings

    def _make_children(self, ax: Axes) -> list[Artist]:
        fits = [self._fit_font_size(idx + 1) for idx in range(len(_WRAP_WIDTHS))]
        font_sizes = np.minimum([size for size, _ in fits], _LEGIBLE_FONT_SIZE)
        # The exponent rejects a narrower wrapping that barely enlarges the font.
        font_size, wrappings = fits[
            np.argmax(font_sizes * np.power(_WRAP_WIDTHS, 0.03))
        ]
        extent = self._compute_tree_extent(font_size)
        corners, sizes = self._position_boxes(wrappings, extent)
        width, height = self._axes_size / font_size
        children = [
            self._make_edges(corners, sizes, font_size),
            *self._make_boxes(wrappings, corners, sizes, font_size),
            *self._footer.make_artists(extent[1] + 2 * _MARGIN, width, font_size),
        ]
        transform = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        for child in children:
            child.set(figure=ax.figure, transform=transform + ax.transAxes)
        return children

    def _position_boxes(
        self, wrappings: np.ndarray, extent: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Spread the boxes over ``extent``; return their top left corners and sizes."""
        depth_axis, breadth_axis = self._depth_axis, self._breadth_axis
        sizes = self._sizes[wrappings[self._depths], np.arange(len(self._nodes))]
        corners = np.zeros_like(sizes)

        level_depths = self._level_depths[wrappings, np.arange(len(wrappings))]
        sizes[:, depth_axis] = level_depths[self._depths]
        gap = (extent[depth_axis] - level_depths.sum()) / max(len(wrappings) - 1, 1)
        level_starts = np.append(0, (level_depths + gap).cumsum())
        corners[:, depth_axis] = (
            level_starts[self._depths] if len(wrappings) > 1 else gap / 2
        )

        breadths, available = sizes[:, breadth_axis], extent[breadth_axis]
        centers = compute_breadth_centers(self._parents, breadths, _SIBLING_GAP)
        centers *= available / (centers + breadths / 2).max()
        for level in self._levels:
            centers[level] = fit_level(
                centers[level], breadths[level], _SIBLING_GAP, available
            )
        corners[:, breadth_axis] = centers - breadths / 2
        return corners + _MARGIN, sizes

    def _make_edges(
        self, corners: np.ndarray, sizes: np.ndarray, font_size: float
    ) -> Artist:
        half_depths = sizes / 2 * (np.arange(2) == self._depth_axis)
        centers = corners + sizes / 2
        starts, ends = (centers + half_depths)[self._parents], centers - half_depths
        paths = list(np.stack([starts, ends], axis=1)[1:])
        return LineCollection(paths, colors=_LINE_COLOR, linewidths=font_size / 12)

    def _make_boxes(
        self,
        wrappings: np.ndarray,
        corners: np.ndarray,
        sizes: np.ndarray,
        font_size: float,
    ) -> list[Artist]:
        fills: list[Artist] = []
        foreground: list[Artist] = []
        for idx, node in enumerate(self._nodes):
            box = self._boxes[wrappings[self._depths[idx]]][idx]
            (left, top), (width, height) = corners[idx], sizes[idx]
            header_height = len(box.header) * LINE_HEIGHT + _PADDING / 2
            header_color = (node.color, 0.3) if node.color else "0.92"
            fills += [
                Rectangle((left, top), width, height, fc="w", lw=0),
                Rectangle((left, top), width, header_height, fc=header_color, lw=0),
            ]
            outline = Rectangle((left, top), width, height, fill=False, ec=_LINE_COLOR)
            outline.set_linewidth(font_size / 14)
            foreground.append(outline)
            observed_top = top + header_height + (height - box.size[1]) / 2
            prediction_top = observed_top + len(box.observed) * LINE_HEIGHT
            for lines, y, metrics in [
                (box.header, top + _PADDING / 4, self._regular),
                (box.observed, observed_top, self._regular),
                (
                    box.prediction,
                    prediction_top,
                    self._bold if node.color else self._regular,
                ),
            ]:
                foreground += metrics.make_texts(
                    lines, left + width / 2, y, font_size, ha="center", color="k"
                )
        bar_tops = corners[:, 1] + sizes[:, 1] - _BAR_HEIGHT
        bars = make_bars(
            self._means,
            self._coloring,
            corners[:, 0],
            bar_tops,
            sizes[:, 0],
            _BAR_HEIGHT,
        )
        return [*fills, *bars, *foreground]
