"""Choose, among candidate controls, those that predict the treatment or the outcome.

Choosing by the outcome alone misses a column that is weak there but strong on the treatment, and leaves its
bias in. Choosing by both keeps the interval valid (Belloni, Chernozhukov and Hansen 2014).
"""

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.least_squares import partial_out, whiten

_NEARLY_REDUNDANT = 1e-7
_THRESHOLD_WITHIN_A_FAMILY = 4.0


def select_columns(
    gram: Floats, noise: Floats, controls: int, families: Integers, df: int, most: int
) -> Mask:
    """Forward selection, of shape (replications, candidates).

    ``gram`` covers the controls, the candidates, the treatment's terms and the outcome, in that order.
    ``df`` is what the fit without candidates leaves, and ``most`` limits how many are chosen. The first
    of a family must beat the best that chance would give. Its relatives, which refine it, need less.
    """
    candidates = len(families)
    left = _with_one_treatment(partial_out(gram, controls, noise)[0], candidates)
    span = slice(controls, controls + candidates)
    floor = np.maximum(_NEARLY_REDUNDANT * gram.diagonal(0, 1, 2)[:, span], noise[:, span])
    chosen = np.zeros(floor.shape, bool)
    active = np.arange(len(gram))
    threshold = np.full(floor.shape, max(2 * np.log(candidates), _THRESHOLD_WITHIN_A_FAMILY))
    for taken in range(most):
        explained = _explained(left, floor[active])
        explained *= explained > -np.expm1(threshold[active] / (taken + 1 - df))
        best = explained.argmax(axis=1)
        each = np.arange(len(active))
        enters = explained[each, best] > 0
        if not enters.all():
            if not enters.any():
                break
            active = active[enters]
            best = best[enters]
            left = left[enters]
            each = each[: enters.sum()]
        chosen[active, best] = True
        threshold[active] = np.where(
            families == families[best, None], _THRESHOLD_WITHIN_A_FAMILY, threshold[active]
        )
        column = left[each, best]
        left -= column[:, :, None] * (column / column[each, best, None])[:, None, :]
    return chosen


def _with_one_treatment(left: Floats, candidates: int) -> Floats:
    """Reduce a treatment of several terms to the one mix of them that its summed effect is read from."""
    terms = left.shape[1] - candidates - 1
    if terms == 1:
        return left
    whitener, _ = whiten(left[:, candidates:-1, candidates:-1])
    inverse = whitener.mT @ whitener
    mix = np.zeros((len(left), terms + 1, 2))
    mix[:, :-1, 0] = inverse.sum(axis=2)
    mix[:, :-1, 1] = -np.vecdot(inverse, left[:, None, -1, candidates:-1])
    mix[:, -1, 1] = 1
    left = np.concatenate([left[:, :, :candidates], left[:, :, candidates:] @ mix], axis=2)
    return np.concatenate([left[:, :candidates], mix.mT @ left[:, candidates:]], axis=1)


def _explained(left: Floats, floor: Floats) -> Floats:
    """Each candidate's R² on treatment and outcome together. -df log(1 - R²) is then χ² with 2 df."""
    own = left.diagonal(0, 1, 2)[:, :-2]
    xx = left[:, -2, -2, None]
    xy = left[:, -2, -1, None]
    yy = left[:, -1, -1, None]
    with_x = left[:, -2, :-2]
    with_residual = left[:, -1, :-2] - with_x * (xy / xx)
    residual = np.maximum(yy - xy**2 / xx, 1e-10 * yy)
    explained: Floats = (with_x**2 / xx + with_residual**2 / residual) * reciprocal(own, own > floor)
    return explained
