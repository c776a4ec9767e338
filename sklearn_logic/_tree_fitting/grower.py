"""Grow a tree greedily: in compiled code, or one depth at a time for a splitter."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sklearn_logic._growth.builder import TreeBuilder
from sklearn_logic._growth.node_table import NodeTable, concatenate_node_tables
from sklearn_logic._growth.split_sources import make_split_search
from sklearn_logic._growth.stopping import GrowthRules, mark_searchable
from sklearn_logic._model.splits import Splits
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._splitting.scan import Scanner
from sklearn_logic._tree_fitting.assembly import (
    GrownTree,
    add_effective_counts,
    assemble_tree,
    sort_in_preorder,
)
from sklearn_logic._tree_fitting.feature_sampling import split_with_feature_sampling
from sklearn_logic._tree_fitting.forced_splits import ForcedSplit, mark_branches
from sklearn_logic._tree_fitting.leaf_budget import find_best_first_leaves
from sklearn_logic._utils.parallel import MAX_BLOCK_COST
from sklearn_logic.splitters import Found, Frontier, Splitter
from sklearn_logic.tree.structure import Tree

_TASKS_PER_THREAD = 2
_MIN_PARALLEL_COST = 200_000  # Below it, dividing a tree among threads saves no time.


class StoppingCriteria(NamedTuple):
    """When a node stays a leaf.

    Attributes
    ----------
    max_depth, max_leaf_nodes : int
        Bounds on the tree; ``max_leaf_nodes`` is 0 for none.
    min_samples_split : int
        The minimum number of samples in a node that is split.
    g0 : float
        The minimum gain of a split, per unit of the node's weight.
    min_impurity_decrease : float
        The minimum gain of a split, per unit of the root's weight.
    """

    max_depth: int
    max_leaf_nodes: int = 0
    min_samples_split: int = 2
    g0: float = 0.0
    min_impurity_decrease: float = 0.0


@dataclass(frozen=True)
class TreeGrower:
    """Grows unpruned trees on a training set, or on subsets of it.

    Attributes
    ----------
    context : SplittingContext
        The training set, the criterion and the constraints on a split.
    splitter : Splitter
        Chooses the splits.
    stopping : StoppingCriteria
        When to stop.
    max_features : int
        The number of features that each node draws.
    rng : RandomState or None
        The source of those draws and of the splitter's; None if there are none.
    penalty_weight : float
        The weight of one observation, which scales the selection penalty of each
        split (Quinlan 1996); or 0, for the textbook tree.
    forced : ForcedSplit or None
        The resolved splits that every tree starts with, where it has the samples.
    """

    context: SplittingContext
    splitter: Splitter
    stopping: StoppingCriteria
    max_features: int
    rng: np.random.RandomState | None
    penalty_weight: float = 0.0
    forced: ForcedSplit | None = None

    def grow(self, sample_mask: np.ndarray | None = None) -> Tree:
        """Grow a tree on all samples, or on those of a Boolean mask."""
        return self.grow_with_values(sample_mask).tree

    def grow_with_values(self, sample_mask: np.ndarray | None = None) -> GrownTree:
        """Do as `grow`, and also return the criterion's value of each node."""
        table = self.grow_table(OpenNodes.make_root(self.context, sample_mask))
        grown = assemble_tree(table, self.context)
        if max_leaf_nodes := self.stopping.max_leaf_nodes:
            gain = table.nodes["gain"]
            is_leaf = find_best_first_leaves(grown.tree, gain, max_leaf_nodes)
            grown = grown.prune_nodes(is_leaf)
        tree = add_effective_counts(grown.tree, self.context.samples, sample_mask)
        return GrownTree(tree, grown.values)

    def select_fold(
        self, fractions: np.ndarray | None
    ) -> tuple[TreeGrower, np.ndarray | None]:
        """Return a grower and its sample mask, for a fraction of each sample."""
        if fractions is None:
            return self, None
        context = self.context.scale_weights(fractions)
        return replace(self, context=context), fractions > 0

    def grow_table(self, root: OpenNodes) -> NodeTable:
        """Return the nodes in depth-first order, without applying the leaf limit."""
        self._draw_seeds(root)
        max_splits = self.stopping.max_leaf_nodes - 1
        if not 0 < max_splits < self.context.dataset.n_samples:
            max_splits = 0
        rules = self.make_rules(root.node_samples.weight[: root.n_samples].sum())
        builder = TreeBuilder(root, rules, max_splits)
        self._apply_forced_splits(builder)
        scanner = self.splitter._make_scanner(self.context.dataset, self.rng)
        if scanner is None:
            while not builder.is_done:
                self._split_level(builder, self.splitter.split)
            return sort_in_preorder(builder.table)

        while self._has_large_node(builder, is_divisible=not max_splits):
            self._split_level(builder, partial(Frontier.search, policy=scanner))
        if max_splits:  # Breadth first, the leaf limit stops growth sooner.
            self._search_until_done([builder], scanner)
            return sort_in_preorder(builder.table)
        if not builder.n_nodes:
            builder.start_depth_first()
            self._search_until_done([builder], scanner)
            return builder.table
        forks = builder.fork(_TASKS_PER_THREAD * self.context.thread_pool.n_threads)
        self._search_until_done(forks, scanner)
        tables = [part.table for part in (builder, *forks)]
        return sort_in_preorder(concatenate_node_tables(tables))

    def grow_forest(self, roots: OpenNodes) -> NodeTable:
        """Grow a tree below each root, on one thread, with a built-in splitter."""
        self._draw_seeds(roots)
        rules = self.make_rules(self.context.samples.weight.sum())
        return self.finish_greedily(TreeBuilder(roots, rules))

    def finish_greedily(self, builder: TreeBuilder) -> NodeTable:
        """Grow each open node's subtree in turn, and return all finished nodes."""
        scanner = self.splitter._make_scanner(self.context.dataset, self.rng)
        assert scanner is not None
        builder.start_depth_first()
        self._search_until_done([builder], scanner)
        return builder.table

    def _draw_seeds(self, roots: OpenNodes) -> None:
        if self.rng is not None:
            n_roots = len(roots.nodes)
            roots.nodes["seed"] = self.rng.randint(2**63, size=n_roots, dtype=np.uint64)

    def make_rules(self, root_weight: float) -> GrowthRules:
        """Convert the stopping criteria and the penalty to the scale of the gains."""
        stopping, targets = self.stopping, self.context.samples.targets
        min_gain, intercept, slope = (
            stopping.min_impurity_decrease * root_weight,
            0.0,
            0.0,
        )
        if self.penalty_weight:
            # The gain per nat of every criterion is affine in the impurity.
            scales = np.full(2, self.penalty_weight)
            scales *= self.context.criterion.compute_gain_per_nat(
                np.arange(2.0), targets
            )
            intercept, slope = scales[0], (scales[1] - scales[0]) / targets.n_outputs
        return GrowthRules(
            stopping.max_depth,
            stopping.min_samples_split,
            float(min_gain * targets.n_outputs),
            float(stopping.g0 * targets.n_outputs),
            float(intercept),
            float(slope),
        )

    def _has_large_node(self, builder: TreeBuilder, is_divisible: bool) -> bool:
        """Tell whether a node's search should be divided into blocks of features.

        That is so if it would delay Ctrl-C, or leave the other threads without work.
        """
        context, n_threads = self.context, self.context.thread_pool.n_threads
        total_cost = context.dataset.n_samples * context.cost_per_sample
        max_cost = MAX_BLOCK_COST
        if n_threads > 1:
            n_tasks = _TASKS_PER_THREAD * n_threads
            task_cost = total_cost // n_tasks if is_divisible else 0
            max_cost = min(max(task_cost, _MIN_PARALLEL_COST), max_cost)
        if total_cost <= max_cost or builder.is_done:
            return False
        return bool(builder.open_nodes.sizes.max() * context.cost_per_sample > max_cost)

    def _apply_forced_splits(self, builder: TreeBuilder) -> None:
        """Finish the depths that have a forced split."""
        level = [self.forced]
        while any(level):
            frontier, given = Frontier.from_open_nodes(builder.open_nodes), {}
            for idx, forced in enumerate(level):
                # A fold may have no sample for a branch.
                if forced and forced.split:
                    masks = mark_branches(
                        self.context, forced.split, frontier.rows_of(idx)
                    )
                    if masks.any(axis=1).all():
                        given[idx] = forced.split
            self._split_level(builder, self.splitter.split, given)
            n_branches = builder.table.splits.tests["n_branches"][-len(level) :]
            level = [
                *(
                    forced.children
                    if forced and idx in given
                    else [None] * n_branches[idx]
                )
                for idx, forced in enumerate(level)
            ]

    def _split_level(
        self,
        builder: TreeBuilder,
        split: Callable[[Frontier, np.ndarray], Found],
        given: dict[int, Splits] | None = None,
    ) -> None:
        """Finish the open nodes, all of one depth, with the results of ``split``.

        The nodes whose indices are in ``given`` take those splits instead.
        """
        self._report_progress([builder])
        level = Frontier.from_open_nodes(builder.open_nodes)
        level.depth_left = self.stopping.max_depth - int(level.nodes["depth"][0])
        level.random = self.rng
        level.compute_node_stats()
        is_searchable, y = np.empty(len(level), bool), self.context.y
        mark_searchable(
            builder.rules, y, level.slots.sample_indices, level.nodes, is_searchable
        )
        results = Found.make_empty(len(level))
        if given:
            indices = np.array(list(given))
            splits = Splits.concatenate(list(given.values()))
            forced = Found.make_empty(len(given))._replace(splits=splits)
            results, is_searchable[indices] = results.replace_at(indices, forced), False
        if len(searched := is_searchable.nonzero()[0]):
            best_splits = split_with_feature_sampling(
                split,
                level.take(searched),
                self.max_features,
                self.splitter.shares_tests,
            )
            results = results.replace_at(searched, best_splits)
        builder.apply_splits(results.splits, results.split_info)

    def _search_until_done(self, builders: list[TreeBuilder], scanner: Scanner) -> None:
        def resume(builder: TreeBuilder) -> None:
            search = make_split_search(self.context, scanner, self.max_features)
            builder.search_splits(search)

        while builders := [builder for builder in builders if not builder.is_done]:
            self._report_progress(builders)
            self.context.thread_pool.map(resume, builders)

    def _report_progress(self, builders: list[TreeBuilder]) -> None:
        thread_pool, n_samples = (
            self.context.thread_pool,
            self.context.dataset.n_samples,
        )
        if thread_pool.shows_progress:
            n_open = sum(builder.open_nodes.n_samples for builder in builders)
            n_done = max(n_samples - n_open, 0)
            thread_pool.report_progress("samples in leaves", n_done, n_samples)
