"""Stable, in-place partition of a node's samples and sorted entries among its children.

The samples of a node are contiguous, and each sorted feature lists their local indices
in order of value. Both orders survive the partition, so nothing is sorted again::

                        parent                     left        right
    sample_indices    [ 2  3  5  7  8 ]    ->    [ 3  7 ]    [ 2  5  8 ]
    branch              1  0  1  0  1
    child local index   0  0  1  1  2
    entries           [ 4  3  0  1  2 ]    ->    [ 1  0 ]    [ 2  0  1 ]
      as samples        8  7  2  3  5              7  3        8  2  5

An entry also holds the flags ``MISSING`` and ``NEW_VALUE``, which are not shown. In a
child, ``NEW_VALUE`` is set if the value differs from the child's previous entry.
"""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dense_index import (
    FLAG_BITS,
    MISSING,
    NEW_VALUE,
    SORTED,
    DenseIndex,
    prefetch_entry,
)
from sklearn_logic._data.sparse_index import SparseIndex
from sklearn_logic._splitting.records import NodeSamples
from sklearn_logic._utils.bitset import pop_lowest_bit
from sklearn_logic._utils.intrinsics import select_branchless
from sklearn_logic._utils.jit import inline, kernel, signed, subroutine, unsigned


class PartitionWorkspace(NamedTuple):
    """One thread's buffers for the partition of one node.

    Attributes
    ----------
    branches : ndarray of shape (max_samples,)
        The branch of each sample.
    destinations : ndarray of shape (max_samples,)
        Its local index in the child, shifted left by ``FLAG_BITS``. For a binary
        split, the lowest bit is the branch.
    child_offsets : ndarray of shape (max_branches + 1,)
        The start of each child, counted from the start of the node.
    cursors : ndarray of shape (max_branches, 2)
        The state of a multiway partition.
    buffer : NodeSamples
        Temporary storage for samples or entries.
    """

    branches: np.ndarray
    destinations: np.ndarray
    child_offsets: np.ndarray
    cursors: np.ndarray
    buffer: NodeSamples


def make_partition_workspace(max_samples: int, max_branches: int) -> PartitionWorkspace:
    """Allocate the buffers for nodes of up to ``max_samples`` samples."""
    return PartitionWorkspace(
        np.empty(max_samples, np.int32),
        np.empty(max_samples, np.uint32),
        np.empty(max_branches + 1, np.int64),
        np.empty((max_branches, 2), np.int64),
        NodeSamples(np.empty(max_samples, np.uint32), np.empty(max_samples)),
    )


@inline
def partition_samples(
    samples: NodeSamples, n_branches: int, workspace: PartitionWorkspace
) -> None:
    """Reorder a node's ``samples`` by ``workspace.branches``.

    Also fill ``workspace.destinations`` and ``workspace.child_offsets``.
    """
    if n_branches > 2:
        _partition_samples_multiway(samples, n_branches, workspace)
        return
    sample_indices, weights = samples
    right_indices, right_weights = workspace.buffer
    n_left = n_right = 0
    for i in range(len(weights)):  # Branch-free, as in partition_binary.
        is_right = signed(workspace.branches[i])
        local_idx = select_branchless(is_right != 0, n_right, n_left)
        workspace.destinations[i] = local_idx << FLAG_BITS | is_right
        left, right = unsigned(n_left), unsigned(n_right)
        sample_indices[left] = right_indices[right] = sample_indices[i]
        weights[left] = right_weights[right] = weights[i]
        n_left, n_right = n_left + 1 - is_right, n_right + is_right
    for i in range(n_right):
        sample_indices[unsigned(n_left + i)] = right_indices[i]
        weights[unsigned(n_left + i)] = right_weights[i]
    offsets = workspace.child_offsets
    offsets[0], offsets[1], offsets[2] = 0, n_left, len(weights)


@subroutine
def _partition_samples_multiway(
    samples: NodeSamples, n_branches: int, workspace: PartitionWorkspace
) -> None:
    offsets, buffer = workspace.child_offsets, workspace.buffer
    for branch in range(n_branches + 1):
        offsets[branch] = 0
    for i in range(len(samples.weight)):
        workspace.destinations[i] = offsets[workspace.branches[i] + 1] << FLAG_BITS
        offsets[workspace.branches[i] + 1] += 1
        buffer.sample_indices[i] = samples.sample_indices[i]
        buffer.weight[i] = samples.weight[i]
    for branch in range(n_branches):
        offsets[branch + 1] += offsets[branch]
    for i in range(len(samples.weight)):
        local_idx = workspace.destinations[i] >> FLAG_BITS
        out_idx = offsets[workspace.branches[i]] + local_idx
        samples.sample_indices[out_idx] = buffer.sample_indices[i]
        samples.weight[out_idx] = buffer.weight[i]


@inline
def partition_entries(
    entries: np.ndarray, n_branches: int, workspace: PartitionWorkspace
) -> None:
    """Reorder the entries of one feature, after `partition_samples`."""
    if n_branches > 2:
        _partition_entries_multiway(entries, n_branches, workspace)
        return
    buffer = workspace.buffer.sample_indices
    n_left, n_right = partition_binary(entries, workspace.destinations, entries, buffer)
    for i in range(n_right):
        entries[unsigned(n_left + i)] = buffer[i]


