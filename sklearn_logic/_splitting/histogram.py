"""Build the histograms of binned features; the accumulator stores the bins."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dense_index import SORTED, DenseIndex
from sklearn_logic._utils.arrays import sort_by_key
from sklearn_logic._utils.bitset import add_member, pop_lowest_bit
from sklearn_logic._utils.intrinsics import prefetch
from sklearn_logic._utils.jit import inline, unsigned
from sklearn_logic.criteria._accumulators.base import Accumulator

_PREFETCH_DISTANCE = 8
# With more bins per sample, marking the samples' bins is faster than visiting all bins.
_MAX_BINS_PER_SAMPLE, _MIN_BINS_TO_MARK = 2, 8


class HistogramWorkspace(NamedTuple):
    """One thread's buffers. ``marked_bins`` is a bitset, empty between uses."""

    storage_indices: np.ndarray
    nonempty_bins: np.ndarray
    ordered_bins: np.ndarray
    sort_keys: np.ndarray
    marked_bins: np.ndarray


def make_histogram_workspace(n_bins: int) -> HistogramWorkspace:
    """Allocate the buffers for a total of ``n_bins`` bins."""
    storage_indices, nonempty_bins, ordered_bins = np.empty((3, n_bins + 1), np.uint32)
    marked_bins = np.zeros(n_bins // 64 + 1, np.uint64)
    return HistogramWorkspace(
        storage_indices, nonempty_bins, ordered_bins, np.empty(n_bins), marked_bins
    )


@inline
def build_histograms(
    accumulator: Accumulator,
    index: DenseIndex,
    sample_indices: np.ndarray,
    feature_indices: np.ndarray,
    workspace: HistogramWorkspace,
) -> None:
    """Add a node's samples to the empty bins of the binned ``feature_indices``.

    The inner loop is over features, so consecutive additions are independent.
    """
    storage_indices, n_binned = workspace.storage_indices, 0
    for feature_idx in feature_indices:  # Branch-free: a sorted feature is overwritten.
        storage_indices[unsigned(n_binned)] = index.storage_idx[unsigned(feature_idx)]
        n_binned += index.storage_type[unsigned(feature_idx)] != SORTED
    for local_idx in range(len(sample_indices)):
        prefetch_idx = min(local_idx + _PREFETCH_DISTANCE, len(sample_indices) - 1)
        prefetch(index.X_binned, sample_indices[unsigned(prefetch_idx)])
        sample_bins = index.X_binned[sample_indices[local_idx]]
        sample_stats = accumulator.get_sample_stats(local_idx)
        for i in range(n_binned):
            accumulator.add_to_histogram(sample_bins[storage_indices[i]], sample_stats)


@inline
def sort_bins(bins: np.ndarray, workspace: HistogramWorkspace) -> None:
    """Sort bin indices in place; `sort_by_key` orders equal keys by index."""
    for bin_idx in bins:
        workspace.sort_keys[bin_idx] = 0.0
    sort_by_key(bins, workspace.sort_keys)


@inline
def find_nonempty_bins(
    accumulator: Accumulator,
    index: DenseIndex,
    sample_indices: np.ndarray,
    storage_idx: int,
    workspace: HistogramWorkspace,
) -> int:
    """Fill ``workspace.nonempty_bins`` in ascending order; return their number."""
    start, stop = index.bin_offsets[storage_idx], index.bin_offsets[storage_idx + 1]
    bins, n_bins, n_samples = workspace.nonempty_bins, 0, len(sample_indices)
    if stop - start <= _MAX_BINS_PER_SAMPLE * n_samples + _MIN_BINS_TO_MARK:
        for bin_idx in range(start, stop):  # Branch-free: an empty bin is overwritten.
            bins[unsigned(n_bins)] = bin_idx
            n_bins += accumulator.get_bin_count(unsigned(bin_idx)) > 0
        return n_bins
    marked_bins = workspace.marked_bins
    for i in range(n_samples):
        add_member(
            marked_bins, index.X_binned[sample_indices[i], unsigned(storage_idx)]
        )
    for word_idx in range(start >> 6, (stop + 63) >> 6):
        word, marked_bins[unsigned(word_idx)] = marked_bins[unsigned(word_idx)], 0
        while word:
            bins[unsigned(n_bins)], word = pop_lowest_bit(word, word_idx)
            n_bins += 1
    return n_bins
