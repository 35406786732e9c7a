"""Clustered errors for a comparison of whole units, as in a cluster trial.

With no unit effects, a fit is drawn towards each unit's own shock, by the sum H of its rows' leverages. For
regressors that are constant within units, Bell and McCaffrey's (2002) CR2 variance is

    sum over units of (sum of w e)**2 / (1 - H)

The degrees of freedom are Satterthwaite's under a random effect of the unit, as Imbens and Kolesár (2016)
advise. With equal units and no controls, this is the t test of the units' means.
"""

import numpy as np

from causal_dag.numerics.arrays import TIE, Integers, reciprocal, run_starts
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import StandardErrors, from_variance

_MOST_LEVERAGE = 0.95  # A judgement: a unit that the fit all but passes through must not blow the error up.


def between_unit_errors(influence: Influence, unit: Integers) -> StandardErrors:
    starts = run_starts(unit)
    sizes = np.diff(starts, append=len(unit))

    def totals(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.add.reduceat(values, starts, axis=-1))

    weights = influence.weights
    residuals = influence.residuals
    squared_weights = totals(weights**2)
    # What controls that vary within a unit add to a row's leverage does not hide the unit's shock.
    leverage = sizes * np.minimum.reduceat(influence.leverage, starts, axis=-1)
    inflation = 1 / (1 - np.minimum(leverage, _MOST_LEVERAGE))[:, None]
    variance = np.vecdot(totals(weights * residuals[:, None]) ** 2, inflation)

    squares = np.vecdot(residuals, residuals)
    pairs = max(int(sizes @ (sizes - 1)), 1)
    shared = np.clip(((totals(residuals) ** 2).sum(axis=1) - squares) / pairs, 0, squares / len(unit))
    own = squares / len(unit) - shared
    expected = shared[:, None, None] * totals(weights) ** 2 + own[:, None, None] * squared_weights
    spread = np.vecdot(expected**2, inflation)
    df = np.where(spread > 0, expected.sum(axis=-1) ** 2 * reciprocal(spread, spread > 0), len(starts) - 1)
    # A slope's weights add up to zero. A unit with half their mass is a whole arm, and has no peer.
    mass = np.abs(totals(weights))
    is_comparable = mass.max(axis=-1) < (1 - TIE) * mass.sum(axis=-1) / 2
    return from_variance(np.where(is_comparable, variance, np.nan), df)
