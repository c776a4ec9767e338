"""The unique training samples, from which the teacher and synthetic samples come."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.duplicates import UniqueSamples
from sklearn_logic._data.hashing import hash_samples
from sklearn_logic._data.matrix import get_values
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.distillation.draws import (
    COPY_STREAM,
    STRATUM_STREAM,
    draw_uniform,
    swap_values,
)
from sklearn_logic._utils.arrays import find_run_starts, hash_uint64

_SWAP_PROBABILITY = 0.3  # That a synthetic value comes from another, similar sample.
_RANK_WINDOW = 0.2  # Numeric targets are similar within this fraction of the ranks.


class SamplePool(NamedTuple):
    """The unique training samples, in an order that depends on their content alone.

    Attributes
    ----------
    context : SplittingContext
        The unique samples, each with weight 1.
    X : ndarray of shape (n_unique, n_features)
        Their encoded features.
    keys : ndarray of shape (n_unique,), dtype=uint64
        The seed of the random draws of each.
    unique_samples : UniqueSamples
        Their relation to the training samples.
    total_weights : ndarray of shape (n_unique,)
        The weight of each in the whole training set.
    first_duplicate_feature : ndarray of shape (n_features,)
        For each feature, the first that has the same values.
    """

    context: SplittingContext
    X: np.ndarray
    keys: np.ndarray
    unique_samples: UniqueSamples
    total_weights: np.ndarray
    first_duplicate_feature: np.ndarray

    @classmethod
    def from_samples(
        cls,
        context: SplittingContext,
        unique_samples: UniqueSamples,
        hidden_features: Sequence[int] = (),
    ) -> SamplePool:
        """Copy and index the unique samples, with ``hidden_features`` as missing."""
        dataset, first_indices = context.dataset, unique_samples.first_indices
        n_unique = len(first_indices)
        X = get_values(
            dataset.matrix,
            dataset.sample_indices[first_indices].repeat(dataset.n_features),
            np.tile(np.arange(dataset.n_features), n_unique),
        ).reshape(n_unique, -1)
        X[:, list(hidden_features)] = np.nan
        first_feature: dict[bytes, int] = {}
        first_duplicates = [
            first_feature.setdefault(values.tobytes(), feature_idx)
            for feature_idx, values in enumerate(X.T)
        ]
        rows, ones = np.arange(n_unique), np.ones(n_unique)
        dataset = IndexedDataset(dataset.schema, X, rows, context.thread_pool)
        targets = context.samples.targets.take(first_indices)
        samples = LabeledSamples(dataset.matrix, rows, targets, ones, ones)
        return cls(
            SplittingContext(dataset, samples, context.criterion, context.constraints),
            X,
            _make_keys(dataset),
            unique_samples,
            np.bincount(unique_samples.inverse_indices, context.samples.weight),
            np.array(first_duplicates),
        )

    def draw_samples(
        self, weight: np.ndarray, n_synthetic: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Copy samples, and swap in values from samples with the same or a near target.

        Return about ``n_synthetic`` rows, and their keys.
        """
        rates = weight * (n_synthetic / weight.sum())
        n_copies = (rates + draw_uniform(self.keys, COPY_STREAM)).astype(np.int64)
        base_indices = np.arange(len(weight)).repeat(n_copies)
        copy_numbers = np.arange(len(base_indices)) - n_copies.cumsum()[base_indices]
        keys = hash_uint64(self.keys[base_indices] + copy_numbers.astype(np.uint64))
        strata = self.unique_samples.target_ids[base_indices]
        if not self.context.samples.targets.is_classification:
            # The pool is sorted by target. The jitter makes the strata overlap.
            quantiles = np.arange(len(keys)) / len(keys)
            jitter = draw_uniform(keys, STRATUM_STREAM)
            strata = np.floor(quantiles / _RANK_WINDOW + jitter)
        order = (strata + keys * 2.0**-65).argsort()
        X, keys = np.empty((len(keys), self.X.shape[1])), keys[order]
        starts = np.append(find_run_starts(strata[order]), len(keys))
        swap_values(self.X, base_indices[order], keys, starts, _SWAP_PROBABILITY, X)
        has_duplicates = (self.first_duplicate_feature < np.arange(X.shape[1])).any()
        return X.take(self.first_duplicate_feature, 1) if has_duplicates else X, keys


def _make_keys(dataset: IndexedDataset) -> np.ndarray:
    """Hash each sample's features, and its position among those with the same."""
    hashes = hash_samples(dataset.matrix, dataset.sample_indices)
    order = hashes.argsort(stable=True)
    positions = np.empty(len(order), np.uint64)
    positions[order] = np.arange(len(order)) - hashes[order].searchsorted(hashes[order])
    return hash_uint64(hashes + positions + np.uint64(1))
