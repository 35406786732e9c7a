"""The options of an estimate that `diagnose` and `rehearse` can honour, as they fit it again and again."""

from dataclasses import dataclass

from causal_dag.core.options.declaration import declared, option
from causal_dag.core.options.kinds import Choice
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import STEP_OPTIONS, MethodOptions, OneSetOptions
from causal_dag.estimators.weighting.options import WeightOptions

NOT_OFFERED = (*STEP_OPTIONS, *declared(WeightOptions))
# As aliases, these stay out of the help and still reach the check that says which commands take them.
_G_METHODS = {name: name for name, method in METHODS.items() if method.has_steps}


@dataclass(frozen=True, kw_only=True)
class RefitOptions(OneSetOptions):
    section = MethodOptions.section

    method: str = option(
        Choice([name for name in METHODS if name not in _G_METHODS], _G_METHODS),
        "The estimator.",
        default="auto",
    )
