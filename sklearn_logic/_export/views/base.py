"""The interface through which the exports read a fitted model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from numbers import Integral
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from sklearn_logic._data.matrix import Matrix
from sklearn_logic._data.schema import ColumnType
from sklearn_logic._formatting.conditions import format_label
from sklearn_logic._formatting.decision import format_decision
from sklearn_logic._formatting.numbers import format_percent
from sklearn_logic._formatting.observations import format_observations, format_row_count
from sklearn_logic._model.conditions import Condition
from sklearn_logic._model.decision import Decision
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._wrappers.unwrap import UnwrappedModel

# The columns of a data frame, by name.
type FrameColumns = dict[str, np.ndarray | list]

INDICATOR_NOTE = "A condition in square brackets counts as 1 or 0."
MIN_DIGITS = 6


class DisplayRow(NamedTuple):
    """One row of an export: a branch of a tree, a rule, or a rule set's default.

    Attributes
    ----------
    item_idx : int
        The node that the branch leads to, the index of the rule, or the class index
        of the default.
    depth : int
        The number of splits from the root; 1 in a rule set.
    condition_text : str
        The condition of the branch, or the predicate of the rule.
    prediction_text : str or None
        The formatted prediction; None if the branch has child rows.
    n_samples : int
        The number of training samples covered.
    support : float
        The fraction of the training weight covered.
    path : tuple of Condition
        The merged conditions from the root to the branch.
    missing_note : str
        The fraction of a missing value that takes the branch, as a suffix of
        ``condition_text``. Empty unless ``missing="distribute"``.
    is_default : bool
        Whether the row is an intercept, or the prediction where no rule fires.
    """

    item_idx: int
    depth: int
    condition_text: str
    prediction_text: str | None
    n_samples: int
    support: float
    path: tuple[Condition, ...] = ()
    missing_note: str = ""
    is_default: bool = False

    @property
    def edge_text(self) -> str:
        """The condition, followed by the note on missing values."""
        return self.condition_text + self.missing_note

    @property
    def support_text(self) -> str:
        """The sample count and the support, such as "2 rows, 67% of all"."""
        return (
            f"{format_row_count(self.n_samples)}, {format_percent(self.support)} of all"
        )


class RuleStats(NamedTuple):
    """The prediction and training statistics of a leaf or rule; NaN if not applicable.

    Attributes
    ----------
    prediction : object
        The class or value; a tuple if there are several outputs.
    class_indices : tuple of int
        The predicted class of each output; empty in regression.
    p, n, P : float
        The covered weight of the predicted class and of the other classes, and the
        total weight of the predicted class.
    vote : float
        The contribution to the score of the predicted class.
    validation_error : float
        The error rate or mean loss on the covered validation samples.
    """

    prediction: object
    class_indices: tuple[int, ...] = ()
    p: float = np.nan
    n: float = np.nan
    P: float = np.nan
    vote: float = np.nan
    validation_error: float = np.nan


class ModelView(ABC):
    """A fitted model as a sequence of `DisplayRow`.

    Parameters
    ----------
    unwrapped : UnwrappedModel
        The model.
    explicit : bool
        Whether each condition states the route of missing and unseen values. In the
        short form, a note does.

    Attributes
    ----------
    estimator, steps, schema
        See `UnwrappedModel`.
    classes : list of ndarray
        The classes of each output; empty for a regressor.
    id_column : str
        The name of ``DisplayRow.item_idx`` in tables.
    decision : Decision
        How a classifier chooses a class.
    """

    id_column: ClassVar[str]
    decision: Decision

    def __init__(self, unwrapped: UnwrappedModel, explicit: bool) -> None:
        self.estimator, self.steps = unwrapped.estimator, unwrapped.steps
        self.schema, self.explicit = unwrapped.schema, explicit
        self.is_folded = unwrapped.is_folded
        self.classes = self.estimator._list_classes()
        self.n_outputs: int = getattr(self.estimator, "n_outputs_", 1)
        self.encode_samples = unwrapped.encode_samples

    @cached_property
    def class_names(self) -> list[list[str]]:
        """The formatted classes of each output."""
        return [list(map(format_label, classes)) for classes in self.classes]

    @property
    @abstractmethod
    def is_weighted(self) -> bool:
        """Whether the support of some row differs from its fraction of the samples."""

    @property
    @abstractmethod
    def used_features(self) -> list[int]:
        """The sorted indices of the features that the model reads."""

    @abstractmethod
    def iter_rows(self, max_depth: int | None = None) -> Iterator[DisplayRow]:
        """Yield the branches in depth-first order, or the rules and their defaults."""

    @abstractmethod
    def format_rule(self, row: DisplayRow) -> str:
        """Format all the conditions that lead to ``row``."""

    @abstractmethod
    def format_row(self, row: DisplayRow) -> str:
        """Format ``row`` as one unwrapped line of `export_text`."""

    @abstractmethod
    def compute_stats(self, row: DisplayRow) -> RuleStats:
        """Return the training statistics of a row that has a prediction."""

    @abstractmethod
    def make_root_row(self) -> DisplayRow:
        """Return a row of depth 0, for all training samples."""

    @abstractmethod
    def get_observed_stats(self, rows: list[DisplayRow]) -> TargetStats:
        """Return the statistics of each row's training samples, and last of all."""

    def format_observed(self, row: DisplayRow) -> str:
        """Format a row's training samples, such as "42 rows: bad=27, good=15"."""
        stats = self.get_observed_stats([row])
        return format_observations(
            row.n_samples,
            stats.weight[0],
            stats.mean[0],
            self.class_names,
            self._n_digits,
        )

    @property
    def _n_digits(self) -> int:
        """The significant digits of a predicted or observed value."""
        return MIN_DIGITS

    @abstractmethod
    def predict_values(self, X: Matrix) -> np.ndarray:
        """Return probabilities or predictions, of shape (n_samples, n_values)."""

    @abstractmethod
    def compute_coverage(self, rows: list[DisplayRow], X: Matrix) -> sparse.csr_array:
        """Return the covered fraction of each sample, of shape (n_rows, n_samples)."""

    @abstractmethod
    def explain_samples(self, X: Matrix) -> FrameColumns:
        """Return the columns of `explain`."""

    def list_rows(self, max_depth: int | None) -> list[DisplayRow]:
        """Validate a user's ``max_depth``, and list the rows down to it."""
        if max_depth is not None and not (
            isinstance(max_depth, Integral) and max_depth > 0
        ):
            raise ValueError(
                f"max_depth must be None or at least 1, not {max_depth!r}."
            )
        return list(self.iter_rows(max_depth))

    def list_terminal_rows(self) -> list[DisplayRow]:
        """List the rows that have a prediction."""
        return [row for row in self.iter_rows() if row.prediction_text is not None]

    def list_notes(self, max_depth: int | None = None) -> list[str]:
        """List the footnotes that a reader needs for the rows down to ``max_depth``."""
        columns = (self.schema.columns[index] for index in self.used_features)
        notes = [
            f"An unknown level of {format_label(column.name)} counts as missing."
            for column in columns
            if column.kind is ColumnType.ORDERED
        ]
        if not self.decision.is_most_probable:
            notes.append(format_decision(self.decision, self.class_names[0]))
        if self.steps:
            step_name = type(self.steps[-1]).__name__
            notes.append(
                f"The features are the output of {step_name}, not the raw columns."
            )
        if self.explicit and self.is_weighted:
            notes.append("Rows are counted, but percentages are of their weight.")
        if (
            not self.explicit
            and getattr(self.estimator, "class_weight", None) is not None
        ):
            notes.append("The predictions include class weights; the counts do not.")
        return notes

    def decode_predictions(self, values: np.ndarray) -> FrameColumns:
        """Return the "prediction" column and, for one class output, "probability".

        ``values`` has a row for each sample, with the class probabilities or the
        predicted value of each output in turn.
        """
        if not self.classes:
            return {"prediction": _zip_outputs(list(values.T))}
        output_offsets = np.cumsum(list(map(len, self.classes)))[:-1]
        class_indices = list(
            map(self.decision.select_class, np.split(values, output_offsets, 1))
        )
        labels = list(map(np.take, self.classes, class_indices, strict=True))
        columns = {"prediction": _zip_outputs(labels)}
        if len(self.classes) == 1:
            columns["probability"] = values[np.arange(len(values)), class_indices[0]]
        return columns


def list_parent_nodes(rows: list[DisplayRow]) -> list[int]:
    """Return the parent of each row, numbering the root 0 and the rows from 1."""
    parents, ancestors = [], [0]
    for node_idx, row in enumerate(rows, 1):
        parents.append(ancestors[row.depth - 1])
        ancestors[row.depth :] = [node_idx]
    return parents


def _zip_outputs(outputs: list[np.ndarray]) -> np.ndarray | list:
    """Return the only output, or else a tuple of the outputs for each sample."""
    if len(outputs) == 1:
        return outputs[0]
    return list(zip(*(output.tolist() for output in outputs), strict=True))
