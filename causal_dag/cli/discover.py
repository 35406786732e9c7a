from typing import Any

import click

from causal_dag.cli.estimate import table_options
from causal_dag.cli.shared import names_option, output_options, show
from causal_dag.display.output import file_format, refuse_to_overwrite


@click.command("discover")
@click.argument("data")
@click.option("-o", "--output", metavar="FILE.yaml", help="Write the draft, marked as a hypothesis.")
@click.option("--compare", metavar="GRAPH", help="Set the draft beside a declared graph.")
@click.option("--require", multiple=True, metavar="'A -> B'", help="An edge that must exist. Repeatable.")
@click.option("--forbid", multiple=True, metavar="'A -> B'", help="An edge that cannot. Repeatable.")
@click.option("--tier", "tiers", multiple=True, metavar="A,B", help="Time order: repeat it, earliest first.")
@click.option("--lags", type=int, help="Earlier periods that may be causes. [default: chosen from the data]")
@names_option("--columns", default=(), help="Search only these. [default: all that are usable]")
@names_option("--exclude", default=(), help="Columns to leave out.")
@click.option("--method", default="ges", metavar="ges|pc", help="Search by score or by tests. [default: ges]")
@click.option("--alpha", default=0.01, help="The significance that an edge needs. [default: 0.01]")
@click.option("--bootstrap", default=100, help="Resamples behind each edge's stability. [default: 100]")
@click.option("--seed", default=0, help="For the resamples. [default: 0]")
@names_option("--treatment", help="The treatment to write in the draft.")
@click.option("--outcome", metavar="NAME", help="The outcome to write in the draft.")
@click.option("--plot", metavar="FILE", help="Save a drawing of the draft.")
@table_options
@output_options
def command(data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """What graph do my data suggest?"""
    from causal_dag.api.discovery import discover
    from causal_dag.api.inputs import spare_inputs
    from causal_dag.interop.discovery.result import IMAGE_FORMATS

    for path in (plot, report):  # Before the search, which takes a while.
        refuse_to_overwrite(path, data)
        spare_inputs(path, given["compare"])
    if plot is not None:
        file_format(plot, IMAGE_FORMATS)
    result = discover(data, **given)
    if plot is not None:
        result.plot(plot)
    for path in filter(None, (given["output"], plot)):
        click.echo(f"Wrote {path}", err=True)
    show(result, as_json, report, *filter(None, [given["output"]]))
