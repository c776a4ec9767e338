"""Simple voting: the score of a class is the fraction of its rules that fire."""

import numpy as np
from scipy.special import softmax

from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.ensembles.base import RuleEnsemble, take_class_values
from sklearn_logic._utils.bitset import unpack_bits
from sklearn_logic.rules._voting import sum_votes

_L2_PENALTY = 0.01  # In units of one observation's weight.
_INITIAL_INVERSE_TEMPERATURE = 2.0
_MIN_INVERSE_TEMPERATURE = 0.001
_INVERSE_TEMPERATURE_DECIMALS = 3
_N_NEWTON_STEPS = 4


class MajorityVoteEnsemble(RuleEnsemble):
    """Predicts the softmax of the class scores, calibrated by temperature scaling.

    The vote of every rule is the inverse temperature. A sample that no rule covers
    gets the prior.
    """

    def __init__(
        self, coverage: Coverage, sample_weight: np.ndarray, unit_weight: float
    ) -> None:
        super().__init__(coverage, sample_weight, unit_weight)
        self._inverse_temperature = _INITIAL_INVERSE_TEMPERATURE
        self._proba = np.repeat(self.prior[:, None], coverage.n_samples, axis=1)

    def get_proba(self, label: int | np.ndarray) -> np.ndarray:
        return take_class_values(self._proba, label)

    def _fit_votes(self, label: int) -> None:
        n_samples, n_classes = self.coverage.n_samples, self.coverage.n_labels
        one_hot = np.eye(n_classes)[[rule.label for rule in self.rules]]
        n_rules_per_class = one_hot.sum(axis=0).clip(1)
        masks = (unpack_bits(rule.bitset, n_samples) for rule in self.rules)
        scores = sum_votes(
            one_hot / n_rules_per_class, np.zeros(n_classes), masks, n_samples
        )
        is_covered = scores.any(axis=0)
        self._inverse_temperature = self._fit_inverse_temperature(
            scores, self.sample_weight * is_covered
        )
        self.votes = one_hot * self._inverse_temperature
        proba = softmax(self._inverse_temperature * scores, axis=0)
        self._proba = np.where(is_covered, proba, self.prior[:, None])

    def _fit_inverse_temperature(self, scores: np.ndarray, weight: np.ndarray) -> float:
        """Minimize the log loss of ``scores``, of shape (n_classes, n_samples)."""
        l2_penalty = _L2_PENALTY * self.unit_weight
        true_class_scores = take_class_values(scores, self.coverage.y)
        estimate = self._inverse_temperature
        for _ in range(_N_NEWTON_STEPS):
            proba = softmax(estimate * scores, axis=0)
            mean = (proba * scores).sum(axis=0)
            variance = (proba * scores**2).sum(axis=0) - mean**2
            gradient = l2_penalty * estimate - weight @ (true_class_scores - mean)
            hessian = weight @ variance + l2_penalty
            step = max(-gradient / hessian, -estimate / 2)
            estimate = round(estimate + step, _INVERSE_TEMPERATURE_DECIMALS)
            estimate = max(estimate, _MIN_INVERSE_TEMPERATURE)
        return estimate
