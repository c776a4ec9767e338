"""Measure how much the default classification tree depends on one sample.

It uses the datasets of under 2,000 samples in each DATA_DIRECTORY, whose layout
benchmarks.quality describes. One tree is fitted on four fifths of a dataset, and three
more without one of those samples each.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed_real import load_datasets
from sklearn_logic import PrunedTreeClassifier

MAX_SAMPLES = 2000
MIN_LEAF_SAMPLES = 3


def measure_stability(X, y, seed):
    """Return the changed held-out predictions, size ratio and tiny leaves."""
    order = np.random.default_rng(seed).permutation(len(y))
    train, test = np.split(order, [len(y) * 4 // 5])
    subsets = [train, *(np.delete(train, position) for position in range(3))]
    models = [PrunedTreeClassifier().fit(X.iloc[rows], y[rows]) for rows in subsets]
    expected, *predictions = (model.predict(X.iloc[test]) for model in models)
    leaf_sizes = [model.tree_.n_node_samples[model.tree_.is_leaf] for model in models]
    return {
        "changed predictions": np.mean(np.array(predictions) != expected),
        "largest / smallest": max(map(len, leaf_sizes)) / min(map(len, leaf_sizes)),
        "tiny leaves": np.mean(
            [np.mean(sizes < MIN_LEAF_SAMPLES) for sizes in leaf_sizes]
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", metavar="DATA_DIRECTORY")
    parser.add_argument("--seed", type=int, default=0, help="seed of the division")
    args = parser.parse_args()
    results = pd.DataFrame(
        {
            dataset.name: measure_stability(dataset.frame, dataset.y, args.seed)
            for dataset in load_datasets(args.directories)
            if dataset.is_classification and len(dataset.y) < MAX_SAMPLES
        }
    ).T
    results.loc["mean"] = results.mean()
    print(results.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
