"""The one Newton fit, against statsmodels and scikit-learn."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from causal_dag.learning.basis import with_intercept
from causal_dag.learning.glm import FAMILIES, LOGISTIC, POISSON, fit_glm, slope_ridge
from causal_dag.learning.high_cardinality.label_effects import fit_label_effects, tilt_to_balance
from causal_dag.learning.outcome import fit_families

THEIRS = {
    "linear": sm.families.Gaussian(),
    "logistic": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
}


def table(family, rows=400, seed=0):
    rng = np.random.default_rng(seed)
    basis = with_intercept(rng.normal(size=(3, rows)))
    index = np.array([-0.3, 0.8, -0.5, 0]) @ basis
    draws = {
        "linear": index + rng.normal(size=rows),
        "logistic": rng.binomial(1, expit(index)),
        "poisson": rng.poisson(np.exp(index)),
    }
    return basis, draws[family].astype(float)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("rows", [400, 60_000])
def test_weighted_fits_and_leverage_match_statsmodels(family, rows):
    basis, target = table(family, rows)
    weights = np.random.default_rng(1).uniform(0.2, 3, rows)
    fit = fit_glm(FAMILIES[family], basis[None], target[None], weights=weights)
    theirs = sm.GLM(target, basis.T, THEIRS[family], var_weights=weights).fit(tol=1e-12)
    assert fit.converged[0]
    assert fit.coefficients[0] == pytest.approx(theirs.params, abs=1e-8)
    leverage = theirs.get_hat_matrix_diag(observed=False)
    np.testing.assert_allclose(fit.information(basis[None]).leverage[0], leverage, rtol=1e-4)


def test_a_ridge_matches_scikit_learn():
    basis, target = table("logistic")
    fit = fit_glm(LOGISTIC, basis[None], target[None], ridge=slope_ridge(20.0, 4))
    theirs = LogisticRegression(C=1 / 20, solver="newton-cholesky", tol=1e-12).fit(basis[1:].T, target)
    assert fit.coefficients[0] == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_absorbed_intercepts_are_indicator_columns(family):
    basis, target = table(family)
    weights = np.random.default_rng(1).uniform(0.2, 3, 400)
    indicators = np.kron(np.eye(4), np.ones(100))
    fit = fit_glm(FAMILIES[family], basis[None, 1:], target[None], np.arange(0, 400, 100), weights=weights)
    columns = np.vstack([indicators, basis[1:]]).T
    theirs = sm.GLM(target, columns, THEIRS[family], var_weights=weights).fit(tol=1e-12)
    assert fit.mean[0] == pytest.approx(theirs.fittedvalues, abs=1e-8)


def test_a_group_that_never_varies_is_certain_and_not_separated():
    basis, target = table("logistic")
    target[:100] = 0
    fit = fit_glm(LOGISTIC, basis[None, 1:], target[None], np.array([0, 100]))
    assert fit.converged[0]
    assert fit.certain[0].tolist() == [True] * 100 + [False] * 300


@pytest.mark.parametrize("rows", [400, 200_000])
@pytest.mark.parametrize("is_base_label", [False, True])
def test_separation_is_reported_by_row_and_spoils_no_other_replication(rows, is_base_label):
    basis, target = table("logistic", rows)
    rare = np.arange(rows) < 7
    columns = with_intercept(np.vstack([basis[1:], rare != is_base_label]))
    target[:7] = np.arange(7) % 2
    fit = fit_glm(LOGISTIC, np.array([columns, columns]), np.array([np.where(rare, 1, target), target]))
    assert fit.converged.tolist() == [False, True]
    assert (fit.separated == [rare, np.zeros(rows)]).all()
    assert fit.mean[0, rare] == pytest.approx(1, abs=1e-6)


def test_a_redundant_column_gets_no_coefficient():
    basis, target = table("poisson")
    fit = fit_glm(POISSON, np.vstack([basis, basis[1] + basis[2]])[None], target[None])
    assert fit.converged[0]
    assert (fit.rank[0], fit.coefficients[0, -1]) == (4, 0)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_poisson_slopes_ignore_the_unit_of_an_amount(unit):
    basis, target = table("poisson")
    fit = fit_glm(POISSON, np.array([basis, basis]), np.array([target, unit * target]))
    assert fit.converged.all()
    assert fit.coefficients[1, 1:] == pytest.approx(fit.coefficients[0, 1:], abs=1e-8)


def test_a_batch_may_mix_families():
    names = ["poisson", "linear", "logistic", "linear"]
    bases, targets = map(np.array, zip(*(table(name, seed=n) for n, name in enumerate(names)), strict=True))
    fit = fit_families(np.array(names), bases, targets, np.ones(targets.shape))
    for name, basis, target, mean in zip(names, bases, targets, fit.mean, strict=True):
        assert mean == pytest.approx(sm.GLM(target, basis.T, THEIRS[name]).fit().fittedvalues, abs=1e-6)


def test_backfitted_label_effects_approach_the_fit_with_indicators():
    basis, target = table("logistic", 2000)
    codes = np.arange(2000) % 20
    index = fit_label_effects(basis, [codes], target == 1, shrunk=False)[0]
    theirs = sm.GLM(target, np.vstack([np.eye(20)[:, codes], basis[1:]]).T, THEIRS["logistic"]).fit()
    assert expit(index) == pytest.approx(theirs.fittedvalues, abs=1e-3)


@pytest.mark.parametrize("among_treated", [False, True])
def test_a_tilt_balances_the_means_or_says_that_it_cannot(among_treated):
    basis, target = table("logistic")
    treated = target == 1
    propensity = expit(tilt_to_balance(np.zeros(400), basis, treated, among_treated=among_treated))
    weights = (propensity if among_treated else 1) / np.where(treated, propensity, 1 - propensity)
    assert basis @ (weights * treated) == pytest.approx(basis @ (weights * ~treated), abs=1e-6)
    assert tilt_to_balance(np.zeros(400), basis, basis[1] > 0, among_treated=among_treated) is None
