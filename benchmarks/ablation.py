"""Disable one component of each default model at a time, and cross-validate.

It uses the datasets of up to 10,000 samples in DATA_DIRECTORY, whose layout
benchmarks.quality describes. It prints the mean score, log loss and size.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.quality import (
    MODELS,
    compute_means,
    cross_validate,
    load_dataset,
    load_index,
)

MAX_SAMPLES = 10_000

NO_TEACHER = {"_tree_fitting.distillation.learner._MAX_SYNTHETIC_SAMPLES": 0}
NO_TEACHER_OR_PENALTIES = {"estimators._tree_config._DEFAULT_RECIPE": None}
NO_SEARCH = {"_tree_fitting.pipeline.improve_tree": lambda greedy, *_: greedy}
NO_SMOOTHING = {"_tree_fitting.pruning.validation_curve._MAX_SMOOTHING_NATS": 0}
NO_SHRINKAGE = {"_tree_fitting.pruning.selection._SHRINKAGE_GRID": np.zeros(1)}
# Model name -> component -> the attributes of sklearn_logic to patch to disable it.
ABLATIONS = {
    "pruned": {
        "rollout search": NO_SEARCH,
        "smoothing": NO_SMOOTHING,
        "misclassification weight": {"_tree_fitting.objective._NATS_PER_ERROR": 0},
        "synthetic samples": {"_tree_fitting.distillation.pool._SWAP_PROBABILITY": 0},
        "shrinkage": NO_SHRINKAGE,
        "teacher forest": NO_TEACHER,
        "teacher forest and penalties": NO_TEACHER_OR_PENALTIES,
    },
    "cart": {
        "rollout search": NO_SEARCH,
        "smoothing": NO_SMOOTHING,
        "shrinkage": NO_SHRINKAGE,
        "teacher forest": NO_TEACHER,
        "teacher forest and penalties": NO_TEACHER_OR_PENALTIES,
    },
    "linear": {
        "regularization toward the parent": {
            "_tree_fitting.linear.learner._RIDGE": 0.001,
            **NO_SHRINKAGE,
        },
        "sparsification": {
            "_tree_fitting.linear.sparsify._MAX_RELATIVE_MSE_INCREASE": 0,
            "_tree_fitting.linear.sparsify._MAX_TERMS": 32,
        },
    },
    "rules": {
        "selection penalty": {
            "_rule_fitting.objective._THRESHOLD_PENALTY": 0,
            "_rule_fitting.objective._SUBSET_PENALTY": 0,
        },
        "length penalty": {
            "estimators._rule_config._AUTO_LENGTH_PENALTY_EXPONENT": 1e-9
        },
        "revision": {"_rule_fitting.ensembles.base.RuleEnsemble.is_unordered": False},
        "reuse of a fold": {"_rule_fitting.induction._MIN_CHECKPOINT_FRACTION": 2},
        "the stop at a low gain": {"_rule_fitting.induction._MIN_GAIN": -100},
    },
}


def cross_validate_with_patches(model_name, patches, *cross_validate_args):
    with ExitStack() as stack:
        for target, value in patches.items():
            stack.enter_context(patch(f"sklearn_logic.{target}", value))
        return cross_validate(MODELS[model_name].estimator, *cross_validate_args)


def count_samples(data_directory, dataset_info):
    _, y = load_dataset(data_directory, dataset_info)
    return len(y)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA_DIRECTORY")
    parser.add_argument(
        "--models", nargs="+", choices=ABLATIONS, default=list(ABLATIONS)
    )
    parser.add_argument("--seed", type=int, default=1, help="seed of the folds")
    parser.add_argument("--jobs", type=int, default=1, help="number of parallel jobs")
    args = parser.parse_args()
    dataset_infos = [
        dataset_info
        for dataset_info in load_index(args.data_directory).values()
        if count_samples(args.data_directory, dataset_info) <= MAX_SAMPLES
    ]
    for model_name in args.models:
        for component, patches in {"nothing": {}, **ABLATIONS[model_name]}.items():
            dataset_metrics = Parallel(args.jobs)(
                delayed(cross_validate_with_patches)(
                    model_name, patches, args.data_directory, dataset_info, args.seed
                )
                for dataset_info in dataset_infos
                if dataset_info["task"] == MODELS[model_name].task
            )
            means = compute_means(pd.DataFrame(dataset_metrics))
            print(
                f"{model_name} without {component:32}{means['score']:8.4f}"
                f"{means['log_loss']:7.3f}{means['size']:7.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
