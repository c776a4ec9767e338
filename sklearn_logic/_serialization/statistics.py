"""Serialize what trees and rule sets share: their decision and their statistics."""

import numpy as np

from sklearn_logic._data.feature_stats import FeatureStats
from sklearn_logic._model.decision import Decision
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._serialization.fields import (
    State,
    check_field,
    parse_float,
    parse_float_array,
    parse_int,
    parse_int_array,
)

_MIN_SCALE = float(np.finfo(float).tiny)


def serialize_decision(decision: Decision) -> State:
    """Return the saved form of a decision."""
    return {"costs": decision.costs, "threshold": decision.threshold}


def deserialize_decision(state: State | None, n_classes: list[int]) -> Decision:
    """Validate and load a decision, given the number of classes of each output."""
    if state is None or state["costs"] is state["threshold"] is None:
        return Decision()
    if state["threshold"] is not None:
        check_field(
            n_classes == [2], "threshold", "null, except for two classes", state
        )
        class_idx, min_proba = state["threshold"]
        class_idx = parse_int(class_idx, "class of threshold", stop=2)
        return Decision(
            threshold=(class_idx, parse_float(min_proba, "threshold", None))
        )
    check_field(
        len(n_classes) == 1, "costs", "null, except for one output of classes", state
    )
    costs = parse_float_array(state["costs"], (n_classes[0],) * 2, "costs")
    return Decision(tuple(map(tuple, costs.tolist())))


def serialize_target_stats(stats: TargetStats | None) -> State | None:
    """Return the saved form of the observed statistics."""
    if stats is None:
        return None
    return {
        "weight": stats.weight,
        "mean": stats.mean,
        "variance": stats.variance,
        "predicted": stats.predicted,
    }


def deserialize_target_stats(state: State, shape: tuple[int, int]) -> TargetStats:
    """Validate and load statistics, given (n_groups, n_values)."""

    def parse_optional(key: str) -> np.ndarray | None:
        if state[key] is None:
            return None
        return parse_float_array(state[key], shape, f"observed {key}", low=None)

    return TargetStats(
        parse_float_array(state["weight"], shape[:1], "observed weight", low=0),
        parse_float_array(state["mean"], shape, "observed mean", low=None),
        parse_optional("variance"),
        parse_optional("predicted"),
    )


def serialize_feature_stats(stats: FeatureStats | None) -> State | None:
    """Return the saved form of the statistics of the features."""
    if stats is None:
        return None
    return {
        "scale": stats.scale,
        "step": stats.step,
        "missing": stats.has_missing.astype(int),
    }


def deserialize_feature_stats(
    state: State | None, n_features: int
) -> FeatureStats | None:
    """Validate and load the statistics of the features."""
    if state is None:
        return None
    return FeatureStats(
        parse_float_array(state["scale"], (n_features,), "scale", low=_MIN_SCALE),
        parse_float_array(state["step"], (n_features,), "step", low=_MIN_SCALE),
        parse_int_array(state["missing"], n_features, "missing", stop=2) > 0,
    )
