"""Edits give the values of an independent computation, or raise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    collapse_nodes,
    export_rules,
    refit_values,
    remove_rules,
    replace_split,
    to_json,
)

from _support.datasets import make_dataset, make_dataset_for_model, make_sample_weight
from _support.edge_case_data import make_edge_case_dataset, make_model_variants
from _support.edits import apply_random_edit
from _support.models import format_model_id, predict_values

NUMBERS = ["number"] * 3


@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(class_weight="balanced"),
        ID3Classifier(missing="distribute", max_depth=2),
        CARTRegressor(ccp_alpha=0.01, shrinkage=5.0, monotonic_cst={0: 1}),
        CARTRegressor(ccp_alpha=0.01, criterion="absolute_error"),
        CARTRegressor(ccp_alpha=0.01, leaf_model="linear"),
        *(
            RuleInductionClassifier(max_rules=5, voting=voting)
            for voting in ("weighted", "simple", "list")
        ),
    ],
    ids=format_model_id,
)
def test_refit_on_training_samples_changes_nothing(model):
    X, y = make_dataset_for_model(model, 0, missing_rate=0.1)
    weight = make_sample_weight(0, len(y))
    model = clone(model).fit(X, y, weight)
    refitted = refit_values(model, X, y, sample_weight=weight)
    assert_allclose(predict_values(refitted, X), predict_values(model, X), atol=2e-3)
    assert_array_equal(export_rules(refitted)["rows"], export_rules(model)["rows"])


@pytest.mark.parametrize(
    ("criterion", "average"),
    [("squared_error", np.mean), ("absolute_error", np.median)],
)
def test_refitted_node_has_value_of_its_samples_or_of_its_parent(criterion, average):
    X, y = make_dataset(0, n_classes=None)
    model = CARTRegressor(ccp_alpha=0.0, max_depth=4, criterion=criterion).fit(X, y)
    X_new, y_new = make_dataset(1, 12, n_classes=None)
    tree = refit_values(model, X_new, y_new).tree_
    paths = model.decision_path(X_new).toarray().T > 0
    assert not paths.any(axis=1).all()
    for node_idx, mask in enumerate(paths):
        expected = (
            average(y_new[mask])
            if mask.any()
            else tree.answer[tree.parent[node_idx], 0]
        )
        assert tree.answer[node_idx, 0] == pytest.approx(expected)


def test_refitted_linear_leaves_follow_new_slopes():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    model = CARTRegressor(leaf_model="linear").fit(X, np.sign(X[:, 0]) * (3 + X[:, 1]))
    y_new = np.where(model.apply(X) == 1, 2 * X[:, 1], -X[:, 1])
    assert refit_values(model, X, y_new).score(X, y_new) > 0.99


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_collapsed_tree_equals_shallower_tree(criterion):
    X, y = make_dataset(0, n_classes=None)
    deep, shallow = (
        CARTRegressor(ccp_alpha=0.0, max_depth=depth, criterion=criterion).fit(X, y)
        for depth in (4, 2)
    )
    collapsed = collapse_nodes(deep, np.flatnonzero(deep.tree_.depth == 2))
    assert_allclose(
        collapsed.predict(X, return_std=True), shallow.predict(X, return_std=True)
    )


def test_regrown_tree_equals_tree_with_forced_split():
    X, y = make_dataset(0, missing_rate=0.1)
    model = ID3Classifier(max_depth=4, ccp_alpha=0.01).fit(X, y)
    for split in ({"feature": "few5", "threshold": 2}, {"feature": "text4"}):
        expected = clone(model).set_params(forced_splits=split).fit(X, y)
        edited = replace_split(model, 0, X, y, regrow=True, **split)
        assert_array_equal(edited.apply(X), expected.apply(X))
        assert_allclose(edited.predict_proba(X), expected.predict_proba(X))


def test_rounding_a_threshold_keeps_subtrees_and_other_values():
    X, y = make_dataset(0, 1000, NUMBERS)
    model = PrunedTreeClassifier(max_depth=3).fit(X, y)
    tree, threshold = model.tree_, round(model.tree_.threshold[1], 1)
    edited = replace_split(model, 1, X, y, feature=tree.feature[1], threshold=threshold)
    assert edited.tree_.threshold[1] == threshold != tree.threshold[1]
    assert_array_equal(
        np.delete(edited.tree_.threshold, 1), np.delete(tree.threshold, 1)
    )
    outside = X[model.apply(X) >= tree.children_right[0]]
    assert_array_equal(edited.predict_proba(outside), model.predict_proba(outside))


def test_upper_categories_of_ordered_feature_take_left_subtree():
    X = np.array(
        [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1]], bool
    )
    y = [0, 1, 9, 9, 0, 1]
    model = CARTRegressor(ccp_alpha=0.0).fit(X, y)
    edited = replace_split(model, 0, X, y, feature=1, categories=[True])
    assert edited.tree_.feature.tolist() == [1, -2, 2, -2, -2]


def test_removing_a_rule_refits_the_others():
    X, y = make_dataset(0, 400)
    model = RuleInductionClassifier(max_rules=4).fit(X, y)
    edited = remove_rules(model, [1], X, y)
    assert_array_equal(edited.transform(X), np.delete(model.transform(X), 1, axis=1))
    assert edited.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=1e-3)
    assert_allclose(remove_rules(model, range(4), X, y).predict_proba(X), 0.5)


def test_edited_pipeline_takes_raw_columns():
    X, y = make_dataset(0, feature_types=NUMBERS)
    pipeline = make_pipeline(SelectKBest(k=2), ID3Classifier(max_depth=2)).fit(X, y)
    assert_array_equal(refit_values(pipeline, X, y).predict(X), pipeline.predict(X))


@pytest.mark.parametrize(
    ("params", "node_id", "split", "message"),
    [
        ({}, 99, {"feature": 0}, "node_id has 99.*7 nodes"),
        ({}, -1, {"feature": 0}, "node_id has -1"),
        ({}, 0, {"feature": "age"}, "feature 'age'"),
        ({}, 0, {"feature": 0, "threshold": 9}, "without samples"),
        ({}, 0, {"feature": 2, "threshold": 0}, "node . without samples"),
        ({}, 2, {"feature": 0}, "max_depth=2"),
        (
            {"max_depth": None, "max_leaf_nodes": 2},
            1,
            {"feature": 0},
            "max_leaf_nodes=2",
        ),
        (
            {"min_samples_leaf": 20},
            1,
            {"feature": 0, "threshold": -1.9},
            "min_samples_leaf",
        ),
        (
            {"monotonic_cst": {0: -1}},
            0,
            {"feature": 0, "threshold": 0},
            "monotonic_cst",
        ),
        (
            {"forced_splits": {"feature": 1}},
            0,
            {"feature": 0},
            "forced_splits requires",
        ),
    ],
)
def test_invalid_replace_split_raises(params, node_id, split, message):
    X, y = make_dataset(0, feature_types=NUMBERS)
    model = ID3Classifier(**{"max_depth": 2} | params).fit(X, y)
    with pytest.raises(ValueError, match=message):
        replace_split(model, node_id, X, y, **split)


def test_other_invalid_edits_raise():
    X, y = make_dataset(0)
    tree = ID3Classifier(forced_splits={"feature": "text2"}).fit(X, y)
    rules = RuleInductionClassifier(max_rules=2).fit(X, y)
    for edit, message in [
        (lambda: collapse_nodes(tree, 0), "forced_splits requires"),
        (lambda: collapse_nodes(tree, [1.5]), "node_ids has 1.5"),
        (lambda: collapse_nodes(rules, [0]), "needs a tree"),
        (lambda: replace_split(tree, 0, X, y, feature=0), "regrow=True"),
        (
            lambda: replace_split(tree, 0, X, y, feature=2, categories=["ash", "oak"]),
            "oak",
        ),
        (lambda: remove_rules(tree, [0], X, y), "needs a rule model"),
        (lambda: remove_rules(rules, [2], X, y), "rule_ids has 2"),
        (lambda: refit_values(rules, X, y + 1), r"not in the training y: \[2\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            edit()


@pytest.mark.parametrize("template", make_model_variants(), ids=format_model_id)
def test_random_edits_keep_original_and_count_samples(template):
    rng = np.random.default_rng(len(repr(template)))
    X, y, X_test = make_edge_case_dataset(rng.integers(99), template)
    model, X_counted = clone(template).fit(X, y), None
    for X_new in (X, X, X_test, X, X_test, X):
        saved = to_json(model)
        edited, rows = apply_random_edit(model, X_new, y, rng)
        assert to_json(model) == saved
        assert edited.pruning_path_ is None
        model, X_counted = edited, X_counted if rows is None else X_new.iloc[rows]
        if X_counted is None:
            continue
        if hasattr(model, "tree_"):
            is_whole = model.tree_.branch_fractions is None
            if is_whole:
                counts = model.decision_path(X_counted).sum(axis=0)
                assert_array_equal(model.tree_.n_node_samples, np.ravel(counts))
            is_leaf = model.tree_.is_leaf
            support = export_rules(model, X_counted).set_index("node_id")["support"]
            weight = model.tree_.weighted_n_node_samples
            nodes = support.index[is_leaf[support.index]]
            assert_allclose(
                support[nodes],
                weight[nodes] / weight[0],
                atol=1e-9 if is_whole else 0.02,
            )
        else:
            assert_array_equal(
                export_rules(model)["rows"], export_rules(model, X_counted)["rows"]
            )
