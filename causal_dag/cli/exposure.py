from typing import Any

import click

from causal_dag.api.exposure import LEARNERS, exposure
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.sections import SectionedCommand, section
from causal_dag.cli.shared import names_option, output_options, show


@click.command("exposure", cls=SectionedCommand)
@click.argument("people")
@click.argument("passes")
@click.argument("visits")
@section(
    "The campaign",
    click.option("--start", required=True, metavar="DATE", help="Its first day."),
    click.option("--end", metavar="DATE", help="Its last day. [default: that of the passes]"),
    names_option("--store", default=(), help="The places that the ad is for."),
)
@section(
    "Method",
    names_option("--adjust", help="Columns of PEOPLE, known before the campaign. [default: segments]"),
    click.option("--learner", metavar="NAME", help=f"One of {', '.join(LEARNERS)}. [default: logistic]"),
    click.option(
        "--seed", metavar="N", help="For the graph, the folds and the draws of controls. [default: 0]"
    ),
)
@section(
    "The tables",
    click.option("--person", metavar="COLUMN", help="Who, in all three tables. [default: person]"),
    click.option("--time", metavar="COLUMN", help="When, in PASSES and VISITS. [default: time]"),
    click.option("--place", metavar="COLUMN", help="Where, in VISITS. [default: place]"),
    click.option("--viewable", metavar="COLUMN", help="Whether the ad could be seen. [default: viewable]"),
    click.option(
        "--timezone", metavar="NAME", help="Of the city, and of times with none, as in Europe/Paris."
    ),
    click.option("--missing", metavar="drop", help="What to do with empty cells. [default: refuse]"),
    click.option("--encoding", metavar="NAME", help="The files' text encoding."),
    click.option("--decimal", metavar=".|,", help="The decimal mark, where a file leaves it open."),
    click.option("--date-order", metavar="dmy|mdy|ymd", help="The order in dates, where it is open."),
)
@click.option("--plot", metavar="FILE", help="Save the estimates, and the lift by exposures and by time.")
@output_options
def command(
    people: str, passes: str, visits: str, as_json: bool, report: str | None, plot: str | None, **given: Any
) -> None:
    """Did an out-of-home ad cause store visits?

    PEOPLE has the columns person and, if known, segments. PASSES has person, time and viewable. VISITS has
    person, place and time, from a week or more before the start. `causal-dag city DIR` writes examples.
    """
    check_outputs(None, [people, passes, visits], plot=plot, report=report)
    result = exposure(people, passes, visits, **given)
    if plot is not None:
        result.plot(plot)
        wrote(plot)
    show(result, as_json, report)
