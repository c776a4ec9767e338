"""Parse exported conditions and linear models, and evaluate them on a data frame.

The parser follows the syntax in the manual, and shares no code with the library.
"""

import json
import operator
import re
from functools import reduce

import numpy as np
import pandas as pd

QUOTED_STRING_PATTERN = r'"(?:\\.|[^"\\])*"'


class TextExportParser:
    """Evaluate the text of `export_text` and `export_rules` on `frame`."""

    def __init__(self, frame):
        self.frame, self.strings = frame, []

    def mask_strings(self, text):
        """Replace each quoted string with a placeholder, leaving only syntax."""

        def replace_string(match):
            self.strings.append(json.loads(match[0]))
            return f"§{len(self.strings) - 1}"

        return re.sub(QUOTED_STRING_PATTERN, replace_string, text)

    def unmask_string(self, token):
        return self.strings[int(token[1:])] if token.startswith("§") else token

    def unmask_text(self, text):
        """Undo `mask_strings`."""
        return re.sub(
            r"§\d+", lambda match: json.dumps(self.unmask_string(match[0])), text
        )

    def evaluate_rule(self, rule):
        """Return the mask of the samples that satisfy a printed rule."""
        return np.broadcast_to(
            self._evaluate_predicate(self.mask_strings(rule)), len(self.frame)
        )

    def evaluate_linear_model(self, formula, imputation_note):
        """Evaluate a linear leaf, imputing the values that the printed note lists."""
        formula, _, bounds = self.mask_strings(formula).partition(", kept within ")
        pairs = re.findall(
            r"(?:: |, )([^,:]+) as (\S+?)(?=,|\.$)", self.mask_strings(imputation_note)
        )
        impute_values = {self.unmask_string(name): float(x) for name, x in pairs}
        imputed = self.frame.astype(dict.fromkeys(impute_values, float)).fillna(
            impute_values
        )
        predictions = self._evaluate_formula(formula, imputed)
        return (
            np.clip(predictions, *map(float, bounds.split(" to ")))
            if bounds
            else predictions
        )

    def evaluate_term(self, text):
        """Return the values of a printed linear term, or the indicator of a rule."""
        pattern = r"(.+) clipped to \[(\S+), (\S+)\], or (\S+) if missing"
        if not (match := re.fullmatch(pattern, self.mask_strings(text))):
            return self.evaluate_rule(text).astype(float)
        low, high, fill_value = map(float, match.groups()[1:])
        return (
            self._get_column(match[1])
            .astype(float)
            .fillna(fill_value)
            .clip(low, high)
            .to_numpy()
        )

    def _evaluate_predicate(self, rule):
        if rule == "always" or " clipped to [" in rule:
            return True
        if match := re.fullmatch(r"at least (\d+) of \[(.*)\]", rule):
            n_satisfied = sum(map(self._evaluate_condition, match[2].split("; ")))
            return n_satisfied >= int(match[1])
        if match := re.fullmatch(r"(.*) >= (\S+)", rule):
            return self._evaluate_formula(match[1], self.frame) >= float(match[2])
        if "|" in rule:
            formula, _, threshold = rule.rpartition(" <= ")
            return self._evaluate_formula(formula, self.frame) <= float(threshold)
        if len(conditions := rule.split(" and ")) > 1:
            return np.all(
                [self._evaluate_condition(condition) for condition in conditions],
                axis=0,
            )
        conditions = re.split(r" or (?!missing|not )", rule)
        return np.any(
            [self._evaluate_condition(condition) for condition in conditions], axis=0
        )

    def _evaluate_formula(self, formula, frame):
        values = []

        def store_operand(value):
            values.append(np.asarray(value, float))
            return f"V[{len(values) - 1}]"

        def replace_operand(match):
            if match[1]:
                return store_operand(self._evaluate_condition(match[1]))
            return store_operand(frame[self.unmask_string(match[0])].astype(float))

        operand_pattern = r"\[([^\]]*)\]|§\d+|(?<![\w.])(?!max\()[^\W\d]\w*"
        code = re.sub(
            r"\|([^|]*)\|",
            r"abs(\1)",
            re.sub(operand_pattern, replace_operand, formula),
        )
        scope = {"V": values, "max": lambda *terms: reduce(np.maximum, terms)}
        return eval(code.replace("^", "**"), scope)

    def _evaluate_condition(self, text):
        if text.startswith("(") and text.endswith(")") and " or " in text:
            text = text[1:-1]
        text = re.sub("is missing or (not .*)", r"is \1 or missing", text)
        or_missing = text.endswith(" or missing")
        text = text.removesuffix(" or missing")
        if match := re.fullmatch(r"(.+?) is (not )?(.*)", text):
            values = self._get_column(match[1])
            if match[3] in ("missing", "anything"):
                return (
                    (values.isna() != bool(match[2])) | (match[3] == "anything")
                ).to_numpy()
            tokens = (
                match[3][4:-1].split(", ")
                if match[3].startswith("in {")
                else [match[3]]
            )
            is_listed = (
                values.astype(object).map(str).isin(map(self.unmask_string, tokens))
            )
            is_satisfied = is_listed != bool(match[2])
        elif match := re.fullmatch(r"(.+) > (.+)", text):
            values = self._get_column(match[1])
            is_satisfied = self._compare(values, operator.gt, match[2])
        else:
            low, name, high = re.fullmatch(r"(?:(.+) < )?(.+) <= (.+)", text).groups()
            values = self._get_column(name)
            is_satisfied = self._compare(values, operator.le, high)
            is_satisfied &= self._compare(values, operator.gt, low) if low else True
        return np.where(values.isna(), or_missing, is_satisfied)

    def _get_column(self, token):
        return self.frame[self.unmask_string(token)]

    @staticmethod
    def _compare(values, compare, threshold):
        if values.dtype.kind == "m":
            sign, threshold = (
                (-1, threshold[2:-1]) if threshold[0] == "-" else (1, threshold)
            )
            return compare(values, sign * pd.Timedelta(threshold.replace(",", "")))
        if values.dtype.kind in "MO":
            return compare(pd.to_datetime(values), pd.Timestamp(threshold))
        return compare(values.astype(float), float(threshold))


def evaluate_regression_rules(text, frame):
    """Return the predictions of a printed rule regressor, with unwrapped lines."""
    body, _, notes = text.partition("\n\n")
    fill_values = {
        rule_id: value for value, rule_id in re.findall(r"(\S+) in \[(\d+)\]", notes)
    }
    parser, predictions = TextExportParser(frame), np.zeros(len(frame))
    for line in body[body.index("start: ") :].splitlines():
        rule_id, term, weight = re.fullmatch(
            r"(?:\[(\d+)\] )?(?:if )?(.+): (\S+)(?: per unit| \(.*\))?", line
        ).groups()
        if rule_id in fill_values:
            term += f", or {fill_values[rule_id]} if missing"
        predictions += float(weight) * parser.evaluate_term(
            "always" if term == "start" else term
        )
    return predictions
