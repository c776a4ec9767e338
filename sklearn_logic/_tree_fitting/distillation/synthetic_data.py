"""Combine real and synthetic samples, labeled by the teacher, for the student."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.matrix import as_matrix
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.targets import Targets
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.distillation.draws import VOTE_STREAM, draw_uniform
from sklearn_logic._tree_fitting.distillation.pool import (
    SamplePool,
)
from sklearn_logic._tree_fitting.distillation.teacher import predict_with_forest

_SYNTHETIC_WEIGHT_FRACTION = 0.8
_INVERSE_TEMPERATURE = 1.25  # A forest's probabilities are underconfident.
_VOTES_PER_SAMPLE = 8  # The mean weight of the student's samples.


class DistillationEffort(NamedTuple):
    """How much a tree learns from the teacher.

    Attributes
    ----------
    n_trees, n_synthetic : int
        The size of the forest, and the number of synthetic samples.
    strength : float
        From 0, for the real samples and targets alone, to 1.
    """

    n_trees: int
    n_synthetic: int
    strength: float


def make_distillation_data(
    pool: SamplePool, pool_weight: np.ndarray, effort: DistillationEffort
) -> tuple[SplittingContext, float]:
    """Return the student's training set, and the weight that its weight 1 stands for.

    ``pool_weight`` is the weight of each unique sample, and is 0 outside the fold. A
    soft label is stored as one sample per class, with an integer weight.
    """
    context, real_indices = pool.context, np.flatnonzero(pool_weight)
    unique_samples, unit_weight = pool.unique_samples, pool.unique_samples.unit_weight
    # Copies of a sample of dominant weight would crowd out those of all others.
    max_weight = np.where(unique_samples.is_dominant, unit_weight, np.inf)
    copied_weight = np.minimum(pool_weight, max_weight * unique_samples.n_observations)
    X_synthetic, synthetic_keys = pool.draw_samples(copied_weight, effort.n_synthetic)
    X = np.vstack([pool.X[real_indices], X_synthetic])
    matrix, real_targets = as_matrix(X), context.samples.targets.take(real_indices)
    labels = predict_with_forest(pool, pool_weight, effort.n_trees, matrix)
    if real_targets.is_classification:
        labels **= _INVERSE_TEMPERATURE
        labels /= (labels @ np.ones(labels.shape[1]))[:, None]  # Faster than sum.
    real_labels = labels[: len(real_indices)]
    real_labels *= effort.strength
    real_labels[np.arange(len(real_indices)), real_targets.value_idx[:, 0]] += (
        1 - effort.strength
    ) * real_targets.target_value[:, 0]

    total_votes = _VOTES_PER_SAMPLE * len(X)
    vote_weight = unique_samples.total_observations * unit_weight / total_votes
    moved_weight = _SYNTHETIC_WEIGHT_FRACTION * effort.strength * copied_weight
    weight = np.append(
        (pool_weight - moved_weight)[real_indices],
        np.full(len(X_synthetic), moved_weight.sum() / effort.n_synthetic),
    )
    weight /= vote_weight
    if real_targets.is_classification:
        class_order = context.samples.get_class_order()
        keys = np.append(pool.keys[real_indices], synthetic_keys)
        cumulative = (labels.T[class_order] * weight).cumsum(axis=0)
        cumulative = np.floor(cumulative + draw_uniform(keys, VOTE_STREAM))
        votes = np.diff(cumulative, axis=0, prepend=0)
        class_ranks, sample_indices = votes.nonzero()
        weight, classes = votes[class_ranks, sample_indices], class_order[class_ranks]
        targets = Targets.from_classes(classes[:, None], [real_targets.n_values])
    else:
        sample_indices = labels[:, 0].argsort()
        targets = Targets.from_numbers(labels[sample_indices])
        weight = weight[sample_indices]
    student_context = SplittingContext(
        IndexedDataset(context.dataset.schema, X, sample_indices, context.thread_pool),
        LabeledSamples(matrix, sample_indices, targets, weight, weight),
        context.criterion,
        context.constraints,
    )
    return student_context, vote_weight
