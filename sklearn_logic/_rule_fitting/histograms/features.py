"""The binned training set, and the conversion between its records and conditions."""

from functools import cache, cached_property, lru_cache
from math import inf

import numpy as np

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._data.hashing import hash_samples
from sklearn_logic._data.thresholds import compute_threshold
from sklearn_logic._model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
)
from sklearn_logic._rule_fitting.histograms import sampling
from sklearn_logic._rule_fitting.histograms.bins import MAX, MEAN, MIN, bin_features
from sklearn_logic._rule_fitting.histograms.scan import (
    ABOVE,
    ALL_PRESENT,
    AT_MOST,
    SUBSET,
)
from sklearn_logic._rule_fitting.histograms.workspace import (
    BeamWorkspace,
    make_beam_workspace,
)


class BinnedFeatures:
    """The bins of the training samples, for all folds and rounds of one fit.

    Attributes
    ----------
    layout, bins
        The result of `bin_features`.
    threshold_nats : ndarray of shape (n_features,)
        The logarithm of the number of thresholds of each feature.
    n_draws : int
        The number of rows that a search draws; 0 if it takes all.
    is_coarse : list of bool
        Whether each feature has a bin with several values.
    get_workspace : callable
        Maps the width and the length of a beam search to its buffers. Cached.
    """

    def __init__(self, data: FitData) -> None:
        self._data, dataset = data, data.dataset
        self.layout, self.bins = bin_features(dataset, data.samples.frequency_weight)
        self.n_draws = sampling.count_draws(len(data.unique_samples.first_indices))
        values = self.layout.values
        is_coarse = np.add.reduceat(
            values[:, MIN] < values[:, MAX], self.layout.offsets[:-1]
        )
        self.threshold_nats = np.log((self.layout.n_values - 1).clip(1))
        self.is_coarse = (is_coarse > 0).tolist()
        self.get_workspace = lru_cache(1)(
            lambda width, max_conditions: make_beam_workspace(
                self.layout, dataset.n_samples, width, max_conditions
            )
        )
        self._get_threshold = cache(self._compute_threshold)

    @cached_property
    def _sampling_arrays(self) -> tuple[np.ndarray, np.ndarray]:
        samples, inverse_indices = (
            self._data.samples,
            self._data.unique_samples.inverse_indices,
        )
        total_weight = np.bincount(inverse_indices, samples.weight)[inverse_indices]
        keys = hash_samples(samples.matrix, samples.sample_indices)
        return keys, total_weight / samples.weight

    def draw_rows(self, pairs: np.ndarray, seed: int, workspace: BeamWorkspace) -> int:
        """Load a weighted sample of the training rows, and return their number."""
        keys, scales = self._sampling_arrays
        return sampling.draw_rows(
            pairs[: len(keys)],
            keys,
            scales,
            seed,
            self.n_draws,
            workspace.rows,
            workspace.pairs,
        )

    def get_bin_range(self, feature_idx: int) -> slice:
        """Return the bins of a feature, with that of missing values last."""
        return slice(*self.layout.offsets[feature_idx : feature_idx + 2].tolist())

    def make_condition(self, record: np.void, mask: np.ndarray) -> Condition:
        """Convert a result of `scan_feature`, with the mask of its feature's bins."""
        feature_idx, kind, low_bin, high_bin, missing, _, _ = record.item()
        missing = bool(missing)
        if kind == SUBSET:
            n_categories = int(self._data.dataset.n_categories[feature_idx])
            codes = frozenset(mask[:n_categories].nonzero()[0].tolist())
            return CategoryCondition(
                feature_idx, codes, False, missing
            ).minimize_categories(n_categories)
        if kind not in (AT_MOST, ABOVE):
            return IntervalCondition(
                feature_idx, -inf if kind == ALL_PRESENT else inf, inf, missing
            )
        threshold = self._get_threshold(feature_idx, low_bin, high_bin)
        low, high = (threshold, inf) if kind == ABOVE else (-inf, threshold)
        return IntervalCondition(feature_idx, low, high, missing)

    def write_condition(
        self, condition: Condition, record: np.void, mask: np.ndarray
    ) -> None:
        """Write a condition to a pool entry, as the bins whose means satisfy it."""
        means = self.layout.values[self.get_bin_range(condition.feature_idx), MEAN]
        record["feature_idx"], mask[: len(means)] = (
            condition.feature_idx,
            condition.evaluate(means),
        )

    def find_nearby_values(
        self, feature_idx: int, threshold: float
    ) -> tuple[float, float]:
        """Return the range of the values in the bins next to a threshold."""
        values = self.layout.values[self.get_bin_range(feature_idx)][:-1]
        position = int(values[:, MEAN].searchsorted(threshold))
        return values[max(position - 2, 0), MIN], values[
            min(position + 1, len(values) - 1), MAX
        ]

    def _compute_threshold(
        self, feature_idx: int, low_bin: int, high_bin: int
    ) -> float:
        values, rounding = (
            self.layout.values,
            int(self._data.dataset.rounding_modes[feature_idx]),
        )
        return compute_threshold(values[low_bin, MAX], values[high_bin, MIN], rounding)
