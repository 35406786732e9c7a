"""Placebo campaigns in the history, and the smallest lift that they say could be detected."""

import math
from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.lift.cohorts import Run, run_recipe
from causal_dag.campaigns.lift.inference import Verdict

_MOST_DATES = 6
_EIGHTY_PERCENT = 0.8416  # Of a normal distribution lies below this many standard deviations.


@dataclass(frozen=True)
class PlaceboDate:
    start: str | int
    periods: int
    lift: float


def earlier_starts(run: Run) -> tuple[PlaceboDate, ...]:
    """The same method at earlier starts, with a campaign as long as the real one where the history allows."""
    panel = run.panel
    earliest = max(panel.history // 2, run.recipe.shortest_history)
    length = min(panel.length, max(panel.history // 3, 1), panel.history - earliest)
    if length < 1:
        return ()
    starts = np.unique(np.linspace(earliest, panel.history - length, _MOST_DATES).round().astype(int))
    return tuple(
        PlaceboDate(
            panel.labels[start],
            length,
            run_recipe(panel.backdated(start, length), run.recipe, placebos=False).value,
        )
        for start in starts.tolist()
    )


def smallest_detectable(verdict: Verdict, dates: tuple[PlaceboDate, ...]) -> float:
    """The lift that would clear the test's margin in four of five runs that err as the placebo dates do.

    Overlapping dates can all be quiet by luck, so they never count as quieter than the standard error.
    """
    spread = math.sqrt(sum(date.lift**2 for date in dates) / max(len(dates), 1))
    return verdict.margin + _EIGHTY_PERCENT * max(spread, verdict.std_error)
