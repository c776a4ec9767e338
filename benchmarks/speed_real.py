"""Groups of the speed benchmark on real datasets.

Each ``generate_*`` function takes a list of `Dataset` and yields a `Case` for each one
that applies. The first line of its docstring is the title of the group.
"""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.model_selection import GridSearchCV

from benchmarks.quality import load_dataset, load_index
from benchmarks.speed_cases import (
    N_PREDICT_SAMPLES,
    Case,
    make_default_tree,
    make_estimator_pair,
    make_fit_case,
    make_predict_case,
)
from sklearn_logic import ID3Classifier, RuleInductionClassifier, RuleInductionRegressor

ALL_NAMES = re.compile("")
MAX_GRID_SEARCH_SAMPLES = 5000
MAX_BASELINE_CATEGORIES = 255


class Dataset(NamedTuple):
    """A dataset as loaded (``frame``, ``target``) and as arrays (``X``, ``y``).

    In the arrays, categories and classes are integer codes and missing values are NaN.
    """

    name: str
    is_classification: bool
    frame: pd.DataFrame
    target: np.ndarray
    X: np.ndarray
    y: np.ndarray


def encode_column(column):
    if column.dtype == "category":
        return column.cat.codes.where(column.notna())
    return column


def load_datasets(data_directories, name_pattern=ALL_NAMES):
    """Yield the datasets whose names match the regular expression ``name_pattern``."""
    for data_directory in data_directories:
        for name, dataset_info in load_index(data_directory).items():
            if not name_pattern.search(name):
                continue
            frame, target = load_dataset(data_directory, dataset_info)
            is_classification = dataset_info["task"] == "classification"
            X = np.ascontiguousarray(frame.apply(encode_column), dtype=np.float64)
            y = pd.factorize(target, sort=True)[0] if is_classification else target
            yield Dataset(name, is_classification, frame, target, X, y)


def select_classification(datasets):
    return [dataset for dataset in datasets if dataset.is_classification]


def find_baseline_limitation(dataset):
    """Return why scikit-learn's tree cannot fit ``dataset.frame``, or None."""
    category_counts = dataset.frame.select_dtypes("category").nunique()
    if category_counts.empty:
        return None
    if dataset.is_classification and dataset.y.max() > 1:
        return "categorical features with more than 2 classes"
    if category_counts.max() > MAX_BASELINE_CATEGORIES:
        return f"more than {MAX_BASELINE_CATEGORIES} categories"
    return None


def sample_rows(X, n_rows):
    return X[np.random.default_rng(0).integers(X.shape[0], size=n_rows)]


def generate_array_cases(datasets, **params):
    """Fit integer codes at full depth; scikit-learn's tree, same parameters."""
    for dataset in datasets:
        estimators = make_estimator_pair(dataset.is_classification, **params)
        yield make_fit_case(dataset.name, estimators, dataset.X, dataset.y)


def generate_frame_cases(datasets):
    """Fit frames at full depth; scikit-learn's tree with categorical splits."""
    for dataset in datasets:
        if limitation := find_baseline_limitation(dataset):
            print(f"{dataset.name}: skipped, the baseline rejects {limitation}")
            continue
        estimators = make_estimator_pair(
            dataset.is_classification, categorical_features="from_dtype"
        )
        yield make_fit_case(dataset.name, estimators, dataset.frame, dataset.target)


def generate_random_splitter_cases(datasets):
    """Fit with splitter="random"; scikit-learn's tree, same parameters."""
    yield from generate_array_cases(datasets, splitter="random")


def make_default_tree_case(dataset, baseline):
    """Fit the default tree to the frame, and ``baseline`` to the integer codes."""
    estimator = make_default_tree(dataset.is_classification)
    return Case(
        dataset.name,
        len(dataset.y),
        partial(estimator.fit, dataset.frame, dataset.target),
        partial(baseline.fit, dataset.X, dataset.y),
    )


def generate_small_default_cases(datasets):
    """Fit the default tree up to 5,000 rows; grid search over 12 ccp_alpha values."""
    for dataset in datasets:
        if len(dataset.y) <= MAX_GRID_SEARCH_SAMPLES:
            _, baseline = make_estimator_pair(dataset.is_classification)
            scale = 1.0 if dataset.is_classification else dataset.y.var()
            param_grid = {"ccp_alpha": scale * np.geomspace(1e-5, 0.1, 12)}
            yield make_default_tree_case(dataset, GridSearchCV(baseline, param_grid))


