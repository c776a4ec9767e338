"""Serialize the fitted attributes of an estimator."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from sklearn_logic._data.schema import (
    CATEGORICAL,
    Column,
    ColumnType,
    Schema,
    SourceType,
)
from sklearn_logic._serialization.fields import (
    INTEGER_LIMIT,
    State,
    check_field,
    parse_float,
    parse_float_array,
    parse_int,
    parse_option,
)
from sklearn_logic._serialization.rule_set import (
    deserialize_rule_set,
    serialize_rule_set,
)
from sklearn_logic._serialization.statistics import (
    deserialize_feature_stats,
    serialize_feature_stats,
)
from sklearn_logic._serialization.tree import deserialize_tree, serialize_tree

FORMAT_VERSION = 2

_TREE_PATH_KEYS = (
    "alpha",
    "n_leaves",
    "training_loss",
    "validation_loss",
    "standard_error",
)
_RULE_PATH_KEYS = ("n_conditions", "training_loss", "validation_loss")
_COLUMN_TYPES = [member.value for member in ColumnType]
_SOURCE_TYPES = [member.value for member in SourceType]


def serialize_model(attributes: dict[str, Any]) -> State:
    """Convert an estimator's ``__dict__`` to dicts, lists, arrays and scalars."""
    schema, path = attributes["schema_"], attributes["pruning_path_"]
    classes = attributes.get("classes_", [])
    classes_per_output = classes if isinstance(classes, list) else [classes]
    state = {
        "version": FORMAT_VERSION,
        "named": schema.has_names,
        "numbered": schema.is_numbered,
        "columns": list(map(_serialize_column, schema.columns)),
        "classes": list(map(_serialize_classes, classes_per_output)),
        "ccp_alpha": attributes["ccp_alpha_"],
        "pruning_path": None,
        "feature_stats": serialize_feature_stats(attributes["feature_stats_"]),
    }
    has_rules = "rule_set_" in attributes
    if path is not None:
        keys = _RULE_PATH_KEYS if has_rules else _TREE_PATH_KEYS
        state["pruning_path"] = {key: path[key] for key in keys}
    if has_rules:
        return state | {"rule_set": serialize_rule_set(attributes["rule_set_"])}
    return state | {
        "shrinkage": attributes["shrinkage_"],
        "max_features": attributes["max_features_"],
        "tree": serialize_tree(attributes["tree_"]),
    }


def deserialize_model(state: State) -> dict[str, Any]:
    """Validate a saved model, and return the arguments of ``BaseModel._set_fitted``."""
    version = state["version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"its format is version {version!r}, but this sklearn-logic reads "
            f"versions 1 to {FORMAT_VERSION}. Upgrade sklearn-logic"
        )
    columns = tuple(_deserialize_column(column, version) for column in state["columns"])
    schema = Schema(columns, bool(state["named"]), bool(state.get("numbered")))
    names = schema.names
    check_field(
        len(set(names)) == len(names) > 0, "columns", "one or more unique names", names
    )
    classes = list(map(_deserialize_classes, state["classes"]))
    n_classes, has_rules = list(map(len, classes)), "rule_set" in state
    attributes = {
        "schema": schema,
        "classes": classes,
        "ccp_alpha_": parse_float(state["ccp_alpha"], "ccp_alpha", low=0),
        "pruning_path_": _deserialize_pruning_path(state["pruning_path"], has_rules),
        "feature_stats_": deserialize_feature_stats(
            state.get("feature_stats"), len(columns)
        ),
    }
    if has_rules:
        check_field(len(classes) <= 1, "classes", "1 output for rules", len(classes))
        rule_set = deserialize_rule_set(
            state["rule_set"], schema, next(iter(n_classes), None)
        )
        return attributes | {"rule_set_": rule_set}
    return attributes | {
        "shrinkage_": parse_float(state["shrinkage"], "shrinkage", low=0),
        "max_features_": parse_int(state["max_features"], "max_features", stop=2**64),
        "tree_": deserialize_tree(state["tree"], schema, n_classes),
    }


