from typing import Any

import click

from causal_dag.api.city import city
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show


@click.command("city", cls=Command)
@click.argument("directory", metavar="DIR")
@flags_of(city)
@output_options
def command(directory: str, as_json: bool, report: str | None, **options: Any) -> None:
    """Give me a simulated city to try exposure on.

    Writes tables of people, passes and visits into DIR, and prints the ad's true lift.
    """
    check_outputs(None, report=report, folder=directory)
    show(city(directory, **options), as_json, report)
