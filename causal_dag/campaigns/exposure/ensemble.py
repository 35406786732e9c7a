"""How to average estimates whose errors are correlated, and how far they disagree.

The shares s lie halfway between equal ones and those that minimise s' V s, with s >= 0 and a sum of 1 (Bates
and Granger 1969). Disagreement has a Wald test on the estimates' deviations from their mean. What their
variance has beyond chance is added to the ensemble's, as in a random-effects meta-analysis.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import chdtrc

from causal_dag.numerics.arrays import Floats


@dataclass(frozen=True)
class Member:
    """One of the ensemble's three estimates.

    Attributes
    ----------
    value, std_error, interval
        The lift, by this estimate alone.
    uncorrected : float
        The plain matched gap, or the plain gap from the prediction.
    share : float
        Its weight in the ensemble.
    folds : tuple of float
        The value under each draw of controls. The prediction draws none.
    """

    value: float
    std_error: float
    interval: tuple[float, float]
    uncorrected: float
    share: float
    folds: tuple[float, ...]


@dataclass(frozen=True)
class Disagreement:
    spread: float  # The highest estimate less the lowest.
    p_value: float  # That chance alone sets them so far apart.
    added_std_error: float  # What the spread has beyond chance. The ensemble's error includes it.


def ensemble_shares(weights: Floats, variances: Floats) -> Floats:
    """``weights`` has shape (estimates, controls), and ``variances`` holds each control's predicted variance.

    A control's own residual would favour whichever estimate happens to give the visitors little weight, and
    so bias the mix. The estimates are so alike that least variance alone would stake nearly all on one.
    """
    root = np.linalg.qr((weights * np.sqrt(variances)).T, mode="r")
    with_sum = np.vstack([root / np.abs(root).max(), np.ones(len(weights))])
    shares = nnls(with_sum, np.eye(len(with_sum))[-1])[0]
    return np.asarray((shares / shares.sum() + 1 / len(weights)) / 2)


def disagreement(values: Floats, covariance: Floats) -> Disagreement:
    centring = np.eye(len(values)) - 1 / len(values)
    deviations = centring @ values
    covariance = centring @ covariance @ centring
    statistic = deviations @ np.linalg.pinv(covariance, rcond=1e-8, hermitian=True) @ deviations
    df = len(values) - 1
    excess = max(0.0, deviations @ deviations - np.trace(covariance)) / df
    return Disagreement(float(np.ptp(values)), float(chdtrc(df, statistic)), excess**0.5)
