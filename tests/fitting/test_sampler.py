"""The sampler, by simulation-based calibration (Talts et al. 2018) and against dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, stats

from causal_dag.fitting import horseshoe, noise, returns_prior, shape_prior, unit_effects, varying_effects
from causal_dag.fitting.autoregression import Whitener, continued, predecessors
from causal_dag.fitting.baseline import WIDE, Baseline
from causal_dag.fitting.chains import Chains, State
from causal_dag.fitting.columns import CurveColumns
from causal_dag.fitting.convergence import r_hat_and_ess
from causal_dag.fitting.equation import Equation
from causal_dag.fitting.form import Form, Modifiers
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.marginal import Marginal, Products
from causal_dag.fitting.outcome_scale import LOG, OutcomeScale
from causal_dag.fitting.proposals import AdaptiveProposal, choose
from causal_dag.fitting.response import Response
from causal_dag.graph.details import NodeDetails

PERIODS = 24
CURVES = 2
MAX_LAG = 3
STEP_SCALE = 0.05


def small_equation(units, order, rng):
    """And its curves' exposures. The first unit lacks a period."""
    unit, period = np.delete(np.indices((units, PERIODS)).reshape(2, -1), 9, axis=1)
    grid = Grid(unit, period, weeks_per_period=1.0)
    size = np.linspace(1, 1.5, units)
    exposures = rng.gamma(1, size=(CURVES, units, PERIODS))
    responses = [Response("x", MAX_LAG, 0 * size, size, size) for _ in range(CURVES)]
    time = np.arange(PERIODS)
    baseline = Baseline(
        shared=np.array([time >= 0, time >= 8, time >= 16], float),
        controls=rng.normal(size=(1, units, PERIODS)),
        group=np.array([WIDE, 0, 0, WIDE]),
        scales=np.array([STEP_SCALE]),
    )
    # Calibration needs chains that have mixed. With effects near the size of the noise, short ones do.
    totals = np.full(CURVES, 0.06 * len(unit))
    moments = np.array([shape_prior.lag_moments(each, size, MAX_LAG) for each in exposures])
    modifiers = Modifiers(PERIODS, periods_per_year=12)
    equation = Equation(
        form=Form(OutcomeScale(size, 0.0, 1.0), tuple(responses), (), (), modifiers),
        grid=grid,
        outcome=np.zeros(grid.shape),
        has_box_cox=False,
        baseline=baseline,
        curves=CurveColumns.of(responses, exposures, np.ones((CURVES, units)), totals, size, grid.observed),
        variation=varying_effects.Variation.of(modifiers, exposures, grid.observed),
        shape_prior=shape_prior.ShapePrior.of(
            [shape_prior.StatedCurve(NodeDetails(), True, delay, MAX_LAG) for delay in (0, 1)], moments, 1.0
        ),
        returns_prior=returns_prior.ReturnsPrior.of([returns_prior.OwnPrior()] * CURVES, [True] * CURVES),
        noise_order=order,
    )
    return equation, exposures


def noise_covariance(rho, observed):
    """Of one unit's periods, for innovations of variance one, by the definition of a partial correlation."""
    correlations = np.array([1.0, rho[0]])
    for partial in np.pad(rho[1:], (0, len(observed) - len(rho) - 1)):
        weights = np.linalg.solve(linalg.toeplitz(correlations[:-1]), correlations[1:])
        following = weights @ correlations[:0:-1] + partial * (1 - weights @ correlations[1:])
        correlations = np.append(correlations, following)
    run = np.cumsum(~observed | ~np.roll(observed, 1))
    return (run[:, None] == run) * linalg.toeplitz(correlations) / np.prod(1 - rho**2)


def horseshoe_draws(count, rng):
    """Two steps with one shared factor. The slab enters by rejection."""
    drawn = STEP_SCALE * rng.standard_cauchy((4 * count, 1)) * rng.standard_cauchy((4 * count, 2))
    drawn *= rng.normal(size=drawn.shape)
    return drawn[rng.exponential(size=len(drawn)) > (drawn**2).sum(axis=1) / horseshoe.SLAB / 2][:count]