def generate_large_default_cases(datasets):
    """Fit the default tree above 5,000 rows; one untuned scikit-learn fit."""
    for dataset in datasets:
        if len(dataset.y) > MAX_GRID_SEARCH_SAMPLES:
            _, baseline = make_estimator_pair(dataset.is_classification)
            yield make_default_tree_case(dataset, baseline)


def generate_predict_cases(datasets, n_rows=N_PREDICT_SAMPLES):
    """Predict 100,000 shuffled rows at full depth; scikit-learn's tree."""
    for dataset in datasets:
        estimators = make_estimator_pair(dataset.is_classification)
        X_test = sample_rows(dataset.X, n_rows)
        yield make_predict_case(dataset.name, estimators, dataset.X, dataset.y, X_test)


def generate_single_row_cases(datasets):
    """Predict one row at full depth; scikit-learn's tree."""
    yield from generate_predict_cases(datasets, n_rows=1)


def generate_sparse_predict_cases(datasets):
    """Predict 100,000 shuffled one-hot rows in CSR format; scikit-learn's tree."""
    for dataset in datasets:
        if dataset.frame.select_dtypes("category").empty:
            continue
        # The baseline rejects NaN in sparse input.
        X = sparse.csr_array(pd.get_dummies(dataset.frame).fillna(0).to_numpy(float))
        estimators = make_estimator_pair(dataset.is_classification)
        X_test = sample_rows(X, N_PREDICT_SAMPLES)
        yield make_predict_case(dataset.name, estimators, X, dataset.y, X_test)


def generate_bagging_cases(datasets):
    """Bag 100 trees with max_features="sqrt"; RandomForestClassifier."""
    estimator, _ = make_estimator_pair(max_features="sqrt")
    estimators = (
        BaggingClassifier(estimator, n_estimators=100, random_state=0),
        RandomForestClassifier(n_estimators=100, random_state=0),
    )
    for dataset in select_classification(datasets):
        yield make_fit_case(dataset.name, estimators, dataset.X, dataset.y)


def generate_optimal_tree_cases(datasets):
    """Fit the optimal tree of depth 2; ConTree."""
    from pycontree import ConTree

    estimator = ID3Classifier(
        criterion="misclassification", splitter="lookahead", max_depth=2
    )
    for dataset in select_classification(datasets):
        X = np.nan_to_num(dataset.X, nan=-1.0)  # The baseline rejects NaN.
        yield make_fit_case(dataset.name, [estimator, ConTree(2)], X, dataset.y)


def generate_rule_cases(datasets):
    """Fit the default rules; HistGradientBoostingClassifier(early_stopping=False)."""
    estimators = (
        RuleInductionClassifier(),
        HistGradientBoostingClassifier(early_stopping=False),
    )
    for dataset in select_classification(datasets):
        # The baseline rejects a feature whose values are all missing.
        frame = dataset.frame.dropna(axis=1, how="all")
        yield make_fit_case(dataset.name, estimators, frame, dataset.target)


def generate_regression_rule_cases(datasets):
    """Fit the default rules; HistGradientBoostingRegressor(early_stopping=False)."""
    estimators = (
        RuleInductionRegressor(),
        HistGradientBoostingRegressor(early_stopping=False),
    )
    for dataset in datasets:
        if not dataset.is_classification:
            yield make_fit_case(dataset.name, estimators, dataset.frame, dataset.target)


REAL_GROUPS = {
    "arrays": generate_array_cases,
    "frames": generate_frame_cases,
    "default_small": generate_small_default_cases,
    "default_large": generate_large_default_cases,
    "predict": generate_predict_cases,
    "predict_sparse": generate_sparse_predict_cases,
    "predict_one": generate_single_row_cases,
    "bagging": generate_bagging_cases,
    "random_splitter": generate_random_splitter_cases,
    "optimal_tree": generate_optimal_tree_cases,
    "rules": generate_rule_cases,
    "regression_rules": generate_regression_rule_cases,
}
