from typing import Any

import click

from causal_dag.api.discovery import discover
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot, wrote
from causal_dag.cli.shared import output_options, show


@click.command("discover", cls=Command)
@click.argument("data")
@flags_of(discover)
@click.option("--plot", metavar="FILE", help="Save a drawing of the draft.")
@output_options
def command(data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """What graph do my data suggest?

    DATA is a table with a column for each variable. The answer is a draft to review. --require, --forbid and
    --tier may be repeated.
    """
    check_outputs(given["compare"], [data], plot=plot, report=report, others=[given["output"]])
    result = discover(data, **given)
    wrote(given["output"])
    save_plot(result, plot)
    show(result, as_json, report)
