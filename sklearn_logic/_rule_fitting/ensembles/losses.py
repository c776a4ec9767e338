"""The losses of an additive model, each with the scores at which it is evaluated.

A loss has one or more *outputs*, each a score for every sample. A rule's label selects
an output and a sign. With two classes or a numeric target there is one output, which
label 1 raises and label 0 lowers. Instances are immutable.
"""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit

from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._utils.jit import kernel

_MIN_PROBA = 1e-20  # Keeps the loss, and the intercept of an empty class, finite.
_MIN_HESSIAN = 1e-9
_MAX_SCORE = 300.0
_MIN_VARIANCE_FRACTION = 1e-14


class Loss(ABC):
    """A weighted loss, at the best constant scores until `replace_scores` is called.

    Attributes
    ----------
    scores : list of ndarray of shape (n_samples,)
        The scores of each output.
    intercepts : ndarray of shape (n_outputs,)
        The best constant of each.
    dispersion : float
        The loss that amounts to one nat on a sample of weight 1.
    score_scale : float
        The typical size of a score's error.
    is_quadratic : bool
        Whether the hessians are constant.
    """

    scores: list[np.ndarray]
    intercepts: np.ndarray
    dispersion = score_scale = 1.0
    is_quadratic: ClassVar[bool] = False

    def locate_label(self, label: int) -> tuple[int, int]:
        """Return the output that the rules of a label change, and the sign of that."""
        return (0, 2 * label - 1) if len(self.scores) == 1 else (label, 1)

    @abstractmethod
    def replace_scores(self, output_idx: int, scores: np.ndarray) -> Self:
        """Return the loss at other scores of one output."""

    @abstractmethod
    def compute_derivatives(
        self, output_idx: int, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each sample's negative gradient and hessian, times ``weight``.

        They are those of the negative log-likelihood, in scores over ``score_scale``.
        """

    @abstractmethod
    def compute_sample_losses(self) -> np.ndarray:
        """Return the loss of each sample."""


@dataclass
class _DerivativeCache:
    """The last derivatives, with the scores, the output and the weight they are for."""

    scores: list[np.ndarray] | None = None
    output_idx: int = 0
    weight: np.ndarray | None = None
    derivatives: np.ndarray = field(default_factory=lambda: np.empty(0))


class LogLoss(Loss):
    """The log loss of class probabilities."""

    _first_label: ClassVar[int] = 0  # The class of output 0.

    def __init__(self, y: np.ndarray, intercepts: np.ndarray) -> None:
        self._y, self.intercepts = y, intercepts
        self.scores = [np.full(len(y), intercept) for intercept in intercepts]
        # All copies share this cache, so that only one result takes memory.
        self._cache = _DerivativeCache()

    @abstractmethod
    def get_proba(self, label: int | np.ndarray) -> np.ndarray:
        """Return each sample's probability of one class, or of its own."""

    def compute_derivatives(
        self, output_idx: int, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        # The last step of a fit and the searches that follow it ask for the same.
        cache, label = self._cache, output_idx + self._first_label
        if not (
            cache.scores is self.scores
            and cache.weight is weight
            and cache.output_idx == output_idx
        ):
            cache.scores, cache.output_idx, cache.weight = (
                self.scores,
                output_idx,
                weight,
            )
            cache.derivatives = np.empty((2, len(weight)))
            _fill_derivatives(
                self.get_proba(label), weight, self._y, label, *cache.derivatives
            )
        return cache.derivatives[0], cache.derivatives[1]

    def compute_sample_losses(self) -> np.ndarray:
        return -np.log(np.maximum(self.get_proba(self._y), _MIN_PROBA))


def make_log_loss(coverage: Coverage, weight: np.ndarray) -> LogLoss:
    """Return the loss at the weighted class frequencies."""
    prior = np.bincount(coverage.y, weight, coverage.n_labels) / weight.sum()
    log_prior = np.log(np.maximum(prior, _MIN_PROBA))
    if coverage.n_labels == 2:
        return _LogisticLoss(coverage.y, np.diff(log_prior))
    return _SoftmaxLoss(coverage.y, log_prior)


class _LogisticLoss(LogLoss):
    """Two classes, and one output: the log odds of the second."""

    _first_label = 1

    def __init__(self, y: np.ndarray, intercepts: np.ndarray) -> None:
        super().__init__(y, intercepts)
        self._proba = np.full(len(y), expit(intercepts[0]))

    def replace_scores(self, output_idx: int, scores: np.ndarray) -> Self:
        loss, odds = copy(self), _compute_exp(scores)  # Faster than expit.
        loss.scores, loss._proba = [scores], np.divide(odds, odds + 1, out=odds)
        return loss

    def get_proba(self, label: int | np.ndarray) -> np.ndarray:
        if isinstance(label, np.ndarray):
            return abs((1 - label) - self._proba)
        return self._proba if label else 1 - self._proba


class _SoftmaxLoss(LogLoss):
    """An output for each class."""

    def __init__(self, y: np.ndarray, intercepts: np.ndarray) -> None:
        super().__init__(y, intercepts)
        prior = np.exp(intercepts)
        self._exp_scores = [np.full(len(y), value) for value in prior]
        self._total, self._true_exp_scores = np.full(len(y), prior.sum()), prior[y]

    def replace_scores(self, output_idx: int, scores: np.ndarray) -> Self:
        loss = copy(self)
        loss.scores, loss._exp_scores = self.scores.copy(), self._exp_scores.copy()
        loss.scores[output_idx], loss._exp_scores[output_idx] = (
            scores,
            _compute_exp(scores),
        )
        loss._total, loss._true_exp_scores = (
            self._total.copy(),
            self._true_exp_scores.copy(),
        )
        _update_softmax(
            self._exp_scores[output_idx],
            loss._exp_scores[output_idx],
            self._y,
            output_idx,
            loss._total,
            loss._true_exp_scores,
        )
        return loss

    def get_proba(self, label: int | np.ndarray) -> np.ndarray:
        if isinstance(label, np.ndarray):
            return self._true_exp_scores / self._total
        return self._exp_scores[label] / self._total


def _compute_exp(scores: np.ndarray) -> np.ndarray:
    values = np.minimum(scores, _MAX_SCORE)
    return np.exp(values, out=values)


@kernel
def _update_softmax(
    old: np.ndarray,
    new: np.ndarray,
    y: np.ndarray,
    label: int,
    total: np.ndarray,
    true: np.ndarray,
) -> None:
    """Update each sample's sum of exponentials, and the term of its true class.

    ``old`` and ``new`` are the terms of ``label``. All have shape (n_samples,).
    """
    for i in range(len(y)):
        own, other = new[i], true[i]
        total[i] = own + max(total[i] - old[i], 0.0)
        true[i] = own if y[i] == label else other


@kernel
def _fill_derivatives(
    proba: np.ndarray,
    weight: np.ndarray,
    y: np.ndarray,
    label: int,
    gradient: np.ndarray,
    hessian: np.ndarray,
) -> None:
    """Write the result of `LogLoss.compute_derivatives`, of shape (n_samples,)."""
    for i in range(len(y)):
        gradient[i] = weight[i] * ((1.0 if y[i] == label else 0.0) - proba[i])
        hessian[i] = weight[i] * (proba[i] * (1 - proba[i]) + _MIN_HESSIAN)


class SquaredLoss(Loss):
    """The squared error, as the likelihood of normal errors of the present variance."""

    is_quadratic = True

    def __init__(self, coverage: Coverage, weight: np.ndarray) -> None:
        self._fractions = weight / weight.sum()
        # Relative to one training value, so that a constant y has no rounding error.
        origin = coverage.y[weight.argmax()]
        mean = (coverage.y - origin) @ self._fractions
        self._y, self.intercepts = coverage.y - origin - mean, np.array([origin + mean])
        variance = self._y**2 @ self._fractions
        self._min_variance = _MIN_VARIANCE_FRACTION * variance or 1.0
        self._set_scores(np.zeros(len(weight)))

    def _set_scores(self, scores: np.ndarray) -> None:
        """The scores exclude ``intercepts``, which may be large beside their range."""
        self.scores, self.residuals = [scores], self._y - scores
        self._sample_losses = self.residuals**2
        variance = max(float(self._sample_losses @ self._fractions), self._min_variance)
        self.dispersion, self.score_scale = 2 * variance, variance**0.5

    def replace_scores(self, output_idx: int, scores: np.ndarray) -> Self:
        loss = copy(self)
        loss._set_scores(scores)
        return loss

    def compute_derivatives(
        self, output_idx: int, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return weight * self.residuals / self.score_scale, weight

    def compute_sample_losses(self) -> np.ndarray:
        return self._sample_losses
