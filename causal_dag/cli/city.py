from typing import Any

import click

from causal_dag.api.city import city
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show
from causal_dag.tables.writing import FORMATS


@click.command("city")
@click.argument("directory", metavar="DIR")
@click.option("--people", default=5_000, metavar="N", help="How many live there. [default: 5000]")
@click.option(
    "--effect", default=0.1, help="The chance that a first exposure prompts a visit. [default: 0.1]"
)
@click.option("--confounding", default=1.0, help="How much commuters differ, from 0 to 3. [default: 1]")
@click.option("--seed", type=int, metavar="N", help="[default: a new one, which is reported]")
@click.option("--format", default="csv", metavar="NAME", help=f"One of {', '.join(FORMATS)}. [default: csv]")
@output_options
def command(directory: str, as_json: bool, report: str | None, **options: Any) -> None:
    """Give me a simulated city to try exposure on.

    Writes tables of people, passes and visits into DIR, and prints the ad's true lift.
    """
    check_outputs(None, report=report)
    show(city(directory, **options), as_json, report)
