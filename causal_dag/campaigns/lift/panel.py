"""The one shape of data that the lift methods see."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.numerics.arrays import Floats, Integers


@dataclass(frozen=True)
class Cohort:
    """The treated units that start together."""

    start: int
    members: Floats  # (units, periods)
    share: float  # Of all treated unit-periods.
    names: tuple[str, ...]


@dataclass(frozen=True)
class Panel:
    """A full grid of outcomes, with a row for each unit and a column for each period."""

    treated: Floats
    starts: Integers  # Each treated unit's first period of the campaign.
    donors: Floats  # In an order that their values decide, so that no answer depends on their names.
    treated_names: tuple[str, ...]
    donor_names: tuple[str, ...]
    labels: tuple[str | int, ...]  # Of the periods.
    outcome: str
    step: str  # What a period is called.
    notes: tuple[Note, ...] = ()
    reserved: tuple[str, ...] = ()  # Where the treated units are yet to be chosen: those that must be donors.

    @property
    def periods(self) -> int:
        return len(self.labels)

    @property
    def history(self) -> int:
        """The periods before any unit starts."""
        return int(self.starts.min())

    @property
    def treated_cells(self) -> int:
        """The treated unit-periods."""
        return int((self.periods - self.starts).sum())

    @property
    def duration(self) -> int:
        """The periods of a typical treated unit's campaign."""
        return round(self.treated_cells / len(self.treated))

    def cohorts(self) -> list[Cohort]:
        cohorts = []
        for start in sorted(set(self.starts.tolist())):
            members = self.treated[self.starts == start]
            names = tuple(compress(self.treated_names, self.starts == start))
            share = len(members) * (self.periods - start) / self.treated_cells
            cohorts.append(Cohort(start, members, share, names))
        return cohorts

    def backdated(self, start: int, duration: int) -> "Panel":
        """As if every treated unit had had its campaign in these periods, and the data ended there."""
        stop = start + duration
        return replace(
            self,
            treated=self.treated[:, :stop],
            starts=np.full(len(self.treated), start),
            donors=self.donors[:, :stop],
            labels=self.labels[:stop],
        )
