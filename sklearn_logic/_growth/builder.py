"""Allocate the arrays of the growth loop, and resume it until it is done."""

import numpy as np

from sklearn_logic._data.dense_index import DenseIndex
from sklearn_logic._growth.loop import (
    COUNTERS_DTYPE,
    QUEUE_FULL,
    SAMPLES_FULL,
    TABLE_FULL,
    GrowthData,
    GrowthState,
    grow_nodes,
)
from sklearn_logic._growth.node_table import (
    NodeTable,
    extend_node_table,
    make_node_table,
)
from sklearn_logic._growth.split_sources import GivenSplits, SplitSearch, SplitSource
from sklearn_logic._growth.stopping import GrowthRules
from sklearn_logic._model.splits import Splits
from sklearn_logic._splitting.fractional import MIN_SAMPLE_FRACTION
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._splitting.partition import make_partition_workspace
from sklearn_logic._splitting.search import set_thresholds
from sklearn_logic._utils.arrays import extend_array
from sklearn_logic._utils.bitset import make_full_bitset
from sklearn_logic._utils.parallel import MAX_BLOCK_COST
from sklearn_logic._utils.size_limits import MAX_ARRAY_SIZE, check_array_size

_NO_RULES = GrowthRules()
_MAX_INITIAL_VALUES = 2**19
_INITIAL_QUEUE_CAPACITY = 64
_SPARE_SAMPLES_FACTOR = 3  # Fractional samples fill this much before a compaction.


