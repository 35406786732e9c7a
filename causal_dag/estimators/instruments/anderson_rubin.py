"""The confidence set of Anderson and Rubin (1949), which holds however weak the instruments are.

It is every effect b for which the instruments do not predict y - b x. With Z the instruments, made
orthonormal, and V(b) the summed variance of Z'(y - b x)::

    |Z'(y - b x)|² <= critical value × V(b)

Both sides are quadratic in b, so the set is an interval, two rays, everything or, with several instruments,
nothing. Z has shape (replications, instruments, rows).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtri, stdtridf

from causal_dag.estimators.details import Interval
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import StandardErrors


@dataclass(frozen=True)
class ConfidenceSet:
    """Between ``low`` and ``high`` where `bounded`, and outside them elsewhere. NaN: no such values."""

    low: Floats
    high: Floats
    bounded: Mask

    def pieces(self) -> tuple[Interval, ...]:
        """The first replication's set, as intervals."""
        low = float(self.low[0])
        high = float(self.high[0])
        if self.bounded[0]:
            return () if np.isnan(low) else ((low, high),)
        return ((-np.inf, np.inf),) if np.isnan(low) else ((-np.inf, low), (high, np.inf))


def anderson_rubin(
    errors_of: Callable[[Influence], StandardErrors],
    first_stage: Influence,
    estimate: Floats,
    treatment: Floats,
    residuals: Floats,
    *,
    is_classical: bool,
    level: float,
) -> ConfidenceSet:
    """``first_stage`` has the orthonormal instruments as its weights.

    ``treatment`` and ``residuals`` (outcome - ``estimate`` × treatment) have had the controls taken out.
    """
    instruments = first_stage.weights
    # Covariances come from the variance of a sum, which keeps its digits when both parts are of one size.
    scale = np.linalg.norm(residuals, axis=1, keepdims=True) / np.linalg.norm(
        treatment, axis=1, keepdims=True
    )
    scale[scale == 0] = 1
    z_treatment = np.matvec(instruments, treatment) * scale
    z_residuals = np.matvec(instruments, residuals)
    outcome_noise = residuals - np.vecmat(z_residuals, instruments)
    treatment_noise = scale * first_stage.residuals
    errors = [
        errors_of(replace(first_stage, residuals=noise))
        for noise in (outcome_noise, treatment_noise, outcome_noise + treatment_noise)
    ]
    used = instruments.any(axis=2)
    # Squared margins are variances times t², which is the critical value for one instrument.
    of_outcome, of_treatment, of_sum = (np.where(used, e.margin(level) ** 2, 0).sum(axis=1) for e in errors)
    f_over_t: Floats | float = 1.0
    if instruments.shape[1] > 1:
        t = np.sqrt(of_sum / np.where(used, errors[2].std_error ** 2, 0).sum(axis=1))
        count = used.sum(axis=1) if is_classical else _effective_count(instruments, outcome_noise)
        critical = fdtri(count, stdtridf((1 + level) / 2, t), level)
        f_over_t = np.nan_to_num(critical / t**2, nan=1.0)  # An exact fit has no residuals to count with.
    quadratic = np.vecdot(z_treatment, z_treatment) - f_over_t * of_treatment
    linear = np.vecdot(z_treatment, z_residuals) - f_over_t * (of_sum - of_outcome - of_treatment) / 2
    constant = np.vecdot(z_residuals, z_residuals) - f_over_t * of_outcome
    root = np.sqrt(linear**2 - quadratic * constant)
    low, high = np.sort(estimate + scale[:, 0] * np.array([linear - root, linear + root]) / quadratic, axis=0)
    return ConfidenceSet(low, high, quadratic > 0)


def _effective_count(instruments: Floats, residuals: Floats) -> Floats:
    """Satterthwaite's count: under uneven noise, a few combinations of instruments hold most variance."""
    scores = instruments * residuals[:, None]
    variance = scores @ scores.mT
    count: Floats = np.trace(variance, axis1=1, axis2=2) ** 2 / (variance**2).sum(axis=(1, 2))
    return count
