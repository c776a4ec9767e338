"""The fitted rules, and the rule set that combines them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from sklearn_logic._data.matrix import Matrix, get_feature_values
from sklearn_logic._model.conditions import Condition
from sklearn_logic._model.decision import Decision
from sklearn_logic._model.features import DerivedFeature
from sklearn_logic._model.target_stats import TargetStats
from sklearn_logic._utils.arrays import make_read_only
from sklearn_logic.rules._predicates import Predicate
from sklearn_logic.rules._voting import VOTINGS, Voting


@dataclass(frozen=True)
class Rule:
    """One fitted rule.

    Attributes
    ----------
    predicate : AtLeast, Halfplane, Ball or LinearTerm
        The predicate that decides whether the rule fires on a sample.
    label : int
        The class of the rule, as an index into ``classes_``. In a regressor, all
        samples count as class 0.
    votes : tuple of float
        For each class, the rule's contribution to the class score or, in a decision
        list, the class probability.
    n_rows : int
        The number of training samples covered. In a decision list, this excludes
        the samples that an earlier rule covers.
    p, n, P, N : float
        ``p`` and ``n`` are the covered weight of the rule's class and of the other
        classes; ``P`` and ``N`` are their total weights.
    control_risk : float or None
        The error rate on the covered validation samples; None if there are none.
    """

    predicate: Predicate
    label: int
    votes: tuple[float, ...]
    n_rows: int
    p: float
    n: float
    P: float
    N: float
    control_risk: float | None = None

    @property
    def n_conditions(self) -> int:
        """The number of conditions or features. A two-sided interval counts as two."""
        return len(self.predicate.conditions)

    @property
    def weight(self) -> float:
        """The vote for the rule's class, or its signed weight in a regressor."""
        return self.votes[self.label]

    @property
    def precision(self) -> float:
        """The fraction of the covered training weight that has the rule's class."""
        return self.p / (self.p + self.n or np.nan)

    @property
    def recall(self) -> float:
        """The fraction of the training weight of the rule's class that is covered."""
        return self.p / (self.P or np.nan)


@dataclass(frozen=True)
class RuleSet:
    """Fitted rules and their voting scheme.

    Attributes
    ----------
    rules : tuple of Rule
        The rules, in order.
    voting : {"weighted", "simple", "list", "sum"}
        The name of the voting scheme.
    default : tuple of float
        The intercept of each class under weighted voting; otherwise the class
        probabilities of a sample on which no rule fires.
    class_weights, uncovered_class_weights : tuple of float
        The weight of each class in all training samples, and in those that no rule
        covers.
    n_samples, n_uncovered : int
        The number of training samples, and of those that no rule covers.
    observed : TargetStats
        The training samples that each rule covers, then those that none covers, and
        then all.
    decision : Decision
        How a class is chosen from the probabilities.
    """

    rules: tuple[Rule, ...]
    voting: str
    default: tuple[float, ...]
    class_weights: tuple[float, ...]
    uncovered_class_weights: tuple[float, ...]
    n_samples: int
    n_uncovered: int
    observed: TargetStats = field(compare=False)
    decision: Decision = Decision()

    @property
    def voting_scheme(self) -> Voting:
        """The semantics of ``voting``."""
        return VOTINGS[self.voting]

    @cached_property
    def votes(self) -> np.ndarray:
        """The votes of all rules, of shape (n_rules, n_classes)."""
        votes = np.reshape([rule.votes for rule in self.rules], (-1, len(self.default)))
        return make_read_only(votes)

    def list_conditions(self) -> list[Condition]:
        """List the conditions of all rules, also those of indicator features."""
        parts = [*rule.predicate.conditions for rule in self.rules]
        conditions = (
            part.condition if isinstance(part, DerivedFeature) else part
            for part in parts
        )
        return list(filter(None, conditions))

    def list_features(self) -> list[int]:
        """List the features that the rules read, in ascending order."""
        return sorted(
            {
                part.feature_idx
                for rule in self.rules
                for part in rule.predicate.conditions
            }
        )

    def iter_rule_masks(self, matrix: Matrix) -> Iterator[np.ndarray]:
        """Yield, for each rule, where it fires; for a linear term, its values."""
        read_feature = cache(
            partial(get_feature_values, matrix, sample_indices=slice(None))
        )
        return (rule.predicate.evaluate(read_feature) for rule in self.rules)

    def iter_group_masks(self, matrix: Matrix) -> Iterator[np.ndarray]:
        """Yield the masks of the samples in the groups of ``observed``."""
        is_uncovered = np.ones(matrix.n_samples, bool)
        for mask in self.iter_rule_masks(matrix):
            if mask.dtype != bool:  # A linear term applies to all samples.
                mask = np.ones(matrix.n_samples, bool)
            yield mask & is_uncovered if self.voting_scheme.is_ordered else mask
            is_uncovered &= ~mask
        yield is_uncovered
        yield np.ones(matrix.n_samples, bool)

    def predict_values(self, matrix: Matrix) -> np.ndarray:
        """Return probabilities or predictions, of shape (n_samples, n_values)."""
        return self.voting_scheme.predict(
            self.votes,
            np.array(self.default),
            self.iter_rule_masks(matrix),
            matrix.n_samples,
        )
