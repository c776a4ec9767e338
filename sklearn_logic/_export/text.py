"""Export a model as text."""

import textwrap

from sklearn.base import BaseEstimator

from sklearn_logic._export.views import make_view
from sklearn_logic._export.views.tree import TreeView
from sklearn_logic._formatting.wrapping import wrap_text
from sklearn_logic._utils.typing import ArrayLike

_MIN_WIDTH = 40  # Excluding the indentation, so that deep branches stay readable.


def export_text(
    model: BaseEstimator,
    *,
    explicit: bool = False,
    feature_names: ArrayLike = None,
    class_names: ArrayLike = None,
    max_depth: int | None = None,
    width: int = 100,
) -> str:
    """Export a fitted model as readable text.

    Parameters
    ----------
    model : estimator
        A fitted model, or a wrapper that holds it.
    explicit : bool, default=False
        Whether each condition states the route of missing and unseen values. By
        default it covers the values of the training set, and a last note covers the
        rest.
    feature_names : array-like of shape (n_features,), default=None
        Names to print instead of those of X.
    class_names : array-like of shape (n_classes,), default=None
        Names to print instead of ``classes_``, in that order. Regressors ignore
        them.
    max_depth : int, default=None
        The maximum depth of a tree to show. If None, show the whole tree.
    width : int, default=100
        The line length, in characters, beyond which lines are wrapped.

    Returns
    -------
    str
        A line for each node or rule, with its id and its observed training counts.
        The explicit form has each row's support instead.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier, export_text
    >>> model = ID3Classifier().fit([[1], [2], [5]], ["no", "no", "yes"])
    >>> print(export_text(model, feature_names=["debt"]))
    [0] all (3 rows: no=2, yes=1)
    [1] debt <= 3.5: no, 100% likely (2 rows: no=2, yes=0)
    [2] debt > 3.5: yes, 100% likely (1 row: no=0, yes=1)
    <BLANKLINE>
    A missing value takes the branch with the most rows.
    >>> print(export_text(model, explicit=True))
    x0 <= 3.5 or missing: no, 100% likely (2 rows, 67% of all)
    x0 > 3.5: yes, 100% likely (1 row, 33% of all)
    """
    view = make_view(
        model, explicit=explicit, feature_names=feature_names, class_names=class_names
    )
    rows, lines = view.list_rows(max_depth), []
    if not explicit and not (isinstance(view, TreeView) and view.tree.node_count == 1):
        rows.insert(0, view.make_root_row())
    for row in rows:
        indent = "|   " * (row.depth - 1)
        row_width = max(width - len(indent), _MIN_WIDTH)
        first_line, *continuations = wrap_text(view.format_row(row), row_width)
        lines.append(indent + first_line)
        lines += [f"{indent}    {line}" for line in continuations]
    if notes := view.list_notes(max_depth):
        lines += [
            "",
            *(
                *textwrap.wrap(
                    note, width, break_long_words=False, break_on_hyphens=False
                )
                for note in notes
            ),
        ]
    return "\n".join(lines)
