"""Enumerate the subset splits of a feature with few categories.

A set of categories is a bitmask, in which bit ``n_categories`` means missing values.
"""

import numpy as np

from sklearn_logic._model.splits import NO_BRANCH, SPLIT_DTYPE, SUBSET, Splits
from sklearn_logic._splitting.categorical import MAX_EXHAUSTIVE_CATEGORIES
from sklearn_logic.splitters._frontier import Frontier


def find_present_categories(frontier: Frontier, feature_idx: int) -> np.ndarray:
    """Return the bitmask of each node's categories; 0 if the feature has too many."""
    n_categories = frontier.sample.dataset.n_categories[feature_idx]
    if n_categories > MAX_EXHAUSTIVE_CATEGORIES:
        return np.zeros(len(frontier), np.int64)
    index = frontier.dense_index
    storage_idx = index.storage_idx[feature_idx]
    # Clipped, because the elements outside the nodes are arbitrary.
    bins = index.X_binned[:, storage_idx].take(
        frontier.slots.sample_indices, mode="clip"
    )
    codes = bins - index.bin_offsets[storage_idx]
    bits = np.append(1 << codes, 0)  # So that every stop is in range.
    bounds = np.column_stack([frontier.nodes["start"], frontier.nodes["stop"]])
    # The odd segments lie between nodes.
    bitmasks = np.bitwise_or.reduceat(bits, bounds.ravel())[::2]
    if frontier.sample.constraints.distribute:
        return bitmasks & ~(1 << n_categories)
    return bitmasks


def enumerate_subset_splits(
    bitmasks: np.ndarray, feature_idx: int, n_categories: int
) -> tuple[Splits, np.ndarray]:
    """Return a split for each proper subset of each bitmask, and its bitmask index."""
    n_bits = min(n_categories, MAX_EXHAUSTIVE_CATEGORIES)
    missing_bit, present = 1 << n_bits, bitmasks[:, None]
    all_subsets = np.arange(1 << int(bitmasks.max()).bit_length())
    is_nonempty_subset = (all_subsets > 0) & (all_subsets & ~present == 0)
    # Unseen categories follow the complement, so it cannot be only missing values.
    has_complement = present & ~all_subsets & ~missing_bit > 0
    bitmask_indices, subsets = (is_nonempty_subset & has_complement).nonzero()
    membership = all_subsets[:, None] >> np.arange(n_bits) & 1
    sizes = membership.sum(axis=1)
    splits = np.zeros(len(subsets), SPLIT_DTYPE)
    splits["kind"], splits["feature_idx"], splits["n_branches"] = SUBSET, feature_idx, 2
    has_missing = bitmasks[bitmask_indices] & missing_bit
    splits["missing"] = np.where(has_missing, subsets & missing_bit == 0, NO_BRANCH)
    splits["category_offset"] = (sizes.cumsum() - sizes)[subsets]
    splits["n_categories"] = sizes[subsets]
    _, categories = membership.nonzero()
    return Splits(splits, categories.astype(np.int32)), bitmask_indices
