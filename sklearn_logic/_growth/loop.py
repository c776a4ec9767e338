"""The compiled loop that evaluates, splits and partitions one open node at a time.

It changes nothing for a node until it knows that the arrays have the capacity. So when
it returns, the caller can enlarge them and call it again.
"""

from typing import NamedTuple

import numpy as np

from sklearn_logic._growth.monotonic import clip_value, narrow_bounds
from sklearn_logic._growth.node_table import NodeTable
from sklearn_logic._growth.split_sources import LoadedNode, SplitSource
from sklearn_logic._growth.stopping import (
    GrowthRules,
    is_within_budget,
    record_priority,
)
from sklearn_logic._model.splits import LEAF
from sklearn_logic._splitting.backends import Backend
from sklearn_logic._splitting.fractional import BranchedSamples, copy_samples
from sklearn_logic._splitting.node_stats import evaluate_node, make_node_state
from sklearn_logic._splitting.partition import PartitionWorkspace, partition_samples
from sklearn_logic._splitting.records import Candidate, NodeSamples
from sklearn_logic._utils.arrays import hash_uint64
from sklearn_logic._utils.jit import inline, kernel
from sklearn_logic.criteria._accumulators.base import Accumulator

COUNTERS_DTYPE = np.dtype(
    [
        ("n_nodes", "i8"),  # The used lengths of the node table.
        ("n_categories", "i8"),
        ("head", "i8"),  # The range of the open nodes in the queue.
        ("tail", "i8"),
        ("n_used_samples", "i8"),  # Copies of fractional samples go after these.
    ],
    align=True,
)

# Why the loop returned: it finished or did its share of work, or an array is full.
PAUSED, TABLE_FULL, QUEUE_FULL, SAMPLES_FULL = range(4)

_NODE_OVERHEAD = 8  # The fixed time of a node, in samples.


class GrowthData(NamedTuple):
    """What the loop reads of the training set.

    Attributes
    ----------
    y : ndarray of shape (n_samples, n_outputs)
        The targets.
    is_classification : bool
        Whether they are classes.
    monotonic_cst : ndarray of shape (n_features,) or (0,)
        As in `SplitConstraints`.
    full_weights : ndarray of shape (n_samples,)
        The weight of each sample at the root.
    min_fraction : float
        A smaller fraction of a sample that has no branch is dropped.
    """

    y: np.ndarray
    is_classification: bool
    monotonic_cst: np.ndarray
    full_weights: np.ndarray
    min_fraction: float


class GrowthState(NamedTuple):
    """The arrays that the loop writes.

    Attributes
    ----------
    counters : ndarray of shape (1,), dtype=COUNTERS_DTYPE
        How much of each array is in use.
    table : NodeTable
        The finished nodes. Its first row is the node ``first_node_idx``.
    first_node_idx : int
        The number of nodes in an earlier table.
    queue : ndarray of shape (capacity,), dtype=NODE_DTYPE
        The open nodes.
    active_features : ndarray of shape (capacity, n_words)
        For each, a bitset without the features that are known to be constant.
    top_priorities : ndarray
        The state of `is_within_budget`.
    node_samples : NodeSamples
        The samples of the open nodes.
    workspace : PartitionWorkspace
        The buffers of the partition.
    value_buffer : ndarray of shape (n_values,)
        The value of a child.
    """

    counters: np.ndarray
    table: NodeTable
    first_node_idx: int
    queue: np.ndarray
    active_features: np.ndarray
    top_priorities: np.ndarray
    node_samples: NodeSamples
    workspace: PartitionWorkspace
    value_buffer: np.ndarray


@kernel
def grow_nodes(
    source: SplitSource,
    accumulator: Accumulator,
    backend: Backend,
    data: GrowthData,
    rules: GrowthRules,
    state: GrowthState,
    is_depth_first: bool,
    max_nodes: int,
    max_work: int,
) -> tuple[int, int]:
    """Finish open nodes until the table has ``max_nodes``, or for ``max_work`` samples.

    Depth first, the next node is the last of the queue; otherwise, the first. Return
    why the loop stopped, and how many more elements a full array needs.
    """
    counters, table, workspace = state.counters[0], state.table, state.workspace
    while counters["head"] < counters["tail"] and max_work > 0:
        row = counters["n_nodes"]
        if row == max_nodes:
            break
        if row == len(table.nodes):
            return TABLE_FULL, 0
        position = counters["tail"] - 1 if is_depth_first else counters["head"]
        record, active_features = state.queue[position], state.active_features[position]
        samples = state.node_samples.get_range(record["start"], record["stop"])
        max_work -= len(samples.weight) + _NODE_OVERHEAD

        node_state = evaluate_node(
            accumulator,
            data.y,
            data.is_classification,
            samples,
            record,
            table.values[row],
        )
        table.write_leaf(row, record)
        is_searchable = rules.prepare_search(data.y, samples.sample_indices, record)
        node_idx = state.first_node_idx + row
        loaded = LoadedNode(
            make_node_state(accumulator, node_state, record, node_idx),
            record,
            samples.sample_indices,
            active_features,
            is_searchable,
        )
        split_idx = source.find_split(accumulator, backend, loaded)
        split, info = source.splits.tests[split_idx], source.split_info[split_idx]
        candidate, gain = Candidate(split, info, source.splits.levels), info["gain"]
        gain = np.inf if split["is_forced"] else gain
        priority = min(record["priority"], max(gain, 0.0))
        n_branches = 0
        if (
            split["kind"] != LEAF
            and rules.has_min_gain(record, gain)
            and is_within_budget(state.top_priorities, priority)
        ):
            n_branches = split["n_branches"]
            n_categories = counters["n_categories"] + split["n_categories"]
            if n_categories > len(table.splits.levels):
                return TABLE_FULL, split["n_categories"]
            if counters["tail"] + n_branches > len(state.queue):
                return QUEUE_FULL, n_branches
            if source.assign_branches(backend, loaded, candidate, workspace.branches):
                n_copies = _distribute_samples(backend, data, state, loaded, n_branches)
                if n_copies:
                    return SAMPLES_FULL, n_copies
            table.write_split(row, candidate, counters["n_categories"])
            counters["n_categories"] = n_categories
            record_priority(state.top_priorities, priority)

        counters["n_nodes"] += 1
        if is_depth_first:
            counters["tail"] -= 1
        else:
            counters["head"] += 1
        if n_branches:
            record["parent"], record["priority"] = node_idx, priority
            direction = 0
            if len(data.monotonic_cst):
                direction = data.monotonic_cst[split["feature_idx"]]
            nnz_middle = _partition_node(
                backend, data, rules, state, loaded, n_branches
            )
            midpoint = (
                _compute_midpoint(accumulator, state, record) if direction else 0.0
            )
            _push_children(
                state,
                position,
                n_branches,
                nnz_middle,
                direction,
                midpoint,
                is_depth_first,
            )
    return PAUSED, 0


