"""The prior on the size of each curve's effect, which has no units.

A coefficient of 1 is the effect that a curve would have if all media made `USUAL_SHARE` of the outcome, and
every channel had the same return. With w = exp(location), a coefficient is

    LogNormal(location, spread)     most likely
    N(0, (0.1 w)^2)                 with the chance `CHANCE_OF_NONE`: the channel does next to nothing
    -LogNormal(location, 1)         with the chance `CHANCE_OF_HARM`

Channels are partly pooled (Wang et al. 2017): they share a location ~ N(0, 1) and a spread ~ LogNormal(log
0.5, 0.5). A curve that is not pooled has its own, and one with a declared prior is only log-normal.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from causal_dag.fitting.proposals import candidates, choose
from causal_dag.numerics.arrays import Floats, Mask

# Judgements, which benchmarks/mmm_recovery.py checks. With the location's prior, media make 2% to 100% of the
# outcome.
USUAL_SHARE = 0.15
CHANCE_OF_NONE = 0.07
CHANCE_OF_HARM = 0.03
NEXT_TO_NOTHING = 0.1
LOCATION_SD = 1.0
USUAL_SPREAD = 0.5
LOG_SPREAD_SD = 0.5
UNPOOLED_SPREAD = math.hypot(LOCATION_SD, USUAL_SPREAD)
_CANDIDATES = 32
_STEP = 0.6
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class ReturnsPrior:
    """Each array has an entry for each curve. A ``pool`` is the shared parameters' two normal scores."""

    is_pooled: Mask
    is_declared: Mask
    location: Floats  # Of a curve that is not pooled, as is the spread.
    spread: Floats

    def parameters(self, pool: Floats) -> tuple[Floats, Floats]:
        """From a pool of shape (..., 2), each curve's location and spread, of shape (..., curves)."""
        location = np.where(self.is_pooled, LOCATION_SD * pool[..., :1], self.location)
        spread = np.where(self.is_pooled, USUAL_SPREAD * np.exp(LOG_SPREAD_SD * pool[..., 1:]), self.spread)
        return location, spread

    def log_density(self, coefficients: Floats, pool: Floats, curves: slice = slice(None)) -> Floats:
        """Of each coefficient, up to a constant. The last axis holds the ``curves``."""
        location, spread = (each[..., curves] for each in self.parameters(pool))
        is_open = ~self.is_declared[curves]
        size = np.abs(coefficients) + _TINY
        distance = np.log(size) - location
        helps = (1 - is_open * (CHANCE_OF_NONE + CHANCE_OF_HARM)) * np.exp(-((distance / spread) ** 2) / 2)
        harms = is_open * CHANCE_OF_HARM * np.exp(-(distance**2) / 2)
        small = NEXT_TO_NOTHING * np.exp(location)
        none = is_open * CHANCE_OF_NONE * np.exp(-((coefficients / small) ** 2) / 2) / small
        density = np.where(coefficients > 0, helps / spread, harms) / size + none
        return np.asarray(np.log(density + _TINY))

    def next_pool(self, pool: Floats, coefficients: Floats, rng: np.random.Generator) -> Floats:
        points = candidates(pool, _CANDIDATES, _STEP, rng)
        chosen = choose(self.log_density(coefficients[:, None], points).sum(axis=-1), rng)
        return np.asarray(points[np.arange(len(pool)), chosen])

    def share_from_data(self, coefficients: Floats, pool: Floats) -> Floats:
        """For each curve, the posterior contraction, from 0 where the table adds nothing to 1.

        Each draw becomes its quantile under the prior, given the other channels' coefficients. Those
        quantiles are uniform if the table says nothing of this curve, so the contraction is 1 - 12 times
        their variance.
        """
        location, spread = self.parameters(pool)
        logarithms = np.log(np.abs(coefficients) + _TINY)
        informs = (
            self.is_pooled & (logarithms > location + math.log(2 * NEXT_TO_NOTHING)) & (coefficients > 0)
        )
        others = informs.sum(axis=-1, keepdims=True) - informs
        total = (informs * logarithms).sum(axis=-1, keepdims=True) - informs * logarithms
        variance = 1 / (1 / LOCATION_SD**2 + others / spread**2)
        location = np.where(self.is_pooled, variance * total / spread**2, location)
        spread = np.where(self.is_pooled, np.sqrt(variance + spread**2), spread)
        harm = CHANCE_OF_HARM * ~self.is_declared
        none = CHANCE_OF_NONE * ~self.is_declared
        above_harm = harm + (1 - harm - none) * ndtr((logarithms - location) / spread)
        quantiles = np.where(coefficients > 0, above_harm, harm * ndtr(location - logarithms))
        quantiles += none * ndtr(coefficients / (NEXT_TO_NOTHING * np.exp(location)))
        return np.asarray(np.clip(1 - 12 * quantiles.var(axis=0), 0, 1))
