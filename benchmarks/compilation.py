"""Time the first fit and predict of each kind of model, from an empty Numba cache.

The steps run in order in one subprocess, so each compiles only what the earlier ones
did not. A second subprocess repeats them with the cache that the first one wrote.
"""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_iris

from sklearn_logic import CARTRegressor, PrunedTreeClassifier, RuleInductionClassifier


def measure_steps():
    """Return the CPU seconds of each step, by name."""
    X, y = load_iris(return_X_y=True)
    text_frame = pd.DataFrame(
        {"length": X[:, 2], "width": np.where(X[:, 3] > 1.6, "wide", "narrow")}
    )
    steps = {
        "default": (PrunedTreeClassifier(), X, y),
        "float32": (PrunedTreeClassifier(), X.astype(np.float32), y),
        "text frame": (PrunedTreeClassifier(), text_frame, y),
        "gini": (PrunedTreeClassifier(criterion="gini"), X, y),
        "regression": (CARTRegressor(), X[:, 1:], X[:, 0]),
        "rules": (RuleInductionClassifier(), X, y),
        "sparse": (PrunedTreeClassifier(), sparse.csr_array(X), y),
    }
    seconds = {}
    for name, (estimator, X_step, y_step) in steps.items():
        start = process_time()
        estimator.fit(X_step, y_step).predict(X_step)
        seconds[name] = process_time() - start
    return seconds


def measure_steps_in_subprocess():
    # Numba reads NUMBA_CACHE_DIR at import, so a forked process would ignore it.
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(measure_steps).result()


def main():
    with TemporaryDirectory() as cache_directory:
        os.environ["NUMBA_CACHE_DIR"] = cache_directory
        columns = "empty cache s", "filled cache s"
        table = pd.DataFrame({name: measure_steps_in_subprocess() for name in columns})
    table.loc["total"] = table.sum()
    print(table.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
