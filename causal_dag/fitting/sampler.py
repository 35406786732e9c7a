"""Draws from one equation's posterior, by a partially collapsed Gibbs sampler (van Dyk and Park 2008).

Each sweep, in all chains at once:

1. With the baseline integrated out, draw each curve's shape and coefficient together, from many candidates.
2. Likewise draw all coefficients together, which channels that move together need, and then scale them.
3. Draw the baseline, and each unit's departures from it.
4. Draw the noise's parameters and the priors' own.

Channels' shapes are alike to a degree: their normal scores have the correlation `SHAPE_CORRELATION`, which
leaves each one's own prior as it is. The candidates come from a normal distribution that is fitted during the
warm-up.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from causal_dag.fitting.baseline import Horseshoe
from causal_dag.fitting.equation import Equation
from causal_dag.fitting.marginal import Marginal
from causal_dag.fitting.noise import Noise
from causal_dag.fitting.proposals import candidates, choose
from causal_dag.fitting.response import SCORES
from causal_dag.fitting.returns_prior import LOCATION_SD
from causal_dag.fitting.unit_effects import UnitEffects
from causal_dag.numerics.arrays import Floats, Mask

SHAPE_CORRELATION = 0.4  # A judgement, which benchmarks/mmm_recovery.py checks.
# The rest only affect how fast the chains mix.
_SMALL_TABLE = 300  # In cells. A larger one gets fewer candidates.
_MOST_CANDIDATES = 32
_FEWEST_CANDIDATES = 6
_JOINT_CANDIDATES = 64
_LOCATION_STEP = 0.7
_WANTED_MOVES = 0.7  # The share of sweeps in which a shape should change.
_LONGEST_STEP = 2.0  # Typically. Such steps are mostly cut to one.
_LEAST_VARIANCE = 0.2  # Of a proposal, in a small table. It falls as the table grows.
_PROPOSAL_SPREAD = 1.5


@dataclass(frozen=True)
class Posterior:
    """Each array starts with the axes (draws, chains)."""

    scores: Floats  # (..., curves, SCORES)
    coefficients: Floats  # (..., curves)
    pool: Floats  # (..., 2)
    effects: Floats  # (..., curves, units): on the outcome, per unit of the curve's response.
    slopes: Floats  # (..., mediators, units): on the outcome, per unit of the mediator.
    rho: Floats


def sample(
    equation: Equation,
    chains: int,
    warm_up: int,
    draws: int,
    rng: np.random.Generator,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Posterior:
    """``draws`` is the number kept from each chain."""
    state = _Chains(equation, chains, rng)
    history: list[Floats] = []
    kept = []
    for sweep in progress(range(warm_up + draws)):
        state.sweep()
        if sweep >= warm_up:
            kept.append(state.draw())
            continue
        if history:
            state.tune_steps(has_moved=(state.scores != history[-1]).any(axis=-1))
        history.append(state.scores.copy())
        if sweep + 1 in (warm_up // 2, warm_up * 5 // 6):
            state.fit_proposals(np.concatenate(history[len(history) // 2 :]))
    return Posterior(*map(np.array, zip(*kept, strict=True)))


class _Chains:
    def __init__(self, equation: Equation, chains: int, rng: np.random.Generator) -> None:
        self._equation = equation
        self._rng = rng
        self._each = np.arange(chains)
        curves = len(equation.responses)
        shape = equation.observed.shape
        self._outcome = np.broadcast_to(equation.outcome, (chains, *shape))
        self._noise = Noise(equation.observed, chains)
        self._horseshoe = Horseshoe(equation.baseline, chains)
        self._units = UnitEffects(equation.baseline.by_unit, curves, chains)
        self._pool = np.zeros((chains, 2))
        self._common_shape = np.zeros((chains, SCORES))
        self._baseline = np.zeros((chains, len(equation.baseline.group)))
        self.scores = rng.standard_normal((chains, curves, SCORES))
        self._coefficients = np.exp(equation.prior.location + rng.standard_normal((chains, curves)) / 2)
        self._columns = np.empty((chains, curves, *shape))
        self._effects = np.empty((chains, curves))
        for curve in range(curves):
            self._columns[:, curve], self._effects[:, curve] = equation.curve(curve, self.scores[:, curve])

        self._smallness = min(_SMALL_TABLE / math.prod(shape), 1)
        self._candidates = max(int(_MOST_CANDIDATES * math.sqrt(self._smallness)), _FEWEST_CANDIDATES)
        self._steps = np.ones((chains, curves))
        self._proposal_mean = np.zeros((curves, SCORES))
        self._proposal_root = np.tile(np.eye(SCORES), (curves, 1, 1))
        self._proposal_whitener: Floats = self._proposal_root

    def sweep(self) -> None:
        equation = self._equation
        rng = self._rng
        precision = self._noise.precision()
        marginal = Marginal(equation.baseline, precision, self._horseshoe.variances(), self._units.variances)
        rest = self._outcome - self._media()
        for curve in range(len(equation.responses)):
            rest = self._update_curve(curve, rest, marginal)
        if len(equation.responses) > 1:
            columns = self._columns * self._units.multipliers[..., None]
            gram = marginal.gram(np.concatenate([columns, self._outcome[:, None]], axis=1))
            self._update_coefficients(gram)
            self._update_location(gram)

        self._baseline = marginal.draw_coefficients(self._outcome - self._media(), rng)
        shared = self._columns * self._coefficients[..., None, None]
        rest = self._outcome - equation.baseline.values(self._baseline) - shared.sum(axis=1)
        residuals = self._units.update(rest, shared, precision, rng)
        self._coefficients = self._units.recentred(
            self._coefficients, lambda moved: equation.prior.log_density(moved, self._pool), rng
        )

        self._noise.update(residuals, rng)
        self._horseshoe.update(self._baseline, rng)
        self._pool = equation.prior.next_pool(self._pool, self._coefficients, rng)
        self._update_common_shape()

    def draw(self) -> tuple[Floats, ...]:
        """The fields of a `Posterior`."""
        equation = self._equation
        baseline = equation.baseline
        count = len(equation.mediator_scales)
        slopes = self._baseline[:, len(baseline.shared) :, None][:, :count]
        if len(baseline.by_unit):
            slopes = (
                slopes + self._units.slopes[:, len(baseline.by_unit) - len(baseline.controls) :][:, :count]
            )
        return (
            self.scores.copy(),
            self._coefficients.copy(),
            self._pool,
            (self._coefficients * self._effects)[..., None] * self._units.multipliers,
            slopes * equation.deviation * equation.size / equation.mediator_scales,
            self._noise.rho[:, 0, 0],
        )

    def tune_steps(self, has_moved: Mask) -> None:
        self._steps = np.minimum(self._steps * np.exp((has_moved - _WANTED_MOVES) / 3), _LONGEST_STEP)

    def fit_proposals(self, scores: Floats) -> None:
        """To scores of shape (draws, curves, SCORES), with room to spare."""
        self._proposal_mean = scores.mean(axis=0)
        centred = (scores - self._proposal_mean).swapaxes(0, 1)
        covariance = _PROPOSAL_SPREAD * centred.mT @ centred / len(scores)
        least = _LEAST_VARIANCE * self._smallness**2
        self._proposal_root = np.linalg.cholesky(covariance + np.eye(SCORES) * (0.3 * covariance + least))
        self._proposal_whitener = np.asarray(np.linalg.inv(self._proposal_root), float)

    def _media(self) -> Floats:
        by_unit = self._coefficients[..., None] * self._units.multipliers
        return np.asarray(np.einsum("kcg,kcgt->kgt", by_unit, self._columns))

    def _update_curve(self, curve: int, rest: Floats, marginal: Marginal) -> Floats:
        """``rest`` is the outcome less all curves. Returns the same for the new state.

        Each candidate shape gets a coefficient from its likelihood times a normal stand-in for the prior, and
        its weight corrects for the stand-in.
        """
        rng = self._rng
        prior = self._equation.prior
        multipliers = self._units.multipliers[:, curve, :, None]
        rest = rest + self._coefficients[:, curve, None, None] * multipliers * self._columns[:, curve]
        current = (self.scores[:, curve] - self._proposal_mean[curve]) @ self._proposal_whitener[curve].T
        points = candidates(current, self._candidates, self._steps[:, curve], rng)
        scores = self._proposal_mean[curve] + points @ self._proposal_root[curve].T
        columns, effects = self._equation.curve(curve, scores.reshape(-1, SCORES))
        columns = columns.reshape(*scores.shape[:2], *rest.shape[1:])
        squares, products = marginal.products(
            np.concatenate([columns * multipliers[:, None], rest[:, None]], 1)
        )

        centre, spread = (each[:, curve, None] for each in self._stand_in(_PROPOSAL_SPREAD))
        precision = np.maximum(squares[:, :-1], 0) + 1 / spread**2
        mean = (products[:, :-1] + centre / spread**2) / precision
        coefficients = mean + rng.standard_normal(mean.shape) / np.sqrt(precision)
        coefficients[:, 0] = self._coefficients[:, curve]
        log_prior = prior.log_density(coefficients[..., None], self._pool[:, None], slice(curve, curve + 1))
        own = scores - math.sqrt(SHAPE_CORRELATION) * self._common_shape[:, None]
        log_weights = (
            (mean**2 * precision - np.log(precision)) / 2
            + log_prior[..., 0]
            + ((coefficients - centre) / spread) ** 2 / 2
            + (np.vecdot(points, points) - np.vecdot(own, own) / (1 - SHAPE_CORRELATION)) / 2
        )

        chosen = self._each, choose(log_weights, rng)
        self.scores[:, curve] = scores[chosen]
        self._coefficients[:, curve] = coefficients[chosen]
        self._columns[:, curve] = columns[chosen]
        self._effects[:, curve] = effects.reshape(mean.shape)[chosen]
        return np.asarray(rest - coefficients[chosen][:, None, None] * multipliers * columns[chosen])

    def _update_coefficients(self, gram: Floats) -> None:
        """``gram`` holds the products of the curves' columns and, last, the outcome."""
        curves = self._coefficients.shape[1]
        centre, spread = self._stand_in(1.0)
        root = np.linalg.cholesky(gram[:, :-1, :-1] + np.eye(curves) / spread[:, None] ** 2)
        inverse = np.linalg.inv(root)
        mean = np.vecmat(np.matvec(inverse, gram[:, :-1, -1] + centre / spread**2), inverse)
        step = 1.5 / math.sqrt(curves)
        points = candidates(np.vecmat(self._coefficients - mean, root), _JOINT_CANDIDATES, step, self._rng)
        coefficients = mean[:, None] + points @ inverse
        log_prior = self._equation.prior.log_density(coefficients, self._pool[:, None])
        log_weights = log_prior + ((coefficients - centre[:, None]) / spread[:, None]) ** 2 / 2
        self._coefficients = coefficients[self._each, choose(log_weights.sum(axis=-1), self._rng)]

    def _update_location(self, gram: Floats) -> None:
        """Scale the pooled coefficients with their location, which leaves their prior as it is.

        Where the table says little, each holds the other in place, and only a move of both gets far.
        """
        points = candidates(self._pool[:, :1], _JOINT_CANDIDATES, _LOCATION_STEP, self._rng)
        shift = LOCATION_SD * (points - points[:, :1])
        coefficients = self._coefficients[:, None] * np.exp(shift * self._equation.prior.is_pooled)
        misfit = coefficients @ gram[:, :-1, :-1] / 2 - gram[:, None, :-1, -1]
        chosen = self._each, choose(-np.vecdot(coefficients, misfit), self._rng)
        self._coefficients = coefficients[chosen]
        self._pool = np.concatenate([points[chosen], self._pool[:, 1:]], axis=1)

    def _stand_in(self, width: float) -> tuple[Floats, Floats]:
        """The centre and spread of a normal distribution that covers each coefficient's prior."""
        prior = self._equation.prior
        location, spread = prior.parameters(self._pool)
        centre = np.exp(location)
        return centre, width * centre * np.where(prior.is_declared, np.expm1(spread), 1)

    def _update_common_shape(self) -> None:
        loading = math.sqrt(SHAPE_CORRELATION) / (1 - SHAPE_CORRELATION)
        precision = 1 + self.scores.shape[1] * SHAPE_CORRELATION / (1 - SHAPE_CORRELATION)
        noise = self._rng.standard_normal(self._common_shape.shape)
        self._common_shape = loading * self.scores.sum(axis=1) / precision + noise / math.sqrt(precision)
