"""The losses of candidate splits, compared with greedy splits of their children."""

import pytest
from numpy.testing import assert_array_equal

from sklearn_logic import ID3Classifier
from sklearn_logic.splitters import LookaheadSplitter

from _support.datasets import make_dataset


@pytest.mark.parametrize("missing", ["learn", "distribute"])
@pytest.mark.parametrize("branching", ["binary", "multiway"])
def test_root_gain_equals_the_gain_of_the_next_depth(missing, branching):
    impurities, gains = [], []

    class RecordingSplitter(LookaheadSplitter):
        def split(self, frontier, columns):
            found = super().split(frontier, columns)
            impurities.append(frontier.nodes["weighted_impurity"].sum())
            gains.append(found.gain.clip(0).sum())
            return found

    X, y = make_dataset(0, 60, ["number", "text"], 3, 0.2)
    params = {"max_depth": 2, "missing": missing, "branching": branching}
    model = ID3Classifier(
        criterion="misclassification", splitter=RecordingSplitter(), **params
    )
    model.fit(X, y)
    assert impurities[0] - gains[0] == pytest.approx(impurities[1] - gains[1])


def test_threads_do_not_change_the_tree():
    X, y = make_dataset(0, 400, ["number"] * 4, 3)
    params = {"criterion": "misclassification", "splitter": "lookahead", "max_depth": 3}
    serial, parallel = (
        ID3Classifier(n_jobs=n_jobs, **params).fit(X, y).tree_ for n_jobs in (1, 2)
    )
    assert_array_equal(parallel.feature, serial.feature)
    assert_array_equal(parallel.threshold, serial.threshold)
