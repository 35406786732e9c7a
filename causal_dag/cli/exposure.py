from typing import Any

import click

from causal_dag.api.exposure import exposure
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot
from causal_dag.cli.shared import output_options, show


@click.command("exposure", cls=Command)
@click.argument("people")
@click.argument("passes")
@click.argument("visits")
@flags_of(exposure)
@click.option("--plot", metavar="FILE", help="Save the estimates, and the lift by exposures and by time.")
@output_options
def command(
    people: str, passes: str, visits: str, as_json: bool, report: str | None, plot: str | None, **given: Any
) -> None:
    """Did an out-of-home ad cause store visits?

    PEOPLE has the columns person and, if known, segments. PASSES has person, time and viewable. VISITS has
    person, place and time, from a week or more before the start. `causal-dag city DIR` writes examples.
    """
    check_outputs(None, [people, passes, visits], plot=plot, report=report)
    result = exposure(people, passes, visits, **given)
    save_plot(result, plot)
    show(result, as_json, report)
