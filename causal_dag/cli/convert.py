import click

from causal_dag.api.interchange import convert


@click.command("convert")
@click.argument("graph")
@click.option("-o", "--output", metavar="FILE", help="[default: standard output]")
@click.option("--to", metavar="yaml|dagitty|dot", help="[default: by the output's ending, or else yaml]")
def command(graph: str, output: str | None, to: str | None) -> None:
    """Write a graph as YAML, dagitty text or DOT."""
    text = convert(graph, output, to=to)
    if output is None:
        click.echo(text.encode(), nl=False)  # As bytes, so that a redirected file is UTF-8 in any locale.
    else:
        click.echo(f"Wrote {output}", err=True)
