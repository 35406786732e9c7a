from typing import Any

import click

from causal_dag.cli.outputs import check_outputs, wrote
from causal_dag.cli.sections import SectionedCommand, section
from causal_dag.cli.shared import (
    choice_options,
    names_option,
    options,
    output_options,
    question_options,
    show,
)
from causal_dag.errors import OptionError
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import ERRORS, LEARNERS

file_options = options(
    click.option("--missing", metavar="drop|zero", help="What to do with empty cells. [default: refuse]"),
    click.option("--encoding", metavar="NAME", help="The file's text encoding."),
    click.option("--decimal", metavar=".|,", help="The decimal mark, where the file leaves it open."),
    click.option("--date-order", metavar="dmy|mdy|ymd", help="The order in dates, where it is open."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
)
table_options = options(
    click.option("--time", metavar="COLUMN|none", help="The dates or periods. [default: found in the table]"),
    click.option("--unit", metavar="COLUMN|none", help="The regions of a panel, or the users of a log."),
    file_options,
)
arm_options = options(
    click.option("--control", metavar="LABEL", help="The treatment's control arm, where it has labels."),
    click.option("--treated", metavar="LABEL", help="The one arm to compare with the control."),
)
estimand_option = click.option(
    "--estimand", metavar="ate|att", help="Among all rows, or the treated. [default: ate]"
)
method_options = options(
    click.option("--method", metavar="NAME", help=f"One of {', '.join(METHODS)}. [default: auto]"),
    click.option("--errors", metavar="KIND", help=f"One of {', '.join(ERRORS)}. [default: the method's]"),
    click.option(
        "--lags",
        type=int,
        metavar="N",
        help="Earlier periods to add as controls. [default: 1 for auto, else 0]",
    ),
    click.option("--period-effects", is_flag=True, help="In a panel, also absorb an effect for each period."),
    names_option("--instrument", help="The instruments for iv. [default: the graph's]"),
)


@click.command("estimate", cls=SectionedCommand)
@click.argument("graph")
@click.argument("data")
@section(
    "The question",
    question_options,
    estimand_option,
    arm_options,
    click.option("--each", is_flag=True, help="Fit each treatment with its own controls."),
)
@section(
    "Controls",
    names_option("--adjust", help='Your own controls; "" for none. [default: the recommended set]'),
    click.option("--allow-biased", is_flag=True, help="Fit an invalid --adjust, and label it biased."),
    choice_options,
)
@section(
    "Method",
    method_options,
    names_option("--terms", help="Powers and products of controls, as in age^2,age*income."),
    click.option(
        "--smooth", metavar="additive|tensor", help="How spline joins controls. [default: additive]"
    ),
)
@section(
    "Models of treated and untreated rows (auto, weighting and matching)",
    click.option("--learner", metavar="NAME", help=f"One of {', '.join(LEARNERS)}. [default: linear]"),
    click.option("--propensity-learner", metavar="NAME", help="For the model of treatment alone."),
    click.option("--outcome-learner", metavar="NAME", help="For the model of the outcome alone."),
    click.option("--folds", metavar="N", help="For cross-fitting. [default: 1 if linear, else 5]"),
    click.option("--family", metavar="NAME", help="The outcome's GLM: linear, logistic or poisson."),
    names_option("--interactions", help="Controls along which standardization lets the effect vary."),
    click.option("--trim", metavar="P", help="Leave out propensities within P of 0 or 1."),
    click.option("--seed", metavar="N", help="For folds, forests and the genetic search. [default: 0]"),
)
@section(
    "Matching",
    click.option("--matches", metavar="K", help="Matches for each row. [default: 1]"),
    click.option("--bias-correction", is_flag=True, help="Correct inexact matches by regression. Advised."),
    click.option("--replacement/--no-replacement", default=True, help="May a row be reused? [default: yes]"),
    click.option("--caliper", metavar="SDS", help="The widest gap in propensity, in standard deviations."),
    click.option("--scale", metavar="probability|logit", help="Of the propensity. [default: probability]"),
    names_option("--exact", help="Controls on which matches must agree."),
    click.option("--forbid", metavar="FILE", help="Pairs of units, or rows, that may not be matched."),
    click.option("--ties", metavar="share|first", help="What equally near matches do. [default: share]"),
    click.option("--distance", metavar="mahalanobis|mixed", help="mixed uses Jaccard for labels and sets."),
    click.option("--covariance", metavar="full|pooled", help="Of the Mahalanobis distance. [default: full]"),
    click.option("--fit-to", metavar="treatment|outcome", help="What the score or the forest predicts."),
)
@section(
    "The table",
    table_options,
    click.option("--drop-mixed", is_flag=True, help="Leave out units that had both kinds of treatment."),
)
@click.option("--plot", metavar="FILE", help="Save the forest plot, the response curve or the balance.")
@click.option("--weights", metavar="FILE", help="Save each row's weight and propensity as a table.")
@click.option("--pairs", metavar="FILE", help="Save the matched pairs as a table.")
@click.option("--crosscheck", is_flag=True, help="Set DoWhy's and pgmpy's answers beside ours.")
@output_options
def command(graph: str, data: str, as_json: bool, report: str | None, plot: str | None, **given: Any) -> int:
    """What is the effect?

    GRAPH is a graph or model file, which chooses the controls. DATA is a table.
    """
    from causal_dag.api.estimation import estimate
    from causal_dag.tables.writing import write_table

    tables = {name: path for name in ("weights", "pairs") if (path := given.pop(name)) is not None}
    check_outputs(graph, [data, given["forbid"]], plot=plot, report=report, tables=tables.values())
    if tables and given["each"]:
        raise OptionError("--weights and --pairs save one treatment's.", "Leave out --each.")
    result = estimate(graph, data, **given)
    frames = {path: getattr(result, name) for name, path in tables.items()}
    if plot is not None:
        result.plot(plot)
        wrote(plot)
    for path, frame in frames.items():
        write_table(frame, path)
        wrote(path)
    show(result, as_json, report)
    return 0 if getattr(result, "complete", True) else 1
