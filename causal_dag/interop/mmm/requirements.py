"""What a tool would refuse in a table, or fit to no purpose. It is refused here, by name, or converted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.graph.notation import name_list
from causal_dag.interop.mmm.handover import Tool, ToolTable
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset

_FIRST_MADE_UP_DATE = np.datetime64("2000-01-03")  # A Monday.
_DAY = np.timedelta64(1, "D")
_LEAST_VARIATION = 1e-4  # Meridian's, as a share of the column's usual level.


def tool_dates(dataset: Dataset, periods: int, tool: Tool) -> tuple[NDArray[Any], Note | None]:
    """Each period's date for the tool, with a note where that is not the table's own."""
    if dataset.dates is None:
        note = Note("export.made_up_dates", first=str(_FIRST_MADE_UP_DATE))
        return _FIRST_MADE_UP_DATE + 7 * np.arange(periods), note
    times = dataset.dates[:periods]
    if tool.takes_steps is None:
        return times, None
    days = times.astype("datetime64[D]")
    steps = np.diff(days) / _DAY
    if tool.takes_steps(steps):
        return days, None
    usual = float(np.median(np.diff(times) / _DAY))
    if usual < 1 or not tool.takes_steps(np.array([round(usual)])):
        raise DataError(
            f"{tool.title} takes {tool.step_names}, and this table has a row every {dataset.spacing}.",
            f"Give a table of such periods, or use {flag('to', 'pymc-marketing')}, which takes any.",
        )
    return days[0] + round(usual) * np.arange(periods), Note("export.evened_dates", tool=tool.title)


def varies(cells: Floats) -> bool:
    """Whether it changes over time in any unit."""
    return bool((cells.std(axis=1) > _LEAST_VARIATION * np.abs(cells).mean(axis=1)).any())


def require_usable_amounts(model: JointModel, table: ToolTable, tool: Tool) -> None:
    faults = dict(_channel_faults(model, table, tool))
    if faults:
        others = [channel for channel in model.windows if channel not in faults]
        raise DataError(
            f"{tool.title} cannot use this table: {'; '.join(faults.values())}.",
            f"Correct {name_list(faults)}"
            + (f", or export only {flag('treatment', others)}." if others else "."),
        )
    outcome = table.cells(model.outcome)[:, table.first_fitted :]
    fault = tool.outcome_fault(outcome) if np.ptp(outcome, axis=1).any() else "is constant over time"
    if fault:
        raise DataError(
            f"{tool.title} cannot use this table: the outcome '{model.outcome}' {fault}.",
            "Give an outcome that counts up from zero, such as sales before returns and costs.",
        )
    if tool.needs_population and (table.media.value < 0).any():
        raise DataError(f"{tool.title} cannot use this table: the outcome's value is negative in some rows.")


def _channel_faults(model: JointModel, table: ToolTable, tool: Tool) -> Iterator[tuple[str, str]]:
    is_panel = table.grid.shape[0] > 1
    for channel in model.windows:
        amounts = [(f"'{channel}'", table.cells(channel), True)]
        if model.graph.details(channel).spend:
            amounts.append((f"the spend of '{channel}'", table.spend(channel), tool.needs_varying_spend))
        for name, cells, must_vary in reversed(amounts):
            fitted = cells[:, table.first_fitted :]
            after = " after the warm-up" if varies(cells) else ""
            if (cells < 0).any():
                yield channel, f"{name} is negative in some rows"
            elif not fitted.any():
                yield channel, f"{name} is zero in every row{after}"
            elif must_vary and not varies(fitted):
                yield channel, f"{name} is constant over time{' in each unit' if is_panel else ''}{after}"
