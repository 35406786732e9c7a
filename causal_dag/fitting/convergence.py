"""The rank-normalised split R-hat and bulk effective sample size of Vehtari et al. (2021).

    R-hat = sqrt(V / W),    ESS = draws / (2 * sum of P[k] - 1)

W is the variance within half-chains, and V adds that between them. P[k] is the sum of the autocorrelations at
lags 2k and 2k + 1, taken while it is positive and kept from rising (Geyer 1992). Draws have the shape (draws,
chains).
"""

import numpy as np
from scipy.special import ndtri

from causal_dag.numerics.arrays import Floats

# Judgements. Past either, another seed moves a median by about a twentieth of its interval.
_WORST_R_HAT = 1.05
_FEWEST_EFFECTIVE_DRAWS = 100


def is_unsettled(r_hat: float, effective_draws: float) -> bool:
    return r_hat > _WORST_R_HAT or effective_draws < _FEWEST_EFFECTIVE_DRAWS


def r_hat_and_ess(draws: Floats) -> tuple[float, float]:
    length = len(draws) // 2
    halves = np.concatenate([draws[:length], draws[-length:]], axis=1)
    if not np.ptp(halves):
        return 1.0, float(halves.size)
    ranks = np.searchsorted(np.sort(halves, axis=None), halves) + 1
    scores = ndtri((ranks - 3 / 8) / (halves.size + 1 / 4))
    within = scores.var(axis=0, ddof=1).mean()
    if not within:  # Each half-chain is stuck at a value of its own.
        return np.inf, 1.0
    variance = within * (length - 1) / length + scores.mean(axis=0).var(ddof=1)
    power = np.abs(np.fft.rfft(scores - scores.mean(axis=0), 2 * length, axis=0)) ** 2
    covariances = np.fft.irfft(power, axis=0)[:length].mean(axis=1) / length
    correlations = 1 - (within - covariances) / variance
    correlations[0] = 1
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    kept = np.minimum.accumulate(pairs).clip(0)
    time = max(2 * kept.sum() - 1, 1 / np.log10(halves.size))
    return float(np.sqrt(variance / within)), float(halves.size / time)
