"""From a table and what the user said about the campaign to a Panel."""

import os
import re
from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.lift import assignment
from causal_dag.campaigns.lift.assignment import Units, as_list
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.campaigns.lift.periods import Calendar
from causal_dag.campaigns.lift.pool import Pool
from causal_dag.core.limits import require_memory
from causal_dag.core.words import counted, listing
from causal_dag.errors import DataError, OptionError, located, suggest
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.cells import quoted
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.reading import ReadOptions, open_table

_STEPS = ("hour", "day", "week", "month", "quarter", "year")
_MORE_UNITS = "Add untreated units to the table. Without any, the campaign cannot be told from the season."
_LONG_FORM = (
    "Name it with --outcome. The table needs a row for each unit and period, not a column for each unit."
)
# The reader's remarks on lags, lone rows and --time none do not apply here.
_OTHER_COMMANDS = ("The series has ", "A unit with one row", "Took the table as")
_WITHOUT_AN_AXIS = re.compile(r"[,;] or give --(?:time|unit) none[^.]*")


@dataclass(frozen=True)
class Campaign:
    """As the user gave it."""

    outcome: str
    treated: object
    start: object
    end: object
    donors: object
    exclude: object
    planned: bool  # It has not run, so every period is history.


def read_panel(data: object, campaign: Campaign, options: ReadOptions) -> Panel:
    with located(data if isinstance(data, str | os.PathLike) else None):
        try:
            dataset, column = _read(data, campaign, options)
        except DataError as error:
            error.repair = _WITHOUT_AN_AXIS.sub("", error.repair).replace("period, name", "period, or name")
            raise
        return _Grid(dataset, options).panel(campaign, column)


def _read(data: object, campaign: Campaign, options: ReadOptions) -> tuple[Dataset, str | None]:
    """The needed columns, and the name of the 0/1 column if ``treated`` is one."""
    given = as_list(campaign.treated)
    lone = [name for name in given if isinstance(name, str) and len(given) == 1]
    names = [campaign.outcome, *lone, *filter(None, [options.time])]
    table = open_table(data, {name: name for name in names}, options)
    if not table.has(campaign.outcome):
        likely = table.misspelt_as(campaign.outcome)
        raise DataError(
            f"There is no outcome column '{campaign.outcome}'.",
            suggest(campaign.outcome, [likely]) if likely else _LONG_FORM,
        )
    column = next(filter(table.has, lone), None)
    numbers = [campaign.outcome, *filter(None, [column])]
    time = options.time if options.time and table.has(options.time) else None
    try:
        if time := time or table.dataset(numbers=numbers).time_column:
            # Read as labels too, so that --start may be spelt as the cells are: 1989, or a fiscal week.
            return table.dataset(numbers=numbers, categories=[time]), column
    except DataError:
        dataset = table.dataset(numbers=numbers)
        if dataset.period is None or dataset.rows >= 2 * len(np.unique(dataset.period)):
            raise
        raise DataError("There are no donors: most periods have only one unit.", _MORE_UNITS) from None
    raise OptionError("No column of dates or periods was found.", "Name it with --time.")


