from typing import Any

import click

from causal_dag.api.drawing import draw
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import wrote


@click.command("draw", cls=Command)
@click.argument("graph")
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .svg, .png, .pdf, .dot or .mmd.")
@flags_of(draw)
def command(graph: str, output: str, **given: Any) -> None:
    """What does it look like?"""
    draw(graph, output, **given)
    wrote(output)
