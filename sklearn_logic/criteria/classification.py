"""Classification criteria."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from sklearn_logic._data.targets import Targets
from sklearn_logic._utils.jit import signed, unsigned
from sklearn_logic.criteria._custom import CompileRecipe, compile_mu
from sklearn_logic.criteria._kernels import (
    Ratio,
    VarianceKernel,
    bound_log_term,
    impurity_kernel,
)
from sklearn_logic.criteria.base import IMPURITY_ATOL, Criterion

# Bounds the memory of the entropy's lookup table when the sample weights are large.
_MAX_TABLE_SIZE_PER_SAMPLE = 4
_SHARED_TABLE_SIZE = 2**18


class Gini(Criterion):
    """The Gini impurity, ``1 - sum(p ** 2)``; ``criterion="gini"``."""

    def _make_kernel(
        self, targets: Targets, weight: np.ndarray | None
    ) -> VarianceKernel:
        return VarianceKernel(is_classification=True)


@impurity_kernel
class EntropyKernel(NamedTuple):
    """The entropy in bits, summed over outputs."""

    term_table: np.ndarray  # n * log2(n) if all weights are integers; otherwise empty.
    n_outputs: float

    def compute_term(self, total: float) -> float:
        table_idx = unsigned(signed(total))
        if table_idx < unsigned(len(self.term_table)):
            return self.term_table[table_idx]
        return total * np.log2(total) if total > 0 else 0.0

    def score_vector(self, weight: float, term_sum: float, totals: np.ndarray) -> Ratio:
        return term_sum - self.n_outputs * self.compute_term(weight), 1.0

    def score_scalar(self, weight: float, total: float) -> Ratio:
        term_sum = self.compute_term(total) + self.compute_term(weight - total)
        return term_sum - self.compute_term(weight), 1.0

    def bound_scalar_score(self, weight: float, total: float, mean: float) -> Ratio:
        if len(self.term_table):
            return self.score_scalar(weight, total)
        negative_bound = bound_log_term(weight, weight - total, 1 - mean)
        positive_bound = bound_log_term(weight, total, mean)
        return (negative_bound + positive_bound) / np.log(2), 1.0


class Entropy(Criterion):
    """The entropy in bits, ``-sum(p * log2(p))``; ``criterion="entropy"``."""

    def _make_kernel(
        self, targets: Targets, weight: np.ndarray | None
    ) -> EntropyKernel:
        term_table = np.empty(0)
        if weight is not None and (weight == np.rint(weight)).all():
            max_total = min(weight.sum(), _MAX_TABLE_SIZE_PER_SAMPLE * len(weight))
            is_small = max_total < _SHARED_TABLE_SIZE
            term_table = _get_shared_table() if is_small else _make_table(max_total + 1)
        return EntropyKernel(term_table, float(targets.n_outputs))

    def compute_gain_per_nat(self, impurity: np.ndarray, targets: Targets) -> float:
        return 1 / np.log(2)


def _make_table(size: float) -> np.ndarray:
    table = np.arange(float(size))
    table[1:] *= np.log2(table[1:])
    return table


@cache
def _get_shared_table() -> np.ndarray:
    return _make_table(_SHARED_TABLE_SIZE)


class GainRatio(Entropy):
    """C4.5's gain ratio; ``criterion="gain_ratio"``.

    The candidates are the split with the largest information gain for each feature.
    Among those with at least the average gain, the one with the largest ratio of gain
    to the entropy of its branch sizes is selected.
    """

    divides_by_split_entropy = True


@impurity_kernel
class MisclassificationKernel(NamedTuple):
    """The weight of the majority class, summed over outputs."""

    output_offsets: np.ndarray  # The index of each output's first total, and the end.

    def compute_term(self, total: float) -> float:
        return total

    def score_vector(self, weight: float, term_sum: float, totals: np.ndarray) -> Ratio:
        correct_weight, offsets = 0.0, self.output_offsets
        for output in range(len(offsets) - 1):
            max_total = 0.0
            for class_idx in range(offsets[output], offsets[output + 1]):
                total = totals[unsigned(class_idx)]
                max_total = total if total > max_total else max_total
            correct_weight += max_total
        return correct_weight, 1.0

    def score_scalar(self, weight: float, total: float) -> Ratio:
        return (total if 2 * total > weight else weight - total), 1.0

    def is_separable(self) -> bool:
        return False


class Misclassification(Criterion):
    """The error rate, ``1 - max(p)``; ``criterion="misclassification"``."""

    counts_errors = True

    def _make_kernel(
        self, targets: Targets, weight: np.ndarray | None
    ) -> MisclassificationKernel:
        return MisclassificationKernel(targets.output_offsets)


class Impurity(Criterion):
    """The impurity ``sum(p * mu(p))``, for a user-defined function ``mu``.

    Parameters
    ----------
    mu : callable
        The loss for a class of probability ``p``. It must be decreasing, non-negative
        and 0 at ``p = 1``. Numba compiles it, so it may use NumPy and ``math``.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_logic.criteria import Impurity
    >>> Impurity(lambda p: -np.log2(p)).impurity(np.array([0.5, 0.5]))
    1.0
    """

    def __init__(self, mu: Callable[[float], float]) -> None:
        self.mu = mu

    def impurity(self, answer: np.ndarray) -> float:
        return float(sum(proba * self.mu(proba) for proba in answer if proba > 0))

    def _get_compile_recipe(self) -> CompileRecipe:
        return compile_mu, (self.mu,)

    def _probe_impurity(self, targets: Targets) -> np.ndarray:
        losses = np.array([self.mu(proba) for proba in np.arange(1, 65) / 64], float)
        if not (
            np.isfinite(losses).all()
            and (np.diff(losses) <= IMPURITY_ATOL).all()
            and abs(losses[-1]) <= IMPURITY_ATOL < losses[0]
        ):
            raise ValueError(
                "mu must decrease, be finite above 0, and be 0 at 1. Got "
                f"mu={self.mu!r}, with mu(1/64)={losses[0]} and mu(1)={losses[-1]}."
            )
        return losses
