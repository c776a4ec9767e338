"""Validate and encode y, ``sample_weight`` and ``class_weight``.

The argument ``name`` is the parameter to cite in messages, such as "y" or "y_val".
"""

import narwhals as nw
import numpy as np
from narwhals import dependencies
from scipy import sparse
from sklearn.utils import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from sklearn_logic._data.categories import warn_of_respellings
from sklearn_logic._data.column_parsing import (
    CategoricalColumn,
    factorize_pandas_array,
    is_missing,
    is_pandas_label_dtype,
    parse_column,
)
from sklearn_logic._data.literals import parse_literal
from sklearn_logic._data.schema import MISSING_MARKERS
from sklearn_logic._data.targets import Targets
from sklearn_logic._utils.jit import kernel, signed
from sklearn_logic._utils.typing import ArrayLike
from sklearn_logic._utils.warnings import warn

_MAX_MAGNITUDE = 1e75  # The search multiplies up to four such numbers.
_MAX_CLASSES = 2_000
_MAX_SMALL_INTEGER = 1_023


def check_sample_weight(
    sample_weight: ArrayLike, n_samples: int, name: str
) -> np.ndarray:
    """Return a finite, non-negative weight for each sample."""
    if sample_weight is None:
        return np.ones(n_samples)
    try:
        weight = np.array(np.asarray(sample_weight), np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if weight.ndim == 0:
        weight = np.full(n_samples, weight)
    if weight.shape != (n_samples,):
        raise ValueError(f"{name} has shape {weight.shape}; expected ({n_samples},).")
    min_weight, max_weight = weight.min(), weight.max()
    if not (min_weight >= 0 and max_weight < np.inf):
        raise ValueError(
            f"{name} must be finite and not negative, with no NaN. Got values "
            f"from {min_weight} to {max_weight}."
        )
    if max_weight == 0:
        raise ValueError(
            f"{name} must hold at least one non-zero weight, but all are zero."
        )
    if not 1 / _MAX_MAGNITUDE <= max_weight <= _MAX_MAGNITUDE:
        raise ValueError(_format_scale_error(name, max_weight))
    return weight


def make_frequency_weights(
    sample_weight: np.ndarray, is_used: np.ndarray
) -> np.ndarray:
    """Scale the weights up, if those of the used samples have a mean below 1."""
    mean = sample_weight.compress(is_used).mean()
    return sample_weight / mean if mean < 1 else sample_weight


def _format_scale_error(name: str, max_magnitude: float) -> str:
    return (
        f"{name} must be on a scale from 1e-75 to 1e75, but its largest magnitude is "
        f"{max_magnitude:g}. Rescale it."
    )


def factorize_text_series(y: ArrayLike) -> tuple[ArrayLike, np.ndarray | None]:
    """Replace a pandas series of text by indices into its sorted labels.

    That avoids a Python object per sample. Return the indices and the labels, or
    ``(y, None)`` if y is of another type or has a missing value.
    """
    is_series = type(y) is not np.ndarray and dependencies.is_pandas_series(y)
    if not (is_series and is_pandas_label_dtype(y.dtype)):
        return y, None
    if y.dtype.name == "category" and y.dtype.categories.inferred_type != "string":
        return y, None
    column = factorize_pandas_array(y.array)
    if column.codes.min(initial=0) < 0:
        return y, None
    labels = np.array(column.labels, object)
    order = labels.argsort()
    return order.argsort().take(column.codes), labels[order]


def check_outputs(y: ArrayLike, name: str) -> np.ndarray:
    """Validate y, and return it with shape (n_samples, n_outputs)."""
    if y is None:
        raise ValueError(f"fit requires {name} to be passed, but the target y is None.")
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biu":
        return y[:, None]  # It cannot hold a missing value.
    if sparse.issparse(y):
        raise ValueError(f"{name} is sparse. Pass it as a dense array.")
    outputs = np.asarray(y)
    if outputs.ndim not in (1, 2) or outputs.shape[1:] == (0,):
        raise ValueError(f"{name} has shape {outputs.shape}; expected 1 or 2 axes.")
    if outputs.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}.")
    _check_no_missing(_find_missing(y, outputs), name)
    return outputs[:, None] if outputs.ndim == 1 else outputs


def _find_missing(y: ArrayLike, outputs: np.ndarray) -> np.ndarray:
    """Return a mask of the missing values of y, which ``np.asarray`` may have lost."""
    if isinstance(y, np.ma.MaskedArray):
        return np.ma.getmaskarray(y) | _find_missing(y.data, outputs)
    if outputs.dtype.kind in "fmM":
        mask = np.isnan(outputs)
    elif outputs.dtype.kind == "O":
        mask = _find_missing_objects(outputs)
    elif outputs.dtype.kind in "UST" and (
        isinstance(y, list | tuple) or outputs.dtype.kind == "T"
    ):
        mask = _find_missing_objects(np.array(y, object))  # NaN became "nan".
    else:
        mask = np.zeros(outputs.shape, bool)
    # NumPy reads a null in an Arrow dictionary as one of the other values.
    if dependencies.is_pyarrow_chunked_array(y):
        mask |= np.asarray(y.is_null())
    elif dependencies.is_pyarrow_table(y):
        mask |= np.column_stack([column.is_null() for column in y.columns])
    return mask


