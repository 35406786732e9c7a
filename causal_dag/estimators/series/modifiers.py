"""What a treatment's effect may vary with: time, the season, the unit and the controls.

Each modifier is scaled by the share of itself by which it plausibly moves the effect, for one standard
deviation. That is the centre of a heavy-tailed prior, so the data overrule it where they can.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.estimators.series.columns import Lagged, standardised, unit_of
from causal_dag.fitting.grid import FEWEST_PERIODS, Grid
from causal_dag.fitting.time_parts import Line, Season, Weekdays
from causal_dag.graph.notation import Term
from causal_dag.learning.basis import rounded_hinge
from causal_dag.numerics.arrays import Floats, deviations_by, reciprocal
from causal_dag.numerics.variances import cosines
from causal_dag.tables.dataset import Dataset

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_BY_TIME = 0.25
_BY_SEASON = 0.25
_BY_WEEKDAY = 0.15
_BY_LOG_SIZE = 0.25
_BY_INVERSE_SIZE = 0.08
_BY_CONTROLS = 0.2  # By all of them together.
_BY_LOG_SPREAD = 0.3  # For a factor of e, as the units' spreads may hardly differ.
_ROUNDING = 1e-9
_TIME_COSINES = 4
_MOST_COLUMNS_OF_A_CONTROL = 12
_MOST_COLUMNS = 60
HINGE_WIDTH = np.array(0.5)  # In standard deviations.


@dataclass(frozen=True)
class Modifier:
    note: Note  # Names it.
    count: int  # Of its columns.
    values: Lagged
    is_drawn: bool = False  # Whether other rows would have had other values. Time and the units are given.


def effect_modifiers(
    design: Design, table: Dataset, size: Floats | None, is_filtered: bool
) -> list[Modifier]:
    """All that the table offers. Where the noise is not filtered, time is not among them.

    The errors then rest on the slow swings of the scores, which an effect that varied in time would take up.
    """
    found = [*time_modifiers(design)] if is_filtered else []
    found += [
        *_of_size(design, size),
        *_of_spread(design, table),
        *_of_controls(design, table, design.depth - is_filtered),
    ]
    room = _MOST_COLUMNS / len(design.plan.question.treatment_names)
    totals = accumulate(each.count for each in found)
    return [each for each, total in zip(found, totals, strict=True) if total <= room]


def time_modifiers(design: Design) -> Iterator[Modifier]:
    """A line and a few slow swings, the yearly wave, and the days of the week."""
    period = design.axes.period
    if period is None:
        return
    grid = Grid.of(design.dataset)
    time = np.arange(period.max() + 1)

    def modifier(note: Note, columns: Floats) -> Modifier:
        return Modifier(note, len(columns), lambda span, lag: columns.take(period[span] - lag, axis=1))

    swings = (cosines(len(time), _TIME_COSINES) / np.arange(1, _TIME_COSINES + 1)).T[1:]
    trend = np.concatenate([Line(max(len(time), 2)).columns(time), swings])
    yield modifier(Note("estimates.by_time"), _BY_TIME * trend)
    if len(time) > grid.periods_per_year > 2:
        wave = Season(grid.periods_per_year, 1, 1).columns(time)
        yield modifier(Note("estimates.by_season"), _BY_SEASON * wave)
    if grid.is_daily:
        yield modifier(Note("estimates.by_weekday"), _BY_WEEKDAY * Weekdays().columns(time))


def _of_size(design: Design, size: Floats | None) -> Iterator[Modifier]:
    """With the inverse of the size, an effect can be the same in every unit, where it is not per head."""
    if size is None:
        return
    assert design.dataset.unit is not None
    unit = design.dataset.unit[design.positions(slice(0, design.rows))]
    columns = np.stack([np.log(size), 1 / size], axis=1)
    columns -= columns.mean(axis=2, keepdims=True)
    spread = columns.std(axis=2, keepdims=True)
    columns *= np.array([[_BY_LOG_SIZE], [_BY_INVERSE_SIZE]]) * reciprocal(spread, spread > 1e-9)
    yield Modifier(Note("estimates.by_size"), 2, lambda span, lag: columns.take(unit[span], axis=2))


def _of_spread(design: Design, table: Dataset) -> Iterator[Modifier]:
    """How much a treatment varies in each unit. Pooled slopes lean towards the units where it varies most."""
    unit = unit_of(design)
    if not 1 < unit[-1] + 1 <= design.rows / FEWEST_PERIODS:
        return
    spreads = np.stack(
        [
            deviations_by(design.values(table, Term(name)), unit)
            for name in design.plan.question.treatment_names
        ],
        axis=1,
    )
    varies = spreads > _ROUNDING * spreads.max(axis=2, keepdims=True)
    shares = varies / np.maximum(varies.sum(axis=2, keepdims=True), 1)
    logarithms = np.log(np.where(varies, spreads, 1))
    columns = _BY_LOG_SPREAD * varies * (logarithms - np.vecdot(shares, logarithms)[..., None])
    yield Modifier(
        Note("estimates.by_spread"), columns.shape[1], lambda span, lag: columns.take(unit[span], axis=2)
    )


def _of_controls(design: Design, table: Dataset, deepest_lag: int) -> Iterator[Modifier]:
    """Each control's line, and then a hinge for each that can curve."""
    counts = {
        term: len(design.feature(table, term).names)
        for term in design.shaped_controls
        if term in design.plan.controls
        and term.lag <= deepest_lag
        and term.name not in design.graph.calendar_nodes
    }
    counts = {term: count for term, count in counts.items() if 0 < count <= _MOST_COLUMNS_OF_A_CONTROL}
    share = _BY_CONTROLS / np.sqrt(max(len(counts), 1))
    lines = {term: standardised(design, table, term, share) for term in counts}
    for term, line in lines.items():
        yield Modifier(Note("estimates.by_control", name=term.name), counts[term], line, is_drawn=True)
    for term, line in lines.items():
        if term in design.curved_controls:
            yield Modifier(
                Note("estimates.by_control", name=term.name), 1, _hinge(line, share), is_drawn=True
            )


def _hinge(line: Lagged, share: float) -> Lagged:
    def values(span: slice, lag: int) -> Floats:
        columns = line(span, lag)
        rounded_hinge(columns, share * HINGE_WIDTH, columns)
        return (columns - share) / 2

    return values
