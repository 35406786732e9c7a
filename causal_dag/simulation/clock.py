"""What a period is, its date, and the equations of calendar nodes that were given none."""

import math
from collections.abc import Container
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from causal_dag.graph.details import NodeDetails
from causal_dag.graph.graph import Graph
from causal_dag.scm.expression import Call, Expression, Number, Period, PythonFunction
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.holidays import any_holiday

PER_YEAR = {"day": 365.25, "week": 365.25 / 7, "month": 12.0, "quarter": 4.0}
# Later dates have no four-digit year, and pandas 2 ends in 2262.
_MOST_YEARS = 240


@dataclass(frozen=True)
class Clock:
    """``spacing`` is a key of ``PER_YEAR``, or "period" for a plain count."""

    column: str
    spacing: str
    needs_dates: bool

    @classmethod
    def of(cls, graph: Graph, taken: Container[str]) -> "Clock":
        calendars = {graph.details(node).calendar for node in graph.calendar_nodes}
        seasonal = bool(calendars - {"trend"})
        stated = (graph.time or "").casefold()
        spacing = next((word for word in ("week", "month", "quarter", "day") if word in stated), "period")
        if spacing == "period" and (seasonal or "date" in stated):
            spacing = "day" if "weekly" in calendars else "week"
        free = (name for name in (spacing, "period", "time", "period_index") if name not in taken)
        return cls(graph.time or next(free, "time_index"), spacing, seasonal)

    def dates(self, periods: NDArray[np.int64]) -> NDArray[np.datetime64] | None:
        """From January 2020. None where periods are only counted, as in a series too long to date."""
        if self.spacing == "period":
            return None
        if periods.max() > _MOST_YEARS * PER_YEAR[self.spacing] and not self.needs_dates:
            return None
        if self.spacing in ("day", "week"):
            return np.datetime64("2020-01-06") + periods * (7 if self.spacing == "week" else 1)
        months = np.datetime64("2020-01") + periods * (3 if self.spacing == "quarter" else 1)
        return months.astype("datetime64[D]")

    def default_equation(self, details: NodeDetails) -> Expression:
        """A trend counts years, a season is one sine wave, and holidays are 1 in a period that has any."""
        calendar = details.calendar
        if details.country is not None:
            return PythonFunction(partial(self._has_holiday, details.country), ("t",), (Period(),), ())
        per_year = PER_YEAR.get(self.spacing, PER_YEAR["week"])
        if calendar == "trend":
            return Call("/", (Period(), Number(per_year)))
        cycle = per_year if calendar == "yearly" else 7
        return Call("sin", (Call("*", (Period(), Number(2 * math.pi / cycle))),))

    def _has_holiday(self, country: str, t: NDArray[np.float64]) -> NDArray[np.float64]:
        periods = np.asarray(t, np.int64)
        span = np.arange(periods.min(), periods.max() + 2)
        # The column's header goes along, since it tells a reader whether a date ends its period.
        axis = Dataset(
            {}, period=span - span[0], dates=self.dates(span), spacing=self.spacing, time_column=self.column
        )
        return np.asarray(any_holiday(country, axis)[periods - span[0]])
