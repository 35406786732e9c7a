"""What a graph may say about a node beyond its edges."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from causal_dag.errors import GraphError, suggest
from causal_dag.graph.notation import require_lag_in_limit

DEFAULT_CARRY_OVER = 8  # In periods. A convention: about two months of weekly data.
_NEGLIGIBLE_TAIL = 0.01  # A convention: the window holds 99% of the effect.
# The formulas are in scm/curves.
CURVE_PARAMETERS = {"hill": ("half", "slope"), "logistic": ("half",)}
DETAIL_CHOICES = {"calendar": ("yearly", "weekly", "trend"), "type": ("number", "category", "set")}


@dataclass(frozen=True)
class Adstock:
    """Geometric carry-over. A decay left out is estimated."""

    decay: float | None = None
    max_lag: int | None = None

    @property
    def reach(self) -> int:
        """How many periods the effect lasts, where no edge says so."""
        if self.max_lag is not None:
            return self.max_lag
        if self.decay is None:
            return DEFAULT_CARRY_OVER
        return lags_until(self.decay, _NEGLIGIBLE_TAIL)


def lags_until(decay: float, tail: float) -> int:
    """The shortest max_lag that leaves out at most the share ``tail`` of a geometric carry-over."""
    if decay <= tail:
        return 0
    # Rounded first, so that the last bit of a logarithm cannot decide a tie such as 0.1**2 against 0.01.
    return math.ceil(round(math.log(tail) / math.log(decay), 9)) - 1


@dataclass(frozen=True)
class Saturation:
    """Diminishing returns, half exhausted at ``half``. A parameter left out is estimated."""

    curve: str = "hill"
    half: float | None = None
    slope: float | None = None


@dataclass(frozen=True)
class NodeDetails:
    """What a graph says about one node.

    Attributes
    ----------
    label, column : str or None
        Its name in pictures, and the header of its column, where they are not the node's name.
    cost : float
        The cost of measuring it, for choosing the cheapest controls.
    type : {'number', 'category', 'set'} or None
        How to read its column. None leaves that to the table.
    calendar : {'yearly', 'weekly', 'trend'} or None
        For a node that is built from the dates, and has no column.
    adstock : Adstock or None
        Its carry-over.
    saturation : Saturation or None
        Its diminishing returns.
    """

    label: str | None = None
    column: str | None = None
    cost: float = 1.0
    type: str | None = None
    calendar: str | None = None
    adstock: Adstock | None = None
    saturation: Saturation | None = None

    def to_dict(self) -> dict[str, Any]:
        """What was set, in the form that ``parse_details`` reads."""
        return {key: _stated(value) for key, value in _stated(self).items() if (key, value) != ("cost", 1)}


DETAIL_KEYS = tuple(field.name for field in fields(NodeDetails))


def parse_details(node: str, given: object) -> NodeDetails:
    """Check a mapping from a file or from Python. Numbers may come as text."""
    if isinstance(given, NodeDetails):
        return given
    parsed: dict[str, Any] = {}
    for key, value in _mapping(given, f"'{node}'", DETAIL_KEYS).items():
        what = f"The {key} of '{node}'"
        if key == "cost":
            parsed[key] = _number(value, what, "0 or more", lambda cost: cost >= 0)
        elif key == "adstock":
            parsed[key] = _adstock(node, value)
        elif key == "saturation":
            parsed[key] = _saturation(node, value)
        elif key in DETAIL_CHOICES:
            parsed[key] = _choice(value, what, DETAIL_CHOICES[key])
        elif isinstance(value, Mapping | list):
            raise GraphError(f"{what} must be text.", "Put quotes round it.")
        elif value is not None:
            parsed[key] = str(value)
    return NodeDetails(**parsed)


def _adstock(node: str, given: object) -> Adstock | None:
    if str(given).lower() == "false":
        return None
    if str(given).lower() in ("true", "geometric"):
        return Adstock()
    values = _mapping(given, f"the adstock of '{node}'", ("decay", "max_lag"))
    decay = None
    max_lag = None
    if "decay" in values:
        decay = _number(values["decay"], f"The decay of '{node}'", "from 0 to below 1", lambda x: 0 <= x < 1)
    if "max_lag" in values:
        what = f"The max_lag of '{node}'"
        max_lag = int(_number(values["max_lag"], what, "of whole periods", lambda x: x >= 0 and x % 1 == 0))
        require_lag_in_limit(max_lag)
    return Adstock(decay, max_lag)


def _saturation(node: str, given: object) -> Saturation:
    where = f"the saturation of '{node}'"
    if isinstance(given, str):
        given = {"curve": given}
    values = _mapping(given, where, ("curve", "half", "slope"))
    curve = _choice(values.pop("curve", "hill"), f"The saturation of '{node}'", tuple(CURVE_PARAMETERS))
    parameters = {
        key: _number(value, f"The {key} of '{node}'", "above 0", lambda x: x > 0)
        for key, value in _mapping(values, f"a {curve} curve", CURVE_PARAMETERS[curve]).items()
    }
    return Saturation(curve, **parameters)


def _mapping(given: object, where: str, keys: tuple[str, ...]) -> dict[str, object]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise GraphError(f"The details of {where} must be keys and values.", f"Write {{{keys[0]}: ...}}.")
    for key in given:
        if key not in keys:
            repair = "List it under the graph's own 'latent'." if key == "latent" else suggest(str(key), keys)
            raise GraphError(f"Unknown key '{key}' for {where}.", repair)
    return dict(given)


def _number(value: Any, what: str, rule: str, holds: Callable[[float], bool]) -> float:
    try:
        parsed = float(value)
    except (TypeError, ValueError):
        parsed = math.nan
    if not (math.isfinite(parsed) and holds(parsed)):
        raise GraphError(f"{what} is '{value}', but must be a number {rule}.")
    return parsed


def _choice(value: object, what: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise GraphError(f"{what} cannot be '{value}'.", suggest(str(value), choices))
    return str(value)


def _stated(value: Any) -> Any:
    if isinstance(value, NodeDetails | Adstock | Saturation):
        return {key: item for key, item in vars(value).items() if item is not None}
    return value
