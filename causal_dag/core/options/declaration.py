"""Groups of options, as frozen dataclasses whose fields say how each is read and what it means."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, Self, cast

from causal_dag.core.options.kinds import Kind
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError, suggest


@dataclass(frozen=True)
class Option:
    """What `option` declares, and the heading of the group that declared it."""

    kind: Kind
    help: str
    default: Any
    default_text: str | None
    metavar: str | None
    flags: tuple[str, ...]
    is_required: bool
    section: str = ""

    @property
    def shown_default(self) -> str | None:
        if self.default_text is not None or self.default in (None, ()) or isinstance(self.default, bool):
            return self.default_text
        return f"{self.default:g}" if isinstance(self.default, float) else str(self.default)


def option(
    kind: Kind,
    help: str,
    *,
    default: Any = None,
    default_text: str | None = None,
    metavar: str | None = None,
    flags: tuple[str, ...] = (),
    required: bool = False,
) -> Any:
    """Declare a field of an `Options` group.

    Parameters
    ----------
    kind
        How the value is read and checked.
    help
        A sentence or two. Another option's name in backticks becomes its flag in the shell's help.
    default
        The value where none, or None, is given.
    default_text
        The default in words, where the value does not say it: "the graph's".
    metavar, flags
        The shell's word for the value, if not the kind's, and its flags, if not ``--the-name``.
    required
        Whether it is an error to give none.
    """
    declaration = Option(kind, help, default, default_text, metavar, flags, required)
    return field(default=default, metadata={Option: declaration})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of every group. Groups combine by inheritance, and a subclass may declare a field anew.

    `parse` is for what users give. The constructor takes values that are already right, and checks nothing.
    """

    section: ClassVar[str] = ""  # The heading, in the shell's help, of the options that the class declares.

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        """Check and convert options from Python, the shell or a file. None stands for the default."""
        options = declared(cls)
        values = {}
        for key, value in given.items():
            name = key if key in options else str(key).replace("-", "_")
            if name not in options:
                refuse_unknown([name], options)
            if value is not None:
                values[name] = options[name].kind.parse(name, value)
        for name, declaration in options.items():
            if declaration.is_required and name not in values:
                raise OptionError(f"{flag(name)} is needed.")
        parsed = cls(**values)
        parsed.check()
        return parsed

    def check(self) -> None:
        """Refuse options that contradict each other. An override calls ``super().check()`` first."""

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        options = declared(type(self))
        return {name: value for name in options if (value := getattr(self, name)) != options[name].default}


def declared(group: type[Options]) -> Mapping[str, Option]:
    """A group's options: its bases', from left to right, and then its own."""
    return _declared(cast("Hashable", group))


@cache
def _declared(group: Any) -> Mapping[str, Option]:
    options: dict[str, Option] = {}
    for base in group.__bases__:
        if issubclass(base, Options):
            options |= {name: each for name, each in declared(base).items() if name not in options}
    for each in fields(group):
        if each.name in group.__annotations__ and Option in each.metadata:
            options[each.name] = replace(each.metadata[Option], section=group.section)
    return options


def refuse_unknown(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise OptionError(f"Unknown option '{name}'.", suggest(name, known))
