"""How a panel's units differ: in their baselines, and in what each channel returns (Sun et al. 2017).

    a unit's coefficient of a baseline column = the shared one + N(0, sd^2)
    a unit's coefficient of a curve           = the shared one * (1 + N(0, sd^2))

Each column and each curve has its own sd, with a half-t prior on 3 degrees of freedom (Gelman 2006). The
level's sd is kept so large that the levels are fixed effects. Pooling them would leave in the bias from
whatever is constant in a unit and drives its spend.
"""

from collections.abc import Callable

import numpy as np

from causal_dag.fitting.autoregression import Whitener
from causal_dag.fitting.proposals import choose
from causal_dag.numerics.arrays import Floats

SDS = np.geomspace(0.003, 300, 120)
# The priors' scales are judgements. The outcome has a standard deviation of one.
LEVEL_SCALE = 20.0
SLOPE_SCALE = 0.2
RETURN_SCALE = 0.3


def sd_log_prior(scale: Floats) -> Floats:
    """Over `SDS`, which are evenly spaced in their logarithm. The first scale is the level's."""
    log_prior: Floats = np.log(SDS) - 2 * np.log1p((SDS / scale[:, None]) ** 2 / 3)
    log_prior[0, scale[0] > SDS] = -np.inf
    return log_prior


class UnitEffects:
    """Each unit's departures, in each chain. ``columns`` are a baseline's `by_unit`."""

    def __init__(self, columns: Floats, curves: int, chains: int) -> None:
        self._columns = columns
        units, width, _ = columns.shape
        scales = np.array([LEVEL_SCALE, *[SLOPE_SCALE] * (width - 1), *[RETURN_SCALE] * curves])
        self._log_prior = sd_log_prior(scales)
        self._sd = np.tile(scales, (chains, 1))
        self.departures = np.zeros((chains, units, width))
        self.multipliers = np.ones((chains, curves, units))

    @property
    def sds(self) -> Floats:
        """Of the baseline's departures."""
        return self._sd[:, : self._columns.shape[1]]

    def update(
        self,
        rest: Floats,
        effects: Floats,
        noise: Whitener,
        rng: np.random.Generator,
        extra: tuple[Floats, Floats] | None = None,
    ) -> Floats:
        """Draw the departures, and return the residuals.

        ``rest`` is the outcome less all that units share, and ``effects`` are the curves times their shared
        coefficients, of shape (chains, curves, units, periods). ``extra`` rows of unit variance have their
        residuals, of shape (chains, rows), and their entries for each unit's columns and curves.
        """
        units, width, _ = self._columns.shape
        if units == 1:
            return rest
        residuals = np.empty_like(rest)
        drawn = np.empty((len(rest), units, self._sd.shape[1]))
        for chain, sd in enumerate(self._sd):
            columns = np.concatenate([self._columns, effects[chain].swapaxes(0, 1)], axis=1)
            whitened = noise[chain, :, None](columns)
            gram = whitened @ whitened.mT + np.diag(1 / sd**2)
            # With the data and the prior's mean perturbed, one solve draws (Papandreou and Yuille 2010).
            target = noise[chain](rest[chain]) + rng.standard_normal(rest.shape[1:])
            shift = np.matvec(whitened, target) + rng.standard_normal(drawn.shape[1:]) / sd
            drawn[chain] = np.linalg.solve(gram, shift[..., None])[..., 0]
            if extra is not None:
                now = np.hstack([self.departures[chain], self.multipliers[chain].T - 1])
                misfit, entries = (each[chain] for each in extra)
                misfit = misfit - np.tensordot(entries, drawn[chain] - now)
                drawn[chain] += _matheron_update(misfit, entries, gram, rng)
            residuals[chain] = rest[chain] - np.vecmat(drawn[chain], columns)
        squares = (drawn**2).sum(axis=1)[..., None]
        self._sd = SDS[choose(self._log_prior - units * np.log(SDS) - squares / SDS**2 / 2, rng)]
        self.departures = drawn[..., :width]
        self.multipliers = 1 + drawn[..., width:].mT
        return residuals

    def recentred(
        self, coefficients: Floats, log_prior: Callable[[Floats], Floats], rng: np.random.Generator
    ) -> Floats:
        """A Metropolis move of the shared coefficients that leaves every unit's own as it is.

        Where the data settle each unit's coefficient, no other move can shift the shared one (Yu and Meng
        2011).
        """
        units = self.multipliers.shape[2]
        if units == 1:
            return coefficients
        sd = self._sd[:, self._columns.shape[1] :]
        log_factor = rng.standard_normal(sd.shape) * np.minimum(2 * sd / np.sqrt(units), 1)
        factor = np.exp(log_factor)
        moved = self.multipliers / factor[..., None]
        extra_squares = ((moved - 1) ** 2 - (self.multipliers - 1) ** 2).sum(axis=2)
        gain = log_prior(coefficients * factor) - log_prior(coefficients) - extra_squares / sd**2 / 2
        is_accepted = -rng.standard_exponential(sd.shape) < gain + (1 - units) * log_factor
        self.multipliers = np.where(is_accepted[..., None], moved, self.multipliers)
        return np.where(is_accepted, coefficients * factor, coefficients)


def _matheron_update(misfit: Floats, entries: Floats, precision: Floats, rng: np.random.Generator) -> Floats:
    """What turns a normal draw into one given further rows, by Matheron's rule."""
    gains = np.linalg.solve(precision, entries[..., None])[..., 0]
    covariance = np.einsum("kgc,lgc->kl", entries, gains) + np.eye(len(misfit))
    return np.tensordot(np.linalg.solve(covariance, misfit + rng.standard_normal(len(misfit))), gains, 1)
