from typing import Any

import click

from causal_dag.api.graphs import check
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import names_option, output_options, question_options, rows_option, show


@click.command("check")
@click.argument("graph")
@names_option("--adjust", help="Your controls. [default: none]")
@names_option("--regression", help="All regressors of one model: say what each coefficient means.")
@question_options
@click.option("--explain", is_flag=True, help="Show every node's role and the paths.")
@rows_option
@output_options
def command(graph: str, as_json: bool, report: str | None, **options: Any) -> int:
    """Is my own control list valid?"""
    check_outputs(graph, report=report)
    checked = check(graph, **options)
    show(checked, as_json, report)
    return 0 if checked.valid else 1
