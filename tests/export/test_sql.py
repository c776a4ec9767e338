"""The structure of the query: its outputs, names, depth and pipelines."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    export_sql,
    export_text,
)

from _support.databases import parametrize_databases
from _support.datasets import make_dataset


@pytest.mark.parametrize("missing", ["learn", "distribute"])
def test_export_sql_supports_deep_tree(database, missing):
    X, y = pd.DataFrame({"x": np.arange(150.0)}), np.arange(150) % 2
    model = ID3Classifier(missing=missing).fit(X, y)
    assert model.get_depth() > 100
    database.assert_sql_matches_predict(model, X)


def test_export_sql_supports_many_classes(database):
    X = pd.DataFrame({"x": np.arange(390.0) // 3})
    model = ID3Classifier(missing="distribute").fit(X, X["x"].astype(int))
    database.assert_sql_matches_predict(model, X)


def test_export_sql_supports_multiple_outputs(database):
    X, y = make_dataset(0, missing_rate=0.1)
    model = ID3Classifier(max_depth=3).fit(X, np.column_stack([y, X["few1"] > 2]))
    database.create_table(X)
    result = database.fetch_frame(export_sql(model, "t", database.dialect, proba=True))
    assert_array_equal(result[["prediction_0", "prediction_1"]], model.predict(X))
    assert_allclose(result[["proba_0_1", "proba_1_1"]], model.predict_proba(X)[1])


@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(),
        ID3Classifier(missing="distribute"),
        CARTRegressor(leaf_model="linear"),
        CARTRegressor(missing="distribute"),
        *(
            RuleInductionClassifier(voting=voting)
            for voting in ("weighted", "simple", "list")
        ),
    ],
    ids=repr,
)
def test_export_sql_supports_model_without_conditions(database, model):
    X = pd.DataFrame({"x": [1.0, 2.0]})
    database.create_table(X)
    model.fit(X, [7, 7])
    query = export_sql(model, "t", database.dialect, proba=hasattr(model, "classes_"))
    assert database.fetch_frame(query)["prediction"].tolist() == [7, 7]


@pytest.mark.parametrize(
    "classes", [[False, True], [-1, 2**62], ["вес 🙂", "${x}\\'\n"]], ids=ascii
)
@pytest.mark.parametrize("estimator", [ID3Classifier, RuleInductionClassifier])
def test_export_sql_preserves_class_labels(database, estimator, classes):
    X = pd.DataFrame({"x": [0.0, 1.0] * 20})
    model = estimator().fit(X, classes * 20)
    database.create_table(X)
    result = database.fetch_frame(export_sql(model, "t", database.dialect))
    assert result["prediction"].tolist() == classes * 20


def test_export_sql_allows_features_named_like_output_columns(database):
    X = pd.DataFrame({"prediction": [0, 0, 1, 1.0], "x": [0, np.nan, 0, np.nan]})
    model = ID3Classifier().fit(X, [0, 1, 2, 3])
    database.create_table(X)
    query = export_sql(model, "t", database.dialect, keep=["x"], proba=True)
    result = database.fetch_frame(query)
    assert result["prediction"].tolist() == [0, 1, 2, 3]
    assert_array_equal(result["x"], X["x"])


@parametrize_databases("duckdb", "sqlite")
def test_export_sql_allows_table_named_like_cte(database):
    model = ID3Classifier().fit(pd.DataFrame({"x": [0, 1]}), [0, 1])
    database.execute("CREATE TEMPORARY TABLE _step_0 AS SELECT 1 AS x")
    result = database.fetch_frame(export_sql(model, "_step_0", database.dialect))
    assert result["prediction"].tolist() == [1]


def test_export_sql_unwraps_grid_search_over_pipeline(database):
    X, y = make_dataset(0, feature_types=["number"] * 4)
    pipeline = make_pipeline(SelectKBest(k=2), "passthrough", PrunedTreeClassifier())
    search = GridSearchCV(pipeline, {"selectkbest__k": [2, 3]}, cv=2).fit(X, y)
    assert export_text(search).count("number") > 0
    database.assert_sql_matches_predict(search, X)


@pytest.mark.parametrize(
    "estimator",
    [ID3Classifier(), CARTRegressor(leaf_model="linear"), RuleInductionClassifier()],
    ids=repr,
)
def test_export_sql_reads_boolean_after_feature_selector(database, estimator):
    X = pd.DataFrame({"flag": [False, True] * 60, "x": [0, 0, 0.2, 0.2] * 30})
    X["constant"] = 1.0
    y = X["flag"] * 1 + (X["x"] > 0) * 2
    model = make_pipeline(VarianceThreshold(), estimator).fit(X, y)
    assert model.score(X, y) > 0.99
    X.loc[:3, "x"] = 0.1  # As a float32, this is above the threshold 0.1.
    database.assert_sql_matches_predict(model, X.astype({"x": np.float32}))


@parametrize_databases("postgres")
@pytest.mark.parametrize("estimator", [ID3Classifier, RuleInductionClassifier])
def test_postgres_limits_identifiers_to_63_bytes(database, estimator):
    X = pd.DataFrame({"x" * 70: [0.0, 1.0] * 20})
    longest = ["é" * 28 + "a", "é" * 28 + "b"]
    model = estimator().fit(X, longest * 20)
    database.create_table(X)
    result = database.fetch_frame(export_sql(model, "t", "postgres", proba=True))
    assert list(result) == ["prediction", *(f"proba_{name}" for name in longest)]

    model = estimator().fit(X, [f"é{name}" for name in longest] * 20)
    with pytest.raises(ValueError, match=r"'proba_é+a' exceeds the 63 bytes"):
        export_sql(model, "t", "postgres", proba=True)
    result = database.fetch_frame(export_sql(model, "t", "postgres"))
    assert_array_equal(result["prediction"], model.predict(X))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (make_pipeline(PCA(), ID3Classifier()), {}, "step PCA"),
        (CARTRegressor(), {"proba": True}, "needs a classifier"),
        (ID3Classifier(), {"keep": ["Prediction"]}, "cannot tell"),
        (ID3Classifier(), {"keep": ["a\0"]}, r"cannot hold '\\x00'"),
        (
            ID3Classifier(),
            {"keep": ["k" * 63 + "a", "k" * 63 + "b"], "dialect": "postgres"},
            "cannot tell",
        ),
        (ID3Classifier(), {"dialect": "nothing"}, "Unknown dialect"),
        (ID3Classifier(), {"dialect": "prql"}, "'prql' is not supported"),
    ],
)
def test_export_sql_raises_on_invalid_arguments(model, options, message):
    with pytest.raises(ValueError, match=message):
        export_sql(model.fit([[0], [1]], [0, 1]), "t", **options)
