"""Inverse propensity weights, and the one cap on them.

With propensity p, a treated row weighs 1 / p and an untreated one 1 / (1 - p). For the effect among the
treated, both are multiplied by p. Rows that are not ``kept`` weigh 0.

The cap is the bound 5 / (sqrt(n) log n) on p of Gruber and others (2022). It is restated as a row's share of
the target population, so that it suits a rare group and the effect among the treated too. It rises with the
size of the group, so its bias vanishes in a large table. Arrays have rows last, after any other axes.
"""

import numpy as np

from causal_dag.numerics.arrays import Floats, Mask


def inverse_weights(propensity: Floats, treated: Mask, kept: Mask, *, among_treated: bool) -> Floats:
    own = np.where(treated, propensity, 1 - propensity)
    return np.where(kept, (propensity if among_treated else 1) / own, 0)


def capped_weights(
    propensity: Floats, treated: Mask, kept: Mask, *, among_treated: bool
) -> tuple[Floats, Mask]:
    """The weights, and which of them met the cap."""
    weights = inverse_weights(propensity, treated, kept, among_treated=among_treated)
    cap = np.where(treated, *_caps(treated, kept, among_treated))
    return np.minimum(weights, cap), weights > cap


def truncated_propensity(propensity: Floats, treated: Mask, *, among_treated: bool) -> Floats:
    """The same cap as a bound on the propensity, for an analysis that goes on with that and not weights."""
    treated_cap, untreated_cap = _caps(treated, np.ones_like(treated), among_treated)
    if among_treated:
        return np.minimum(propensity, untreated_cap / (1 + untreated_cap))
    return propensity.clip(1 / treated_cap, 1 - 1 / untreated_cap)


def _caps(treated: Mask, kept: Mask, among_treated: bool) -> tuple[Floats, Floats]:
    """The largest weight of a treated row, and of an untreated one."""
    treated_rows = (kept & treated).sum(axis=-1, keepdims=True)
    untreated_rows = (kept & ~treated).sum(axis=-1, keepdims=True)
    target = treated_rows if among_treated else treated_rows + untreated_rows

    def cap(rows: Floats) -> Floats:
        size = 2.0 * np.minimum(rows, target)
        # In a tiny group the bound would fall below the usual weight, so twice that is always allowed.
        return np.asarray(target * np.maximum(np.log(size) / (5 * np.sqrt(size)), 4 / size))

    return cap(treated_rows), cap(untreated_rows)
