import numpy as np
import pytest
from scipy import sparse

from sklearn_logic import RuleInductionRegressor
from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.encoding import fit_encode
from sklearn_logic._rule_fitting.histograms import sampling
from sklearn_logic._rule_fitting.histograms.bins import MAX, MAX_BINS, MIN, bin_features
from sklearn_logic._utils.parallel import ThreadPool


def make_features():
    """Return a continuous, a mostly zero, a few-valued and a constant feature."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 4)) * [1, 1, 1, 0]
    X[100:, 1], X[:, 2], X[::50, 0] = 0, X[:, 2].round(), np.nan
    return X


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_each_value_lies_in_its_bin(convert):
    X = make_features()
    dataset = IndexedDataset(*fit_encode(convert(X)), np.arange(1000), ThreadPool())
    layout, bins = bin_features(dataset, np.ones(1000))
    for (sample_idx, feature_idx), value in np.ndenumerate(X):
        bin_idx = bins.get_bin(layout.offsets, sample_idx, feature_idx)
        if np.isnan(value):
            assert bin_idx == layout.offsets[feature_idx + 1] - 1
        else:
            assert layout.values[bin_idx, MIN] <= value <= layout.values[bin_idx, MAX]
    n_bins = np.diff(layout.offsets) - 1
    assert MAX_BINS / 2 < n_bins[:2].min() <= n_bins.max() <= MAX_BINS
    assert n_bins[2:].tolist() == [len(np.unique(X[:, 2])), 1]


def test_drawn_rows_estimate_the_sums_without_bias():
    rng = np.random.default_rng(0)
    pairs = rng.random(5000) + 1j * rng.lognormal(size=5000)
    keys = rng.integers(2**64, size=5000, dtype=np.uint64)
    rows, drawn, sums = np.empty(5000, np.uint32), np.empty(5000, complex), []
    for seed in range(50):
        n_rows = sampling.draw_rows(pairs, keys, np.ones(5000), seed, 500, rows, drawn)
        assert 400 < n_rows < 600
        sums.append(drawn[:n_rows].sum())
    assert np.mean(sums) == pytest.approx(pairs.sum(), rel=0.02)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_sampled_search_finds_conjunction(convert, monkeypatch):
    monkeypatch.setattr(sampling, "count_draws", lambda _: 300)
    X = make_features()
    y = 5.0 * ((X[:, 0] > 0.2) & (X[:, 2] > -1))
    model = RuleInductionRegressor().fit(convert(X), y)
    assert model.n_conditions_ == 2
    assert model.score(X, y) > 0.999
