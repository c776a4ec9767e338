"""Divide the values of each feature into a few bins.

Bins are numbered across all features. Those of a numeric feature ascend, a categorical
one has a bin for each category, and the last bin of each is for missing values.
"""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.matrix import SparseMatrix, get_feature_values
from sklearn_logic._utils.intrinsics import select_branchless
from sklearn_logic._utils.jit import inline_methods, kernel, signed, unsigned

MAX_BINS = 64  # Of a numeric feature, apart from the bin of missing values.
# In the quantiles, one value has at most this fraction of the weight. A dominant value,
# such as 0, so leaves the bins to the others.
_MAX_VALUE_FRACTION = 0.02
# The columns of BinLayout.values.
MIN, MAX, MEAN = range(3)


class BinLayout(NamedTuple):
    """The bins of all features.

    Attributes
    ----------
    offsets : ndarray of shape (n_features + 1,)
        The first bin of each feature.
    is_categorical : ndarray of shape (n_features,), dtype=bool
        Whether its bins have no order.
    n_values : ndarray of shape (n_features,)
        The number of its distinct values; NaN counts as one.
    values : ndarray of shape (n_bins, 3)
        The minimum, maximum and mean of the values in each bin.
    """

    offsets: np.ndarray
    is_categorical: np.ndarray
    n_values: np.ndarray
    values: np.ndarray


@inline_methods
class DenseBins(NamedTuple):
    """The bin of each value, in ``codes`` of shape (n_samples, n_features)."""

    codes: np.ndarray

    def get_bin(self, offsets: np.ndarray, sample_idx: int, feature_idx: int) -> int:
        """Return the bin of one value."""
        return self.codes[unsigned(sample_idx), unsigned(feature_idx)]

    def add_sample(self, sample_idx: int, pair: complex, histogram: np.ndarray) -> None:
        """Add a sample's statistics to the bins of its stored values."""
        codes = self.codes[unsigned(sample_idx)]
        for feature_idx in range(len(codes)):
            histogram[codes[feature_idx]] += pair

    def add_omitted_values(
        self, offsets: np.ndarray, total: complex, histogram: np.ndarray
    ) -> None:
        """Complete a histogram of samples whose statistics sum to ``total``."""


@inline_methods
class SparseBins(NamedTuple):
    """The bins of the non-zero values in CSR order, with the methods of `DenseBins`.

    ``zero_bins`` has the bin of 0 for each feature.
    """

    codes: np.ndarray
    indptr: np.ndarray
    zero_bins: np.ndarray

    def get_bin(self, offsets: np.ndarray, sample_idx: int, feature_idx: int) -> int:
        position, end = self.indptr[unsigned(sample_idx)], offsets[feature_idx + 1]
        size = self.indptr[unsigned(sample_idx + 1)] - position
        while size > 1:  # Branch-free binary search for the last code < end.
            half = size >> 1
            position += select_branchless(self.codes[position + half] < end, half, 0)
            size -= half
        is_stored = size > 0 and offsets[feature_idx] <= self.codes[position] < end
        return self.codes[position] if is_stored else self.zero_bins[feature_idx]

    def add_sample(self, sample_idx: int, pair: complex, histogram: np.ndarray) -> None:
        for position in range(self.indptr[sample_idx], self.indptr[sample_idx + 1]):
            histogram[self.codes[unsigned(position)]] += pair

    def add_omitted_values(
        self, offsets: np.ndarray, total: complex, histogram: np.ndarray
    ) -> None:
        for feature_idx in range(len(self.zero_bins)):
            remainder = total
            for bin_idx in range(offsets[feature_idx], offsets[feature_idx + 1]):
                remainder -= histogram[unsigned(bin_idx)]
            histogram[self.zero_bins[feature_idx]] += remainder


type Bins = DenseBins | SparseBins


def bin_features(dataset: IndexedDataset, weight: np.ndarray) -> tuple[BinLayout, Bins]:
    """Bin the training samples, at quantiles under ``weight``."""
    matrix, rows = dataset.matrix, dataset.sample_indices
    if isinstance(matrix, SparseMatrix):
        return _bin_sparse_features(dataset, weight)
    max_bins = (
        np.where(dataset.n_categories, dataset.n_categories, MAX_BINS) + 1
    ).sum()
    dtype = np.uint16 if max_bins < 2**16 else np.uint32
    codes, layouts, offset = np.empty((dataset.n_features, len(rows)), dtype), [], 0
    for feature_idx, n_categories in enumerate(dataset.n_categories.tolist()):
        values = get_feature_values(matrix, feature_idx, rows)
        if n_categories:
            local_codes = np.fmin(values, n_categories).astype(np.intp)
            bin_values = (
                np.append(np.arange(n_categories), np.nan).repeat(3).reshape(-1, 3)
            )
            codes[feature_idx] = local_codes + offset
            layouts.append((np.count_nonzero(np.bincount(local_codes)), bin_values))
        else:
            order = values.argsort()
            layout, sorted_codes = _bin_segments(
                values[order], weight[order], np.array([0, len(rows)])
            )
            codes[feature_idx, order] = sorted_codes + offset
            layouts.append((layout.n_values[0], layout.values))
        offset += len(layouts[-1][1])
    n_values, bin_values = zip(*layouts, strict=True)
    offsets = np.cumsum([0, *map(len, bin_values)])
    layout = BinLayout(
        offsets, dataset.n_categories > 0, np.array(n_values), np.vstack(bin_values)
    )
    return layout, DenseBins(np.ascontiguousarray(codes.T))


