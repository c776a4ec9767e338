"""Fold a threshold, a calibration or a target transform into a model."""

from copy import copy
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from sklearn_logic._model.decision import Decision
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._utils.sklearn_compat import get_tuned_pos_label
from sklearn_logic.estimators._base import BaseModel
from sklearn_logic.rules.model import RuleSet
from sklearn_logic.tree.structure import Tree

_AFFINE_RTOL = 1e-9
_DERIVATIVE_STEP = 1e-6


def fold_threshold(
    wrapper: FixedThresholdClassifier | TunedThresholdClassifierCV, estimator: BaseModel
) -> BaseModel:
    """Return a copy that predicts the positive class from the wrapper's threshold."""
    if isinstance(wrapper, FixedThresholdClassifier):
        pos_label = wrapper.pos_label
        threshold = 0.5 if wrapper.threshold == "auto" else wrapper.threshold
    else:
        pos_label, threshold = get_tuned_pos_label(wrapper), wrapper.best_threshold_
    labels = estimator.classes_.tolist()
    decision = Decision(
        threshold=(
            1 if pos_label is None else labels.index(pos_label),
            float(threshold),
        )
    )
    if hasattr(estimator, "tree_"):
        return estimator._copy_with(tree_=replace(estimator.tree_, decision=decision))
    return estimator._copy_with(
        rule_set_=_replace_decision(estimator.rule_set_, decision)
    )


def _replace_decision(rule_set: RuleSet, decision: Decision) -> RuleSet:
    """Set the decision between two classes, which also labels the rules of a list."""
    rules = list(rule_set.rules)
    for rule_idx, rule in enumerate(rules if rule_set.voting_scheme.is_ordered else ()):
        if decision.select_class(np.array(rule.votes)) != rule.label:
            error = None if rule.control_risk is None else 1 - rule.control_risk
            rules[rule_idx] = replace(
                rule,
                label=1 - rule.label,
                p=rule.n,
                n=rule.p,
                P=rule.N,
                N=rule.P,
                control_risk=error,
            )
    return replace(rule_set, rules=tuple(rules), decision=decision)


class _IdentityClassifier(ClassifierMixin, BaseEstimator):
    """Passes given probabilities to scikit-learn's calibrators."""

    def __init__(self, classes: np.ndarray) -> None:
        self.classes = self.classes_ = classes

    def predict_proba(self, proba: np.ndarray) -> np.ndarray:
        return proba


def fold_calibration(
    wrapper: CalibratedClassifierCV, estimator: BaseModel
) -> BaseModel:
    """Return a copy of a tree with the calibrated probabilities at its nodes."""
    if not hasattr(estimator, "tree_") or estimator.tree_.branch_fractions is not None:
        raise ValueError(
            "A calibration can be exported only around a tree with missing='learn', "
            f"where each sample has one leaf. Got {estimator!r}."
        )
    calibrated = copy(wrapper.calibrated_classifiers_[0])
    calibrated.estimator = _IdentityClassifier(estimator.classes_)
    proba = calibrated.predict_proba(estimator.tree_.answer.copy())
    tree = replace(
        estimator.tree_, answer=proba, decision=Decision(), control_risk=None
    )
    # The wrapper may have fitted the tree to the indices of the classes.
    folded = estimator._copy_with(tree_=tree, classes_=wrapper.classes_)
    return folded.set_params(class_weight=None, cost_matrix=None)


def fold_target_transform(
    wrapper: TransformedTargetRegressor, estimator: BaseModel
) -> BaseModel:
    """Return a copy of a regressor that predicts in the units of the raw target."""
    if hasattr(estimator, "rule_set_"):
        rule_set = _transform_rule_set(wrapper, estimator.rule_set_)
        return estimator._copy_with(rule_set_=rule_set, pruning_path_=None)
    return estimator._copy_with(
        tree_=_transform_tree(wrapper, estimator.tree_), pruning_path_=None
    )


def _transform_rule_set(
    wrapper: TransformedTargetRegressor, rule_set: RuleSet
) -> RuleSet:
    observed = rule_set.observed
    spread = (
        np.ones((1, 1))
        if observed.variance is None
        else np.sqrt(observed.variance[-1:])
    )
    affine = _find_affine_map(
        wrapper, observed.mean[-1:], np.where(spread > 0, spread, 1.0)
    )
    if affine is None:
        raise ValueError(
            f"The target transform {wrapper.transformer_!r} is not affine, so the "
            "rules do not add up in the units of the raw target. Export its regressor_ "
            "instead."
        )
    slope, offset = (value.item() for value in affine)
    return replace(
        rule_set,
        rules=tuple(
            replace(rule, votes=(slope * rule.weight,), control_risk=None)
            for rule in rule_set.rules
        ),
        default=(slope * rule_set.default[0] + offset,),
        observed=_map_stats(observed, *affine),
    )


def _transform_tree(wrapper: TransformedTargetRegressor, tree: Tree) -> Tree:
    invert = wrapper.transformer_.inverse_transform
    assert tree.variance is not None
    center, spread = (
        tree.answer[:1],
        np.sqrt(tree.variance[:1]) + np.ptp(tree.answer, axis=0),
    )
    step = _DERIVATIVE_STEP * np.where(spread > 0, spread, 1.0)
    answer = np.asarray(invert(tree.answer.copy()), float)
    if affine := _find_affine_map(wrapper, center, step / _DERIVATIVE_STEP):
        slope, offset = affine
        stats = _map_stats(tree.observed, slope, offset)
        if formulas := tree.formulas:
            formulas = formulas._replace(
                intercepts=slope * formulas.intercepts + offset,
                slopes=slope * formulas.slopes,
                bounds=np.sort(slope * formulas.bounds + offset),
            )
        tree = replace(tree, formulas=formulas)
    elif tree.formulas or tree.branch_fractions is not None:
        raise ValueError(
            f"The target transform {wrapper.transformer_!r} is not affine, so it can "
            "be exported only around a tree with constant leaves and missing='learn'."
        )
    else:  # The mean of the raw targets was not recorded.
        slope = (np.asarray(invert(tree.answer + step)) - answer) / step
        stats = TargetStats(tree.evidence, np.full(answer.shape, np.nan))
    mean = np.asarray(invert(tree.mean.copy()), float)
    return replace(
        tree,
        answer=answer,
        mean=mean,
        variance=slope**2 * tree.variance,
        target_stats=stats,
        control_risk=None,
    )


def _map_stats(
    stats: TargetStats, slope: np.ndarray, offset: np.ndarray
) -> TargetStats:
    return TargetStats(
        stats.weight,
        slope * stats.mean + offset,
        None if stats.variance is None else slope**2 * stats.variance,
        None if stats.predicted is None else slope * stats.predicted + offset,
    )


def _find_affine_map(
    wrapper: TransformedTargetRegressor, center: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return each slope and offset of the inverse transform, if it is affine."""
    points = center + spread * np.linspace(-2, 2, 9)[:, None]
    with np.errstate(all="ignore"):
        values = np.asarray(
            wrapper.transformer_.inverse_transform(points.copy()), float
        )
        slope = (values[-1] - values[0]) / (points[-1] - points[0])
        offset = values[0] - slope * points[0]
        tolerance = _AFFINE_RTOL * np.ptp(values, axis=0) + 1e-14 * abs(values)
        is_affine = (abs(slope * points + offset - values) <= tolerance).all()
    return (slope, offset) if is_affine else None
