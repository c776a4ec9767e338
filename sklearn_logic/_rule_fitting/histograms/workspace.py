"""The buffers and the task of a compiled search for conjunctions.

Conditions are stored in a *pool*, each with a mask over the bins of its feature. A rule
is a row of indices into the pool, which ends at the first -1.
"""

from typing import NamedTuple

import numpy as np

from sklearn_logic._rule_fitting.histograms.bins import BinLayout
from sklearn_logic._rule_fitting.histograms.scan import (
    ABOVE,
    ALL_PRESENT,
    AT_MOST,
    CONDITION_DTYPE,
    SUBSET,
    ConditionRules,
)
from sklearn_logic._utils.jit import inline, subroutine
from sklearn_logic.criteria._rule_metrics import RuleQualityKernel

N_ADJUSTMENT_PASSES = 2
_MEMBER_DTYPE = np.dtype(
    [
        ("n_rows", "i8"),
        ("total", "c16"),  # The sum of the pairs of its rows.
        ("penalty", "f8"),  # The selection penalties of its conditions.
        ("score", "f8"),  # After all penalties.
        ("parent", "i8"),
    ],
    align=True,
)


class BeamWorkspace(NamedTuple):
    """The buffers of one search at a time.

    A *member* is a rule of the beam or of the next one, so there are twice the width.

    Attributes
    ----------
    rows, pairs : ndarray of shape (max_rows,)
        The samples to search, and their statistics.
    members : ndarray of shape (n_members,)
        The records of the members.
    member_rules, member_rows : ndarray of shape (n_members, ...)
        The conditions of each, and its positions in ``rows``.
    histograms, is_included : ndarray of shape (n_members, n_bins)
        Their arguments of `scan_feature`, as is ``order``.
    extensions : ndarray of shape (n_members + 1,), dtype=CONDITION_DTYPE
        The last condition of each member, and then a buffer.
    pool, pool_masks : ndarray of shape (capacity, ...)
        The conditions, of which ``pool_size[0]`` are in use.
    row_bins, n_failed : ndarray of shape (..., max_rows)
        For one rule: each row's bin under each condition, and how many it fails.
    """

    rows: np.ndarray
    pairs: np.ndarray
    members: np.ndarray
    member_rules: np.ndarray
    member_rows: np.ndarray
    histograms: np.ndarray
    is_included: np.ndarray
    order: np.ndarray
    extensions: np.ndarray
    pool: np.ndarray
    pool_masks: np.ndarray
    pool_size: np.ndarray
    row_bins: np.ndarray
    n_failed: np.ndarray


def make_beam_workspace(
    layout: BinLayout, max_rows: int, width: int, max_conditions: int
) -> BeamWorkspace:
    """Allocate the buffers, for up to two calls of `run_beam_search` on one pool."""
    n_members, n_bins = 2 * width, len(layout.values)
    capacity = max_conditions * (1 + width + 4 * N_ADJUSTMENT_PASSES)
    return BeamWorkspace(
        rows=np.empty(max_rows, np.uint32),
        pairs=np.empty(max_rows, complex),
        members=np.zeros(n_members, _MEMBER_DTYPE),
        member_rules=np.empty((n_members, max_conditions + 1), np.int64),
        member_rows=np.empty((n_members, max_rows + 1), np.uint32),
        histograms=np.empty((n_members, n_bins), complex),
        is_included=np.empty((n_members, n_bins), bool),
        order=np.empty(n_bins, np.int64),
        extensions=np.zeros(n_members + 1, CONDITION_DTYPE),
        pool=np.zeros(capacity, CONDITION_DTYPE),
        pool_masks=np.empty((capacity, np.diff(layout.offsets).max()), bool),
        pool_size=np.zeros(1, np.int64),
        row_bins=np.empty((max_conditions + 1, max_rows + 1), np.uint32),
        n_failed=np.empty(max_rows, np.int32),
    )


class BeamTask(NamedTuple):
    """One search: its objective, and the size of ``BeamWorkspace.rows`` in use."""

    layout: BinLayout
    rules: ConditionRules
    quality: RuleQualityKernel
    n_rows: int
    max_conditions: int
    length_penalty_exponent: float


@inline
def count_conditions(rule: np.ndarray) -> int:
    """Return the length of a rule."""
    length = 0
    while rule[length] >= 0:
        length += 1
    return length


@inline
def copy_rule(source: np.ndarray, target: np.ndarray) -> None:
    """Copy a rule, with the -1 that ends it."""
    for i in range(count_conditions(source) + 1):
        target[i] = source[i]


@subroutine
def add_to_pool(
    layout: BinLayout,
    workspace: BeamWorkspace,
    condition: np.void,
    is_included: np.ndarray,
) -> int:
    """Store a result of `scan_feature` with its mask, and return its index."""
    pool_idx, kind = workspace.pool_size[0], condition["kind"]
    workspace.pool[pool_idx], mask = condition, workspace.pool_masks[pool_idx]
    workspace.pool_size[0] += 1
    start, stop = layout.offsets[
        condition["feature_idx"] : condition["feature_idx"] + 2
    ]
    for bin_idx in range(start, stop - 1):
        if kind in (AT_MOST, ABOVE):
            is_above = 2 * bin_idx > condition["low_bin"] + condition["high_bin"]
            mask[bin_idx - start] = is_above == (kind == ABOVE)
        else:
            mask[bin_idx - start] = (
                is_included[bin_idx] if kind == SUBSET else kind == ALL_PRESENT
            )
    mask[stop - 1 - start] = condition["missing"] > 0
    return pool_idx
