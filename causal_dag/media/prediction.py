"""The posterior predictive distribution of the outcome, in the fitted periods and after them.

Inside the table, a row gets fresh noise. After it, the noise goes on from each unit's last residuals, and the
baseline goes on breaking and bending as often and as far as it did before, much as in Prophet (Taylor and
Letham 2018). A mediator that is not given is predicted first, with its own noise. A node that feeds on
its own past takes its predictions for that past, wherever there are any.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from causal_dag.estimators.curves.returns import median_and_interval
from causal_dag.fitting.autoregression import continued
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.fitted_equation import FittedEquation, echoed
from causal_dag.fitting.form import Draws
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.model import FittedModel
from causal_dag.fitting.time_parts import Breaks, Hinges, SharedShocks
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.blas import one_blas_thread
from causal_dag.tables.media import MediaTable

# Many cells are predicted from fewer draws, which bounds the time and the memory.
_MOST_CELLS = 5_000_000
_FEWEST_DRAWS = 400
_WEEKS_IN_A_CYCLE = 52  # Whole weeks, so that a day repeats its weekday.


@dataclass(frozen=True, eq=False)
class Targets:
    """The rows to predict, in a table that has the fitted one's units and first period."""

    table: MediaTable
    grid: Grid
    rows: Integers
    followed: Collection[str]  # The mediators that are not given in those rows, and perhaps the outcome.


def predict(model: FittedModel, targets: Targets, level: float, seed: int) -> Floats:
    """Shape (3, rows): the median, and the interval's ends."""
    table = targets.table
    grid = targets.grid
    model = model.thinned(max(_MOST_CELLS // grid.observed.size, _FEWEST_DRAWS))
    cells = (..., grid.unit[targets.rows], grid.period[targets.rows])
    is_target = np.zeros(grid.shape, bool)
    is_target[cells] = True
    *mediators, last = model.equations
    equations = [*(each for each in mediators if each.specification.outcome in targets.followed), last]
    rng = np.random.default_rng(seed)
    predicted = np.empty((model.draws, len(targets.rows)))
    with one_blas_thread():
        for chunk in model.chunks(grid):
            values: dict[str, Floats] = {}
            for equation in equations:
                draws = equation.draws[chunk]
                mean = equation.mean(table, grid, draws, values)
                noisy = mean + _noise(model, equation, draws, grid.shape[1], rng)
                noisy[..., model.grid.shape[1] :] += _drift(model, equation, draws, grid.shape[1], rng)[
                    :, None
                ]
                outcome = equation.form.scale.outcome(noisy, draws.power)
                node = equation.specification.outcome
                if echoes := equation.echoes(draws):
                    assumed = grid.cells(only_column(table, node))  # The past on which the mean rests.
                    outcome = assumed + echoed(outcome - assumed, echoes, is_target)
                if equation is last:
                    predicted[chunk] = (outcome + _calibrated_change(model, targets, chunk))[cells]
                    continue
                values[node] = np.tile(grid.cells(only_column(table, node)), (len(draws), 1, 1))
                values[node][cells] = outcome[cells]
    # An outcome that was never negative, such as a count, is not about to be.
    if only_column(model.table, last.specification.outcome).min() >= 0:
        predicted.clip(0, out=predicted)
    return median_and_interval(predicted, level)


def cycle(grid: Grid) -> int:
    """How many periods back a future period finds its like: 52 weeks, or all of a shorter table."""
    return min(max(round(_WEEKS_IN_A_CYCLE / grid.weeks_per_period), 1), grid.shape[1])


def repeated_periods(grid: Grid, period: Integers) -> Integers:
    """For each period, the table's that stands for it: itself, or its like in the last cycle."""
    known = grid.shape[1]
    return np.where(period < known, period, known - cycle(grid) + (period - known) % cycle(grid))


def _calibrated_change(model: FittedModel, targets: Targets, chunk: slice) -> Floats | float:
    """The baseline holds a calibrated channel's usual effect, so only a departure from that is added.

    The usual exposure is the table's, and after the table that of a year before. A channel that is also a
    control has its association in the equation already.
    """
    last = model.equations[-1]
    source = repeated_periods(model.grid, np.arange(targets.grid.shape[1]))
    change: Floats | float = 0.0
    for curve, node in zip(last.calibrated, last.calibrated_channels, strict=True):
        if node in targets.table.columns and node not in last.specification.curves:
            usual = {name: model.observed[name][:, source] for name in (node, last.specification.outcome)}
            given = targets.grid.cells(only_column(targets.table, node))
            change = change + curve.change({node: given}, usual, curve.draws[chunk])
    return change


def _noise(
    model: FittedModel, equation: FittedEquation, draws: Draws, periods: int, rng: np.random.Generator
) -> Floats:
    """Shape (draws, units, periods)."""
    units, fitted = model.grid.shape
    shocks = rng.standard_t(draws.df[:, None], (periods, len(draws), units)) * draws.innovation_scale
    innovations = np.moveaxis(shocks, 0, -1)
    everywhere = np.ones((units, periods), bool)
    noise = continued(innovations, draws.rho, innovations, ~everywhere, everywhere)
    if periods > fitted:
        later = (0, periods - fitted)
        residuals = np.pad(equation.residuals(model.table, model.grid, draws), ((0, 0), (0, 0), later))
        is_known = np.pad(model.grid.observed, ((0, 0), later))
        is_after = np.arange(periods) >= periods - is_known[:, ::-1].argmax(axis=1, keepdims=True)
        noise[..., fitted:] = continued(residuals, draws.rho, innovations, is_known, is_after)[..., fitted:]
    return noise


def _drift(
    model: FittedModel, equation: FittedEquation, draws: Draws, periods: int, rng: np.random.Generator
) -> Floats:
    """New breaks, bends and shared shocks, each like a past one but of either sign. Shape (draws, later)."""
    fitted = model.grid.shape[1]
    drift = np.zeros((len(draws), periods - fitted))
    for part, past in equation.form.time_coefficients(draws) if drift.size else ():
        width = past.shape[1]
        if not (width and isinstance(part, Breaks | Hinges | SharedShocks)):
            continue
        sizes = np.take_along_axis(past, rng.integers(width, size=drift.shape), axis=1)
        sizes *= rng.choice([-1, 1], drift.shape)
        if isinstance(part, SharedShocks):
            drift += sizes
            continue
        steps = (sizes * (rng.random(drift.shape) < width / fitted)).cumsum(axis=1)
        if isinstance(part, Breaks):
            drift += steps
        else:  # A hinge's column gains this slope between the first periods and the last.
            slopes = np.diff(part.columns(np.array([0, 1, fitted, fitted + 1]))[0])
            drift += (slopes[2] - slopes[0]) * steps.cumsum(axis=1)
    return drift
