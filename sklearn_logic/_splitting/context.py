"""The data, criterion, constraints and buffers of a split search."""

import threading
from functools import cached_property

import numpy as np

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.dense_index import DenseIndex
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.sparse_index import SparseIndex
from sklearn_logic._splitting.backends import Backend, DenseBackend, SparseBackend
from sklearn_logic._splitting.histogram import (
    HistogramWorkspace,
    make_histogram_workspace,
)
from sklearn_logic._splitting.node_stats import compute_node_stats
from sklearn_logic._splitting.records import NodeSamples, SplitConstraints
from sklearn_logic._utils.size_limits import check_array_size
from sklearn_logic.criteria._accumulators.base import Accumulator
from sklearn_logic.criteria.base import Criterion


class SplittingContext:
    """Everything that the split search needs and that is the same at every node.

    Parameters
    ----------
    dataset : IndexedDataset
        The presorted and binned features.
    samples : LabeledSamples
        The targets and weights of the same samples, in the same order.
    criterion : Criterion
        The impurity measure.
    constraints : SplitConstraints
        The conditions that a valid split satisfies.
    consumes_index : bool, default=False
        Whether growth may overwrite the sorted entries of the dataset instead of
        copying them. No second tree can then be grown on it.
    """

    def __init__(
        self,
        dataset: IndexedDataset,
        samples: LabeledSamples,
        criterion: Criterion,
        constraints: SplitConstraints,
        consumes_index: bool = False,
    ) -> None:
        self.dataset = dataset
        self.thread_pool = dataset.thread_pool
        self.samples = samples
        self.criterion = criterion
        self.constraints = constraints
        self.consumes_index = consumes_index
        n_values = criterion.count_node_values(samples.targets)
        check_array_size(
            dataset.index.n_bins,
            n_values,
            "Categories times classes",
            "Merge rare categories.",
        )
        # The weights of fractional samples are not known in advance.
        fixed_weights = None if constraints.distribute else samples.weight
        self._make_accumulator = criterion.make_accumulator_factory(
            samples.targets, fixed_weights
        )
        self._buffers: dict[int, tuple[Accumulator, HistogramWorkspace]] = {}

    def scale_weights(self, fractions: np.ndarray) -> SplittingContext:
        """Return a context with the weights of `LabeledSamples.scale_weights`."""
        samples = self.samples.scale_weights(fractions)
        if samples is self.samples:
            return self
        return SplittingContext(self.dataset, samples, self.criterion, self.constraints)

    @cached_property
    def y(self) -> np.ndarray:
        """The targets as floats, so that classes need no other compiled signature."""
        return self.samples.targets.y.astype(np.float64, copy=False)

    @cached_property
    def relative_cost(self) -> int:
        """The search time per sample, relative to the fastest accumulator."""
        accumulator, _ = self.get_buffers()
        return accumulator.relative_cost

    @property
    def cost_per_sample(self) -> int:
        """The relative time to search one sample on all features."""
        dataset = self.dataset
        n_values = dataset.n_features
        if isinstance(dataset.index, SparseIndex):
            n_values = len(dataset.index.keys) // dataset.n_samples + 1
        return n_values * self.relative_cost

    def compute_node_stats(
        self, node_samples: NodeSamples, nodes: np.ndarray
    ) -> np.ndarray:
        """Fill in the records ``nodes``; return values of shape (n_nodes, n_values)."""
        targets = self.samples.targets
        values = np.empty((len(nodes), self.criterion.count_node_values(targets)))

        def compute_block(block: slice) -> None:
            accumulator, _ = self.get_buffers()
            compute_node_stats(
                accumulator,
                self.y,
                targets.is_classification,
                node_samples,
                nodes[block],
                values[block],
            )

        self.thread_pool.map_blocks(
            compute_block, len(nodes), len(node_samples.sample_indices)
        )
        return values

    def make_backend(self, index: DenseIndex | SparseIndex) -> Backend:
        """Return the calling thread's backend for nodes that ``index`` holds."""
        if isinstance(index, DenseIndex):
            return DenseBackend(index, self.get_buffers()[1])
        buffers = np.empty((2, self.dataset.index.entries.size), np.uint32)
        return SparseBackend(index, SparseIndex(*buffers))

    def get_buffers(self) -> tuple[Accumulator, HistogramWorkspace]:
        """Return the calling thread's accumulator and histogram workspace."""
        thread_id = threading.get_ident()
        if thread_id not in self._buffers:
            n_bins = self.dataset.index.n_bins
            accumulator = self._make_accumulator(self.dataset.n_samples, n_bins)
            self._buffers[thread_id] = accumulator, make_histogram_workspace(n_bins)
        return self._buffers[thread_id]
