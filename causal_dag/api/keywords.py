"""The keywords that a function hands on with ``**``."""

from collections.abc import Callable, Iterable
from inspect import signature

from causal_dag.errors import require_choice

FILE_KEYWORDS = ("missing", "encoding", "decimal", "date_order", "sheet")


def refuse_unknown(given: Iterable[str], function: Callable[..., object], others: Iterable[str]) -> None:
    """Each must be one of ``others``. The suggestion may also be one of the function's own."""
    own = [name for name, each in signature(function).parameters.items() if each.kind != each.VAR_KEYWORD]
    for key in sorted(given):
        require_choice("option", key, (*own, *others))
