"""Remove rules from a fitted rule model."""

from collections.abc import Iterable

from sklearn.base import BaseEstimator

from sklearn_logic._rule_fitting.pipeline import refit_rule_set
from sklearn_logic._utils.identifiers import check_ids
from sklearn_logic._utils.tolerance import RTOL
from sklearn_logic._utils.typing import ArrayLike, TableLike
from sklearn_logic._wrappers.unwrap import unwrap_model


def remove_rules(
    model: BaseEstimator,
    rule_ids: int | Iterable[int],
    X: TableLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
) -> BaseEstimator:
    """Remove rules, and fit the weights of the others again.

    Parameters
    ----------
    model : estimator
        A fitted rule model, or a wrapper that holds it. It is not modified.
    rule_ids : int or iterable of int
        Indices into ``rules_``.
    X, y : array-like
        Labeled samples, as for ``fit``. All counts and weights come from them.
    sample_weight : array-like of shape (n_samples,), default=None
        As for ``fit``.

    Returns
    -------
    estimator
        The fitted model with the other rules, in their order and numbered anew.

    Raises
    ------
    ValueError
        If there is no such rule, or if a later rule of a decision list then covers
        samples that take it below ``min_precision``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_logic import RuleInductionClassifier, remove_rules
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RuleInductionClassifier(max_rules=2).fit(X, y)
    >>> remove_rules(model, [0], X, y).n_rules_
    1
    """
    unwrapped = unwrap_model(model)
    estimator = unwrapped.estimator
    if not hasattr(estimator, "rule_set_"):
        raise ValueError(
            "remove_rules needs a rule model, but model is a "
            f"{type(estimator).__name__}. For a tree, use collapse_nodes."
        )
    old_rules = estimator.rule_set_.rules
    removed = set(check_ids(rule_ids, len(old_rules), "rule_ids", "rules"))
    kept_ids = [rule_id for rule_id in range(len(old_rules)) if rule_id not in removed]
    data = unwrapped.encode_labeled_samples(X, y, sample_weight).build_index()
    kept_rules = [old_rules[rule_id] for rule_id in kept_ids]
    rule_set = refit_rule_set(estimator.rule_set_, kept_rules, data)
    if rule_set.voting_scheme.is_ordered:
        min_precision = estimator.min_precision * (1 - RTOL)
        for rule_id, rule in zip(kept_ids, rule_set.rules, strict=True):
            if rule.precision < min_precision <= old_rules[rule_id].precision:
                raise ValueError(
                    f"The edit breaks min_precision={estimator.min_precision}: rule "
                    f"{rule_id} would have {rule.precision:.3f}. Remove it too."
                )
    return unwrapped.rewrap(estimator._copy_with_refit(data, rule_set_=rule_set))
