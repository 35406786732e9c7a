"""What an equation's outcome would be without its curves: a linear model with a prior for each column.

A level, a line, a smooth season and the confounders have wide normal priors, since shrinking a confounder
would leave some of its bias. All else has a regularised horseshoe prior (Piironen and Vehtari 2017),

    coefficient ~ N(0, v / (1 + v / SLAB)),  v = (local * shared)^2,  local ~ C+(0, 1),  shared ~ C+(0, scale)

with one shared scale for each kind of column. So a break or a holiday spike enters only as far as the data
call for it. The outcome has a standard deviation of one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.fitting.grid import Grid
from causal_dag.numerics.arrays import Floats, Integers

WIDE = -1  # The group of the columns that are not shrunk.
SLAB = 9.0
_WIDE_VARIANCE = 4.0
_SMOOTH_HARMONICS = 2
_MOST_HARMONICS = 8
# These bound the size of the model. A break between two steps leaves a period or two to the noise.
_MOST_STEPS = 52
_MOST_HINGES = 8
_MOST_SHARED_SHOCKS = 160
# The scales are judgements, which benchmarks/mmm_recovery.py checks: most such terms are near zero.
_HARMONIC_SCALE = 0.03
_STEP_SCALE = 0.03
_HINGE_SCALE = 0.06
_SPIKE_SCALE = 0.06
_CONTROL_SCALE = 0.3
_START_SCALE = 0.5


@dataclass(frozen=True, eq=False)
class Baseline:
    """The coefficients are those of the `shared` columns, and then those of the `controls`."""

    shared: Floats  # (columns, periods): the same in every unit.
    controls: Floats  # (columns, units, periods)
    group: Integers  # For each coefficient, its position in `scales`, or WIDE.
    scales: Floats
    wide_variances: Floats  # For each coefficient. Only those of the WIDE ones are used.
    by_unit: (
        Floats  # (columns, units, periods): those whose coefficients also vary by unit. Controls come last.
    )

    def scores(self, cells: Floats) -> Floats:
        """Each column's inner product with cells of shape (..., units, periods)."""
        flat = cells.reshape(*cells.shape[:-2], self._cell_count)
        return np.concatenate([cells.sum(axis=-2) @ self.shared.T, flat @ self._flat_controls.T], axis=-1)

    def values(self, coefficients: Floats) -> Floats:
        """From shape (chains, coefficients) to (chains, units, periods)."""
        count = len(self.shared)
        of_controls = (coefficients[:, count:] @ self._flat_controls).reshape(-1, *self.controls.shape[1:])
        return np.asarray((coefficients[:, :count] @ self.shared)[:, None] + of_controls)

    @property
    def _cell_count(self) -> int:
        return math.prod(self.controls.shape[1:])

    @property
    def _flat_controls(self) -> Floats:
        return self.controls.reshape(len(self.controls), self._cell_count)


def build_baseline(
    grid: Grid, wide_controls: Sequence[Floats], shrunk_controls: Sequence[Floats], level: float
) -> Baseline:
    """The controls are standardised cells. ``level`` is the outcome's mean, which was taken out."""
    units, periods = grid.shape
    time = np.arange(periods)
    line = (time - time.mean()) / time.std()
    wide = [np.ones(periods), line, *_harmonics(grid, 1, _SMOOTH_HARMONICS), *_weekdays(grid)]
    kinds = [
        (_HARMONIC_SCALE, _harmonics(grid, _SMOOTH_HARMONICS + 1, _MOST_HARMONICS)),
        (_STEP_SCALE, [(time >= knot) - np.mean(time >= knot) for knot in _knots(periods, _MOST_STEPS)]),
        (_HINGE_SCALE, [_hinge(time, knot, line) for knot in _knots(periods, _MOST_HINGES)]),
        (_SPIKE_SCALE, _times_of_year(grid)),
        (_SPIKE_SCALE, _shared_shocks(periods) if units > 1 else []),
        (_START_SCALE, [decay ** (time * grid.weeks_per_period) for decay in (0.4, 0.8)]),
    ]
    shared = np.array([*wide, *(column for _, columns in kinds for column in columns)], float)
    controls = np.array([*wide_controls, *shrunk_controls], float).reshape(-1, units, periods)
    group = [WIDE] * len(wide)
    for position, (_, columns) in enumerate(kinds):
        group += [position] * len(columns)
    group += [WIDE] * len(wide_controls) + [len(kinds)] * len(shrunk_controls)
    wide_variances = np.full(len(group), _WIDE_VARIANCE)
    wide_variances[0] = 100 * (1 + level**2)  # The curves may account for any share of the mean.
    own_trends = np.broadcast_to(shared[: len(wide), None], (len(wide), units, periods))
    return Baseline(
        shared=shared,
        controls=controls,
        group=np.array(group),
        scales=np.array([*(scale for scale, _ in kinds), _CONTROL_SCALE]),
        wide_variances=wide_variances,
        by_unit=np.concatenate([own_trends, controls]) if units > 1 else controls[:0],
    )


