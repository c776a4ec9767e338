"""A common interface to NumPy, SciPy, pandas, polars and Arrow input."""

from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Real

import narwhals as nw
import numpy as np
from narwhals import dependencies
from scipy import sparse
from sklearn.utils import check_array

from sklearn_logic._data.column_parsing import (
    RawColumn,
    get_value_types,
    is_pandas_label_dtype,
    list_pandas_index,
)
from sklearn_logic._data.matrix import EncodedArray, is_canonical
from sklearn_logic._data.schema import ColumnType
from sklearn_logic._utils.pandas_compat import get_column_arrays
from sklearn_logic._utils.typing import TableLike

# Up to this size, a frame is faster to read as Python objects than series by series.
_MAX_ROWS_AS_OBJECTS = 8


class InputAdapter:
    """Adapter for a 2-D NumPy array, and the base class for other containers.

    Attributes
    ----------
    data : array, sparse matrix or data frame
        The wrapped input.
    shape : tuple of int
        ``(n_samples, n_features)``, both positive.
    names : tuple of str or None
        The column labels of a data frame, as text. The label 0 becomes "x0".
    has_names : bool
        Whether there are column labels and they are strings.
    is_numbered : bool
        Whether there are column labels and they are not strings.
    is_sparse : bool
        Whether ``data`` is a SciPy sparse array or matrix.
    """

    names: tuple[str, ...] | None = None
    has_names = False
    is_numbered = False
    is_sparse = False

    def __init__(self, data: TableLike) -> None:
        self.data = data
        self.shape = shape = data.shape
        if len(shape) != 2 or 0 in shape:
            # Raises scikit-learn's standard error for this shape.
            array = data if isinstance(data, np.ndarray) else np.zeros(shape)
            check_array(array, dtype=None, ensure_all_finite=False, input_name="X")

    def to_numeric_matrix(self) -> EncodedArray | None:
        """Return X as one matrix if it is all numeric or all Boolean, else None."""
        data = self.data
        if data.dtype.kind in "fiub":
            return data
        # The first row is checked first, to reject a mixed table early.
        if data.dtype.kind == "O" and all(
            get_value_types(part.flat) == {ColumnType.NUMBER}
            for part in (data[0], data)
        ):
            return data.astype(np.float64)
        return None

    def iter_columns(self, preserve_dtypes: bool) -> Iterable[RawColumn]:
        """Iterate over the columns, as Python objects if faster and permitted."""
        return self.data.T


class _SparseAdapter(InputAdapter):
    is_sparse = True

    def to_numeric_matrix(self) -> EncodedArray | None:
        if self.data.dtype.kind == "c":
            raise ValueError(
                f"Complex data not supported. X has dtype {self.data.dtype}; "
                "it must be real."
            )
        matrix = sparse.csr_array(self.data)
        if not is_canonical(matrix.indices, matrix.indptr):
            matrix = matrix.copy()  # It may share its arrays with the caller's X.
            matrix.sum_duplicates()
        return matrix.astype(np.float64, copy=False)


class _FrameAdapter(InputAdapter):
    def __init__(self, data: TableLike, labels: Sequence[object]) -> None:
        super().__init__(data)
        is_text = {issubclass(cls, str) for cls in set(map(type, labels))}
        if len(is_text) > 1:
            raise TypeError(
                "Feature names are only supported if all input features have string "
                "names, but X has both strings and other labels. Convert them with "
                "X.columns = X.columns.astype(str), for example."
            )
        self.has_names = is_text.pop()
        self.is_numbered = not self.has_names
        self.names = tuple(map(str if self.has_names else _format_column_label, labels))
        if len(set(self.names)) < len(labels):
            duplicates = [
                name for name, count in Counter(self.names).items() if count > 1
            ]
            raise ValueError(
                f"X has duplicate column names: {duplicates}. Each must be unique."
            )

    def to_numeric_matrix(self) -> EncodedArray | None:
        return None

    def iter_columns(self, preserve_dtypes: bool) -> Iterable[RawColumn]:
        return nw.from_native(self.data, eager_only=True).iter_columns()


