"""Read a table in long form, and lay it out as units by periods."""

import os

import numpy as np

from causal_dag.campaigns.lift.options import CampaignOptions
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.campaigns.lift.reading import assignment
from causal_dag.campaigns.lift.reading.calendar import Calendar
from causal_dag.campaigns.lift.reading.donor_pool import DonorPool
from causal_dag.core.limits import require_memory
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError, OptionError, located, suggest
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.cells import quoted
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.errors import AxisError
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import NodeColumns, OpenTable

_STEPS = ("hour", "day", "week", "month", "quarter", "year")
_BYTES_PER_CELL = 80  # A judgement: a fit holds about ten arrays as large as the panel.
_MORE_UNITS = "Add untreated units to the table. Without any, the campaign cannot be told from the season."
# These speak of lags, of unit effects and of taking rows as independent, none of which a lift has.
_IRRELEVANT_NOTES = ("tables.gaps", "tables.single_row_units", "tables.detected_time")


def read_panel(data: object, campaign: CampaignOptions, options: ReadOptions) -> Panel:
    with located(data if isinstance(data, str | os.PathLike) else None):
        try:
            dataset, column = _read(data, campaign, options)
        except AxisError as error:
            error.repair = error.repair_keeping_axis
            raise
        return _Grid(dataset, options).panel(campaign, column)


def _read(data: object, campaign: CampaignOptions, options: ReadOptions) -> tuple[Dataset, str | None]:
    """The needed columns, and the name of the 0/1 column if ``treated`` is one."""
    may_be_column = [
        name for name in campaign.treated if isinstance(name, str) and len(campaign.treated) == 1
    ]
    names = [campaign.outcome, *may_be_column, *filter(None, [options.time])]
    table = OpenTable(
        data,
        {name: name for name in names},
        options,
        further=NodeColumns(outcome=campaign.outcome, needs_time=True),
    )
    if not table.has(campaign.outcome):
        repair = (
            f"Name it with {flag('outcome')}. The table needs a row for each unit and period, not a column "
            "for each unit."
        )
        if likely := table.misspelt_as(campaign.outcome):
            repair = suggest(campaign.outcome, [likely])
        raise DataError(f"There is no outcome column '{campaign.outcome}'.", repair)
    column = next(filter(table.has, may_be_column), None)
    numbers = [campaign.outcome, *filter(None, [column])]
    time = options.time
    if not (time and table.has(time)):
        time = table.dataset(numbers=numbers).time_column
    if time is None:
        raise OptionError("No column of dates or periods was found.", f"Name it with {flag('time')}.")
    try:
        # Read as labels too, so that a start may be spelt as the cells are: 1989, or a fiscal week.
        return table.dataset(numbers=numbers, categories=[time]), column
    except DataError:
        dataset = table.dataset(numbers=numbers)
        if dataset.period is None or dataset.rows >= 2 * len(np.unique(dataset.period)):
            raise
        raise DataError("There are no donors: most periods have only one unit.", _MORE_UNITS) from None


