from typing import Any

import click

from causal_dag.cli.legacy_options import file_options
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.sections import SectionedCommand, section
from causal_dag.cli.shared import names_option, output_options, show


@click.command("lift", cls=SectionedCommand)
@click.argument("data")
@section(
    "The campaign",
    click.option("--outcome", metavar="COLUMN", help="What it should raise."),
    names_option("--treated", help="The units that had it, or a 0/1 column."),
    click.option("--start", multiple=True, metavar="[UNIT=]DATE", help="Its first period. Repeatable."),
    click.option("--end", metavar="DATE", help="The last period to count. [default: the table's last]"),
    click.option("--cost", type=float, metavar="AMOUNT", help="The whole campaign's cost, for ROAS."),
    click.option(
        "--duration", type=int, metavar="N", help="In place of --start: what could N periods detect?"
    ),
)
@section(
    "Method",
    click.option(
        "--method", metavar="NAME", help="One of auto, did, prepost, synthetic_control. [default: auto]"
    ),
    click.option(
        "--align", metavar="shift|ratio", help="How donors meet the treated level. [default: the method's]"
    ),
    click.option("--trend", is_flag=True, help="Carry the history's trend in the gap through the campaign."),
    names_option("--donors", help="The only units to compare with. [default: all untreated]"),
    names_option("--exclude", help="Units to leave out."),
)
@section(
    "The table",
    click.option("--unit", metavar="COLUMN", help="The stores or regions."),
    click.option("--time", metavar="COLUMN", help="The dates or periods. [default: found in the table]"),
    file_options,
)
@click.option("--plot", metavar="FILE", help="Save the prediction and the event study.")
@output_options
def command(data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """What did the campaign add?

    DATA has a row for each unit and period. Give at least --unit, --outcome, --treated and --start.
    """
    from causal_dag.api.lift import lift

    check_outputs(None, [data], plot=plot, report=report)
    result = lift(data, **given)
    if plot is not None:
        result.plot(plot)
        wrote(plot)
    show(result, as_json, report)
