"""Rollout search, after LicketySPLIT (Babbar et al. 2025) and DPDT (Kohler et al.)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sklearn_logic._growth.builder import TreeBuilder
from sklearn_logic._growth.node_table import NodeTable
from sklearn_logic._model.decision import Decision
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._tree_fitting.grower import TreeGrower
from sklearn_logic._tree_fitting.objective import compute_error_decrease
from sklearn_logic._tree_fitting.rollout.candidates import (
    Candidates,
    list_all_splits,
    raise_subtree_splits,
    rank_features,
)
from sklearn_logic._tree_fitting.rollout.curves import allocate_splits, compute_curves
from sklearn_logic._utils.arrays import find_run_starts
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic.splitters import Found, Frontier, Splitter
from sklearn_logic.tree.structure import Tree

_MAX_VALUES_PER_BATCH = 2**20
MAX_AUTO_CANDIDATES = 12


class RolloutGoal(NamedTuple):
    """What a rollout maximizes, and how much it searches.

    The objective is the sum, over the splits, of the penalized gain, plus
    ``gain_per_error`` times the decrease in errors, minus ``split_cost``.

    Attributes
    ----------
    split_cost, gain_per_error : float
        The terms of the objective.
    max_splits : int
        The maximum number of splits in the tree.
    n_candidates : int
        The number of splits that each node evaluates.
    min_gain : float
        The gain below which a greedy completion stops.
    penalty_factor : float
        The fraction of the full selection penalty that the grower applies.
    decision : Decision or None
        Defines the errors, if ``gain_per_error`` is not 0.
    """

    split_cost: float
    gain_per_error: float
    max_splits: int
    n_candidates: int
    min_gain: float
    penalty_factor: float = 1.0
    decision: Decision | None = None


def grow_by_rollout(grower: TreeGrower, goal: RolloutGoal) -> Tree:
    """Grow a binary tree on all samples, which needs no pruning for ``goal``."""
    grower = replace(grower, stopping=grower.stopping._replace(max_leaf_nodes=0))
    return replace(grower, splitter=_RolloutSplitter(grower, goal)).grow()


class _RolloutSplitter(Splitter):
    """Selects the splits of one depth whose greedy completions are best together.

    The greedy split is a candidate, and its completion is the one that the depth above
    counted on. So the objective never decreases from one depth to the next.
    """

    def __init__(self, grower: TreeGrower, goal: RolloutGoal) -> None:
        self.grower, self.goal = grower, goal
        n_forced = grower.forced.n_leaves - 1 if grower.forced else 0
        self._n_splits_left = goal.max_splits - n_forced
        self._rules = grower.make_rules(grower.context.samples.weight.sum())
        self._tolerance = 0.0

    def split(self, frontier: Frontier, columns: np.ndarray) -> Found:
        n_nodes, n_candidates = len(frontier), self.goal.n_candidates
        self._tolerance = (
            self._tolerance or RTOL * frontier.nodes["weighted_impurity"].sum()
        )
        if not self._n_splits_left:
            return Found.make_empty(n_nodes)
        ranked = rank_features(frontier, columns, n_candidates)
        greedy = ranked.take_first(1)
        if not len(greedy.node_indices):
            return Found.make_empty(n_nodes)
        table = self._complete(frontier.open_nodes, greedy)
        n_raised = (n_candidates - 1) // 2
        parts = [
            raise_subtree_splits(frontier, greedy, table, n_raised),
            ranked,
        ]
        if n_candidates > max(MAX_AUTO_CANDIDATES, columns.shape[1]):
            parts.append(list_all_splits(frontier, columns))
        others = Candidates.concatenate(parts).drop_chance_subsets(
            self.goal.penalty_factor
        )
        candidates = Candidates.concatenate([greedy, others]).drop_duplicates()
        candidates = candidates.take_first(n_candidates)
        is_other = np.ones(len(candidates.node_indices), bool)
        is_other[find_run_starts(candidates.node_indices)] = False
        others = candidates.take(is_other.nonzero()[0])
        curves = [
            self._compute_curves(table, len(greedy.node_indices)),
            *self._evaluate(frontier.open_nodes, others),
        ]
        return self._select(Candidates.concatenate([greedy, others]), curves, n_nodes)

    def _complete(self, nodes: OpenNodes, candidates: Candidates) -> NodeTable:
        """Apply each candidate to a copy of its node, and grow greedily below it."""
        builder = TreeBuilder(nodes.copy_nodes(candidates.node_indices), self._rules)
        builder.open_nodes.nodes["parent"] = -1
        builder.apply_splits(*candidates.found)
        min_gain = max(self._rules.min_gain, self.goal.min_gain)
        builder.rules = self._rules._replace(min_gain=min_gain)
        return self.grower.finish_greedily(builder)

    def _compute_curves(self, table: NodeTable, n_roots: int) -> np.ndarray:
        nodes, parent = table.nodes, table.nodes["parent"]
        net_gain = nodes["penalized_gain"] - self.goal.split_cost
        if (decision := self.goal.decision) and self.goal.gain_per_error:
            decrease = compute_error_decrease(
                parent, nodes["weight"], table.values, decision
            )
            net_gain += self.goal.gain_per_error * decrease
        return compute_curves(parent.copy(), net_gain, n_roots, self._n_splits_left)

    def _evaluate(self, nodes: OpenNodes, candidates: Candidates) -> list[np.ndarray]:
        """Return the curves of the candidates, in batches of bounded memory."""
        context, sizes = nodes.context, nodes.sizes[candidates.node_indices]
        batch_ids = sizes.cumsum() * context.cost_per_sample // _MAX_VALUES_PER_BATCH

        def evaluate_batch(indices: np.ndarray) -> np.ndarray:
            table = self._complete(nodes, candidates.take(indices))
            return self._compute_curves(table, len(indices))

        batches = np.split(np.arange(len(sizes)), find_run_starts(batch_ids))[1:]
        return context.thread_pool.map(evaluate_batch, batches)

    def _select(
        self, candidates: Candidates, batches: list[np.ndarray], n_nodes: int
    ) -> Found:
        """Divide the remaining splits among the nodes, and choose each node's first."""
        indices = np.arange(max(batch.shape[1] for batch in batches))
        curves = np.vstack([batch.take(indices, 1, mode="clip") for batch in batches])
        node_indices, best_curves = (
            candidates.node_indices,
            np.zeros((n_nodes, len(indices))),
        )
        np.maximum.at(best_curves, node_indices, curves)
        n_splits = allocate_splits(best_curves, self._n_splits_left, self._tolerance)
        n_splits = n_splits[node_indices]
        best_gain = best_curves[node_indices, n_splits]
        gain = curves[np.arange(len(curves)), n_splits]
        is_best = (n_splits > 0) & (gain >= best_gain - self._tolerance)
        found, node_indices = candidates.take(is_best.nonzero()[0]).take_first(1)
        self._n_splits_left -= len(node_indices)
        return Found.make_empty(n_nodes).replace_at(node_indices, found)
