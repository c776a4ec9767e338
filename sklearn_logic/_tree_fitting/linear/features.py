"""Select and standardize the terms that linear leaves may use."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from sklearn_logic._data.matrix import get_feature_values
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.schema import ColumnType
from sklearn_logic._data.thresholds import compute_quantile_thresholds
from sklearn_logic._model.conditions import CategoryCondition, IntervalCondition
from sklearn_logic._model.features import DerivedFeature
from sklearn_logic._splitting.context import SplittingContext
from sklearn_logic._splitting.open_nodes import OpenNodes
from sklearn_logic._utils.tolerance import RTOL, argsort_descending
from sklearn_logic.splitters import Frontier

_MAX_TERMS = 32
_MAX_FEATURES = 100
_MAX_INDICATORS = 12  # For each feature that is not a number.
_MIN_SUPPORT = 5
_SAMPLES_PER_BLOCK = 2**14
_MIN_STD, _MAX_STD = 1e-150, 1e150  # So that a square is finite and not zero.
_MIN_VARIANCE = 1e-12
_GAIN_RTOL = 1e-6
_ROUNDING_OFFSET = 1e-7  # Moves a value off the boundary between two roundings.


@dataclass(frozen=True)
class StandardizedFeatures:
    """The terms of the linear models.

    Attributes
    ----------
    terms : tuple of DerivedFeature
        Numeric features, and indicators of conditions.
    means, stds : ndarray of shape (n_terms + 1,)
        The rounded mean and the standard deviation of each term, and last of y.
    """

    terms: tuple[DerivedFeature, ...]
    means: np.ndarray
    stds: np.ndarray

    @property
    def y_mean(self) -> float:
        """The rounded mean of the target."""
        return self.means[-1]

    @property
    def y_std(self) -> float:
        """The standard deviation of the target; 1 if it is constant."""
        return self.stds[-1]

    @classmethod
    def from_samples(
        cls, context: SplittingContext, observation_counts: np.ndarray
    ) -> StandardizedFeatures:
        """Take all terms if they are few, and else those that best explain y."""
        samples, terms, scales = context.samples, [], []
        for feature_idx in _screen_features(context).tolist():
            values = get_feature_values(
                samples.matrix, feature_idx, samples.sample_indices
            )
            for term in _list_terms(context, feature_idx, values):
                term_values = term.evaluate({feature_idx: values}.__getitem__)
                mean, std = _compute_mean_and_std(term_values, samples.weight)
                imputed = np.nan_to_num(term_values, nan=mean)[:, None]
                if _MIN_STD < std < _MAX_STD and has_support(
                    imputed, observation_counts
                ):
                    terms.append(term)
                    scales.append((mean, std))
        y = samples.targets.target_value[:, 0]
        y_mean, y_std = _compute_mean_and_std(y, samples.weight)
        means, stds = np.transpose([*scales, (y_mean, y_std or 1.0)])
        features = cls(tuple(terms), means, stds)
        return features if len(terms) <= _MAX_TERMS else features._select_terms(samples)

    def build_design(self, samples: LabeledSamples) -> np.ndarray:
        """Return the columns 1, the terms and y, standardized; 0 where missing."""
        read_feature = cache(
            partial(
                get_feature_values,
                samples.matrix,
                sample_indices=samples.sample_indices,
            )
        )
        design = np.ones((len(samples.sample_indices), len(self.terms) + 2))
        term_values = (term.evaluate(read_feature) for term in self.terms)
        for i, values in enumerate((*term_values, samples.targets.target_value[:, 0])):
            design[:, i + 1] = (values - self.means[i]) / self.stds[i]
        return np.nan_to_num(design, copy=False)

    def _select_terms(self, samples: LabeledSamples) -> StandardizedFeatures:
        gram, n_samples = np.zeros((len(self.means),) * 2), len(samples.weight)
        for start in range(0, n_samples, _SAMPLES_PER_BLOCK):
            block = samples.take(
                np.arange(start, min(start + _SAMPLES_PER_BLOCK, n_samples))
            )
            design = self.build_design(block)[:, 1:]
            gram += (design.T * block.weight) @ design
        selected = sorted(select_forward(gram / samples.weight.sum(), _MAX_TERMS, 0))
        terms, columns = tuple(self.terms[i] for i in selected), [*selected, -1]
        return StandardizedFeatures(terms, self.means[columns], self.stds[columns])


def has_support(design: np.ndarray, observation_counts: np.ndarray) -> np.ndarray:
    """Tell for each term whether 5 observations differ from its most frequent value.

    ``design`` has shape (n_samples, n_terms).
    """
    # A value that all but 4 observations have is the median of any 10 of them.
    head = slice(observation_counts.cumsum().searchsorted(2 * _MIN_SUPPORT) + 1)
    mode = np.quantile(
        design[head], 0.5, 0, weights=observation_counts[head], method="inverted_cdf"
    )
    return observation_counts @ (design != mode) >= _MIN_SUPPORT - RTOL


def select_forward(
    covariance: np.ndarray, max_terms: int, max_residual_variance: float
) -> list[int]:
    """Select, by forward stepwise regression, variables that explain the last one."""
    residual, selected = covariance.copy(), list[int]()
    max_terms = min(max_terms, len(residual) - 1)
    while len(selected) < max_terms and residual[-1, -1] > max_residual_variance:
        variance = residual.diagonal()[:-1]
        is_independent = variance > RTOL * covariance.diagonal()[:-1] + _MIN_VARIANCE
        if not is_independent.any():
            break
        gain = residual[-1, :-1] ** 2 / variance.clip(_MIN_VARIANCE)
        gain = np.where(is_independent, gain, -1.0)
        selected.append(best := int(np.argmax(gain >= gain.max() * (1 - _GAIN_RTOL))))
        residual -= np.outer(residual[best], residual[best] / residual[best, best])
    return selected


def _screen_features(context: SplittingContext) -> np.ndarray:
    """Return all features, or of many those with the best split at the root."""
    feature_indices = np.arange(context.dataset.n_features)
    if len(feature_indices) <= _MAX_FEATURES:
        return feature_indices
    root = Frontier.from_open_nodes(OpenNodes.make_root(context))
    root.compute_node_stats()
    gain = root.search_each(feature_indices[None]).gain
    return np.sort(argsort_descending(gain)[:_MAX_FEATURES])


def _list_terms(
    context: SplittingContext, feature_idx: int, values: np.ndarray
) -> list[DerivedFeature]:
    """List a number and its missing indicator, or indicators for any other feature."""
    dataset, is_present = context.dataset, ~np.isnan(values)
    if dataset.schema.columns[feature_idx].kind is ColumnType.NUMBER:
        is_missing = IntervalCondition(feature_idx, np.inf, missing=True)
        return [DerivedFeature(feature_idx), DerivedFeature(feature_idx, is_missing)]
    if dataset.n_categories[feature_idx]:
        is_present &= values >= 0  # An edited model may get unseen categories.
    distinct, codes = np.unique(values[is_present], return_inverse=True)
    weight = np.bincount(codes, context.samples.weight[is_present])
    if dataset.n_categories[feature_idx]:
        n_indicators = 1 if len(distinct) == 2 and is_present.all() else _MAX_INDICATORS
        return [
            DerivedFeature(
                feature_idx, CategoryCondition(feature_idx, frozenset([int(code)]))
            )
            for code in distinct[argsort_descending(weight)[:n_indicators]]
        ]
    thresholds = compute_quantile_thresholds(
        distinct, weight, _MAX_INDICATORS, dataset.rounding_modes[feature_idx]
    )
    return [
        DerivedFeature(feature_idx, IntervalCondition(feature_idx, low=threshold))
        for threshold in thresholds
    ]


def _compute_mean_and_std(
    values: np.ndarray, weight: np.ndarray
) -> tuple[float, float]:
    """Return the mean, rounded for printing, and the standard deviation or else 0."""
    is_present = ~np.isnan(values)
    values, weight = values[is_present], weight[is_present] / weight[is_present].sum()
    if not len(values):
        return 0.0, 0.0
    if values.min() == values.max():
        return float(values[0]), 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(values @ weight)
        std = float(np.sqrt((values - mean) ** 2 @ weight))
    if not 0 < std < np.inf:
        return mean, 0.0
    decimals = 2 - int(np.floor(np.log10(std) + _ROUNDING_OFFSET))
    return round(mean + _ROUNDING_OFFSET * std, decimals), std
