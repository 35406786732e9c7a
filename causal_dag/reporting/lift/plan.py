"""The presenter of a `LiftPlan`."""

from typing import Any

from causal_dag.campaigns.lift.result import LiftPlan
from causal_dag.core.words import counted, number, percentage
from causal_dag.reporting.digits import Rounded, significant
from causal_dag.reporting.lift import shared
from causal_dag.reporting.phrases import FIGURES_TITLE
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table

plot = shared.plot


def report(plan: LiftPlan) -> Report:
    step = plan.fit.panel.step
    figures = {
        f"Per unit and {step}": significant(plan.detectable_lift, 2),
        "Total": significant(plan.detectable_total, 2),
    }
    lift, total = figures.values()
    share = roas = ""
    if plan.observed > 0:
        figures["Percent"] = number(plan.detectable_percent, 2)
        share = f", or {figures['Percent']}%"
    if plan.detectable_roas is not None:
        figures["ROAS"] = significant(plan.detectable_roas, 2)
        roas = f", or a ROAS of {figures['ROAS']}"
    headline = (
        f"A campaign of {counted(plan.duration, step)} could detect a lift in {plan.fit.panel.outcome} of "
        f"{lift} per treated unit and {step}{share}, with 80% power at the "
        f"{percentage(plan.inference.alpha)} level. That is {total} in total{roas}."
    )
    smallest = Table("", ("", "Detectable lift"), list(figures.items()), page_title=FIGURES_TITLE)
    noise = Rounded(0, (-plan.detectable_lift, plan.detectable_lift))
    placebos = [(str(date.start), date.periods, noise.like(date.lift)) for date in plan.placebo_dates]
    columns = ("Placebo start", "Periods", "Lift found")
    table = Table("", columns, placebos, page_title="Placebo campaigns in the history")
    return shared.report(plan, headline, [smallest, table])


def fields(plan: LiftPlan) -> dict[str, Any]:
    own = attributes(plan, "duration", "detectable_total", "detectable_percent", "detectable_roas")
    return shared.shared_fields(plan) | own