def _harmonics(grid: Grid, first: int, last: int) -> list[Floats]:
    angle = 2 * np.pi * np.arange(grid.shape[1]) / grid.periods_per_year
    orders = [order for order in range(first, last + 1) if 2 * order < grid.periods_per_year]
    return [math.sqrt(2) * wave(order * angle) for order in orders for wave in (np.sin, np.cos)]


def _weekdays(grid: Grid) -> list[Floats]:
    is_daily = round(1 / grid.weeks_per_period, 6) == 7
    return [1.0 * (np.arange(grid.shape[1]) % 7 == day) for day in range(1, 7)] if is_daily else []


def _knots(periods: int, most: int) -> Floats:
    return np.linspace(0, periods - 1, min(most, periods // 3) + 2)[1:-1].round(6)


def _hinge(time: Integers, knot: float, line: Floats) -> Floats:
    """A change of slope, less the level and the line that the baseline already has."""
    hinge = 4 * np.maximum(time - knot, 0) / len(time)
    return np.asarray(hinge - hinge.mean() - line * (hinge @ line) / len(time))


def _times_of_year(grid: Grid) -> list[Floats]:
    """An indicator for each week of the year, or for each longer period."""
    time = np.arange(grid.shape[1])
    if grid.weeks_per_period < 1:
        slot = np.minimum(time % grid.periods_per_year * grid.weeks_per_period + 1e-9, 51).astype(int)
    else:
        slot = time % max(round(grid.periods_per_year), 1)
    return [1.0 * (slot == each) for each in np.unique(slot)]


def _shared_shocks(periods: int) -> list[Floats]:
    """What moves all units at once. Without it, each unit would count as fresh evidence on national media."""
    stretch = np.arange(periods) // math.ceil(periods / _MOST_SHARED_SHOCKS)
    return [1.0 * (stretch == each) for each in np.unique(stretch)]


class Horseshoe:
    """The prior variances of a baseline's coefficients, in each chain."""

    def __init__(self, baseline: Baseline, chains: int) -> None:
        self._baseline = baseline
        self._is_shrunk = baseline.group != WIDE
        self._group = baseline.group[self._is_shrunk]
        self._membership = np.eye(len(baseline.scales))[self._group]
        # Both are squares of half-Cauchy variables.
        self._local = np.ones((chains, len(self._group)))
        self._shared = np.ones((chains, len(baseline.scales)))

    def variances(self) -> Floats:
        variances = np.tile(self._baseline.wide_variances, (len(self._local), 1))
        variances[:, self._is_shrunk] = self._variances(self._local, self._shared)
        return variances

    def update(self, coefficients: Floats, rng: np.random.Generator) -> None:
        """Random-walk Metropolis steps on the logarithms of the scales."""
        squares = coefficients[:, self._is_shrunk] ** 2

        def log_likelihood(local: Floats, shared: Floats) -> Floats:
            variances = self._variances(local, shared)
            return np.asarray(-(np.log(variances) + squares / variances) / 2)

        local = self._local * np.exp(2.0 * rng.standard_normal(self._local.shape))
        gain = log_likelihood(local, self._shared) - log_likelihood(self._local, self._shared)
        self._local = _accepted(local, self._local, gain, rng)
        shared = self._shared * np.exp(0.6 * rng.standard_normal(self._shared.shape))
        gain = log_likelihood(self._local, shared) - log_likelihood(self._local, self._shared)
        self._shared = _accepted(shared, self._shared, gain @ self._membership, rng)

    def _variances(self, local: Floats, shared: Floats) -> Floats:
        unbounded = local * (shared * self._baseline.scales**2)[:, self._group]
        return np.asarray(unbounded / (1 + unbounded / SLAB))


def _accepted(proposed: Floats, current: Floats, gain: Floats, rng: np.random.Generator) -> Floats:
    """``gain`` is in log likelihood. The prior is that of a squared half-Cauchy variable's logarithm."""
    prior_gain = np.log(proposed / current) / 2 - np.log1p(proposed) + np.log1p(current)
    return np.where(-rng.standard_exponential(current.shape) < gain + prior_gain, proposed, current)
