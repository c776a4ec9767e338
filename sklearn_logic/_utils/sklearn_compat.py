"""The only module that imports private names of scikit-learn."""

import inspect

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import (
    HasMethods,
    Interval,
    RealNotInt,
    StrOptions,
    validate_parameter_constraints,
)
from sklearn.utils._repr_html.fitted_attributes import AttrsDict
from sklearn.utils.validation import _check_feature_names_in as check_feature_names_in
lazy from sklearn.tree._tree import NODE_DTYPE, Tree

__all__ = [
    "NODE_DTYPE",
    "AttrsDict",
    "HasMethods",
    "Interval",
    "RealNotInt",
    "StrOptions",
    "check_feature_names_in",
    "get_input_indices",
    "get_tuned_pos_label",
    "is_read_by_tree_export",
    "make_sklearn_tree",
    "validate_parameter_constraints",
]


def make_sklearn_tree(
    nodes: np.ndarray,
    values: np.ndarray,
    n_classes: np.ndarray,
    n_features: int,
    max_depth: int,
) -> Tree:
    """Build a ``tree_`` on numeric features from records of ``NODE_DTYPE``."""
    n_categories = np.full(n_features, -1, np.intp)
    tree = Tree(n_features, n_classes.astype(np.intp), len(n_classes), n_categories)
    sizes = {"max_depth": max_depth, "node_count": len(nodes)}
    tree.__setstate__(sizes | {"nodes": nodes, "values": values})
    return tree


def get_input_indices(column_transformer: BaseEstimator, name: str) -> list[int]:
    """Return the columns that a fitted ``ColumnTransformer`` gives one transformer."""
    return column_transformer._transformer_to_input_indices[name]


def get_tuned_pos_label(classifier: BaseEstimator) -> object:
    """Return the positive class of a ``TunedThresholdClassifierCV``, or None."""
    return classifier._curve_scorer._get_pos_label()


def is_read_by_tree_export() -> bool:
    """Return whether an export of ``sklearn.tree`` reads the calling property."""
    frame = inspect.currentframe()
    for _ in range(2):
        frame = frame and frame.f_back
    return (
        frame is not None and frame.f_globals.get("__name__") == "sklearn.tree._export"
    )
