"""Voting schemes, which combine the rules that fire into predictions.

The functions of this module share their arguments:

- ``votes``, of shape (n_rules, n_classes), holds ``Rule.votes`` of each rule;
- ``default``, of shape (n_classes,), is ``RuleSet.default``;
- ``rule_masks`` yields, for each rule, a Boolean mask of shape (n_samples,).

Probabilities have shape (n_samples, n_classes). A regressor has one "class".
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sklearn_logic._utils.jit import kernel
from sklearn_logic._utils.tolerance import SCORE_DECIMALS

type RuleMasks = Iterable[np.ndarray]


@dataclass(frozen=True)
class Voting:
    """The semantics of a value of ``voting``, or of a regressor's "sum".

    Attributes
    ----------
    predict : callable
        ``(votes, default, rule_masks, n_samples) -> predictions``.
    is_ordered : bool
        Whether only the first rule that fires applies. Its votes are then class
        probabilities; otherwise they contribute to class scores.
    has_intercept : bool
        Whether ``default`` is added to the class scores of every sample. Otherwise it
        holds the class probabilities of the samples on which no rule fires.
    """

    predict: Callable[[np.ndarray, np.ndarray, RuleMasks, int], np.ndarray]
    is_ordered: bool
    has_intercept: bool


def sum_votes(
    votes: np.ndarray, intercept: np.ndarray, rule_masks: RuleMasks, n_samples: int
) -> np.ndarray:
    """Return the class scores, of shape (n_classes, n_samples), added in rule order."""
    scores = np.repeat(intercept[:, None], n_samples, axis=1)
    for rule_votes, mask in zip(votes, rule_masks, strict=True):
        _add_rule_votes(rule_votes, mask, scores)
    return scores


@kernel
def _add_rule_votes(votes: np.ndarray, mask: np.ndarray, scores: np.ndarray) -> None:
    """Add ``votes`` (n_classes,) to ``scores`` (n_classes, n_samples), in place.

    The scores of samples outside ``mask`` (n_samples,) keep their values.
    """
    for class_idx in range(len(votes)):
        class_scores, vote = scores[class_idx], votes[class_idx]
        if vote == 0:
            continue
        for sample_idx in range(len(mask)):
            # Branch-free, so that the loop vectorizes.
            class_scores[sample_idx] += vote * mask[sample_idx]


def find_first_rule(rule_masks: RuleMasks, n_samples: int) -> np.ndarray:
    """Return the index of the first rule that fires on each sample, or -1."""
    rule_indices = np.full(n_samples, -1)
    for rule_idx, mask in enumerate(rule_masks):
        rule_indices[mask & (rule_indices < 0)] = rule_idx
    return rule_indices


def get_inverse_temperature(votes: np.ndarray) -> float:
    """Return the softmax scale of simple voting, which each rule stores as its vote."""
    return float(votes.max(initial=0))


def predict_proba_weighted(
    votes: np.ndarray, default: np.ndarray, rule_masks: RuleMasks, n_samples: int
) -> np.ndarray:
    """Apply the softmax to the intercept plus the votes of the rules that fire."""
    scores = sum_votes(votes, default, rule_masks, n_samples)
    # Rounded, so that equal sums tie whatever the order of their terms.
    return softmax(scores.round(SCORE_DECIMALS), axis=0).T


def predict_proba_simple(
    votes: np.ndarray, default: np.ndarray, rule_masks: RuleMasks, n_samples: int
) -> np.ndarray:
    """Apply the softmax to the scaled fraction of each class's rules that fire."""
    # Counted first and scaled once, so that equal fractions tie exactly.
    n_fired = sum_votes(np.sign(votes), np.zeros(len(default)), rule_masks, n_samples)
    n_class_rules = np.maximum(np.count_nonzero(votes, axis=0), 1)[:, None]
    scores = n_fired / n_class_rules * get_inverse_temperature(votes)
    return np.where(n_fired.any(axis=0), softmax(scores, axis=0), default[:, None]).T


def predict_proba_list(
    votes: np.ndarray, default: np.ndarray, rule_masks: RuleMasks, n_samples: int
) -> np.ndarray:
    """Return the probabilities of the first rule that fires, or else the default."""
    return np.vstack([votes, default])[find_first_rule(rule_masks, n_samples)]


def predict_sum(
    votes: np.ndarray, default: np.ndarray, rule_masks: RuleMasks, n_samples: int
) -> np.ndarray:
    """Add the weighted rules to the intercept. A linear term has values for a mask."""
    return sum_votes(votes, default, rule_masks, n_samples).T


VOTINGS = {
    "weighted": Voting(predict_proba_weighted, is_ordered=False, has_intercept=True),
    "simple": Voting(predict_proba_simple, is_ordered=False, has_intercept=False),
    "list": Voting(predict_proba_list, is_ordered=True, has_intercept=False),
    "sum": Voting(predict_sum, is_ordered=False, has_intercept=True),
}
