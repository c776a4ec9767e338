"""Export a model as a graph in the DOT language."""

from sklearn.base import BaseEstimator

from sklearn_logic._export.nodes import list_graph_nodes
from sklearn_logic._export.views import make_view
from sklearn_logic._formatting.wrapping import wrap_text

_LABEL_WIDTH = 44
_NOTE_WIDTH = 90
_FILL_ALPHA = "50"  # The last two hexadecimal digits of an RGBA color.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def export_graphviz(model: BaseEstimator, *, max_depth: int | None = None) -> str:
    """Export a fitted model in the DOT format of Graphviz.

    Parameters
    ----------
    model : estimator
        A fitted model, or a search or pipeline that holds it.
    max_depth : int, default=None
        The maximum depth of a tree to show. If None, show the whole tree.

    Returns
    -------
    str
        DOT source. An edge has a condition, and a node its ``node_id`` or ``rule_id``,
        its observed training counts and its prediction.
    """
    view = make_view(model)
    notes = _quote_label(*view.list_notes(max_depth), width=_NOTE_WIDTH)
    font = 'fontname="Helvetica"'
    statements = [
        "digraph model {",
        f"graph [rankdir=LR, ordering=out, {font}, label={notes}];",
        f"node [shape=box, style=filled, fillcolor=white, {font}];",
        f"edge [{font}];",
    ]
    for idx, node in enumerate(list_graph_nodes(view, max_depth)):
        title = f"{node.id_text} {node.observed_text}".lstrip()
        label = _quote_label(*filter(None, [title, node.prediction_text]))
        fill = f', fillcolor="{node.color}{_FILL_ALPHA}"' if node.color else ""
        statements.append(f"{idx} [label={label}{fill}];")
        if idx:
            label = _quote_label(node.condition_text)
            statements.append(f"{node.parent_idx} -> {idx} [label={label}];")
    return "\n    ".join(statements) + "\n}\n"


def _quote_label(*paragraphs: str, width: int = _LABEL_WIDTH) -> str:
    """Wrap and escape paragraphs as one DOT string."""
    lines = (*wrap_text(paragraph, width) for paragraph in paragraphs)
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in lines) + '"'
