from typing import Any

import click

from causal_dag.api.export import export
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show


@click.command("export", cls=Command)
@click.argument("graph")
@click.argument("data", required=False)
@flags_of(export)
@output_options
def command(graph: str, data: str | None, as_json: bool, report: str | None, **given: Any) -> None:
    """How do I set up Meridian, PyMC-Marketing or Robyn?

    GRAPH is a graph or model file. DATA, if given, is a table to lay out for the tool.
    """
    check_outputs(graph, [data], report=report, folder=given["output"])
    show(export(graph, data, **given), as_json, report)
