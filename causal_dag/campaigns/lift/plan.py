"""The smallest lift that a campaign could show, before it has run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from causal_dag.campaigns.lift.findings import Findings
from causal_dag.campaigns.lift.history import PlaceboDate, earlier_starts
from causal_dag.campaigns.lift.paths import percent
from causal_dag.core.words import counted, number
from causal_dag.reporting.render.report import Report, Table


@dataclass(frozen=True, repr=False, eq=False)
class LiftPlan(Findings):
    @cached_property
    def placebo_dates(self) -> tuple[PlaceboDate, ...]:
        """Here the run itself is one of them."""
        panel = self.run.panel
        return (
            *earlier_starts(self.run),
            PlaceboDate(panel.labels[panel.history], self.duration, self.run.value),
        )

    @property
    def duration(self) -> int:
        return self.run.panel.length

    @property
    def detectable_total(self) -> float:
        return self.detectable_lift * self.run.panel.cells

    @property
    def detectable_percent(self) -> float:
        """Of the treated units' latest periods."""
        return percent(self.detectable_lift, self.observed + self.detectable_lift)

    @property
    def detectable_roas(self) -> float | None:
        return None if self.cost is None else self.detectable_total / self.cost

    @property
    def _window(self) -> str:
        return "Placebo campaign"

    def report(self) -> Report:
        panel = self.run.panel
        share = f", or {number(self.detectable_percent, 2)}%" if self.observed > 0 else ""
        headline = (
            f"A campaign of {counted(self.duration, panel.step)} could detect a lift in {panel.outcome} of "
            f"{number(self.detectable_lift)} per treated unit and {panel.step}{share}, with 80% power at "
            f"the 5% level. That is {number(self.detectable_total)} in total"
        )
        headline += (
            "." if self.detectable_roas is None else f", or a ROAS of {number(self.detectable_roas, 3)}."
        )
        runs = [(str(date.start), date.periods, date.lift) for date in self.placebo_dates]
        tables = [
            Table("", ("Placebo start", "Periods", "Lift found"), runs),
            self._weights_table(),
            Table("", (), self._settings()),
        ]
        return Report(headline, tables, self.notes, self._figures())

    def full_report(self) -> Report:
        return self._page("Placebo campaigns in the history")

    def _fields(self) -> dict[str, Any]:
        own = ("duration", "detectable_total", "detectable_percent", "detectable_roas")
        return {**self._shared_fields(), **{key: getattr(self, key) for key in own}}
