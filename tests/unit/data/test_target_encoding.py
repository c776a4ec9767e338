"""The shortcuts that encode class labels agree with ``np.unique``."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_logic._data.target_encoding import (
    factorize_text_series,
    fit_encode_classes,
)


@pytest.mark.parametrize(
    "y",
    [
        np.array([True, False, True, True]),
        np.array([7, 0, 7, 7], np.uint8),
        np.array([1023, 5, 5, 5]),
        np.array([1024, 5, 5, 5]),
        np.array([2, -1, 2, 2]),
        np.array([3, 1, 3, 3], np.float32),
    ],
)
def test_numeric_classes_keep_dtype_and_order(y):
    (classes,), targets = fit_encode_classes(y[:, None], "y")
    expected_classes, expected_codes = np.unique(y, return_inverse=True)
    assert_array_equal(classes, expected_classes, strict=True)
    assert_array_equal(targets.value_idx[:, 0], expected_codes)


@pytest.mark.parametrize(
    "dtype", ["str", "string[python]", pd.CategoricalDtype(["z", "unused", "a"])]
)
def test_text_series_gives_sorted_classes_that_occur(dtype):
    codes, labels = factorize_text_series(pd.Series(["z", "a", "z", "z"], dtype=dtype))
    (classes,), targets = fit_encode_classes(codes[:, None], "y", labels)
    assert_array_equal(classes, np.array(["a", "z"], object), strict=True)
    assert_array_equal(targets.value_idx[:, 0], [1, 0, 1, 1])


def test_text_series_with_missing_value_is_not_factorized():
    y = pd.Series(["a", None], dtype="str")
    values, labels = factorize_text_series(y)
    assert values is y
    assert labels is None
