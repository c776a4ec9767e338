"""Index dense features: presort each one, or bin it if it has few distinct values.

A *sorted* feature is an array of uint32 *entries*, ascending by value with missing
values last. An entry packs ``local_idx``, the index of a sample within its node,
with two flags::

    entry = local_idx << FLAG_BITS | MISSING | NEW_VALUE

A *binned* feature stores the bin of each sample. There is one bin per distinct value
or category, in ascending order, and a last bin for missing values.

While the index is built, a *key* is a uint64 that sorts as its float value does.
"""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._utils.intrinsics import prefetch
from sklearn_logic._utils.jit import inline, kernel, signed, unsigned
from sklearn_logic._utils.parallel import ThreadPool

NEW_VALUE = 1  # The value differs from that of the previous entry.
MISSING = 2  # The value is NaN.
FLAG_BITS = 2
MAX_SAMPLES = 2 ** (32 - FLAG_BITS)

# The values of DenseIndex.storage_type.
SORTED, BINNED, CATEGORICAL_BINS = range(3)

_MAX_BINS = 256
_MAX_HISTOGRAM_SIZE = 2**26  # Of the numeric features: bins times classes.
_MAX_SAMPLES_IN_CACHE = 50_000
_MIN_SAMPLES_PER_BIN = 16
_ENTRY_PREFETCH_DISTANCE = 48
_ROW_PREFETCH_DISTANCE = 16
_TILE_SIZE = 512
_HASH_BITS = 10
_MIN_FEATURES_PER_PASS = 8  # One cache line of a row-major table.
_NAN_KEY = np.uint64(2**64 - 1)
_SIGN_BIT = np.uint64(2**63)


class DenseIndex(NamedTuple):
    """The presorted and binned features of a dense matrix.

    Attributes
    ----------
    storage_type : ndarray of shape (n_features,)
        ``SORTED``, ``BINNED`` or ``CATEGORICAL_BINS``.
    storage_idx : ndarray of shape (n_features,)
        The row of the feature in ``entries``, or its column in ``X_binned``.
    sorted_features : ndarray of shape (n_sorted_features,)
        The feature of each row of ``entries``.
    entries : ndarray of shape (n_sorted_features, n_entries)
        One contiguous segment per node, sorted by feature value.
    X_binned : ndarray of shape (n_samples, n_binned_features)
        The bin of each sample, among the bins of all features.
    bin_offsets : ndarray of shape (n_binned_features + 1,)
        The start of each feature's bins among all bins.
    bin_sample_idx : ndarray of shape (n_bins,)
        A sample with the value of each bin; 0 for an empty bin.
    """

    storage_type: np.ndarray
    storage_idx: np.ndarray
    sorted_features: np.ndarray
    entries: np.ndarray
    X_binned: np.ndarray
    bin_offsets: np.ndarray
    bin_sample_idx: np.ndarray

    @property
    def n_bins(self) -> int:
        """The total number of bins of all features."""
        return len(self.bin_sample_idx)


EMPTY_INDEX = DenseIndex(
    storage_type=np.empty(0, np.int8),
    storage_idx=np.empty(0, np.int64),
    sorted_features=np.empty(0, np.int64),
    entries=np.empty((0, 0), np.uint32),
    X_binned=np.empty((0, 0), np.uint16),
    bin_offsets=np.zeros(1, np.int64),
    bin_sample_idx=np.empty(0, np.int32),
)


@inline
def prefetch_entry(array: np.ndarray, entries: np.ndarray, position: int) -> None:
    """Prefetch the row of ``array`` for an entry some way after ``position``.

    ``array`` is indexed by ``local_idx``. Nodes that fit in the cache are skipped.
    """
    if len(entries) > _MAX_SAMPLES_IN_CACHE:
        upcoming_entry = entries[
            unsigned(min(position + _ENTRY_PREFETCH_DISTANCE, len(entries) - 1))
        ]
        prefetch(array, upcoming_entry >> FLAG_BITS)


