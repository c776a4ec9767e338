"""Groups of the speed benchmark on generated datasets.

Each ``generate_*`` function takes a seed and yields instances of `Case`. The first line
of its docstring is the title of the group.
"""

from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import clone, tree
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.speed_cases import (
    N_PREDICT_SAMPLES,
    Case,
    make_default_tree,
    make_estimator_pair,
    make_fit_case,
    make_predict_case,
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
    refit_values,
)


class FitConfig(NamedTuple):
    """The arguments of `make_dataset`, and the parameters of both estimators."""

    n_samples: int
    n_features: int
    n_classes: int
    input_type: str
    params: dict


def make_dataset(seed, n_samples, n_features=20, n_classes=2, input_type="float64"):
    """Return X and a noisy target that depends on up to ten features.

    ``n_classes=0`` gives a regression target. ``input_type`` selects the container,
    dtype or distribution of X.
    """
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, n_features))
    if input_type == "few-valued":
        X = np.round(2 * X).clip(-5, 5) / 2  # Eleven distinct values.
    y = X[:, :8] @ np.linspace(1, 0.3, 8)[:n_features] + X[:, -1] * X[:, -2]
    y += rng.normal(size=n_samples)
    if n_classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes))
    if input_type == "missing":
        X[rng.random(X.shape) < 0.1] = np.nan
    if input_type in ("pandas", "polars"):
        library = pd if input_type == "pandas" else __import__("polars")
        return library.DataFrame({f"c{j}": values for j, values in enumerate(X.T)}), y
    return X.astype(np.float32) if input_type == "float32" else X, y


def make_sparse_dataset(seed, n_samples):
    X = sparse.random_array((n_samples, 10_000), density=0.002, rng=seed, format="csr")
    return X, X[:, :300] @ np.random.default_rng(0).normal(size=300) > 0


def format_case_name(n_samples, n_features, n_classes, *details):
    words = f"{n_samples}x{n_features}", f"{n_classes or 'no'} classes", *details
    return " ".join(map(str, words))


def generate_fit_cases(seed):
    """Fit 5,000 to 1,000,000 rows; scikit-learn's tree, same parameters."""
    input_types = "float32", "few-valued", "missing", "weights", "pandas", "polars"
    criteria = (2, "entropy"), (0, "absolute_error"), (0, "poisson")
    configs = [
        *(
            FitConfig(n_samples, 20, n_classes, "float64", {})
            for n_samples in (5000, 50_000)
            for n_classes in (2, 0, 5, 26)
        ),
        FitConfig(50_000, 20, 2, "float64", {"max_depth": 8}),
        FitConfig(50_000, 20, 0, "float64", {"max_depth": 8}),
        *(FitConfig(30_000, 20, 2, input_type, {}) for input_type in input_types),
        *(
            FitConfig(20_000, 20, n_classes, "float64", {"criterion": criterion})
            for n_classes, criterion in criteria
        ),
        FitConfig(5000, 2000, 2, "float64", {"max_depth": 4}),
        FitConfig(1_000_000, 5, 2, "float64", {"max_depth": 8}),
    ]
    for n_samples, n_features, n_classes, input_type, params in configs:
        X, y = make_dataset(seed, n_samples, n_features, n_classes, input_type)
        y = np.exp(y / 4) if params.get("criterion") == "poisson" else y
        sample_weight = np.random.default_rng(0).uniform(0.5, 2, n_samples)
        fit_args = (X, y, sample_weight) if input_type == "weights" else (X, y)
        name = format_case_name(*X.shape, n_classes, input_type, *params.values())
        estimators = make_estimator_pair(n_classes > 0, **params)
        yield make_fit_case(name, estimators, *fit_args)


def generate_sparse_cases(seed):
    """Fit and predict 10,000 sparse features; scikit-learn's tree, same parameters."""
    X, y = make_sparse_dataset(seed, 30_000)
    X_test, _ = make_sparse_dataset(seed + 1, N_PREDICT_SAMPLES)
    yield make_fit_case("fit", make_estimator_pair(max_depth=20), X, y)
    yield make_predict_case("predict", make_estimator_pair(max_depth=40), X, y, X_test)


