"""The rule regressor."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from sklearn.base import RegressorMixin

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._rule_fitting.config import RuleConfig
from sklearn_logic._utils.typing import TableLike
from sklearn_logic.estimators._base import Constraints, estimator_dataclass
from sklearn_logic.estimators._base_rules import BaseRuleModel
from sklearn_logic.estimators._docstrings import fill_docstring
from sklearn_logic.rules._predicates import LinearTerm


@fill_docstring
@estimator_dataclass
class RuleInductionRegressor(RegressorMixin, BaseRuleModel):
    """A regressor made of an intercept and a weight for each of a few if-then rules.

    Rules are added greedily, one per round, by the squared error that each saves once
    all weights are fitted again.

    Parameters
    ----------
    linear_terms : bool, default=True
        Whether a linear term of one numeric feature competes with the rules. Its value
        is kept within two bounds, and it counts as one condition.
    g0 : float, default=0.0
        The minimum decrease in mean squared training error per condition of a rule.
    ccp_alpha : float or "auto", default="auto"
        The minimum decrease in mean squared training error per rule. ``"auto"`` selects
        the number of rules by ``cv``, or on the validation set.
    validation_fraction : float, default=None
        The fraction of samples to hold out as a validation set, if there is no
        ``X_val``. A validation set is used to prune conditions and, instead of ``cv``,
        to select the number of rules.
    {shared}

    Attributes
    ----------
    rules_ : tuple of Rule
        The rules and linear terms, each with its signed ``weight``.
    intercept_ : float
        The prediction before any rule or term is added.
    rule_set_ : RuleSet
        Both together.
    n_rules_, n_conditions_ : int
        The number of rules and terms, and their total number of conditions.
    ccp_alpha_ : float
        ``ccp_alpha``; for ``"auto"``, the decrease in mean loss from the last rule.
    pruning_path_ : Bunch or None
        For ``ccp_alpha="auto"``, the mean ``n_conditions``, ``training_loss`` and
        ``validation_loss`` after each round.
    {feature_attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_logic import RuleInductionRegressor
    >>> X = np.random.default_rng(0).integers(10, size=(200, 2))
    >>> y = 2 * X[:, 0] + 30 * (X[:, 1] > 6)
    >>> model = RuleInductionRegressor().fit(X, y)
    >>> [rule.weight for rule in model.rules_]
    [30.0, 2.0]
    """

    linear_terms: bool = True

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseRuleModel._parameter_constraints,
        "linear_terms": ["boolean"],
    }

    def _make_config(self, data: FitData) -> RuleConfig:
        if (n_outputs := data.samples.targets.n_outputs) > 1:
            raise ValueError(
                f"y has {n_outputs} outputs, but rules fit one. Use CARTRegressor, or "
                "MultiOutputRegressor."
            )
        return replace(
            self._make_shared_config(data, "auto", "sum"),
            has_linear_terms=bool(self.linear_terms),
            min_decrease_per_condition=float(self.g0),
        )

    @property
    def intercept_(self) -> float:
        self._check_fitted()
        return self.rule_set_.default[0]

    @property
    def feature_importances_(self) -> np.ndarray:
        """The rules' standard deviations, split over their conditions; the sum is 1."""
        rules, importances = self.rules_, np.zeros(self.n_features_in_)
        for rule in rules:
            term, fraction = rule.predicate, min(rule.p / rule.P, 1.0)
            std = np.sqrt(fraction * (1 - fraction))
            if isinstance(term, LinearTerm):
                std = (term.high - term.low) / 2
                if self.feature_stats_:
                    std = min(std, self.feature_stats_.scale[term.feature_idx])
            for condition in term.conditions:
                importances[condition.feature_idx] += (
                    abs(rule.weight) * std / rule.n_conditions
                )
        return importances / (importances.sum() or 1)

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict the target of each sample.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.
        """
        matrix = self._encode_samples(X)
        return self.rule_set_.predict_values(matrix)[:, 0]
