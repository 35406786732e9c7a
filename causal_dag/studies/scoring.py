"""What a study's estimator is scored against: an effect of the model, or a truth that the user states."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

from causal_dag.core.options.declaration import declared, option
from causal_dag.core.options.kinds import Kind, refusal
from causal_dag.errors import ModelError, OptionError
from causal_dag.graph.options import ADJUSTED_EFFECTS, INDIRECT_EFFECTS, QuestionOptions
from causal_dag.simulation.constants import constant
from causal_dag.simulation.model import Model
from causal_dag.simulation.target import TargetOptions

StatedTruth = float | str | Callable[[Model], float]


class _TruthKind(Kind):
    def parse(self, name: str, value: Any) -> Any:
        if callable(value):
            return value
        with suppress(TypeError, ValueError):
            if math.isfinite(float(value)):
                return float(value)
        if isinstance(value, str) and value.strip():
            return value
        raise refusal(name, value, "a number, an expression of the parameters, or a function of the model")

    def schema(self) -> dict[str, Any]:
        return {"type": ["number", "string"]}


@dataclass(frozen=True, kw_only=True)
class ScoringOptions(TargetOptions):
    truth: StatedTruth | None = option(
        _TruthKind(), "What to score it against: a number, or an expression of the parameters."
    )

    @property
    def fitted(self) -> QuestionOptions:
        """The question that a method with one set of controls answers. For mediation, the direct effect."""
        if self.effect in INDIRECT_EFFECTS:
            raise OptionError(
                f"Only the g-formula estimates the {self.effect.replace('_', ' ')} effect.",
                "Leave out the method, or in Python give run_study a function of your own as an estimator.",
            )
        effect = self.effect if self.effect in ADJUSTED_EFFECTS else "direct"
        return replace(
            QuestionOptions(**{key: getattr(self, key) for key in declared(QuestionOptions)}), effect=effect
        )


def split_scoring(stated: Mapping[str, Any]) -> tuple[ScoringOptions, dict[str, Any]]:
    """An estimator's keys as what it is scored against, and the rest."""
    keys = declared(ScoringOptions)
    scoring = ScoringOptions.parse({key: value for key, value in stated.items() if key in keys})
    return scoring, {key: value for key, value in stated.items() if key not in keys}


def stated_value(truth: StatedTruth, model: Model, estimator: str) -> float:
    """``model`` has the parameters of one cell of the sweep."""
    if isinstance(truth, str):
        try:
            return constant("truth", truth, model.parameters)
        except ModelError as error:
            raise OptionError(
                f"The truth of '{estimator}' must be a formula of the model's parameters. {error.cause}",
                error.repair,
            ) from None
    if callable(truth):
        _require_one_argument(truth, estimator)
    value: Any = truth(model) if callable(truth) else truth
    with suppress(TypeError, ValueError):
        if math.isfinite(float(value)):
            return float(value)
    raise OptionError(f"The truth function of '{estimator}' returned {value!r}.", "Return one finite number.")


def _require_one_argument(truth: Callable[..., float], estimator: str) -> None:
    try:
        signature(truth).bind(None)
    except TypeError:
        raise OptionError(
            f"The truth function of '{estimator}' must take one argument, the model.",
            "Write it like lambda model: 2 * model.parameters['b'].",
        ) from None
