"""Search a tree or a rule set for the changes that get a target class."""

import numpy as np

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._formatting.predicates import format_predicate
from sklearn_logic._inspection.counterfactuals.changes import BestChanges
from sklearn_logic._inspection.counterfactuals.domains import FeatureDomains
from sklearn_logic._inspection.counterfactuals.enumeration import ChangeEnumerator
from sklearn_logic._model.conditions import Condition
from sklearn_logic.rules._predicates import AtLeast
from sklearn_logic.rules.model import RuleSet
from sklearn_logic.tree._paths import iter_branches
from sklearn_logic.tree.structure import Tree


def search_tree(
    tree: Tree, matrix: Matrix, class_idx: int, domains: FeatureDomains
) -> BestChanges:
    """Move each sample into each leaf of the class, and keep the nearest."""

    def has_target(matrix: Matrix) -> np.ndarray:
        return tree.select_classes(tree.predict_values(matrix))[:, 0] == class_idx

    best = BestChanges(matrix, has_target(matrix))
    samples, branches = np.flatnonzero(best.n_changes), list(iter_branches(tree))
    for branch in branches:
        if branch.is_terminal and tree.predicted_class[branch.node_idx, 0] == class_idx:
            new_values = {
                condition.feature_idx: domains.find_nearest(
                    condition, best.read_feature(condition.feature_idx)[samples]
                )
                for condition in branch.path
            }
            best.update(samples, new_values, domains)
    if tree.branch_fractions is not None:
        # A sample that keeps a missing value is predicted by several leaves.
        conditions = [branch.condition for branch in branches]
        features = {condition.feature_idx for condition in conditions}
        has_missing = np.isnan(list(map(best.read_feature, features))).any(axis=0)
        ChangeEnumerator(conditions, has_target, domains).improve_changes(
            best, has_missing
        )
    return best


def search_rule_set(
    rule_set: RuleSet, matrix: Matrix, class_idx: int, domains: FeatureDomains
) -> BestChanges:
    """Enumerate the changes of a few features."""

    def has_target(matrix: Matrix) -> np.ndarray:
        return (
            rule_set.decision.select_class(rule_set.predict_values(matrix)) == class_idx
        )

    conditions: list[Condition] = []
    for rule_id, rule in enumerate(rule_set.rules):
        predicate = rule.predicate
        if (
            not isinstance(predicate, AtLeast)
            or predicate.min_satisfied < rule.n_conditions
        ):
            raise ValueError(
                "find_counterfactuals needs rules of family 'stump' or 'conjunction', "
                f"but rule {rule_id} is: {format_predicate(predicate, domains.schema)}."
            )
        conditions += predicate.conditions
    best = BestChanges(matrix, has_target(matrix))
    enumerator = ChangeEnumerator(conditions, has_target, domains)
    enumerator.improve_changes(best, np.ones(matrix.n_samples, bool))
    best.is_exhaustive = enumerator.is_exhaustive
    return best
