"""Who passed the ad in a window, who could see it, and who then visited.

Everyone's clock starts at their first pass, viewable or not. An earlier visit cannot be the ad's doing, and
starting at the first *viewable* pass would give the exposed less time in which to visit than the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.campaigns.exposure.habits import profile
from causal_dag.campaigns.exposure.logs import DAY, Logs, Passes, Sparse
from causal_dag.campaigns.exposure.windows import Window
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.numerics.arrays import Floats, Integers, Mask

FEWEST_IN_A_GROUP = 30  # The usual rule of thumb for taking a mean to be normal.


@dataclass(frozen=True)
class Cohort:
    """One entry for each person who passed in the window."""

    person: Integers
    passes: Integers
    exposures: Integers
    exposed_at_once: Mask  # On the first pass.
    days_left: Floats  # From the first pass to the window's end.
    # For each store visit since a first pass: whose entry it is, and how many whole days later it came.
    visitor: Integers
    days_later: Integers
    profile: Sparse  # When in the week they passed.

    @cached_property
    def exposed(self) -> Mask:
        return self.exposures > 0

    @cached_property
    def visited(self) -> Floats:
        return (np.bincount(self.visitor, minlength=len(self.person)) > 0).astype(float)

    def four_groups(self) -> dict[str, int]:
        counts = np.bincount(2 * ~self.exposed + (self.visited == 0), minlength=4).tolist()
        names = ("exposed_visited", "exposed_not_visited", "unexposed_visited", "unexposed_not_visited")
        return dict(zip(names, counts, strict=True))


def find_cohort(logs: Logs, passes: Passes, window: Window) -> Cohort:
    inside = window.holds(passes.time)
    time = passes.time[inside]
    viewable = passes.viewable[inside]
    person, first, entry, counts = np.unique(
        passes.person[inside], return_index=True, return_inverse=True, return_counts=True
    )
    clock = np.full(logs.count, window.stop)
    clock[person] = time[first]
    visits = logs.store_visits
    if not (visits.time % DAY).any():  # With dates alone, a visit on the day would seem to precede the pass.
        clock[person] = np.maximum(time[first] // DAY * DAY, window.start)
    later = visits.where((visits.time >= clock[visits.person]) & (visits.time < window.stop))
    is_first = time == time[first][entry]
    cohort = Cohort(
        person=person,
        passes=counts,
        exposures=np.bincount(entry[viewable], minlength=len(person)),
        exposed_at_once=np.bincount(entry[viewable & is_first], minlength=len(person)) > 0,
        days_left=(window.stop - time[first]) / DAY,
        visitor=np.searchsorted(person, later.person),
        days_later=(later.time - clock[later.person]) // DAY,
        profile=profile(entry, time, len(person)),
    )
    exposed = int(cohort.exposed.sum())
    if min(exposed, len(person) - exposed) < FEWEST_IN_A_GROUP:
        raise DataError(
            f"From {window}, {exposed:,} people could see the ad and {len(person) - exposed:,} passed "
            f"without being able to. A comparison needs at least {FEWEST_IN_A_GROUP} of each.",
            "The passes must hold both kinds, such as those who went by on the other side.",
        )
    if np.ptp(cohort.visited) == 0:
        raise DataError(
            f"From {window}, {'everyone' if cohort.visited[0] else 'nobody'} who passed the ad then visited "
            "the store, so there is nothing to compare.",
            f"Check {flag('store')}, {flag('start')} and {flag('end')}.",
        )
    return cohort
