"""Gibbs steps among a fixed set of candidate columns, which need only their inner products (Neal 2011).

Each curve has as many candidate shapes, and the outcome has some candidate scales. Working out their products
is dear, and a step among them is cheap, so one set serves several rounds. A round draws each curve's shape
and coefficient together; then all coefficients together, which channels that move together need; then the
pool; and then the outcome's scale.

The constants here only affect how fast the chains mix.
"""

import math
from dataclasses import dataclass

import numpy as np

from causal_dag.fitting.proposals import candidates, choose
from causal_dag.fitting.returns_prior import LOCATION_SD, Mixture, ReturnsPrior
from causal_dag.fitting.shape_prior import given_the_others
from causal_dag.numerics.arrays import Floats

_CANDIDATES = 32
_POOL_STEP = 0.7
_STAND_IN_WIDTH = 1.5


@dataclass(frozen=True, eq=False)
class Candidates:
    """Normal scores of shape (chains, blocks, count, dimensions), of which the first is the current one."""

    scores: Floats
    log_weights: Floats  # Minus the log density of the distribution that they were drawn from.


class Ensemble:
    """``gram`` has the shape (chains, columns, columns): each curve's candidates, and then the outcome's."""

    def __init__(
        self,
        gram: Floats,
        shapes: Candidates,
        scales: Candidates,
        prior: ReturnsPrior,
        coefficients: Floats,
        pool: Floats,
    ) -> None:
        chains, curves, count, _ = shapes.scores.shape
        self._gram = gram
        self._scores = shapes.scores
        self._prior = prior
        self._each = np.arange(chains)
        self._starts = count * np.arange(curves + 1)
        self._slope, self._variance = given_the_others(curves)
        squares = np.maximum(gram.diagonal(axis1=1, axis2=2), 0)
        self._squares = squares[:, : curves * count].reshape(chains, curves, count)
        self._shape_weights = (
            shapes.log_weights - np.vecdot(shapes.scores, shapes.scores) / self._variance / 2
        )
        self._scale_weights = (scales.log_weights - scales.scores[..., 0] ** 2 / 2)[:, 0]
        self._scale_weights -= squares[:, curves * count :] / 2
        self.chosen = np.zeros((chains, curves + 1), np.int64)  # The outcome's is last.
        self.coefficients = coefficients.copy()
        self.pool = pool

    def combination(self) -> Floats:
        """Each column's weight in the outcome less the curves."""
        weights = np.zeros(self._gram.shape[:2])
        chosen = self._starts + self.chosen
        weights[self._each[:, None], chosen[:, :-1]] = -self.coefficients
        weights[self._each, chosen[:, -1]] = 1
        return weights

    def play_round(self, rng: np.random.Generator) -> None:
        prior = self._prior.given(self.pool)
        self._update_curves(prior, rng)
        chosen = self._starts + self.chosen
        rows = self._gram[self._each[:, None], chosen[:, :-1]]
        if self.coefficients.shape[1] > 1:
            gram = np.take_along_axis(rows, chosen[:, None], axis=2)
            self._update_coefficients(gram, prior, rng)
            if self._prior.is_pooled.any():
                self._update_location(gram, rng)
                self._update_pool(rng)
        of_scales = np.vecmat(self.coefficients, rows[..., self._starts[-1] :])
        self.chosen[:, -1] = choose(self._scale_weights + of_scales, rng)

    def _update_curves(self, prior: Mixture, rng: np.random.Generator) -> None:
        """Each candidate gets a coefficient from its likelihood times a normal stand-in for the prior.

        Its weight then corrects for the stand-in.
        """
        each = self._each
        centre, spread = (part[..., None] for part in prior.stand_in())
        guide = 1 / (_STAND_IN_WIDTH * spread) ** 2
        precision = self._squares + guide
        errors = rng.standard_normal(precision.shape) / np.sqrt(precision)
        gumbels = -np.log(rng.standard_exponential(precision.shape))
        settled = self._shape_weights - np.log(precision) / 2 + gumbels
        pull = centre * guide
        products = np.vecmat(self.combination(), self._gram)
        scores = self._scores[each[:, None], np.arange(precision.shape[1]), self.chosen[:, :-1]]
        total = scores.sum(axis=1)
        for curve, start in enumerate(self._starts[:-1].tolist()):
            chosen = self.chosen[:, curve]
            current = self.coefficients[:, curve]
            products += current[:, None] * self._gram[each, start + chosen]
            total -= scores[:, curve]
            shift = products[:, start : start + precision.shape[2]] + pull[:, curve]
            mean = shift / precision[:, curve]
            drawn = mean + errors[:, curve]
            drawn[each, chosen] = current
            log_weights = (mean * shift + (drawn - centre[:, curve]) ** 2 * guide[:, curve]) / 2
            log_weights += settled[:, curve] + prior[:, None, curve].log_density(drawn)
            log_weights += np.matvec(self._scores[:, curve], total * (self._slope / self._variance))
            chosen[:] = log_weights.argmax(axis=1)
            current[:] = drawn[each, chosen]
            products -= current[:, None] * self._gram[each, start + chosen]
            total += self._scores[each, curve, chosen]

    def _update_coefficients(self, gram: Floats, prior: Mixture, rng: np.random.Generator) -> None:
        """``gram`` holds the products of the chosen curves with themselves and, last, with the outcome."""
        curves = gram.shape[1]
        centre, spread = prior.stand_in()
        root = np.linalg.cholesky(gram[..., :-1] + np.eye(curves) / spread[:, None] ** 2)
        inverse = np.linalg.inv(root)
        mean = np.vecmat(np.matvec(inverse, gram[..., -1] + centre / spread**2), inverse)
        points = candidates(
            np.vecmat(self.coefficients - mean, root), _CANDIDATES, 2 / math.sqrt(curves), rng
        )
        drawn = mean[:, None] + points @ inverse
        log_weights = (
            prior[:, None, :].log_density(drawn) + ((drawn - centre[:, None]) / spread[:, None]) ** 2 / 2
        )
        self.coefficients = drawn[self._each, choose(log_weights.sum(axis=-1), rng)]

    def _update_location(self, gram: Floats, rng: np.random.Generator) -> None:
        """Scale the pooled coefficients with their location, which leaves their prior as it is.

        Where the table says little, each holds the other in place, and only a move of both gets far.
        """
        points = candidates(self.pool[:, :1], _CANDIDATES, _POOL_STEP, rng)
        shift = LOCATION_SD * (points - points[:, :1])
        drawn = self.coefficients[:, None] * np.exp(shift * self._prior.is_pooled)
        misfit = drawn @ gram[..., :-1] / 2 - gram[:, None, :, -1]
        chosen = self._each, choose(-np.vecdot(drawn, misfit), rng)
        self.coefficients = drawn[chosen]
        self.pool = np.concatenate([points[chosen], self.pool[:, 1:]], axis=1)

    def _update_pool(self, rng: np.random.Generator) -> None:
        points = candidates(self.pool, _CANDIDATES, _POOL_STEP, rng)
        log_weights = self._prior.given(points).log_density(self.coefficients[:, None]).sum(axis=-1)
        self.pool = points[self._each, choose(log_weights, rng)]
