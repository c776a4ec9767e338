"""Resolve the parameters of a rule model into the fields of a RuleConfig."""

from collections.abc import Sequence

import numpy as np

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._rule_fitting.ensembles import ENSEMBLES
from sklearn_logic._rule_fitting.families import FAMILIES, Family
from sklearn_logic._rule_fitting.families.geometric import BallFamily
from sklearn_logic._rule_fitting.search import SEARCHES
from sklearn_logic._utils.typing import ArrayLike
from sklearn_logic.criteria import Criterion, Entropy, Gini
from sklearn_logic.criteria._rule_metrics import RULE_METRICS, RuleMetric
from sklearn_logic.estimators._constraints import resolve_monotonic_cst
from sklearn_logic.rules._voting import VOTINGS

_CRITERION_METRICS: dict[type[Criterion], RuleMetric] = {
    Entropy: RuleMetric.ENTROPY,
    Gini: RuleMetric.GINI,
}
_AUTO_LENGTH_PENALTY_EXPONENT = 0.55


def resolve_families(
    family: str | Sequence[str], search: str, ball_power: float
) -> tuple[Family, ...]:
    """Return the distinct families, after checking that ``search`` supports them."""
    names = [family] if isinstance(family, str) else list(family)
    valid_names = list(FAMILIES)  # A list, since an invalid name may be unhashable.
    if not names or any(name not in valid_names for name in names):
        raise ValueError(
            f"family must list one or more of {valid_names}, got {family!r}."
        )
    supported_names = list(SEARCHES[search].supported_families)
    for name in names:
        if name not in supported_names:
            compatible_searches = [
                key for key in SEARCHES if name in SEARCHES[key].supported_families
            ]
            raise ValueError(
                f"search={search!r} cannot find rules of family={name!r}. Choose a "
                f"search from {compatible_searches}, or a family from "
                f"{supported_names}."
            )
    return tuple(
        BallFamily(float(ball_power)) if name == "ball" else FAMILIES[name]()
        for name in dict.fromkeys(names)
    )


def resolve_metric(criterion: str | Criterion, search: str, voting: str) -> RuleMetric:
    """Return the metric that the search maximizes."""
    if criterion == "auto":
        if SEARCHES[search].supports_newton_gain:
            return ENSEMBLES[voting].default_metric
        return RuleMetric.BOOSTING
    if isinstance(criterion, str):
        return RULE_METRICS[criterion]
    if type(criterion) not in _CRITERION_METRICS:
        raise ValueError(
            f"criterion={criterion!r} is for trees only. Rules accept Entropy(), "
            f"Gini() or one of {['auto', *RULE_METRICS]}."
        )
    return _CRITERION_METRICS[type(criterion)]


def resolve_directions(
    monotonic_cst: ArrayLike, family: str | Sequence[str], voting: str, data: FitData
) -> np.ndarray:
    """Return the direction of each feature, if the family and voting can keep it."""
    directions = resolve_monotonic_cst(monotonic_cst, data)
    if not directions.any():
        return np.zeros(data.dataset.n_features, np.int8)
    if not VOTINGS[voting].has_intercept:
        raise ValueError(
            f"monotonic_cst cannot hold under voting={voting!r}. Use voting='weighted'."
        )
    if {"halfplane", "ball"} & set([family] if isinstance(family, str) else family):
        raise ValueError(
            f"monotonic_cst cannot hold with family={family!r}. Use 'stump', "
            "'conjunction' or 'syndrome'."
        )
    return directions


def resolve_length_penalty_exponent(criterion: str | Criterion) -> float:
    """Return the exponent; only ``criterion="auto"`` penalizes long rules."""
    return _AUTO_LENGTH_PENALTY_EXPONENT if criterion == "auto" else 0.0
