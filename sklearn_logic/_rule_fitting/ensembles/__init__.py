"""Models that combine rules into predictions, by the name of their voting."""

from sklearn_logic._rule_fitting.ensembles.additive import (
    LogisticEnsemble,
    RegressionEnsemble,
)
from sklearn_logic._rule_fitting.ensembles.base import RuleEnsemble
from sklearn_logic._rule_fitting.ensembles.decision_list import DecisionList
from sklearn_logic._rule_fitting.ensembles.majority import MajorityVoteEnsemble

ENSEMBLES: dict[str, type[RuleEnsemble]] = {
    "weighted": LogisticEnsemble,
    "simple": MajorityVoteEnsemble,
    "list": DecisionList,
    "sum": RegressionEnsemble,
}

__all__ = ["ENSEMBLES", "RuleEnsemble"]
