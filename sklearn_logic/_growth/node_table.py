"""The nodes that the growth loop has finished."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._model.splits import LEAF, SPLIT_DTYPE, Splits
from sklearn_logic._splitting.records import Candidate
from sklearn_logic._utils.arrays import extend_array
from sklearn_logic._utils.jit import inline_methods

BUILT_NODE_DTYPE = np.dtype(
    [
        ("parent", "i8"),
        ("n_samples", "i8"),
        ("weight", "f8"),
        ("weighted_impurity", "f8"),
        ("gain", "f8"),  # Of the split, as are the other fields of SPLIT_INFO_DTYPE.
        ("penalized_gain", "f8"),
        ("low_sample_idx", "i4"),
        ("high_sample_idx", "i4"),
    ],
    align=True,
)


@inline_methods
class NodeTable(NamedTuple):
    """Nodes in any order that has parents first and siblings by branch.

    Attributes
    ----------
    nodes : ndarray of shape (n_nodes,), dtype=BUILT_NODE_DTYPE
        The parent and the statistics of each node.
    splits : Splits
        The split of each node.
    values : ndarray of shape (n_nodes, n_values)
        The criterion's value of each node.
    """

    nodes: np.ndarray
    splits: Splits
    values: np.ndarray

    def write_leaf(self, node_idx: int, record: np.void) -> None:
        """Store an evaluated node, without a split."""
        node, split = self.nodes[node_idx], self.splits.tests[node_idx]
        node["parent"], node["weight"] = record["parent"], record["weight"]
        node["n_samples"] = record["stop"] - record["start"]
        node["weighted_impurity"] = record["weighted_impurity"]
        node["gain"] = node["penalized_gain"] = split["threshold"] = 0.0
        node["low_sample_idx"] = node["high_sample_idx"] = 0
        split["kind"], split["is_forced"] = LEAF, False
        split["feature_idx"] = split["n_branches"] = split["missing"] = 0
        split["category_offset"] = split["n_categories"] = 0

    def write_split(
        self, node_idx: int, candidate: Candidate, category_offset: int
    ) -> None:
        """Give a stored node its split, with any categories at ``category_offset``."""
        node, split, info = self.nodes[node_idx], candidate.split, candidate.info
        node["gain"], node["penalized_gain"] = info["gain"], info["penalized_gain"]
        node["low_sample_idx"] = info["low_sample_idx"]
        node["high_sample_idx"] = info["high_sample_idx"]
        self.splits.tests[node_idx] = split
        offset = category_offset if split["n_categories"] else 0
        self.splits.tests[node_idx]["category_offset"] = offset
        for i in range(split["n_categories"]):
            category = candidate.categories[split["category_offset"] + i]
            self.splits.levels[category_offset + i] = category


def make_node_table(n_nodes: int, n_values: int, n_categories: int) -> NodeTable:
    """Allocate a table, with no initial content."""
    splits = Splits(np.empty(n_nodes, SPLIT_DTYPE), np.empty(n_categories, np.int32))
    values = np.empty((n_nodes, n_values))
    return NodeTable(np.empty(n_nodes, BUILT_NODE_DTYPE), splits, values)


def extend_node_table(table: NodeTable, n_nodes: int, n_categories: int) -> NodeTable:
    """Return ``table`` with at least these capacities."""
    splits = Splits(
        extend_array(table.splits.tests, n_nodes),
        extend_array(table.splits.levels, n_categories),
    )
    nodes, values = (
        extend_array(table.nodes, n_nodes),
        extend_array(table.values, n_nodes),
    )
    return NodeTable(nodes, splits, values)


def concatenate_node_tables(tables: list[NodeTable]) -> NodeTable:
    """Join the first table and others whose numbering continues from its end."""
    nodes = np.concatenate([table.nodes for table in tables])
    sizes = [len(table.nodes) for table in tables]
    n_shared = sizes[0]
    shifts = np.repeat(np.cumsum(sizes) - sizes - n_shared, sizes)
    nodes["parent"] += np.where(nodes["parent"] >= n_shared, shifts, 0)
    splits = Splits.concatenate([table.splits for table in tables])
    return NodeTable(nodes, splits, np.concatenate([table.values for table in tables]))
