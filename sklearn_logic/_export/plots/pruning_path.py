"""Plot the loss of a model against its size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sklearn.base import BaseEstimator

from sklearn_logic._export.colors import PALETTE
from sklearn_logic._export.plots.utils import get_axes
from sklearn_logic._tree_fitting.cost_complexity import CostComplexityPath
from sklearn_logic._utils.optional_dependencies import import_optional
from sklearn_logic._wrappers.unwrap import unwrap_model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LINEAR_SIZE = 30  # With more leaves, the x axis is logarithmic.


def plot_pruning_path(model: BaseEstimator, *, ax: Axes | None = None) -> Axes:
    """Plot training and validation loss against model size, marking the fitted size.

    For a tree that was not tuned, plot the impurity of its cost-complexity subtrees.

    Parameters
    ----------
    model : estimator
        A fitted model, or a search or pipeline that holds it.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.
    """
    model = unwrap_model(model).estimator
    path, is_tree = model.pruning_path_, hasattr(model, "tree_")
    if path is None and not is_tree:
        raise ValueError(
            f"These rules were not tuned, so model has no pruning path (ccp_alpha="
            f"{model.ccp_alpha!r}). Fit with ccp_alpha='auto'."
        )
    ax = get_axes(ax)
    if path is None:
        subtrees = CostComplexityPath.from_tree(model.tree_)
        ax.plot(
            subtrees.n_leaves, subtrees.risks, ".-", color=PALETTE[0], label="training"
        )
        ax.set_ylabel("impurity")
    else:
        sizes = path.n_leaves if is_tree else path.n_conditions
        loss = path.validation_loss
        ax.plot(sizes, path.training_loss, ".-", color=PALETTE[0], label="training")
        ax.plot(sizes, loss, ".-", color=PALETTE[1], label="held out")
        if is_tree:
            band = loss - path.standard_error, loss + path.standard_error
            ax.fill_between(
                sizes,
                *band,
                color=PALETTE[1],
                alpha=0.2,
                lw=0,
                label="one standard error",
            )
        ax.set_ylabel("log loss" if hasattr(model, "classes_") else "mean loss")
    fitted_size = model.get_n_leaves() if is_tree else model.n_conditions_
    ax.axvline(
        fitted_size, color="0.3", linestyle=":", label=f"this model: {fitted_size:,}"
    )
    ax.set_xlabel("leaves" if is_tree else "conditions")
    ticker, max_size = import_optional("matplotlib.ticker"), ax.dataLim.x1
    if is_tree and max_size > _MAX_LINEAR_SIZE:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
        ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.legend(frameon=False)
    return ax
