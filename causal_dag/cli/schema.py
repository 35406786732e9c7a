import json
from pathlib import Path

import click

from causal_dag.cli.outputs import wrote
from causal_dag.core.output import file_format, write_text
from causal_dag.files.yaml.schema import schema


@click.command("schema")
@click.option("-o", "--output", metavar="FILE.json", help="Where to write. [default: standard output]")
def command(output: str | None) -> None:
    """Write a JSON Schema of graph and model files, for editors."""
    text = json.dumps(schema(), indent=2) + "\n"
    if output is None:
        click.echo(text, nl=False)
    else:
        if Path(output).suffix and Path(output).expanduser().is_file():
            file_format(output, ["json"])  # It is easy to take this option for the graph to describe.
        write_text(output, text)
        wrote(output)
