"""The campaign's stretch of time, and the placebo's, which is wound back by whole weeks."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from causal_dag.campaigns.exposure.logs import DAY, WEEK, Logs
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError
from causal_dag.numerics.arrays import Integers, Mask
from causal_dag.tables.cells import spell

_STRAYS = 0.001  # The share trimmed from each end: a judgement, so that a few wrong dates lengthen no log.


@dataclass(frozen=True)
class Window:
    start: int
    stop: int  # The first second after it.

    def holds(self, time: Integers) -> Mask:
        return (time >= self.start) & (time < self.stop)

    @property
    def length(self) -> int:
        return self.stop - self.start

    @property
    def dates(self) -> tuple[str, str]:
        """As the options ``start`` and ``end`` take them: the last day is included."""
        return _spelt(self.start), _spelt(self.stop if self.stop % DAY else self.stop - DAY)

    def __str__(self) -> str:
        return " to ".join(self.dates)


def _spelt(second: int) -> str:
    return spell(datetime(1970, 1, 1) + timedelta(seconds=second))


def covered(time: Integers) -> Window:
    """The whole days that a log covers."""
    strays = int(_STRAYS * len(time))
    first, last = np.partition(time, (strays, len(time) - 1 - strays))[[strays, -1 - strays]].tolist()
    # The tails count up to a day further, so that a thinly visited last day is not lost.
    near = time[(time >= first - DAY) & (time <= last + DAY)]
    return Window(int(near.min()) // DAY * DAY, (int(near.max()) // DAY + 1) * DAY)


def campaign_window(logs: Logs, start: int, end: int | None) -> tuple[Window, list[Note]]:
    passes = covered(logs.passes.time)
    visits = covered(logs.visits.time)
    stop = passes.stop
    if end is not None:
        stop = end if end % DAY else end + DAY  # A date alone includes its whole day.
        if stop <= start:
            raise OptionError(f"{flag('end', _spelt(end))} is not after {flag('start', _spelt(start))}.")
    notes = []
    for name, log in (("passes", passes), ("visits", visits)):
        if log.stop <= start or log.start >= stop:
            raise DataError(
                f"There are no {name} in the campaign: they run from {log}, and it starts on "
                f"{_spelt(start)}.",
                f"Check {flag('start')} and {flag('end')}.",
            )
        if log.stop < stop:  # Beyond it, someone who passed or visited would look as if they had not.
            stop = log.stop
            notes.append(Note("exposure.log_ends_early", table=name, last_day=log.dates[1]))
    if start - visits.start < WEEK:
        raise DataError(
            f"The visits begin on {_spelt(visits.start)}, which leaves less than a week before the start on "
            f"{_spelt(start)}. People are compared on what they did before the campaign.",
            f"Give earlier visits, or check {flag('start')}.",
        )
    return Window(start, stop), notes


def placebo_window(logs: Logs, campaign: Window) -> Window | None:
    """As long as the campaign if a week of history is left before it, and else the history's later half."""
    history = (campaign.start - covered(logs.visits.time).start) // WEEK
    needed = math.ceil(campaign.length / WEEK)
    back = WEEK * (needed if needed < history else history // 2)
    start = campaign.start - back
    return Window(start, start + min(campaign.length, back)) if back else None
