"""The state of a partially collapsed Gibbs sampler (van Dyk and Park 2008), and its sweep.

Each sweep, in all chains at once:

1. Draw candidates for every curve's shape, and for the outcome's scale.
2. With the baseline integrated out, move the horseshoe's shared factors, and play an `Ensemble` of those.
3. Draw the baseline, and each unit's departures from it.
4. Draw how the effects vary over time.
5. Draw the noise's parameters and the horseshoe's own.

Any `Evidence` from outside the table joins steps 2 to 4 as further rows, and then draws its own parameters.

The constants here only affect how fast the chains mix.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from causal_dag.fitting.autoregression import Whitener
from causal_dag.fitting.ensemble import Candidates, Ensemble
from causal_dag.fitting.equation import Equation
from causal_dag.fitting.extra_rows import Evidence, ExtraRows, Tangent, padded
from causal_dag.fitting.form import Draws
from causal_dag.fitting.horseshoe import Horseshoe
from causal_dag.fitting.marginal import Marginal, Products
from causal_dag.fitting.noise import Noise
from causal_dag.fitting.outcome_scale import powers
from causal_dag.fitting.proposals import AdaptiveProposal
from causal_dag.fitting.response import Shapes
from causal_dag.fitting.shape_prior import SCORES
from causal_dag.fitting.unit_effects import UnitEffects
from causal_dag.fitting.varying_effects import VaryingEffects
from causal_dag.numerics.arrays import Floats, Integers

_SMALL_TABLE = 300  # In cells. A larger one gets fewer candidates.
_MOST_CANDIDATES = 24
_FEWEST_CANDIDATES = 8
_SCALE_CANDIDATES = 6
_ROUNDS = 4

Mapper = Callable[[Callable[[int], Any], Iterable[int]], Iterable[Any]]


class State(NamedTuple):
    """Each array starts with an axis of chains."""

    scale_score: Floats  # (chains, 1, 1)
    scores: Floats  # (chains, curves, SCORES)
    coefficients: Floats  # (chains, curves)
    pool: Floats  # (chains, 2)
    totals: Floats  # (chains, curves): each curve's effect over all units, on which convergence is judged.
    slopes: Floats  # (chains, curves, modifiers)
    effects: Floats  # The rest are as in `Draws`.
    baseline: Floats
    departures: Floats
    rho: Floats
    df: Floats
    innovation_scale: Floats
    partners: Integers  # As in `Evidence`.


class Chains:
    """``mapper`` is like `map`, and is given each chain's heavy work, which draws no random numbers."""

    def __init__(
        self,
        equation: Equation,
        chains: int,
        rng: np.random.Generator,
        mapper: Mapper = map,
        evidence: Evidence | None = None,
    ) -> None:
        self._equation = equation
        self._rng = rng
        self._mapper = mapper
        self._evidence = evidence
        self._last: Draws | None = None  # Kept only for the evidence, which the first sweep goes without.
        self._each = np.arange(chains)
        curves = len(equation.form.responses)
        self._outcome = np.broadcast_to(equation.outcome, (chains, *equation.grid.shape))
        self._noise = Noise(equation.grid, equation.noise_order, chains)
        self._horseshoe = Horseshoe(equation.baseline, chains)
        self._units = UnitEffects(equation.baseline.by_unit, curves, chains)
        self._varying = VaryingEffects(equation.variation, equation.baseline, chains)
        self._pool = np.zeros((chains, 2))
        self._scale_score = rng.standard_normal((chains, 1, 1))
        self._scores = rng.standard_normal((chains, curves, SCORES))
        centre, _ = equation.returns_prior.own.stand_in()
        self._coefficients = centre * rng.lognormal(0, 0.5, (chains, curves))
        self._shape_proposal = AdaptiveProposal(curves, SCORES)
        self._scale_proposal = AdaptiveProposal(1, 1)
        smallness = min(_SMALL_TABLE / math.prod(equation.grid.shape), 1)
        self._candidates = max(int(_MOST_CANDIDATES * math.sqrt(smallness)), _FEWEST_CANDIDATES)

    def power(self, scale_scores: Floats) -> Floats:
        return powers(scale_scores) if self._equation.has_box_cox else np.ones_like(scale_scores)

    def draws(self, states: State) -> Draws:
        """From states whose arrays have one axis for both draws and chains."""
        return Draws(
            power=self.power(states.scale_score[:, 0, 0]),
            shapes=self._shapes(states.scores),
            effects=states.effects,
            variation=self._equation.variation.with_intercepts(states.slopes),
            baseline=states.baseline,
            departures=states.departures,
            rho=states.rho,
            df=states.df,
            innovation_scale=states.innovation_scale,
            drift=np.zeros((len(states.df), 0)),
        )

    def fit_proposals(self, draws: State) -> None:
        """To earlier states, whose arrays have one axis for both draws and chains."""
        self._shape_proposal.fit(draws.scores)
        self._scale_proposal.fit(draws.scale_score)

    def sweep(self, tuning_rate: float = 0.0) -> State:
        equation = self._equation
        rng = self._rng
        noise = self._noise.whitener()
        baseline = self._update_curves(noise, tuning_rate)

        responses, factors = self._chosen_responses(self._varying.factors())
        steady = responses * (self._coefficients * factors)[..., None, None]
        shared = steady * self._varying.factors()
        outcome = equation.form.scale.standardised(self._outcome, self.power(self._scale_score[:, 0, 0]))
        rest = outcome - equation.baseline.values(baseline) - shared.sum(axis=1)
        residuals = self._units.update(rest, shared, noise, rng, self._rows_for_units(baseline, factors))
        effects = steady * self._units.multipliers[..., None]
        residuals, baseline, factors = self._update_slopes(residuals, effects, baseline, factors, noise)
        counted = equation.grid.observed * equation.form.scale.size[:, None]
        totals = np.vecdot(effects * self._varying.factors(), counted).sum(axis=-1)
        log_prior = equation.returns_prior.given(self._pool).log_density
        self._coefficients = self._units.recentred(self._coefficients, log_prior, rng)

        self._noise.update(residuals, rng)
        self._horseshoe.update(baseline, rng)
        state = State(
            scale_score=self._scale_score,
            scores=self._scores,
            coefficients=self._coefficients,
            pool=self._pool,
            totals=np.where(np.isnan(equation.curves.totals), self._coefficients, totals),
            slopes=self._varying.slopes,
            effects=self._shared_effects(factors) * self._units.multipliers,
            baseline=baseline,
            departures=self._units.departures,
            rho=self._noise.rho,
            df=self._noise.df[:, 0, 0],
            innovation_scale=np.sqrt(self._noise.variance[..., 0]),
            partners=self._each,
        )
        if self._evidence is None:
            return state
        self._last = self.draws(state)
        self._evidence.update(self._last, rng)
        return state._replace(partners=self._evidence.partners)

    def _update_slopes(
        self, residuals: Floats, effects: Floats, baseline: Floats, factors: Floats, noise: Whitener
    ) -> tuple[Floats, Floats, Floats]:
        """The curves keep their heights, so a declared return moves with the slopes, and its prior counts."""
        prior = self._equation.returns_prior
        extra = self._rows_for_slopes(baseline, factors)
        if not prior.is_declared.any():
            return *self._varying.update(residuals, effects, baseline, noise, self._rng, extra), factors
        heights = self._coefficients * factors

        def log_prior(time_factors: Floats) -> Floats:
            coefficients = heights / self._chosen_responses(time_factors)[1]
            log_densities = prior.own.log_density(coefficients) + np.log(np.abs(coefficients))  # Jacobian.
            return np.asarray(log_densities[:, prior.is_declared].sum(axis=1))

        drawn = self._varying.update(residuals, effects, baseline, noise, self._rng, extra, log_prior)
        _, factors = self._chosen_responses(self._varying.factors())
        self._coefficients = heights / factors
        return *drawn, factors

    def _period_weights(self, time_factors: Floats) -> Floats | None:
        """Those of each curve's total, of shape (curves, chains, periods).

        A declared prior is on the average return itself, so that curve's total counts how its effect varies.
        """
        is_declared = self._equation.returns_prior.is_declared
        if not is_declared.any():
            return None
        return np.where(is_declared[:, None], time_factors[:, :, 0], 1.0).swapaxes(0, 1)

    def _shapes(self, scores: Floats) -> Shapes:
        return self._equation.shape_prior.shapes(scores[:, :, None])[0][..., 0]

    def _shared_effects(self, factors: Floats) -> Floats:
        """As `Draws.effects`, before each unit's multiplier."""
        return (self._coefficients * factors)[..., None] * self._equation.curves.heights

    def _rows_for_curves(self, shapes: Shapes, power: Floats) -> list[ExtraRows | None]:
        """For each chain. The first candidate of each curve is its current shape."""
        if self._evidence is None or (last := self._last) is None:
            return [None] * len(self._each)
        tangent = self._evidence.tangent(last, shapes, power)
        of_units = padded(tangent.of_controls.mT, last.departures.shape[-1])
        of_baseline = padded(tangent.of_controls.sum(axis=-1), last.baseline.shape[-1])
        heights = self._equation.curves.heights * self._units.multipliers
        of_curves = np.einsum("ckjng,cjg->ckjn", tangent.of_curves, heights)
        explained = np.einsum("ckjg,cjg->ck", tangent.of_curves[:, :, :, 0], last.effects)
        explained += np.matvec(of_baseline, last.baseline) + np.einsum(
            "ckgw,cgw->ck", of_units, last.departures
        )
        of_outcome = tangent.misfit + explained[..., None]
        of_columns = np.concatenate([of_curves.reshape(*explained.shape, -1), of_outcome], axis=-1)
        return list(map(ExtraRows, of_baseline, of_columns, of_units))

    def _tangent(self, baseline: Floats, factors: Floats) -> Tangent | None:
        """At the state within a sweep."""
        if self._evidence is None or self._last is None:
            return None
        now = replace(
            self._last,
            power=self.power(self._scale_score[:, 0, 0]),
            shapes=self._shapes(self._scores),
            effects=self._shared_effects(factors) * self._units.multipliers,
            baseline=baseline,
            departures=self._units.departures,
        )
        return self._evidence.tangent(now, now.shapes[..., None], now.power[:, None])

    def _rows_for_units(self, baseline: Floats, factors: Floats) -> tuple[Floats, Floats] | None:
        if not self._units.departures.size or (tangent := self._tangent(baseline, factors)) is None:
            return None
        of_departures = padded(tangent.of_controls.mT, self._units.departures.shape[-1])
        of_multipliers = (tangent.of_curves[:, :, :, 0] * self._shared_effects(factors)[:, None]).mT
        return tangent.misfit[..., 0], np.concatenate([of_departures, of_multipliers], axis=-1)

    def _rows_for_slopes(self, baseline: Floats, factors: Floats) -> tuple[Floats, Floats] | None:
        if (tangent := self._tangent(baseline, factors)) is None:
            return None
        of_intercepts, of_slopes = np.split(tangent.of_variation, [1], axis=-1)
        return tangent.misfit[..., 0], of_slopes - of_intercepts * self._equation.variation.centres

    def _update_curves(self, noise: Whitener, tuning_rate: float) -> Floats:
        """Move all that is drawn with the baseline integrated out, and return a draw of that."""
        equation = self._equation
        rng = self._rng
        shapes = Candidates(*self._shape_proposal.candidates(self._scores, self._candidates, rng))
        count = _SCALE_CANDIDATES if equation.has_box_cox else 1
        scales = Candidates(*self._scale_proposal.candidates(self._scale_score, count, rng))
        parameters, weights = equation.shape_prior.shapes(shapes.scores)
        power = self.power(scales.scores[:, 0, :, 0])
        extra = self._rows_for_curves(parameters, power)

        proposed = self._horseshoe.proposal(rng)
        precisions, log_prior = self._horseshoe.precisions(self._horseshoe.shared)
        other_precisions, other_log_prior = self._horseshoe.precisions(proposed)
        thresholds = log_prior - other_log_prior - rng.standard_exponential(len(proposed))

        time_factors = self._varying.factors()
        heights = (equation.curves.heights * self._units.multipliers)[..., None] * time_factors

        def integrate_out(chain: int) -> tuple[Marginal, Floats]:
            products = self._products(
                chain,
                parameters[chain],
                weights[chain],
                heights[chain],
                self._period_weights(time_factors[chain, None]),
                power[chain],
                noise[chain],
                extra[chain],
            )
            combination = np.zeros(len(products.cross))
            combination[: len(combination) - count : self._candidates] = -self._coefficients[chain]
            combination[-count] = 1
            marginal = Marginal(products, precisions[chain])
            other = Marginal(products, other_precisions[chain])
            if other.log_evidence(combination) - marginal.log_evidence(combination) > thresholds[chain]:
                self._horseshoe.shared[chain] = proposed[chain]
                marginal = other
            return marginal, marginal.gram()

        marginals, grams = zip(*self._mapper(integrate_out, range(len(self._each))), strict=True)
        ensemble = Ensemble(
            np.array(grams), shapes, scales, equation.returns_prior, self._coefficients, self._pool
        )
        for _ in range(_ROUNDS if self._scores.shape[1] > 1 else 1):
            ensemble.play_round(rng)

        self._scores = shapes.scores[
            self._each[:, None], np.arange(self._scores.shape[1]), ensemble.chosen[:, :-1]
        ]
        self._scale_score = scales.scores[self._each, :, ensemble.chosen[:, -1]]
        self._coefficients = ensemble.coefficients
        self._pool = ensemble.pool
        self._shape_proposal.tune(ensemble.chosen[:, :-1] > 0, tuning_rate)
        self._scale_proposal.tune(ensemble.chosen[:, -1:] > 0, tuning_rate)
        normals = rng.standard_normal(precisions.shape)
        return np.array(list(map(Marginal.draw_coefficients, marginals, ensemble.combination(), normals)))

    def _products(
        self,
        chain: int,
        shapes: Shapes,
        weights: Floats,
        heights: Floats,
        by_period: Floats | None,
        power: Floats,
        noise: Whitener,
        extra: ExtraRows | None,
    ) -> Products:
        """Of one chain's candidate columns: each curve's, and then the outcome's."""
        equation = self._equation
        sums = np.zeros(weights.shape[:2])

        def blocks() -> Iterator[tuple[slice, list[Floats]]]:
            for units, responses in equation.curves.responses(shapes, weights, sums, by_period):
                outcome = equation.form.scale.standardised(self._outcome[chain, units], power, units)
                yield units, [(responses * heights[:, None, units]).reshape(-1, *outcome.shape[1:]), outcome]

        products = Products.of(blocks(), equation.baseline, noise, self._units.sds[chain], extra)
        return products.scaled(np.append(equation.curves.factors(sums), np.ones(len(power))))

    def _chosen_responses(self, time_factors: Floats) -> tuple[Floats, Floats]:
        """Per head, of shape (chains, curves, units, periods), and the factors that make them columns."""
        curves = self._equation.curves
        shapes, weights = self._equation.shape_prior.shapes(self._scores.swapaxes(0, 1))
        sums = np.zeros(shapes.half.shape)
        blocks = curves.responses(shapes, weights, sums, self._period_weights(time_factors))
        responses = np.concatenate([each for _, each in blocks], axis=2).swapaxes(0, 1)
        return responses * curves.heights[..., None], curves.factors(sums).T
