"""The functions that an equation may call, and what their arguments must satisfy. Needs no NumPy."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Rule(NamedTuple):
    """``holds`` takes every argument, as numbers or as arrays, and judges those at ``positions``."""

    positions: tuple[int, ...]
    text: str
    holds: Callable[..., Any]


class Signature(NamedTuple):
    names: tuple[str, ...]
    defaults: Mapping[str, float] = {}
    rules: tuple[Rule, ...] = ()


def _positive(position: int) -> Rule:
    return Rule((position,), "above 0", lambda *values: values[position] > 0)


def _not_negative(position: int) -> Rule:
    return Rule((position,), "0 or more", lambda *values: values[position] >= 0)


def _between(position: int, high: float, text: str) -> Rule:
    return Rule((position,), text, lambda *values: (values[position] >= 0) & (values[position] <= high))


def _fraction(position: int) -> Rule:
    return _between(position, 1, "from 0 to 1")


def _count(position: int) -> Rule:
    # Beyond this, floats cannot tell neighbouring whole numbers apart.
    return _between(position, 1e15, "from 0 to 1e15")


def _whole(position: int) -> Rule:
    return Rule((position,), "a whole number", lambda *values: values[position] % 1 == 0)


_UNARY = Signature(("x",))
FUNCTIONS = {
    **dict.fromkeys(
        ("exp", "log", "sqrt", "abs", "logistic", "sin", "cos", "floor", "ceil", "per_unit"), _UNARY
    ),
    "round": Signature(("x", "digits"), {"digits": 0}, (_whole(1),)),
    "normal_cdf": Signature(("x", "mean", "sd"), {"mean": 0, "sd": 1}, (_positive(2),)),
    "table": Signature(("node", "values")),
    "per": Signature(("cluster", "x")),
    "cluster_size": Signature(("cluster",)),
    "min": Signature(("a", "b")),
    "max": Signature(("a", "b")),
    "clip": Signature(("x", "low", "high"), rules=(Rule((2, 1), "at least low", lambda _, a, b: a <= b),)),
    "where": Signature(("condition", "then", "otherwise")),
    "trait": Signature(("label", "which"), {"which": 1}),
    "hill": Signature(("x", "half", "slope"), {"slope": 1}, (_positive(1), _positive(2))),
    "adstock": Signature(("x", "decay", "max_lag"), rules=(_fraction(1), _not_negative(2))),
}
DISTRIBUTIONS = {
    "normal": Signature(("mean", "sd"), {"mean": 0, "sd": 1}, (_not_negative(1),)),
    "lognormal": Signature(("mean", "sd"), {"mean": 0, "sd": 1}, (_not_negative(1),)),
    "uniform": Signature(
        ("low", "high"), {"low": 0, "high": 1}, (Rule((1, 0), "at least low", lambda a, b: a <= b),)
    ),
    "student_t": Signature(
        ("df", "mean", "scale"), {"mean": 0, "scale": 1}, (_positive(0), _not_negative(2))
    ),
    "gamma": Signature(("shape", "scale"), {"scale": 1}, (_positive(0), _not_negative(1))),
    "exponential": Signature(("scale",), {"scale": 1}, (_not_negative(0),)),
    "weibull": Signature(("shape", "scale"), {"scale": 1}, (_positive(0), _not_negative(1))),
    "beta": Signature(("a", "b"), rules=(_positive(0), _positive(1))),
    "assign": Signature(
        ("share", "block", "cluster"), {"share": 0.5, "block": 0, "cluster": 0}, (_fraction(0),)
    ),
    "bernoulli": Signature(("p",), rules=(_fraction(0),)),
    "binomial": Signature(("n", "p"), rules=(_count(0), _whole(0), _fraction(1))),
    "poisson": Signature(("mean",), rules=(_count(0),)),
    "negative_binomial": Signature(("mean", "dispersion"), rules=(_count(0), _positive(1))),
    "categorical": Signature(()),
    "ar1": Signature(
        ("rho", "sd", "df"),
        {"sd": 1, "df": math.inf},
        (
            Rule((0,), "between -1 and 1", lambda rho, *_: abs(rho) < 1),
            _not_negative(1),
            Rule((2,), "above 2", lambda *values: values[2] > 2),
        ),
    ),
}
SIGNATURES = FUNCTIONS | DISTRIBUTIONS
DISCRETE = frozenset({"bernoulli", "binomial", "poisson", "negative_binomial", "categorical", "assign"})
ROUNDINGS = frozenset({"round", "floor", "ceil"})
COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!=", "and", "or", "not"})


def broken_rule(function: str, rule: Rule, value: float) -> str:
    name = SIGNATURES[function].names[rule.positions[0]]
    return f"the {name} of {function}() is {value:g}, but must be {rule.text}"
