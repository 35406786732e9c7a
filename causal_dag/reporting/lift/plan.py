"""The presenter of a `LiftPlan`."""

from typing import Any

from causal_dag.campaigns.lift.result import LiftPlan
from causal_dag.core.words import counted, number, percentage
from causal_dag.reporting.lift import shared
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table

plot = shared.plot


def report(plan: LiftPlan) -> Report:
    step = plan.fit.panel.step
    share = f", or {number(plan.detectable_percent, 2)}%" if plan.observed > 0 else ""
    roas = "" if plan.detectable_roas is None else f", or a ROAS of {number(plan.detectable_roas, 3)}"
    headline = (
        f"A campaign of {counted(plan.duration, step)} could detect a lift in {plan.fit.panel.outcome} of "
        f"{number(plan.detectable_lift)} per treated unit and {step}{share}, with 80% power at the "
        f"{percentage(plan.inference.alpha)} level. That is {number(plan.detectable_total)} in total{roas}."
    )
    placebos = [(str(date.start), date.periods, date.lift) for date in plan.placebo_dates]
    columns = ("Placebo start", "Periods", "Lift found")
    table = Table("", columns, placebos, page_title="Placebo campaigns in the history")
    return shared.report(plan, headline, [table])


def fields(plan: LiftPlan) -> dict[str, Any]:
    own = attributes(plan, "duration", "detectable_total", "detectable_percent", "detectable_roas")
    return shared.shared_fields(plan) | own
