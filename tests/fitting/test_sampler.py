"""The sampler, by simulation-based calibration (Talts et al. 2018) and against dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from causal_dag.fitting import noise, returns_prior, unit_effects
from causal_dag.fitting.baseline import SLAB, WIDE, Baseline
from causal_dag.fitting.convergence import r_hat_and_ess
from causal_dag.fitting.equation import Equation
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.marginal import Marginal
from causal_dag.fitting.response import SCORES, Response
from causal_dag.fitting.sampler import SHAPE_CORRELATION, sample
from causal_dag.graph.details import NodeDetails

PERIODS = 24
CURVES = 2


def small_equation(units, rng):
    """The first unit lacks a period."""
    unit, period = np.delete(np.indices((units, PERIODS)).reshape(2, -1), 9, axis=1)
    grid = Grid(unit, period, weeks_per_period=1.0)
    size = np.linspace(1, 1.5, units)
    responses = [
        Response.of(NodeDetails(), 3, rng.gamma(1, size=len(unit)), grid, size) for _ in range(CURVES)
    ]
    time = np.arange(PERIODS)
    control = rng.normal(size=(1, units, PERIODS))
    by_unit = np.concatenate([np.ones_like(control), control])
    baseline = Baseline(
        shared=np.array([time >= 0, time >= 8, time >= 16], float),
        controls=control,
        group=np.array([WIDE, 0, 0, WIDE]),
        scales=np.array([0.05]),
        wide_variances=np.ones(4),
        by_unit=by_unit if units > 1 else by_unit[:0],
    )
    none = np.zeros(CURVES, bool)
    prior = returns_prior.ReturnsPrior(~none, none, np.zeros(CURVES), np.ones(CURVES))
    # Calibration needs chains that have mixed. With effects near the size of the noise, short ones do.
    effects = np.full(CURVES, 0.06 * len(unit))
    return Equation(
        np.zeros(grid.shape), grid.observed, size, 1.0, responses, effects, prior, baseline, size[None]
    )


def from_the_prior(equation, count, rng):
    """Outcomes, and the parameters behind them. Each prior is drawn as its module's docstring states it."""
    units = len(equation.size)

    def one_of(values, log_weights, shape):
        weights = np.exp(log_weights)
        return rng.choice(values, shape, p=weights / weights.sum())

    common = np.sqrt(SHAPE_CORRELATION) * rng.normal(size=(count, 1, SCORES))
    scores = common + np.sqrt(1 - SHAPE_CORRELATION) * rng.normal(size=(count, CURVES, SCORES))
    pool = rng.normal(size=(count, 2))
    location = returns_prior.LOCATION_SD * pool[:, :1]
    spread = returns_prior.USUAL_SPREAD * np.exp(returns_prior.LOG_SPREAD_SD * pool[:, 1:])
    z = rng.normal(size=(count, CURVES))
    kind = rng.random((count, CURVES))
    coefficients = np.exp(location) * np.select(
        [kind < returns_prior.CHANCE_OF_NONE, kind > 1 - returns_prior.CHANCE_OF_HARM],
        [returns_prior.NEXT_TO_NOTHING * z, -np.exp(z)],
        np.exp(spread * z),
    )
    scales = np.array(
        [unit_effects.LEVEL_SCALE, unit_effects.SLOPE_SCALE, *[unit_effects.RETURN_SCALE] * CURVES]
    )
    sds = [one_of(unit_effects.SDS, each, (count, 1)) for each in unit_effects.sd_log_prior(scales)]
    levels, slopes, *departures = (sd * rng.normal(size=(count, units)) * (units > 1) for sd in sds)

    unbounded = (0.05 * rng.standard_cauchy((count, 1)) * rng.standard_cauchy((count, 2))) ** 2
    linear = rng.normal(size=(count, 4))
    linear[:, 1:3] *= np.sqrt(unbounded / (1 + unbounded / SLAB))
    outcome = (
        equation.baseline.values(linear) + levels[..., None] + slopes[..., None] * equation.baseline.controls
    )
    effects = np.empty((count, CURVES, units))
    for curve in range(CURVES):
        columns, per_response = equation.curve(curve, scores[:, curve])
        by_unit = coefficients[:, curve, None] * (1 + departures[curve])
        outcome += by_unit[..., None] * columns
        effects[:, curve] = by_unit * per_response[:, None]

    rho = one_of(noise.RHOS, noise.RHO_LOG_PRIOR, (count, 1))
    df = rng.choice(noise.DFS, (count, 1), p=noise.DF_PRIOR)
    sd = np.sqrt(noise.VARIANCE_DF * noise.VARIANCE_SCALE / rng.chisquare(noise.VARIANCE_DF, (count, units)))
    error = np.zeros((count, units))
    for period in range(PERIODS):
        shock = sd * rng.standard_t(df, (count, units))
        follows = equation.observed[:, period - 1] & (period > 0)
        error = np.where(follows, rho * error + shock, shock / np.sqrt(1 - rho**2))
        outcome[..., period] += error
    truth = {
        "coefficients": coefficients,
        "scores": scores[:, 0],
        "pool": pool,
        "effects": effects[:, 0],
        "slopes": linear[:, 3:] + slopes,
        "rho": rho,
    }
    return outcome, truth


