"""The records and constraints that the kernels share."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._utils.jit import inline_methods

# Gains are in units of weight times impurity.
SPLIT_INFO_DTYPE = np.dtype(
    [
        ("gain", "f8"),
        ("penalized_gain", "f8"),  # Minus the selection penalty; ranks the splits.
        ("left_fraction", "f8"),  # Of the weight.
        ("branch_entropy", "f8"),  # Set for multiway splits only.
        ("position", "i8"),  # The number of feature view steps left of the threshold.
        ("low_sample_idx", "i4"),  # Has the largest value below the threshold.
        ("high_sample_idx", "i4"),  # Has the smallest value above the threshold.
    ],
    align=True,
)

NODE_DTYPE = np.dtype(
    [
        ("start", "i8"),  # The node's range in NodeSamples and DenseIndex.entries.
        ("stop", "i8"),
        ("nnz_start", "i8"),  # The node's range in SparseIndex.
        ("nnz_stop", "i8"),
        ("weight", "f8"),
        ("weighted_impurity", "f8"),  # An upper bound on the gain.
        ("tolerance", "f8"),  # Gains that differ by less are tied.
        ("penalty_scale", "f8"),  # The selection penalty per nat.
        ("lower_bound", "f8"),  # Bounds on the value, from monotonic constraints.
        ("upper_bound", "f8"),
        ("priority", "f8"),  # The minimum gain of the splits above the node.
        ("seed", "u8"),  # Of its random draws; a hash of its path from the root.
        ("parent", "i8"),
        ("depth", "i8"),
    ],
    align=True,
)

# A left_fraction up to this value is at most one half, allowing for rounding error.
MAX_LIGHTER_FRACTION = 0.5 + 1e-12


class Candidate(NamedTuple):
    """One split, its ``SPLIT_INFO_DTYPE`` record, and the array of its categories."""

    split: np.void
    info: np.void
    categories: np.ndarray


class SplitConstraints(NamedTuple):
    """The conditions that a valid split satisfies.

    Attributes
    ----------
    min_samples : int
        The minimum number of samples in each child.
    min_weight : float
        The minimum weight of each child.
    max_branches : int
        The maximum number of branches of a multiway split, which has one per
        category. If 0, categories are split into two subsets.
    distribute : bool
        Whether samples with a missing value are excluded from the gain and sent to
        every child with a fraction of their weight, as in C4.5.
    monotonic_cst : ndarray of shape (n_features,) or (0,)
        1 for increasing, -1 for decreasing, 0 for unconstrained features. Empty if
        there is no monotonic constraint.
    """

    min_samples: int = 1
    min_weight: float = 0.0
    max_branches: int = 0
    distribute: bool = False
    monotonic_cst: np.ndarray = np.empty(0, np.int8)

    @property
    def restricts_splits(self) -> bool:
        """Whether a split with two non-empty children can be invalid."""
        return bool(self.min_samples > 1 or self.min_weight or len(self.monotonic_cst))

    @property
    def is_default(self) -> bool:
        """Whether splits are binary, unrestricted, and create no fractional samples."""
        return not (self.restricts_splits or self.max_branches or self.distribute)


@inline_methods
class NodeSamples(NamedTuple):
    """The samples of several nodes, grouped by node and ascending within each.

    A sample's offset from the ``start`` of its node is its ``local_idx``.

    Attributes
    ----------
    sample_indices : ndarray of shape (n_frontier_samples,), dtype=uint32
        Indices into the dataset. A fractional sample occurs in several nodes.
    weight : ndarray of shape (n_frontier_samples,)
        The weight of each sample in its node.
    """

    sample_indices: np.ndarray
    weight: np.ndarray

    def get_range(self, start: int, stop: int) -> NodeSamples:
        """Return views of the samples from ``start`` to ``stop``."""
        return NodeSamples(self.sample_indices[start:stop], self.weight[start:stop])


def make_roots(n_nodes: int) -> np.ndarray:
    """Return node records with no parent, no bounds and an empty range."""
    nodes = np.zeros(n_nodes, NODE_DTYPE)
    nodes["lower_bound"], nodes["upper_bound"] = -np.inf, np.inf
    nodes["priority"], nodes["parent"] = np.inf, -1
    return nodes
