"""The compiled beam search for conjunctions."""

import numpy as np

from sklearn_logic._rule_fitting.histograms.adjustment import adjust_rule
from sklearn_logic._rule_fitting.histograms.bins import Bins
from sklearn_logic._rule_fitting.histograms.scan import (
    exceeds,
    scan_feature,
)
from sklearn_logic._rule_fitting.histograms.workspace import (
    BeamTask,
    BeamWorkspace,
    add_to_pool,
    copy_rule,
    count_conditions,
)
from sklearn_logic._utils.jit import inline, kernel, signed, subroutine, unsigned


@kernel
def run_beam_search(
    task: BeamTask,
    bins: Bins,
    workspace: BeamWorkspace,
    results: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Extend the rule in ``results[0]``, which may be empty, while that improves it.

    ``results`` (n_results, max_conditions + 1) receives the best rules, and ``scores``,
    which starts at -inf, their scores in descending order. The thresholds of the first
    and of the best rule are adjusted to each other.
    """
    members, width = workspace.members, len(workspace.members) // 2
    root, root_rule = members[0], workspace.member_rules[0]
    copy_rule(results[0], root_rule)
    root["score"] = adjust_rule(task, bins, workspace, root_rule)
    length, best_score = count_conditions(root_rule), root["score"]
    _insert_result(root_rule, best_score, results, scores)
    if length >= task.max_conditions:
        return
    _load_root(task, bins, workspace)
    first_parent, n_parents = 0, 1
    while n_parents and length < task.max_conditions:
        length, first_child = length + 1, width - first_parent
        n_children = _select_extensions(
            task, workspace, first_parent, n_parents, length
        )
        for child_idx in range(first_child, first_child + n_children):
            child, rule = members[child_idx], workspace.member_rules[child_idx]
            copy_rule(workspace.member_rules[child["parent"]], rule)
            is_included = workspace.is_included[child["parent"]]
            rule[length - 1] = add_to_pool(
                task.layout, workspace, workspace.extensions[child_idx], is_included
            )
            rule[length] = -1
            _insert_result(rule, child["score"], results, scores)
        if not n_children or not exceeds(members[first_child]["score"], best_score):
            break
        best_score = members[first_child]["score"]
        for child_idx in range(
            first_child, first_child + n_children * (length < task.max_conditions)
        ):
            _load_child(task, bins, workspace, child_idx, length)
        first_parent, n_parents = first_child, n_children
    if scores[0] > -np.inf and results[0, 1] >= 0:
        scores[0] = adjust_rule(task, bins, workspace, results[0])


@subroutine
def _insert_result(
    rule: np.ndarray, score: float, results: np.ndarray, scores: np.ndarray
) -> None:
    position = len(scores)
    while position and exceeds(score, scores[position - 1]):
        position -= 1
        if position + 1 < len(scores):
            scores[position + 1] = scores[position]
            copy_rule(results[position], results[position + 1])
    if position < len(scores):
        scores[position] = score
        copy_rule(rule, results[position])


@inline
def _select_extensions(
    task: BeamTask,
    workspace: BeamWorkspace,
    first_parent: int,
    n_parents: int,
    length: int,
) -> int:
    """Fill the other half of the members with the best extensions; count those."""
    members, extensions = workspace.members, workspace.extensions
    width, n_children, condition = len(members) // 2, 0, workspace.extensions[-1]
    first, factor = width - first_parent, length**task.length_penalty_exponent
    for parent_idx in range(first_parent, first_parent + n_parents):
        parent = members[parent_idx]
        histogram, is_included = (
            workspace.histograms[parent_idx],
            workspace.is_included[parent_idx],
        )
        for feature_idx in range(len(task.layout.n_values)):
            scan_feature(
                task.layout,
                task.rules,
                task.quality,
                histogram,
                parent["total"],
                feature_idx,
                workspace.order,
                is_included,
                condition,
            )
            penalty = parent["penalty"] + condition["penalty"]
            score = min(
                (condition["score"] - penalty) / factor,
                (condition["score"] - penalty) * factor,
            )
            position = n_children
            while position and exceeds(score, members[first + position - 1]["score"]):
                position -= 1
            # An equal score is nearly always the same rule, reached in another order.
            is_repeat = position and not exceeds(
                members[first + position - 1]["score"], score
            )
            if score == -np.inf or position == width or is_repeat:
                continue
            n_children = min(n_children + 1, width)
            for idx in range(first + n_children - 1, first + position, -1):
                members[idx], extensions[idx] = members[idx - 1], extensions[idx - 1]
            child, extensions[first + position] = members[first + position], condition
            child["score"], child["penalty"], child["parent"] = (
                score,
                penalty,
                parent_idx,
            )
    return n_children


@subroutine
def _build_histogram(
    offsets: np.ndarray,
    bins: Bins,
    rows: np.ndarray,
    pairs: np.ndarray,
    positions: np.ndarray,
    histogram: np.ndarray,
) -> complex:
    """Sum the ``pairs`` at ``positions`` by bin, and return their total."""
    total = 0j
    for bin_idx in range(len(histogram)):
        histogram[bin_idx] = 0j
    for position in positions:
        total += pairs[position]
        bins.add_sample(signed(rows[position]), pairs[position], histogram)
    bins.add_omitted_values(offsets, total, histogram)
    return total


@inline
def _load_root(task: BeamTask, bins: Bins, workspace: BeamWorkspace) -> None:
    """Find the rows and the histogram of member 0, just after `adjust_rule`."""
    root, rule, positions = (
        workspace.members[0],
        workspace.member_rules[0],
        workspace.member_rows[0],
    )
    n_rows, root["penalty"] = 0, 0.0
    for position in range(task.n_rows):
        positions[unsigned(n_rows)] = position
        n_rows += workspace.n_failed[position] == 0
    for i in range(count_conditions(rule)):
        root["penalty"] += workspace.pool[rule[i]]["penalty"]
    root["n_rows"] = n_rows
    root["total"] = _build_histogram(
        task.layout.offsets,
        bins,
        workspace.rows,
        workspace.pairs,
        positions[:n_rows],
        workspace.histograms[0],
    )


@inline
def _load_child(
    task: BeamTask, bins: Bins, workspace: BeamWorkspace, child_idx: int, length: int
) -> None:
    """Filter the parent's rows, and sum those kept or, if fewer, those dropped."""
    child, offsets = workspace.members[child_idx], task.layout.offsets
    parent_idx, pool_idx = (
        child["parent"],
        workspace.member_rules[child_idx, length - 1],
    )
    feature_idx, mask = (
        workspace.pool[pool_idx]["feature_idx"],
        workspace.pool_masks[pool_idx],
    )
    kept, dropped = workspace.member_rows[child_idx], workspace.row_bins[-1]
    n_kept, n_dropped, start = 0, 0, offsets[feature_idx]
    for position in workspace.member_rows[
        parent_idx, : workspace.members[parent_idx]["n_rows"]
    ]:
        bin_idx = bins.get_bin(offsets, signed(workspace.rows[position]), feature_idx)
        is_kept = mask[unsigned(bin_idx - start)]
        kept[unsigned(n_kept)] = dropped[unsigned(n_dropped)] = position
        n_kept, n_dropped = n_kept + is_kept, n_dropped + (not is_kept)
    histogram, child["n_rows"] = workspace.histograms[child_idx], n_kept
    summed = kept[:n_kept] if n_kept <= n_dropped else dropped[:n_dropped]
    child["total"] = _build_histogram(
        offsets, bins, workspace.rows, workspace.pairs, summed, histogram
    )
    if n_kept > n_dropped:
        child["total"] = workspace.members[parent_idx]["total"] - child["total"]
        parent_histogram = workspace.histograms[parent_idx]
        for bin_idx in range(len(histogram)):
            histogram[bin_idx] = parent_histogram[bin_idx] - histogram[bin_idx]
