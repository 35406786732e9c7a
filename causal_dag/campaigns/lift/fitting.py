"""Fit each cohort apart, against donors that are never treated, and average over treated unit-periods.

A cohort is the units with one start date, and lift = sum of cohort share * cohort lift. No treated unit is
ever a control, so effects that grow or differ between cohorts bias nothing (Callaway and Sant'Anna 2021).
In every array, row 0 is the treated units and each other row a placebo.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causal_dag.campaigns.lift.methods.cohort_fit import (
    CohortFit,
    detrended,
    rounding_tolerance,
    slope_contrast,
)
from causal_dag.campaigns.lift.methods.registry import METHODS, Method
from causal_dag.campaigns.lift.panel import Cohort, Panel
from causal_dag.numerics.arrays import Floats

_SHORTEST_FOR_A_LINE = 3  # Two periods would leave it no residual.


@dataclass(frozen=True)
class Specification:
    """What to fit."""

    name: str  # Of the method.
    align: str | None  # How donors are brought to the treated units' level. None leaves them as they are.
    trend: bool = False  # Whether a straight line through the history's gaps is carried on.
    drift: str = "graded"  # How a drift is allowed for. See `specification_tests`.

    @property
    def detrends_first(self) -> bool:
        """Weights fitted to a trending history would chase its slope with the donors' noise, and hide it."""
        return self.trend and self.method.fits_weights and self.drift == "graded"

    @property
    def method(self) -> Method:
        plain = METHODS[self.name]
        return plain.with_trend if self.trend and plain.with_trend else plain

    @property
    def is_detrended(self) -> bool:
        return self.trend or self.method.fits_step

    @property
    def shortest_history(self) -> int:
        return max(self.method.shortest_history, _SHORTEST_FOR_A_LINE if self.is_detrended else 1)


@dataclass(frozen=True)
class PanelFit:
    """Every cohort's fit, and their averages."""

    panel: Panel
    specification: Specification
    cohorts: list[Cohort]
    parts: list[CohortFit]  # One for each cohort.

    def pooled(self, arrays: list[Floats]) -> Floats:
        """The cohorts' arrays, averaged with their shares."""
        return np.asarray(sum(cohort.share * each for cohort, each in zip(self.cohorts, arrays, strict=True)))

    @cached_property
    def estimates(self) -> Floats:
        return self.pooled([part.estimates for part in self.parts])

    @cached_property
    def errors(self) -> Floats:
        """The errors of prediction before the first start."""
        return self.pooled([part.errors[:, : self.panel.history] for part in self.parts])

    @cached_property
    def gaps(self) -> Floats:
        return self.pooled([part.gaps for part in self.parts])

    @cached_property
    def tolerance(self) -> float:
        return rounding_tolerance(self.panel.treated[:, : self.panel.history])

    @property
    def value(self) -> float:
        return float(self.estimates[0])

    @property
    def weights(self) -> Floats:
        return self.pooled([part.weights for part in self.parts])

    @property
    def contrasts(self) -> Floats:
        """A row for each cohort, scaled to the noise of the pooled errors."""
        shares = np.array([cohort.share for cohort in self.cohorts])
        return np.asarray((shares / np.linalg.norm(shares))[:, None] * [part.contrast for part in self.parts])

    @property
    def offsets(self) -> Floats:
        """The mean gap in the history, which only donors that are taken as they are can leave."""
        if self.specification.align is not None:
            return np.zeros(len(self.estimates))
        return self.pooled([part.gaps[:, : part.history].mean(1) for part in self.parts])

    def with_trend(self) -> "PanelFit":
        specification = replace(self.specification, trend=True)
        if self.specification.method.with_trend or specification.detrends_first:
            return fit_panel(self.panel, specification)
        return replace(self, specification=specification, parts=list(map(_detrended_fit, self.parts)))


def fit_panel(panel: Panel, specification: Specification, placebos: bool = True) -> PanelFit:
    if specification.detrends_first and specification.align is None:
        # The line's intercept, which a drift moves too.
        specification = replace(specification, align="shift")
    cohorts = panel.cohorts()
    fit = specification.method.fit
    parts = []
    for turn, cohort in enumerate(cohorts):
        target = cohort.members.mean(0)
        donors = panel.donors
        if specification.detrends_first:
            target = detrended(target, cohort.start)
            donors = detrended(donors, cohort.start)
        part = fit(target, donors, cohort.start, specification.align, placebos)
        if turn:
            part = _with_placebos_rotated(part, turn)
        if specification.trend and not METHODS[specification.name].with_trend:
            part = _detrended_fit(part)
        parts.append(part)
    return PanelFit(panel, specification, cohorts, parts)


def _with_placebos_rotated(part: CohortFit, turn: int) -> CohortFit:
    """So that within one placebo, as in the campaign, different cohorts are different units.

    Placebos then share donors. Flipping signs keeps them from moving together, which would flatter a rank.
    """
    placebos = np.arange(1, len(part.gaps))
    rows = np.concatenate([[0], np.roll(placebos, turn)])
    signs = np.concatenate([[1.0], np.random.default_rng(turn).choice([-1.0, 1.0], len(placebos))])
    return replace(
        part,
        gaps=signs[:, None] * part.gaps[rows],
        errors=signs[:, None] * part.errors[rows],
        estimates=signs * part.estimates[rows],
    )


def _detrended_fit(part: CohortFit) -> CohortFit:
    history = part.history
    periods = len(part.contrast)
    gaps = detrended(part.gaps, history)
    slope = np.pad(slope_contrast(history), (0, periods - history))
    return replace(
        part,
        gaps=gaps,
        errors=detrended(part.errors, history),
        estimates=gaps[:, history:].mean(1),
        # The campaign's middle is half of all periods after the history's.
        contrast=part.contrast - periods / 2 * slope,
    )
