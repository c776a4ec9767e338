"""Turn class probabilities into a decision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sklearn_logic._utils.tolerance import SCORE_DECIMALS

_MARGIN = 0.01


@dataclass(frozen=True)
class Decision:
    """How a classifier chooses a class. Every prediction and every export uses it.

    Attributes
    ----------
    costs : tuple of tuples of float, or None
        The cost of each true class (row) and predicted class (column). The class of
        least expected cost is chosen or, if None, the most probable one. The first
        class wins a tie.
    threshold : tuple of (int, float), or None
        Instead of costs: the index of one of two classes, and the probability from
        which it is chosen.
    """

    costs: tuple[tuple[float, ...], ...] | None = None
    threshold: tuple[int, float] | None = None

    @property
    def is_most_probable(self) -> bool:
        """Whether the most probable class is chosen."""
        return self.costs is None and self.threshold is None

    @cached_property
    def regrets(self) -> np.ndarray | None:
        """The costs above the least of their row, scaled to [0, 1]; or None."""
        if self.costs is None:
            return None
        costs = np.array(self.costs) / 2  # So that no difference overflows.
        regrets = costs - costs.min(axis=1, keepdims=True)
        return regrets / (regrets.max() or 1)

    def select_class(self, proba: np.ndarray) -> np.ndarray:
        """Return the index of the class to predict, along the last axis."""
        if self.threshold is not None:
            class_idx, min_proba = self.threshold
            return np.where(
                proba[..., class_idx] >= min_proba, class_idx, 1 - class_idx
            )
        if self.regrets is None:
            return proba.argmax(axis=-1)
        return (proba @ self.regrets).round(SCORE_DECIMALS).argmin(axis=-1)

    def compute_risk(self, proba: np.ndarray) -> np.ndarray:
        """Return the expected regret of the decision; without costs, its error rate."""
        if self.regrets is None:
            return 1 - proba.max(axis=-1)
        return (proba @ self.regrets).min(axis=-1)

    @property
    def mean_regret(self) -> float:
        """The geometric mean of the positive regrets; 1 without costs."""
        if self.regrets is None or not self.regrets.any():
            return 1.0
        return float(np.exp(np.log(self.regrets[self.regrets > 0]).mean()))


def favor_observed_class(proba: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Move each row of ``proba`` toward ``observed`` until an observed class leads.

    Both have shape (n_leaves, n_classes), and rows that sum to 1. A row whose most
    probable class was observed is returned unchanged.
    """
    is_observed = observed > 0
    max_unobserved_proba = np.where(is_observed, 0.0, proba).max(axis=1, keepdims=True)
    deficit = max_unobserved_proba - proba
    is_contradicted = np.where(is_observed, deficit, np.inf).min(axis=1) >= 0
    # Class k leads by the margin at step t if t * observed - (1 - t) * deficit does.
    deficit = deficit[is_contradicted].clip(0)
    observed_proba = observed[is_contradicted]
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = np.where(
            observed_proba > 0, (deficit + _MARGIN) / (deficit + observed_proba), 1.0
        )
    step = steps.min(axis=1, keepdims=True).clip(max=1)
    proba = proba.copy()
    proba[is_contradicted] += step * (observed_proba - proba[is_contradicted])
    return proba