def generate_booster_cases(seed):
    """Fit one tree; one boosting round of LightGBM or XGBoost."""
    import lightgbm
    import xgboost

    for n_samples, depth in (10_000, 4), (100_000, 6), (300_000, 10):
        X, y = make_dataset(seed, n_samples)
        params = {"n_estimators": 1, "max_depth": depth, "n_jobs": 1}
        baselines = {
            "LightGBM": lightgbm.LGBMClassifier(
                **params, num_leaves=2**depth, verbose=-1
            ),
            "XGBoost": xgboost.XGBClassifier(**params, tree_method="hist"),
        }
        for baseline_name, baseline in baselines.items():
            estimator, _ = make_estimator_pair(max_depth=depth)
            name = f"{baseline_name} {n_samples}x20 depth={depth}"
            yield make_fit_case(name, [estimator, baseline], X, y)


def generate_default_cases(seed):
    """Fit the default tree; one untuned scikit-learn fit."""
    for n_samples, input_type in (20_000, "few-valued"), (50_000, "float64"):
        for n_classes in (2, 10, 0):
            estimator = make_default_tree(n_classes > 0)
            _, baseline = make_estimator_pair(n_classes > 0)
            X, y = make_dataset(seed, n_samples, 20, n_classes, input_type)
            name = format_case_name(*X.shape, n_classes, input_type)
            yield make_fit_case(name, [estimator, baseline], X, y)


def generate_tree_option_cases(seed):
    """Fit with options that scikit-learn lacks; its default fit."""
    X, y = make_dataset(seed, 10_000, 10, input_type="missing")
    pruning_methods = "reduced_error", "minimum_error", "pessimistic", "error_based"
    estimators = [
        *(PrunedTreeClassifier(pruning=method) for method in pruning_methods),
        ID3Classifier(criterion="gain_ratio"),
        ID3Classifier(criterion="misclassification", max_depth=20),
        ID3Classifier(missing="distribute"),
        ID3Classifier(splitter="oblivious", max_depth=8),
        ID3Classifier(splitter="lookahead", max_depth=4),
        CARTRegressor(leaf_model="linear"),
    ]
    for estimator in estimators:
        _, baseline = make_estimator_pair()
        name = repr(estimator).partition("(")[2].removesuffix(")")
        yield make_fit_case(name, [estimator, baseline], X, y)


def make_tfidf_dataset(seed, n_documents, n_words):
    """Draw documents of four topics, whose word frequencies follow Zipf's law."""
    rng = np.random.default_rng(seed)
    frequencies = rng.lognormal(sigma=0.5, size=(4, n_words)) / np.arange(
        1, n_words + 1
    )
    y = rng.integers(4, size=n_documents)
    counts = rng.multinomial(
        120, (frequencies / frequencies.sum(axis=1, keepdims=True))[y]
    )
    return TfidfTransformer().fit_transform(sparse.csr_array(counts)), y


def generate_large_rule_cases(seed):
    """Fit the default rules; HistGradientBoostingClassifier(early_stopping=False)."""
    estimators = (
        RuleInductionClassifier(),
        HistGradientBoostingClassifier(early_stopping=False),
    )
    for n_samples in (100_000, 1_000_000):
        yield make_fit_case(
            f"{n_samples:,} x 20", estimators, *make_dataset(seed, n_samples)
        )


def generate_wide_rule_cases(seed):
    """Fit the default rules; RandomForestClassifier."""
    estimators = RuleInductionClassifier(), RandomForestClassifier(random_state=seed)
    yield make_fit_case(
        "TF-IDF, 5,000 words", estimators, *make_tfidf_dataset(seed, 2000, 5000)
    )
    yield make_fit_case(
        "100 ranks", estimators, *make_dataset(seed, 3000, n_classes=100)
    )
    X, y = make_classification(
        3000,
        n_informative=15,
        n_classes=100,
        n_clusters_per_class=1,
        class_sep=2,
        random_state=seed,
    )
    yield make_fit_case("100 clusters", estimators, X, y)


def generate_rule_option_cases(seed):
    """Fit rules with one parameter changed; the default rules."""
    X, y = make_dataset(seed, 1000, 10)
    param_values = {
        "family": ["stump", "syndrome", "halfplane", "ball"],
        "search": ["stochastic", "genetic", "branch_and_bound", "tree"],
        "voting": ["simple", "list"],
    }
    for name, values in param_values.items():
        for value in values:
            estimator = RuleInductionClassifier(**{name: value}, random_state=seed)
            yield make_fit_case(value, [estimator, RuleInductionClassifier()], X, y)


