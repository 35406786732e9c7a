"""Weights that carry the effect over from labels found in both groups to those found in only one.

Borrowing such a row's missing outcome from similar labels leaves confounding: a label of one or two rows is
barely known, and any error in its level passes for effect. So rows are compared only within their labels, and
both groups of a label are multiplied alike, until those rows resemble the whole target population (Dahabreh
and others 2019). Only the effect is then extrapolated, and where there is none, nothing is.

The multipliers are the linear calibration weights of Deville and Särndal (1992). With traits z,

    g = 1 + z @ b,    such that    sum of g z over the compared rows = sum of z over all target rows.

Of all multipliers that do so, they are the nearest to 1. Results have shape (replications, rows).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from causal_dag.learning.high_cardinality.label_effects import tilt_to_balance
from causal_dag.learning.high_cardinality.propensity import Refit, refit_labels
from causal_dag.learning.overlap import Overlap
from causal_dag.learning.sample import Sample
from causal_dag.learning.working_models import WorkingModel
from causal_dag.numerics.arrays import Floats, Mask

_REDUNDANT = 1e-10  # A direction of the traits with so small a share of the largest variance is rounding.


@dataclass(frozen=True)
class Transport:
    propensity: Floats
    overlap: Overlap
    multipliers: Floats  # They average 1 over the target rows that are kept.


def fit_transport(sample: Sample, model: WorkingModel) -> Transport:
    fits, overlap = refit_labels(sample, model, for_matching=False)
    parts = [
        fit.rows.restore(_transport(fit, kept[fit.rows.order], sample.among_treated))
        for fit, kept in zip(fits, overlap.kept, strict=True)
    ]
    propensity, multipliers = np.stack(parts, axis=1)
    return Transport(propensity, overlap, multipliers)


def _transport(fit: Refit, kept: Mask, among_treated: bool) -> Floats:
    """Shape (2, rows): the propensity and the multipliers."""
    treated = fit.rows.treated
    compared = kept & fit.mixed
    target = kept & (treated | (not among_treated))
    index = fit.index.copy()
    if not (compared & target).any():
        return np.array([expit(index), np.full(len(index), np.nan)])
    basis = fit.basis[:, compared]
    tilted = tilt_to_balance(index[compared], basis, treated[compared], among_treated=among_treated)
    if tilted is not None:
        index[compared] = tilted
    traits = np.vstack([fit.basis, fit.effects, fit.effects**2])
    own = traits[:, compared & target]
    missing = traits[:, target & ~compared].sum(axis=1)
    slopes = np.linalg.lstsq(own @ own.T, missing, rcond=_REDUNDANT)[0]
    multipliers = compared * (1 + slopes @ traits).clip(0)
    return np.array([expit(index), multipliers / multipliers[target].mean()])
