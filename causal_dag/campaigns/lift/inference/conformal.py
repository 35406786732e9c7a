"""Placebos over units and dates together, for when the donors alone are too few to rank.

Each series is shifted cyclically, so that any block of periods can be the campaign, as in the moving-block
permutations of Chernozhukov, Wüthrich and Zhu (2021). The treated units' campaign is never among them.
The shifted series have shape (rows, shifts, periods).
"""

import numpy as np

from causal_dag.campaigns.lift.fitting import PanelFit
from causal_dag.campaigns.lift.methods.cohort_fit import CohortFit, detrended
from causal_dag.numerics.arrays import Floats

_MOST_SHIFTS = 120  # A limit on memory. Neighbouring shifts of a longer series are nearly alike.


def block_placebos(fit: PanelFit) -> Floats:
    """The size of each placebo's estimate, over the standard deviation of its own history."""
    periods = fit.panel.periods
    history = fit.panel.history
    is_detrended = fit.specification.is_detrended
    shifts = np.linspace(0, periods, min(periods, _MOST_SHIFTS), endpoint=False).astype(int)
    order = (shifts[:, None] + np.arange(periods)) % periods
    estimates = np.zeros(())
    before = np.zeros(())
    for cohort, part in zip(fit.cohorts, fit.parts, strict=True):
        shifted = _untreated_noise(part, is_detrended)[:, order]
        estimates = estimates + cohort.share * shifted @ part.contrast
        before = before + cohort.share * shifted[..., :history]
    noise = (detrended(before, history) if is_detrended else before).std(-1)
    # A flawless stretch, as a run of zero counts is, says nothing about noise.
    is_noisy = noise > fit.tolerance
    return np.asarray(np.abs(estimates[is_noisy]) / noise[is_noisy])


def _untreated_noise(part: CohortFit, is_detrended: bool) -> Floats:
    """Every row's noise. For the treated units, the history's mirror image stands in for the campaign."""
    history = part.history
    periods = len(part.contrast)
    gaps = part.gaps
    if is_detrended:  # A GLS line is not the one that the errors are taken from.
        gaps = detrended(gaps, history)
        gaps += (part.errors - gaps[:, :history]).mean(1, keepdims=True)
    series = np.hstack([part.errors, gaps[:, history:]])
    series[0] = np.pad(part.errors[0], (0, periods - history), "symmetric")
    return detrended(series, periods) if is_detrended else series
