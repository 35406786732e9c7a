"""The presenter of a `Lift`."""

import math
from dataclasses import asdict
from typing import Any

from causal_dag.campaigns.lift.event_study import event_study
from causal_dag.campaigns.lift.result import Lift
from causal_dag.core.words import Cell, counted, number, percentage
from causal_dag.reporting.digits import Rounded, rounded, significant
from causal_dag.reporting.lift import shared
from causal_dag.reporting.phrases import FIGURES_TITLE, interval_columns
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table

_MOST_PERIODS = 16
_PERIODS_AT_EACH_END = 6
_RANK_MEANING = (
    "This second test ranks all units by how much further they stray from their prediction after the start "
    "than before it. A real lift puts the treated units near the top"
)

plot = shared.plot


def report(lift: Lift) -> Report:
    return shared.report(lift, _headline(lift), [_figures_table(lift), _periods_table(lift)], _evidence(lift))


def fields(lift: Lift) -> dict[str, Any]:
    fit = lift.fit
    estimate = ("value", "std_error", "interval", "p_value", "estimand", "adjustment", "naive", "n")
    rescaled = ("total", "total_interval", "percent", "percent_interval", "roas", "roas_interval")
    others = ("detectable_percent", "rho", "placebo_rank")
    study = event_study(fit, lift.inference)
    return {
        **attributes(lift, *estimate, *rescaled, *others),
        **shared.shared_fields(lift),
        "placebo": {**asdict(lift.placebo), "p_value": lift.placebo.p_value},
        "cohorts": [
            {
                "start": fit.panel.labels[cohort.start],
                "units": len(cohort.members),
                "treated": cohort.names,
                "lift": part.estimates[0],
            }
            for cohort, part in zip(fit.cohorts, fit.parts, strict=True)
        ],
        "periods": [asdict(period) for period in lift.periods],
        "event_study": [
            {"offset": offset, "lift": gap, "interval": (gap - margin, gap + margin)}
            for offset, gap, margin in zip(study.offsets, study.gaps, study.margins, strict=True)
        ],
    }


def _headline(lift: Lift) -> str:
    panel = lift.fit.panel
    shown = rounded(lift)
    found = f"The lift in {panel.outcome} is {shown.value} per treated unit and {panel.step}"
    if lift.inference.kind == "none":
        return f"{found}, with no way to tell it from chance."
    p_value = "p < 0.001" if lift.p_value < 0.001 else f"p = {number(lift.p_value, 2)}"
    doubt = "" if lift.p_value <= lift.inference.alpha else " These data cannot tell it from no lift."
    return f"{found} ({percentage(lift.level)} interval {shown.span}, {p_value}).{doubt}"


def _figures_table(lift: Lift) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (f"Per unit and {lift.fit.panel.step}", *rounded(lift).cells),
        ("Total", *Rounded(lift.total, lift.total_interval).cells),
    ]
    if not math.isnan(lift.percent):
        rows.append(("Percent", *Rounded(lift.percent, lift.percent_interval).cells))
    if lift.roas is not None and lift.roas_interval is not None:
        rows.append(("ROAS", *Rounded(lift.roas, lift.roas_interval).cells))
    rows.append(("Naive (after minus before)", rounded(lift).like(lift.naive), None, None))
    return Table("", ("", "Lift", *interval_columns(lift.level)), rows, page_title=FIGURES_TITLE)


def _periods_table(lift: Lift) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for each in lift.periods:
        percent = None if math.isnan(each.percent) else f"{each.percent:,.1f}"
        rows.append((str(each.period), each.observed, each.expected, each.lift, percent, each.cumulative))
    if len(rows) > _MOST_PERIODS:
        middle = slice(_PERIODS_AT_EACH_END, -_PERIODS_AT_EACH_END)
        rows[middle] = [(f"{len(rows[middle]):,} more", None, None, None, None, None)]
    columns = ("Period", "Observed", "Expected", "Lift", "Percent", "Cumulative")
    return Table("", columns, rows, page_title=f"All treated units, by {lift.fit.panel.step}")


def _evidence(lift: Lift) -> list[tuple[str, str]]:
    panel = lift.fit.panel
    placebo = lift.placebo
    rows = [("History", f"{counted(panel.history, panel.step)} from {panel.labels[0]}")]
    if placebo.units > 1 and panel.history > 1:
        rank = f"{placebo.rank} of {placebo.units} (placebo p = {number(placebo.p_value, 2)})"
        rows.append(("Placebo rank", f"{rank}. {_RANK_MEANING}"))
    if lifts := [date.lift for date in lift.placebo_dates]:
        found = " to ".join(dict.fromkeys(map(rounded(lift).like, (min(lifts), max(lifts)))))
        starts = counted(len(lifts), "earlier date")
        rows.append(("Placebo dates", f"from {starts} with no campaign, the same analysis finds {found}"))
    if math.isfinite(lift.detectable_lift):
        share = "" if math.isnan(lift.percent) else f" ({number(lift.detectable_percent, 2)}%)"
        least = significant(lift.detectable_lift, 2)
        rows.append(("Detectable", f"a true lift of {least}{share} would be detected 80% of the time"))
    return rows
