"""Synthetic control: the mix of donors that follows the treated units most closely in the history."""

import numpy as np

from causal_dag.campaigns.lift.fits import MOST_PLACEBOS, Fit, aligned, before_and_after
from causal_dag.campaigns.lift.min_norm_weights import most_even
from causal_dag.campaigns.lift.simplex import simplex_weights
from causal_dag.numerics.arrays import Floats, Integers

_FOLDS = 3


def fit(target: Floats, donors: Floats, history: int, align: str | None, placebos: bool) -> Fit:
    # Copies count once, or each would predict its twin perfectly and pass for a placebo with no error.
    first = np.concatenate([[True], (donors[1:] != donors[:-1]).any(1)])
    copy_of = first.cumsum() - 1
    series = np.vstack([target, donors[first]])
    count = len(series) - 1
    stand_ins = min(count, MOST_PLACEBOS) if placebos and count > 1 else 0
    rows = np.concatenate([[0], np.linspace(1, count, stand_ins).round()]).astype(np.int64)

    levels = series[:, :history].mean(1)
    comparable = aligned(series, levels, align)
    sizes = levels[rows, None] if align == "ratio" else 1.0
    # The fit to the history flatters, and with enough donors it is perfect, so errors come from blind fits.
    folds = np.array_split(np.arange(history), min(_FOLDS, history))
    views = [comparable[:, :history], *(_without(series[:, :history], fold, align) for fold in folds)]
    weights, *blind = simplex_weights(np.array(views), rows)
    weights[0, 1:] = most_even(views[0][1:] - views[0][0], weights[0, 1:])
    gaps = comparable[rows] - weights @ comparable
    unseen = (comparable[:, fold] for fold in folds)
    errors = np.hstack([part[rows] - found @ part for found, part in zip(blind, unseen, strict=True)])
    gaps = sizes * gaps
    errors = sizes * errors
    shares = (weights[0, 1:] / np.bincount(copy_of))[copy_of]
    return Fit(gaps, errors, gaps[:, history:].mean(1), shares, before_and_after(history, len(target)))


def _without(series: Floats, fold: Integers, align: str | None) -> Floats:
    """The series as a fit would see them if it lacked these periods, which become zeros."""
    rest = aligned(series, np.delete(series, fold, axis=1).mean(1), align).copy()
    rest[:, fold] = 0.0
    return rest
