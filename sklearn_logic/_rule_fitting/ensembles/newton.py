"""Fit the coefficients of one output, by Newton's method with a reused hessian."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from sklearn_logic._rule_fitting.ensembles.columns import Column, Columns, sum_column
from sklearn_logic._rule_fitting.ensembles.losses import Loss

# In units of one observation's weight, for scores over Loss.score_scale.
L1_PENALTY, L2_PENALTY = 1.0, 0.4
_DAMPING = 1e-9  # Of the diagonal, so that dependent columns have an inverse.
# Fractions of the squared norm of a column that the other columns do not explain.
_MIN_UNEXPLAINED, _NEAR_DUPLICATE = 1e-7, 0.1
_MAX_STEP = 2.5  # Newton steps overshoot where the probabilities are near 0 or 1.
# After every other step, the Gram matrix is renewed if its diagonal changed this much.
_MAX_HESSIAN_RATIO = 1.6


class OutputModel(NamedTuple):
    """An intercept and the weighted columns of one output of a `Loss`. Immutable.

    Attributes
    ----------
    columns : Columns
        The intercept's, and then one for each rule.
    coefficients, signs : ndarray of shape (n_columns,)
        Their values, and the sign that each must have; 0 for the intercept.
    l1_penalties, l2_penalties : ndarray of shape (n_columns,)
        The penalties on each.
    hessian : ndarray of shape (n_samples,)
        The hessians of the samples, at these or at similar scores.
    gram : ndarray of shape (n_columns, n_columns)
        The products of the columns, weighted by ``hessian``.
    inverse : ndarray of shape (n_columns, n_columns)
        The inverse of ``gram`` with the L2 penalties.
    """

    columns: Columns
    coefficients: np.ndarray
    signs: np.ndarray
    l1_penalties: np.ndarray
    l2_penalties: np.ndarray
    hessian: np.ndarray
    gram: np.ndarray
    inverse: np.ndarray

    @classmethod
    def from_intercept(
        cls, all_samples: np.ndarray, intercept: float, hessian: np.ndarray
    ) -> OutputModel:
        """Return the model of no rule, given the bitset of all samples."""
        gram, zeros = np.full((1, 1), hessian.sum()), np.zeros(1)
        return cls(
            Columns(all_samples[None], {}),
            np.array([intercept]),
            zeros,
            zeros,
            zeros,
            hessian,
            gram,
            1 / gram,
        )

    def append(
        self, column: Column, sign: int, l1_penalty: float, l2_penalty: float
    ) -> OutputModel:
        """Add a column with coefficient 0."""
        size = len(self.signs) + 1
        gram = np.empty((size, size))
        gram[:-1, :-1] = self.gram
        gram[-1] = gram[:, -1] = self.columns.compute_gram_row(column, self.hessian)
        vectors = np.empty((4, size))
        vectors[:, :-1] = (
            self.coefficients,
            self.signs,
            self.l1_penalties,
            self.l2_penalties,
        )
        vectors[:, -1] = 0.0, sign, l1_penalty, l2_penalty
        coefficients, signs, l1_penalties, l2_penalties = vectors
        inverse = _invert(gram, l2_penalties)
        return OutputModel(
            self.columns.append(column),
            coefficients,
            signs,
            l1_penalties,
            l2_penalties,
            self.hessian,
            gram,
            inverse,
        )

    def take(self, indices: np.ndarray) -> OutputModel:
        """Select and reorder the columns."""
        gram, l2_penalties = (
            self.gram.take(indices, 0).take(indices, 1),
            self.l2_penalties[indices],
        )
        is_permutation = len(gram) == len(self.gram)
        return OutputModel(
            self.columns.take(indices),
            self.coefficients[indices],
            self.signs[indices],
            self.l1_penalties[indices],
            l2_penalties,
            self.hessian,
            gram,
            self.inverse.take(indices, 0).take(indices, 1)
            if is_permutation
            else _invert(gram, l2_penalties),
        )

    def compute_saliencies(self, score_scale: float) -> np.ndarray:
        """Estimate the nats lost if each rule goes, and the others are fitted again."""
        return ((self.coefficients / score_scale) ** 2 / (2 * self.inverse.diagonal()))[
            1:
        ]

    def compute_removal_step(self, column_idx: int, is_quadratic: bool) -> np.ndarray:
        """Return the step that zeroes a coefficient at least loss, to second order."""
        row, coefficient = self.inverse[column_idx], self.coefficients[column_idx]
        step = row * (-coefficient / row[column_idx])
        step[column_idx] = 0.0
        if not is_quadratic:
            step = _limit_step(step)
        changes_sign = (self.coefficients + step) * self.signs < 0
        changes_sign[column_idx] = True
        return np.where(changes_sign, -self.coefficients, step)

    def estimate_gain(
        self,
        column: Column,
        sign: int,
        penalties: tuple[float, float],
        derivatives: tuple[np.ndarray, np.ndarray],
    ) -> float:
        """Estimate the nats that a new column gains once all are fitted again.

        Of a near duplicate, only the part that the other columns cannot express counts.
        It would otherwise gain by sharing their penalties. ``penalties`` are its L1 and
        L2 penalty, and ``derivatives`` those of `Loss.compute_derivatives`.
        """
        (l1_penalty, l2_penalty), (gradient, hessian) = penalties, derivatives
        row = self.columns.compute_gram_row(column, self.hessian)
        projection = _solve_damped(self.gram, 0.0, row[:-1])
        unexplained = 1 - row[:-1] @ projection / (row[-1] or np.inf)
        slope = sum_column(column, gradient)
        if unexplained < _NEAR_DUPLICATE:
            slope -= projection @ self.columns.multiply_vector(gradient)
        if unexplained < _MIN_UNEXPLAINED or sign * slope <= l1_penalty:
            return 0.0
        # Only the hessians of indicators can have changed.
        diagonal = row[-1] if hessian is self.hessian else sum_column(column, hessian)
        return (sign * slope - l1_penalty) ** 2 / (
            2 * (unexplained * diagonal + l2_penalty)
        )


def fit_output(
    model: OutputModel,
    loss: Loss,
    output_idx: int,
    weight: np.ndarray,
    tolerance: float,
    max_iter: int,
) -> tuple[OutputModel, Loss]:
    """Take steps until one would gain less than ``tolerance``, in weighted nats."""
    for iteration in range(max_iter):
        gradient, hessian = loss.compute_derivatives(output_idx, weight)
        if iteration % 2 and not loss.is_quadratic:
            model = _update_hessian(model, hessian)
        coefficients = model.coefficients / loss.score_scale
        slopes = model.columns.multiply_vector(gradient)
        slopes -= model.signs * model.l1_penalties + model.l2_penalties * coefficients
        step = _solve_with_signs(model, coefficients, slopes)
        if step @ slopes < 2 * tolerance:
            break
        if not loss.is_quadratic:
            step = _limit_step(step)
        step *= loss.score_scale
        loss = loss.replace_scores(
            output_idx, model.columns.add_combination(step, loss.scores[output_idx])
        )
        model = model._replace(coefficients=model.coefficients + step)
    return model, loss


def _limit_step(step: np.ndarray) -> np.ndarray:
    return step * (_MAX_STEP / max(float(abs(step).max()), _MAX_STEP))


def _solve_damped(
    gram: np.ndarray, l2_penalties: np.ndarray | float, right_side: np.ndarray
) -> np.ndarray:
    matrix, diagonal = gram.copy(), gram.diagonal()
    matrix.ravel()[:: len(gram) + 1] += l2_penalties + _DAMPING * (
        diagonal + _DAMPING * diagonal[0]
    )
    return lapack.dgesv(matrix, right_side)[
        2
    ]  # It has less overhead than linalg.solve.


def _invert(gram: np.ndarray, l2_penalties: np.ndarray) -> np.ndarray:
    return _solve_damped(gram, l2_penalties, np.eye(len(gram)))


def _update_hessian(model: OutputModel, hessian: np.ndarray) -> OutputModel:
    """Compute the Gram matrix again, unless its diagonal has hardly changed."""
    new, old = model.columns.multiply_vector(hessian), model.gram.diagonal()
    if (
        np.maximum(new, old)
        <= _MAX_HESSIAN_RATIO * np.minimum(new, old) + model.l2_penalties / 4
    ).all():
        return model
    gram = model.columns.compute_gram_matrix(hessian)
    return model._replace(
        hessian=hessian, gram=gram, inverse=_invert(gram, model.l2_penalties)
    )


def _solve_with_signs(
    model: OutputModel, coefficients: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """Return the Newton step, in which a coefficient stops at 0 rather than cross."""
    free_step = step = model.inverse @ slopes
    is_held = np.zeros(len(step), bool)
    while (margins := (coefficients + step) * model.signs).min() < 0:
        is_held[margins.argmin()] = True
        block = model.inverse[is_held]
        multipliers = np.linalg.solve(
            block[:, is_held], (coefficients + free_step)[is_held]
        )
        step = free_step - multipliers @ block
        step[is_held] = -coefficients[is_held]
    return step
