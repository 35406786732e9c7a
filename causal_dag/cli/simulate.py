import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from causal_dag.api.simulation import as_model, simulate
from causal_dag.display.output import file_format, refuse_to_overwrite
from causal_dag.display.text import printable
from causal_dag.display.words import counted
from causal_dag.errors import OptionError
from causal_dag.tables.writing import FORMATS, write_table


def assignments(__: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Repeated NAME=VALUE flags, as a mapping."""
    found: dict[str, str] = {}
    for text in given:
        name, _, value = map(str.strip, text.partition("="))
        if not (name and value):
            raise OptionError(f"Cannot read {option.opts[0]} '{text}'.", f"Write {option.metavar}.")
        if name in found:
            raise OptionError(f"{option.opts[0]} names '{name}' twice.", f"Give one {option.metavar} for it.")
        found[name] = value
    return found


set_option = click.option(
    "--set",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments,
    help="Change a parameter.",
)


@click.command("simulate")
@click.argument("model")
@click.option("-n", "--rows", "n", type=int, default=156, help="Rows, or a panel's periods. [default: 156]")
@click.option("--seed", type=int, help="[default: a new one, which is reported]")
@click.option("-o", "--output", metavar="FILE", help=f"One of {', '.join(FORMATS)}. [default: CSV, printed]")
@click.option(
    "--do", multiple=True, metavar="CHANGE", help="x=1, x+=1, x*=1.1, or x[10..20]*=1.1 in a window."
)
@set_option
@click.option("--latent", is_flag=True, help="Also give the latent nodes.")
def command(model: str, output: str | None, **options: Any) -> None:
    """Give me data from this model."""
    loaded = as_model(model)
    if output not in (None, "-"):
        refuse_to_overwrite(output, model, *loaded.origin.other_files)
        file_format(str(output), FORMATS)
    frame = simulate(loaded, **options)
    rows = f"{counted(len(frame), 'row')} with --seed {frame.attrs['seed']}"
    if output is not None and output != "-":
        write_table(frame, output)
        click.echo(f"Wrote {printable(output)}: {rows}.", err=True)
        return
    with TemporaryDirectory() as folder:
        write_table(frame, scratch := Path(folder, "sample.csv"))
        with scratch.open("rb") as text:
            shutil.copyfileobj(text, sys.stdout.buffer)
    sys.stdout.flush()
    if options["seed"] is None:
        click.echo(f"Simulated {rows}.", err=True)