@pytest.mark.parametrize("units", [1, 3])
def test_the_truth_has_a_uniform_rank_among_the_draws(units):
    rng = np.random.default_rng(7)
    count = 200
    equation = small_equation(units, rng)
    outcome, truth = from_the_prior(equation, count, rng)
    posterior = sample(replace(equation, outcome=outcome), count, warm_up=60, draws=200, rng=rng)
    drawn = {
        "coefficients": posterior.coefficients,
        "scores": posterior.scores[:, :, 0],
        "pool": posterior.pool,
        "effects": posterior.effects[:, :, 0],
        "slopes": posterior.slopes[:, :, 0],
        "rho": posterior.rho[..., None],
    }
    for name, draws in drawn.items():
        below = (draws < truth[name]).sum(axis=0)
        ties = (draws == truth[name]).sum(axis=0)
        ranks = (below + rng.random(below.shape) * (ties + 1)) / (len(draws) + 1)
        assert stats.kstest(ranks, "uniform", axis=0).pvalue.min() > 0.001, name
        assert 0.84 < np.mean(np.abs(ranks - 0.5) < 0.45) < 0.96, name
    # The prior itself would have uniform ranks too, so the draws must also follow the truth.
    assert (
        stats.spearmanr(np.median(drawn["coefficients"], 0).ravel(), truth["coefficients"].ravel())[0] > 0.6
    )


@pytest.mark.parametrize("units", [1, 3])
def test_integrating_the_baseline_out_equals_the_dense_inverse(units):
    rng = np.random.default_rng(0)
    equation = small_equation(units, rng)
    baseline = equation.baseline
    errors = noise.Noise(equation.observed, chains=1)
    errors.rho[:] = 0.6
    variances = rng.random((1, 4))
    unit_variances = rng.random((1, len(baseline.by_unit)))
    cells = rng.normal(size=(1, 3, units, PERIODS))

    unit, period = np.nonzero(equation.observed)
    run = np.cumsum(np.diff(unit * 100 + period, prepend=-9) != 1)
    covariance = (run[:, None] == run) * 0.1 / (1 - 0.6**2) * 0.6 ** np.abs(period[:, None] - period)
    shared = np.concatenate([baseline.shared[:, period], baseline.controls[:, unit, period]])
    own = baseline.by_unit[:, unit, period]
    covariance += shared.T * variances @ shared + (unit[:, None] == unit) * (own.T * unit_variances @ own)
    rows = cells[0][:, unit, period]
    found = Marginal(baseline, errors.precision(), variances, unit_variances).gram(cells)
    np.testing.assert_allclose(found[0], rows @ np.linalg.solve(covariance, rows.T), rtol=1e-8)


def test_the_effective_size_of_an_autoregression():
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(5000, 4))
    for step in range(1, len(draws)):
        draws[step] += 0.6 * draws[step - 1]
    r_hat, size = r_hat_and_ess(draws)
    assert r_hat < 1.005 and size == pytest.approx(draws.size * 0.4 / 1.6, rel=0.1)
    assert r_hat_and_ess(draws + np.array([0, 0, 0, 2]))[0] > 1.1
