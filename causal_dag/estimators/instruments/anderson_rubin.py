"""The Anderson-Rubin confidence set, which holds however weak the instruments are.

It is every effect b for which the instruments do not predict outcome - b x treatment. Both the square of
that prediction and its variance are quadratic in b, so the set is an interval, two rays, everything or,
with several instruments, nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtri, stdtridf

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.core.words import number
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import StandardErrors


@dataclass(frozen=True)
class ConfidenceSet:
    """Between ``low`` and ``high`` where `bounded`, and outside them elsewhere. NaN: no such values."""

    low: Floats
    high: Floats
    bounded: Mask

    def pieces(self) -> list[tuple[float, float]]:
        """The first replication's set, as intervals."""
        low = float(self.low[0])
        high = float(self.high[0])
        if self.bounded[0]:
            return [] if np.isnan(low) else [(low, high)]
        return [(-np.inf, np.inf)] if np.isnan(low) else [(-np.inf, low), (high, np.inf)]

    def __str__(self) -> str:
        low = number(self.low[0])
        high = number(self.high[0])
        if np.isnan(self.low[0]):
            return "empty" if self.bounded[0] else "unbounded: any value"
        return f"{low} to {high}" if self.bounded[0] else f"unbounded: up to {low}, or from {high} up"


def anderson_rubin(
    measure: Callable[[Influence], StandardErrors],
    is_classical: bool,
    first: Influence,
    centre: Floats,
    treatment: Floats,
    misfit: Floats,
) -> ConfidenceSet:
    """``first`` is the first stage, with orthonormal instruments as its weights.

    ``treatment`` and ``misfit`` (outcome - ``centre`` x treatment) have had the controls taken out.
    """
    basis = first.weights
    pull = np.matvec(basis, treatment)
    rest = np.matvec(basis, misfit)
    unexplained = misfit - np.vecmat(rest, basis)
    # Covariances come from the variance of a sum, which keeps its digits when both parts are of one size.
    scale = np.linalg.norm(misfit, axis=1, keepdims=True) / np.linalg.norm(treatment, axis=1, keepdims=True)
    scale[scale == 0] = 1
    spreads = [
        measure(replace(first, residuals=residuals))
        for residuals in (unexplained, scale * first.residuals, unexplained + scale * first.residuals)
    ]
    used = basis.any(axis=2)
    of_misfit, of_treatment, of_sum = (np.where(used, each.margin() ** 2, 0).sum(axis=1) for each in spreads)
    level: Floats | float = 1.0
    if basis.shape[1] > 1:
        t = np.sqrt(of_sum / np.where(used, spreads[2].std_error ** 2, 0).sum(axis=1))
        count = used.sum(axis=1) if is_classical else _effective_count(basis, unexplained)
        # An exact fit leaves no residuals to count with, and needs none.
        level = np.nan_to_num(
            fdtri(count, stdtridf((1 + DEFAULT_LEVEL) / 2, t), DEFAULT_LEVEL) / t**2, nan=1.0
        )
    pull = pull * scale
    square = np.vecdot(pull, pull) - level * of_treatment
    cross = np.vecdot(pull, rest) - level * (of_sum - of_misfit - of_treatment) / 2
    root = np.sqrt(cross**2 - square * (np.vecdot(rest, rest) - level * of_misfit))
    low, high = np.sort(centre + scale[:, 0] * np.array([cross - root, cross + root]) / square, axis=0)
    return ConfidenceSet(low, high, square > 0)


def _effective_count(basis: Floats, residuals: Floats) -> Floats:
    """Satterthwaite's count: under uneven noise, a few combinations of instruments hold most variance."""
    scores = basis * residuals[:, None]
    variance = scores @ scores.mT
    count: Floats = np.trace(variance, axis1=1, axis2=2) ** 2 / (variance**2).sum(axis=(1, 2))
    return count
