"""Options that several commands take, and the one way that a result is printed."""

import json
from collections.abc import Callable
from typing import Any

import click

from causal_dag.display.output import refuse_to_overwrite, write_text
from causal_dag.display.report import Result

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def options(*decorators: Decorator) -> Decorator:
    """Several click options as one decorator, shown in this order."""

    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def names_option(*flags: str, help: str, default: tuple[()] | None = None) -> Decorator:
    """A list of nodes. It may be repeated, so that a second use never silently replaces the first."""
    return click.option(
        *flags, multiple=True, metavar="A,B", callback=lambda _, __, v: v or default, help=help
    )


question_options = options(
    names_option("--treatment", help="The cause, or several. [default: the graph's]"),
    click.option("--outcome", metavar="NAME", help="The effect's target. [default: the graph's]"),
    click.option("--effect", default="total", metavar="total|direct", help="[default: total]"),
    click.option("--horizon", type=int, help="Later periods to count. [default: the longest declared delay]"),
)
choice_options = options(
    names_option("--include", default=(), help="Controls that the set must hold."),
    names_option("--exclude", default=(), help="Controls that it must not hold."),
    click.option(
        "--prefer", default="precise", metavar="precise|smallest|cheapest", help="Which valid set to use."
    ),
)
output_options = options(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."),
    click.option("--report", metavar="FILE.html", help="Also write the result as a page."),
)


def show(result: Result, as_json: bool, report: str | None, *inputs: str, graph: str | None = None) -> None:
    """Print the result. A report may not replace the ``inputs``, the ``graph`` or a file that it names."""
    if report is not None:
        from causal_dag.api.inputs import spare_inputs
        from causal_dag.display.html import render_html

        refuse_to_overwrite(report, *inputs)
        if graph is not None:
            spare_inputs(report, graph)
        write_text(report, render_html(result.report()))
        click.echo(f"Wrote {report}", err=True)
    click.echo(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else str(result))
