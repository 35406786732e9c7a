"""A plan that the user brings: changes in the language of ``--do``, or a table of spend."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.curves.national import is_same_in_all_units, row_shares
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.model import Scenario
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.media.new_rows import new_cells
from causal_dag.media.planning.horizon import Draft, Horizon, value_under
from causal_dag.media.planning.national import is_billed, shared_out
from causal_dag.media.record import FitRecord
from causal_dag.media.rows import row_place
from causal_dag.media.scenarios import Changes, read_scenario
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable

_ROUNDED = 1e-3  # As a share of a column's total.


def draft_of_changes(record: FitRecord, horizon: Horizon, changes: Changes) -> Draft:
    """As in `Fit.effect`, a channel that another drives follows it. So does what that channel costs."""
    model = horizon.model
    window = horizon.window
    _require_no_spend_header(record, changes)
    scenario = read_scenario(replace(record, model=model), changes, window.periods)
    for each in scenario.interventions:
        if each.periods and not (each.periods[0] in window.periods and each.periods[-1] in window.periods):
            raise OptionError(
                f"'{each}' reaches outside the planned periods, {window.start} to {window.end}.",
                "Whole numbers count periods from the table's first. Dates work too.",
            )
        if each.node in horizon.national and not window.of_units.all():
            raise OptionError(f"'{each.node}' is national, so it cannot change in some units alone.")
    return draft_of_scenario(horizon, scenario)


def _require_no_spend_header(record: FitRecord, changes: Changes) -> None:
    graph = record.graph
    texts = [each for each in ([changes] if isinstance(changes, str) else changes) if isinstance(each, str)]
    named = {re.split(r"\[|[-+*]?=", text)[0].strip() for text in texts} - {*graph.nodes}
    for channel in graph.channels:
        if (header := graph.details(channel).spend) in named:
            raise OptionError(
                f"'{header}' is what '{channel}' costs, and a change acts on its exposure.",
                f"Write '{channel} *= 1.2', and the cost follows. For amounts of money, try a table.",
            )


def draft_of_scenario(horizon: Horizon, scenario: Scenario) -> Draft:
    model = horizon.model
    window = horizon.window
    spend = {}
    exposure = {}
    for channel in model.table.spend.keys() & model.causes.keys():
        before = only_column(model.table, channel)
        after = np.where(window.of_units, value_under(model, channel, before, scenario), before)
        if (after != before).any():
            exposure[channel] = after
            # Exposure may be free, or billed in another period. So the cost follows the part paid for.
            price = horizon.price(channel)
            paid_for = model.table.spend[channel] / price
            change = (value_under(model, channel, paid_for, scenario) - paid_for) * window.of_units
            if channel in horizon.national:
                change *= is_billed(model, channel)
            spend[channel] = np.where(change == 0, model.table.spend[channel], (paid_for + change) * price)
    return Draft(spend, exposure, scenario)


def draft_of_table(record: FitRecord, planned: Dataset) -> tuple[Horizon, Draft, list[Note]]:
    """The table's columns are under each channel's name or its `spend_key`. What it lacks stays as today."""
    _, period = new_cells(record.model, planned)
    _require_rows(planned, (period >= record.model.grid.shape[1]) | np.isin(period, record.model.grid.period))
    horizon = Horizon.over(record, range(period.min(), period.max() + 1))
    model = horizon.model
    rows = _rows_of(record, horizon, planned)
    spend = {}
    exposure = {}
    absent = []
    ignored = []
    for channel, returns in record.return_draws.items():
        if not planned.columns.keys() & {channel, spend_key(channel)}:
            absent.append(channel)
            continue
        paid, bought = _amounts(record, horizon, planned, channel, rows)
        if np.allclose(bought, only_column(model.table, channel), 1e-9, 0) and np.allclose(
            paid, model.table.spend[channel], 1e-9, 0
        ):
            continue
        if returns.is_identified:
            spend[channel] = paid
            exposure[channel] = bought
        elif not _is_alike(paid[rows], model.table.spend[channel][rows]):
            ignored.append(channel)
    notes = list(planned.notes)
    if absent:
        notes.append(Note("media.plan_lacks_columns", channels=tuple(absent)))
    if lacking := int(horizon.window.rows.sum()) - len(rows):
        notes.append(Note("media.plan_lacks_rows", count=lacking))
    if ignored:
        notes.append(Note("media.plan_ignored", channels=tuple(ignored)))
    return horizon, Draft(spend, exposure, horizon.scenario(exposure)), notes


def require_only_spend_to_change(
    record: FitRecord, horizon: Horizon, planned: Dataset, others: MediaTable | None
) -> None:
    """``others`` has the table's controls and mediators. A gain would omit a change in any of them."""
    graph = record.graph
    today = horizon.model.table

    def require_as_today(header: str, given: Floats, own: Floats, dataset: Dataset, repair: str) -> None:
        own = own[_rows_of(record, horizon, dataset)]
        if not _is_alike(given, own):
            place = row_place(dataset, np.abs(given - own).argmax())
            raise DataError(
                f"'{header}' differs from today's plan, as at {place}, but a table can change only channels.",
                f"Leave that column out. {repair}".strip(),
            )

    for key, own in ((VALUE, today.value), (SIZE, today.size)):
        if key in planned.columns and own is not None:
            require_as_today(graph.amount_headers[key], planned.columns[key][0], own, planned, "")
    if others is None:
        return
    for node, columns in others.columns.items():
        repair = "The fit gives no effect of it, but estimate may."
        if node in horizon.model.causes:
            repair = f"It follows the channels. To set it, try a change such as '{node} *= 1.1'."
        # A category's first label has no column in a fit, and shows in the others' columns.
        for name, own in today.columns[node].items():
            given = columns.get(name, np.zeros(others.dataset.rows))
            require_as_today(graph.headers.get(node, node), given, own, others.dataset, repair)


