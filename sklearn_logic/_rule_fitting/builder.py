"""Convert a fitted ensemble to a RuleSet."""

from dataclasses import replace

import numpy as np

from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._model.decision import Decision
from sklearn_logic._model.target_stats import TargetStats, expand_targets
from sklearn_logic._rule_fitting.constraints import ConfusionCounter
from sklearn_logic._rule_fitting.ensembles import RuleEnsemble
from sklearn_logic._utils.bitset import unpack_bits
from sklearn_logic.rules.model import Rule, RuleSet


def build_rule_set(
    ensemble: RuleEnsemble,
    voting: str,
    decision: Decision,
    validation_weight: np.ndarray | None = None,
    *,
    drops_unused_rules: bool,
) -> RuleSet:
    """Return the rules of a finalized ensemble, with their coverage statistics."""
    coverage, weight = ensemble.coverage, ensemble.sample_weight
    uncovered_weight = weight.copy()
    # For its counts, a numeric target is one class.
    classes = coverage.y if coverage.is_classification else np.zeros(len(weight), int)
    rules = []
    for rule_idx, rule in enumerate(ensemble.rules):
        if drops_unused_rules and not ensemble.votes[rule_idx].any():
            continue
        bitset = rule.bitset & ensemble.get_reachable_bitset(rule_idx)
        is_covered = unpack_bits(bitset, coverage.n_samples)
        uncovered_weight[is_covered] = 0
        label, validation_error = rule.label if coverage.is_classification else 0, None
        is_positive = classes == label
        if (
            validation_weight is not None
            and (covered := validation_weight * is_covered).any()
        ):
            errors = (
                ~is_positive if coverage.is_classification else ensemble.sample_losses
            )
            validation_error = float(np.average(errors, weights=covered))
        p, n, P, N = ConfusionCounter(coverage, is_positive, weight).count_covered(
            bitset
        )
        rules.append(
            Rule(
                predicate=rule.predicate,
                label=label,
                votes=tuple(ensemble.votes[rule_idx].tolist()),
                n_rows=int(np.count_nonzero(weight[is_covered])),
                p=p,
                n=n,
                P=P,
                N=N,
                control_risk=validation_error,
            )
        )

    def sum_by_class(values: np.ndarray) -> tuple[float, ...]:
        return tuple(np.bincount(classes, values, ensemble.votes.shape[1]).tolist())

    rule_set = RuleSet(
        tuple(rules),
        voting,
        default=tuple(ensemble.default.tolist()),
        class_weights=sum_by_class(weight),
        uncovered_class_weights=sum_by_class(uncovered_weight),
        n_samples=int(np.count_nonzero(weight)),
        n_uncovered=int(np.count_nonzero(uncovered_weight)),
        observed=TargetStats(np.empty(0), np.empty(0)),
        decision=decision,
    )
    samples = coverage.samples
    samples = samples.select(weight[: len(samples.weight)] / samples.weight)
    return replace(rule_set, observed=_observe_groups(rule_set, samples))


def _observe_groups(rule_set: RuleSet, samples: LabeledSamples) -> TargetStats:
    rows, y = samples.sample_indices, expand_targets(samples.targets)
    predictions = rule_set.predict_values(samples.matrix)[rows]
    masks = (mask[rows] for mask in rule_set.iter_group_masks(samples.matrix))
    stats = TargetStats.from_masks(masks, samples.frequency_weight, y, predictions)
    return stats._replace(variance=None) if samples.targets.is_classification else stats
