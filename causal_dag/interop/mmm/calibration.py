"""The graph's experiments, as the quantities that the tools can be held to.

A test measures one change of spend, and Meridian and Robyn ask for all that a channel brings. For a given
response curve, the two are in a known ratio:

    result = ratio * total + error        ratio = the curve's value of the test / its value of the total

The curve is unknown, so the total's distribution is averaged over curves from the prior of `fit`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.fitting.experiments import PlacedExperiment, place_experiments
from causal_dag.fitting.measurements import log_normal
from causal_dag.interop.mmm.handover import Handover, ToolTable
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.intervals import NORMAL
from causal_dag.scm.curves.adstock import GeometricAdstock
from causal_dag.scm.curves.saturation import Hill

# Evenly spread quantiles of each parameter's prior.
_SCORES = [NORMAL.inv_cdf((k + 0.5) / 7) for k in range(7)]
# The totals that are weighed lie on a logarithmic grid, which must be finer than any error.
_GRID = np.geomspace(1e-5, 1, 6000)
_LEAST_ERROR = 0.002


@dataclass(frozen=True)
class Reading:
    channel: str
    value: float
    std_error: float
    test: PlacedExperiment | None  # None for the average ROAS of the whole table.


def readings_of(given: Handover, tool: str, notes: list[Note]) -> list[Reading]:
    """The experiments that can be passed on. Without a table, the others are named in the ``notes``."""
    readings = []
    tests = []
    for each in given.experiments:
        if each.roas is not None and not (each.start or each.end or each.units):
            readings.append(Reading(each.channel, each.roas, each.std_error, None))
        else:
            tests.append(each)
    if tests and given.table is None:
        channels = tuple(dict.fromkeys(each.channel for each in tests))
        notes.append(Note("export.experiments_need_table", tool=tool, channels=channels))
    elif tests and given.table:
        placed = place_experiments(
            given.model.graph.replace(experiments=tests), given.table.media, given.table.grid
        )
        readings += [Reading(each.contrast.channel, each.value, each.std_error, each) for each in placed]
    return readings


def average_roas(
    given: Handover, readings: Sequence[Reading], slope: float | None, prior: tuple[float, float] | None
) -> tuple[float, float]:
    """The mean and standard deviation of one channel's average ROAS, after its experiments."""
    if given.table is None:
        return _moments(readings, np.ones((1, len(readings))), prior)
    return implied_total(given, readings, _roas_weights(given.table, readings[0].channel), slope, prior)


def implied_total(
    given: Handover,
    readings: Sequence[Reading],
    weights: Floats,
    slope: float | None,
    prior: tuple[float, float] | None = None,
) -> tuple[float, float]:
    """The mean and standard deviation of the weighted sum of what one channel brought in each cell.

    ``slope`` is the tool's Hill slope, or None if it fits one. ``prior`` is a 95% range for the sum.
    """
    table = given.table
    assert table is not None
    channel = readings[0].channel
    exposures = [table.cells(channel)]
    for test in (each.test for each in readings if each.test):
        exposures += [test.contrast.treated, test.contrast.control]
    of_the_roas = _roas_weights(table, channel)
    ratios = []
    for actual, *arms in _responses(given, table, channel, np.array(exposures), slope):
        changes = (treated - control for treated, control in zip(arms[::2], arms[1::2], strict=True))
        measured = [
            np.sum(each.test.contrast.weights * next(changes) if each.test else of_the_roas * actual)
            for each in readings
        ]
        ratios.append(np.array(measured) / np.sum(weights * actual))
    return _moments(readings, np.array(ratios), prior)


def lift_with_carry_over(given: Handover, reading: Reading) -> tuple[float, float]:
    """A test's change in the outcome and its error, with what came after the count had ended."""
    assert reading.test is not None
    contrast = reading.test.contrast
    change = contrast.treated - contrast.control
    max_lag = given.model.max_lag
    counted = [
        np.sum(contrast.weights * adstock(change, max_lag, normalize=True)) / change.sum()
        for adstock in _adstocks(given, reading.channel)
    ]
    lift = reading.value / float(np.mean(counted))
    return lift, math.hypot(reading.std_error, lift * np.std(counted)) / float(np.mean(counted))


def _roas_weights(table: ToolTable, channel: str) -> Floats:
    value = table.grid.cells(table.media.value)
    return np.asarray(value * table.fitted / table.spend(channel)[table.fitted].sum())


def _adstocks(given: Handover, channel: str) -> list[GeometricAdstock]:
    decay = given.model.decay(channel)
    if decay is not None:
        return [GeometricAdstock(decay)]
    return [GeometricAdstock.from_scores(score) for score in _SCORES]


def _responses(
    given: Handover, table: ToolTable, channel: str, exposures: Floats, slope: float | None
) -> Iterator[Floats]:
    """What each curve makes of the exposures, which have the shape (arms, units, periods)."""
    size = table.size[:, None]
    per_head = table.exported(channel, exposures) / size
    per_head = per_head / per_head[0][per_head[0] > 0].mean()
    hills = [Hill.from_scores(*scores) for scores in product(_SCORES, _SCORES if slope is None else [0])]
    for adstock in _adstocks(given, channel):
        carried = adstock(per_head, given.model.max_lag, normalize=True)
        if given.model.graph.details(channel).no_saturation:
            yield size * carried
        else:
            yield from (size * Hill(hill.half, slope or hill.slope)(carried) for hill in hills)


def _moments(
    readings: Sequence[Reading], ratios: Floats, prior: tuple[float, float] | None
) -> tuple[float, float]:
    """Of the posterior of a positive total. ``ratios`` has the shape (curves, readings).

    With no prior, what the experiments measured has a flat one, so one exact reading keeps its figures.
    """
    values = np.array([each.value for each in readings])
    errors = np.maximum([each.std_error for each in readings], _LEAST_ERROR * np.abs(values))
    precision = np.sum((ratios / errors) ** 2, axis=1)
    largest = np.abs(ratios / errors) @ np.abs(values / errors) / precision + 6 / np.sqrt(precision)
    totals = _GRID * max(largest.max(), 3 * prior[1] if prior else 0)
    log_weights = -np.sum(((totals[:, None, None] * ratios - values) / errors) ** 2, axis=2) / 2
    if prior is None:
        log_weights += np.log(totals[:, None] * np.sqrt(precision))
    else:
        mu, sigma = log_normal(prior)
        log_weights -= ((np.log(totals[:, None]) - mu) / sigma) ** 2 / 2
    chances = np.exp(log_weights - log_weights.max()).sum(axis=1)
    mean = float(np.average(totals, weights=chances))
    return mean, max(math.sqrt(np.average((totals - mean) ** 2, weights=chances)), _LEAST_ERROR * mean)
