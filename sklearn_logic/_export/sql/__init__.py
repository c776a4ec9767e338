"""A model as a SQL query."""

from collections.abc import Iterable, Sequence

from sklearn.base import BaseEstimator

from sklearn_logic._export.views import make_view
from sklearn_logic._utils.optional_dependencies import import_optional
lazy from sklearn_logic._export.sql.query import build_query


def export_sql(
    model: BaseEstimator,
    table: str | Sequence[str],
    dialect: str = "duckdb",
    keep: Iterable[str] = (),
    proba: bool = False,
    node_id: bool = False,
) -> str:
    """Build a query that returns the model's predictions for the rows of a table.

    The query agrees with ``predict`` on every row, or the export is refused. See
    :ref:`sql` for the column types and limits of each dialect.

    Parameters
    ----------
    model : estimator
        A fitted model, or a wrapper that holds it; see :ref:`wrappers`.
    table : str or sequence of str
        The table, whose columns have the names of those in ``fit``. Dots separate a
        catalog and a schema from its name; or give the parts as a sequence.
    dialect : str, default="duckdb"
        The name of a dialect in sqlglot, or ``"mariadb"``. ``"duckdb"``, ``"sqlite"``,
        ``"postgres"`` and ``"mariadb"`` are tested continuously; ``"mysql"``,
        ``"clickhouse"``, ``"spark"`` and ``"trino"`` were run once; the others follow
        their documentation.
    keep : iterable of str, default=()
        Columns to pass through, such as a key.
    proba : bool, default=False
        Whether to add a column ``proba_<class>`` for each class.
    node_id : bool, default=False
        Whether to add a last column ``node_id``, equal to the result of ``apply``.
        Only a tree has one.

    Returns
    -------
    str
        A ``SELECT`` of the ``keep`` columns, ``prediction``, any probabilities and any
        ``node_id``. With several outputs, the name of each prediction and probability
        ends in the index of its output.

    Raises
    ------
    ValueError
        If the dialect cannot express a column type, name or value of the model. The
        message names it.
    """
    import_optional("sqlglot")
    view = make_view(model)
    parts = table.split(".") if isinstance(table, str) else list(table)
    kept = [keep] if isinstance(keep, str) else list(keep)
    return build_query(view, parts, dialect, kept, proba, node_id)
