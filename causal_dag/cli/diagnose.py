from dataclasses import fields
from typing import Any

import click

from causal_dag.cli import estimate
from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.sections import SectionedCommand, section
from causal_dag.cli.shared import names_option, output_options, show
from causal_dag.estimators.options import EstimateOptions
from causal_dag.tables.options import ReadOptions


@click.command("diagnose", cls=SectionedCommand)
@click.argument("graph")
@click.argument("data")
@section(
    "Checks",
    names_option(
        "--negative-control", help="Outcomes that the treatment cannot move. [default: the graph's]"
    ),
    names_option("--benchmark", help="Controls to compare a confounder with. [default: the strongest]"),
    click.option("--multiples", default="1,2,3", metavar="K,K", help="Times the benchmark. [default: 1,2,3]"),
    click.option("--outcome-multiples", metavar="K,K", help="Other multiples for the outcome's side."),
    click.option(
        "--noisy-control", metavar="NAME", help="A control that may be noisy. [default: the strongest]"
    ),
    click.option(
        "--reliability", type=float, metavar="P", help="The share of that control's variance that is signal."
    ),
    click.option(
        "--lift", type=float, metavar="EFFECT", help="An experiment's result, in the estimate's units."
    ),
    click.option("--lift-se", type=float, metavar="SE", help="Its standard error."),
    click.option("--lift-interval", metavar="LOW,HIGH", help="Or its 95% interval."),
    click.option(
        "--fakes",
        type=int,
        metavar="N",
        help="Fake treatments in the A/A test. [default: 20 to 200, as needed]",
    ),
    click.option("--seed", type=int, metavar="N", default=1, help="For the fake treatments. [default: 1]"),
)
@click.option("--plot", metavar="FILE", help="Save the sensitivity plot.")
@output_options
def command(graph: str, data: str, plot: str | None, as_json: bool, report: str | None, **given: Any) -> int:
    """Do my data contradict my graph? How fragile is the effect?

    GRAPH is a graph or model file. DATA is a table.
    """
    from causal_dag.api.diagnosis import diagnose

    check_outputs(graph, [data, given["forbid"]], plot=plot, report=report)
    if given["fakes"] is None and (method := str(given["method"])).lower().startswith(("genetic", "forest")):
        click.echo(f"The A/A test repeats {method} 20 times or more. --fakes sets how many.", err=True)
    result = diagnose(graph, data, **given)
    if plot is not None and result.robustness_value is None:
        click.echo(f"Drew no plot. {result['hidden_confounder'].verdict}", err=True)
    elif plot is not None:
        result.plot(plot)
        wrote(plot)
    show(result, as_json, report)
    return 0 if result.passed else 1


# Whatever `estimate` takes for the question, the method and the table, so that the two cannot drift apart.
_SHARED = {field.name for kind in (EstimateOptions, ReadOptions) for field in fields(kind)}
_SHARED -= {option.name for option in command.params}
_BEFORE_OUTPUT = [option.name for option in command.params].index("plot")
command.params[_BEFORE_OUTPUT:_BEFORE_OUTPUT] = [o for o in estimate.command.params if o.name in _SHARED]
