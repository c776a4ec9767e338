"""Exports follow a whole stack of scikit-learn's wrappers, in raw columns and units."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    explain,
    export_rules,
    export_sql,
    export_text,
    find_counterfactuals,
    from_json,
    replace_split,
    to_json,
)

from _support.datasets import CATEGORIES, make_dataset
from _support.models import predict_values
from _support.short_text_parser import assert_short_text_matches_predict
from _support.text_export_parser import TextExportParser

NUMBERS, TEXTS = ["number0", "few1", "number3"], ["text2", "text4"]
MODELS = [
    ID3Classifier(max_depth=5),
    PrunedTreeClassifier(cost_matrix=[[0, 1], [3, 0]]),
    ID3Classifier(max_depth=3, missing="distribute"),
    RuleInductionClassifier(ccp_alpha=0.0, max_rules=5),
    RuleInductionClassifier(ccp_alpha=0.0, max_rules=5, voting="list"),
    CARTRegressor(ccp_alpha=0.0, max_depth=5),
    CARTRegressor(ccp_alpha=0.0, leaf_model="linear"),
]


def make_random_stack(model, rng):
    def choose(*options):
        return options[rng.integers(len(options))]

    is_linear = getattr(model, "leaf_model", "") == "linear"
    is_distributed = getattr(model, "missing", "") == "distribute"
    scalers = [
        StandardScaler(),
        RobustScaler(),
        MaxAbsScaler(),
        MinMaxScaler(clip=not is_linear),
    ]
    numeric_steps = [
        choose(*scalers, "passthrough"),
        choose(SimpleImputer(add_indicator=choose(True, False)), "passthrough"),
    ]
    grouping = choose({}, {"max_categories": 4})
    encoder = choose(
        OneHotEncoder(
            handle_unknown=choose("ignore", "infrequent_if_exist"),
            drop=choose(None, "first"),
            **grouping,
        ),
        OrdinalEncoder(
            handle_unknown="use_encoded_value",
            unknown_value=choose(-1, 9 if is_distributed else np.nan),
            encoded_missing_value=choose(np.nan, 7),
            **grouping,
        ),
    )
    imputer = choose(
        "passthrough",
        SimpleImputer(strategy="most_frequent", add_indicator=True),
        SimpleImputer(strategy="constant"),
    )
    columns = make_column_transformer(
        (make_pipeline(*numeric_steps[:: choose(1, -1)]), NUMBERS),
        (make_pipeline(imputer, encoder), TEXTS),
        remainder=choose("drop", "passthrough"),
        sparse_threshold=0,
    )
    stack = make_pipeline(
        columns,
        choose("passthrough", VarianceThreshold(0.1), StandardScaler()),
        clone(model),
    )
    if not is_classifier(model):
        log = {"func": np.log1p, "inverse_func": np.expm1}
        transform = choose({"transformer": StandardScaler()}, {} if is_linear else log)
        return TransformedTargetRegressor(stack, **transform)
    if hasattr(model, "missing") and not is_distributed and choose(True, False):
        method = choose("sigmoid", "isotonic", "temperature")
        stack = CalibratedClassifierCV(stack, method=method, ensemble=False, cv=2)
    return choose(
        stack,
        FixedThresholdClassifier(stack, threshold=0.3, pos_label=choose(None, "no")),
        TunedThresholdClassifierCV(
            stack,
            cv=0.3,
            random_state=0,
            scoring=make_scorer(f1_score, pos_label=choose("yes", "no")),
        ),
        GridSearchCV(stack, {}, cv=2),
    )


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("seed", range(70))
def test_exports_of_random_stack_match_its_predict(seed, connect):
    rng, model = np.random.default_rng(seed), MODELS[seed % len(MODELS)]
    X, y = make_dataset(seed, 400, n_classes=None, missing_rate=rng.choice([0, 0.1]))
    X["number0"] = 60 + 13 * X["number0"]
    y = (
        np.where(y > np.median(y), "yes", "no")
        if is_classifier(model)
        else np.exp(y / 3)
    )
    stack = make_random_stack(model, rng).fit(X[:300], y[:300])
    stack = FrozenEstimator(stack) if seed % 4 == 0 else stack

    X_test = X[300:].mask(rng.random((100, 6)) < 0.15)
    X_test.loc[::5, "text2"] = "never seen"
    on_threshold = [
        X.assign(**{name: np.nextafter(float(value), float(value) + step)})[::20]
        for name, value in set(
            re.findall(r"(\w+) (?:<=|>) (-?[\d.]+(?:e-?\d+)?)", export_text(stack))
        )
        for step in (-1, 0, 1)
    ]
    X = pd.concat([X[:300], X_test, *on_threshold], ignore_index=True)

    loaded, explanations = from_json(to_json(stack)), explain(stack, X)
    assert_allclose(predict_values(loaded, X), predict_values(stack, X), atol=1e-9)
    if is_classifier(stack):
        assert_array_equal(loaded.predict(X), stack.predict(X))
    assert_array_equal(explanations["prediction"], loaded.predict(X))
    parser = TextExportParser(X)
    for reason, indices in explanations.groupby("reason").indices.items():
        for rule in re.findall(
            r"^(?!no rule|.* as if )([^:\n]+)", reason, re.MULTILINE
        ):
            assert parser.evaluate_rule(rule)[indices].all()
    connect("duckdb").assert_sql_matches_predict(stack, X)
    if hasattr(loaded, "tree_"):
        categories = dict.fromkeys(TEXTS, (*CATEGORIES, "missing_value"))
        assert_short_text_matches_predict(stack, X, categories)
    if is_classifier(stack):
        changes = find_counterfactuals(stack, X[:20], "yes")["counterfactual"].dropna()
        changed = [X.loc[index].to_dict() | values for index, values in changes.items()]
        if changed:
            changed = pd.DataFrame(changed).fillna(np.nan).astype(X.dtypes)
            assert (stack.predict(changed) == "yes").all()


def test_scaled_threshold_is_in_years_and_ids_are_those_of_the_tree():
    X = pd.DataFrame({"age": [40, 50, 60, 70, 60, 70], "job": list("aaaabb")})
    columns = make_column_transformer(
        (StandardScaler(), ["age"]), (OneHotEncoder(), ["job"])
    )
    stack = make_pipeline(columns, ID3Classifier()).fit(X, [0, 0, 1, 1, 2, 2])
    assert re.fullmatch(
        r"age > 5[45]\.\d+ and job is a",
        explain(stack, X)["reason"][2],
    )
    assert_array_equal(
        from_json(to_json(stack)).apply(X), stack[-1].apply(stack[0].transform(X))
    )
    y, node_id = stack.predict(X), np.flatnonzero(stack[-1].tree_.feature == 0)[0]
    edited = replace_split(stack, node_id, X, y, feature="age", threshold=55)
    assert "age <= 55:" in export_text(edited)
    assert_array_equal(edited.predict(X), y)


def test_observed_mean_is_in_raw_units_or_is_left_out():
    X, y = [[0], [0], [1], [1]], np.array([1.0, 100, 400, 900])
    tree = CARTRegressor(ccp_alpha=0.0)
    scaled = TransformedTargetRegressor(tree, transformer=StandardScaler()).fit(X, y)
    assert_allclose(export_rules(scaled)["observed"], [50.5, 650])
    logged = TransformedTargetRegressor(tree, func=np.log, inverse_func=np.exp).fit(
        X, y
    )
    assert "x0 <= 0.5: 10 (2 rows)" in export_text(logged)


def test_categorical_codes_and_sentinels_are_folded():
    X = pd.DataFrame({"c": ["a", "b", "?", "c", "a", "a"]})
    steps = (
        SimpleImputer(missing_values="?", strategy="most_frequent"),
        OrdinalEncoder(),
    )
    y = [0, 1, 0, 2, 0, 0]
    binary = make_pipeline(
        *steps, ID3Classifier(categorical_features=[0], branching="binary")
    )
    multiway = make_pipeline(OrdinalEncoder(), ID3Classifier(categorical_features=[0]))
    for stack in binary, multiway:
        assert_array_equal(from_json(to_json(clone(stack).fit(X, y))).predict(X), y)


def test_other_step_is_named_in_text_and_refused_in_sql_and_json():
    X, y = make_dataset(0, feature_types=["number"] * 3)
    stack = make_pipeline(
        StandardScaler(), PCA(), MinMaxScaler(), ID3Classifier(max_depth=2)
    ).fit(X, y)
    text = export_text(stack)
    assert re.search(r"pca\d <= ", text)
    assert "the output of PCA, not the raw columns" in text
    components = pd.DataFrame(stack[:2].transform(X)).add_prefix("pca")
    for reason, indices in explain(stack, X).groupby("reason").indices.items():
        assert TextExportParser(components).evaluate_rule(reason)[indices].all()
    for export in (to_json, lambda model: export_sql(model, "t")):
        with pytest.raises(ValueError, match=r"pipeline step PCA\(\)"):
            export(stack)


@pytest.mark.parametrize(
    ("stack", "message"),
    [
        (CalibratedClassifierCV(ID3Classifier(), cv=2), "ensemble=False"),
        (CalibratedClassifierCV(MODELS[3], cv=2, ensemble=False), "only around a tree"),
        (
            TransformedTargetRegressor(
                MODELS[-1], func=np.log1p, inverse_func=np.expm1
            ),
            "not affine",
        ),
        (
            make_pipeline(
                StandardScaler(), clone(MODELS[3]).set_params(family="halfplane")
            ),
            "StandardScaler",
        ),
    ],
)
def test_stack_that_no_plain_model_equals_is_refused(stack, message):
    X, y = make_dataset(0, feature_types=["number"] * 3)
    with pytest.raises(ValueError, match=message):
        to_json(clone(stack).fit(X, y))
