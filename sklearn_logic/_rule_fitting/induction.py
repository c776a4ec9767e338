"""Build an ensemble greedily, one rule per round."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from sklearn_logic._rule_fitting.constraints import RuleConstraints
from sklearn_logic._rule_fitting.ensembles import RuleEnsemble
from sklearn_logic._rule_fitting.ensembles.base import CoveredRule
from sklearn_logic._rule_fitting.learner import (
    Proposal,
    RuleLearner,
    select_best_proposal,
)
from sklearn_logic._utils.tolerance import argsort_descending
from sklearn_logic.rules._predicates import AtLeast

_MIN_LOSS_FRACTION = 1e-7
# A label is skipped once the best gain is this fraction of the label's last gain.
_LABEL_SKIP_RATIO = 0.8
# An existing condition must decrease the loss by this fraction of what a new one does.
_CONDITION_PENALTY_RATIO = 0.7
# The expected decrease in training loss, in nats, from one uninformative parameter.
_NULL_LOSS_DECREASE = 0.5
# Per condition, of the explained or the remaining loss of one output, whichever is
# less. In a large dataset, hundreds of conditions are significant that no reader needs.
_MIN_RELATIVE_DECREASE = 5e-4
# A fit continues from the rules of a fold that trained on this fraction of the weight.
_MIN_CHECKPOINT_FRACTION = 0.75
# The rounds end at a rule whose gain in nats, net of its penalties, is below this.
_MIN_GAIN = -0.5
_LOSS_RTOL = 1e-7  # It exceeds RTOL because the losses come from an iterative solver.


class Checkpoint(NamedTuple):
    """An `InductionState` with only the rules and the total weight of its ensemble."""

    rules: tuple[CoveredRule, ...]
    total_weight: float
    n_rounds: int
    loss_decrease: float
    condition_penalty: float


class InductionState(NamedTuple):
    """The model after one round.

    Attributes
    ----------
    ensemble : RuleEnsemble
        The rules so far.
    n_rounds : int
        The number of rounds so far.
    loss_decrease : float
        The decrease in mean training loss from the rule of this round.
    condition_penalty : float
        The decrease in total loss that each condition must provide to be kept. It
        never increases from one round to the next.
    """

    ensemble: RuleEnsemble
    n_rounds: int = 0
    loss_decrease: float = np.inf
    condition_penalty: float = np.inf

    def make_checkpoint(self) -> Checkpoint:
        """Return what another fit needs to continue from here."""
        ensemble = self.ensemble
        return Checkpoint(ensemble.rules, ensemble.sample_weight.sum(), *self[1:])


@dataclass
class Inducer:
    """Adds the best rule in each round, then drops or refines earlier rules.

    Attributes
    ----------
    learner : RuleLearner
        Finds the candidate rules.
    ensemble_class : type of RuleEnsemble
        Combines the rules.
    max_rules : int
        The maximum number of rules.
    unit_weight : float
        The weight of one independent observation.
    min_decrease_per_condition : float
        The mean loss that a rule must save for each of its conditions.
    refine_each_round : bool
        Whether each round also refines the oldest rule.
    """

    learner: RuleLearner
    ensemble_class: type[RuleEnsemble]
    max_rules: int
    unit_weight: float
    min_decrease_per_condition: float = 0.0
    refine_each_round: bool = True

    def make_cv_inducer(self) -> Self:
        """Return a faster inducer that selects about the same number of rounds."""
        search = self.learner.search
        search = replace(search, beam_width=math.ceil(search.beam_width / 2))
        learner = replace(self.learner, search=search)
        return replace(self, learner=learner, refine_each_round=False)

    @property
    def _is_resumable(self) -> bool:
        """Whether the rules of a fold are valid on all samples, and can be adapted."""
        return (
            bool(self.learner.scoring.nat)
            and self.learner.constraints == RuleConstraints()
            and not self.min_decrease_per_condition
        )

    def start_from(
        self, sample_weight: np.ndarray, checkpoint: Checkpoint | None = None
    ) -> InductionState:
        """Return the model with a fold's rules, if those can be reused, or none."""
        empty = self.make_empty_ensemble(sample_weight)
        if (
            checkpoint is None
            or not self._is_resumable
            or checkpoint.total_weight < _MIN_CHECKPOINT_FRACTION * sample_weight.sum()
        ):
            return InductionState(empty)
        return InductionState(empty.add_rules(checkpoint.rules), *checkpoint[2:])

    def iter_rounds(
        self, state: InductionState, alpha: float | None, max_rounds: float = math.inf
    ) -> Iterator[InductionState]:
        """Yield ``state``, and then the model after each round.

        Stops at a limit, or when no rule passes `meets_min_loss_decrease`.
        """
        yield state
        total_weight = state.ensemble.sample_weight.sum()
        thread_pool = self.learner.coverage.dataset.thread_pool
        last_gains = np.full(self.learner.coverage.n_labels, np.inf)
        # A round may drop rules, so there can be more rounds than rules.
        while state.n_rounds < min(max_rounds, 2 * self.max_rules):
            previous = state.ensemble
            is_full = previous.n_conditions >= self.learner.max_total_conditions
            if is_full or len(previous.rules) == self.max_rules:
                return
            thread_pool.report_progress("rules", len(previous.rules), self.max_rules)
            ensemble = self._add_best_rule(previous, alpha, last_gains)
            if ensemble is None:
                return
            loss_decrease = previous.training_loss - ensemble.training_loss
            n_conditions = len(ensemble.rules[-1].predicate.conditions)
            penalty = min(
                state.condition_penalty,
                _CONDITION_PENALTY_RATIO * loss_decrease / n_conditions,
            )
            if ensemble.is_unordered:
                ensemble = _drop_weak_rules(ensemble, penalty)
                if self.refine_each_round:
                    ensemble = self._refine_oldest_rule(ensemble, penalty)
            state = InductionState(
                ensemble.refit_all_weights(),
                state.n_rounds + 1,
                loss_decrease / total_weight,
                penalty,
            )
            yield state

    def make_empty_ensemble(self, sample_weight: np.ndarray) -> RuleEnsemble:
        """Return the ensemble with no rule, which predicts the class prior."""
        coverage = self.learner.coverage
        return self.ensemble_class(coverage, sample_weight, self.unit_weight)

    def refine_rules(self, state: InductionState) -> InductionState:
        """Refine every rule given the others. A decision list is left unchanged."""
        penalty = state.condition_penalty
        for _ in range(len(state.ensemble.rules) * state.ensemble.is_unordered):
            state = state._replace(
                ensemble=self._refine_oldest_rule(state.ensemble, penalty)
            )
            state = state._replace(ensemble=_drop_weak_rules(state.ensemble, penalty))
        return state

    def meets_min_loss_decrease(
        self, ensemble: RuleEnsemble, extended: RuleEnsemble, alpha: float | None
    ) -> bool:
        """Return whether the rule added in ``extended`` decreases the loss enough.

        The mean loss must decrease by ``alpha``. With ``alpha=None``, each condition
        must save as much as an uninformative parameter would, and a small fraction of
        the loss.
        """
        total_weight = ensemble.sample_weight.sum()
        n_conditions = extended.n_conditions - ensemble.n_conditions
        if alpha is None:
            loss = min(
                ensemble.training_loss, ensemble.prior_loss - ensemble.training_loss
            )
            min_decrease = n_conditions * max(
                _NULL_LOSS_DECREASE * self.unit_weight * ensemble.dispersion,
                _MIN_RELATIVE_DECREASE * loss / max(ensemble.coverage.n_labels - 1, 1),
            )
        else:
            min_decrease = alpha * total_weight
        min_decrease = max(
            min_decrease,
            self.min_decrease_per_condition * n_conditions * total_weight,
            _MIN_LOSS_FRACTION * ensemble.prior_loss,
        )
        return ensemble.training_loss - extended.training_loss >= min_decrease > 0

    def _add_best_rule(
        self, ensemble: RuleEnsemble, alpha: float | None, last_gains: np.ndarray
    ) -> RuleEnsemble | None:
        """Return the ensemble with the best new rule, or None if no rule qualifies.

        Lazy greedy selection: ``last_gains``, of shape (n_labels,), holds each label's
        gain above ``_MIN_GAIN`` when it was last searched. It estimates the current
        gain, and is updated in place.
        """
        labels = self.learner.coverage.label_order
        pending = labels[argsort_descending(last_gains[labels])].tolist()
        proposals: list[Proposal] = []
        while pending or proposals:
            best = select_best_proposal(proposals)
            if pending and (
                best is None
                or best.gain - _MIN_GAIN < _LABEL_SKIP_RATIO * last_gains[pending[0]]
            ):
                label = pending.pop(0)
                found = self.learner.propose_rule(ensemble, label)
                last_gains[label] = max(found.gain - _MIN_GAIN, 0.0) if found else 0.0
                if found and (alpha is not None or found.gain >= _MIN_GAIN):
                    proposals.append(found)
            elif best is not None:
                extended = ensemble.add_rule(self.learner.refine_rule(ensemble, best))
                if self.meets_min_loss_decrease(ensemble, extended, alpha):
                    return extended
                last_gains[best.rule.label] = 0.0
                proposals = [proposal for proposal in proposals if proposal is not best]
        return None

    def _refine_oldest_rule(
        self, ensemble: RuleEnsemble, condition_penalty: float
    ) -> RuleEnsemble:
        """Keep or modify the first rule, which becomes the last."""
        rule, reduced = ensemble.rules[0], ensemble.withdraw_rule(0)
        variant = self.learner.find_variant(reduced, rule) or rule
        is_equivalent = isinstance(rule.predicate, AtLeast) and np.array_equal(
            variant.bitset, rule.bitset
        )
        if variant is rule or is_equivalent:
            return ensemble.rotate_rules(variant)
        alternatives = [ensemble.rotate_rules(rule), reduced.add_rule(variant)]
        return _select_min_penalized_loss(alternatives, condition_penalty)


def find_first_minimum(losses: np.ndarray) -> int:
    """Return the index of the first loss within solver tolerance of the minimum."""
    return int(np.argmax(losses <= losses.min() * (1 + _LOSS_RTOL)))


def _drop_weak_rules(ensemble: RuleEnsemble, condition_penalty: float) -> RuleEnsemble:
    """Remove the weakest rule for as long as that decreases the penalized loss."""
    while len(ensemble.rules) > 1:
        rule_idx = ensemble.find_weakest_rule(condition_penalty)
        if rule_idx is None:
            break
        alternatives = [ensemble, ensemble.remove_rule(rule_idx)]
        selected = _select_min_penalized_loss(alternatives, condition_penalty)
        if selected is ensemble:
            break
        ensemble = selected
    return ensemble


def _select_min_penalized_loss(
    ensembles: list[RuleEnsemble], condition_penalty: float
) -> RuleEnsemble:
    losses = [
        ensemble.training_loss + condition_penalty * ensemble.n_conditions
        for ensemble in ensembles
    ]
    return ensembles[find_first_minimum(np.array(losses))]
