from typing import Any

import click

from causal_dag.cli.estimate import table_options
from causal_dag.cli.shared import names_option, output_options, show
from causal_dag.display.output import refuse_to_overwrite


@click.command("lift")
@click.argument("data")
@click.option("--outcome", metavar="COLUMN", help="What the campaign should raise.")
@names_option("--treated", help="The units with the campaign, or a 0/1 column.")
@click.option("--start", multiple=True, metavar="[UNIT=]DATE", help="The campaign's first period.")
@click.option("--end", metavar="DATE", help="The last period to count. [default: the table's last]")
@click.option("--duration", type=int, help="In place of --start: what could this many periods detect?")
@click.option("--cost", type=float, help="The whole campaign's cost, for ROAS.")
@click.option(
    "--method",
    default="auto",
    metavar="NAME",
    help="One of auto, did, prepost, synthetic_control. [default: auto]",
)
@click.option(
    "--align", metavar="shift|ratio", help="How donors meet the treated level. [default: the method's]"
)
@click.option("--trend", is_flag=True, help="Carry the history's trend in the gap through the campaign.")
@names_option("--donors", help="The only units to compare with. [default: all untreated]")
@names_option("--exclude", help="Units to leave out.")
@click.option("--plot", metavar="FILE", help="Save the prediction and the event study.")
@table_options
@output_options
def command(data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> int:
    """What did the campaign add?

    DATA has a row for each unit and period. Name its columns with --unit, --time and --outcome.
    """
    from causal_dag.api.lift import lift

    refuse_to_overwrite(plot, data)
    result = lift(data, **given)
    if plot is not None:
        result.plot(plot)
        click.echo(f"Wrote {plot}", err=True)
    show(result, as_json, report, data)
    return 0
