"""Abadie, Diamond and Hainmueller's placebo test: the error after the start over the error before it."""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.fits import root_mean_square
from causal_dag.numerics.arrays import Floats


@dataclass(frozen=True)
class Ranking:
    pre_rmspe: float
    post_pre_ratio: float
    rank: int
    units: int

    @property
    def p_value(self) -> float:
        return self.rank / self.units


def error_ratios(run: Run) -> tuple[Floats, Floats]:
    """For each row, the root mean squared gap in the history, and that in the campaign over it."""
    before = run.pooled([root_mean_square(fit.gaps[:, : fit.history]) for fit in run.fits])
    after = run.pooled([root_mean_square(fit.gaps[:, fit.history :]) for fit in run.fits])
    # A perfect fit leaves rounding, which must not decide a rank.
    return before, np.maximum(after, run.rounding) / np.maximum(before, run.rounding)


def rank_placebos(run: Run) -> Ranking:
    before, ratios = error_ratios(run)
    return Ranking(float(before[0]), float(ratios[0]), int((ratios >= ratios[0]).sum()), len(ratios))
