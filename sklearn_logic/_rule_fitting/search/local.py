"""Beam, stochastic and genetic search, which share one hill-climbing loop."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sklearn_logic._rule_fitting.families import Family
from sklearn_logic._rule_fitting.families.logical import ConjunctionFamily
from sklearn_logic._rule_fitting.objective import (
    Candidate,
    RuleObjective,
    rank_candidates,
)
from sklearn_logic._rule_fitting.search.base import PrecisionCheck, Search
from sklearn_logic._rule_fitting.search.conjunctions import search_conjunctions
from sklearn_logic.rules._predicates import Predicate

# The parameter of the geometric distribution over ranks in stochastic search.
_TOP_RANK_PROBABILITY = 0.6
_POPULATION_PER_BEAM_WIDTH = 4
_TOURNAMENT_SIZE = 2


@dataclass
class BeamSearch(Search):
    """Expands the best ``beam_width`` candidates until the best score stalls.

    Subclasses override the initialization, the selection and the expansion.
    """

    n_iter_no_change: ClassVar[int] = 0
    n_init: ClassVar[int] = 1

    def find_candidates(
        self, objective: RuleObjective, family: Family, is_precise: PrecisionCheck
    ) -> list[Candidate]:
        # Constraints need many candidates to choose from, and this search gives a few.
        if (
            type(self) is BeamSearch
            and type(family) is ConjunctionFamily
            and not is_precise
        ):
            return search_conjunctions(objective, family, self.beam_width)
        candidates: list[Candidate] = []
        for _ in range(self.n_init):
            candidates += self._run_hill_climbing(objective, family, is_precise)
        return rank_candidates(candidates)

    def _run_hill_climbing(
        self, objective: RuleObjective, family: Family, is_precise: PrecisionCheck
    ) -> list[Candidate]:
        candidates = new_candidates = self._initialize_candidates(objective, family)
        expanded: set[Predicate] = set()
        n_stalled = 0
        for _ in range(2 * objective.scoring.max_conditions + self.n_iter_no_change):
            # Until a candidate meets min_precision, prefer length to score.
            is_feasible = any(map(is_precise or bool, candidates))
            if is_feasible:
                queue = candidates
            else:
                queue = sorted(new_candidates, key=lambda new: -new.n_conditions)
            beam = self._select_beam(
                [queued for queued in queue if queued.predicate not in expanded]
            )
            if not beam or (is_feasible and n_stalled > self.n_iter_no_change):
                break
            expanded.update(candidate.predicate for candidate in beam)
            best_score = candidates[0].penalized_score
            new_candidates = self._expand_beam(objective, family, beam)
            candidates = rank_candidates(candidates + new_candidates)
            has_improved = candidates[0].penalized_score > best_score
            n_stalled = 0 if has_improved else n_stalled + 1
        return candidates

    def _initialize_candidates(
        self, objective: RuleObjective, family: Family
    ) -> list[Candidate]:
        return family.generate_initial_candidates(
            objective, self._select_features(objective), 2 * self.beam_width
        )

    def _select_features(self, objective: RuleObjective) -> np.ndarray:
        """Return the features that a new condition may use, in ascending order."""
        return np.arange(objective.coverage.dataset.n_features)

    def _select_beam(self, candidates: list[Candidate]) -> list[Candidate]:
        """Return the candidates to expand, from a list with the best first."""
        return candidates[: self.beam_width]

    def _expand_beam(
        self, objective: RuleObjective, family: Family, beam: list[Candidate]
    ) -> list[Candidate]:
        predicates = [candidate.predicate for candidate in beam]
        return family.generate_neighbors(
            objective, predicates, self._select_features(objective), 2 * len(beam)
        )


@dataclass
class StochasticSearch(BeamSearch):
    """Expands one high-ranking candidate at a time on random features, and restarts."""

    n_iter_no_change = 1
    n_init = 4

    def _select_features(self, objective: RuleObjective) -> np.ndarray:
        n_features = objective.coverage.dataset.n_features
        n_selected = math.ceil(2 * n_features / 3)
        return np.sort(self.rng.permutation(n_features)[:n_selected])

    def _select_beam(self, candidates: list[Candidate]) -> list[Candidate]:
        rank = min(self.rng.geometric(_TOP_RANK_PROBABILITY), len(candidates))
        return candidates[rank - 1 : rank]


@dataclass
class GeneticSearch(StochasticSearch):
    """Tournament selection with elitism, crossover, and mutation on random features."""

    n_init = 1

    def _initialize_candidates(
        self, objective: RuleObjective, family: Family
    ) -> list[Candidate]:
        feature_indices = np.arange(objective.coverage.dataset.n_features)
        return family.generate_initial_candidates(
            objective, feature_indices, _POPULATION_PER_BEAM_WIDTH * self.beam_width
        )

    def _select_beam(self, candidates: list[Candidate]) -> list[Candidate]:
        population = candidates[: _POPULATION_PER_BEAM_WIDTH * self.beam_width]
        if not population:
            return []
        tournaments = self.rng.randint(
            len(population), size=(self.beam_width, _TOURNAMENT_SIZE)
        )
        return [population[rank] for rank in np.union1d(tournaments.min(axis=1), 0)]

    def _expand_beam(
        self, objective: RuleObjective, family: Family, beam: list[Candidate]
    ) -> list[Candidate]:
        offspring = []
        for parent_a in beam:
            parent_b = beam[self.rng.randint(len(beam))]
            inherited = (*parent_a.predicate.conditions, *parent_b.predicate.conditions)
            conditions = list(dict.fromkeys(inherited))
            n_conditions = self.rng.randint(parent_a.n_conditions, len(conditions) + 1)
            indices = self.rng.permutation(len(conditions))[:n_conditions]
            offspring.append(
                family.make_predicate(objective, [conditions[i] for i in indices])
            )
        crossovers = objective.rank_predicates(offspring)
        mutations = super()._expand_beam(objective, family, beam)
        return rank_candidates(crossovers + mutations)
