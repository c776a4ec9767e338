"""Check the default models on transformed datasets and on difficult distributions.

``transformations`` cross-validates on real datasets, before and after each change that
preserves their information. It reports the change in accuracy or R2, in points.

``synthetic`` fits datasets with a known ground truth. It reports each model's loss
reduction as a fraction of that of scikit-learn's tree with ``min_samples_leaf``
chosen by cross-validation.

The exit status is 1 if a result is outside its limit.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.quality import MIN_PROBA, MODELS, get_size, load_dataset, load_index
from benchmarks.synthetic import DISTRIBUTIONS

DEFAULT_MODELS = ["pruned", "rules", "cart", "regression-rules"]
MAX_MEAN_DECREASE, MAX_DECREASE = 1.0, 5.0
MIN_REDUCTION_RATIO = 0.9
N_TEST_SAMPLES = 50_000


def add_redundant_feature(X):
    """Add a numeric function of the feature with the fewest distinct values."""
    n_values = X.nunique()
    codes = pd.factorize(X[n_values[n_values > 1].idxmin()])[0]
    return X.assign(redundant=np.sin(codes + 1.0))


def aggregate_to_counts(X, y):
    """Return the distinct (X, y) pairs and their counts."""
    pairs = X.assign(_target=y)
    groups = pairs.groupby(list(pairs), observed=True, dropna=False).ngroup()
    _, first_indices, counts = np.unique(groups, return_index=True, return_counts=True)
    return X.iloc[first_indices], y[first_indices], counts


def duplicate_samples(X, y):
    return pd.concat([X, X]), np.tile(y, 2)


def rename_classes(y):
    """Give the classes names that sort in the reverse order."""
    classes, codes = np.unique(y, return_inverse=True)
    return len(classes) - codes


def cross_validate(estimator, X, y, seed, transform_training_set=None):
    """Return the mean score in points, and the mean size, over five folds."""
    splitter = StratifiedKFold if is_classifier(estimator) else KFold
    score = accuracy_score if is_classifier(estimator) else r2_score
    results = []
    for train, test in splitter(5, shuffle=True, random_state=seed).split(X, y):
        arguments = X.iloc[train], y[train]
        if transform_training_set:
            arguments = transform_training_set(*arguments)
        model = clone(estimator).fit(*arguments)
        results.append(
            [100 * score(y[test], model.predict(X.iloc[test])), get_size(model)]
        )
    return np.mean(results, axis=0)


def evaluate_transformations(estimator, data_directory, dataset_info, seed):
    """Return the change in score, and the size ratio, under each transformation."""
    X, y = load_dataset(data_directory, dataset_info)
    importances = clone(estimator).fit(X, y).feature_importances_
    X_top = X.iloc[:, np.argsort(-importances, stable=True)[:3]]
    original = cross_validate(estimator, X, y, seed)
    pairs = {
        "redundant": (
            original,
            cross_validate(estimator, add_redundant_feature(X), y, seed),
        ),
        "doubled": (original, cross_validate(estimator, X, y, seed, duplicate_samples)),
        "counts": (
            cross_validate(estimator, X_top, y, seed),
            cross_validate(estimator, X_top, y, seed, aggregate_to_counts),
        ),
    }
    if dataset_info["categorical"]:
        one_hot = cross_validate(estimator, pd.get_dummies(X), y, seed)
        pairs["one-hot"] = original, one_hot
    if is_classifier(estimator):
        pairs["renamed"] = (
            original,
            cross_validate(estimator, X, rename_classes(y), seed),
        )
    return {
        (metric, name): value
        for name, (before, after) in pairs.items()
        for metric, value in [
            ("score change", after[0] - before[0]),
            ("size ratio", (after[1] + 1) / (before[1] + 1)),
        ]
    }


def run_transformations(arguments):
    """Print a table for each model; return whether all results are within limits."""
    datasets = {
        name: (directory, info)
        for directory in arguments.data_directories
        for name, info in load_index(directory).items()
        if not arguments.tables or name in arguments.tables
    }
    passed = True
    for model_name in arguments.models:
        model = MODELS[model_name]
        names = [
            name for name, (_, info) in datasets.items() if info["task"] == model.task
        ]
        if not names:
            continue
        rows = Parallel(arguments.jobs)(
            delayed(evaluate_transformations)(
                model.estimator, *datasets[name], arguments.seed
            )
            for name in names
        )
        results = pd.DataFrame(map(pd.Series, rows), names).sort_index(axis=1)
        summary = results.agg(["mean", "min"])
        changes = summary["score change"]
        passed &= changes.loc["mean"].min() >= -MAX_MEAN_DECREASE
        passed &= changes.loc["min"].min() >= -MAX_DECREASE
        table = pd.concat([results, summary]).round(2).to_string(na_rep="")
        print(f"{model.estimator}\n{table}\n", flush=True)
    return passed


def compute_losses(model, X, expected):
    """Return the log loss or squared error of each sample against ``expected``."""
    if not is_classifier(model):
        return (model.predict(X) - expected) ** 2
    proba = np.zeros_like(expected)
    proba[:, model.classes_] = model.predict_proba(X)
    return -(expected * np.log(proba.clip(MIN_PROBA))).sum(axis=1)


def fit_baseline(tree, X, y, sample_weight):
    """Fit ``tree`` with the ``min_samples_leaf`` of lowest cross-validated loss."""
    expected = np.eye(y.max() + 1)[y] if is_classifier(tree) else y
    weight = np.ones(len(y)) if sample_weight is None else sample_weight

    def compute_cv_loss(min_samples_leaf):
        tree.set_params(min_samples_leaf=min_samples_leaf)
        loss = 0.0
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            tree.fit(X[train], y[train], weight[train])
            loss += weight[test] @ compute_losses(tree, X[test], expected[test])
        return loss

    # Small leaves are slow to fit, so the search ends three steps past the best.
    losses = {}
    for candidate in np.unique(np.geomspace(1, len(y) // 3, 16).astype(int))[::-1]:
        losses[candidate] = compute_cv_loss(candidate)
        best = min(losses, key=losses.get)
        if sum(size < best for size in losses) == 3:
            break
    return tree.set_params(min_samples_leaf=best).fit(X, y, weight)


def evaluate_distribution(distribution, model_names, seed):
    """Return the loss reduction and the size of each model, averaged over draws."""
    tree = (
        DecisionTreeClassifier
        if distribution.is_classification
        else DecisionTreeRegressor
    )
    rows = []
    for repeat_idx in range(np.clip(20_000 // distribution.n_samples, 2, 8)):
        rng = np.random.default_rng([seed, repeat_idx])
        fit_args = distribution.draw_dataset(rng)
        X_test, y_true = distribution.draw_ground_truth(rng, N_TEST_SAMPLES)
        null_model = tree(min_samples_split=distribution.n_samples + 1).fit(*fit_args)
        models = {"baseline": fit_baseline(tree(random_state=0), *fit_args)} | {
            name: clone(MODELS[name].estimator).fit(*fit_args)
            for name in model_names
            if is_classifier(MODELS[name].estimator) == distribution.is_classification
        }
        null_loss = compute_losses(null_model, X_test, y_true).mean()
        row = {}
        for name, model in models.items():
            loss = compute_losses(model, X_test, y_true).mean()
            row["reduction", name], row["size", name] = (
                null_loss - loss,
                get_size(model),
            )
        rows.append(pd.Series(row))
    return pd.DataFrame(rows).mean()


def run_synthetic(arguments):
    """Print a row for each distribution; return whether all are within the limit."""
    names = [name for name in DISTRIBUTIONS if arguments.kinds in name]
    rows = Parallel(arguments.jobs)(
        delayed(evaluate_distribution)(
            DISTRIBUTIONS[name], arguments.models, arguments.seed
        )
        for name in names
    )
    results = pd.DataFrame(rows, names)
    reductions = results["reduction"].drop(columns="baseline")
    baseline = results["reduction", "baseline"]
    has_signal = ~results.index.str.contains("no signal")
    # Where the baseline is worse than a constant, the ratio has no meaning.
    ratios = reductions.div(baseline.where(has_signal & (baseline > 0)), axis=0)
    table = pd.concat({"ratio": ratios, "size": results["size"]}, axis=1)
    print(table.round(2).to_string(na_rep=""))
    failed = reductions.lt(MIN_REDUCTION_RATIO * baseline.clip(0), axis=0)[has_signal]
    print("\nBelow the limit:", failed.index[failed.any(axis=1)].tolist())
    return not failed.any(axis=None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--models", nargs="+", choices=DEFAULT_MODELS, default=DEFAULT_MODELS
    )
    common.add_argument("--seed", type=int, default=0)
    common.add_argument("--jobs", type=int, default=1, help="number of parallel jobs")
    commands = parser.add_subparsers(required=True)
    transformations = commands.add_parser("transformations", parents=[common])
    transformations.add_argument(
        "data_directories", nargs="+", type=Path, metavar="DATA_DIRECTORY"
    )
    transformations.add_argument(
        "--tables", nargs="+", metavar="DATASET", help="datasets to run (default: all)"
    )
    transformations.set_defaults(run=run_transformations)
    synthetic = commands.add_parser("synthetic", parents=[common])
    synthetic.add_argument(
        "--kinds", default="", help="substring of the distribution names to run"
    )
    synthetic.set_defaults(run=run_synthetic)
    arguments = parser.parse_args()
    sys.exit(0 if arguments.run(arguments) else 1)


if __name__ == "__main__":
    main()
