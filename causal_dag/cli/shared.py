"""Options that several commands take, and the one way that a result is printed."""

import json
import shlex
from collections.abc import Callable, Mapping
from typing import Any

import click

from causal_dag.cli.outputs import wrote
from causal_dag.core.results import Result
from causal_dag.reporting.render.progress import progress_cleared

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_TYPED = "causal_dag.typed"


class _ReportOption(click.Option):
    """Keeps every value as it was typed, for the page's command line. Click itself keeps only conversions."""

    def handle_parse_result(
        self, ctx: click.Context, opts: Mapping[str, Any], args: list[str]
    ) -> tuple[Any, list[str]]:
        ctx.meta[_TYPED] = opts
        return super().handle_parse_result(ctx, opts, args)


def options(*decorators: Decorator) -> Decorator:
    """Several click options as one decorator, shown in this order."""

    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


output_options = options(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."),
    click.option("--report", cls=_ReportOption, metavar="FILE.html", help="Also write the result as a page."),
)


def show(result: Result, as_json: bool, report: str | None, *, is_stored: bool = False) -> None:
    """Print the result, and write its page. A stored result's seed is settled, and may not be given."""
    if report is not None:
        from causal_dag.reporting.render.html.page import save_page

        page = result.full_report()
        save_page(page, report, _command_line(click.get_current_context(), None if is_stored else page.seed))
        wrote(report)
    answer = json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else str(result)
    with progress_cleared():
        click.echo(answer)


def _command_line(context: click.Context, seed: int | None) -> str:
    """The running command, quoted for a POSIX shell, with the ``seed`` spelt out if it takes one."""
    arguments: list[str] = []
    flags: list[str] = []
    for parameter in context.command.params:
        name = parameter.name or ""
        if context.get_parameter_source(name) is not click.core.ParameterSource.COMMANDLINE:
            flags += ["--seed", str(seed)] if name == "seed" and seed is not None else []
            continue
        typed = context.meta[_TYPED][name]
        values = typed if isinstance(typed, list | tuple) else [typed]
        if not isinstance(parameter, click.Option):
            arguments += values
        elif parameter.is_flag:
            flags.append((parameter.opts if typed else parameter.secondary_opts or parameter.opts)[-1])
        else:
            flags += [word for value in values for word in (parameter.opts[-1], value)]
    looks_like_a_flag = any(word.startswith("-") for word in arguments)
    words = [*flags, "--", *arguments] if looks_like_a_flag else [*arguments, *flags]
    return f"{context.command_path} {shlex.join(words)}"
