"""Each export, when evaluated, reproduces the model's prediction for every sample."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import is_classifier

from sklearn_logic import (
    RuleInductionRegressor,
    explain,
    export_rules,
    export_sql,
    export_text,
    from_json,
    to_json,
)

from _support.models import predict_values
from _support.short_text_parser import assert_short_text_matches_predict
from _support.text_export_parser import (
    QUOTED_STRING_PATTERN,
    TextExportParser,
    evaluate_regression_rules,
)


def assert_matches_predict(actual, model, X):
    if is_classifier(model):
        assert_array_equal(np.asarray(actual), model.predict(X))
    else:
        assert_allclose(
            np.asarray(actual, float), model.predict(X), rtol=1e-5, atol=1e-5
        )


def distributes_missing(model):
    return getattr(model, "missing", "") == "distribute"


def test_export_sql_matches_predict(fitted, database):
    model, X = fitted
    durations = [name for name in X if X[name].dtype.kind == "m"]
    if "duration" not in database.types:
        try:
            export_sql(model, "t", database.dialect)
        except ValueError as error:
            assert f"durations in column {durations[0]!r}" in str(error)
            return
        database.assert_sql_matches_predict(model, X, X.drop(columns=durations))
    else:
        database.assert_sql_matches_predict(model, X)


def test_json_and_pickle_round_trip_preserves_model(fitted):
    model, X = fitted
    for copy in (from_json(to_json(model)), pickle.loads(pickle.dumps(model))):
        assert_array_equal(predict_values(copy, X), predict_values(model, X))
        assert copy.get_params() == model.get_params()
        assert vars(copy).keys() == vars(model).keys()
        assert export_text(copy) == export_text(model)
        assert to_json(copy) == to_json(model)


def test_export_rules_matches_predict(fitted):
    model, X = fitted
    X = X.dropna() if distributes_missing(model) else X
    rules, parser = export_rules(model, X), TextExportParser(X)
    is_default = (rules["rule"] == "no rule fires").to_numpy()
    coverage = np.zeros((len(rules), len(X)), bool)
    for rule_idx in np.flatnonzero(~is_default):
        coverage[rule_idx] = parser.evaluate_rule(rules["rule"][rule_idx])
    coverage[is_default] = ~coverage.any(axis=0)
    voting = getattr(model, "voting", None)
    rule_predictions = rules["prediction"].to_numpy()
    if voting == "list":
        coverage &= coverage.cumsum(axis=0) == 1
    assert_array_equal(rules["rows"], coverage.sum(axis=1))
    assert_allclose(rules["support"], coverage.mean(axis=1))

    if isinstance(model, RuleInductionRegressor):
        terms = list(map(parser.evaluate_term, rules["rule"]))
        assert_allclose(
            rules["weight"].to_numpy() @ terms, model.predict(X), atol=1e-12
        )
        return
    if voting in ("weighted", "simple"):
        weights = rules[["weight"]].fillna(1).to_numpy()
        votes = (rule_predictions[:, None] == model.classes_) * weights
        scores = (coverage.T @ votes).round(9)
        if model.cost_matrix is None:
            assert_matches_predict(model.classes_[scores.argmax(axis=1)], model, X)
        elif voting == "weighted":
            costs = softmax(scores, axis=1) @ model.cost_matrix
            assert_matches_predict(model.classes_[costs.argmin(axis=1)], model, X)
        if voting == "weighted":
            assert_allclose(softmax(scores, axis=1), model.predict_proba(X))
        return
    assert (coverage.sum(axis=0) == 1).all()
    if getattr(model, "leaf_model", "") == "linear":
        imputation_note = re.search(
            "In a formula.*|$", export_text(model, width=10**6)
        )[0]
        values = [
            parser.evaluate_linear_model(formula, imputation_note) + np.zeros(len(X))
            for formula in rule_predictions
        ]
        assert_allclose((values * coverage).sum(axis=0), model.predict(X), atol=1e-12)
    else:
        assert_matches_predict(rule_predictions[coverage.argmax(axis=0)], model, X)


def test_export_text_matches_predict(fitted):
    model, X = fitted
    if isinstance(model, RuleInductionRegressor):
        for explicit in (False, True):
            text = export_text(model, explicit=explicit, width=10**6)
            assert_allclose(
                evaluate_regression_rules(text, X), model.predict(X), atol=1e-12
            )
        return
    if not hasattr(model, "tree_"):
        text = export_text(model, width=10**6)
        assert all(f"if {rule}: " in text for rule in model.get_feature_names_out())
        return
    body, _, notes = export_text(model, explicit=True, width=10**6).partition("\n\n")
    parser, sample_fractions, predictions = TextExportParser(X), [np.ones(len(X))], 0
    imputation_note = re.search("In a formula.*|$", notes)[0]
    for line in body.splitlines():
        indent, condition, missing_percent, leaf_text = re.fullmatch(
            rf"((?:\|   )*)((?:{QUOTED_STRING_PATTERN}|[^\"])+?)"
            r"(?: \(or missing, for (.+?)%\))?(?:: (.+) \([\d,]+ rows?, .* of all\))?",
            line,
        ).groups()
        branch_fraction = parser.evaluate_rule(condition) * 1.0
        if missing_percent:
            name = re.sub(r"^.+ < | (is|<=|>) .*", "", parser.mask_strings(condition))
            branch_fraction[X[parser.unmask_string(name)].isna()] = (
                float(missing_percent) / 100
            )
        sample_fractions[len(indent) // 4 + 1 :] = [
            sample_fractions[len(indent) // 4] * branch_fraction
        ]
        if leaf_text and is_classifier(model):
            name, percent = re.fullmatch(
                r"(.+), [<>]?(\d+)% likely", leaf_text
            ).groups()
            leaf_mask = sample_fractions[-1] == 1
            label = parser.unmask_string(parser.mask_strings(name))
            assert (model.predict(X)[leaf_mask] == label).all()
            proba = model.predict_proba(X)[leaf_mask][:, model.classes_ == label]
            assert_allclose(proba, int(percent) / 100, atol=0.011)
        elif leaf_text:
            predictions += sample_fractions[-1] * parser.evaluate_linear_model(
                leaf_text, imputation_note
            )
    if not is_classifier(model):
        assert_allclose(
            predictions,
            model.predict(X),
            atol=2e-3 if distributes_missing(model) else 1e-4,
        )


def test_short_text_with_its_note_matches_predict(fitted):
    model, X = fitted
    if not hasattr(model, "tree_"):
        return
    columns = model.schema_.columns
    categories = {
        column.name: column.categories
        for column in columns
        if column.kind == "category"
    }
    nodes = assert_short_text_matches_predict(model, X, categories)
    for node_id, fractions in nodes.items():
        assert (model.apply(X)[fractions > 0.51] == node_id).all()


def test_explain_matches_predict(fitted):
    model, X = fitted
    X = X[::-1]
    explanations, parser = explain(model, X), TextExportParser(X)
    assert explanations.index.equals(X.index)
    assert_matches_predict(explanations["prediction"], model, X)
    for reason, indices in explanations.groupby("reason").indices.items():
        for line in reason.splitlines():
            rule = re.match(rf"((?:{QUOTED_STRING_PATTERN}|[^\"])+?)(: |$)", line)[1]
            is_conjunction = not re.search(
                r"\[| or (?!missing)", parser.mask_strings(rule)
            )
            if X.iloc[indices].notna().all(axis=1).any() and is_conjunction:
                assert not re.search("(is|or) missing", parser.mask_strings(rule))
            if match := re.fullmatch(
                r"(.+?)(?: = (\S+?)| is missing, .*)(, counted as \S+)?", rule
            ):
                values = X[parser.unmask_string(parser.mask_strings(match[1]))].iloc[
                    indices
                ]
                assert_array_equal(values.astype(float), float(match[2] or "nan"))
            elif " as if " in rule:
                assert X.iloc[indices].isna().any(axis=1).all()
            elif rule != "no rule fires":
                assert parser.evaluate_rule(rule)[indices].all()
    if isinstance(model, RuleInductionRegressor):
        for row in explanations.itertuples():
            printed = [
                float(line.rpartition(": ")[2]) for line in row.reason.splitlines()
            ]
            assert printed == pytest.approx([amount for _, amount in row.contributions])
            assert sum(printed) == pytest.approx(row.prediction)
    for row in explanations.itertuples() if "score" in explanations else ():
        rule_weights = [
            weight for _, label, weight in row.contributions if label == row.prediction
        ]
        assert sum(rule_weights) == pytest.approx(row.score)
