"""Views, which give the exports one interface to trees and rule sets."""

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from sklearn_logic._export.views.base import ModelView
from sklearn_logic._export.views.regression_rules import RegressionRuleView
from sklearn_logic._export.views.rules import RuleView
from sklearn_logic._export.views.tree import TreeView
from sklearn_logic._formatting.conditions import format_label
from sklearn_logic._utils.typing import ArrayLike
from sklearn_logic._wrappers.unwrap import unwrap_model


def make_view(
    model: BaseEstimator,
    *,
    explicit: bool = False,
    feature_names: ArrayLike = None,
    class_names: ArrayLike = None,
) -> ModelView:
    """Return the view of a fitted estimator, or of a wrapper; see `export_text`."""
    unwrapped = unwrap_model(model)
    if feature_names is not None:
        names = _check_names(
            feature_names, len(unwrapped.schema.columns), "feature_names"
        )
        unwrapped = unwrapped._replace(schema=unwrapped.schema.rename_columns(names))
    view_class: type[ModelView] = TreeView
    if hasattr(unwrapped.estimator, "rule_set_"):
        view_class = (
            RuleView if is_classifier(unwrapped.estimator) else RegressionRuleView
        )
    view = view_class(unwrapped, explicit)
    if class_names is not None and view.classes:
        if len(view.classes) > 1:
            raise ValueError(
                f"class_names needs one output, but the model has {len(view.classes)}."
            )
        names = _check_names(class_names, len(view.classes[0]), "class_names")
        view.class_names = [list(map(format_label, names))]
    return view


def _check_names(names: ArrayLike, count: int, parameter_name: str) -> list[str]:
    if np.shape(names) != (count,) or len(set(map(str, names))) < count:
        raise ValueError(
            f"{parameter_name} must list {count} distinct names, got {names!r}."
        )
    return list(map(str, names))
