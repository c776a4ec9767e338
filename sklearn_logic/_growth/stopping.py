"""The rules by which a node stays a leaf."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._splitting.node_stats import is_pure
from sklearn_logic._utils.jit import inline, inline_methods, kernel
from sklearn_logic._utils.tolerance import RTOL

UNLIMITED = 2**31


@inline_methods
class GrowthRules(NamedTuple):
    """The stopping rules and the selection penalty, on the scale of the gains.

    The defaults stop nothing.

    Attributes
    ----------
    max_depth, min_samples_split : int
        The depth of the deepest leaves, and the size of the smallest node to split.
    min_gain, min_gain_per_weight : float
        Lower bounds on the gain of a split, and on that over the node's weight.
    penalty_intercept, penalty_slope : float
        The selection penalty per nat, as an affine function of a node's impurity.
    """

    max_depth: int = UNLIMITED
    min_samples_split: int = 2
    min_gain: float = 0.0
    min_gain_per_weight: float = 0.0
    penalty_intercept: float = 0.0
    penalty_slope: float = 0.0

    def may_split(self, y: np.ndarray, sample_indices: np.ndarray, depth: int) -> bool:
        """Apply the rules that need no statistics of the node."""
        return (
            depth < self.max_depth
            and len(sample_indices) >= self.min_samples_split
            and not is_pure(y, sample_indices[0], sample_indices[-1])
        )

    def prepare_search(
        self, y: np.ndarray, sample_indices: np.ndarray, record: np.void
    ) -> bool:
        """Set an evaluated node's penalty scale; return whether to search it."""
        impurity = record["weighted_impurity"] / record["weight"]
        record["penalty_scale"] = self.penalty_intercept + self.penalty_slope * impurity
        return impurity > 0 and self.may_split(y, sample_indices, record["depth"])

    def has_min_gain(self, record: np.void, gain: float) -> bool:
        """Test whether a split of the node gains enough."""
        min_gain = max(self.min_gain, self.min_gain_per_weight * record["weight"])
        return min_gain == 0 or gain >= min_gain - record["tolerance"]


@kernel
def mark_searchable(
    rules: GrowthRules,
    y: np.ndarray,
    sample_indices: np.ndarray,
    nodes: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Write the result of `GrowthRules.prepare_search` for each node to ``mask``."""
    for node_idx in range(len(nodes)):
        record = nodes[node_idx]
        node_indices = sample_indices[record["start"] : record["stop"]]
        mask[node_idx] = rules.prepare_search(y, node_indices, record)


@inline
def is_within_budget(top_priorities: np.ndarray, priority: float) -> bool:
    """Test whether best-first growth may reach a split, under ``max_leaf_nodes``.

    That growth makes splits in order of their *priority*, the minimum gain on the path
    to them. So it never reaches one that ``max_leaf_nodes - 1`` others precede.
    ``top_priorities`` is a min-heap of so many priorities, or is empty for no limit.
    """
    return len(top_priorities) == 0 or priority >= top_priorities[0] * (1 - RTOL)


@inline
def record_priority(top_priorities: np.ndarray, priority: float) -> None:
    """Replace the smallest of ``top_priorities`` if ``priority`` is larger."""
    size, position = len(top_priorities), 0
    if size == 0 or priority <= top_priorities[0]:
        return
    while 2 * position + 1 < size:
        child = 2 * position + 1
        if child + 1 < size and top_priorities[child + 1] < top_priorities[child]:
            child += 1
        if priority <= top_priorities[child]:
            break
        top_priorities[position] = top_priorities[child]
        position = child
    top_priorities[position] = priority
