"""Candidate splits with their gains."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._model.splits import Splits
from sklearn_logic._splitting.records import SPLIT_INFO_DTYPE


class Found(NamedTuple):
    """The result of a split search: splits with their gains.

    A gain is a decrease in weight times impurity. A leaf means that there is no split.
    """

    splits: Splits
    split_info: np.ndarray

    @classmethod
    def make_empty(cls, n_nodes: int) -> Found:
        """Return ``n_nodes`` leaves."""
        return cls(Splits.make_leaves(n_nodes), np.zeros(n_nodes, SPLIT_INFO_DTYPE))

    @classmethod
    def concatenate(cls, parts: list[Found]) -> Found:
        """Concatenate several results."""
        # As bytes, because NumPy is slow to compare record dtypes.
        split_info = np.concatenate([part.split_info.view(np.uint8) for part in parts])
        splits = Splits.concatenate([part.splits for part in parts])
        return cls(splits, split_info.view(SPLIT_INFO_DTYPE))

    def take(self, places: np.ndarray) -> Found:
        """Select splits by index.

        Parameters
        ----------
        places : ndarray of int
            The indices of the splits, which may repeat.

        Returns
        -------
        Found
            A copy of the selected splits.
        """
        return Found(self.splits.take(places), self.split_info.take(places))

    def only(self, wanted: np.ndarray) -> Found:
        """Replace the splits outside a mask by leaves.

        Parameters
        ----------
        wanted : ndarray of shape (n_splits,), dtype=bool
            The mask of the splits to keep.

        Returns
        -------
        Found
            A copy of the same length.
        """
        return Found(self.splits.mask_splits(wanted), self.split_info)

    def replace_at(self, indices: np.ndarray, replacements: Found) -> Found:
        """Return a copy with ``replacements`` at ``indices``."""
        source_indices = np.arange(len(self.split_info))
        source_indices[indices] = len(source_indices) + np.arange(len(indices))
        return Found.concatenate([self, replacements]).take(source_indices)

    @property
    def gain(self) -> np.ndarray:
        """The gain of each split; ``-inf`` for a leaf."""
        return np.where(self.splits.tests["kind"], self.split_info["gain"], -np.inf)

    @property
    def penalized_gain(self) -> np.ndarray:
        """The gain minus the selection penalty of the feature; ``-inf`` for a leaf."""
        return np.where(
            self.splits.tests["kind"], self.split_info["penalized_gain"], -np.inf
        )
