"""The mixed model against the same equations solved densely, and against statsmodels' REML."""

import numpy as np
import pytest
from statsmodels.regression.mixed_linear_model import MixedLM

from causal_dag.numerics.fixed_effects import UnitEffects
from causal_dag.numerics.matrix import Matrix, given
from causal_dag.numerics.mixed_model import FREE, MixedModel, fit_mixed


def model_of(shared, shared_groups, own, own_groups, unit, weights=None):
    def matrix(columns):
        return Matrix([given("", each[None]) for each in columns], 1, len(unit), UnitEffects(unit))

    groups = np.array(shared_groups), np.array(own_groups)
    return MixedModel(matrix(shared), groups[0], matrix(own), groups[1], unit, weights)


def test_a_ragged_weighted_fit_solves_hendersons_equations():
    rng = np.random.default_rng(0)
    unit = np.repeat(np.arange(7), [9, 14, 9, 9, 20, 14, 5])
    a, b, c, d, noise = rng.standard_normal((5, len(unit)))
    y = 2 * a + c + rng.standard_normal(7)[unit] * d + unit + noise
    weights = rng.uniform(0.5, 2, len(unit))
    own = [np.ones(len(unit)), d]
    fitted = fit_mixed(model_of([a, b, c, y], [FREE, 0, 0], own, [FREE, 0], unit, weights[None]))
    of_shared = np.array([1.0, 0.5, 0])
    of_own = np.outer(rng.random(7), [0, 1])
    found = fitted.contrasts(of_shared[None, None], of_own[None, :, None])

    columns = np.array([a, b, c, *(each * (unit == k) for k in range(7) for each in own)]) * weights
    ridge = np.concatenate([fitted.shared_ridge[0], np.tile(fitted.own_ridge[0], 7)])
    inverse = np.linalg.inv(columns @ columns.T + np.diag(ridge))
    contrast = np.concatenate([of_shared, of_own.ravel()])
    hat = columns.T @ inverse @ columns
    assert found.value[0, 0] == pytest.approx(contrast @ inverse @ columns @ (weights * y))
    assert found.influence.weights[0, 0] == pytest.approx(contrast @ inverse @ columns)
    assert found.influence.residuals[0] == pytest.approx(weights * y - hat @ (weights * y))
    assert found.influence.leverage[0] == pytest.approx(hat.diagonal())
    assert fitted.residual_df[0] == pytest.approx(len(unit) - hat.trace())
    sampling = fitted.variance * (found.influence.weights**2).sum()
    posterior = fitted.variance * (contrast @ inverse @ contrast)
    assert sampling + found.shared_bias[0] + found.own_bias[0] == pytest.approx(posterior)


def test_with_many_units_the_variances_are_those_of_reml():
    rng = np.random.default_rng(1)
    unit = np.repeat(np.arange(150), 12)
    x, noise = rng.standard_normal((2, 150, 12))
    x = (x - x.mean(axis=1, keepdims=True)).ravel()  # Fixed and random levels then give the same slopes.
    y = (1 + 0.7 * rng.standard_normal(150))[unit] * x + rng.standard_normal(150)[unit] + noise.ravel()
    fitted = fit_mixed(model_of([x, y], [FREE], [np.ones(1800), x], [FREE, 0], unit))
    both = np.column_stack([np.ones(1800), x])
    expected = MixedLM(y, both, unit, exog_re=both).fit()
    assert fitted.variance[0] == pytest.approx(expected.scale, rel=0.01)
    assert fitted.variance[0] / fitted.own_ridge[0, 1] == pytest.approx(expected.cov_re[1, 1], rel=0.04)
    assert fitted.shared[0, 0] == pytest.approx(expected.fe_params[1], abs=0.002)
