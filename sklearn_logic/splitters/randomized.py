"""Evaluate one random threshold per feature (Geurts et al. 2006)."""

import numpy as np

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._splitting.scan import RandomThresholdScanner, Scanner
from sklearn_logic.splitters._candidates import Found
from sklearn_logic.splitters._frontier import Frontier
from sklearn_logic.splitters.base import Splitter


class RandomSplitter(Splitter):
    """Select the best of one random threshold per feature; ``splitter="random"``.

    The threshold is drawn uniformly between the feature's minimum and maximum at the
    node. For a categorical feature, the candidate is its best split.
    """

    def split(self, frontier: Frontier, columns: np.ndarray) -> Found:
        scanner = _draw_scanner(frontier.sample.dataset, frontier.random)
        return frontier.search(columns, scanner)

    def _make_scanner(
        self, dataset: IndexedDataset, rng: np.random.RandomState | None
    ) -> Scanner | None:
        is_overridden = type(self).split is not RandomSplitter.split
        return None if is_overridden else _draw_scanner(dataset, rng)


def _draw_scanner(
    dataset: IndexedDataset, rng: np.random.RandomState | None
) -> RandomThresholdScanner:
    assert rng is not None
    seed = np.uint64(rng.randint(2**63, dtype=np.uint64))
    return RandomThresholdScanner(
        seed, dataset.matrix, dataset.sample_indices, dataset.n_categories
    )
