"""Replace samples that have no branch by one fractional sample per branch (C4.5).

The copies of a sample are adjacent, and the weight of each is proportional to the
weight of its branch.
"""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dense_index import FLAG_BITS, MISSING, NEW_VALUE
from sklearn_logic._model.splits import NO_BRANCH
from sklearn_logic._splitting.records import NodeSamples
from sklearn_logic._utils.jit import subroutine

# Smaller fractions are dropped, which limits a sample to 100 copies per depth.
MIN_SAMPLE_FRACTION = 0.01


class BranchedSamples(NamedTuple):
    """The samples of one node, and an array of the same length with their branches."""

    samples: NodeSamples
    branches: np.ndarray


@subroutine
def copy_samples(
    node: BranchedSamples,
    full_weights: np.ndarray,
    min_fraction: float,
    branch_weights: np.ndarray,
    copy_offsets: np.ndarray,
    out: BranchedSamples,
) -> int:
    """Write the copies that fit in ``out``, and return the total number of copies.

    A copy below ``min_fraction`` of its sample's weight in ``full_weights``, of shape
    (n_samples,), is dropped. ``branch_weights`` is a workspace of shape (n_branches,).
    ``copy_offsets``, of shape (n_node_samples,), receives the index of each sample's
    first copy.
    """
    sample_indices, weights = node.samples
    present_weight, size = 0.0, 0
    for branch in range(len(branch_weights)):
        branch_weights[branch] = 0.0
    for i in range(len(weights)):
        if node.branches[i] != NO_BRANCH:
            branch_weights[node.branches[i]] += weights[i]
            present_weight += weights[i]
    for i in range(len(weights)):
        copy_offsets[i] = size
        has_branch = node.branches[i] != NO_BRANCH
        branch_start = node.branches[i] if has_branch else 0
        branch_stop = branch_start + 1 if has_branch else len(branch_weights)
        min_weight = full_weights[sample_indices[i]] * min_fraction
        for branch in range(branch_start, branch_stop):
            fraction = 1.0 if has_branch else branch_weights[branch] / present_weight
            if has_branch or weights[i] * fraction >= min_weight:
                if size < len(out.samples.weight):
                    out.samples.sample_indices[size] = sample_indices[i]
                    out.samples.weight[size] = weights[i] * fraction
                    out.branches[size] = branch
                size += 1
    return size


@subroutine
def copy_entries(
    entries: np.ndarray, copy_offsets: np.ndarray, out: np.ndarray
) -> None:
    """Replace each entry of one feature by those of its copies, in the same order.

    ``out`` has shape (n_copies,). The ``NEW_VALUE`` flag of a dropped sample passes to
    the next copy.
    """
    cursor, new_value_flag = 0, 0
    for entry in entries:
        i = entry >> FLAG_BITS
        copy_stop = copy_offsets[i + 1] if i + 1 < len(entries) else len(out)
        new_value_flag |= entry & NEW_VALUE
        for local_idx in range(copy_offsets[i], copy_stop):
            out[cursor] = local_idx << FLAG_BITS | entry & MISSING | new_value_flag
            cursor, new_value_flag = cursor + 1, 0
