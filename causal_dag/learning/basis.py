"""Basis expansions: the columns with which a linear model follows a curve.

- `standardise`, `Scaler` and `with_intercept` put columns on one scale.
- `hinge` is |x - knot|. Beside x itself, hinges span the linear splines. `rounded_hinge` is its smooth form,
  sqrt((x - knot)**2 + width**2), and its slope is a smooth step.
- `hinges_at_quantiles`, `products` and `with_hinges_and_products` expand the rows at hand.
- `CosineBasis` is learnt from some rows and applied to others. It is made for `shrinkage`.
- `Spline` is the natural cubic spline, in a form whose penalty is diagonal (Green and Silverman 1994).

Rows are the last axis, but for `CosineBasis`, which like a learner takes features of shape (rows, columns).
Hastie, Tibshirani and Friedman (2009, chapter 5) describe the field.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.core.spelling import flag
from causal_dag.numerics.arrays import CONSTANT, Floats, Integers
from causal_dag.numerics.rounding import largest_first

# For `with_hinges_and_products`. These are judgements, which benchmarks/forest_accuracy.py checks.
_MOST_TERMS = 200
_HINGE_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_PRODUCT_SCALE = 0.4  # So that one penalty suits hinges and products.
# For `CosineBasis`. These are judgements, whose accuracy benchmarks/uplift_accuracy.py measures.
_COSINE_KNOTS = (0, 0.02, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.98, 1)
_FREQUENCIES = np.arange(1, 7)
_MOST_CURVED = 20
_MOST_PAIRED = 10
_ROWS_FOR_KNOTS = 5_000
_FARTHEST_FACTOR = 3  # In deviations. A product of two outliers would decide its coefficient alone.


@dataclass(frozen=True)
class Scaler:
    """Gives columns mean 0 and variance 1, and can be applied to new rows.

    A constant column becomes 0, and one too large to square becomes NaN.
    """

    centre: Floats  # Shape (..., columns, 1), like `scale`.
    scale: Floats  # One over the deviation.

    @classmethod
    def of(cls, columns: Floats, out: Floats | None = None) -> "Scaler":
        """``out`` receives the standardised columns."""
        centre = columns.mean(axis=-1, keepdims=True)
        centred = np.subtract(columns, centre, out=out)
        deviation = np.sqrt(np.vecdot(centred, centred) / columns.shape[-1])[..., None]
        deviation[np.isinf(deviation)] = np.nan
        is_constant = deviation <= CONSTANT * np.abs(columns[..., :1])
        scale = 1 / np.where(is_constant, np.inf, deviation)
        if out is not None:
            out *= scale
        return cls(centre, scale)

    def __call__(self, columns: Floats) -> Floats:
        return (columns - self.centre) * self.scale


def standardise(columns: Floats) -> Floats:
    """Shape (..., columns, rows), with mean 0 and variance 1."""
    standard = np.empty(columns.shape)
    Scaler.of(columns, out=standard)
    return standard


def with_intercept(columns: Floats) -> Floats:
    """A column of ones, and then the standardised columns: what `glm.fit_glm` takes."""
    return scaled_with_intercept(columns)[0]


def scaled_with_intercept(columns: Floats) -> tuple[Floats, Scaler]:
    """`with_intercept`, and the scaler of the columns after the first."""
    *batch, width, rows = columns.shape
    basis = np.empty((*batch, width + 1, rows))
    basis[..., 0, :] = 1
    return basis, Scaler.of(columns, out=basis[..., 1:, :])


def hinge(values: Floats, knots: Floats) -> Floats:
    """From (rows,) to (knots, rows)."""
    return np.asarray(np.abs(values - knots[:, None]))


def hinges_at_quantiles(columns: Iterable[Floats], quantiles: Sequence[float] | Floats) -> list[Floats]:
    """For each column in turn, a hinge at each of its quantiles."""
    return [each for column in columns for each in hinge(column, np.quantile(column, quantiles))]


def rounded_hinge(offset: Floats, width: Floats, out: Floats) -> None:
    """Fill ``out`` with a rounded |offset|, and turn ``offset`` into its slope, which is a rounded step.

    Both level off into lines, so extreme values get no wild leverage. For no step, ``out`` is ``offset``.
    """
    np.square(offset, out=out)
    out += width**2
    np.sqrt(out, out=out)
    if offset is not out:
        offset /= out


def products(columns: Iterable[Floats]) -> list[Floats]:
    """Of every two different columns."""
    return [first * second for first, second in combinations(columns, 2)]


def with_hinges_and_products(basis: Floats) -> Floats:
    """One table's `with_intercept` basis; then hinges in its numbers, and products, unless those are many."""
    columns = basis[1:]
    numbers = [column for column in columns if len(np.unique(column)) > 2]
    if len(numbers) * len(_HINGE_QUANTILES) > _MOST_TERMS:
        numbers = []
    count = len(numbers) * len(_HINGE_QUANTILES)
    paired = columns if count + comb(len(columns), 2) <= _MOST_TERMS else columns[:0]
    size = 16 * (len(basis) + count + comb(len(paired), 2)) * basis.shape[1]
    require_memory(size, "This method's table of curves", f"Use {flag('method', 'propensity_matching')}.")
    terms = np.vstack([basis, *hinges_at_quantiles(numbers, _HINGE_QUANTILES), *products(paired)])
    terms[len(basis) + count :] *= _PRODUCT_SCALE
    return terms


@dataclass(frozen=True)
class Block:
    """A family of columns, of shape (rows, columns). Those with one owner are shrunk together."""

    columns: Floats
    owners: Integers

    def times(self, values: Floats) -> "Block":
        return Block(self.columns * values[:, None], self.owners)


