"""Fit a tree: grow, select, prune, search, shrink and finalize."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._model_selection import heavy_tails
from sklearn_logic._model_selection.splits import ValidationSplit, ValidationSplitter
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.assembly import GrownTree
from sklearn_logic._tree_fitting.clipped_targets import restore_targets
from sklearn_logic._tree_fitting.config import TreeConfig
from sklearn_logic._tree_fitting.cost_complexity import (
    CostComplexityPath,
    prune_at_alpha,
)
from sklearn_logic._tree_fitting.distillation.learner import make_distilling_learner
from sklearn_logic._tree_fitting.forced_splits import resolve_forced_splits
from sklearn_logic._tree_fitting.grower import TreeGrower
from sklearn_logic._tree_fitting.learner import TreeLearner
from sklearn_logic._tree_fitting.linear.learner import make_linear_learner
from sklearn_logic._tree_fitting.node_stats import add_target_stats
from sklearn_logic._tree_fitting.postprocessing import (
    add_validation_error,
    apply_shrinkage,
    favor_observed_classes,
)
from sklearn_logic._tree_fitting.pruning import PRUNERS
from sklearn_logic._tree_fitting.pruning.selection import (
    Regularization,
    select_regularization,
)
from sklearn_logic._tree_fitting.rollout.search import improve_tree
from sklearn_logic._tree_fitting.variance import add_variance
from sklearn_logic.tree.structure import Tree


class TreeFit(NamedTuple):
    """A fitted tree, with its alpha and shrinkage."""

    tree: Tree
    regularization: Regularization


class _Selection(NamedTuple):
    learner: TreeLearner
    grown: GrownTree
    regularization: Regularization


def fit_tree(
    data: FitData, splitter: ValidationSplitter, config: TreeConfig
) -> TreeFit:
    """Fit the tree that ``config`` describes, and record its errors."""
    holdout = None
    if config.pruning.method == "reduced_error":
        holdout = splitter.get_holdout_split(data, config.pruning.validation_fraction)

    train_fraction = holdout.train_fraction if holdout else None
    config = _resolve_forced_splits(data, train_fraction, config)

    selection = _select_tree(data, splitter, holdout, config)
    robust_fit = None
    if config.use_robust_fit:
        robust_fit = _fit_robustly(selection.regularization, data, splitter, config)
    tree, regularization = robust_fit or _finish_tree(selection, data, holdout, config)

    tree = _add_statistics(
        tree, data.samples.select(train_fraction), regularization, config
    )
    validation = holdout.validation_samples if holdout else data.validation_samples
    if validation is not None:
        tree = add_validation_error(tree, validation, config.criterion)
    return TreeFit(tree, regularization)


def refit_tree_values(
    tree: Tree, data: FitData, config: TreeConfig, shrinkage: float
) -> Tree:
    """Keep the splits of ``tree`` and its decision, and fit all else to ``data``."""
    config = replace(config, decision=tree.decision)
    learner = make_refit_learner(data, config)
    tree, values = learner.refit_nodes(tree)
    values = apply_shrinkage(tree, values, shrinkage)
    if config.shrinkage is None and data.classes:
        values = favor_observed_classes(tree, values)
    tree = learner.finalize_tree(tree, values[tree.find_reached_ancestors()])
    return _add_statistics(tree, data.samples, Regularization(0.0, shrinkage), config)


def make_refit_learner(data: FitData, config: TreeConfig) -> TreeLearner:
    """Return a learner to evaluate given splits with: it has no teacher forest."""
    config = replace(config, ccp_alpha=None, use_distillation=False, forced_splits=None)
    return make_learner(data, config)


def make_learner(data: FitData, config: TreeConfig) -> TreeLearner:
    """Return what grows the trees of one fit."""
    context = SplittingContext(
        data.dataset,
        data.samples,
        config.criterion,
        config.constraints,
        # With a given alpha, only one tree is grown.
        consumes_index=config.ccp_alpha is not None and not config.forced_splits,
    )
    is_random = (
        config.splitter.is_random or config.max_features < data.dataset.n_features
    )
    grower = TreeGrower(
        context,
        config.splitter,
        config.stopping,
        config.max_features,
        check_random_state(config.random_state) if is_random else None,
        data.unit_weight if config.use_selection_penalty else 0.0,
        config.forced_splits,
    )
    if config.has_linear_leaves:
        return make_linear_learner(grower, data)
    targets = data.samples.targets
    is_single_label = targets.is_classification and targets.n_outputs == 1
    weighs_errors = config.use_error_weight and is_single_label
    learner = TreeLearner(grower, config.decision if weighs_errors else None)
    if config.use_distillation:
        blends_teacher = config.shrinkage is None
        return make_distilling_learner(learner, data.unique_samples, blends_teacher)
    return learner


def compute_pruning_path(data: FitData, config: TreeConfig) -> CostComplexityPath:
    """Return the path of the greedy tree, without the additions of self-tuning."""
    config = replace(
        _resolve_forced_splits(data, None, config),
        use_selection_penalty=False,
        use_error_weight=False,
        use_distillation=False,
    )
    return CostComplexityPath.from_tree(make_learner(data, config).grow().tree)


def _resolve_forced_splits(
    data: FitData, train_fraction: np.ndarray | None, config: TreeConfig
) -> TreeConfig:
    if config.forced_splits is None:
        return config
    context = SplittingContext(
        data.dataset, data.samples, config.criterion, config.constraints
    )
    stopping = config.stopping
    forced = resolve_forced_splits(
        config.forced_splits, context, train_fraction, stopping.min_samples_split
    )
    if stopping.max_leaf_nodes and forced.n_leaves > stopping.max_leaf_nodes:
        raise ValueError(
            f"{forced.source} needs {forced.n_leaves} leaves, but max_leaf_nodes "
            f"allows {stopping.max_leaf_nodes}."
        )
    if forced.depth > stopping.max_depth:
        raise ValueError(
            f"{forced.source} needs depth {forced.depth}, but max_depth allows "
            f"{stopping.max_depth}."
        )
    return replace(config, forced_splits=forced)


def _add_statistics(
    tree: Tree,
    samples: LabeledSamples,
    regularization: Regularization,
    config: TreeConfig,
) -> Tree:
    """Give a tree with its final values what is only reported, and its decision."""
    if not samples.targets.is_classification:
        shrinkage, calibration = regularization.shrinkage, regularization.calibration
        tree = add_variance(tree, samples, config.criterion, shrinkage, calibration)
    if config.decision != tree.decision:
        tree = replace(tree, decision=config.decision)
    return add_target_stats(tree, samples, config.criterion)


def _select_tree(
    data: FitData,
    splitter: ValidationSplitter,
    holdout: ValidationSplit | None,
    config: TreeConfig,
) -> _Selection:
    learner = make_learner(data, config)
    grown = learner.grow(holdout.train_fraction if holdout else None)
    if config.ccp_alpha is None:
        regularization = select_regularization(grown, learner, data, splitter, config)
    else:
        regularization = Regularization(config.ccp_alpha, config.shrinkage or 0.0)
    return _Selection(learner, grown, regularization)


def _finish_tree(
    selection: _Selection,
    data: FitData,
    holdout: ValidationSplit | None,
    config: TreeConfig,
) -> TreeFit:
    learner, grown, regularization = selection
    if pruner := PRUNERS[config.pruning.method]:
        tree = replace(grown.tree, decision=config.decision)
        tree = pruner(tree, learner.grower, holdout, config.pruning)
        grown = grown._replace(tree=tree, values=tree.mean)
    # As in scikit-learn, ccp_alpha=0 keeps splits of zero gain.
    if config.ccp_alpha != 0:
        grown = prune_at_alpha(grown, regularization.alpha)
    if config.n_candidates != 1:
        grown = improve_tree(grown, learner, regularization.alpha, config.n_candidates)

    values = apply_shrinkage(grown.tree, grown.values, regularization.shrinkage)
    if config.shrinkage is None and data.classes:
        values = favor_observed_classes(grown.tree, values)
    return TreeFit(learner.finalize_tree(grown.tree, values), regularization)


def _fit_robustly(
    first: Regularization,
    data: FitData,
    splitter: ValidationSplitter,
    config: TreeConfig,
) -> TreeFit | None:
    """Return a fit on clipped targets, where that is called for and no worse."""
    if not (plan := heavy_tails.plan_robust_fit(data, first)):
        return None
    min_weight = max(config.constraints.min_weight, plan.min_group_weight)
    constraints = config.constraints._replace(min_weight=min_weight)
    robust_config = replace(config, constraints=constraints)
    selection = _select_tree(plan.clipped_data, splitter, None, robust_config)
    if heavy_tails.are_extremes_predictable(data, first, selection.regularization):
        return None
    tree, regularization = _finish_tree(
        selection, plan.clipped_data, None, robust_config
    )
    context = SplittingContext(
        data.dataset, data.samples, config.criterion, config.constraints
    )
    tree = restore_targets(tree, context, plan.clipped_data)
    return TreeFit(tree, regularization)
