"""Model selection. `auto` never looks at the treated units during the campaign, and no level moves it."""

from causal_dag.campaigns.lift.fitting import PanelFit, Specification, fit_panel
from causal_dag.campaigns.lift.methods.registry import METHODS
from causal_dag.campaigns.lift.options import MethodOptions
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.campaigns.lift.specification_tests import (
    can_scale,
    check_alignment,
    likelier_alignment,
    pretrend_p_value,
    step_p_value,
)
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError

# These are judgements, which benchmarks/lift_error_rates.py checks.
_SHORTEST_FOR_WEIGHTS = 12
# Weights must cut the error clearly. A narrow win is often luck, which would also narrow the interval.
_CLEAR_ERROR_RATIO = 0.75
# p-values. They are strict, as a trend costs much power, and a fainter sign still widens the interval.
_CLEAR_TREND = 0.005
_CLEAR_RAMP = 0.01


def select_fit(panel: Panel, options: MethodOptions) -> tuple[PanelFit, list[Note]]:
    """The fit to report, and notes on what was chosen for the user."""
    name = "did" if options.method == "auto" else options.method
    align = options.align or METHODS[name].default_align
    specification = Specification(name, align, options.trend, options.drift)
    _require_fittable(panel, specification)
    if options.method == "auto":
        return _auto(panel, options)
    fit = fit_panel(panel, specification)
    if _is_ramp(fit):
        return fit.with_trend(), [Note("lift.step_rejected", value=fit.value)]
    return fit, []


def _require_fittable(panel: Panel, specification: Specification) -> None:
    if panel.history < specification.shortest_history:
        subject = flag("trend", True) if specification.trend else f"The method '{specification.name}'"
        raise DataError(
            f"{subject} needs {specification.shortest_history} periods before the start, "
            f"not {panel.history}.",
            f"Add earlier periods, or use {flag('method', 'did')} with no trend.",
        )
    if specification.align == "ratio" and not can_scale(panel):
        raise DataError(
            f"{flag('align', 'ratio')} needs amounts, and '{panel.outcome}' is negative or all zero before "
            "the start.",
            f"Use {flag('align', 'shift')}.",
        )


def _auto(panel: Panel, options: MethodOptions) -> tuple[PanelFit, list[Note]]:
    reasons = []
    align = options.align or likelier_alignment(panel)
    if align == "ratio" and options.align is None:
        reasons.append(Note("lift.proportional_movements"))
    equal = Specification("did", align, options.trend, options.drift)
    weighted = Specification("synthetic_control", align, options.trend, options.drift)
    chosen = equal
    if panel.history < _SHORTEST_FOR_WEIGHTS or len(panel.donors) < 2:
        reasons.append(Note("lift.too_small_for_weights"))
    else:
        error_ratio = _held_out_error(panel, weighted) / _held_out_error(panel, equal)
        if error_ratio < _CLEAR_ERROR_RATIO:
            chosen = weighted
            reasons.append(Note("lift.weights_help", gain=1 - error_ratio))
        else:
            reasons.append(Note("lift.weights_do_not_help"))
    fit = fit_panel(panel, chosen)
    if pretrend_p_value(fit) < _CLEAR_TREND:
        reasons.append(Note("lift.clear_pretrend"))
        fit = fit.with_trend()
    return fit, [Note("lift.auto_choice", specification=fit.specification, reasons=tuple(reasons))]


def _held_out_error(panel: Panel, specification: Specification) -> float:
    fit = fit_panel(panel, specification, placebos=False)
    return max(float(fit.errors[0].std()), fit.tolerance)


def _is_ramp(fit: PanelFit) -> bool:
    """Whether a method must give up its step, which can miss nearly all of a lift that builds."""
    if not fit.specification.method.fits_step:
        return False
    misaligned = check_alignment(fit)
    return step_p_value(misaligned.alternative if misaligned else fit) < _CLEAR_RAMP
