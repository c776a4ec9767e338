"""The weight of misclassification, beside impurity, in what self-tuning minimizes."""

import numpy as np

from sklearn_logic._model.decision import Decision
from sklearn_logic._tree_fitting.cost_complexity import CostComplexityPath
from sklearn_logic.tree.structure import Tree

_NATS_PER_ERROR = 7.0  # So that splits which change no prediction are pruned first.
# Below this explained fraction, the classes that a tree predicts are mostly noise.
_MIN_SIGNAL = 0.1


def compute_error_weight(tree: Tree, decision: Decision) -> float:
    """Return the nats per unit of risk, given a greedy tree with penalties."""
    tree = tree.prune_nodes(CostComplexityPath.from_tree(tree).mark_pruned(0.0))
    signal = (tree.gain - tree.penalty * ~tree.is_leaf).sum() / (tree.cost[0] or 1)
    nats_per_error = _NATS_PER_ERROR * float(np.clip(signal / _MIN_SIGNAL, 0, 1))
    return nats_per_error / decision.mean_regret


def compute_error_decrease(
    parent: np.ndarray, weight: np.ndarray, proba: np.ndarray, decision: Decision
) -> np.ndarray:
    """Return the weighted risk that each split saves; meaningless at a leaf."""
    errors = weight * decision.compute_risk(proba)
    return errors - np.bincount(parent + 1, errors, len(errors) + 1)[1:]