def _rows_of(record: FitRecord, horizon: Horizon, planned: Dataset) -> Integers:
    """Each planned row's position in the horizon's table."""
    grid = horizon.model.grid
    positions = np.full(grid.shape, -1)
    positions[grid.unit, grid.period] = np.arange(len(grid.unit))
    rows = positions[new_cells(record.model, planned)]
    _require_rows(planned, rows >= 0)
    return rows


def national_shares(record: FitRecord, horizon: Horizon, channel: str) -> Floats:
    """The part of a table's spend that is each row's own. A table repeats a national total in every unit."""
    if channel not in record.model.table.national:
        return np.ones(len(horizon.model.grid.unit))
    grid = record.model.grid
    shares = row_shares(record.model.table, grid, record.graph.outcome or "")
    return grid.unit_means(shares)[horizon.model.grid.unit]


def _amounts(record: FitRecord, horizon: Horizon, planned: Dataset, channel: str, rows: Integers) -> Floats:
    """The spend and the exposure in every row. If the table has one, the other follows at today's price."""
    table = horizon.model.table
    amounts = np.array([table.spend[channel], only_column(table, channel)])
    paid_today, bought_today = amounts[:, rows]
    price = horizon.price(channel)[rows]
    unit = horizon.model.grid.unit[rows]
    given = {
        key: values[0] for key, values in planned.columns.items() if key in (channel, spend_key(channel))
    }
    is_negative = np.less(list(given.values()), 0).any(axis=0) & (amounts[:, rows] >= 0).all(axis=0)
    if is_negative.any():
        raise DataError(
            f"'{channel}' is negative at {row_place(planned, is_negative.argmax())}.", "Give it 0 or more."
        )
    if spend_key(channel) in given:
        paid = given[spend_key(channel)] * national_shares(record, horizon, channel)[rows]
        bought = given.get(channel, _following(paid, paid_today, bought_today, 1 / price, unit))
    else:
        bought = given[channel]
        paid = _following(bought, bought_today, paid_today, price, unit)
    if len(given) == 2 and _is_alike(bought, bought_today) and not _is_alike(paid, paid_today, 10):
        raise DataError(
            f"'{record.graph.details(channel).spend}' differs from today's plan, but "
            f"'{record.graph.headers[channel]}' does not.",
            "Change both; or leave one column out, and it follows the other at today's prices.",
        )
    if channel in horizon.national:
        return _national_amounts(record, horizon, channel, given, rows)
    amounts[:, rows] = paid, bought
    return amounts


def _national_amounts(
    record: FitRecord, horizon: Horizon, channel: str, given: Mapping[str, Floats], rows: Integers
) -> Floats:
    """As `_amounts`, but the one follows the other's total in each period, wherever the cost is booked."""
    table = horizon.model.table
    grid = horizon.model.grid
    today = np.array([table.spend[channel], only_column(table, channel)])
    amounts = today.copy()
    shares = national_shares(record, horizon, channel)
    if spend_key(channel) in given:
        amounts[0, rows] = given[spend_key(channel)] * shares[rows]
    if channel in given:
        amounts[1, rows] = given[channel]
    for planned, own in ((amounts[0] / shares, today[0] / shares), (amounts[1], today[1])):
        if planned.any() and is_same_in_all_units(own, grid) and not is_same_in_all_units(planned, grid):
            raise DataError(
                f"'{channel}' is national, so it cannot change in some units alone.",
                "In each period, give every unit a row with the same figure for it.",
            )
    if len(given) == 1:
        stated, other = (1, 0) if channel in given else (0, 1)
        periods = np.unique(grid.period[rows])
        columns = amounts[stated], today[stated], today[other]
        totals = np.array([np.bincount(grid.period, each) for each in columns], float)
        new, before, others = totals[:, periods]
        rate = np.full(len(periods), today[other].sum() / today[stated].sum())
        totals[-1, periods] = _following(new, before, others, rate, np.zeros_like(periods))
        amounts[other] = shared_out(totals[-1], today[other], grid)
    return amounts


def _following(
    given: Floats, given_today: Floats, other_today: Floats, rate: Floats, unit: Integers
) -> Floats:
    """The exposure that goes with a spend, or the reverse: in today's proportion, or else at the ``rate``.

    A row that has only the other, as where spend is billed later, follows its unit's total.
    """
    totals, totals_today = (np.bincount(unit, each)[unit] for each in (given, given_today))
    multiple = np.divide(totals, totals_today, out=np.ones(len(given)), where=totals_today > 0)
    np.divide(given, given_today, out=multiple, where=given_today != 0)
    return np.where((given_today == 0) & (given != 0), given * rate, other_today * multiple)


def _is_alike(amounts: Floats, today: Floats, leeway: float = 1) -> bool:
    """But for the rounding of a typed table."""
    return bool(np.abs(amounts - today).sum() <= leeway * _ROUNDED * np.abs(today).sum())


def _require_rows(planned: Dataset, is_known: Mask) -> None:
    if not is_known.all():
        place = row_place(planned, is_known.argmin())
        raise DataError(
            f"The fit has no row for {place}, and so no plan to compare with.",
            "Leave that row out.",
        )
