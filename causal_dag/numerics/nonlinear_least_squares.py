"""Least squares on columns that have shape parameters, with profile intervals.

Given the shapes, the coefficients are linear and are solved exactly (Golub and Pereyra 1973), so only the
shapes are searched, by Gauss-Newton steps. An interval holds every value that some shapes and coefficients
give while fitting nearly as well as the best (Venzon and Moolgavkar 1988). Unlike the delta method, this
follows a curved ridge of equally good shapes, and stops at a bound.

Searches run side by side. Each is a *trial*, and its *owner* is the replication whose data it uses.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal

# Stopping rules and numerical tolerances, all judgements.
_MOST_STEPS = 60
_SETTLED = 2e-3  # A gain in the sum of squares, in error variances.
_ROUNDING = 1e-13
_TOUCHING = 1e-9


@dataclass(frozen=True)
class Shapes:
    """Each shape parameter's bounds, and a ridge penalty that decides where the data do not."""

    low: Floats
    high: Floats
    centre: Floats
    width: Floats  # Straying this far costs one error variance.

    def penalty(self, at: Floats) -> Floats:
        strayed = (at - self.centre) / self.width
        total: Floats = np.vecdot(strayed, strayed)
        return total


class Point(NamedTuple):
    """The problem at each trial's shapes. The columns are K regressors, the outcome, then derivatives."""

    at: Floats  # (trials, shapes)
    gram: Floats  # (trials, columns, columns)
    loadings: Floats  # (trials, figures, K): each figure of interest is a weighted sum of the coefficients.
    loading_slopes: Floats  # (trials, figures, shapes, K)

    def take(self, trials: Integers | Mask) -> "Point":
        return Point(*(part[trials] for part in self))


class Surface(Protocol):
    shapes: Shapes
    # (shapes, K + 1, columns): how each regressor and the outcome change with each shape, as columns.
    derivatives: Floats

    def __call__(self, at: Floats, owner: Integers) -> Point: ...


class Tangent(NamedTuple):
    """The problem made linear in coefficients and shapes together, in that order."""

    residual: Floats  # (trials, columns): the residuals as a mix of the columns.
    jacobian: Floats  # (trials, K + shapes, columns): likewise, the derivatives of the fitted values.
    curvature: Floats
    descent: Floats  # Minus half the gradient of the penalised sum of squares.

    def gain(self, step: Floats) -> Floats:
        """How much the step would lower the penalised sum of squares."""
        gain: Floats = np.vecdot(step, 2 * self.descent - np.matvec(self.curvature, step))
        return gain


def solve_linear(point: Point) -> tuple[Floats, Floats, Floats]:
    """The best coefficients for these shapes, the inverse of their gram, and the sum of squares left."""
    count = point.loadings.shape[2]
    inverse = invert(point.gram[:, :count, :count])
    products = point.gram[:, count, :count]
    total = point.gram[:, count, count]
    coefficients = np.vecdot(inverse, products[:, None])
    return coefficients, inverse, np.maximum(total - np.vecdot(coefficients, products), _ROUNDING * total)


def invert(gram: Floats) -> Floats:
    """An inverse that survives empty, repeated and overflowed columns."""
    scale = np.nan_to_num(gram.diagonal(0, 1, 2) ** -0.5, posinf=0.0)
    scales = scale[:, :, None] * scale[:, None]
    correlation = np.where(scales > 0, gram * scales, 0.0)
    np.einsum("tkk->tk", correlation)[:] = 1 + _ROUNDING
    inverse: Floats = np.linalg.inv(correlation) * scales
    return inverse


def tangent(surface: Surface, point: Point, coefficients: Floats, variance: Floats) -> Tangent:
    trials, count = coefficients.shape
    shapes = surface.shapes
    residual = np.zeros((trials, point.gram.shape[1]))
    residual[:, :count] = -coefficients
    residual[:, count] = 1
    jacobian = np.zeros((trials, count + len(shapes.low), point.gram.shape[1]))
    jacobian[:, :count, :count] = np.eye(count)
    jacobian[:, count:] = -np.einsum("tk,pkc->tpc", residual[:, : count + 1], surface.derivatives)
    products = jacobian @ point.gram
    curvature = products @ jacobian.mT
    descent = np.vecdot(products, residual[:, None])
    stiffness = variance[:, None] / shapes.width**2
    np.einsum("tkk->tk", curvature)[:, count:] += stiffness
    descent[:, count:] -= stiffness * (point.at - shapes.centre)
    return Tangent(residual, jacobian, curvature, descent)


