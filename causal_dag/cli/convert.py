import click

from causal_dag.api.interchange import convert
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import wrote
from causal_dag.reporting.render.progress import progress_cleared


@click.command("convert", cls=Command)
@click.argument("graph")
@flags_of(convert)
def command(graph: str, output: str | None, to: str | None) -> None:
    """Write a graph as YAML, dagitty text or DOT.

    With no --output, it goes to standard output.
    """
    text = convert(graph, output, to=to)
    if output is None:
        with progress_cleared():
            click.echo(text.encode(), nl=False)  # As bytes, so that a redirected file is always UTF-8.
    wrote(output)
