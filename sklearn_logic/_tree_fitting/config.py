"""The settings of one tree fit."""

from dataclasses import dataclass

import numpy as np

from sklearn_logic._model.decision import Decision
from sklearn_logic._splitting.records import SplitConstraints
from sklearn_logic._tree_fitting.forced_splits import ForcedSplit
from sklearn_logic._tree_fitting.grower import StoppingCriteria
from sklearn_logic.criteria import Criterion
from sklearn_logic.splitters import Splitter


@dataclass(frozen=True, kw_only=True)
class PruningConfig:
    """The parameters of pruning, with the meanings that the estimators document.

    ``method`` is the estimators' ``pruning``. The defaults are for an estimator that
    lacks a parameter, and so never runs the method that reads it.
    """

    method: str = "cost_complexity"
    se_rule: float = 0.0
    validation_fraction: float = 0.0
    subtree_raising: bool = False
    confidence: float = 0.0
    m: float = 0.0


@dataclass(frozen=True, kw_only=True)
class TreeConfig:
    """An estimator's parameters, validated and resolved for one dataset.

    Attributes
    ----------
    criterion, splitter, constraints, stopping, max_features
        How a tree is grown; see `TreeGrower` and `SplittingContext`.
    random_state : int, RandomState or None
        The seed of ``max_features`` and of a random splitter.
    has_linear_leaves : bool
        Whether leaves hold linear models rather than constants.
    pruning : PruningConfig
        The pruning method.
    ccp_alpha, shrinkage : float or None
        None selects the value on validation data. ``shrinkage`` can be None only if
        ``ccp_alpha`` is.
    use_selection_penalty : bool
        Whether each split is penalized for the number of candidates on its feature.
    use_error_weight : bool
        Whether a split's gain for pruning includes its decrease in errors.
    use_size_penalty : bool
        Whether the selection of alpha penalizes the number of leaves.
    use_distillation : bool
        Whether a small dataset's tree is grown on a teacher forest's predictions.
    use_robust_fit : bool
        Whether a heavy-tailed y gets a second fit on clipped targets.
    n_candidates : int or None
        The splits that each node evaluates by rollout; None to choose the number.
    forced_splits : ForcedSplit or None
        The splits that the tree must start with.
    decision : Decision
        How a classifier chooses a class.
    """

    criterion: Criterion
    splitter: Splitter
    constraints: SplitConstraints
    stopping: StoppingCriteria
    max_features: int
    random_state: int | np.random.RandomState | None
    has_linear_leaves: bool
    pruning: PruningConfig
    ccp_alpha: float | None
    shrinkage: float | None
    use_selection_penalty: bool
    use_error_weight: bool
    use_size_penalty: bool
    use_distillation: bool
    use_robust_fit: bool
    n_candidates: int | None
    forced_splits: ForcedSplit | None
    decision: Decision
