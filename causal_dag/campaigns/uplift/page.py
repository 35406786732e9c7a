"""What a page adds to an uplift analysis: the graph, and what must hold."""

from collections.abc import Iterator
from dataclasses import replace

from causal_dag.campaigns.uplift.analysis import Analysis
from causal_dag.campaigns.uplift.features import Roles
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import ask
from causal_dag.reporting.graphs.assumptions import adjustment_assumptions
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.page_layout import titled_tables
from causal_dag.reporting.render.report import Report


def uplift_page(plain: Report, graph: Graph, roles: Roles, analysis: Analysis) -> Report:
    question = ask(graph, roles.treatment, roles.outcome)
    return replace(
        plain,
        tables=titled_tables(plain, "How it was estimated"),
        graph=graph_figure(graph, roles.controls, question),
        assumptions=[
            *adjustment_assumptions(graph, question, graph.terms(roles.controls)),
            *_of_targeting(roles, analysis),
        ],
        seed=analysis.judged.sample.seed,
    )


def _of_targeting(roles: Roles, analysis: Analysis) -> Iterator[str]:
    treatment = roles.treatment
    outcome = roles.outcome
    if analysis.judged.is_weighted:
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
    if analysis.assessment.targeting:
        yield (
            "The cost and the margin are the same for all. The profit counts nothing but them and "
            f"{outcome}, so a discount that is paid on each sale is not in it."
        )
