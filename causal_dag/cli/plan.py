from typing import Any

import click

from causal_dag.api.planning import is_change, plan
from causal_dag.cli.flags import Command, flags_of
from causal_dag.cli.outputs import check_outputs, save_plot, save_table
from causal_dag.cli.shared import output_options, show
from causal_dag.errors import OptionError


@click.command("plan", cls=Command)
@click.argument("fit")
@flags_of(plan)
@click.option("-o", "--output", metavar="FILE", help="Save the planned spend in each period as a table.")
@click.option("--plot", metavar="FILE", help="Save a plot.")
@output_options
def command(
    fit: str, output: str | None, plot: str | None, as_json: bool, report: str | None, **given: Any
) -> None:
    """How should I spend?

    FIT is a file that `fit -o` saved. By default, its table's budget is split anew over the same periods.
    """
    tried = [each for each in given["scenario"] or () if not is_change(each)]
    check_outputs(None, [fit, *tried], plot=plot, report=report, tables=[output])
    if output is not None and given["next_test"]:
        raise OptionError("-o saves a plan, and --next-test gives none.", "For its figures, use --json.")
    result: Any = plan(fit, **given)
    if output is not None:
        save_table(result.schedule().reset_index(allow_duplicates=True), output)
    save_plot(result, plot)
    show(result, as_json, report, is_stored=True)
