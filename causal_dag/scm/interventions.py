"""Interventions that set, shift or scale a node, in every period or in a window of periods."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError, suggest
from causal_dag.graph.notation import clean_name
from causal_dag.scm.expression import Expression, Reference, parts

Change = str | Mapping[str, Any]
Periods = range | tuple[int, int] | None
# The share by which each kind of return changes a budget. The marginal one's is a convention.
ROAS_SHARES = {"average": -1.0, "marginal": 0.01}
_FORMS = "Write x=1, x+=1, x*=1.1 or x[10..20]*=1.1."
_WRITTEN = re.compile(
    r"(?P<node>`.*`|[^=]*?)(?:\[ *(?P<first>\d{1,15}) *(?:\.\. *(?P<last>\d{1,15}) *)?\])?"
    r" ?(?P<operation>[-+*]?)=(?P<value>.*)"
)


@dataclass(frozen=True)
class Intervention:
    """A change to what a node's equation gives. A label's ``value`` is its position among the labels."""

    node: str
    operation: str  # "=", "+=" or "*="
    value: float
    periods: range | None = None

    def __str__(self) -> str:
        window = "" if self.periods is None else f"[{self.periods[0]}..{self.periods[-1]}]"
        return f"{self.node}{window} {self.operation} {self.value:g}"

    def applied_to(self, values: Any) -> Any:
        """What it makes of a number or an array, whatever the period."""
        if self.operation == "=":
            return self.value
        return values + self.value if self.operation == "+=" else values * self.value

    @property
    def replaces_equation(self) -> bool:
        return self.operation == "=" and self.periods is None


@dataclass(frozen=True, eq=False)
class Schedule(Intervention):
    """Sets a node's every cell. ``value`` is not read."""

    cells: Any = None

    def applied_to(self, values: object) -> Any:
        return self.cells


@dataclass(frozen=True, kw_only=True)
class RuleIntervention(Intervention):
    """Gives a node another equation, in which its own name stands for the old one. ``value`` is not read."""

    formula: str
    expression: Expression

    def __str__(self) -> str:
        return f"{self.node} = {self.formula}"

    def applied_to(self, values: Any) -> Any:
        """The equation has done the work."""
        return values

    @property
    def reads(self) -> set[str]:
        return {part.name for part in parts(self.expression) if isinstance(part, Reference)}

    @property
    def replaces_equation(self) -> bool:
        return self.node not in self.reads


def scaled(node: str, factor: float, periods: range | None = None) -> list[Intervention]:
    return [Intervention(node, "*=", factor, periods)]


def plain_number(node: str, sign: str, given: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(float(given)):
            return float(given)
    raise OptionError(
        f"The intervention on '{node}' needs a number, but has '{given}'.", "Give one change each time."
    )


def read_interventions(
    change: Change,
    periods: Periods,
    nodes: Collection[str],
    labels: Mapping[str, tuple[str, ...]],
    parameters: Collection[str],
    read_number: Callable[[str, str, Any], float] = plain_number,
) -> Iterator[Intervention]:
    """``x=1``, ``x+=1``, ``x*=1.1`` or ``x[10..20]*=1.1``; or a mapping of nodes to the values to set."""
    window = _window(periods)
    if isinstance(change, Mapping):
        stated = [(name, "", value) for name, value in change.items()]
    else:
        name, sign, given, own_window = split_change(str(change))
        stated = [(name, sign, given)]
        window = own_window or window
    for name, sign, given in stated:
        node = clean_name(name)
        _require_node(node, nodes, parameters)
        if node in labels:
            value: float = label_position(node, sign, given, labels[node])
        else:
            value = read_number(node, sign, given)
        if sign == "-":
            yield Intervention(node, "+=", -value, window)
        else:
            yield Intervention(node, f"{sign}=", value, window)


def split_change(change: str) -> tuple[str, str, str, range | None]:
    """The node, any sign before the ``=``, the text after it, and any periods."""
    written = _WRITTEN.fullmatch(re.sub(r"\s+(?=[-+*]?=)", "", change, count=1))
    if written is None:
        raise OptionError(f"Cannot read the intervention '{change}'.", _FORMS)
    first = written["first"]
    window = _window((int(first), int(written["last"] or first))) if first else None
    return (
        clean_name(written["node"].strip().strip("`")),
        written["operation"],
        written["value"].strip(),
        window,
    )


def _require_node(node: str, nodes: Collection[str], parameters: Collection[str]) -> None:
    if node in nodes:
        return
    if node in parameters:
        repair = f"It is a parameter: use {flag('parameters')}, or with_parameters()."
    elif node.endswith(("/", "]")):  # What is left of an operator or a window that could not be read.
        repair = _FORMS
    else:
        repair = suggest(node, nodes)
    raise OptionError(f"Cannot intervene on '{node}', which has no equation.", repair)


def _window(periods: Periods) -> range | None:
    match periods:
        case None:
            return None
        case range(step=1) if periods and periods.start >= 0:
            return periods
        case (int(first), int(last)) if 0 <= first <= last:
            return range(first, last + 1)
    raise OptionError(f"Cannot read {periods} as periods.", "Give the first and the last, counting from 0.")


def label_position(node: str, sign: str, given: Any, labels: tuple[str, ...]) -> int:
    label = str(given).strip("\"'")
    if sign or label not in labels:
        raise OptionError(f"'{node}' can only be set to one of its labels.", suggest(str(given), labels))
    return labels.index(label)
