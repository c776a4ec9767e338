"""Validate the arguments of an export, and assemble its query."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sklearn_logic._export.sql.conditions import ConditionBuilder
from sklearn_logic._export.sql.ctes import CTEBuilder
from sklearn_logic._export.sql.literals import LiteralFormatter
from sklearn_logic._export.sql.rules import RuleTranslator
from sklearn_logic._export.sql.tree import TreeTranslator
from sklearn_logic._export.views.base import ModelView
from sklearn_logic._export.views.rules import RuleView
from sklearn_logic._export.views.tree import TreeView


def build_query(
    view: ModelView,
    table: list[str],
    dialect: str,
    keep: list[str],
    proba: bool,
    node_id: bool,
) -> str:
    """Return the query of `export_sql`, given the parts of the table's name."""
    if proba and not view.classes:
        raise ValueError(
            f"proba=True needs a classifier, but model is a "
            f"{type(view.estimator).__name__}."
        )
    if node_id and not isinstance(view, TreeView):
        raise ValueError(
            f"node_id=True needs a tree, but model is a "
            f"{type(view.estimator).__name__}."
        )
    if not 1 <= len(table) <= 3 or not all(table):
        raise ValueError(f"table must have one to three parts, none empty: {table}.")
    if view.steps:
        raise ValueError(
            f"SQL cannot express the pipeline step {view.steps[-1]!r} with this model. "
            "Fit the model on the raw columns; it needs no scaling, encoding or "
            "imputing."
        )
    formatter = LiteralFormatter(dialect)
    quote = formatter.quote_identifier
    model_names = _list_output_names(view, proba) + ["node_id"] * node_id
    for name in model_names:
        formatter.check_column_name(name)
    output_names = [*keep, *model_names]
    _check_distinct(formatter, ["prediction", *keep], output_names)

    ctes = CTEBuilder(formatter, [*view.schema.names, *keep, *table])
    # A transformer returns one array, in which Booleans have become numbers.
    conditions = ConditionBuilder(
        view.schema, formatter, ctes, output_names, may_be_boolean=view.is_folded
    )
    node_ids = []
    if isinstance(view, TreeView):
        translator = TreeTranslator(view, formatter, conditions, ctes, node_id)
        outputs = translator.build_outputs(proba)
        if node_id:
            node_ids.append(translator.build_node_id())
    else:
        assert isinstance(view, RuleView)
        outputs = RuleTranslator(view, formatter, conditions, ctes).build_outputs(proba)
    _check_distinct(formatter, conditions.input_names, view.schema.names)

    kept = {
        ctes.make_alias(f"kept_{index}"): f"{ctes.table_alias}.{quote(name)}"
        for index, name in enumerate(keep)
    }
    values = list(kept)
    for prediction, probabilities in outputs:
        values += [prediction, *probabilities] if proba else [prediction]
    return ctes.build_query(
        ".".join(map(quote, table)),
        kept | conditions.inputs,
        dict(zip(map(quote, output_names), values + node_ids, strict=True)),
    )


def _list_output_names(view: ModelView, proba: bool) -> list[str]:
    """Return the names of the result columns that the model computes."""
    n_outputs = view.tree.n_outputs if isinstance(view, TreeView) else 1
    names = []
    for output_idx in range(n_outputs):
        suffix = f"_{output_idx}" if n_outputs > 1 else ""
        names.append(f"prediction{suffix}")
        if proba:
            names += [f"proba_{label}{suffix}" for label in view.classes[output_idx]]
    return names


def _check_distinct(
    formatter: LiteralFormatter, names: Iterable[str], all_names: Sequence[str]
) -> None:
    """Raise if one of ``names`` matches more than one of ``all_names``."""
    counts = Counter(formatter.truncate_name(name).lower() for name in all_names)
    for name in names:
        if counts[formatter.truncate_name(name).lower()] > 1:
            raise ValueError(
                f"SQL cannot tell {name!r} from another column, whose name differs "
                "only in case or beyond the length limit. Rename one of them."
            )
