"""The nodes of a model's graph, as `plot_tree` and `export_graphviz` label them."""

from itertools import takewhile
from typing import NamedTuple

from sklearn_logic._export.colors import list_row_colors
from sklearn_logic._export.views.base import DisplayRow, ModelView, list_parent_nodes
from sklearn_logic._export.views.tree import TreeView


class GraphNode(NamedTuple):
    """A node of a tree, a rule, or the root above the rules.

    Attributes
    ----------
    row : DisplayRow
        The row that the node shows.
    parent_idx : int
        The parent's index in the list of nodes; -1 for the root.
    id_text : str
        The formatted ``node_id`` or ``rule_id``; empty if the node has neither.
    condition_text, observed_text, prediction_text : str
        The labels. The root above the rules predicts their intercepts, if any.
    color : str or None
        The color of a node without children, other than the root.
    """

    row: DisplayRow
    parent_idx: int
    id_text: str
    condition_text: str
    observed_text: str
    prediction_text: str
    color: str | None


def list_graph_nodes(view: ModelView, max_depth: int | None) -> list[GraphNode]:
    """List the root and then the nodes down to ``max_depth``, in depth-first order."""
    rows = view.list_rows(max_depth)
    if isinstance(view, TreeView) and view.tree.node_count == 1:
        root, rows = rows[0], []
    else:
        root, rows = move_intercepts_to_root(view, rows)
    rows, parents = [root, *rows], [-1, *list_parent_nodes(rows)]
    terminal_indices = sorted(set(range(1, len(rows))).difference(parents))
    colors = list_row_colors(view, [rows[idx] for idx in terminal_indices])
    color_by_idx = dict(zip(terminal_indices, colors, strict=True))
    return [
        GraphNode(
            row,
            parent_idx,
            format_id(row),
            row.edge_text if parent_idx >= 0 else "all rows",
            view.format_observed(row),
            _format_prediction(view, row),
            color_by_idx.get(idx),
        )
        for idx, (row, parent_idx) in enumerate(zip(rows, parents, strict=True))
    ]


def move_intercepts_to_root(
    view: ModelView, rows: list[DisplayRow]
) -> tuple[DisplayRow, list[DisplayRow]]:
    """Return the root, which predicts any defaults before the rules, and the rest."""
    defaults = list(takewhile(lambda row: row.is_default, rows))
    if not defaults:
        return view.make_root_row(), rows
    text = "start: " + ", ".join(row.prediction_text or "" for row in defaults)
    root = defaults[0]._replace(condition_text="all rows", prediction_text=text)
    return root, rows[len(defaults) :]


def format_id(row: DisplayRow) -> str:
    """Format the ``node_id`` or ``rule_id``; empty if the row has neither."""
    return "" if row.is_default or row.item_idx < 0 else f"[{row.item_idx}]"


def _format_prediction(view: ModelView, row: DisplayRow) -> str:
    text = row.prediction_text or ""
    if not isinstance(view, TreeView):
        return text
    prediction = view.format_prediction(row.item_idx)
    if not view.classes:
        prediction = f"predicts {prediction}"
    # At ``max_depth``, the text of an inner node counts its hidden leaves.
    is_truncated = text and not view.tree.is_leaf[row.item_idx]
    return f"{prediction}; {text}" if is_truncated else prediction
