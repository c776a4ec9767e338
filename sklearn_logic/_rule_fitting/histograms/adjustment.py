"""Optimize each condition of a conjunction, given the others."""

import numpy as np

from sklearn_logic._rule_fitting.histograms.bins import Bins
from sklearn_logic._rule_fitting.histograms.scan import (
    exceeds,
    scan_feature,
)
from sklearn_logic._rule_fitting.histograms.workspace import (
    N_ADJUSTMENT_PASSES,
    BeamTask,
    BeamWorkspace,
    add_to_pool,
    count_conditions,
)
from sklearn_logic._utils.jit import inline, signed, subroutine, unsigned


@inline
def _apply_length_penalty(task: BeamTask, net_score: float, n_conditions: int) -> float:
    factor = n_conditions**task.length_penalty_exponent
    return min(net_score / factor, net_score * factor)


@subroutine
def adjust_rule(
    task: BeamTask, bins: Bins, workspace: BeamWorkspace, rule: np.ndarray
) -> float:
    """Replace or drop each condition given the others, and return the rule's score.

    ``workspace.n_failed`` ends with the number of conditions that each row fails.
    """
    layout, pool, n_failed = (
        task.layout,
        workspace.pool,
        workspace.n_failed[: task.n_rows],
    )
    n_slots = length = count_conditions(rule)
    penalty, score, n_unchanged = 0.0, -np.inf, 0
    for position in range(task.n_rows):
        n_failed[position] = 0
    for slot in range(n_slots):
        feature_idx, mask, row_bins = (
            pool[rule[slot]]["feature_idx"],
            workspace.pool_masks[rule[slot]],
            workspace.row_bins[slot],
        )
        penalty, start = (
            penalty + pool[rule[slot]]["penalty"],
            layout.offsets[feature_idx],
        )
        for position in range(task.n_rows):
            bin_idx = bins.get_bin(
                layout.offsets, signed(workspace.rows[position]), feature_idx
            )
            row_bins[position] = bin_idx - start
            n_failed[position] += not mask[unsigned(bin_idx - start)]
    for step in range(N_ADJUSTMENT_PASSES * n_slots):
        slot = step % n_slots
        if n_unchanged == n_slots:
            break
        n_unchanged, old_idx = n_unchanged + 1, rule[slot]
        if old_idx < 0:
            continue
        condition, other_penalty = (
            workspace.extensions[-1],
            penalty - pool[old_idx]["penalty"],
        )
        old_score, dropped_score = _scan_slot(task, workspace, slot, old_idx)
        score = _apply_length_penalty(task, old_score - penalty, length)
        new_score = _apply_length_penalty(
            task, condition["score"] - other_penalty - condition["penalty"], length
        )
        dropped_score = (
            _apply_length_penalty(task, dropped_score - other_penalty, length - 1)
            if length > 1
            else -np.inf
        )
        if dropped_score > -np.inf and not exceeds(
            max(score, new_score), dropped_score
        ):
            rule[slot], score, penalty, length = (
                -1,
                dropped_score,
                other_penalty,
                length - 1,
            )
        elif exceeds(new_score, score):
            rule[slot] = add_to_pool(
                layout, workspace, condition, workspace.is_included[0]
            )
            score, penalty = new_score, other_penalty + condition["penalty"]
        else:
            continue
        old_mask, new_mask = (
            workspace.pool_masks[old_idx],
            workspace.pool_masks[max(rule[slot], 0)],
        )
        n_unchanged, is_kept, row_bins = 1, rule[slot] >= 0, workspace.row_bins[slot]
        for position in range(task.n_rows):
            fails = is_kept & (not new_mask[row_bins[position]])
            n_failed[position] += np.int32(fails) - np.int32(
                not old_mask[row_bins[position]]
            )
    length = 0
    for slot in range(n_slots):
        rule[length] = rule[slot]
        length += rule[slot] >= 0
    rule[length] = -1
    return score


@inline
def _scan_slot(
    task: BeamTask, workspace: BeamWorkspace, slot: int, pool_idx: int
) -> tuple[float, float]:
    """Search one condition's feature on the rows that satisfy the other conditions.

    The best goes to the last of ``workspace.extensions``. Return the unpenalized scores
    of the rule with the present condition, and without it.
    """
    feature_idx, mask = (
        workspace.pool[pool_idx]["feature_idx"],
        workspace.pool_masks[pool_idx],
    )
    start, stop = task.layout.offsets[feature_idx : feature_idx + 2]
    histogram, row_bins = workspace.histograms[0, start:stop], workspace.row_bins[slot]
    positions, n_selected = workspace.row_bins[-1], 0
    for bin_idx in range(len(histogram)):
        histogram[bin_idx] = 0j
    for position in range(task.n_rows):
        positions[unsigned(n_selected)] = position
        n_selected += workspace.n_failed[position] + mask[row_bins[position]] == 1
    for position in positions[:n_selected]:
        histogram[row_bins[position]] += workspace.pairs[position]
    total, covered = 0j, 0j
    for bin_idx in range(len(histogram)):
        total += histogram[bin_idx]
        covered += histogram[bin_idx] if mask[bin_idx] else 0j
    scan_feature(
        task.layout,
        task.rules,
        task.quality,
        workspace.histograms[0],
        total,
        feature_idx,
        workspace.order,
        workspace.is_included[0],
        workspace.extensions[-1],
    )
    quality = task.quality
    return quality.score_coverage(covered.real, covered.imag), quality.score_coverage(
        total.real, total.imag
    )
