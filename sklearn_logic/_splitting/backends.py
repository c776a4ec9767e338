"""One interface to the search and the partition of dense and of sparse data."""

from typing import NamedTuple, Protocol

import numpy as np

from sklearn_logic._data.dense_index import SORTED, DenseIndex
from sklearn_logic._data.sparse_index import SparseIndex
from sklearn_logic._model.splits import Splits
from sklearn_logic._splitting.branch_assignment import assign_by_bin, assign_by_position
from sklearn_logic._splitting.feature_views import SortedFeatureView
from sklearn_logic._splitting.fractional import copy_entries
from sklearn_logic._splitting.histogram import HistogramWorkspace
from sklearn_logic._splitting.node_stats import init_node_state
from sklearn_logic._splitting.partition import (
    PartitionWorkspace,
    partition_entries,
    partition_sparse,
)
from sklearn_logic._splitting.records import Candidate, NodeSamples, SplitConstraints
from sklearn_logic._splitting.scan import Scanner
from sklearn_logic._splitting.search import (
    SearchTask,
    find_stored_values,
    search_dense,
    search_sparse,
)
from sklearn_logic._utils.bitset import has_member
from sklearn_logic._utils.jit import inline_methods, kernel
from sklearn_logic.criteria._accumulators.base import Accumulator


class Backend(Protocol):
    """A ``NamedTuple`` of an index and one thread's buffers, with compiled methods.

    ``record`` is a node, and ``active_features`` the bitset of its `SearchTask`.
    """

    def search_node(
        self, scanner: Scanner, accumulator: Accumulator, task: SearchTask
    ) -> int:
        """Run ``task``, and return the used length of ``task.splits.levels``."""

    def assign_found_branches(
        self,
        record: np.void,
        sample_indices: np.ndarray,
        candidate: Candidate,
        branches: np.ndarray,
    ) -> bool:
        """Apply a result of `search_node`; return whether a sample has no branch."""

    def copy_index(
        self,
        record: np.void,
        active_features: np.ndarray,
        copy_offsets: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        """Index the copies of a node's samples that lie from ``start`` to ``stop``."""

    def partition_index(
        self,
        record: np.void,
        active_features: np.ndarray,
        n_branches: int,
        workspace: PartitionWorkspace,
    ) -> int:
        """Follow `partition_samples`; return the ``nnz_stop`` of the first child."""


@inline_methods
class DenseBackend(NamedTuple):
    """The `Backend` of dense data. It skips the features that are not active."""

    dense_index: DenseIndex
    workspace: HistogramWorkspace

    def search_node(
        self, scanner: Scanner, accumulator: Accumulator, task: SearchTask
    ) -> int:
        return search_dense(
            scanner, accumulator, self.dense_index, self.workspace, task
        )

    def assign_found_branches(
        self,
        record: np.void,
        sample_indices: np.ndarray,
        candidate: Candidate,
        branches: np.ndarray,
    ) -> bool:
        index, split = self.dense_index, candidate.split
        if index.storage_type[split["feature_idx"]] != SORTED:
            return assign_by_bin(candidate, index, sample_indices, branches)
        storage_idx = index.storage_idx[split["feature_idx"]]
        entries = index.entries[storage_idx, record["start"] : record["stop"]]
        view, position = (
            SortedFeatureView(entries, sample_indices),
            candidate.info["position"],
        )
        return assign_by_position(view, position, split["missing"], branches)

    def copy_index(
        self,
        record: np.void,
        active_features: np.ndarray,
        copy_offsets: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for storage_idx in range(len(self.dense_index.entries)):
            if has_member(
                active_features, self.dense_index.sorted_features[storage_idx]
            ):
                entries = self.dense_index.entries[storage_idx]
                node_entries = entries[record["start"] : record["stop"]]
                copy_entries(node_entries, copy_offsets, entries[start:stop])

    def partition_index(
        self,
        record: np.void,
        active_features: np.ndarray,
        n_branches: int,
        workspace: PartitionWorkspace,
    ) -> int:
        index, start, stop = self.dense_index, record["start"], record["stop"]
        for storage_idx in range(len(index.entries)):
            if has_member(active_features, index.sorted_features[storage_idx]):
                entries = index.entries[storage_idx, start:stop]
                partition_entries(entries, n_branches, workspace)
        return 0


@inline_methods
class SparseBackend(NamedTuple):
    """The `Backend` of sparse data, whose splits are binary and assign every sample."""

    sparse_index: SparseIndex
    buffer: SparseIndex

    def search_node(
        self, scanner: Scanner, accumulator: Accumulator, task: SearchTask
    ) -> int:
        search_sparse(scanner, accumulator, self.sparse_index, task)
        return 0

    def assign_found_branches(
        self,
        record: np.void,
        sample_indices: np.ndarray,
        candidate: Candidate,
        branches: np.ndarray,
    ) -> bool:
        split, position = candidate.split, candidate.info["position"]
        stored, zero_step, _ = find_stored_values(
            self.sparse_index,
            split["feature_idx"],
            record["nnz_start"],
            record["nnz_stop"],
            sample_indices,
        )
        for i in range(len(sample_indices)):
            branches[i] = zero_step >= position
        if zero_step < position:
            position -= 1
        return assign_by_position(stored, position, split["missing"], branches)

    def copy_index(
        self,
        record: np.void,
        active_features: np.ndarray,
        copy_offsets: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        pass

    def partition_index(
        self,
        record: np.void,
        active_features: np.ndarray,
        n_branches: int,
        workspace: PartitionWorkspace,
    ) -> int:
        entries, keys = self.sparse_index
        start, stop = record["nnz_start"], record["nnz_stop"]
        stored = SparseIndex(entries[start:stop], keys[start:stop])
        return start + partition_sparse(stored, workspace.destinations, self.buffer)


@kernel
def search_nodes(
    scanner: Scanner,
    accumulator: Accumulator,
    backend: Backend,
    node_samples: NodeSamples,
    nodes: np.ndarray,
    constraints: SplitConstraints,
    feature_indices: np.ndarray,
    empty_bitset: np.ndarray,
    splits: Splits,
    split_info: np.ndarray,
) -> int:
    """Find the best split of each node, or of each node and feature.

    ``feature_indices`` has shape (n_nodes, k) or (1, k), with ascending rows. The
    length of the outputs ``splits`` and ``split_info``, n_nodes or n_nodes * k,
    selects the mode. Return the used length of ``splits.levels``.
    """
    splits_per_node, n_categories = len(split_info) // len(nodes), 0
    for node_idx in range(len(nodes)):
        node, sample_indices = init_node_state(
            accumulator, node_samples, nodes, node_idx
        )
        start, stop = node_idx * splits_per_node, (node_idx + 1) * splits_per_node
        task = SearchTask(
            node,
            nodes[node_idx],
            sample_indices,
            constraints,
            feature_indices[node_idx if len(feature_indices) > 1 else 0],
            empty_bitset,
            Splits(splits.tests[start:stop], splits.levels),
            split_info[start:stop],
            n_categories,
        )
        n_categories = backend.search_node(scanner, accumulator, task)
    return n_categories
