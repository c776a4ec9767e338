"""The standardized design matrix on which half-planes and balls are fitted."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from sklearn_logic._data.thresholds import DECIMAL, compute_threshold
from sklearn_logic._model.conditions import IntervalCondition
from sklearn_logic._model.features import DerivedFeature
from sklearn_logic._rule_fitting.families.base import Family
from sklearn_logic._rule_fitting.families.logical import ConjunctionFamily
from sklearn_logic._rule_fitting.objective import RuleObjective
from sklearn_logic._utils.tolerance import RTOL, argsort_descending
from sklearn_logic.rules._predicates import AtLeast, Predicate

# Added to a divisor that may be 0.
TINY = 1e-300
# No threshold separates values that differ by less than this fraction.
_VALUE_RTOL = 1e-12
_MAX_FEATURES = 100


class GeometricFit(NamedTuple):
    """A predicate, if one was found, and the weighted residuals of its regression."""

    predicate: Predicate | None
    residuals: np.ndarray


class _StandardizedFeature(NamedTuple):
    values: np.ndarray
    is_present: np.ndarray
    std: float


class StandardizedDesign:
    """The active samples of an objective, as numeric features.

    A numeric feature enters as it is, with an indicator if it has missing values. Any
    other feature enters as the indicator of its best condition.

    Attributes
    ----------
    is_positive : ndarray of shape (n_active,)
        Whether each sample is one that a rule should cover.
    sample_weight : ndarray of shape (n_active,)
        Class-balanced weights that sum to 1.
    features : list of DerivedFeature
        The features that a predicate may use.
    get_feature_values : callable
        Maps a feature index to its raw values, of shape (n_active,). Cached.
    fit_cache : dict
        The fits so far, by family and features.
    """

    def __init__(self, objective: RuleObjective) -> None:
        self._objective, coverage = objective, objective.coverage
        sample_indices = np.flatnonzero(objective.sample_stats[:, 0])
        self._sample_stats = objective.sample_stats[sample_indices]
        self.is_positive = objective.is_positive[sample_indices]
        weight = objective.compute_balanced_weights()[sample_indices]
        self.sample_weight = weight / weight.sum()
        self.get_feature_values = cache(
            lambda feature_idx: coverage.get_feature_values(feature_idx)[sample_indices]
        )
        self._get_standardized = cache(self._standardize_feature)
        self.fit_cache: dict[
            tuple[Family, tuple[DerivedFeature, ...]], GeometricFit
        ] = {}
        self.features = self._derive_features()

    @classmethod
    def from_objective(cls, objective: RuleObjective) -> StandardizedDesign:
        """Return the design of ``objective``, which is built only once."""
        if cls not in objective.family_cache:
            objective.family_cache[cls] = cls(objective)
        return cast("StandardizedDesign", objective.family_cache[cls])

    def _derive_features(self) -> list[DerivedFeature]:
        objective = self._objective
        is_numeric = objective.coverage.is_number
        indices = np.flatnonzero(is_numeric)
        if len(indices) > _MAX_FEATURES:  # Each becomes a dense column.
            scores = objective.find_best_conditions(
                objective.active_bitset, indices
            ).records["score"]
            indices = np.sort(indices[argsort_descending(scores)[:_MAX_FEATURES]])
        numeric_indices = indices.tolist()
        features = [DerivedFeature(feature_idx) for feature_idx in numeric_indices]
        for feature_idx in numeric_indices:
            if np.isnan(self.get_feature_values(feature_idx)).any():
                is_missing = IntervalCondition(feature_idx, low=np.inf, missing=True)
                features.append(DerivedFeature(feature_idx, is_missing))
        other_indices = np.flatnonzero(~is_numeric)
        if len(other_indices):
            stumps = ConjunctionFamily().add_conditions(
                self._objective, [None], other_indices, len(other_indices)
            )
            for stump in cast("list[AtLeast]", stumps):
                condition = stump.conditions[0]
                features.append(DerivedFeature(condition.feature_idx, condition))
        return features

    def _standardize_feature(self, feature: DerivedFeature) -> _StandardizedFeature:
        values = feature.evaluate(self.get_feature_values)
        is_present = ~np.isnan(values)
        weight = self.sample_weight * is_present
        if not weight.any() or np.nanmin(values) == np.nanmax(values):
            return _StandardizedFeature(np.zeros(len(values)), is_present, 1.0)
        max_abs = np.nanmax(np.abs(values))  # Scale first, so squares cannot overflow.
        values = np.where(is_present, values / max_abs, 0.0)
        values -= is_present * np.average(values, weights=weight)
        std = np.sqrt(np.average(values**2, weights=weight)) + TINY
        return _StandardizedFeature(values / std, is_present, std * max_abs)

    def standardize_features(
        self, features: Sequence[DerivedFeature]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the standardized values and the mask of samples with none missing.

        The values have shape (n_features, n_active), with 0 for a missing value.
        """
        X_scaled = np.empty((len(features), len(self.is_positive)))
        is_complete = np.ones(len(self.is_positive), bool)
        for i, feature in enumerate(features):
            standardized = self._get_standardized(feature)
            X_scaled[i] = standardized.values
            is_complete &= standardized.is_present
        return X_scaled, is_complete

    def get_stds(self, features: Sequence[DerivedFeature]) -> np.ndarray:
        """Return the weighted standard deviation of each feature."""
        return np.array([self._get_standardized(feature).std for feature in features])

    def find_best_threshold(self, values: np.ndarray) -> float | None:
        """Return the threshold at which ``values <= threshold`` scores best, if any."""
        order = values.argsort()[: np.count_nonzero(values < np.inf)]
        sorted_values = values[order]
        min_differences = _VALUE_RTOL * np.abs(sorted_values[1:])
        positions = np.flatnonzero(np.diff(sorted_values) > min_differences)
        weights, totals = self._sample_stats.take(order, axis=0).cumsum(axis=0).T
        scores = self._objective.score_sums(weights[positions], totals[positions])
        best_score = scores.max(initial=-np.inf)
        if best_score == -np.inf:
            return None
        position = positions[np.argmax(scores >= best_score - RTOL * abs(best_score))]
        return compute_threshold(
            sorted_values[position], sorted_values[position + 1], DECIMAL
        )