@inline
def _distribute_samples(
    backend: Backend,
    data: GrowthData,
    state: GrowthState,
    loaded: LoadedNode,
    n_branches: int,
) -> int:
    """Move a node to the unused samples, with a branch for each of its copies.

    Return 0, or the number of copies if they do not fit.
    """
    record, workspace, counters = loaded.record, state.workspace, state.counters[0]
    start = counters["n_used_samples"]
    samples = state.node_samples.get_range(record["start"], record["stop"])
    unused = state.node_samples.get_range(start, len(state.node_samples.weight))
    new_branches, copy_offsets = workspace.buffer.sample_indices, workspace.destinations
    n_copies = copy_samples(
        BranchedSamples(samples, workspace.branches),
        data.full_weights,
        data.min_fraction,
        workspace.buffer.weight[:n_branches],
        copy_offsets,
        BranchedSamples(unused, new_branches),
    )
    if n_copies > len(unused.weight):
        return n_copies
    stop = counters["n_used_samples"] = start + n_copies
    backend.copy_index(record, loaded.active_features, copy_offsets, start, stop)
    record["start"], record["stop"] = start, stop
    for i in range(n_copies):
        workspace.branches[i] = new_branches[i]
    return 0


@inline
def _partition_node(
    backend: Backend,
    data: GrowthData,
    rules: GrowthRules,
    state: GrowthState,
    loaded: LoadedNode,
    n_branches: int,
) -> int:
    """Partition the samples, and the index if a child needs it; see `Backend`."""
    record, workspace = loaded.record, state.workspace
    samples = state.node_samples.get_range(record["start"], record["stop"])
    partition_samples(samples, n_branches, workspace)
    offsets = workspace.child_offsets
    for branch in range(n_branches):
        child_indices = samples.sample_indices[offsets[branch] : offsets[branch + 1]]
        if rules.may_split(data.y, child_indices, record["depth"] + 1):
            return backend.partition_index(
                record, loaded.active_features, n_branches, workspace
            )
    return record["nnz_start"]


@inline
def _compute_midpoint(
    accumulator: Accumulator, state: GrowthState, record: np.void
) -> float:
    """Return the mean of the bounded values of a partitioned node's two children."""
    offsets, value = state.workspace.child_offsets, state.value_buffer
    midpoint, bounds = 0.0, (record["lower_bound"], record["upper_bound"])
    for branch in range(2):
        sample_indices, weights = state.node_samples.get_range(
            record["start"] + offsets[branch], record["start"] + offsets[branch + 1]
        )
        child_state = accumulator.init_node(sample_indices, weights)
        accumulator.compute_node_value(child_state, sample_indices, weights, value)
        midpoint += clip_value(value[-1], bounds) / 2
    return midpoint


@inline
def _push_children(
    state: GrowthState,
    position: int,
    n_branches: int,
    nnz_middle: int,
    direction: int,
    midpoint: float,
    is_depth_first: bool,
) -> None:
    """Add the children of ``queue[position]``, each a modified copy of its record.

    Depth first they are in reverse order, so the last one overwrites the parent.
    """
    counters, offsets = state.counters[0], state.workspace.child_offsets
    tail, active_features = counters["tail"], state.active_features
    for branch in range(n_branches):
        child_position = tail + (n_branches - 1 - branch if is_depth_first else branch)
        state.queue[child_position] = state.queue[position]
        for word_idx in range(active_features.shape[1]):
            word = active_features[position, word_idx]
            active_features[child_position, word_idx] = word
        child = state.queue[child_position]
        child["stop"] = child["start"] + offsets[branch + 1]
        child["start"] += offsets[branch]
        if branch:
            child["nnz_start"] = nnz_middle
        else:
            child["nnz_stop"] = nnz_middle
        child["lower_bound"], child["upper_bound"] = narrow_bounds(
            (child["lower_bound"], child["upper_bound"]), midpoint, direction, branch
        )
        child["seed"] = hash_uint64(child["seed"] + np.uint64(branch + 1))
        child["depth"] += 1
    counters["tail"] += n_branches
