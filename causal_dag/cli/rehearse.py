from typing import Any

import click

from causal_dag.api.inputs import spare_inputs
from causal_dag.cli.estimate import arm_options, table_options
from causal_dag.cli.shared import choice_options, names_option, output_options, question_options, show
from causal_dag.cli.study_options import check_outputs, read_sizes, showing_options, write_plot
from causal_dag.display.output import refuse_to_overwrite
from causal_dag.display.text import printable


@click.command("rehearse")
@click.argument("graph")
@click.argument("data")
@question_options
@click.option(
    "--plant", type=float, metavar="EFFECT", help="The true effect. [default: the adjusted estimate]"
)
@names_option("--adjust", help="Also study your own controls.")
@choice_options
@click.option("--method", metavar="NAME", help="As in estimate. [default: auto]")
@names_option("--instrument", help="As in estimate.")
@click.option("--estimand", metavar="ate|att", help="As in estimate.")
@click.option("--errors", metavar="KIND", help="As in estimate.")
@click.option("--lags", type=int, help="As in estimate.")
@click.option("--period-effects", is_flag=True, help="As in estimate.")
@click.option(
    "--sizes", multiple=True, metavar="N,N", callback=read_sizes, help="[default: your n, 2n and 4n]"
)
@click.option("-r", "--replications", type=int, help="[default: 500, or fewer for a large table]")
@click.option("--seed", type=int, help="[default: 1]")
@click.option("--width", type=float, help="Find the n that gives intervals this wide.")
@click.option("--power", type=float, help="Find the n that gives this power. [default: 0.8]")
@click.option("--save", metavar="FILE.yaml", help="Write the fitted model, for study to run.")
@showing_options
@click.option("--workers", type=int, help="Threads to use. [default: one a core]")
@arm_options
@table_options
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
    """Would this work on data like mine? How many weeks do I need?"""
    from causal_dag.api.rehearsal import rehearse

    for output in (plot, report):
        spare_inputs(output, graph)
        refuse_to_overwrite(output, data)
    check_outputs(plot, plot_kind, report, given["save"])
    result = rehearse(graph, data, **given)
    if given["save"] is not None:
        click.echo(f"Wrote {printable(given['save'])}", err=True)
    write_plot(result, plot, plot_kind)
    show(result, as_json, report, graph, data)
