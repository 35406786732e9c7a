"""A dynamic panel of many units seen briefly, where absorbing unit effects would bias it (Nickell 1981).

A unit's mean holds its future, which today's error affects once outcomes persist or feed back. So each row
is compared with its unit's later rows, and instrumented by its distance from the earlier ones
(Hayakawa 2009). With k rows still to come in the unit, the first is the forward orthogonal deviation::

    sqrt(k / (k + 1)) (x - mean of the later rows)

Columns have shape (replications, columns, rows).
"""

from dataclasses import replace

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.least_squares import Influence, LinearFit, whiten
from causal_dag.numerics.matrix import Matrix

_FEEDBACK_Z = 3.0  # A judgement: the instrumented fit is much noisier, so it needs clear evidence.


def feeds_back(matrix: Matrix, previous_outcome: int, treatment_terms: int) -> Mask:
    """Whether that column predicts the treatment. If not, the treatment's coefficient has no such bias."""
    whitener, _ = whiten(matrix.gram[:, :-1, :-1], matrix.noise[:, :-1])
    precision = whitener.mT @ whitener
    own = precision.diagonal(0, 1, 2)
    terms = slice(-treatment_terms, None)
    explained = precision[:, previous_outcome, terms] ** 2 / (own[:, previous_outcome, None] * own[:, terms])
    found: Mask = explained.max(axis=1) * (matrix.rows - matrix.effects.count) > _FEEDBACK_Z**2
    return found


def without_nickell_bias(matrix: Matrix, unit: Integers, contrasts: Floats, within: LinearFit) -> LinearFit:
    """``within`` is the plain fit to the same matrix. The new fit's errors must be clustered by unit."""
    sizes = np.bincount(unit)
    before = np.arange(len(unit), dtype=float) - (np.cumsum(sizes) - sizes)[unit]
    after = sizes.astype(float)[unit] - 1 - before
    whitener, _ = whiten(matrix.gram[:, :-1, :-1], matrix.noise[:, :-1])
    columns = matrix.whole()
    columns[:, :-1] = whitener @ columns[:, :-1]
    # Each unit's rows add up to zero, so one running total serves for every unit, forwards and backwards.
    cumulative: Floats = np.cumsum(columns, axis=-1)
    is_inner = (before > 0) & (after > 0)
    instruments = (columns - (cumulative - columns) * reciprocal(before, is_inner))[:, :-1] * is_inner
    columns += cumulative * reciprocal(after, is_inner)
    columns *= np.sqrt(after / (after + 1)) * is_inner
    moments = np.nan_to_num(instruments @ columns.mT)
    inverse = np.linalg.pinv(moments[..., :-1], rtol=1e-10)
    coefficients = inverse @ moments[..., -1:]
    directions = contrasts @ whitener[:, :, -contrasts.shape[-1] :].mT
    residuals = columns[:, -1] - (coefficients.mT @ columns[:, :-1])[:, 0]
    influence = Influence(
        directions @ inverse @ instruments, residuals, np.zeros_like(residuals), within.influence.residual_df
    )
    return replace(within, value=(directions @ coefficients)[..., 0], influence=influence)
