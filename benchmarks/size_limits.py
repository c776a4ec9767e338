"""Compare classification trees of a fixed size, by five-fold accuracy.

It uses the datasets of at least 2,000 samples in each DATA_DIRECTORY, whose layout
benchmarks.quality describes. The peers are scikit-learn's greedy tree, on integer
codes, and under a depth limit ConTree's optimal tree, if it is installed and finishes.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.speed_real import load_datasets
from sklearn_logic import PrunedTreeClassifier

MIN_SAMPLES = 2000
LIMITS = [
    ("max_depth", 3),
    ("max_depth", 4),
    ("max_leaf_nodes", 8),
    ("max_leaf_nodes", 16),
]


def score_optimal_tree(dataset, cv, max_depth, timeout):
    """Return ConTree's accuracy, or NaN if a fit takes ``timeout`` seconds."""
    from pycontree import ConTree

    # ConTree takes no missing values, so they become a value below all others.
    X = np.where(np.isnan(dataset.X), np.nanmin(dataset.X) - 1, dataset.X)
    y, scores = np.unique(dataset.y, return_inverse=True)[1], []
    for train, test in cv.split(X, y):
        start = perf_counter()
        model = ConTree(max_depth=max_depth, time_limit=timeout).fit(X[train], y[train])
        if perf_counter() - start >= timeout:
            return np.nan
        scores.append(np.mean(model.predict(X[test]) == y[test]))
    return np.mean(scores)


def score_trees(dataset, limit, args):
    """Return the accuracy of each tree under one limit."""
    cv = StratifiedKFold(5, shuffle=True, random_state=args.seed)
    params = dict([limit])
    scores = {
        name: cross_val_score(estimator, X, dataset.y, cv=cv, n_jobs=args.jobs).mean()
        for name, estimator, X in [
            ("model", PrunedTreeClassifier(**params), dataset.frame),
            ("greedy", DecisionTreeClassifier(random_state=0, **params), dataset.X),
        ]
    }
    if "max_depth" in params and args.timeout and find_spec("pycontree"):
        scores["optimal"] = score_optimal_tree(dataset, cv, limit[1], args.timeout)
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", metavar="DATA_DIRECTORY")
    parser.add_argument("--seed", type=int, default=0, help="seed of the folds")
    parser.add_argument("--jobs", type=int, default=1, help="number of parallel jobs")
    parser.add_argument(
        "--timeout", type=float, default=5, help="seconds per ConTree fit; 0 skips it"
    )
    args = parser.parse_args()
    for directory in args.directories:
        scores = pd.DataFrame(
            {
                (dataset.name, "{}={}".format(*limit)): score_trees(
                    dataset, limit, args
                )
                for dataset in load_datasets([directory])
                if dataset.is_classification and len(dataset.y) >= MIN_SAMPLES
                for limit in LIMITS
            }
        ).T
        lead = scores["model"] - scores["greedy"]
        print(scores.to_string(float_format="{:.4f}".format, na_rep=""))
        print(
            f"{directory}: mean {scores['model'].mean():.4f}, greedy "
            f"{scores['greedy'].mean():.4f}; "
            f"lowest lead {lead.min():.4f} at {lead.idxmin()}\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
