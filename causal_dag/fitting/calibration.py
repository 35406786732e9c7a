"""The curve of a confounded channel, from its experiments alone.

The table shows only the channel's effect plus a bias. That bias may have any size, any curve and any
carry-over, so the table says nothing of the effect, and the bias stays in the baseline. The other channels
keep the equation that the graph makes valid for them.

    effect[unit, period] = coefficient * (1 + a[unit]) * (1 + b[period]) * response

The coefficient, the response and a have their usual priors. No other date's return is ever seen, so b lets it
drift, as an AR(1) process. It also follows the outcome, as far as the table has effects multiply.

Given the rest, the measurements are normal once a and b are integrated out, but for their product. So shapes
from the prior, each with a fine grid of coefficients, are resampled by weight (Rubin 1988), and a and b are
then drawn given the measurements.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from causal_dag.fitting.equation import Equation
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.form import Draws, Form
from causal_dag.fitting.measurements import Measurement
from causal_dag.fitting.response import Shapes
from causal_dag.fitting.shape_prior import SCORES
from causal_dag.fitting.structure import Specification
from causal_dag.fitting.unit_effects import LEVEL_SCALE, RETURN_SCALE, SDS, sd_log_prior
from causal_dag.numerics.arrays import Floats, Integers, spans

# Judgements, which benchmarks/calibration.py checks.
DRIFT_SD = 0.15
DRIFT_WEEKS = 26  # After this long, the drift's correlation has fallen to 1 / e.
# The rest only affect the sampler's error and its memory.
_FEWEST_SHAPES = 1000
_MOST_SHAPES = 4000
_LOG_STEP = 0.05
_LOG_SIZES = np.arange(-11, 9, _LOG_STEP)
_CELLS_IN_A_CHUNK = 200_000


def calibrated_curve(
    specification: Specification,
    equation: Equation,
    exposure: Floats,
    measurements: Sequence[Measurement],
    powers: Floats,
    rng: np.random.Generator,
) -> FittedEquation:
    """``equation`` has only this channel's curve. There is a draw for each of the outcome's ``powers``."""
    draws = len(powers)
    count = min(max(2 * draws, _FEWEST_SHAPES), _MOST_SHAPES)
    units, periods = equation.grid.shape
    shapes = equation.shape_prior.shapes(rng.standard_normal((1, count, SCORES)))[0][0]
    chances = softmax(sd_log_prior(np.array([LEVEL_SCALE, RETURN_SCALE]))[1])
    unit_sd = rng.choice(SDS, (count, 1), p=chances) * (units > 1)
    drift_mean = (1 - rng.choice(powers, (count, 1))) * _relative_outcome(equation)
    drift_root = _drift_root(equation, drift_mean.shape[1])
    scaled = np.array([each.value / each.std_error for each in measurements])
    curve = _Curve(equation, exposure, measurements)

    def loadings(chunk: slice) -> tuple[Floats, Floats]:
        """The measurements for a coefficient of one, and their loadings on the scores of a and b."""
        cells, _ = curve.cells(shapes[chunk])
        by_unit = np.matvec(cells, 1 + drift_mean[chunk, None, :periods])
        of_drift = cells.sum(axis=2) @ drift_root[:periods]
        return by_unit.sum(axis=2), np.concatenate([by_unit * unit_sd[chunk, None], of_drift], axis=2)

    size = _CELLS_IN_A_CHUNK // (units * periods * len(measurements))
    means, loads = map(np.concatenate, zip(*map(loadings, spans(count, size)), strict=True))
    kept, coefficients = _resampled(equation, scaled, means, loads, draws, rng)

    effects = np.empty((draws, units))
    drift = drift_mean[kept]
    for chunk in spans(draws, size):
        own = kept[chunk]
        beta = coefficients[chunk, None]
        scores = _given(scaled - beta * means[own], beta[..., None] * loads[own], rng)
        multipliers = beta * (1 + unit_sd[own] * scores[:, :units])
        cells, factors = curve.cells(shapes[own])
        by_period = np.vecmat(multipliers[:, None], cells)
        left = scaled - np.matvec(by_period, 1 + drift[chunk, :periods])
        drift[chunk] += _given(left, by_period @ drift_root[:periods], rng) @ drift_root.T
        effects[chunk] = multipliers * factors[:, None] * equation.curves.heights
    drawn = Draws.of_curves(shapes[kept, None], effects[:, None], drift)
    from_data = equation.returns_prior.share_from_data(coefficients[:, None], np.zeros((draws, 2)))
    return FittedEquation(
        specification, Form(equation.form.scale, equation.form.responses, (), ()), drawn, from_data
    )


class _Curve:
    def __init__(self, equation: Equation, exposure: Floats, measurements: Sequence[Measurement]) -> None:
        self._equation = equation
        self._exposure = exposure
        self._measurements = measurements

    def cells(self, shapes: Shapes) -> tuple[Floats, Floats]:
        """What each cell adds to each measurement, in its standard errors, for a coefficient of one.

        The shape is (draws, measurements, units, periods). The factors that make an effect of it follow.
        """
        equation = self._equation
        (response,) = equation.form.responses
        scale = equation.form.scale
        heights = (equation.curves.heights * scale.size).T
        as_observed = response(shapes, self._exposure)

        def height(exposure: Floats) -> Floats:
            return as_observed if np.array_equal(exposure, self._exposure) else response(shapes, exposure)

        gains = as_observed - height(np.zeros_like(self._exposure))
        totals = np.tensordot(gains, heights * equation.grid.observed)
        factors = equation.curves.factors(totals[None])[0]
        cells = [
            (height(each.contrast.treated) - height(each.contrast.control))
            * (each.contrast.weights * heights * scale.deviation / each.std_error)
            for each in self._measurements
        ]
        return np.stack(cells, axis=1) * factors[:, None, None, None], factors


def _relative_outcome(equation: Equation) -> Floats:
    """Each period's outcome over the mean, less one. A further year repeats the last."""
    totals = equation.outcome.sum(axis=0)
    relative = totals / totals.mean() - 1 if equation.has_box_cox else np.zeros_like(totals)
    return np.concatenate([relative, relative[-math.ceil(equation.grid.periods_per_year - 0.5) :]])


