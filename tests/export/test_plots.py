"""Matplotlib plots and Graphviz export."""

import re
import subprocess
import sys
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.transforms import Bbox
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

from sklearn_logic import (
    CARTRegressor,
    ID3Classifier,
    RuleInductionClassifier,
    export_graphviz,
    export_rules,
    plot_pruning_path,
    plot_rule_space,
    plot_rules,
    plot_tree,
)

from _support.datasets import make_dataset
from _support.edge_case_data import make_edge_case_dataset, make_model_variants


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("template", make_model_variants()[3::3], ids=repr)
@pytest.mark.parametrize("is_trivial", [False, True])
def test_plots_draw_special_characters_literally(template, is_trivial):
    X, y, _ = make_edge_case_dataset(3, template, n_features=8)
    model = clone(template).set_params(ccp_alpha="auto")
    model.fit(X, y[[0] * len(y)] if is_trivial else y)
    for plot in (plot_tree, plot_rules, plot_pruning_path, plot_rule_space):
        if plot is not plot_rule_space or is_classifier(model):
            ax = plt.subplots(figsize=(12, 8))[1]
            assert plot(model, ax=ax) is ax
            ax.figure.canvas.draw()
            texts = ax.figure.findobj(plt.Text)
            assert not any(
                text.get_parse_math()
                for text in texts
                if "$" in text.get_text() and "mathdefault" not in text.get_text()
            )


def get_boxes(ax):
    """Draw a tree; return the extents of its boxes, in depth-first order."""
    ax.figure.canvas.draw()
    patches = ax.artists[0].findobj(plt.Rectangle)
    return [patch.get_window_extent() for patch in patches if not patch.get_fill()]


def get_texts(ax):
    return ax.artists[0].findobj(plt.Text)


def get_box_labels(ax):
    """Return the text inside each box, and last the text outside all of them."""
    boxes = get_boxes(ax)
    labels = [[] for _ in range(len(boxes) + 1)]
    for text in get_texts(ax):
        center = text.get_window_extent().get_points().mean(axis=0)
        matches = (idx for idx, box in enumerate(boxes) if box.contains(*center))
        labels[next(matches, -1)].append(text.get_text())
    return list(map(" ".join, labels))


def assert_fills_axes_without_overlap(ax):
    boxes = get_boxes(ax)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    lines = [text.get_window_extent() for text in get_texts(ax)]
    for line in lines:
        for box in filter(line.overlaps, boxes):
            assert box.containsx(line.x0) and box.containsx(line.x1)
            assert box.containsy(line.y0) and box.containsy(line.y1)
    union = Bbox.union(boxes + lines)
    assert ax.bbox.padded(1).contains(*union.min)
    assert ax.bbox.padded(1).contains(*union.max)
    assert (union.size > 0.95 * ax.bbox.size).all()


def fit_weighted_stump():
    """Fit a tree whose predicted probabilities differ from the observed shares."""
    X = pd.DataFrame({"age": [20] * 10 + [40] * 10})
    y = ["bad"] * 1 + ["good"] * 9 + ["bad"] * 4 + ["good"] * 6
    return ID3Classifier(class_weight={"bad": 5, "good": 1}).fit(X, y)


def get_segment_widths(collection):
    return [path.get_extents().width for path in collection.get_paths()]


@pytest.mark.parametrize(
    ("branching", "orientation", "figsize"),
    [("binary", "top-down", None), ("multiway", "left-to-right", (14, 10))],
)
def test_plot_tree_has_no_overlap_with_40_leaves(branching, orientation, figsize):
    model = ID3Classifier(max_leaf_nodes=40, branching=branching)
    model.fit(*make_dataset(0, 1000, n_classes=3, missing_rate=0.1))
    ax = figsize and plt.subplots(figsize=figsize, dpi=200)[1]
    ax = plot_tree(model, orientation=orientation, ax=ax)
    assert len(get_boxes(ax)) == model.tree_.node_count > 40
    assert_fills_axes_without_overlap(ax)


@pytest.mark.parametrize("load_data", [load_breast_cancer, load_wine, load_diabetes])
def test_six_leaves_at_85_mm_have_6_point_font(load_data):
    data = load_data(as_frame=True)
    if load_data is load_diabetes:
        model, y = CARTRegressor(ccp_alpha=0.0), data.target
    else:
        model, y = ID3Classifier(), data.target_names[data.target]
    model.set_params(max_leaf_nodes=6).fit(data.data, y)
    assert model.get_n_leaves() == 6
    figsize = 85 / 25.4, 110 / 25.4
    ax = plt.subplots(figsize=figsize, dpi=300, layout="constrained")[1]
    assert_fills_axes_without_overlap(plot_tree(model, ax=ax))
    assert min(text.get_fontsize() for text in get_texts(ax)) >= 6
    ax.figure.set_size_inches(5, 3)
    assert_fills_axes_without_overlap(ax)


