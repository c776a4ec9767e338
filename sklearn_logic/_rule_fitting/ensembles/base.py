"""The base class of rule ensembles."""

from collections.abc import Iterable
from copy import copy
from functools import reduce
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import entr

from sklearn_logic._model.decision import Decision
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.families import Family
from sklearn_logic.criteria._rule_metrics import RuleMetric
from sklearn_logic.rules._predicates import Predicate

_MIN_PROBA = 1e-12


class CoveredRule(NamedTuple):
    """A rule during fitting, with the bitset of the samples that it covers."""

    predicate: Predicate
    bitset: np.ndarray
    label: int
    family: Family | None = None  # It is unknown once the rule set is built.


class RuleEnsemble:
    """Rules with votes that are fitted to weighted samples.

    An ensemble starts with no rule and is immutable: each change returns a new one,
    so that the inducer can compare alternatives.

    Parameters
    ----------
    coverage : Coverage
        The samples.
    sample_weight : ndarray of shape (n_samples,)
        The training weights. Validation samples have weight 0 and are only predicted.
    unit_weight : float
        The weight of one independent observation, which scales the regularization.

    Attributes
    ----------
    n_conditions : int
        The total number of conditions in the rules.
    votes : ndarray of shape (n_rules, n_classes)
        The vote of each rule, as in `Rule`.
    default : ndarray of shape (n_classes,)
        The intercepts or the default probabilities, as in `RuleSet`.
    prior : ndarray of shape (n_classes,)
        The weighted class frequencies.
    prior_loss, training_loss : float
        The total loss of ``prior`` and of the ensemble.
    default_metric : RuleMetric
        The metric for ``criterion="auto"``.
    is_unordered : bool
        Whether predictions are independent of the order of the rules. Only then are
        earlier rules dropped or refined.
    """

    default_metric: ClassVar[RuleMetric] = RuleMetric.BOOSTING
    is_unordered: ClassVar[bool] = True

    def __init__(
        self, coverage: Coverage, sample_weight: np.ndarray, unit_weight: float
    ) -> None:
        self.coverage = coverage
        self.sample_weight, self.unit_weight = sample_weight, unit_weight
        self.rules = ()
        self.votes = np.zeros((0, coverage.n_labels))
        if coverage.is_classification:
            class_weights = np.bincount(coverage.y, sample_weight, coverage.n_labels)
            self.prior = self.default = class_weights / class_weights.sum()
            self.prior_loss = float(entr(self.prior).sum() * class_weights.sum())
            self.training_loss = self.prior_loss

    @property
    def dispersion(self) -> float:
        """The loss that amounts to one nat on a sample of weight 1."""
        return 1.0

    @property
    def rules(self) -> tuple[CoveredRule, ...]:
        """The rules."""
        return self._rules

    @rules.setter
    def rules(self, rules: tuple[CoveredRule, ...]) -> None:
        self._rules = rules
        self.n_conditions = sum([len(rule.predicate.conditions) for rule in rules])

    def get_proba(self, label: int | np.ndarray) -> np.ndarray:
        """Return each sample's probability of one class, or of its own ``label``."""
        raise NotImplementedError

    def _fit_votes(self, label: int) -> None:
        """Set ``votes`` and ``default`` after the rules of class ``label`` changed.

        This runs on a shallow copy, so it must rebind arrays and not write to them.
        """
        raise NotImplementedError

    def compute_loss(self, sample_weight: np.ndarray) -> float:
        """Return the weighted sum of the samples' losses."""
        return float(self.sample_losses @ sample_weight)

    @property
    def sample_losses(self) -> np.ndarray:
        """The loss of each sample."""
        return -np.log(np.maximum(self.get_proba(self.coverage.y), _MIN_PROBA))

    def compute_cost_sensitive_loss(
        self, sample_weight: np.ndarray, decision: Decision
    ) -> float:
        """Do as `compute_loss`, with classes and probabilities weighted by their costs.

        That loss is steepest where the decision changes, and is less noisy than the
        cost.
        """
        if decision.regrets is None:
            return self.compute_loss(sample_weight)
        factors, y = decision.regrets.sum(axis=1).clip(_MIN_PROBA), self.coverage.y
        factors /= factors @ self.prior
        total = sum(
            factor * self.get_proba(label) for label, factor in enumerate(factors)
        )
        proba = np.maximum(factors[y] * self.get_proba(y) / total, _MIN_PROBA)
        return float(-np.log(proba) @ (factors[y] * sample_weight))

    def mark_positives(self, label: int) -> np.ndarray:
        """Return the mask of the samples that a rule of ``label`` should cover."""
        return self.coverage.y == label

    def compute_derivatives(
        self, label: int, sample_weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the samples' negative gradients and hessians, for the Newton gain."""
        raise NotImplementedError

    def estimate_loss_decrease(self, rule: CoveredRule) -> float:
        """Return what `add_rule` would save."""
        return self.training_loss - self.add_rule(rule).training_loss

    def compute_boosting_weights(self, label: int) -> np.ndarray:
        """Return each sample's weight factor in the search for a rule of ``label``."""
        return np.abs(self.mark_positives(label) - self.get_proba(label))

    def find_weakest_rule(self, condition_penalty: float) -> int | None:
        """Return the index of the rule with the least loss decrease per condition.

        Returns None if that estimate is not below ``condition_penalty``. An ensemble
        that has no such estimate returns its oldest rule.
        """
        return 0

    def get_reachable_bitset(self, rule_idx: int) -> np.ndarray:
        """Return the samples on which the rule at ``rule_idx`` is evaluated."""
        return self.coverage.all_samples_bitset

    def refit_all_weights(self) -> Self:
        """Return the ensemble with all votes refitted, if a change refits only some."""
        return self

    def add_rules(self, rules: Iterable[CoveredRule]) -> Self:
        """Return a refitted ensemble with ``rules`` appended."""
        return reduce(type(self).add_rule, rules, self)

    def finalize(self, decision: Decision) -> Self:
        """Return the ensemble with its final votes. It must not be changed further."""
        return self

    def add_rule(self, rule: CoveredRule) -> Self:
        """Return a refitted ensemble with ``rule`` appended."""
        votes = np.concatenate([self.votes, np.zeros((1, self.coverage.n_labels))])
        return self._replace_rules((*self.rules, rule), votes, rule.label)

    def remove_rule(self, rule_idx: int) -> Self:
        """Return a refitted ensemble without one rule. Requires ``is_unordered``."""
        rules = self.rules[:rule_idx] + self.rules[rule_idx + 1 :]
        votes = np.delete(self.votes, rule_idx, axis=0)
        return self._replace_rules(rules, votes, self.rules[rule_idx].label)

    def withdraw_rule(self, rule_idx: int) -> Self:
        """Do as `remove_rule`, but only well enough to search for a replacement.

        ``training_loss`` is stale until a rule is added.
        """
        return self.remove_rule(rule_idx)

    def rotate_rules(self, rule: CoveredRule) -> Self:
        """Move the first rule last, as the equivalent ``rule``."""
        ensemble = copy(self)
        ensemble.rules = (*self.rules[1:], rule)
        ensemble.votes = np.concatenate([self.votes[1:], self.votes[:1]])
        return ensemble

    def _replace_rules(
        self, rules: tuple[CoveredRule, ...], votes: np.ndarray, label: int
    ) -> Self:
        ensemble = copy(self)
        ensemble.rules, ensemble.votes = rules, votes
        ensemble._fit_votes(label)
        ensemble.training_loss = ensemble.compute_loss(self.sample_weight)
        return ensemble


def take_class_values(values: np.ndarray, label: int | np.ndarray) -> np.ndarray:
    """Index ``values``, of shape (n_classes, n_samples), by one class per sample.

    ``label`` is one class for all samples, or an array of shape (n_samples,).
    """
    if isinstance(label, np.ndarray):
        return values.take(label * np.intp(len(label)) + np.arange(len(label)))
    return values[label]
