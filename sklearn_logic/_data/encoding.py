"""Infer the schema of X, and encode X as a matrix of floats."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from sklearn_logic._data.adapters import InputAdapter, wrap_input
from sklearn_logic._data.categories import (
    encode_categories,
    unify_labels,
    warn_of_respellings,
)
from sklearn_logic._data.column_parsing import (
    CategoricalColumn,
    NumericColumn,
    ParsedColumn,
    RawColumn,
    parse_column,
)
from sklearn_logic._data.matrix import EncodedArray
from sklearn_logic._data.schema import (
    CATEGORICAL,
    DAY,
    NUMERIC,
    Column,
    ColumnType,
    Schema,
    SourceType,
    UniformColumns,
)
from sklearn_logic._data.type_inference import infer_values, parse_values
from sklearn_logic._data.validation import (
    check_feature_names,
    check_no_infinity,
    check_same_type,
    is_identifier,
    warn_of_merged_integers,
)
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic._utils.warnings import warn

type Mask = NDArray[np.bool_]

_MAX_REPORTED_COLUMNS = 10
_NUMBER_ONLY = frozenset({ColumnType.NUMBER})


def fit_encode(
    X: TableLike,
    categorical_features: ArrayLike = "from_dtype",
    sample_mask: Mask | None = None,
) -> tuple[Schema, EncodedArray]:
    """Infer the schema of the training X, and encode X.

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The training input. It is never modified.
    categorical_features : "from_dtype", None or array-like, default="from_dtype"
        Names, indices or a mask of columns to treat as categorical, besides the
        category columns and the text that is neither numbers nor dates.
    sample_mask : ndarray of bool of shape (n_samples,), default=None
        The samples that determine the schema; all by default. All are encoded.

    Returns
    -------
    schema : Schema
        The type and categories of each column.
    encoded : ndarray or csr_array of shape (n_samples, n_features)
        The values, encoded as `ColumnType` describes: a contiguous float32 or float64
        array or, for sparse X, a canonical float64 array. It may share memory with X.
    """
    adapter = wrap_input(X)
    n_samples, n_features = adapter.shape
    if sample_mask is not None and len(sample_mask) != n_samples:
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"{n_samples} in X and {len(sample_mask)} in sample_weight."
        )
    categorical_indices = _resolve_categorical_features(categorical_features, adapter)
    if categorical_indices and adapter.is_sparse:
        raise ValueError(
            "Sparse X cannot have categorical columns, but categorical_features "
            f"selects {sorted(categorical_indices)}. Pass dense data."
        )

    columns: Sequence[Column]
    if not categorical_indices and (matrix := adapter.to_numeric_matrix()) is not None:
        column_type = (
            ColumnType.BOOLEAN if matrix.dtype.kind == "b" else ColumnType.NUMBER
        )
        encoded = matrix if adapter.is_sparse else _convert_to_floats(matrix)
        empty_features = (
            frozenset()
            if adapter.is_sparse
            else _find_empty_features(encoded, sample_mask)
        )
        columns = UniformColumns(column_type, n_features, adapter.names, empty_features)
    else:
        names = adapter.names or [
            f"x{feature_idx}" for feature_idx in range(n_features)
        ]
        inferred_columns: list[Column] = []

        def fit_encode_column(
            feature_idx: int, raw_column: RawColumn
        ) -> np.ndarray | float:
            column, parsed_column = _infer_column(
                names[feature_idx],
                raw_column,
                feature_idx in categorical_indices,
                sample_mask,
            )
            inferred_columns.append(column)
            return _encode_parsed_column(column, parsed_column, match_values=False)

        encoded = _encode_columns(
            adapter, names, fit_encode_column, preserve_dtypes=True
        )
        columns = tuple(inferred_columns)
        _warn_of_identifiers(columns)
        for feature_idx, column in enumerate(columns):
            if feature_idx not in categorical_indices:
                warn_of_respellings(
                    column.categories,
                    f"Column {column.name!r} of X",
                    "Use one spelling, or list the column in categorical_features if "
                    "they are different categories.",
                )
    schema = Schema(columns, adapter.has_names, adapter.is_numbered)
    check_no_infinity(schema, encoded)
    if not adapter.is_sparse:
        warn_of_merged_integers(schema, adapter, encoded, sample_mask)
    return schema, encoded


def encode_samples(
    schema: Schema, X: TableLike, estimator_name: str, *, check_infinity: bool = True
) -> EncodedArray:
    """Validate new samples against a schema, and encode them.

    Parameters
    ----------
    schema : Schema
        The schema from `fit_encode`.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The samples, in any container. It is never modified.
    estimator_name : str
        The name to use in errors and warnings.
    check_infinity : bool, default=True
        Whether to raise for an infinite value. If False, the caller must check.

    Returns
    -------
    ndarray or csr_array of shape (n_samples, n_features)
        The encoded values, as from `fit_encode`.
    """
    adapter = wrap_input(X)
    check_feature_names(schema, adapter, estimator_name)
    matrix = adapter.to_numeric_matrix() if schema.kinds <= NUMERIC else None
    if adapter.is_sparse:
        if matrix is None:
            raise ValueError(
                f"X is sparse, but {estimator_name} was fitted with categorical, date "
                "or duration columns. Pass dense data."
            )
        encoded = matrix
    elif matrix is not None and (schema.kinds == _NUMBER_ONLY or matrix.dtype == bool):
        encoded = _convert_to_floats(matrix)
    else:

        def encode_column(
            feature_idx: int, raw_column: RawColumn
        ) -> np.ndarray | float:
            column = schema.columns[feature_idx]
            if column.is_empty or column.kind is ColumnType.IDENTIFIER:
                return np.nan
            parsed_column = parse_column(
                raw_column, as_labels=column.kind in CATEGORICAL
            )
            if column.kind not in CATEGORICAL:
                if isinstance(parsed_column, CategoricalColumn):
                    parsed_column = parse_values(column, parsed_column)
                check_same_type(column, parsed_column)
            return _encode_parsed_column(column, parsed_column, match_values=True)

        encoded = _encode_columns(
            adapter, schema.names, encode_column, preserve_dtypes=False
        )
    if check_infinity:
        check_no_infinity(schema, encoded)
    return encoded


def encode_value(column: Column, value: object, source: str) -> float:
    """Encode one value of a column, which the argument ``source`` holds."""
    X = np.full((1, 1), None)
    X[0, 0] = value
    try:
        return float(encode_samples(Schema((column,), False), X, source)[0, 0])
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{source} has {value!r}, which is not a value of {column.name!r}, a "
            f"column of type {column.kind.value!r}."
        ) from error


def _resolve_categorical_features(
    categorical_features: ArrayLike, adapter: InputAdapter
) -> set[int]:
    """Convert the names, indices or mask in ``categorical_features`` to indices."""
    if categorical_features is None or (
        isinstance(categorical_features, str) and categorical_features == "from_dtype"
    ):
        return set()
    n_features = adapter.shape[1]
    selectors = np.asarray(categorical_features)
    if selectors.ndim == 1 and selectors.dtype.kind == "O":
        selectors = np.asarray(selectors.tolist())
    if selectors.ndim != 1 or (selectors.size and selectors.dtype.kind not in "biuUT"):
        raise ValueError(
            "categorical_features must be 'from_dtype', None, or a list of column "
            f"names, indices or Booleans. Got {categorical_features!r}."
        )
    if selectors.dtype.kind == "b":
        if len(selectors) != n_features:
            raise ValueError(
                f"categorical_features is a mask of length {len(selectors)}, but X has "
                f"{n_features} columns."
            )
        return set(np.flatnonzero(selectors).tolist())
    if selectors.dtype.kind in "iu":
        if out_of_range := [
            feature_idx
            for feature_idx in selectors.tolist()
            if not 0 <= feature_idx < n_features
        ]:
            raise ValueError(
                f"categorical_features has the indices {out_of_range}, but those of X "
                f"run from 0 to {n_features - 1}."
            )
        return set(selectors.tolist())
    index_by_name = {
        name: feature_idx for feature_idx, name in enumerate(adapter.names or ())
    }
    if unknown_names := [
        name for name in selectors.tolist() if name not in index_by_name
    ]:
        hint = "" if index_by_name else " X has no column names, so use indices."
        raise ValueError(
            f"categorical_features names columns that are not in X: "
            f"{unknown_names}.{hint}"
        )
    return {index_by_name[name] for name in selectors.tolist()}


def _convert_to_floats(matrix: np.ndarray) -> NDArray[np.floating]:
    """Return a contiguous float array, which is the matrix itself if it is one."""
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    flags = matrix.flags
    if matrix.dtype == dtype and flags.forc and flags.aligned:
        return matrix
    return matrix.astype(dtype)


def _find_empty_features(
    matrix: np.ndarray, sample_mask: Mask | None
) -> frozenset[int]:
    # One sample rules out nearly all features, which saves a pass over the matrix.
    """Return the features that are NaN in every sample of ``sample_mask``."""
    first_sample_idx, selection = (
        (0, slice(None)) if sample_mask is None else (sample_mask.argmax(), sample_mask)
    )
    candidates = np.isnan(matrix[first_sample_idx]).nonzero()[0].tolist()
    return frozenset(
        feature_idx
        for feature_idx in candidates
        if np.isnan(matrix[selection, feature_idx]).all()
    )


def _encode_columns(
    adapter: InputAdapter,
    names: Sequence[str],
    encode_column: Callable[[int, RawColumn], np.ndarray | float],
    preserve_dtypes: bool,
) -> NDArray[np.float64]:
    """Encode X column by column, and report all invalid columns in one error.

    The messages from ``encode_column`` start with a verb, and get the column name as
    a prefix here.
    """
    encoded = np.empty(adapter.shape, order="F")
    errors: dict[str, Exception] = {}
    for feature_idx, raw_column in enumerate(adapter.iter_columns(preserve_dtypes)):
        try:
            encoded[:, feature_idx] = encode_column(feature_idx, raw_column)
        except (TypeError, ValueError) as error:
            errors[names[feature_idx]] = error
    if errors:
        lines = [f"Column {name!r} of X {error}" for name, error in errors.items()]
        if (n_omitted := len(lines) - _MAX_REPORTED_COLUMNS) > 0:
            lines[_MAX_REPORTED_COLUMNS:] = [
                f"{n_omitted} more columns cannot be read."
            ]
        is_type_error = isinstance(next(iter(errors.values())), TypeError)
        raise (TypeError if is_type_error else ValueError)("\n".join(lines))
    return encoded


def _infer_column(
    name: str, raw_column: RawColumn, is_categorical: bool, sample_mask: Mask | None
) -> tuple[Column, ParsedColumn]:
    """Infer the type and categories of a column from the samples in the mask."""
    parsed_column = parse_column(raw_column, as_labels=is_categorical or None)
    selection = slice(None) if sample_mask is None else sample_mask
    if isinstance(parsed_column, NumericColumn):
        is_empty = bool(np.isnan(parsed_column.values[selection]).all())
        return Column(
            name,
            parsed_column.kind,
            time_zone=parsed_column.time_zone,
            is_empty=is_empty,
        ), parsed_column

    counts = parsed_column.count_labels(sample_mask)
    if not is_categorical and not parsed_column.has_category_dtype:
        if sample_mask is not None and counts and str not in map(type, counts):
            # Only excluded samples hold text, and they must not decide the type.
            masked_values = [
                value if is_selected else None
                for value, is_selected in zip(raw_column, sample_mask, strict=True)
            ]
            return _infer_column(name, masked_values, is_categorical, None)
        if (numeric_column := infer_values(parsed_column, counts)) is not None:
            column = Column(
                name,
                numeric_column.kind,
                time_zone=numeric_column.time_zone,
                source_type=SourceType.TEXT,
            )
            return column, numeric_column
        if is_identifier(counts):
            return Column(name, ColumnType.IDENTIFIER), parsed_column
    if parsed_column.is_ordered:
        parsed_column = unify_labels(
            parsed_column,
            [label for label in parsed_column.labels if label is not None],
        )
        categories = [
            label for label in dict.fromkeys(parsed_column.labels) if label is not None
        ]
    else:
        unified = unify_labels(parsed_column, counts)
        categories = sorted(
            counts if unified is parsed_column else unified.count_labels(sample_mask)
        )
        parsed_column = unified
    column_type = (
        ColumnType.ORDERED if parsed_column.is_ordered else ColumnType.CATEGORY
    )
    column = Column(
        name,
        column_type,
        tuple(categories),
        is_empty=not counts,
        source_type=parsed_column.source_type,
    )
    return column, parsed_column


def _warn_of_identifiers(columns: Sequence[Column]) -> None:
    for column in columns:
        if column.kind is ColumnType.IDENTIFIER:
            warn(
                f"Column {column.name!r} of X looks like names or identifiers, as "
                "nearly all its values occur once, and is not used. Drop it, or list "
                "it in categorical_features to use it."
            )


def _encode_parsed_column(
    column: Column, parsed_column: ParsedColumn, match_values: bool
) -> np.ndarray | float:
    """Return the encoded values of a column whose type matches ``column``."""
    if column.kind is ColumnType.IDENTIFIER:
        return np.nan
    if isinstance(parsed_column, NumericColumn):
        if column.kind is ColumnType.DATE and parsed_column.kind is not ColumnType.DATE:
            return np.floor(parsed_column.values / DAY) * DAY
        return parsed_column.values
    return encode_categories(column, parsed_column, match_values)
