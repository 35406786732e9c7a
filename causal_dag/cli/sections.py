"""Help for a command with many options, under headings."""

from collections.abc import Callable
from typing import Any

import click

from causal_dag.cli.shared import Decorator, options


def section(title: str, *decorators: Decorator) -> Decorator:
    """Options that a `SectionedCommand` lists under ``title``."""

    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        later = len(getattr(function, "__click_params__", ()))
        function = options(*decorators)(function)
        for option in vars(function)["__click_params__"][later:]:
            option.section = title
        return function

    return apply


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections.setdefault(getattr(option, "section", "Output"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)
