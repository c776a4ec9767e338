"""Propose clipped linear terms, which compete with the rules of a regressor."""

from math import floor, log10

import numpy as np

from sklearn_logic._rule_fitting.histograms.bins import MAX, MAX_BINS, MEAN, MIN
from sklearn_logic._rule_fitting.histograms.ramps import RAMP_DTYPE, find_ramps
from sklearn_logic._rule_fitting.objective import RuleObjective
from sklearn_logic._utils.tolerance import argsort_descending
from sklearn_logic.rules._predicates import LinearTerm

_N_PROPOSALS = 3
_KNOT_NATS = 1.5  # The selection penalty of a bound inside the range of the feature.
_BOUND_DIGITS = 2
_MAX_RANGE, _MIN_RANGE = 1e150, 1e-150  # So that a slope is finite.


def find_linear_terms(
    objective: RuleObjective, feature_idx: int | None = None
) -> list[tuple[LinearTerm, float]]:
    """Return terms that the gradient increases with, each with its selection penalty.

    They are the best of the best few features, or of ``feature_idx``.
    """
    binned, dataset = objective.binned, objective.coverage.dataset
    layout, is_allowed = (
        binned.layout,
        objective.coverage.is_number & (objective.condition_rules.directions >= 0),
    )
    if feature_idx is not None:
        is_allowed = is_allowed & (np.arange(dataset.n_features) == feature_idx)
    knot_penalty, ramps = (
        _KNOT_NATS * objective.scoring.nat,
        np.zeros(dataset.n_features, RAMP_DTYPE),
    )
    histogram, sums = np.zeros(len(layout.values), complex), np.empty((MAX_BINS + 1, 6))
    find_ramps(
        layout,
        binned.bins,
        objective.pairs[: dataset.n_samples],
        is_allowed,
        knot_penalty,
        histogram,
        sums,
        ramps,
    )
    terms = []
    for idx in argsort_descending(ramps["gain"])[:_N_PROPOSALS].tolist():
        low_bin, high_bin, gain, mean = ramps[idx].item()
        bins = binned.get_bin_range(idx)
        is_low_inner, is_high_inner = low_bin > bins.start, high_bin < bins.stop - 2
        low = float(layout.values[low_bin, MEAN if is_low_inner else MIN])
        high = float(layout.values[high_bin, MEAN if is_high_inner else MAX])
        if gain > -np.inf and _MIN_RANGE < high - low < _MAX_RANGE:
            decimals = _BOUND_DIGITS - floor(log10((high - low) * (1 + 1e-9)))
            low, high = (
                round(bound, decimals) if is_inner else bound
                for bound, is_inner in ((low, is_low_inner), (high, is_high_inner))
            )
            term = LinearTerm(
                idx, low, high, min(max(round(mean, decimals), low), high)
            )
            terms.append((term, knot_penalty * (is_low_inner + is_high_inner)))
    return terms
