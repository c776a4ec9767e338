"""IndexedDataset describes the selected samples, and is immutable."""

from dataclasses import FrozenInstanceError

import numpy as np
import pytest

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.encoding import fit_encode
from sklearn_logic._utils.parallel import ThreadPool


@pytest.fixture
def dataset():
    X = np.array([[1, np.nan], [2, np.nan], [3, 0], [4, 1]])
    return IndexedDataset(*fit_encode(X), np.arange(3), ThreadPool())


def test_indexed_dataset_counts_only_selected_samples(dataset):
    assert (dataset.n_samples, dataset.n_features) == (3, 2)


def test_indexed_dataset_rejects_assignment(dataset):
    with pytest.raises(FrozenInstanceError):
        dataset.n_samples = 1
