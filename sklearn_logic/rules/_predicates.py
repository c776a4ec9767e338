"""Predicates, which decide whether a rule fires on a sample.

Each method takes ``read_feature``, which maps a feature index to the encoded values
of that feature, and returns an array of shape (n_samples,).
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from sklearn_logic._model.conditions import Condition
from sklearn_logic._model.features import DerivedFeature, FeatureReader


class AtLeast(NamedTuple):
    """An m-of-n predicate: at least ``min_satisfied`` of the conditions hold.

    Attributes
    ----------
    conditions : tuple of Condition
        The conditions. A two-sided interval is stored as two of them.
    min_satisfied : int
        1 for a disjunction, and ``len(conditions)`` for a conjunction.
    """

    conditions: tuple[Condition, ...]
    min_satisfied: int

    def evaluate(self, read_feature: FeatureReader) -> np.ndarray:
        """Return the mask of the samples that satisfy the predicate."""
        masks = [
            condition.evaluate(read_feature(condition.feature_idx))
            for condition in self.conditions
        ]
        if self.min_satisfied == len(masks):
            return reduce(np.logical_and, masks)
        return np.sum(masks, axis=0) >= self.min_satisfied


@dataclass(frozen=True)
class Halfplane:
    """A linear predicate: ``sum(weight * feature) >= bound``.

    It is false for a sample in which one of the numeric features is missing.

    Attributes
    ----------
    conditions : tuple of DerivedFeature
        The features: numeric ones, or indicators of a condition.
    weights : tuple of float
        The coefficient of each feature.
    bound : float
        The threshold on the weighted sum.
    """

    conditions: tuple[DerivedFeature, ...]
    weights: tuple[float, ...]
    bound: float = 0.0

    def decision_function(self, read_feature: FeatureReader) -> np.ndarray:
        """Return the weighted sum, added from left to right as in exported SQL."""
        terms = (
            weight * feature.evaluate(read_feature)
            for weight, feature in zip(self.weights, self.conditions, strict=True)
        )
        with np.errstate(over="ignore", invalid="ignore"):
            return reduce(np.add, terms)

    def evaluate(self, read_feature: FeatureReader) -> np.ndarray:
        """Return the mask of the samples that satisfy the predicate."""
        return self.decision_function(read_feature) >= self.bound


@dataclass(frozen=True)
class Ball:
    """A distance predicate: ``sum(weight * abs(feature - center) ** power) <= bound``.

    It is false for a sample in which one of the numeric features is missing.

    Attributes
    ----------
    conditions : tuple of DerivedFeature
        The features: numeric ones, or indicators of a condition.
    weights, center : tuple of float
        The scale and the center coordinate of each feature.
    power : float
        The exponent. If it is infinite, the distance is
        ``max(weight * abs(feature - center))``.
    bound : float
        The threshold on the distance.
    """

    conditions: tuple[DerivedFeature, ...]
    weights: tuple[float, ...]
    center: tuple[float, ...]
    power: float
    bound: float = 0.0

    def compute_distance(self, read_feature: FeatureReader) -> np.ndarray:
        """Return the distance, added from left to right as in exported SQL."""
        is_max_norm = self.power == np.inf
        exponent = 1 if is_max_norm else self.power
        with np.errstate(over="ignore", invalid="ignore"):
            terms = [
                weight * np.abs(feature.evaluate(read_feature) - center) ** exponent
                for weight, feature, center in zip(
                    self.weights, self.conditions, self.center, strict=True
                )
            ]
            return reduce(np.maximum if is_max_norm else np.add, terms)

    def evaluate(self, read_feature: FeatureReader) -> np.ndarray:
        """Return the mask of the samples that satisfy the predicate."""
        return self.compute_distance(read_feature) <= self.bound


class LinearTerm(NamedTuple):
    """A numeric feature kept within bounds, which a regressor's weight multiplies.

    Attributes
    ----------
    feature_idx : int
        The feature.
    low, high : float
        The bounds.
    fill_value : float
        The value that replaces a missing one.
    """

    feature_idx: int
    low: float
    high: float
    fill_value: float

    @property
    def conditions(self) -> tuple[DerivedFeature]:
        """The feature, which counts as one condition."""
        return (DerivedFeature(self.feature_idx),)

    def evaluate(self, read_feature: FeatureReader) -> np.ndarray:
        """Return the value for each sample, as floats."""
        values = read_feature(self.feature_idx)
        return np.where(
            np.isnan(values), self.fill_value, values.clip(self.low, self.high)
        )


type Predicate = AtLeast | Halfplane | Ball | LinearTerm
