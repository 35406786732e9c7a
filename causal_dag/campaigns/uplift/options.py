"""What a user may say about an uplift analysis, beyond the options that it shares with `estimate`."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from causal_dag.errors import OptionError, require_choice
from causal_dag.estimators.options import EstimateOptions

METHODS = {
    "s_learner": "one model with treatment interactions",
    "t_learner": "a model for each group",
    "x_learner": "models of each group's imputed effects",
    "dr_learner": "a model of doubly robust effects",
}
LEARNERS = {
    "linear": "regression",
    "least_squares": "least squares",
    "forest": "a random forest",
    "boosting": "gradient boosting",
}
_SHORT = {name.removesuffix("_learner"): name for name in METHODS} | {
    "single": "s_learner",
    "interactions": "s_learner",
    "doubly_robust": "dr_learner",
}


@dataclass(frozen=True)
class UpliftOptions:
    method: str
    learner: Any
    effect_learner: Any
    prices: tuple[float, float] | None  # The cost of treating one customer, and the margin on one unit.
    needs_binary: bool = False  # The linear learner was asked for as `logistic`.


def uplift_options(
    method: str | None, learner: object, effect_learner: object, cost: object, margin: object
) -> UpliftOptions:
    name = _spelt(method or "auto")
    is_logistic = _spelt(learner) == "logistic"
    learner = "linear" if is_logistic else learner
    require_choice("method", name := _SHORT.get(name, name), ("auto", *METHODS))
    prices = None
    if cost is not None or margin is not None:
        prices = _amount("cost", cost, 0.0), _amount("margin", margin, 1.0)
        if prices[0] < 0:
            raise OptionError(f"--cost is {cost}, but must be 0 or more.")
        if prices[1] <= 0:
            raise OptionError(
                f"--margin is {margin}, but must be above 0.",
                "For an outcome to be avoided, such as churn, use its opposite as the outcome.",
            )
    return UpliftOptions(name, _learner(learner), _learner(effect_learner), prices, is_logistic)


def _spelt(name: object) -> str:
    return str(name).lower().replace("-", "_")


def _learner(given: object) -> Any:
    if not isinstance(given, str):
        return EstimateOptions.parse({"learner": given}).learner
    require_choice("learner for uplift", _spelt(given), LEARNERS)
    return _spelt(given)


def _amount(key: str, given: object, usual: float) -> float:
    with suppress(ValueError):
        if math.isfinite(amount := usual if given is None else float(str(given))):
            return amount
    raise OptionError(f"--{key} is '{given}', but must be a number.")
