"""Lines, curves and products of the features, each shrunk as far as the data allow.

Every coefficient has a normal prior. Its variance is a part shared by its family, which suits many small
effects, plus a part of its own, which suits a few large ones. Both maximise the evidence (MacKay 1992), and
a part of its own must clear a higher bar, so that noise is shrunk to nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import expit, logit

from causal_dag.numerics.arrays import Floats, Integers, reciprocal

_KNOTS = (0, 0.02, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.98, 1)
_WAVES = np.arange(1, 7)
_MOST_CURVED = 20
_MOST_PAIRED = 10
_ENOUGH_FOR_KNOTS = 5_000  # The rows come shuffled.
_ROUNDS = 25
_NEGLIGIBLE = 1e-3  # A prior variance, as a share of the coefficient's sampling variance.
_NEWTON_STEPS = 5
_SHARED_BAR = 1.3


@dataclass(frozen=True)
class Block:
    """A family of columns. Those with one owner share their own part of the variance."""

    columns: Floats  # (rows, columns)
    owners: Integers

    def times(self, values: Floats) -> "Block":
        return Block(self.columns * values[:, None], self.owners)


class Basis:
    """Of many features, only those that go most with the target get curves and products."""

    def __init__(self, features: Floats, target: Floats, *, curved: bool = True) -> None:
        spread = features.std(axis=0)
        self._centre = features.mean(axis=0)
        self._scale = reciprocal(spread, np.ptp(features, axis=0) > 0)
        lines = (features - self._centre) * self._scale
        bends = np.abs(lines) - np.abs(lines).mean(axis=0)
        centred = target - target.mean()
        ranked = np.argsort(-((centred @ lines) ** 2) - (centred @ bends) ** 2, kind="stable")
        ranked = ranked if curved else ranked[:0]
        self._pairs = np.array(list(combinations(ranked[:_MOST_PAIRED], 2)), int).reshape(-1, 2).T
        self._curves: list[tuple[int, Floats, Floats]] = []
        for column in ranked:
            line = lines[:_ENOUGH_FOR_KNOTS, column]
            knots = np.unique(np.quantile(line, _KNOTS, method="nearest"))
            if len(knots) > 2 and len(self._curves) < _MOST_CURVED:
                waves = _WAVES[: len(knots) - 1]
                heights = np.cos(np.pi * np.outer(waves, np.linspace(0, 1, len(knots)))) / waves[:, None]
                # With its straight part taken out, a curve does not compete with the line.
                along = (line - line.mean()) / (line.var() * len(line))
                slopes = [np.interp(line, knots, height) @ along for height in heights]
                self._curves.append((column, knots, heights - np.outer(slopes, knots)))

    def blocks(self, features: Floats) -> list[Block]:
        """Lines, curves and products."""
        lines = (features - self._centre) * self._scale
        curves = [np.interp(lines[:, at], knots, h) for at, knots, heights in self._curves for h in heights]
        owners = [owner for owner, (_, _, heights) in enumerate(self._curves) for _ in heights]
        tamed = lines.clip(-3, 3)  # A product of two outliers would decide its coefficient alone.
        return [
            Block(lines, np.arange(lines.shape[1])),
            Block(np.reshape(curves, (len(curves), len(lines))).T, np.array(owners, int)),
            Block(tamed[:, self._pairs[0]] * tamed[:, self._pairs[1]], np.arange(self._pairs.shape[1])),
        ]


@dataclass(frozen=True)
class Shrunk:
    intercept: float
    coefficients: Floats

    def index(self, blocks: Sequence[Block]) -> Floats:
        ends = np.cumsum([len(block.owners) for block in blocks])
        parts = zip(blocks, np.split(self.coefficients, ends[:-1]), strict=True)
        return np.asarray(self.intercept + sum(block.columns @ part for block, part in parts))


def shrunk_least_squares(blocks: Sequence[Block], target: Floats, weights: Floats) -> Shrunk:
    return _solve(np.hstack([block.columns for block in blocks]), target, weights, _Prior(blocks), False)


def shrunk_logistic(blocks: Sequence[Block], target: Floats) -> Shrunk:
    columns = np.hstack([block.columns for block in blocks])
    prior = _Prior(blocks)
    index = np.full(len(target), logit((target.sum() + 0.5) / (len(target) + 1)))
    for _ in range(_NEWTON_STEPS):
        chance = expit(index)
        weights = chance * (1 - chance)
        fit = _solve(columns, index + (target - chance) / weights, weights, prior, True)
        change = fit.intercept + columns @ fit.coefficients - index
        index = index + change.clip(-2, 2)  # Where the outcome is rare, a full step overshoots.
        if weights @ change**2 < 0.01 * weights.sum():
            break
    return fit


class _Prior:
    def __init__(self, blocks: Sequence[Block]) -> None:
        family = np.repeat(np.arange(len(blocks)), [len(block.owners) for block in blocks])
        owner = np.concatenate([block.owners for block in blocks])
        parts = []
        bars = []
        for position in np.unique(family):
            inside = family == position
            owners = np.unique(owner[inside])
            parts += [inside, *(inside & (owner == each) for each in owners)]
            bars += [_SHARED_BAR, *[1.5 + np.log(len(owners))] * len(owners)]
        self.parts = np.array(parts, float)
        self.bars = np.array(bars)


def _solve(columns: Floats, target: Floats, weights: Floats, prior: _Prior, known_noise: bool) -> Shrunk:
    total = weights.sum()
    root = np.sqrt(weights)
    centre = weights @ columns / total
    level = float(weights @ target / total)
    scaled = columns - centre
    centred = (target - level) * root
    scaled *= root[:, None]
    gram = scaled.T @ scaled
    cross = centred @ scaled
    squares = float(centred @ centred)
    coefficients = np.zeros(len(cross))
    if squares <= 1e-24 * level**2 * total:
        return Shrunk(level, coefficients)
    noise = 1.0 if known_noise else squares / len(target)
    sizes = np.full(len(prior.bars), 10 * noise / total)
    for _ in range(_ROUNDS):
        variance = sizes @ prior.parts
        live = np.flatnonzero(variance * gram.diagonal() > _NEGLIGIBLE * noise)
        deviation = np.sqrt(variance[live] / noise)
        inner = gram[np.ix_(live, live)]
        inverse = np.linalg.inv(inner * np.outer(deviation, deviation) + np.eye(len(live)))
        coefficients[:] = 0
        coefficients[live] = fitted = deviation * (inverse @ (deviation * cross[live]))
        learnt = 1 - inverse.diagonal()
        parts = prior.parts[:, live]
        expected = prior.bars * (parts @ (learnt / variance[live]))
        sizes = sizes * (parts @ (fitted / variance[live]) ** 2) * reciprocal(expected, expected > 0)
        if not known_noise:
            left = max(squares - fitted @ (2 * cross[live] - inner @ fitted), 1e-9 * squares)
            noise = left / max(len(target) - 1 - learnt.sum(), 1)
    return Shrunk(level - float(centre @ coefficients), coefficients)
