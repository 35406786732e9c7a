"""Synthetic control (Abadie, Diamond and Hainmueller 2010), with past outcomes as the only predictors.

The weights w minimise |target - w @ donors|² over the history, with w >= 0 and sum(w) = 1. ``target`` has
shape (periods,) and ``donors`` (donors, periods). The fit to the history flatters, and with enough donors it
is perfect, so the errors of prediction come from blocked cross-validation.
"""

import numpy as np

from causal_dag.campaigns.lift.methods.cohort_fit import CohortFit, aligned, difference_contrast
from causal_dag.campaigns.lift.methods.min_norm_weights import min_norm_weights
from causal_dag.campaigns.lift.methods.simplex import simplex_weights
from causal_dag.numerics.arrays import Floats, Integers

# A limit on time, as each placebo costs a fit for every fold. With the treated units it makes a round 400.
MOST_PLACEBOS = 399
# A judgement: long blocks keep persistent noise out of the fit. benchmarks/lift_error_rates.py checks it.
_FOLDS = 3


def fit(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> CohortFit:
    # Copies count once, or each would predict its twin perfectly and pass for a placebo with no error.
    is_distinct = np.concatenate([[True], (donors[1:] != donors[:-1]).any(1)])
    copy_of = is_distinct.cumsum() - 1
    series = np.vstack([target, donors[is_distinct]])
    count = len(series) - 1
    placebo_count = min(count, MOST_PLACEBOS) if placebos and count > 1 else 0
    rows = np.concatenate([[0], np.linspace(1, count, placebo_count).round()]).astype(np.int64)

    levels = series[:, :history].mean(1)
    comparable = aligned(series, levels, align)
    whole = comparable[:, :history]
    folds = np.array_split(np.arange(history), min(_FOLDS, history))
    training_sets = [_without_fold(series[:, :history], fold, align) for fold in folds]
    weights, *fold_weights = simplex_weights(np.array([whole, *training_sets]), rows)
    weights[0, 1:] = min_norm_weights(whole[1:] - whole[0], weights[0, 1:])

    sizes = levels[rows, None] if align == "ratio" else 1.0
    gaps = sizes * (comparable[rows] - weights @ comparable)
    held_out = [own @ whole[:, fold] for own, fold in zip(fold_weights, folds, strict=True)]
    return CohortFit(
        gaps=gaps,
        errors=sizes * (whole[rows] - np.hstack(held_out)),
        estimates=gaps[:, history:].mean(1),
        weights=(weights[0, 1:] / np.bincount(copy_of))[copy_of],
        contrast=difference_contrast(history, len(target)),
    )


def _without_fold(series: Floats, fold: Integers, align: str | None) -> Floats:
    """The series as a fit would see them if it lacked these periods, which become zeros."""
    rest = aligned(series, np.delete(series, fold, axis=1).mean(1), align).copy()
    rest[:, fold] = 0.0
    return rest
