"""Public functions, whose keywords and their help are those of the groups of options that they take."""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, wraps
from inspect import Parameter
from typing import Any, TypeVar

from causal_dag.core.options.declaration import Option, Options, declared, refuse_unknown

Answer = TypeVar("Answer")
_LONGEST_CHOICES = 55  # In letters. More would not fit beside the name.
_SECTION_AFTER_PARAMETERS = re.compile(r"\n\n(?=(?:Returns|Raises|Notes|Examples)\n-+\n)|\Z")


@dataclass(frozen=True)
class Interface:
    """What `public` records on a function, for the command line and the type stub."""

    options: dict[str, Option]
    variants: tuple[str, ...]


def public(
    *, positional: Collection[str] = (), without: Collection[str] = (), variant: str | tuple[str, ...] = ()
) -> Callable[[Callable[..., Answer]], Callable[..., Answer]]:
    """Replace each parameter that is a group of `Options` by that group's keywords.

    The function itself receives the groups, parsed and checked. Where two groups declare one name, the
    first takes it.

    Parameters
    ----------
    positional
        Options that may also be given by position, in this order, after the other positional parameters.
    without
        Options of the groups that this function does not offer. They keep their defaults.
    variant
        The option that changes the type of the result. Without it, the result has the first type of the
        function's return annotation. With several such options, each has the next type in turn.
    """

    def decorate(function: Callable[..., Answer]) -> Callable[..., Answer]:
        own = inspect.signature(function)
        groups = {name: each.annotation for name, each in own.parameters.items() if _is_group(each)}
        options: dict[str, Option] = {}
        group_of: dict[str, str] = {}
        for name, group in groups.items():
            for key, option in declared(group).items():
                if key not in options and key not in without:
                    options[key] = option
                    group_of[key] = name
        plain = [each for each in own.parameters.values() if each.name not in groups]
        parameters = [
            *(each for each in plain if each.kind is not Parameter.KEYWORD_ONLY),
            *(_parameter(key, options[key], is_positional=True) for key in positional),
            *(_parameter(key, options[key]) for key in options if key not in positional),
            *(each for each in plain if each.kind is Parameter.KEYWORD_ONLY),
        ]
        signature = own.replace(parameters=parameters)
        by_position = [each.name for each in parameters if each.kind is Parameter.POSITIONAL_OR_KEYWORD]

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Answer:
            refuse_unknown(keywords, signature.parameters)
            given = dict(zip(by_position, arguments, strict=False), **keywords)
            if len(given) < len(arguments) + len(keywords):
                # Too many arguments, or one twice. Binding raises Python's error, but is slow.
                signature.bind(*arguments, **keywords)
            stated: dict[str, dict[str, Any]] = {}
            for key in [key for key in given if key in group_of]:
                stated.setdefault(group_of[key], {})[key] = given.pop(key)
            for name, group in groups.items():
                given[name] = group.parse(stated[name]) if name in stated else _defaults(group)
            return function(**given)

        call.__doc__ = _with_options(inspect.getdoc(function) or "", options)
        vars(call).update(
            __signature__=signature,
            interface=Interface(options, (variant,) if isinstance(variant, str) else variant),
        )
        return call

    return decorate


@cache
def _defaults(group: Any) -> Options:
    defaults: Options = group.parse({})
    return defaults


class _TypeText(str):
    """An annotation that a signature shows without quotes."""

    __repr__ = str.__str__


def _is_group(parameter: Parameter) -> bool:
    return isinstance(parameter.annotation, type) and issubclass(parameter.annotation, Options)


def _parameter(name: str, option: Option, is_positional: bool = False) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if is_positional else Parameter.KEYWORD_ONLY
    annotation = option.kind.annotation + (" | None" if option.default is None else "")
    return Parameter(name, kind, default=option.default, annotation=_TypeText(annotation))


def _with_options(docstring: str, options: dict[str, Option]) -> str:
    """Add the options to the end of a numpydoc Parameters section."""
    entries = "".join(_entry(name, option) for name, option in options.items())
    return _SECTION_AFTER_PARAMETERS.sub(lambda gap: entries + gap[0], docstring, count=1)


def _entry(name: str, option: Option) -> str:
    kind = option.kind.annotation
    help = option.help
    choices = ", ".join(map(repr, option.kind.choices))
    if len(choices) > _LONGEST_CHOICES:
        help += f" One of {choices}."
    elif choices:
        kind = kind.replace("str", f"{{{choices}}}", 1)
    if option.default_text is not None:
        help += f" Default: {option.default_text}."
    if not option.is_required:
        kind += ", optional" if option.default in (None, ()) else f", default {option.default!r}"
    return f"\n{name} : {kind}\n{textwrap.fill(help, 100, initial_indent='    ', subsequent_indent='    ')}"
