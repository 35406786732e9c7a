"""What a user may say about how standardization and weighting fill in the outcomes that are not seen."""

from dataclasses import dataclass

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice
from causal_dag.graph.options import NameList, Terms
from causal_dag.learning.options import LearnerOptions


@dataclass(frozen=True, kw_only=True)
class OutcomeModelOptions(Options):
    section = LearnerOptions.section

    family: str | None = option(
        Choice(("linear", "logistic", "poisson")), "The outcome's GLM.", default_text="by its values"
    )
    interactions: NameList | None = option(
        Terms(), "Controls along which standardization lets the effect vary.", default_text="all"
    )
    borrow: str | None = option(
        Choice(("effects", "outcomes")),
        "What a label found in only one group takes from similar labels, among very many.",
        default_text="effects",
    )
