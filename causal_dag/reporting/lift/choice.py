"""The presenter of a `LiftChoice`: a plan that opens with its units."""

from dataclasses import replace

from causal_dag.campaigns.lift.result import LiftChoice
from causal_dag.core.words import listing
from causal_dag.reporting.lift import plan
from causal_dag.reporting.render.report import Report

plot = plan.plot
fields = plan.fields


def report(choice: LiftChoice) -> Report:
    own = plan.report(choice)
    return replace(
        own, headline=f"Test in {listing(choice.treated, most=len(choice.treated))}. {own.headline}"
    )
