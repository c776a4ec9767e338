"""Build a decision list from one tree, as in C4.5's rule post-pruning."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from sklearn_logic._rule_fitting.constraints import ConfusionCounter
from sklearn_logic._rule_fitting.ensembles import RuleEnsemble
from sklearn_logic._rule_fitting.ensembles.base import CoveredRule
from sklearn_logic._rule_fitting.induction import Inducer, InductionState
from sklearn_logic._rule_fitting.search.tree import extract_leaf_rules
from sklearn_logic.criteria._error_bounds import compute_error_bound

_CONFIDENCE = 0.25  # C4.5's default.
_ERROR_DECIMALS = 9  # Error bounds that differ only by rounding error tie.


@dataclass
class PostPruningInducer(Inducer):
    """Prunes the rule of each leaf, and adds the rules in order of estimated error."""

    def iter_rounds(
        self, state: InductionState, alpha: float | None, max_rounds: float = math.inf
    ) -> Iterator[InductionState]:
        yield state
        ensemble = state.ensemble
        for rule in self._rank_leaf_rules(ensemble):
            if len(ensemble.rules) >= min(max_rounds, self.max_rules):
                return
            extended = ensemble.add_rule(rule)
            is_within_limit = extended.n_conditions <= self.learner.max_total_conditions
            if is_within_limit and self.meets_min_loss_decrease(
                ensemble, extended, alpha
            ):
                loss_decrease = ensemble.training_loss - extended.training_loss
                ensemble = extended
                yield InductionState(
                    ensemble,
                    len(ensemble.rules),
                    loss_decrease / ensemble.sample_weight.sum(),
                )

    def _rank_leaf_rules(self, ensemble: RuleEnsemble) -> list[CoveredRule]:
        """Return the pruned rules of a tree, by ascending upper bound on the error."""
        learner, weight = self.learner, ensemble.sample_weight
        coverage, family = learner.coverage, learner.families[0]
        leaves = extract_leaf_rules(
            coverage,
            weight,
            max_depth=min(learner.scoring.max_conditions, learner.max_total_conditions),
            max_leaves=2 * self.max_rules,
        )
        scored_rules = []
        for label in coverage.label_order.tolist():
            paths = [leaf.conditions for leaf in leaves if leaf.label == label]
            if not paths:
                continue
            objective = learner.make_objective(ensemble, label, weight)
            counts = weight * learner.count_per_weight
            counter = ConfusionCounter(coverage, objective.is_positive, counts)
            predicates = (family.make_predicate(objective, path) for path in paths)
            candidates = objective.rank_predicates(
                family.prune_conditions(objective, predicate, objective)
                for predicate in predicates
                if predicate is not None
            )
            for candidate in candidates:
                for rule in learner.select_rules(
                    ensemble, objective, family, [candidate]
                ):
                    p, n, _, _ = counter.count_covered(rule.bitset)
                    error = compute_error_bound(n, p + n, confidence=_CONFIDENCE)
                    scored_rules.append((round(error, _ERROR_DECIMALS), rule))
        return [rule for _, rule in sorted(scored_rules, key=itemgetter(0))]
