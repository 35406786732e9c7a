"""Matching on a weighted distance, whose weights evolve to leave the least imbalance.

The idea is Diamond and Sekhon's (2013). Each control has a weight, and so have the logits of two
propensities: the usual one, and one with curves and products.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.matching.curved_terms import with_curves
from causal_dag.estimators.matching.genetic_loss import Imbalance
from causal_dag.estimators.matching.pipeline import Search, fit_matching
from causal_dag.estimators.matching.task import Task
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import format_terms
from causal_dag.learning.glm import FAMILIES
from causal_dag.learning.weighted_glm import fit_weighted, linear_index, standardised
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.neighbours.cells import Kinds, kinds_of
from causal_dag.numerics.neighbours.search import nearest
from causal_dag.numerics.neighbours.spaces import Points
from causal_dag.tables.dataset import Dataset

_SCORES = ("(propensity)", "(curved propensity)")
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
    return fit_matching(plan, dataset, explain, _search)


def _search(task: Task) -> Search:
    blocks = _blocks(task)
    kinds = kinds_of(task.groups.columns[0], len(task.treated))
    found = [_Evolution(task, blocks, kinds, pool).weights() for pool in task.pools]
    spaces = [_space(blocks, weights, kinds) for weights in found]
    keys = ("covariate_weights", "covariate_weights_for_untreated")
    fields = {key: dict(zip(blocks, weights, strict=True)) for key, weights in zip(keys, found, strict=False)}
    words = f"a distance with weights evolved for balance (seed {task.groups.plan.options.seed})"
    return Search(spaces[0], words, spaces[-1], fields=fields)


def _blocks(task: Task) -> dict[str, Floats]:
    """For each weight, its coordinates, with a variance of 1 in all. A category has one for every label."""
    groups = task.groups
    blocks = {}
    for term in groups.controls:
        block = groups.columns[0][[source == term for source, _ in groups.sources]]
        if term.name in groups.chunk.levels and groups.plan.graph.details(term.name).type != "set":
            block = np.vstack([1 - block.sum(axis=0), block])
        if len(block := block[np.ptp(block, axis=1) > 0]):
            block = block - block.mean(axis=1, keepdims=True)
            blocks[format_terms([term])[0]] = block / np.sqrt(block.var(axis=1).sum())
    if len(blocks) > 1:
        scores = np.array([logit(task.propensity), _curved_logit(task)])
        blocks |= zip(_SCORES, standardised(scores[None])[0, 1:, None], strict=True)
        if groups.wide:  # That propensity is cross-fitted, and so differs between equal rows.
            del blocks[_SCORES[0]]
    return blocks


def _curved_logit(task: Task) -> Floats:
    terms = with_curves(standardised(task.groups.columns)[0])[None]
    ridge = np.full(terms.shape[1], _CURVE_PRECISION)
    ridge[0] = 0
    model = fit_weighted(
        FAMILIES["logistic"], terms, task.groups.treated.astype(float), task.overlap.kept, ridge
    )
    return np.asarray(linear_index(model.coefficients, terms)[0])


def _space(blocks: Mapping[str, Floats], weights: Floats, kinds: Kinds) -> Points:
    parts = [block * np.sqrt(weight) for block, weight in zip(blocks.values(), weights, strict=True)]
    return Points(np.vstack([np.empty((0, len(kinds.codes))), *parts]), kinds=kinds)


class _Evolution:
    """The search for the weights with which one arm's rows seek matches in the other."""

    def __init__(self, task: Task, blocks: Mapping[str, Floats], kinds: Kinds, pool: int) -> None:
        self._task = task
        self._kinds = kinds
        self._asking = task.arms[1 - pool]
        self._pool = task.arms[pool]
        # The order of the rows shows in the last digits of a mean, and evolution would magnify that.
        self._blocks = {name: block.round(5) for name, block in blocks.items()}
        self._rng = np.random.default_rng(task.groups.plan.options.seed)
        strata = () if task.rules.strata is None else (task.rules.strata,)
        self._order = np.lexsort((task.treated, *strata, kinds.codes))[
            self._rng.permutation(len(kinds.codes))
        ]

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
        near = nearest(space, asking, pool, width, replace(self._task.rules, ranks=None))
        if not len(near.query):
            return None
        order = np.lexsort((near.match, near.distance, near.query))
        cells, firsts, counts = np.unique(near.query[order], return_index=True, return_counts=True)
        # A row with fewer candidates than the others repeats its own.
        links = order[firsts[:, None] + np.arange(min(int(counts.max()), width)) % counts[:, None]]
        covariates = np.vstack([block for name, block in self._blocks.items() if name not in _SCORES])
        return Imbalance(
            list(self._blocks.values()),
            covariates,
            near.queries.leaders[cells],
            near.queries.sizes[cells],
            near.pool.leaders[near.match[links]],
            self._task.groups.plan.options.matches,
        )


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights)
    return np.asarray(weights / weights.sum())
