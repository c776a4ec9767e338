"""Group equal samples, in an order that depends on their content alone."""

from dataclasses import dataclass

import numpy as np

from sklearn_logic._data.hashing import hash_samples
from sklearn_logic._data.matrix import get_feature_values
from sklearn_logic._data.observations import SampleCounts, estimate_observations
from sklearn_logic._data.outliers import compute_fences
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._utils.tolerance import RTOL

_MAX_TOTAL_COUNT = 2**40  # Larger counts are scaled down, so that sums stay exact.


@dataclass(frozen=True)
class UniqueSamples:
    """The distinct (X, y) pairs of a dataset, sorted by target and then by hash.

    Self-tuning draws its random numbers for these, so its result does not depend on
    the order of the rows, or on whether a count is a weight or repeated rows.

    Attributes
    ----------
    order : ndarray of shape (n_samples,)
        The samples, sorted by unique sample and then by weight.
    inverse_indices : ndarray of shape (n_samples,)
        The unique sample of each sample.
    multiplicities : ndarray of shape (n_samples,)
        The number of rows that each sample stands for, as an integer.
    first_indices : ndarray of shape (n_unique,)
        One sample of each unique sample.
    target_ids : ndarray of shape (n_unique,)
        An ascending code of the target.
    n_observations : ndarray of shape (n_unique,)
        The number of independent observations; 1 for a group of duplicates.
    is_dominant : ndarray of shape (n_unique,)
        Whether the weight of an observation is an outlier among the weights.
    unit_weight : float
        The mean weight of an observation that is not dominant.
    """

    order: np.ndarray
    inverse_indices: np.ndarray
    multiplicities: np.ndarray
    first_indices: np.ndarray
    target_ids: np.ndarray
    n_observations: np.ndarray
    is_dominant: np.ndarray
    unit_weight: float

    @classmethod
    def from_samples(
        cls, samples: LabeledSamples, n_categories: np.ndarray
    ) -> UniqueSamples:
        """Group samples that are sorted by `LabeledSamples.sort_by_target`.

        ``n_categories`` has shape (n_features,), and is 0 for a numeric feature.
        """
        y, frequency_weight = samples.targets.y, samples.frequency_weight
        target_ids = np.append(0, np.cumsum((y[1:] != y[:-1]).any(axis=1)))
        hashes = hash_samples(samples.matrix, samples.sample_indices)
        is_weighted = frequency_weight.min() < frequency_weight.max()
        # As np.lexsort, but faster, and in steps so that Ctrl-C is handled.
        order = hashes.argsort(stable=bool(is_weighted))
        # NumPy radix-sorts small integers.
        target_keys = target_ids.astype(np.min_scalar_type(target_ids[-1]))
        order = order[target_keys[order].argsort(stable=True)]
        is_first = np.append(
            True, (np.diff(hashes[order]) != 0) | (np.diff(target_ids) != 0)
        )
        first_indices, inverse_indices = order[is_first], np.empty_like(order)
        inverse_indices[order] = is_first.cumsum() - 1

        multiplicities = _get_multiplicities(frequency_weight, bool(is_first.all()))
        counts = np.bincount(inverse_indices, multiplicities).astype(np.int64)
        n_observations, target_ids = counts, target_ids[first_indices]
        if counts.max() > 1:
            _, cell_indices, cell_ids = np.unique(
                hashes[first_indices], return_index=True, return_inverse=True
            )
            cell_sample_indices = samples.sample_indices[first_indices[cell_indices]]
            features = (
                (
                    get_feature_values(
                        samples.matrix, feature_idx, cell_sample_indices
                    ),
                    n_categories[feature_idx],
                )
                for feature_idx in np.argsort(n_categories == 0, stable=True)
            )
            n_observations = estimate_observations(
                SampleCounts(counts, cell_ids, target_ids), features
            )

        is_dominant = np.zeros(len(counts), bool)
        if is_weighted or counts.max() > 1:
            mean_weights = np.bincount(inverse_indices, frequency_weight)
            mean_weights /= n_observations
            if mean_weights.min() < mean_weights.max():
                _, max_weight = compute_fences(mean_weights, n_observations)
                is_dominant = mean_weights > max_weight * (1 + RTOL)
        unit_weight = (
            samples.weight[~is_dominant[inverse_indices]].sum()
            / n_observations[~is_dominant].sum()
        )
        return cls(
            order,
            inverse_indices,
            multiplicities,
            first_indices,
            target_ids,
            n_observations,
            is_dominant,
            float(unit_weight),
        )

    @property
    def total_observations(self) -> int:
        """The number of independent observations in the dataset."""
        return int(self.n_observations.sum())

    def count_observations(self) -> np.ndarray:
        """Divide the observations of each unique sample among its samples."""
        counts = np.bincount(self.inverse_indices, self.multiplicities)
        fractions = self.n_observations / counts
        return self.multiplicities * fractions[self.inverse_indices]


def _get_multiplicities(weights: np.ndarray, is_aggregated: bool) -> np.ndarray:
    """Read weights as counts if they are integers, or if no (X, y) pair repeats."""
    rounded = np.rint(weights).clip(1)
    are_counts = is_aggregated or (rounded == weights).all()
    if not are_counts:
        return np.ones(len(weights), np.int64)
    scale = min(_MAX_TOTAL_COUNT / rounded.sum(), 1.0)
    return np.rint(rounded * scale).clip(1).astype(np.int64)
