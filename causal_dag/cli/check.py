from typing import Any

import click

from causal_dag.api.graphs import check
from causal_dag.cli.shared import names_option, output_options, question_options, show


@click.command("check")
@click.argument("graph")
@names_option("--adjust", help="Your controls. [default: none]")
@names_option("--regression", help="All regressors of one model: say what each coefficient means.")
@question_options
@click.option("--explain", is_flag=True, help="Show every node's role and the paths.")
@click.option("-n", type=int, help="For a linear model: the rows behind a standard error. [default: 156]")
@output_options
def command(graph: str, as_json: bool, report: str | None, **options: Any) -> int:
    """Is my own control list valid?"""
    checked = check(graph, **options)
    show(checked, as_json, report, graph=graph)
    return 0 if checked.valid else 1