def _drift_root(equation: Equation, periods: int) -> Floats:
    """The Cholesky factor of the drift's covariance."""
    weeks = np.arange(periods) * equation.grid.weeks_per_period
    return np.asarray(DRIFT_SD * np.linalg.cholesky(np.exp(-np.abs(weeks[:, None] - weeks) / DRIFT_WEEKS)))


def _resampled(
    equation: Equation, values: Floats, means: Floats, loads: Floats, draws: int, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """Positions among the shapes, and coefficients c, where values ~ N(c * means, I + c^2 * loads loads')."""
    prior = equation.returns_prior.own
    variances, axes = np.linalg.eigh(loads @ loads.mT)
    # Each shape's grid has its own offset, so that together they leave no gap.
    sizes = np.exp(prior.location + _LOG_SIZES + _LOG_STEP * rng.random((len(means), 1)))
    grid = np.concatenate([sizes, -sizes], axis=1)
    log_weights = prior.log_density(grid) + np.log(np.abs(grid))
    for variance, value, mean in zip(variances.T, (values @ axes).T, np.vecmat(means, axes).T, strict=True):
        total = 1 + grid**2 * variance.clip(0)[:, None]
        log_weights -= ((value[:, None] - grid * mean[:, None]) ** 2 / total + np.log(total)) / 2
    chosen = rng.choice(grid.size, draws, p=softmax(log_weights.ravel()))
    return chosen // grid.shape[1], grid.ravel()[chosen]


def _given(values: Floats, loads: Floats, rng: np.random.Generator) -> Floats:
    """Standard normal scores z, given that values ~ N(loads z, I), by Matheron's rule."""
    scores = rng.standard_normal((len(loads), loads.shape[2]))
    misfit = values - np.matvec(loads, scores) - rng.standard_normal(values.shape)
    covariance = loads @ loads.mT + np.eye(values.shape[1])
    return np.asarray(scores + np.vecmat(np.linalg.solve(covariance, misfit[..., None])[..., 0], loads))