def build_dense_index(
    matrix: Matrix,
    sample_indices: np.ndarray,
    n_categories: np.ndarray,
    thread_pool: ThreadPool,
    n_values: int = 1,
) -> DenseIndex:
    """Build the index of a root node.

    Parameters
    ----------
    matrix : DenseMatrix
        The encoded X.
    sample_indices : ndarray of shape (n_samples,)
        The row of ``matrix`` for each ``local_idx``.
    n_categories : ndarray of shape (n_features,)
        The number of categories of each feature; 0 for a numeric feature.
    thread_pool : ThreadPool
        The threads that index blocks of features.
    n_values : int, default=1
        The number of classes or outputs, which a histogram holds for each bin.
    """
    n_samples, n_features = len(sample_indices), len(n_categories)
    entries = np.empty((n_features, n_samples), np.uint32)
    n_bins = np.zeros(n_features, np.int64)
    max_bins = min(
        _MAX_BINS,
        n_samples // _MIN_SAMPLES_PER_BIN,  # Few samples are faster to search sorted.
        _MAX_HISTOGRAM_SIZE // (n_features * n_values),
    )

    def index_block(block: slice) -> None:
        # Read at least 2**15 values per pass, but buffer only about 2**24 keys.
        batch_size = min(
            max(_MIN_FEATURES_PER_PASS, 2**15 // n_samples), 2**24 // n_samples + 1
        )
        keys = np.empty(
            (min(batch_size, block.stop - block.start), n_samples), np.uint64
        )
        packed = np.empty_like(keys)
        for start in range(block.start, block.stop, batch_size):
            batch = slice(start, min(start + batch_size, block.stop))
            batch_keys = keys[: batch.stop - start]
            _read_values(matrix, sample_indices, start, batch_keys.view(np.float64))
            _bin_features(
                batch_keys,
                n_categories[batch],
                max_bins,
                np.empty((2**_HASH_BITS + max_bins + 1, 2), np.uint64),
                entries[batch],
                n_bins[batch],
            )
            _sort_features(batch_keys, n_bins[batch], packed, entries[batch])

    thread_pool.map_blocks(index_block, n_features, entries.size, relative_cost=4)
    return _assemble_index(entries, n_bins, n_categories)


def _sort_features(
    keys: np.ndarray, n_bins: np.ndarray, packed: np.ndarray, entries: np.ndarray
) -> None:
    """Write the entries of the features with ``n_bins == 0``.

    NumPy sorts integers several times faster than it argsorts, so ``local_idx``
    replaces the low bits of each key. Where distinct keys differ only in those bits,
    which is rare, an argsort of the tied keys repairs the order.
    """
    feature_indices = (n_bins == 0).nonzero()[0]
    if not len(feature_indices):
        return
    packed = packed[: len(feature_indices)]
    index_mask = np.uint64(2 ** keys.shape[1].bit_length() - 1)
    _pack_keys(keys, feature_indices, index_mask, packed)
    packed.sort()
    n_completed = 0
    while (
        n_completed := _unpack_entries(
            keys, feature_indices, index_mask, packed, n_completed, entries
        )
    ) < len(feature_indices):
        packed_keys = packed[n_completed]
        tie_starts = np.flatnonzero((packed_keys[1:] ^ packed_keys[:-1]) <= index_mask)
        tie_positions = np.union1d(tie_starts, tie_starts + 1)
        order = np.argsort(
            keys[feature_indices[n_completed], packed_keys[tie_positions] & index_mask],
            kind="stable",
        )
        packed_keys[tie_positions] = packed_keys[tie_positions[order]]


def _assemble_index(
    entries: np.ndarray, n_bins: np.ndarray, n_categories: np.ndarray
) -> DenseIndex:
    """Move the binned features from ``entries`` to ``X_binned``, and compact it."""
    binned_features = n_bins.nonzero()[0]
    bin_offsets = np.zeros(len(binned_features) + 1, np.int64)
    np.add.accumulate(n_bins[binned_features], out=bin_offsets[1:])
    bin_dtype = np.uint16 if bin_offsets[-1] <= 2**16 else np.uint32
    index = DenseIndex(
        storage_type=np.empty(len(n_bins), np.int8),
        storage_idx=np.empty(len(n_bins), np.int64),
        sorted_features=(n_bins == 0).nonzero()[0],
        entries=entries[: len(n_bins) - len(binned_features)],
        X_binned=np.empty((entries.shape[1], len(binned_features)), bin_dtype),
        bin_offsets=bin_offsets,
        bin_sample_idx=np.zeros(bin_offsets[-1], np.int32),
    )
    _fill_index(entries, binned_features, n_bins, n_categories, index)
    return index


@kernel
def _read_values(
    matrix: Matrix, sample_indices: np.ndarray, first_feature_idx: int, out: np.ndarray
) -> None:
    """Copy consecutive features to ``out``, of shape (n_features, n_samples)."""
    for local_idx in range(len(sample_indices)):
        matrix.prefetch_value(
            sample_indices[
                min(local_idx + _ROW_PREFETCH_DISTANCE, len(sample_indices) - 1)
            ],
            first_feature_idx,
        )
        for i in range(len(out)):
            # Adding zero turns -0.0 into 0.0.
            out[i, local_idx] = (
                matrix.get_value(sample_indices[local_idx], first_feature_idx + i) + 0.0
            )


@inline
def _convert_to_key(bits: np.uint64) -> np.uint64:
    """Map the bits of a float64 to a uint64 of the same rank, with NaN last."""
    if bits & ~_SIGN_BIT > np.uint64(0x7FF << 52):
        return _NAN_KEY
    return bits ^ (np.uint64(np.int64(bits) >> 63) | _SIGN_BIT)


@kernel
def _bin_features(
    keys: np.ndarray,
    n_categories: np.ndarray,
    max_bins: int,
    workspace: np.ndarray,
    codes: np.ndarray,
    n_bins: np.ndarray,
) -> None:
    """Bin the categorical features, and the numeric ones with few values.

    ``keys`` and ``codes`` have shape (n_features, n_samples). On input ``keys`` holds
    the bits of floats; those of numeric features are converted to keys in place.
    ``n_bins``, of shape (n_features,), is set to 0 where a feature must be sorted.
    """
    for feature_idx in range(len(keys)):
        feature_keys, missing_bin = keys[feature_idx], n_categories[feature_idx]
        if missing_bin:
            values = feature_keys.view(np.float64)
            for local_idx in range(len(feature_keys)):
                value = values[local_idx]
                codes[feature_idx, local_idx] = (
                    int(value) if value >= 0 else missing_bin
                )
            n_bins[feature_idx] = missing_bin + 1
        else:
            for local_idx in range(len(feature_keys)):
                feature_keys[local_idx] = _convert_to_key(feature_keys[local_idx])
            n_bins[feature_idx] = _bin_values(
                feature_keys, max_bins, workspace, codes[feature_idx]
            )


@inline
def _bin_values(
    keys: np.ndarray, max_bins: int, workspace: np.ndarray, codes: np.ndarray
) -> int:
    """Write the dense rank of each key to ``codes``; both have shape (n_samples,).

    Return the number of bins, including that for missing values, or 0 if there are
    over ``max_bins`` distinct keys. ``workspace`` holds a linear-probing hash table
    with rows (key, rank), followed by the distinct keys with rows (key, bucket).
    """
    table_size = 2**_HASH_BITS
    table, distinct = workspace[:table_size], workspace[table_size:]
    for bucket in range(table_size):
        table[bucket, 0] = 0  # No key is zero.
    n_distinct = 0
    for local_idx in range(len(keys)):
        key = keys[local_idx]
        key_hash = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        bucket = signed(key_hash >> np.uint64(64 - _HASH_BITS))
        while table[bucket, 0] != key:
            if table[bucket, 0] != 0:
                bucket = (bucket + 1) & (table_size - 1)
            elif n_distinct == max_bins:
                return 0
            else:
                table[bucket, 0] = distinct[n_distinct, 0] = key
                distinct[n_distinct, 1] = bucket
                n_distinct += 1
        codes[local_idx] = bucket
    n_values = 0
    for i in range(n_distinct):
        rank = 0
        for j in range(n_distinct):
            rank += distinct[j, 0] < distinct[i, 0]
        table[distinct[i, 1], 1] = rank
        n_values += distinct[i, 0] != _NAN_KEY
    for local_idx in range(len(keys)):
        codes[local_idx] = table[codes[local_idx], 1]
    return n_values + 1


@kernel
def _pack_keys(
    keys: np.ndarray,
    feature_indices: np.ndarray,
    index_mask: np.uint64,
    packed: np.ndarray,
) -> None:
    """Copy ``keys[feature_indices]`` to ``packed``, with ``local_idx`` in the low bits.

    ``packed`` has shape (len(feature_indices), n_samples).
    """
    for feature_pos in range(len(feature_indices)):
        feature_keys, packed_keys = (
            keys[feature_indices[feature_pos]],
            packed[feature_pos],
        )
        for local_idx in range(len(feature_keys)):
            packed_keys[local_idx] = (
                feature_keys[local_idx] & ~index_mask
            ) | np.uint64(local_idx)


@kernel
def _unpack_entries(
    keys: np.ndarray,
    feature_indices: np.ndarray,
    index_mask: np.uint64,
    packed: np.ndarray,
    start: int,
    entries: np.ndarray,
) -> int:
    """Convert the sorted rows ``packed[start:]`` to entries.

    ``keys`` and ``entries`` have shape (n_features, n_samples). Return the position
    of the first row of ``packed`` whose full keys are out of order, or else
    ``len(feature_indices)``.
    """
    for feature_pos in range(start, len(feature_indices)):
        feature_keys, packed_keys, feature_entries = (
            keys[feature_indices[feature_pos]],
            packed[feature_pos],
            entries[feature_indices[feature_pos]],
        )
        previous_word = ~packed_keys[0]
        for position in range(len(packed_keys)):
            word = packed_keys[position]
            local_idx = word & index_mask
            flags = NEW_VALUE  # Flags are branch-free, since ties are unpredictable.
            if word ^ previous_word <= index_mask:
                if feature_keys[local_idx] < feature_keys[previous_word & index_mask]:
                    return feature_pos
                flags = NEW_VALUE * (
                    feature_keys[local_idx] != feature_keys[previous_word & index_mask]
                )
            flags |= MISSING * (word | index_mask == _NAN_KEY)
            feature_entries[position] = np.int64(local_idx) << FLAG_BITS | flags
            previous_word = word
    return len(feature_indices)


@kernel
def _fill_index(
    entries: np.ndarray,
    binned_features: np.ndarray,
    n_bins: np.ndarray,
    n_categories: np.ndarray,
    index: DenseIndex,
) -> None:
    """Fill ``index`` from ``entries``, of shape (n_features, n_samples).

    On input, the rows ``binned_features`` hold bins. They are transposed into
    ``index.X_binned``, and then overwritten by the sorted rows, which move to the
    front: ``index.entries`` is a view of those first rows.
    """
    n_samples = entries.shape[1]
    for start in range(0, n_samples, _TILE_SIZE):  # In tiles, to stay in the cache.
        for storage_idx in range(len(binned_features)):
            tile_bins = entries[
                binned_features[storage_idx], start : start + _TILE_SIZE
            ]
            tile_out, bin_offset = (
                index.X_binned[start:],
                index.bin_offsets[storage_idx],
            )
            for i in range(len(tile_bins)):
                bin_idx = unsigned(bin_offset + tile_bins[i])
                tile_out[i, storage_idx] = bin_idx
                index.bin_sample_idx[bin_idx] = start + i
    n_sorted = 0
    for feature_idx in range(len(n_bins)):
        if n_bins[feature_idx]:
            index.storage_type[feature_idx] = (
                CATEGORICAL_BINS if n_categories[feature_idx] else BINNED
            )
            index.storage_idx[feature_idx] = feature_idx - n_sorted
        else:
            index.storage_type[feature_idx], index.storage_idx[feature_idx] = (
                SORTED,
                n_sorted,
            )
            if n_sorted < feature_idx:
                for i in range(n_samples):
                    entries[n_sorted, i] = entries[feature_idx, i]
            n_sorted += 1
