"""Decide on a second, robust fit for a numeric target with heavy tails.

Under such noise, the conditions with the largest gain isolate single extreme samples,
and those samples decide the validation loss. So the second fit clips y, and requires
groups that are large enough for their means to be stable.
"""

from typing import NamedTuple, Protocol

import numpy as np

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._data.outliers import compute_fences
from sklearn_logic._utils.tolerance import RTOL

# Where a model explains more of the loss, the tails of y are not those of its noise.
_MAX_EXPLAINED_FRACTION = 0.5
_GROUP_SIZE_PER_KURTOSIS = 2.0
_MIN_GROUP_SIZE = 5  # A smaller bound does not justify a second fit.
_MIN_ADVANTAGE_NATS = 10.0


class ValidatedFit(Protocol):
    """The validation results of a fit; both are 0 if nothing was validated."""

    @property
    def constant_loss(self) -> float:
        """The mean validation loss of a constant."""

    @property
    def explained_loss(self) -> float:
        """How much of that the best candidate saves."""


class RobustFitPlan(NamedTuple):
    """The data and the minimum weight of a leaf or rule for the second fit."""

    clipped_data: FitData
    min_group_weight: float


def plan_robust_fit(data: FitData, first: ValidatedFit) -> RobustFitPlan | None:
    """Return None if the first fit explains much of y, or y has light tails."""
    if first.explained_loss >= _MAX_EXPLAINED_FRACTION * first.constant_loss:
        return None
    y, unique_samples = data.samples.targets.target_value, data.unique_samples
    low, high = compute_fences(
        y[unique_samples.first_indices], unique_samples.n_observations
    )
    # A y that is constant but for a few samples has no scale to clip to.
    low, high = np.where(low < high, [low, high], [[-np.inf], [np.inf]])
    clipped_data = data.clip_targets(low, high)
    clipped_y = clipped_data.samples.targets.target_value
    kurtosis = _compute_excess_kurtosis(clipped_y, data.observation_counts)
    group_size = min(
        int(_GROUP_SIZE_PER_KURTOSIS * kurtosis), data.n_observations // 10
    )
    if group_size >= _MIN_GROUP_SIZE:
        return RobustFitPlan(clipped_data, group_size * data.unit_weight * (1 - RTOL))
    if data.validation_samples is not None:
        y = np.vstack([y, data.validation_samples.targets.target_value])
    has_outliers = ((y < low) | (y > high)).any()
    return RobustFitPlan(clipped_data, 0.0) if has_outliers else None


def are_extremes_predictable(
    data: FitData, first: ValidatedFit, robust: ValidatedFit
) -> bool:
    """Tell whether the first fit explains significantly more than the robust one."""
    nat = 2 * first.constant_loss / data.n_observations
    # The noise in y alone gives an explained loss this standard deviation.
    chance = np.sqrt(2 * max(robust.explained_loss, 0.0) * nat)
    min_advantage = _MIN_ADVANTAGE_NATS * nat + 2 * chance
    return first.explained_loss - robust.explained_loss > min_advantage


def _compute_excess_kurtosis(y: np.ndarray, counts: np.ndarray) -> float:
    """Return the largest excess kurtosis of the outputs, and at least 0."""
    squares = (y - np.average(y, 0, counts)) ** 2
    variance = np.average(squares, 0, counts)
    standardized = squares[:, variance > 0] / variance[variance > 0]
    return float(np.max(counts @ standardized**2 / counts.sum() - 3, initial=0))
