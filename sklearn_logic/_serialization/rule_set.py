"""Serialize a rule set."""

from dataclasses import replace

import numpy as np

from sklearn_logic._data.schema import Schema
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._serialization.conditions import (
    deserialize_condition,
    deserialize_feature,
    serialize_condition,
    serialize_feature,
)
from sklearn_logic._serialization.fields import (
    PROBA_SUM_ATOL,
    State,
    check_field,
    parse_float,
    parse_float_tuple,
    parse_int,
    parse_option,
)
from sklearn_logic._serialization.statistics import (
    deserialize_decision,
    deserialize_target_stats,
    serialize_decision,
    serialize_target_stats,
)
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.rules._predicates import (
    AtLeast,
    Ball,
    Halfplane,
    LinearTerm,
    Predicate,
)
from sklearn_logic.rules._voting import VOTINGS
from sklearn_logic.rules.model import Rule, RuleSet

_MAX_VOTE = 1e9  # Keeps the class scores far from overflow.


def serialize_rule_set(rule_set: RuleSet) -> State:
    """Return the saved form of a rule set."""
    return {
        "voting": rule_set.voting,
        "default": rule_set.default,
        "totals": rule_set.class_weights,
        "rest": rule_set.uncovered_class_weights,
        "rows": rule_set.n_samples,
        "rest_rows": rule_set.n_uncovered,
        "rules": list(map(_serialize_rule, rule_set.rules)),
        "observed": serialize_target_stats(rule_set.observed),
        "decision": serialize_decision(rule_set.decision),
    }


def deserialize_rule_set(
    state: State, schema: Schema, n_classes: int | None
) -> RuleSet:
    """Validate and load a rule set. ``n_classes`` is None for a regressor."""
    is_regression, n_classes = n_classes is None, n_classes or 1
    voting_name = parse_option(
        state["voting"],
        "voting",
        [name for name in VOTINGS if (name == "sum") == is_regression],
    )
    voting = VOTINGS[voting_name]
    min_default = -np.inf if is_regression else -_MAX_VOTE * voting.has_intercept
    rule_set = RuleSet(
        tuple(
            _deserialize_rule(rule, schema, n_classes, is_regression)
            for rule in state["rules"]
        ),
        voting_name,
        default=parse_float_tuple(state["default"], n_classes, "default", min_default),
        class_weights=parse_float_tuple(state["totals"], n_classes, "totals", low=0),
        uncovered_class_weights=parse_float_tuple(
            state["rest"], n_classes, "rest", low=0
        ),
        n_samples=parse_int(state["rows"], "rows"),
        n_uncovered=parse_int(state["rest_rows"], "rest_rows"),
        observed=TargetStats(np.empty(0), np.empty(0)),
        decision=deserialize_decision(state.get("decision"), [n_classes]),
    )
    class_weights, votes = rule_set.class_weights, rule_set.votes
    check_field(sum(class_weights) > 0, "totals", "a positive sum", class_weights)
    if not is_regression:
        check_field(votes < _MAX_VOTE, "votes", f"numbers below {_MAX_VOTE:g}", votes)
    if not voting.has_intercept:
        _check_proba(rule_set.default, "default")
    if voting.is_ordered:
        for rule in rule_set.rules:
            _check_proba(rule.votes, "votes")
    if "observed" not in state and not is_regression:
        return replace(rule_set, observed=_infer_observed(rule_set))
    shape = len(rule_set.rules) + 2, n_classes
    return replace(
        rule_set, observed=deserialize_target_stats(state["observed"], shape)
    )


def _infer_observed(rule_set: RuleSet) -> TargetStats:
    """Recover what format 1 holds: the weight of each rule's class, and of the rest."""
    rules, n_classes = rule_set.rules, len(rule_set.default)
    sums = np.array([rule_set.uncovered_class_weights, rule_set.class_weights])
    weight = np.append([rule.p + rule.n for rule in rules], sums.sum(axis=1))
    sums = np.vstack([np.full((len(rules), n_classes), np.nan), sums])
    for rule_sums, rule in zip(sums, rules, strict=False):
        rule_sums[:] = rule.n if n_classes == 2 else np.nan
        rule_sums[rule.label] = rule.p
    return TargetStats(weight, sums / np.where(weight > 0, weight, np.nan)[:, None])


