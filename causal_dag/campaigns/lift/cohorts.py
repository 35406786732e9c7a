"""Fit each start date apart, against donors that are never treated, and average over treated unit-periods.

No treated unit is ever a control, so effects that grow or differ between cohorts bias nothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module

import numpy as np

from causal_dag.campaigns.lift.fits import Fit, Recipe, detrended, slope_contrast
from causal_dag.campaigns.lift.panel import Cohort, Panel
from causal_dag.numerics.arrays import Floats

# Imported on use, as only synthetic control needs SciPy's solvers.
_MODULES = {"did": "did", "prepost": "prepost", "synthetic_control": "synthetic"}


@dataclass(frozen=True)
class Run:
    """Every cohort's fit. Row 0 is the treated units, and each other row a placebo."""

    panel: Panel
    recipe: Recipe
    cohorts: list[Cohort]
    fits: list[Fit]

    def pooled(self, parts: list[Floats]) -> Floats:
        """The cohorts' arrays, averaged with their shares."""
        return np.asarray(sum(cohort.share * part for cohort, part in zip(self.cohorts, parts, strict=True)))

    @cached_property
    def estimates(self) -> Floats:
        return self.pooled([fit.estimates for fit in self.fits])

    @cached_property
    def errors(self) -> Floats:
        """The errors of prediction before the first start."""
        return self.pooled([fit.errors[:, : self.panel.history] for fit in self.fits])

    @cached_property
    def gaps(self) -> Floats:
        return self.pooled([fit.gaps for fit in self.fits])

    @property
    def contrasts(self) -> Floats:
        """A row for each cohort, scaled to the noise of the pooled errors."""
        shares = np.array([cohort.share for cohort in self.cohorts])
        return np.asarray((shares / np.linalg.norm(shares))[:, None] * [fit.contrast for fit in self.fits])

    @property
    def offsets(self) -> Floats:
        """The mean gap in the history, which only donors that are taken as they are can leave."""
        if self.recipe.align is not None:
            return np.zeros(len(self.estimates))
        return self.pooled([fit.gaps[:, : fit.history].mean(1) for fit in self.fits])

    @property
    def rounding(self) -> float:
        """A gap this small is no gap."""
        return 1e-10 * float(np.abs(self.panel.treated[:, : self.panel.history]).max()) + 1e-150

    @property
    def value(self) -> float:
        return float(self.estimates[0])

    def with_trend(self) -> "Run":
        recipe = replace(self.recipe, trend=True)
        if recipe.method == "prepost":
            return run_recipe(self.panel, recipe)
        return Run(self.panel, recipe, self.cohorts, [_with_trend(fit) for fit in self.fits])


def run_recipe(panel: Panel, recipe: Recipe, placebos: bool = True) -> Run:
    method = import_module(f"{__package__}.{_MODULES[recipe.method]}")
    is_forecast = recipe.method == "prepost" and recipe.trend
    fit = method.forecast if is_forecast else method.fit
    cohorts = panel.cohorts()
    fits = [
        _rotated(fit(cohort.members.mean(0), panel.donors, cohort.start, recipe.align, placebos), turn)
        for turn, cohort in enumerate(cohorts)
    ]
    run = Run(panel, recipe, cohorts, fits)
    return run.with_trend() if recipe.trend and not is_forecast else run


def _rotated(fit: Fit, turn: int) -> Fit:
    """So that within one placebo, as in the campaign, different cohorts are different units.

    Placebos then share donors. Flipping signs keeps them from moving together, which would flatter a rank.
    """
    if not turn:
        return fit
    placebos = np.arange(1, len(fit.gaps))
    rows = np.concatenate([[0], np.roll(placebos, turn)])
    signs = np.concatenate([[1.0], np.random.default_rng(turn).choice([-1.0, 1.0], len(placebos))])
    gaps, errors = (signs[:, None] * part[rows] for part in (fit.gaps, fit.errors))
    return replace(fit, gaps=gaps, errors=errors, estimates=signs * fit.estimates[rows])


def _with_trend(fit: Fit) -> Fit:
    history = fit.history
    periods = len(fit.contrast)
    gaps = detrended(fit.gaps, history)
    # The campaign's middle is half of all periods after the history's.
    contrast = fit.contrast - periods / 2 * np.pad(slope_contrast(history), (0, periods - history))
    errors = detrended(fit.errors, history)
    return replace(fit, gaps=gaps, errors=errors, estimates=gaps[:, history:].mean(1), contrast=contrast)