class TreeBuilder:
    """Grows the subtrees below some open nodes, and overwrites their arrays.

    Parameters
    ----------
    roots : OpenNodes
        The nodes to start from.
    rules : GrowthRules, optional
        When a node stays a leaf.
    max_splits : int, default=0
        The number of splits that best-first growth will keep; 0 for all.
    first_node_idx : int, default=0
        The index of the first node that this builder finishes.
    min_fraction : float, optional
        The smallest fraction of a distributed sample to keep.
    """

    def __init__(
        self,
        roots: OpenNodes,
        rules: GrowthRules = _NO_RULES,
        max_splits: int = 0,
        first_node_idx: int = 0,
        min_fraction: float = MIN_SAMPLE_FRACTION,
    ) -> None:
        context, dataset = roots.context, roots.context.dataset
        self.context, self.rules, self._index = context, rules, roots.feature_index
        self._is_depth_first = False
        self._data = GrowthData(
            context.y,
            context.samples.targets.is_classification,
            context.constraints.monotonic_cst,
            context.samples.weight,
            min_fraction if context.constraints.distribute else np.inf,
        )
        n_roots, n_samples = len(roots.nodes), len(roots.node_samples.weight)
        n_values = context.criterion.count_node_values(context.samples.targets)
        n_nodes = min(2 * n_samples, _MAX_INITIAL_VALUES // (n_values + 2) + 1)
        queue = extend_array(roots.nodes, 3 * n_roots + _INITIAL_QUEUE_CAPACITY)
        # Sparse data skips the features that are zero without a bitset.
        n_tracked = dataset.n_features if isinstance(self._index, DenseIndex) else 0
        active_features = np.empty((len(queue), -(-n_tracked // 64)), np.uint64)
        active_features[:n_roots] = make_full_bitset(n_tracked)
        self._max_branches = max(dataset.n_categories.tolist()) + 2
        self._state = GrowthState(
            np.array([(0, 0, 0, n_roots, n_samples)], COUNTERS_DTYPE),
            make_node_table(n_nodes, n_values, n_nodes),
            first_node_idx,
            queue,
            active_features,
            np.full(max_splits, -np.inf),
            roots.node_samples,
            make_partition_workspace(max(roots.sizes.tolist()), self._max_branches),
            np.empty(n_values),
        )
        self._counters = self._state.counters[0]

    @property
    def n_nodes(self) -> int:
        """The number of finished nodes."""
        return int(self._counters["n_nodes"])

    @property
    def is_done(self) -> bool:
        """Whether no node is open."""
        return bool(self._counters["head"] == self._counters["tail"])

    @property
    def open_nodes(self) -> OpenNodes:
        """Views of the open nodes; by parent and branch, unless depth first."""
        nodes = self._state.queue[self._counters["head"] : self._counters["tail"]]
        return OpenNodes(self.context, nodes, self._state.node_samples, self._index)

    @property
    def table(self) -> NodeTable:
        """Views of the finished nodes."""
        (nodes, splits, values), n_nodes = self._state.table, self.n_nodes
        categories = splits.levels[: self._counters["n_categories"]]
        splits = Splits(splits.tests[:n_nodes], categories)
        return NodeTable(nodes[:n_nodes], splits, values[:n_nodes])

    def start_depth_first(self) -> None:
        """From now on finish one subtree at a time, which suits the CPU cache."""
        nodes = self.open_nodes.nodes
        if len(nodes) > 1:
            nodes[:] = nodes[::-1].copy()
        self._is_depth_first = True

    def fork(self, n_parts: int) -> list[TreeBuilder]:
        """Divide the open nodes among depth-first builders, to run in parallel."""
        open_nodes = self.open_nodes
        starts = open_nodes.sizes.cumsum() - open_nodes.sizes
        part_ids = starts * n_parts // max(open_nodes.n_samples, 1)
        forks = []
        for part_id in np.unique(part_ids):
            roots = open_nodes._replace(nodes=open_nodes.nodes[part_ids == part_id])
            forks.append(TreeBuilder(roots, self.rules, first_node_idx=self.n_nodes))
            forks[-1].start_depth_first()
        return forks

    def apply_splits(self, splits: Splits, split_info: np.ndarray) -> None:
        """Finish the next nodes with these splits, as far as the rules allow them."""
        dataset, stop = self.context.dataset, self.n_nodes + len(split_info)
        first_node_idx = self._state.first_node_idx + self.n_nodes
        source = GivenSplits(
            splits, split_info, first_node_idx, dataset.matrix, dataset.sample_indices
        )
        while self.n_nodes < stop:
            self._run_loop(source, stop)

    def search_splits(self, search: SplitSearch) -> None:
        """Search and finish open nodes, for a time short enough to handle Ctrl-C."""
        dataset, start = self.context.dataset, self.n_nodes
        self._run_loop(search, -1)
        nodes, splits, _ = self._state.table
        set_thresholds(
            splits.tests[start : self.n_nodes],
            nodes[start : self.n_nodes],
            dataset.matrix,
            dataset.sample_indices,
            dataset.rounding_modes,
        )

    def _run_loop(self, source: SplitSource, max_nodes: int) -> None:
        accumulator, _ = self.context.get_buffers()
        status, n_required = grow_nodes(
            source,
            accumulator,
            self.context.make_backend(self._index),
            self._data,
            self.rules,
            self._state,
            self._is_depth_first,
            max_nodes,
            MAX_BLOCK_COST // self.context.cost_per_sample + 1,
        )
        check_array_size(
            self.n_nodes + int(self._counters["tail"] - self._counters["head"]),
            len(self._state.value_buffer),
            "Nodes times classes",
            "Set max_depth or min_samples_leaf.",
        )
        if status == TABLE_FULL:
            self._enlarge_table(n_required)
        elif status == QUEUE_FULL:
            self._enlarge_queue(n_required)
        elif status == SAMPLES_FULL:
            self._enlarge_samples(n_required)

    def _enlarge_table(self, n_categories: int) -> None:
        table = self._state.table
        table = extend_node_table(
            table,
            min(2 * self.n_nodes + 1, MAX_ARRAY_SIZE // table.values.shape[1]),
            2 * (self._counters["n_categories"] + n_categories),
        )
        self._state = self._state._replace(table=table)

    def _enlarge_queue(self, n_branches: int) -> None:
        head, tail = self._counters["head"], self._counters["tail"]
        capacity = 3 * (tail - head + n_branches) + _INITIAL_QUEUE_CAPACITY
        queue, active_features = self._state.queue, self._state.active_features
        self._state = self._state._replace(
            queue=extend_array(queue[head:tail], capacity),
            active_features=extend_array(active_features[head:tail], capacity),
        )
        self._counters["head"], self._counters["tail"] = 0, tail - head

    def _enlarge_samples(self, n_copies: int) -> None:
        """Move the open nodes to new arrays, which frees the samples of the others."""
        open_nodes = self.open_nodes
        n_samples = self._counters["n_used_samples"] = open_nodes.n_samples
        n_spare = _SPARE_SAMPLES_FACTOR * max(n_samples, n_copies)
        moved = open_nodes.copy_nodes(np.arange(len(open_nodes.nodes)), n_spare)
        open_nodes.nodes[:], self._index = moved.nodes, moved.feature_index
        self._state = self._state._replace(
            node_samples=moved.node_samples,
            workspace=make_partition_workspace(n_spare, self._max_branches),
        )
