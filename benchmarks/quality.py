"""Cross-validate the default models, and compare them with recorded baselines.

DATA_DIRECTORY holds the datasets as CSV files; index.json, with the file, task, target
and categorical columns of each; and peers.csv, with the mean metrics of other tools
over the five folds of seed 0. Its column `peer` names the baseline. The score is
accuracy or R2, and the size is the number of leaves or, for rules, of conditions.
The baselines' times come from another machine, so they are only approximate.
"""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import KFold, StratifiedKFold

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    PrunedTreeClassifier,
    RuleInductionClassifier,
    RuleInductionRegressor,
    export_text,
)
from sklearn_logic._tree_fitting.pruning import PRUNERS

MIN_PROBA = 1e-6


class BenchmarkModel(NamedTuple):
    """An estimator, and the name of its baseline in peers.csv."""

    estimator: BaseEstimator
    baseline: str

    @property
    def task(self):
        return "classification" if is_classifier(self.estimator) else "regression"


MODELS = {
    "pruned": BenchmarkModel(PrunedTreeClassifier(), baseline="c50_tree"),
    "rules": BenchmarkModel(RuleInductionClassifier(), baseline="c50_rules"),
    "id3": BenchmarkModel(ID3Classifier(), baseline="sklearn_default"),
    "cart": BenchmarkModel(CARTRegressor(), baseline="rpart_xerror"),
    "linear": BenchmarkModel(CARTRegressor(leaf_model="linear"), baseline="cubist"),
    "regression-rules": BenchmarkModel(RuleInductionRegressor(), baseline="cubist"),
}
PRUNING_MODELS = {
    name: BenchmarkModel(PrunedTreeClassifier(pruning=name), baseline="c50_tree")
    for name in PRUNERS
}

MEAN_FUNCTIONS = {
    "score": np.mean,
    "log_loss": np.mean,
    "size": geometric_mean,
    "fit_s": geometric_mean,
}


def is_rule_model(estimator):
    return isinstance(estimator, RuleInductionClassifier | RuleInductionRegressor)


def get_size(model):
    """Return the number of leaves of a tree, or of conditions of a rule model."""
    return model.n_conditions_ if is_rule_model(model) else model.get_n_leaves()


def load_index(data_directory):
    """Return the description of each dataset, by name."""
    return json.loads((data_directory / "index.json").read_bytes())


def load_dataset(data_directory, dataset_info):
    """Return X and y of the dataset that an entry of index.json describes."""
    path, target = data_directory / dataset_info["file"], dataset_info["target"]
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    frame = frame.astype(dict.fromkeys(dataset_info["categorical"], "category"))
    return frame.drop(columns=target), frame[target].to_numpy()


def load_baseline_metrics(data_directory, model):
    """Return the metrics of the baseline of ``model``, with a row per dataset."""
    metrics = pd.read_csv(data_directory / "peers.csv", index_col="dataset")
    metrics = metrics[metrics["peer"] == model.baseline]
    size_column = "conditions" if is_rule_model(model.estimator) else "leaves"
    metrics = metrics.assign(
        score=metrics["accuracy"].fillna(metrics["r2"]),
        size=metrics[size_column].fillna(metrics["rules"]),
    )
    return metrics[list(MEAN_FUNCTIONS)]


def compute_log_loss(model, X, y):
    """Return the mean log loss, or NaN for a regressor.

    A class unseen in training has probability 0, which is clipped to `MIN_PROBA`.
    """
    if not is_classifier(model):
        return np.nan
    is_true_class = y[:, np.newaxis] == model.classes_
    proba = (model.predict_proba(X) * is_true_class).sum(axis=1)
    return -np.log(proba.clip(MIN_PROBA)).mean()


def cross_validate(estimator, data_directory, dataset_info, seed):
    """Return the mean metrics over five folds of one dataset."""
    X, y = load_dataset(data_directory, dataset_info)
    cv = (StratifiedKFold if is_classifier(estimator) else KFold)(
        n_splits=5, shuffle=True, random_state=seed
    )
    # A warm-up fit on a subsample keeps compilation out of the measured times.
    step = len(y) // 500 + 1
    clone(estimator).fit(X[::step], y[::step])
    fold_metrics = []
    for train, test in cv.split(X, y):
        model, X_train, X_test = clone(estimator), X.iloc[train], X.iloc[test]
        start = process_time()
        model.fit(X_train, y[train])
        fit_seconds = process_time() - start
        export_text(model)  # A model that cannot be printed fails the benchmark.
        fold_metrics.append(
            {
                "score": model.score(X_test, y[test]),
                "log_loss": compute_log_loss(model, X_test, y[test]),
                "size": get_size(model),
                "fit_s": fit_seconds,
            }
        )
    return pd.DataFrame(fold_metrics).mean()


def evaluate_model(model, index, args):
    """Return the metrics of ``model``, with a row per selected dataset of its task."""
    names = [name for name in args.tables or index if index[name]["task"] == model.task]
    dataset_metrics = Parallel(args.jobs)(
        delayed(cross_validate)(
            model.estimator, args.data_directory, index[name], args.seed
        )
        for name in names
    )
    return pd.DataFrame(dataset_metrics, names, list(MEAN_FUNCTIONS))


def compute_means(metrics):
    """Return each metric's mean over the datasets; NaN if a dataset lacks it."""
    return pd.Series(
        {name: mean(metrics[name].to_numpy()) for name, mean in MEAN_FUNCTIONS.items()}
    )


def append_means(metrics):
    return pd.concat([metrics, compute_means(metrics).to_frame("mean").T])


def format_comparison(metrics, baseline_metrics):
    """Return a text table with each metric next to that of the baseline."""
    frames = {
        "model": append_means(metrics),
        "baseline": append_means(baseline_metrics.reindex(metrics.index)),
    }
    table = pd.concat(frames, axis=1).swaplevel(axis=1)[list(MEAN_FUNCTIONS)]
    table = table.dropna(axis=1, how="all")
    return table.to_string(
        formatters={("size", source): "{:.1f}".format for source in frames},
        float_format="{:.4f}".format,
        na_rep="",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    choices = [*MODELS, "pruning"]
    parser.add_argument("data_directory", type=Path, metavar="DATA_DIRECTORY")
    parser.add_argument("--models", nargs="+", choices=choices, default=choices)
    parser.add_argument(
        "--tables", nargs="+", metavar="DATASET", help="datasets to run (default: all)"
    )
    parser.add_argument("--seed", type=int, default=0, help="seed of the folds")
    parser.add_argument("--jobs", type=int, default=1, help="number of parallel jobs")
    args = parser.parse_args()
    index = load_index(args.data_directory)
    if unknown_names := set(args.tables or ()) - set(index):
        parser.error(
            f"--tables must be among {sorted(index)}. Got {sorted(unknown_names)}."
        )
    if args.seed != 0:
        print("The baselines' metrics are for seed 0, so their folds differ.\n")

    for name in args.models:
        if name == "pruning":
            continue
        model = MODELS[name]
        metrics = evaluate_model(model, index, args)
        if not metrics.empty:
            baseline_metrics = load_baseline_metrics(args.data_directory, model)
            print(f"{name}: {model.estimator}, baseline {model.baseline}")
            print(format_comparison(metrics, baseline_metrics), end="\n\n", flush=True)
    if "pruning" in args.models:
        means = {
            method: compute_means(evaluate_model(model, index, args))
            for method, model in PRUNING_MODELS.items()
        }
        print("pruning: PrunedTreeClassifier with each method")
        print(pd.DataFrame(means).T.to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
