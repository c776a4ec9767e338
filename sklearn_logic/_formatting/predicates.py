"""Format the predicates of rules."""

from math import inf

from sklearn_logic._data.schema import Schema
from sklearn_logic._formatting.conditions import (
    format_condition,
    format_label,
    join_conditions,
)
from sklearn_logic._formatting.numbers import format_number, format_weighted_sum
from sklearn_logic._model.conditions import merge_conditions
from sklearn_logic._model.features import DerivedFeature
from sklearn_logic.rules._predicates import (
    AtLeast,
    Ball,
    Halfplane,
    LinearTerm,
    Predicate,
)


def format_predicate(predicate: Predicate, schema: Schema) -> str:
    """Format a predicate with the feature names and categories of ``schema``."""
    if isinstance(predicate, Halfplane):
        return _format_halfplane(predicate, schema)
    if isinstance(predicate, Ball):
        return _format_ball(predicate, schema)
    if isinstance(predicate, LinearTerm):
        text = format_clipped_feature(predicate, schema)
        return f"{text}, or {format_number(predicate.fill_value)} if missing"
    return _format_m_of_n(predicate, schema)


def format_clipped_feature(term: LinearTerm, schema: Schema) -> str:
    """Format a linear term, apart from the value that replaces a missing one."""
    bounds = f"[{format_number(term.low)}, {format_number(term.high)}]"
    return f"{format_feature(*term.conditions, schema)} clipped to {bounds}"


def format_feature(feature: DerivedFeature, schema: Schema) -> str:
    """Format a numeric feature as its name, and an indicator as ``[condition]``."""
    if feature.condition:
        return f"[{format_condition(feature.condition, schema)}]"
    return format_label(schema.columns[feature.feature_idx].name, in_formula=True)


def _format_m_of_n(predicate: AtLeast, schema: Schema) -> str:
    conditions, min_satisfied = predicate
    is_conjunction = min_satisfied == len(conditions)
    if is_conjunction:
        conditions = merge_conditions(conditions)
    texts = [format_condition(condition, schema) for condition in conditions]
    if is_conjunction:
        return join_conditions(texts, "and")
    if min_satisfied == 1:
        return join_conditions(texts, "or")
    return f"at least {min_satisfied} of [{'; '.join(texts)}]"


def _format_halfplane(halfplane: Halfplane, schema: Schema) -> str:
    names = [format_feature(feature, schema) for feature in halfplane.conditions]
    weighted_sum = format_weighted_sum(zip(halfplane.weights, names, strict=True))
    return f"{weighted_sum} >= {format_number(halfplane.bound)}"


def _format_ball(ball: Ball, schema: Schema) -> str:
    exponent = "" if ball.power in (1, inf) else f"^{format_number(ball.power)}"
    terms = []
    for weight, feature, center in zip(
        ball.weights, ball.conditions, ball.center, strict=True
    ):
        difference = format_feature(feature, schema)
        if center != 0:
            difference = format_weighted_sum([(1, difference), (-center, "")])
        terms.append((weight, f"|{difference}|{exponent}"))
    if ball.power == inf and len(terms) > 1:
        distance = f"max({', '.join(format_weighted_sum([term]) for term in terms)})"
    else:
        distance = format_weighted_sum(terms)
    return f"{distance} <= {format_number(ball.bound)}"
