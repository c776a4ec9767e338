"""Assign the observations of a dataset to stratified folds."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from sklearn_logic._data.duplicates import UniqueSamples
from sklearn_logic._utils.jit import kernel


class FoldAssigner:
    """Holds out independent observations, whatever the order of the samples.

    A *unit* goes to one fold whole. It is a group from ``groups``, or else a unique
    sample with one observation, since duplicates in different folds would reward
    memorization. The observations of any other unique sample are distributed at
    random. A sample of dominant weight would decide the validation loss alone, so it
    is never held out.

    A fold is described by the fraction of each sample's weight that it holds out.

    Parameters
    ----------
    unique_samples : UniqueSamples
        The training samples.
    group_ids : ndarray of shape (n_samples,) or None
        Dense codes; samples with the same code stay together.
    """

    def __init__(
        self, unique_samples: UniqueSamples, group_ids: np.ndarray | None
    ) -> None:
        self._unique_samples = unique_samples
        inverse_indices = unique_samples.inverse_indices
        if group_ids is None:
            self._unit_ids, self._strata = inverse_indices, unique_samples.target_ids
            self._is_divisible = unique_samples.n_observations > 1
            self._n_observations = unique_samples.total_observations
            return
        first_sample = np.full(group_ids.max() + 1, len(group_ids))
        np.minimum.at(first_sample, group_ids, inverse_indices)
        group_order = first_sample.argsort(stable=True)
        self._unit_ids = group_order.argsort()[group_ids]
        self._strata = unique_samples.target_ids[first_sample[group_order]]
        self._is_divisible = np.zeros(1, bool)
        self._n_observations = len(group_order)

    def iter_folds(self, n_folds: int, max_observations: int) -> Iterator[np.ndarray]:
        """Yield each fold, or only enough of them to hold ``max_observations``.

        A tenth of that number must differ from the most frequent target, since a rare
        class carries most of the information.
        """
        n_units, n_folds = len(self._strata), min(n_folds, self._n_observations)
        rng = np.random.RandomState(0)  # NumPy never changes its stream.
        # The units of a stratum are in the order of their hashes. Each fold takes a
        # block of them, so that removing a sample moves only a few to another fold.
        fold_ids = (
            np.sort(self._strata * n_folds + np.arange(n_units) % n_folds) % n_folds
        )
        unique_samples = self._unique_samples
        counts = np.bincount(unique_samples.target_ids, unique_samples.n_observations)
        minority_fraction = max(1 - counts.max() / counts.sum(), 1e-9)
        fold_size = self._n_observations / n_folds * min(10 * minority_fraction, 1)
        n_used = min(n_folds, math.ceil(max_observations / fold_size))
        unit_masks = (fold_ids == fold_idx for fold_idx in range(n_used))
        return self._iter_fractions(unit_masks, 1 / n_folds, rng)

    def make_holdout(self, fraction: float) -> np.ndarray:
        """Return one fold with about ``fraction`` of the observations."""
        rng = np.random.RandomState(0)
        quota = np.floor(np.arange(len(self._strata) + 1) * fraction + 0.5)
        unit_mask = np.empty(len(self._strata), bool)
        unit_mask[self._shuffle_within_strata(rng)] = np.diff(quota) > 0
        return next(self._iter_fractions([unit_mask], fraction, rng))

    def _shuffle_within_strata(self, rng: np.random.RandomState) -> np.ndarray:
        return np.argsort(self._strata + rng.random_sample(len(self._strata)))

    def _iter_fractions(
        self,
        unit_masks: Iterable[np.ndarray],
        fold_size: float,
        rng: np.random.RandomState,
    ) -> Iterator[np.ndarray]:
        """Add a multinomial draw of the divisible samples to each fold of units."""
        unique_samples = self._unique_samples
        inverse_indices = unique_samples.inverse_indices
        n_observations = unique_samples.n_observations
        is_eligible = ~unique_samples.is_dominant[inverse_indices]
        n_drawn = np.zeros_like(n_observations)
        has_divisible = self._is_divisible.any()
        if has_divisible:
            counts = np.bincount(inverse_indices, unique_samples.multiplicities)
            divisible_indices = unique_samples.order.compress(
                self._is_divisible[inverse_indices[unique_samples.order]]
            )
        for fold_idx, unit_mask in enumerate(unit_masks):
            fractions = unit_mask[self._unit_ids]
            if has_divisible:
                proba = min(fold_size / (1 - fold_idx * fold_size), 1.0)
                start = n_drawn
                n_drawn = start + rng.binomial(n_observations - start, proba)
                fractions = fractions.astype(np.float64)
                _write_overlaps(
                    divisible_indices,
                    inverse_indices,
                    unique_samples.multiplicities,
                    start * counts / n_observations,
                    n_drawn * counts / n_observations,
                    fractions,
                )
            yield fractions * is_eligible


@kernel
def _write_overlaps(
    sample_indices: np.ndarray,
    inverse_indices: np.ndarray,
    multiplicities: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    fractions: np.ndarray,
) -> None:
    """Write the fraction of each sample within a range of its unique sample's rows.

    The samples of a unique sample are consecutive in ``sample_indices`` and lie end to
    end, so unweighted rows stay whole. ``starts`` and ``stops`` have shape (n_unique,).
    """
    unique_idx, offset = -1, 0.0
    for sample_idx in sample_indices:
        if inverse_indices[sample_idx] != unique_idx:
            unique_idx, offset = inverse_indices[sample_idx], 0.0
        length = multiplicities[sample_idx]
        stop = min(offset + length, stops[unique_idx])
        fractions[sample_idx] = (
            max(stop - max(offset, starts[unique_idx]), 0.0) / length
        )
        offset += length
