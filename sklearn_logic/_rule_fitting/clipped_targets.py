"""Induce rules for a clipped y, and return them to the true one."""

from dataclasses import replace

import numpy as np

from sklearn_logic._model_selection.heavy_tails import RobustFitPlan
from sklearn_logic._rule_fitting.ensembles import RuleEnsemble
from sklearn_logic._rule_fitting.ensembles.additive import RegressionEnsemble
from sklearn_logic._rule_fitting.induction import Inducer

# A slope within this many standard errors of 0 is dropped. One outlier gives about 1.
_MIN_T_STATISTIC = 1.5


def make_robust_inducer(inducer: Inducer, plan: RobustFitPlan) -> Inducer:
    """Return an inducer for the clipped y, which proposes no rule for a few samples."""
    learner, data = inducer.learner, plan.clipped_data
    subsets = filter(None, [data.samples, data.validation_samples])
    y = np.concatenate([subset.targets.y[:, 0] for subset in subsets])
    # The noise in the summed residuals of a group of the minimum size.
    l1_penalty = max(
        np.sqrt(plan.min_group_weight / data.unit_weight), learner.scoring.l1_penalty
    )
    scoring = learner.scoring._replace(l1_penalty=float(l1_penalty))
    return replace(
        inducer,
        learner=replace(
            learner, coverage=learner.coverage.replace_targets(y), scoring=scoring
        ),
    )


def restore_targets(ensemble: RuleEnsemble, y: np.ndarray) -> RuleEnsemble:
    """Keep the rules, and add to their weights what clipping removed from ``y``.

    One outlier would dominate a rule. So the excess is fitted by only a constant and a
    multiple of the prediction, which keeps the mean prediction unbiased.
    """
    assert isinstance(ensemble, RegressionEnsemble)
    clipped_y, weight = ensemble.coverage.y, ensemble.sample_weight
    excess, predictions = y - clipped_y, clipped_y - ensemble.residuals
    mean_excess = np.average(excess, weights=weight)
    centered = predictions - np.average(predictions, weights=weight)
    products, slope = centered * (excess - mean_excess), 0.0
    if ensemble.rules and (covariance := weight @ products) > 0:
        noise = _MIN_T_STATISTIC**2 * ensemble.unit_weight * (weight @ products**2)
        slope = max(covariance - noise / covariance, 0) / (weight @ centered**2)
    coverage = ensemble.coverage.replace_targets(
        clipped_y + mean_excess + slope * centered
    )
    return RegressionEnsemble(coverage, weight, ensemble.unit_weight).add_rules(
        ensemble.rules
    )