def generate_predict_cases(seed):
    """Predict 100,000 rows; scikit-learn's tree, same parameters."""
    for n_classes, input_type, depth in [
        (2, "float64", 8),
        (2, "float64", None),
        (5, "float32", None),
        (0, "missing", 12),
        (2, "pandas", 8),
        (2, "polars", 8),
    ]:
        X, y = make_dataset(seed, 20_000, 20, n_classes, input_type)
        X_test, _ = make_dataset(seed + 1, N_PREDICT_SAMPLES, 20, n_classes, input_type)
        estimators = make_estimator_pair(n_classes > 0, max_depth=depth)
        method = "predict_proba" if n_classes == 5 else "predict"
        name = f"{method} {input_type} depth={depth}"
        yield make_predict_case(name, estimators, X, y, X_test, method)


def generate_mixed_predict_cases(seed):
    """Predict a frame with categorical columns; HistGradientBoostingClassifier."""
    X, y = make_dataset(seed, 2000)
    frame = pd.DataFrame(X).add_prefix("c")
    frame["c0"] = pd.Categorical(X[:, 0].astype(int))
    frame["c1"] = pd.Categorical(np.where(X[:, 1] > 0, "up", "down"))
    baseline = HistGradientBoostingClassifier().fit(frame, y)
    for estimator in PrunedTreeClassifier(), RuleInductionClassifier():
        models = estimator.fit(frame, y), baseline
        for X_test in frame[:1], pd.concat([frame] * 25):
            calls = (partial(model.predict, X_test) for model in models)
            yield Case(f"{type(estimator).__name__} {len(X_test)} rows", len(y), *calls)


def generate_export_cases(seed):
    """Export a tree with a row per leaf; scikit-learn's export_text.

    The baseline is linear in the number of leaves, so a linear export has the same
    speedup at every size.
    """
    for n_leaves in (1250, 5000, 20_000):
        X, y = make_dataset(seed, n_leaves, n_classes=0)
        model, baseline = (
            estimator.fit(X, y)
            for estimator in make_estimator_pair(is_classification=False)
        )
        baseline_call = partial(
            tree.export_text, baseline, max_depth=baseline.get_depth()
        )
        for export, *args in [export_text], [explain, X], [export_sql, "samples"]:
            name = f"{export.__name__} {model.get_n_leaves()} leaves"
            yield Case(name, len(y), partial(export, model, *args), baseline_call)


def generate_policy_cases(seed):
    """Validate, refit and find counterfactuals; one scikit-learn fit of 50 leaves."""
    X, y = make_dataset(seed, 100_000)
    tree_model, baseline = make_estimator_pair(max_leaf_nodes=50)
    rule_model = RuleInductionClassifier(ccp_alpha=0.0, max_rules=20)
    for model in tree_model, rule_model:
        model.fit(X[:5000], y[:5000])
        calls = {
            "export_rules": partial(export_rules, model, X, y),
            "refit_values": partial(refit_values, model, X, y),
            "10,000 counterfactuals": partial(
                find_counterfactuals, model, X[:10_000], 1
            ),
        }
        for name, call in calls.items():
            name = f"{name} {type(model).__name__}"
            yield Case(name, len(y), call, partial(baseline.fit, X, y))


def generate_thread_cases(seed):
    """Fit with n_jobs=2, in elapsed time; the same estimator on one thread."""
    X, y = make_dataset(seed, 500_000)
    unpruned_tree, _ = make_estimator_pair(max_depth=12)
    for baseline in (unpruned_tree, PrunedTreeClassifier(max_depth=12)):
        estimator = clone(baseline).set_params(n_jobs=2)
        case = make_fit_case(type(estimator).__name__, [estimator, baseline], X, y)
        yield case._replace(timer=perf_counter)


GENERATED_GROUPS = {
    "generated_fit": generate_fit_cases,
    "generated_default": generate_default_cases,
    "generated_predict": generate_predict_cases,
    "generated_sparse": generate_sparse_cases,
    "mixed_predict": generate_mixed_predict_cases,
    "boosters": generate_booster_cases,
    "tree_options": generate_tree_option_cases,
    "rules_large": generate_large_rule_cases,
    "rules_wide": generate_wide_rule_cases,
    "rule_options": generate_rule_option_cases,
    "exports": generate_export_cases,
    "policy": generate_policy_cases,
    "threads": generate_thread_cases,
}