def from_the_prior(equation, exposures, count, rng):
    """Outcomes, and the parameters behind them. Each prior is drawn as its module's docstring states it."""
    size = equation.form.scale.size
    units = len(size)

    def one_of(values, log_weights, shape):
        weights = np.exp(log_weights)
        return rng.choice(values, shape, p=weights / weights.sum())

    common = np.sqrt(shape_prior.CORRELATION) * rng.normal(size=(count, 1, shape_prior.SCORES))
    scores = common + np.sqrt(1 - shape_prior.CORRELATION) * rng.normal(
        size=(count, CURVES, shape_prior.SCORES)
    )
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

    linear = rng.normal(size=(count, 4)) * np.sqrt([horseshoe.LEVEL_VARIANCE, 0, 0, horseshoe.WIDE_VARIANCE])
    linear[:, 1:3] = horseshoe_draws(count, rng)
    outcome = (
        equation.baseline.values(linear) + levels[..., None] + slopes[..., None] * equation.baseline.controls
    )
    effects = np.empty((count, CURVES, units))
    over_time = varying_effects.SLOPE_SCALE * rng.standard_t(varying_effects.SLOPE_DF, (count, CURVES, 3))
    time = np.arange(PERIODS)
    modifiers = stats.zscore([time, np.sin(np.pi * time / 6), np.cos(np.pi * time / 6)], axis=1)
    shapes = equation.shape_prior.shapes(scores[:, :, None])[0][..., 0]
    for curve, response in enumerate(equation.form.responses):
        responses = response(shapes[:, curve], exposures[curve])
        gains = responses - response(shapes[:, curve], 0 * exposures[curve])
        totals = (gains * size[:, None] * equation.grid.observed).sum(axis=(1, 2))
        shared = coefficients[:, curve] * equation.curves.totals[curve] / totals
        effects[:, curve] = shared[:, None] * (1 + departures[curve])
        weights = (exposures[curve] * equation.grid.observed).sum(axis=0)
        centred = modifiers - np.average(modifiers, 1, weights, keepdims=True)
        outcome += effects[:, curve, :, None] * responses * (1 + over_time[:, curve] @ centred)[:, None]

    lags = range(1, equation.noise_order + 1)
    rho = np.stack([one_of(noise.RHOS, stats.norm.logpdf(noise.RHOS, 0, 0.5 / j), count) for j in lags], 1)
    df = rng.choice(noise.DFS, (count, 1), p=noise.DF_PRIOR)
    sd = np.sqrt(noise.VARIANCE_DF * noise.VARIANCE_SCALE / rng.chisquare(noise.VARIANCE_DF, (count, units)))
    roots = np.linalg.cholesky([[noise_covariance(r, each) for each in equation.grid.observed] for r in rho])
    shocks = sd * rng.standard_t(df, (PERIODS, count, units))
    outcome += np.matvec(roots, np.moveaxis(shocks, 0, -1))
    truth = {
        "coefficients": coefficients,
        "scores": scores,
        "pool": pool,
        "effects": effects,
        "slopes": over_time,
        "baseline": linear,
        "rho": rho,
        "innovation_scale": sd,
    }
    return outcome * size[:, None], truth


@pytest.mark.slow
@pytest.mark.parametrize(("units", "order"), [(1, 1), (3, 1), (2, 3)])
def test_the_truth_has_a_uniform_rank_among_the_draws(units, order):
    rng = np.random.default_rng(8)
    count = 200
    equation, exposures = small_equation(units, order, rng)
    outcome, truth = from_the_prior(equation, exposures, count, rng)
    chains = Chains(replace(equation, outcome=outcome), count, rng)

    def sweep(step):
        # Each chain has a table of its own here, so no one tuned step would suit them all.
        chains._shape_proposal._steps[:] = step
        return chains.sweep()

    states = [sweep(step) for step in [2.0, 0.6, 0.2] * 130]
    drawn = State(*map(np.array, zip(*states[60:], strict=True)))
    for name, values in truth.items():
        draws = getattr(drawn, name)
        below = (draws < values).sum(axis=0)
        ties = (draws == values).sum(axis=0)
        ranks = (below + rng.random(below.shape) * (ties + 1)) / (len(draws) + 1)
        assert np.min(stats.kstest(ranks, "uniform", axis=0).pvalue) > 1e-4, name  # Of about 100 tests.
        # A finite chain covers too little: the shapes' 82% in 100 sweeps rises to 86% in these.
        assert 0.84 < np.mean(np.abs(ranks - 0.5) < 0.45) < 0.96, name
    # The prior itself would have uniform ranks too, so the draws must also follow the truth.
    assert stats.spearmanr(np.median(drawn.coefficients, 0).ravel(), truth["coefficients"].ravel())[0] > 0.6


