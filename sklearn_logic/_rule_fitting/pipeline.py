"""Fit a rule set: hold out, select the number of rounds, induce, refine, build."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.utils import Bunch, check_random_state

from sklearn_logic._data.fit_data import FitData
from sklearn_logic._model.decision import Decision
from sklearn_logic._model_selection import heavy_tails
from sklearn_logic._model_selection.splits import ValidationSplit, ValidationSplitter
from sklearn_logic._rule_fitting.builder import build_rule_set
from sklearn_logic._rule_fitting.clipped_targets import (
    make_robust_inducer,
    restore_targets,
)
from sklearn_logic._rule_fitting.config import RuleConfig
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.ensembles import ENSEMBLES, RuleEnsemble
from sklearn_logic._rule_fitting.ensembles.base import CoveredRule
from sklearn_logic._rule_fitting.histograms.features import BinnedFeatures
from sklearn_logic._rule_fitting.induction import Inducer, InductionState
from sklearn_logic._rule_fitting.learner import RuleLearner
from sklearn_logic._rule_fitting.objective import (
    ScoringParams,
)
from sklearn_logic._rule_fitting.post_pruning import PostPruningInducer
from sklearn_logic._rule_fitting.search import SEARCHES
from sklearn_logic._rule_fitting.selection import (
    MAX_VALIDATION_SAMPLES,
    RoundSelection,
    select_n_rounds,
)
from sklearn_logic.criteria._rule_metrics import RuleMetric
from sklearn_logic.rules.model import Rule, RuleSet


class RuleFitResult(NamedTuple):
    """The output of `fit_rule_set`.

    Attributes
    ----------
    rule_set : RuleSet
        The fitted model.
    ccp_alpha : float
        ``config.ccp_alpha``, or else the decrease in mean loss from the last rule.
    pruning_path : Bunch or None
        The mean size and losses after each round, if the rounds were validated.
    budget_exhausted : bool
        Whether ``config.search_budget`` stopped a search in the final fit.
    """

    rule_set: RuleSet
    ccp_alpha: float
    pruning_path: Bunch | None
    budget_exhausted: bool


class _Induction(NamedTuple):
    ensemble: RuleEnsemble
    alpha: float
    selection: RoundSelection


def fit_rule_set(
    data: FitData, splitter: ValidationSplitter, config: RuleConfig
) -> RuleFitResult:
    """Fit a rule set to ``data``, validating on the splits of ``splitter``."""
    coverage = Coverage(data.dataset, data.samples, data.validation_samples)
    holdout = _get_holdout_split(data, splitter, config.validation_fraction)
    train_weight, holdout_weight = coverage.get_split_weights(holdout)
    validation_weight = None if holdout is None else holdout_weight
    inducer = make_inducer(data, coverage, validation_weight, config)

    if config.ccp_alpha is None:
        splits = (
            [holdout]
            if holdout
            else splitter.get_cv_splits(data, MAX_VALIDATION_SAMPLES)
        )
        induce = partial(
            _induce_by_validation, data, splits, train_weight, config.decision
        )
        induction = induce(inducer)
        if not coverage.is_classification:
            induction = _induce_robustly(data, inducer, induce, induction)
    else:
        states = inducer.iter_rounds(inducer.start_from(train_weight), config.ccp_alpha)
        ensemble = inducer.refine_rules(_get_last_state(states)).ensemble
        induction = _Induction(ensemble, config.ccp_alpha, RoundSelection())

    ensemble = induction.ensemble.finalize(config.decision)
    return RuleFitResult(
        rule_set=build_rule_set(
            ensemble,
            config.voting,
            config.decision,
            validation_weight,
            drops_unused_rules=True,
        ),
        ccp_alpha=float(induction.alpha),
        pruning_path=induction.selection.path,
        budget_exhausted=inducer.learner.search.budget_exhausted,
    )


def _induce_by_validation(
    data: FitData,
    splits: list[ValidationSplit],
    train_weight: np.ndarray,
    decision: Decision,
    inducer: Inducer,
) -> _Induction:
    selection = select_n_rounds(inducer, splits, data.n_observations, decision)
    states = inducer.iter_rounds(
        inducer.start_from(train_weight, selection.checkpoint), None, selection.n_rounds
    )
    state = inducer.refine_rules(_get_last_state(states))
    alpha = min(state.loss_decrease, state.ensemble.prior_loss / train_weight.sum())
    return _Induction(state.ensemble, alpha, selection)


def _induce_robustly(
    data: FitData,
    inducer: Inducer,
    induce: Callable[[Inducer], _Induction],
    first: _Induction,
) -> _Induction:
    """Return rules for a clipped y, where that is called for and no worse."""
    if not (plan := heavy_tails.plan_robust_fit(data, first.selection)):
        return first
    robust = induce(make_robust_inducer(inducer, plan))
    if heavy_tails.are_extremes_predictable(data, first.selection, robust.selection):
        return first
    return robust._replace(
        ensemble=restore_targets(robust.ensemble, inducer.learner.coverage.y)
    )


def refit_rule_set(rule_set: RuleSet, rules: Iterable[Rule], data: FitData) -> RuleSet:
    """Fit the votes of ``rules`` to ``data``, with the voting of ``rule_set``."""
    coverage = Coverage(data.dataset, data.samples, None)
    empty = ENSEMBLES[rule_set.voting](coverage, data.samples.weight, data.unit_weight)
    ensemble = empty.add_rules(
        CoveredRule(
            rule.predicate,
            coverage.compute_coverage(rule.predicate),
            rule.label
            if coverage.is_classification
            else int(not np.signbit(rule.weight)),
        )
        for rule in rules
    ).finalize(rule_set.decision)
    return build_rule_set(
        ensemble, rule_set.voting, rule_set.decision, drops_unused_rules=False
    )


def make_inducer(
    data: FitData,
    coverage: Coverage,
    validation_weight: np.ndarray | None,
    config: RuleConfig,
) -> Inducer:
    """Combine the search, the scoring and the ensemble type of one fit."""
    samples = data.samples
    count_per_weight = float(samples.frequency_weight.sum() / samples.weight.sum())
    count_per_observation = data.unit_weight * count_per_weight
    scoring = ScoringParams(
        metric=config.metric,
        length_penalty_exponent=config.length_penalty_exponent,
        nat=count_per_observation if config.metric == RuleMetric.NEWTON else 0.0,
        max_conditions=config.max_conditions,
        monotonic_cst=config.monotonic_cst,
    )
    rng = check_random_state(config.random_state)
    learner = RuleLearner(
        coverage=coverage,
        binned=BinnedFeatures(data),
        families=config.families,
        search=SEARCHES[config.search](config.beam_width, config.search_budget, rng),
        scoring=scoring,
        constraints=config.constraints,
        count_per_weight=count_per_weight,
        validation_weight=validation_weight,
        max_total_conditions=config.max_total_conditions,
        has_linear_terms=config.has_linear_terms,
    )
    is_post_pruning = config.search == "tree" and config.voting == "list"
    inducer_class = PostPruningInducer if is_post_pruning else Inducer
    return inducer_class(
        learner,
        ENSEMBLES[config.voting],
        config.max_rules,
        data.unit_weight,
        config.min_decrease_per_condition,
    )


def _get_holdout_split(
    data: FitData, splitter: ValidationSplitter, validation_fraction: float | None
) -> ValidationSplit | None:
    if data.validation_samples is None and validation_fraction is None:
        return None
    return splitter.get_holdout_split(data, validation_fraction or 0)


def _get_last_state(states: Iterable[InductionState]) -> InductionState:
    return deque(states, maxlen=1)[0]
