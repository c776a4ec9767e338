"""Estimate the squared error of each node's prediction, for ``return_std``."""

from dataclasses import replace

import numpy as np

from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._tree_fitting.node_stats import (
    average_over_paths,
    has_variance_as_impurity,
)
from sklearn_logic._tree_fitting.postprocessing import apply_shrinkage
from sklearn_logic.criteria import Criterion
from sklearn_logic.tree._uncertainty import predict_std
from sklearn_logic.tree.structure import Tree

_COVERAGE, _NORMAL_QUANTILE = 0.95, 1.96
_PARENT_SAMPLES = 3.0  # The weight of the parent's variance in a calibrated node's.


def add_variance(
    tree: Tree,
    samples: LabeledSamples,
    criterion: Criterion,
    shrinkage: float,
    calibration: float | None,
) -> Tree:
    """Set ``variance`` to the shrunk mean squared training error, plus squared bias.

    With a result of `compute_calibration`, it is also smoothed and then scaled by that.
    """
    if has_variance_as_impurity(tree, criterion):
        variance = tree.impurity[:, None]
    else:
        variance = average_over_paths(
            replace(tree, answer=tree.mean),
            samples,
            lambda y, predictions: (predictions - y) ** 2,
        )
    variance = variance[tree.find_reached_ancestors()]
    squared_bias = (tree.answer - tree.mean) ** 2
    variance = apply_shrinkage(tree, variance, shrinkage) + squared_bias
    if calibration is not None:
        parent_fraction = _PARENT_SAMPLES / (_PARENT_SAMPLES + tree.evidence[:, None])
        parent_variance = variance[tree.parent.clip(0)]
        variance = calibration * (
            variance + parent_fraction * (parent_variance - variance)
        )
    return replace(tree, variance=variance)


def compute_calibration(folds: list[tuple[Tree, LabeledSamples]]) -> float:
    """Return the variance factor with which 1.96 deviations cover 95% of residuals.

    Each fold is a tree with a calibration of 1, and samples that it was not grown on.
    """
    ratios, weights = [], []
    for tree, samples in folds:
        predictions = tree.predict_values(samples.matrix, samples.sample_indices)
        std = predict_std(tree, samples.matrix, predictions, samples.sample_indices)
        residuals = abs(predictions - samples.targets.target_value)
        # A factor cannot change the coverage where the deviation is 0.
        ratios.append(residuals[std > 0] / std[std > 0])
        weights.append(np.broadcast_to(samples.weight[:, None], std.shape)[std > 0])
    ratio, weight = np.concatenate(ratios), np.concatenate(weights)
    if not len(ratio):
        return 1.0
    quantile = np.quantile(ratio, _COVERAGE, weights=weight, method="inverted_cdf")
    # The quantile is 0 if errors are rare, and then their mean takes over.
    return float(
        max(quantile / _NORMAL_QUANTILE, np.average(ratio, weights=weight)) ** 2
    )
