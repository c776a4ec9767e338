"""Trace each output of fitted preprocessing back to the one input that it is from."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from sklearn_logic._data.column_parsing import is_missing
from sklearn_logic._data.schema import Category
from sklearn_logic._utils.sklearn_compat import get_input_indices

type ValueMap = Callable[[np.ndarray], np.ndarray]


class Lineage(NamedTuple):
    """How one feature follows from one input column.

    Attributes
    ----------
    input_idx : int
        That column.
    functions : tuple of callable
        The steps, on arrays of floats or of objects. They round as the transformers do.
    categories : tuple or None
        The input's categories, if an encoder reads it.
    is_scaled, is_clipped : bool
        Whether a scaler has changed the values, and whether one has bounded them.
    slope, offset : float
        The effect of the scalers, apart from bounds and rounding.
    fill_values, sentinels : tuple
        What imputers insert, and the values other than NaN that they replace.
    is_indicator : bool
        Whether the feature tells only if the input is missing.
    had_missing : bool
        Whether a step has recorded that the input had missing values in training.
    """

    input_idx: int
    functions: tuple[ValueMap, ...] = ()
    categories: tuple[Category, ...] | None = None
    is_scaled: bool = False
    is_clipped: bool = False
    slope: float = 1.0
    offset: float = 0.0
    fill_values: tuple[object, ...] = ()
    sentinels: tuple[Category, ...] = ()
    is_indicator: bool = False
    had_missing: bool = False

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Transform values of the input."""
        with np.errstate(over="ignore"):
            for function in self.functions:
                values = function(values)
        return values

    def add_function(self, function: ValueMap, **changes: object) -> Lineage:
        """Return the lineage after one more step."""
        return self._replace(functions=(*self.functions, function), **changes)  # type: ignore[arg-type]


# None stands for a feature that cannot be traced.
type Lineages = list[Lineage | None]


def is_passthrough(step: object) -> bool:
    """Tell whether a step of a pipeline leaves its input as it is."""
    is_identity = isinstance(step, FunctionTransformer) and step.func is None
    return is_identity or step is None or isinstance(step, str)


def trace_steps(steps: Sequence[BaseEstimator], inputs: Lineages) -> Lineages | None:
    """Return the lineage of each output; None after a step of an unknown type."""
    for step in steps:
        if (outputs := _trace_step(step, inputs)) is None:
            return None
        inputs = outputs
    return inputs


def _trace_step(step: BaseEstimator, inputs: Lineages) -> Lineages | None:
    if is_passthrough(step):
        return inputs
    if isinstance(step, FrozenEstimator):
        return _trace_step(step.estimator, inputs)
    if isinstance(step, Pipeline):
        return trace_steps([child for _, child in step.steps], inputs)
    if isinstance(step, SelectorMixin):
        return [inputs[idx] for idx in step.get_support(indices=True)]
    # By exact type, since a subclass may transform in another way.
    tracer = _TRACERS.get(type(step))
    return tracer and tracer(step, inputs)


def _trace_column_transformer(
    transformer: ColumnTransformer, inputs: Lineages
) -> Lineages:
    outputs: Lineages = []
    for name, step, _ in transformer.transformers_:
        output_range = transformer.output_indices_[name]
        if n_outputs := output_range.stop - output_range.start:
            selected = [inputs[idx] for idx in get_input_indices(transformer, name)]
            is_weighted = name in (transformer.transformer_weights or ())
            traced = None if is_weighted else _trace_step(step, selected)
            outputs += traced or [None] * n_outputs
    return outputs


def _trace_scaler(scaler: BaseEstimator, inputs: Lineages) -> Lineages:
    """Each scaler computes ``clip((x - center) / divisor * factor + offset)``."""
    center, divisor, factor, offset, bounds = 0.0, 1.0, 1.0, 0.0, None
    match scaler:
        case StandardScaler():
            center = scaler.mean_ if scaler.with_mean else 0.0
        case RobustScaler():
            center = scaler.center_ if scaler.with_centering else 0.0
    if isinstance(scaler, MinMaxScaler):
        factor, offset = scaler.scale_, scaler.min_
    elif scaler.scale_ is not None:
        divisor = scaler.scale_
    if getattr(scaler, "clip", False):
        bounds = getattr(scaler, "feature_range", (-1.0, 1.0))
    constants = np.broadcast_arrays(
        center, divisor, factor, offset, np.empty(len(inputs))
    )
    rows = np.transpose(constants[:4]).astype(float).tolist()
    return [
        lineage and _add_scaling(lineage, *row, bounds=bounds)
        for lineage, row in zip(inputs, rows, strict=True)
    ]


def _add_scaling(
    lineage: Lineage,
    center: float,
    divisor: float,
    factor: float,
    offset: float,
    *,
    bounds: tuple[float, float] | None,
) -> Lineage:
    def scale(values: np.ndarray) -> np.ndarray:
        scaled = (values.astype(float) - center) / divisor * factor + offset
        return scaled if bounds is None else scaled.clip(*bounds)

    return lineage.add_function(
        scale,
        is_scaled=True,
        is_clipped=lineage.is_clipped or bounds is not None,
        slope=lineage.slope / divisor * factor,
        offset=(lineage.offset - center) / divisor * factor + offset,
    )


