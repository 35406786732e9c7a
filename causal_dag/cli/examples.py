import click

from causal_dag.api.gallery import examples
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs
from causal_dag.cli.shared import output_options, show


@click.command("examples", cls=Command)
@click.argument("directory", metavar="[DIR]", required=False)
@flags_of(examples)
@output_options
def command(directory: str | None, as_json: bool, report: str | None) -> None:
    """List the example graphs and models, or copy them to DIR."""
    check_outputs(None, report=report, folder=directory)
    show(examples(directory), as_json, report)
