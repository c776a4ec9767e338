"""A fitted model shows itself within scikit-learn's HTML display."""

import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_logic import CARTRegressor, ID3Classifier, RuleInductionClassifier
from sklearn_logic._export.views import make_view

from _support.edge_case_data import make_edge_case_dataset

X, y = np.arange(12.0)[:, None], [0] * 4 + [1] * 4 + [0] * 4


def parse_section(model):
    """Parse the model's section as XML, which fails on unbalanced or raw markup."""
    html = model._repr_mimebundle_()["text/html"]
    html = html[html.index('<details class="logic-model') :]
    parser = ElementTree.XMLPullParser(["start", "end"])
    parser.feed(html.replace(" open>", ' open="">'))
    events = parser.read_events()
    _, section = next(events)
    return next(element for _, element in events if element is section)


def get_text(element):
    return "".join(element.itertext())


@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(missing="distribute"),
        CARTRegressor(ccp_alpha=0.01),
        RuleInductionClassifier(ccp_alpha=0.01),
        RuleInductionClassifier(ccp_alpha=0.01, voting="list"),
    ],
    ids=repr,
)
def test_display_has_text_of_every_row(model):
    model.fit(*make_edge_case_dataset(0, model, n_features=11)[:2])
    section, view = parse_section(model), make_view(model)
    text = get_text(section)
    depth = re.search(r"shown to depth (\d+)", text)
    for row in view.list_rows(depth and int(depth[1])):
        assert row.edge_text in text
        assert (row.prediction_text or "") in text
    assert section.find(".//script") is None


def test_tree_nests_its_nodes():
    root = parse_section(ID3Classifier().fit(X, y)).find("div/details")
    assert [get_text(element) for element in root.iterfind("div")] == [
        "[1] x0 <= 3.5: 0, 100% likely (4 rows: 0=4, 1=0)"
    ]
    assert [get_text(leaf)[:3] for leaf in root.iterfind("details/div")] == [
        "[3]",
        "[4]",
    ]


def test_single_leaf_is_shown():
    assert "always: 7" in get_text(parse_section(CARTRegressor().fit(X, [7] * 12)))


@pytest.mark.parametrize(
    "model", [ID3Classifier(), RuleInductionClassifier(ccp_alpha=0.0)], ids=repr
)
def test_markup_in_names_stays_text(model):
    markup = "<img src=x onerror=alert(1)>"
    frame = pd.DataFrame({markup: [markup, "b"] * 20})
    model.fit(frame, frame[markup])
    assert "<img" not in model._repr_html_()
    assert markup in get_text(parse_section(model))


def test_display_keeps_parameters_and_fitted_attributes():
    html = ID3Classifier().fit(X, y)._repr_html_()
    assert html.index("<summary>Parameters") < html.index("<summary>Fitted attributes")
    assert html.index("<summary>Fitted attributes") < html.index("<summary>Tree")


def test_model_is_shown_inside_pipeline_and_search():
    pipeline = make_pipeline(StandardScaler(), ID3Classifier())
    search = GridSearchCV(pipeline, {"id3classifier__max_depth": [2]}, cv=2).fit(X, y)
    assert "[4]" in get_text(parse_section(search))


def test_unfitted_model_has_no_section():
    bagging = BaggingClassifier(ID3Classifier(), 2, random_state=0).fit(X, y)
    for model in (ID3Classifier(), bagging):
        assert not re.search("logic-model|Cannot show", model._repr_html_())


def test_text_display_has_no_html():
    with config_context(display="text"):
        assert list(ID3Classifier().fit(X, y)._repr_mimebundle_()) == ["text/plain"]


def test_large_tree_is_limited_in_depth():
    values = np.arange(2048.0)
    section = parse_section(CARTRegressor(ccp_alpha=0.0).fit(values[:, None], values))
    assert len(section.findall(".//div[@class='logic-leaf']")) == 2**7
    assert "shown to depth 7" in get_text(section)


def test_wide_split_is_limited_in_rows():
    codes = np.arange(1200) % 400
    model = ID3Classifier(categorical_features=[0]).fit(codes[:, None], codes % 2)
    section = parse_section(model)
    assert len(section.findall(".//div[@class='logic-leaf']")) == 300
    assert "first 300 rows" in get_text(section)


def test_export_failure_keeps_rest_of_display(monkeypatch):
    def raise_error(model):
        raise ValueError("<b>")

    monkeypatch.setattr("sklearn_logic._export.html.make_view", raise_error)
    html = ID3Classifier().fit(X, y)._repr_html_()
    assert "Fitted attributes" in html
    assert "ValueError('<b>')" in unescape(html)
    assert "ValueError('<b>')" not in html
