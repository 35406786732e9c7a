"""A linear mixed model for a whole batch, with coefficients that all units share and each unit's own.

    weight * (y - A' shared - Z' own[unit]) ~ N(0, sigma^2)

A coefficient is either free, or belongs to a group whose coefficients are N(0, tau^2). The caller scales the
columns so that a tau of 1 is plausible, and each tau^2 has a scaled inverse chi-squared prior around that,
with one degree of freedom. Its tail is heavy, so a large coefficient is hardly shrunk. And it keeps tau away
from zero, where plain REML would leave out a term that is too small to prove and large enough to bias.

The variances maximise the restricted likelihood times that prior, by MacKay's (1992) iteration::

    tau^2 = (the sum of the group's squared coefficients + 1) / (their effective number + 1)

Each unit's block of Henderson's (1975) equations is eliminated first, so the work is linear in the units.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal, run_starts
from causal_dag.numerics.least_squares import Influence, whiten
from causal_dag.numerics.matrix import Matrix, rounding_noise

FREE = -1  # The group of the coefficients that are not shrunk. They come first.
_ITERATIONS = 6
_FIRST_VARIANCE = 30.0  # From above, the iteration comes down in a few steps. From below it crawls.
_LEAST_RIDGE = 1e-10  # As a share of a column's sum of squares, for a table with no noise.
_LEAST_UNEXPLAINED = 0.25  # A row that is fitted exactly has no prediction without it.
_REDUNDANT = 1e-12  # A free column with this share of its own is left out.
# For speed and memory alone, which benchmarks/estimation.py measures.
_CELLS_KEPT = 12_000_000
_MOST_ROWS_KEPT = 300_000
_MOST_WORK_ON_LEVERAGE = 2e7  # Rows times columns squared.
_ROWS_A_COLUMN = 200


class MixedModel:
    """The columns. ``shared`` ends with the outcome, and ``own`` starts with a column of ones.

    ``unit`` is sorted, and counts from zero without a break. ``weights`` has shape (replications, rows).
    """

    def __init__(
        self,
        shared: Matrix,
        shared_groups: Integers,
        own: Matrix,
        own_groups: Integers,
        unit: Integers,
        weights: Floats | None = None,
    ) -> None:
        self.shared = shared
        self.shared_groups = shared_groups
        self.own = own
        self.own_groups = own_groups
        self.unit = unit
        self.weights = weights
        # Each unit's level is a coefficient, so only effects beyond those need to be taken out first.
        self.has_further_effects = shared.effects.count > unit[-1] + 1
        self.origin = shared.raw(slice(0, 1))
        self._kept: list[tuple[slice, Floats, Floats]] = []

    def blocks(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """A span of rows, with its weighted shared and own columns."""
        if self._kept:
            yield from self._kept
            return
        kept = []
        rows = len(self.unit)
        absorbed = self.shared.blocks()
        for span in self.shared.spans:
            shared = next(absorbed)[1].copy() if self.has_further_effects else self.shared.raw(span)
            if not self.has_further_effects:
                shared -= self.origin
            own = self.own.raw(span)
            if self.weights is not None:
                shared *= self.weights[:, None, span]
                own *= self.weights[:, None, span]
            if rows <= _MOST_ROWS_KEPT and (self.shared.width + self.own.width) * rows <= _CELLS_KEPT:
                kept.append((span, shared, own))
            yield span, shared, own
        self._kept = kept


@dataclass(frozen=True)
class _Sums:
    """Sums of products, of the shared columns and the outcome, and within each unit."""

    shared: Floats  # (replications, shared + 1, shared + 1)
    crossed: Floats  # (replications, units, own, shared + 1)
    own: Floats  # (replications, units, own, own)


@dataclass(frozen=True)
class MixedFit:
    """The coefficients and what their errors need. Every array starts with an axis of replications."""

    model: MixedModel
    shared: Floats  # (shared,)
    own: Floats  # (units, own)
    shared_ridge: Floats  # sigma^2 / tau^2 for each column, and zero for a free one.
    own_ridge: Floats
    own_share: Floats  # Of each free column's variance, given the units' levels and the columns before it.
    # The mix of the shared columns, and of each unit's level, that is left of the last free column.
    last_free: Floats
    last_free_levels: Floats
    variance: Floats  # sigma^2
    marginal_df: Floats  # What the shared coefficients and the units' levels leave, ...
    residual_df: Floats  # ... and what all of them do.
    covariance: Floats  # Of the shared coefficients, over sigma^2.
    unit_covariance: Floats  # Of a unit's coefficients, given the shared ones, over sigma^2.
    unit_regression: Floats  # (units, own, shared): the shared columns' slopes on a unit's own.

    @property
    def z(self) -> Floats:
        """Each shared coefficient over its posterior standard deviation."""
        deviations = np.sqrt(self.variance[:, None] * self.covariance.diagonal(0, 1, 2))
        return self.shared * reciprocal(deviations, deviations > 0)

    def prediction_errors(self) -> Floats:
        """Each row's residual, had it been left out of the fit. They are weighted."""
        residuals = np.empty((len(self.shared), len(self.model.unit)))
        for span, shared, own in self.model.blocks():
            residuals[:, span] = shared[:, -1] - np.vecmat(self.shared, shared[:, :-1])
            residuals[:, span] -= _times_own(self.own[:, :, None], own, self.model.unit[span])[:, 0]
        return residuals / np.maximum(1 - self._leverage(np.ones_like(residuals)), _LEAST_UNEXPLAINED)

    def contrasts(self, of_shared: Floats, of_own: Floats) -> "Contrasts":
        """Sums of the coefficients.

        Their weights have the shapes (replications, sums, shared) and (replications, units, sums, own).
        """
        model = self.model
        direction = (of_shared - (of_own @ self.unit_regression).sum(axis=1)) @ self.covariance
        own_direction = of_own @ self.unit_covariance - direction[:, None] @ self.unit_regression.mT
        count = direction.shape[1]
        levels = self.last_free_levels[..., None] * np.eye(self.own.shape[2])[0]
        of_units = np.concatenate([own_direction, levels[:, :, None], self.own[:, :, None]], axis=2)
        of_all = np.concatenate([direction, self.last_free[:, None], self.shared[:, None]], axis=1)
        weights = np.empty((len(direction), count, len(model.unit)))
        residuals, unit_parts, last_free = np.empty((3, len(direction), len(model.unit)))
        for span, shared, own in model.blocks():
            products = _times_own(of_units, own, model.unit[span])
            unit_parts[:, span] = products[:, -1] - self.own[:, model.unit[span], 0] * own[:, 0]
            products += of_all @ shared[:, :-1]
            weights[..., span] = products[:, :-2]
            last_free[:, span] = products[:, -2]
            residuals[:, span] = shared[:, -1] - products[:, -1]
        variance = self.variance[:, None]
        return Contrasts(
            value=np.matvec(of_shared, self.shared) + np.matvec(of_own, self.own).sum(axis=1),
            influence=Influence(weights, residuals, self._leverage(weights[:, 0]), self.residual_df),
            unit_parts=unit_parts,
            last_free=last_free,
            marginal_df=self.marginal_df,
            shared_bias=variance * np.matvec(direction**2, self.shared_ridge),
            own_bias=variance * np.matvec((own_direction**2).sum(axis=1), self.own_ridge),
        )

    def _leverage(self, weights: Floats) -> Floats:
        """In a large table, only the estimate's own ``weights`` can single a row out. The rest is even."""
        model = self.model
        rows = len(model.unit)
        if (
            rows * model.shared.width**2 > _MOST_WORK_ON_LEVERAGE
            and rows > _ROWS_A_COLUMN * model.shared.width
        ):
            own_part = weights**2 / np.vecdot(weights, weights)[:, None]
            return np.asarray(own_part + (1 - own_part) * (1 - (self.residual_df[:, None] + 1) / rows))
        leverage = np.empty_like(weights)
        of_units = np.concatenate([self.unit_covariance, self.unit_regression.mT], axis=2)
        for span, shared, own in model.blocks():
            scaled, explained = np.split(_times_own(of_units, own, model.unit[span]), [own.shape[1]], axis=1)
            rest = np.subtract(shared[:, :-1], explained, out=explained)
            leverage[:, span] = np.einsum("rkn,rkn->rn", self.covariance @ rest, rest)
            leverage[:, span] += np.einsum("rkn,rkn->rn", scaled, own)
        if model.has_further_effects:
            leverage += model.shared.effects.leverage - 1 / np.bincount(model.unit)[model.unit]
        return np.minimum(leverage, 1)


