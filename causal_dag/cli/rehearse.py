from typing import Any

import click

from causal_dag.cli.legacy_options import arm_options, estimand_option, method_options, table_options
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.sections import SectionedCommand, section
from causal_dag.cli.shared import choice_options, names_option, output_options, question_options, show
from causal_dag.cli.study_options import (
    check_plot_kind,
    showing_options,
    size_options,
    width_option,
    workers_option,
    write_plot,
)


@click.command("rehearse", cls=SectionedCommand)
@click.argument("graph")
@click.argument("data")
@section(
    "The rehearsal",
    click.option(
        "--plant", type=float, metavar="EFFECT", help="The true effect. [default: the adjusted estimate]"
    ),
    size_options("your n, 2n and 4n", "500, or fewer for a large table", "1"),
    width_option,
    click.option("--power", type=float, metavar="P", help="Find the n that gives this power. [default: 0.8]"),
    workers_option,
)
@section("The question", question_options, estimand_option, arm_options)
@section("Controls", names_option("--adjust", help="Also study your own controls."), choice_options)
@section("Method", method_options)
@section("The table", table_options)
@click.option("--save", metavar="FILE.yaml", help="Write the fitted model, for study to run.")
@showing_options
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
    from causal_dag.api.rehearsal import rehearse

    check_outputs(graph, [data], plot=plot, report=report, others=[given["save"]])
    check_plot_kind(plot, plot_kind)
    result = rehearse(graph, data, **given)
    wrote(given["save"])
    write_plot(result, plot, plot_kind)
    show(result, as_json, report)
