"""The validation loss along a pruning path, and how the default recipe adjusts it."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._model_selection.size_penalty import compute_size_penalty

_BANDWIDTH = 1.2  # In the natural logarithm of the number of leaves.
# Bounds on smoothing: in standard errors, in nats, and as part of the explained loss.
_MAX_SMOOTHING_ERRORS, _MAX_SMOOTHING_NATS, _MAX_SMOOTHING_FRACTION = 2.0, 10.0, 0.1
_NATS_PER_LEAF = 0.7  # In classification, besides the size penalty.
_CHANCE_NATS = 2.0


class ValidationCurve(NamedTuple):
    """The subtrees of a pruning path, with the root last.

    Attributes
    ----------
    loss, standard_error : ndarray of shape (n_subtrees,)
        The mean validation loss at the best shrinkage.
    objective, n_leaves : ndarray of shape (n_subtrees,)
        What pruning minimizes apart from the size, and the size.
    constant_loss : float
        The validation loss of a constant.
    n_observations : int
        The size of the training set.
    is_classification : bool
        Whether the loss is a log loss.
    """

    loss: np.ndarray
    standard_error: np.ndarray
    objective: np.ndarray
    n_leaves: np.ndarray
    constant_loss: float
    n_observations: int
    is_classification: bool

    @property
    def best_loss(self) -> float:
        """The loss of the best subtree."""
        return max(float(self.loss.min()), 0.0)

    @property
    def explained_loss(self) -> float:
        """What the best subtree saves over a constant."""
        return self.constant_loss - self.best_loss

    def compute_loss_per_nat(self, variance: float) -> float:
        """Return the mean loss that one nat on the training set amounts to."""
        # For normal errors, one nat of log-likelihood is twice the variance.
        return (1.0 if self.is_classification else 2 * variance) / self.n_observations

    def compute_size_penalty(self, rate: float) -> np.ndarray:
        """Return the loss that each subtree must save over the root.

        Shrinkage makes surplus leaves harmless, so the loss alone would keep them.
        Twice the size must save the fraction ``rate`` of the geometric mean of the
        root's loss and the best loss, so clean data gets larger trees.
        """
        root_loss = self.loss[-1]
        nat = self.compute_loss_per_nat(root_loss)
        penalty = compute_size_penalty(
            self.n_leaves,
            rate * np.sqrt(self.best_loss / (root_loss or 1)),
            root_loss,
            self.explained_loss,
            nat,
        )
        if self.is_classification:
            penalty += _NATS_PER_LEAF * nat * (self.n_leaves - 1)
        # No penalty may hide more than a third of an effect, beyond chance.
        max_loss = self.best_loss + self.explained_loss / 3 + _CHANCE_NATS * nat
        return np.where(self.loss <= max_loss, penalty, penalty.max() + root_loss)

    def compute_smoothing(self) -> np.ndarray:
        """Return what to add to ``loss`` to smooth it, without rounding off its knees.

        The loss is flat and noisy, so its minimum jumps between distant sizes. The
        objective has the same knees and little noise. So only the difference between
        the two is smoothed, and by no more than noise can explain.
        """
        decrease = self.objective[-1] - self.objective[self.loss.argmin()]
        if len(np.unique(self.n_leaves)) < 3 or decrease <= 0:
            return np.zeros(len(self.loss))
        scale = (self.loss[-1] - self.best_loss) / decrease
        optimism = self.loss - scale * self.objective
        change = _fit_local_lines(np.log(self.n_leaves), optimism) - optimism
        max_change = min(
            _MAX_SMOOTHING_NATS * self.compute_loss_per_nat(self.best_loss),
            _MAX_SMOOTHING_FRACTION * self.explained_loss,
        )
        max_change = np.minimum(max_change, _MAX_SMOOTHING_ERRORS * self.standard_error)
        return change.clip(-max_change, max_change)


def _fit_local_lines(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a local linear regression at each x, weighted by the spacing of x."""
    offsets = x - x[:, None]
    weights = np.exp(-0.5 * (offsets / _BANDWIDTH) ** 2) * abs(np.gradient(x))
    weights /= weights.sum(axis=1, keepdims=True)
    x_mean, y_mean = weights @ x, weights @ y
    slope = (weights @ (x * y) - x_mean * y_mean) / (weights @ x**2 - x_mean**2)
    return y_mean + slope * (x - x_mean)
