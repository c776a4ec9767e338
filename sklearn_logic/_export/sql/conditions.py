"""Conditions and features of a model, as SQL on the parsed columns."""

from collections.abc import Iterable
from math import inf

from sklearn_logic._data.schema import ColumnType, Schema
from sklearn_logic._export.sql.columns import ColumnParser, ParsedColumn
from sklearn_logic._export.sql.ctes import CTEBuilder, Selection
from sklearn_logic._export.sql.expressions import FALSE, build_case, build_in, join_or
from sklearn_logic._export.sql.literals import LiteralFormatter
from sklearn_logic._model.conditions import CategoryCondition, Condition
from sklearn_logic._model.features import DerivedFeature


class ConditionBuilder:
    """Builds conditions, and parses each column when it is first used.

    Parameters
    ----------
    schema : Schema
        The features.
    formatter : LiteralFormatter
        The dialect.
    ctes : CTEBuilder
        The source of generated aliases.
    output_names : iterable of str
        The names of the result columns.
    may_be_boolean : bool
        Whether a feature that was numeric in ``fit`` may be Boolean in the table.

    Attributes
    ----------
    inputs : dict
        The expression of each parsed column, by its alias.
    input_names : list of str
        The names of those columns.
    """

    def __init__(
        self,
        schema: Schema,
        formatter: LiteralFormatter,
        ctes: CTEBuilder,
        output_names: Iterable[str],
        may_be_boolean: bool,
    ) -> None:
        self._schema, self._formatter, self._ctes = schema, formatter, ctes
        self._output_names = {name.lower() for name in output_names}
        self._may_be_boolean = may_be_boolean
        self._references: dict[int, ParsedColumn] = {}
        # The paths to many leaves share a condition.
        self._comparisons: dict[Condition, str] = {}
        self.inputs: Selection = {}
        self.input_names: list[str] = []

    def build_is_missing(self, feature_idx: int) -> str:
        """Test whether a value is missing."""
        return f"{self._get_reference(feature_idx).expression} IS NULL"

    def build_condition(self, condition: Condition) -> str:
        """Test a condition. False may be NULL, so the result must not be negated."""
        if condition not in self._comparisons:
            self._comparisons[condition] = self._build_comparison(condition)
        return self._comparisons[condition]

    def build_feature(self, feature: DerivedFeature) -> str:
        """Return a number, or the indicator of a condition."""
        if feature.condition is None:
            return self._get_reference(feature.feature_idx).expression
        one, zero = map(self._formatter.format_double, (1, 0))
        return build_case([(self.build_condition(feature.condition), one)], zero)

    def _build_comparison(self, condition: Condition) -> str:
        is_missing = self.build_is_missing(condition.feature_idx)
        if condition.is_empty:
            return is_missing if condition.missing else FALSE
        comparison = self._build_value_comparison(condition)
        return join_or([comparison, is_missing]) if condition.missing else comparison

    def _build_value_comparison(self, condition: Condition) -> str:
        value, format_constant = self._get_reference(condition.feature_idx)
        if condition.is_unbounded:
            return f"{value} IS NOT NULL"
        if isinstance(condition, CategoryCondition):
            comparison = build_in(
                value, list(map(format_constant, sorted(condition.categories)))
            )
            return f"NOT ({comparison})" if condition.negated else comparison
        column = self._schema.columns[condition.feature_idx]
        if column.kind is ColumnType.ORDERED:
            indices = range(len(column.categories))
            within = (i for i in indices if condition.low < i <= condition.high)
            return build_in(value, list(map(format_constant, within)))
        bounds = [(">", condition.low), ("<=", condition.high)]
        return " AND ".join(
            f"{value} {operator} {format_constant(bound)}"
            for operator, bound in bounds
            if abs(bound) < inf
        )

    def _get_reference(self, feature_idx: int) -> ParsedColumn:
        """Return a parsed column whose expression is its alias in ``inputs``."""
        if feature_idx not in self._references:
            column = self._schema.columns[feature_idx]
            alias = self._formatter.quote_identifier(column.name)
            # Unqualified, a name that SQLite does not find would be read as a string.
            source = f"{self._ctes.table_alias}.{alias}"
            parser = ColumnParser(column, source, self._formatter, self._may_be_boolean)
            parsed = parser.parse_column()
            # ClickHouse would resolve the name to the result column.
            if column.name.lower() in self._output_names:
                alias = self._ctes.make_alias(f"feature_{feature_idx}")
            self.inputs[alias] = parsed.expression
            self.input_names.append(column.name)
            self._references[feature_idx] = parsed._replace(expression=alias)
        return self._references[feature_idx]
