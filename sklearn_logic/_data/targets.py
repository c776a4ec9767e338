"""The encoded y, in one representation for classification and regression."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np


class Targets(NamedTuple):
    """The contribution of each sample to the value vector of a node.

    That vector has ``n_values`` elements: one per class of each output in
    classification, and one per output in regression. For output ``k``, sample ``i``
    adds ``weight[i] * target_value[i, k]`` to element ``value_idx[i, k]``.

    Attributes
    ----------
    value_idx : ndarray of shape (n_samples, n_outputs)
        The element that each output of a sample adds to.
    target_value : ndarray of shape (n_samples, n_outputs)
        1 in classification, and the target in regression.
    output_offsets : ndarray of shape (n_outputs + 1,)
        The first element of each output.
    is_classification : bool
        Whether the targets are classes.
    """

    value_idx: np.ndarray
    target_value: np.ndarray
    output_offsets: np.ndarray
    is_classification: bool

    @classmethod
    def from_classes(cls, codes: np.ndarray, n_classes: list[int]) -> Targets:
        """Build targets from class indices of shape (n_samples, n_outputs)."""
        output_offsets = np.array([0, *accumulate(n_classes)])
        if len(n_classes) > 1:
            codes = codes + output_offsets[:-1]
        value_idx = codes.astype(np.uint32, order="C")
        return cls(value_idx, np.ones(codes.shape), output_offsets, True)

    @classmethod
    def from_numbers(cls, values: np.ndarray) -> Targets:
        """Build targets from a numeric y of shape (n_samples, n_outputs)."""
        output_offsets = np.arange(values.shape[1] + 1)
        value_idx = np.empty(values.shape, np.uint32)
        value_idx[:] = output_offsets[:-1]
        return cls(
            value_idx, np.array(values, np.float64, order="C"), output_offsets, False
        )

    @property
    def n_outputs(self) -> int:
        """The number of columns of y."""
        return len(self.output_offsets) - 1

    @property
    def n_values(self) -> int:
        """The number of classes of all outputs, or of numeric outputs."""
        return int(self.output_offsets[-1])

    @property
    def y(self) -> np.ndarray:
        """``value_idx`` in classification, and ``target_value`` in regression."""
        return self.value_idx if self.is_classification else self.target_value

    def take(self, indices: np.ndarray) -> Targets:
        """Return the targets of the samples at ``indices``."""
        value_idx, target_value = (
            self.value_idx.take(indices, 0),
            self.target_value.take(indices, 0),
        )
        return Targets(
            value_idx, target_value, self.output_offsets, self.is_classification
        )
