"""The splits of tree nodes, and the branch that a feature value takes."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sklearn_logic._model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
)
from sklearn_logic._utils.intrinsics import select_branchless
from sklearn_logic._utils.jit import inline, signed

LEAF, THRESHOLD, SUBSET, MULTIWAY, COMPLEMENT = range(5)
NO_BRANCH = -1

SPLIT_DTYPE = np.dtype(
    [
        ("kind", "i2"),
        ("is_forced", "i2"),  # While fitting: no stopping rule or pruning applies.
        ("feature_idx", "i4"),
        ("n_branches", "i4"),
        ("missing", "i4"),  # The branch of a missing value, or NO_BRANCH.
        ("category_offset", "i4"),  # The start of its codes in Splits.levels.
        ("n_categories", "i4"),
        ("threshold", "f8"),
    ],
    align=True,
)


class Splits(NamedTuple):
    """One split for each of several nodes.

    There are four kinds of split. ``THRESHOLD`` sends ``x <= threshold`` to branch 0
    and other values to branch 1; an infinite threshold separates non-missing from
    missing values. ``SUBSET`` sends its categories to branch 0 and all others to
    branch 1. ``MULTIWAY`` has one branch for each of its categories, and none for
    others. ``COMPLEMENT``, which no search produces, is ``SUBSET`` with the branches
    exchanged. A missing value takes the branch in the field ``missing``.

    Attributes
    ----------
    tests : ndarray of shape (n_nodes,), dtype=SPLIT_DTYPE
        One record per node. A leaf has the kind ``LEAF`` and no branches.
    levels : ndarray of int32
        The category codes of all splits, concatenated; ascending within a split.
    """

    tests: np.ndarray
    levels: np.ndarray

    @classmethod
    def make_leaves(cls, n_nodes: int) -> Splits:
        """Return ``n_nodes`` records of kind ``LEAF``."""
        return cls(np.zeros(n_nodes, SPLIT_DTYPE), np.empty(0, np.int32))

    @classmethod
    def thresholds(cls, columns: ArrayLike, thresholds: np.ndarray) -> Splits:
        """Build the split ``x[feature_idx] <= threshold`` for each node.

        Parameters
        ----------
        columns : int or array-like of shape (n_nodes,)
            The feature index of each split.
        thresholds : ndarray of shape (n_nodes,)
            The threshold of each split, as an encoded value.

        Returns
        -------
        Splits
            Binary splits, with no branch assigned to missing values.
        """
        records = np.zeros(len(thresholds), SPLIT_DTYPE)
        records["kind"], records["n_branches"], records["missing"] = (
            THRESHOLD,
            2,
            NO_BRANCH,
        )
        records["feature_idx"], records["threshold"] = columns, thresholds
        return cls(records, np.empty(0, np.int32))

    @classmethod
    def from_conditions(
        cls, conditions: Sequence[Condition], is_multiway: bool = False
    ) -> Splits:
        """Build one split from the result that `get_conditions` should have."""
        first, threshold, kind = conditions[0], 0.0, THRESHOLD
        categories: list[int] = []
        if isinstance(first, IntervalCondition):
            threshold = first.high
        elif is_multiway:
            kind = MULTIWAY
            categories = [
                *branch.categories
                for branch in conditions
                if isinstance(branch, CategoryCondition)
            ]
        else:
            kind, categories = (
                COMPLEMENT if first.negated else SUBSET,
                sorted(first.categories),
            )
        takes_missing = [condition.missing for condition in conditions]
        missing = takes_missing.index(True) if any(takes_missing) else NO_BRANCH
        record = (
            kind,
            False,
            first.feature_idx,
            len(conditions),
            missing,
            0,
            len(categories),
            threshold,
        )
        return cls(np.array([record], SPLIT_DTYPE), np.array(categories, np.int32))

    @classmethod
    def concatenate(cls, batches: list[Splits]) -> Splits:
        """Concatenate batches of splits, and shift their category offsets."""
        # As bytes, because NumPy is slow to compare record types.
        buffers = [batch.tests.view(np.uint8) for batch in batches]
        records = np.concatenate(buffers).view(SPLIT_DTYPE)
        categories = np.concatenate([batch.levels for batch in batches])
        if len(categories):
            n_codes = np.array([len(batch.levels) for batch in batches])
            n_splits = [len(batch.tests) for batch in batches]
            offsets = np.cumsum(n_codes) - n_codes
            records["category_offset"] += np.repeat(offsets, n_splits)
        return cls(records, categories)

    def copy(self) -> Splits:
        """Return a copy that shares no memory."""
        # As bytes, because NumPy is slow to copy records.
        records = self.tests.view(np.uint8).copy().view(SPLIT_DTYPE)
        return Splits(records, self.levels.copy())

    def take(self, node_indices: np.ndarray) -> Splits:
        """Return the splits at ``node_indices``."""
        return Splits(self.tests.take(node_indices), self.levels)

    def mask_splits(self, mask: np.ndarray) -> Splits:
        """Return a copy with a leaf wherever ``mask`` is false."""
        # Zeroed as integers, because NumPy is slow to assign to masked records.
        words = self.tests.view(np.int64).reshape(-1, SPLIT_DTYPE.itemsize // 8)
        words = words * mask[:, None]
        return Splits(words.ravel().view(SPLIT_DTYPE), self.levels)

    def compact(self) -> Splits:
        """Return a copy without the category codes that no split refers to."""
        records = self.tests.take(np.arange(len(self.tests)))
        counts = records["n_categories"]
        offsets = np.cumsum(counts) - counts
        shifts = np.repeat(records["category_offset"] - offsets, counts)
        records["category_offset"] = np.where(counts > 0, offsets, 0)
        return Splits(records, self.levels[shifts + np.arange(len(shifts))])

    def get_categories(self, node_idx: int) -> np.ndarray:
        """Return the category codes of one split."""
        split = self.tests[node_idx]
        return self.levels[
            split["category_offset"] : split["category_offset"] + split["n_categories"]
        ]

    def get_conditions(self, node_idx: int) -> list[Condition]:
        """Return the condition of each branch of one split."""
        record = self.tests[node_idx].item()
        kind, _, feature_idx, n_branches, missing, start, size, threshold = record
        if kind == THRESHOLD:
            left = IntervalCondition(feature_idx, -inf, threshold, missing == 0)
            return [left, IntervalCondition(feature_idx, threshold, inf, missing == 1)]
        categories = self.levels[start : start + size].tolist()
        if kind in (SUBSET, COMPLEMENT):
            listed, is_negated = frozenset(categories), kind == COMPLEMENT
            return [
                CategoryCondition(feature_idx, listed, is_negated, missing == 0),
                CategoryCondition(feature_idx, listed, not is_negated, missing == 1),
            ]
        return [
            CategoryCondition(
                feature_idx,
                frozenset(categories[branch_idx : branch_idx + 1]),
                False,
                missing == branch_idx,
            )
            for branch_idx in range(n_branches)
        ]


@inline
def get_branch(split: np.void, categories: np.ndarray, value: float) -> int:
    """Return the branch that an encoded value takes, or ``NO_BRANCH``.

    ``split`` is a record of ``Splits.tests``, and ``categories`` is ``Splits.levels``.
    """
    if np.isnan(value):
        return signed(split["missing"])
    if split["kind"] == THRESHOLD:
        return signed(value > split["threshold"])
    start = signed(split["category_offset"])
    position, size = start, signed(split["n_categories"])
    while size > 1:  # Branch-free binary search for the last code <= value.
        half = size >> 1
        position += select_branchless(categories[position + half] <= value, half, 0)
        size -= half
    is_listed = size > 0 and categories[position] == value
    if split["kind"] != MULTIWAY:
        return signed(is_listed != (split["kind"] == SUBSET))
    return position - start if is_listed else NO_BRANCH
