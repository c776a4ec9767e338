"""Seeded datasets with every column type, and with strings that need escaping."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    RuleInductionRegressor,
)

FEATURE_NAMES = [
    'a"b',
    "it's",
    "x; DROP TABLE t; --",
    "$a<b$ & c",
    "/* é\n*/",
    "x and y",
    "_leaf_0",
]
FEATURE_NAMES += ["back\\", "вес", "select", "size (cm)"]
CATEGORIES = np.array(
    ["", "o'k", 'say "hi", ok', "a; --", "<b>&amp;$x^$", "missing", "\\N"]
)
CLASSES = np.array(["it's", "$no$", "_c; --"])
ORDERED_CATEGORIES = ["s", "m", "l", "x,l"]
START_TIME = pd.Timestamp("2024-02-27")


def make_columns(rng, n_samples):
    """Return integer codes, and one column of each type that is derived from them."""
    codes = rng.integers(420, size=(11, n_samples))
    timestamps = START_TIME + pd.to_timedelta(codes[5] * 3_700_000_123, "us")
    return codes, {
        "float": codes[0] / 7 - 30,
        "float32": (codes[1] / 10).astype(np.float32),
        "integer": pd.array(codes[2] // 60, "Int64"),
        "boolean": pd.array(codes[3] > 200, "boolean"),
        "text": CATEGORIES[codes[4] // 60],
        "datetime": timestamps,
        "zoned": (START_TIME + pd.to_timedelta(codes[6] * 7, "h"))
        .tz_localize("UTC")
        .tz_convert("Europe/Paris"),
        "date": (START_TIME + pd.to_timedelta(codes[7] // 9, "D")).date,
        "ordered": pd.Categorical.from_codes(
            codes[8] // 105, ORDERED_CATEGORIES, ordered=True
        ),
        "category": pd.Categorical(codes[9] // 100 * 10),
        "duration": pd.to_timedelta((codes[10] - 200) * 1234.5, "s"),
    }


def make_edge_case_dataset(seed, model, n_samples=250, n_features=5):
    """Return X, y, and an X_test with missing values and unseen categories."""
    rng = np.random.default_rng(seed)
    codes, values = make_columns(rng, 2 * n_samples)
    feature_indices = rng.permutation(len(values))[:n_features]
    names = rng.permutation(FEATURE_NAMES)
    frame = pd.DataFrame(values).iloc[:, feature_indices]
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0.15], n_features))
    y = np.sin(codes[feature_indices] / 100).sum(axis=0) + rng.normal(
        scale=0.2, size=2 * n_samples
    )
    if is_classifier(model):
        y = CLASSES[np.digitize(y, np.quantile(y, [0.4, 0.7]))]
    X, X_test = frame[:n_samples], frame[n_samples:].reset_index(drop=True)
    X_test = X_test.mask(rng.random(X_test.shape) < 0.1)
    if "text" in X_test:
        X_test.loc[::7, "text"] = "never seen"
    names = list(map(str, names[:n_features]))
    return X.set_axis(names, axis=1), y[:n_samples], X_test.set_axis(names, axis=1)


def make_model_variants():
    """Return each estimator with each option that changes how it predicts."""
    rule_params = {"ccp_alpha": 0.01, "max_rules": 6}
    return [
        ID3Classifier(),
        ID3Classifier(missing="distribute", max_depth=4),
        ID3Classifier(splitter="oblivious", max_depth=4),
        PrunedTreeClassifier(),
        PrunedTreeClassifier(missing="distribute"),
        PrunedTreeClassifier(pruning="reduced_error", branching="multiway"),
        CARTRegressor(),
        CARTRegressor(ccp_alpha=0.0, splitter="random", random_state=0),
        CARTRegressor(leaf_model="linear"),
        CARTRegressor(leaf_model="linear", missing="distribute", ccp_alpha=0.0),
        RuleInductionClassifier(),
        RuleInductionClassifier(family="stump", voting="simple", **rule_params),
        RuleInductionClassifier(family="syndrome", voting="list", **rule_params),
        RuleInductionClassifier(family="halfplane", **rule_params),
        RuleInductionClassifier(family="ball", **rule_params),
        RuleInductionClassifier(
            family="ball", ball_power=np.inf, voting="list", **rule_params
        ),
        RuleInductionRegressor(),
        RuleInductionRegressor(family=["halfplane", "syndrome"], **rule_params),
    ]
