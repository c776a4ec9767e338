"""Validate and encode the arguments of ``fit``."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import column_or_1d, get_tags

from sklearn_logic._data import encoding, target_encoding
from sklearn_logic._data.dataset import IndexedDataset
from sklearn_logic._data.dense_index import MAX_SAMPLES
from sklearn_logic._data.fit_data import FitData
from sklearn_logic._data.matrix import EncodedArray, as_matrix
from sklearn_logic._data.samples import LabeledSamples
from sklearn_logic._data.schema import Schema
from sklearn_logic._data.targets import Targets
from sklearn_logic._utils.parallel import ThreadPool
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic.estimators._base import BaseModel


class RawSamples(NamedTuple):
    """A training or validation set as the user passed it."""

    X: TableLike = None
    y: ArrayLike = None
    sample_weight: ArrayLike = None


def validate_fit_data(
    estimator: BaseEstimator,
    training_set: RawSamples,
    validation_set: RawSamples,
    thread_pool: ThreadPool,
) -> FitData:
    """Check, encode and index the data of one fit.

    Parameters
    ----------
    estimator : estimator
        Its tags, ``categorical_features`` and ``class_weight`` apply.
    training_set, validation_set : RawSamples
        The arguments of ``fit``. The fields of ``validation_set`` may all be None.
    thread_pool : ThreadPool
        The threads of this fit.
    """
    X, y, sample_weight = training_set
    has_classes = isinstance(estimator, ClassifierMixin)
    y_values, text_labels = (
        target_encoding.factorize_text_series(y) if has_classes else (y, None)
    )
    outputs = _check_training_outputs(estimator, X, y_values)
    classes: list[np.ndarray] = []
    if has_classes:
        classes, targets = target_encoding.fit_encode_classes(outputs, "y", text_labels)
        is_binary = list(map(len, classes)) == [2]
        monotonic_cst = getattr(estimator, "monotonic_cst", None)
        if isinstance(monotonic_cst, Mapping):
            monotonic_cst = list(monotonic_cst.values())
        if is_binary and monotonic_cst is not None and np.any(monotonic_cst):
            target_encoding.warn_of_reversed_order(y, classes[0])
    else:
        targets = target_encoding.encode_numeric_targets(outputs, "y")
    sample_weight = target_encoding.check_sample_weight(
        sample_weight, len(outputs), "sample_weight"
    )
    class_weights = _compute_class_weights(estimator, classes, targets, sample_weight)
    weight = _apply_class_weights(sample_weight, class_weights, targets)

    is_weighted = training_set.sample_weight is not None or class_weights is not None
    sample_mask = weight > 0 if is_weighted and not weight.all() else None
    schema, encoded = encoding.fit_encode(
        X, estimator.categorical_features, sample_mask
    )
    _check_lengths(encoded, outputs, "X", "y")
    samples = _make_samples(encoded, targets, sample_weight, weight, is_weighted)
    dataset = IndexedDataset(
        schema, encoded, samples.sample_indices, thread_pool, targets.n_values
    )

    validation_samples = None
    if any(argument is not None for argument in validation_set):
        encoded_val, targets_val, weight_val = _encode_labeled_set(
            estimator, validation_set, schema, classes, targets.n_outputs, "_val"
        )
        validation_samples = _make_samples(
            encoded_val,
            targets_val,
            weight_val,
            _apply_class_weights(weight_val, class_weights, targets_val),
            is_weighted=True,
        )
    return FitData(dataset, samples, validation_samples, classes)


class NewSamples(NamedTuple):
    """Labeled samples for a fitted estimator, encoded by its schema and classes."""

    estimator: BaseModel
    encoded: EncodedArray
    samples: LabeledSamples

    @classmethod
    def from_raw(cls, estimator: BaseModel, raw_samples: RawSamples) -> NewSamples:
        """Check and encode the samples, and apply the estimator's ``class_weight``."""
        classes, n_outputs = (
            estimator._list_classes(),
            getattr(estimator, "n_outputs_", 1),
        )
        encoded, targets, sample_weight = _encode_labeled_set(
            estimator, raw_samples, estimator.schema_, classes, n_outputs, ""
        )
        class_weights = _compute_class_weights(
            estimator, classes, targets, sample_weight
        )
        weight = _apply_class_weights(sample_weight, class_weights, targets)
        samples = _make_samples(
            encoded, targets, sample_weight, weight, is_weighted=True
        )
        return cls(estimator, encoded, samples)

    def build_index(self, fractions: np.ndarray | None = None) -> FitData:
        """Index a fraction of each sample, or all. In the index, unseen is missing."""
        schema, encoded, samples = self.estimator.schema_, self.encoded, self.samples
        if fractions is not None:
            samples = samples.select(fractions).sort_by_target()
        if schema.n_categories.any():
            encoded = np.where(
                (encoded < 0) & (schema.n_categories > 0), np.nan, encoded
            )
        dataset = IndexedDataset(
            schema,
            encoded,
            samples.sample_indices,
            ThreadPool(1),
            samples.targets.n_values,
        )
        return FitData(dataset, samples, None, self.estimator._list_classes())


