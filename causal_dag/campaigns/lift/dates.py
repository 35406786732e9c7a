"""Placebos over units and dates together, for when the donors alone are too few to rank.

Each series is turned like a ring, so that any block of periods can be the campaign, as in the conformal test
of Chernozhukov, Wüthrich and Zhu (2021). The treated units' campaign is never among them.
"""

import numpy as np

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.fits import Fit, detrended
from causal_dag.numerics.arrays import Floats

_MOST_TURNS = 120


def at_other_dates(run: Run) -> Floats:
    """The size of each placebo's estimate, over the standard deviation of its own history."""
    periods = run.panel.periods
    history = run.panel.history
    turns = np.linspace(0, periods, min(periods, _MOST_TURNS), endpoint=False).astype(int)
    order = (turns[:, None] + np.arange(periods)) % periods
    estimates = np.zeros(())
    before = np.zeros(())
    for cohort, fit in zip(run.cohorts, run.fits, strict=True):
        turned = _untreated(fit, run.recipe.is_detrended)[:, order]
        estimates = estimates + cohort.share * turned @ fit.contrast
        before = before + cohort.share * turned[..., :history]
    noise = (detrended(before, history) if run.recipe.is_detrended else before).std(-1)
    # A flawless stretch, as a run of zero counts is, says nothing about noise.
    return np.asarray(np.abs(estimates[noise > run.rounding]) / noise[noise > run.rounding])


def _untreated(fit: Fit, is_detrended: bool) -> Floats:
    """Every row's noise. For the treated units, the history's mirror image stands in for the campaign."""
    history = fit.history
    periods = len(fit.contrast)
    gaps = fit.gaps
    if is_detrended:  # A GLS line is not the one that the errors are taken from.
        gaps = detrended(gaps, history)
        gaps += (fit.errors - gaps[:, :history]).mean(1, keepdims=True)
    series = np.hstack([fit.errors, gaps[:, history:]])
    series[0] = np.pad(fit.errors[0], (0, periods - history), "symmetric")
    return detrended(series, periods) if is_detrended else series
