import warnings
from typing import Any

import click

from causal_dag.api.estimation import estimate
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot, save_table
from causal_dag.cli.shared import output_options, show
from causal_dag.errors import OptionError
from causal_dag.estimators.methods import METHODS

_METHODS = "\b\nMethods:\n" + "\n".join(f"{name:22}{method.summary}" for name, method in METHODS.items())


@click.command("estimate", cls=Command, epilog=_METHODS)
@click.argument("graph")
@click.argument("data")
@flags_of(estimate)
@click.option("--plot", metavar="FILE", help="Save the forest plot, the response curve or the balance.")
@click.option("--weights", metavar="FILE", help="Save each row's weight and propensity as a table.")
@click.option("--pairs", metavar="FILE", help="Save the matched pairs as a table.")
@output_options
def command(graph: str, data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> int:
    """What is the effect?

    GRAPH is a graph or model file, which chooses the controls. DATA is a table.
    """
    paths = {name: given.pop(name) for name in ("weights", "pairs")}
    tables = {name: path for name, path in paths.items() if path is not None}
    check_outputs(graph, [data, given["forbid"]], plot=plot, report=report, tables=tables.values())
    if tables and given["each"]:
        raise OptionError("--weights and --pairs save one treatment's.", "Leave out --each.")
    # The other libraries warn of their own affairs, which someone at a shell can do nothing about.
    with warnings.catch_warnings(action="ignore" if given["crosscheck"] else None):
        result = estimate(graph, data, **given)
    frames = {path: getattr(result, name) for name, path in tables.items()}
    save_plot(result, plot)
    for path, frame in frames.items():
        save_table(frame, path)
    show(result, as_json, report)
    return 0 if getattr(result, "complete", True) else 1
