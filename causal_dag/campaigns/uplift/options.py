"""What a user may say about an uplift analysis."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from causal_dag.core.options.declaration import Options, declared, option
from causal_dag.core.options.kinds import Choice, Kind, Number, Switch, Text, Whole
from causal_dag.core.options.level import LevelOption
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.graph.options import ControlOptions, NameList, QuestionOptions, Terms
from causal_dag.learning.options import LEARNERS, Learner, LearnerOptions
from causal_dag.tables.options import ReadOptions

METALEARNERS = ("s_learner", "t_learner", "x_learner", "dr_learner")
_SHORT_NAMES = {name.removesuffix("_learner"): name for name in METALEARNERS} | {
    "single": "s_learner",
    "interactions": "s_learner",
    "doubly_robust": "dr_learner",
}
_REGRESSORS = ("linear", "least_squares", "forest", "boosting")


class Prices(NamedTuple):
    cost: float  # Of treating one customer.
    margin: float  # On one unit of the outcome.


@dataclass(frozen=True, kw_only=True)
class CampaignOptions(QuestionOptions):
    treatment: NameList | None = option(
        Terms(), "What some customers got.", default_text="the graph's", metavar="NAME"
    )
    cost: float | None = option(
        Number("of 0 or more", lambda cost: cost >= 0),
        "The cost of treating one customer.",
        default_text="0",
        metavar="AMOUNT",
    )
    margin: float | None = option(
        Number(
            "above 0",
            lambda margin: margin > 0,
            "For an outcome to be avoided, such as churn, use its opposite as the outcome.",
        ),
        "What one unit of the outcome earns.",
        default_text="1",
        metavar="AMOUNT",
    )

    @property
    def prices(self) -> Prices | None:
        """None where neither was given, so that no profit is worked out."""
        if self.cost is None and self.margin is None:
            return None
        return Prices(self.cost or 0.0, self.margin or 1.0)


@dataclass(frozen=True, kw_only=True)
class MethodOption(Options):
    section = "Method"

    method: str = option(Choice(("auto", *METALEARNERS), _SHORT_NAMES), "The metalearner.", default="auto")


@dataclass(frozen=True, kw_only=True)
class MetalearnerOptions(MethodOption, LearnerOptions):
    section = "Method"

    learner: Any = option(
        Learner(("logistic", *_REGRESSORS)),
        "The learner for the outcome. In Python, also any scikit-learn estimator.",
    )
    effect_learner: Any = option(
        Learner(_REGRESSORS),
        "The learner for the second stage, which models the effects.",
        default_text="the learner",
    )
    propensity_learner: Any = option(
        Learner(LEARNERS), "The learner for the model of treatment, as in estimate."
    )
    trim: float | None = option(
        declared(LearnerOptions)["trim"].kind, "Leave out propensities this close to 0 or 1.", metavar="P"
    )
    steps: bool = option(
        Switch(),
        "Look for sharp steps in the controls, where rows are weighted?",
        default=True,
        default_text="yes",
    )
    folds: int | None = option(
        Whole(1), "The number of folds for cross-fitting. A unit's rows share a fold.", default_text="5"
    )
    seed: int = option(Whole(), "The seed for folds and trees.", default=0)

    def check(self) -> None:
        super().check()
        if self.folds == 1:
            raise OptionError(
                "With one fold, rows would be judged by a model that saw them.",
                f"Give {flag('folds', 2)} or more.",
            )


@dataclass(frozen=True, kw_only=True)
class UpliftOptions(CampaignOptions, ControlOptions, MetalearnerOptions, LevelOption):
    section = "Controls"

    features: NameList | None = option(
        Terms(), "What to target by.", default_text="every measured node that is safe"
    )


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(Options):
    """These may hold the user's data, so they stay out of the options that a result keeps."""

    section = "What to judge"

    evaluate_on: Any = option(Kind(), "A held-out table, on which to judge the model.", metavar="FILE")
    rank_by: Any = option(
        Kind(),
        "A column of your own scores to judge, with no model fitted. In Python, also a number for each row.",
        metavar="COLUMN",
    )


@dataclass(frozen=True, kw_only=True)
class CustomerTableOptions(ReadOptions):
    unit: str | None = option(Text(), "The column of the customers' IDs.", metavar="COLUMN")
