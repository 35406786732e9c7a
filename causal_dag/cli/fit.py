from typing import Any

import click

from causal_dag.api.fitting import fit
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot, save_table
from causal_dag.cli.shared import output_options, show


@click.command("fit", cls=Command)
@click.argument("graph")
@click.argument("data")
@flags_of(fit)
@click.option("--plot", metavar="FILE", help="Save the channels' returns, ranked.")
@click.option(
    "--contributions", metavar="FILE", help="Save each row's outcome, split by channel, as a table."
)
@output_options
def command(graph: str, data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """What does each channel return?

    GRAPH is a graph or model file with channels. DATA has a row for each period, or for each unit and period.
    """
    contributions = given.pop("contributions")
    check_outputs(graph, [data], plot=plot, report=report, tables=[contributions])
    result = fit(graph, data, **given)
    save_plot(result, plot)
    if contributions is not None:
        save_table(result.contributions().reset_index(), contributions)
    show(result, as_json, report)
