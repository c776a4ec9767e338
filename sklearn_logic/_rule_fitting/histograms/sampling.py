"""Select the rows of a search, in proportion to their gradients if they are many.

After minimal variance sampling (Ibragimov and Gusev 2019). A row's draw is a hash of
its values, so the selection does not depend on the order of the rows.
"""

import numpy as np

from sklearn_logic._utils.jit import kernel, unsigned

# Above this many distinct rows, a search draws at least a number and a fraction of
# them.
_MAX_UNSAMPLED_ROWS, _MIN_DRAWS, _MIN_DRAWN_FRACTION = 20_000, 10_000, 1 / 6
_GOLDEN_RATIO_BITS = np.uint64(0x9E3779B97F4A7C15)


def count_draws(n_distinct_rows: int) -> int:
    """Return how many rows a search should draw, or 0 if it should take all."""
    if n_distinct_rows <= _MAX_UNSAMPLED_ROWS:
        return 0
    return max(_MIN_DRAWS, int(_MIN_DRAWN_FRACTION * n_distinct_rows))


@kernel
def select_active_rows(
    pairs: np.ndarray, out_rows: np.ndarray, out_pairs: np.ndarray
) -> int:
    """Copy the rows whose pairs have a weight, and return their number."""
    n_rows = 0
    for sample_idx in range(len(pairs)):
        out_rows[unsigned(n_rows)], out_pairs[unsigned(n_rows)] = (
            sample_idx,
            pairs[sample_idx],
        )
        n_rows += pairs[sample_idx].real > 0
    return n_rows


@kernel
def draw_rows(
    pairs: np.ndarray,
    keys: np.ndarray,
    scales: np.ndarray,
    seed: int,
    n_draws: int,
    out_rows: np.ndarray,
    out_pairs: np.ndarray,
) -> int:
    """Copy up to about ``n_draws`` rows, each divided by its probability; count them.

    All arrays have shape (n_samples,). Duplicate rows have one of ``keys``, and are
    drawn together: ``scales`` is their total weight over the row's.
    """
    total_size = 0.0
    for pair in pairs:
        total_size += abs(pair.imag) + pair.real
    threshold, multiplier = (
        total_size / n_draws,
        np.uint64(2 * seed + 1) * _GOLDEN_RATIO_BITS,
    )
    n_rows = 0
    for i in range(len(pairs)):
        draw = np.int64(keys[i] * multiplier >> np.uint64(11)) * 2.0**-53
        out_rows[unsigned(n_rows)] = i
        n_rows += draw * threshold < (abs(pairs[i].imag) + pairs[i].real) * scales[i]
    for position in range(n_rows):
        pair, scale = pairs[out_rows[position]], scales[out_rows[position]]
        factor = max(threshold / ((abs(pair.imag) + pair.real) * scale), 1.0)
        out_pairs[position] = complex(pair.real * factor, pair.imag * factor)
    return n_rows
