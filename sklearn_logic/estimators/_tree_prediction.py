"""Route the input of ``predict`` through a fitted tree."""

import numpy as np

from sklearn_logic._data.encoding import encode_samples
from sklearn_logic._data.matrix import Matrix, as_matrix
from sklearn_logic._data.validation import check_no_infinity
from sklearn_logic._utils.typing import TableLike
from sklearn_logic.estimators._base_tree import BaseTree


def route_samples(estimator: BaseTree, X: TableLike) -> tuple[Matrix, np.ndarray]:
    """Validate and encode X; return it and the node at which each sample stops."""
    estimator._check_fitted()
    schema = estimator.schema_
    encoded = encode_samples(schema, X, type(estimator).__name__, check_infinity=False)
    matrix = as_matrix(encoded)
    node_indices, has_infinity = estimator.tree_.predictor.apply_and_scan(matrix)
    if has_infinity:
        check_no_infinity(schema, encoded)
    return matrix, node_indices
