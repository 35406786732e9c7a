"""What a user may say about an estimate, as flags, as keywords or in a model file's study."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

from causal_dag.errors import OptionError, require_choice, suggest
from causal_dag.estimators.methods import METHODS
from causal_dag.graph.identification import PREFERENCES
from causal_dag.graph.notation import Term, require_lag_in_limit
from causal_dag.graph.question import EFFECTS

ERRORS = ("classical", "hc1", "hc3", "newey-west", "ewc", "cluster", "cr2")
ESTIMANDS = ("ate", "att")
SMOOTHS = ("additive", "tensor")

NameList = tuple[str | Term, ...]


@dataclass(frozen=True)
class EstimateOptions:
    """None leaves the choice to the graph or to the method. Build one with `estimate_options`."""

    treatment: NameList | None = None
    outcome: str | None = None
    effect: str = "total"
    horizon: int | None = None
    adjust: NameList | None = None
    include: NameList = ()
    exclude: NameList = ()
    prefer: str = "precise"
    method: str = "auto"
    estimand: str = "ate"
    errors: str | None = None
    lags: int | None = None
    period_effects: bool = False
    smooth: str | None = None
    allow_biased: bool = False
    instrument: NameList = ()


def estimate_options(given: Mapping[str, object]) -> EstimateOptions:
    """Check options from Python or from a file, where every value is text or a list of text."""
    parsed = {}
    for spelling, value in given.items():
        key = str(spelling).replace("-", "_")
        if key not in _PARSERS:
            raise OptionError(f"Unknown option '{spelling}'.", suggest(key, _PARSERS))
        if value is not None:
            parsed[key] = _PARSERS[key](key, value)
    options = EstimateOptions(**parsed)
    if options.adjust is not None and (options.include or options.exclude or options.prefer != "precise"):
        raise OptionError(
            "--adjust fixes the controls, so --include, --exclude and --prefer have nothing to choose.",
            "Give one or the other.",
        )
    if options.smooth is not None and options.method != "spline":
        raise OptionError(
            "--smooth shapes the method 'spline' only.", "Add --method spline, or leave it out."
        )
    if options.instrument and options.method != "iv":
        raise OptionError("--instrument is for the method 'iv' only.", "Add --method iv, or leave it out.")
    return options


def _names(key: str, value: object) -> NameList:
    if isinstance(value, Mapping | bool):
        raise OptionError(f"The option '{key}' is '{value}', but must be a name or a list of names.")
    items = value if isinstance(value, Iterable) and not isinstance(value, str | Term) else [value]
    names = [item if isinstance(item, Term) else str(item) for item in items]
    return tuple(sorted(names, key=str) if isinstance(value, Set) else names)


def _name(key: str, value: object) -> str:
    names = _names(key, value)
    if len(names) != 1:
        raise OptionError(f"Exactly one {key} is needed, but {len(names)} were given.")
    return str(names[0])


def _periods(key: str, value: object) -> int:
    text = str(value).strip()
    if not (text.isdecimal() and len(text) < 100):
        raise OptionError(
            f"The option '{key}' is '{value}', but must be a whole number of periods, 0 or more."
        )
    require_lag_in_limit(int(text))
    return int(text)


def _switch(key: str, value: object) -> bool:
    text = str(value).lower()
    if text not in ("true", "yes", "1", "false", "no", "0"):
        raise OptionError(f"The option '{key}' is '{value}', but must be true or false.")
    return text in ("true", "yes", "1")


def _one_of(choices: Iterable[str]) -> Callable[[str, object], str]:
    def parse(key: str, value: object) -> str:
        spellings = {choice.replace("-", "_"): choice for choice in choices}
        choice = spellings.get(str(value).lower().replace("-", "_"), str(value))
        require_choice(key, choice, choices)
        return choice

    return parse


_PARSERS: dict[str, Callable[[str, object], Any]] = {
    "treatment": _names,
    "outcome": _name,
    "effect": _one_of(EFFECTS),
    "horizon": _periods,
    "adjust": _names,
    "include": _names,
    "exclude": _names,
    "prefer": _one_of(PREFERENCES),
    "method": _one_of(METHODS),
    "estimand": _one_of(ESTIMANDS),
    "errors": _one_of(ERRORS),
    "lags": _periods,
    "period_effects": _switch,
    "smooth": _one_of(SMOOTHS),
    "allow_biased": _switch,
    "instrument": _names,
}
