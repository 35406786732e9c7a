from typing import Any

import click

from causal_dag.api.graphs import identify
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show


@click.command("identify", cls=Command)
@click.argument("graph")
@flags_of(identify)
@output_options
def command(graph: str, as_json: bool, report: str | None, **given: Any) -> int:
    """What must I control for, and why?"""
    check_outputs(graph, report=report)
    found = identify(graph, **given)
    show(found, as_json, report)
    return 0 if found.identified else 1
