"""Score the predicates for one class, given the rules so far."""

from collections.abc import Iterable
from typing import NamedTuple, overload

import numpy as np

from sklearn_logic._model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
)
from sklearn_logic._model.features import DerivedFeature
from sklearn_logic._rule_fitting.coverage import Coverage
from sklearn_logic._rule_fitting.histograms.features import BinnedFeatures
from sklearn_logic._rule_fitting.histograms.scan import (
    CONDITION_DTYPE,
    ConditionRules,
    compute_subset_nats,
    find_conditions,
)
from sklearn_logic._utils.bitset import sum_pairs, sum_pairs_inline
from sklearn_logic._utils.jit import kernel, unsigned
from sklearn_logic.criteria._rule_metrics import (
    RuleMetric,
    RuleQualityKernel,
    score_coverages,
)
from sklearn_logic.rules._predicates import Predicate

# A condition's selection penalty per nat in the number of its alternatives.
_THRESHOLD_PENALTY, _SUBSET_PENALTY = 0.5, 1.0

# The other conditions of a rule, its min_satisfied, and one condition.
type ConditionInContext = tuple[tuple[Condition, ...], int, Condition]


class Candidate(NamedTuple):
    """A predicate as scored by one objective.

    Attributes
    ----------
    penalized_score : float
        ``score`` after the selection and length penalties. Searches maximize it.
    predicate : Predicate
        The body of the rule.
    bitset : ndarray of shape (n_words,)
        The covered samples.
    score : float
        The value of the metric; -inf if the predicate is too long or does not favor
        the class.
    n_conditions : int
        The length of the predicate.
    coverage_key : bytes
        Equal for candidates that cover the same samples of positive weight.
    """

    penalized_score: float
    predicate: Predicate
    bitset: np.ndarray
    score: float
    n_conditions: int
    coverage_key: bytes


class ScoringParams(NamedTuple):
    """The metric and its penalties.

    Attributes
    ----------
    metric : RuleMetric
        The quality measure.
    length_penalty_exponent : float
        A rule's score is divided by its number of conditions to this power.
    nat : float
        The score of one nat, if the metric is the Newton gain. Otherwise it is 0, and
        there are no selection penalties.
    max_conditions : int
        The maximum number of conditions in a rule.
    monotonic_cst : ndarray of shape (n_features,)
        The direction in which the score of label 1 must change with each feature, or 0.
    l1_penalty : float
        The penalty in nats on the weight of a rule, while it is searched for.
    """

    metric: RuleMetric
    length_penalty_exponent: float
    nat: float
    max_conditions: int
    monotonic_cst: np.ndarray
    l1_penalty: float = 1.0

    @overload
    def apply_length_penalty(self, score: float, n_conditions: int) -> float: ...
    @overload
    def apply_length_penalty(
        self, score: np.ndarray, n_conditions: int | np.ndarray
    ) -> np.ndarray: ...
    def apply_length_penalty(
        self, score: float | np.ndarray, n_conditions: int | np.ndarray
    ) -> float | np.ndarray:
        """Divide positive scores by the length factor, and multiply negative ones."""
        factor = n_conditions**self.length_penalty_exponent
        if type(score) is float:  # The builtin is several times faster on scalars.
            return min(score / factor, score * factor)
        return np.minimum(score / factor, score * factor)


class FoundConditions(NamedTuple):
    """The records of `find_conditions`, and its mask over all bins."""

    records: np.ndarray
    is_included: np.ndarray


