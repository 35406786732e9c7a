"""What a graph may say about a node beyond its edges."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from causal_dag.errors import GraphError, suggest
from causal_dag.graph.notation import clean_name, require_lag_in_limit

DEFAULT_CARRY_OVER = 8  # In periods. A convention: about two months of weekly data.
_NEGLIGIBLE_TAIL = 0.01  # A convention: the window holds 99% of the effect.
# The formulas are in scm/curves.
CURVE_PARAMETERS = {"hill": ("half", "slope"), "logistic": ("half",)}
DETAIL_CHOICES = {
    "calendar": ("yearly", "weekly", "trend", "holidays"),
    "type": ("number", "category", "set"),
}
DETAIL_KEYS = (
    *("label", "column", "columns", "spend", "national", "value", "cost", "type"),
    *("calendar", "country", "adstock", "saturation", "prior", "missing_if", "position"),
)


@dataclass(frozen=True)
class Adstock:
    """Carry-over. A decay left out is estimated."""

    decay: float | None = None
    max_lag: int | None = None

    @property
    def is_geometric(self) -> bool:
        """A length alone says nothing of the shape, so that a fit also allows a late peak."""
        return self.decay is not None or self.max_lag is None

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
    calendar : {'yearly', 'weekly', 'trend', 'holidays'} or None
        For a node that is built from the dates, and has no column.
    adstock : Adstock or None
        Its carry-over.
    saturation : Saturation or None
        Its diminishing returns.
    columns : str, tuple of str or None
        For a node with many columns, a pattern such as ``"promo_*"``, or a list of headers and patterns.
    spend : str or None
        The header of what a channel cost, where its own column is exposure.
    value : float, str or None
        Money per unit of the outcome: a number, or a column's header.
    prior_roas : tuple of float or None
        A 95% range for a channel's average return, before the data are seen.
    country : str or None
        Whose holidays a calendar node holds, as an ISO 3166 code.
    no_adstock, no_saturation : bool
        Whether the curve, which a channel otherwise has, is switched off.
    national : bool or None
        Whether a channel's spend in a panel is the total of all units, repeated on each one's row. None
        takes it so where it is the same in all units.
    missing_if : str or None
        The 0/1 node that is 1 in the rows where this one's value is missing.
    position : tuple of float or None
        Where to draw it: across and down, in any unit.
    """

    label: str | None = None
    column: str | None = None
    cost: float = 1.0
    type: str | None = None
    calendar: str | None = None
    adstock: Adstock | None = None
    saturation: Saturation | None = None
    columns: str | tuple[str, ...] | None = None
    spend: str | None = None
    value: float | str | None = None
    prior_roas: tuple[float, float] | None = None
    country: str | None = None
    no_adstock: bool = False
    no_saturation: bool = False
    national: bool | None = None
    missing_if: str | None = None
    position: tuple[float, float] | None = field(default=None, compare=False)

    @property
    def patterns(self) -> tuple[str, ...]:
        """The headers and patterns under ``columns``."""
        return (self.columns,) if isinstance(self.columns, str) else self.columns or ()

    def without_spend(self) -> "NodeDetails":
        """With none of the keys about what a channel cost."""
        return replace(self, spend=None, national=None, prior_roas=None)

    def to_dict(self) -> dict[str, Any]:
        """What was set, in the form that ``parse_details`` reads."""
        stated = vars(self) | {
            "cost": None if self.cost == 1 else self.cost,
            "adstock": False if self.no_adstock else self.adstock,
            "saturation": False if self.no_saturation else self.saturation,
            "prior": self.prior_roas and {"roas": list(self.prior_roas)},
        }
        return {key: _stated(stated[key]) for key in DETAIL_KEYS if stated[key] is not None}


def parse_details(node: str, given: object) -> NodeDetails:
    """Check a mapping from a file or from Python. Numbers may come as text."""
    if isinstance(given, NodeDetails):
        return given
    parsed: dict[str, Any] = {}
    for key, value in checked_mapping(given, f"'{node}'", DETAIL_KEYS).items():
        what = f"The {key} of '{node}'"
        if key == "cost":
            parsed[key] = checked_number(value, what, "0 or more", lambda cost: cost >= 0)
        elif key in ("adstock", "saturation") and str(value).lower() == "false":
            parsed[f"no_{key}"] = True
        elif key == "adstock":
            parsed[key] = _adstock(node, value)
        elif key == "saturation":
            parsed[key] = _saturation(node, value)
        elif key in DETAIL_CHOICES:
            parsed[key] = checked_choice(value, what, DETAIL_CHOICES[key])
        elif key == "national" and value is not None:
            parsed[key] = (
                checked_choice(str(value).lower(), f"'national' of '{node}'", ("true", "false")) == "true"
            )
        elif key == "columns":
            parsed[key] = _columns(value, what)
        elif key == "position" and value is not None:
            parsed[key] = _position(value, what)
        elif key == "prior":
            parsed["prior_roas"] = _prior(node, value)
        elif isinstance(value, Mapping | list):
            raise GraphError(f"{what} must be text.", "Put quotes round it.")
        elif value is None:
            continue
        elif key == "value":
            parsed[key] = _value(value, what)
        elif key == "missing_if":
            parsed[key] = clean_name(value)
        elif key == "country":
            parsed[key] = _country(str(value), what)
        else:
            parsed[key] = str(value)
    return NodeDetails(**parsed)


