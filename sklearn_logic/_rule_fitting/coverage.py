"""Compute the samples that a predicate covers, as bitsets.

A bitset is a uint64 array of shape (n_words,), with one bit per sample.
"""

from collections.abc import Sequence
from copy import copy
from functools import cached_property, lru_cache, reduce
from operator import and_

import numpy as np

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.matrix import get_feature_values
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.schema import ColumnType
from sklearn_logic._model.conditions import Condition
from sklearn_logic._model_selection.splits import ValidationSplit
from sklearn_logic._utils.bitset import pack_bits
from sklearn_logic._utils.size_limits import check_array_size
from sklearn_logic.rules._predicates import AtLeast, LinearTerm, Predicate

_MAX_CACHED_BITS = 2**27
_MAX_CACHED_CONDITIONS = 2**14
_MIN_CACHED_COLUMNS, _MIN_CACHED_VALUES = 8, 2**21


class Coverage:
    """Evaluates predicates on the training samples followed by those of ``X_val``.

    Every per-sample array in this package has that order and length. A fold or a
    holdout set is expressed by weights, so all of them share the cached bitsets.

    Parameters
    ----------
    dataset : IndexedDataset
        The features of ``samples``.
    samples : LabeledSamples
        The training samples.
    validation_samples : LabeledSamples or None
        The samples of ``X_val``.

    Attributes
    ----------
    y, sample_weight : ndarray of shape (n_samples,)
        The class index or the target, and the weight, of each sample.
    n_labels : int
        The number of classes. A numeric target has the labels 0, lower, and 1, higher.
    label_order : ndarray
        The labels that have samples, in an order that is independent of their names.
    index_buffer : ndarray of shape (n_samples + 1,)
        A buffer of integers.
    all_samples_bitset : ndarray of shape (n_words,)
        The bitset with every sample.
    get_feature_values : callable
        Maps a feature index to its values, of shape (n_samples,). Cached.
    get_condition_bitset : callable
        Maps a condition to the bitset of the samples that satisfy it. Cached.
    get_scaled_term : callable
        Maps a linear term to its values, scaled to [0, 1]. Cached.
    """

    def __init__(
        self,
        dataset: IndexedDataset,
        samples: LabeledSamples,
        validation_samples: LabeledSamples | None,
    ) -> None:
        self.dataset, self.samples = dataset, samples
        subsets = [samples]
        if validation_samples is not None:
            subsets.append(validation_samples)
        self._subsets = subsets
        self.is_classification = samples.targets.is_classification
        y = np.concatenate([subset.targets.y[:, 0] for subset in subsets])
        self.y = y.astype(np.intp) if self.is_classification else y
        self.sample_weight = np.concatenate([subset.weight for subset in subsets])
        self.n_samples, self.n_labels, self.label_order = len(y), 2, np.array([1, 0])
        if self.is_classification:
            self.n_labels, self.label_order = (
                samples.targets.n_values,
                samples.get_class_order(),
            )
        check_array_size(
            self.n_samples,
            self.n_labels,
            "Samples times classes",
            "Use PrunedTreeClassifier, or a y with fewer classes.",
        )
        self.index_buffer = np.empty(self.n_samples + 1, np.int64)
        self.all_samples_bitset = pack_bits(np.ones(self.n_samples, bool))
        # The cached columns take at most half the memory of X, unless that is small.
        n_cached_values = max(len(dataset.matrix.data) // 2, _MIN_CACHED_VALUES)
        n_columns = max(n_cached_values // self.n_samples, _MIN_CACHED_COLUMNS)
        self.get_feature_values = lru_cache(n_columns)(self._read_feature)
        self.get_scaled_term = lru_cache(_MIN_CACHED_COLUMNS)(self._scale_term)
        cache_size = min(_MAX_CACHED_CONDITIONS, _MAX_CACHED_BITS // self.n_samples)
        self.get_condition_bitset = lru_cache(cache_size)(self._evaluate_condition)

    def replace_targets(self, y: np.ndarray) -> Coverage:
        """Return a copy with another ``y``, but the same caches and ``samples``."""
        coverage = copy(self)
        coverage.y = y
        return coverage

    def _read_feature(self, feature_idx: int) -> np.ndarray:
        return np.concatenate(
            [
                get_feature_values(subset.matrix, feature_idx, subset.sample_indices)
                for subset in self._subsets
            ]
        )

    @cached_property
    def is_number(self) -> np.ndarray:
        """Whether each feature is of type ``NUMBER``."""
        return np.array(
            [column.kind is ColumnType.NUMBER for column in self.dataset.schema.columns]
        )

    def _scale_term(self, term: LinearTerm) -> np.ndarray:
        return (term.evaluate(self.get_feature_values) - term.low) / (
            term.high - term.low
        )

    def _evaluate_condition(self, condition: Condition) -> np.ndarray:
        values = self.get_feature_values(condition.feature_idx)
        return pack_bits(condition.evaluate(values))

    def compute_coverage(self, predicate: Predicate) -> np.ndarray:
        """Return the bitset of the samples that satisfy ``predicate``."""
        if isinstance(predicate, LinearTerm):
            return self.all_samples_bitset
        if isinstance(predicate, AtLeast):
            return self.compute_m_of_n(predicate.conditions, predicate.min_satisfied)
        return pack_bits(predicate.evaluate(self.get_feature_values))

    def compute_m_of_n(
        self, conditions: Sequence[Condition], min_satisfied: int
    ) -> np.ndarray:
        """Return the bitset of samples with ``min_satisfied`` or more conditions."""
        if min_satisfied == len(conditions) > 0:
            return reduce(and_, map(self.get_condition_bitset, conditions))
        # at_least[k] holds the samples that satisfy k or more of the conditions so far.
        n_words = len(self.all_samples_bitset)
        at_least = np.zeros((min_satisfied + 1, n_words), np.uint64)
        at_least[0] = self.all_samples_bitset
        for condition in conditions:
            at_least[1:] |= at_least[:-1] & self.get_condition_bitset(condition)
        return at_least[min_satisfied]

    def get_split_weights(
        self, split: ValidationSplit | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the training and the validation weights, of shape (n_samples,).

        The samples of ``X_val`` always have a training weight of 0.
        """
        n_train = self.dataset.n_samples
        train_fraction = np.zeros(self.n_samples)
        train_fraction[:n_train] = 1.0
        validation_fraction = 1 - train_fraction
        if (
            split is not None
            and split.train_fraction is not None
            and split.validation_fraction is not None
        ):
            train_fraction[:n_train] = split.train_fraction
            validation_fraction[:n_train] = split.validation_fraction
        weight = self.sample_weight
        return weight * train_fraction, weight * validation_fraction