class _Grid:
    """A table as units by periods."""

    def __init__(self, dataset: Dataset, options: ReadOptions) -> None:
        if dataset.unit is None or dataset.period is None or not dataset.levels:
            raise OptionError(
                "A lift needs three different columns.",
                f"Give {flag('unit')}, {flag('time')} and {flag('outcome')}.",
            )
        self.dataset = dataset
        self.missing = options.missing
        # Any row of a period serves to name it.
        periods, examples, columns = np.unique(dataset.period, return_index=True, return_inverse=True)
        self.cells = (dataset.unit, columns)
        self.shape = (len(dataset.unit_labels), len(periods))
        cells = self.shape[0] * self.shape[1]
        require_memory(_BYTES_PER_CELL * cells, "This panel", "Use fewer units or periods.")
        time = next(iter(dataset.levels))
        self.calendar = Calendar(
            spellings=[dataset.levels[time][int(code)] for code in dataset.columns[time][0, examples]],
            dates=None if dataset.dates is None else dataset.dates[examples],
            header=str(dataset.time_column),
            order=options.date_order,
        )
        self.units = assignment.Units(dataset.unit_labels, str(dataset.unit_column))
        self.notes = [note for note in dataset.notes if note.code not in _IRRELEVANT_NOTES]
        if absent := int(periods[-1]) + 1 - len(periods):
            self.notes.append(Note("lift.absent_periods", count=absent))

    def panel(self, campaign: CampaignOptions, column: str | None) -> Panel:
        excluded = set(self.units.find(campaign.exclude, "exclude"))
        starts, stop = self._timing(campaign, column, excluded)
        values = self._pivot(campaign.outcome)[:, :stop]
        treated = sorted(starts)
        pool = DonorPool(values, self.units.names, treated, self._donors(campaign, starts, excluded))
        pool.mend_holes(self.missing, self.calendar.labels)
        pool.drop_total()
        pool.drop_unopened(min(starts.values(), default=stop))
        if not pool.donors:
            raise self._no_donors(starts)
        donors = pool.ordered_donors()
        return Panel(
            treated=values[treated],
            starts=np.array([starts[unit] for unit in treated]),
            donors=values[donors],
            treated_names=tuple(self.units.names[unit] for unit in treated),
            donor_names=tuple(self.units.names[unit] for unit in donors),
            labels=self.calendar.labels[:stop],
            outcome=campaign.outcome,
            step=self._step(),
            notes=tuple(dict.fromkeys([*self.calendar.notes, *self.notes, *pool.notes])),
            reserved=tuple(
                self.units.names[unit] for unit in self.units.find(campaign.donors or (), "donors")
            ),
        )

    def _pivot(self, column: str) -> Floats:
        grid = np.full(self.shape, np.nan)
        grid[self.cells] = self.dataset.columns[column][0]
        return grid

    def _step(self) -> str:
        """What a period is called. A counter may say so in its header."""
        step = self.dataset.spacing
        if step == "period":
            step = str(self.dataset.time_column).casefold()
        return step if step in _STEPS else "period"

    def _timing(
        self, campaign: CampaignOptions, column: str | None, excluded: set[int]
    ) -> tuple[dict[int, int], int]:
        """Each treated unit's start, and the number of periods to use."""
        labels = self.calendar.labels
        is_planned = campaign.is_planned  # Every period is then history.
        stop = len(labels) if campaign.end is None else self.calendar.count_to(campaign.end)
        indicator = None if column is None else self._pivot(column)
        if indicator is None:
            treated = self.units.find(campaign.treated, "treated")
        else:
            treated = assignment.indicated_units(indicator, str(column))
        if is_planned:
            starts = dict.fromkeys(treated, stop)
        elif indicator is not None and not campaign.start:
            starts = assignment.indicated_starts(indicator, treated)
        else:
            starts = assignment.named_starts(treated, campaign.start, self.units, self.calendar)
        starts = {unit: start for unit, start in starts.items() if unit not in excluded}
        if not starts and campaign.choose is None:
            raise OptionError("No unit is treated.", f"Give {flag('treated')} their names, or a 0/1 column.")
        if indicator is not None:
            self._refuse_conflict(indicator, starts, stop, is_planned)
        if is_planned:
            return starts, stop
        self._require_before_and_after(starts, stop)
        # Units that start after the end are donors until then.
        starts = {unit: start for unit, start in starts.items() if start < stop}
        if indicator is not None:
            stop = assignment.indicated_stop(indicator[:, :stop], starts, self.units, self.calendar)
        if stop < len(labels):
            self.notes.append(Note("lift.periods_after_end", count=len(labels) - stop, end=labels[stop - 1]))
        return starts, stop

    def _require_before_and_after(self, starts: dict[int, int], stop: int) -> None:
        labels = self.calendar.labels
        first = min(starts.values())
        if first == 0:
            raise DataError(
                f"There is no period before the start: the data begin at {labels[0]}.",
                f"Add earlier periods, or give the campaign's first period as {flag('start')}.",
            )
        if max(starts.values()) >= len(labels):
            raise DataError(
                f"There is no period from the start on: the data end at {labels[-1]}.",
                f"Check {flag('start')}. To plan a campaign that has not run, give {flag('duration')} in its "
                "place.",
            )
        if first >= stop:
            raise OptionError(
                f"{flag('end')} comes before the start, {labels[first]}.", "Give the campaign's last period."
            )

    def _refuse_conflict(
        self, indicator: Floats, starts: dict[int, int], stop: int, is_planned: bool
    ) -> None:
        """A column that switches on says when the campaign began, and no option may say otherwise."""
        for unit, switch in sorted(assignment.indicated_starts(indicator, list(starts)).items()):
            if 0 < switch < stop and is_planned:
                first = min(assignment.indicated_starts(indicator, list(starts)).values())
                before = self.calendar.labels[max(first, 1) - 1]
                raise OptionError(
                    f"The 0/1 column marks an earlier campaign, in {quoted(self.units.names[unit])} from "
                    f"{self.calendar.labels[switch]}. A plan would take its lift for noise.",
                    f"Stop the history before it with {flag('end', before)}, "
                    f"or give its units to {flag('exclude')}. In a plan, {flag('treated')} names the units "
                    "of the new test.",
                )
            if 0 < switch < stop and switch != starts[unit]:
                raise OptionError(
                    f"The 0/1 column starts {quoted(self.units.names[unit])} at "
                    f"{self.calendar.labels[switch]}, which contradicts {flag('start')}.",
                    f"Leave that out, or name the units with {flag('treated')}.",
                )

    def _donors(self, campaign: CampaignOptions, starts: dict[int, int], excluded: set[int]) -> list[int]:
        chosen = self.units.find(campaign.donors or (), "donors")
        if both := [quoted(self.units.names[unit]) for unit in chosen if unit in starts]:
            raise OptionError(
                f"{listing(both)} cannot be both treated and a donor.", f"Correct {flag('donors')}."
            )
        pool = range(self.shape[0]) if campaign.donors is None or campaign.choose else chosen
        return [unit for unit in pool if unit not in starts and unit not in excluded]

    def _no_donors(self, starts: dict[int, int]) -> DataError:
        last = max(starts.values(), default=0)
        repair = _MORE_UNITS
        if min(starts.values(), default=0) < last:
            repair = (
                "Staggered starts need units that stay untreated. With "
                f"{flag('end', self.calendar.labels[last - 1])}, those that start last are the donors."
            )
        return DataError("There are no donors: every unit is treated or left out.", repair)
