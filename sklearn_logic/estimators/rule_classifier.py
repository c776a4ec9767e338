"""The rule classifier."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._rule_fitting.config import RuleConfig
from sklearn_logic._rule_fitting.constraints import RuleConstraints
from sklearn_logic._utils.sklearn_compat import (
    Interval,
    StrOptions,
)
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic.criteria import Entropy, Gini, informativeness
from sklearn_logic.criteria._rule_metrics import RULE_METRICS
from sklearn_logic.estimators._base import (
    CLASS_WEIGHT,
    COST_MATRIX,
    NON_NEGATIVE,
    estimator_dataclass,
    make_min_integer,
)
from sklearn_logic.estimators._base_rules import BaseRuleModel
from sklearn_logic.estimators._constraints import resolve_cost_matrix
from sklearn_logic.estimators._docstrings import fill_docstring

_UNIT_INTERVAL = Interval(Real, 0, 1, closed="both")


@fill_docstring
@estimator_dataclass
class RuleInductionClassifier(ClassifierMixin, BaseRuleModel):
    """A classifier made of a small set of if-then rules.

    Rules are added greedily, one per round. The rule family, the search algorithm, the
    criterion and the voting scheme are four independent parameters.

    A condition is false for a missing value unless it says "or missing" or "is
    missing". A half-plane or a ball does not fire if one of its numeric features is
    missing.

    Parameters
    ----------
    criterion : str, Entropy or Gini, default="auto"
        The rule quality that the search maximizes: ``"fisher"``, ``"entropy"``,
        ``"gini"``, ``"boosting"``, ``"boosting_normalized"``, ``"precision"``,
        ``"recall"`` or ``"relative_accuracy"``. ``"auto"`` is the Newton gain in log
        loss under weighted voting, and otherwise ``"boosting"``. It also penalizes
        long rules.
    voting : {"weighted", "simple", "list"}, default="weighted"
        ``"weighted"`` predicts the class with the largest sum of rule weights, and
        ``"simple"`` the class with the largest fraction of its rules firing.
        ``"list"`` predicts by the first rule that fires.
    g0 : float, default=0.0
        The minimum increase in information gain per condition, in bits.
    ccp_alpha : float or "auto", default="auto"
        The minimum decrease in mean training log loss per rule. ``"auto"`` selects the
        number of rules by ``cv``, or on the validation set.
    min_precision, min_recall : float, default=0.0
        The minimum precision and recall of a rule on the training set.
    min_significance : float, default=0.0
        The minimum Fisher informativeness of a rule, in bits per sample.
    pareto_layers : int, default=None
        Select each rule from this many Pareto layers of the search's candidates.
    validation_fraction : float, default=None
        The fraction of samples to hold out as a validation set, if there is no
        ``X_val``. A validation set is used to prune conditions and, instead of ``cv``,
        to select the number of rules.
    {shared}

    Attributes
    ----------
    rules_ : tuple of Rule
        The rules, in order.
    rule_set_ : RuleSet
        The rules with their voting scheme and default prediction.
    n_rules_, n_conditions_ : int
        The number of rules, and their total number of conditions.
    ccp_alpha_ : float
        ``ccp_alpha``; for ``"auto"``, the decrease in mean loss from the last rule.
    pruning_path_ : Bunch or None
        For ``ccp_alpha="auto"``, the mean ``n_conditions``, ``training_loss`` and
        ``validation_loss`` after each round.
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted.
    {feature_attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_logic import RuleInductionClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> RuleInductionClassifier().fit(X, y).score(X, y) > 0.95
    True
    """

    criterion: str | Entropy | Gini = "auto"
    voting: str = "weighted"
    min_precision: float = 0.0
    min_recall: float = 0.0
    min_significance: float = 0.0
    pareto_layers: int | None = None
    class_weight: Mapping[Any, float] | list[Mapping[Any, float]] | str | None = None
    cost_matrix: ArrayLike = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseRuleModel._parameter_constraints,
        "criterion": [StrOptions({"auto", *RULE_METRICS}), Entropy, Gini],
        "voting": [StrOptions({"weighted", "simple", "list"})],
        "min_precision": [_UNIT_INTERVAL],
        "min_recall": [_UNIT_INTERVAL],
        "min_significance": [NON_NEGATIVE],
        "pareto_layers": [make_min_integer(1), None],
        "class_weight": CLASS_WEIGHT,
        "cost_matrix": COST_MATRIX,
    }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.criterion in ("precision", "recall")
        return tags

    def _make_config(self, data: FitData) -> RuleConfig:
        return replace(
            self._make_shared_config(data, self.criterion, self.voting),
            constraints=RuleConstraints(
                g0=self.g0,
                min_precision=self.min_precision,
                min_recall=self.min_recall,
                min_significance=self.min_significance,
                pareto_layers=self.pareto_layers,
            ),
            decision=resolve_cost_matrix(self.cost_matrix, data.classes),
        )

    @property
    def feature_importances_(self) -> np.ndarray:
        """The rules' information gains, split evenly over conditions; they sum to 1."""
        rules = self.rules_
        importances = np.zeros(self.n_features_in_)
        for rule in rules:
            gain = informativeness.entropy(rule.p, rule.n, rule.P, rule.N)
            for condition in rule.predicate.conditions:
                importances[condition.feature_idx] += gain.clip(0) / rule.n_conditions
        return importances / (importances.sum() or 1)

    def predict_proba(self, X: TableLike) -> np.ndarray:
        """Return the probability of each class.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of ``classes_``.
        """
        matrix = self._encode_samples(X)
        return self.rule_set_.predict_values(matrix)

    def predict(self, X: TableLike) -> np.ndarray:
        """Return the most probable class of each sample, or that of least cost.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            The class labels.
        """
        proba = self.predict_proba(X)
        return self.classes_.take(self.rule_set_.decision.select_class(proba))
