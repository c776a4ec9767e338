"""Compare three ways to respect a cost of 5 for missing the rarer of two classes.

It uses the binary datasets in each DATA_DIRECTORY, whose layout benchmarks.quality
describes. It prints five-fold means of the cost per sample, the model size, and the
bias: the mean predicted probability of the rarer class minus its rate.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.model_selection import StratifiedKFold

from benchmarks.quality import MODELS, get_size
from benchmarks.speed_real import load_datasets

MISS_COST = 5
# name: (parameters, the threshold on the probability or None to call predict)
METHODS = {
    "cost_matrix": ({"cost_matrix": {(True, False): MISS_COST}}, None),
    "threshold": ({}, 1 / (1 + MISS_COST)),
    "class_weight": ({"class_weight": {True: MISS_COST, False: 1}}, None),
}


def evaluate_methods(estimator, X, y, seed):
    rows = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
        row = {}
        for name, (params, threshold) in METHODS.items():
            model = clone(estimator).set_params(**params).fit(X.iloc[train], y[train])
            proba = model.predict_proba(X.iloc[test])[:, 1]
            is_flagged = proba > threshold if threshold else model.predict(X.iloc[test])
            row["cost", name] = np.where(
                y[test], MISS_COST * ~is_flagged, is_flagged
            ).mean()
            row["size", name] = get_size(model)
            row["bias", name] = proba.mean() - y[test].mean()
        rows.append(pd.Series(row))
    return pd.DataFrame(rows).mean().sort_index()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data_directories", nargs="+", type=Path, metavar="DATA_DIRECTORY"
    )
    parser.add_argument("--model", choices=["pruned", "rules"], default="pruned")
    parser.add_argument("--seed", type=int, default=0, help="seed of the folds")
    args = parser.parse_args()
    rows = {}
    for dataset in load_datasets(args.data_directories):
        if dataset.is_classification and dataset.y.max() == 1:
            is_rare = dataset.y == np.bincount(dataset.y).argmin()
            estimator = MODELS[args.model].estimator
            rows[dataset.name] = evaluate_methods(
                estimator, dataset.frame, is_rare, args.seed
            )
    results = pd.DataFrame(rows).T
    means = results.mean()
    means["size"] = np.exp(np.log(results["size"].clip(1)).mean()).to_numpy()
    results.loc["mean"] = means
    print(results.round(4).to_string())


if __name__ == "__main__":
    main()
