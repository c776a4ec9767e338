"""Decision trees and rule models that people can read, as scikit-learn estimators."""

from sklearn_logic._editing.rules import remove_rules
from sklearn_logic._editing.trees import collapse_nodes, replace_split
from sklearn_logic._editing.values import refit_values
from sklearn_logic._export.explanation import explain
from sklearn_logic._export.graphviz import export_graphviz
from sklearn_logic._export.html import format_html as _format_html
from sklearn_logic._export.json import from_json, to_json
from sklearn_logic._export.plots.pruning_path import plot_pruning_path
from sklearn_logic._export.plots.rules import plot_rule_space, plot_rules
from sklearn_logic._export.plots.tree import plot_tree
from sklearn_logic._export.rule_table import export_rules
from sklearn_logic._export.sklearn_tree import to_sklearn
from sklearn_logic._export.sql import export_sql
from sklearn_logic._export.text import export_text
from sklearn_logic._inspection.counterfactuals import find_counterfactuals
from sklearn_logic._inspection.splits import list_splits
from sklearn_logic.estimators._base import BaseModel as _BaseModel
from sklearn_logic.estimators.rule_classifier import RuleInductionClassifier
from sklearn_logic.estimators.rule_regressor import RuleInductionRegressor
from sklearn_logic.estimators.tree_classifiers import (
    ID3Classifier,
    PrunedTreeClassifier,
)
from sklearn_logic.estimators.tree_regressor import CARTRegressor

# The estimators cannot import the exports, which import them.
_BaseModel._format_html = _format_html

__version__ = "0.2.0.dev0"

__all__ = [
    "CARTRegressor",
    "ID3Classifier",
    "PrunedTreeClassifier",
    "RuleInductionClassifier",
    "RuleInductionRegressor",
    "collapse_nodes",
    "explain",
    "export_graphviz",
    "export_rules",
    "export_sql",
    "export_text",
    "find_counterfactuals",
    "from_json",
    "list_splits",
    "plot_pruning_path",
    "plot_rule_space",
    "plot_rules",
    "plot_tree",
    "refit_values",
    "remove_rules",
    "replace_split",
    "to_json",
    "to_sklearn",
]
