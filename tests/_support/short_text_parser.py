"""Route samples through the short form of a tree, by its lines and its last note.

The parser follows the manual, and shares no code with the library.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose
from sklearn.base import is_classifier

from sklearn_logic import export_text

from _support.text_export_parser import TextExportParser

LINE_PATTERN = re.compile(
    r"(?P<indent>(?:\|   )*)\[(?P<id>\d+)\] (?P<condition>.+?)"
    r"(?: \(or missing, for (?P<percent>.+?)%\))?(?:: (?P<prediction>.+))?"
    r" \((?P<rows>[\d,]+) rows?(?:[:, ].*)?\)"
)


class Node(NamedTuple):
    id: int
    condition: str
    percent: str | None
    prediction: str | None
    n_rows: int
    children: list


def evaluate_short_text(text, X, categories):
    """Return {node id: (its prediction, the fraction of each sample that it gets)}.

    ``categories`` has the training values of each feature of unordered categories.
    """
    parser = TextExportParser(X)
    body, _, notes = text.partition("\n\n")
    path = []
    for line in map(parser.mask_strings, body.splitlines()):
        match = LINE_PATTERN.fullmatch(line)
        n_rows = int(match["rows"].replace(",", ""))
        node = Node(
            int(match["id"]),
            *match.group("condition", "percent", "prediction"),
            n_rows,
            [],
        )
        if path:
            del path[len(match["indent"]) // 4 + 1 :]
            path[-1].children.append(node)
        path.append(node)
    notes = parser.mask_strings(notes)
    stop_text = re.search(r"which predicts: (.*)\.$|$", notes)[1] or ""
    stops = dict(re.findall(r"\[(\d+)\] (.+?)(?=; \[\d+\] |$)", stop_text))
    results, stack = {}, [(path[0], np.ones(len(X)))]
    while stack:
        node, fractions = stack.pop()
        if not node.children:
            results[node.id] = parser.unmask_text(node.prediction), fractions
            continue
        shares = _divide_samples(
            node, fractions > 0, parser, categories, notes, str(node.id) in stops
        )
        stack += zip(node.children, shares * fractions, strict=True)
        if str(node.id) in stops:
            is_stopped = ~shares.any(axis=0)
            results[node.id] = (
                parser.unmask_text(stops[str(node.id)]),
                fractions * is_stopped,
            )
    return results


def _divide_samples(node, is_present, parser, categories, notes, is_multiway):
    children = node.children
    name = parser.unmask_string(re.sub(r" (is|<=|>) .*", "", children[0].condition))
    values = parser.frame[name]
    shares = np.array(
        [parser.evaluate_rule(child.condition) for child in children], float
    )
    is_unnamed = values.isna().to_numpy() & ~shares.any(axis=0) & is_present
    if "takes every branch" in notes:
        sizes = np.array([float(child.percent or child.n_rows) for child in children])
        shares[:, is_unnamed] = (sizes / (sizes.sum() or 1))[:, None]
    elif is_unnamed.any():
        shares[:, is_unnamed] = _find_route(children, notes, "missing value")
    if name in categories and not is_multiway and "category not seen" in notes:
        is_unseen = (values.notna() & ~values.isin(categories[name])).to_numpy()
        shares[:, is_unseen] = _find_route(
            children, notes, "category not seen in training"
        )
    return shares


def _find_route(children, notes, subject):
    sentence = re.search(
        rf"{subject}[^.]* takes the branch with the most rows[^.]*", notes
    )[0]
    listed = set(map(int, re.findall(r"\[(\d+)\]", sentence)))
    route = max(
        reversed(children), key=lambda child: (child.id in listed, child.n_rows)
    )
    return np.array([[child is route] for child in children])


def assert_short_text_matches_predict(model, X, categories):
    """Compare the short form with ``predict``; return the fractions of its nodes."""
    text = export_text(model, width=10**6)
    nodes, parser = evaluate_short_text(text, X, categories), TextExportParser(X)
    assert_allclose(sum(fractions for _, fractions in nodes.values()), 1)
    expected, imputation_note = model.predict(X), re.search("In a formula.*|$", text)[0]
    if is_classifier(model):
        for prediction, fractions in nodes.values():
            label = parser.unmask_string(
                parser.mask_strings(prediction).rpartition(", ")[0]
            )
            assert (expected[fractions == 1].astype(str) == label).all()
    else:
        actual = sum(
            fractions * parser.evaluate_linear_model(prediction, imputation_note)
            for prediction, fractions in nodes.values()
        )
        assert_allclose(
            actual, expected, 1e-5, 2e-3 if "every branch" in text else 1e-5
        )
    return {node_id: fractions for node_id, (_, fractions) in nodes.items()}
