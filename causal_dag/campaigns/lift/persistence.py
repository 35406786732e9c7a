"""How far a weighted sum of a gap series strays by chance, when nobody knows how persistent the series is.

The noise is taken as AR(1) plus white noise, from no persistence up to a random walk. Cosine waves make every
such process nearly independent, so each candidate is a spectrum. Candidates are weighed by their restricted
likelihood, and the answer is their mixture. Plugging in the best one alone rejects far too often.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from causal_dag.numerics.arrays import Floats

# Even steps in arcsin(rho) are Jeffreys' prior.
_RHO = np.repeat(np.sin(np.linspace(-0.3, np.pi / 2, 20)), 4)[:, None]
_WHITE = np.tile([0.0, 1.0, 5.0, 25.0], 20)[:, None]
_LOG_PRIOR = np.log(np.tile([0.6, 0.25, 0.1, 0.05], 20))
# Placebos share donors, and may differ from the treated units, so they count for less than their number.
_PLACEBO_WORTH = 0.5
_MOST_WORTH = 5.0


@dataclass(frozen=True)
class Mixture:
    """Student's t distributions, for the sum over the standard deviation of the history."""

    chances: Floats
    widths: Floats
    df: Floats

    @property
    def width(self) -> float:
        return float(np.sqrt(self.chances @ self.widths**2))

    def p_value(self, size: float) -> float:
        return min(1.0, float(2 * self.chances @ stdtr(self.df, -size / self.widths)))

    def critical(self, level: float) -> float:
        """The size whose p-value is ``level``."""
        # The p-value is convex in the size, so secants from below close in without overshooting.
        before = (0.0, 1.0)
        size = float(self.widths.min())
        while (found := self.p_value(size)) > level + 1e-13:
            before, size = (size, found), size + (found - level) * (size - before[0]) / (before[1] - found)
        return size


def chance_of(contrasts: Floats, history: Floats, placebos: Floats, detrended: bool) -> Mixture:
    """``contrasts`` has a row for each independent part of the sum. ``placebos`` are untreated series."""
    lowest = 2 if detrended else 1  # A fitted line takes most of the slowest wave with it.
    worth = min(_PLACEBO_WORTH, _MOST_WORTH / max(len(placebos), 1))
    score = _LOG_PRIOR + _log_likelihood(history[None], lowest) + worth * _log_likelihood(placebos, lowest)
    chances = np.exp(score - score.max())
    kept = chances > 1e-6
    seen = _spectra(len(history))[kept, lowest - 1 :]
    variances = _spectra(contrasts.shape[1])[kept] @ _power(contrasts).sum(0)
    return Mixture(
        chances[kept] / chances[kept].sum(),
        np.sqrt(variances * len(history) / seen.sum(1)),
        seen.sum(1) ** 2 / np.square(seen).sum(1),
    )


def _spectra(periods: int) -> Floats:
    cosines = np.cos(np.pi * np.arange(1, periods) / periods)
    return np.asarray(_WHITE + 1 / (1 + _RHO**2 - 2 * _RHO * cosines))


def _power(series: Floats) -> Floats:
    """The squared cosine coefficients of each row, without the constant."""
    periods = series.shape[1]
    waves = np.fft.rfft(np.hstack([series, series[:, ::-1]]))[:, 1:periods]
    return np.asarray((waves.real**2 + waves.imag**2) / (2 * periods))


def _log_likelihood(series: Floats, lowest: int) -> Floats:
    """For each candidate, summed over rows that each have a scale of their own."""
    power = _power(series)[:, lowest - 1 :]
    spectra = _spectra(series.shape[1])[:, lowest - 1 :]
    power = power[power.sum(1) > 0]
    misfit = np.log(power @ (1 / spectra).T).sum(0)
    return np.asarray(-(len(power) * np.log(spectra).sum(1) + power.shape[1] * misfit) / 2)
