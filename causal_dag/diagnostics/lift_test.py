"""Does the estimate agree with an experiment? A t test of the gap between two independent results.

Their margins add in quadrature (Banerjee 1961), and the degrees of freedom are those that give that margin.
An estimate's interval need not be a t interval, so this is always worked out at the default level, and no
other level moves the alarm.
"""

import math
from dataclasses import dataclass, replace

from scipy.special import stdtridf, stdtrit

from causal_dag.core.notes import Note
from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.core.spelling import flag
from causal_dag.diagnostics.findings import Finding, NotApplicable, status_of
from causal_dag.diagnostics.options import CheckOptions
from causal_dag.errors import OptionError
from causal_dag.estimators import fitting
from causal_dag.estimators.curves.response import Response
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.estimators.result import Estimate
from causal_dag.numerics.intervals import critical_value
from causal_dag.numerics.variances import t_p_value

_NAME = "lift_test"
_UPPER_TAIL = (1 + DEFAULT_LEVEL) / 2
_NORMAL_QUANTILE = critical_value()
_NORMAL_DF = 1e6  # The t distribution's quantile is then the normal one to within 1e-5.


@dataclass(frozen=True, kw_only=True)
class LiftTest(Finding):
    name: str = _NAME
    roas: str | None  # The kind of ROAS that is compared, or None for the effect.
    estimate: float
    value: float  # This and `std_error` are the experiment's.
    std_error: float
    margin: float  # Of the gap, at the estimate's level.
    p_value: float

    @property
    def gap(self) -> float:
        return self.estimate - self.value


def check_lift_test(fit: Estimate, options: CheckOptions) -> Finding:
    if not options.has_experiment:
        return NotApplicable(name=_NAME, reason=Note("diagnostics.no_experiment"))
    value, std_error = _experiment(options, fit.level)
    estimate = _at_the_default_level(fit, options.lift_roas)
    gap = estimate.value - value
    # An interval need not be symmetric, so take the side that faces the experiment.
    low, high = estimate.interval
    facing = abs((high if gap < 0 else low) - estimate.value)
    if not math.isfinite(facing):
        return NotApplicable(name=_NAME, reason=Note("diagnostics.unbounded_interval"))
    margin = math.hypot(facing, _NORMAL_QUANTILE * std_error)
    gap_error = math.hypot(min(estimate.std_error, facing / _NORMAL_QUANTILE), std_error)
    p_value = 1.0
    if gap_error > 0:
        quantile = margin / gap_error
        df = float(stdtridf(_UPPER_TAIL, quantile)) if quantile > _NORMAL_QUANTILE + 1e-5 else _NORMAL_DF
        p_value = float(t_p_value(gap / gap_error, df))
        margin *= float(stdtrit(df, (1 + fit.level) / 2) / stdtrit(df, _UPPER_TAIL))
    status = status_of(_NAME, p_value)
    if status == "passed" and abs(gap) > margin:
        status = "caution"
    return LiftTest(
        status=status,
        roas=options.lift_roas,
        estimate=estimate.value,
        value=value,
        std_error=std_error,
        margin=margin,
        p_value=p_value,
    )


def _experiment(options: CheckOptions, level: float) -> tuple[float, float]:
    """Its result and standard error."""
    if options.lift_interval is None:
        assert options.lift is not None and options.lift_se is not None
        return options.lift, options.lift_se
    low, high = options.lift_interval
    value = (low + high) / 2 if options.lift is None else options.lift
    return value, (high - low) / (2 * critical_value(level))


def _at_the_default_level(fit: Estimate, roas: str | None) -> IntervalEstimate:
    """The effect, or a ROAS."""
    names = fit.question.treatment_names
    if roas and not (fit.response and tuple(fit.response.roas) == names and len(names) == 1):
        raise OptionError(
            f"{flag('lift_roas')} needs the ROAS of one treatment with a curve, and this estimate has none.",
            "List the treatment under 'channels', and use the default method. Or give the effect of one more "
            f"unit, without {flag('lift_roas')}.",
        )
    effect = fit.effect
    details: object = fit.response
    if fit.level != DEFAULT_LEVEL:
        plan = replace(fit.plan, options=replace(fit.plan.options, level=DEFAULT_LEVEL))
        again = fitting.fit(plan, fit.dataset, explain=True)
        effect = again.first()
        details = again.fit_summary and again.fit_summary.details
    if roas is None:
        return effect
    assert isinstance(details, Response)
    returns = details.roas[names[0]]
    return returns.average if roas == "average" else returns.marginal