@dataclass(frozen=True)
class Contrasts:
    """An estimate's error is that of its `influence`, plus the bias from shrinking."""

    value: Floats  # (replications, sums)
    influence: Influence
    unit_parts: Floats  # (replications, rows): what the units' own coefficients fit, but for the level.
    last_free: Floats  # What the other free columns leave of the last, up to a factor.
    marginal_df: Floats
    # The squared biases that the prior expects, from the shared coefficients and from the units' own.
    shared_bias: Floats
    own_bias: Floats

    @property
    def marginal_influence(self) -> Influence:
        """With the units' own coefficients left in the residuals, as where units are drawn at random."""
        residuals = self.influence.residuals + self.unit_parts
        return replace(self.influence, residuals=residuals, residual_df=self.marginal_df)


def fit_mixed(model: MixedModel) -> MixedFit:
    """A replication whose numbers are not finite gets a variance of NaN."""
    sums, is_finite = _sums(model)
    units = sums.own.shape[1]
    free = int(np.count_nonzero(model.shared_groups == FREE))
    within = sums.crossed[:, :, 0] / np.sqrt(sums.own[:, :, 0, :1])
    gram = sums.shared - within.mT @ within
    squares = gram.diagonal(0, 1, 2)
    of_origin = sums.own[:, :, 0, 0].sum(axis=1, keepdims=True) * np.nan_to_num(model.origin[..., 0]) ** 2
    noise = rounding_noise(of_origin, sums.shared.diagonal(0, 1, 2))
    whitener, own_share = whiten(gram[:, :free, :free], noise[:, :free])
    is_kept = squares[:, :-1] > noise[:, :-1]
    is_kept[:, :free] = own_share > _REDUNDANT
    # Columns of length one keep the inverse accurate. One that is left out is scaled to nothing.
    scale = np.sqrt(reciprocal(squares[:, :-1], is_kept))
    restricted_df = len(model.unit) - model.shared.effects.count - is_kept[:, :free].sum(axis=1)
    least_ridge = _LEAST_RIDGE * squares[:, :-1]
    least_own_ridge = _LEAST_RIDGE * sums.own.diagonal(0, 2, 3).max(axis=1) + 1e-200

    variance = _first_variance(gram, scale, free, restricted_df)
    shared_tau = np.full(scale.shape, _FIRST_VARIANCE)
    own_tau = np.full((len(scale), len(model.own_groups)), _FIRST_VARIANCE)
    is_shrunk = model.shared_groups != FREE
    is_own_shrunk = model.own_groups != FREE
    for _ in range(_ITERATIONS if is_shrunk.any() or is_own_shrunk.any() else 1):
        ridge = is_shrunk * np.maximum(variance[:, None] / shared_tau, least_ridge)
        own_ridge = is_own_shrunk * np.maximum(variance[:, None] / own_tau, least_own_ridge)
        unit_covariance = np.asarray(np.linalg.inv(sums.own + _diagonal(own_ridge)[:, None]), float)
        regression = unit_covariance @ sums.crossed
        gram = sums.shared - _stacked(sums.crossed).mT @ _stacked(regression)
        covariance = _scaled_inverse(gram[:, :-1, :-1] + _diagonal(ridge), scale)
        shared = np.matvec(covariance, gram[:, :-1, -1])
        own = regression[..., -1] - np.matvec(regression[..., :-1], shared[:, None])
        deviance = np.maximum(gram[:, -1, -1] - np.vecdot(shared, gram[:, :-1, -1]), 0)
        variance = deviance / np.maximum(restricted_df, 1)

        slopes = _stacked(regression[..., :-1])
        through_shared = np.vecdot(slopes @ covariance, slopes).reshape(own.shape)
        own_variances = (unit_covariance.diagonal(0, 2, 3) + through_shared).sum(axis=1)
        used = is_shrunk * is_kept * (1 - ridge * covariance.diagonal(0, 1, 2))
        own_used = is_own_shrunk * (units - own_ridge * own_variances)
        shared_tau = _updated_variances(shared**2, used, model.shared_groups)
        own_tau = _updated_variances((own**2).sum(axis=1), own_used, model.own_groups)
    last_free = np.zeros_like(shared)
    last_free[:, :free] = whitener[:, -1]
    return MixedFit(
        model=model,
        shared=np.where(is_finite[:, None], shared, np.nan),
        own=own,
        shared_ridge=ridge,
        own_ridge=own_ridge,
        last_free=last_free,
        last_free_levels=-np.matvec(sums.crossed[:, :, 0, :-1], last_free) / sums.own[:, :, 0, 0],
        own_share=own_share * is_finite[:, None],
        variance=np.where(is_finite, variance, np.nan),
        marginal_df=restricted_df - used.sum(axis=1),
        residual_df=restricted_df - used.sum(axis=1) - own_used.sum(axis=1),
        covariance=covariance,
        unit_covariance=unit_covariance,
        unit_regression=regression[..., :-1],
    )


