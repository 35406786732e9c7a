from typing import Any

import click

from causal_dag.api.drawing import draw
from causal_dag.cli.outputs import wrote
from causal_dag.cli.shared import names_option, question_options


@click.command("draw")
@click.argument("graph")
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .svg, .png, .pdf, .dot or .mmd.")
@names_option("--adjust", help="Show what these controls block and open.")
@click.option("--recommended", is_flag=True, help="Show what the recommended controls block.")
@question_options
def command(graph: str, output: str, **options: Any) -> None:
    """What does it look like?"""
    draw(graph, output, **options)
    wrote(output)
