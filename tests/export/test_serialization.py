"""Serialized models load unchanged, and corrupt ones raise ValueError."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.model_selection import KFold

from sklearn_logic import (
    ID3Classifier,
    explain,
    export_graphviz,
    export_sql,
    export_text,
    from_json,
    to_json,
)
from sklearn_logic.criteria import Gini, Impurity

from _support.datasets import make_dataset
from _support.edge_case_data import make_edge_case_dataset, make_model_variants
from _support.models import format_model_id, predict_values

# Each directory was written by the first version with that format. Never edit one.
SAVED_MODEL_PATHS = sorted(Path(__file__).parent.glob("saved/*/*.json"))
REPLACEMENT_VALUES = [
    None,
    -1,
    0,
    1,
    2,
    3,
    10**6,
    10**30,
    0.5,
    1e308,
    "nan",
    "inf",
    "x",
    [],
    {},
    [0],
    True,
]


@pytest.mark.parametrize(
    "path", SAVED_MODEL_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_saved_model_loads_with_same_predictions(path):
    X, expected = json.loads(path.with_suffix(".expected").read_text())
    unpickled = pickle.loads(path.with_suffix(".pickle").read_bytes())
    for model in (from_json(path.read_text()), unpickled):
        assert type(model).__name__ == path.stem
        assert_allclose(predict_values(model, X), expected)


def test_saved_models_cover_every_estimator():
    assert len({path.stem for path in SAVED_MODEL_PATHS}) == 5


def test_pickle_references_only_estimator_class():
    data = pickle.dumps(ID3Classifier().fit(*make_dataset(0)), protocol=0)
    assert data.count(b"sklearn_logic") == 1


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [3, 70],
        [1.0, 2.0],
        ["a", "é"],
        [b"a", b"\xff"],
        np.array([1, 2], "M8[D]"),
    ],
)
def test_json_round_trip_preserves_class_dtype(labels):
    model = from_json(to_json(ID3Classifier().fit([[0], [1]], labels)))
    assert_array_equal(model.predict([[0], [1]]), labels, strict=True)


def test_json_round_trip_preserves_parameters():
    model = ID3Classifier(
        class_weight={0: 2.5, 1: 1}, monotonic_cst=np.array([1]), criterion=Gini()
    )
    copy = from_json(to_json(model.fit([[0], [1]], [0, 1])))
    assert (copy.class_weight, copy.monotonic_cst) == ({0: 2.5, 1: 1}, [1])
    assert copy.criterion == "gini"


@pytest.mark.parametrize(
    "options", [{"criterion": Impurity(lambda p: 1 - p)}, {"cv": KFold()}]
)
def test_to_json_raises_on_unserializable_parameter(options):
    with pytest.raises(ValueError, match=f"JSON cannot hold {next(iter(options))}="):
        to_json(ID3Classifier(**options).fit([[0], [1]], [0, 1]))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[:-20], "Cannot open"),
        (lambda text: "[" * 10**6, "Cannot open"),
        (lambda text: text.replace('"version":2', '"version":3'), "Upgrade"),
        (lambda text: text.replace('"parent":[-1,0,0]', '"parent":[-1,2,1]'), "order"),
        (lambda text: text.replace('"column":[0,', '"column":[1,'), "invalid column"),
        (lambda text: text.replace("ID3Classifier", "os.system"), "Cannot open"),
    ],
)
def test_from_json_raises_on_corrupt_input(corrupt, message):
    with pytest.raises(ValueError, match=message):
        from_json(corrupt(to_json(ID3Classifier().fit([[0], [1]], [0, 1]))))


def mutate_json(value, rng):
    """Replace or remove one random element of parsed JSON, in place."""
    key = (
        list(value)[rng.integers(len(value))]
        if isinstance(value, dict)
        else rng.integers(len(value))
    )
    if isinstance(value[key], dict | list) and value[key] and rng.random() < 0.9:
        mutate_json(value[key], rng)
    elif rng.random() < 0.15:
        del value[key]
    else:
        value[key] = REPLACEMENT_VALUES[rng.integers(len(REPLACEMENT_VALUES))]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("template", make_model_variants(), ids=format_model_id)
def test_mutated_json_raises_value_error_or_gives_usable_model(template):
    X, y, _ = make_edge_case_dataset(1, template, n_samples=80)
    text = to_json(clone(template).fit(X, y))
    rng = np.random.default_rng(0)
    n_errors = 0
    for iteration in range(120):
        state = json.loads(text)
        mutate_json(
            state.get("tree", state.get("rule_set")) if iteration % 3 else state, rng
        )
        try:
            model = from_json(json.dumps(state))
            export_text(model), export_graphviz(model), explain(model, X[:8])
            if iteration % 10 == 0:
                export_sql(model, "t")
        except ValueError:
            n_errors += 1
    assert 30 < n_errors < 120


def test_tree_of_depth_5000_round_trips():
    X, y = np.arange(5001.0)[:, None], np.arange(5001) % 2
    model = ID3Classifier(ccp_alpha=1e-9).fit(X, y)
    assert model.get_depth() == 5000
    for copy in (from_json(to_json(model)), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(X), y)
    assert len(export_text(model, explicit=True, max_depth=3).splitlines()) == 6