def _trace_imputer(imputer: SimpleImputer, inputs: Lineages) -> Lineages:
    sentinel = imputer.missing_values
    sentinels = () if is_missing(sentinel) else (sentinel,)

    def mark_missing(values: np.ndarray) -> np.ndarray:
        return values == sentinel if sentinels else values != values

    def impute(fill_value: object, values: np.ndarray) -> np.ndarray:
        values = values.copy()
        values[mark_missing(values)] = fill_value
        return values

    def add_step(
        lineage: Lineage | None, function: ValueMap, fill_value: object
    ) -> Lineage | None:
        return lineage and lineage.add_function(
            function,
            fill_values=(*lineage.fill_values, fill_value),
            sentinels=lineage.sentinels + sentinels,
        )

    fill_values = imputer.statistics_.tolist()
    outputs = [
        add_step(lineage, partial(impute, fill_value), fill_value)
        for lineage, fill_value in zip(inputs, fill_values, strict=True)
        if imputer.keep_empty_features or not is_missing(fill_value)
    ]
    for idx in imputer.indicator_.features_ if imputer.add_indicator else ():
        indicator = add_step(
            inputs[idx], lambda values: mark_missing(values) * 1.0, fill_values[idx]
        )
        outputs.append(
            indicator
            and indicator._replace(is_indicator=True, had_missing=not sentinels)
        )
    return outputs


def _trace_encoder(
    encoder: OneHotEncoder | OrdinalEncoder, inputs: Lineages
) -> Lineages:
    outputs: Lineages = []
    for idx, lineage in enumerate(inputs):
        labels = encoder.categories_[idx].tolist()
        codes, default = _compute_codes(encoder, idx)
        code_by_label = dict(zip(labels, codes, strict=True))
        missing_codes = [
            code for label, code in code_by_label.items() if is_missing(label)
        ]
        known = tuple(label for label in labels if not is_missing(label))
        if lineage and not _is_encodable(lineage, known, len(missing_codes)):
            lineage = None
        elif lineage and lineage.categories is None and not lineage.is_indicator:
            lineage = lineage._replace(
                categories=known + lineage.sentinels,
                had_missing=bool(missing_codes),
            )
        # An encoder that rejects NaN leaves its route to the model.
        fallback = np.nan if encoder.handle_unknown == "error" else default
        encode = _make_lookup(
            code_by_label, next(iter(missing_codes), fallback), default
        )
        encoded = lineage and lineage.add_function(encode)
        if isinstance(encoder, OrdinalEncoder):
            outputs.append(encoded)
            continue
        dropped_idx = None if encoder.drop_idx_ is None else encoder.drop_idx_[idx]
        dropped_code = None if dropped_idx is None else codes[dropped_idx]
        outputs += [
            encoded and encoded.add_function(partial(_indicate_code, code))
            for code in sorted(set(codes) - {dropped_code})
        ]
    return outputs


def _compute_codes(
    encoder: OneHotEncoder | OrdinalEncoder, idx: int
) -> tuple[list[float], float]:
    """Return the code of each category of one input, and that of other values."""
    labels, is_ordinal = (
        encoder.categories_[idx].tolist(),
        isinstance(encoder, OrdinalEncoder),
    )
    infrequent = getattr(encoder, "infrequent_categories_", [None] * (idx + 1))[idx]
    rare = {
        None if is_missing(label) else label
        for label in ([] if infrequent is None else infrequent)
    }
    keys = [None if is_missing(label) else label for label in labels]
    # An ordinal encoder has its own code for NaN, which is sorted last.
    is_nan = [
        is_ordinal and isinstance(label, float) and label != label for label in labels
    ]
    is_frequent = np.array([key not in rare for key in keys]) & ~np.array(is_nan)
    codes = np.where(is_frequent, is_frequent.cumsum() - 1.0, is_frequent.sum())
    if is_ordinal:
        codes[is_nan] = encoder.encoded_missing_value
        has_default = encoder.handle_unknown == "use_encoded_value"
        return codes.tolist(), encoder.unknown_value if has_default else -1.0
    is_grouped = rare and encoder.handle_unknown in ("infrequent_if_exist", "warn")
    return codes.tolist(), float(is_frequent.sum()) if is_grouped else -1.0


def _is_encodable(
    lineage: Lineage, known: tuple[object, ...], n_missing_labels: int
) -> bool:
    """Tell whether the labels are raw values, with one kind of missing value."""
    return (
        not lineage.is_scaled
        and n_missing_labels + (len(lineage.fill_values) > len(lineage.sentinels)) <= 1
        and len(known) > 0
        and all(isinstance(label, str | int | float) for label in known)
    )


def _make_lookup(
    code_by_label: dict[object, float], missing_code: float, default: float
) -> ValueMap:
    @cache  # Each one-hot feature looks up the same labels.
    def look_up(labels: tuple[object, ...]) -> np.ndarray:
        codes = (
            missing_code if label != label else code_by_label.get(label, default)
            for label in labels
        )
        return np.fromiter(codes, float, len(labels))

    return lambda values: look_up(tuple(values.tolist()))


def _indicate_code(code: float, codes: np.ndarray) -> np.ndarray:
    return (codes == code) * 1.0


_TRACERS: dict[type, Callable[[BaseEstimator, Lineages], Lineages]] = {
    ColumnTransformer: _trace_column_transformer,
    SimpleImputer: _trace_imputer,
    **dict.fromkeys([OneHotEncoder, OrdinalEncoder], _trace_encoder),
    **dict.fromkeys(
        [StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler], _trace_scaler
    ),
}
