"""The plot that `study` and `rehearse` can save."""

from typing import TYPE_CHECKING

import click

from causal_dag.cli.outputs import wrote
from causal_dag.cli.shared import options
from causal_dag.errors import OptionError, require_choice
from causal_dag.studies.options import PLOT_KINDS

if TYPE_CHECKING:
    from causal_dag.studies.study import Study

_USUAL_KIND = PLOT_KINDS[0]

plot_options = options(
    click.option("--plot", metavar="FILE", help="Save a plot of the study."),
    click.option(
        "--plot-kind", metavar="KIND", help=f"One of {', '.join(PLOT_KINDS)}. [default: {_USUAL_KIND}]"
    ),
)


def check_plot_kind(plot: str | None, kind: str | None) -> None:
    """Refuse, before a long run, what could not be drawn after it."""
    if plot is not None:
        require_choice("kind of plot", kind or _USUAL_KIND, PLOT_KINDS)
    elif kind is not None:
        raise OptionError("--plot-kind needs a file to draw in.", "Add --plot FILE.")


def write_plot(study: "Study", plot: str | None, kind: str | None) -> None:
    if plot is not None:
        study.plot(kind or _USUAL_KIND, plot)
        wrote(plot)
