"""Fit 10% of a large dataset, then all of it; report time and memory."""

import argparse
import resource
from time import perf_counter

import numpy as np

from sklearn_logic import ID3Classifier, RuleInductionClassifier

MODELS = {
    "tree": ID3Classifier(criterion="gini", max_depth=12),
    "rules": RuleInductionClassifier(),
}


def get_peak_bytes():
    """Return the peak resident memory. Linux reports ``ru_maxrss`` in KiB."""
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=10_000_000, help="number of samples"
    )
    parser.add_argument("--model", choices=MODELS, default="tree")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    args = parser.parse_args()
    n_samples, rng = args.rows, np.random.default_rng(0)
    X = rng.standard_normal((n_samples, 20), args.dtype)
    y = X[:, :8].sum(axis=1) + rng.standard_normal(n_samples, np.float32) > 0
    model = MODELS[args.model].fit(X[:5000], y[:5000])
    initial_peak_bytes = get_peak_bytes()
    for n_train in (n_samples // 10, n_samples):
        start = perf_counter()
        model.fit(X[:n_train], y[:n_train])
        print(f"{n_train:,} samples: {perf_counter() - start:.1f} s")
    extra_bytes = get_peak_bytes() - initial_peak_bytes
    print(f"extra memory: {extra_bytes / X.nbytes:.2f} times the input")


if __name__ == "__main__":
    main()
