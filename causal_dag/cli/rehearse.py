from typing import Any

import click

from causal_dag.api.rehearsal import rehearse
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.shared import output_options, show
from causal_dag.cli.study_plot import check_plot_kind, plot_options, write_plot


@click.command("rehearse", cls=Command)
@click.argument("graph")
@click.argument("data")
@flags_of(rehearse)
@plot_options
@output_options
def command(
    graph: str,
    data: str,
    plot: str | None,
    plot_kind: str | None,
    as_json: bool,
    report: str | None,
    **given: Any,
) -> None:
    """Would this work on data like mine? How many weeks do I need?

    GRAPH is a graph or model file. DATA is a table.
    """
    check_outputs(graph, [data, given["forbid"]], plot=plot, report=report, others=[given["save"]])
    check_plot_kind(plot, plot_kind)
    result = rehearse(graph, data, **given)
    wrote(given["save"])
    write_plot(result, plot, plot_kind)
    show(result, as_json, report)
