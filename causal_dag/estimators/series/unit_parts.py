"""What each unit has of its own, beside a level and a treatment's slope: a drift, and the controls' slopes.

The drift is a random walk, written as cosines whose standard deviations fall as one over their frequency.
One series has a drift too. Each part is scaled by the noise's standard deviation.
"""

from collections.abc import Iterator

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.series.columns import Shrunk, standardised, unit_of
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.variances import cosines
from causal_dag.tables.dataset import Dataset

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_FEWEST_ROWS_FOR_OWN_SLOPES = 24
_MOST_OWN_SLOPES = 8
_OWN_SLOPE = 0.1  # A plausible departure, for one standard deviation of the control.
_DRIFT = 1.0  # The slowest cosine's plausible size, in standard errors of its coefficient.
_PERIODS_FOR_A_COSINE = 4
_MOST_COSINES = 40
_MOST_WORK_IN_A_PANEL = 2e6  # Rows times cosines squared. Clustered errors allow for what is left out.


def own_slopes(design: Design, table: Dataset, noise: Floats, deepest_lag: int) -> Iterator[Shrunk]:
    """Of the controls, the calendar among them. Those up to ``deepest_lag`` can be filtered."""
    units = unit_of(design)[-1] + 1
    if not 1 < units <= design.rows / _FEWEST_ROWS_FOR_OWN_SLOPES:
        return
    room = _MOST_OWN_SLOPES
    is_dated = design.graph.calendar_nodes.__contains__
    given = [term for term in design.shaped_controls if term in design.plan.controls]
    for term in sorted(given, key=lambda term: not is_dated(term.name)):
        names = design.feature(table, term).names
        if len(names) <= room:
            room -= len(names)
            values = standardised(design, table, term, _OWN_SLOPE * noise[:, None, None])
            yield Shrunk(
                names, values, range(len(names)), term.lag <= deepest_lag and not is_dated(term.name)
            )


def drift(design: Design, noise: Floats) -> Iterator[Shrunk]:
    period = design.axes.period
    assert period is not None
    first = period.min()
    periods = int(period.max() - first + 1)
    units = unit_of(design)[-1] + 1
    most = _MOST_COSINES if units == 1 else min(np.sqrt(_MOST_WORK_IN_A_PANEL / design.rows), _MOST_COSINES)
    count = int(min(design.rows / units / _PERIODS_FOR_A_COSINE, most))
    if not count:
        return
    orders = np.arange(1, count + 1)
    waves = np.ascontiguousarray((cosines(periods, count) * (_DRIFT / np.sqrt(periods) / orders)).T)

    def values(span: slice, lag: int) -> Floats:
        return np.asarray(noise[:, None, None] * waves.take(period[span] - first, axis=1))

    yield Shrunk([f"drift[cos {order}]" for order in orders], values, [0] * count, is_filtered=False)
