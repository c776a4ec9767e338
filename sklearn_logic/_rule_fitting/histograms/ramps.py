"""Find the best clipped linear term of each feature, from a histogram."""

import numpy as np

from sklearn_logic._rule_fitting.histograms.bins import MEAN, BinLayout, Bins
from sklearn_logic._utils.jit import kernel
from sklearn_logic._utils.tolerance import RTOL

RAMP_DTYPE = np.dtype(
    [("low_bin", "i8"), ("high_bin", "i8"), ("gain", "f8"), ("mean", "f8")]
)
_MAX_KNOTS = 24
_MIN_BINS = 3  # A term over two values is a rule.


@kernel
def find_ramps(
    layout: BinLayout,
    bins: Bins,
    pairs: np.ndarray,
    is_allowed: np.ndarray,
    knot_penalty: float,
    histogram: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write to ``out`` (n_features,) the best term of each that has a positive slope.

    A term is constant below ``low_bin`` and above ``high_bin``, and a missing value
    takes its ``mean``. Its gain is that of a Newton step, less ``knot_penalty`` for
    each bound inside the range. ``histogram`` starts at zero, and the buffer ``sums``
    has shape (MAX_BINS + 1, 6).
    """
    total = 0j
    for sample_idx in range(len(pairs)):
        total += pairs[sample_idx]
        bins.add_sample(sample_idx, pairs[sample_idx], histogram)
    bins.add_omitted_values(layout.offsets, total, histogram)
    for feature_idx in range(len(out)):
        start, n_bins = (
            layout.offsets[feature_idx],
            layout.offsets[feature_idx + 1] - layout.offsets[feature_idx] - 1,
        )
        ramp = out[feature_idx]
        ramp["gain"] = -np.inf
        if not is_allowed[feature_idx] or n_bins < _MIN_BINS:
            continue
        values = layout.values[start : start + n_bins, MEAN]
        center, scale = values[n_bins // 2], values[-1] - values[0]
        # Row k holds the scaled value x of bin k, and these sums over the bins before
        # it.
        for column in range(6):
            sums[0, column] = 0.0
        for k in range(n_bins):
            x, pair = (values[k] - center) / scale, histogram[start + k]
            sums[k, 0] = x
            terms = (
                pair.real,
                pair.real * x,
                pair.real * x * x,
                pair.imag,
                pair.imag * x,
            )
            for column in range(5):
                sums[k + 1, column + 1] = sums[k, column + 1] + terms[column]
        weight, gradient, n_steps = (
            sums[n_bins, 1],
            sums[n_bins, 4],
            min(n_bins - 1, _MAX_KNOTS),
        )
        for low_step in range(n_steps):
            low = low_step * (n_bins - 1) // n_steps
            for high_step in range(low_step + 1, n_steps + 1):
                high = high_step * (n_bins - 1) // n_steps
                below, inside = sums[low], sums[high]
                x_low, x_high, upper_weight = below[0], inside[0], weight - inside[1]
                first = x_low * below[1] + inside[2] - below[2] + x_high * upper_weight
                second = (
                    x_low**2 * below[1]
                    + inside[3]
                    - below[3]
                    + x_high**2 * upper_weight
                )
                product = (
                    x_low * below[4]
                    + inside[5]
                    - below[5]
                    + x_high * (gradient - inside[4])
                )
                variance, covariance = (
                    second - first * first / weight,
                    product - first * gradient / weight,
                )
                if high - low + 1 < _MIN_BINS or not (
                    variance > RTOL * second and covariance > 0
                ):
                    continue
                gain = covariance**2 / (2 * variance) - knot_penalty * (
                    (low > 0) + (high < n_bins - 1)
                )
                if gain - RTOL * abs(gain) > ramp["gain"]:
                    ramp["low_bin"], ramp["high_bin"], ramp["gain"] = (
                        start + low,
                        start + high,
                        gain,
                    )
                    ramp["mean"] = center + scale * first / weight
