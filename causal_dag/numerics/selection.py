"""Double selection: choose, among candidate controls, those that predict the treatment or the outcome.

Choosing by the outcome alone misses a column that is weak there but strong on the treatment, and leaves its
bias in. Choosing by both keeps the interval valid (Belloni, Chernozhukov and Hansen 2014).

The search is forward stepwise, by sweeps of a Gram matrix of shape (replications, columns, columns). The best
of p candidates enters if ``-df log(1 - R²)`` passes 2 log p, where R² is its partial R² on both.
"""

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, first_maximum, reciprocal
from causal_dag.numerics.least_squares import partial_out, whiten

_NEARLY_REDUNDANT = 1e-7  # A share of variance. With less of its own, a column's R² has too few digits.
_THRESHOLD_WITHIN_A_FAMILY = 4.0  # Akaike's penalty for two coefficients.


def select_columns(
    gram: Floats, noise: Floats, controls: int, families: Integers, df: int, most: int
) -> Mask:
    """Forward selection, of shape (replications, candidates).

    ``gram`` covers the controls, the candidates, the treatment's terms and the outcome, in that order.
    ``df`` is what the fit without candidates leaves, and ``most`` limits how many are chosen. The first
    of a family must beat the best that chance would give. Its relatives, which refine it, need less.
    """
    candidates = len(families)
    swept = _with_one_treatment(partial_out(gram, controls, noise)[0], candidates)
    span = slice(controls, controls + candidates)
    floor = np.maximum(_NEARLY_REDUNDANT * gram.diagonal(0, 1, 2)[:, span], noise[:, span])
    chosen = np.zeros(floor.shape, bool)
    active = np.arange(len(gram))
    threshold = np.full(floor.shape, max(2 * np.log(candidates), _THRESHOLD_WITHIN_A_FAMILY))
    for taken in range(most):
        explained = _r_squared(swept, floor[active])
        explained *= explained > -np.expm1(threshold[active] / (taken + 1 - df))
        best = first_maximum(explained)
        each = np.arange(len(active))
        enters = explained[each, best] > 0
        if not enters.all():
            if not enters.any():
                break
            active = active[enters]
            best = best[enters]
            swept = swept[enters]
            each = each[: enters.sum()]
        chosen[active, best] = True
        threshold[active] = np.where(
            families == families[best, None], _THRESHOLD_WITHIN_A_FAMILY, threshold[active]
        )
        column = swept[each, best]
        swept -= column[:, :, None] * (column / column[each, best, None])[:, None, :]
    return chosen


def _with_one_treatment(swept: Floats, candidates: int) -> Floats:
    """Reduce a treatment of several terms to the one mix of them that its summed effect is read from."""
    terms = swept.shape[1] - candidates - 1
    if terms == 1:
        return swept
    whitener, _ = whiten(swept[:, candidates:-1, candidates:-1])
    inverse = whitener.mT @ whitener
    mix = np.zeros((len(swept), terms + 1, 2))
    mix[:, :-1, 0] = inverse.sum(axis=2)
    mix[:, :-1, 1] = -np.vecdot(inverse, swept[:, None, -1, candidates:-1])
    mix[:, -1, 1] = 1
    swept = np.concatenate([swept[:, :, :candidates], swept[:, :, candidates:] @ mix], axis=2)
    return np.concatenate([swept[:, :candidates], mix.mT @ swept[:, candidates:]], axis=1)


def _r_squared(swept: Floats, floor: Floats) -> Floats:
    """Each candidate's R² on treatment and outcome together. -df log(1 - R²) is then χ² with 2 df."""
    own = swept.diagonal(0, 1, 2)[:, :-2]
    xx = swept[:, -2, -2, None]
    xy = swept[:, -2, -1, None]
    yy = swept[:, -1, -1, None]
    with_x = swept[:, -2, :-2]
    with_residual = swept[:, -1, :-2] - with_x * (xy / xx)
    residual = np.maximum(yy - xy**2 / xx, 1e-10 * yy)
    explained: Floats = (with_x**2 / xx + with_residual**2 / residual) * reciprocal(own, own > floor)
    return explained
