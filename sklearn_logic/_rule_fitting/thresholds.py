"""Move the thresholds that were found between bins to their exact best values."""

from math import inf

import numpy as np

from sklearn_logic._data.thresholds import compute_threshold
from sklearn_logic._model.conditions import IntervalCondition
from sklearn_logic._rule_fitting.families.partial_rules import PartialRule
from sklearn_logic._rule_fitting.objective import RuleObjective
from sklearn_logic._utils.bitset import pop_lowest_bit
from sklearn_logic._utils.jit import kernel
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.rules._predicates import AtLeast


def refine_thresholds(objective: RuleObjective, predicate: AtLeast) -> AtLeast:
    """Optimize each threshold on a coarsely binned feature, on all samples."""
    conditions = list(predicate.conditions)
    for idx, condition in enumerate(conditions):
        is_threshold = isinstance(condition, IntervalCondition) and not (
            condition.is_empty or condition.is_unbounded
        )
        if is_threshold and objective.binned.is_coarse[condition.feature_idx]:
            others = (*conditions[:idx], *conditions[idx + 1 :])
            rule = PartialRule.from_conditions(
                objective, others, predicate.min_satisfied
            )
            conditions[idx] = _refine_condition(objective, rule, condition)  # type: ignore[arg-type]
    return predicate._replace(conditions=tuple(conditions))


def _refine_condition(
    objective: RuleObjective, rule: PartialRule, condition: IntervalCondition
) -> IntervalCondition:
    feature_idx, is_above = condition.feature_idx, condition.high == inf
    low, high = objective.binned.find_nearby_values(
        feature_idx, condition.low if is_above else condition.high
    )
    all_values, rows = (
        objective.coverage.get_feature_values(feature_idx),
        objective.coverage.index_buffer,
    )
    n_rows, below, above, missing, low_value, high_value = _divide_rows(
        rule.pivotal_bitset, all_values, objective.pairs, low, high, rows
    )
    rows = rows[:n_rows][all_values[rows[:n_rows]].argsort()]
    values = np.concatenate([[low_value], all_values[rows], [high_value]])
    left = np.concatenate([[below], objective.pairs[rows]]).cumsum()
    covered = left[-1] + above - left if is_above else left
    covered += missing * condition.missing
    if rule.covered_bitset is not None:
        covered += complex(*objective.sum_stats(rule.covered_bitset))
    scores = objective.score_sums(covered.real.copy(), covered.imag.copy())
    scores[~(values[:-1] < values[1:])] = -inf
    if (best_score := scores.max()) == -inf:
        return condition
    position = (scores >= best_score - RTOL * abs(best_score)).argmax()
    rounding = int(objective.coverage.dataset.rounding_modes[feature_idx])
    threshold = compute_threshold(values[position], values[position + 1], rounding)
    return (
        condition._replace(low=threshold)
        if is_above
        else condition._replace(high=threshold)
    )


@kernel
def _divide_rows(
    bitset: np.ndarray,
    values: np.ndarray,
    pairs: np.ndarray,
    low: float,
    high: float,
    out: np.ndarray,
) -> tuple[int, complex, complex, complex, float, float]:
    """List in ``out`` the samples of a bitset with values from ``low`` to ``high``.

    Return their number; the summed pairs of lower, higher and missing values; and the
    nearest value outside each end, or NaN.
    """
    n_inside, below, above, missing, max_below, min_above = 0, 0j, 0j, 0j, -inf, inf
    for word_idx in range(len(bitset)):
        word = bitset[word_idx]
        while word:
            sample_idx, word = pop_lowest_bit(word, word_idx)
            value, pair = values[sample_idx], pairs[sample_idx]
            is_below, is_above = value < low, value > high
            # Branch-free, since the comparisons are unpredictable.
            below += complex(pair.real * is_below, pair.imag * is_below)
            above += complex(pair.real * is_above, pair.imag * is_above)
            max_below = max(max_below, value if is_below else -inf)
            min_above = min(min_above, value if is_above else inf)
            if np.isnan(value):
                missing += pair
            else:
                out[n_inside] = sample_idx
                n_inside += not (is_below | is_above)
    max_below = max_below if max_below > -inf else np.nan
    return (
        n_inside,
        below,
        above,
        missing,
        max_below,
        min_above if min_above < inf else np.nan,
    )
