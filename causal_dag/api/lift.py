"""From a panel of units and periods to what a campaign added."""

import math
from numbers import Integral, Real
from typing import Any, overload

from causal_dag.api.keywords import FILE_KEYWORDS, refuse_unknown
from causal_dag.campaigns.lift.analysis import measure, plan
from causal_dag.campaigns.lift.assignment import as_list
from causal_dag.campaigns.lift.fits import ALIGNMENTS, METHODS, Recipe
from causal_dag.campaigns.lift.plan import LiftPlan
from causal_dag.campaigns.lift.reading import Campaign, read_panel
from causal_dag.campaigns.lift.result import Lift
from causal_dag.errors import OptionError, spelt_choice
from causal_dag.tables.reading import ReadOptions


@overload
def lift(data: object, *, duration: None = None, **options: Any) -> Lift: ...
@overload
def lift(data: object, *, duration: int, **options: Any) -> LiftPlan: ...
def lift(
    data: object,
    *,
    unit: str | None = None,
    time: str | None = None,
    outcome: str | None = None,
    treated: object = None,
    start: object = None,
    end: object = None,
    method: str = "auto",
    align: str | None = None,
    trend: bool = False,
    donors: object = None,
    exclude: object = None,
    cost: float | None = None,
    duration: int | None = None,
    **reading: Any,
) -> Lift | LiftPlan:
    """What a campaign added, from a path or a pandas or polars frame with a row for each unit and period.

    ``treated`` is a unit, several, or a 0/1 column. ``start`` is the campaign's first period, or a mapping
    from units to theirs. ``cost`` is the whole campaign's. With ``duration`` in place of ``start``, the
    answer is the smallest lift that a campaign of that many periods could detect.
    The other keywords say how to read the table: missing, encoding, decimal, date_order and sheet.
    """
    refuse_unknown(reading, lift, FILE_KEYWORDS)
    method = spelt_choice("method", method or "auto", METHODS)
    align = None if align is None else spelt_choice("--align", align, ALIGNMENTS)
    if unit is None or outcome is None or "none" in (str(unit), time):
        raise OptionError(
            "A lift needs a table with a row for each unit and period.",
            "Name its columns with --unit, --time and --outcome.",
        )
    if cost is not None and not (isinstance(cost, Real) and 0 < cost < math.inf):
        raise OptionError(
            f"--cost must be a positive number, not {cost!r}.", "Give the whole campaign's cost."
        )
    if duration is not None and not (isinstance(duration, Integral) and duration > 0):
        raise OptionError(f"--duration must be a count of periods, not {duration!r}.")
    if duration is not None and as_list(start):
        raise OptionError(
            "--duration plans a campaign that has not run, and --start measures one that has.",
            "Give one of them. For a campaign's last period, give --end.",
        )
    campaign = Campaign(str(outcome), treated, start, end, donors, exclude, planned=duration is not None)
    options = ReadOptions.parse({"time": time, "unit": unit, **reading})
    panel = read_panel(data, campaign, options)
    asked = Recipe(method, align, bool(trend))
    return measure(panel, asked, cost) if duration is None else plan(panel, asked, int(duration), cost)