def _serialize_column(column: Column) -> State:
    optional_fields = {
        "levels": column.categories,
        "time_zone": column.time_zone,
        "empty": column.is_empty,
        "source_type": column.source_type and column.source_type.value,
        "exact_labels": column.exact_labels,
    }
    non_default = {key: value for key, value in optional_fields.items() if value}
    return {"name": column.name, "kind": str(column.kind), **non_default}


def _deserialize_column(state: State, version: int) -> Column:
    name, time_zone = state["name"], state.get("time_zone")
    check_field(isinstance(name, str), "column name", "a string", name)
    check_field(isinstance(time_zone, str | None), "time_zone", "a string", time_zone)
    kind = ColumnType(parse_option(state["kind"], "column kind", _COLUMN_TYPES))
    categories = tuple(state.get("levels", ()))
    check_field(
        all(isinstance(category, str | int | float) for category in categories)
        and len(set(categories)) == len(categories),
        "levels",
        "unique strings or numbers",
        categories,
    )
    is_categorical = kind in CATEGORICAL
    check_field(
        is_categorical or not categories,
        "levels",
        "none for a column that is not categorical",
        categories,
    )
    source_type = None
    if "source_type" in state:
        source_type = SourceType(
            parse_option(state["source_type"], "source_type", _SOURCE_TYPES)
        )
        check_field(
            (source_type is SourceType.TEXT) != is_categorical,
            "source_type",
            "'text' if and only if the column is not categorical",
            source_type.value,
        )
    exact_labels = bool(categories) and (
        version == 1 or bool(state.get("exact_labels"))
    )
    is_empty = bool(state.get("empty"))
    column = Column(
        name, kind, categories, time_zone, is_empty, source_type, exact_labels
    )
    if source_type is not None:
        for category in categories:
            column.parse_label(category)  # Raises unless it is of source_type.
    return column


def _serialize_classes(classes: np.ndarray) -> State:
    kind = classes.dtype.kind
    if kind in "OUT":  # Object, fixed-width Unicode, or StringDType.
        dtype_name = "str" if kind == "U" else "object"
        return {"dtype": dtype_name, "labels": list(map(str, classes))}
    if kind == "S":
        texts = [label.decode("latin-1") for label in classes]
        return {"dtype": "bytes", "labels": texts}
    labels = classes.astype(np.int64) if kind in "mM" else classes
    return {"dtype": classes.dtype.name, "labels": labels.tolist()}


def _deserialize_classes(state: State) -> np.ndarray:
    dtype_name, labels = state["dtype"], list(state["labels"])
    is_text = dtype_name in ("str", "object", "bytes")
    check_field(
        isinstance(dtype_name, str)
        and (is_text or np.dtype(dtype_name).kind in "biufmM"),
        "dtype of classes",
        "'str', 'object', 'bytes', or the name of a Boolean, numeric or time dtype",
        dtype_name,
    )
    check_field(
        all(isinstance(label, str if is_text else int | float) for label in labels)
        and len(set(labels)) == len(labels) > 0,
        "labels of classes",
        f"one or more unique values of dtype {dtype_name!r}",
        labels,
    )
    if dtype_name == "bytes":
        labels = [label.encode("latin-1") for label in labels]
    return np.array(labels, dtype_name)


def _deserialize_pruning_path(state: State | None, has_rules: bool) -> Bunch | None:
    if state is None:
        return None
    n_steps = len(state["training_loss"])
    check_field(n_steps > 0, "pruning_path", "at least 1 step", n_steps)
    keys = _RULE_PATH_KEYS if has_rules else _TREE_PATH_KEYS
    path = Bunch(
        **{key: parse_float_array(state[key], (n_steps,), key) for key in keys}
    )
    if not has_rules:
        path.n_leaves = path.n_leaves.clip(1, INTEGER_LIMIT).astype(np.int64)
    return path
