"""A model as a section of scikit-learn's HTML display, with no script."""

from html import escape
from itertools import islice

import numpy as np
from sklearn.base import BaseEstimator

from sklearn_logic._export.views import make_view
from sklearn_logic._export.views.base import DisplayRow, ModelView
from sklearn_logic._export.views.tree import TreeView

_MAX_ROWS = 300
_MAX_DEPTH = 20
_MAX_EXPANDED_ROWS = 30
_MAX_TEXT_LENGTH = 1000

# The colors are scikit-learn's, whose boxes are light in every theme. The selectors
# are specific enough to override the table styles of Jupyter.
_STYLE = """
.sk-global .logic-model { font-family: monospace; max-width: 64em; }
.sk-global .logic-model summary { cursor: pointer; display: list-item; }
.sk-global .logic-model > summary { padding: .5rem; }
.sk-global .logic-body {
  max-height: 36em; overflow: auto; padding: 0 .8em .4em; line-height: 1.6;
}
.sk-global .logic-body span { white-space: pre-wrap; }
.sk-global .logic-body details > :not(summary) {
  margin-left: .3em; padding-left: 1.2em; border-left: 1px solid #bbb;
}
.sk-global .logic-body .logic-leaf { padding-left: 2.3em; }
.sk-global .logic-body .logic-prediction { font-weight: bold; }
.sk-global .logic-body :is(.logic-muted, p) { color: var(--sklearn-color-text-muted); }
.sk-global .logic-body p { margin: .5em 0 0; font-family: sans-serif; }
.sk-global .logic-body table { border-collapse: collapse; table-layout: auto; }
.sk-global .logic-body :is(td, th) {
  padding: .2em .6em; text-align: left; vertical-align: top; border: 1px solid #ddd;
  color: var(--sklearn-color-text); background: white;
}
.sk-global .logic-nested { display: none; }
.sk-global .sk-serial .logic-nested { display: block; margin: 0 0 .5em; }
"""

# An estimator cannot tell whether it is drawn inside another, but the style sheet can.
_NESTED_NOTE = (
    "This is the estimator alone, on the input that it receives. Call export_text on "
    "the whole model to include preprocessing and decision thresholds."
)


def format_html(model: BaseEstimator) -> str:
    """Return a collapsible section with the tree or the rule table of ``model``."""
    view = make_view(model)
    is_tree = isinstance(view, TreeView)
    max_depth = _find_max_depth(view, _MAX_ROWS) if is_tree else None
    rows = list(islice(view.iter_rows(max_depth), _MAX_ROWS + 1))
    notes = view.list_notes(max_depth)
    if len(rows) > _MAX_ROWS:
        del rows[_MAX_ROWS:]
        notes.insert(0, f"Only the first {_MAX_ROWS} rows are shown; see export_text.")
    elif max_depth is not None:
        notes.insert(0, f"The tree is shown to depth {max_depth}; see export_text.")
    title = "Tree" if is_tree else "Rules"
    content = _format_tree(view, rows) if is_tree else _format_table(view, rows)
    paragraphs = "".join(f"<p>{_format_text(note)}</p>" for note in notes)
    # MathJax would typeset a name between two dollar signs.
    return (
        f"<style>{_STYLE}</style>"
        '<details class="logic-model tex2jax_ignore mathjax_ignore" open>'
        f'<summary>{title}</summary><div class="logic-body">'
        f'<p class="logic-nested">{_NESTED_NOTE}</p>{content}{paragraphs}'
        "</div></details>"
    )


def _find_max_depth(view: ModelView, max_rows: int) -> int | None:
    """Return the depth of a tree that fits in ``max_rows``; None if all of it does."""
    row_counts = np.bincount(view.estimator.tree_.depth)[1:].cumsum()
    depth = int(np.clip((row_counts <= max_rows).sum(), 1, _MAX_DEPTH))
    return depth if depth < len(row_counts) else None


def _format_tree(view: ModelView, rows: list[DisplayRow]) -> str:
    """Nest a ``details`` element for each split."""
    if view.estimator.tree_.node_count > 1:
        rows = [view.make_root_row(), *rows]
    expanded_depth = _find_max_depth(view, _MAX_EXPANDED_ROWS) or _MAX_DEPTH
    parts, n_open = [], 0
    for row in rows:
        parts.append("</details>" * (n_open - row.depth))
        n_open = min(n_open, row.depth)
        label = _format_node(view, row)
        if row.prediction_text is None:
            state = " open" if row.depth < expanded_depth else ""
            parts.append(f"<details{state}><summary>{label}</summary>")
            n_open += 1
        else:
            parts.append(f'<div class="logic-leaf">{label}</div>')
    return "".join(parts) + "</details>" * n_open


def _format_node(view: ModelView, row: DisplayRow) -> str:
    text = _format_text(row.edge_text)
    if row.prediction_text is not None:
        text += f": {_format_text(row.prediction_text, 'logic-prediction')}"
    node_id = _format_text(f"[{row.item_idx}]", "logic-muted")
    observed = _format_text(f"({view.format_observed(row)})", "logic-muted")
    return f"{node_id} {text} {observed}"


def _format_table(view: ModelView, rows: list[DisplayRow]) -> str:
    """Format a row for all samples, which gives the base rates, and one per rule."""
    header = [view.id_column, "if", "then", "observed"]
    lines = [f"<tr>{''.join(f'<th>{name}</th>' for name in header)}</tr>"]
    for row in [view.make_root_row(), *rows]:
        cells = [
            _format_text("" if row.is_default or not row.depth else str(row.item_idx)),
            _format_text(row.edge_text),
            _format_text(row.prediction_text or "", "logic-prediction"),
            _format_text(view.format_observed(row)),
        ]
        lines.append("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>")
    return f"<table>{''.join(lines)}</table>"


def _format_text(text: str, css_class: str = "") -> str:
    """Truncate and escape any text that may come from the user."""
    if (n_omitted := len(text) - _MAX_TEXT_LENGTH) > 0:
        text = f"{text[:_MAX_TEXT_LENGTH]}... ({n_omitted:,} more characters)"
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<span{attribute}>{escape(text)}</span>"
