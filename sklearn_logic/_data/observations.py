"""Estimate how many independent observations each unique sample stands for.

Equal (X, y) pairs have two causes. *Chance repeats* arise when the features take few
values, as in a table of counts, and each one is evidence. *Duplicates* come from a
join, oversampling or weights, and add none. An integer weight is the same as
repeated rows, so only the total count of each pair is used here.

A *cell* is the set of samples with equal X. It is *mixed* if their targets differ,
which duplication cannot cause. Mixed cells therefore show chance repeats under any
encoding of the features.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

# With fewer unique samples, round counts are no sign of duplication.
_MIN_SAMPLES_TO_RESCALE = 24
_MIN_EXPECTED_COUNT = 0.1
_MIN_MIXED_FRACTION = 0.25
_MIN_GRID_COUNT = 4
# A numeric feature with more values is continuous. The larger limits hold for integer
# values, and for counts that vary as those of a large random sample do.
_MAX_GRID_VALUES, _MAX_GRID_INTEGERS, _MAX_SAMPLED_GRID_VALUES = 12, 32, 100
_MIN_SAMPLED_COUNT, _MAX_SAMPLED_DISPERSION = 10, 3
# One-hot encoding multiplies the summed entropy of the features by up to 1.27.
_MAX_GRID_ENTROPY_RATIO = 1.3


class SampleCounts(NamedTuple):
    """The unique samples of a dataset, as arrays of shape (n_unique,).

    Attributes
    ----------
    counts : ndarray of int
        How often each occurs.
    cell_ids, target_ids : ndarray of int
        Dense codes of its X and of its y.
    """

    counts: np.ndarray
    cell_ids: np.ndarray
    target_ids: np.ndarray


def estimate_observations(
    samples: SampleCounts, features: Iterable[tuple[np.ndarray, bool]]
) -> np.ndarray:
    """Return the number of independent observations of each unique sample.

    Parameters
    ----------
    samples : SampleCounts
        The unique samples.
    features : iterable of (ndarray of shape (n_cells,), bool)
        The values of each feature in each cell, and whether it is categorical.
        Categorical features come first. It is read only as far as needed.
    """
    counts, cell_ids, target_ids = samples
    is_pure = np.bincount(cell_ids)[cell_ids] == 1
    cell_counts = np.bincount(cell_ids, counts).astype(np.int64)
    # A lookup table or a planned experiment repeats its cells by design. Duplication
    # would give the cells no larger a common factor than the samples.
    is_designed = is_pure.all() or np.gcd.reduce(cell_counts) > np.gcd.reduce(counts)
    is_grid = _has_large_counts(counts) and _fills_grid(features, cell_counts)
    if not (is_grid and is_designed):
        counts = _remove_duplication(counts, target_ids, is_pure)

    # How often the other observations of a cell would hit this target by chance.
    other_counts = np.bincount(cell_ids, counts)[cell_ids] - counts
    target_frequency = np.bincount(target_ids)[target_ids] / len(counts)
    expected_count = other_counts * target_frequency
    is_chance = expected_count >= _MIN_EXPECTED_COUNT

    # A pure cell carries no such sign, so it follows the other repeated cells.
    n_mixed = np.count_nonzero(np.bincount(cell_ids, is_chance))
    n_repeated = np.count_nonzero(np.bincount(cell_ids, is_chance | (counts > 1)))
    if n_mixed >= _MIN_MIXED_FRACTION * n_repeated or (
        is_grid and _has_large_counts(counts)
    ):
        is_chance |= is_pure
    return np.where(is_chance, counts, 1)


def _fills_grid(
    features: Iterable[tuple[np.ndarray, bool]], cell_counts: np.ndarray
) -> bool:
    """Tell whether the cells occupy most combinations of a few discrete features.

    A feature that the earlier ones determine is ignored.
    """
    n_cells, mean_count = len(cell_counts), cell_counts.mean()
    is_sampled = (
        mean_count >= _MIN_SAMPLED_COUNT
        and 0 < cell_counts.var() < _MAX_SAMPLED_DISPERSION * mean_count
    )
    group_ids, n_groups, entropy = np.zeros(n_cells, np.int64), 1, 0.0
    for values, is_categorical in features:
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        keys, group_ids = np.unique(
            group_ids * len(counts) + codes, return_inverse=True
        )
        if len(keys) == n_groups:
            continue
        n_groups = len(keys)
        entropy -= float(counts @ np.log(counts / n_cells)) / n_cells
        max_values = _MAX_GRID_VALUES if (values % 1 > 0).any() else _MAX_GRID_INTEGERS
        max_values = _MAX_SAMPLED_GRID_VALUES if is_sampled else max_values
        is_continuous = not is_categorical and len(counts) > max_values
        if is_continuous or entropy > _MAX_GRID_ENTROPY_RATIO * np.log(n_cells):
            return False
        if n_groups == n_cells:
            break
    return True


def _has_large_counts(counts: np.ndarray) -> bool:
    """Tell whether the counts exceed what a join typically produces."""
    is_small_table = len(counts) < _MIN_SAMPLES_TO_RESCALE
    return is_small_table or bool(counts.mean() >= _MIN_GRID_COUNT)


def _remove_duplication(
    counts: np.ndarray, target_ids: np.ndarray, is_pure: np.ndarray
) -> np.ndarray:
    """Divide the counts by the factor by which all, or a class, were multiplied."""
    if len(counts) < _MIN_SAMPLES_TO_RESCALE:
        return counts
    counts = counts // np.gcd.reduce(counts) if counts.min() > 1 else counts
    class_sizes = np.bincount(target_ids)
    # A class with a count of 1 has no common factor.
    has_no_factor = np.bincount(target_ids, counts == 1) > 0
    has_no_factor |= 2 * class_sizes < _MIN_SAMPLES_TO_RESCALE
    if not has_no_factor.all():
        class_factors = has_no_factor.astype(np.int64)
        np.gcd.at(class_factors, target_ids, counts)
        counts = counts // class_factors[target_ids]
    # Where chance leaves many cells pure, it also leaves some samples single.
    if counts.min() > 1 and is_pure.sum() >= _MIN_SAMPLES_TO_RESCALE:
        return np.rint(counts / np.median(counts[is_pure])).clip(1).astype(np.int64)
    return counts
