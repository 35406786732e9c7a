from typing import Any

import click

from causal_dag.campaigns.uplift.options import LEARNERS, METHODS
from causal_dag.cli.estimate import table_options
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.shared import choice_options, names_option, output_options, show
from causal_dag.display.text import printable
from causal_dag.errors import OptionError


@click.command("uplift")
@click.argument("graph")
@click.argument("data")
@names_option("--treatment", help="The campaign. [default: the graph's]")
@click.option("--outcome", metavar="NAME", help="What it should raise. [default: the graph's]")
@click.option("--control", metavar="LABEL", help="The treatment's control arm, where it has labels.")
@click.option("--treated", metavar="LABEL", help="The one arm to compare with it. [default: each]")
@names_option("--features", help="What to target by. [default: every measured node that is safe]")
@names_option("--adjust", help="Your own controls. [default: the recommended set]")
@choice_options
@click.option("--method", metavar="NAME", help=f"One of auto, {', '.join(METHODS)}. [default: auto]")
@click.option("--learner", metavar="NAME", help=f"For the outcome: {', '.join(LEARNERS)}.")
@click.option("--effect-learner", metavar="NAME", help="For a second stage. [default: as --learner]")
@click.option("--propensity-learner", metavar="NAME", help="For the model of treatment, as in estimate.")
@click.option("--folds", metavar="N", help="Folds for cross-fitting. [default: 5]")
@click.option("--seed", metavar="N", help="For folds and trees. [default: 0]")
@click.option("--trim", metavar="P", help="Leave out rows whose propensity is within P of 0 or 1.")
@click.option("--cost", metavar="AMOUNT", help="Of treating one customer. [default: 0]")
@click.option("--margin", metavar="AMOUNT", help="Earned on one unit of the outcome. [default: 1]")
@click.option("--evaluate-on", metavar="FILE", help="Fit to DATA, and judge on this held-out table.")
@click.option("--rank-by", metavar="COLUMN", help="Judge your own scores, and fit no model.")
@click.option("--scores", metavar="FILE", help="Save each judged row's score as a table.")
@click.option("--score", metavar="FILE", help="A table of new customers to score; needs -o.")
@click.option("-o", "--output", metavar="FILE", help="Where to save the new customers' scores.")
@click.option("--plot", metavar="FILE", help="Save the curves, deciles and profit.")
@table_options
@output_options
def command(graph: str, data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """Whom should I target?"""
    from causal_dag.api.uplift import uplift
    from causal_dag.tables.writing import write_table

    scores, customers, output = map(given.pop, ("scores", "score", "output"))
    if (customers is None) != (output is None):
        raise OptionError(
            "--score names a table of new customers, and -o the file for their scores.",
            "Give both; or, to save the scores of the table's own rows, --scores FILE.",
        )
    inputs = [data, customers, given["evaluate_on"]]
    check_outputs(graph, inputs, plot=plot, tables=[scores, output], others=[report])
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


# Rows are customers, so there is no time axis.
command.params = [each for each in command.params if each.name not in ("time", "date_order")]
