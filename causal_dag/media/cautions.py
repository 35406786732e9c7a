"""Where a channel's return rests on more than the table shows."""

from collections.abc import Iterable, Iterator

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.curves.cautions import (
    extrapolation_notes,
    fixed_budget_notes,
    last_curves,
    long_tail_notes,
    observed_spend,
)
from causal_dag.estimators.curves.parameters import fitted_curve
from causal_dag.fitting.model import FittedModel
from causal_dag.media.record import FitRecord
from causal_dag.media.rows import period_label

_ONE_STEP = 0.9  # A judgement: the share of a channel's variance. A straight ramp has 0.75.
_FEWEST_PERIODS_A_SIDE = 3


def channel_notes(record: FitRecord, channels: Iterable[str]) -> Iterator[Note]:
    model = record.model
    curves = last_curves(model)
    yield from fixed_budget_notes(record.graph)
    for channel in channels:
        curve = fitted_curve(*curves[channel], record.graph, record.level)
        yield from long_tail_notes(channel, curve)
        if record.return_draws[channel].is_calibrated:  # The table's range of spend is not what it rests on.
            continue
        yield from extrapolation_notes(channel, curve, observed_spend(model, channel))
        if (period := _step(model, channel)) is not None:
            yield Note("media.one_step", channel=channel, time=period_label(model.table.dataset, period))


def _step(model: FittedModel, channel: str) -> int | None:
    """The first period after a single step that is nearly all of the channel's variation within units.

    A split after k of a unit's n centred values explains (their sum)^2 * n / (k * (n - k)).
    """
    observed = model.grid.observed
    cells = model.causes[channel]
    centred = (cells - np.average(cells, axis=1, weights=observed)[:, None]) * observed
    before = observed.cumsum(axis=1)
    rows = before[:, -1:]
    explained = (centred.cumsum(axis=1) ** 2 * rows / np.maximum(before * (rows - before), 1)).sum(axis=0)
    present = np.flatnonzero(observed.any(axis=0))
    starts = present[_FEWEST_PERIODS_A_SIDE : len(present) - _FEWEST_PERIODS_A_SIDE + 1]
    best = int(starts[explained[starts - 1].argmax()])
    is_steady = np.allclose(centred, 0, atol=1e-9 * np.abs(cells).max())
    return best if not is_steady and explained[best - 1] > _ONE_STEP * np.sum(centred**2) else None
