"""Random draws that are hashes of each sample's key.

Removing one sample then leaves the draws of the others as they were, which keeps the
fitted tree stable.
"""

import numpy as np

from sklearn_logic._utils.arrays import hash_uint64
from sklearn_logic._utils.intrinsics import select_branchless
from sklearn_logic._utils.jit import inline, kernel

# Separate the draws of one key for different purposes; trees and features count from 0.
COPY_STREAM, STRATUM_STREAM, VOTE_STREAM = 2**32, 2**32 + 1, 2**32 + 2
_MAX_DRAW = 16  # Larger Poisson draws are below the rounding error.


@inline
def draw_uniform(key: np.ndarray, stream: int) -> np.ndarray:
    """Return a number in [0, 1) for each key; in compiled code, for one key."""
    return (hash_uint64(key + np.uint64(stream)) >> np.uint64(11)) * 2.0**-53


@kernel
def draw_bootstrap_weights(
    keys: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    first_tree_idx: int,
    out: np.ndarray,
) -> None:
    """Fill ``out`` (n_trees, n_samples) with integers whose means are ``weights``.

    They vary as in a Poisson bootstrap of samples of ``counts`` observations. The
    entropy of integer weights is read from a table, which is several times faster.
    """
    for tree_pos in range(len(out)):
        for i in range(len(keys)):
            uniform = draw_uniform(keys[i], first_tree_idx + tree_pos)
            draw, proba = 0, np.exp(-1.0)
            while uniform >= proba and draw < _MAX_DRAW:
                draw += 1
                uniform, proba = uniform - proba, proba / draw
            factor = 1 + (draw - 1) / np.sqrt(counts[i])
            # The remainder is uniform again, and rounds without bias.
            out[tree_pos, i] = np.floor(weights[i] * factor + uniform / proba % 1)


@kernel
def swap_values(
    X: np.ndarray,
    base_indices: np.ndarray,
    keys: np.ndarray,
    stratum_starts: np.ndarray,
    probability: float,
    out: np.ndarray,
) -> None:
    """Copy ``X[base_indices]`` to ``out``, but take some values from other copies.

    The copies of a stratum are consecutive and in random order. So the donor for each
    feature can be a copy at a fixed distance, in a cycle. ``stratum_starts`` ends with
    the number of copies.
    """
    for stratum_idx in range(len(stratum_starts) - 1):
        start, stop = stratum_starts[stratum_idx], stratum_starts[stratum_idx + 1]
        for row in range(start, stop):
            donor = row
            for column in range(X.shape[1]):
                donor = donor + 1 if donor + 1 < stop else start
                is_swapped = bool(draw_uniform(keys[row], column) < probability)
                source = select_branchless(is_swapped, donor, row)
                out[row, column] = X[base_indices[source], column]