def _format_column_label(label: object) -> str:
    # In a condition, a bare number would read as a value.
    return f"x{label}" if isinstance(label, Real) else str(label)


# The pandas and polars adapters bypass narwhals where its cost per column dominates.
class _PandasAdapter(_FrameAdapter):
    def __init__(self, data: TableLike) -> None:
        super().__init__(data, list_pandas_index(data.columns))
        self._arrays = get_column_arrays(data)

    def to_numeric_matrix(self) -> EncodedArray | None:
        dtypes = [array.dtype for array in self._arrays]
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes):
            # Converting while the columns are joined saves a copy.
            is_float32 = np.result_type(*dtypes) == np.float32
            return self.data.to_numpy(np.float32 if is_float32 else np.float64)
        return None

    def iter_columns(self, preserve_dtypes: bool) -> Iterable[RawColumn]:
        if (
            preserve_dtypes
            or self.shape[0] > _MAX_ROWS_AS_OBJECTS
            or self._is_one_integer_categorical()
        ):
            return map(self._get_column, range(self.shape[1]))
        return self.data.to_numpy(dtype=object).T.tolist()

    def _get_column(self, feature_idx: int) -> RawColumn:
        array = self._arrays[feature_idx]
        if isinstance(array, np.ndarray) and array.dtype.kind in "biufO":
            return array
        if is_pandas_label_dtype(array.dtype):
            return array
        return nw.from_native(self.data.iloc[:, feature_idx], series_only=True)

    def _is_one_integer_categorical(self) -> bool:
        """Tell whether ``to_numpy`` may round integer categories to float64."""
        if self.shape[1] > 1:
            return False
        dtype = self.data.dtypes.iloc[0]
        return dtype == "category" and dtype.categories.dtype.kind in "iu"


class _PolarsAdapter(_FrameAdapter):
    def to_numeric_matrix(self) -> EncodedArray | None:
        if all(dtype.is_float() for dtype in self.data.dtypes):
            return self.data.to_numpy()
        return None

    def iter_columns(self, preserve_dtypes: bool) -> Iterable[RawColumn]:
        if preserve_dtypes or self.shape[0] > _MAX_ROWS_AS_OBJECTS:
            return super().iter_columns(preserve_dtypes)
        return map(list, zip(*self.data.rows(), strict=True))


def wrap_input(X: TableLike) -> InputAdapter:
    """Return the adapter for X, after checking that X is 2-D and not empty."""
    if type(X) is np.ndarray:
        return InputAdapter(X)
    if sparse.issparse(X):
        return _SparseAdapter(X)
    if dependencies.is_pandas_dataframe(X):
        return _PandasAdapter(X)
    if dependencies.is_polars_dataframe(X):
        return _PolarsAdapter(X, X.columns)
    if dependencies.is_pyarrow_table(X):
        return _FrameAdapter(X, X.column_names)
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(
            f"X is a lazy frame of type {type(X).__name__}, but must be in memory. "
            "Collect it first."
        )
    if isinstance(frame, nw.DataFrame):
        return _FrameAdapter(frame, frame.columns)
    return InputAdapter(_convert_to_array(X))


def _convert_to_array(X: TableLike) -> np.ndarray:
    if isinstance(X, np.ma.MaskedArray):
        if X.dtype.kind in "fmM":
            missing_value = np.array(
                ["NaN" if X.dtype.kind == "f" else "NaT"], X.dtype
            )[0]
            return np.asarray(X.filled(missing_value))
        return np.where(np.ma.getmaskarray(X), np.array(None), X.data.astype(object))
    if not isinstance(X, list | tuple):
        return np.asarray(X)
    if all(isinstance(row, np.ndarray) and row.dtype == X[0].dtype for row in X):
        return np.asarray(X)
    # As objects, or one string would convert all the numbers to strings.
    array = np.array(X, dtype=object)
    if array.ndim == 1 and any(isinstance(row, list | tuple) for row in X):
        lengths = {len(row) if isinstance(row, list | tuple) else 1 for row in X}
        raise ValueError(
            "The rows of X must all be sequences of the same length, got lengths "
            f"{sorted(lengths)}."
        )
    return array
