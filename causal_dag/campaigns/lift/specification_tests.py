"""Specification tests: signs in untreated data that a fit is biased, each with an alternative that is not.

A pre-trend is the least-squares slope of the history's gaps. A step is tested as in Hausman (1978), by the
difference between the step's estimate and that of a forecast from the history. Both are referred to the null
distribution of `inference.persistence`. Alignments are compared by their Gaussian likelihood.

A slope too gentle to fail a test can still pass for lift, and passing the test makes that likelier (Roth
2022). So no p-value clears a fit of drift. The interval always holds

    the detrended estimate ± sqrt(1 - p) * its margin,

which varies smoothly with the evidence, in the spirit of Kabaila and Giri (2009).
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.campaigns.lift.fitting import PanelFit, fit_panel
from causal_dag.campaigns.lift.inference.persistence import null_distribution
from causal_dag.campaigns.lift.methods.cohort_fit import aligned, detrended, slope_contrast
from causal_dag.campaigns.lift.methods.did import gaps_to
from causal_dag.campaigns.lift.panel import Panel
from causal_dag.core.notes import Note
from causal_dag.numerics.arrays import Floats

# These are judgements, which benchmarks/lift_error_rates.py checks. So is the square root above: of the
# curves tried, it kept the most power with at most 7% false positives at the worst slope.
_POSSIBLE_TREND = 0.2  # A p-value.
_CERTAIN_TREND = 1e-4  # Likewise.
_SHORTEST_FOR_A_TREND = 6
_SIMILAR_SIZE = 1.25
_MOSTLY_OUTSIDE = 0.75  # Of the history's periods.
_TIED_DEVIANCE = 1e-6  # A smaller difference is rounding.


@dataclass(frozen=True)
class Misspecification:
    evidence: Note
    option: str  # The field of the specification in which the alternative differs.
    alternative: PanelFit
    margin_share: float = 1.0  # How much of the alternative's margin the interval must hold.
    is_suspected: bool = True  # Otherwise the data only fail to rule it out.


def check_alignment(fit: PanelFit) -> Misspecification | None:
    """Donors at the wrong level leave seasons in the gaps, which then say nothing about the noise."""
    evidence = _outside_donor_range(fit) if fit.specification.align is None else _unlike_in_size(fit)
    if evidence is None:
        return None
    specification = replace(fit.specification, align=likelier_alignment(fit.panel))
    return Misspecification(evidence, "align", fit_panel(fit.panel, specification))


def check_trend(fit: PanelFit) -> Misspecification | None:
    if step_p_value(fit) < _POSSIBLE_TREND:
        return Misspecification(Note("lift.possible_ramp"), "trend", fit.with_trend())
    p_value = pretrend_p_value(fit)
    is_pretest = fit.specification.drift == "pretest"
    if math.isnan(p_value) or (is_pretest and p_value >= _POSSIBLE_TREND):
        return None
    alternative = fit.with_trend()
    if alternative.specification.detrends_first:
        p_value = min(p_value, _fitted_slope_p_value(alternative))
    if p_value == 1:
        return None
    is_suspected = p_value < _POSSIBLE_TREND
    share = 1.0 if is_pretest else math.sqrt(1 - p_value)
    evidence = Note("lift.possible_pretrend") if is_suspected else Note("lift.drift_not_ruled_out")
    return Misspecification(evidence, "trend", alternative, share, is_suspected)


def check_chosen_trend(fit: PanelFit) -> Misspecification | None:
    """A slope that was chosen for only just passing a test is too steep on average: the winner's curse."""
    if fit.specification.drift == "pretest":
        return None
    level = fit_panel(fit.panel, replace(fit.specification, trend=False))
    if pretrend_p_value(level) < _CERTAIN_TREND:
        return None
    return Misspecification(Note("lift.trend_may_be_overstated"), "trend", level)


