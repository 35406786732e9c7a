from typing import Any

import click

from causal_dag.campaigns.uplift.options import LEARNERS, METHODS
from causal_dag.cli.legacy_options import arm_options, file_options
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.sections import SectionedCommand, section
from causal_dag.cli.shared import choice_options, names_option, output_options, show
from causal_dag.errors import OptionError
from causal_dag.reporting.render.text import printable


@click.command("uplift", cls=SectionedCommand)
@click.argument("graph")
@click.argument("data")
@section(
    "The campaign",
    click.option("--treatment", metavar="NAME", help="What some customers got. [default: the graph's]"),
    click.option("--outcome", metavar="NAME", help="What it should raise. [default: the graph's]"),
    arm_options,
    click.option("--cost", metavar="AMOUNT", help="Of treating one customer. [default: 0]"),
    click.option("--margin", metavar="AMOUNT", help="Earned on one unit of the outcome. [default: 1]"),
)
@section(
    "Features and controls",
    names_option("--features", help="What to target by. [default: every measured node that is safe]"),
    names_option("--adjust", help="Your own controls. [default: the recommended set]"),
    choice_options,
)
@section(
    "Method",
    click.option("--method", metavar="NAME", help=f"One of auto, {', '.join(METHODS)}. [default: auto]"),
    click.option("--learner", metavar="NAME", help=f"For the outcome: logistic, {', '.join(LEARNERS)}."),
    click.option("--effect-learner", metavar="NAME", help="For a second stage. [default: as --learner]"),
    click.option("--propensity-learner", metavar="NAME", help="For the model of treatment, as in estimate."),
    click.option("--folds", metavar="N", help="For cross-fitting. [default: 5]"),
    click.option("--trim", metavar="P", help="Leave out propensities within P of 0 or 1."),
    click.option("--seed", metavar="N", help="For folds and trees. [default: 0]"),
    click.option("--evaluate-on", metavar="FILE", help="Fit to DATA, and judge on this held-out table."),
    click.option("--rank-by", metavar="COLUMN", help="Judge your own scores, and fit no model."),
)
@section("The table", click.option("--unit", metavar="COLUMN", help="The customers' IDs."), file_options)
@click.option("--plot", metavar="FILE", help="Save the curves, deciles and profit.")
@click.option("--scores", metavar="FILE", help="Save each judged row's score as a table.")
@click.option("--score", metavar="FILE", help="A table of new customers to score; needs -o.")
@click.option("-o", "--output", metavar="FILE", help="Where to save the new customers' scores.")
@output_options
def command(graph: str, data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """Whom should I target?

    GRAPH is a graph or model file, which chooses the features and controls. DATA has a row for each customer.
    """
    from causal_dag.api.uplift import uplift
    from causal_dag.tables.writing import write_table

    scores, customers, output = map(given.pop, ("scores", "score", "output"))
    if (customers is None) != (output is None):
        raise OptionError(
            "--score names a table of new customers, and -o the file for their scores.",
            "Give both; or, to save the scores of the table's own rows, --scores FILE.",
        )
    inputs = [data, customers, given["evaluate_on"]]
    check_outputs(graph, inputs, plot=plot, report=report, tables=[scores, output])
    result = uplift(graph, data, **given)
    if customers is not None:
        table = result.score_table(customers)
        for note in table.attrs["notes"]:
            click.echo(printable(f"{customers}: {note}"), err=True)
        write_table(table, output)
        wrote(output)
    if scores is not None:
        write_table(result.scores, scores)
        wrote(scores)
    if plot is not None:
        result.plot(plot)
        wrote(plot)
    show(result, as_json, report)


# Rows are customers, so no dates are read.
command.params = [each for each in command.params if each.name != "date_order"]
