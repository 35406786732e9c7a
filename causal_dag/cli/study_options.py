"""What `study` and `rehearse` share: sizes, goals and the plot."""

from typing import TYPE_CHECKING

import click

from causal_dag.cli.outputs import wrote
from causal_dag.cli.shared import Decorator, options
from causal_dag.errors import OptionError, require_choice

if TYPE_CHECKING:
    from causal_dag.studies.study import Study

width_option = click.option(
    "--width", type=float, metavar="WIDTH", help="Find the n that gives intervals this wide."
)
workers_option = click.option(
    "--workers", type=int, metavar="N", help="Threads to use. [default: one a core]"
)
showing_options = options(
    click.option("--all-measures", is_flag=True, help="Print every measure with its Monte Carlo error."),
    click.option("--plot", metavar="FILE", help="Save a plot of the study."),
    click.option(
        "--plot-kind",
        metavar="KIND",
        help="One of convergence, rmse, coverage, zip, sweep, accumulation. [default: convergence]",
    ),
)


def size_options(sizes: str, replications: str, seed: str) -> Decorator:
    """The arguments say what each default is."""
    return options(
        click.option(
            "--sizes",
            multiple=True,
            metavar="N,N",
            callback=_read_sizes,
            help=f"Rows, or a panel's periods. [default: {sizes}]",
        ),
        click.option(
            "-r",
            "--replications",
            type=int,
            metavar="N",
            help=f"Samples of each size. [default: {replications}]",
        ),
        click.option("--seed", type=int, metavar="N", help=f"Fixes every draw. [default: {seed}]"),
    )


def _read_sizes(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[int] | None:
    words = " ".join(given).replace(",", " ").split()
    if given and not (
        words and all(word.isdecimal() and word[0] != "0" and len(word) < 20 for word in words)
    ):
        raise OptionError(f"Cannot read the sizes '{' '.join(given)}'.", "Write them like 52,156,1040.")
    return list(map(int, words)) or None


def check_plot_kind(plot: str | None, kind: str | None) -> None:
    """Refuse, before a long run, what could not be drawn after it."""
    if plot is not None:
        from causal_dag.studies.study import PLOT_KINDS

        require_choice("kind of plot", kind or "convergence", PLOT_KINDS)
    elif kind is not None:
        raise OptionError("--plot-kind needs a file to draw in.", "Add --plot FILE.")


def write_plot(study: "Study", plot: str | None, kind: str | None) -> None:
    if plot is not None:
        study.plot(kind or "convergence", plot)
        wrote(plot)
