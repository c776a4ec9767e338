"""Describe the branches of a tree as conditions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sklearn_logic._model.conditions import CategoryCondition, Condition
from sklearn_logic._model.splits import MULTIWAY
from sklearn_logic.tree.structure import Tree

# The merged condition on each feature. Conditions on one feature have the same class,
# which no static type expresses.
type _Path = dict[int, Any]


class Branch(NamedTuple):
    """An edge of the tree, with the conditions on the path to it.

    Attributes
    ----------
    node_idx : int
        The node that it leads to. For the categories that a multiway split has no
        child for, that is the split's own node.
    is_terminal : bool
        Whether that node makes the prediction.
    depth : int
        The number of splits on the path.
    condition : Condition
        The element of ``path`` on the feature of the last split.
    path : tuple of Condition
        The conditions of the path, merged to one per feature.
    local_condition : Condition
        The condition of the last split alone.
    parent_condition : Condition or None
        The merged condition on its feature above that split, if there is one.
    """

    node_idx: int
    is_terminal: bool
    depth: int
    condition: Condition
    path: tuple[Condition, ...]
    local_condition: Condition
    parent_condition: Condition | None


def list_branches(tree: Tree, node_idx: int) -> list[tuple[Condition, int]]:
    """List the conditions of a node's split, each with the node that it leads to."""
    conditions = tree.splits.get_conditions(node_idx)
    children = tree.get_children(node_idx).tolist()
    split = tree.splits.tests[node_idx]
    if split["kind"] == MULTIWAY:
        categories = frozenset(tree.splits.get_categories(node_idx).tolist())
        feature_idx = int(split["feature_idx"])
        conditions.append(CategoryCondition(feature_idx, categories, negated=True))
        children.append(node_idx)
    return list(zip(conditions, children, strict=True))


def iter_branches(
    tree: Tree, max_depth: int | None = None, start: int = 0
) -> Iterator[Branch]:
    """Yield, depth first, the branches below node ``start`` that a sample can take."""

    def push_branches(node_idx: int, depth: int, prefix: _Path) -> None:
        for condition, child_idx in reversed(list_branches(tree, node_idx)):
            previous = prefix.get(condition.feature_idx)
            merged = previous & condition if previous else condition
            if merged.missing or not merged.is_empty:
                path = prefix | {merged.feature_idx: merged}
                is_terminal = child_idx == node_idx or bool(tree.is_leaf[child_idx])
                conditions = tuple(path.values())
                branch = Branch(
                    child_idx,
                    is_terminal,
                    depth,
                    merged,
                    conditions,
                    condition,
                    previous,
                )
                stack.append((branch, path))

    stack: list[tuple[Branch, _Path]] = []
    push_branches(start, 1, {})
    while stack:
        branch, path = stack.pop()
        yield branch
        if not branch.is_terminal and branch.depth != max_depth:
            push_branches(branch.node_idx, branch.depth + 1, path)
