"""Where the growth loop gets the split of a node: from a search, or from its caller."""

from typing import NamedTuple, Protocol

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._growth.feature_sampling import draw_features, list_features
from sklearn_logic._model.splits import LEAF, SPLIT_DTYPE, Splits
from sklearn_logic._splitting.backends import Backend
from sklearn_logic._splitting.branch_assignment import assign_by_value
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.gain_ratio import select_by_gain_ratio
from sklearn_logic._splitting.node_stats import NodeState
from sklearn_logic._splitting.records import (
    SPLIT_INFO_DTYPE,
    Candidate,
    SplitConstraints,
)
from sklearn_logic._splitting.scan import Scanner
from sklearn_logic._splitting.search import SearchTask
from sklearn_logic._utils.jit import inline_methods
from sklearn_logic.criteria._accumulators.base import Accumulator


class LoadedNode(NamedTuple):
    """The node that the accumulator holds; `SearchTask` describes the fields."""

    node: NodeState
    record: np.void
    sample_indices: np.ndarray
    active_features: np.ndarray
    is_searchable: bool


class SplitSource(Protocol):
    """A ``NamedTuple`` with compiled methods; the loop is compiled for each class."""

    @property
    def splits(self) -> Splits:
        """The splits that `find_split` selects from."""

    @property
    def split_info(self) -> np.ndarray:
        """Their gains."""

    def find_split(
        self, accumulator: Accumulator, backend: Backend, loaded: LoadedNode
    ) -> int:
        """Return the index in ``splits`` of a node's split, which may be a leaf."""

    def assign_branches(
        self,
        backend: Backend,
        loaded: LoadedNode,
        candidate: Candidate,
        branches: np.ndarray,
    ) -> bool:
        """Apply the result of `find_split`; return whether a sample has no branch."""


@inline_methods
class SplitSearch(NamedTuple):
    """The `SplitSource` that searches. It leaves thresholds to `set_thresholds`.

    A node draws ``max_features`` features, and twice as many whenever those have no
    valid split. ``splits`` and ``split_info`` have shape (n_features,) under gain ratio
    and (1,) otherwise. They and the last two fields are one thread's buffers.
    """

    scanner: Scanner
    constraints: SplitConstraints
    max_features: int
    splits: Splits
    split_info: np.ndarray
    all_features: np.ndarray
    feature_buffer: np.ndarray
    drawn_features: np.ndarray

    def find_split(
        self, accumulator: Accumulator, backend: Backend, loaded: LoadedNode
    ) -> int:
        splits, categories = self.splits
        n_features, n_drawn, best_idx = len(self.all_features), self.max_features, 0
        splits[0]["kind"] = LEAF
        while loaded.is_searchable:
            features, bitset = self.all_features, loaded.active_features
            if n_drawn < n_features:
                bitset = self.drawn_features
                draw_features(loaded.node.seed, n_drawn, n_features, bitset)
            if len(bitset):
                buffer = self.feature_buffer
                features = buffer[
                    : list_features(bitset, loaded.active_features, buffer)
                ]
            n_splits = max(min(len(splits), len(features)), 1)
            task = SearchTask(
                loaded.node,
                loaded.record,
                loaded.sample_indices,
                self.constraints,
                features,
                loaded.active_features,
                Splits(splits[:n_splits], categories),
                self.split_info[:n_splits],
                0,
            )
            backend.search_node(self.scanner, accumulator, task)
            if n_splits > 1:
                best_idx = select_by_gain_ratio(
                    task.splits.tests, task.split_info, loaded.node.tolerance
                )
            if splits[best_idx]["kind"] != LEAF or n_drawn >= n_features:
                break
            n_drawn *= 2
        return best_idx

    def assign_branches(
        self,
        backend: Backend,
        loaded: LoadedNode,
        candidate: Candidate,
        branches: np.ndarray,
    ) -> bool:
        return backend.assign_found_branches(
            loaded.record, loaded.sample_indices, candidate, branches
        )


def make_split_search(
    context: SplittingContext, scanner: Scanner, max_features: int
) -> SplitSearch:
    """Allocate a search for one thread."""
    n_features = context.dataset.n_features
    n_splits = n_features if context.criterion.divides_by_split_entropy else 1
    categories = np.empty(context.dataset.index.n_bins, np.int32)
    return SplitSearch(
        scanner,
        context.constraints,
        max_features,
        Splits(np.zeros(n_splits, SPLIT_DTYPE), categories),
        np.zeros(n_splits, SPLIT_INFO_DTYPE),
        all_features=np.arange(n_features),
        feature_buffer=np.empty(n_features, np.int64),
        drawn_features=np.empty(-(-n_features // 64), np.uint64),
    )


@inline_methods
class GivenSplits(NamedTuple):
    """The `SplitSource` that has a split for each node from ``first_node_idx`` on.

    ``matrix_rows``, of shape (n_samples,), maps each sample to its row in ``matrix``.
    """

    splits: Splits
    split_info: np.ndarray
    first_node_idx: int
    matrix: Matrix
    matrix_rows: np.ndarray

    def find_split(
        self, accumulator: Accumulator, backend: Backend, loaded: LoadedNode
    ) -> int:
        return loaded.node.node_idx - self.first_node_idx

    def assign_branches(
        self,
        backend: Backend,
        loaded: LoadedNode,
        candidate: Candidate,
        branches: np.ndarray,
    ) -> bool:
        return assign_by_value(
            candidate, self.matrix, self.matrix_rows, loaded.sample_indices, branches
        )
