"""Splits that the user specifies, completed and checked on the training samples."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._data.matrix import get_feature_values
from sklearn_logic._model.splits import LEAF, NO_BRANCH, THRESHOLD, Splits
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic.splitters import Frontier
from sklearn_logic.tree.structure import Tree


class ForcedSplit(NamedTuple):
    """The split of one node, and any that are forced below it.

    Attributes
    ----------
    source : str
        The argument that specifies it, for error messages.
    feature_idx : int
        The feature.
    split : Splits or None
        One record; None for the best split of the feature.
    children : tuple
        For each branch, a `ForcedSplit`, or None where the fit chooses.
    """

    source: str
    feature_idx: int
    split: Splits | None
    children: tuple[ForcedSplit | None, ...] = (None, None)

    @property
    def depth(self) -> int:
        """The maximum number of forced splits on a path."""
        return 1 + max(child.depth if child else 0 for child in self.children)

    @property
    def n_leaves(self) -> int:
        """The number of leaves of the smallest tree with these splits."""
        return sum(child.n_leaves if child else 1 for child in self.children)

    def find_violation(self, tree: Tree, node_idx: int = 0) -> ForcedSplit | None:
        """Return the first of these splits that the subtree of a node lacks."""
        if tree.feature[node_idx] != self.feature_idx:
            return self
        if self.split is not None:
            expected = self.split.get_conditions(0)[0]._replace(missing=False)
            if (
                tree.splits.get_conditions(node_idx)[0]._replace(missing=False)
                != expected
            ):
                return self
        children = zip(self.children, tree.get_children(node_idx), strict=False)
        violations = (
            child and child.find_violation(tree, idx) for child, idx in children
        )
        return next(filter(None, violations), None)


def make_frontier(context: SplittingContext, fractions: np.ndarray | None) -> Frontier:
    """Return one evaluated node that holds a fraction of each sample, or all."""
    sample_mask = None
    if fractions is not None:
        context, sample_mask = context.scale_weights(fractions), fractions > 0
    frontier = Frontier.from_open_nodes(OpenNodes.make_root(context, sample_mask))
    frontier.compute_node_stats()
    return frontier


def mark_branches(
    context: SplittingContext, split: Splits, rows: np.ndarray
) -> np.ndarray:
    """Return whether each row of X takes each branch; shape (n_branches, n_rows)."""
    feature_idx = int(split.tests["feature_idx"][0])
    values = get_feature_values(context.samples.matrix, feature_idx, rows)
    return np.array(
        [condition.evaluate(values) for condition in split.get_conditions(0)]
    )


def resolve_forced_splits(
    forced: ForcedSplit,
    context: SplittingContext,
    fractions: np.ndarray | None,
    min_samples_split: int,
) -> ForcedSplit:
    """Give each forced split its record, with a branch for missing values."""
    if fractions is None:
        fractions = np.ones(context.dataset.n_samples)
    split_context = context
    if forced.split is not None:
        # Clipping the node values keeps the tree monotonic, whatever the samples show.
        constraints = context.constraints._replace(monotonic_cst=np.empty(0, np.int8))
        split_context = SplittingContext(
            context.dataset, context.samples, context.criterion, constraints
        )
    split = resolve_split(forced, split_context, fractions, min_samples_split)
    split.tests["is_forced"] = True
    masks = mark_branches(context, split, context.samples.sample_indices)
    if len(masks) > 2 and any(forced.children):
        raise ValueError(
            f"{forced.source} has 'left' or 'right', but its best split has "
            f"{len(masks)} branches. Give 'categories', or set branching='binary'."
        )
    children = forced.children + (None,) * (len(masks) - 2)
    resolved = (
        child
        and resolve_forced_splits(child, context, fractions * mask, min_samples_split)
        for child, mask in zip(children, masks, strict=True)
    )
    return forced._replace(split=split, children=tuple(resolved))


def resolve_split(
    forced: ForcedSplit,
    context: SplittingContext,
    fractions: np.ndarray,
    min_samples_split: int,
) -> Splits:
    """Return the record of one split, or raise if it is invalid on these samples."""
    name, split = context.dataset.schema.names[forced.feature_idx], forced.split
    rows = context.samples.sample_indices[fractions > 0]
    if split is not None and not mark_branches(context, split, rows).any():
        raise _make_invalid_split_error(forced, context, rows)
    if not len(rows):
        raise ValueError(f"{forced.source} cannot split a node without samples.")
    frontier = make_frontier(context, fractions)
    if split is None:
        found = frontier.search(np.array([[forced.feature_idx]]))
    else:
        missing_left = split.copy()
        missing_left.tests["missing"] = 0
        found = frontier.first_best(
            [frontier.score(split), frontier.score(missing_left)]
        )
    record = found.splits.tests[0]
    if record["kind"] == LEAF:
        raise _make_invalid_split_error(forced, context, rows)
    if len(rows) < min_samples_split:
        raise ValueError(
            f"{forced.source} splits {len(rows)} samples on {name!r}, but "
            f"min_samples_split and min_samples_leaf require {min_samples_split}."
        )
    split = found.splits.compact()
    if record["missing"] == NO_BRANCH and not context.constraints.distribute:
        weight = (context.samples.weight * fractions)[fractions > 0]
        branch_weight = mark_branches(context, split, rows) @ weight
        split.tests["missing"] = len(branch_weight) - 1 - branch_weight[::-1].argmax()
    return split


def _make_invalid_split_error(
    forced: ForcedSplit, context: SplittingContext, rows: np.ndarray
) -> ValueError:
    constraints, feature_idx = context.constraints, forced.feature_idx
    name = context.dataset.schema.names[feature_idx]
    limits = {
        "min_samples_leaf": constraints.min_samples > 1,
        "min_weight_fraction_leaf": constraints.min_weight > 0,
        "monotonic_cst": constraints.monotonic_cst[feature_idx : feature_idx + 1].any(),
    }
    broken = " or ".join(limit for limit, is_set in limits.items() if is_set)
    if forced.split is None:
        reason = f" and satisfies {broken}" if broken else ""
        return ValueError(
            f"{forced.source}: no split on {name!r} divides the {len(rows):,} samples "
            f"of the node{reason}."
        )
    left, right = mark_branches(context, forced.split, rows).sum(axis=1)
    kind = "threshold" if forced.split.tests["kind"][0] == THRESHOLD else "categories"
    problem = (
        f"breaks {broken}" if left and right else "leaves a branch without samples"
    )
    return ValueError(
        f"{forced.source}: the split on {name!r} {problem}. It sends {left:,} samples "
        f"left and {right:,} right. Change its {kind}."
    )