def gradients(point: Point, coefficients: Floats) -> Floats:
    """Of each figure, by coefficients and shapes: (trials, figures, K + shapes)."""
    by_shape = np.vecdot(point.loading_slopes, coefficients[:, None, None])
    return np.concatenate([point.loadings, by_shape], axis=2)


def settle(surface: Surface, starts: Floats, owner: Integers, df: Floats) -> tuple[Point, Floats]:
    """The optimum that each start leads to, and its score, of which less is better. ``df`` is by trial."""
    shapes = surface.shapes

    def score(point: Point, trials: Integers) -> Floats:
        scores: Floats = df[trials] * np.log(solve_linear(point)[2]) + shapes.penalty(point.at)
        return scores

    def propose(point: Point, trials: Integers, radius: Floats) -> tuple[Floats, Floats, Floats]:
        coefficients, _, misfit = solve_linear(point)
        variance = misfit / df[trials]
        local = tangent(surface, point, coefficients, variance)
        step = _step(shapes, point.at, radius, local, lambda inverse: np.matvec(inverse, local.descent))
        now = df[trials] * np.log(misfit) + shapes.penalty(point.at)
        return step[:, coefficients.shape[1] :], now, local.gain(step) / variance

    found = _descend(surface, surface(starts, owner), owner, propose, score)
    return found, np.nan_to_num(score(found, np.arange(len(owner))), nan=np.inf)


class _Held(NamedTuple):
    """One figure with the shapes held fixed, where the problem is linear."""

    coefficients: Floats
    misfit: Floats
    value: Floats
    furthest: Floats  # Within the limit. Minus infinity where these shapes cannot meet it.
    direction: Floats  # The cheapest way for the coefficients to raise the figure.
    cost: Floats  # Of raising it by one.

    def meet(self, aim: Floats) -> tuple[Floats, Floats]:
        """The best coefficients that give the figure this value, and their misfit."""
        push = (aim - self.value) * self.cost
        return self.coefficients + push[:, None] * self.direction, self.misfit + push * (aim - self.value)


