"""Find the next rule for one label."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from sklearn_logic._rule_fitting.constraints import (
    ConfusionCounter,
    ConstraintChecker,
    RuleConstraints,
)
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.ensembles import RuleEnsemble
from sklearn_logic._rule_fitting.ensembles.base import CoveredRule
from sklearn_logic._rule_fitting.families import Family
from sklearn_logic._rule_fitting.histograms.features import BinnedFeatures
from sklearn_logic._rule_fitting.linear_terms import find_linear_terms
from sklearn_logic._rule_fitting.objective import (
    Candidate,
    RuleObjective,
    ScoringParams,
)
from sklearn_logic._rule_fitting.search import Search
from sklearn_logic._rule_fitting.thresholds import refine_thresholds
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.criteria import informativeness
from sklearn_logic.criteria._rule_metrics import RuleMetric
from sklearn_logic.rules._predicates import AtLeast, LinearTerm

# The fraction of a rule's selection penalty that counts against its refitted gain.
_PENALTY_FACTOR = 0.6
_GAIN_RTOL = 1e-6  # It exceeds RTOL because the losses come from an iterative solver.
# Keeps the cost of a false positive finite for min_precision=1.
_MAX_TARGET_PRECISION = 0.97


class Proposal(NamedTuple):
    """A rule, its penalized gain in nats, and the objective that it was found by."""

    rule: CoveredRule
    gain: float
    objective: RuleObjective


def select_best_proposal(proposals: Iterable[Proposal]) -> Proposal | None:
    """Return the first proposal whose gain is the largest, within solver tolerance."""
    best = None
    for proposal in proposals:
        if best is None or proposal.gain - _GAIN_RTOL * abs(proposal.gain) > best.gain:
            best = proposal
    return best


@dataclass
class RuleLearner:
    """Runs a search on each rule family, and applies the constraints to its results.

    Attributes
    ----------
    coverage, binned : Coverage and BinnedFeatures
        The samples, and their bins.
    families : tuple of Family
        The rule families.
    search : Search
        The search algorithm.
    scoring : ScoringParams
        The metric and its penalties.
    constraints : RuleConstraints
        The requirements on each rule.
    count_per_weight : float
        The factor that converts sample weights to frequency weights.
    validation_weight : ndarray of shape (n_samples,), or None
        The weights of the holdout set on which conditions are pruned, if there is one.
    max_total_conditions : int
        The maximum number of conditions in all rules.
    has_linear_terms : bool
        Whether linear terms compete with the rules.
    """

    coverage: Coverage
    binned: BinnedFeatures
    families: tuple[Family, ...]
    search: Search
    scoring: ScoringParams
    constraints: RuleConstraints
    count_per_weight: float
    validation_weight: np.ndarray | None
    max_total_conditions: int
    has_linear_terms: bool

    def make_objective(
        self, ensemble: RuleEnsemble, label: int, sample_weight: np.ndarray
    ) -> RuleObjective:
        """Return the objective for the next rule of ``label`` in ``ensemble``."""
        is_positive = ensemble.mark_positives(label)
        counts = (
            sample_weight
            if self.count_per_weight == 1
            else sample_weight * self.count_per_weight
        )
        sample_stats = np.empty((len(is_positive), 2))
        if self.scoring.metric == RuleMetric.NEWTON:
            sample_stats[:, 1], sample_stats[:, 0] = ensemble.compute_derivatives(
                label, counts
            )
            if precision := min(self.constraints.min_precision, _MAX_TARGET_PRECISION):
                # Weight false positives so that a rule below min_precision has no gain.
                min_cost = (
                    counts
                    * precision
                    / (1 - precision)
                    * (1 - ensemble.get_proba(label))
                )
                sample_stats[~is_positive, 1] = np.minimum(
                    sample_stats[:, 1], -min_cost
                )[~is_positive]
        else:
            sample_stats[:, 0] = counts * ensemble.compute_boosting_weights(label)
            sample_stats[:, 1] = sample_stats[:, 0] * is_positive
        scoring, n_left = (
            self.scoring,
            self.max_total_conditions - ensemble.n_conditions,
        )
        if n_left < scoring.max_conditions:
            scoring = scoring._replace(max_conditions=n_left)
        seed = ensemble.n_conditions
        return RuleObjective(
            self.coverage, self.binned, label, is_positive, sample_stats, scoring, seed
        )

    def propose_rule(self, ensemble: RuleEnsemble, label: int) -> Proposal | None:
        """Return the valid new rule or linear term that gains most, if there is one."""
        objective = self.make_objective(ensemble, label, ensemble.sample_weight)
        if objective.is_converged:
            return None
        is_precise = None
        if self.constraints != RuleConstraints():
            is_precise = self._make_checker(ensemble, label).meets_min_precision
        rules = []
        for family in self.families:
            candidates = self.search.find_candidates(objective, family, is_precise)
            rules += self.select_rules(ensemble, objective, family, candidates)
        terms = find_linear_terms(objective) if self.has_linear_terms else []
        if terms:  # A steep term would beat a step whose threshold is between bins.
            rules = [
                self.refine_rule(ensemble, Proposal(rule, 0.0, objective))
                for rule in rules
            ]
        return self._select_proposal(ensemble, objective, rules, terms)

    def find_variant(
        self, ensemble: RuleEnsemble, rule: CoveredRule
    ) -> CoveredRule | None:
        """Return the best addition to ``ensemble`` near ``rule``, if it is another."""
        objective = self.make_objective(ensemble, rule.label, ensemble.sample_weight)
        if objective.is_converged:
            return None
        rules, terms = [], []
        if isinstance(rule.predicate, LinearTerm):
            terms = find_linear_terms(objective, rule.predicate.feature_idx)
        elif rule.family is not None:
            score = objective.score_predicate(rule.predicate).penalized_score
            neighbors = self.search.find_neighbors(
                objective, rule.family, rule.predicate
            )
            better = [
                neighbor for neighbor in neighbors if neighbor.penalized_score > score
            ]
            rules = self.select_rules(ensemble, objective, rule.family, better)
        proposal = self._select_proposal(ensemble, objective, rules, terms)
        variant = self.refine_rule(ensemble, proposal or Proposal(rule, 0.0, objective))
        return None if variant.predicate == rule.predicate else variant

    def refine_rule(self, ensemble: RuleEnsemble, proposal: Proposal) -> CoveredRule:
        """Return the proposed rule with exact thresholds, if that is valid too."""
        rule, _, objective = proposal
        if not isinstance(rule.predicate, AtLeast) or rule.family is None:
            return rule
        predicate = refine_thresholds(objective, rule.predicate)
        if predicate == rule.predicate:
            return rule
        candidates = objective.rank_predicates([predicate])
        return next(
            self._filter_rules(ensemble, objective, rule.family, candidates), rule
        )

    def _select_proposal(
        self,
        ensemble: RuleEnsemble,
        objective: RuleObjective,
        rules: list[CoveredRule],
        terms: list[tuple[LinearTerm, float]],
    ) -> Proposal | None:
        """Select by the nats that each saves once all weights are fitted again."""
        penalties = [
            objective.sum_selection_penalties(rule.predicate.conditions)
            for rule in rules
        ]
        existing = {rule.predicate for rule in ensemble.rules} if terms else ()
        for term, penalty in terms:
            if term not in existing:
                rules.append(
                    CoveredRule(term, self.coverage.all_samples_bitset, objective.label)
                )
                penalties.append(penalty)
        nat, proposals = ensemble.dispersion * ensemble.unit_weight, []
        for rule, penalty in zip(rules, penalties, strict=True):
            decrease = ensemble.estimate_loss_decrease(rule)
            nats = decrease / nat - _PENALTY_FACTOR * penalty / (self.scoring.nat or 1)
            gain = self.scoring.apply_length_penalty(
                float(nats), len(rule.predicate.conditions)
            )
            if decrease > 0:
                proposals.append(Proposal(rule, gain, objective))
        return select_best_proposal(proposals)

    def select_rules(
        self,
        ensemble: RuleEnsemble,
        objective: RuleObjective,
        family: Family,
        candidates: list[Candidate],
    ) -> list[CoveredRule]:
        """Return at most one rule: the first that is new and meets the constraints.

        With a holdout set, it is returned as pruned on that set, if that is valid.
        """
        rules = list(
            islice(self._filter_rules(ensemble, objective, family, candidates), 1)
        )
        if self.validation_weight is None or not rules:
            return rules
        validation_objective = self.make_objective(
            ensemble, objective.label, self.validation_weight
        )
        if validation_objective.is_converged:
            return rules
        predicate = family.prune_conditions(
            objective, rules[0].predicate, validation_objective
        )
        pruned = objective.rank_predicates([predicate])
        return list(self._filter_rules(ensemble, objective, family, pruned)) or rules

    def _filter_rules(
        self,
        ensemble: RuleEnsemble,
        objective: RuleObjective,
        family: Family,
        candidates: list[Candidate],
    ) -> Iterator[CoveredRule]:
        label = objective.label
        existing = {rule.predicate for rule in ensemble.rules if rule.label == label}
        for candidate in self._make_checker(ensemble, label).filter_candidates(
            candidates
        ):
            if candidate.predicate not in existing and self._meets_g0(
                ensemble, objective, family, candidate
            ):
                yield CoveredRule(candidate.predicate, candidate.bitset, label, family)

    def _make_checker(self, ensemble: RuleEnsemble, label: int) -> ConstraintChecker:
        if self.constraints == RuleConstraints():
            return ConstraintChecker(self.constraints, None)
        counts = ensemble.sample_weight * self.count_per_weight
        reachable_bitset = ensemble.get_reachable_bitset(len(ensemble.rules))
        counter = ConfusionCounter(
            self.coverage, ensemble.mark_positives(label), counts, reachable_bitset
        )
        return ConstraintChecker(self.constraints, counter)

    def _meets_g0(
        self,
        ensemble: RuleEnsemble,
        objective: RuleObjective,
        family: Family,
        candidate: Candidate,
    ) -> bool:
        """Return whether each condition increases the information gain by ``g0``."""
        if not self.constraints.g0:
            return True
        label = objective.label
        weight = ensemble.sample_weight * ensemble.compute_boosting_weights(label)
        counter = ConfusionCounter(self.coverage, objective.is_positive, weight)
        shortened = filter(
            None, family.remove_conditions(objective, candidate.predicate)
        )
        bitsets = [candidate.bitset, *map(self.coverage.compute_coverage, shortened)]
        p, n, P, N = np.transpose([counter.count_covered(bitset) for bitset in bitsets])
        gain, *shortened_gains = informativeness.entropy(p, n, P, N)
        return gain - max([0, *shortened_gains]) >= self.constraints.g0 * (1 - RTOL)
