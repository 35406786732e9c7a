import click

from causal_dag.api.interchange import convert
from causal_dag.cli.outputs import wrote


@click.command("convert")
@click.argument("graph")
@click.option("-o", "--output", metavar="FILE", help="Where to write. [default: standard output]")
@click.option(
    "--to", metavar="yaml|dagitty|dot", help="The format. [default: by the output's ending, or else yaml]"
)
def command(graph: str, output: str | None, to: str | None) -> None:
    """Write a graph as YAML, dagitty text or DOT."""
    text = convert(graph, output, to=to)
    if output is None:
        click.echo(text.encode(), nl=False)  # As bytes, so that a redirected file is UTF-8 in any locale.
    wrote(output)
