"""Apply candidate splits to a copy of their node, and search the children."""

import threading
from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dense_index import DenseIndex
from sklearn_logic._data.sparse_index import SparseIndex
from sklearn_logic._model.splits import LEAF, SPLIT_DTYPE, Splits
from sklearn_logic._splitting.backends import Backend
from sklearn_logic._splitting.fractional import (
    MIN_SAMPLE_FRACTION,
    BranchedSamples,
    copy_samples,
)
from sklearn_logic._splitting.gain_ratio import select_by_gain_ratio
from sklearn_logic._splitting.node_stats import evaluate_node, make_node_state
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._splitting.partition import (
    PartitionWorkspace,
    make_partition_workspace,
    partition_samples,
)
from sklearn_logic._splitting.records import (
    SPLIT_INFO_DTYPE,
    Candidate,
    NodeSamples,
    SplitConstraints,
    make_roots,
)
from sklearn_logic._splitting.scan import BestThresholdScanner
from sklearn_logic._splitting.search import SearchTask
from sklearn_logic._utils.bitset import make_full_bitset
from sklearn_logic._utils.jit import inline, kernel
from sklearn_logic.criteria._accumulators.base import Accumulator


class _Parents(NamedTuple):
    """The nodes of the candidates, which stay unchanged.

    ``index_arrays`` holds the 2D arrays of their index, and ``feature_indices`` has
    shape (n_nodes, k) or (1, k). The other fields describe the training set.
    """

    nodes: np.ndarray
    node_samples: NodeSamples
    index_arrays: tuple[np.ndarray, ...]
    is_sparse: bool
    feature_indices: np.ndarray
    constraints: SplitConstraints
    y: np.ndarray
    is_classification: bool
    full_weights: np.ndarray


class _Buffers(NamedTuple):
    """One thread's copy of a node, and the outputs of the search of one child."""

    nodes: np.ndarray  # The copy, and then each of its children in turn.
    node_samples: NodeSamples
    index_arrays: tuple[np.ndarray, ...]
    all_features: np.ndarray
    workspace: PartitionWorkspace
    value: np.ndarray
    splits: Splits
    split_info: np.ndarray


class ChildLossEvaluator:
    """Computes the weighted impurity of children after their own best splits.

    Parameters
    ----------
    parents : OpenNodes
        The nodes to split.
    feature_indices : ndarray of shape (n_nodes, k) or (1, k)
        The features on which to search their children, ascending.
    splits : Splits
        The candidates.
    split_info : ndarray of shape (n_candidates,)
        Their ``SPLIT_INFO_DTYPE`` records.
    """

    def __init__(
        self,
        parents: OpenNodes,
        feature_indices: np.ndarray,
        splits: Splits,
        split_info: np.ndarray,
    ) -> None:
        context, nodes, node_samples, self._index = parents
        self._context, self._sizes = context, parents.sizes
        self._splits, self._split_info = splits, split_info
        self._parents = _Parents(
            nodes,
            node_samples,
            _get_index_arrays(self._index),
            isinstance(self._index, SparseIndex),
            np.ascontiguousarray(feature_indices),
            context.constraints,
            context.y,
            context.samples.targets.is_classification,
            context.samples.weight,
        )
        self._buffers: dict[int, tuple[Accumulator, Backend, _Buffers]] = {}

    def evaluate(self, records: np.ndarray, indices: np.ndarray) -> None:
        """Fill in the ``CANDIDATE_DTYPE`` records of the candidates at ``indices``.

        The right loss is the sum over all children but the first.
        """

        def evaluate_block(block: slice) -> None:
            thread_id = threading.get_ident()
            if thread_id not in self._buffers:
                self._buffers[thread_id] = self._allocate_buffers()
            _evaluate_candidates(
                *self._buffers[thread_id],
                self._parents,
                self._splits,
                self._split_info,
                records,
                indices[block],
            )

        n_samples = int(self._sizes[records["node_idx"][indices]].sum())
        cost = n_samples * self._context.cost_per_sample
        self._context.thread_pool.map_blocks(evaluate_block, len(indices), cost)

    def _allocate_buffers(self) -> tuple[Accumulator, Backend, _Buffers]:
        context, index, nodes = self._context, self._index, self._parents.nodes
        capacity = int(self._sizes.max())
        max_branches = int(self._splits.tests["n_branches"].max())
        if context.constraints.distribute:  # Fractional samples follow the copy.
            capacity *= 1 + min(max_branches, round(1 / MIN_SAMPLE_FRACTION))
        if isinstance(index, SparseIndex):
            max_nnz = (nodes["nnz_stop"] - nodes["nnz_start"]).max()
            index = SparseIndex(*(np.empty(max_nnz, array.dtype) for array in index))
        else:
            entries = np.empty((len(index.entries), capacity), index.entries.dtype)
            index = index._replace(entries=entries)
        n_splits = 1
        if context.criterion.divides_by_split_entropy:
            n_splits = self._parents.feature_indices.shape[1]
        buffers = _Buffers(
            make_roots(1),
            NodeSamples(np.empty(capacity, np.uint32), np.empty(capacity)),
            _get_index_arrays(index),
            make_full_bitset(context.dataset.n_features),
            make_partition_workspace(capacity, max_branches),
            np.empty(context.criterion.count_node_values(context.samples.targets)),
            Splits(np.zeros(n_splits, SPLIT_DTYPE), np.empty(index.n_bins, np.int32)),
            np.zeros(n_splits, SPLIT_INFO_DTYPE),
        )
        accumulator, _ = context.get_buffers()
        return accumulator, context.make_backend(index), buffers


