"""Route samples from the root of a tree to its leaves."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._model.splits import (
    COMPLEMENT,
    LEAF,
    MULTIWAY,
    NO_BRANCH,
    SUBSET,
    THRESHOLD,
    Splits,
    get_branch,
)
from sklearn_logic._utils.arrays import make_read_only
from sklearn_logic._utils.jit import inline, kernel, signed, unsigned
from sklearn_logic.tree._batch_readers import BATCH_SIZE, BatchReader, make_batch_reader

_SAMPLES_PER_CALL = 1_000_000  # So that Ctrl-C is handled.
_STEPS_PER_COMPACTION = 4

# A link is twice the index of the next node, plus 1 if routing ends there.
_NODE_DTYPE = np.dtype(
    [
        ("threshold", "f8"),
        ("category_mask", "i8"),  # A bit for each listed code.
        ("feature_idx", "u4"),
        ("links", "u4", 3),  # For a low or listed value, another, and NaN.
    ],
    align=True,
)
_MISSING = 2
_NO_LINK = 0  # No link leads to the root, so this means "call get_branch".
_MASK_BITS = 64
_INTEGER_BIAS = 2.0**52  # Adding it moves an integer to the low bits of a float64.


class TreePredictor(NamedTuple):
    """A tree laid out for prediction.

    Attributes
    ----------
    splits : Splits
        The split of each node.
    first_child : ndarray of shape (n_nodes + 1,)
        The offset of each node's children in ``children``.
    children : ndarray of shape (n_nodes - 1,)
        The children of all nodes, in the order of their branches.
    node_table : ndarray of shape (n_nodes,), dtype=_NODE_DTYPE
        The splits in a form that is evaluated without branching. A leaf links to
        itself.
    feature_slots : ndarray of uint32
        Numbers the features that the splits use from 1, and is 0 for the others. The
        last entry stands for all larger feature indices.
    n_slots : int
        The number of distinct values in ``feature_slots``.
    """

    splits: Splits
    first_child: np.ndarray
    children: np.ndarray
    node_table: np.ndarray
    feature_slots: np.ndarray
    n_slots: int

    @classmethod
    def from_parents(cls, splits: Splits, parent: np.ndarray) -> TreePredictor:
        """Lay out a tree, given the split and the parent of each node."""
        first_child = np.empty(len(parent) + 1, np.int64)
        children = np.empty(len(parent) - 1, np.int64)
        _list_children(splits.tests, parent, first_child, children)
        return cls.from_children(splits, first_child, children)

    @classmethod
    def from_children(
        cls, splits: Splits, first_child: np.ndarray, children: np.ndarray
    ) -> TreePredictor:
        """Lay out a tree, given the split and the children of each node."""
        node_table = np.zeros(len(splits.tests), _NODE_DTYPE)
        feature_slots = np.zeros(splits.tests["feature_idx"].max() + 2, np.uint32)
        # Read-only like those of a Tree, so that the kernels have one signature.
        splits = Splits(*map(make_read_only, splits))
        predictor = cls(splits, first_child, children, node_table, feature_slots, 0)
        return predictor._replace(n_slots=_fill_node_table(predictor))

    def apply(
        self,
        matrix: Matrix,
        sample_indices: np.ndarray,
        start_nodes: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the node at which each sample stops, from the root by default.

        That is a leaf, or a node whose split has no branch for the sample's value.
        """
        if start_nodes is None:
            node_indices = np.zeros(len(sample_indices), np.int64)
        else:
            node_indices = start_nodes.copy()
        self._route(matrix, sample_indices, node_indices, scans_values=False)
        return node_indices

    def apply_and_scan(self, matrix: Matrix) -> tuple[np.ndarray, bool]:
        """Return `apply` for all samples, and whether ``matrix`` holds an infinity.

        In one pass, so that a large matrix is loaded from memory only once.
        """
        sample_indices = np.arange(matrix.n_samples)
        node_indices = np.zeros(matrix.n_samples, np.int64)
        n_infinite = self._route(
            matrix, sample_indices, node_indices, scans_values=True
        )
        return node_indices, n_infinite > 0

    def _route(
        self,
        matrix: Matrix,
        sample_indices: np.ndarray,
        node_indices: np.ndarray,
        scans_values: bool,
    ) -> int:
        """Call `_route_samples` block by block, and sum the results."""
        reader = make_batch_reader(matrix, self.feature_slots, self.n_slots)
        workspace, n_infinite = np.empty((3, BATCH_SIZE), np.int64), 0
        for start in range(0, len(sample_indices), _SAMPLES_PER_CALL):
            block = slice(start, start + _SAMPLES_PER_CALL)
            n_infinite += _route_samples(
                self,
                reader,
                sample_indices[block],
                scans_values,
                workspace,
                node_indices[block],
            )
        return n_infinite


@kernel
def _list_children(
    splits: np.ndarray,
    parent: np.ndarray,
    first_child: np.ndarray,
    children: np.ndarray,
) -> None:
    """Fill ``first_child`` and ``children`` by a stable counting sort on ``parent``.

    ``splits`` and ``parent`` have shape (n_nodes,); see `TreePredictor` for the rest.
    """
    n_children = 0
    for node_idx in range(len(parent)):
        n_children += splits[node_idx]["n_branches"]
        first_child[node_idx] = n_children
    first_child[-1] = n_children
    for node_idx in range(len(parent) - 1, 0, -1):
        first_child[parent[node_idx]] -= 1
        children[first_child[parent[node_idx]]] = node_idx