def _check_training_outputs(
    estimator: BaseEstimator, X: TableLike, y: ArrayLike
) -> np.ndarray:
    """Return y with shape (n_samples, n_outputs), if the estimator accepts that."""
    outputs = target_encoding.check_outputs(y, "y")
    if len(outputs) > MAX_SAMPLES:
        raise ValueError(f"y has {len(outputs):,} rows; the limit is {MAX_SAMPLES:,}.")
    # For several outputs, a regressor later names the option that excludes them.
    if (
        (y if hasattr(y, "ndim") else np.asarray(y)).ndim == 2
        and not get_tags(estimator).target_tags.multi_output
        and (is_classifier(estimator) or outputs.shape[1] == 1)
    ):
        column_or_1d(outputs, warn=True)
    if not len(outputs):
        _check_lengths(encoding.fit_encode(X)[1], outputs, "X", "y")
    return outputs


def _encode_labeled_set(
    estimator: BaseEstimator,
    raw_samples: RawSamples,
    schema: Schema,
    classes: list[np.ndarray],
    n_outputs: int,
    suffix: str,
) -> tuple[EncodedArray, Targets, np.ndarray]:
    """Encode X, y and the weights, whose parameter names end in ``suffix``."""
    (X, y, sample_weight), X_name, y_name = raw_samples, f"X{suffix}", f"y{suffix}"
    if X is None or y is None:
        raise ValueError(
            f"{X_name} and {y_name} must be given together, but "
            f"{X_name if X is None else y_name} is None."
        )
    encoded = encoding.encode_samples(schema, X, type(estimator).__name__)
    outputs = target_encoding.check_outputs(y, y_name)
    _check_lengths(encoded, outputs, X_name, y_name)
    if outputs.shape[1] != n_outputs:
        raise ValueError(
            f"{y_name} has {outputs.shape[1]} outputs, but the training y has "
            f"{n_outputs}."
        )
    if classes:
        targets = target_encoding.encode_classes(outputs, classes, y_name)
    else:
        targets = target_encoding.encode_numeric_targets(outputs, y_name)
    sample_weight = target_encoding.check_sample_weight(
        sample_weight, len(outputs), f"sample_weight{suffix}"
    )
    return encoded, targets, sample_weight


def _compute_class_weights(
    estimator: BaseEstimator,
    classes: list[np.ndarray],
    targets: Targets,
    sample_weight: np.ndarray,
) -> np.ndarray | None:
    if getattr(estimator, "class_weight", None) is None:
        return None
    return target_encoding.compute_class_weights(
        estimator.class_weight, classes, targets, sample_weight
    )


def _apply_class_weights(
    sample_weight: np.ndarray, class_weights: np.ndarray | None, targets: Targets
) -> np.ndarray:
    if class_weights is None:
        return sample_weight
    weight = sample_weight * class_weights[targets.value_idx].prod(axis=1)
    if not weight.any():
        raise ValueError(
            "class_weight leaves every sample with zero weight. At least one class "
            "that has samples needs a positive weight."
        )
    return weight


def _make_samples(
    encoded: EncodedArray,
    targets: Targets,
    sample_weight: np.ndarray,
    weight: np.ndarray,
    is_weighted: bool,
) -> LabeledSamples:
    """Sort the samples; ``weight`` is ``sample_weight`` times the class weights.

    ``is_weighted`` may be False only if both are all ones.
    """
    frequency_weight = sample_weight
    if is_weighted:
        frequency_weight = target_encoding.make_frequency_weights(
            sample_weight, weight > 0
        )
    return LabeledSamples(
        as_matrix(encoded), np.arange(len(weight)), targets, weight, frequency_weight
    ).sort_by_target()


def _check_lengths(X: EncodedArray, y: np.ndarray, X_name: str, y_name: str) -> None:
    if X.shape[0] != len(y):
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"{X.shape[0]} in {X_name} and {len(y)} in {y_name}."
        )