class RuleObjective:
    """Scores predicates for one label against the rest, on weighted samples.

    Parameters
    ----------
    coverage, binned : Coverage and BinnedFeatures
        The samples, and the bins of those for training.
    label : int
        The label of the rules.
    is_positive : ndarray of shape (n_samples,), dtype=bool
        The samples that a rule should cover.
    sample_stats : ndarray of shape (n_samples, 2)
        Each sample's term in the *weight* and the *total* of a `RuleQualityKernel`.
        For the Newton gain they are its hessian and its negative gradient; for other
        metrics, its weight and its weight if it is positive.
    scoring : ScoringParams
        The metric and its penalties.
    seed : int, default=0
        Varies the rows that a search draws from a large dataset.

    Attributes
    ----------
    active_bitset : ndarray of shape (n_words,)
        The samples of positive weight.
    optimized_conditions : set of ConditionInContext
        Each condition that is known to be the best on its feature, with the rest of
        its rule. Its threshold needs no adjustment.
    family_cache : dict
        Objects that a rule family derives from this objective, by type.
    """

    def __init__(
        self,
        coverage: Coverage,
        binned: BinnedFeatures,
        label: int,
        is_positive: np.ndarray,
        sample_stats: np.ndarray,
        scoring: ScoringParams,
        seed: int = 0,
    ) -> None:
        self.coverage, self.binned, self.label, self.seed = (
            coverage,
            binned,
            label,
            seed,
        )
        self.is_positive, self.scoring = is_positive, scoring
        self.sample_stats, self.pairs = sample_stats, sample_stats.view(complex)[:, 0]
        self.active_bitset = np.empty_like(coverage.all_samples_bitset)
        total, self._positive_total = _summarize_pairs(
            self.pairs, is_positive, self.active_bitset
        )
        self.optimized_conditions: set[ConditionInContext] = set()
        self.family_cache: dict[type, object] = {}
        self.quality = RuleQualityKernel(
            int(scoring.metric),
            total.real,
            total.imag,
            scoring.l1_penalty * scoring.nat,
        )
        self.condition_rules = ConditionRules(
            scoring.monotonic_cst if label else -scoring.monotonic_cst,
            scoring.nat * _THRESHOLD_PENALTY * binned.threshold_nats,
            scoring.nat * _SUBSET_PENALTY,
        )
        self._candidates: dict[Predicate, Candidate] = {}

    @property
    def is_converged(self) -> bool:
        """Whether even a rule that covers exactly the positives has no finite score."""
        total = self._positive_total
        return (
            self.quality.dataset_weight <= 0
            or abs(self.score_sums(np.array([total.real]), np.array([total.imag]))[0])
            == np.inf
        )

    def is_allowed(self, condition: Condition) -> bool:
        """Tell whether ``monotonic_cst`` allows a condition."""
        direction = self.condition_rules.directions[condition.feature_idx]
        if (
            not direction
            or not isinstance(condition, IntervalCondition)
            or condition.is_empty
        ):
            return True
        return condition.high == np.inf if direction > 0 else condition.low == -np.inf

    def sum_stats(self, bitset: np.ndarray) -> tuple[float, float]:
        """Return the sums of ``sample_stats`` over the active samples in ``bitset``."""
        return sum_pairs(bitset, self.active_bitset, self.sample_stats)

    def score_bitset(self, bitset: np.ndarray) -> float:
        """Return the unpenalized score of a rule that covers ``bitset``."""
        return _score_bitset(
            bitset, self.active_bitset, self.sample_stats, *self.quality[:4]
        )

    def score_sums(self, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Return the unpenalized score of each pair of summed statistics."""
        scores = np.empty(len(weights))
        score_coverages(self.quality, weights, totals, scores)
        return scores

    def compute_balanced_weights(self) -> np.ndarray:
        """Return sample weights that sum equally over positives and negatives."""
        weight, total = self.sample_stats.T
        mean = self.quality.dataset_total / self.quality.dataset_weight
        return np.abs(total - weight * mean)

    def sum_selection_penalties(
        self, conditions: Iterable[Condition | DerivedFeature]
    ) -> float:
        """Return the selection penalty of a rule with these conditions."""
        rules, n_values, total = self.condition_rules, self.binned.layout.n_values, 0.0
        for condition in conditions:
            if isinstance(condition, DerivedFeature) and condition.condition:
                condition = condition.condition
            if isinstance(condition, CategoryCondition):
                n_listed = len(condition.categories) + (
                    condition.missing > condition.negated
                )
                total += rules.subset_penalty * compute_subset_nats(
                    n_values.item(condition.feature_idx), n_listed
                )
            else:
                total += rules.threshold_penalties.item(condition.feature_idx)
        return float(total)

    def score_predicate(self, predicate: Predicate) -> Candidate:
        """Return the predicate with its coverage and scores. Cached."""
        candidate = self._candidates.get(predicate)
        if candidate is None:
            bitset = self.coverage.compute_coverage(predicate)
            n_conditions = len(predicate.conditions)
            is_too_long = n_conditions > self.scoring.max_conditions
            score = -np.inf if is_too_long else self.score_bitset(bitset)
            penalized_score = self.scoring.apply_length_penalty(
                score - self.sum_selection_penalties(predicate.conditions), n_conditions
            )
            # Round to 10 digits, so that ties do not depend on the order of summation.
            penalized_score = float(f"{penalized_score:.9e}")
            coverage_key = (bitset & self.active_bitset).tobytes()
            candidate = self._candidates[predicate] = Candidate(
                penalized_score, predicate, bitset, score, n_conditions, coverage_key
            )
        return candidate

    def rank_predicates(
        self, predicates: Iterable[Predicate | None]
    ) -> list[Candidate]:
        """Score the predicates other than None, and apply `rank_candidates`."""
        return rank_candidates(
            [
                self.score_predicate(predicate)
                for predicate in predicates
                if predicate is not None
            ]
        )

    def find_best_conditions(
        self,
        subset: np.ndarray,
        feature_indices: np.ndarray,
        base_stats: tuple[float, float] = (0.0, 0.0),
    ) -> FoundConditions:
        """Find the best condition on each feature, for a bitset of active samples.

        ``base_stats`` are the summed statistics of other samples, which count as
        covered.
        """
        layout, n_bins = self.binned.layout, len(self.binned.layout.values)
        found = FoundConditions(
            np.zeros(len(feature_indices), CONDITION_DTYPE), np.empty(n_bins, bool)
        )
        find_conditions(
            layout,
            self.binned.bins,
            self.condition_rules,
            self.quality._replace(base_weight=base_stats[0], base_total=base_stats[1]),
            self.pairs,
            subset,
            feature_indices,
            np.zeros(n_bins, complex),
            np.empty(n_bins, np.int64),
            found.is_included,
            found.records,
        )
        return found

    def make_condition(self, found: FoundConditions, idx: int) -> Condition:
        """Convert one result of `find_best_conditions`."""
        record = found.records[idx]
        mask = found.is_included[self.binned.get_bin_range(record["feature_idx"])]
        return self.binned.make_condition(record, mask)


def rank_candidates(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sort by descending penalized score and then by length, and deduplicate.

    Only the first candidate with each coverage is kept, and none with a score of -inf.
    """
    best_by_coverage: dict[bytes, Candidate] = {}
    for candidate in sorted(candidates, key=_get_sort_key):
        if candidate.penalized_score > -np.inf:
            best_by_coverage.setdefault(candidate.coverage_key, candidate)
    return list(best_by_coverage.values())


def _get_sort_key(candidate: Candidate) -> tuple[float, int]:
    return -candidate.penalized_score, candidate.n_conditions


@kernel
def _summarize_pairs(
    pairs: np.ndarray, is_positive: np.ndarray, active_bitset: np.ndarray
) -> tuple[complex, complex]:
    """Set the bits of the samples with a weight; sum all pairs, and the positives'."""
    total, positive_total = 0j, 0j
    for word_idx in range(len(active_bitset)):
        word, start = np.uint64(0), 64 * word_idx
        for bit in range(min(64, len(pairs) - start)):
            pair, factor = (
                pairs[unsigned(start + bit)],
                is_positive[unsigned(start + bit)],
            )
            word |= np.uint64(pair.real > 0) << np.uint64(bit)
            total += pair
            positive_total += complex(pair.real * factor, pair.imag * factor)
        active_bitset[word_idx] = word
    return total, positive_total


@kernel
def _score_bitset(
    bitset: np.ndarray,
    active_bitset: np.ndarray,
    sample_stats: np.ndarray,
    metric: int,
    dataset_weight: float,
    dataset_total: float,
    l1_penalty: float,
) -> float:
    """Score the samples in both bitsets; ``sample_stats`` is (n_samples, 2).

    The fields of the kernel are separate arguments, because Numba dispatches slowly
    on a named tuple.
    """
    weight, total = sum_pairs_inline(bitset, active_bitset, sample_stats)
    quality = RuleQualityKernel(
        metric, dataset_weight, dataset_total, l1_penalty, 0.0, 0.0
    )
    return quality.score_coverage(weight, total)
