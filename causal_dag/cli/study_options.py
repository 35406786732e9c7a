"""What `study`, `rehearse` and `diagnose` share: sizes, and the files that they write."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from causal_dag.cli.shared import options
from causal_dag.display.output import file_format
from causal_dag.display.text import printable
from causal_dag.errors import OptionError, require_choice

if TYPE_CHECKING:
    from causal_dag.studies.study import Study

showing_options = options(
    click.option("--all-measures", is_flag=True, help="Print every measure with its Monte Carlo error."),
    click.option("--plot", metavar="FILE", help="Draw a plot: png, svg or pdf."),
    click.option(
        "--plot-kind",
        metavar="KIND",
        help="convergence (the default), rmse, coverage, zip, sweep or accumulation.",
    ),
)


def read_sizes(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[int] | None:
    words = " ".join(given).replace(",", " ").split()
    if given and not (
        words and all(word.isdecimal() and word[0] != "0" and len(word) < 20 for word in words)
    ):
        raise OptionError(f"Cannot read the sizes '{' '.join(given)}'.", "Write them like 52,156,1040.")
    return list(map(int, words)) or None


def check_outputs(plot: str | None, kind: str | None, *others: str | None) -> None:
    """Refuse, before a long run, what could not be written after it."""
    files = [Path(name).expanduser().resolve() for name in (plot, *others) if name is not None]
    for file in (file for file in files if files.count(file) > 1):
        raise OptionError(f"Two outputs would be written to '{file.name}'.", "Give each its own name.")
    if plot is not None:
        from causal_dag.display.plots import PLOT_FORMATS
        from causal_dag.studies.study import PLOT_KINDS

        file_format(plot, PLOT_FORMATS)
        require_choice("kind of plot", kind or "convergence", PLOT_KINDS)
    elif kind is not None:
        raise OptionError("--plot-kind needs a file to draw in.", "Add --plot FILE.")


def write_plot(study: "Study", plot: str | None, kind: str | None) -> None:
    if plot is not None:
        study.plot(kind or "convergence", plot)
        click.echo(f"Wrote {printable(plot)}", err=True)
