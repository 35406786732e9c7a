"""Rolling-origin hold-out error, beside the seasonal naive forecast (Hyndman and Athanasopoulos 2021).

    error = sum of |outcome - prediction| / sum of |outcome|

Each stretch is predicted by a fit to the periods before it, from its own spend and controls. Mediators that
are no channel follow. The naive forecast is the unit's outcome a year earlier, or else its last before the
stretch.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.grid import FEWEST_PERIODS, Grid
from causal_dag.fitting.model import FittedModel
from causal_dag.fitting.posterior import fit_model
from causal_dag.fitting.sampler import Progress
from causal_dag.graph.graph import Graph
from causal_dag.media.options import FitOptions
from causal_dag.media.prediction import Targets, predict
from causal_dag.media.rows import row_index
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable

if TYPE_CHECKING:
    import pandas as pd

_MOST_DRAWS = 400  # A prediction is far less delicate than a return.
_DAYS_IN_52_WEEKS = 364


@dataclass(frozen=True, eq=False, repr=False)
class Holdout:
    """How well the model predicts periods that it was not fitted to.

    Attributes
    ----------
    error, naive_error : float
        The absolute errors as a share of the outcome: the model's, and those of the naive forecast.
    coverage : float
        The share of the rows that lie in their interval, at ``level``.
    folds, horizon : int
        How many stretches were held out, and the periods in each.
    predictions : DataFrame
        For each row that was held out, what was ``observed``, the predicted ``value``, ``low`` and ``high``,
        and the ``naive`` forecast.
    benchmark : {"seasonal", "last", "mixed"}
        Whether that is the outcome a year earlier, the last one before the stretch, or some of each.
    """

    folds: int
    horizon: int
    level: float
    dataset: Dataset
    rows: Integers
    observed: Floats
    value: Floats
    low: Floats
    high: Floats
    naive: Floats

    @property
    def error(self) -> float:
        return self._error(self.value)

    @property
    def naive_error(self) -> float:
        return self._error(self.naive)

    @property
    def coverage(self) -> float:
        return float(np.mean((self.low <= self.observed) & (self.observed <= self.high)))

    @property
    def benchmark(self) -> Literal["seasonal", "last", "mixed"]:
        grid = Grid.of(self.dataset)
        first = grid.shape[1] - self.folds * self.horizon
        starts = grid.period[self.rows] - (grid.period[self.rows] - first) % self.horizon
        _, is_known = _year_before(grid, self.rows, starts)
        return "seasonal" if is_known.all() else "mixed" if is_known.any() else "last"

    @property
    def predictions(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {name: getattr(self, name) for name in ("observed", "value", "low", "high", "naive")}
        return pd.DataFrame(columns, index=row_index(self.dataset)[self.rows])

    def __repr__(self) -> str:
        figures = (f"{name}={getattr(self, name):.3g}" for name in ("error", "naive_error", "coverage"))
        return f"Holdout({', '.join(figures)})"

    def _error(self, predicted: Floats) -> float:
        return float(np.abs(self.observed - predicted).sum()) / (float(np.abs(self.observed).sum()) or np.nan)


def origins(table: MediaTable, curved: set[str], folds: int, horizon: int | None) -> tuple[range, list[Note]]:
    """The first period of each stretch. Those before a channel or a unit began are left out, with a note."""
    grid = Grid.of(table.dataset)
    periods = grid.shape[1]
    horizon = horizon or max(round(grid.periods_per_year / 4), 1)
    first = periods - folds * horizon
    repair = f"Lower {flag('holdout')} or {flag('horizon')}."
    is_kept = grid.period < first
    if len(np.unique(grid.period[is_kept])) < FEWEST_PERIODS:
        raise OptionError(
            f"Holding out {folds * horizon} of {periods} periods leaves under {FEWEST_PERIODS} to fit.",
            repair,
        )
    labels = table.dataset.unit_labels
    entries = grid.observed.argmax(axis=1).tolist()
    beginnings = [(period, name, True) for period, name in zip(entries, labels, strict=False)]
    for node in sorted(curved):
        exposure = only_column(table, node)
        for column in (exposure, table.spend.get(node, exposure)):
            beginnings.append((int(grid.period[column != 0].min(initial=periods)), node, False))
    latest, name, is_unit = max(beginnings)
    asked = range(first, periods, horizon)
    kept = asked[sum(start <= latest for start in asked) :]
    note = Note("media.fewer_folds", kept=len(kept), asked=folds, name=name, is_unit=is_unit)
    return kept, [note] if len(kept) < folds else []


def hold_out(
    graph: Graph, model: FittedModel, starts: range, options: FitOptions, progress: Progress
) -> Holdout:
    table = model.table
    grid = model.grid
    specifications = [each.specification for each in model.equations]
    outcome = only_column(table, specifications[-1].outcome)
    followed = {each.outcome for each in specifications[:-1]} - {*graph.channels}
    figures = np.full((4, len(outcome)), np.nan)
    for start in starts:
        rows = np.flatnonzero((grid.period >= start) & (grid.period < start + starts.step))
        if not rows.size:
            continue
        past = _only_rows(table, grid.period < start)
        draws = min(options.draws, _MOST_DRAWS)
        earlier = fit_model(graph, specifications, past, draws, options.seed, progress)
        figures[:3, rows] = predict(
            earlier, Targets(table, grid, rows, followed), options.level, options.seed
        )
        figures[3, rows] = _seasonal_naive(outcome, grid, rows, start)
    held = np.flatnonzero(grid.period >= starts.start)
    return Holdout(
        len(starts), starts.step, options.level, table.dataset, held, outcome[held], *figures[:, held]
    )


def _seasonal_naive(outcome: Floats, grid: Grid, rows: Integers, start: int) -> Floats:
    unit = grid.unit[rows]
    earlier, is_known = _year_before(grid, rows, start)
    last = start - 1 - grid.observed[:, :start][:, ::-1].argmax(axis=1)
    return grid.cells(outcome)[unit, np.where(is_known, earlier, last[unit])]


def _year_before(grid: Grid, rows: Integers, start: Integers | int) -> tuple[Integers, Mask]:
    """The same time of year before the stretch's ``start``, and whether the table has a row there."""
    # Weekdays stay in step.
    year = _DAYS_IN_52_WEEKS if grid.is_daily else max(round(grid.periods_per_year), 1)
    period = grid.period[rows]
    earlier = period - year * ((period - start) // year + 1)
    return earlier, (earlier >= 0) & grid.observed[grid.unit[rows], earlier.clip(0)]


def _only_rows(table: MediaTable, kept: Mask) -> MediaTable:
    dataset = table.dataset
    assert dataset.period is not None
    return MediaTable(
        dataset=replace(
            dataset,
            columns={key: values[:, kept] for key, values in dataset.columns.items()},
            period=dataset.period[kept],
            unit=None if dataset.unit is None else dataset.unit[kept],
            dates=None if dataset.dates is None else dataset.dates[kept],
            source_rows=None,
        ),
        columns={
            node: {name: values[kept] for name, values in columns.items()}
            for node, columns in table.columns.items()
        },
        spend={channel: values[kept] for channel, values in table.spend.items()},
        value=table.value[kept],
        size=None if table.size is None else table.size[kept],
    )
