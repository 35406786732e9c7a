"""Least squares on a whole batch, for sums of the last few coefficients.

A matrix holds controls, then the regressors of interest, then the outcome, with shape (replications, columns,
rows). For regressors X, the whitener W is the inverse of the Cholesky factor of X X', so that Q = W X has
orthonormal rows. For a contrast c of the coefficients::

    weights = (W c)' Q        estimate = weights · y        leverage = the column sums of Q²

A regressor that the earlier ones already explain is left out, in that replication only. Where the products
are ill-conditioned the factorisation is repeated on Q, which is the algorithm known as CholeskyQR2.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_dag.numerics.arrays import Floats, Mask, reciprocal, row_by_row
from causal_dag.numerics.matrix import Matrix

# Shares of a column's variance that the earlier columns leave. Sums of products keep about 15 digits, so the
# first is rounding error, and at the second a single factorisation keeps only nine.
_REDUNDANT = 1e-13
_ILL_CONDITIONED = 1e-6
_MOST_COLUMNS_FOR_GRAM_SCHMIDT = 4  # For speed alone; benchmarks/studies.py times it.


@dataclass(frozen=True)
class Influence:
    """The influence function of some estimates: estimate - truth = sum of weights x errors."""

    weights: Floats  # (replications, estimates, rows)
    residuals: Floats  # (replications, rows)
    leverage: Floats  # (replications, rows)
    residual_df: Floats  # (replications,)

    @classmethod
    def of_mean(cls, deviations: Floats, residual_df: Floats) -> "Influence":
        """Of a plain mean, from each row's deviation from it."""
        evenly = np.full_like(deviations, 1 / deviations.shape[1])
        return cls(evenly[:, None], deviations, evenly, residual_df)


@dataclass(frozen=True)
class LinearFit:
    """The estimates of some contrasts, and how the regressors depend on each other."""

    value: Floats  # (replications, contrasts)
    influence: Influence
    # Each of shape (replications, regressors): a column's sum of squares, and the share of it that is its
    # own, given the columns before it. The share is zero for a column that was left out.
    squares: Floats
    own_share: Floats
    penalty: Floats | None = None
    # The expected squared bias from the penalty, per unit of error variance.
    shrinkage: Floats | float = 0.0


@row_by_row()
def least_squares(matrix: Matrix, contrasts: Floats, penalty: Floats | None = None) -> LinearFit:
    """``contrasts`` has one row for each estimate, which weights the coefficients of the last regressors.

    ``penalty``, of shape (replications, regressors), is a ridge on each coefficient.
    """
    if matrix.width <= _MOST_COLUMNS_FOR_GRAM_SCHMIDT and len(matrix.spans) == 1 and penalty is None:
        return _by_gram_schmidt(matrix, contrasts)
    whitener, own_share, products = _whiten_accurately(matrix, penalty)
    # Coefficients are whitener' @ gram, so a contrast of them is a direction among the whitened columns.
    directions = contrasts @ whitener[:, :, -contrasts.shape[1] :].mT
    value = np.vecdot(directions, products[:, None])
    rank = np.count_nonzero(own_share, axis=1)
    shrinkage = np.zeros(())
    if penalty is not None:
        rank = rank - np.vecdot((whitener**2).sum(axis=1), penalty)
        shrinkage = np.vecdot((directions @ whitener) ** 2, penalty[:, None])
    influence = _influence(matrix, whitener, directions, products, rank)
    return LinearFit(
        value=value,
        influence=influence,
        squares=matrix.gram.diagonal(0, 1, 2)[:, :-1],
        own_share=own_share,
        penalty=penalty,
        shrinkage=shrinkage,
    )


def either_fit(chosen: Mask, first: LinearFit, second: LinearFit) -> LinearFit:
    """The estimates of ``first`` in the chosen replications, and otherwise those of ``second``."""

    def either(one: Floats, other: Floats) -> Floats:
        return np.where(chosen.reshape(-1, *[1] * (one.ndim - 1)), one, other)

    influence = Influence(
        weights=either(first.influence.weights, second.influence.weights),
        residuals=either(first.influence.residuals, second.influence.residuals),
        leverage=either(first.influence.leverage, second.influence.leverage),
        residual_df=either(first.influence.residual_df, second.influence.residual_df),
    )
    return replace(second, value=either(first.value, second.value), influence=influence)


def partial_out(gram: Floats, count: int, noise: Floats) -> tuple[Floats, Floats]:
    """The sums of products of the later columns with the first ``count`` taken out, and the rank of those."""
    whitener, own_share = whiten(gram[:, :count, :count], noise[:, :count])
    explained = whitener @ gram[:, :count, count:]
    return gram[:, count:, count:] - explained.mT @ explained, np.count_nonzero(own_share, axis=1)


def _influence(
    matrix: Matrix, whitener: Floats, directions: Floats, fitted: Floats, rank: Floats
) -> Influence:
    """One pass over the rows. ``directions`` and ``fitted`` are coefficients of the whitened regressors."""
    weights = np.empty((matrix.replications, directions.shape[1], matrix.rows))
    residuals = np.empty((matrix.replications, matrix.rows))
    leverage = np.empty_like(residuals)
    for span, block in matrix.blocks():
        orthonormal = whitener @ block[:, :-1]
        np.matmul(directions, orthonormal, out=weights[..., span])
        np.subtract(block[:, -1], (fitted[:, None] @ orthonormal)[:, 0], out=residuals[:, span])
        np.einsum("rkn,rkn->rn", orthonormal, orthonormal, out=leverage[:, span])
    leverage += matrix.effects.leverage
    return Influence(weights, residuals, leverage, float(matrix.rows - matrix.effects.count) - rank)


