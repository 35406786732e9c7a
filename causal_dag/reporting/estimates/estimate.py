"""What a page adds to an estimate."""

import math
from dataclasses import replace

from causal_dag.core.words import number
from causal_dag.estimators.result import Estimate
from causal_dag.estimators.several import Effects
from causal_dag.reporting.estimates.assumptions import estimate_assumptions, seed_used
from causal_dag.reporting.estimates.phrases import FOREST_CAPTION, METHOD_TITLE
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Figure, Report


def estimate_page(fit: Estimate) -> Report:
    plain = fit.report()
    plan = fit.plan
    # The drawing's caption judges an adjustment, which an instrument or a front door is not.
    graph = graph_figure(plan.graph, None if plan.route else plan.controls, plan.question)
    first, *middle, last = plain.tables
    tables = [replace(first, title="In figures"), *middle, replace(last, title=METHOD_TITLE)]
    page = replace(
        plain, tables=tables, graph=graph, assumptions=estimate_assumptions([fit]), seed=seed_used([fit])
    )
    if fit.biased:
        return page
    headline = (
        f"{plain.headline} That is the "
        f"{'' if fit.meaning.startswith('change') else 'difference in '}{fit.meaning}."
    )
    if plan.graph.max_lag and not plan.question.horizon:
        headline += " It counts the same period only."
    if (plan.controls or plan.route) and math.isfinite(fit.naive):
        headline += f" {_naive(fit)}"

    def svg() -> str:
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(Effects({("", plan.question.outcome): fit}).plot())

    return replace(
        page, headline=headline, figures=[Figure("The estimate", svg, FOREST_CAPTION), *plain.figures]
    )


def _naive(fit: Estimate) -> str:
    """A regression's naive figure keeps the unit and period effects, so there it is no plain comparison."""
    data = fit.dataset
    if data.unit is None or fit.account.evidence:
        return f"A plain comparison, with no controls, gives {number(fit.naive)}."
    levels = f"each {data.unit_column}" + " and each period" * fit.plan.options.period_effects
    return f"Allowing only for the usual level of {levels} gives {number(fit.naive)}."
