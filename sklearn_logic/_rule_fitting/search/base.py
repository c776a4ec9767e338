"""The base class of rule searches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sklearn_logic._rule_fitting.families import FAMILIES, Family
from sklearn_logic._rule_fitting.families.logical import ConjunctionFamily
from sklearn_logic._rule_fitting.objective import Candidate, RuleObjective
from sklearn_logic._rule_fitting.search.conjunctions import search_conjunctions
from sklearn_logic.rules._predicates import AtLeast, Predicate

# Returns whether a candidate meets min_precision. None if the rules have no constraint.
type PrecisionCheck = Callable[[Candidate], bool] | None


@dataclass
class Search:
    """An algorithm that maximizes a `RuleObjective` over one rule family.

    Attributes
    ----------
    beam_width : int
        The number of candidates that a local search expands per iteration.
    budget : int
        The maximum number of nodes that branch and bound expands per call.
    rng : RandomState
        The generator of randomized searches.
    budget_exhausted : bool
        Whether ``budget`` has stopped any call so far.
    supported_families : tuple of str
        The keys of ``FAMILIES`` that the algorithm can search.
    supports_newton_gain : bool
        False if the algorithm needs a metric of the counts p and n.
    """

    beam_width: int
    budget: int
    rng: np.random.RandomState
    budget_exhausted: bool = False

    supported_families: ClassVar[tuple[str, ...]] = tuple(FAMILIES)
    supports_newton_gain: ClassVar[bool] = True

    def find_candidates(
        self, objective: RuleObjective, family: Family, is_precise: PrecisionCheck
    ) -> list[Candidate]:
        """Return high-scoring candidates with distinct coverage, best first."""
        raise NotImplementedError

    def find_neighbors(
        self, objective: RuleObjective, family: Family, predicate: Predicate
    ) -> list[Candidate]:
        """Return variants of a predicate, best first."""
        if type(family) is ConjunctionFamily and isinstance(predicate, AtLeast):
            return search_conjunctions(objective, family, 1, predicate.conditions)
        feature_indices = np.arange(objective.coverage.dataset.n_features)
        return family.generate_neighbors(
            objective, [predicate], feature_indices, n_candidates=1
        )
