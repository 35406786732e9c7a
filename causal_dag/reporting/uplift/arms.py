"""The presenter of the uplift of several arms."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from causal_dag.campaigns.uplift.result import Uplift, UpliftByArm
from causal_dag.core.words import by_name
from causal_dag.reporting.phrases import with_intervals
from causal_dag.reporting.render.report import Report
from causal_dag.reporting.uplift import result as one_arm
from causal_dag.reporting.uplift.tables import ab_table, arm_tables, average_table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot


def report(result: UpliftByArm) -> Report:
    first = _first(result)
    averages = {arm: each.analysis.evaluation.average for arm, each in result.arms.items()}
    opening = (
        f"On average, {first.graph.label(first.roles.treatment)} changes {one_arm.outcome_name(first)} by "
        f"{with_intervals(averages, first.level)}."
    )
    verdicts = by_name({arm: [one_arm.verdict(each)] for arm, each in result.arms.items()})
    tables = [
        replace(table, title=f"{arm}: {table.title}" if table.title else arm)
        for arm, each in result.arms.items()
        for table in arm_tables(each)
    ]
    headline = " ".join([opening, *verdicts])
    shared = [average_table(result.arms), ab_table(first)]
    return Report(headline, [*shared, *tables], result.notes, one_arm.figures(result))


def page(result: UpliftByArm) -> Report:
    return one_arm.as_page(report(result), _first(result))


def plot(result: UpliftByArm) -> "Plot":
    return one_arm.plot(*result.arms.values())


def fields(result: UpliftByArm) -> dict[str, Any]:
    return {
        "ab_table": result.ab_table.to_dict("records"),
        "effects": [one_arm.fields(each) for each in result.arms.values()],
        "level": result.level,
        "notes": result.notes,
    }


def _first(result: UpliftByArm) -> Uplift:
    """It stands for all in what they share: the graph, the controls and the A/B table."""
    return next(iter(result.arms.values()))
