"""A random forest that labels synthetic samples."""

import math

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._growth.stopping import UNLIMITED
from sklearn_logic._model.splits import MULTIWAY, Splits
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._tree_fitting.distillation.draws import draw_bootstrap_weights
from sklearn_logic._tree_fitting.distillation.pool import (
    SamplePool,
)
from sklearn_logic._tree_fitting.grower import StoppingCriteria, TreeGrower
from sklearn_logic._utils.bitset import pack_bits
from sklearn_logic._utils.jit import kernel, unsigned
from sklearn_logic.splitters import BestSplitter
from sklearn_logic.tree._predictor import TreePredictor

_MAX_FEATURES_FRACTION = 0.4
_OBSERVATION_WEIGHT = 2.0  # On average, in a bootstrap sample with integer weights.
_MAX_VALUES_PER_BATCH = 2**20


def predict_with_forest(
    pool: SamplePool,
    weight: np.ndarray,
    n_trees: int,
    matrix: Matrix,
) -> np.ndarray:
    """Grow a forest on the pool with these weights; return its mean predictions."""
    context, unique_samples = pool.context, pool.unique_samples
    n_features, n_values = context.dataset.n_features, context.samples.targets.n_values
    grower = TreeGrower(
        context,
        BestSplitter(),
        StoppingCriteria(max_depth=UNLIMITED),
        math.ceil(_MAX_FEATURES_FRACTION * n_features),
        np.random.RandomState(0),
        _OBSERVATION_WEIGHT,
    )
    counts = np.rint(unique_samples.n_observations * weight / pool.total_weights).clip(
        1
    )
    mean_weights = weight * (_OBSERVATION_WEIGHT / unique_samples.unit_weight)
    batch_size = _MAX_VALUES_PER_BATCH // (len(weight) * max(n_features, n_values)) + 1
    prediction_sum = np.zeros((matrix.n_samples, n_values))
    for start in range(0, n_trees, batch_size):
        tree_weights = np.empty((min(batch_size, n_trees - start), len(weight)))
        draw_bootstrap_weights(pool.keys, counts, mean_weights, start, tree_weights)
        tree_weights[:, weight.argmax()] += ~tree_weights.any(axis=1)
        _add_predictions(grower, tree_weights, matrix, prediction_sum)
    return prediction_sum / n_trees


def _add_predictions(
    grower: TreeGrower, tree_weights: np.ndarray, matrix: Matrix, out: np.ndarray
) -> None:
    """Grow a tree for each row of ``tree_weights``, and add its predictions."""
    context, is_drawn = grower.context, tree_weights > 0
    bitsets = np.array([pack_bits(mask) for mask in is_drawn])
    all_features = np.arange(context.dataset.n_features)[None]
    roots = OpenNodes.from_subsets(context, bitsets, all_features)
    roots.node_samples.weight[:] = tree_weights[is_drawn]
    nodes, splits, values = grower.grow_forest(roots)

    # One predictor serves all trees, as the subtrees of an added root.
    root = Splits.make_leaves(1)
    root.tests["kind"], root.tests["n_branches"] = MULTIWAY, len(bitsets)
    parent = np.append(-1, nodes["parent"] + 1)
    predictor = TreePredictor.from_parents(Splits.concatenate([root, splits]), parent)
    sample_indices = np.arange(matrix.n_samples)
    for root_idx in np.flatnonzero(parent == 0):
        start_nodes = np.full(matrix.n_samples, root_idx)
        node_indices = predictor.apply(matrix, sample_indices, start_nodes)
        _add_rows(values, node_indices - 1, out)


@kernel
def _add_rows(values: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Do ``out += values[rows]`` without the temporary array."""
    for i in range(len(rows)):
        for column in range(out.shape[1]):
            out[i, column] += values[unsigned(rows[i]), column]