def _find_missing_objects(values: np.ndarray) -> np.ndarray:
    if set(map(type, values.flat)) <= {str, int, bool}:
        return np.zeros(values.shape, bool)
    return np.vectorize(is_missing, [bool])(values)


def _check_no_missing(mask: np.ndarray, name: str) -> None:
    if mask.any():
        rows = np.unique(mask.nonzero()[0])
        raise ValueError(
            f"Input {name} contains NaN or another missing value in {len(rows):,} "
            f"row{'s' * (len(rows) > 1)}, first at index {rows[0]}. Drop those rows "
            f"or fill in {name}."
        )


def _is_missing_marker(value: object) -> bool:
    return isinstance(value, str) and value.strip() in MISSING_MARKERS


def encode_numeric_targets(outputs: np.ndarray, name: str) -> Targets:
    """Encode a numeric y."""
    if outputs.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations. Convert them to numbers.")
    try:
        targets = Targets.from_numbers(outputs)
    except (TypeError, ValueError) as error:
        _check_no_missing(np.vectorize(_is_missing_marker, [bool])(outputs), name)
        raise ValueError(
            f"{name} must hold numbers, with no missing values: {error}"
        ) from None
    max_magnitude = np.abs(targets.target_value).max()
    if not np.isfinite(max_magnitude):
        raise ValueError(f"Input {name} contains NaN or infinity.")
    if max_magnitude > _MAX_MAGNITUDE or 0 < max_magnitude < 1 / _MAX_MAGNITUDE:
        raise ValueError(_format_scale_error(name, max_magnitude))
    return targets


def fit_encode_classes(
    outputs: np.ndarray, name: str, text_labels: np.ndarray | None = None
) -> tuple[list[np.ndarray], Targets]:
    """Return the sorted classes of each output, and y encoded by them.

    ``outputs`` holds indices into ``text_labels``, if `factorize_text_series` gave any.
    """
    classes, codes = [], np.empty(outputs.shape, np.uint32)
    for output_idx in range(outputs.shape[1]):
        distinct, codes[:, output_idx] = _factorize(outputs[:, output_idx], name)
        classes.append(distinct if text_labels is None else text_labels[distinct])
    n_classes = [len(labels) for labels in classes]
    if max(n_classes) > _MAX_CLASSES:
        raise ValueError(
            f"{name} has {max(n_classes):,} classes; the limit is {_MAX_CLASSES:,}. "
            "For a numeric target, use CARTRegressor."
        )
    for output_idx, output_classes in enumerate(classes):
        if 2 * len(output_classes) > len(outputs):  # Otherwise it cannot warn.
            check_classification_targets(codes[:, output_idx])
        if output_classes.dtype.kind in "OUT":
            _warn_of_text_classes(output_classes.tolist(), name)
    return classes, Targets.from_classes(codes, n_classes)


def _warn_of_text_classes(classes: list[str], name: str) -> None:
    warn_of_respellings(classes, name, "Use one spelling for each class.")
    markers = [label for label in classes if _is_missing_marker(label)]
    other_labels = [label.strip() for label in classes if not _is_missing_marker(label)]
    # Among words, "NA" or "None" is a plausible class.
    if markers and other_labels and None not in map(parse_literal, other_labels):
        warn(
            f"{name} has the class {markers[0]!r}, which looks like a missing value. "
            "If it is one, drop those rows."
        )


def warn_of_reversed_order(y: ArrayLike, classes: np.ndarray) -> None:
    """Warn if ``monotonic_cst`` refers to the lower class of an ordered binary y.

    Parameters
    ----------
    y : array-like
        As given to ``fit``.
    classes : ndarray of shape (2,)
        The sorted classes.
    """
    negative, positive = classes.tolist()
    order = _get_declared_order(y)
    declared = [label for label in order if label in (negative, positive)]
    if declared == [positive, negative]:
        warn(
            f"monotonic_cst constrains the probability of classes_[1], which is "
            f"{positive!r}, although y is ordered {positive!r} < {negative!r}. To "
            f"constrain that of {negative!r}, negate monotonic_cst or pass "
            f"y == {negative!r}."
        )


def _get_declared_order(y: ArrayLike) -> list:
    """Return the categories of an ordered categorical y, or else an empty list."""
    if hasattr(y, "categories"):  # pandas.Categorical, which is not a series
        return list(y.categories) if y.ordered else []
    if hasattr(y, "dictionary"):  # pyarrow.DictionaryArray, likewise
        return y.dictionary.to_pylist() if y.type.ordered else []
    series = nw.from_native(y, pass_through=True, allow_series=True)
    if isinstance(series, nw.DataFrame):
        series = series[:, 0]
    if not isinstance(series, nw.Series):
        return []
    parsed_column = parse_column(series, as_labels=None)
    return (
        parsed_column.labels
        if isinstance(parsed_column, CategoricalColumn) and parsed_column.is_ordered
        else []
    )


