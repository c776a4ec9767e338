"""Reduce any nesting of wrappers to one plain estimator."""

from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple

from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._data.schema import ColumnType, Schema, UniformColumns
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic._wrappers.feature_map import NotFoldableError
from sklearn_logic._wrappers.fold_inputs import fold_steps
from sklearn_logic._wrappers.fold_outputs import (
    fold_calibration,
    fold_target_transform,
    fold_threshold,
)
from sklearn_logic._wrappers.lineage import is_passthrough
from sklearn_logic.estimators._base import BaseModel
from sklearn_logic.estimators._base_tree import BaseTree
from sklearn_logic.estimators._fit_data import NewSamples, RawSamples


class UnwrappedModel(NamedTuple):
    """A fitted estimator and the transformers that precede it.

    Attributes
    ----------
    estimator : estimator
        The tree or rule estimator, with the wrappers folded into it.
    steps : list of estimator
        The pipeline steps that could not be folded, in order.
    schema : Schema
        Its schema, with the feature names that ``steps`` output if it has none.
    is_folded : bool
        Whether it had steps that were folded. Those read Booleans as numbers.
    """

    estimator: BaseModel
    steps: list[BaseEstimator]
    schema: Schema
    is_folded: bool

    def get_tree_estimator(self, function_name: str) -> BaseTree:
        """Return the estimator, which a public function requires to be a tree."""
        if not isinstance(self.estimator, BaseTree):
            raise ValueError(
                f"{function_name} needs a tree, but model is a "
                f"{type(self.estimator).__name__}."
            )
        return self.estimator

    def encode_samples(self, X: TableLike) -> Matrix:
        """Apply ``steps`` to ``X``, and encode the result."""
        return self.estimator._encode_samples(self._transform(X))

    def encode_labeled_samples(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike
    ) -> NewSamples:
        """Do as `encode_samples`, with targets and weights."""
        return NewSamples.from_raw(
            self.estimator, RawSamples(self._transform(X), y, sample_weight)
        )

    def rewrap(self, estimator: BaseModel) -> BaseEstimator:
        """Return another estimator after copies of ``steps``, if there are any."""
        return (
            make_pipeline(*deepcopy(self.steps), estimator) if self.steps else estimator
        )

    def _transform(self, X: TableLike) -> TableLike:
        for step in self.steps:
            X = step.transform(X)
        return X


def unwrap_model(model: BaseEstimator) -> UnwrappedModel:
    """Return a plain estimator that predicts as ``model`` does, from its raw input."""
    estimator, steps = _fold_outputs(model)
    for n_kept, step in enumerate(steps):
        with suppress(NotFoldableError):
            input_schema = _make_input_schema(step)
            estimator = fold_steps(estimator, steps[n_kept:], input_schema)
            schema = _name_columns(estimator.schema_, steps[:n_kept])
            return UnwrappedModel(estimator, steps[:n_kept], schema, is_folded=True)
    return UnwrappedModel(
        estimator, steps, _name_columns(estimator.schema_, steps), is_folded=False
    )


def _fold_outputs(model: BaseEstimator) -> tuple[BaseModel, list[BaseEstimator]]:
    """Return the estimator with all that follows it folded in, and the steps before."""
    match model:
        case BaseModel():
            check_is_fitted(model)
            return model, []
        case Pipeline():
            estimator, steps = _fold_outputs(model.steps[-1][1])
            return estimator, _list_steps(model.steps[:-1]) + steps
        case FrozenEstimator():
            return _fold_outputs(model.estimator)
        case FixedThresholdClassifier() | TunedThresholdClassifierCV():
            if isinstance(model, TunedThresholdClassifierCV):
                check_is_fitted(model, "estimator_")
            fold, inner = fold_threshold, getattr(model, "estimator_", model.estimator)
        case CalibratedClassifierCV():
            check_is_fitted(model)
            if len(model.calibrated_classifiers_) > 1:
                raise ValueError(
                    "CalibratedClassifierCV averages "
                    f"{len(model.calibrated_classifiers_)} models, so it is not one "
                    "tree. Fit it with ensemble=False."
                )
            fold, inner = fold_calibration, model.calibrated_classifiers_[0].estimator
        case TransformedTargetRegressor():
            check_is_fitted(model)
            fold, inner = fold_target_transform, model.regressor_
        case _ if hasattr(model, "refit"):
            check_is_fitted(model, "best_estimator_")
            return _fold_outputs(model.best_estimator_)
        case _:
            raise TypeError(
                "model must be an estimator of sklearn-logic, or a search, pipeline, "
                "threshold, calibration or target transform around one, but got "
                f"{type(model).__name__}."
            )
    estimator, steps = _fold_outputs(inner)
    return fold(model, estimator), steps


def _list_steps(named_steps: list[tuple[str, BaseEstimator]]) -> list[BaseEstimator]:
    """Flatten nested pipelines, and omit the steps that do nothing."""
    return [
        *(_list_steps(step.steps) if isinstance(step, Pipeline) else [step])
        for _, step in named_steps
        if not is_passthrough(step)
    ]


def _make_input_schema(step: BaseEstimator) -> Schema:
    """Return a schema with the number and the names of a step's input columns."""
    if not hasattr(step, "n_features_in_"):
        raise NotFoldableError
    names = tuple(getattr(step, "feature_names_in_", ())) or None
    return Schema(
        UniformColumns(ColumnType.NUMBER, step.n_features_in_, names), bool(names)
    )


def _name_columns(schema: Schema, steps: list[BaseEstimator]) -> Schema:
    """Name unnamed columns after the output of ``steps``, if those give names."""
    if steps and not schema.has_names:
        with suppress(AttributeError):  # A step may lack get_feature_names_out.
            names = steps[0].get_feature_names_out(None)
            for step in steps[1:]:
                names = step.get_feature_names_out(names)
            return schema.rename_columns(names)
    return schema
