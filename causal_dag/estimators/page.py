"""What a page adds to an estimate."""

import math
from dataclasses import replace

from causal_dag.display.report import Figure, Report
from causal_dag.display.words import number
from causal_dag.estimators.assumptions import estimate_assumptions, seed_used
from causal_dag.estimators.result import Estimate
from causal_dag.estimators.several import Effects
from causal_dag.graph.figure import graph_figure

_READING = (
    "The dot is the estimate, and the line its 95% interval. The cross is what a comparison with no controls "
    "would have suggested."
)


def estimate_page(fit: Estimate) -> Report:
    plain, plan = fit.report(), fit.plan
    # The drawing's caption judges an adjustment, which an instrument or a front door is not.
    graph = graph_figure(plan.graph, None if plan.route else plan.controls, plan.question)
    first, *middle, last = plain.tables
    tables = [replace(first, title="In figures"), *middle, replace(last, title="How it was estimated")]
    page = replace(
        plain, tables=tables, graph=graph, assumptions=estimate_assumptions([fit]), seed=seed_used([fit])
    )
    if fit.biased:
        return page
    headline = (
        f"{plain.headline} That is the "
        f"{'' if fit.meaning.startswith('change') else 'difference in '}{fit.meaning}."
    )
    if (plan.controls or plan.route) and math.isfinite(fit.naive):
        headline += f" A plain comparison, with no controls, gives {number(fit.naive)}."

    def svg() -> str:
        from causal_dag.display.plots import plot_svg

        return plot_svg(Effects({("", plan.question.outcome): fit}).plot())

    return replace(page, headline=headline, figures=[Figure("The estimate", svg, _READING), *plain.figures])
