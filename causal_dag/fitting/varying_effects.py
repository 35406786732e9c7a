"""How a curve's effect varies over time: it may grow or wear off, and follow the season.

    effect in a period = effect * (1 + sum over k of slope[k] * (modifier[k, period] - centre[k]))

The modifiers are a line and a yearly sine and cosine, each with a standard deviation of one. A curve's centre
is their mean over its exposure, so its coefficient is still about its average return. Were the effect held
constant, the periods in which spend swings most would stand for all, and a seasonal return would pass for a
convex curve. Each slope has a Student-t prior, drawn as a scale mixture of normals.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.fitting.autoregression import Whitener
from causal_dag.fitting.baseline import WIDE, Baseline
from causal_dag.fitting.form import Modifiers
from causal_dag.fitting.horseshoe import wide_precisions
from causal_dag.numerics.arrays import Floats, Mask, reciprocal

# Judgements, which benchmarks/mmm_worlds.py checks. A slope is 95% likely to be under 0.25.
SLOPE_SCALE = 0.08
SLOPE_DF = 3


@dataclass(frozen=True, eq=False)
class Variation:
    """What one equation's slopes multiply."""

    columns: Floats  # (modifiers, periods)
    centres: Floats  # (curves, modifiers)

    @classmethod
    def of(cls, modifiers: Modifiers, exposures: Sequence[Floats], observed: Mask) -> "Variation":
        """Each exposure has the shape of ``observed``, which is (units, periods)."""
        periods = observed.shape[1]
        columns = modifiers.columns(periods)
        weights = np.reshape([(np.abs(each) * observed).sum(axis=0) for each in exposures], (-1, periods))
        totals = weights.sum(axis=1, keepdims=True)
        return cls(columns, weights @ columns.T * reciprocal(totals, totals > 0))

    def with_intercepts(self, slopes: Floats) -> Floats:
        """From slopes of shape (draws, curves, modifiers) to `Draws.variation`."""
        return np.concatenate([1 - np.vecdot(slopes, self.centres)[..., None], slopes], axis=-1)


class VaryingEffects:
    """The slopes in each chain."""

    def __init__(self, variation: Variation, baseline: Baseline, chains: int) -> None:
        self._centred = variation.columns - variation.centres[..., None]  # (curves, modifiers, periods)
        self.slopes = np.zeros((chains, *variation.centres.shape))
        self._precisions = np.full(self.slopes.shape, SLOPE_SCALE**-2)
        self._wide = np.flatnonzero(baseline.group[: len(baseline.shared)] == WIDE)
        self._wide_columns = baseline.shared[self._wide]
        self._wide_precisions = wide_precisions(baseline)[self._wide]

    def factors(self) -> Floats:
        """Of shape (chains, curves, 1, periods)."""
        return self._factors(self.slopes)

    def _factors(self, slopes: Floats) -> Floats:
        return np.asarray(1 + slopes[:, :, None] @ self._centred)

    def update(
        self,
        residuals: Floats,
        effects: Floats,
        baseline: Floats,
        noise: Whitener,
        rng: np.random.Generator,
        extra: tuple[Floats, Floats] | None = None,
        log_prior: Callable[[Floats], Floats] | None = None,
    ) -> tuple[Floats, Floats]:
        """Draw the slopes, and return the new residuals and the baseline's new coefficients.

        A steady channel's varying effect looks much like a trend or a season, so those move with the slopes.
        ``effects`` do not vary yet, and have the shape (chains, curves, units, periods). ``extra`` rows of
        unit variance have their residuals, of shape (chains, rows), and their entries for the slopes. With
        a further ``log_prior`` of the `factors`, the draw is a Metropolis proposal.
        """
        count = self.slopes[0].size
        if not count:
            return residuals, baseline
        old_residuals = residuals
        old_baseline = baseline
        residuals = residuals.copy()
        baseline = baseline.copy()
        slopes = self.slopes.reshape(len(residuals), count).copy()
        columns = np.empty((count + len(self._wide), *residuals.shape[1:]))
        columns[count:] = self._wide_columns[:, None]
        flat = columns.reshape(len(columns), -1)
        for chain, own in enumerate(effects):
            columns[:count] = (own[:, None] * self._centred[:, :, None]).reshape(count, *own.shape[1:])
            design = noise[chain](columns).reshape(flat.shape)
            misfit = noise[chain](residuals[chain]).ravel()
            if extra is not None:
                entries = np.zeros((len(flat), extra[0].shape[1]))
                entries[:count] = extra[1][chain].reshape(-1, count).T
                design = np.hstack([design, entries])
                misfit = np.append(misfit, extra[0][chain])
            now = np.append(slopes[chain], baseline[chain, self._wide])
            prior = np.append(self._precisions[chain], self._wide_precisions)
            root = np.linalg.cholesky(design @ design.T + np.diag(prior))
            scores = np.linalg.solve(root, design @ misfit - prior * now) + rng.standard_normal(len(now))
            step = np.linalg.solve(root.T, scores)
            slopes[chain] += step[:count]
            baseline[chain, self._wide] += step[count:]
            residuals[chain] -= (step @ flat).reshape(residuals.shape[1:])
        slopes = slopes.reshape(self.slopes.shape)
        if log_prior is not None:
            gain = log_prior(self._factors(slopes)) - log_prior(self.factors())
            stays = gain < -rng.standard_exponential(len(gain))
            slopes[stays] = self.slopes[stays]
            residuals[stays] = old_residuals[stays]
            baseline[stays] = old_baseline[stays]
        self.slopes = slopes
        squares = SLOPE_DF * SLOPE_SCALE**2 + self.slopes**2
        self._precisions = rng.chisquare(SLOPE_DF + 1, squares.shape) / squares
        return residuals, baseline
