"""What a user may say about the working models: of who is treated, and of the outcome."""

from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, Number, Whole, refusal
from causal_dag.core.words import listing

LEARNERS = ("linear", "forest", "boosting", "ftrl")


class Learner(Choice):
    """A learner's name or, in Python, a scikit-learn estimator."""

    annotation = "str | BaseEstimator"

    def parse(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            return super().parse(name, value)
        if isinstance(value, type) or not (hasattr(value, "fit") and hasattr(value, "get_params")):
            raise refusal(name, value, f"{listing(self.choices, 'or')}, or a scikit-learn estimator object")
        return value


@dataclass(frozen=True, kw_only=True)
class LearnerOptions(Options):
    section = "Models of treated and untreated rows (auto, weighting and matching)"

    learner: Any = option(
        Learner(LEARNERS),
        "The learner for the models of treatment and outcome. In Python, also any scikit-learn estimator.",
        default_text="linear",
    )
    propensity_learner: Any = option(Learner(LEARNERS), "The learner for the model of treatment alone.")
    outcome_learner: Any = option(Learner(LEARNERS), "The learner for the model of the outcome alone.")
    folds: int | None = option(
        Whole(1),
        "The number of folds for cross-fitting. A unit's rows share a fold.",
        default_text="1 if linear, else 5",
    )
    trim: float | None = option(
        Number("from 0 to below 0.5", lambda share: 0 <= share < 0.5),
        "Leave out rows whose propensity is this close to 0 or 1, in place of the automatic rule on overlap.",
        metavar="P",
    )
    seed: int = option(Whole(), "For folds, forests and the genetic search.", default=0)
