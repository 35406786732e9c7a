"""Logistic fits with an effect for each of very many labels, and scores tilted until their weights balance.

    log odds = coefficients @ basis + the sum, over the categories, of the effect of the row's label

is fitted by backfitting: each category's effects take a step with all else fixed, and then `fit_glm` takes
one for the basis. For one replication: ``basis`` has shape (columns, rows), and each of ``codes`` (rows,).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from causal_dag.learning.glm import LOGISTIC, POISSON, fit_glm, linear_index
from causal_dag.numerics.arrays import Floats, Integers, Mask

# These are judgements, whose bias and coverage benchmarks/clicks_confounding.py measures.
_MOST_SWEEPS = 25
_SETTLED = 2e-3  # The mean change in the log odds.
_LONGEST_STEP = 1.5
_NO_SHRINKAGE = 1e-3
_VARIANCE_RANGE = (1e-4, 25.0)
_BALANCED = 1e-6


def in_mixed_labels(codes: Sequence[Integers], treated: Mask) -> Mask:
    """The rows whose every label is found in both groups, among such rows."""
    mixed = np.ones_like(treated)
    while True:
        before = np.count_nonzero(mixed)
        for labels in codes:
            treated_rows = np.bincount(labels, treated & mixed)
            rows = np.bincount(labels, mixed)
            mixed &= ((treated_rows > 0) & (treated_rows < rows))[labels]
        if np.count_nonzero(mixed) == before:
            return mixed


def fit_label_effects(
    basis: Floats, codes: Sequence[Integers], treated: Mask, start: Floats | None = None, *, shrunk: bool
) -> tuple[Floats, Floats]:
    """The log odds, and each category's part of them by row.

    ``shrunk`` effects have a normal prior, whose variance is fitted too (MacKay 1992).
    """
    target = treated.astype(float)
    index = np.full(len(target), logit(target.mean())) if start is None else start
    probability = expit(index)
    effects = [np.zeros(labels.max() + 1) for labels in codes]
    precisions = [1.0 if shrunk else _NO_SHRINKAGE] * len(codes)
    for _ in range(_MOST_SWEEPS):
        before = index
        for position, (labels, effect) in enumerate(zip(codes, effects, strict=True)):
            probability = expit(index) if position else probability
            prior = precisions[position]
            information = np.bincount(labels, probability * (1 - probability))
            step = (np.bincount(labels, target - probability) - prior * effect) / (information + prior)
            step = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
            effect += step
            index = index + step[labels]
            if shrunk:
                variance = effect @ effect / (information / (information + prior)).sum()
                precisions[position] = 1 / np.clip(variance, *_VARIANCE_RANGE)
        fit = fit_glm(LOGISTIC, basis[None], target[None], offset=index[None], most_steps=1)
        index = fit.index[0]
        probability = fit.mean[0]
        if np.abs(index - before).mean() < _SETTLED:
            break
    return index, np.array([effect[labels] for labels, effect in zip(codes, effects, strict=True)])


def tilt_to_balance(index: Floats, basis: Floats, treated: Mask, *, among_treated: bool) -> Floats | None:
    """Add a combination of ``basis`` to the log odds, such that the weighted groups have equal means of it.

    These are the conditions of Imai and Ratkovic (2014). None where no weights can meet them. A row's weight
    is ``fixed + exp(sign * index)``, so they are the score equations of a Poisson fit to ``-fixed``.
    """
    signs = np.where(treated, -1.0, 1.0)
    fixed = treated.astype(float) if among_treated else np.ones(len(index))
    offset = np.where(treated & among_treated, -np.inf, signs * index)
    columns = signs * basis
    with np.errstate(over="ignore", invalid="ignore"):
        fit = fit_glm(POISSON, columns[None], -fixed[None], offset=offset[None], most_steps=_MOST_SWEEPS)
        imbalance = columns @ (fixed + fit.mean[0])
    if not imbalance @ imbalance < _BALANCED * len(index):
        return None
    return np.asarray(index + linear_index(fit.coefficients, basis[None])[0])