@kernel
def _fill_node_table(predictor: TreePredictor) -> int:
    """Fill the zeros of ``node_table`` and ``feature_slots``; return ``n_slots``.

    Only multiway splits and subsets with a code beyond the mask keep ``_NO_LINK``.
    """
    splits, categories = predictor.splits
    n_slots = 1
    for node_idx in range(len(splits)):
        split, node = splits[node_idx], predictor.node_table[node_idx]
        kind, feature_idx, links = split["kind"], split["feature_idx"], node["links"]
        node["feature_idx"] = feature_idx
        if not predictor.feature_slots[feature_idx]:
            predictor.feature_slots[feature_idx] = n_slots
            n_slots += 1
        node["threshold"] = split["threshold"] if kind == THRESHOLD else -np.inf
        has_links = kind != MULTIWAY
        if kind in (SUBSET, COMPLEMENT):
            for i in range(split["n_categories"]):
                code = signed(categories[split["category_offset"] + i])
                has_links = has_links and code < _MASK_BITS
                node["category_mask"] |= signed(1) << (code & _MASK_BITS - 1)
        for i in range(_MISSING + 1):
            branch_idx = split["missing"] if i == _MISSING else i ^ (kind == COMPLEMENT)
            if kind == LEAF:
                links[i] = _get_link(predictor, node_idx, NO_BRANCH)
            elif has_links or i == _MISSING:
                links[i] = _get_link(predictor, node_idx, branch_idx)
    return n_slots


@inline
def _get_link(predictor: TreePredictor, node_idx: int, branch_idx: int) -> int:
    if branch_idx == NO_BRANCH:
        return 2 * signed(node_idx) + 1
    child_idx = predictor.children[predictor.first_child[node_idx] + branch_idx]
    return 2 * child_idx + (predictor.splits.tests[child_idx]["kind"] == LEAF)


@kernel
def _route_samples(
    predictor: TreePredictor,
    reader: BatchReader,
    sample_indices: np.ndarray,
    scans_values: bool,
    workspace: np.ndarray,
    node_indices: np.ndarray,
) -> int:
    """Advance ``node_indices`` (n_samples,) from the start nodes to the final ones.

    A batch descends in lockstep and without branches, so that its memory loads
    overlap. The first ``n_active`` columns of ``workspace`` (3, batch size) describe
    the samples that have not stopped.

    With ``scans_values``, the samples must be consecutive, and the result is the sum
    of `DenseReader.scan_samples` over them. Otherwise it is 0.
    """
    positions, offsets, links = workspace[0], workspace[1], workspace[2]
    n_infinite = 0
    for start in range(0, len(sample_indices), BATCH_SIZE):
        batch = sample_indices[start : start + BATCH_SIZE]
        if scans_values:
            n_infinite += reader.scan_samples(batch[0], batch[-1] + 1)
        reader.load_batch(batch, offsets)
        n_active = len(batch)
        for i in range(n_active):
            positions[i], links[i] = start + i, 2 * node_indices[unsigned(start + i)]
        while n_active:
            for _ in range(_STEPS_PER_COMPACTION):
                _advance_links(predictor, reader, offsets, links, n_active)
            # Write every result, and keep the samples whose link is even.
            n_previous, n_active = n_active, 0
            for i in range(n_previous):
                position, link, target = positions[i], links[i], unsigned(n_active)
                node_indices[unsigned(position)] = link >> 1
                positions[target], links[target] = position, link
                offsets[target] = offsets[i]
                n_active += ~link & 1
        reader.unload_batch(batch)
    return n_infinite


@inline
def _advance_links(
    predictor: TreePredictor,
    reader: BatchReader,
    offsets: np.ndarray,
    links: np.ndarray,
    n_active: int,
) -> None:
    """Move the first ``n_active`` samples of a batch down by one node."""
    splits, categories = predictor.splits
    has_categories = len(categories) > 0  # The compiler hoists this out of the loop.
    for i in range(n_active):
        node_idx = unsigned(links[i] >> 1)
        node = predictor.node_table[node_idx]
        value = reader.read_value(offsets[i], signed(node["feature_idx"]))
        branch_idx = signed(value > node["threshold"])
        if has_categories:
            branch_idx &= ~_test_category_bit(node["category_mask"], value)
        link = signed(node["links"][unsigned(branch_idx + _MISSING * np.isnan(value))])
        if has_categories and link == _NO_LINK:
            branch_idx = get_branch(splits[node_idx], categories, value)
            link = _get_link(predictor, node_idx, branch_idx)
        links[i] = link


@inline
def _test_category_bit(category_mask: int, value: float) -> int:
    """Return 1 if ``value`` is a code whose bit is set in ``category_mask``, else 0."""
    # Unlike a cast, this conversion is defined for NaN and for large values.
    shifted = np.float64(value + _INTEGER_BIAS)
    code = signed(shifted.view(np.int64)) & _MASK_BITS - 1
    return category_mask >> code & signed(code == value)
