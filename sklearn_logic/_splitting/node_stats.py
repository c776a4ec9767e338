"""Load nodes into an accumulator, and compute their weight, impurity and value."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._splitting.records import NodeSamples
from sklearn_logic._utils.jit import inline, kernel
from sklearn_logic.criteria._accumulators.base import Accumulator, AccumulatorState

# Gains are tied if they differ by less than this fraction of the node's score.
_GAIN_RTOL = 1e-11


class NodeState(NamedTuple):
    """The node that an accumulator holds, with fields copied from its record."""

    node_idx: int
    state: AccumulatorState  # With every sample in the right child.
    score: float
    n_samples: int
    tolerance: float
    penalty_scale: float
    lower_bound: float
    upper_bound: float
    seed: np.uint64


@inline
def make_node_state(
    accumulator: Accumulator, state: AccumulatorState, record: np.void, node_idx: int
) -> NodeState:
    """Combine a record with the result of `Accumulator.init_node` for its samples."""
    return NodeState(
        node_idx,
        state,
        accumulator.compute_scores(state)[1],
        record["stop"] - record["start"],
        record["tolerance"],
        record["penalty_scale"],
        record["lower_bound"],
        record["upper_bound"],
        record["seed"],
    )


@inline
def init_node_state(
    accumulator: Accumulator,
    node_samples: NodeSamples,
    nodes: np.ndarray,
    node_idx: int,
) -> tuple[NodeState, np.ndarray]:
    """Load a node into ``accumulator``; return its state and its sample indices."""
    record = nodes[node_idx]
    sample_indices, weights = node_samples.get_range(record["start"], record["stop"])
    state = accumulator.init_node(sample_indices, weights)
    return make_node_state(accumulator, state, record, node_idx), sample_indices


@inline
def is_pure(y: np.ndarray, first_sample_idx: int, last_sample_idx: int) -> bool:
    """Test whether a node's targets are equal, given that it is sorted by them."""
    is_equal = True
    for output_idx in range(y.shape[1]):
        is_equal &= y[first_sample_idx, output_idx] == y[last_sample_idx, output_idx]
    return is_equal


@inline
def evaluate_node(
    accumulator: Accumulator,
    y: np.ndarray,
    is_classification: bool,
    samples: NodeSamples,
    record: np.void,
    value: np.ndarray,
) -> AccumulatorState:
    """Load a node; set its weight, impurity and tolerance, and fill in its ``value``.

    ``y`` has shape (n_samples, n_outputs), and ``samples`` are the node's own. The
    impurity is never negative, and is exactly 0 if all targets are equal.
    """
    sample_indices, weights = samples
    state = accumulator.init_node(sample_indices, weights)
    score = accumulator.compute_scores(state)[1]
    pure_score = accumulator.compute_node_value(state, sample_indices, weights, value)
    weighted_impurity = max(pure_score - score, 0.0)
    if is_pure(y, sample_indices[0], sample_indices[-1]):
        weighted_impurity = 0.0
    scale = weighted_impurity + abs(score)
    if is_classification:
        scale += state.weight
    record["weight"], record["weighted_impurity"] = state.weight, weighted_impurity
    record["tolerance"] = _GAIN_RTOL * scale
    return state


@kernel
def compute_node_stats(
    accumulator: Accumulator,
    y: np.ndarray,
    is_classification: bool,
    node_samples: NodeSamples,
    nodes: np.ndarray,
    values: np.ndarray,
) -> None:
    """Apply `evaluate_node` to each node; ``values`` has shape (n_nodes, n_values)."""
    for node_idx in range(len(nodes)):
        record = nodes[node_idx]
        samples = node_samples.get_range(record["start"], record["stop"])
        evaluate_node(
            accumulator, y, is_classification, samples, record, values[node_idx]
        )
