"""A decision list: the first rule that covers a sample predicts it."""

from copy import copy
from typing import Self

import numpy as np

from sklearn_logic._model.decision import Decision, favor_observed_class
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.ensembles.base import RuleEnsemble
from sklearn_logic._utils.bitset import pack_bits, unpack_bits

# Smooths the class frequencies toward the prior, so that none is 0 or 1.
_N_PRIOR_OBSERVATIONS = 1.0


class DecisionList(RuleEnsemble):
    """Each rule, and the default, predicts the class frequencies of its samples."""

    is_unordered = False

    def __init__(
        self, coverage: Coverage, sample_weight: np.ndarray, unit_weight: float
    ) -> None:
        super().__init__(coverage, sample_weight, unit_weight)
        # The first rule that covers each sample; -1 indexes the default.
        self._first_rule = np.full(coverage.n_samples, -1)
        # Shape (n_rules + 1, n_classes), with the default last.
        self._class_weights = self.prior[None]

    def get_proba(self, label: int | np.ndarray) -> np.ndarray:
        return np.vstack([self.votes, self.default])[self._first_rule, label]

    def compute_boosting_weights(self, label: int) -> np.ndarray:
        """Return the mask of uncovered samples, as in sequential covering."""
        return self._first_rule < 0

    def get_reachable_bitset(self, rule_idx: int) -> np.ndarray:
        return pack_bits((self._first_rule < 0) | (self._first_rule >= rule_idx))

    def _fit_votes(self, label: int) -> None:
        """Assign to the last rule the samples that no earlier rule covers."""
        coverage, n_rules = self.coverage, len(self.rules)
        is_covered = unpack_bits(self.rules[-1].bitset, coverage.n_samples)
        is_assigned = is_covered & (self._first_rule < 0)
        self._first_rule = np.where(is_assigned, n_rules - 1, self._first_rule)
        n_rows, n_classes = n_rules + 1, coverage.n_labels
        flat_indices = (self._first_rule % n_rows) * n_classes + coverage.y
        self._class_weights = np.bincount(
            flat_indices, self.sample_weight, n_rows * n_classes
        ).reshape(n_rows, n_classes)
        prior_weights = _N_PRIOR_OBSERVATIONS * self.unit_weight * self.prior
        smoothed_weights = self._class_weights + prior_weights
        proba = smoothed_weights / smoothed_weights.sum(axis=1, keepdims=True)
        self.votes, self.default = proba[:-1], proba[-1]

    def finalize(self, decision: Decision) -> Self:
        """Make an observed class the most probable, and label each rule."""
        proba = np.vstack([self.votes, self.default])
        totals = self._class_weights.sum(axis=1, keepdims=True)
        frequencies = np.divide(
            self._class_weights, totals, out=proba.copy(), where=totals > 0
        )
        proba = favor_observed_class(proba, frequencies)
        ensemble = copy(self)
        ensemble.votes, ensemble.default = proba[:-1], proba[-1]
        labels = decision.select_class(ensemble.votes).tolist()
        ensemble.rules = tuple(
            rule._replace(label=label)
            for rule, label in zip(self.rules, labels, strict=True)
        )
        return ensemble
