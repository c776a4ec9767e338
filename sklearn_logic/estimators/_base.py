"""The base class of all estimators: common parameters, fitted state and pickling."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from numbers import Integral, Real
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sklearn_logic._data import encoding
from sklearn_logic._data.fit_data import FitData
from sklearn_logic._data.matrix import Matrix, as_matrix
from sklearn_logic._data.schema import Schema
from sklearn_logic._model_selection.splits import CVParameter
from sklearn_logic._serialization.model import deserialize_model, serialize_model
from sklearn_logic._utils.sklearn_compat import (
    AttrsDict,
    HasMethods,
    Interval,
    StrOptions,
    validate_parameter_constraints,
)
from sklearn_logic._utils.typing import ArrayLike, TableLike

type Constraints = dict[str, list[object]]

NON_NEGATIVE = Interval(Real, 0, None, closed="left")
NUMBER_OR_AUTO = [NON_NEGATIVE, StrOptions({"auto"})]
FRACTION = Interval(Real, 0, 1, closed="neither")
CLASS_WEIGHT = [Mapping, list, StrOptions({"balanced"}), None]
COST_MATRIX = [Mapping, "array-like", None]

_PICKLE_KEY = "fitted state"
_FITTED_ATTRIBUTES = {
    *("schema_", "n_features_in_", "is_categorical_", "feature_names_in_"),
    *("classes_", "n_classes_", "n_outputs_", "tree_", "rule_set_"),
    *("ccp_alpha_", "shrinkage_", "pruning_path_", "max_features_", "feature_stats_"),
}


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator_dataclass[Class: type](cls: Class) -> Class:
    """Make each field of an estimator a keyword parameter, as scikit-learn expects."""
    dataclass(kw_only=True, repr=False, eq=False, match_args=False)(cls)
    return cls


def make_min_integer(minimum: int) -> Interval:
    """Return the constraint for an integer of at least ``minimum``."""
    return Interval(Integral, minimum, None, closed="left")


def describe_features(schema: Schema) -> dict[str, object]:
    """Return the fitted attributes that follow from a schema."""
    names = (
        {"feature_names_in_": np.array(schema.names, object)}
        if schema.has_names
        else {}
    )
    return {
        "schema_": schema,
        "n_features_in_": len(schema.columns),
        "is_categorical_": schema.is_categorical,
        **names,
    }


def _check_parameter(cls: type[BaseModel], name: str, value: object) -> None:
    validate_parameter_constraints(
        cls._parameter_constraints, {name: value}, cls.__name__
    )


# ``typed``, because 1 and 1.0 satisfy different constraints.
_check_scalar_parameter = lru_cache(maxsize=256, typed=True)(_check_parameter)


@estimator_dataclass
class BaseModel(BaseEstimator):
    """An estimator that accepts data frames with text, dates and missing values."""

    g0: float = 0.0
    ccp_alpha: float | str = "auto"
    cv: CVParameter = 5
    categorical_features: ArrayLike = "from_dtype"
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: int = 0

    # Formats the fitted model for notebooks. The package's __init__ sets it.
    _format_html: ClassVar[Callable[[BaseModel], str]]

    _parameter_constraints: ClassVar[Constraints] = {
        "g0": [NON_NEGATIVE],
        "ccp_alpha": NUMBER_OR_AUTO,
        "cv": [make_min_integer(2), HasMethods(["split", "get_n_splits"]), Iterable],
        "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    @classmethod
    @cache  # It inspects a signature, and ensembles call it several times per clone.
    def _get_param_names(cls) -> list[str]:
        return super()._get_param_names()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "schema_" in vars(self)

    def _get_fitted_attr_html(self, doc_link: str = "") -> AttrsDict:
        """Append the model to scikit-learn's display, also inside another estimator."""
        attributes = super()._get_fitted_attr_html(doc_link)
        if self.__sklearn_is_fitted__():
            try:
                section = self._format_html()
            except Exception as error:  # The rest of the display must still appear.
                section = f"<pre>Cannot show the model: {escape(repr(error))}</pre>"
            html = attributes._html_repr() + section
            attributes._html_repr = lambda: html
        return attributes

    def _check_parameters(self) -> None:
        # _validate_params also checks the defaults, which takes a fifth of a small fit.
        constraints, cls = self._parameter_constraints, type(self)
        for name, value in vars(self).items():
            if name in constraints and value is not getattr(cls, name, ...):
                is_scalar = type(value) in (int, float, str)
                check = _check_scalar_parameter if is_scalar else _check_parameter
                check(cls, name, value)  # type: ignore[arg-type]
        if isinstance(self.cv, str):
            raise ValueError(
                "cv must be an integer, a splitter or an iterable of splits, got "
                f"{self.cv!r}."
            )

    def _check_fitted(self) -> None:
        # check_is_fitted builds the tags, which is slow beside predicting one sample.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _set_fitted(
        self, schema: Schema, classes: list[np.ndarray], **attributes: Any
    ) -> None:
        """Replace all fitted attributes at once, so that Ctrl-C leaves no mixture."""
        attributes |= describe_features(schema)
        if len(classes) == 1:
            attributes |= {"classes_": classes[0], "n_classes_": len(classes[0])}
        elif classes:
            n_classes = np.array(list(map(len, classes)))
            attributes |= {"classes_": classes, "n_classes_": n_classes}
        if "tree_" in attributes:
            attributes["n_outputs_"] = attributes["tree_"].n_outputs
        self.__dict__ = self._get_unfitted_state() | attributes

    def _copy_with(self, **attributes: object) -> Self:
        """Return a copy in which some fitted attributes are replaced."""
        model = object.__new__(type(self))
        fitted = {
            name: vars(self)[name] for name in vars(self).keys() & _FITTED_ATTRIBUTES
        }
        model.__dict__ = deepcopy(self._get_unfitted_state()) | fitted | attributes
        return model

    def _copy_with_refit(self, data: FitData, **attributes: object) -> Self:
        """Do as `_copy_with`, for a tree or rule set that was refitted to ``data``."""
        stats = data.compute_feature_stats()
        return self._copy_with(pruning_path_=None, feature_stats_=stats, **attributes)

    def _list_classes(self) -> list[np.ndarray]:
        """List the classes of each output; the list of a regressor is empty."""
        classes = getattr(self, "classes_", [])
        return classes if isinstance(classes, list) else [classes]

    def _get_unfitted_state(self) -> dict[str, object]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in _FITTED_ATTRIBUTES
        }

    def __getstate__(self) -> dict[str, object]:
        state = self._get_unfitted_state()
        if self.__sklearn_is_fitted__():
            state[_PICKLE_KEY] = serialize_model(self.__dict__)
        return state

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)
        if fitted_state := self.__dict__.pop(_PICKLE_KEY, None):
            self._set_fitted(**deserialize_model(fitted_state))

    def _encode_samples(self, X: TableLike) -> Matrix:
        """Validate and encode the samples to predict."""
        self._check_fitted()
        return as_matrix(encoding.encode_samples(self.schema_, X, type(self).__name__))
