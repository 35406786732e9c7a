"""A batch of design matrices, built a span of rows at a time so that a long table is never copied whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.core.spelling import flag
from causal_dag.numerics.arrays import Floats, spans
from causal_dag.numerics.fixed_effects import Effects

# For speed and memory alone, which benchmarks/estimation.py measures.
_CELLS_IN_A_BLOCK = 2**17
_FEWEST_ROWS_IN_A_BLOCK = 1024
_CELLS_KEPT = 2**22
# Variation this small beside a column's level, in squares, is what rounding leaves of a constant.
_ROUNDING = 1e-23
_CANCELLATION = 1e-12  # What subtracting sums of squares leaves of zero, with room to spare.


@dataclass(frozen=True)
class Feature:
    """Some columns of a design. ``values(span)`` broadcasts to (replications, columns, rows in the span)."""

    names: Sequence[str]
    values: Callable[[slice], Floats]
    category: str | None = None  # The variable whose labels they indicate, if they do.


def given(name: str, values: Floats) -> Feature:
    """One column that is already at hand, of shape (replications, rows)."""
    return Feature((name,), lambda span: values[:, None, span])


def rounding_noise(of_origin: Floats, about_origin: Floats) -> Floats:
    """The sum of squares that rounding can leave of a constant, from those of an origin and about it."""
    return _ROUNDING * of_origin + _CANCELLATION * about_origin


class Matrix:
    """Features side by side, with the effects taken out. Blocks have shape (replications, columns, rows)."""

    def __init__(self, features: Sequence[Feature], replications: int, rows: int, effects: Effects) -> None:
        self.features = features
        self.replications = replications
        self.rows = rows
        self.effects = effects
        self.width = sum(len(feature.names) for feature in features)
        require_memory(
            64 * replications * self.width**2,
            f"A regression on {self.width:,} columns",
            f"Group the labels of its categories, or give the largest as {flag('unit')}.",
        )
        self.spans = spans(rows, max(_CELLS_IN_A_BLOCK // self.width, _FEWEST_ROWS_IN_A_BLOCK))
        self._kept: list[Floats] = []
        # Not cached_property: before Python 3.12, all its instances share a lock, which stalls threads.
        self._gram: Floats | None = None
        self._intercepts_and_noise: tuple[Floats, Floats] | None = None

    @property
    def names(self) -> list[str]:
        return [name for feature in self.features for name in feature.names]

    def columns_of(self, feature: Feature) -> slice:
        """Where one of the features stands among the columns."""
        start = sum(len(each.names) for each in self.features[: self.features.index(feature)])
        return slice(start, start + len(feature.names))

    def raw(self, span: slice | None = None) -> Floats:
        """A fresh copy of the columns as they are, with no effect taken out."""
        span = span or slice(0, self.rows)
        block = np.empty((self.width, self.replications, span.stop - span.start)).transpose(1, 0, 2)
        start = 0
        for feature in self.features:
            block[:, start : start + len(feature.names)] = feature.values(span)
            start += len(feature.names)
        return block

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        intercepts, _ = self._absorbed
        if self._kept:
            yield from zip(self.spans, self._kept, strict=True)
            return
        for span in self.spans:
            block = self.raw(span)
            self.effects.subtract(block, span, intercepts)
            yield span, block

    def whole(self) -> Floats:
        """Every row at once, to change at will."""
        blocks = [block for _, block in self.blocks()]
        self._kept = []
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=-1)

    @property
    def gram(self) -> Floats:
        """Sums of products of the columns, of shape (replications, columns, columns)."""
        if self._gram is None:
            self._gram = sum((block @ block.mT for _, block in self.blocks()), np.zeros(()))
        return self._gram

    def rough_gram(self) -> tuple[Floats, Floats]:
        """`gram` and `noise` from one pass over the rows, at the cost of some digits where units differ."""
        gram = np.zeros(())
        sums = np.zeros(())
        origin = np.zeros(())
        for span in self.spans:
            block = self.raw(span)
            if not span.start:
                origin = block[..., :1].copy()
            block -= origin
            gram = gram + block @ block.mT
            sums = sums + self.effects.sums(block, span)
        noise = rounding_noise(self.rows * origin[..., 0] ** 2, gram.diagonal(0, 1, 2))
        return gram - self.effects.solve(sums) @ sums.mT, noise

    @property
    def noise(self) -> Floats:
        """For each column, the sum of squares below which nothing but rounding is left."""
        return self._absorbed[1]

    @property
    def _absorbed(self) -> tuple[Floats, Floats]:
        self._intercepts_and_noise = self._intercepts_and_noise or self._absorb()
        return self._intercepts_and_noise

    def _absorb(self) -> tuple[Floats, Floats]:
        sums: Floats = np.zeros(())
        for span in self.spans:
            block = self.raw(span)
            sums = sums + self.effects.sums(block, span)
            if self.width * self.rows <= _CELLS_KEPT:
                self._kept.append(block)
        intercepts = self.effects.solve(sums)
        for span, block in zip(self.spans, self._kept, strict=False):
            self.effects.subtract(block, span, intercepts)
        return intercepts, _ROUNDING * np.vecdot(intercepts, sums)
