"""A fitted table's rows, as a user names them: by unit, and by date or period."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError, suggest
from causal_dag.fitting.grid import Grid
from causal_dag.media.options import WindowOptions
from causal_dag.numerics.arrays import Mask
from causal_dag.tables.cells import spell
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.labels import label_key
from causal_dag.tables.times.periods import Periods

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Window:
    """Some consecutive periods, in some units."""

    periods: range
    of_units: Mask  # For each row, whether it is of those units, in any period.
    rows: Mask
    start: str
    end: str
    units: tuple[str, ...] | None  # None: all of them.

    @property
    def is_whole(self) -> bool:
        return bool(self.rows.all())

    @classmethod
    def of(cls, dataset: Dataset, grid: Grid, options: WindowOptions) -> "Window":
        present, examples = np.unique(grid.period, return_index=True)
        times = dataset.times[examples]
        labels = [spell(time) for time in times.tolist()]
        named = Periods(labels, None if dataset.dates is None else times, str(dataset.time_column), None)
        first = 0 if options.start is None else named.first_from(options.start)
        stop = len(labels) if options.end is None else named.count_to(options.end)
        if first >= stop:
            raise OptionError(
                f"No period lies between {flag('start')} and {flag('end')}.",
                f"The table runs from {labels[0]} to {labels[-1]}.",
            )
        periods = range(present[first], present[stop - 1] + 1)
        chosen = None if options.units is None else _chosen_units(options.units, dataset)
        of_units = np.ones(dataset.rows, bool) if chosen is None else np.isin(grid.unit, chosen)
        rows = of_units & (grid.period >= periods.start) & (grid.period < periods.stop)
        units = None if chosen is None else tuple(dataset.unit_labels[unit] for unit in chosen)
        return cls(periods, of_units, rows, labels[first], labels[stop - 1], units)


def unit_positions(dataset: Dataset) -> dict[str, int]:
    """By `label_key`."""
    return {label_key(name): position for position, name in enumerate(dataset.unit_labels)}


def row_label(dataset: Dataset, row: int) -> tuple[str, str | None]:
    """Its time, and its unit if it has one."""
    unit = None if dataset.unit is None else dataset.unit_labels[dataset.unit[row]]
    return spell(dataset.times[row].item()), unit


def row_place(dataset: Dataset, row: int | np.integer[Any]) -> str:
    """The same for a message, as in "2024-01-08 in north"."""
    time, unit = row_label(dataset, int(row))
    return f"{time} in {unit}" if unit else time


def period_label(dataset: Dataset, period: int) -> str:
    """For a period that has a row."""
    return row_label(dataset, int(np.argmax(dataset.period == period)))[0]


def row_index(dataset: Dataset) -> "pd.Index[Any]":
    import pandas as pd

    keys = {dataset.time_column or "period": dataset.times}
    if dataset.unit is not None:
        keys = {dataset.unit_column or "unit": np.array(dataset.unit_labels)[dataset.unit], **keys}
    return pd.DataFrame(keys).set_index(list(keys)).index


def _chosen_units(texts: Iterable[str], dataset: Dataset) -> list[int]:
    """A text is one unit's name, or else a list with commas."""
    if dataset.unit is None:
        raise OptionError(f"The table has no units, so {flag('units')} does not apply.")
    positions = unit_positions(dataset)
    chosen = set()
    for text in texts:
        for name in [text] if label_key(text) in positions else map(str.strip, text.split(",")):
            if label_key(name) not in positions:
                raise OptionError(f"The table has no unit '{name}'.", suggest(name, dataset.unit_labels))
            chosen.add(positions[label_key(name)])
    if not chosen:
        raise OptionError(f"{flag('units')} names no unit.", "Leave it out to take them all.")
    return sorted(chosen)
