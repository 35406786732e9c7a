"""From a panel to a lift, or to the smallest lift that a campaign could show."""

from typing import TypeVar

from causal_dag.campaigns.lift.cautions import cautions
from causal_dag.campaigns.lift.inference.testing import infer
from causal_dag.campaigns.lift.options import MethodOptions
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.campaigns.lift.result import Lift, LiftAnalysis, LiftPlan
from causal_dag.campaigns.lift.selection import select_fit
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError

_SHORTEST_TO_PLAN = 4  # A judgement: one period more than a line with a residual needs.

Analysis = TypeVar("Analysis", bound=LiftAnalysis)


def measure_lift(panel: Panel, options: MethodOptions, cost: float | None = None) -> Lift:
    return _analyse(Lift, panel, options, cost)


def plan_lift(panel: Panel, options: MethodOptions, duration: int, cost: float | None = None) -> LiftPlan:
    """Treat the last periods of the history as a campaign, and see what the test would have needed."""
    require_history_to_plan(panel, duration)
    return _analyse(LiftPlan, panel.backdated(panel.periods - duration, duration), options, cost)


def require_history_to_plan(panel: Panel, duration: int) -> None:
    if panel.periods < duration + _SHORTEST_TO_PLAN:
        raise DataError(
            f"A history of {counted(panel.periods, panel.step)} is too short for "
            f"{flag('duration', duration)}.",
            f"Give at least {duration + _SHORTEST_TO_PLAN}, or plan a shorter campaign.",
        )


def _analyse(result: type[Analysis], panel: Panel, options: MethodOptions, cost: float | None) -> Analysis:
    fit, choices = select_fit(panel, options)
    is_trend_chosen = options.method == "auto" and fit.specification.trend and not options.trend
    inference = infer(fit, options.level, is_trend_chosen=is_trend_chosen)
    notes = (*choices, *cautions(fit, inference), *panel.notes)
    return result(fit=fit, inference=inference, cost=cost, coded_notes=notes)
