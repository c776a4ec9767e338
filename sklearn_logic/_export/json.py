"""Save a model as JSON, and load it."""

import json
import math
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from sklearn_logic._serialization.fields import State, check_field, parse_option
from sklearn_logic._serialization.model import deserialize_model, serialize_model
from sklearn_logic._wrappers.unwrap import unwrap_model
from sklearn_logic.criteria import CRITERIA
from sklearn_logic.estimators._base import BaseModel
from sklearn_logic.estimators._base_rules import BaseRuleModel
from sklearn_logic.estimators.rule_classifier import RuleInductionClassifier
from sklearn_logic.estimators.rule_regressor import RuleInductionRegressor
from sklearn_logic.estimators.tree_classifiers import (
    ID3Classifier,
    PrunedTreeClassifier,
)
from sklearn_logic.estimators.tree_regressor import CARTRegressor
from sklearn_logic.splitters import SPLITTERS

_FORMAT = "sklearn-logic"
_MAX_CHARACTERS = 2**29
_MAX_SAFE_INTEGER = 2**53 - 1  # JavaScript reads every JSON number as a float64.
_ESTIMATORS = {
    cls.__name__: cls
    for cls in (
        ID3Classifier,
        PrunedTreeClassifier,
        CARTRegressor,
        RuleInductionClassifier,
        RuleInductionRegressor,
    )
}
# Reversed, so that a class with several option strings maps to the first.
_OPTION_NAMES: dict[type, str] = {
    cls: name
    for registry in (CRITERIA, SPLITTERS)
    for name, cls in reversed(registry.items())
}


def to_json(model: BaseEstimator) -> str:
    """Save a fitted model as JSON that every later version can load.

    Parameters
    ----------
    model : estimator
        The model, or a wrapper that holds it. A wrapper is saved as one plain model on
        the raw columns, or raises a ValueError; see :ref:`wrappers`.

    Returns
    -------
    str
        JSON, in the format that the manual describes.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier, from_json, to_json
    >>> text = to_json(ID3Classifier().fit([[0], [1]], ["no", "yes"]))
    >>> from_json(text).predict([[1]]).tolist()
    ['yes']
    """
    estimator, steps, *_ = unwrap_model(model)
    if steps:
        raise ValueError(
            f"JSON cannot hold the pipeline step {steps[-1]!r}. Save the last step "
            "alone, or use pickle."
        )
    if type(estimator) not in _ESTIMATORS.values():
        raise ValueError(
            f"JSON cannot hold the class {type(estimator)}. model must be "
            f"one of {list(_ESTIMATORS)}; use pickle for a subclass."
        )
    parameters = estimator.get_params(deep=False).items()
    state = _to_json_compatible(serialize_model(estimator.__dict__))
    header = {
        "format": _FORMAT,
        "version": state["version"],
        "estimator": type(estimator).__name__,
        "parameters": {
            name: _encode_parameter(name, value) for name, value in parameters
        },
    }
    text = json.dumps(header | state, allow_nan=False, separators=(",", ":"))
    _check_length(text)
    return text


def from_json(text: str | bytes) -> BaseEstimator:
    """Load a model that `to_json` saved. No code in the text is run.

    Parameters
    ----------
    text : str or bytes
        The JSON.

    Returns
    -------
    estimator
        The fitted model.

    Raises
    ------
    ValueError
        If the text is not a valid saved model, or has a newer format version.
    """
    _check_length(text)
    try:
        state = json.loads(text, object_hook=_decode_integer)
        parse_option(state["format"], "format", [_FORMAT])
        with np.errstate(all="ignore"):
            attributes = deserialize_model(state)
        model = _build_estimator(state)
    except RecursionError:
        raise ValueError(
            "Cannot open the saved model: it nests beyond Python's limit on recursion."
        ) from None
    except KeyError as error:
        raise ValueError(
            f"Cannot open the saved model: the required field {error} is missing."
        ) from error
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        cause = error if isinstance(error, ValueError) else repr(error)
        raise ValueError(f"Cannot open the saved model: {cause}.") from error
    model._set_fitted(**attributes)
    return model


def _build_estimator(state: State) -> BaseModel:
    """Create the unfitted estimator, and check that it suits the saved attributes."""
    class_name = parse_option(state["estimator"], "estimator", _ESTIMATORS)
    parameters = {
        name: _decode_parameter(value) for name, value in state["parameters"].items()
    }
    model = _ESTIMATORS[class_name](**parameters)
    model._check_parameters()
    check_field(
        ("rule_set" in state) == isinstance(model, BaseRuleModel),
        "estimator",
        "a rule model if and only if there is a 'rule_set' field",
        class_name,
    )
    check_field(
        bool(state["classes"]) == is_classifier(model),
        "classes",
        "classes for a classifier, and none for a regressor",
        state["classes"],
    )
    return model


def _check_length(text: str | bytes) -> None:
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(
            f"The JSON has {len(text):,} characters; the limit is {_MAX_CHARACTERS:,}."
        )


def _to_json_compatible(value: object) -> Any:
    """Convert arrays to lists, and non-finite floats and large integers to strings."""
    if isinstance(value, np.ndarray | np.generic):
        converted = value.tolist()
        return converted if np.isfinite(value).all() else _to_json_compatible(converted)
    if isinstance(value, dict):
        return {name: _to_json_compatible(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_compatible(item) for item in value]
    if isinstance(value, int) and abs(value) > _MAX_SAFE_INTEGER:
        return {"int": str(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def _decode_integer(value: dict[str, Any]) -> dict[str, Any] | int:
    return int(value["int"]) if value.keys() == {"int"} else value


def _encode_parameter(name: str, value: object) -> object:
    """Encode an estimator parameter so that `_decode_parameter` restores its type."""
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, date):
        return {
            "datetime" if isinstance(value, datetime) else "date": value.isoformat()
        }
    if isinstance(value, timedelta):
        return {"duration": value.total_seconds()}
    # JavaScript rewrites 1.0 as 1, and max_features=1 is not max_features=1.0.
    if isinstance(value, float) and (value.is_integer() or not math.isfinite(value)):
        return {"float": str(value)}
    if isinstance(value, str | int | float | None):
        return _to_json_compatible(value)
    if isinstance(value, Mapping):  # JSON keys can only be strings.
        return {"pairs": _encode_parameter(name, list(value.items()))}
    if isinstance(value, list | tuple | range | AbstractSet):
        return [_encode_parameter(name, item) for item in value]
    if type(value) in _OPTION_NAMES:
        return _OPTION_NAMES[type(value)]
    raise ValueError(
        f"JSON cannot hold {name}={value!r}. Use pickle, or give {name} a plain value "
        "with set_params, which leaves the fitted model as it is."
    )


def _decode_parameter(value: object) -> Any:
    match value:
        case {"float": text}:
            return float(text)
        case {"date": text}:
            return date.fromisoformat(text)
        case {"datetime": text}:
            return datetime.fromisoformat(text)
        case {"duration": seconds}:
            return timedelta(seconds=seconds)
        case dict():
            pairs = _decode_parameter(value["pairs"])
            return {
                tuple(key) if isinstance(key, list) else key: item
                for key, item in pairs
            }
        case list():
            return [_decode_parameter(item) for item in value]
    return value