def encode_classes(
    outputs: np.ndarray, classes: list[np.ndarray], name: str
) -> Targets:
    """Encode y by the classes of the training samples."""
    codes = []
    for labels, fitted_classes in zip(outputs.T, classes, strict=True):
        distinct_labels, inverse_indices = _factorize(labels, name)
        index_by_label = {
            label: index for index, label in enumerate(fitted_classes.tolist())
        }
        if unseen_classes := [
            label for label in distinct_labels.tolist() if label not in index_by_label
        ]:
            raise ValueError(
                f"{name} has classes that are not in the training y: "
                f"{unseen_classes[:10]}. Its classes must be a subset of those."
            )
        codes.append(
            np.array([index_by_label[label] for label in distinct_labels.tolist()])[
                inverse_indices
            ]
        )
    return Targets.from_classes(
        np.array(codes).T, [len(fitted_classes) for fitted_classes in classes]
    )


def compute_class_weights(
    class_weight: str | dict | list[dict] | None,
    classes: list[np.ndarray],
    targets: Targets,
    weight: np.ndarray,
) -> np.ndarray:
    """Return the weight of each class of each output, of shape (n_values,)."""
    output_weights = class_weight if isinstance(class_weight, list) else [class_weight]
    if class_weight == "balanced":
        output_weights *= len(classes)
    if len(output_weights) != len(classes):
        raise ValueError(
            f"class_weight needs a dict for each of {len(classes)} outputs, got "
            f"{class_weight!r}."
        )
    factors = []
    for output_idx, (output_weight, labels) in enumerate(
        zip(output_weights, classes, strict=True)
    ):
        if output_weight == "balanced":
            codes = (
                targets.value_idx[:, output_idx] - targets.output_offsets[output_idx]
            )
            totals = np.bincount(codes, weight, len(labels))
            mean_total = totals.sum() / np.count_nonzero(totals)
            factors.append(mean_total / np.where(totals > 0, totals, mean_total))
        else:
            factors.append(
                compute_class_weight(output_weight, classes=labels, y=labels)
            )
    class_weights = np.concatenate(factors)
    if not (np.isfinite(class_weights).all() and class_weights.min() >= 0):
        raise ValueError(
            f"class_weight must be finite and not negative, got {class_weight!r}."
        )
    return class_weights


def _factorize(labels: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and the index of each label among them."""
    dtype_kind = labels.dtype.kind
    if dtype_kind in "biuf" and labels.itemsize <= 8:
        codes = np.empty(len(labels), np.uint32)
        classes = np.empty(_MAX_SMALL_INTEGER + 1, np.uint32)
        ranks = np.zeros(_MAX_SMALL_INTEGER + 1, np.uint32)
        if n_classes := _factorize_small_integers(
            labels.astype(np.float64), codes, classes, ranks
        ):
            return classes[:n_classes].astype(labels.dtype), codes
    if dtype_kind == "O":
        return _factorize_objects(labels.tolist(), name)
    classes = np.unique(labels)
    if dtype_kind in "fmM" and not np.isfinite(classes).all():
        raise ValueError(f"Input {name} contains NaN or infinity.")
    if dtype_kind == "f" and (classes != np.rint(classes)).any():
        raise ValueError(
            f"Unknown label type: continuous. {name} holds non-integer floats, but "
            "classes must be discrete. For a numeric target, use CARTRegressor."
        )
    return classes, classes.searchsorted(labels)


@kernel
def _factorize_small_integers(
    labels: np.ndarray, codes: np.ndarray, classes: np.ndarray, ranks: np.ndarray
) -> int:
    """Write the result of `_factorize` to ``classes`` and ``codes``, without sorting.

    ``ranks`` is a zeroed lookup table. Return the number of classes, or 0 if a label
    is not an index into it.
    """
    n_classes = max_code = 0
    for i in range(len(labels)):
        if not 0 <= labels[i] < len(ranks) or signed(labels[i]) != labels[i]:
            return 0
        codes[i] = code = signed(labels[i])
        ranks[codes[i]] = 1
        max_code = code if code > max_code else max_code
    for code in range(max_code + 1):
        if ranks[code]:
            classes[n_classes], ranks[code] = code, n_classes
            n_classes += 1
    for i in range(len(codes)):
        codes[i] = ranks[codes[i]]
    return n_classes


def _factorize_objects(labels: list, name: str) -> tuple[np.ndarray, np.ndarray]:
    label_types = set(map(type, labels))
    if not all(issubclass(label_type, str) for label_type in label_types):
        if all(
            issubclass(label_type, int | float | np.number | np.bool_)
            for label_type in label_types
        ):
            return _factorize(np.array(labels), name)
        type_names = ", ".join(
            sorted(label_type.__name__ for label_type in label_types)
        )
        raise ValueError(
            f"Unknown label type: {name} must be all text or all numbers, with no "
            f"missing value, but it holds {type_names}."
        )
    classes = sorted(set(labels))
    index_by_label = {label: index for index, label in enumerate(classes)}
    codes = np.fromiter(map(index_by_label.__getitem__, labels), np.intp, len(labels))
    return np.array(classes, object), codes
