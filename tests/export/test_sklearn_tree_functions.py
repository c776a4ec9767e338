"""The functions of ``sklearn.tree`` print nothing false about our estimators."""

import numpy as np
import pytest
import sklearn.tree

from sklearn_logic import ID3Classifier


@pytest.mark.parametrize("branching", ["binary", "multiway"])
def test_sklearn_exports_refuse_categorical_split(branching):
    model = ID3Classifier(branching=branching).fit([["a"], ["b"]] * 3, [0, 1] * 3)
    assert np.isnan(model.tree_.threshold[0])
    with pytest.raises(ValueError, match="to_sklearn"):
        sklearn.tree.export_graphviz(model)
    for export in (sklearn.tree.export_text, sklearn.tree.plot_tree):
        with pytest.raises(ValueError, match="must be an instance of"):
            export(model)


def test_sklearn_export_graphviz_prints_threshold_split():
    model = ID3Classifier().fit([[1], [2]], [0, 1])
    assert "x[0] <= 1.5" in sklearn.tree.export_graphviz(model)
