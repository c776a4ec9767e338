"""The nodes to split at one depth of a growing tree."""

from dataclasses import dataclass, replace

import numpy as np

from sklearn_logic._data.dense_index import DenseIndex
from sklearn_logic._data.sparse_index import SparseIndex
from sklearn_logic._model.splits import LEAF, NO_BRANCH, SPLIT_DTYPE, Splits
from sklearn_logic._splitting.backends import search_nodes
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.gain_ratio import select_for_each_node
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._splitting.records import SPLIT_INFO_DTYPE, NodeSamples
from sklearn_logic._splitting.scan import (
    AllThresholdsScanner,
    BestThresholdScanner,
    Scanner,
)
from sklearn_logic._splitting.scoring import score_splits
from sklearn_logic._splitting.search import set_thresholds
from sklearn_logic.splitters._candidates import Found

_DEFAULT_SCANNER = BestThresholdScanner()
# Limits the memory of the gain ratio search, which holds a split per node and feature.
_MAX_SPLITS_PER_BATCH = 1_000_000


@dataclass
class Frontier:
    """The nodes to split at one depth, with their samples sorted by every feature.

    Attributes
    ----------
    sample : SplittingContext
        The training data, criterion and constraints.
    nodes : structured ndarray of shape (n_nodes,)
        The nodes, with fields that include ``weight`` and ``weighted_impurity``.
    slots : NodeSamples
        The sample indices and weights of the nodes.
    index : DenseIndex or SparseIndex
        The sorted and binned features of the nodes.
    depth_left : int
        The maximum number of further splits on a path, including this one.
    random : RandomState or None
        The random number generator; it can be None unless `Splitter.is_random`.
    """

    sample: SplittingContext
    nodes: np.ndarray
    slots: NodeSamples
    index: DenseIndex | SparseIndex
    depth_left: int = 1
    random: np.random.RandomState | None = None

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def is_sparse(self) -> bool:
        """Whether X is sparse."""
        return isinstance(self.index, SparseIndex)

    @property
    def dense_index(self) -> DenseIndex:
        """The index, for operations that require dense X."""
        assert isinstance(self.index, DenseIndex)
        return self.index

    @classmethod
    def from_open_nodes(cls, open_nodes: OpenNodes) -> Frontier:
        """Return a frontier that shares the arrays of ``open_nodes``."""
        context, nodes, node_samples, index = open_nodes
        return cls(context, nodes, node_samples, index)

    @property
    def open_nodes(self) -> OpenNodes:
        """The nodes with their samples and index, for a `TreeBuilder`."""
        return OpenNodes(self.sample, self.nodes, self.slots, self.index)

    def compute_node_stats(self) -> np.ndarray:
        """Fill in ``nodes``, and return their values of shape (n_nodes, n_values)."""
        return self.sample.compute_node_stats(self.slots, self.nodes)

    def take(self, node_indices: np.ndarray) -> Frontier:
        """Select nodes to search; the result shares its samples and index."""
        return replace(self, nodes=self.nodes.take(node_indices))

    def rows_of(self, node: int) -> np.ndarray:
        """Return the samples of a node.

        Parameters
        ----------
        node : int
            The index of the node in the frontier.

        Returns
        -------
        ndarray of shape (n_node_samples,)
            Row indices into X.
        """
        start, stop = self.nodes["start"][node], self.nodes["stop"][node]
        return self.sample.dataset.sample_indices[self.slots.sample_indices[start:stop]]

    def search(self, columns: np.ndarray, policy: Scanner = _DEFAULT_SCANNER) -> Found:
        """Find the best valid split of each node.

        Parameters
        ----------
        columns : ndarray of shape (n_nodes, k) or (1, k)
            Ascending feature indices, for each node or for all nodes.
        policy : Scanner, optional
            The compiled scanner that selects the thresholds to evaluate. By default,
            all are evaluated.

        Returns
        -------
        Found
            One split per node; a leaf where no split is valid.
        """
        if self.sample.criterion.divides_by_split_entropy:
            return self._search_by_gain_ratio(columns, policy)
        parts = self.sample.dataset.thread_pool.map(
            lambda block: self._search_block(policy, columns[:, block], 1),
            self._make_feature_blocks(columns),
        )
        return parts[0] if len(parts) == 1 else self.first_best(parts)

    def search_each(
        self, columns: np.ndarray, policy: Scanner = _DEFAULT_SCANNER
    ) -> Found:
        """Find the valid split with the largest gain for each node and feature.

        Parameters
        ----------
        columns : ndarray of shape (n_nodes, k) or (1, k)
            Ascending feature indices, for each node or for all nodes.
        policy : Scanner, optional
            As for `search`.

        Returns
        -------
        Found
            ``n_nodes * k`` splits, ordered by node and then by feature.
        """
        blocks = self._make_feature_blocks(columns)
        parts = self.sample.dataset.thread_pool.map(
            lambda block: self._search_block(
                policy, columns[:, block], block.stop - block.start
            ),
            blocks,
        )
        if len(parts) == 1:
            return parts[0]
        node_indices = np.concatenate(
            [np.arange(len(self)).repeat(block.stop - block.start) for block in blocks]
        )
        return Found.concatenate(parts).take(node_indices.argsort(kind="stable"))

    def every_cut(self, columns: np.ndarray) -> tuple[Found, np.ndarray]:
        """Enumerate the valid threshold splits on numeric features.

        Parameters
        ----------
        columns : ndarray of shape (n_nodes, k) or (1, k)
            Ascending feature indices, for each node or for all nodes.

        Returns
        -------
        candidates : Found
            The splits, ordered by node, feature, branch of missing values (right
            first) and threshold.
        node_indices : ndarray of shape (n_splits,)
            The node of each split.
        """
        # There are up to two passes, with at most one threshold per step.
        capacity = 2 * self.open_nodes.n_samples * columns.shape[1]
        if self.is_sparse:
            capacity = min(capacity, 4 * self.index.entries.size)
        n_categories = self.sample.dataset.n_categories
        scanner = AllThresholdsScanner(
            splits=np.zeros(capacity, SPLIT_DTYPE),
            split_info=np.zeros(capacity, SPLIT_INFO_DTYPE),
            node_indices=np.empty(capacity, np.int64),
            n_splits=np.zeros(1, int),
            n_categories=n_categories,
        )
        # With one split per node, a perfect multiway split would end the search.
        splits_per_node = columns.shape[1] if n_categories.any() else 1
        self._search_block(scanner, columns, splits_per_node)
        n_splits = scanner.n_splits[0]
        splits = Splits(scanner.splits[:n_splits], np.empty(0, np.int32))
        candidates = self._finalize_splits(splits, scanner.split_info[:n_splits])
        return candidates, scanner.node_indices[:n_splits]

    def score(self, splits: Splits, owner: np.ndarray | None = None) -> Found:
        """Compute the gains of binary splits.

        Parameters
        ----------
        splits : Splits
            The splits to score.
        owner : ndarray of shape (n_splits,), optional
            The node index of each split. By default, there is one split per node.

        Returns
        -------
        Found
            The splits, with each invalid one replaced by a leaf.
        """
        context, dataset = self.sample, self.sample.dataset
        node_indices = np.arange(len(self)) if owner is None else owner
        splits = splits.take(np.arange(len(node_indices)))  # A copy to modify.
        split_info = np.zeros(len(node_indices), SPLIT_INFO_DTYPE)
        if context.constraints.distribute:
            splits.tests["missing"] = NO_BRANCH
        if len(node_indices):
            accumulator, _ = context.get_buffers()
            score_splits(
                accumulator,
                self.slots,
                self.nodes,
                context.constraints,
                dataset.matrix,
                dataset.sample_indices,
                node_indices,
                splits,
                split_info,
            )
        return Found(splits, split_info).only(splits.tests["kind"] != LEAF)

    def first_best(self, parts: list[Found]) -> Found:
        """Select the best of several splits for each node.

        Parameters
        ----------
        parts : list of Found
            The alternatives, each with one split per node.

        Returns
        -------
        Found
            The split with the largest penalized gain per node; the first in a tie.
        """
        candidates = Found.concatenate(parts)
        gain = candidates.penalized_gain.reshape(len(parts), len(self))
        best_part = (gain >= gain.max(axis=0) - self.nodes["tolerance"]).argmax(axis=0)
        return candidates.take(best_part * len(self) + np.arange(len(self)))

    def _search_by_gain_ratio(
        self, feature_indices: np.ndarray, scanner: Scanner
    ) -> Found:
        batch_size = max(1, _MAX_SPLITS_PER_BATCH // feature_indices.shape[1])
        parts = []
        for start in range(0, len(self), batch_size):
            node_indices = np.arange(start, min(start + batch_size, len(self)))
            batch = self.take(node_indices)
            batch_features = feature_indices[node_indices % len(feature_indices)]
            candidates = batch.search_each(batch_features, scanner)
            selected = np.empty(len(batch), np.int64)
            select_for_each_node(
                candidates.splits.tests, candidates.split_info, batch.nodes, selected
            )
            parts.append(candidates.take(selected))
        return Found.concatenate(parts)

    def _make_feature_blocks(self, feature_indices: np.ndarray) -> list[slice]:
        """Divide the columns of ``feature_indices`` among the threads."""
        dataset, n_features = self.sample.dataset, feature_indices.shape[1]
        if self.is_sparse:
            entries_per_feature = self.index.entries.size // dataset.n_features
        else:
            entries_per_feature = self.open_nodes.n_samples
        return dataset.thread_pool.make_blocks(
            n_features, n_features * entries_per_feature, self.sample.relative_cost
        )

    def _search_block(
        self, scanner: Scanner, feature_indices: np.ndarray, splits_per_node: int
    ) -> Found:
        """Run the search kernel on the calling thread."""
        accumulator, _ = self.sample.get_buffers()
        constraints, n_splits = self.sample.constraints, len(self) * splits_per_node
        feature_indices = np.ascontiguousarray(feature_indices)
        max_categories = min(
            self.open_nodes.n_samples * splits_per_node,
            len(self) * self.index.n_bins,
        )
        splits = Splits(
            np.zeros(n_splits, SPLIT_DTYPE), np.empty(max_categories, np.int32)
        )
        split_info = np.zeros(n_splits, SPLIT_INFO_DTYPE)
        n_categories = search_nodes(
            scanner,
            accumulator,
            self.sample.make_backend(self.index),
            self.slots,
            self.nodes,
            constraints,
            feature_indices,
            np.empty(0, np.uint64),
            splits,
            split_info,
        )
        splits = Splits(splits.tests, splits.levels[:n_categories].copy())
        return self._finalize_splits(splits, split_info)

    def _finalize_splits(self, splits: Splits, split_info: np.ndarray) -> Found:
        dataset = self.sample.dataset
        set_thresholds(
            splits.tests,
            split_info,
            dataset.matrix,
            dataset.sample_indices,
            dataset.rounding_modes,
        )
        return Found(splits, split_info)
