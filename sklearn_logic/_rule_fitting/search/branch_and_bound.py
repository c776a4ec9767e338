"""Find the best conjunction of a fixed set of conditions, by branch and bound."""

from dataclasses import dataclass

import numpy as np

from sklearn_logic._data.thresholds import compute_quantile_thresholds
from sklearn_logic._model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
)
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.families import Family
from sklearn_logic._rule_fitting.families.base import select_top_k
from sklearn_logic._rule_fitting.objective import (
    Candidate,
    RuleObjective,
    rank_candidates,
)
from sklearn_logic._rule_fitting.search.base import PrecisionCheck, Search
from sklearn_logic._utils.bitset import sum_pairs_per_bitset
from sklearn_logic._utils.tolerance import argsort_descending

_MAX_SPLITS_PER_FEATURE = 15  # Thresholds, or single categories.
_IMPROVEMENT_RTOL = 1e-8  # A candidate must exceed the best score by this fraction.
_WEIGHT_RTOL = 1e-12


def enumerate_conditions(
    coverage: Coverage, sample_weight: np.ndarray
) -> list[Condition]:
    """List both branches of each feature's candidate splits.

    The splits are weighted quantiles or the most frequent categories, and missing
    against present if the feature has missing values.
    """
    dataset = coverage.dataset
    conditions: list[Condition] = []
    for feature_idx in range(dataset.n_features):
        values = coverage.get_feature_values(feature_idx)
        is_present = (sample_weight > 0) & ~np.isnan(values)
        unique_values, codes = np.unique(values[is_present], return_inverse=True)
        value_weights = np.bincount(codes, sample_weight[is_present])
        has_missing = np.isnan(values[sample_weight > 0]).any()
        if dataset.schema.n_categories[feature_idx]:
            for value_idx in select_top_k(value_weights, _MAX_SPLITS_PER_FEATURE):
                categories = frozenset([int(unique_values[value_idx])])
                conditions += [
                    CategoryCondition(feature_idx, categories),
                    CategoryCondition(feature_idx, categories, negated=True),
                ]
            if has_missing:
                conditions += [
                    CategoryCondition(feature_idx, frozenset(), missing=True),
                    CategoryCondition(feature_idx, frozenset(), negated=True),
                ]
        else:
            rounding = dataset.rounding_modes[feature_idx]
            for threshold in compute_quantile_thresholds(
                unique_values, value_weights, _MAX_SPLITS_PER_FEATURE, rounding
            ):
                conditions += [
                    IntervalCondition(feature_idx, high=threshold),
                    IntervalCondition(feature_idx, low=threshold),
                ]
            if has_missing:
                conditions += [
                    IntervalCondition(feature_idx, low=np.inf, missing=True),
                    IntervalCondition(feature_idx),
                ]
    return conditions


@dataclass
class BranchAndBoundSearch(Search):
    """Depth-first search over conjunctions.

    The upper bound of a node is the score that it would have if one more condition
    excluded all of its negatives and none of its positives.
    """

    supported_families = ("stump", "conjunction")
    supports_newton_gain = False

    def find_candidates(
        self, objective: RuleObjective, family: Family, is_precise: PrecisionCheck
    ) -> list[Candidate]:
        coverage, scoring = objective.coverage, objective.scoring
        all_conditions = enumerate_conditions(coverage, objective.sample_stats[:, 0])
        conditions = list(filter(objective.is_allowed, all_conditions))
        if not conditions:
            return []
        bitsets = np.array(list(map(coverage.get_condition_bitset, conditions)))
        feature_indices = np.array([condition.feature_idx for condition in conditions])
        incumbents: list[Candidate] = []
        best_score, n_expanded = -np.inf, 0
        # A node is its upper bound, the indices of its conditions, and the indices of
        # the conditions that may extend it.
        stack = [(np.inf, list[int](), np.arange(len(conditions)))]
        while stack:
            upper_bound, path, extensions = stack.pop()
            if upper_bound <= best_score or not len(extensions):
                continue
            if n_expanded == self.budget:
                self.budget_exhausted = True
                break
            n_expanded += 1

            covered = np.bitwise_and.reduce([objective.active_bitset, *bitsets[path]])
            sums = np.empty((2, len(extensions)))
            sum_pairs_per_bitset(
                bitsets[extensions], covered, objective.sample_stats, sums
            )
            weights, positive_weights = sums[0], sums[1]
            n_conditions = len(path) + 1
            scores = scoring.apply_length_penalty(
                objective.score_sums(weights, positive_weights), n_conditions
            )
            order = argsort_descending(scores)
            for child_idx in order[scores[order] > best_score]:
                predicate = family.make_predicate(
                    objective, [conditions[i] for i in (*path, extensions[child_idx])]
                )
                for candidate in objective.rank_predicates([predicate]):
                    score = candidate.penalized_score
                    if score > best_score and (not is_precise or is_precise(candidate)):
                        incumbents.append(candidate)
                        best_score = score + _IMPROVEMENT_RTOL * abs(score)
                if scores[child_idx] <= best_score:
                    break
            if n_conditions >= scoring.max_conditions:
                continue

            bounds = scoring.apply_length_penalty(
                objective.score_sums(positive_weights, positive_weights),
                n_conditions + 1,
            )
            # A condition that excludes no sample here excludes none in a descendant.
            node_weight, _ = objective.sum_stats(covered)
            excludes_samples = weights < node_weight * (1 - _WEIGHT_RTOL)
            order = order[((bounds > best_score) & excludes_samples)[order]]
            children, child_bounds = extensions[order], bounds[order].tolist()
            # The best child is pushed last. Only later siblings may extend a child, so
            # each set of conditions is visited once.
            for rank in reversed(range(len(children))):
                child, siblings = children[rank], children[rank + 1 :]
                if family.is_single_feature:
                    siblings = siblings[
                        feature_indices[siblings] == feature_indices[child]
                    ]
                stack.append((child_bounds[rank], [*path, child], siblings))
        return rank_candidates(incumbents)
