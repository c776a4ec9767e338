"""Nodes that are yet to be split, with arrays that a partition may overwrite."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.dense_index import EMPTY_INDEX, DenseIndex
from sklearn_logic._data.sparse_index import SparseIndex
from sklearn_logic._splitting.backends import Backend
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.partition import (
    PartitionWorkspace,
    make_partition_workspace,
    partition_samples,
    select_samples,
)
from sklearn_logic._splitting.records import NodeSamples, make_roots
from sklearn_logic._utils.bitset import make_full_bitset
from sklearn_logic._utils.jit import kernel


class OpenNodes(NamedTuple):
    """Nodes with disjoint ranges of samples and of a feature index.

    Attributes
    ----------
    context : SplittingContext
        The training data.
    nodes : ndarray of shape (n_nodes,), dtype=NODE_DTYPE
        The records of the nodes.
    node_samples : NodeSamples
        Their samples. Elements outside the nodes' ranges have no meaning.
    feature_index : DenseIndex or SparseIndex
        Their sorted and binned features.
    """

    context: SplittingContext
    nodes: np.ndarray
    node_samples: NodeSamples
    feature_index: DenseIndex | SparseIndex

    @classmethod
    def make_root(
        cls,
        context: SplittingContext,
        sample_mask: np.ndarray | None = None,
    ) -> OpenNodes:
        """Return one node with the samples in ``sample_mask``; by default, all."""
        dataset, nodes, index = context.dataset, make_roots(1), context.dataset.index
        if isinstance(index, SparseIndex):
            nodes["nnz_stop"] = len(index.keys)
            index = SparseIndex(index.entries.copy(), index.keys.copy())
        elif not context.consumes_index:
            index = index._replace(entries=index.entries.copy())
        nodes["stop"] = dataset.n_samples
        node_samples = NodeSamples(
            np.arange(dataset.n_samples, dtype=np.uint32), context.samples.weight.copy()
        )
        if sample_mask is not None:
            workspace = make_partition_workspace(dataset.n_samples, 2)
            workspace.branches[:] = ~sample_mask
            backend = context.make_backend(index)
            all_features = make_full_bitset(dataset.n_features)
            _keep_left_child(backend, nodes, node_samples, all_features, workspace)
        return cls(context, nodes, node_samples, index)

    @classmethod
    def make_unindexed_root(
        cls, context: SplittingContext, sample_mask: np.ndarray | None
    ) -> OpenNodes:
        """Return a root that cannot be searched, and so is cheaper to partition."""
        nodes, indices = (
            make_roots(1),
            np.arange(context.dataset.n_samples, dtype=np.uint32),
        )
        if sample_mask is not None:
            indices = indices[sample_mask]
        nodes["stop"] = len(indices)
        node_samples = NodeSamples(indices, context.samples.weight[indices])
        return cls(context, nodes, node_samples, EMPTY_INDEX)

    @classmethod
    def from_subsets(
        cls, context: SplittingContext, bitsets: np.ndarray, feature_indices: np.ndarray
    ) -> OpenNodes:
        """Return a root per bitset of samples, searchable on ``feature_indices``."""
        index, weights = context.dataset.index, context.samples.weight
        assert isinstance(index, DenseIndex)
        size, nodes = int(np.bitwise_count(bitsets).sum()), make_roots(len(bitsets))
        node_samples = NodeSamples(np.empty(size, np.uint32), np.empty(size))
        entries = np.empty((len(index.entries), size + 1), np.uint32)
        workspace = np.empty((2, context.dataset.n_samples), np.uint32)
        select_samples(
            bitsets,
            weights,
            index,
            feature_indices,
            nodes,
            node_samples,
            entries,
            workspace,
        )
        return cls(context, nodes, node_samples, index._replace(entries=entries))

    @property
    def sizes(self) -> np.ndarray:
        """The number of samples in each node."""
        return self.nodes["stop"] - self.nodes["start"]

    @property
    def n_samples(self) -> int:
        """The number of samples in all nodes."""
        return int(self.sizes.sum())

    def copy_nodes(self, node_indices: np.ndarray, n_spare: int = 0) -> OpenNodes:
        """Copy nodes, which may repeat, to arrays that end in ``n_spare`` elements."""
        nodes, index = self.nodes.take(node_indices), self.feature_index
        ranges = _pack_ranges(nodes["start"], nodes["stop"])
        node_samples = NodeSamples(
            *(_gather_ranges(array, ranges, n_spare) for array in self.node_samples)
        )
        if isinstance(index, SparseIndex):
            ranges = _pack_ranges(nodes["nnz_start"], nodes["nnz_stop"])
            index = SparseIndex(*(_gather_ranges(array, ranges, 0) for array in index))
        else:
            entries = _gather_ranges(index.entries, ranges, n_spare)
            index = index._replace(entries=entries)
        return OpenNodes(self.context, nodes, node_samples, index)


@kernel
def _keep_left_child(
    backend: Backend,
    nodes: np.ndarray,
    node_samples: NodeSamples,
    all_features: np.ndarray,
    workspace: PartitionWorkspace,
) -> None:
    """Partition a root by ``workspace.branches``, and narrow it to its left child."""
    partition_samples(node_samples, 2, workspace)
    root = nodes[0]
    root["nnz_stop"] = backend.partition_index(root, all_features, 2, workspace)
    root["stop"] = workspace.child_offsets[1]


def _pack_ranges(starts: np.ndarray, stops: np.ndarray) -> list[slice]:
    """Make the ranges consecutive from 0, in place; return the original ranges."""
    ranges = list(map(slice, starts.tolist(), stops.tolist(), strict=True))
    sizes = stops - starts
    stops[:] = sizes.cumsum()
    starts[:] = stops - sizes
    return ranges


def _gather_ranges(array: np.ndarray, ranges: list[slice], n_spare: int) -> np.ndarray:
    parts = [array[..., node_range] for node_range in ranges]
    size = sum(part.shape[-1] for part in parts)
    out = np.empty((*array.shape[:-1], size + n_spare), array.dtype)
    np.concatenate(parts, axis=-1, out=out[..., :size])
    return out
