"""Each estimator and export, on data frames from ``read_csv`` with default options."""

import pickle
import re
from datetime import date, datetime, timedelta
from io import BytesIO
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.base import is_classifier

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    explain,
    export_rules,
    export_text,
    from_json,
    to_json,
)

from _support.datasets import make_frame

CLASSIFIERS = [ID3Classifier, PrunedTreeClassifier, RuleInductionClassifier]
parametrize_csv_readers = pytest.mark.parametrize(
    "read_csv", [pd.read_csv, pl.read_csv], ids=["pandas", "polars"]
)


@pytest.fixture(params=[*CLASSIFIERS, CARTRegressor])
def estimator(request):
    return request.param()


@pytest.fixture(params=CLASSIFIERS)
def classifier(request):
    return request.param()


def write_csv(frame, **options):
    return BytesIO(frame.to_csv(index=False, **options).encode())


def make_saved_copies(model):
    return model, from_json(to_json(model)), pickle.loads(pickle.dumps(model))


def assert_predicts(model, X, expected):
    """Check the model, its saved copies and ``explain`` against 0/1 targets."""
    for copy in make_saved_copies(model):
        assert_array_equal(np.rint(copy.predict(X)), expected)
        assert_array_equal(np.rint(explain(copy, X)["prediction"]), expected)


@parametrize_csv_readers
def test_iso_date_strings_extrapolate_to_later_dates(estimator, read_csv):
    days = pd.date_range("2025-01-01", periods=100).repeat(6)
    y = (days > "2025-03-15").astype(int)
    estimator.fit(read_csv(write_csv(make_frame(days))), y)
    assert "2025-03-15" in export_text(estimator)
    future = make_frame(pd.date_range("2025-05-01", "2025-05-31"))
    for X in (future, future[:1], read_csv(write_csv(future)), pl.from_pandas(future)):
        assert_predicts(estimator, X, 1)


