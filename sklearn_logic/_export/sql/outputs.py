"""The output expressions of a query, for both trees and rule sets."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sklearn_logic._export.sql.ctes import CTEBuilder
from sklearn_logic._export.sql.expressions import (
    build_case,
    build_reduction,
    join_balanced,
)
from sklearn_logic._export.sql.literals import LiteralFormatter
from sklearn_logic._model.decision import Decision
from sklearn_logic._utils.tolerance import SCORE_DECIMALS

_TIE_TOLERANCE = 10.0**-SCORE_DECIMALS  # Matches the rounding of scores in predict.


class Output(NamedTuple):
    """The expressions of one output: its prediction and any class probabilities."""

    prediction: str
    probabilities: Sequence[str] = ()


def build_decision(
    decision: Decision,
    probabilities: Sequence[str],
    classes: Iterable[object],
    formatter: LiteralFormatter,
    ctes: CTEBuilder,
) -> str:
    """Express `Decision.select_class` in SQL."""
    if decision.threshold is not None:
        class_idx, min_proba = decision.threshold
        labels = list(map(formatter.format_label, classes))
        bound = formatter.format_double(min_proba - _TIE_TOLERANCE / 2)
        is_selected = f"({probabilities[class_idx]}) >= {bound}"
        return build_case([(is_selected, labels[class_idx])], labels[1 - class_idx])
    if decision.regrets is None:
        return build_argmax(probabilities, classes, formatter)
    utilities = []
    for regrets in decision.regrets.T:
        terms = [
            f"{formatter.format_double(-regret)} * ({probability})"
            for regret, probability in zip(regrets, probabilities, strict=True)
            if regret
        ]
        utilities.append(join_balanced("+", terms or [formatter.format_double(0)]))
    return build_argmax(ctes.add_cte("utility", utilities), classes, formatter)


def build_argmax(
    scores: Sequence[str], classes: Iterable[object], formatter: LiteralFormatter
) -> str:
    """Express in SQL the first class with the highest score."""
    *labels, last_label = map(formatter.format_label, classes)
    tolerance = formatter.format_double(_TIE_TOLERANCE)
    branches = []
    for index, label in enumerate(labels):
        best_other = build_reduction(formatter.spec.greatest, scores[index + 1 :])
        branches.append((f"{scores[index]} + {tolerance} >= {best_other}", label))
    return build_case(branches, last_label)
