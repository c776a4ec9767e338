"""The splits that a rollout evaluates besides the greedy one."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._growth.node_table import NodeTable
from sklearn_logic._model.splits import SUBSET, THRESHOLD
from sklearn_logic._utils.tolerance import argsort_descending
from sklearn_logic.splitters import Found, Frontier
from sklearn_logic.splitters.lookahead import enumerate_candidates

_MAX_SPLITS_PER_BATCH = 10_000


class Candidates(NamedTuple):
    """Valid splits, and the index of the frontier node of each."""

    found: Found
    node_indices: np.ndarray

    @classmethod
    def concatenate(cls, parts: list[Candidates]) -> Candidates:
        """Join several lists, in order."""
        found = Found.concatenate([part.found for part in parts])
        return cls(found, np.concatenate([part.node_indices for part in parts]))

    def take(self, indices: np.ndarray) -> Candidates:
        """Return the candidates at ``indices``."""
        return Candidates(self.found.take(indices), self.node_indices[indices])

    def take_first(self, count: int) -> Candidates:
        """Keep the first ``count`` candidates of each node that are not leaves."""
        valid = np.flatnonzero(self.found.splits.tests["kind"])
        order = valid[self.node_indices[valid].argsort(stable=True)]
        nodes = self.node_indices[order]
        return self.take(
            order[np.arange(len(order)) - nodes.searchsorted(nodes) < count]
        )

    def drop_chance_subsets(self, penalty_factor: float) -> Candidates:
        """Drop the subset splits that gain less than their full selection penalty.

        Many categories can separate the classes by chance, which a rollout rewards as
        fewer errors. The penalties here are the full ones times ``penalty_factor``.
        """
        info, is_subset = (
            self.found.split_info,
            self.found.splits.tests["kind"] == SUBSET,
        )
        is_chance = info["gain"] - info["penalized_gain"] > penalty_factor * info[
            "gain"
        ].clip(0)
        return self.take(np.flatnonzero(~(is_subset & is_chance)))

    def drop_duplicates(self) -> Candidates:
        """Keep the first of the splits with one node, feature and size of children."""
        keys = np.column_stack(
            [
                self.node_indices,
                self.found.splits.tests["feature_idx"],
                self.found.splits.tests["missing"],
                self.found.split_info["left_fraction"].astype(np.float32),
                self.found.split_info["gain"].astype(np.float32),
            ]
        )
        return self.take(np.sort(np.unique(keys, axis=0, return_index=True)[1]))


def rank_features(frontier: Frontier, columns: np.ndarray, count: int) -> Candidates:
    """Return the best split of each of a node's ``count`` best features, best first."""
    n_features, parts = columns.shape[1], []
    batch_size = _MAX_SPLITS_PER_BATCH // n_features + 1
    for start in range(0, len(frontier), batch_size):
        node_indices = np.arange(start, min(start + batch_size, len(frontier)))
        found = frontier.take(node_indices).search_each(columns)
        order = argsort_descending(found.penalized_gain.reshape(-1, n_features))[
            :, :count
        ]
        indices = order + n_features * (node_indices[:, None] - start)
        parts.append(
            Candidates(found.take(indices.ravel()), node_indices.repeat(order.shape[1]))
        )
    return Candidates.concatenate(parts).take_first(count)


def raise_subtree_splits(
    frontier: Frontier, greedy: Candidates, table: NodeTable, count: int
) -> Candidates:
    """Return the best thresholds below each greedy split, scored at its own node.

    ``table`` starts with the ``greedy`` splits, and then lists their subtrees in turn.
    """
    n_roots, parent = len(greedy.node_indices), table.nodes["parent"]
    root_indices = np.maximum.accumulate(np.where(parent < n_roots, parent, 0))
    rows = n_roots + np.flatnonzero(table.splits.tests["kind"][n_roots:] == THRESHOLD)
    rows = rows[argsort_descending(table.nodes["gain"][rows])]
    unscored = Found.make_empty(len(rows))._replace(splits=table.splits.take(rows))
    found, node_indices = Candidates(
        unscored, greedy.node_indices[root_indices[rows]]
    ).take_first(count)
    if not len(node_indices):
        return Candidates(found, node_indices)
    # A search on the same feature has the same selection penalty.
    features = found.splits.tests["feature_idx"][:, None].astype(np.int64)
    info = frontier.take(node_indices).search(features).split_info
    found = frontier.score(found.splits, node_indices)
    found.split_info["penalized_gain"] -= info["gain"] - info["penalized_gain"]
    return Candidates(found, node_indices)


def list_all_splits(frontier: Frontier, columns: np.ndarray) -> Candidates:
    """Return every split, in an order whose first few are spread over the features."""
    found, node_indices = enumerate_candidates(frontier, columns)
    golden_ratio = (1 + 5**0.5) / 2
    order = (np.arange(len(node_indices)) * golden_ratio % 1).argsort()
    return Candidates(found, node_indices).take(order)
