"""Weighted voting and regression: an intercept plus a weight for each rule."""

from collections.abc import Iterable
from copy import copy
from math import copysign, floor, log10, sqrt
from typing import Self

import numpy as np

from sklearn_logic._model.decision import Decision
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.ensembles.base import CoveredRule, RuleEnsemble
from sklearn_logic._rule_fitting.ensembles.columns import Column
from sklearn_logic._rule_fitting.ensembles.losses import (
    LogLoss,
    Loss,
    SquaredLoss,
    make_log_loss,
)
from sklearn_logic._rule_fitting.ensembles.newton import (
    L1_PENALTY,
    L2_PENALTY,
    OutputModel,
    fit_output,
)
from sklearn_logic.criteria._rule_metrics import RuleMetric
from sklearn_logic.rules._predicates import LinearTerm

# In nats, after a change and at the end. The first is at least a fraction of the loss.
_TOLERANCE, _FINAL_TOLERANCE, _LOSS_RTOL = 0.02, 1e-6, 1e-5
_MAX_ITER, _MAX_FINAL_PASSES = 8, 40
_WEIGHT_DECIMALS = 3
# A regression weight is rounded to the larger of these fractions of the error and of
# the standard deviation of y.
_ERROR_FRACTION, _STD_FRACTION = 0.003, 1e-6


