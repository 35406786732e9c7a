"""Which GLM an outcome calls for, and its fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causal_dag.errors import DataError
from causal_dag.estimators.groups.sample import Groups
from causal_dag.learning.weighted_glm import ALL_FAMILIES, WeightedFit, fit_weighted
from causal_dag.numerics.arrays import Floats, Integers, Mask

NAMES = tuple(ALL_FAMILIES)
LINEAR, LOGISTIC, POISSON = map(NAMES.index, ("linear", "logistic", "poisson"))
WORDS = ("linear", "logistic", "Poisson")
_CLEARLY_BETTER = 3.0  # A z score.


def choose_families(groups: Groups, columns: Floats, arms: Sequence[Mask]) -> Integers:
    """For each replication, a position in `NAMES`. ``arms`` are the rows of each model to be fitted.

    Whole numbers need not be counts that multiply, so they keep a line where it clearly fits better.
    """
    outcome = groups.outcome
    asked = groups.plan.options.family
    is_binary = ((outcome == 0) | (outcome == 1)).all(axis=1)
    is_amount = (outcome >= 0).all(axis=1)
    if asked:
        if not {"logistic": is_binary, "poisson": is_amount}.get(asked, np.True_).all():
            needs = "0s and 1s" if asked == "logistic" else "0 or more"
            raise DataError(
                f"--family {asked} needs an outcome of {needs}, and '{groups.plan.question.outcome}' is not.",
                "Leave out --family.",
            )
        return np.full(len(outcome), NAMES.index(asked))
    families = np.where(is_binary, LOGISTIC, LINEAR)
    if (counts := is_amount & ~is_binary & (outcome == np.rint(outcome)).all(axis=1)).any():
        y = outcome[counts]
        gain = np.zeros(outcome[counts].shape)
        for arm in arms:
            line, curve = (
                fit_weighted(ALL_FAMILIES[name], columns[counts], y, arm[counts]).mean
                for name in ("linear", "poisson")
            )
            gain += np.where(arm[counts], (y - curve) ** 2 - (y - line) ** 2, 0)
        is_line = gain.sum(axis=1) > _CLEARLY_BETTER * np.sqrt(y.shape[1]) * gain.std(axis=1)
        families[counts] = np.where(is_line, LINEAR, POISSON)
    return families


def fit_families(
    families: Integers, columns: Floats, target: Floats, weights: Floats | Mask, ridge: Floats | float = 0.0
) -> WeightedFit:
    """`fit_weighted`, with each replication's own family."""
    if (families == families[0]).all():
        return fit_weighted(ALL_FAMILIES[NAMES[families[0]]], columns, target, weights, ridge)
    given: tuple[Any, ...] = families, columns, target, weights, np.broadcast_to(ridge, columns.shape[:2])
    shares = [np.flatnonzero(families == family) for family in np.unique(families)]
    fits = [vars(fit_families(*(each[share] for each in given))).values() for share in shares]
    back = np.argsort(np.concatenate(shares))
    return WeightedFit(*(np.concatenate(parts)[back] for parts in zip(*fits, strict=True)))


def predict(families: Integers, index: Floats) -> tuple[Floats, Floats]:
    """The mean at each index, and its slope there."""
    means, slopes = np.empty((2, *index.shape))
    for code in np.unique(families):
        family = ALL_FAMILIES[NAMES[code]]
        own = families == code
        means[own] = mean = family.mean(index[own])
        slopes[own] = family.variance(mean)
    return means, slopes
