"""Help for a command with many options, under headings."""

from collections.abc import Callable
from typing import Any

from causal_dag.cli.flags import Command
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


SectionedCommand = Command
