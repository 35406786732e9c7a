"""A command's flags and their help, from the options of its Python function."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import click

from causal_dag.core.options.declaration import Option
from causal_dag.core.options.kinds import Switch
from causal_dag.core.spelling import as_flag, spelt
from causal_dag.reporting.render.progress import watching

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_LONGEST_METAVAR = 30
_FIRST_COLUMN = 26


class Command(click.Command):
    """Lists its options under headings, has messages name them by their flags, and shows progress."""

    def invoke(self, ctx: click.Context) -> Any:
        words = {each.name: each.opts[-1] for each in self.params if isinstance(each, click.Option)}
        with spelt(lambda name, value: as_flag(name, value, words.get(name))), watching(ctx.command_path):
            return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections.setdefault(getattr(option, "section", "Output"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title if len(sections) > 1 and title else "Options"):
                formatter.write_dl(records, col_max=_FIRST_COLUMN)


class _Flag(click.Option):
    def __init__(self, *arguments: Any, section: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


def flags_of(function: Callable[..., Any]) -> Decorator:
    """Give a command a flag for each option of a `public` function. Values stay text, for it to parse."""
    return flags_for(vars(function)["interface"].options)


def flags_for(options: Mapping[str, Option]) -> Decorator:
    """As `flags_of`, for options that a result's method takes."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(list(options)):
            command = _flag(name, options)(command)
        return command

    return decorate


def _words(name: str, option: Option) -> tuple[str, ...]:
    return option.flags or (as_flag(name, None),)


def _flag(name: str, options: Mapping[str, Option]) -> Decorator:
    option = options[name]
    words = _words(name, option)
    settings: dict[str, Any]
    help = re.sub(
        r"`(\w+)`", lambda m: _words(m[1], options[m[1]])[-1] if m[1] in options else m[0], option.help
    )
    if isinstance(option.kind, Switch):
        words = (f"{words[-1]}/{as_flag(name, False)}",) if option.default is not False else words
        settings = {"is_flag": True, "default": option.default}
    else:
        metavar = option.metavar or option.kind.metavar
        if option.kind.choices and len(metavar) > _LONGEST_METAVAR:
            metavar = "NAME"
            help += f" One of {', '.join(option.kind.choices)}."
        settings = {"metavar": metavar, "required": option.is_required}
    if option.kind.is_repeatable:
        settings |= {"multiple": True, "callback": lambda context, flag, values: values or None}
    if option.shown_default is not None:
        help += f" [default: {option.shown_default}]"
    return click.option(*words, name, cls=_Flag, section=option.section, help=help, **settings)
