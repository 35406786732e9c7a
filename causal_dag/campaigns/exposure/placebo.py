"""The placebo test: the whole analysis again, on a window before the ad, where the true lift is 0."""

from dataclasses import dataclass, replace

from causal_dag.campaigns.exposure.analysis import analyse
from causal_dag.campaigns.exposure.cohort import Cohort, find_cohort
from causal_dag.campaigns.exposure.logs import DAY, Logs
from causal_dag.campaigns.exposure.options import ExposureOptions
from causal_dag.campaigns.exposure.windows import Window, covered, placebo_window
from causal_dag.core.notes import Note
from causal_dag.errors import DataError


@dataclass(frozen=True)
class Placebo:
    """The analysis of a window that had no ad.

    Attributes
    ----------
    start, end : str
        The window's first and last day.
    value, std_error, interval
        The lift that it shows.
    naive, naive_interval
        Its raw gap.
    groups : dict of str to int
        The exposed and the unexposed who did and did not visit.
    wound_back_passes : bool
        Whether the campaign's passes stood in for the window's own.
    passed : bool
        Whether the interval holds 0.
    """

    start: str
    end: str
    value: float
    std_error: float
    interval: tuple[float, float]
    naive: float
    naive_interval: tuple[float, float]
    groups: dict[str, int]
    wound_back_passes: bool

    @property
    def passed(self) -> bool:
        return self.interval[0] <= 0 <= self.interval[1]


def run_placebo(logs: Logs, campaign: Window, options: ExposureOptions) -> tuple[Placebo | None, list[Note]]:
    window = placebo_window(logs, campaign)
    if window is None:
        return None, [Note("exposure.no_placebo_window")]
    notes = [Note("exposure.short_placebo")] if window.length < campaign.length else []
    cohort = _own_cohort(logs, window)
    is_wound_back = cohort is None
    try:
        if cohort is None:
            notes.append(Note("exposure.wound_back_passes", window=window))
            earlier = replace(logs.passes, time=logs.passes.time - (campaign.start - window.start))
            cohort = find_cohort(logs, earlier, window)
        analysis = analyse(logs, cohort, window, options)
    except DataError as error:
        return None, [*notes, Note("exposure.placebo_failed", cause=error.cause)]
    start, end = window.dates
    placebo = Placebo(
        start=start,
        end=end,
        value=analysis.lift.value,
        std_error=analysis.lift.std_error,
        interval=analysis.lift.interval,
        naive=analysis.naive.value,
        naive_interval=analysis.naive.interval,
        groups=cohort.four_groups(),
        wound_back_passes=is_wound_back,
    )
    return placebo, notes


def _own_cohort(logs: Logs, window: Window) -> Cohort | None:
    """None where passes were not logged then, or none counted as viewable with no ad to see."""
    if covered(logs.passes.time).start > window.start + DAY:
        return None
    try:
        return find_cohort(logs, logs.passes, window)
    except DataError:
        return None
