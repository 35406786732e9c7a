"""From a panel to a lift, or to the smallest lift that a campaign could show."""

from causal_dag.campaigns.lift.cautions import cautions
from causal_dag.campaigns.lift.choice import choose, is_no_step
from causal_dag.campaigns.lift.cohorts import Run, run_recipe
from causal_dag.campaigns.lift.fits import Recipe
from causal_dag.campaigns.lift.inference import Verdict, judge
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.campaigns.lift.plan import LiftPlan
from causal_dag.campaigns.lift.result import Lift
from causal_dag.campaigns.lift.specification_tests import can_scale
from causal_dag.core.words import counted, listing, number
from causal_dag.errors import DataError

_SHORTEST_TO_PLAN = 4


def measure(panel: Panel, asked: Recipe, cost: float | None) -> Lift:
    run, verdict, notes = _tested(panel, asked)
    return Lift(run, verdict, cost, notes)


def plan(panel: Panel, asked: Recipe, duration: int, cost: float | None) -> LiftPlan:
    """Treat the last periods of the history as a campaign, and see what the test would have needed."""
    if panel.periods < duration + _SHORTEST_TO_PLAN:
        raise DataError(
            f"A history of {counted(panel.periods, panel.step)} is too short for this --duration.",
            f"Give at least {duration + _SHORTEST_TO_PLAN}, or a shorter --duration.",
        )
    start = panel.periods - duration
    run, verdict, notes = _tested(panel.backdated(start, duration), asked)
    return LiftPlan(run, verdict, cost, notes)


def _tested(panel: Panel, asked: Recipe) -> tuple[Run, Verdict, tuple[str, ...]]:
    if panel.history < asked.shortest_history:
        needy = "--trend" if asked.trend else f"The method '{asked.method}'"
        raise DataError(
            f"{needy} needs {asked.shortest_history} periods before the start, not {panel.history}.",
            "Add earlier periods, or use --method did with no trend.",
        )
    if asked.align == "ratio" and not can_scale(panel):
        raise DataError(
            f"--align ratio needs amounts, and '{panel.outcome}' is negative or all zero before the start.",
            "Use --align shift.",
        )
    notes = []
    if asked.method == "auto":
        run, reasons = choose(panel, asked.align, asked.trend)
        notes.append(f"auto picked {run.recipe.flags}, as {listing(reasons)}.")
    else:
        align = asked.align or (None if asked.method == "synthetic_control" else "shift")
        run = run_recipe(panel, Recipe(asked.method, align, asked.trend))
        if is_no_step(run):
            notes.append(f"The lift is no step: one would put it at {number(run.value)}, so --trend is used.")
            run = run.with_trend()
    verdict = judge(run)
    return run, verdict, (*notes, *cautions(run, verdict), *panel.notes)
