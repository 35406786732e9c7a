from typing import Any

import click

from causal_dag.cli.legacy_options import arm_options, table_options
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import horizon_option, names_option, outcome_option, output_options, show


@click.command("export")
@click.argument("graph")
@click.argument("data", required=False)
@click.option("--to", metavar="meridian|pymc-marketing|robyn", help="The media-mix tool.")
@click.option("-o", "--output", metavar="DIR", help="Where to write the files. [default: write nothing]")
@names_option("--treatment", help="The channels. [default: the graph's]")
@outcome_option
@horizon_option
@names_option("--exclude", default=(), help="Controls that the model must not hold.")
@click.option("--kpi", metavar="revenue|conversions", help="What the outcome counts. [default: by its name]")
@arm_options
@table_options
@output_options
def command(graph: str, data: str | None, as_json: bool, report: str | None, **given: Any) -> None:
    """How do I set up Meridian, PyMC-Marketing or Robyn?

    GRAPH is a graph or model file. DATA, if given, is a table to lay out for the tool.
    """
    from causal_dag.api.export import export

    check_outputs(graph, [data], report=report)
    show(export(graph, data, **given), as_json, report)
