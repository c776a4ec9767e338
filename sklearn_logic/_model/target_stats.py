"""What was observed and predicted in groups of samples, such as leaves or rules."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sklearn_logic._data.targets import Targets


class TargetStats(NamedTuple):
    """Statistics under the frequency weights, which exclude any class weights.

    A statistic is NaN for a group that has no sample.

    Attributes
    ----------
    weight : ndarray of shape (n_groups,)
        The frequency weight of each group.
    mean : ndarray of shape (n_groups, n_values)
        The observed class fractions, or mean targets.
    variance : ndarray of shape (n_groups, n_values), or None
        The variance of numeric targets, if it is known.
    predicted : ndarray of shape (n_groups, n_values), or None
        The mean predicted probabilities or values, if they are known.
    """

    weight: np.ndarray
    mean: np.ndarray
    variance: np.ndarray | None = None
    predicted: np.ndarray | None = None

    @classmethod
    def from_coverage(
        cls, coverage: sparse.csr_array, y: np.ndarray, predictions: np.ndarray
    ) -> TargetStats:
        """Summarize the weights in ``coverage``, of shape (n_groups, n_samples).

        ``y`` and ``predictions`` have shape (n_samples, n_values).
        """
        return cls._from_sums(coverage @ _stack_terms(y, predictions), y[0])

    @classmethod
    def from_masks(
        cls,
        masks: Iterable[np.ndarray],
        weight: np.ndarray,
        y: np.ndarray,
        predictions: np.ndarray,
    ) -> TargetStats:
        """Do as `from_coverage`, with the memory of one group at a time."""
        terms = _stack_terms(y, predictions)
        terms *= weight[:, None]
        sums = [mask * 1.0 @ terms for mask in masks]
        return cls._from_sums(np.vstack(sums), y[0])

    @classmethod
    def _from_sums(cls, sums: np.ndarray, origin: np.ndarray) -> TargetStats:
        weight = sums[:, 0]
        mean, squares, predicted = np.hsplit(
            sums[:, 1:] / np.where(weight > 0, weight, np.nan)[:, None], 3
        )
        return cls(weight, mean, (squares - (mean - origin) ** 2).clip(0), predicted)

    def take(self, indices: np.ndarray) -> TargetStats:
        """Return the statistics of some groups."""
        return TargetStats(
            self.weight[indices],
            self.mean[indices],
            None if self.variance is None else self.variance[indices],
            None if self.predicted is None else self.predicted[indices],
        )


def _stack_terms(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Return what a sample adds to the sums. The squares are about one target."""
    return np.column_stack([np.ones(len(y)), y, (y - y[0]) ** 2, predictions])


def expand_targets(targets: Targets) -> np.ndarray:
    """Return class indicators or numeric targets, of shape (n_samples, n_values)."""
    y = np.zeros((len(targets.value_idx), targets.n_values))
    np.put_along_axis(y, targets.value_idx.astype(np.intp), targets.target_value, 1)
    return y
