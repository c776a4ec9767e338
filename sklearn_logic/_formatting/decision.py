"""State how a classifier chooses a class."""

from sklearn_logic._formatting.numbers import format_number
from sklearn_logic._model.decision import Decision


def format_decision(decision: Decision, class_names: list[str]) -> str:
    """Describe a decision by costs or by a threshold, as a sentence."""
    if decision.threshold is not None:
        class_idx, min_proba = decision.threshold
        return (
            f"The prediction is {class_names[class_idx]} where its probability is at "
            f"least {format_number(min_proba)}."
        )
    assert decision.costs is not None and decision.regrets is not None
    costs = [
        f"predicting {class_names[predicted]} for {class_names[true]} costs "
        f"{format_number(cost)}"
        for true, row in enumerate(decision.costs)
        for predicted, cost in enumerate(row)
        if cost != (true != predicted)
    ]
    errors = "another error" if costs else "an error"
    text = "The class of least expected cost is predicted: "
    text += "; ".join([*costs, f"{errors} costs 1."])
    if len(class_names) == 2:
        false_positive, false_negative = decision.regrets[0, 1], decision.regrets[1, 0]
        if false_positive and false_negative:
            threshold = min(false_positive, false_negative) / (
                false_positive + false_negative
            )
            name = class_names[int(false_negative >= false_positive)]
            text += (
                f" So it is {name} where that is over {100 * threshold:.3g}% likely."
            )
    return text