class Profile:
    """The largest value of one figure in each trial, among fits whose penalised misfit is within `limit`.

    ``signs`` has shape (trials, figures): 1 for the figure to raise, or -1 to lower it, and 0 elsewhere.
    """

    def __init__(self, surface: Surface, signs: Floats, limit: Floats, variance: Floats) -> None:
        self._surface = surface
        self._signs = signs
        self._limit = limit
        self._variance = variance
        self._aim: Floats = np.zeros(len(limit))
        self._best: Floats = np.full(len(limit), -np.inf)

    def reach(self, optima: Point, choices: Integers, owner: Integers) -> Floats:
        """``choices`` lists each trial's optima. It sets out from the one that already reaches furthest."""
        trials = np.arange(len(owner))
        count = choices.shape[1]
        reached = self._held(optima.take(choices.ravel()), trials.repeat(count)).furthest.reshape(-1, count)
        self._best[:] = reached.max(axis=1)
        start = optima.take(choices[trials, reached.argmax(axis=1)])
        _descend(self._surface, start, owner, self._propose, self._score)
        return self._best

    def _held(self, point: Point, trials: Integers) -> _Held:
        coefficients, inverse, misfit = solve_linear(point)
        misfit = misfit + self._variance[trials] * self._surface.shapes.penalty(point.at)
        loading = np.vecmat(self._signs[trials], point.loadings)
        direction = np.matvec(inverse, loading)
        value = np.vecdot(loading, coefficients)
        ease = np.vecdot(loading, direction)
        room = self._limit[trials] - misfit
        is_good = room > -_SETTLED * self._variance[trials]
        furthest = np.where(is_good, value + np.sqrt(np.maximum(room, 0) * ease), -np.inf)
        return _Held(coefficients, misfit, value, furthest, direction, reciprocal(ease, ease > 0))

    def _score(self, point: Point, trials: Integers) -> Floats:
        held = self._held(point, trials)
        self._best[trials] = np.fmax(self._best[trials], held.furthest)
        return held.meet(self._aim[trials])[1] / self._variance[trials]

    def _propose(self, point: Point, trials: Integers, radius: Floats) -> tuple[Floats, Floats, Floats]:
        """Aim where the tangent problem ends, and step to the shapes that suit that aim."""
        held = self._held(point, trials)
        start = np.maximum(held.value, held.furthest)
        coefficients, misfit = held.meet(start)
        variance = self._variance[trials]
        room = self._limit[trials] - misfit
        local = tangent(self._surface, point, coefficients, variance)
        gradient = np.vecmat(self._signs[trials], gradients(point, coefficients))

        def to_the_edge(inverse: Floats) -> Floats:
            inward = np.matvec(inverse, local.descent)
            outward = np.matvec(inverse, gradient)
            slack = np.maximum(room + np.vecdot(inward, local.descent), 0)
            step: Floats = inward + np.sqrt(slack / np.vecdot(outward, gradient))[:, None] * outward
            return step

        step = _step(self._surface.shapes, point.at, radius, local, to_the_edge)
        self._aim[trials] = start + np.vecdot(step, gradient)
        now = held.meet(self._aim[trials])[1] / variance
        return step[:, coefficients.shape[1] :], now, now - (misfit - local.gain(step)) / variance


def _step(
    shapes: Shapes, at: Floats, radius: Floats, local: Tangent, solve: Callable[[Floats], Floats]
) -> Floats:
    """A step that stays within the radius and the bounds, and leaves alone shapes that press on a bound."""
    step = solve(invert(local.curvature))
    free = np.ones(local.descent.shape, bool)
    moves = slice(step.shape[1] - at.shape[1], None)
    while True:
        room = np.where(step[:, moves] < 0, at - shapes.low, shapes.high - at)
        if not (pressing := free[:, moves] & (room < _TOUCHING)).any():
            break
        free[:, moves] &= ~pressing
        step = solve(invert(local.curvature * free[:, :, None] * free[:, None]))
    allowed = np.minimum(room, radius[:, None] * shapes.width) / np.abs(step[:, moves])
    shortened: Floats = step * np.min(allowed, axis=1, where=free[:, moves], initial=1, keepdims=True)
    return shortened


def _descend(
    surface: Surface,
    point: Point,
    owner: Integers,
    propose: Callable[[Point, Integers, Floats], tuple[Floats, Floats, Floats]],
    score: Callable[[Point, Integers], Floats],
) -> Point:
    """Move ``point`` downhill in place. ``propose`` gives a step, today's score, and the gain it promises.

    Each trial stops by itself, so that no result depends on what else is in the batch.
    """
    shapes = surface.shapes
    active = np.arange(len(owner))
    radius = np.ones(len(owner))
    for _ in range(_MOST_STEPS if len(shapes.low) else 0):
        step, now, promised = propose(point.take(active), active, radius[active])
        moved = np.clip(point.at[active] + step, shapes.low, shapes.high)
        # A step that a bound cut short promises little, though the next may promise much.
        is_cut = ((np.minimum(moved - shapes.low, shapes.high - moved) < _TOUCHING) & (step != 0)).any(axis=1)
        if not (going := promised > np.where(is_cut, 0, _SETTLED)).any():
            break
        active = active[going]
        length = np.abs(step[going] / shapes.width).max(axis=1)
        tried = surface(moved[going], owner[active])
        kept = (now[going] - score(tried, active)) / promised[going]
        for part, new in zip(point, tried, strict=True):
            part[active[kept > 0]] = new[kept > 0]
        grown = np.clip(2 * length, radius[active], 1)
        radius[active] = np.where(kept > 0.6, grown, np.where(kept > 0.25, radius[active], 0.4 * length))
    return point