@parametrize_csv_readers
@pytest.mark.parametrize("seed", range(4))
def test_csv_round_trip_gives_same_model(estimator, read_csv, seed):
    rng, n_samples = np.random.default_rng(seed), 300
    codes = rng.integers(200, size=(7, n_samples))
    times = pd.Timestamp("2025-01-01") + pd.to_timedelta(codes[3] * 3_700_001, "ms")
    clean = pd.DataFrame(
        {
            "amount": codes[0] / 8 - 5,
            "rating": pd.array(codes[1] // 40, "Int64"),
            "day": [date(2025, 1, 1) + timedelta(int(code)) for code in codes[2]],
            "time": times,
            "instant": pd.to_datetime(codes[4] * 99_000, unit="s", utc=True),
            "flag": pd.array(codes[5] > 90, "boolean"),
            "band": np.array(["0-9", "10-19", "A11", "none"])[codes[6] // 50],
        }
    )
    signal = rng.uniform(0.5, 1, 7) @ (codes > 100) + rng.normal(0, 0.2, n_samples)
    y = signal > np.median(signal) if is_classifier(estimator) else signal
    is_missing = rng.random(clean.shape) < 0.1
    is_missing[:, -1] = False  # In a text column, a missing marker is a category.
    clean = clean.mask(is_missing)
    X = read_csv(write_csv(clean, na_rep=[" ", "?", "NA", "n/a"][seed]))

    expected = clone(estimator).fit(clean, y)
    explanations = explain(expected, clean)
    assert explanations["reason"].nunique() > 2
    for model in make_saved_copies(estimator.fit(X, y)):
        assert export_text(model) == export_text(expected)
        pd.testing.assert_frame_equal(explain(model, X), explanations)
        assert_allclose(model.predict(clean), expected.predict(clean))
    assert_allclose(expected.predict(X[:3]), expected.predict(clean[:3]))
    pd.testing.assert_frame_equal(
        export_rules(estimator, X, y), export_rules(expected, clean, y)
    )


def test_fit_parses_text_in_validation_set(estimator):
    values = np.arange(60.0)
    X, y = make_frame(values), (values > 30).astype(int)
    X_val = make_frame([*map(str, values[1:]), "?"])
    expected = clone(estimator).fit(X, y, X_val=X.shift(-1), y_val=y)
    estimator.fit(X, y, X_val=X_val, y_val=y)
    assert export_text(estimator) == export_text(expected)


@parametrize_csv_readers
@pytest.mark.parametrize(
    "template", ["{:02}/01/2025", "{} Apr 2025", "${}.50", "{} kg"]
)
def test_fit_raises_on_ambiguous_text(estimator, read_csv, template):
    texts = list(map(template.format, range(1, 29)))
    with pytest.raises(ValueError, match=r"'c'.*such as '.*Convert it"):
        estimator.fit(read_csv(write_csv(make_frame(texts))), np.arange(28) % 2)


def test_near_duplicate_categories_warn(estimator):
    with pytest.warns(UserWarning, match="'c'.*'Yes' and 'yes'"):
        estimator.fit(make_frame(["Yes", "yes", "no"] * 9), [1, 1, 0] * 9)
    estimator.fit(make_frame(["Gold", "Tin"] * 20), [1, 0] * 20)
    for model in make_saved_copies(estimator):
        with pytest.warns(UserWarning, match="'c'.*'gold' resembles 'Gold'"):
            model.predict(make_frame(["gold"]))
        with pytest.warns(UserWarning, match="'c'.*'Gold ' resembles 'Gold'"):
            explain(model, make_frame(["Gold "]))


def test_integer_and_string_codes_are_same_category(estimator):
    estimator.fit(make_frame([10, "10", 20, "X"] * 20), [1, 1, 0, 0] * 20)
    assert "10, 10" not in export_text(estimator)
    assert_predicts(estimator, make_frame(["10", "20", "X"]), [1, 0, 0])
    assert_predicts(estimator, make_frame([10, 20]), [1, 0])


def test_interval_categories_match_across_containers(estimator):
    X = make_frame(pd.cut([5, 15, 25, np.nan] * 20, [0, 10, 20, 30]))
    estimator.fit(pa.table(X), [0, 1, 1, 0] * 20)
    assert "left" not in export_text(estimator)
    assert_predicts(estimator, X[:4], [0, 1, 1, 0])


def test_date_categories_match_across_containers(estimator):
    X = pl.DataFrame({"c": [date(2025, 1, day) for day in (1, 2, 3)] * 20})
    estimator.set_params(categorical_features=["c"]).fit(X, [0, 1, 0] * 20)
    assert_predicts(estimator, X.to_pandas(), [0, 1, 0] * 20)


def test_ambiguous_dst_hour_gives_two_categories(estimator):
    first = datetime(2025, 10, 26, 2, 30, tzinfo=ZoneInfo("Europe/Paris"))
    X = pa.table({"c": [first, first.replace(fold=1)] * 20})
    estimator.set_params(categorical_features=["c"]).fit(X, [0, 1] * 20)
    assert_predicts(estimator, X.to_pandas()[:2], [0, 1])


def test_fit_warns_on_integers_beyond_float64_precision(estimator):
    with pytest.warns(UserWarning, match="'c'.*float64"):
        estimator.fit(make_frame(2**60 + np.arange(4)), [0, 0, 1, 1])


def test_integer_column_names_become_default_feature_names(estimator):
    X = pd.read_csv(BytesIO(b"1,7\n2,7\n" * 20), header=None)
    for model in make_saved_copies(estimator.fit(X, [0, 1] * 20)):
        assert re.search("x0 (>|<=) 1.5", export_text(model))
        assert re.search("x0 (>|<=) 1.5", " ".join(explain(model, X)["reason"]))
        assert_array_equal(model.predict(X.to_numpy()), model.predict(X))
        with pytest.raises(ValueError, match="x1 is at the position of x0"):
            model.predict(X[[1, 0]])


WITH_NULLS = pa.chunked_array([["a", None, "b", None]]).dictionary_encode()


@pytest.mark.parametrize(
    "y",
    [
        ["a", np.nan, "b", np.nan],
        ("a", None, "b", pd.NA),
        [0, np.nan, 1, None],
        np.ma.array([0, 1, 1, 0], mask=[0, 1, 0, 1]),
        np.array(["a", np.nan, "b", np.nan], np.dtypes.StringDType(na_object=np.nan)),
        pd.Series(["a", None, "b", None]),
        pd.Series([True, None, False, None], dtype="boolean"),
        pd.Categorical([1, None, 2, None]),
        pl.Series(["a", None, "b", None], dtype=pl.Categorical),
        pl.Series([1, None, 2, None]),
        WITH_NULLS,
        WITH_NULLS.chunk(0),
    ],
    ids=lambda y: type(y).__name__,
)
def test_fit_error_counts_missing_targets(estimator, y):
    X = [[0], [1], [2], [3]]
    with pytest.raises(ValueError, match=r"Input y .* 2 rows, first at index 1"):
        estimator.fit(X, y)
    with pytest.raises(ValueError, match=r"Input y_val .* 2 rows, first at index 1"):
        estimator.fit(X, [0, 0, 1, 1], X_val=X, y_val=y)


@pytest.mark.parametrize("y", [pa.table({"y": WITH_NULLS}), [["a"], [np.nan]] * 2])
def test_fit_error_counts_missing_targets_in_column_vector(y):
    with pytest.raises(ValueError, match="2 rows, first at index 1"):
        ID3Classifier().fit([[0], [1], [2], [3]], y)


def test_missing_marker_in_target_raises_or_warns(classifier):
    X, y = [[0], [1], [2]], pl.read_csv(b"y\n0\nNA\n1\n")["y"]
    with pytest.raises(ValueError, match="1 row, first at index 1"):
        CARTRegressor().fit(X, y)
    with pytest.warns(UserWarning, match="class 'NA', which looks like a missing"):
        classifier.fit(X, y)


def test_fit_warns_on_near_duplicate_classes(classifier):
    with pytest.warns(UserWarning, match="^y has .*'Yes' and 'yes' and 'yes '"):
        classifier.fit([[0], [1], [2], [3]], ["Yes", "yes", "yes ", "no"])


def test_classifier_warns_on_regression_like_target(classifier):
    with pytest.warns(UserWarning, match="could represent a regression problem"):
        classifier.fit(np.arange(30)[:, None], 100_000 + 500 * np.arange(30))


@pytest.mark.parametrize("estimator_type", [ID3Classifier, PrunedTreeClassifier])
@pytest.mark.parametrize(
    "make_ordered",
    [
        lambda y, order: pd.Categorical(y, order, ordered=True),
        lambda y, order: pd.Series(pd.Categorical(y, order, ordered=True)),
        lambda y, order: pa.array(pd.Categorical(y, order, ordered=True)),
        lambda y, order: pa.table({"y": pd.Categorical(y, order, ordered=True)})["y"],
        lambda y, order: pl.Series(y, dtype=pl.Enum(order)),
    ],
)
def test_monotonic_cst_warns_on_reversed_class_order(estimator_type, make_ordered):
    X, y = np.arange(40)[:, None], ["low"] * 20 + ["high"] * 20
    reversed_y = make_ordered(y, ["low", "medium", "high"])
    with pytest.warns(UserWarning, match=r"classes_\[1\], which is 'low'"):
        estimator_type(monotonic_cst=[1]).fit(X, reversed_y)
    assert estimator_type(monotonic_cst=[0]).fit(X, reversed_y).get_n_leaves() == 2
    model = estimator_type(monotonic_cst=[-1]).fit(X, make_ordered(y, ["high", "low"]))
    assert model.get_n_leaves() == 2