def _bin_sparse_features(
    dataset: IndexedDataset, weight: np.ndarray
) -> tuple[BinLayout, SparseBins]:
    csr, n_features = dataset.encoded[dataset.sample_indices], dataset.n_features
    csr.eliminate_zeros()
    stored_weight = weight.repeat(np.diff(csr.indptr))
    # One more entry stands for all the zeros of each feature.
    has_zeros = np.bincount(csr.indices, minlength=n_features) < len(weight)
    zero_weight = weight.sum() - np.bincount(csr.indices, stored_weight, n_features)
    features = np.append(csr.indices, np.flatnonzero(has_zeros))
    values = np.pad(csr.data, (0, int(has_zeros.sum())))
    order = np.lexsort((values, features))
    layout, sorted_codes = _bin_segments(
        values[order],
        np.append(stored_weight, zero_weight[has_zeros])[order],
        np.append(0, np.bincount(features, minlength=n_features).cumsum()),
    )
    codes, zero_bins = (
        np.empty_like(sorted_codes),
        layout.offsets[:-1].astype(np.uint32),
    )
    codes[order] = sorted_codes
    zero_bins[has_zeros] = codes[csr.nnz :]
    return layout, SparseBins(codes[: csr.nnz], csr.indptr.astype(np.int64), zero_bins)


def _bin_segments(
    values: np.ndarray, weight: np.ndarray, starts: np.ndarray
) -> tuple[BinLayout, np.ndarray]:
    """Bin the consecutive, sorted values of numeric features."""
    n_features = len(starts) - 1
    capacity = np.minimum(np.diff(starts), MAX_BINS).sum() + n_features
    layout = BinLayout(
        np.zeros(n_features + 1, np.int64),
        np.zeros(n_features, bool),
        np.zeros(n_features, np.int64),
        np.full((capacity, 3), np.nan),
    )
    # The bins narrow toward both ends, where rare subgroups lie.
    quantiles = (1 - np.cos(np.pi * np.arange(1, MAX_BINS) / (MAX_BINS - 0.1))) / 2
    codes = np.empty(len(values), np.uint32)
    _assign_bins(values, weight, starts, quantiles, layout, codes)
    return layout._replace(values=layout.values[: layout.offsets[-1]]), codes


@kernel
def _assign_bins(
    values: np.ndarray,
    weight: np.ndarray,
    starts: np.ndarray,
    quantiles: np.ndarray,
    layout: BinLayout,
    codes: np.ndarray,
) -> None:
    """Fill ``layout``, and write the bin of each of ``values`` to ``codes``.

    A feature with few distinct values has a bin for each. Otherwise a new bin starts
    at a value whose middle rank has passed one of ``quantiles``.
    """
    for feature_idx in range(len(starts) - 1):
        start, stop, end = (
            starts[feature_idx],
            starts[feature_idx],
            starts[feature_idx + 1],
        )
        total_weight, n_values = 0.0, 0
        while stop < end and not np.isnan(values[stop]):
            n_values += stop == start or values[stop] != values[stop - 1]
            total_weight += weight[stop]
            stop += 1
        max_run_weight, total_weight, run_weight = (
            _MAX_VALUE_FRACTION * total_weight,
            0.0,
            0.0,
        )
        for i in range(start, stop):
            run_weight += weight[i]
            if i + 1 == stop or values[i + 1] != values[i]:
                total_weight, run_weight = (
                    total_weight + min(run_weight, max_run_weight),
                    0.0,
                )
        bin_idx, n_passed = signed(layout.offsets[feature_idx]) - 1, 0
        position, lower_weight, bin_weight = start, 0.0, 0.0
        while position < stop:
            value, run_stop, run_weight = values[position], position, 0.0
            while run_stop < stop and values[run_stop] == value:
                run_weight += weight[run_stop]
                run_stop += 1
            is_new = position == start or n_values <= len(quantiles) + 1
            rank_weight = min(run_weight, max_run_weight)
            middle = lower_weight + rank_weight / 2
            while (
                n_passed < len(quantiles)
                and middle > quantiles[n_passed] * total_weight
            ):
                n_passed, is_new = n_passed + 1, True
            if is_new:
                bin_idx, bin_weight = bin_idx + 1, 0.0
                layout.values[bin_idx, MIN] = layout.values[bin_idx, MEAN] = value
            lower_weight, bin_weight = (
                lower_weight + rank_weight,
                bin_weight + run_weight,
            )
            row = layout.values[bin_idx]
            if not is_new:
                fraction = run_weight / bin_weight
                row[MEAN] = (1 - fraction) * row[MEAN] + fraction * value
            row[MAX] = value
            for i in range(position, run_stop):
                codes[i] = bin_idx
            position = run_stop
        for i in range(stop, end):
            codes[i] = bin_idx + 1
        layout.offsets[feature_idx + 1] = bin_idx + 2
        layout.n_values[feature_idx] = n_values + (stop < end)
