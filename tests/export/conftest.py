import re
from contextlib import ExitStack
from functools import cache

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn import clone
from sklearn.base import is_classifier

from sklearn_logic import export_text

from _support import databases
from _support.edge_case_data import make_edge_case_dataset, make_model_variants
from _support.edits import apply_random_edit

matplotlib.use("agg")


@pytest.fixture(
    scope="session",
    params=[(model, seed) for model in make_model_variants() for seed in range(5)],
    ids=lambda pair: " ".join(f"{pair[0]} {pair[1]}".split()),
)
def fitted(request):
    """A fitted model, and an X of training, test and on-threshold samples.

    From seed 3, a classifier has a cost matrix. With seed 4, the model is edited.
    """
    template, seed = request.param
    X, y, X_test = make_edge_case_dataset(seed + 4 * len(repr(template)), template)
    model, rng = clone(template), np.random.default_rng(len(repr(template)))
    if seed >= 3 and is_classifier(model):
        model.set_params(
            cost_matrix=(rng.uniform(1, 5, (3, 3)) * (1 - np.eye(3))).tolist()
        )
    model.fit(X, y)
    for _ in range(3 * (seed == 4)):
        model, _ = apply_random_edit(model, X, y, rng)
    text, X_boundary = export_text(model, explicit=True), X[:120].copy()
    thresholds = [
        float(literal) for literal in re.findall(r"[<>]=? (-?[\d.]+)(?![\d.:-])", text)
    ]
    timestamps = re.findall(r"\d{4}-\d\d-\d\d [\d:]{8}(?![+\d.])", text)
    for name in X:
        if X[name].dtype == float and thresholds:
            X_boundary[name] = np.resize(thresholds, 120)
        elif X[name].dtype.kind == "M" and X[name].dt.tz is None and timestamps:
            X_boundary[name] = pd.to_datetime(np.resize(timestamps, 120))
    return model, pd.concat([X, X_test, X_boundary], ignore_index=True)


@pytest.fixture(scope="session")
def connect():
    """A function that returns the session's connection to a database, by its name."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(databases.connect(name)))


@pytest.fixture(params=databases.get_database_names())
def database(request, connect):
    """A connection to each database, or to those that the test parametrizes."""
    return connect(request.param)
