"""The column ``node_id`` of a query equals ``apply``."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    RuleInductionClassifier,
    export_sql,
)


def assert_node_id_matches_apply(database, model, X, proba=False):
    database.create_table(X.assign(key=np.arange(len(X))))
    query = export_sql(model, "t", database.dialect, ["key"], proba, node_id=True)
    result = database.fetch_frame(query).sort_values("key")
    assert result.columns[-1] == "node_id"
    assert_array_equal(result["node_id"], model.apply(X))
    assert_allclose(result["prediction"], model.predict(X), atol=1e-12)


@pytest.mark.parametrize("missing", ["learn", "distribute"])
@pytest.mark.parametrize("model_class", [ID3Classifier, CARTRegressor])
def test_node_id_matches_apply(database, model_class, missing):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(6, size=(360, 2)) / 2, columns=["a", "b"])
    X["color"] = rng.choice(["red", "green", "blue"], len(X))
    y = (X["color"] == "red") * 2 + rng.integers(2, size=len(X))
    model = model_class(missing=missing, branching="multiway", ccp_alpha=0.0)
    model.fit(X[:60], y[:60])
    X.loc[::7, "color"] = "unseen"
    X = X.mask(rng.random(X.shape) < 0.4)
    assert not model.tree_.is_leaf[model.apply(X)].all()
    assert_node_id_matches_apply(database, model, X, model_class is ID3Classifier)


def test_node_id_breaks_ties_as_apply_in_deep_tree(database):
    # A missing value has the same fraction in every leaf, up to rounding.
    X, y = pd.DataFrame({"x": np.arange(60.0)}), np.arange(60) % 2
    model = ID3Classifier(missing="distribute").fit(X, y)
    assert model.get_depth() > 50
    assert_node_id_matches_apply(database, model, X.mask(X == 3))


@pytest.mark.parametrize("missing", ["learn", "distribute"])
def test_node_id_of_single_leaf_is_zero(database, missing):
    X = pd.DataFrame({"x": [1.0, 2.0]})
    model = ID3Classifier(missing=missing).fit(X, [7, 7])
    assert_node_id_matches_apply(database, model, X)


def test_node_id_rejects_rule_model():
    model = RuleInductionClassifier().fit([[1], [2]], [7, 7])
    with pytest.raises(ValueError, match="node_id=True needs a tree"):
        export_sql(model, "t", node_id=True)


def test_node_id_rejects_kept_column_of_same_name():
    model = ID3Classifier().fit([[1], [2]], [0, 1])
    with pytest.raises(ValueError, match="cannot tell 'node_id'"):
        export_sql(model, "t", keep=["node_id"], node_id=True)


def test_node_id_rejects_distributing_tree_beyond_depth_limit():
    X, y = np.arange(210.0)[:, None], np.arange(210) % 2
    model = ID3Classifier(missing="distribute").fit(X, y)
    with pytest.raises(ValueError, match="depth of at most 200"):
        export_sql(model, "t", node_id=True)
