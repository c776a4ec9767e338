"""Select alpha and shrinkage together, by their validation loss."""

from typing import NamedTuple

import numpy as np
from sklearn.utils import Bunch

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._model_selection.splits import (
    ValidationSplit,
    ValidationSplitter,
    count_validation_observations,
)
from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic._tree_fitting.config import TreeConfig
from sklearn_logic._tree_fitting.cost_complexity import (
    CostComplexityPath,
    prune_at_alpha,
)
from sklearn_logic._tree_fitting.learner import TreeLearner
from sklearn_logic._tree_fitting.postprocessing import apply_shrinkage
from sklearn_logic._tree_fitting.pruning.path_losses import sum_path_losses
from sklearn_logic._tree_fitting.pruning.validation_curve import ValidationCurve
from sklearn_logic._tree_fitting.variance import add_variance, compute_calibration
from sklearn_logic._utils.tolerance import RTOL

_MAX_VALIDATION_SAMPLES = 10_000  # More would hardly change the selection.
_MAX_ALPHAS = 500
_MAX_ALPHA = 1e300  # Prunes all but the forced splits.
# As fractions of the effective sample size, so that the unit of weight is irrelevant.
_SHRINKAGE_GRID = np.append(0.0, 2.5 ** np.arange(-14.0, 0))
_SHRINKAGE_TIE_NATS = 0.5
_MAX_UNPENALIZED_LEAVES = 16
_ALPHA_RTOL = 1e-6
_LOSS_ATOL = 1e-12  # As a fraction of the root's loss.


class Regularization(NamedTuple):
    """An alpha and a shrinkage, with the validation results that selected them.

    Attributes
    ----------
    alpha, shrinkage : float
        The values to use.
    path : Bunch or None
        The estimator's ``pruning_path_``; None if nothing was validated.
    constant_loss, explained_loss : float
        The mean validation loss of a constant, and how much of it the best subtree
        saves; 0 if nothing was validated.
    calibration : float or None
        The result of `compute_calibration`, for regression with constant leaves.
    """

    alpha: float
    shrinkage: float
    path: Bunch | None = None
    constant_loss: float = 0.0
    explained_loss: float = 0.0
    calibration: float | None = None


def select_regularization(
    grown: GrownTree,
    learner: TreeLearner,
    data: FitData,
    splitter: ValidationSplitter,
    config: TreeConfig,
) -> Regularization:
    """Select among the subtrees of ``grown``, the tree of all training samples."""
    path = CostComplexityPath.from_tree(grown.tree)
    alphas = _list_candidate_alphas(path)
    if config.shrinkage is None:
        shrinkages = _SHRINKAGE_GRID * grown.tree.evidence[0]
    else:
        shrinkages = np.array([config.shrinkage])
    if not (splits := splitter.get_cv_splits(data, _MAX_VALIDATION_SAMPLES)):
        return Regularization(alphas[0], shrinkages[0])
    # The last candidate stands for the smallest tree, in every fold.
    fold_alphas = np.append(alphas[:-1], _MAX_ALPHA)
    folds = []
    for split in splits:
        fraction = split.train_fraction
        folds.append((grown if fraction is None else learner.grow(fraction), split))
    loss, error = _cross_validate(folds, learner, data, fold_alphas, shrinkages)

    subtree_indices = path.find_subtree_idx(alphas)
    curve = ValidationCurve(
        loss.min(axis=1),
        error.min(axis=1),
        path.risks[subtree_indices],
        path.n_leaves[subtree_indices],
        loss[-1, 0] + learner.compute_root_gain(grown.tree),
        data.n_observations,
        bool(data.classes),
    )
    adjustment = np.zeros(len(alphas))
    if config.use_size_penalty:
        rate = learner.size_penalty_rate * _compute_size_penalty_factor(config)
        adjustment = curve.compute_smoothing() + curve.compute_size_penalty(rate)
    alpha_idx, shrinkage_idx = _select_indices(
        loss + adjustment[:, None],
        config.pruning.se_rule * error,
        curve.compute_loss_per_nat(curve.best_loss),
    )

    training_loss, _ = sum_path_losses(
        grown, learner, data.samples, fold_alphas, shrinkages[[shrinkage_idx]]
    )
    pruning_path = Bunch(
        alpha=alphas,
        n_leaves=curve.n_leaves,
        training_loss=training_loss[:, 0] / data.samples.weight.sum(),
        validation_loss=loss[:, shrinkage_idx].copy(),
        standard_error=error[:, shrinkage_idx].copy(),
    )
    calibration = None
    if not (data.classes or config.has_linear_leaves):
        alpha, shrinkage = fold_alphas[alpha_idx], shrinkages[shrinkage_idx]
        calibration = _calibrate_variance(folds, learner, data, alpha, shrinkage)
    return Regularization(
        alphas[alpha_idx],
        shrinkages[shrinkage_idx],
        pruning_path,
        curve.constant_loss,
        curve.explained_loss,
        calibration,
    )


