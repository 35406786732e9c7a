"""Measurements and beliefs as terms of the likelihood of the outcome's equation.

A contrast passes through the mediators' equations too. Those are fitted first, and their draws serve as their
prior: each chain is paired with one of them, and a Gibbs step picks it anew (Lunn et al. 2013).

A log-normal belief is a mixture of normal ones, N(m, (k m)^2) over a log-normal m, which is drawn as well.
The mixture has the mean and the variance of the logarithm, to the fourth order in k.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_dag.fitting.extra_rows import Tangent
from causal_dag.fitting.fitted_equation import echoed
from causal_dag.fitting.form import Draws
from causal_dag.fitting.grid import lagged
from causal_dag.fitting.measurements import Belief, Contrast, Measurement
from causal_dag.fitting.model import FittedModel, Scenario
from causal_dag.fitting.proposals import choose
from causal_dag.fitting.response import Response, Shapes
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers

_CANDIDATE_PARTNERS = 6  # It only affects how fast the chains mix.
_STEP = 1e-5  # Of a finite difference, in the outcome's deviations.
# The k above. A larger one mixes faster, and a smaller one is nearer to the log-normal.
_WIDEST_COMPONENT = 0.2
_COMPONENT_SHARE = 0.6
_SCORES = np.linspace(-10, 10, 801)

Arms = list[tuple[int, dict[str, Floats]]]  # For each arm of a contrast, its sign and the nodes' values.


class MeasuredEvidence:
    """The draws of the ``model``'s last equation are not read. Its others are fitted."""

    def __init__(self, model: FittedModel, terms: Sequence[Measurement | Belief]) -> None:
        self._whole = model
        self._equation = model.equations[-1]
        self._terms = terms
        reached = {term.contrast.channel for term in terms}
        self._mediators = []
        for each in model.equations[:-1]:
            node = each.specification.outcome
            if node in model.causes and not reached.isdisjoint(each.specification.causes):
                reached.add(node)
                self._mediators.append(each)
        self._model = replace(model, equations=[*self._mediators, self._equation])
        self.partners: Integers = np.zeros(0, np.int64)
        self._arms: list[Arms] = []
        self._values = self._errors = np.zeros((0, len(terms)))

    def update(self, draws: Draws, rng: np.random.Generator) -> None:
        chains = len(draws)
        if not self.partners.size:
            self._pair(self._random_partners((chains,), rng))
        elif self._mediators:
            candidates = self._random_partners((chains, _CANDIDATE_PARTNERS), rng)
            candidates[:, 0] = self.partners
            repeated = draws[np.arange(chains).repeat(_CANDIDATE_PARTNERS)]
            contrasts = self._contrasts(self._arms_for(candidates.ravel()), repeated)
            misfits = contrasts.reshape(*candidates.shape, -1) - self._values[:, None]
            log_weights = -((misfits / self._errors[:, None]) ** 2).sum(axis=-1) / 2
            self._pair(candidates[np.arange(chains), choose(log_weights, rng)])
        self._values, self._errors = np.empty((2, chains, len(self._terms)))
        for position, term in enumerate(self._terms):
            if isinstance(term, Belief):
                normal = _component(term, self._contrast(term.contrast, self._arms[position], draws), rng)
                self._values[:, position], self._errors[:, position] = normal
            else:
                self._values[:, position] = term.value
                self._errors[:, position] = term.std_error

    def tangent(self, draws: Draws, shapes: Shapes, power: Floats) -> Tangent:
        form = self._equation.form
        leading = self._values.shape
        units = self._model.grid.shape[0]
        tangent = Tangent(
            misfit=np.repeat(self._values[..., None], power.shape[1], axis=-1),
            of_curves=np.zeros((*leading, *shapes.half.shape[1:], units)),
            of_variation=np.zeros((*leading, *draws.variation.shape[1:])),
            of_controls=np.zeros((*leading, len(form.controls), units)),
        )
        for position, (term, arms) in enumerate(zip(self._terms, self._arms, strict=True)):
            own = Tangent(*(each[:, position] for each in vars(tangent).values()))
            for sign, values in arms:
                self._add_arm(own, sign * term.contrast.weights, values, draws, shapes, power)
        return Tangent(*((each.T / self._errors.T).T for each in vars(tangent).values()))

    def _add_arm(
        self,
        tangent: Tangent,
        weights: Floats,
        values: dict[str, Floats],
        draws: Draws,
        shapes: Shapes,
        power: Floats,
    ) -> None:
        equation = self._equation
        specification = equation.specification
        scale = equation.form.scale
        observed = self._model.observed
        outcome = observed[specification.outcome]
        shift = equation.shift(values, observed, draws)
        echoes = equation.echoes(draws)
        # What a change in each cell adds to the contrast, with its later echoes.
        weights = echoed(np.tile(weights[:, ::-1], (len(draws), 1, 1)), echoes)[..., ::-1]
        for candidate, powers in enumerate(power.T):
            tangent.misfit[:, candidate] -= (weights * scale.change(outcome, shift, powers)).sum(axis=(1, 2))
        change = scale.change(outcome, shift, draws.power)
        per_shift = weights * (scale.change(outcome, shift + _STEP, draws.power) - change) / _STEP

        periods = outcome.shape[1]
        modifiers = np.vstack([np.ones(periods), equation.form.modifiers.columns(periods)])
        for position, response in enumerate(equation.form.responses):
            node = response.node
            if node in values and node in specification.causes:
                gains = _gains(response, shapes[:, position], values[node], observed[node])
                factors = equation.form.time_factors(draws, position, periods)
                tangent.of_curves[:, position] += np.vecdot(gains, (per_shift * factors)[:, None])
                by_period = np.vecmat(draws.effects[:, position], gains[:, 0] * per_shift)
                tangent.of_variation[:, position] += by_period @ modifiers.T
        moves = {node: cells - observed[node] for node, cells in values.items()}
        moves[specification.outcome] = echoed(change, echoes)
        for position, control in enumerate(equation.form.controls):
            if control.node in moves and Term(control.node, control.lag) in specification.linear_causes:
                move = lagged(moves[control.node], control.lag, 0.0)
                tangent.of_controls[:, position] += np.vecdot(move, per_shift) / control.scale

    def _random_partners(self, shape: tuple[int, ...], rng: np.random.Generator) -> Integers:
        return rng.integers(len(self._mediators[0].draws) if self._mediators else 1, size=shape)

    def _pair(self, partners: Integers) -> None:
        self.partners = partners
        self._arms = self._arms_for(partners)

    def _arms_for(self, partners: Integers) -> list[Arms]:
        model = self._model
        draws = {each: each.draws[partners] for each in self._mediators}
        return [
            [
                (sign, model.values_under(Scenario([arm]), draws, {})[0])
                for sign, arm in term.contrast.arms(model.causes[term.contrast.channel])
            ]
            for term in self._terms
        ]

    def _contrasts(self, arms: Sequence[Arms], draws: Draws) -> Floats:
        pairs = zip(self._terms, arms, strict=True)
        return np.stack([self._contrast(term.contrast, own, draws) for term, own in pairs], axis=1)

    def _contrast(self, contrast: Contrast, arms: Arms, draws: Draws) -> Floats:
        total = np.zeros(len(draws))
        for sign, values in arms:
            total += sign * np.tensordot(
                self._equation.change(values, self._model.observed, draws), contrast.weights
            )
        return total

    def paired(self, partners: Integers) -> FittedModel:
        """The model, with the mediators' draws in the order in which the outcome's were paired with them."""
        equations = [
            each.with_draws(partners) if each in self._mediators else each for each in self._whole.equations
        ]
        return replace(self._whole, equations=equations)


def _gains(response: Response, shapes: Shapes, exposure: Floats, observed: Floats) -> Floats:
    """For shapes of the shape (chains, candidates), the response's change in each unit and period."""
    chains, count = shapes.half.shape
    flat = shapes[np.divmod(np.arange(chains * count), count)]
    exposure = exposure.repeat(count, axis=0) if exposure.ndim > 2 else exposure
    return (response(flat, exposure) - response(flat, observed)).reshape(chains, count, *observed.shape)


def _component(belief: Belief, contrasts: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The mean and the standard deviation of the normal belief that each chain has for now."""
    width = min(_COMPONENT_SHARE * belief.spread, _WIDEST_COMPONENT)
    spread = math.sqrt(belief.spread**2 - width**2 * (1 + 2.5 * width**2))
    logarithms = belief.location + width**2 / 2 * (1 + 1.5 * width**2) + spread * _SCORES
    means = np.exp(logarithms)
    log_weights = -(_SCORES**2) / 2 - logarithms - ((contrasts[:, None] / means - 1) / width) ** 2 / 2
    drawn = means[choose(log_weights, rng)]
    return drawn, width * drawn
