"""The null distribution of a weighted sum of a gap series, when nobody knows how persistent the series is.

The noise is taken as AR(1) plus white noise, from no persistence up to a random walk. The cosine transform
makes the coefficients of every such process nearly independent, so each candidate on a grid is a spectrum,

    f(w) = white + 1 / (1 + rho² - 2 rho cos w),

of shape (candidates, periods - 1). Candidates are weighed by their prior and their restricted likelihood, in
the approximation of Whittle (1953). Each gives a t distribution with Satterthwaite's degrees of freedom, and
the answer is their mixture. Plugging in the best candidate alone rejects far too often.
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.variances import t_p_value

# The grid, its prior and the placebos' weights are judgements, which benchmarks/lift_error_rates.py checks.
# Even steps in arcsin(rho) are Jeffreys' prior.
_RHO = np.repeat(np.sin(np.linspace(-0.3, np.pi / 2, 20)), 4)[:, None]
_WHITE = np.tile([0.0, 1.0, 5.0, 25.0], 20)[:, None]
_LOG_PRIOR = np.log(np.tile([0.6, 0.25, 0.1, 0.05], 20))
# Placebos share donors, and may differ from the treated units, so they count for less than their number.
_PLACEBO_WEIGHT = 0.5
_MOST_PLACEBO_WEIGHT = 5.0
_NEGLIGIBLE = 1e-6  # Of the best candidate's posterior.


@dataclass(frozen=True)
class StudentMixture:
    """Student's t distributions, for the sum over the standard deviation of the history."""

    weights: Floats
    scales: Floats
    df: Floats

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.weights @ self.scales**2))

    def p_value(self, size: float) -> float:
        return min(1.0, float(self.weights @ t_p_value(size / self.scales, self.df)))

    def critical_value(self, alpha: float) -> float:
        """The size whose p-value is ``alpha``, which is at most a half.

        The p-value is convex in the size, so secants from below close in without overshooting. SciPy's root
        finders take longer to import than the whole command takes to compute.
        """
        last_size = 0.0
        last_p_value = 1.0
        size = float(self.scales.min()) / 2
        p_value = self.p_value(size)
        while p_value > alpha * (1 + 1e-12):
            slope = (p_value - last_p_value) / (size - last_size)
            last_size = size
            last_p_value = p_value
            size += (alpha - p_value) / slope
            p_value = self.p_value(size)
        return size


def null_distribution(
    contrasts: Floats, history: Floats, placebos: Floats, *, is_detrended: bool, tolerance: float
) -> StudentMixture:
    """``contrasts`` has a row for each independent part of the sum. ``placebos`` are untreated series.

    A series that varies by less than ``tolerance`` is only rounding, and says nothing about persistence.
    """
    first = 1 if is_detrended else 0  # A fitted line takes most of the slowest cosine with it.
    placebo_weight = min(_PLACEBO_WEIGHT, _MOST_PLACEBO_WEIGHT / max(len(placebos), 1))
    log_posterior = _LOG_PRIOR + _log_likelihood(history[None], first, tolerance)
    log_posterior += placebo_weight * _log_likelihood(placebos, first, tolerance)
    posterior = np.exp(log_posterior - log_posterior.max())
    kept = posterior > _NEGLIGIBLE
    spectra = _spectra(len(history))[kept, first:]
    variances = _spectra(contrasts.shape[1])[kept] @ _periodogram(contrasts).sum(0)
    return StudentMixture(
        weights=posterior[kept] / posterior[kept].sum(),
        scales=np.sqrt(variances * len(history) / spectra.sum(1)),
        df=spectra.sum(1) ** 2 / np.square(spectra).sum(1),
    )


def _spectra(periods: int) -> Floats:
    cosines = np.cos(np.pi * np.arange(1, periods) / periods)
    return np.asarray(_WHITE + 1 / (1 + _RHO**2 - 2 * _RHO * cosines))


def _periodogram(series: Floats) -> Floats:
    """The squared cosine coefficients of each row, without the constant."""
    periods = series.shape[1]
    coefficients = np.fft.rfft(np.hstack([series, series[:, ::-1]]))[:, 1:periods]
    return np.asarray((coefficients.real**2 + coefficients.imag**2) / (2 * periods))


def _log_likelihood(series: Floats, first: int, tolerance: float) -> Floats:
    """For each candidate, summed over rows that each have a scale of their own."""
    periodogram = _periodogram(series)[:, first:]
    periodogram = periodogram[periodogram.sum(1) > tolerance**2]
    spectra = _spectra(series.shape[1])[:, first:]
    rows, frequencies = periodogram.shape
    log_scales = np.log(periodogram @ (1 / spectra).T).sum(0)
    return np.asarray(-(rows * np.log(spectra).sum(1) + frequencies * log_scales) / 2)
