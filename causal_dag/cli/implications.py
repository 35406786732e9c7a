import click

from causal_dag.api.graphs import implications
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show


@click.command("implications")
@click.argument("graph")
@click.option("--most", default=50, metavar="N", help="How many independences to list. [default: 50]")
@output_options
def command(graph: str, most: int, as_json: bool, report: str | None) -> None:
    """Which parts of my graph can data test?"""
    check_outputs(graph, report=report)
    show(implications(graph, most=most), as_json, report)
