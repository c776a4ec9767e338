"""The hyperparameters of one rule fit."""

from dataclasses import dataclass

import numpy as np

from sklearn_logic._model.decision import Decision
from sklearn_logic._rule_fitting.constraints import RuleConstraints
from sklearn_logic._rule_fitting.families import Family
from sklearn_logic.criteria._rule_metrics import RuleMetric


@dataclass(frozen=True, kw_only=True)
class RuleConfig:
    """The validated parameters of a rule model, with "auto" resolved.

    Attributes
    ----------
    families : tuple of Family
        The rule families to search, without duplicates.
    search : str
        A key of ``SEARCHES``.
    voting : str
        A key of ``ENSEMBLES``.
    metric : RuleMetric
        The quality measure that the search maximizes.
    length_penalty_exponent : float
        A rule's score is divided by its number of conditions to this power.
    constraints : RuleConstraints
        The requirements on each rule.
    ccp_alpha : float or None
        The minimum decrease in mean training loss per rule. None selects the number
        of rounds by validation loss.
    max_rules, max_conditions, max_total_conditions, beam_width, search_budget : int
        As in the estimator.
    validation_fraction : float or None
        The fraction of samples to hold out if there is no ``X_val``.
    random_state : int, RandomState or None
        Seeds the stochastic and genetic searches.
    monotonic_cst : ndarray of shape (n_features,)
        The direction of each feature, or 0.
    decision : Decision
        How a classifier chooses a class.
    has_linear_terms : bool
        Whether linear terms compete with the rules of a regressor.
    min_decrease_per_condition : float
        A regressor's ``g0``.
    """

    families: tuple[Family, ...]
    search: str
    voting: str
    metric: RuleMetric
    length_penalty_exponent: float
    constraints: RuleConstraints
    ccp_alpha: float | None
    max_rules: int
    max_conditions: int
    beam_width: int
    search_budget: int
    validation_fraction: float | None
    random_state: int | np.random.RandomState | None
    max_total_conditions: int
    monotonic_cst: np.ndarray
    decision: Decision = Decision()
    has_linear_terms: bool = False
    min_decrease_per_condition: float = 0.0
