from typing import Any

import click

from causal_dag.api.graphs import check
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show


@click.command("check", cls=Command)
@click.argument("graph")
@flags_of(check)
@output_options
def command(graph: str, as_json: bool, report: str | None, **given: Any) -> int:
    """Is my own control list valid?"""
    check_outputs(graph, report=report)
    checked = check(graph, **given)
    show(checked, as_json, report)
    return 0 if checked.valid else 1
