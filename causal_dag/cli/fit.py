import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import is_zipfile

import click

from causal_dag.api.fitting import fit, load_fit
from causal_dag.api.sources import as_graph
from causal_dag.cli.flags import Command, flags_for, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot, save_table, tell, wrote
from causal_dag.cli.shared import output_options, show
from causal_dag.core.options.declaration import declared
from causal_dag.core.spelling import flag
from causal_dag.errors import CausalDagError, FileError, OptionError, require_choice
from causal_dag.media.options import PLOT_KINDS, WindowOptions, require_holdout_for

if TYPE_CHECKING:
    from causal_dag.media.result import Fit

# What also applies to the rows of --predict.
_READING = ("missing", "encoding", "decimal", "date_order", "sheet")


@click.command("fit", cls=Command)
@click.argument("graph", metavar="GRAPH|FIT")
@click.argument("data", required=False)
@flags_of(fit)
@flags_for(declared(WindowOptions))
@click.option("-o", "--output", metavar="FIT", help="Save the fit, to ask it more later.")
@click.option("--plot", metavar="FILE", help="Save a plot.")
@click.option("--plot-kind", metavar="KIND", help=f"One of {', '.join(PLOT_KINDS)}. [default: returns]")
@click.option("--curves", metavar="FILE", help="Save each channel's response curve as a table.")
@click.option(
    "--contributions", metavar="FILE", help="Save each row's outcome, split by channel, as a table."
)
@click.option("--predictions", metavar="FILE", help="Save each row's predicted outcome as a table.")
@click.option("--predict", metavar="ROWS", help="The rows for --predictions. [default: the fitted ones]")
@click.option(
    "--compare", metavar="FIT", help="Say which returns moved since this older fit, and what changed."
)
@output_options
def command(graph: str, data: str | None, as_json: bool, report: str | None, **given: Any) -> None:
    """What does each channel return?

    GRAPH is a graph or model file with channels. DATA has a row for each period, or for each unit and period.
    A FIT that -o saved takes the place of both. With no channels, it gives the g-formula.
    """
    window = {name: given.pop(name) for name in declared(WindowOptions)}
    has_window = any(value is not None for value in window.values())
    tables = {name: given.pop(name) for name in ("curves", "contributions", "predictions")}
    output = given.pop("output")
    plot = given.pop("plot")
    kind = given.pop("plot_kind")
    rows = given.pop("predict")
    older = given.pop("compare")
    if older is not None and has_window:
        raise OptionError("--compare is for the whole table.", "Leave out --start, --end and --units.")
    if rows is not None and tables["predictions"] is None:
        raise OptionError("--predict needs a file to write to.", "Add --predictions FILE.")
    if kind is not None and plot is None:
        raise OptionError("--plot-kind needs a file to draw in.", "Add --plot FILE.")
    require_choice("kind of plot", kind or "returns", PLOT_KINDS)
    if data is not None and is_zipfile(Path(graph).expanduser()):
        raise OptionError(
            "A saved fit holds its own table, and takes no other.",
            f"To predict these rows, give --predict {data} --predictions FILE. To fit anew, name the graph.",
        )
    inputs = [graph, data, rows]
    check_outputs(data and graph, inputs, plot=plot, report=report, tables=tables.values(), others=[output])
    if output is not None:
        from causal_dag.media.fit_file import FIT_FORMAT

        FIT_FORMAT.require_room(output)
    old = None if older is None else load_fit(older)  # Before the sampling, and before -o can replace it.
    reading = {name: given[name] for name in _READING if rows is not None}
    if data is None:
        fitted = _stored(graph, {name: value for name, value in given.items() if name not in reading})
    else:
        from causal_dag.estimators.sequential.result import GraphFit

        require_holdout_for(kind, given["holdout"] is not None, has_window)
        answer = fit(graph, data, **given)
        if isinstance(answer, GraphFit):
            if has_window or any((output, plot, older, *tables.values())):
                raise OptionError(
                    "This graph has no channels, so its fit has no returns to save, plot or compare.",
                    "List the treatments that cost money under 'channels', or use 'estimate'.",
                )
            show(answer.estimate, as_json, report)
            return
        fitted = answer
    if output is not None:  # First, so that no later fault can cost the sampling.
        fitted.save(output)
        wrote(output)
    result = fitted.returns(**window) if has_window else fitted
    frames: dict[str, Callable[[], Any]] = {
        "curves": lambda: _with_measure(fitted.response_curves(**window)),
        "contributions": lambda: _with_measure(fitted.contributions(**window)),
        "predictions": lambda: _predictions(fitted, rows, reading),
    }
    for name, path in tables.items():
        if path is not None:
            save_table(frames[name]().reset_index(allow_duplicates=True), path)
    if kind in (None, "returns"):
        save_plot(result, plot)
    else:
        fitted.plot(plot, kind, **window)
        wrote(plot)
    show(result if old is None else fitted.compare(old), as_json, report, is_stored=data is None)


def _with_measure(frame: Any) -> Any:
    """A file has no name for its columns' axis, so that becomes a column."""
    frame.insert(frame.shape[1], "measured_in", frame.columns.name, allow_duplicates=True)
    return frame


def _predictions(fitted: "Fit", rows: str | None, reading: dict[str, Any]) -> Any:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        frame = fitted.predict(rows, **reading)
    for each in caught:
        tell(f"Note: {each.message}")
    return frame


def _stored(path: str, given: dict[str, Any]) -> "Fit":
    try:
        fitted = load_fit(path, level=given.pop("level"))
    except FileError:
        if _is_graph(path):
            raise OptionError("This is a graph, so name its table too.", f"Write: fit {path} DATA") from None
        raise
    for name in (name for name, value in given.items() if value is not None):
        raise OptionError(
            f"A saved fit is shown as it is, so {flag(name)} does not apply.",
            "To fit anew, name the graph and the table.",
        )
    return fitted


def _is_graph(path: str) -> bool:
    try:
        as_graph(path)
    except CausalDagError:
        return False
    return True