def _sums(model: MixedModel) -> tuple[_Sums, Mask]:
    """The sums, and the replications in which they are finite. The others' are harmless stand-ins."""
    replications = model.shared.replications
    width = model.shared.width
    count = len(model.own_groups)
    units = int(model.unit[-1]) + 1
    shared_sums = np.zeros((replications, width, width))
    crossed = np.zeros((replications, units, count, width))
    own_sums = np.zeros((replications, units, count, count))
    for span, shared, own in model.blocks():
        shared_sums += shared @ shared.mT
        for members, rows, length in _equal_runs(model.unit[span]):
            by_unit = _by_unit(own, rows, length)
            crossed[:, members] += by_unit @ _by_unit(shared, rows, length).mT
            own_sums[:, members] += by_unit @ by_unit.mT
    is_finite = np.isfinite(shared_sums.sum(axis=(1, 2)) + own_sums.sum(axis=(1, 2, 3)))
    shared_sums[~is_finite] = np.eye(width)
    crossed[~is_finite] = 0
    own_sums[~is_finite] = np.eye(count)
    return _Sums(shared_sums, crossed, own_sums), is_finite


def _first_variance(gram: Floats, scale: Floats, free: int, df: Integers) -> Floats:
    """That of least squares on the free columns."""
    products = gram[:, :free, -1]
    fitted = np.vecdot(np.matvec(_scaled_inverse(gram[:, :free, :free], scale[:, :free]), products), products)
    return np.asarray(np.maximum(gram[:, -1, -1] - fitted, 0) / np.maximum(df, 1))


