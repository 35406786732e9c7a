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

from causal_dag.numerics.arrays import Floats, Integers, Mask

_MOST_STEPS = 60
_SETTLED = 2e-3  # A gain in the sum of squares, in error variances.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Shapes:
    """Each shape parameter's bounds, and a mild pull to its centre that decides where the data do not."""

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
    pull: Floats


def solve_linear(point: Point) -> tuple[Floats, Floats, Floats]:
    """The best coefficients for these shapes, the inverse of their gram, and the sum of squares left."""
    count = point.loadings.shape[2]
    inverse = invert(point.gram[:, :count, :count])
    products, total = point.gram[:, count, :count], point.gram[:, count, count]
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
    (trials, count), shapes = coefficients.shape, surface.shapes
    residual = np.zeros(point.gram.shape[:2])
    residual[:, :count], residual[:, count] = -coefficients, 1
    jacobian = np.zeros((trials, count + len(shapes.low), residual.shape[1]))
    jacobian[:, :count, :count] = np.eye(count)
    jacobian[:, count:] = -np.einsum("tk,pkc->tpc", residual[:, : count + 1], surface.derivatives)
    products = jacobian @ point.gram
    curvature, pull = products @ jacobian.mT, np.vecdot(products, residual[:, None])
    stiffness = variance[:, None] / shapes.width**2
    np.einsum("tkk->tk", curvature)[:, count:] += stiffness
    pull[:, count:] -= stiffness * (point.at - shapes.centre)
    return Tangent(residual, jacobian, curvature, pull)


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

    def propose(point: Point, trials: Integers) -> tuple[Floats, Floats, Floats]:
        coefficients, _, misfit = solve_linear(point)
        variance = misfit / df[trials]
        local = tangent(surface, point, coefficients, variance)
        step = _within_bounds(shapes, point.at, local, lambda inverse: np.matvec(inverse, local.pull))
        now = df[trials] * np.log(misfit) + shapes.penalty(point.at)
        return step[:, coefficients.shape[1] :], np.vecdot(step, local.pull) / variance, now

    found = _descend(surface, surface(starts, owner), owner, propose, score)
    return found, np.nan_to_num(score(found, np.arange(len(owner))), nan=np.inf)


class Profile:
    """The largest value of one figure in each trial, among fits whose penalised misfit is within `limit`.

    ``signs`` has shape (trials, figures): 1 for the figure to raise, or -1 to lower it, and 0 elsewhere.
    """

    def __init__(self, surface: Surface, signs: Floats, limit: Floats, variance: Floats) -> None:
        self._surface, self._signs, self._limit, self._variance = surface, signs, limit, variance
        self._aim, self._best = np.zeros(len(limit)), np.full(len(limit), -np.inf)

    def reach(self, optima: Point, choices: Integers, owner: Integers) -> Floats:
        """``choices`` lists each trial's optima. It sets out from the one that already reaches furthest."""
        trials, count = np.arange(len(owner)), choices.shape[1]
        reached = self._reached(optima.take(choices.ravel()), trials.repeat(count))[0].reshape(-1, count)
        self._aim, self._best = reached.max(axis=1), reached.max(axis=1)
        start = optima.take(choices[trials, reached.argmax(axis=1)])
        _descend(self._surface, start, owner, self._propose, self._score)
        return self._best

    def _reached(self, point: Point, trials: Integers) -> tuple[Floats, Floats, Floats]:
        """At fixed shapes: how far the figure can go, and the misfit and coefficients that meet the aim."""
        coefficients, inverse, misfit = solve_linear(point)
        misfit = misfit + self._variance[trials] * self._surface.shapes.penalty(point.at)
        loading = np.vecmat(self._signs[trials], point.loadings)
        direction = np.matvec(inverse, loading)
        value, ease = np.vecdot(loading, coefficients), np.vecdot(loading, direction)
        furthest = np.nan_to_num(value + np.sqrt((self._limit[trials] - misfit) * ease), nan=-np.inf)
        push = np.where(ease > 0, (self._aim[trials] - value) / ease, 0.0)
        return furthest, misfit + push**2 * ease, coefficients + push[:, None] * direction

    def _score(self, point: Point, trials: Integers) -> Floats:
        furthest, misfit, _ = self._reached(point, trials)
        self._best[trials] = np.maximum(self._best[trials], furthest)
        return misfit / self._variance[trials]

    def _propose(self, point: Point, trials: Integers) -> tuple[Floats, Floats, Floats]:
        """Aim where the tangent problem ends, and step to the shapes that fit that aim best."""
        _, misfit, coefficients = self._reached(point, trials)
        variance, room = self._variance[trials], self._limit[trials] - misfit
        local = tangent(self._surface, point, coefficients, variance)
        gradient = np.vecmat(self._signs[trials], gradients(point, coefficients))

        def to_the_edge(inverse: Floats) -> Floats:
            inward, outward = np.matvec(inverse, local.pull), np.matvec(inverse, gradient)
            slack = np.maximum(room + np.vecdot(inward, local.pull), 0)
            step: Floats = inward + np.sqrt(slack / np.vecdot(outward, gradient))[:, None] * outward
            return step

        step = _within_bounds(self._surface.shapes, point.at, local, to_the_edge)
        self._aim[trials] = np.fmax(self._aim[trials] + np.vecdot(step, gradient), self._best[trials])
        now = self._score(point, trials)
        return step[:, coefficients.shape[1] :], now - self._limit[trials] / variance, now


def _within_bounds(shapes: Shapes, at: Floats, local: Tangent, solve: Callable[[Floats], Floats]) -> Floats:
    """A step that leaves alone the shapes that press against a bound."""
    step = solve(invert(local.curvature))
    free = np.ones(step.shape)
    first = step.shape[1] - at.shape[1]
    free[:, first:] = ~np.where(step[:, first:] < 0, at <= shapes.low, at >= shapes.high)
    return step if free.all() else solve(invert(local.curvature * free[:, :, None] * free[:, None]))


def _descend(
    surface: Surface,
    point: Point,
    owner: Integers,
    propose: Callable[[Point, Integers], tuple[Floats, Floats, Floats]],
    score: Callable[[Point, Integers], Floats],
) -> Point:
    """Move ``point`` downhill in place. ``propose`` gives a step, the gain it promises, and today's score.

    Each trial stops by itself, so that no result depends on what else is in the batch.
    """
    shapes, active = surface.shapes, np.arange(len(owner))
    radius = np.ones(len(owner))
    for _ in range(_MOST_STEPS if len(shapes.low) else 0):
        step, promised, now = propose(point.take(active), active)
        length = np.abs(step / shapes.width).max(axis=1)
        share = np.minimum(radius[active] / length, 1)
        promised = promised * share * (2 - share)
        if not (going := (promised > _SETTLED) & (length > 0)).any():
            break
        active, share, length = active[going], share[going], length[going]
        moved = np.clip(point.at[active] + share[:, None] * step[going], shapes.low, shapes.high)
        tried = surface(moved, owner[active])
        kept = (now[going] - score(tried, active)) / promised[going]
        for part, new in zip(point, tried, strict=True):
            part[active[kept > 0]] = new[kept > 0]
        radius[active] = np.minimum(
            share * length * np.where(kept > 0.6, 2, np.where(kept > 0.25, 1, 0.4)), 1
        )
    return point