def whiten(gram: Floats, noise: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """The lower triangle W that makes columns orthonormal, and each column's own share of its variance.

    W is zero in the row and column of a redundant column, so W'W is a generalised inverse of ``gram``.
    """
    squares = gram.diagonal(0, 1, 2)
    varies = squares > noise
    scale = np.sqrt(reciprocal(squares, varies))
    correlation = gram * scale[:, :, None] * scale[:, None, :]
    np.einsum("rkk->rk", correlation)[:] = 1
    least = np.maximum(_REDUNDANT, noise * scale**2)
    try:
        lower = np.linalg.cholesky(correlation)
        kept: Mask = lower.diagonal(0, 1, 2) ** 2 > least
    except np.linalg.LinAlgError:
        kept = np.zeros_like(varies)
    if not kept.all():
        lower, kept = _cholesky_without_redundant(correlation, least)
    kept &= varies
    whitener = np.linalg.inv(lower) * (scale * kept)[:, None, :] * kept[:, :, None]
    return whitener, np.where(kept, lower.diagonal(0, 1, 2) ** 2, 0.0)


def _cholesky_without_redundant(correlation: Floats, least: Floats) -> tuple[Floats, Mask]:
    lower = np.zeros_like(correlation)
    kept = np.zeros(least.shape, bool)
    for j in range(least.shape[1]):
        column = correlation[:, j:, j] - (lower[:, j:, :j] @ lower[:, j, :j, None])[..., 0]
        kept[:, j] = column[:, 0] > least[:, j]
        lower[:, j:, j] = column * np.sqrt(reciprocal(column[:, 0], kept[:, j]))[:, None]
        lower[~kept[:, j], j] = np.arange(least.shape[1]) == j
    return lower, kept


def _whiten_accurately(matrix: Matrix, penalty: Floats | None) -> tuple[Floats, Floats, Floats]:
    """The whitener, the own shares, and the outcome's products with the whitened regressors."""
    ridge = np.zeros((1, 1, 1)) if penalty is None else penalty[:, None]
    gram = matrix.gram[:, :-1, :-1]
    gram = gram if penalty is None else gram + ridge * np.eye(matrix.width - 1)
    whitener, own_share = whiten(gram, matrix.noise[:, :-1])
    products = whitener @ matrix.gram[:, :-1, -1:]
    if ((own_share > 0) & (own_share < _ILL_CONDITIONED)).any():
        # Sums of products lose twice the digits that the columns do. A second round wins them back.
        gram = (whitener * ridge) @ whitener.mT
        products = np.zeros_like(products)
        for _, block in matrix.blocks():
            orthonormal = whitener @ block[:, :-1]
            gram += orthonormal @ orthonormal.mT
            products += orthonormal @ block[:, -1, :, None]
        again, share = whiten(gram, _REDUNDANT * reciprocal(own_share, own_share > 0))
        whitener = again @ whitener
        products = again @ products
        own_share = own_share * share * gram.diagonal(0, 1, 2)
    return whitener, own_share, products[..., 0]


def _by_gram_schmidt(matrix: Matrix, contrasts: Floats) -> LinearFit:
    """For a few columns, sweeping (replications, rows) arrays beats one matrix product a replication."""
    columns = matrix.whole().transpose(1, 0, 2)
    count = matrix.width - 1
    first = matrix.width - 1 - contrasts.shape[1]
    squares = np.vecdot(columns[:-1], columns[:-1])
    least = np.maximum(_REDUNDANT * squares, matrix.noise.T[:-1])
    own = np.empty_like(squares)
    # The contrasts, restated for the orthogonal columns. The outcome's entry ends as minus the estimate.
    directions = np.zeros((count + 1, matrix.replications, len(contrasts)))
    directions[first:-1] = contrasts.T[:, None]
    weights: list[Floats] = []
    leverages: list[Floats] = []
    for j, column in enumerate(columns[:-1]):
        remaining = np.vecdot(column, column) if j else squares[0]
        own[j] = np.where(remaining > least[j], remaining, 0.0)
        dual = column * reciprocal(remaining, own[j] > 0)[:, None]
        slopes = np.vecdot(columns[j + 1 :], dual)[..., None]
        columns[j + 1 :] -= slopes * column
        if j >= first:
            directions[j + 1 :] -= slopes * directions[j]
            is_plain = contrasts.shape == (1, 1) and contrasts[0, 0] == 1
            weights.append(dual[:, None] if is_plain else directions[j][..., None] * dual[:, None])
        column *= dual
        leverages.append(column)
    leverage = leverages[0]
    for part in (*leverages[1:], matrix.effects.leverage):
        leverage += part
    residual_df = float(matrix.rows - matrix.effects.count) - (own > 0).sum(axis=0)
    influence = Influence(sum(weights[1:], weights[0]), columns[-1], leverage, residual_df)
    return LinearFit(-directions[-1], influence, squares.T, (own * reciprocal(squares, own > 0)).T)
