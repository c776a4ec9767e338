"""export_text and export_rules show the user's feature names and labels."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    explain,
    export_rules,
    export_text,
)

from _support.datasets import load_weather, make_dataset


def test_export_text_merges_conditions_on_same_feature():
    iris = load_iris()
    X = pd.DataFrame(iris.data[:, 2:], columns=["length", "width"])
    model = ID3Classifier(max_leaf_nodes=4).fit(X, iris.target_names[iris.target])
    assert export_text(model, explicit=True).splitlines() == [
        "length <= 2.45: setosa, 100% likely (50 rows, 33% of all)",
        "length > 2.45 or missing",
        "|   width <= 1.75 or missing",
        "|   |   2.45 < length <= 4.95 or missing: versicolor, 98% likely (48 rows, "
        "32% of all)",
        "|   |   length > 4.95: virginica, 67% likely (6 rows, 4% of all)",
        "|   width > 1.75: virginica, 98% likely (46 rows, 31% of all)",
    ]


def test_export_text_shows_default_branch_of_multiway_split():
    X = pd.DataFrame({"sky": ["sun", "sun", "rain, light", None]})
    model = ID3Classifier().fit(X, ["go", "go", "stay", "stay"])
    assert export_text(model, explicit=True).splitlines() == [
        'sky is "rain, light": stay, 100% likely (1 row, 25% of all)',
        "sky is sun: go, 100% likely (2 rows, 50% of all)",
        "sky is missing: stay, 100% likely (1 row, 25% of all)",
        'sky is not in {"rain, light", sun}: go, 50% likely (0 rows, 0% of all)',
    ]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1e-5, 3e-5], "x <= 2e-05"),
        ([False, True], "x is False"),
        ([1.0, None], "x is not missing"),
        (pd.to_datetime(["2024-05-01", "2024-05-03"]).date, "x <= 2024-05-02"),
        (pd.to_timedelta(["1h", "3h"]), "x <= 2:00:00"),
        (pd.Categorical(["low", "high"], ["low", "high"], ordered=True), "x is low"),
    ],
)
def test_export_text_formats_thresholds_by_column_type(values, expected):
    model = CARTRegressor(ccp_alpha=0.0).fit(pd.DataFrame({"x": values}), [1.5, 2])
    assert (
        export_text(model, explicit=True).splitlines()[0]
        == f"{expected}: 1.5 (1 row, 50% of all)"
    )


def test_export_text_raises_on_unfitted_model():
    with pytest.raises(NotFittedError):
        export_text(ID3Classifier())


def test_export_text_wraps_long_category_set():
    X = pd.DataFrame({"town": [f"town, number {i}" for i in range(40)] * 2})
    model = PrunedTreeClassifier(ccp_alpha=0.0).fit(X, [0, 1] * 40)
    wrapped, unwrapped = (
        export_text(model, width=width).partition("\n\n")[0] for width in (60, 10**6)
    )
    assert max(map(len, wrapped.splitlines())) <= 64
    assert wrapped.replace("\n    ", " ") == unwrapped
    assert all(line.count('"') % 2 == 0 for line in wrapped.splitlines())


def test_export_text_truncates_at_max_depth():
    model = ID3Classifier(max_leaf_nodes=4).fit(*load_iris(return_X_y=True))
    last_line = export_text(model, explicit=True, max_depth=1).splitlines()[-1]
    assert last_line == "x2 > 2.45 or missing: ... 3 leaves (100 rows, 67% of all)"


def test_export_text_distinguishes_close_large_values():
    model = CARTRegressor(ccp_alpha=0.0).fit([[0], [1]], [1e9 + 0.25, 1e9 + 0.5])
    assert "1000000000.25 " in export_text(model)


@pytest.mark.parametrize("voting", ["weighted", "list", None])
def test_export_rules_stored_statistics_match_training_data(voting):
    X, y = make_dataset(0, 400, n_classes=3, missing_rate=0.1)
    model = RuleInductionClassifier(voting=voting) if voting else ID3Classifier()
    measured = export_rules(model.fit(X, y), X, y).drop(
        columns=["train_support", "psi"]
    )
    pd.testing.assert_frame_equal(export_rules(model), measured, check_dtype=False)


@pytest.mark.parametrize("estimator", [ID3Classifier, RuleInductionClassifier])
def test_export_text_notes_weighted_percentages(estimator):
    X, y = np.arange(40.0)[:, None], np.arange(40) > 29
    note = "percentages are of their weight"
    assert note in export_text(
        estimator(class_weight="balanced").fit(X, y), explicit=True
    )
    assert note not in export_text(
        estimator().fit(X, y, np.full(40, 3.0)), explicit=True
    )


def list_branch_texts(model):
    body = export_text(model).partition("\n\n")[0]
    return [
        re.sub(r"\[\d+\] |(, \d+% likely)? \(.*", "", line)
        for line in body.splitlines()[1:]
    ]


def test_weather_tree_has_textbook_branches():
    assert list_branch_texts(ID3Classifier().fit(*load_weather())) == [
        "outlook is overcast: yes",
        "outlook is rain",
        "|   wind is strong: no",
        "|   wind is weak: yes",
        "outlook is sunny",
        "|   humidity is high: no",
        "|   humidity is normal: yes",
    ]


def test_restaurant_tree_has_textbook_branches_that_hold_samples():
    # Russell and Norvig, "Artificial Intelligence", on the four features of their tree.
    examples = """
        some yes french no yes, full yes thai no no, some no burger no yes,
        full yes thai yes yes, full no french yes no, some yes italian no yes,
        none no burger no no, some yes thai no yes, full no burger yes no,
        full yes italian yes no, none no thai no no, full yes burger yes yes"""
    names = ["patrons", "hungry", "type", "friday", "wait"]
    frame = pd.DataFrame([row.split() for row in examples.split(",")], columns=names)
    assert list_branch_texts(ID3Classifier().fit(frame[names[:4]], frame["wait"])) == [
        "patrons is full",
        "|   hungry is no: no",
        "|   hungry is yes",
        "|   |   type is burger: yes",
        "|   |   type is italian: no",
        "|   |   type is thai",
        "|   |   |   friday is no: no",
        "|   |   |   friday is yes: yes",
        "patrons is none: no",
        "patrons is some: yes",
    ]


def test_short_form_names_missing_only_where_training_had_it():
    X = pd.DataFrame({"a": [1, 2, None, 8, 9, 9, 9], "c": list("ppppqrs")})
    model = ID3Classifier(branching="binary").fit(X, [0, 0, 0, 1, 1, 1, 2])
    assert list_branch_texts(model) == [
        "a <= 5 or missing: 0",
        "a > 5",
        "|   c is s: 2",
        "|   c is not s: 1",
    ]
    assert explain(model, X)["reason"][1:4].tolist() == [
        "a <= 5",
        "a is missing",
        "a > 5 and c is not s",
    ]


def test_counts_are_observed_under_class_weights():
    model = ID3Classifier(class_weight={"b": 9}).fit([[0]] * 4, list("aaab"))
    assert "b, 75% likely (4 rows: a=3, b=1)" in export_text(model)


def test_rule_shows_base_rate():
    X, y = (
        np.arange(2000)[:, None] // 1000,
        np.arange(2000) % 1000 < np.repeat([10, 80], 1000),
    )
    text = export_text(RuleInductionClassifier().fit(X, y))
    assert re.search("8% True against 4% overall|99% False against 96% overall", text)


def test_export_text_takes_feature_and_class_names():
    model = ID3Classifier().fit([[0], [1]], [0, 1])
    text = export_text(model, feature_names=["age"], class_names=["well", "ill"])
    assert "age > 0.5: ill, 100% likely (1 row: well=0, ill=1)" in text
    with pytest.raises(ValueError, match="class_names must list 2 distinct names"):
        export_text(model, class_names=["ill"])
