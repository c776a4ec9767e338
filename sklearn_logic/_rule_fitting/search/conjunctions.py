"""Run the compiled beam search, and convert its rules to candidates."""

import numpy as np

from sklearn_logic._model.conditions import Condition
from sklearn_logic._rule_fitting.families import Family
from sklearn_logic._rule_fitting.histograms.beam import run_beam_search
from sklearn_logic._rule_fitting.histograms.sampling import select_active_rows
from sklearn_logic._rule_fitting.histograms.workspace import BeamTask
from sklearn_logic._rule_fitting.objective import Candidate, RuleObjective

# Under the Newton gain, a rule that the model has is not found again, so one suffices.
_N_RESULTS = 3


def search_conjunctions(
    objective: RuleObjective,
    family: Family,
    width: int,
    start: tuple[Condition, ...] = (),
) -> list[Candidate]:
    """Return the best conjunctions that the search reaches from ``start``."""
    binned, scoring = objective.binned, objective.scoring
    max_conditions = min(scoring.max_conditions, len(binned.layout.values))
    workspace = binned.get_workspace(width, max_conditions)
    pool, masks = workspace.pool, workspace.pool_masks
    n_results = 1 if scoring.nat else _N_RESULTS
    results, scores = (
        np.full((n_results, max_conditions + 1), -1),
        np.full(n_results, -np.inf),
    )
    for idx, condition in enumerate(start):
        binned.write_condition(condition, pool[idx], masks[idx])
        results[0, idx], pool[idx]["penalty"] = (
            idx,
            objective.sum_selection_penalties([condition]),
        )
    workspace.pool_size[0] = len(start)
    pairs = objective.pairs[: objective.coverage.dataset.n_samples]

    def run_search(n_rows: int, max_length: int) -> None:
        task = BeamTask(
            binned.layout,
            objective.condition_rules,
            objective.quality,
            n_rows,
            max_length,
            scoring.length_penalty_exponent,
        )
        scores[:] = -np.inf
        run_beam_search(task, binned.bins, workspace, results, scores)

    if binned.n_draws:
        run_search(binned.draw_rows(pairs, objective.seed, workspace), max_conditions)
        # On all rows, the best rule of the sample is only adjusted and shortened.
        max_conditions = 0 if scores[0] > -np.inf else max_conditions
    run_search(
        select_active_rows(pairs, workspace.rows, workspace.pairs), max_conditions
    )

    conditions = dict(enumerate(start))
    predicates = []
    for rule in results[scores > -np.inf].tolist():
        indices = rule[: rule.index(-1)]
        for idx in set(indices) - conditions.keys():
            conditions[idx] = binned.make_condition(pool[idx], masks[idx])
        predicates.append(
            family.make_predicate(objective, [conditions[idx] for idx in indices])
        )
    return objective.rank_predicates(predicates)
