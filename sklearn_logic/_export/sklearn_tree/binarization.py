"""Rewrite a tree with binary threshold splits only, and no subtree duplicated."""

from dataclasses import dataclass, field
from functools import cache, partial
from math import inf

import numpy as np

from sklearn_logic._data.schema import NUMERIC, ColumnType, Schema
from sklearn_logic._model.conditions import CategoryCondition, Condition
from sklearn_logic._model.features import DerivedFeature
from sklearn_logic.tree._paths import list_branches
from sklearn_logic.tree.structure import Tree
lazy from sklearn_logic._utils.sklearn_compat import NODE_DTYPE

_EMPTY_LEAF_WEIGHT = 1e-9  # As a fraction of the least positive weight of a node.
_UNCHANGED_KINDS = NUMERIC | {ColumnType.ORDERED}


@dataclass
class _Node:
    """The branches of the node ``source`` from ``first_branch`` on, or a leaf."""

    source: int
    depth: int
    first_branch: int = 0
    parent: _Node | None = None
    children: list[int] = field(default_factory=list)
    feature: DerivedFeature | None = None
    threshold: float = -2
    missing_go_to_left: bool = False


class BinaryTree:
    """A tree in the layout of scikit-learn.

    Attributes
    ----------
    features : tuple of DerivedFeature
        Its inputs: one or more for each feature of the schema, in the same order.
    nodes : ndarray of shape (n_nodes,), dtype=NODE_DTYPE
        Its nodes, depth first.
    values : ndarray of shape (n_nodes, n_outputs, max_n_classes)
        The value of each node.
    terminal_nodes : list of int
        The node of the original tree that each leaf stands for.
    max_depth : int
        The maximum number of splits on a path.
    """

    def __init__(self, tree: Tree, schema: Schema) -> None:
        nodes = _list_nodes(tree, schema)
        self.features = _list_features(nodes, len(schema.columns))
        self.terminal_nodes = [node.source for node in nodes if not node.children]
        self.max_depth = max(node.depth for node in nodes)
        self.nodes = records = np.zeros(len(nodes), NODE_DTYPE)
        column_indices = {feature: index for index, feature in enumerate(self.features)}
        children = np.array([node.children or [-1, -1] for node in nodes])
        records["left_child"], records["right_child"] = children.T
        records["split_kind"] = np.where(children[:, 0] < 0, -1, 0)
        records["feature"] = [
            column_indices[node.feature] if node.feature else -2 for node in nodes
        ]
        records["threshold"] = [node.threshold for node in nodes]
        records["missing_go_to_left"] = [node.missing_go_to_left for node in nodes]
        self._set_statistics(tree, nodes)

    def _set_statistics(self, tree: Tree, nodes: list[_Node]) -> None:
        """Set the leaves from ``tree``, and each parent to the sum of its children."""

        def get_terminal_totals(totals: np.ndarray) -> np.ndarray:
            passed_on = np.bincount(tree.parent[1:], totals[1:], tree.node_count)
            return (totals - passed_on).clip(0)[sources]

        sources = [node.source for node in nodes]
        n_samples = get_terminal_totals(tree.n_node_samples)
        node_weight = tree.weighted_n_node_samples
        min_weight = _EMPTY_LEAF_WEIGHT * node_weight[node_weight > 0].min()
        weight = get_terminal_totals(node_weight).clip(min_weight)
        self.values, impurity = tree.value[sources], tree.impurity[sources]
        for index, node in reversed(list(enumerate(nodes))):
            if children := node.children:
                n_samples[index] = n_samples[children].sum()
                weight[index] = weight[children].sum()
                if node.first_branch:
                    for array in (self.values, impurity):
                        array[index] = np.average(array[children], 0, weight[children])
        self.nodes["n_node_samples"], self.nodes["impurity"] = n_samples, impurity
        self.nodes["weighted_n_node_samples"] = weight


def _list_nodes(tree: Tree, schema: Schema) -> list[_Node]:
    """List the nodes depth first; a split with k branches is a chain of k - 1."""
    get_branches = cache(partial(list_branches, tree))
    nodes: list[_Node] = []
    stack = [(_Node(0, 0), bool(tree.is_leaf[0]))]
    while stack:
        node, is_leaf = stack.pop()
        if node.parent:
            node.parent.children.append(len(nodes))
        nodes.append(node)
        if is_leaf:
            continue
        branches, next_branch = get_branches(node.source), node.first_branch + 1
        condition, child = branches[node.first_branch]
        # The last branch needs no split. For other categories, it leads to the source.
        if next_branch == len(branches) - 1:
            sibling, next_branch = branches[-1][1], 0
            is_sibling_leaf = sibling == node.source or tree.is_leaf[sibling]
        else:
            sibling, is_sibling_leaf = node.source, False
        sides = [
            (_Node(child, node.depth + 1, 0, node), tree.is_leaf[child]),
            (_Node(sibling, node.depth + 1, next_branch, node), is_sibling_leaf),
        ]
        node.feature, node.threshold, is_left = _convert_condition(condition, schema)
        node.missing_go_to_left = condition.missing == is_left
        stack += reversed(sides) if is_left else sides
    return nodes


def _convert_condition(
    condition: Condition, schema: Schema
) -> tuple[DerivedFeature, float, bool]:
    """Return a feature, a threshold, and whether ``condition`` is the left side.

    An interval must have no lower bound. Missing values are left to the caller.
    """
    index = condition.feature_idx
    if isinstance(condition, CategoryCondition):
        is_listed = CategoryCondition(index, condition.categories)
        return DerivedFeature(index, is_listed), 0.5, condition.negated
    if schema.columns[index].kind in _UNCHANGED_KINDS or condition.high == inf:
        return DerivedFeature(index), condition.high, True
    # float32 resolves the microseconds since 1970 only to about two minutes.
    is_later = condition._replace(low=condition.high, high=inf, missing=False)
    return DerivedFeature(index, is_later), 0.5, True


def _list_features(nodes: list[_Node], n_features: int) -> tuple[DerivedFeature, ...]:
    """List the inputs of the splits, and each feature that has none, by feature."""
    features = list(dict.fromkeys(node.feature for node in nodes if node.feature))
    unused = set(range(n_features)) - {feature.feature_idx for feature in features}
    features += map(DerivedFeature, unused)
    return tuple(sorted(features, key=lambda feature: feature.feature_idx))
