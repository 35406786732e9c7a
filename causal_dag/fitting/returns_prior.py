"""The prior on the size of each curve's effect, which has no units.

A coefficient of 1 is the effect that a curve would have if all media made `USUAL_SHARE` of the outcome, and
every channel had the same return. With w = exp(location), a coefficient is

    LogNormal(location, spread)     most likely
    N(0, (0.1 w)^2)                 with the chance `CHANCE_OF_NONE`: the channel does next to nothing
    -LogNormal(location, 1)         with the chance `CHANCE_OF_HARM`

Channels are partly pooled (Wang et al. 2017): they share a normal location and a log-normal spread. A
curve that is not pooled has its own. One with a declared prior is only log-normal, and one that is no medium,
such as a price that carries over, is only normal.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from causal_dag.fitting.horseshoe import WIDE_VARIANCE
from causal_dag.numerics.arrays import Floats, Mask

# Judgements, which benchmarks/mmm_worlds.py checks. With the location's prior, media make 5% to 80% of the
# outcome.
USUAL_SHARE = 0.2
CHANCE_OF_NONE = 0.07
CHANCE_OF_HARM = 0.02
NEXT_TO_NOTHING = 0.1
LOCATION_SD = 0.7
USUAL_SPREAD = 0.55
LOG_SPREAD_SD = 0.7
_TINY = 1e-300


@dataclass(frozen=True)
class OwnPrior:
    """One curve's mixture, where it is not pooled."""

    location: float = 0.0
    spread: float = math.hypot(LOCATION_SD, USUAL_SPREAD)
    chance_of_none: float = CHANCE_OF_NONE
    chance_of_harm: float = CHANCE_OF_HARM


def normal_prior(sd: float) -> OwnPrior:
    return OwnPrior(math.log(sd / NEXT_TO_NOTHING), 1.0, 1.0, 0.0)


BYPASS = OwnPrior(chance_of_none=0.5, chance_of_harm=0.1)  # A judgement: the graph says that it is zero.
WIDE_NORMAL = normal_prior(math.sqrt(WIDE_VARIANCE))


@dataclass(frozen=True, eq=False)
class Mixture:
    """The curves' priors, given the pool. Curves are the last axis of each array."""

    location: Floats
    spread: Floats
    chance_of_none: Floats
    chance_of_harm: Floats

    def __getitem__(self, index: Any) -> "Mixture":
        """``index`` ends in the curves."""
        return Mixture(
            self.location[index],
            self.spread[index],
            self.chance_of_none[index[-1]],
            self.chance_of_harm[index[-1]],
        )

    def log_density(self, coefficients: Floats) -> Floats:
        """Of each coefficient, up to a constant."""
        size = np.abs(coefficients) + _TINY
        helps = coefficients > 0
        spread = np.where(helps, self.spread, 1.0)
        chance = np.where(helps, 1 - self.chance_of_none - self.chance_of_harm, self.chance_of_harm)
        far = chance * np.exp(-0.5 * ((np.log(size) - self.location) / spread) ** 2) / (spread * size)
        small = NEXT_TO_NOTHING * np.exp(self.location)
        near = np.exp(-0.5 * (size / small) ** 2) * (self.chance_of_none / small)
        return np.asarray(np.log(far + near + _TINY))

    def distribution(self, coefficients: Floats) -> Floats:
        """The chance of a smaller coefficient."""
        distance = np.log(np.abs(coefficients) + _TINY) - self.location
        of_help = 1 - self.chance_of_none - self.chance_of_harm
        above_harm = self.chance_of_harm + of_help * ndtr(distance / self.spread)
        far = np.where(coefficients > 0, above_harm, self.chance_of_harm * ndtr(-distance))
        return far + self.chance_of_none * ndtr(coefficients / (NEXT_TO_NOTHING * np.exp(self.location)))

    def stand_in(self) -> tuple[Floats, Floats]:
        """The centre and spread of a normal distribution that covers each prior. It only guides proposals."""
        typical = np.exp(self.location)
        of_help = 1 - self.chance_of_none - self.chance_of_harm
        spread = of_help * np.expm1(self.spread) + NEXT_TO_NOTHING * self.chance_of_none
        return of_help * typical, typical * np.hypot(spread, 0.7 * (self.chance_of_harm > 0))


@dataclass(frozen=True, eq=False)
class ReturnsPrior:
    """A ``pool`` is the normal scores of the shared location and spread."""

    is_pooled: Mask
    own: Mixture

    @classmethod
    def of(cls, priors: Sequence[OwnPrior], is_pooled: Sequence[bool]) -> "ReturnsPrior":
        pooled = np.array(is_pooled, bool) & (sum(is_pooled) > 1)
        return cls(pooled, Mixture(*np.array([astuple(each) for each in priors]).reshape(-1, 4).T))

    @property
    def is_declared(self) -> Mask:
        """Only a declared prior leaves no chance of doing nothing."""
        return np.asarray(self.own.chance_of_none == 0)

    def given(self, pool: Floats) -> Mixture:
        """For a pool of shape (..., 2)."""
        own = self.own
        location = np.where(self.is_pooled, LOCATION_SD * pool[..., :1], own.location)
        spread = np.where(self.is_pooled, USUAL_SPREAD * np.exp(LOG_SPREAD_SD * pool[..., 1:]), own.spread)
        return Mixture(location, spread, own.chance_of_none, own.chance_of_harm)

    def share_from_data(self, coefficients: Floats, pool: Floats) -> Floats:
        """For each curve, the posterior contraction, from 0 where the table adds nothing to 1.

        Each draw becomes its quantile under the prior, given the other channels' coefficients. Those
        quantiles are uniform if the table says nothing of this curve, so the contraction is 1 - 12 times
        their variance.
        """
        prior = self.given(pool)
        logarithms = np.log(np.abs(coefficients) + _TINY)
        is_large = logarithms > prior.location + math.log(2 * NEXT_TO_NOTHING)
        informs = self.is_pooled & is_large & (coefficients > 0)
        others = informs.sum(axis=-1, keepdims=True) - informs
        total = (informs * logarithms).sum(axis=-1, keepdims=True) - informs * logarithms
        variance = 1 / (1 / LOCATION_SD**2 + others / prior.spread**2)
        predictive = Mixture(
            np.where(self.is_pooled, variance * total / prior.spread**2, prior.location),
            np.where(self.is_pooled, np.sqrt(variance + prior.spread**2), prior.spread),
            prior.chance_of_none,
            prior.chance_of_harm,
        )
        return contraction(predictive.distribution(coefficients))


def contraction(quantiles: Floats) -> Floats:
    """From draws' quantiles under their prior, on the first axis."""
    return np.asarray(np.clip(1 - 12 * quantiles.var(axis=0), 0, 1))
