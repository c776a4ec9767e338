"""Plot the coverage of rules and leaves."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator

from sklearn_logic._export.colors import ColorScale, get_class_color
from sklearn_logic._export.nodes import format_id, move_intercepts_to_root
from sklearn_logic._export.plots.utils import (
    LITERAL_TEXT,
    get_axes,
    get_class_style,
    make_bars,
)
from sklearn_logic._export.views import make_view
from sklearn_logic._export.views.base import ModelView
from sklearn_logic._formatting.wrapping import wrap_text
from sklearn_logic._utils.optional_dependencies import import_optional
from sklearn_logic.criteria.informativeness import pareto_layers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ANNOTATIONS = 40
_LABEL_DISTANCE = 0.035  # As a fraction of the axes.
_N_LEGEND_COLUMNS = 4
_WEIGHT_DECIMALS = 9  # So that rounding error does not separate Pareto layers.


def plot_rules(
    model: BaseEstimator, *, max_rules: int = 40, ax: Axes | None = None
) -> Axes:
    """Plot a bar for each rule or leaf, whose length is its training support.

    The colors show the observed class shares, or the observed mean. The labels have
    the ``node_id`` or ``rule_id``, the prediction and the observed counts.

    Parameters
    ----------
    model : estimator
        A fitted model, or a search or pipeline that holds it.
    max_rules : int, default=40
        The maximum number of bars. The rules with the largest support are shown.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.
    """
    view = make_view(model)
    root, all_rows = move_intercepts_to_root(view, view.list_terminal_rows())
    if root.prediction_text:
        all_rows.insert(0, root)
    stats = view.get_observed_stats(all_rows)
    all_shares = stats.weight[:-1] / stats.weight[-1]
    indices = np.sort(np.argsort(-all_shares, kind="stable")[: max(max_rules, 1)])
    rows, shares = [all_rows[idx] for idx in indices], all_shares[indices]
    rule_labels = [
        wrap_text(f"{format_id(row)} {view.format_rule(row)}".lstrip(), 70)
        for row in rows
    ]
    prediction_labels = [
        wrap_text(f"{row.prediction_text} ({view.format_observed(row)})", 50)
        for row in rows
    ]
    # The y axis is in lines of text.
    heights = (
        np.maximum(list(map(len, rule_labels)), list(map(len, prediction_labels))) + 0.7
    )
    y = heights.cumsum() - heights / 2
    n_classes = len(view.classes[0]) if view.classes else 0
    n_legend_rows = ceil(n_classes / _N_LEGEND_COLUMNS)
    notes = textwrap.wrap(" ".join(view.list_notes()), 90)
    n_lines = heights.sum() + 1.3 * n_legend_rows + len(notes)
    ax = get_axes(ax, figsize=(12, 1.2 + n_lines * 0.16))
    coloring = n_classes or ColorScale.from_rows(view, rows)
    for bars in make_bars(stats.mean[indices], coloring, 0, y - 0.55, shares, 1.1):
        ax.add_artist(bars)
    ax.set_yticks(y, list(map("\n".join, rule_labels)), fontsize=9, **LITERAL_TEXT)
    ax.secondary_yaxis("right").set_yticks(
        y, list(map("\n".join, prediction_labels)), fontsize=9, **LITERAL_TEXT
    )
    xlabel = "share of the training rows"
    if len(rows) < len(all_rows):
        xlabel += f" (the {len(rows)} largest of {len(all_rows)})"
    ax.set(xlim=(0, shares.max() * 1.02), ylim=(heights.sum(), 0), xlabel=xlabel)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    if notes:
        ax.annotate(
            "\n".join(notes),
            (0.5, -0.4),
            xycoords=ax.xaxis.label,
            ha="center",
            va="top",
            fontsize=8,
            alpha=0.75,
            **LITERAL_TEXT,
        )
    if isinstance(coloring, ColorScale):
        _draw_colorbar(ax, coloring)
    else:
        _draw_legend(
            ax,
            view,
            range(n_classes),
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=_N_LEGEND_COLUMNS,
            fontsize=9,
        )
    return ax


def plot_rule_space(model: BaseEstimator, *, ax: Axes | None = None) -> Axes:
    """Plot the rules or leaves of a classifier in the (p, n) plane.

    p is the observed count of the rule's class and n that of the other classes, so the
    best rules are at the top left. A step line joins each Pareto layer of a class, and
    fades with the layer's rank. Each point has its ``node_id`` or ``rule_id``.

    Parameters
    ----------
    model : estimator
        The classifier, or a search or pipeline that holds it.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.
    """
    view = make_view(model)
    if not view.classes:
        raise ValueError(
            "The (p, n) plane needs classes, so model must be a classifier, not "
            f"{type(view.estimator).__name__}. For a regressor, use plot_rules."
        )
    ax = get_axes(ax)
    rows = [
        row for row in view.list_terminal_rows() if row.n_samples and not row.is_default
    ]
    stats = view.get_observed_stats(rows)
    class_indices = np.array(
        [view.compute_stats(row).class_indices[0] for row in rows], int
    )
    all_p = stats.weight[:-1] * stats.mean[np.arange(len(rows)), class_indices]
    points = np.column_stack([stats.weight[:-1] - all_p, all_p]).round(_WEIGHT_DECIMALS)
    shown_classes = np.unique(class_indices).tolist()
    for class_idx in shown_classes:
        color = get_class_color(class_idx)
        n, p = np.transpose(sorted(points[class_indices == class_idx].tolist()))
        layers = pareto_layers(p, n)
        for layer in np.unique(layers):
            in_layer, alpha = layers == layer, max(0.5 ** (layer - 1), 0.15)
            ax.step(n[in_layer], p[in_layer], where="post", color=color, alpha=alpha)
        ax.scatter(n, p, s=60, zorder=3, **get_class_style(class_idx))
    ax.set(
        xlabel="n: rows of other classes covered",
        ylabel="p: rows of its own class covered",
    )
    _draw_legend(
        ax,
        view,
        shown_classes,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=len(shown_classes) // 20 + 1,
    )
    ax.update_datalim([(0, 0), (1, 1)])
    ax.margins(0.07)
    ax.locator_params(integer=True)
    if len(rows) <= _MAX_ANNOTATIONS:
        _annotate_points(ax, points, [str(row.item_idx) for row in rows])
    return ax


def _annotate_points(ax: Axes, points: np.ndarray, labels: list[str]) -> None:
    """Label the points, with one label for those so close that theirs would overlap."""
    positions = ax.transLimits.transform(points)
    groups: dict[int, list[str]] = {}
    for idx, label in enumerate(labels):
        is_close = (abs(positions - positions[idx]) < _LABEL_DISTANCE).all(axis=1)
        anchor_idx = next((other for other in groups if is_close[other]), idx)
        groups.setdefault(anchor_idx, []).append(label)
    for idx, group in groups.items():
        ax.annotate(
            ", ".join(group), points[idx], (5, 3), textcoords="offset points", size=8
        )


def _draw_legend(
    ax: Axes, view: ModelView, class_indices: Sequence[int], **legend_kwargs: Any
) -> None:
    patches = import_optional("matplotlib.patches")
    names = [view.class_names[0][idx] for idx in class_indices]
    handles = [patches.Patch(**get_class_style(idx)) for idx in class_indices]
    legend = ax.legend(handles, names, frameon=False, **legend_kwargs)
    for text in legend.get_texts():
        text.set(**LITERAL_TEXT)


def _draw_colorbar(ax: Axes, scale: ColorScale) -> None:
    colors = import_optional("matplotlib.colors")
    colormap = colors.ListedColormap(
        list(map(scale.get_color, np.linspace(*scale, 256)))
    )
    mappable = import_optional("matplotlib.cm").ScalarMappable(
        colors.Normalize(*scale), colormap
    )
    ax.figure.colorbar(
        mappable, ax=ax, location="top", aspect=30, pad=0.02, label="observed mean"
    )
