"""The predictive standard deviation of a regression tree."""

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic.tree.structure import Tree


def predict_std(
    tree: Tree, matrix: Matrix, predictions: np.ndarray, sample_indices: np.ndarray
) -> np.ndarray:
    """Return the standard deviation of y about ``predictions`` (n_samples, n_outputs).

    For a distributed sample it follows the law of total variance.
    """
    assert tree.variance is not None
    variances = []
    for batch in tree.iter_leaf_assignments(matrix, sample_indices):
        leaf_values = tree.predict_at_nodes(
            matrix, sample_indices[batch.sample_idx], batch.node_idx
        )
        offset = leaf_values - predictions[batch.sample_idx]
        squared_error = tree.variance[batch.node_idx] + offset**2
        variances.append(batch.compute_weighted_average(squared_error))
    return np.sqrt(np.concatenate(variances))
