"""Find the best split of one node over its features, in dense or sparse data."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dense_index import CATEGORICAL_BINS, SORTED, DenseIndex
from sklearn_logic._data.matrix import Matrix
from sklearn_logic._data.sparse_index import SparseIndex
from sklearn_logic._data.thresholds import compute_threshold_inline
from sklearn_logic._model.splits import LEAF, THRESHOLD, Splits
from sklearn_logic._splitting.categorical import (
    count_orderings,
    order_bins,
    record_subset,
    search_multiway,
)
from sklearn_logic._splitting.feature_views import (
    BinnedFeatureView,
    SortedFeatureView,
    SparseFeatureView,
    get_sample_value,
)
from sklearn_logic._splitting.histogram import (
    HistogramWorkspace,
    build_histograms,
    find_nonempty_bins,
)
from sklearn_logic._splitting.node_stats import NodeState
from sklearn_logic._splitting.records import SplitConstraints
from sklearn_logic._splitting.scan import (
    ANY_POSITION,
    FeatureScanContext,
    Scanner,
    compute_selection_penalty,
)
from sklearn_logic._utils.arrays import bisect_left
from sklearn_logic._utils.bitset import remove_member
from sklearn_logic._utils.jit import inline, kernel, unsigned
from sklearn_logic.criteria._accumulators.base import FEATURES_PER_BATCH, Accumulator

# Nodes up to this size often have a perfect split, which ends their search, so their
# histograms are built one at a time.
_MAX_SMALL_NODE_SAMPLES = 3
_PREFETCH_DISTANCE = 8


class SearchTask(NamedTuple):
    """The search of one node, which the accumulator holds.

    Attributes
    ----------
    node : NodeState
        The state of the node.
    record : NODE_DTYPE record
        Its ranges and its impurity.
    sample_indices : ndarray of shape (n_node_samples,)
        Its samples.
    constraints : SplitConstraints
        The conditions that a valid split satisfies.
    feature_indices : ndarray of shape (k,)
        The features to search, ascending.
    active_features : ndarray of shape (n_words,) or (0,)
        A bitset, from which the search removes the features that it finds constant.
    splits : Splits
        The output: the best split if there is one record, or else the best split of
        each feature. Their categories are written from ``category_offset`` on.
    split_info : ndarray of shape (1,) or (k,)
        The gains of ``splits``.
    category_offset : int
        The first unused element of ``splits.levels``.
    """

    node: NodeState
    record: np.void
    sample_indices: np.ndarray
    constraints: SplitConstraints
    feature_indices: np.ndarray
    active_features: np.ndarray
    splits: Splits
    split_info: np.ndarray
    category_offset: int


@inline
def _clear_split(task: SearchTask, split_idx: int, category_offset: int) -> None:
    split = task.splits.tests[split_idx]
    split["kind"], split["n_branches"], split["n_categories"] = LEAF, 0, 0
    split["category_offset"] = category_offset
    task.split_info[split_idx]["penalized_gain"] = -np.inf


@inline
def search_dense(
    scanner: Scanner,
    accumulator: Accumulator,
    index: DenseIndex,
    workspace: HistogramWorkspace,
    task: SearchTask,
) -> int:
    """Search a node of dense data; return the used length of ``task.splits.levels``."""
    node, sample_indices, features = (
        task.node,
        task.sample_indices,
        task.feature_indices,
    )
    start, stop = task.record["start"], task.record["stop"]
    perfect_gain = task.record["weighted_impurity"] - node.tolerance
    split_idx, category_offset = 0, task.category_offset
    _clear_split(task, 0, category_offset)
    batch_stop = 0  # The histograms of features[:batch_stop] have been built.
    for feature_pos in range(len(features)):
        feature_idx = features[feature_pos]
        if len(task.split_info) > 1:
            category_offset += task.splits.tests[split_idx]["n_categories"]
            split_idx = feature_pos
            _clear_split(task, split_idx, category_offset)
        split, info = task.splits.tests[split_idx], task.split_info[split_idx]
        if feature_pos >= batch_stop and info["penalized_gain"] >= perfect_gain:
            break  # No histogram remains to be cleared.
        if index.storage_type[unsigned(feature_idx)] == SORTED:
            storage_idx = unsigned(index.storage_idx[unsigned(feature_idx)])
            entries = index.entries[storage_idx, start:stop]
            view = SortedFeatureView(entries, sample_indices)
            is_constant = view.is_constant()
            if not is_constant:
                n_values = view.count_values() if node.penalty_scale else 0
                penalty = compute_selection_penalty(node, n_values)
                scan = FeatureScanContext(
                    node, task.constraints, feature_idx, penalty, split, info
                )
                scanner.scan_feature(accumulator, view, scan, ANY_POSITION)
        else:
            if feature_pos >= batch_stop:
                is_small = len(sample_indices) <= _MAX_SMALL_NODE_SAMPLES
                batch_stop = feature_pos + (1 if is_small else FEATURES_PER_BATCH)
                batch = features[feature_pos:batch_stop]
                build_histograms(accumulator, index, sample_indices, batch, workspace)
            is_constant = _search_histogram(
                scanner,
                accumulator,
                index,
                sample_indices,
                node,
                task.constraints,
                feature_idx,
                split,
                info,
                task.splits.levels,
                workspace,
            )
        if is_constant and len(task.active_features):
            remove_member(task.active_features, feature_idx)
    return category_offset + task.splits.tests[split_idx]["n_categories"]


@inline
def _search_histogram(
    scanner: Scanner,
    accumulator: Accumulator,
    index: DenseIndex,
    sample_indices: np.ndarray,
    node: NodeState,
    constraints: SplitConstraints,
    feature_idx: int,
    split: np.void,
    split_info: np.void,
    categories: np.ndarray,
    workspace: HistogramWorkspace,
) -> bool:
    """Replace ``split`` if a feature's histogram has a better one, and clear its bins.

    Return whether the feature is constant.
    """
    storage_idx = index.storage_idx[feature_idx]
    is_categorical = index.storage_type[feature_idx] == CATEGORICAL_BINS
    first_bin = index.bin_offsets[storage_idx]
    missing_bin = index.bin_offsets[storage_idx + 1] - 1
    n_bins = find_nonempty_bins(
        accumulator, index, sample_indices, storage_idx, workspace
    )
    bins = workspace.nonempty_bins[:n_bins]
    if n_bins == 1:
        accumulator.clear_bin(node.state, bins[0])
        return True
    has_missing = bins[-1] == missing_bin
    # Missing values are an additional category, unless they are distributed.
    is_missing_category = has_missing and is_categorical and not constraints.distribute
    n_present = len(bins) - 1 if has_missing and not is_missing_category else len(bins)

    if is_categorical:  # One bit for each category after the first two.
        penalty = node.penalty_scale * np.log(2) * (n_present - 2)
    else:
        penalty = compute_selection_penalty(node, len(bins))
    scan = FeatureScanContext(
        node, constraints, feature_idx, penalty, split, split_info
    )

    n_orderings, is_exhaustive = 0, False
    if not is_categorical:
        n_orderings = 1
    elif n_present >= 2 and constraints.max_branches:
        view = BinnedFeatureView(bins, n_present, index.bin_sample_idx)
        search_multiway(accumulator, view, scan, first_bin, missing_bin, categories)
    elif n_present >= 2:
        n_orderings, is_exhaustive = count_orderings(
            accumulator, bins[:n_present], scan
        )

    # Both feature types share this call of the scanner, so that it is inlined once.
    for ordering_idx in range(n_orderings):
        ordered_bins, fixed_position = bins, ANY_POSITION
        if is_categorical:
            ordered_bins = workspace.ordered_bins[: len(bins)]
            ordered_bins[-1] = bins[-1]  # A distributed missing bin stays last.
            fixed_position = order_bins(
                accumulator,
                bins[:n_present],
                scan,
                ordering_idx,
                is_exhaustive,
                workspace,
            )
        view = BinnedFeatureView(ordered_bins, n_present, index.bin_sample_idx)
        has_improved = scanner.scan_feature(accumulator, view, scan, fixed_position)
        if has_improved and is_categorical:
            record_subset(
                ordered_bins[:n_present],
                scan,
                first_bin,
                missing_bin,
                is_missing_category,
                categories,
                workspace,
            )

    for bin_idx in bins:
        accumulator.clear_bin(node.state, bin_idx)
    return False


@inline
def search_sparse(
    scanner: Scanner, accumulator: Accumulator, index: SparseIndex, task: SearchTask
) -> None:
    """Search a node of sparse data, on the features that have stored values in it."""
    node, features = task.node, task.feature_indices
    for split_idx in range(len(task.split_info)):
        _clear_split(task, split_idx, 0)
    start, nnz_stop = task.record["nnz_start"], task.record["nnz_stop"]
    feature_pos = 0
    while start < nnz_stop:
        feature_pos = _search_exponential(
            features, index.keys[start] >> 1, feature_pos, len(features)
        )
        if feature_pos == len(features):
            break
        feature_idx = features[feature_pos]
        stored, zero_step, start = find_stored_values(
            index, feature_idx, start, nnz_stop, task.sample_indices
        )
        if len(stored.entries):
            view = SparseFeatureView(stored, zero_step, node.state)
            n_values = view.count_values() if node.penalty_scale else 0
            penalty = compute_selection_penalty(node, n_values)
            split_idx = feature_pos if len(task.split_info) > 1 else 0
            split, info = task.splits.tests[split_idx], task.split_info[split_idx]
            scan = FeatureScanContext(
                node, task.constraints, feature_idx, penalty, split, info
            )
            scanner.scan_feature(accumulator, view, scan, ANY_POSITION)


@inline
def find_stored_values(
    index: SparseIndex,
    feature_idx: int,
    start: int,
    stop: int,
    sample_indices: np.ndarray,
) -> tuple[SortedFeatureView, int, int]:
    """Find a feature in the part of a node's stored values from ``start`` to ``stop``.

    Return its entries, the ``zero_step`` of a `SparseFeatureView`, and their end.
    """
    start = _search_exponential(index.keys, 2 * feature_idx, start, stop)
    negative_stop = _search_exponential(index.keys, 2 * feature_idx + 1, start, stop)
    stop = _search_exponential(index.keys, 2 * feature_idx + 2, negative_stop, stop)
    n_samples = len(sample_indices)
    zero_step = negative_stop - start if stop - start < n_samples else n_samples + 1
    return SortedFeatureView(index.entries[start:stop], sample_indices), zero_step, stop


@inline
def _search_exponential(keys: np.ndarray, key: int, start: int, stop: int) -> int:
    """Like `bisect_left`, in time logarithmic in the distance from ``start``."""
    step = 1
    while start + step < stop and keys[start + step] < key:
        start, step = start + step, 2 * step
    return bisect_left(keys, key, start, min(start + step, stop))


@kernel
def set_thresholds(
    splits: np.ndarray,
    split_info: np.ndarray,
    matrix: Matrix,
    matrix_rows: np.ndarray,
    rounding: np.ndarray,
) -> None:
    """Set each threshold between the values of the two samples in ``split_info``.

    ``splits`` and ``split_info`` have shape (n_splits,), ``matrix_rows`` (n_samples,)
    and ``rounding`` (n_features,). A split that only separates missing values gets an
    infinite threshold.
    """
    for split_idx in range(len(splits)):
        prefetch_idx = min(split_idx + _PREFETCH_DISTANCE, len(splits) - 1)
        info, feature_idx = (
            split_info[prefetch_idx],
            splits[prefetch_idx]["feature_idx"],
        )
        for sample_idx in (info["low_sample_idx"], info["high_sample_idx"]):
            matrix.prefetch_value(matrix_rows[max(sample_idx, 0)], feature_idx)
        split, info = splits[split_idx], split_info[split_idx]
        if split["kind"] == THRESHOLD:
            feature_idx = split["feature_idx"]
            low = get_sample_value(
                matrix, matrix_rows, info["low_sample_idx"], feature_idx
            )
            high = get_sample_value(
                matrix, matrix_rows, info["high_sample_idx"], feature_idx
            )
            if np.isnan(high):
                split["threshold"] = np.inf
            else:
                split["threshold"] = compute_threshold_inline(
                    low, high, rounding[feature_idx]
                )
