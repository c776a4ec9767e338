"""Plot a tree, with a box for each node."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from sklearn.base import BaseEstimator

from sklearn_logic._export.plots.utils import get_axes
from sklearn_logic._export.views import make_view
from sklearn_logic._export.views.tree import TreeView
from sklearn_logic._utils.optional_dependencies import import_optional

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_BRANCHES = 1000
_LAYOUT_PADDING_INCHES = 0.1


def plot_tree(
    model: BaseEstimator,
    *,
    max_depth: int | None = None,
    orientation: Literal["top-down", "left-to-right"] = "top-down",
    ax: Axes | None = None,
) -> Axes:
    """Plot a tree, or a rule set as a tree of depth 1.

    Each box has the ``node_id`` or ``rule_id``, the condition that leads to it, the
    training samples with their class counts or mean, and the prediction. Its bar shows
    the observed class shares or, by its color, the observed mean. With several
    outputs, the colors are those of the first.

    Parameters
    ----------
    model : estimator
        A fitted model, or a search or pipeline that holds it.
    max_depth : int, default=None
        The maximum depth to show. If None, show the whole tree.
    orientation : {"top-down", "left-to-right"}, default="top-down"
        The direction from the root to the leaves; "left-to-right" suits a tree with
        many leaves. It is ignored for a rule set, whose rules form one column.
    ax : matplotlib.axes.Axes, default=None
        The axes to fill. The text is wrapped and scaled to fit them, also after they
        are resized. If None, a new figure is sized to fit the tree.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.
    """
    import_optional("matplotlib")
    # This module subclasses matplotlib's Artist, and matplotlib is optional.
    from sklearn_logic._export.plots.diagram import TreeDiagram

    if orientation not in ("top-down", "left-to-right"):
        raise ValueError(
            f"orientation must be 'top-down' or 'left-to-right', not {orientation!r}."
        )
    view = make_view(model)
    if (n_branches := len(view.list_rows(max_depth))) > _MAX_BRANCHES:
        raise ValueError(
            f"With max_depth={max_depth}, the plot would have {n_branches:,} branches; "
            f"the limit is {_MAX_BRANCHES:,}. Pass a max_depth that shows fewer."
        )
    is_top_down = orientation == "top-down" and isinstance(view, TreeView)
    diagram = TreeDiagram(view, max_depth, is_top_down)
    width, height = diagram.compute_figure_size()
    ax = get_axes(ax, (width + _LAYOUT_PADDING_INCHES, height + _LAYOUT_PADDING_INCHES))
    ax.set_axis_off()
    ax.add_artist(diagram)
    return ax
