"""What a user may say about an estimate, as flags, as keywords or in a model file's study."""

from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from causal_dag.display.words import listing
from causal_dag.errors import OptionError, spelt_choice, suggest
from causal_dag.estimators.methods import METHODS
from causal_dag.graph.identification import PREFERENCES
from causal_dag.graph.notation import Term, require_lag_in_limit
from causal_dag.graph.question import EFFECTS

ERRORS = ("classical", "hc1", "hc3", "newey-west", "ewc", "cluster", "cr2")
ESTIMANDS = ("ate", "att")
SMOOTHS = ("additive", "tensor")
LEARNERS = ("linear", "forest", "boosting", "ftrl")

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
    # The working models of matching and weighting. A learner is a name, or a scikit-learn estimator.
    learner: Any = None
    propensity_learner: Any = None
    outcome_learner: Any = None
    folds: int | None = None
    seed: int = 0
    terms: NameList = ()  # Powers and products of controls, as in "age^2" and "age*income".
    interactions: NameList | None = None  # The controls along which the effect may vary. None: all.
    family: str | None = None
    trim: float | None = None
    # Matching.
    matches: int = 1
    bias_correction: bool = False
    replacement: bool = True
    caliper: float | None = None
    exact: NameList = ()
    forbid: tuple[tuple[int, int], ...] = ()  # Pairs of the table's data rows, from 0.
    ties: str = "share"
    scale: str = "probability"
    distance: str | None = None
    covariance: str = "full"
    fit_to: str | None = None

    @property
    def uses_time(self) -> bool:
        return bool(self.lags or self.period_effects or self.errors in ("newey-west", "ewc"))


_USUAL = EstimateOptions()


def estimate_options(given: Mapping[str, object]) -> EstimateOptions:
    """Check options from Python or from a file, where every value is text or a list of text."""
    parsed = {}
    for spelling, value in given.items():
        key = str(spelling).replace("-", "_")
        if key not in _PARSERS:
            raise OptionError(f"Unknown option '{spelling}'.", suggest(key, _PARSERS))
        # Every method's own errors are robust.
        if value is not None and not (key == "errors" and str(value).lower() == "robust"):
            parsed[key] = _PARSERS[key](key, value)
    options = EstimateOptions(**parsed)
    if options.adjust is not None and (options.include or options.exclude or options.prefer != "precise"):
        raise OptionError(
            "--adjust fixes the controls, so --include, --exclude and --prefer have nothing to choose.",
            "Give one or the other.",
        )
    for key in parsed:
        takers = [name for name, method in METHODS.items() if key in method.options]
        if takers and options.method not in takers and getattr(options, key) != getattr(_USUAL, key):
            flag = "no-replacement" if key == "replacement" else key.replace("_", "-")
            raise OptionError(
                f"--{flag} is not for the method '{options.method}'.",
                f"Leave it out, or use --method {listing(takers, 'or')}.",
            )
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


def _whole(least: int) -> Callable[[str, object], int]:
    def parse(key: str, value: object) -> int:
        text = str(value).strip()
        if not (text.isdecimal() and len(text) < 10 and int(text) >= least):
            raise OptionError(
                f"The option '{key}' is '{value}', but must be a whole number, {least} or more."
            )
        return int(text)

    return parse


def _number(rule: str, holds: Callable[[float], bool]) -> Callable[[str, object], float]:
    def parse(key: str, value: object) -> float:
        with suppress(ValueError):
            if holds(number := float(str(value))):
                return number
        raise OptionError(f"The option '{key}' is '{value}', but must be a number {rule}.")

    return parse


def _learner(key: str, value: object) -> object:
    if isinstance(value, str):
        return _one_of(LEARNERS)(key, value)
    if isinstance(value, type) or not (hasattr(value, "fit") and hasattr(value, "get_params")):
        raise OptionError(
            f"The option '{key}' must be {listing(LEARNERS, 'or')}, or a scikit-learn estimator object."
        )
    return value


def _pairs(key: str, value: Any) -> tuple[tuple[Any, Any], ...]:
    try:
        return tuple((first, second) for first, second in value)
    except (TypeError, ValueError):
        raise OptionError(f"The option '{key}' must be pairs of units, or of row numbers.") from None


def switch(key: str, value: object) -> bool:
    text = str(value).lower()
    if text not in ("true", "yes", "1", "false", "no", "0"):
        raise OptionError(f"The option '{key}' is '{value}', but must be true or false.")
    return text in ("true", "yes", "1")


def _one_of(choices: Iterable[str]) -> Callable[[str, object], str]:
    return lambda key, value: spelt_choice(key, value, choices)


CHOICES: dict[str, Iterable[str]] = {
    "effect": EFFECTS,
    "prefer": PREFERENCES,
    "method": METHODS,
    "estimand": ESTIMANDS,
    "errors": ERRORS,
    "smooth": SMOOTHS,
    "family": ("linear", "logistic", "poisson"),
    "ties": ("share", "first"),
    "scale": ("probability", "logit"),
    "distance": ("mahalanobis", "mixed"),
    "covariance": ("full", "pooled"),
    "fit_to": ("treatment", "outcome"),
}
_PARSERS: dict[str, Callable[[str, object], Any]] = {
    **{key: _one_of(choices) for key, choices in CHOICES.items()},
    "treatment": _names,
    "outcome": _name,
    "horizon": _periods,
    "adjust": _names,
    "include": _names,
    "exclude": _names,
    "lags": _periods,
    "period_effects": switch,
    "allow_biased": switch,
    "instrument": _names,
    "learner": _learner,
    "propensity_learner": _learner,
    "outcome_learner": _learner,
    "folds": _whole(1),
    "seed": _whole(0),
    "terms": _names,
    "interactions": _names,
    "trim": _number("from 0 to below 0.5", lambda share: 0 <= share < 0.5),
    "matches": _whole(1),
    "bias_correction": switch,
    "replacement": switch,
    "caliper": _number("above 0", lambda width: width > 0),
    "exact": _names,
    "forbid": _pairs,
}
