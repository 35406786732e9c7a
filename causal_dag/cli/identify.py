from typing import Any

import click

from causal_dag.api.graphs import identify
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import choice_options, output_options, question_options, rows_option, show


@click.command("identify")
@click.argument("graph")
@question_options
@choice_options
@click.option("--each", is_flag=True, help="Give each treatment its own set.")
@click.option("--explain", is_flag=True, help="Show every node's role, the paths and the other routes.")
@click.option("--max-sets", type=int, metavar="N", help="How many minimal sets to list.")
@rows_option
@output_options
def command(graph: str, as_json: bool, report: str | None, **options: Any) -> int:
    """What must I control for, and why?"""
    check_outputs(graph, report=report)
    found = identify(graph, **options)
    show(found, as_json, report)
    return 0 if found.identified else 1