def step_p_value(fit: PanelFit) -> float:
    """A lift that builds up tilts the fitted line, so that the step falls short. NaN if there is no test."""
    if not fit.specification.method.fits_step or fit.panel.history < _SHORTEST_FOR_A_TREND:
        return math.nan
    forecast = fit_panel(fit.panel, replace(fit.specification, trend=True), placebos=False)
    return _p_value(forecast.value - fit.value, forecast.contrasts - fit.contrasts, fit.errors, fit.tolerance)


def pretrend_p_value(fit: PanelFit) -> float:
    """For the slope of the history's gaps, given how persistent they are. NaN if there is no test."""
    history = fit.panel.history
    if fit.specification.is_detrended or history < _SHORTEST_FOR_A_TREND:
        return math.nan
    contrast = slope_contrast(history)
    slope = float(fit.gaps[0, :history] @ contrast)
    return _p_value(slope, contrast[None], detrended(fit.errors, history), fit.tolerance)


def _fitted_slope_p_value(fit: PanelFit) -> float:
    """For the line that was fitted together with the weights. Without one, they absorb part of a drift."""
    history = fit.panel.history
    contrast = slope_contrast(history)
    align = fit.specification.align
    slopes = []
    for cohort, part in zip(fit.cohorts, fit.parts, strict=True):
        series = np.vstack([cohort.members.mean(0), fit.panel.donors])
        levels = series[:, : cohort.start].mean(1)
        each = aligned(series, levels, align)[:, :history] @ contrast
        slopes.append((levels[0] if align == "ratio" else 1.0) * (each[0] - part.weights @ each[1:]))
    return _p_value(float(fit.pooled(slopes)), contrast[None], fit.errors, fit.tolerance)


def _p_value(estimate: float, contrasts: Floats, errors: Floats, tolerance: float) -> float:
    """``errors`` are the history's, without their trend."""
    null = null_distribution(contrasts, errors[0], errors[1:], is_detrended=True, tolerance=tolerance)
    return null.p_value(abs(estimate) / max(errors[0].std(), tolerance))


def _outside_donor_range(fit: PanelFit) -> Note | None:
    history = fit.panel.history
    donors = fit.panel.donors[:, :history]
    # Each cohort is matched apart, so a large one and a small one do not cancel.
    means = np.array([cohort.members[:, :history].mean(0) for cohort in fit.cohorts])
    is_outside = (means > donors.max(0)) | (means < donors.min(0))
    return Note("lift.outside_donor_range") if is_outside.mean(1).max() > _MOSTLY_OUTSIDE else None


def _unlike_in_size(fit: PanelFit) -> Note | None:
    panel = fit.panel
    if fit.specification.align == "ratio" or not can_scale(panel):
        return None
    control = float(fit.weights @ panel.donors[:, : panel.history].mean(1))
    ratio = float(panel.treated[:, : panel.history].mean()) / control if control else 1.0
    if 1 / _SIMILAR_SIZE < round(ratio, 9) < _SIMILAR_SIZE or likelier_alignment(panel) == "shift":
        return None
    return Note("lift.unlike_in_size", ratio=ratio)


def can_scale(panel: Panel) -> bool:
    """Ratios need amounts: nothing negative, and something in the history."""
    groups = [panel.donors, *(cohort.members for cohort in panel.cohorts())]
    before = [rows[:, : panel.history] for rows in groups]
    return all(rows.min() >= 0 and rows.any() for rows in before)


def likelier_alignment(panel: Panel) -> str:
    """The likelier account of all untreated cells, with a variance for each unit. A tie goes to shift.

    The donors' campaign periods count too: a peak season may be the first sign that movements scale.
    """
    if not can_scale(panel):
        return "shift"
    control = panel.donors.mean(0, keepdims=True)
    history = panel.history
    least_variance = (1e-9 * control.mean()) ** 2
    groups = [(panel.treated[:, :history], control[:, :history]), (panel.donors, control)]

    def deviance(align: str) -> float:
        return sum(
            (rows.shape[1] - 1) * np.log(gaps_to(rows, mean, history, align).var(1) + least_variance).sum()
            for rows, mean in groups
        )

    return "ratio" if deviance("ratio") < deviance("shift") - _TIED_DEVIANCE else "shift"
