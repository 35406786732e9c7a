"""A campaign's lift, and how it describes itself."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from causal_dag.campaigns.lift import paths
from causal_dag.campaigns.lift.findings import Findings
from causal_dag.campaigns.lift.inference import LEVEL
from causal_dag.campaigns.lift.ranking import Ranking, rank_placebos
from causal_dag.core.words import Cell, counted, number
from causal_dag.reporting.render.report import Report, Table

Interval = tuple[float, float]
_MOST_PERIODS = 16


@dataclass(frozen=True, repr=False, eq=False)
class Lift(Findings):
    estimand = "att"

    @property
    def value(self) -> float:
        """The mean lift per treated unit and period."""
        return self.run.value

    @property
    def std_error(self) -> float:
        """For `prepost` with one start it is the GLS fit's own, which the interval does not trust."""
        textbook = self.run.fits[0].std_error if len(self.run.fits) == 1 else None
        return self.verdict.std_error if textbook is None else textbook

    @property
    def interval(self) -> Interval:
        """The constant lifts that the test behind `p_value` does not reject at 5%."""
        return self.verdict.low, self.verdict.high

    @property
    def p_value(self) -> float:
        return self.verdict.p_value

    @property
    def rho(self) -> float | None:
        """The AR(1) coefficient of `prepost`, with one start."""
        return self.run.fits[0].rho if len(self.run.fits) == 1 else None

    @property
    def adjustment(self) -> frozenset[str]:
        """The donors that take part."""
        return frozenset(self.weights)

    @property
    def naive(self) -> float:
        """The treated units' mean after the start less their mean before it."""
        before = self.run.pooled([cohort.members[:, : cohort.start].mean() for cohort in self.run.cohorts])
        return self.observed - float(before)

    @property
    def n(self) -> int:
        return int(self.run.panel.treated.size + self.run.panel.donors.size)

    @property
    def total(self) -> float:
        return self.value * self.run.panel.cells

    @property
    def total_interval(self) -> Interval:
        low, high = self.interval
        return low * self.run.panel.cells, high * self.run.panel.cells

    @property
    def percent(self) -> float:
        """Of what the treated units would have done without the campaign."""
        return paths.percent(self.value, self.observed)

    @property
    def percent_interval(self) -> Interval:
        low, high = self.interval
        return paths.percent(low, self.observed), paths.percent(high, self.observed)

    @property
    def detectable_percent(self) -> float:
        return paths.percent(self.detectable_lift, self.observed - self.value + self.detectable_lift)

    @property
    def roas(self) -> float | None:
        return None if self.cost is None else self.total / self.cost

    @property
    def roas_interval(self) -> Interval | None:
        low, high = self.total_interval
        return None if self.cost is None else (low / self.cost, high / self.cost)

    @cached_property
    def periods(self) -> tuple[paths.Period, ...]:
        return tuple(paths.by_period(self.run))

    @cached_property
    def placebo(self) -> Ranking:
        return rank_placebos(self.run)

    @property
    def placebo_rank(self) -> int:
        return self.placebo.rank

    def report(self) -> Report:
        rows: list[tuple[Cell, ...]] = [
            (f"Per unit and {self.run.panel.step}", self.value, *self.interval),
            ("Total", self.total, *self.total_interval),
        ]
        if not math.isnan(self.percent):
            rows.append(("Percent", self.percent, *self.percent_interval))
        if self.roas is not None and self.roas_interval is not None:
            rows.append(("ROAS", self.roas, *self.roas_interval))
        rows.append(("Naive (after less before)", self.naive, None, None))
        tables = [
            Table("", ("", "Lift", "95% low", "95% high"), rows),
            self._periods_table(),
            self._weights_table(),
            Table("", (), [*self._settings(), *self._evidence()]),
        ]
        return Report(self._headline(), tables, self.notes, self._figures())

    def full_report(self) -> Report:
        return self._page("In figures", f"All treated units, by {self.run.panel.step}")

    def _headline(self) -> str:
        panel = self.run.panel
        found = f"The lift in {panel.outcome} is {number(self.value)} per treated unit and {panel.step}"
        if self.verdict.kind == "none":
            return f"{found}, with no way to tell it from chance."
        low, high = map(number, self.interval)
        chance = "p < 0.001" if self.p_value < 0.001 else f"p = {number(self.p_value, 2)}"
        doubt = "" if self.p_value <= LEVEL else " These data cannot tell it from no lift."
        return f"{found} (95% interval {low} to {high}, {chance}).{doubt}"

    def _periods_table(self) -> Table:
        rows: list[tuple[Cell, ...]] = [
            (str(row.period), row.observed, row.expected, row.lift, _percent(row.percent), row.cumulative)
            for row in self.periods
        ]
        if len(rows) > _MOST_PERIODS:
            rows[6:-6] = [(f"{len(rows) - 12:,} more", *[None] * 5)]
        return Table("", ("Period", "Observed", "Expected", "Lift", "Percent", "Cumulative"), rows)

    def _evidence(self) -> list[tuple[str, str]]:
        panel = self.run.panel
        placebo = self.placebo
        rows = [("History", f"{counted(panel.history, panel.step)} from {panel.labels[0]}")]
        if placebo.units > 1 and panel.history > 1:
            rank = f"{placebo.rank} of {placebo.units} (placebo p = {number(placebo.p_value, 2)})"
            rows.append(("Placebo rank", f"{rank}, a second test: the error after over the error before"))
        if lifts := [date.lift for date in self.placebo_dates]:
            found = " to ".join(dict.fromkeys(map(number, (min(lifts), max(lifts)))))
            rows.append(("Placebo dates", f"{counted(len(lifts), 'earlier start')} found {found}"))
        if math.isfinite(self.detectable_lift):
            share = "" if math.isnan(self.percent) else f" ({number(self.detectable_percent, 2)}%)"
            rows.append(("Detectable", f"a lift of {number(self.detectable_lift)}{share}, with 80% power"))
        return rows

    def _fields(self) -> dict[str, Any]:
        run = self.run
        placebo = self.placebo
        own = (
            "value std_error interval p_value estimand adjustment naive n total total_interval percent "
            "percent_interval roas roas_interval detectable_percent rho placebo_rank"
        )
        study = paths.event_study(run, self.verdict)
        events = zip(study.offsets.tolist(), study.gaps.tolist(), study.margins.tolist(), strict=True)
        cohorts = zip(run.cohorts, run.fits, strict=True)
        return {
            **{key: getattr(self, key) for key in own.split()},
            **self._shared_fields(),
            "placebo": {**asdict(placebo), "p_value": placebo.p_value},
            "cohorts": [
                {
                    "start": run.panel.labels[cohort.start],
                    "units": len(cohort.members),
                    "lift": fit.estimates[0],
                }
                for cohort, fit in cohorts
            ],
            "periods": [asdict(period) for period in self.periods],
            "event_study": [
                {"offset": offset, "lift": gap, "interval": (gap - margin, gap + margin)}
                for offset, gap, margin in events
            ],
        }


def _percent(value: float) -> str | None:
    return None if math.isnan(value) else f"{value:,.1f}"
