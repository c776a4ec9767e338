"""The base class of splitters, and the greedy splitter."""

from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._splitting.scan import BestThresholdScanner, Scanner
from sklearn_logic.splitters._candidates import Found
from sklearn_logic.splitters._frontier import Frontier


class Splitter(BaseEstimator):
    """Base class for strategies that select the splits of a tree, depth by depth.

    Subclasses implement `split`.

    Attributes
    ----------
    is_random : bool
        Whether `split` may draw from ``frontier.random``.
    shares_tests : bool
        Whether all nodes of a depth must receive the same candidate features.

    Examples
    --------
    >>> from sklearn_logic import ID3Classifier
    >>> from sklearn_logic.splitters import Splitter
    >>> class LastFeature(Splitter):
    ...     def split(self, frontier, columns):
    ...         return frontier.search(columns[:, -1:])
    >>> model = ID3Classifier(splitter=LastFeature())
    >>> model.fit([[0, 0], [1, 1]], [0, 1]).tree_.feature
    array([ 1, -2, -2])
    """

    is_random: ClassVar[bool] = True
    shares_tests: ClassVar[bool] = False

    def split(self, frontier: Frontier, columns: np.ndarray) -> Found:
        """Select a split for each node of the frontier.

        Parameters
        ----------
        frontier : Frontier
            The nodes to split.
        columns : ndarray of shape (n_nodes, k) or (1, k)
            The indices of the candidate features, for each node or for all nodes.

        Returns
        -------
        Found
            One split per node, as returned by ``frontier.search`` or
            ``frontier.score``.
        """
        raise NotImplementedError(
            f"{type(self).__name__} must define split(frontier, columns)."
        )

    def _make_scanner(
        self, dataset: IndexedDataset, rng: np.random.RandomState | None
    ) -> Scanner | None:
        """Return the scanner if `split` is only a search, which can be compiled."""
        return None


class BestSplitter(Splitter):
    """Select the split with the largest gain; ``splitter="best"``."""

    is_random = False

    def split(self, frontier: Frontier, columns: np.ndarray) -> Found:
        return frontier.search(columns)

    def _make_scanner(
        self, dataset: IndexedDataset, rng: np.random.RandomState | None
    ) -> Scanner | None:
        is_overridden = type(self).split is not BestSplitter.split
        return None if is_overridden else BestThresholdScanner()