class _Grid:
    """A table as units by periods."""

    def __init__(self, dataset: Dataset, options: ReadOptions) -> None:
        if dataset.unit is None or dataset.period is None or not dataset.levels:
            raise OptionError("A lift needs three different columns.", "Give --unit, --time and --outcome.")
        self.dataset = dataset
        self.missing = options.missing
        steps, firsts, columns = np.unique(dataset.period, return_index=True, return_inverse=True)
        self.cells = (dataset.unit, columns)
        self.shape = (len(dataset.unit_labels), len(steps))
        require_memory(80 * self.shape[0] * self.shape[1], "This panel", "Use fewer units or periods.")
        ((time, spellings),) = dataset.levels.items()
        self.calendar = Calendar(
            [spellings[int(code)] for code in dataset.columns[time][0, firsts]],
            None if dataset.dates is None else dataset.dates[firsts],
            str(dataset.time_column),
            options.date_order,
        )
        self.units = Units(dataset.unit_labels, str(dataset.unit_column))
        self.notes = [note for note in dataset.notes if not note.startswith(_OTHER_COMMANDS)]
        if absent := int(steps[-1]) + 1 - len(steps):
            self.notes.append(
                f"No unit has a row for {counted(absent, 'period')}, which the lift leaves out."
            )

    def spread(self, column: str) -> Floats:
        grid = np.full(self.shape, np.nan)
        grid[self.cells] = self.dataset.columns[column][0]
        return grid

    def panel(self, campaign: Campaign, column: str | None) -> Panel:
        excluded = set(self.units.find(campaign.exclude, "--exclude"))
        starts, stop = self._timing(campaign, column, excluded)
        values = self.spread(campaign.outcome)[:, :stop]
        treated = sorted(starts)
        donors = self._donors(campaign, starts, excluded)
        pool = Pool(values, self.units.names, treated, donors, self.notes)
        pool.mend_holes(self.missing, self.calendar.labels)
        pool.drop_total()
        pool.drop_unopened(min(starts.values()))
        donors = pool.donors
        if not donors:
            raise DataError("There are no donors: every unit is treated or left out.", self._repair(starts))
        rows = values[donors]
        order: Integers = np.array(donors)[np.lexsort((rows[:, -1], rows[:, 0], rows.sum(1)))]
        step = self.dataset.spacing or ""
        if step == "period" and (header := str(self.dataset.time_column).casefold()) in _STEPS:
            step = header
        return Panel(
            values[treated],
            np.array([starts[unit] for unit in treated]),
            values[order],
            tuple(self.units.names[unit] for unit in treated),
            tuple(self.units.names[unit] for unit in order),
            self.calendar.labels[:stop],
            campaign.outcome,
            step if step in _STEPS else "period",
            tuple(dict.fromkeys([*self.calendar.notes, *self.notes])),
        )

    def _timing(
        self, campaign: Campaign, column: str | None, excluded: set[int]
    ) -> tuple[dict[int, int], int]:
        """Each treated unit's start, and the number of periods to use."""
        labels = self.calendar.labels
        stop = len(labels) if campaign.end is None else self.calendar.count_to(campaign.end, "--end")
        flags = None if column is None else self.spread(column)
        if flags is None:
            treated = self.units.find(campaign.treated, "--treated")
        else:
            treated = assignment.flagged_units(flags, str(column))
        if campaign.planned:
            starts = dict.fromkeys(treated, stop)
        elif flags is not None and not as_list(campaign.start):
            starts = assignment.flagged_starts(flags, treated)
        else:
            starts = assignment.named_starts(treated, campaign.start, self.units, self.calendar)
        starts = {unit: start for unit, start in starts.items() if unit not in excluded}
        if not starts:
            raise OptionError("No unit is treated.", "Give --treated their names, or a 0/1 column.")
        if flags is not None:
            self._refuse_conflict(flags, starts, stop)
        if campaign.planned:
            return starts, stop
        first = min(starts.values())
        if first == 0:
            raise DataError(
                f"There is no period before the start: the data begin at {labels[0]}.",
                "Add earlier periods, or give the campaign's first period as --start.",
            )
        if max(starts.values()) >= len(labels):
            raise DataError(
                f"There is no period from the start on: the data end at {labels[-1]}.",
                "Check --start. To plan a campaign that has not run, give --duration in its place.",
            )
        if first >= stop:
            raise OptionError(
                f"--end comes before the start, {labels[first]}.", "Give the campaign's last period."
            )
        starts = {
            unit: start for unit, start in starts.items() if start < stop
        }  # The rest are donors until then.
        if flags is not None:
            stop = assignment.flagged_stop(flags[:, :stop], starts, self.units, self.calendar)
        if stop < len(labels):
            self.notes.append(f"Left out {counted(len(labels) - stop, 'period')} after {labels[stop - 1]}.")
        return starts, stop

    def _refuse_conflict(self, flags: Floats, starts: dict[int, int], stop: int) -> None:
        """A column that switches on says when the campaign began, and --start may not say otherwise."""
        for unit, switch in sorted(assignment.flagged_starts(flags, list(starts)).items()):
            if 0 < switch < stop and switch != starts[unit]:
                name = quoted(self.units.names[unit])
                label = self.calendar.labels[switch]
                raise OptionError(
                    f"The 0/1 column starts {name} at {label}, which contradicts --start or --duration.",
                    "Leave that out, or name the units with --treated.",
                )

    def _donors(self, campaign: Campaign, starts: dict[int, int], excluded: set[int]) -> list[int]:
        chosen = self.units.find(campaign.donors, "--donors")
        if both := [quoted(self.units.names[unit]) for unit in chosen if unit in starts]:
            raise OptionError(f"{listing(both)} cannot be both treated and a donor.", "Correct --donors.")
        pool = range(self.shape[0]) if campaign.donors is None else chosen
        return [unit for unit in pool if unit not in starts and unit not in excluded]

    def _repair(self, starts: dict[int, int]) -> str:
        first = min(starts.values())
        last = max(starts.values())
        if first == last:
            return _MORE_UNITS
        return (
            f"Staggered starts need units that stay untreated. With --end {self.calendar.labels[last - 1]}, "
            "those that start last are the donors."
        )