def require_compatible_keys(node: str, details: NodeDetails) -> None:
    """Refuse keys of one node that contradict each other, or that lack their partner."""
    if details.calendar == "holidays" and not details.country:
        raise GraphError(f"The holidays of '{node}' need a country.", "Add one, as in 'country: US'.").about(
            node, detail="calendar"
        )
    if details.country and details.calendar != "holidays":
        raise GraphError(
            f"'{node}' has a 'country', but is no calendar of holidays.", "Add 'calendar: holidays'."
        ).about(node, detail="country")
    if details.columns:
        for key in ("column", "calendar", "adstock", "saturation"):
            if getattr(details, key):
                raise GraphError(f"'{node}' cannot have both 'columns' and '{key}'.", "Remove one.").about(
                    node, detail="columns"
                )


def _columns(given: object, what: str) -> str | tuple[str, ...]:
    items = given if isinstance(given, list | tuple) else [given]
    if not items or not all(isinstance(item, str | int) and str(item).strip() for item in items):
        raise GraphError(f"{what} must be a pattern or a list of headers.", 'Write "promo_*" or [a, b].')
    return tuple(dict.fromkeys(map(str, items))) if items is given else str(given)


def _position(given: object, what: str) -> tuple[float, float]:
    pair = given.split(",") if isinstance(given, str) else given
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise GraphError(f"{what} must be two numbers.", "Write [2, 1], for across and down.")
    across, down = (checked_number(each, what, "in each place", math.isfinite) for each in pair)
    return across, down


def _value(given: Any, what: str) -> float | str:
    try:
        float(given)
    except (TypeError, ValueError):
        return str(given)
    return checked_number(given, what, "above 0, or a column", lambda value: value > 0)


def _prior(node: str, given: object) -> tuple[float, float]:
    example = "Write {roas: [0.5, 6]}, a range that holds the return with a chance of 95%."
    ends = None
    if isinstance(given, Mapping):
        ends = checked_mapping(given, f"the prior of '{node}'", ("roas",)).get("roas")
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise GraphError(f"The prior of '{node}' must give a low and a high return.", example)
    low, high = (
        checked_number(end, f"An end of the prior of '{node}'", "above 0", lambda x: x > 0) for end in ends
    )
    if low >= high:
        raise GraphError(f"The prior of '{node}' runs from {low:g} to {high:g}, but must rise.", example)
    return low, high


def _country(given: str, what: str) -> str:
    import holidays

    code = given.strip().upper()
    if code not in holidays.list_supported_countries():
        raise GraphError(
            f"{what} is '{given}', whose holidays are not known.",
            "Give its ISO 3166 code, such as US, GB or DE.",
        )
    return code


def _adstock(node: str, given: object) -> Adstock:
    if str(given).lower() in ("true", "geometric"):
        return Adstock()
    values = checked_mapping(given, f"the adstock of '{node}'", ("decay", "max_lag"))
    decay = None
    max_lag = None
    if "decay" in values:
        decay = checked_number(
            values["decay"], f"The decay of '{node}'", "from 0 to below 1", lambda x: 0 <= x < 1
        )
    if "max_lag" in values:
        what = f"The max_lag of '{node}'"
        max_lag = int(
            checked_number(values["max_lag"], what, "of whole periods", lambda x: x >= 0 and x % 1 == 0)
        )
        require_lag_in_limit(max_lag)
    return Adstock(decay, max_lag)


def _saturation(node: str, given: object) -> Saturation:
    where = f"the saturation of '{node}'"
    if isinstance(given, str):
        given = {"curve": given}
    values = checked_mapping(given, where, ("curve", "half", "slope"))
    curve = checked_choice(
        values.pop("curve", "hill"), f"The saturation of '{node}'", tuple(CURVE_PARAMETERS)
    )
    parameters = {
        key: checked_number(value, f"The {key} of '{node}'", "above 0", lambda x: x > 0)
        for key, value in checked_mapping(values, f"a {curve} curve", CURVE_PARAMETERS[curve]).items()
    }
    return Saturation(curve, **parameters)


def checked_mapping(given: object, where: str, keys: tuple[str, ...]) -> dict[str, object]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise GraphError(f"The details of {where} must be keys and values.", f"Write {{{keys[0]}: ...}}.")
    for key in given:
        if key not in keys:
            repair = "List it under the graph's own 'latent'." if key == "latent" else suggest(str(key), keys)
            raise GraphError(f"Unknown key '{key}' for {where}.", repair)
    return dict(given)


def checked_number(value: Any, what: str, rule: str, holds: Callable[[float], bool]) -> float:
    try:
        parsed = float(value)
    except (TypeError, ValueError):
        parsed = math.nan
    if not (math.isfinite(parsed) and holds(parsed)):
        raise GraphError(f"{what} is '{value}', but must be a number {rule}.")
    return parsed


def checked_choice(value: object, what: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise GraphError(f"{what} cannot be '{value}'.", suggest(str(value), choices))
    return str(value)


def _stated(value: Any) -> Any:
    if isinstance(value, Adstock | Saturation):
        return {key: item for key, item in vars(value).items() if item is not None}
    return list(value) if isinstance(value, tuple) else value