def _check_proba(proba: tuple[float, ...], field_name: str) -> None:
    is_normalized = abs(sum(proba) - 1) < PROBA_SUM_ATOL
    check_field(is_normalized, field_name, "probabilities that sum to 1", proba)


def _serialize_rule(rule: Rule) -> State:
    return {
        "if": _serialize_predicate(rule.predicate),
        "class": rule.label,
        "votes": rule.votes,
        "rows": rule.n_rows,
        "counts": [rule.p, rule.n, rule.P, rule.N],
        "control_risk": rule.control_risk,
    }


def _deserialize_rule(
    state: State, schema: Schema, n_classes: int, is_regression: bool
) -> Rule:
    p, n, P, N = counts = parse_float_tuple(state["counts"], 4, "counts", low=0)
    check_field(
        p <= P * (1 + RTOL) and n <= N * (1 + RTOL),
        "counts",
        "[p, n, P, N] with p <= P and n <= N",
        counts,
    )
    validation_error = state["control_risk"]
    if validation_error is not None:
        validation_error = parse_float(validation_error, "control_risk", low=0)
    return Rule(
        predicate=_deserialize_predicate(state["if"], schema, is_regression),
        label=parse_int(state["class"], "class", stop=n_classes),
        votes=parse_float_tuple(
            state["votes"], n_classes, "votes", low=-np.inf if is_regression else 0
        ),
        n_rows=parse_int(state["rows"], "rows"),
        p=p,
        n=n,
        P=P,
        N=N,
        control_risk=validation_error,
    )


def _serialize_predicate(predicate: Predicate) -> State:
    if isinstance(predicate, AtLeast):
        return {
            "shape": "at_least",
            "parts": list(map(serialize_condition, predicate.conditions)),
            "needed": predicate.min_satisfied,
        }
    if isinstance(predicate, LinearTerm):
        return {
            "shape": "linear",
            "parts": list(map(serialize_feature, predicate.conditions)),
            "bounds": [predicate.low, predicate.high],
            "fill": predicate.fill_value,
        }
    state = {
        "shape": "halfplane",
        "parts": list(map(serialize_feature, predicate.conditions)),
        "weights": predicate.weights,
        "bound": predicate.bound,
    }
    if isinstance(predicate, Ball):
        state |= {"shape": "ball", "centre": predicate.center, "power": predicate.power}
    return state


def _deserialize_predicate(
    state: State, schema: Schema, is_regression: bool
) -> Predicate:
    shapes = ["at_least", "halfplane", "ball", *["linear"] * is_regression]
    kind = parse_option(state["shape"], "shape", shapes)
    terms = state["parts"]
    n_terms = len(terms)
    check_field(n_terms > 0, "parts", "at least 1 condition or feature", terms)
    if kind == "at_least":
        return AtLeast(
            tuple(deserialize_condition(term, schema) for term in terms),
            parse_int(state["needed"], "needed", low=1, stop=n_terms + 1),
        )
    features = tuple(deserialize_feature(term, schema) for term in terms)
    if kind == "linear":
        check_field(
            n_terms == 1 and features[0].condition is None,
            "parts",
            "1 numeric feature",
            terms,
        )
        low, high = parse_float_tuple(state["bounds"], 2, "bounds")
        fill_value = parse_float(state["fill"], "fill")
        check_field(
            low < high and low <= fill_value <= high,
            "bounds",
            "a range that holds fill",
            [low, high],
        )
        return LinearTerm(features[0].feature_idx, low, high, fill_value)
    weights = parse_float_tuple(state["weights"], n_terms, "weights")
    bound = parse_float(state["bound"], "bound")
    if kind == "halfplane":
        return Halfplane(features, weights, bound)
    power = parse_float(state["power"], "power", low=None)
    check_field(power > 0, "power", "a positive number or infinity", power)
    center = parse_float_tuple(state["centre"], n_terms, "centre")
    return Ball(features, weights, center, power, bound)
