"""The scale on which an equation's parts add up: the level, the logarithm, or a power between them.

    z = ((y / size / centre)**power - 1) / power * centre / deviation                 (Box and Cox 1964)

A power of 1 is the level, and one of 0 is the logarithm, on which effects multiply. The centre is the
geometric mean per head, so the Jacobian is the same for every power, and a coefficient keeps about its
meaning. An outcome that is ever negative, or often zero, stays on its level, around its mean. A rare zero, as
when a shop was shut, counts as a very small outcome, and is left to the noise's tails.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from causal_dag.numerics.arrays import Floats

# Judgements. Both rivals take the level. The remaining chance is spread over the powers between.
CHANCE_OF_LEVEL = 0.6
CHANCE_OF_LOG = 0.2
LOG = 1e-9  # This power gives the logarithm to nine digits, with no formula of its own.
MOST_ZEROS = 0.05  # A judgement, as a share of the rows.
_FLOOR = 1e-3  # As a share of the centre.


def geometric_centre(per_head: Floats) -> float:
    """Of the outcomes once they are floored. The floor follows it, and a few rounds settle both."""
    centre = float(per_head.mean())
    for _ in range(10):
        centre = float(np.exp(np.log(np.maximum(per_head, _FLOOR * centre)).mean()))
    return centre


def powers(scores: Floats) -> Floats:
    """The powers at normal scores, which are standard normal under the prior."""
    return np.interp(scores, ndtri([CHANCE_OF_LOG, 1 - CHANCE_OF_LEVEL]), [LOG, 1.0])


@dataclass(frozen=True, eq=False)
class OutcomeScale:
    """Outcomes have the shape (..., units, periods), and powers the shape (draws,)."""

    size: Floats  # Shape (units,), with a mean of one.
    centre: float
    deviation: float

    def standardised(self, outcome: Floats, power: Floats, units: slice = slice(None)) -> Floats:
        """Shape (draws, units, periods). ``outcome`` holds only the ``units``."""
        per_head = outcome / self.size[units, None]
        if (power == 1).all():
            return np.broadcast_to(
                (per_head - self.centre) / self.deviation, (len(power), *outcome.shape[-2:])
            )
        power = power[:, None, None]
        logarithm = np.log(np.maximum(per_head / self.centre, _FLOOR))
        return np.expm1(power * logarithm) * (self.centre / self.deviation / power)

    def change(self, outcome: Floats, shift: Floats, power: Floats) -> Floats:
        """What a shift on this scale, of shape (draws, units, periods), adds to the outcome."""
        change = shift * (self.deviation * self.size[:, None])
        is_bent = power < 1
        if is_bent.any():
            power = power[is_bent, None, None]
            start = np.broadcast_to(outcome, shift.shape)[is_bent] if outcome.ndim > 2 else outcome
            with np.errstate(divide="ignore"):  # An outcome falls no lower than zero.
                logarithm = np.log(np.maximum(start / self.size[:, None] / self.centre, np.finfo(float).tiny))
                growth = shift[is_bent] * (power * self.deviation / self.centre) * np.exp(-power * logarithm)
                change[is_bent] = start * np.expm1(np.log1p(np.maximum(growth, -1)) / power)
        return change

    def outcome(self, standardised: Floats, power: Floats) -> Floats:
        """The inverse of `standardised`."""
        centre = self.centre * self.size[:, None]
        return centre + self.change(centre, standardised, power)