class CosineBasis:
    """Lines, cosine curves across each feature's quantiles, and products.

    Of many features, only those that go most with the target get curves and products. The knots come from the
    first rows, so give them shuffled.
    """

    def __init__(self, features: Floats, target: Floats, *, curved: bool = True) -> None:
        self._scaler = Scaler.of(features.T)
        self._is_curved = curved
        lines = self._scaler(features.T)
        ranked = by_association(lines, target) if curved else np.zeros(0, np.int64)
        self._paired = ranked[:_MOST_PAIRED]
        self._curves: list[tuple[int, Floats, Floats]] = []
        for column in ranked:
            line = lines[column, :_ROWS_FOR_KNOTS]
            knots = np.unique(np.quantile(line, _COSINE_KNOTS, method="nearest"))
            if len(knots) > 2 and len(self._curves) < _MOST_CURVED:
                self._curves.append((column, knots, _cosine_heights(line, knots)))

    def blocks(self, features: Floats) -> list[Block]:
        """The lines and, if curved, the curves and the products."""
        lines = self._scaler(features.T)
        blocks = [Block(lines.T, np.arange(len(lines)))]
        if not self._is_curved:
            return blocks
        curves = []
        owners = []
        for owner, (column, knots, heights) in enumerate(self._curves):
            curves += [np.interp(lines[column], knots, height) for height in heights]
            owners += [owner] * len(heights)
        pairs = products(lines[self._paired].clip(-_FARTHEST_FACTOR, _FARTHEST_FACTOR))
        return [
            *blocks,
            Block(np.reshape(curves, (len(curves), len(features))).T, np.array(owners, np.int64)),
            Block(np.reshape(pairs, (len(pairs), len(features))).T, np.arange(len(pairs))),
        ]


def by_association(lines: Floats, target: Floats) -> Integers:
    """The columns, from the one whose line and hinge go most with the target. Twins keep their order."""
    centred = target - target.mean()
    strength = (lines @ centred) ** 2 + (np.abs(lines) @ centred) ** 2
    return largest_first(strength / (strength.max() or 1))


def _cosine_heights(line: Floats, knots: Floats) -> Floats:
    """Shape (curves, knots). With its straight part taken out, a curve does not compete with the line."""
    frequencies = _FREQUENCIES[: len(knots) - 1]
    heights = np.cos(np.pi * np.outer(frequencies, np.linspace(0, 1, len(knots)))) / frequencies[:, None]
    along = (line - line.mean()) / (line.var() * len(line))
    slopes = [np.interp(line, knots, height) @ along for height in heights]
    return np.asarray(heights - np.outer(slopes, knots))


class Spline:
    """A basis for each replication of one variable: a constant, a line, and then ever rougher curves.

    The columns are orthonormal across the knots, as the margins of mgcv's tensor products are.
    """

    def __init__(self, values: Floats, size: int) -> None:
        knots = np.array([_spline_knots(row, size) for row in values])
        self._low = knots[:, :1]
        self._range = knots[:, -1:] - knots[:, :1]
        knots = (knots - self._low) / self._range
        self._knots = knots
        gaps = np.diff(knots)
        inner = np.arange(size - 2)
        differences = np.zeros((len(knots), size - 2, size))
        differences[:, inner, inner] = 1 / gaps[:, :-1]
        differences[:, inner, inner + 2] = 1 / gaps[:, 1:]
        differences[:, inner, inner + 1] = -differences.sum(axis=2)
        overlap = np.zeros((len(knots), size - 2, size - 2))
        overlap[:, inner, inner] = (gaps[:, :-1] + gaps[:, 1:]) / 3
        overlap[:, inner[1:], inner[:-1]] = gaps[:, 1:-1] / 6
        overlap[:, inner[:-1], inner[1:]] = gaps[:, 1:-1] / 6
        root = np.linalg.solve(np.linalg.cholesky(overlap), differences)
        _, singular, curves = np.linalg.svd(root, full_matrices=False)
        # A singular vector's sign is otherwise the processor's choice.
        curves *= np.copysign(1, curves[..., :1])
        # Shape (replications, size): each column's integrated squared second derivative.
        self.roughness: Floats = np.pad(singular[:, ::-1] ** 2, ((0, 0), (2, 0)))
        line = knots - knots.mean(axis=1, keepdims=True)
        flat = np.stack([np.ones_like(line), line], axis=1)
        at_knots = np.concatenate(
            [flat / np.linalg.norm(flat, axis=2, keepdims=True), curves[:, ::-1]], axis=1
        )
        self._differences = differences
        self._rotation = at_knots @ np.linalg.inv(self._unrotated(knots))

    def __call__(self, values: Floats) -> Floats:
        """From (replications, rows) to (replications, size, rows)."""
        basis: Floats = self._rotation @ self._unrotated((values - self._low) / self._range)
        return basis

    def _unrotated(self, places: Floats) -> Floats:
        distance = np.abs(places[:, None] - self._knots[:, :, None])
        cubics = self._differences @ (distance * distance * distance)
        return np.concatenate([np.ones_like(places)[:, None], places[:, None], cubics], axis=1)


def _spline_knots(values: Floats, size: int) -> Floats:
    """Evenly through the distinct values. A replication with one value gets any knots, and fails later."""
    distinct = np.unique(values)
    knots: Floats = np.interp(np.linspace(0, len(distinct) - 1, size), np.arange(len(distinct)), distinct)
    return knots if np.isfinite(knots).all() and (np.diff(knots) > 0).all() else np.arange(float(size))
