"""Extract candidate rules from the leaves of a decision tree."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sklearn_logic._data.targets import Targets
from sklearn_logic._model.conditions import Condition, split_intervals
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.families import Family
from sklearn_logic._rule_fitting.objective import (
    Candidate,
    RuleObjective,
    rank_candidates,
)
from sklearn_logic._rule_fitting.search.base import PrecisionCheck, Search
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.records import SplitConstraints
from sklearn_logic._tree_fitting.grower import StoppingCriteria, TreeGrower
from sklearn_logic.criteria import Criterion, Entropy, SquaredError
from sklearn_logic.splitters import BestSplitter
from sklearn_logic.tree._paths import iter_branches

_LEAVES_PER_BEAM_WIDTH = 4


class LeafRule(NamedTuple):
    """The conditions on the path to a leaf, and the class that the leaf predicts."""

    conditions: tuple[Condition, ...]
    label: int


def extract_leaf_rules(
    coverage: Coverage,
    sample_weight: np.ndarray,
    max_depth: int,
    max_leaves: int,
    residuals: np.ndarray | None = None,
) -> list[LeafRule]:
    """Grow a tree on the weighted classes, or on ``residuals``, and list its leaves."""
    dataset = coverage.dataset
    weight = np.ascontiguousarray(sample_weight[: dataset.n_samples])
    samples = coverage.samples._replace(weight=weight, frequency_weight=weight)
    criterion: Criterion = Entropy()
    if residuals is not None:
        targets = Targets.from_numbers(residuals[: dataset.n_samples, None])
        samples, criterion = samples._replace(targets=targets), SquaredError()
    context = SplittingContext(dataset, samples, criterion, SplitConstraints())
    stopping = StoppingCriteria(max_depth, max_leaves)
    grower = TreeGrower(context, BestSplitter(), stopping, dataset.n_features, None)
    tree = grower.grow(weight > 0)
    return [
        LeafRule(
            split_intervals(branch.path), int(tree.predicted_class[branch.node_idx, 0])
        )
        for branch in iter_branches(tree)
        if branch.is_terminal
    ]


@dataclass
class TreeSearch(Search):
    """Proposes the conjunction of each leaf of a tree, both unpruned and pruned."""

    supported_families = ("conjunction",)

    def find_candidates(
        self, objective: RuleObjective, family: Family, is_precise: PrecisionCheck
    ) -> list[Candidate]:
        coverage, (weight, total), residuals = (
            objective.coverage,
            objective.sample_stats.T,
            None,
        )
        if coverage.is_classification:
            weight = objective.compute_balanced_weights()
        else:
            residuals = total / np.where(weight > 0, weight, 1.0)
        leaves = extract_leaf_rules(
            coverage,
            weight,
            residuals=residuals,
            max_depth=objective.scoring.max_conditions,
            max_leaves=_LEAVES_PER_BEAM_WIDTH * self.beam_width,
        )
        paths = (list(filter(objective.is_allowed, leaf.conditions)) for leaf in leaves)
        unpruned = objective.rank_predicates(
            family.make_predicate(objective, path) for path in paths if path
        )
        pruned = objective.rank_predicates(
            family.prune_conditions(objective, candidate.predicate, objective)
            for candidate in unpruned
        )
        return rank_candidates(unpruned + pruned)
