import click

from causal_dag.api.graphs import implications
from causal_dag.cli.shared import output_options, show


@click.command("implications")
@click.argument("graph")
@click.option("--most", default=50, help="How many independences to list.")
@output_options
def command(graph: str, most: int, as_json: bool, report: str | None) -> None:
    """Which parts of my graph can data test?"""
    show(implications(graph, most=most), as_json, report, graph=graph)
