"""The rule regressor: its fitted values, its linear terms, and edits and wrappers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_logic import (
    RuleInductionRegressor,
    export_text,
    from_json,
    plot_rules,
    plot_tree,
    refit_values,
    remove_rules,
    to_json,
)

from _support.text_export_parser import evaluate_regression_rules


def make_frame(seed, n_samples=1500, noise=0.5):
    """Return a frame, and a line plus a ramp plus one conjunction."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0, 10, (n_samples, 4)).round(1), columns=list("abcd"))
    mean = 50 - 2 * X.a + 3 * X.b.clip(upper=4) + 8 * ((X.c > 5) & (X.d <= 3))
    return X, mean.to_numpy() + noise * rng.normal(size=n_samples)


@pytest.mark.parametrize("seed", range(3))
def test_fit_recovers_terms_and_rule(seed):
    model = RuleInductionRegressor().fit(*make_frame(seed))
    assert model.n_conditions_ <= 7
    assert model.score(*make_frame(9, noise=0)) > 0.995


def test_exact_target_prints_exact_weights():
    X = np.random.default_rng(0).integers(10, size=(200, 2))
    model = RuleInductionRegressor().fit(X, 7 - 2 * X[:, 0] + 30 * (X[:, 1] > 6))
    assert sorted(rule.weight for rule in model.rules_) == [-2, 30]
    assert model.intercept_ == 7


@pytest.mark.parametrize("linear_terms", [True, False])
def test_weights_are_close_to_least_squares(linear_terms):
    X, y = make_frame(0)
    model = RuleInductionRegressor(linear_terms=linear_terms, max_rules=6).fit(X, y)
    columns = model.transform(X)
    expected = LinearRegression().fit(columns, y).predict(columns)
    assert_allclose(model.predict(X), expected, atol=0.05)
    assert np.isin(columns, [0, 1]).all() != linear_terms


def test_linear_terms_do_not_extrapolate():
    X, y = make_frame(0)
    model = RuleInductionRegressor().fit(X, y)
    assert_array_equal(model.predict(X.assign(a=1e9)), model.predict(X.assign(a=10.0)))


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_fit_is_equivariant_in_target(scale, offset):
    X, y = make_frame(1)
    expected = RuleInductionRegressor().fit(X, y).predict(X)
    model = RuleInductionRegressor().fit(X, scale * y + offset)
    assert_allclose((model.predict(X) - offset) / scale, expected, atol=0.02)


def test_one_outlier_gets_no_rule_and_keeps_the_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    y = np.where(X[:, 0] > 0, 500.0, 100.0) + rng.normal(0, 50, 2000)
    y[0] = 100_000
    predictions = RuleInductionRegressor().fit(X, y).predict(X)
    assert np.ptp(predictions) == pytest.approx(400, rel=0.1)
    assert predictions.mean() == pytest.approx(y.mean(), rel=0.01)


def test_fit_raises_on_several_outputs():
    X, y = make_frame(0, 50)
    with pytest.raises(ValueError, match="y has 2 outputs"):
        RuleInductionRegressor().fit(X, np.column_stack([y, y]))


def test_edits_refit_the_weights():
    X, y = make_frame(0)
    model = RuleInductionRegressor().fit(X, y)
    assert_allclose(
        refit_values(model, X, 2 * y).predict(X), 2 * model.predict(X), atol=0.1
    )
    columns = model.transform(X)[:, 1:]
    expected = LinearRegression().fit(columns, y).score(columns, y)
    assert remove_rules(model, [0], X, y).score(X, y) == pytest.approx(
        expected, abs=0.01
    )


def test_rule_of_weight_zero_keeps_its_direction():
    X, y = make_frame(0)
    model = RuleInductionRegressor().fit(X, y)
    zeroed = from_json(to_json(refit_values(model, X, np.zeros(len(y)))))
    assert not any(rule.weight for rule in zeroed.rules_)
    assert_allclose(refit_values(zeroed, X, y).predict(X), model.predict(X), atol=0.05)


def test_exports_fold_imputer_scaler_and_affine_target():
    X, y = make_frame(0)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    pipeline = make_pipeline(
        SimpleImputer(), StandardScaler(), RuleInductionRegressor()
    )
    stack = TransformedTargetRegressor(pipeline, transformer=StandardScaler()).fit(X, y)
    text, X_test = export_text(stack, width=10**6), 1.2 * X - 1
    assert "a clipped to" in text
    assert_allclose(evaluate_regression_rules(text, X_test), stack.predict(X_test))
    assert_allclose(from_json(to_json(stack)).predict(X_test), stack.predict(X_test))


def test_export_raises_on_log_target():
    stack = TransformedTargetRegressor(
        RuleInductionRegressor(), func=np.log, inverse_func=np.exp
    )
    with pytest.raises(ValueError, match="not affine"):
        export_text(stack.fit(*make_frame(0, 200)))


@pytest.mark.parametrize("plot", [plot_rules, plot_tree])
def test_plots_show_linear_terms(plot):
    figure = plot(RuleInductionRegressor().fit(*make_frame(0, 300))).figure
    figure.draw_without_rendering()
    texts = figure.findobj(lambda artist: hasattr(artist, "get_text"))
    assert any("per unit" in " ".join(text.get_text().split()) for text in texts)