def _updated_variances(squares: Floats, used: Floats, groups: Integers) -> Floats:
    """MacKay's step, with each group's variance given for each of its columns."""
    together = groups[:, None] == groups
    return np.asarray((squares @ together + 1) / (np.maximum(used, 0) @ together + 1))


def _scaled_inverse(gram: Floats, scale: Floats) -> Floats:
    """It is zero in the row and column of a scale of zero."""
    scales = scale[:, :, None] * scale[:, None]
    return np.asarray(np.linalg.inv(gram * scales + _diagonal(1.0 * (scale == 0))) * scales)


def _diagonal(values: Floats) -> Floats:
    return values[:, None] * np.eye(values.shape[1])


def _stacked(by_unit: Floats) -> Floats:
    """The units' matrices, one under another."""
    return by_unit.reshape(len(by_unit), -1, by_unit.shape[-1])


def _equal_runs(unit: Integers) -> Iterator[tuple[Integers, slice | Integers, int]]:
    """The units that have equally many rows, with those rows and their number. They multiply as one array."""
    starts = run_starts(unit)
    lengths = np.diff(starts, append=len(unit))
    for length in np.flatnonzero(np.bincount(lengths)).tolist() if len(starts) > 1 else [len(unit)]:
        first = starts[lengths == length]
        rows = slice(first[0], first[-1] + length)
        is_unbroken = rows.stop - rows.start == len(first) * length
        yield unit[first], rows if is_unbroken else (first[:, None] + np.arange(length)).ravel(), length


def _by_unit(block: Floats, rows: slice | Integers, length: int) -> Floats:
    """From shape (replications, columns, rows) to (replications, units, columns, length)."""
    return block[..., rows].reshape(*block.shape[:2], -1, length).swapaxes(1, 2)


def _times_own(matrices: Floats, own: Floats, unit: Integers) -> Floats:
    """Each unit's matrix times its rows of the own columns."""
    product = np.empty((len(matrices), matrices.shape[2], len(unit)))
    for members, rows, length in _equal_runs(unit):
        by_unit = matrices[:, members] @ _by_unit(own, rows, length)
        product[..., rows] = by_unit.swapaxes(1, 2).reshape(*product.shape[:2], -1)
    return product
