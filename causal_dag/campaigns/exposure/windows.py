"""The campaign's stretch of time, and the placebo's, which is wound back by whole weeks."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from causal_dag.campaigns.exposure.logs import DAY, WEEK, Logs
from causal_dag.errors import DataError, OptionError
from causal_dag.numerics.arrays import Integers, Mask
from causal_dag.tables.cells import spell

_STRAYS = 0.001  # A few wrong dates do not make a log any longer.


@dataclass(frozen=True)
class Window:
    start: int
    stop: int  # The first second after it.

    def holds(self, time: Integers) -> Mask:
        return (time >= self.start) & (time < self.stop)

    @property
    def dates(self) -> tuple[str, str]:
        """As --start and --end take them: the last day is included."""
        return shown(self.start), shown(self.stop if self.stop % DAY else self.stop - DAY)

    def __str__(self) -> str:
        return " to ".join(self.dates)


def shown(second: int) -> str:
    return spell(datetime(1970, 1, 1) + timedelta(seconds=second))


def covered(time: Integers) -> Window:
    """The whole days that a log covers."""
    strays = int(_STRAYS * len(time))
    first, last = np.partition(time, (strays, len(time) - 1 - strays))[[strays, -1 - strays]].tolist()
    # The tails count up to a day further, so that a thinly visited last day is not lost.
    near = time[(time >= first - DAY) & (time <= last + DAY)]
    return Window(int(near.min()) // DAY * DAY, (int(near.max()) // DAY + 1) * DAY)


def campaign_window(logs: Logs, start: int, end: int | None, notes: list[str]) -> Window:
    passes = covered(logs.passes.time)
    visits = covered(logs.visits.time)
    stop = passes.stop if end is None else end if end % DAY else end + DAY
    if end is not None and stop <= start:
        raise OptionError(f"--end {shown(end)} is not after --start {shown(start)}.")
    for name, log in (("passes", passes), ("visits", visits)):
        if log.stop <= start or log.start >= stop:
            raise DataError(
                f"There are no {name} in the campaign: they run from {log}, and it starts on {shown(start)}.",
                "Check --start and --end.",
            )
        if log.stop < stop:  # Beyond it, someone who passed or visited would look as if they had not.
            stop = log.stop
            notes.append(f"The {name} end on {log.dates[1]}, so the campaign is measured up to then.")
    if start - visits.start < WEEK:
        raise DataError(
            f"The visits begin on {shown(visits.start)}, which leaves less than a week before the start on "
            f"{shown(start)}. People are compared on what they did before the campaign.",
            "Give earlier visits, or check --start.",
        )
    return Window(start, stop)


def placebo_window(logs: Logs, campaign: Window) -> Window | None:
    """As long as the campaign if a week of history is left before it, and else the history's later half."""
    history = (campaign.start - covered(logs.visits.time).start) // WEEK
    length = campaign.stop - campaign.start
    needed = -(-length // WEEK)
    back = WEEK * (needed if needed < history else history // 2)
    return Window(campaign.start - back, campaign.start - back + min(length, back)) if back else None
