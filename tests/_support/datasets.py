"""Seeded synthetic datasets with numeric and categorical features."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

MIXED_FEATURE_TYPES = ("number", "few", "text", "number", "text", "few")
CATEGORIES = np.array(["ash", "birch", "cedar", "elm", "fir"])


def make_dataset(
    seed,
    n_samples=200,
    feature_types=MIXED_FEATURE_TYPES,
    n_classes=2,
    missing_rate=0.0,
):
    """Return a data frame X and a noisy target y that depends on every feature.

    Each of `feature_types` is "number" (continuous, and exact in float32), "few"
    (six distinct numbers) or "text" (five categories). A feature is named by its
    type and index, as in "text2". `n_classes=None` gives a regression target.
    `missing_rate` is the probability that a value is missing.
    """
    rng = np.random.default_rng(seed)
    columns = {}
    signal = rng.normal(scale=0.7, size=n_samples)
    for feature_idx, feature_type in enumerate(feature_types):
        if feature_type == "number":
            values = (rng.choice(2**20, n_samples, replace=False) - 2**19) / 2**18
            signal += values * rng.uniform(0.5, 1)
        elif feature_type == "few":
            values = rng.integers(6, size=n_samples).astype(float)
            signal += rng.normal(size=6)[values.astype(int)]
        else:
            codes = rng.integers(len(CATEGORIES), size=n_samples)
            values = CATEGORIES[codes]
            signal += rng.normal(size=len(CATEGORIES))[codes]
        columns[f"{feature_type}{feature_idx}"] = pd.Series(values).mask(
            rng.random(n_samples) < missing_rate
        )
    if n_classes is None:
        return pd.DataFrame(columns), signal
    bin_edges = np.quantile(signal, np.arange(1, n_classes) / n_classes)
    return pd.DataFrame(columns), np.digitize(signal, bin_edges)


def make_dataset_for_model(model, seed, **options):
    """Return a three-class dataset for a classifier, or else a regression dataset."""
    return make_dataset(seed, n_classes=3 if is_classifier(model) else None, **options)


def make_sample_weight(seed, n_samples):
    """Return continuous sample weights, so that the gains of splits rarely tie."""
    return np.random.default_rng([seed, 1]).uniform(0.5, 3, n_samples)


def make_frame(values):
    """Return a data frame with the single column "c"."""
    return pd.DataFrame({"c": values})


def load_weather():
    """Return the table of Quinlan (1986), "Induction of decision trees"."""
    days = """
        sunny hot high weak no, sunny hot high strong no, overcast hot high weak yes,
        rain mild high weak yes, rain cool normal weak yes, rain cool normal strong no,
        overcast cool normal strong yes, sunny mild high weak no,
        sunny cool normal weak yes, rain mild normal weak yes,
        sunny mild normal strong yes, overcast mild high strong yes,
        overcast hot normal weak yes, rain mild high strong no"""
    names = ["outlook", "temperature", "humidity", "wind", "play"]
    frame = pd.DataFrame([day.split() for day in days.split(",")], columns=names)
    return frame.drop(columns="play"), frame["play"]
