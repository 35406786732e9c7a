"""A user's scenario, as interventions that a fit can answer."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from causal_dag.core.words import counted, listing
from causal_dag.errors import MOST_CHOICES, NotIdentifiedError, OptionError
from causal_dag.fitting.model import FittedModel, Scenario, intervened
from causal_dag.media.options import WindowOptions
from causal_dag.media.record import FitRecord
from causal_dag.media.returns import PosteriorEstimate
from causal_dag.media.rows import Window
from causal_dag.media.typed_changes import typed_amount
from causal_dag.scm.interventions import Change, read_interventions

Changes = Change | Iterable[Change]
_WINDOW = re.compile(r"\[(?P<span>[^][]+)\](?=\s*[-+*]?=)")


@dataclass(frozen=True)
class Effect(PosteriorEstimate):
    """A mean change in a row of the table. ``measured_in`` names the outcome, whose units it has."""

    measured_in: str


def read_scenario(record: FitRecord, scenario: Changes, within: range | None = None) -> Scenario:
    """A change that names no periods holds ``within`` these, or else in all."""
    model = record.model
    changes = [scenario] if isinstance(scenario, str | Mapping) else scenario
    counted_changes = (_with_positions(each, record) for each in changes)
    read = [
        each
        for one in counted_changes
        for each in read_interventions(one, within, record.graph.nodes, {}, (), typed_amount)
    ]
    periods = model.grid.shape[1]
    for each in read:
        if each.node in record.return_draws and not record.return_draws[each.node].is_identified:
            raise NotIdentifiedError(
                f"The effect of '{each.node}' is not identified.",
                "Calibrate it with one of the graph's 'experiments', or leave it as it is.",
            )
        if each.node not in model.causes:
            raise OptionError(
                f"The fit gives no effect of '{each.node}'.",
                f"Change {listing(model.causes, 'or', MOST_CHOICES)}; or use estimate for another node.",
            )
        if each.periods is not None and each.periods.stop > periods:
            raise OptionError(
                f"'{each}' reaches past the table, whose last period is {periods - 1}.",
                "Whole numbers count periods from 0. For a year, write it as in [2023-01..2023-12].",
            )
    found = Scenario(read)
    for channel in sorted({each.node for each in read} & {*record.graph.channels}):
        _require_no_negative(model, channel, found)
    return found


def _with_positions(change: Change, record: FitRecord) -> Change:
    """A window of dates, as in ``tv[2023-01..2023-03] = 0``, becomes one of periods counted from 0."""
    written = _WINDOW.search(change) if isinstance(change, str) else None
    if written is None:
        return change
    ends = [each.strip() for each in written["span"].split("..", 1)]
    if all(each.isdecimal() for each in ends) or not all(ends):
        return change
    options = WindowOptions.parse({"start": ends[0], "end": ends[-1]})
    try:
        periods = Window.of(record.model.table.dataset, record.model.grid, options).periods
    except OptionError as error:
        raise OptionError(f"Cannot find the periods {written[0]} of '{change}'.", error.repair) from None
    return _WINDOW.sub(f"[{periods[0]}..{periods[-1]}]", str(change), count=1)


def _require_no_negative(model: FittedModel, channel: str, scenario: Scenario) -> None:
    """A refund that the table itself holds may stay."""
    observed = model.causes[channel]
    changed = intervened(observed, channel, scenario.interventions)
    if rows := int(np.count_nonzero((changed < 0) & (observed >= 0) & model.grid.observed)):
        raise OptionError(
            f"This scenario makes '{channel}' negative in {counted(rows, 'row')}.",
            f"To cut it by a share, write '{channel} *= 0.8'.",
        )