def test_plot_tree_orientation():
    model = fit_weighted_stump()
    root, first, second = get_boxes(plot_tree(model))
    assert root.y0 > first.y1 and first.x1 < second.x0
    root, first, second = get_boxes(plot_tree(model, orientation="left-to-right"))
    assert root.x1 < first.x0 and first.y0 > second.y1
    with pytest.raises(ValueError, match=r"orientation must be .* not 'up'"):
        plot_tree(model, orientation="up")


def test_plot_tree_shows_ids_observed_counts_and_notes():
    ax = plot_tree(fit_weighted_stump())
    *boxes, footer = get_box_labels(ax)
    assert boxes == [
        "[0] all rows 20 rows: bad=5, good=15 bad, 62% likely",
        "[1] age <= 30 10 rows: bad=1, good=9 good, 64% likely",
        "[2] age > 30 10 rows: bad=4, good=6 bad, 77% likely",
    ]
    assert "class weights" in footer
    totals, bad, _ = map(get_segment_widths, ax.artists[0].findobj(PolyCollection)[:3])
    assert np.divide(bad, totals) == pytest.approx([0.25, 0.1, 0.4])


def test_plot_tree_colors_observed_means_on_its_scale():
    model = CARTRegressor(ccp_alpha=0.0).fit([[0], [1]], [10.0, 30.0])
    ax = plot_tree(model)
    assert re.search("observed mean 10 .*30", get_box_labels(ax)[-1])
    bars, scale = (
        bars.get_facecolor() for bars in ax.artists[0].findobj(PolyCollection)
    )
    assert bars[1:] == pytest.approx(scale[[0, -1]])
    assert bars[1].sum() > bars[0].sum() > bars[2].sum()


def test_plot_tree_counts_leaves_below_max_depth():
    model = CARTRegressor(ccp_alpha=0.0).fit([[0], [1], [2], [3]], [0, 2, 10, 12])
    labels = get_box_labels(plot_tree(model, max_depth=1))
    assert labels[1].endswith("2 rows, mean 1 predicts 1; ... 2 leaves")


def test_plot_tree_lists_rules_in_one_column():
    model = RuleInductionClassifier(max_rules=3, ccp_alpha=0.0).fit(*make_dataset(0))
    ax = plot_tree(model)
    root, *rules, _ = get_box_labels(ax)
    assert "start:" in root
    assert [label.split()[0] for label in rules] == ["[0]", "[1]", "[2]"]
    assert len({box.x0 for box in get_boxes(ax)[1:]}) == 1


def test_rule_plots_show_node_ids_and_observed_counts():
    model = fit_weighted_stump()
    ax = plot_rules(model)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["[1] age <= 30", "[2] age > 30"]
    _, bad, good = map(get_segment_widths, ax.collections)
    assert bad + good == pytest.approx(np.divide([1, 4, 9, 6], 20))
    points = {text.get_text(): tuple(text.xy) for text in plot_rule_space(model).texts}
    assert points == {"1": (1, 9), "2": (6, 4)}


def test_export_graphviz_shows_ids_and_observed_counts():
    dot = export_graphviz(fit_weighted_stump())
    assert r'"[0] 20 rows: bad=5, good=15\nbad, 62% likely"' in dot
    assert r'"[2] 10 rows: bad=4, good=6\nbad, 77% likely"' in dot
    assert '0 -> 2 [label="age > 30"]' in dot


def test_plot_rule_space_shows_each_leaf():
    X, y = make_dataset(0)
    model = ID3Classifier(max_leaf_nodes=6, branching="binary").fit(X, y)
    points = [
        point
        for collection in plot_rule_space(model).collections
        for point in collection.get_offsets()
    ]
    assert sum(p for _, p in points) == pytest.approx((model.predict(X) == y).sum())
    assert sorted(n + p for n, p in points) == pytest.approx(
        sorted(export_rules(model)["rows"])
    )


def test_export_graphviz_escapes_all_strings(fitted):
    dot = export_graphviz(fitted[0])
    masked_dot = re.sub(r'"(?:\\[\\"n]|&amp;|[^"\\&\n])*"', "TEXT", dot)
    statement = r"(graph|node|edge|\d+( -> \d+)?) \[\w+=\w+(, \w+=\w+)*\];"
    assert re.fullmatch(rf"digraph model {{(\s+{statement})+\n}}\n", masked_dot)


def test_missing_optional_dependency_error_shows_install_command():
    script = """
import sys
sys.modules.update(matplotlib=None, sqlglot=None, pandas=None)
from sklearn_logic import *
model = from_json(to_json(ID3Classifier().fit([[0.0], [1.0]], [0, 1])))
export_text(model), export_graphviz(model)
calls = (plot_tree,), (plot_rules,), (export_sql, "t"), (export_rules,)
for function, *rest in calls:
    try:
        function(model, *rest)
    except ImportError as error:
        print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    extras = re.findall(r'pip install "sklearn-logic\[(\w+)\]"', output)
    assert extras == ["plot", "plot", "sql", "tables"]
