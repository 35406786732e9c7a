"""What a user may say about the rows' weights, and about how the outcomes that are not seen are filled in."""

from dataclasses import dataclass

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, Switch, Text
from causal_dag.graph.options import NameList, Terms
from causal_dag.learning.options import LearnerOptions


@dataclass(frozen=True, kw_only=True)
class OutcomeModelOptions(Options):
    section = LearnerOptions.section

    family: str | None = option(
        Choice(("linear", "logistic", "poisson")),
        "The form of the outcome's model, for standardization and aipw.",
        default_text="by its values",
    )
    interactions: NameList | None = option(
        Terms(), "Controls along which standardization lets the effect vary.", default_text="all"
    )
    borrow: str | None = option(
        Choice(("effects", "outcomes")),
        "For a control with over 100 labels: what a label that occurs in only one group takes from similar "
        "labels. Borrowing outcomes leaves a little confounding.",
        default_text="effects",
    )


@dataclass(frozen=True, kw_only=True)
class WeightOptions(Options):
    section = "Weights, and controls for one model alone"

    row_weights: str | None = option(
        Text(), "The column that says how much each row counts.", metavar="COLUMN"
    )
    censoring_weights: bool = option(
        Switch(), "Let the rows that have an outcome stand for those that lack it.", default=False
    )
    propensity_adjust: NameList | None = option(
        Terms(), "The controls of the model of treatment alone.", default_text="the estimate's"
    )
    outcome_adjust: NameList | None = option(
        Terms(), "The controls of the model of the outcome alone.", default_text="the estimate's"
    )

    @property
    def weights_rows(self) -> bool:
        return self.row_weights is not None or self.censoring_weights

    @property
    def separates_controls(self) -> bool:
        return self.propensity_adjust is not None or self.outcome_adjust is not None
