"""Samples with their targets and weights."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.hashing import hash_samples
from sklearn_logic._data.matrix import Matrix
from sklearn_logic._data.targets import Targets
from sklearn_logic._utils.arrays import find_run_starts
from sklearn_logic._utils.jit import kernel

# Class frequencies are rounded, so that the order of summation decides no tie.
_FREQUENCY_SCALE = 1e9
# Bounds the relative rounding error of one division and one multiplication.
_INTEGER_RTOL = 1e-13


class LabeledSamples(NamedTuple):
    """A subset of the rows of a matrix, with their targets and weights.

    **Invariant.** Training samples have positive weight, and are sorted by target and
    then by weight. The samples of a class are therefore contiguous, and sums are
    accumulated in an order that does not depend on the order of the rows of X.
    `sort_by_target` establishes the invariant. `select`, and `take` with ascending
    indices, preserve the order. The constructor does not check it.

    Attributes
    ----------
    matrix : Matrix
        The encoded X.
    sample_indices : ndarray of shape (n_samples,)
        The row of ``matrix`` for each sample.
    targets : Targets
        The encoded y.
    weight : ndarray of shape (n_samples,)
        The sample weights, multiplied by the class weights.
    frequency_weight : ndarray of shape (n_samples,)
        The number of observations that each sample counts as, without class
        weights. Where it equals ``weight``, the two may be one array. That only
        saves memory, and has no meaning.
    """

    matrix: Matrix
    sample_indices: np.ndarray
    targets: Targets
    weight: np.ndarray
    frequency_weight: np.ndarray

    def take(self, indices: np.ndarray) -> LabeledSamples:
        """Return the samples at ``indices``, which index this subset."""
        weight = self.weight[indices]
        frequency_weight = (
            weight
            if self.frequency_weight is self.weight
            else self.frequency_weight[indices]
        )
        targets = self.targets.take(indices)
        return LabeledSamples(
            self.matrix, self.sample_indices[indices], targets, weight, frequency_weight
        )

    def select(self, fractions: np.ndarray | None) -> LabeledSamples:
        """Return the samples with a non-zero fraction, with their weights scaled.

        ``fractions`` has shape (n_samples,), and is a Boolean mask or holds values in
        [0, 1]. None selects all samples.
        """
        if fractions is None:
            return self
        return self.scale_weights(fractions).take((fractions > 0).nonzero()[0])

    def scale_weights(self, fractions: np.ndarray) -> LabeledSamples:
        """Multiply the weights by the fractions that lie strictly between 0 and 1."""
        is_partial = (fractions > 0) & (fractions < 1)
        if not is_partial.any():
            return self
        factors = np.where(is_partial, fractions, 1.0)
        weight = _round_near_integers(self.weight * factors)
        if np.array_equal(self.frequency_weight, self.weight):  # Keep them equal.
            return self._replace(weight=weight, frequency_weight=weight)
        return self._replace(
            weight=weight, frequency_weight=self.frequency_weight * factors
        )

    def sort_by_target(self) -> LabeledSamples:
        """Drop samples of zero weight, and sort the rest by target and then weight.

        Samples that tie in both add the same term to every sum, so their order does
        not matter. Classes are ordered by `_rank_classes`, not by their labels.
        """
        targets, weight = self.targets, self.weight
        keys = targets.y.T[::-1]
        if targets.is_classification:  # NumPy radix-sorts small integers.
            ranks = self._rank_classes().astype(np.min_scalar_type(targets.n_values))
            keys = ranks.take(keys)
        if np.count_nonzero(weight != weight[0]):
            indices = (weight > 0).nonzero()[0]
            weight_key = _compress_counts(weight[indices])
            return self.take(indices[np.lexsort([weight_key, *keys.take(indices, 1)])])
        if len(keys) > 1:
            return self.take(np.lexsort(keys))
        return self.take(keys[0].argsort(stable=targets.is_classification))

    def _rank_classes(self) -> np.ndarray:
        """Rank the classes by frequency, and break ties by a hash of their samples.

        The labels are not used, so renaming the classes changes no result.
        """
        frequencies = self.frequency_weight
        if frequencies is not self.weight:
            frequencies = frequencies * (self.weight > 0)
        total_frequency = np.add.reduce(frequencies)

        def sum_by_class(values: np.ndarray) -> np.ndarray:
            sums = np.zeros(self.targets.n_values)
            _add_by_class(self.targets.value_idx, values, total_frequency, sums)
            return sums

        sums = sum_by_class(frequencies)
        if len(set(sums.tolist())) == len(sums):
            return sums.argsort().argsort()
        hashes = hash_samples(self.matrix, self.sample_indices) / 2.0**64
        return np.lexsort([sum_by_class(frequencies * hashes), sums]).argsort()

    def get_class_order(self) -> np.ndarray:
        """Return the classes of the first output, in the order of sorted samples."""
        codes = self.targets.value_idx[:, 0]
        return codes[find_run_starts(codes)].astype(np.int64)


@kernel
def _add_by_class(
    value_idx: np.ndarray, values: np.ndarray, total: float, sums: np.ndarray
) -> None:
    """Fill the zeroed ``sums`` with each class's rounded fraction of ``total``."""
    for output_idx in range(value_idx.shape[1]):
        for i in range(len(values)):
            sums[value_idx[i, output_idx]] += values[i]
    for i in range(len(sums)):
        sums[i] = np.rint(sums[i] / total * _FREQUENCY_SCALE)


def _compress_counts(weight: np.ndarray) -> np.ndarray:
    """Return ``weight`` as uint8 if that is exact, as for a bootstrap sample."""
    counts = np.minimum(weight, 255).astype(np.uint8)
    return weight if np.count_nonzero(counts != weight) else counts


def _round_near_integers(values: np.ndarray) -> np.ndarray:
    """Undo the rounding error of ``count * (part / count)``."""
    rounded = np.rint(values)
    return np.where(
        np.abs(values - rounded) <= _INTEGER_RTOL * rounded, rounded, values
    )