def _compute_size_penalty_factor(config: TreeConfig) -> float:
    """Return 0 under a small limit, which asks for the best tree of that size."""
    stopping = config.stopping
    max_leaves = stopping.max_leaf_nodes or np.inf
    if not config.constraints.max_branches:
        max_leaves = min(max_leaves, 2.0 ** min(stopping.max_depth, 64))
    return max(1 - _MAX_UNPENALIZED_LEAVES / max_leaves, 0.0)


def _calibrate_variance(
    folds: list[tuple[GrownTree, ValidationSplit]],
    learner: TreeLearner,
    data: FitData,
    alpha: float,
    shrinkage: float,
) -> float:
    """Finish the tree of each fold, and calibrate on its validation samples."""
    criterion, finished = learner.grower.context.criterion, []
    for grown, split in folds:
        tree, values = prune_at_alpha(grown, alpha)
        tree = learner.finalize_tree(tree, apply_shrinkage(tree, values, shrinkage))
        samples = data.samples.select(split.train_fraction)
        tree = add_variance(tree, samples, criterion, shrinkage, calibration=1.0)
        finished.append((tree, split.validation_samples))
    return compute_calibration(finished)


def _cross_validate(
    folds: list[tuple[GrownTree, ValidationSplit]],
    learner: TreeLearner,
    data: FitData,
    alphas: np.ndarray,
    shrinkages: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean loss and its standard error, each (n_alphas, n_shrinkages)."""
    sums, weight, n_observations = np.zeros((2, len(alphas), len(shrinkages))), 0.0, 0.0
    for fold_tree, split in folds:
        samples = split.validation_samples
        sums += sum_path_losses(fold_tree, learner, samples, alphas, shrinkages)
        weight += samples.weight.sum()
        n_observations += count_validation_observations(data, split)
    loss, squared_loss = sums / weight
    return loss, np.sqrt((squared_loss - loss**2).clip(0) / n_observations)


def _select_indices(
    loss: np.ndarray, margin: np.ndarray, loss_per_nat: float
) -> tuple[int, int]:
    """Return the largest alpha within ``margin`` of the best loss, and its shrinkage.

    ``loss`` and ``margin`` have shape (n_alphas, n_shrinkages).
    """
    bound = loss.min() + RTOL * abs(loss.min()) + _LOSS_ATOL * abs(loss[-1, 0])
    alpha_idx = np.flatnonzero((loss <= bound).any(axis=1))[-1]
    # Shrinkage biases the leaves, so the smallest of those that nearly tie wins.
    is_tied = loss[alpha_idx] <= bound + _SHRINKAGE_TIE_NATS * loss_per_nat
    shrinkage_idx = int(is_tied.argmax())
    max_loss = (
        max(bound, loss[alpha_idx, shrinkage_idx]) + margin[alpha_idx, shrinkage_idx]
    )
    return int(np.flatnonzero(loss[:, shrinkage_idx] <= max_loss)[-1]), shrinkage_idx


def _list_candidate_alphas(path: CostComplexityPath) -> np.ndarray:
    """Return an alpha for each subtree: the geometric midpoint of its range."""
    is_distinct = path.alphas[1:] > path.alphas[:-1] * (1 + _ALPHA_RTOL)
    alphas = path.alphas[np.append(is_distinct, True)]
    midpoints = np.sqrt(alphas) * np.sqrt(np.append(alphas[1:], 2 * alphas[-1]))
    if len(midpoints) <= _MAX_ALPHAS:
        return midpoints
    # Keep every small tree, and fewer of the large ones.
    ranks = np.geomspace(1, len(midpoints), _MAX_ALPHAS).round().astype(int)
    return midpoints[np.unique(len(midpoints) - ranks)]
