import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from causal_dag.api.simulation import simulate
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_table, tell
from causal_dag.core.words import counted
from causal_dag.reporting.render.progress import progress_cleared
from causal_dag.tables.writing import FORMATS, write_table


@click.command("simulate", cls=Command)
@click.argument("model")
@flags_of(simulate)
@click.option(
    "-o", "--output", metavar="FILE", help=f"One of {', '.join(FORMATS)}. [default: CSV, to standard output]"
)
def command(model: str, output: str | None, **options: Any) -> None:
    """Give me data from this model."""
    output = None if output == "-" else output
    check_outputs(model, tables=[output])
    frame = simulate(model, **options)
    rows = f"{counted(len(frame), 'row')} with --seed {frame.attrs['seed']}"
    if output is not None:
        save_table(frame, output, rows)
        return
    with TemporaryDirectory() as folder:
        scratch = Path(folder, "sample.csv")
        write_table(frame, scratch)
        with scratch.open("rb") as text, progress_cleared():
            shutil.copyfileobj(text, sys.stdout.buffer)
            sys.stdout.flush()
    if options["seed"] is None:
        tell(f"Simulated {rows}.")
