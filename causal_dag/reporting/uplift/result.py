"""The presenter of one arm's uplift."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from causal_dag.campaigns.uplift.result import Uplift
from causal_dag.campaigns.uplift.targeting import Targeting
from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.core.results import Plottable
from causal_dag.core.words import percentage
from causal_dag.graph.question import ask
from causal_dag.reporting.graphs.assumptions import adjustment_assumptions, paragraphs
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.phrases import with_interval
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Report
from causal_dag.reporting.uplift.tables import (
    ab_table,
    arm_tables,
    average_table,
    group_effects,
    model_description,
    whom,
)

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_CAPTION = (
    "Customers run from the highest score on the left to the lowest. Where a curve and its band lie above "
    "the dashed line, choosing by score beats choosing at random. Where it falls, the treatment does harm."
)


def report(result: Uplift) -> Report:
    average = with_interval(result.analysis.evaluation.average, result.level)
    headline = (
        f"On average, {arm_name(result)} changes {outcome_name(result)} by {average}. {verdict(result)}"
    )
    tables = [average_table({arm_name(result): result}), ab_table(result), *arm_tables(result)]
    return Report(headline, tables, result.notes, figures(result))


def page(result: Uplift) -> Report:
    return as_page(report(result), result)


def plot(*results: Uplift) -> "Plot":
    """A panel for each result."""
    from causal_dag.reporting.uplift.plots import draw_uplift

    return draw_uplift([(arm_name(result), result) for result in results])


def fields(result: Uplift) -> dict[str, Any]:
    analysis = result.analysis
    targeting = None
    if result.targeting:
        targeting = asdict(result.targeting)
        del targeting["profits"]  # They are a column of the curve.
    tables = attributes(result, "ab_table", "deciles", "segments", "curve")
    return {
        "treatment": result.roles.treatment,
        "arm": result.arm or None,
        "outcome": result.roles.outcome,
        **attributes(result, "value", "std_error", "interval", "level", "method", "estimand", "adjustment"),
        **attributes(result, "features", "naive", "n", "effects_differ", "qini_auc", "uplift_auc"),
        **attributes(result, "qini_area", "mean_score", "weights", "bounds", "notes"),
        "model": analysis.scorer and model_description(analysis.scorer),
        "held_out": analysis.is_held_out,
        "propensity_weighted": analysis.judged.is_weighted,
        "slope": asdict(result.slope),
        "targeting": targeting,
        **{key: table.to_dict("records") for key, table in tables.items()},
    }


def figures(result: Plottable) -> list[Figure]:
    return [plot_figure("What targeting by score gains", result.plot, _CAPTION)]


def as_page(plain: Report, result: Uplift) -> Report:
    """A report with the graph, and what must hold."""
    graph = result.graph
    roles = result.roles
    question = ask(graph, roles.treatment, roles.outcome)
    return replace(
        plain,
        graph=graph_figure(graph, roles.controls, question),
        assumptions=[
            *paragraphs(adjustment_assumptions(graph, question, graph.terms(roles.controls))),
            *_targeting_assumptions(result),
        ],
        seed=result.analysis.judged.sample.seed,
    )


def arm_name(result: Uplift) -> str:
    """An arm such as 2, B or yes means nothing without its column's name."""
    arm = result.arm
    if len(arm) > 1 and not arm[0].isdigit() and arm.casefold() not in ("yes", "true"):
        return arm
    treatment = result.graph.label(result.roles.treatment)
    return f"{treatment} = {arm}" if arm else treatment


def outcome_name(result: Uplift) -> str:
    """An effect on an outcome of 0s and 1s is a change in its chance."""
    label = result.graph.label(result.roles.outcome)
    return f"the chance of {label}" if result.analysis.judged.sample.is_binary else label


def verdict(result: Uplift) -> str:
    """Whom the figures are for, if not everyone; whether their effects differ; and whom to treat."""
    sentences = [_heterogeneity(result)]
    judged = result.analysis.judged
    if judged.estimand != "ate":
        kept = f"{len(judged.rows):,} of {judged.data.rows:,}"
        sentences.insert(0, f"That is for the {kept} customers who have look-alikes in the other group.")
    if result.targeting is not None:
        sentences.append(_advice(result.targeting, result.level))
    return " ".join(sentences)


def _heterogeneity(result: Uplift) -> str:
    # The verdict does not follow the level, and so may seem to contradict the slope's interval.
    standard = "" if result.level == DEFAULT_LEVEL else f" at the {percentage(DEFAULT_LEVEL)} level"
    evaluation = result.analysis.evaluation
    if result.effects_differ:
        effects = evaluation.deciles["effect"]
        shares = evaluation.deciles["share"]
        if len(shares) == 1 or math.isnan(effects[0] - effects[-1]):
            return f"The effect differs between customers{standard}."
        top, *_, bottom = group_effects(evaluation.deciles)
        return (
            f"The effect differs between customers{standard}: it is {top} in the top {shares[0]:.0%} by "
            f"score, and {bottom} in the bottom {1 - shares[-2]:.0%}."
        )
    if result.analysis.scorer is None:
        comparison = "worse" if evaluation.is_worse_than_chance else "no better"
        return f"These scores rank customers {comparison} than chance{standard}."
    return (
        f"There is no evidence{standard} that the effect differs between customers: do not target by these "
        "scores."
    )


def _advice(targeting: Targeting, level: float) -> str:
    if not targeting.share:
        return "At this cost, treat nobody."
    profit = f"{with_interval(targeting.profit, level)} per customer"
    if targeting.profit.interval[0] > 0:
        return f"Treat {whom(targeting)}, for a profit of {profit}."
    return f"Treating {whom(targeting)} looks best, but may not pay: the profit is {profit}."


def _targeting_assumptions(result: Uplift) -> Iterator[str]:
    treatment = result.roles.treatment
    outcome = result.roles.outcome
    if result.analysis.judged.is_weighted:
        yield (
            "The groups overlap. Every kind of customer could be in either, and the model of who gets "
            f"{treatment}, or that of {outcome}, is close to the truth."
        )
    yield (
        f"The scores use only what was known beforehand. A column that was recorded after {treatment} makes "
        "the ranking look better than it can be in use."
    )
    yield f"Nothing spills over. One customer's {outcome} does not depend on who else is treated."
    yield (
        "The next customers respond as these did. Scores hold for a like audience, offer and season, and for "
        "groups: no one person's effect is seen."
    )
    if result.targeting:
        yield (
            "The cost and the margin are the same for all. The profit counts nothing but them and "
            f"{outcome}, so a discount that is paid on each sale is not in it."
        )
