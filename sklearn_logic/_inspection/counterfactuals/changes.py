"""The best change of each sample that a search has found."""

from functools import cache

import numpy as np

from sklearn_logic._data.matrix import Matrix, get_feature_values
from sklearn_logic._formatting.conditions import format_label
from sklearn_logic._inspection.counterfactuals.domains import (
    FeatureDomains,
    mark_changes,
)
from sklearn_logic._utils.tolerance import RTOL

type Counterfactual = dict[str | int, object]


class BestChanges:
    """For each sample, the fewest and then the smallest changes found so far.

    Parameters
    ----------
    matrix : Matrix
        The encoded samples.
    has_target : ndarray of shape (n_samples,), dtype=bool
        The samples that need no change.

    Attributes
    ----------
    n_changes, distance : ndarray of shape (n_samples,)
        Infinite where nothing has been found.
    is_exhaustive : bool
        Whether the search has tried every change.
    """

    def __init__(self, matrix: Matrix, has_target: np.ndarray) -> None:
        self.read_feature = cache(
            lambda feature_idx: get_feature_values(matrix, feature_idx, slice(None))
        )
        self.n_changes = np.where(has_target, 0.0, np.inf)
        self.distance, self.is_exhaustive = self.n_changes.copy(), True
        # Each sample refers to one of the accepted batches, and to a position in it.
        self._batches: list[dict[int, np.ndarray]] = [{}]
        self._batch_idx, self._position = np.zeros((2, matrix.n_samples), int)

    def update(
        self,
        sample_indices: np.ndarray,
        new_values: dict[int, np.ndarray],
        domains: FeatureDomains,
    ) -> None:
        """Keep those of these working changes that are better. A sample may repeat."""
        n_changes, distance = np.zeros((2, len(sample_indices)))
        for feature_idx, new in new_values.items():
            old = self.read_feature(feature_idx)[sample_indices]
            n_changes += mark_changes(old, new)
            distance += domains.compute_distance(feature_idx, old, new)
        best_count = self.n_changes[sample_indices]
        is_nearer = distance < self.distance[sample_indices] * (1 - RTOL)
        is_better = (n_changes < best_count) | (n_changes == best_count) & is_nearer
        better = np.flatnonzero(is_better & (distance < np.inf))
        better = better[np.lexsort((distance[better], n_changes[better]))]
        samples, first = np.unique(sample_indices[better], return_index=True)
        if not len(samples):
            return
        better = better[first]
        self.n_changes[samples], self.distance[samples] = (
            n_changes[better],
            distance[better],
        )
        self._batch_idx[samples] = len(self._batches)
        self._position[samples] = np.arange(len(samples))
        self._batches.append(
            {idx: new_values[idx][better] for idx in sorted(new_values)}
        )

    def describe_changes(
        self, domains: FeatureDomains
    ) -> tuple[list[str | None], list[Counterfactual | None]]:
        """Return each sample's changes in words, and as a dict of new values."""
        schema, describe_value = domains.schema, cache(domains.describe_value)
        texts: list[list[str]] = [[] for _ in self.distance]
        counterfactuals: list[Counterfactual] = [{} for _ in self.distance]
        for batch_idx in np.unique(self._batch_idx).tolist():
            samples = np.flatnonzero(self._batch_idx == batch_idx)
            for feature_idx, batch_values in self._batches[batch_idx].items():
                name = schema.names[feature_idx]
                key, label = (
                    name if schema.has_names else feature_idx,
                    format_label(name),
                )
                old, new = (
                    self.read_feature(feature_idx)[samples],
                    batch_values[self._position[samples]],
                )
                changed = np.array([samples, old, new])[:, mark_changes(old, new)]
                for sample_idx, old_value, new_value in changed.T.tolist():
                    value, new_text = describe_value(feature_idx, new_value)
                    _, old_text = describe_value(feature_idx, old_value)
                    counterfactuals[int(sample_idx)][key] = value
                    texts[int(sample_idx)].append(
                        f"{label} from {old_text} to {new_text}"
                    )
        is_found = np.isfinite(self.n_changes).tolist()
        return (
            [
                "; ".join(parts) or "no change" if found else None
                for parts, found in zip(texts, is_found, strict=True)
            ],
            [
                values if found else None
                for values, found in zip(counterfactuals, is_found, strict=True)
            ],
        )
