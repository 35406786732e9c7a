"""The channels' returns on the spend in some periods and units."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import Plottable
from causal_dag.fitting.model import FittedModel
from causal_dag.graph.graph import Graph
from causal_dag.media.checks import convergence_check
from causal_dag.media.curves import share_after_the_end
from causal_dag.media.record import FitRecord
from causal_dag.media.returns import (
    ChannelReturn,
    PosteriorEstimate,
    ReturnDraws,
    joint_returns,
    return_draws,
    spend_in,
)
from causal_dag.media.rows import Window

if TYPE_CHECKING:
    import pandas as pd

_WORTH_A_NOTE = 0.05  # A judgement: the share of a window's spend that acts after the table has ended.


@dataclass(frozen=True, repr=False, eq=False)
class Returns(Plottable, HasNotes):
    """What each channel returns on a part of its spend.

    Attributes
    ----------
    roas, joint_roas, summary, level, notes
        As for a whole fit. A return is NaN where nothing was spent, or where the channel is not identified.
        So is ``from_data``, which is known only for the whole table.
    start, end : str
        The first and the last period of the spend.
    units : tuple of str, or None
        Where it was spent. None stands for all units.
    """

    presented_by = "media.returns"

    graph: Graph
    model: FittedModel
    roas: Mapping[str, ChannelReturn]
    return_draws: Mapping[str, ReturnDraws]  # Their `from_data` is the whole table's.
    joint_roas: Mapping[tuple[str, ...], PosteriorEstimate]
    level: float
    start: str
    end: str
    units: tuple[str, ...] | None
    coded_notes: tuple[Note, ...]

    @property
    def summary(self) -> "pd.DataFrame":
        """The returns, with a row for each channel."""
        return returns_frame(self.roas)


def window_returns(record: FitRecord, window: Window, level: float, of_the_fit: Iterable[Note]) -> Returns:
    """``of_the_fit`` are the notes that hold for any of its returns."""
    model = record.model
    whole = record.return_draws
    identified = [channel for channel, each in whole.items() if each.is_identified]
    found = whole if window.is_whole else return_draws(model, identified, window)[0]
    draws = {
        channel: found[channel] if channel in identified else each.unknown(spend_in(model, channel, window))
        for channel, each in whole.items()
    }
    roas = {channel: each.summary(level) for channel, each in draws.items()}
    if not window.is_whole:
        roas = {channel: replace(each, from_data=math.nan) for channel, each in roas.items()}
    notes = [convergence_check(roas).warning]
    late = {channel: share_after_the_end(model, channel, window) for channel in identified}
    if late := {channel: share for channel, share in late.items() if share > _WORTH_A_NOTE}:
        notes.append(Note("media.effect_after_the_end", shares=late))
    return Returns(
        graph=record.graph,
        model=model,
        roas=roas,
        return_draws=draws,
        joint_roas=joint_returns(model, draws, level, window),
        level=level,
        start=window.start,
        end=window.end,
        units=window.units,
        coded_notes=(*filter(None, notes), *of_the_fit),
    )


def returns_frame(roas: Mapping[str, ChannelReturn]) -> "pd.DataFrame":
    import pandas as pd

    rows = {}
    for channel, each in roas.items():
        row: dict[str, object] = {"spend": each.spend}
        for name, estimate in (("average", each.average), ("marginal", each.marginal)):
            low, high = estimate.interval
            row |= {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
        rows[channel] = row | {"from_data": each.from_data, "status": each.status}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("channel")