@inline
def _are_distinct_and_present(entries: np.ndarray) -> bool:
    """Test for no duplicate and no missing value, in a loop that vectorizes."""
    common_flags = all_flags = np.uint32(NEW_VALUE | MISSING)
    for i in range(len(entries)):
        common_flags = np.uint32(common_flags & (entries[i] ^ np.uint32(MISSING)))
    return common_flags == all_flags


@inline
def partition_binary(
    entries: np.ndarray, destinations: np.ndarray, left: np.ndarray, right: np.ndarray
) -> tuple[int, int]:
    """Write the entries of each child to ``left`` and ``right``; return their sizes.

    The loops are branch-free: each entry is written to both outputs, and only the
    cursor of its child advances. ``left`` may alias ``entries``.
    """
    n_left = n_right = unsigned(0)
    left_flag = right_flag = unsigned(0)  # NEW_VALUE since the child's last entry.
    low_bit, shift = unsigned(1), unsigned(FLAG_BITS)
    if _are_distinct_and_present(entries):  # Every entry has the same flags.
        for i in range(len(entries)):
            prefetch_entry(destinations, entries, i)
            destination = unsigned(destinations[unsigned(entries[i]) >> shift])
            left[n_left] = right[n_right] = destination | unsigned(NEW_VALUE)
            n_right += destination & low_bit
            n_left += ~destination & low_bit
        return signed(n_left), signed(n_right)
    for i in range(len(entries)):
        prefetch_entry(destinations, entries, i)
        entry = unsigned(entries[i])
        destination = unsigned(destinations[entry >> shift])
        is_right = destination & low_bit
        child_entry = (destination ^ is_right) | (entry & unsigned(MISSING))
        left_flag |= entry & unsigned(NEW_VALUE)
        right_flag |= entry & unsigned(NEW_VALUE)
        left[n_left], right[n_right] = child_entry | left_flag, child_entry | right_flag
        n_left += is_right ^ low_bit
        n_right += is_right
        left_flag &= is_right
        right_flag &= is_right ^ low_bit
    return signed(n_left), signed(n_right)


@subroutine
def _partition_entries_multiway(
    entries: np.ndarray, n_branches: int, workspace: PartitionWorkspace
) -> None:
    """Write each entry at the cursor of its branch.

    A row of ``cursors`` holds the next output index and the rank of the last value.
    """
    buffer, cursors = workspace.buffer.sample_indices, workspace.cursors
    for branch in range(n_branches):
        cursors[branch, 0], cursors[branch, 1] = workspace.child_offsets[branch], -1
    for i in range(len(entries)):
        buffer[i] = entries[i]
    rank = 0
    for entry in buffer[: len(entries)]:
        local_idx = entry >> FLAG_BITS
        rank += entry & NEW_VALUE
        cursor = cursors[workspace.branches[local_idx]]
        flags = entry & MISSING | NEW_VALUE * (cursor[1] != rank)  # Branch-free.
        entries[cursor[0]] = workspace.destinations[local_idx] | flags
        cursor[0], cursor[1] = cursor[0] + 1, rank


@inline
def partition_sparse(
    index: SparseIndex, destinations: np.ndarray, buffer: SparseIndex
) -> int:
    """Reorder a node's stored values under a binary split; return how many go left."""
    entries, keys = index
    n_left = n_right = 0
    for i in range(len(keys)):  # Branch-free, as in partition_binary.
        keys[unsigned(n_left)] = buffer.keys[unsigned(n_right)] = keys[i]
        is_right = destinations[entries[i] >> FLAG_BITS] & 1
        n_left, n_right = n_left + 1 - is_right, n_right + is_right
    partition_binary(entries, destinations, entries, buffer.entries)
    for i in range(n_right):
        entries[unsigned(n_left + i)] = buffer.entries[i]
        keys[unsigned(n_left + i)] = buffer.keys[i]
    return n_left


@kernel
def select_samples(
    bitsets: np.ndarray,
    weights: np.ndarray,
    index: DenseIndex,
    feature_indices: np.ndarray,
    nodes: np.ndarray,
    node_samples: NodeSamples,
    entries: np.ndarray,
    workspace: np.ndarray,
) -> None:
    """Fill ``nodes``, ``node_samples`` and ``entries`` with one node per bitset.

    Each node is the left child of a partition of all samples. Only the entries of
    ``feature_indices``, of shape (n_nodes, k) or (1, k), are written. ``bitsets`` has
    shape (n_nodes, n_words) and ``workspace`` (2, n_samples). ``entries`` needs one
    extra column, because the branch-free partition writes past the last entry.
    """
    destinations, buffer, stop = workspace[0], workspace[1], 0
    for node_idx in range(len(bitsets)):
        start = stop
        if len(entries):
            for i in range(len(destinations)):
                destinations[i] = 1  # The right child.
        for word_idx in range(bitsets.shape[1]):
            word = bitsets[node_idx, word_idx]
            while word:
                sample_idx, word = pop_lowest_bit(word, word_idx)
                node_samples.sample_indices[stop] = sample_idx
                node_samples.weight[stop] = weights[sample_idx]
                destinations[sample_idx] = (stop - start) << FLAG_BITS
                stop += 1
        node = nodes[node_idx]
        node["start"], node["stop"], node["weighted_impurity"] = start, stop, np.inf
        for feature_idx in feature_indices[node_idx if len(feature_indices) > 1 else 0]:
            if index.storage_type[feature_idx] == SORTED:
                storage_idx = index.storage_idx[feature_idx]
                out = entries[storage_idx, start:]
                partition_binary(index.entries[storage_idx], destinations, out, buffer)
