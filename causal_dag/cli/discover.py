from typing import Any

import click

from causal_dag.cli.legacy_options import table_options
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.sections import SectionedCommand, section
from causal_dag.cli.shared import names_option, output_options, show


@click.command("discover", cls=SectionedCommand)
@click.argument("data")
@section(
    "What you know",
    click.option("--require", multiple=True, metavar="'A -> B'", help="An edge that must exist. Repeatable."),
    click.option("--forbid", multiple=True, metavar="'A -> B'", help="An edge that cannot. Repeatable."),
    click.option(
        "--tier", "tiers", multiple=True, metavar="A,B", help="Time order: repeat it, earliest first."
    ),
    click.option("--compare", metavar="GRAPH", help="Set the draft beside a declared graph."),
    names_option("--treatment", help="The treatment to write in the draft."),
    click.option("--outcome", metavar="NAME", help="The outcome to write in the draft."),
)
@section(
    "Method",
    click.option(
        "--method", default="ges", metavar="ges|pc", help="Search by score or by tests. [default: ges]"
    ),
    click.option(
        "--alpha", default=0.01, metavar="P", help="The significance that an edge needs. [default: 0.01]"
    ),
    click.option(
        "--lags", type=int, metavar="N", help="Earlier periods that may be causes. [default: from the data]"
    ),
    click.option(
        "--bootstrap", default=100, metavar="N", help="Resamples behind each edge's stability. [default: 100]"
    ),
    click.option("--seed", default=0, metavar="N", help="For the resamples. [default: 0]"),
)
@section(
    "The table",
    names_option("--columns", default=(), help="Search only these. [default: all that are usable]"),
    names_option("--exclude", default=(), help="Columns to leave out."),
    table_options,
)
@click.option("-o", "--output", metavar="FILE.yaml", help="Write the draft, marked as a hypothesis.")
@click.option("--plot", metavar="FILE", help="Save a drawing of the draft.")
@output_options
def command(data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """What graph do my data suggest?

    DATA is a table with a column for each variable. The answer is a draft to review.
    """
    from causal_dag.api.discovery import discover

    check_outputs(given["compare"], [data], plot=plot, report=report, others=[given["output"]])
    result = discover(data, **given)
    if given["output"] is not None:
        wrote(given["output"])
    if plot is not None:
        result.plot(plot)
        wrote(plot)
    show(result, as_json, report)
