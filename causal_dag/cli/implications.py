from typing import Any

import click

from causal_dag.api.graphs import implications
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show


@click.command("implications", cls=Command)
@click.argument("graph")
@flags_of(implications)
@output_options
def command(graph: str, as_json: bool, report: str | None, **given: Any) -> None:
    """Which parts of my graph can data test?"""
    check_outputs(graph, report=report)
    show(implications(graph, **given), as_json, report)
