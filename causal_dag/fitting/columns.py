"""The columns of many candidate curves at once, a few units at a time, which keeps them in the cache.

A medium's column is its response per head, scaled so that a coefficient of one is a fixed total effect
whatever the curve's shape. The prior is then on the return itself, as Zhang et al. (2024) advise. The
responses are worked out in single precision, which is three times as fast and far finer than any noise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.fitting.response import Response, Shapes
from causal_dag.numerics.arrays import Floats, Mask, spans

_CELLS_IN_A_BLOCK = 64_000  # Over all curves. For speed alone.
_LEAST_TOTAL = 1e-30


@dataclass(frozen=True, eq=False)
class _Block:
    units: slice
    # (curves, lags, cells). Each unit has the table's periods, and then its first again with no exposure.
    windows: Floats
    earlier: Floats  # (curves, 1, units, 1): on the windows' scale.
    total_weights: Floats  # (curves, cells, 1): they add up the effect of the table's own exposure.


@dataclass(frozen=True, eq=False)
class CurveColumns:
    blocks: Sequence[_Block]
    periods: int
    heights: Floats  # (curves, units): each unit's response per head, against the others'.
    # (curves,): the effect that a coefficient of one stands for. NaN: the column is not scaled.
    totals: Floats

    @classmethod
    def of(
        cls,
        responses: Sequence[Response],
        exposures: Sequence[Floats],
        heights: Floats,
        totals: Floats,
        size: Floats,
        observed: Mask,
    ) -> "CurveColumns":
        longest = max((response.max_lag for response in responses), default=0)
        counted = size[:, None] * np.concatenate([1.0 * observed, -1.0 * observed[:, :longest]], axis=1)
        windows = np.empty((len(responses), longest + 1, *counted.shape), np.float32)
        for own, response, exposure in zip(windows, responses, exposures, strict=True):
            unexposed = (
                response.windows(np.zeros_like(exposure[:, :longest]), longest) if longest else own[..., :0]
            )
            own[:] = np.concatenate([response.windows(exposure, longest), unexposed], axis=-1)
        total_weights = (heights[..., None] * counted).astype(np.float32)
        earlier: Floats = np.array([each.earlier / each.scale for each in responses], np.float32)
        earlier = earlier.reshape(len(responses), 1, len(size), 1)
        blocks = []
        for units in spans(len(size), _CELLS_IN_A_BLOCK // (max(len(responses), 1) * counted.shape[1])):
            cells = counted[units].size
            flat = np.ascontiguousarray(windows[:, :, units]).reshape(len(responses), longest + 1, cells)
            own_weights = total_weights[:, units].reshape(len(responses), cells, 1)
            blocks.append(_Block(units, flat, earlier[:, :, units], own_weights))
        return cls(blocks, observed.shape[1], heights, totals)

    def responses(
        self, shapes: Shapes, weights: Floats, sums: Floats, by_period: Floats | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """For parameters of shape (curves, count): some units, and their responses, in turn.

        Those have the shape (curves, count, units, periods). Their total effects are added to ``sums``,
        with any weights ``by_period``, of shape (curves, count, periods).
        """
        leftovers = shapes.leftovers(weights)[:, :, None, : self.periods].astype(np.float32)
        weights = weights.astype(np.float32)
        for block in self.blocks:
            responses = weights @ block.windows
            units = block.units.stop - block.units.start
            by_unit = responses.reshape(*sums.shape, units, responses.shape[-1] // units)
            carried_in = leftovers * block.earlier
            by_unit[..., : carried_in.shape[-1]] += carried_in
            by_unit[..., self.periods :] += carried_in
            shapes.saturate(responses)
            counted = responses
            if by_period is not None:
                periods = np.arange(by_unit.shape[-1]) % self.periods
                counted = (by_unit * by_period[:, :, None, periods].astype(np.float32)).reshape(counted.shape)
            sums += (counted @ block.total_weights)[..., 0]
            yield block.units, by_unit[..., : self.periods]

    def factors(self, sums: Floats) -> Floats:
        """What scales each response to a column, from the ``sums`` over all units."""
        totals = self.totals[:, None]
        return np.where(np.isnan(totals), 1.0, totals / np.maximum(sums, _LEAST_TOTAL))
