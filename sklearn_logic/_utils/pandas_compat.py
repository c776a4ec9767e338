"""The only module that uses private names of pandas."""

from sklearn_logic._utils.typing import ArrayLike, TableLike


def get_column_arrays(frame: TableLike) -> list[ArrayLike]:
    """Return the NumPy or extension array of each column; do not write to them."""
    # Creating a Series takes longer than encoding a column of 1,000 rows.
    if hasattr(frame, "_iter_column_arrays"):
        return list(frame._iter_column_arrays())
    return [series.values for _, series in frame.items()]
