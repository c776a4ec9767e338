"""Select the number of induction rounds by validation loss."""

from itertools import count
from typing import NamedTuple

import numpy as np
from sklearn.utils import Bunch

from sklearn_logic._model.decision import Decision
from sklearn_logic._model_selection.size_penalty import compute_size_penalty
from sklearn_logic._model_selection.splits import ValidationSplit
from sklearn_logic._rule_fitting.induction import (
    Checkpoint,
    Inducer,
    find_first_minimum,
)

# More validation samples would rarely change the selection.
MAX_VALIDATION_SAMPLES = 3000
# Doubling the conditions must decrease the loss by this fraction of the null loss.
_SIZE_PENALTY_RATE, _REGRESSION_SIZE_PENALTY_RATE = 0.001, 0.005
# Early stopping: run at most this factor times the best round, plus a constant.
_MAX_ROUNDS_FACTOR = 1.15
_N_ROUNDS_NO_CHANGE = 6


class RoundSelection(NamedTuple):
    """The number of rounds, with the validation results that selected it.

    Attributes
    ----------
    n_rounds : int
        The round with the lowest validation loss plus size penalty.
    path : Bunch or None
        The mean ``n_conditions``, ``training_loss`` and ``validation_loss``, each
        indexed by round. None if nothing was validated.
    checkpoint : Checkpoint or None
        The rules of the first split at that round.
    constant_loss, explained_loss : float
        The mean validation loss with no rule, and how much of it the best round saves.
    """

    n_rounds: int = 0
    path: Bunch | None = None
    checkpoint: Checkpoint | None = None
    constant_loss: float = 0.0
    explained_loss: float = 0.0


def select_n_rounds(
    inducer: Inducer,
    splits: list[ValidationSplit],
    n_observations: int,
    decision: Decision,
) -> RoundSelection:
    """Run the rounds on all splits in lockstep, with early stopping.

    Parameters
    ----------
    inducer : Inducer
        The inducer of the final fit.
    splits : list of ValidationSplit
        The folds, or one holdout split.
    n_observations : int
        The number of independent observations in the training set.
    decision : Decision
        Its costs weight the validation loss.
    """
    if not splits:
        return RoundSelection()
    train_weights, validation_weights = zip(
        *map(inducer.learner.coverage.get_split_weights, splits), strict=True
    )
    cv_inducer = inducer.make_cv_inducer()
    runs = [
        cv_inducer.iter_rounds(inducer.start_from(weight), alpha=None)
        for weight in train_weights
    ]
    # The size and the two losses of each split. A finished run keeps its last values.
    split_metrics = np.zeros((3, len(splits)))
    divisors = np.array(
        [len(splits), np.sum(train_weights), np.sum(validation_weights)]
    )
    history, checkpoints, best_round = [], [], 0
    for round_idx in count():
        states = [next(run, None) for run in runs]
        max_round = _MAX_ROUNDS_FACTOR * best_round + _N_ROUNDS_NO_CHANGE
        if not any(states) or round_idx > max_round:
            break
        for split_idx, state in enumerate(states):
            if state is not None:
                split_metrics[:, split_idx] = (
                    state.ensemble.n_conditions,
                    state.ensemble.training_loss,
                    state.ensemble.compute_cost_sensitive_loss(
                        validation_weights[split_idx], decision
                    ),
                )
        if states[0] is not None:
            checkpoints.append(states[0].make_checkpoint())
        history.append(split_metrics.sum(axis=1) / divisors)
        n_conditions, training_loss, validation_loss = np.transpose(history)
        null_loss = validation_loss[0]
        explained_loss = null_loss - validation_loss.min()
        if inducer.learner.coverage.is_classification:
            rate, nat = _SIZE_PENALTY_RATE, 1 / n_observations
        else:  # For normal errors, one nat of log-likelihood is twice the variance.
            rate, nat = _REGRESSION_SIZE_PENALTY_RATE, 2 * null_loss / n_observations
        size_penalty = compute_size_penalty(
            1 + n_conditions, rate, null_loss, explained_loss, nat
        )
        best_round = find_first_minimum(validation_loss + size_penalty)
    path = Bunch(
        n_conditions=n_conditions,
        training_loss=training_loss,
        validation_loss=validation_loss,
    )
    checkpoint = checkpoints[: best_round + 1][-1]
    return RoundSelection(best_round, path, checkpoint, null_loss, explained_loss)
