import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from causal_dag.api.simulation import simulate
from causal_dag.cli.model_options import set_option
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.core.words import counted
from causal_dag.tables.writing import FORMATS, write_table


@click.command("simulate")
@click.argument("model")
@click.option(
    "-n", "--rows", "n", type=int, default=156, metavar="N", help="Rows, or a panel's periods. [default: 156]"
)
@click.option(
    "--seed", type=int, metavar="N", help="Fixes every draw. [default: a new one, which is reported]"
)
@click.option(
    "-o", "--output", metavar="FILE", help=f"One of {', '.join(FORMATS)}. [default: CSV, to standard output]"
)
@click.option(
    "--do", multiple=True, metavar="CHANGE", help="x=1, x+=1, x*=1.1, or x[10..20]*=1.1 in a window."
)
@set_option
@click.option("--latent", is_flag=True, help="Also give the latent nodes.")
def command(model: str, output: str | None, **options: Any) -> None:
    """Give me data from this model."""
    output = None if output == "-" else output
    check_outputs(model, tables=[output])
    frame = simulate(model, **options)
    rows = f"{counted(len(frame), 'row')} with --seed {frame.attrs['seed']}"
    if output is not None:
        write_table(frame, output)
        wrote(output, rows)
        return
    with TemporaryDirectory() as folder:
        write_table(frame, scratch := Path(folder, "sample.csv"))
        with scratch.open("rb") as text:
            shutil.copyfileobj(text, sys.stdout.buffer)
    sys.stdout.flush()
    if options["seed"] is None:
        click.echo(f"Simulated {rows}.", err=True)
