"""Resolve the parameters of a tree estimator into a TreeConfig."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Protocol

import numpy as np

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._data.matrix import SparseMatrix
from sklearn_logic._growth.stopping import UNLIMITED
from sklearn_logic._splitting.records import SplitConstraints
from sklearn_logic._tree_fitting.config import PruningConfig, TreeConfig
from sklearn_logic._tree_fitting.grower import StoppingCriteria
from sklearn_logic._tree_fitting.pruning import PRUNERS
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic._utils.typing import ArrayLike
from sklearn_logic.criteria import CRITERIA, Criterion, SquaredError, list_criteria
from sklearn_logic.criteria._losses import Loss
from sklearn_logic.estimators._constraints import (
    resolve_cost_matrix,
    resolve_monotonic_cst,
)
from sklearn_logic.estimators._split_specs import parse_forced_splits
from sklearn_logic.splitters import SPLITTERS, BestSplitter, Splitter

_DEFAULT_RECIPE = "auto"  # The value of ``pruning`` that selects it.
_WEIGHT_SUM_RTOL = 1e-12


class TreeParameters(Protocol):
    """The parameters that all tree estimators have."""

    criterion: str | Criterion
    splitter: str | Splitter
    branching: str
    missing: str
    g0: float
    ccp_alpha: float | str
    shrinkage: float | str
    max_depth: int | None
    max_leaf_nodes: int | None
    min_samples_split: int | float
    min_samples_leaf: int | float
    min_weight_fraction_leaf: float
    min_impurity_decrease: float
    max_features: int | float | str | None
    monotonic_cst: ArrayLike
    forced_splits: Mapping[str, object] | None
    random_state: int | np.random.RandomState | None


def make_tree_config(
    params: TreeParameters,
    pruning: PruningConfig,
    has_linear_leaves: bool,
    n_candidates: int | str,
    data: FitData,
) -> TreeConfig:
    """Check the parameters against each other and the data, and resolve them."""
    criterion, splitter = _resolve_criterion(params, data), params.splitter
    max_leaf_nodes = int(min(params.max_leaf_nodes or 0, UNLIMITED))
    constraints = _make_constraints(params, data, max_leaf_nodes or UNLIMITED)
    if has_linear_leaves:
        _check_linear_leaves(params, criterion, constraints, pruning, data)
    min_samples_split = _count_samples(params.min_samples_split, data.dataset.n_samples)
    stopping = StoppingCriteria(
        max_depth=int(
            min(params.max_depth or UNLIMITED, (max_leaf_nodes or UNLIMITED) - 1)
        ),
        max_leaf_nodes=max_leaf_nodes,
        min_samples_split=max(min_samples_split, 2 * constraints.min_samples),
        g0=float(params.g0),
        min_impurity_decrease=float(params.min_impurity_decrease),
    )

    is_tuned = params.ccp_alpha == "auto" and PRUNERS[pruning.method] is None
    is_default_recipe = is_tuned and pruning.method == _DEFAULT_RECIPE

    def resolve_auto(value: float | str) -> float | None:
        if value != "auto":
            return float(value)
        return None if is_tuned else 0.0

    splitter = SPLITTERS[splitter]() if isinstance(splitter, str) else splitter
    max_features = _count_features(params.max_features, data.dataset.n_features)
    # A rollout repeats a greedy search for binary splits by their gain.
    has_rollout = (
        is_default_recipe
        and type(splitter) is BestSplitter
        and max_features >= data.dataset.n_features
        and not (constraints.max_branches or constraints.distribute)
        and not (has_linear_leaves or criterion.divides_by_split_entropy)
    )
    if not has_rollout:
        n_candidates = 1

    return TreeConfig(
        criterion=criterion,
        splitter=splitter,
        constraints=constraints,
        stopping=stopping,
        max_features=max_features,
        random_state=params.random_state,
        has_linear_leaves=has_linear_leaves,
        pruning=pruning,
        ccp_alpha=resolve_auto(params.ccp_alpha),
        shrinkage=resolve_auto(params.shrinkage),
        use_selection_penalty=is_default_recipe,
        use_error_weight=is_default_recipe,
        use_size_penalty=is_default_recipe,
        use_distillation=is_default_recipe,
        # Medians are robust as they are.
        use_robust_fit=is_default_recipe
        and criterion.loss in (Loss.SQUARED, Loss.POISSON),
        n_candidates=None if n_candidates == "auto" else int(n_candidates),
        forced_splits=parse_forced_splits(params.forced_splits, data.dataset.schema),
        decision=resolve_cost_matrix(
            getattr(params, "cost_matrix", None), data.classes
        ),
    )


def _resolve_criterion(params: TreeParameters, data: FitData) -> Criterion:
    value, targets = params.criterion, data.samples.targets
    criterion = CRITERIA[value]() if isinstance(value, str) else value
    if criterion.for_classes != targets.is_classification:
        raise ValueError(
            f"criterion={value!r} does not suit {type(params).__name__}. Choose one "
            f"of {list_criteria(targets.is_classification)}."
        )
    criterion.check_targets(targets)
    return criterion


def _make_constraints(
    params: TreeParameters, data: FitData, max_leaf_nodes: int
) -> SplitConstraints:
    matrix, weight = data.dataset.matrix, data.samples.weight
    min_weight = 0.0
    if fraction := params.min_weight_fraction_leaf:
        min_weight = float(fraction * weight.sum() * (1 - _WEIGHT_SUM_RTOL))
    distribute = params.missing == "distribute"
    if distribute and np.isnan(matrix.data).any():
        if isinstance(matrix, SparseMatrix):
            raise ValueError(
                "missing='distribute' cannot take NaN in a sparse X. Use "
                "missing='learn', or pass dense data."
            )
        # Without this bound, fractions of samples would be split indefinitely.
        min_weight = max(min_weight, min(weight.min(), 1.0) * (1 - RTOL))
    return SplitConstraints(
        min_samples=_count_samples(params.min_samples_leaf, len(weight)),
        min_weight=min_weight,
        max_branches=max_leaf_nodes if params.branching == "multiway" else 0,
        distribute=distribute,
        monotonic_cst=resolve_monotonic_cst(params.monotonic_cst, data),
    )


def _check_linear_leaves(
    params: TreeParameters,
    criterion: Criterion,
    constraints: SplitConstraints,
    pruning: PruningConfig,
    data: FitData,
) -> None:
    conflicts = {
        f"criterion={params.criterion!r}": type(criterion) is not SquaredError,
        "several outputs": data.samples.targets.n_outputs > 1,
        "monotonic_cst": constraints.monotonic_cst.any(),
        "pruning='reduced_error'": pruning.method == "reduced_error",
    }
    for name, is_set in conflicts.items():
        if is_set:
            raise ValueError(
                f"leaf_model='linear' cannot go with {name}. Use leaf_model='constant'."
            )


def _count_features(max_features: int | float | str | None, n_features: int) -> int:
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        function = math.sqrt if max_features == "sqrt" else math.log2
        return max(1, int(function(n_features)))
    if isinstance(max_features, Integral):
        return int(max_features)
    return max(1, int(max_features * n_features))


def _count_samples(size: int | float, n_samples: int) -> int:
    """Resolve a number of samples, or a fraction of them."""
    count = size if isinstance(size, Integral) else math.ceil(size * n_samples)
    return int(min(count, n_samples + 1))