class AdditiveEnsemble[LossT: Loss](RuleEnsemble):
    """Each rule that fires adds a non-negative weight in the direction of its label.

    ``votes`` and ``default`` are set only by `finalize`.
    """

    default_metric = RuleMetric.NEWTON
    _loss: LossT

    def _start_from(self, loss: LossT) -> None:
        self._loss, self._n_passes = loss, 0
        self._models = [
            OutputModel.from_intercept(
                self.coverage.all_samples_bitset,
                intercept,
                loss.compute_derivatives(output_idx, self.sample_weight)[1],
            )
            for output_idx, intercept in enumerate(loss.intercepts)
        ]
        self.prior_loss = self.training_loss = self.compute_loss(self.sample_weight)

    @property
    def dispersion(self) -> float:
        return self._loss.dispersion

    @property
    def _tolerance(self) -> float:
        nats = self.training_loss / self.dispersion / self.unit_weight
        return max(_TOLERANCE, _LOSS_RTOL * nats)

    @property
    def sample_losses(self) -> np.ndarray:
        return self._loss.compute_sample_losses()

    def compute_derivatives(
        self, label: int, sample_weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        output_idx, sign = self._loss.locate_label(label)
        gradient, hessian = self._loss.compute_derivatives(output_idx, sample_weight)
        return gradient if sign > 0 else -gradient, hessian

    def estimate_loss_decrease(self, rule: CoveredRule) -> float:
        output_idx, sign = self._loss.locate_label(rule.label)
        derivatives = self._loss.compute_derivatives(output_idx, self.sample_weight)
        # A linear term has no penalty, so a rule competes with it without its own.
        penalties = (0.0, 0.0) if self._loss.is_quadratic else self._get_penalties(rule)
        return self.dispersion * self._models[output_idx].estimate_gain(
            self._make_column(rule), sign, penalties, derivatives
        )

    def find_weakest_rule(self, condition_penalty: float) -> int | None:
        n_conditions = np.array([len(rule.predicate.conditions) for rule in self.rules])
        saliencies = np.empty(len(self.rules))
        saliencies[self._get_output_indices().argsort(stable=True)] = np.concatenate(
            [model.compute_saliencies(self._loss.score_scale) for model in self._models]
        )
        saliencies *= self.dispersion / n_conditions
        rule_idx = int((saliencies / condition_penalty).astype(np.float32).argmin())
        return rule_idx if saliencies[rule_idx] < condition_penalty else None

    def add_rule(self, rule: CoveredRule) -> Self:
        return self._append_rules([rule])._refit(
            [self._loss.locate_label(rule.label)[0]], self._tolerance
        )

    def add_rules(self, rules: Iterable[CoveredRule]) -> Self:
        return self._append_rules(rules)._converge(self._tolerance)

    def _append_rules(self, rules: Iterable[CoveredRule]) -> Self:
        ensemble = self._copy()
        for rule in rules:
            output_idx, sign = self._loss.locate_label(rule.label)
            model = ensemble._models[output_idx]
            ensemble._models[output_idx] = model.append(
                self._make_column(rule), sign, *self._get_penalties(rule)
            )
            ensemble.rules += (rule,)
        return ensemble

    def remove_rule(self, rule_idx: int) -> Self:
        output_idx, _ = self._locate_rule(rule_idx)
        return self.withdraw_rule(rule_idx)._refit([output_idx], self._tolerance)

    def withdraw_rule(self, rule_idx: int) -> Self:
        output_idx, column_idx = self._locate_rule(rule_idx)
        ensemble, model = self._copy(), self._models[output_idx]
        step = model.compute_removal_step(column_idx, self._loss.is_quadratic)
        scores = model.columns.add_combination(step, self._loss.scores[output_idx])
        ensemble._loss = self._loss.replace_scores(output_idx, scores)
        model = model._replace(coefficients=model.coefficients + step)
        ensemble._models[output_idx] = model.take(
            np.delete(np.arange(len(step)), column_idx)
        )
        ensemble.rules = self.rules[:rule_idx] + self.rules[rule_idx + 1 :]
        return ensemble

    def rotate_rules(self, rule: CoveredRule) -> Self:
        output_idx, _ = self._locate_rule(0)
        ensemble, model = self._copy(), self._models[output_idx]
        ensemble._models[output_idx] = model.take(
            np.array([0, *range(2, len(model.signs)), 1])
        )
        ensemble.rules = (*self.rules[1:], rule)
        return ensemble

    def refit_all_weights(self) -> Self:
        """Refit one output in turn, since a change to another hardly affects it."""
        if len(self._models) == 1:
            return self
        ensemble, classes = self._copy(), self.coverage.label_order
        ensemble._n_passes += 1
        return ensemble._refit(
            [classes[self._n_passes % len(classes)]], self._tolerance
        )

    def _converge(self, tolerance: float = _FINAL_TOLERANCE) -> Self:
        ensemble = self._copy()
        outputs = self.coverage.label_order.tolist() if len(self._models) > 1 else [0]
        for _ in range(_MAX_FINAL_PASSES):
            loss = ensemble._loss
            if ensemble._refit(outputs, tolerance)._loss is loss:
                break
        return ensemble

    def _get_coefficients(self) -> np.ndarray:
        """Return the signed coefficient of each rule."""
        coefficients = np.empty(len(self.rules))
        coefficients[self._get_output_indices().argsort(stable=True)] = np.concatenate(
            [model.coefficients[1:] for model in self._models]
        )
        return coefficients

    def _get_output_indices(self) -> np.ndarray:
        return np.array([rule.label for rule in self.rules], int) * (
            len(self._models) > 1
        )

    def _locate_rule(self, rule_idx: int) -> tuple[int, int]:
        output_indices = self._get_output_indices()
        output_idx = int(output_indices[rule_idx])
        return output_idx, 1 + int((output_indices[:rule_idx] == output_idx).sum())

    def _make_column(self, rule: CoveredRule) -> Column:
        if isinstance(rule.predicate, LinearTerm):
            return Column(
                np.zeros_like(rule.bitset),
                self.coverage.get_scaled_term(rule.predicate),
            )
        return Column(rule.bitset)

    def _get_penalties(self, rule: CoveredRule) -> tuple[float, float]:
        return (
            L1_PENALTY * self.unit_weight,
            L2_PENALTY * self.unit_weight,
        )

    def _copy(self) -> Self:
        ensemble = copy(self)
        ensemble._models = self._models.copy()
        return ensemble

    def _refit(self, output_indices: Iterable[int], tolerance: float) -> Self:
        """Fit some outputs, in place: this must be a new copy."""
        for idx in output_indices:
            self._models[idx], self._loss = fit_output(  # type: ignore[assignment]
                self._models[idx],
                self._loss,
                idx,
                self.sample_weight,
                tolerance * self.unit_weight,
                _MAX_ITER,
            )
        self.training_loss = self.compute_loss(self.sample_weight)
        return self


class LogisticEnsemble(AdditiveEnsemble[LogLoss]):
    """Logistic regression on the rules, with an elastic-net penalty."""

    def __init__(
        self, coverage: Coverage, sample_weight: np.ndarray, unit_weight: float
    ) -> None:
        super().__init__(coverage, sample_weight, unit_weight)
        self._start_from(make_log_loss(coverage, sample_weight))

    def get_proba(self, label: int | np.ndarray) -> np.ndarray:
        return self._loss.get_proba(label)

    def finalize(self, decision: Decision) -> Self:
        """Converge, and round the weights as they are printed."""
        ensemble, n_classes = self._converge(), self.coverage.n_labels
        labels = np.array([rule.label for rule in self.rules], int)
        weights = abs(ensemble._get_coefficients()).round(_WEIGHT_DECIMALS)
        ensemble.votes = np.eye(n_classes)[labels] * weights[:, None]
        intercepts = np.zeros(n_classes)
        intercepts[-len(self._models) :] = [
            model.coefficients[0] for model in ensemble._models
        ]
        ensemble.default = (intercepts - intercepts.max()).round(
            _WEIGHT_DECIMALS
        ) + 0.0  # Avoids -0.0.
        return ensemble


class RegressionEnsemble(AdditiveEnsemble[SquaredLoss]):
    """Linear regression on linear terms and on rules, which have an L1 penalty."""

    def __init__(
        self, coverage: Coverage, sample_weight: np.ndarray, unit_weight: float
    ) -> None:
        super().__init__(coverage, sample_weight, unit_weight)
        self._start_from(SquaredLoss(coverage, sample_weight))

    @property
    def residuals(self) -> np.ndarray:
        """The target of each sample, less its prediction."""
        return self._loss.residuals

    def mark_positives(self, label: int) -> np.ndarray:
        return self.residuals * (2 * label - 1) > 0

    def compute_boosting_weights(self, label: int) -> np.ndarray:
        return abs(self.residuals) / self._loss.score_scale

    def _get_penalties(self, rule: CoveredRule) -> tuple[float, float]:
        is_rule = not isinstance(rule.predicate, LinearTerm)
        return is_rule * L1_PENALTY * self.unit_weight, 0.0

    def finalize(self, decision: Decision) -> Self:
        """Converge, and round each weight to a small fraction of the error."""
        ensemble = self._converge()
        target_std = sqrt(self.prior_loss / self.sample_weight.sum())
        precision = max(
            _ERROR_FRACTION * ensemble._loss.score_scale, _STD_FRACTION * target_std
        )
        intercept, weights = ensemble._models[0].coefficients[0], []
        for rule, coefficient in zip(
            self.rules, ensemble._get_coefficients().tolist(), strict=True
        ):
            term = rule.predicate
            width = term.high - term.low if isinstance(term, LinearTerm) else 1.0
            # A weight of zero keeps the direction of its rule, for a later refit.
            weight = _round_within(coefficient / width, precision / width)
            weights.append(copysign(weight, rule.label - 0.5))
            if isinstance(term, LinearTerm):
                intercept -= weights[-1] * term.low
        ensemble.votes = np.reshape(weights, (-1, 1))
        ensemble.default = np.array(
            [_round_within(intercept, precision) if self.rules else intercept]
        )
        return ensemble


def _round_within(value: float, precision: float) -> float:
    return round(float(value), -floor(log10(precision * (1 + 1e-9)))) + 0.0
