"""Try every change of a few features, for models that combine several paths."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations, pairwise
from math import inf

import numpy as np

from sklearn_logic._data.matrix import Matrix, as_matrix
from sklearn_logic._inspection.counterfactuals.changes import BestChanges
from sklearn_logic._inspection.counterfactuals.domains import (
    FeatureDomains,
    mark_changes,
)
from sklearn_logic._model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
)

MAX_CHANGES = 3
_MAX_CANDIDATES = 20_000_000  # For one sample and one number of changes.
_MAX_VALUES_PER_BATCH = 2**22


class ChangeEnumerator:
    """Moves each combination of features to each combination of their other cells.

    A *cell* is a set of values of one feature that no condition tells apart.

    Parameters
    ----------
    conditions : iterable of Condition
        All the conditions of the model.
    has_target : callable
        Maps a matrix to the mask of the samples that get the target class.
    domains : FeatureDomains
        The features.
    """

    def __init__(
        self,
        conditions: Iterable[Condition],
        has_target: Callable[[Matrix], np.ndarray],
        domains: FeatureDomains,
    ) -> None:
        by_feature = defaultdict(list)
        for condition in conditions:
            by_feature[condition.feature_idx].append(condition)
        self._used_features = sorted(by_feature)
        self._cells = {
            idx: _list_cells(by_feature[idx], domains.schema.n_categories[idx])
            for idx in self._used_features
            if idx not in domains.immutable
        }
        self._has_target, self._domains = has_target, domains

    @property
    def is_exhaustive(self) -> bool:
        """Whether ``MAX_CHANGES`` covers all the features that may change."""
        return len(self._cells) <= MAX_CHANGES

    def improve_changes(self, best: BestChanges, sample_mask: np.ndarray) -> None:
        """Search for the samples of a mask, in order of the number of changes."""
        # The coefficients of this polynomial count the candidates of each size.
        n_candidates = np.eye(MAX_CHANGES + 1)[0]
        for cells in self._cells.values():
            n_candidates[1:] += (len(cells) - 1) * n_candidates[:-1]
        for n_changes in range(1, MAX_CHANGES + 1):
            samples = np.flatnonzero(sample_mask & (best.n_changes >= n_changes))
            if not len(samples):
                return
            if n_candidates[n_changes] > _MAX_CANDIDATES:
                raise ValueError(
                    f"Row {samples[0]} of X needs a search of "
                    f"{n_candidates[n_changes]:,.0f} changes of {n_changes} features; "
                    f"the limit is {_MAX_CANDIDATES:,}. List more features in "
                    "immutable, or use a smaller model."
                )
            options = {
                idx: self._list_options(best, samples, idx) for idx in self._cells
            }
            for features in combinations(options, n_changes):
                self._try_changes(
                    best, samples, {idx: options[idx] for idx in features}
                )

    def _list_options(
        self, best: BestChanges, samples: np.ndarray, feature_idx: int
    ) -> np.ndarray:
        """Return the nearest value in each other cell, with a row for each sample."""
        old = best.read_feature(feature_idx)[samples]
        cells = self._cells[feature_idx]
        new = np.column_stack([self._domains.find_nearest(cell, old) for cell in cells])
        # Each value lies in exactly one cell.
        return new[mark_changes(old[:, None], new)].reshape(len(samples), -1)

    def _try_changes(
        self, best: BestChanges, samples: np.ndarray, options: dict[int, np.ndarray]
    ) -> None:
        shape = len(samples), *(values.shape[1] for values in options.values())
        n_features, size = len(self._domains.schema.columns), int(np.prod(shape))
        batch_size = _MAX_VALUES_PER_BATCH // n_features + 1
        for start in range(0, size, batch_size):
            positions, *cell_indices = np.unravel_index(
                np.arange(start, min(start + batch_size, size)), shape
            )
            rows, X = (
                samples[positions],
                np.zeros((len(positions), n_features), order="F"),
            )
            for feature_idx in self._used_features:
                X[:, feature_idx] = best.read_feature(feature_idx)[rows]
            for feature_idx, cell_idx in zip(options, cell_indices, strict=True):
                X[:, feature_idx] = options[feature_idx][positions, cell_idx]
            is_valid = ~np.isinf(X[:, list(options)]).any(axis=1)
            for feature_idx in options:
                X[~is_valid, feature_idx] = np.nan
            works = is_valid & self._has_target(as_matrix(X))
            if works.any():
                best.update(
                    rows[works], {idx: X[works, idx] for idx in options}, self._domains
                )


def _list_cells(conditions: list[Condition], n_categories: int) -> list[Condition]:
    """Partition the values of one feature, with a cell for the missing value."""
    feature_idx = conditions[0].feature_idx
    if n_categories:
        codes = np.arange(-1.0, n_categories)  # The first stands for unseen categories.
        patterns = np.transpose([condition.evaluate(codes) for condition in conditions])
        cell_ids = np.unique(patterns, axis=0, return_inverse=True)[1]
        cells: list[Condition] = []
        for cell_id in np.unique(cell_ids):
            has_unseen = bool(cell_ids[0] == cell_id)
            listed = np.flatnonzero((cell_ids[1:] == cell_id) != has_unseen)
            cells.append(
                CategoryCondition(feature_idx, frozenset(listed.tolist()), has_unseen)
            )
        return [*cells, CategoryCondition(feature_idx, frozenset(), missing=True)]
    bounds = {
        *(condition.low, condition.high)
        for condition in conditions
        if isinstance(condition, IntervalCondition)
    }
    intervals = pairwise(sorted(bounds | {-inf, inf}))
    cells = [IntervalCondition(feature_idx, low, high) for low, high in intervals]
    return [*cells, IntervalCondition(feature_idx, inf, inf, missing=True)]
