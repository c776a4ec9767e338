"""The base class of the rule estimators."""

from collections.abc import Mapping
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._formatting.predicates import format_predicate
from sklearn_logic._model_selection.splits import ValidationSplitter
from sklearn_logic._rule_fitting.config import RuleConfig
from sklearn_logic._rule_fitting.constraints import RuleConstraints
from sklearn_logic._rule_fitting.families import FAMILIES
from sklearn_logic._rule_fitting.pipeline import fit_rule_set
from sklearn_logic._rule_fitting.search import SEARCHES
from sklearn_logic._utils.parallel import ThreadPool
from sklearn_logic._utils.sklearn_compat import (
    Interval,
    StrOptions,
    check_feature_names_in,
)
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic._utils.warnings import warn
from sklearn_logic.criteria import Criterion
from sklearn_logic.estimators._base import (
    FRACTION,
    BaseModel,
    Constraints,
    estimator_dataclass,
    make_min_integer,
)
from sklearn_logic.estimators._fit_data import RawSamples, validate_fit_data
from sklearn_logic.estimators._rule_config import (
    resolve_directions,
    resolve_families,
    resolve_length_penalty_exponent,
    resolve_metric,
)
from sklearn_logic.rules.model import Rule

_UNLIMITED = 2**30


@estimator_dataclass
class BaseRuleModel(TransformerMixin, BaseModel):
    """A set of rules that is induced greedily, one per round."""

    family: str | list[str] = "conjunction"
    search: str = "beam"
    max_rules: int | None = 500
    max_conditions: int = 7
    max_total_conditions: int | None = None
    beam_width: int = 4
    search_budget: int = 200
    ball_power: float = 2.0
    validation_fraction: float | None = None
    monotonic_cst: ArrayLike = None

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseModel._parameter_constraints,
        "family": [StrOptions(set(FAMILIES)), list, tuple],
        "search": [StrOptions(set(SEARCHES))],
        "max_rules": [make_min_integer(1), None],
        "max_conditions": [make_min_integer(1)],
        "max_total_conditions": [make_min_integer(1), None],
        "beam_width": [make_min_integer(1)],
        "search_budget": [make_min_integer(1)],
        "ball_power": [Interval(Real, 0, np.inf, closed="right")],
        "validation_fraction": [FRACTION, None],
        "monotonic_cst": [Mapping, "array-like", None],
    }

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike = None,
        *,
        X_val: TableLike = None,
        y_val: ArrayLike = None,
        sample_weight_val: ArrayLike = None,
        groups: ArrayLike = None,
    ) -> Self:
        """Find the rules, and fit their weights.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The training samples, with any text, categories, dates and missing values.
        y : array-like of shape (n_samples,)
            The classes or the targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 0 drops a sample, and a weight of 2 duplicates it.
        X_val, y_val, sample_weight_val : array-like, default=None
            The validation set.
        groups : array-like of shape (n_samples,), default=None
            Samples of one group stay in one fold. A ``cv`` splitter receives them.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        with ThreadPool(self.n_jobs, self.verbose) as thread_pool:
            data = validate_fit_data(
                self,
                RawSamples(X, y, sample_weight),
                RawSamples(X_val, y_val, sample_weight_val),
                thread_pool,
            )
            splitter = ValidationSplitter.from_params(self.cv, X, y, groups)
            result = fit_rule_set(data, splitter, self._make_config(data))
        if result.budget_exhausted:
            warn(
                f"Branch and bound used up search_budget={self.search_budget}, so its "
                "rules may not be optimal. Increase search_budget, or decrease "
                f"max_conditions={self.max_conditions}.",
                ConvergenceWarning,
            )
        self._set_fitted(
            data.dataset.schema,
            data.classes,
            rule_set_=result.rule_set,
            ccp_alpha_=result.ccp_alpha,
            pruning_path_=result.pruning_path,
            feature_stats_=data.compute_feature_stats(),
        )
        return self

    def _make_config(self, data: FitData) -> RuleConfig:
        raise NotImplementedError

    def _make_shared_config(
        self, data: FitData, criterion: str | Criterion, voting: str
    ) -> RuleConfig:
        return RuleConfig(
            families=resolve_families(self.family, self.search, self.ball_power),
            search=self.search,
            voting=voting,
            metric=resolve_metric(criterion, self.search, voting),
            length_penalty_exponent=resolve_length_penalty_exponent(criterion),
            constraints=RuleConstraints(),
            ccp_alpha=None if self.ccp_alpha == "auto" else float(self.ccp_alpha),
            max_rules=self.max_rules or _UNLIMITED,
            max_conditions=self.max_conditions,
            max_total_conditions=self.max_total_conditions or _UNLIMITED,
            beam_width=self.beam_width,
            search_budget=self.search_budget,
            validation_fraction=self.validation_fraction,
            random_state=self.random_state,
            monotonic_cst=resolve_directions(
                self.monotonic_cst, self.family, voting, data
            ),
        )

    @property
    def rules_(self) -> tuple[Rule, ...]:
        self._check_fitted()
        return self.rule_set_.rules

    @property
    def n_rules_(self) -> int:
        return len(self.rules_)

    @property
    def n_conditions_(self) -> int:
        return sum(rule.n_conditions for rule in self.rules_)

    def transform(self, X: TableLike) -> np.ndarray:
        """Return the rules as features.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, max(n_rules, 1))
            1 where a rule fires, or the value of a linear term. A model with no rule
            gives one column of ones.
        """
        matrix = self._encode_samples(X)
        masks = list(self.rule_set_.iter_rule_masks(matrix))
        if not masks:
            return np.ones((matrix.n_samples, 1))
        return np.array(masks).T.astype(np.float64)

    def get_feature_names_out(self, input_features: ArrayLike = None) -> np.ndarray:
        """Return the text of each rule, or ``"default"`` if there is none.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names for the input features, if they had none in ``fit``.

        Returns
        -------
        ndarray of str objects
            The names of the output features of `transform`.
        """
        self._check_fitted()
        schema = self.schema_.rename_columns(
            check_feature_names_in(self, input_features)
        )
        names = [format_predicate(rule.predicate, schema) for rule in self.rules_]
        return np.array(names or ["default"], object)
