"""Permutation tests: where a statistic ranks among its placebos.

With m placebos, p = (1 + placebos at least as large) / (m + 1), so no p-value is under 1 / (m + 1).
The statistic of Abadie, Diamond and Hainmueller (2010) is the root mean squared prediction error (RMSPE)
after the start over that before it. Statistics have shape (rows,), with the treated units first.
"""

import math
from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.lift.fitting import PanelFit
from causal_dag.campaigns.lift.methods.cohort_fit import root_mean_square
from causal_dag.numerics.arrays import Floats

_TIE = 1e-9  # Statistics that agree this closely are equal but for rounding, which must not decide a rank.


@dataclass(frozen=True)
class PlaceboRank:
    """Where the treated units rank among all units by their ratio of RMSPEs. The first is the largest."""

    pre_rmspe: float
    post_pre_ratio: float
    rank: int
    units: int

    @property
    def p_value(self) -> float:
        return self.rank / self.units


def rank_among(statistic: float, placebos: Floats) -> int:
    """Ties count against the statistic."""
    return 1 + int(np.count_nonzero(placebos >= statistic * (1 - _TIE)))


def rejecting_ranks(placebos: int, alpha: float) -> int:
    """How many of the first ranks have a p-value of ``alpha`` or less."""
    return int(np.count_nonzero(np.arange(1, placebos + 2) / (placebos + 1) <= alpha))


def placebos_needed(alpha: float) -> int:
    """The fewest with which the first rank has a p-value of ``alpha`` or less."""
    return math.ceil(round(1 / alpha, 6)) - 1


def rmspe_ratios(fit: PanelFit) -> tuple[Floats, Floats]:
    """For each row, the RMSPE in the history, and that in the campaign over it."""
    before = fit.pooled([root_mean_square(part.gaps[:, : part.history]) for part in fit.parts])
    after = fit.pooled([root_mean_square(part.gaps[:, part.history :]) for part in fit.parts])
    # A perfect fit leaves only rounding.
    return before, np.maximum(after, fit.tolerance) / np.maximum(before, fit.tolerance)


def placebo_rank(fit: PanelFit) -> PlaceboRank:
    before, ratios = rmspe_ratios(fit)
    return PlaceboRank(
        pre_rmspe=float(before[0]),
        post_pre_ratio=float(ratios[0]),
        rank=rank_among(ratios[0], ratios[1:]),
        units=len(ratios),
    )
