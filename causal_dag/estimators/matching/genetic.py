"""Matching on a weighted distance, whose weights evolve to leave the least imbalance.

    distance**2 = sum of weight * (x - x')**2

The idea is Diamond and Sekhon's (2013). Each standardised control has a weight, and so have the logits of two
propensities: the usual one, and one with curves and products. A block holds the coordinates that share a
weight, in shape (columns, rows). The search is differential evolution (Storn and Price 1997).
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from causal_dag.core.notes import Note
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.matching.imbalance import Imbalance
from causal_dag.estimators.matching.pipeline import fit_matching
from causal_dag.estimators.matching.problem import Distance, Problem
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import format_terms
from causal_dag.learning.basis import standardise, with_hinges_and_products, with_intercept
from causal_dag.learning.propensity import logistic_propensity
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.neighbours.cells import Kinds, kinds_of
from causal_dag.numerics.neighbours.search import nearest
from causal_dag.numerics.neighbours.spaces import Points
from causal_dag.numerics.rounding import snapped
from causal_dag.tables.dataset import Dataset

_SCORES = ("(propensity)", "(curved propensity)")
# These are judgements, whose balance and speed benchmarks/genetic.py measures.
_CURVE_PRECISION = 4.0
_POPULATION = 40
_GENERATIONS = 70
_MOST_PAIRS = 250_000  # That one set of weights is tried on, with up to `_USUAL_WEIGHTS` weights.
_USUAL_WEIGHTS = 24
_SHORTLIST = 48
# How far the log of a weight may move. A sample's weights must hold for the other rows too.
_REACH = 7.0
_REACH_IN_A_SAMPLE = 2.5
_REACH_IN_A_SHORTLIST = 1.0


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_matching(plan, dataset, explain, _distance)


def _distance(problem: Problem) -> Distance:
    blocks = _blocks(problem)
    kinds = kinds_of(problem.groups.columns[0], len(problem.treated))
    found = [_Evolution(problem, blocks, kinds, pool).weights() for pool in problem.pools]
    spaces = [_space(blocks, weights, kinds) for weights in found]
    return Distance(
        space=spaces[0],
        description=Note("groups.genetic_distance", seed=problem.options.seed),
        treated_space=spaces[-1],
        covariate_weights=[dict(zip(blocks, weights.tolist(), strict=True)) for weights in found],
    )


def _blocks(problem: Problem) -> dict[str, Floats]:
    """For each weight, its coordinates, with a variance of 1 in all. A category has one for every label."""
    groups = problem.groups
    blocks = {}
    for term in groups.column_names:
        block = groups.columns[0, groups.spans[term]]
        if groups.labels(term):
            block = np.vstack([1 - block.sum(axis=0), block])
        block = block[np.ptp(block, axis=1) > 0]
        if len(block):
            block -= block.mean(axis=1, keepdims=True)
            blocks[format_terms([term])[0]] = block / np.sqrt(block.var(axis=1).sum())
    if len(blocks) > 1:
        if not groups.high_cardinality:  # That propensity is cross-fitted, and so differs between equal rows.
            blocks[_SCORES[0]] = standardise(logit(problem.propensity)[None])
        terms = with_hinges_and_products(with_intercept(groups.columns[0]))[None]
        curved = logistic_propensity(terms, groups.treated, problem.kept[None], _CURVE_PRECISION)
        blocks[_SCORES[1]] = standardise(curved.index)
    return blocks


def _space(blocks: Mapping[str, Floats], weights: Floats, kinds: Kinds) -> Points:
    parts = [block * np.sqrt(weight) for block, weight in zip(blocks.values(), weights, strict=True)]
    return Points(np.vstack([np.empty((0, len(kinds.codes))), *parts]), kinds=kinds)


class _Evolution:
    """The search for the weights with which one arm's rows seek matches in the other."""

    def __init__(self, problem: Problem, blocks: Mapping[str, Floats], kinds: Kinds, pool: int) -> None:
        self._problem = problem
        self._kinds = kinds
        self._asking = problem.arms[1 - pool]
        self._pool = problem.arms[pool]
        # The order of the rows shows in the last digits of a mean, and evolution would magnify that.
        self._blocks = {name: block.round(5) for name, block in blocks.items()}
        self._rng = np.random.default_rng(problem.options.seed)
        strata = () if problem.rules.strata is None else (problem.rules.strata,)
        self._order = self._rng.permutation(np.lexsort((problem.treated, *strata, kinds.codes)))

    def weights(self) -> Floats:
        """They add up to 1. A large table is searched in a sample, and then among each row's nearest."""
        count = len(self._blocks)
        if count < 2:
            return np.ones(count)
        pairs = _MOST_PAIRS * _USUAL_WEIGHTS // max(count, _USUAL_WEIGHTS)
        asking = int(self._asking.sum())
        pool = int(self._pool.sum())
        if asking * pool <= pairs:
            return _normalised(self._evolve(np.zeros(count), _REACH, asking, pool, pool))
        few = min(asking, max(int(np.sqrt(pairs)), pairs // pool))
        rough = self._evolve(np.zeros(count), _REACH_IN_A_SAMPLE, few, pairs // few, pairs // few)
        width = max(_SHORTLIST, pairs // asking)
        return _normalised(self._evolve(rough, _REACH_IN_A_SHORTLIST, pairs // width, pool, width))

    def _evolve(self, start: Floats, reach: float, asking: int, pool: int, width: int) -> Floats:
        """The best logs of weights near ``start``, for so many rows, each with ``width`` candidates."""
        from scipy.optimize import differential_evolution

        loss = self._loss(start, self._sample(self._asking, asking), self._sample(self._pool, pool), width)
        if loss is None:
            return start
        population = start + self._rng.uniform(-reach, reach, (_POPULATION, len(start)))
        population[0] = start
        evolve: Any = differential_evolution  # Its stubs know neither whole populations nor `seed`.
        best = evolve(
            loss,
            np.column_stack([start - reach, start + reach]),
            strategy="randtobest1bin",
            maxiter=_GENERATIONS,
            tol=0,
            atol=1e-7,
            mutation=(0.4, 0.9),
            recombination=0.8,
            seed=self._rng,
            polish=False,
            init=population,
            updating="deferred",
            vectorized=True,
        )
        return np.asarray(best.x)

    def _sample(self, among: Mask, count: int) -> Mask:
        chosen = np.zeros_like(among)
        chosen[self._order[among[self._order]][:count]] = True
        return chosen

    def _loss(self, start: Floats, asking: Mask, pool: Mask, width: int) -> Imbalance | None:
        """The candidates obey the rules of the matching. None if those leave none."""
        space = _space(self._blocks, _normalised(start), self._kinds)
        near = nearest(space, asking, pool, width, replace(self._problem.rules, ranks=None))
        if not len(near.query):
            return None
        order = np.lexsort((near.match, snapped(near.distance, 1.0), near.query))
        cells, firsts, counts = np.unique(near.query[order], return_index=True, return_counts=True)
        # A row with fewer candidates than the others repeats its own.
        links = order[firsts[:, None] + np.arange(min(int(counts.max()), width)) % counts[:, None]]
        covariates = np.vstack([block for name, block in self._blocks.items() if name not in _SCORES])
        return Imbalance(
            blocks=list(self._blocks.values()),
            covariates=covariates,
            asking=near.queries.leaders[cells],
            sizes=near.queries.sizes[cells],
            candidates=near.pool.leaders[near.match[links]],
            matches=self._problem.options.matches,
        )


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights)
    return np.asarray(weights / weights.sum())
