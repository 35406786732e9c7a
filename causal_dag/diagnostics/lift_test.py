"""Does the estimate agree with an experiment?"""

import math
from dataclasses import dataclass

from causal_dag.core.words import number
from causal_dag.diagnostics.findings import Finding, chance, judge, not_applicable
from causal_dag.diagnostics.gaps import NORMAL_QUANTILE, gap_p_value
from causal_dag.estimators.result import Estimate

_NAME = "lift_test"


@dataclass(frozen=True)
class Lift:
    value: float
    std_error: float


def check_lift_test(fit: Estimate, lift: Lift | None) -> Finding:
    if lift is None:
        return not_applicable(_NAME, "No experiment is given: add --lift with --lift-se or --lift-interval.")
    gap = fit.value - lift.value
    # An interval need not be symmetric, so take the side that faces the experiment.
    facing = abs(fit.interval[gap < 0] - fit.value)
    if not math.isfinite(facing):
        return not_applicable(_NAME, "The estimate's interval is unbounded, so no experiment contradicts it.")
    margin = math.hypot(facing, NORMAL_QUANTILE * lift.std_error)
    std_error = math.hypot(min(fit.std_error, facing / NORMAL_QUANTILE), lift.std_error)
    p_value = gap_p_value(abs(gap), std_error, margin)
    status = judge(_NAME, p_value)
    relation = "does not clearly contradict" if abs(gap) > margin else "agrees with"
    verdict = (
        f"The estimate, {number(fit.value)}, {'contradicts' if status == 'failed' else relation} the lift "
        f"test's {number(lift.value)}: the gap is {number(gap)} ± {number(margin)} ({chance(p_value)})."
    )
    caveat = (
        "That need not be bias, if the test had other spend levels, dates or places, or a shorter window."
        if status == "failed"
        else "That does not rule out a bias within this range."
    )
    details = {"value": lift.value, "std_error": lift.std_error, "gap": gap, "p_value": p_value}
    is_doubtful = status == "passed" and abs(gap) > margin
    return Finding(_NAME, "caution" if is_doubtful else status, verdict, caveat, details)
