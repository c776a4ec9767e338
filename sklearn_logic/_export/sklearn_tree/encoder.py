"""The transformer from the user's columns to the inputs of a converted tree."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from sklearn_logic._data.encoding import encode_samples
from sklearn_logic._data.schema import Schema
from sklearn_logic._formatting.predicates import format_feature
from sklearn_logic._model.features import DerivedFeature
from sklearn_logic._utils.typing import ArrayLike, TableLike


class FeatureEncoder(TransformerMixin, BaseEstimator):
    """Parse X as the original model does, and compute numbers and 0/1 indicators.

    scikit-learn's encoders cannot parse text and times. Over their one-hot columns, a
    split on a set of categories would need a copy of a subtree for each category.

    Parameters
    ----------
    schema : Schema
        The columns of X.
    features : tuple of DerivedFeature
        The columns of the output.
    """

    def __init__(self, schema: Schema, features: tuple[DerivedFeature, ...]) -> None:
        self.schema = schema
        self.features = features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.allow_nan = False, True
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<{type(self).__name__} with {len(self.features)} output features>"

    def fit(self, X: TableLike, y: ArrayLike = None) -> Self:
        """Return the encoder unchanged."""
        return self

    def transform(self, X: TableLike) -> np.ndarray:
        """Return an array of shape (n_samples, n_outputs), with NaN where missing."""
        encoded = np.asarray(encode_samples(self.schema, X, type(self).__name__), float)
        columns = []
        for feature_idx, condition in self.features:
            values = encoded[:, feature_idx]
            if condition is not None:
                values = np.where(np.isnan(values), np.nan, condition.evaluate(values))
            columns.append(values)
        return np.column_stack(columns)

    def get_feature_names_out(self, input_features: ArrayLike = None) -> np.ndarray:
        """Return each column's name, or its condition in square brackets."""
        names = [
            format_feature(feature, self.schema)
            if feature.condition
            else self.schema.names[feature.feature_idx]
            for feature in self.features
        ]
        return np.array(names, object)
