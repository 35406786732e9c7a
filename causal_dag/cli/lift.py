from typing import Any

import click

from causal_dag.api.lift import lift
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot
from causal_dag.cli.shared import output_options, show


@click.command("lift", cls=Command)
@click.argument("data")
@flags_of(lift)
@click.option("--plot", metavar="FILE", help="Save the prediction and the event study.")
@output_options
def command(data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """What did the campaign add?

    DATA has a row for each unit and period. Give at least --unit, --outcome, --treated and --start.
    To pick the units of a test that has not run, give --choose in place of the last two.
    """
    check_outputs(None, [data], plot=plot, report=report)
    result = lift(data, **given)
    save_plot(result, plot)
    show(result, as_json, report)
