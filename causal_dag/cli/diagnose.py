from typing import Any

import click

from causal_dag.api.diagnosis import diagnose
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot, tell
from causal_dag.cli.shared import output_options, show
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import MethodOptions


@click.command("diagnose", cls=Command)
@click.argument("graph")
@click.argument("data")
@flags_of(diagnose)
@click.option("--plot", metavar="FILE", help="Save the sensitivity plot.")
@output_options
def command(graph: str, data: str, plot: str | None, as_json: bool, report: str | None, **given: Any) -> int:
    """Do my data contradict my graph? How fragile is the effect?

    GRAPH is a graph or model file. DATA is a table.
    """
    check_outputs(graph, [data, given["forbid"]], plot=plot, report=report)
    method = MethodOptions.parse({"method": given["method"]}).method
    if given["fakes"] is None and METHODS[method].is_slow:
        tell(f"The A/A test repeats {method} 20 times or more. --fakes sets how many.")
    result = diagnose(graph, data, **given)
    if plot is not None and result.robustness_value is None:
        tell(f"Drew no plot. {result['hidden_confounder'].verdict}")
    else:
        save_plot(result, plot)
    show(result, as_json, report)
    return 0 if result.passed else 1
