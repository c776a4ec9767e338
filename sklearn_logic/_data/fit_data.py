"""The encoded data of one call to ``fit``."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.duplicates import UniqueSamples
from sklearn_logic._data.feature_stats import FeatureStats
from sklearn_logic._data.samples import LabeledSamples


@dataclass(frozen=True)
class FitData:
    """The training set with its index, and any validation set.

    Attributes
    ----------
    dataset : IndexedDataset
        The features of ``samples``, presorted and binned.
    samples : LabeledSamples
        The training samples of positive weight, sorted by target.
    validation_samples : LabeledSamples or None
        The samples of ``X_val`` and ``y_val``, if they were given.
    classes : list of ndarray
        The sorted classes of each output; empty for regression.
    """

    dataset: IndexedDataset
    samples: LabeledSamples
    validation_samples: LabeledSamples | None
    classes: list[np.ndarray]

    @cached_property
    def unique_samples(self) -> UniqueSamples:
        """The distinct training samples, with the observations of each."""
        return UniqueSamples.from_samples(self.samples, self.dataset.n_categories)

    @cached_property
    def observation_counts(self) -> np.ndarray:
        """The independent observations in each sample, of shape (n_samples,)."""
        return self.unique_samples.count_observations()

    def compute_feature_stats(self) -> FeatureStats:
        """Summarize the training values of each feature."""
        samples = self.samples
        weight = np.zeros(samples.matrix.n_samples)
        weight[samples.sample_indices] = samples.frequency_weight
        return FeatureStats.from_matrix(samples.matrix, weight, self.dataset.n_features)

    @property
    def n_observations(self) -> int:
        """The number of independent observations in the training set."""
        return self.unique_samples.total_observations

    @property
    def unit_weight(self) -> float:
        """The mean weight of one independent observation."""
        return self.unique_samples.unit_weight

    def clip_targets(self, low: np.ndarray, high: np.ndarray) -> FitData:
        """Return the data with a numeric y clipped to bounds of shape (n_outputs,).

        It keeps ``unique_samples``, and so gives the same folds.
        """

        def clip(samples: LabeledSamples) -> LabeledSamples:
            y = samples.targets.target_value.clip(low, high)
            return samples._replace(targets=samples.targets._replace(target_value=y))

        clipped = copy(self)
        vars(clipped).update(
            samples=clip(self.samples),
            validation_samples=self.validation_samples
            and clip(self.validation_samples),
            unique_samples=self.unique_samples,
        )
        return clipped