def _get_index_arrays(index: DenseIndex | SparseIndex) -> tuple[np.ndarray, ...]:
    """Return 2D views of the arrays that a partition overwrites."""
    if isinstance(index, SparseIndex):
        return tuple(array[np.newaxis] for array in index)
    return (index.entries,)


@kernel
def _evaluate_candidates(
    accumulator: Accumulator,
    backend: Backend,
    buffers: _Buffers,
    parents: _Parents,
    splits: Splits,
    split_info: np.ndarray,
    records: np.ndarray,
    indices: np.ndarray,
) -> None:
    node, workspace = buffers.nodes[0], buffers.workspace
    for candidate_idx in indices:
        record, split = records[candidate_idx], splits.tests[candidate_idx]
        node_idx, n_branches = record["node_idx"], split["n_branches"]
        _copy_node(parents, node_idx, buffers)
        candidate = Candidate(split, split_info[candidate_idx], splits.levels)
        sample_indices = buffers.node_samples.sample_indices[: node["stop"]]
        if backend.assign_found_branches(
            node, sample_indices, candidate, workspace.branches
        ):
            _distribute_samples(backend, parents.full_weights, buffers, n_branches)
        start, nnz_stop = node["start"], node["nnz_stop"]
        samples = buffers.node_samples.get_range(start, node["stop"])
        partition_samples(samples, n_branches, workspace)
        node["nnz_stop"] = backend.partition_index(
            node, buffers.all_features, n_branches, workspace
        )
        for branch in range(n_branches):
            node["start"] = start + workspace.child_offsets[branch]
            node["stop"] = start + workspace.child_offsets[branch + 1]
            loss = _compute_loss(accumulator, backend, parents, node_idx, buffers)
            if branch:
                record["right_loss"] += loss
            else:
                record["left_loss"] = loss
            node["nnz_start"], node["nnz_stop"] = node["nnz_stop"], nnz_stop
        record["is_evaluated"] = True


@inline
def _copy_node(parents: _Parents, node_idx: int, buffers: _Buffers) -> None:
    """Copy a node's samples and index to the start of ``buffers``."""
    parent, node = parents.nodes[node_idx], buffers.nodes[0]
    start, stop = parent["start"], parent["stop"]
    node["start"], node["stop"] = 0, stop - start
    node["nnz_start"], node["nnz_stop"] = 0, parent["nnz_stop"] - parent["nnz_start"]
    node["penalty_scale"] = parent["penalty_scale"]
    sample_indices, weights = parents.node_samples.get_range(start, stop)
    _copy_array(sample_indices, buffers.node_samples.sample_indices)
    _copy_array(weights, buffers.node_samples.weight)
    if parents.is_sparse:
        start, stop = parent["nnz_start"], parent["nnz_stop"]
    for i in range(len(parents.index_arrays)):
        source, target = parents.index_arrays[i], buffers.index_arrays[i]
        for row in range(len(source)):
            _copy_array(source[row][start:stop], target[row])


@inline
def _copy_array(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inline
def _distribute_samples(
    backend: Backend, full_weights: np.ndarray, buffers: _Buffers, n_branches: int
) -> None:
    """Replace the copy of a node by fractional samples, which all have a branch."""
    node, node_samples = buffers.nodes[0], buffers.node_samples
    workspace, start = buffers.workspace, node["stop"]
    new_branches, copy_offsets = workspace.buffer.sample_indices, workspace.destinations
    unused = node_samples.get_range(start, len(node_samples.weight))
    n_copies = copy_samples(
        BranchedSamples(node_samples.get_range(0, start), workspace.branches),
        full_weights,
        MIN_SAMPLE_FRACTION,
        workspace.buffer.weight[:n_branches],
        copy_offsets,
        BranchedSamples(unused, new_branches),
    )
    stop = start + n_copies
    backend.copy_index(node, buffers.all_features, copy_offsets, start, stop)
    node["start"], node["stop"] = start, stop
    _copy_array(new_branches[:n_copies], workspace.branches)


@inline
def _compute_loss(
    accumulator: Accumulator,
    backend: Backend,
    parents: _Parents,
    node_idx: int,
    buffers: _Buffers,
) -> float:
    """Return the weighted impurity of the child in ``buffers``, minus its best gain."""
    child, feature_indices = buffers.nodes[0], parents.feature_indices
    samples = buffers.node_samples.get_range(child["start"], child["stop"])
    state = evaluate_node(
        accumulator, parents.y, parents.is_classification, samples, child, buffers.value
    )
    if child["weighted_impurity"] == 0:
        return 0.0
    task = SearchTask(
        make_node_state(accumulator, state, child, 0),
        child,
        samples.sample_indices,
        parents.constraints,
        feature_indices[node_idx if len(feature_indices) > 1 else 0],
        buffers.all_features[:0],
        buffers.splits,
        buffers.split_info,
        0,
    )
    backend.search_node(BestThresholdScanner(False), accumulator, task)
    splits, split_info, best_idx = buffers.splits.tests, buffers.split_info, 0
    if len(splits) > 1:
        best_idx = select_by_gain_ratio(splits, split_info, child["tolerance"])
    if splits[best_idx]["kind"] == LEAF:
        return child["weighted_impurity"]
    return child["weighted_impurity"] - max(split_info[best_idx]["penalized_gain"], 0.0)
