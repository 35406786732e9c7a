from typing import Any

import click

from causal_dag.api.uplift import uplift
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot, save_table, tell
from causal_dag.cli.shared import output_options, show
from causal_dag.errors import OptionError


@click.command("uplift", cls=Command)
@click.argument("graph")
@click.argument("data")
@flags_of(uplift)
@click.option("--plot", metavar="FILE", help="Save the curves, deciles and profit.")
@click.option("--scores", metavar="FILE", help="Save each judged row's score as a table.")
@click.option("--score", metavar="FILE", help="A table of new customers to score; needs -o.")
@click.option("-o", "--output", metavar="FILE", help="Where to save the new customers' scores.")
@output_options
def command(graph: str, data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> None:
    """Whom should I target?

    GRAPH is a graph or model file, which chooses the features and controls. DATA has a row for each customer.
    """
    scores = given.pop("scores")
    customers = given.pop("score")
    output = given.pop("output")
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
            tell(f"{customers}: {note}")
        save_table(table, output)
    if scores is not None:
        save_table(result.scores, scores)
    save_plot(result, plot)
    show(result, as_json, report)
