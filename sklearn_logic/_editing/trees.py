"""Change the splits of a fitted tree."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral

import numpy as np
from sklearn.base import BaseEstimator

from sklearn_logic._growth.stopping import UNLIMITED
from sklearn_logic._model.splits import Splits
from sklearn_logic._model_selection.splits import ValidationSplitter
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._tree_fitting.config import TreeConfig
from sklearn_logic._tree_fitting.forced_splits import ForcedSplit, resolve_split
from sklearn_logic._tree_fitting.monotonic import enforce_monotonicity
from sklearn_logic._tree_fitting.pipeline import fit_tree, refit_tree_values
from sklearn_logic._utils.identifiers import check_ids
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic._wrappers.unwrap import unwrap_model
from sklearn_logic.estimators._base_tree import BaseTree
from sklearn_logic.estimators._fit_data import NewSamples
from sklearn_logic.estimators._split_specs import parse_forced_splits, parse_split
from sklearn_logic.tree._levels import find_node_fractions
from sklearn_logic.tree._traversal import sum_over_subtrees
from sklearn_logic.tree.structure import Tree

_DEFAULT_N_FOLDS = 5


def collapse_nodes(
    model: BaseEstimator, node_ids: int | Iterable[int]
) -> BaseEstimator:
    """Turn nodes of a tree into leaves.

    Parameters
    ----------
    model : estimator
        A fitted tree, or a wrapper that holds it. It is not modified.
    node_ids : int or iterable of int
        Indices into ``tree_``, as `apply` returns them.

    Returns
    -------
    estimator
        The fitted, smaller tree. Its nodes are numbered anew, depth first.

    Raises
    ------
    ValueError
        If there is no such node, or ``forced_splits`` requires its split.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier, collapse_nodes
    >>> model = ID3Classifier().fit([[1], [2], [3], [4]], [0, 0, 1, 0])
    >>> model.get_n_leaves(), collapse_nodes(model, [2]).get_n_leaves()
    (3, 2)
    """
    unwrapped = unwrap_model(model)
    estimator = unwrapped.get_tree_estimator("collapse_nodes")
    tree = estimator.tree_
    is_collapsed = np.zeros(tree.node_count, bool)
    is_collapsed[check_ids(node_ids, tree.node_count, "node_ids", "nodes")] = True
    if tree.control_risk is not None:  # It was measured with the old predictions.
        is_changed = sum_over_subtrees(tree.parent, is_collapsed & ~tree.is_leaf) > 0
        tree = replace(
            tree, control_risk=np.where(is_changed, np.nan, tree.control_risk)
        )
    tree = tree.prune_nodes(is_collapsed)
    _check_structure(estimator, tree)
    return unwrapped.rewrap(estimator._copy_with(tree_=tree, pruning_path_=None))


def replace_split(
    model: BaseEstimator,
    node_id: int,
    X: TableLike,
    y: ArrayLike,
    *,
    feature: str | int,
    threshold: object = None,
    categories: Iterable[object] | None = None,
    regrow: bool = False,
    sample_weight: ArrayLike = None,
) -> BaseEstimator:
    """Give a node or a leaf of a tree another split.

    All counts and values then come from ``X`` and ``y``, as in `refit_values`. But if
    these are the samples that the tree has, constant leaves change only below the node.

    Parameters
    ----------
    model : estimator
        A fitted tree, or a wrapper that holds it. It is not modified.
    node_id : int
        An index into ``tree_``, as `apply` returns it.
    X, y : array-like
        Labeled samples, as for ``fit``.
    feature : str or int
        The name or index of the feature to split on.
    threshold : number, date, duration or ordered category, default=None
        Values up to it go left.
    categories : iterable, default=None
        The categories that go left. With neither this nor ``threshold``, the feature's
        best split is taken. Missing values go where they gain most.
    regrow : bool, default=False
        Whether to fit the subtrees again, with the model's parameters. Otherwise the
        left and the right subtree keep their splits.
    sample_weight : array-like of shape (n_samples,), default=None
        As for ``fit``.

    Returns
    -------
    estimator
        The fitted, edited tree. Its nodes are numbered anew, depth first.

    Raises
    ------
    ValueError
        If there is no such node, feature or category; if a branch below the node is
        left without samples; or if the tree would break a limit, ``monotonic_cst`` or
        ``forced_splits``.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier, replace_split
    >>> X, y = [[11], [18], [23], [30]], [0, 0, 1, 1]
    >>> model = ID3Classifier().fit(X, y)
    >>> replace_split(model, 0, X, y, feature=0, threshold=20).tree_.threshold[0].item()
    20.0
    """
    unwrapped = unwrap_model(model)
    estimator = unwrapped.get_tree_estimator("replace_split")
    old_tree = estimator.tree_
    (node_idx,) = check_ids([node_id], old_tree.node_count, "node_id", "nodes")
    source = f"replace_split at node {node_idx}"
    spec = parse_split(unwrapped.schema, feature, threshold, categories, source)
    if spec.unknown_categories:
        raise ValueError(
            f"{source} lists the categories {spec.unknown_categories}, which "
            f"{feature!r} did not have in fit."
        )
    new_samples = unwrapped.encode_labeled_samples(X, y, sample_weight)
    data = new_samples.build_index()
    config = estimator._make_config(data)
    context = SplittingContext(
        data.dataset, data.samples, config.criterion, config.constraints
    )
    fractions = find_node_fractions(old_tree, data.samples, node_idx)
    split = resolve_split(
        spec.forced, context, fractions, config.stopping.min_samples_split
    )

    n_branches = int(split.tests["n_branches"][0])
    parent = np.array([-1] + [0] * n_branches)
    splits = Splits.concatenate([split, Splits.make_leaves(n_branches)])
    if regrow or old_tree.is_leaf[node_idx]:
        tree = old_tree.replace_subtree(node_idx, parent, splits)
    else:
        tree = _keep_subtrees(old_tree, node_idx, split, spec.is_reversed)
    if regrow:
        _check_limits(estimator, tree)
        forced = spec.forced._replace(
            split=split if n_branches == 2 else None,
            children=_find_forced_children(config.forced_splits, tree, node_idx),
        )
        subtree = _fit_subtree(new_samples, fractions, config, forced, tree, node_idx)
        tree = tree.replace_subtree(node_idx, subtree.parent, subtree.splits)
    _check_structure(estimator, tree)

    tree = refit_tree_values(tree, data, config, estimator.shrinkage_)
    _check_branch_sizes(tree, node_idx, config)
    tree = _keep_unchanged_values(tree, old_tree, node_idx, config)
    return unwrapped.rewrap(estimator._copy_with_refit(data, tree_=tree))


def _keep_subtrees(tree: Tree, node_idx: int, split: Splits, is_reversed: bool) -> Tree:
    """Replace one split; if ``is_reversed``, its two subtrees change sides."""
    children = tree.get_children(node_idx)[:: -1 if is_reversed else 1]
    n_branches = split.tests["n_branches"][0]
    if not len(children) == n_branches == 2:
        raise ValueError(
            f"Subtrees stay only between binary splits, but node {node_idx} has "
            f"{len(children)} branches and the new split {n_branches}. Pass "
            "regrow=True, or collapse the node first."
        )
    parents, splits = [np.array([-1])], [split]
    for child_idx in children:
        nodes, offset = tree.list_subtree(child_idx), sum(map(len, parents))
        parents.append(np.append(0, tree.parent[nodes[1:]] - child_idx + offset))
        splits.append(tree.splits.take(nodes))
    return tree.replace_subtree(
        node_idx, np.concatenate(parents), Splits.concatenate(splits)
    )


def _find_forced_children(
    forced: ForcedSplit | None, tree: Tree, node_idx: int
) -> tuple[ForcedSplit | None, ...]:
    """Return what ``forced_splits`` requires of the children of a node."""
    ancestor_idx = 0
    while forced and ancestor_idx != node_idx:
        children = tree.get_children(ancestor_idx)
        branch_idx = int(children.searchsorted(node_idx, "right")) - 1
        forced, ancestor_idx = forced.children[min(branch_idx, 1)], children[branch_idx]
    return forced.children if forced else (None, None)


def _fit_subtree(
    new_samples: NewSamples,
    fractions: np.ndarray,
    config: TreeConfig,
    forced: ForcedSplit,
    tree: Tree,
    node_idx: int,
) -> Tree:
    """Fit the samples of a node, so that ``tree`` stays within its limits."""
    data, stopping, cv = (
        new_samples.build_index(fractions),
        config.stopping,
        new_samples.estimator.cv,
    )
    scale = new_samples.samples.weight.sum() / data.samples.weight.sum()
    stopping = stopping._replace(
        min_impurity_decrease=scale * stopping.min_impurity_decrease
    )
    if stopping.max_depth < UNLIMITED:
        stopping = stopping._replace(
            max_depth=stopping.max_depth - int(tree.depth[node_idx])
        )
    if stopping.max_leaf_nodes:
        n_other_leaves = tree.n_leaves - len(tree.get_children(node_idx))
        stopping = stopping._replace(
            max_leaf_nodes=stopping.max_leaf_nodes - n_other_leaves
        )
    config = replace(
        config,
        stopping=stopping,
        ccp_alpha=config.ccp_alpha and scale * config.ccp_alpha,
        forced_splits=forced,
        decision=tree.decision,
    )
    # A splitter object or a list of splits belongs to the data of the original fit.
    n_folds = cv if isinstance(cv, Integral) else _DEFAULT_N_FOLDS
    return fit_tree(
        data, ValidationSplitter.from_params(n_folds, None, None, None), config
    ).tree


def _check_limits(estimator: BaseTree, tree: Tree) -> None:
    for name, size in (
        ("max_depth", tree.max_depth),
        ("max_leaf_nodes", tree.n_leaves),
    ):
        if (limit := getattr(estimator, name)) and size > limit:
            raise ValueError(
                f"The edit breaks {name}={limit}, as it needs {size}. Collapse another "
                f"node, or raise {name} with set_params, which keeps the fitted tree."
            )


def _check_structure(estimator: BaseTree, tree: Tree) -> None:
    _check_limits(estimator, tree)
    forced = parse_forced_splits(estimator.forced_splits, estimator.schema_)
    if violation := forced and forced.find_violation(tree):
        raise ValueError(
            f"The edit removes the split that {violation.source} requires. Change "
            "forced_splits with set_params first, which keeps the fitted tree."
        )


def _check_branch_sizes(tree: Tree, node_idx: int, config: TreeConfig) -> None:
    constraints = config.constraints
    for branch_idx in tree.list_subtree(node_idx).tolist():
        n_samples = tree.n_node_samples[branch_idx]
        if not n_samples:
            problem = "without samples"
        elif n_samples < constraints.min_samples:
            problem = f"with {n_samples} samples, which breaks min_samples_leaf"
        elif tree.weighted_n_node_samples[branch_idx] < constraints.min_weight * (
            1 - RTOL
        ):
            problem = "with a weight that breaks min_weight_fraction_leaf"
        elif (
            n_samples < config.stopping.min_samples_split
            and not tree.is_leaf[branch_idx]
        ):
            problem = f"with {n_samples} samples, which breaks min_samples_split"
        else:
            continue
        raise ValueError(
            f"The edit leaves the branch to node {branch_idx} {problem}. Pass "
            f"regrow=True, or collapse node {tree.parent[branch_idx]} first."
        )


def _keep_unchanged_values(
    tree: Tree, old_tree: Tree, node_idx: int, config: TreeConfig
) -> Tree:
    """Restore the values outside the edit, if the samples there are as they were.

    Self-tuning smooths them in ways that a refit does not repeat.
    """
    new_nodes, old_nodes = (
        np.delete(np.arange(version.node_count), version.list_subtree(node_idx)[1:])
        for version in (tree, old_tree)
    )
    if tree.formulas or not all(
        np.allclose(
            getattr(tree, name)[new_nodes], getattr(old_tree, name)[old_nodes], RTOL, 0
        )
        for name in ("n_node_samples", "weighted_n_node_samples", "mean")
    ):
        return tree
    answer, variance = tree.answer.copy(), tree.variance
    answer[new_nodes] = old_tree.answer[old_nodes]
    if variance is not None and old_tree.variance is not None:
        variance = variance.copy()
        variance[new_nodes] = old_tree.variance[old_nodes]
    tree = replace(tree, answer=answer, variance=variance)
    return enforce_monotonicity(tree, config.constraints.monotonic_cst)
