"""What is picked for the user. `auto` never looks at the treated units during the campaign."""

from causal_dag.campaigns.lift.cohorts import Run, run_recipe
from causal_dag.campaigns.lift.fits import Recipe
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.campaigns.lift.specification_tests import (
    doubt_about_size,
    likely_alignment,
    pretrend_p_value,
    step_p_value,
)

_SHORTEST_FOR_WEIGHTS = 12
# Weights must cut the error clearly. A narrow win is often luck, which would also narrow the interval.
_CLEAR_GAIN = 0.75
# p-values.
_PLAIN_TREND = 0.005
_PLAIN_RAMP = 0.01


def choose(panel: Panel, align: str | None, trend: bool) -> tuple[Run, list[str]]:
    """The run to report, and the reasons for it."""
    reasons = []
    if align is None:
        align = likely_alignment(panel)
        if align == "ratio":
            reasons.append("units rise and fall in proportion to their size")
    method = "did"
    if panel.history < _SHORTEST_FOR_WEIGHTS or len(panel.donors) < 2:
        reasons.append("there are too few periods or donors to fit weights")
    else:
        plain, weighted = (
            run_recipe(panel, Recipe(name, align, trend), placebos=False).errors[0].std()
            for name in ("did", "synthetic_control")
        )
        if weighted < _CLEAR_GAIN * plain:
            method = "synthetic_control"
            reasons.append(f"weights cut the error on held-out history by {1 - weighted / plain:.0%}")
        else:
            reasons.append("fitted weights predict held-out history little or no better than equal ones")
    run = run_recipe(panel, Recipe(method, align, trend))
    if pretrend_p_value(run) < _PLAIN_TREND:
        reasons.append("the treated units were already drawing apart from the donors")
        run = run.with_trend()
    return run, reasons


def is_no_step(run: Run) -> bool:
    """Whether `prepost` must give up its step, which can miss nearly all of a lift that builds."""
    if run.recipe.method != "prepost":
        return False
    doubt = doubt_about_size(run)
    return step_p_value(doubt.rival if doubt else run) < _PLAIN_RAMP