@pytest.mark.parametrize("units", [1, 3])
@pytest.mark.parametrize("rho", [[0.6], [0.6, -0.3, 0.4, 0.2]])
def test_integrating_the_baseline_out_equals_the_dense_inverse(units, rho):
    rng = np.random.default_rng(0)
    equation, _ = small_equation(units, len(rho), rng)
    baseline = equation.baseline
    observed = equation.grid.observed
    whitener = Whitener.of(np.array([rho]), predecessors(observed, len(rho))).scaled(observed / np.sqrt(0.1))
    unit_sds = rng.random(baseline.by_unit.shape[1])
    cells = rng.normal(size=(3, units, PERIODS))
    blocks = [(slice(unit, unit + 2), [cells[:, unit : unit + 2]]) for unit in range(0, units, 2)]
    products = Products.of(blocks, baseline, whitener[0], unit_sds)

    unit, period = np.nonzero(observed)
    own = baseline.by_unit[unit, :, period] * unit_sds
    rest = 0.1 * linalg.block_diag(
        *(noise_covariance(np.array(rho), each)[each][:, each] for each in observed)
    )
    rest += (unit[:, None] == unit) * (own @ own.T)
    shared = np.concatenate([baseline.shared[:, period], baseline.controls[:, unit, period]])
    rows = cells[:, unit, period]
    combination = np.array([-0.5, 2.0, 1.0])
    gaps = []
    for variances in rng.random((2, 4)):
        covariance = rest + shared.T * variances @ shared
        marginal = Marginal(products, 1 / variances)
        np.testing.assert_allclose(marginal.gram(), rows @ np.linalg.solve(covariance, rows.T), rtol=1e-8)
        dense = stats.multivariate_normal(cov=covariance).logpdf(combination @ rows)
        gaps.append(marginal.log_evidence(combination) - dense)
    assert gaps[0] == pytest.approx(gaps[1])


def test_noise_goes_on_as_a_conditional_normal_would():
    rho = np.array([0.6, -0.3, 0.4])
    past = np.array([2.0, -1.0])  # Fewer periods than lags.
    is_known = np.arange(8)[None] < len(past)
    # The first draw has no innovation, and each of the others has a single one.
    innovations = np.eye(7, 8, 1)[:, None] * ~is_known
    known = np.tile(np.pad(past, (0, 6)), (7, 1, 1))
    mean, *others = continued(known, np.tile(rho, (7, 1)), innovations, is_known, ~is_known)[:, 0, 2:]
    covariance = noise_covariance(rho, np.ones(8, bool))
    weights = np.linalg.solve(covariance[:2, :2], covariance[:2, 2:])
    np.testing.assert_allclose(mean, past @ weights)
    root = others - mean
    np.testing.assert_allclose(root.T @ root, covariance[2:, 2:] - covariance[2:, :2] @ weights)


def test_adaptive_proposals_keep_the_target():
    rng = np.random.default_rng(0)
    target = stats.norm([1.0, -2.0], [0.5, 2.0])
    proposal = AdaptiveProposal(blocks=1, dimensions=2)
    proposal.fit(rng.normal(size=(50, 1, 2)) @ [[1, 0.5], [0, 0.5]])
    points = start = target.rvs((20_000, 1, 2), random_state=rng)
    for _ in range(10):
        drawn, log_weights = proposal.candidates(points, 4, rng)
        chosen = choose(log_weights + target.logpdf(drawn).sum(axis=-1), rng)
        points = np.take_along_axis(drawn, chosen[..., None, None], axis=2)[:, :, 0]
    assert np.mean(points != start) > 0.5
    assert stats.kstest(target.cdf(points[:, 0]), "uniform", axis=0).pvalue.min() > 0.01


def test_the_outcome_scale_is_that_of_box_and_cox():
    scale = OutcomeScale(size=np.array([0.5, 1.5]), centre=20.0, deviation=4.0)
    outcome = np.array([[8.0, 11.0, 15.0], [24.0, 30.0, 41.0]])
    power = np.array([1.0, 0.4, LOG])
    found = scale.standardised(outcome, power)
    for standardised, each in zip(found, [1.0, 0.4, 0.0], strict=True):
        expected = 5 * stats.boxcox((outcome / [[10], [30]]).ravel(), each)
        np.testing.assert_allclose(standardised.ravel(), expected, atol=1e-7)
    np.testing.assert_allclose(scale.outcome(found, power), [outcome] * 3)
    shift = scale.standardised(1.2 * outcome, power) - found
    np.testing.assert_allclose(scale.change(outcome, shift, power), [0.2 * outcome] * 3)


def test_the_effective_size_of_an_autoregression():
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(5000, 4))
    for step in range(1, len(draws)):
        draws[step] += 0.6 * draws[step - 1]
    r_hat, size = r_hat_and_ess(draws)
    assert r_hat < 1.005 and size == pytest.approx(draws.size * 0.4 / 1.6, rel=0.1)
    assert r_hat_and_ess(draws + np.array([0, 0, 0, 2]))[0] > 1.1
