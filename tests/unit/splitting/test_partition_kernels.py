"""The partition of one node, on the example in the docstring of its module."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_logic._data.dense_index import FLAG_BITS, NEW_VALUE
from sklearn_logic._splitting.partition import (
    make_partition_workspace,
    partition_entries,
    partition_samples,
)
from sklearn_logic._splitting.records import NodeSamples


@pytest.mark.parametrize("n_branches", [2, 3])  # 3 takes the multiway path.
def test_partition_keeps_sample_and_value_order(n_branches):
    samples = NodeSamples(np.array([2, 3, 5, 7, 8], np.uint32), np.arange(5.0))
    entries = np.array([4, 3, 0, 1, 2], np.uint32) << FLAG_BITS | NEW_VALUE
    workspace = make_partition_workspace(5, n_branches)
    workspace.branches[:] = [1, 0, 1, 0, 1]

    partition_samples(samples, n_branches, workspace)
    partition_entries(entries, n_branches, workspace)

    assert_array_equal(workspace.child_offsets[:3], [0, 2, 5])
    assert_array_equal(samples.sample_indices, [3, 7, 2, 5, 8])
    assert_array_equal(samples.weight, [1, 3, 0, 2, 4])
    assert_array_equal(entries >> FLAG_BITS, [1, 0, 2, 0, 1])
    assert (entries & NEW_VALUE).all()
