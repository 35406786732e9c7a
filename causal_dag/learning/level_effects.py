"""TRANSITIONAL. Logistic fits with an effect for each of very many labels, and scores tilted until weights balance.

For one replication: ``basis`` has shape (columns, rows), and each of ``codes`` gives the rows' labels.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from causal_dag.numerics.arrays import Floats, Integers, Mask

_MOST_STEPS = 25
_SETTLED = 2e-3  # The mean change in the log odds.
_LONGEST_STEP = 1.5
_NO_SHRINKAGE = 1e-3
_VARIANCES = (1e-4, 25.0)
_BALANCED = 1e-6


def in_mixed_labels(codes: Sequence[Integers], flags: Mask) -> Mask:
    """The rows whose every label is found both with and without the flag, among such rows."""
    mixed = np.ones_like(flags)
    count = -1
    while count != (count := int(mixed.sum())):
        for labels in codes:
            flagged = np.bincount(labels, flags & mixed)
            rows = np.bincount(labels, mixed)
            mixed &= ((flagged > 0) & (flagged < rows))[labels]
    return mixed


def fit_levels(
    basis: Floats, codes: Sequence[Integers], target: Floats, start: Floats | None, *, shrunk: bool
) -> tuple[Floats, Floats]:
    """The log odds, and each category's part of them by row, from Newton steps on each in turn.

    ``shrunk`` effects have a normal prior, whose variance is fitted too (MacKay 1992).
    """
    index = np.full(len(target), logit(target.mean())) if start is None else start.copy()
    effects = [np.zeros(labels.max() + 1) for labels in codes]
    precisions = [1.0 if shrunk else _NO_SHRINKAGE] * len(codes)
    for _ in range(_MOST_STEPS):
        before = index.copy()
        for position, (labels, effect) in enumerate(zip(codes, effects, strict=True)):
            chance = expit(index)
            prior = precisions[position]
            information = np.bincount(labels, chance * (1 - chance))
            step = (np.bincount(labels, target - chance) - prior * effect) / (information + prior)
            effect += (step := step.clip(-_LONGEST_STEP, _LONGEST_STEP))
            index += step[labels]
            if shrunk:
                variance = effect @ effect / (information / (information + prior)).sum()
                precisions[position] = 1 / np.clip(variance, *_VARIANCES)
        chance = expit(index)
        step = _newton(basis, target - chance, chance * (1 - chance))[0]
        index += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        if np.abs(index - before).mean() < _SETTLED:
            break
    return index, np.array([effect[labels] for labels, effect in zip(codes, effects, strict=True)])


def tilt_to_balance(index: Floats, basis: Floats, treated: Mask, *, among_treated: bool) -> Floats | None:
    """Add a combination of ``basis`` to the log odds, such that the weighted groups have equal means of it.

    These are the conditions of Imai and Ratkovic (2014). None where no weights can meet them.
    """
    signs = np.where(treated, -1.0, 1.0)
    # A row's weight is `fixed + moving * exp(sign * index)`.
    fixed, moving = (1.0 * treated, 1.0 * ~treated) if among_treated else (np.ones(1), np.ones(1))
    for _ in range(_MOST_STEPS):
        odds = moving * np.exp(signs * index)
        step, imbalance = _newton(basis, -signs * (fixed + odds), odds)
        if imbalance < _BALANCED:
            return index
        index = index + step / max(float((signs * step * moving).max()) / _LONGEST_STEP, 1.0)
    return None


def _newton(basis: Floats, gradient: Floats, curvature: Floats) -> tuple[Floats, float]:
    """The step for each row, and its squared length in standard errors."""
    slopes = basis @ gradient
    step = np.linalg.lstsq((basis * curvature) @ basis.T, slopes, rcond=1e-10)[0]
    return step @ basis, float(step @ slopes)
