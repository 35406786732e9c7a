import click

from causal_dag.cli.shared import (
    names_option,
    options,
)
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import ERRORS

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
