"""The scale, the precision and the missing values of each training feature."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._utils.jit import kernel, unsigned

_MAX_DECIMAL_FACTOR = 1e6
_FLOAT32_RTOL = 2e-7
_MIN_STD = 1e-150
_SCALE_DIGITS = 3  # So that the order of summation does not show.
_SHIFT, _WEIGHT, _SUM, _SQUARES, _MISSING_WEIGHT, _DECIMAL_FACTOR = range(6)


class FeatureStats(NamedTuple):
    """Statistics of the encoded training values, each of shape (n_features,).

    Attributes
    ----------
    scale : ndarray
        The standard deviation; 1 where its square underflows or overflows.
    step : ndarray
        The last decimal place that the values use, such as 1 for integers. If they
        use over 5, it is about a hundredth of ``scale``.
    has_missing : ndarray of bool
        Whether any value is missing.
    """

    scale: np.ndarray
    step: np.ndarray
    has_missing: np.ndarray

    @classmethod
    def from_matrix(
        cls, matrix: Matrix, weight: np.ndarray, n_features: int
    ) -> FeatureStats:
        """Summarize the rows of ``matrix`` under ``weight``, of shape (n_rows,)."""
        sums, (scale, step) = np.zeros((n_features, 6)), np.empty((2, n_features))
        _sum_moments(matrix, weight, sums)
        _finalize_stats(sums, weight.sum(), scale, step)
        return cls(scale, step, sums[:, _MISSING_WEIGHT] > 0)


@kernel
def _sum_moments(matrix: Matrix, weight: np.ndarray, sums: np.ndarray) -> None:
    """Fill the zeroed ``sums`` (n_features, 6) from the stored values, in one pass.

    The moments are about the first value of each feature, to avoid cancellation.
    """
    for sample_idx in range(matrix.n_samples):
        sample_weight = weight[sample_idx]
        start, stop = matrix.get_stored_range(sample_idx)
        for position in range(start, stop if sample_weight else start):
            feature_idx, value = matrix.get_stored_value(sample_idx, position)
            row = sums[unsigned(feature_idx)]
            if np.isnan(value):
                row[_MISSING_WEIGHT] += sample_weight
                continue
            if not row[_WEIGHT]:
                row[_SHIFT], row[_DECIMAL_FACTOR] = value, 1.0
            offset = value - row[_SHIFT]
            row[_WEIGHT] += sample_weight
            row[_SUM] += sample_weight * offset
            row[_SQUARES] += sample_weight * offset * offset
            while row[_DECIMAL_FACTOR] < _MAX_DECIMAL_FACTOR:
                scaled = value * row[_DECIMAL_FACTOR]
                if not abs(scaled - np.rint(scaled)) > _FLOAT32_RTOL * abs(scaled):
                    break
                row[_DECIMAL_FACTOR] *= 10


@kernel
def _finalize_stats(
    sums: np.ndarray, total_weight: float, scale: np.ndarray, step: np.ndarray
) -> None:
    """Add the zeros that a sparse matrix omits, and fill ``scale`` and ``step``."""
    for feature_idx in range(len(sums)):
        row = sums[feature_idx]
        weight = total_weight - row[_MISSING_WEIGHT]
        zero_weight = weight - row[_WEIGHT]
        if zero_weight < _FLOAT32_RTOL * total_weight:
            zero_weight = 0.0
        mean = (row[_SUM] - zero_weight * row[_SHIFT]) / weight
        squares = row[_SQUARES] + zero_weight * row[_SHIFT] * row[_SHIFT]
        std = np.sqrt(squares / weight - mean * mean)
        std = std if _MIN_STD < std < np.inf else 1.0
        unit = 10.0 ** (
            np.floor(np.log10(std * (1 + _FLOAT32_RTOL))) + 1 - _SCALE_DIGITS
        )
        scale[feature_idx] = np.rint(std / unit + _FLOAT32_RTOL) * unit
        factor = max(row[_DECIMAL_FACTOR], 1.0)
        step[feature_idx] = 1 / factor if factor < _MAX_DECIMAL_FACTOR else unit
