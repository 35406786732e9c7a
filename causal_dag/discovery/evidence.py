"""Independence tests and scores, all from one covariance matrix.

A node is a block of columns: one for a number, and an indicator for each label but the first. Test and
score are both differences of log-determinants of blocks, so they share one cache and never see a row.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.special import chdtrc, chdtri

from causal_dag.numerics.arrays import Floats, reciprocal

# Keeps a resample in which a rare label never occurs from being singular.
_RIDGE = 1e-11
# Set by simulation, so that unrelated random walks are linked about as rarely as unrelated noise.
_SWINGS_LOST = 7
_FEWEST_SWINGS = 8
_cholesky: Any = get_lapack_funcs("potrf", dtype=np.float64)  # NumPy's spends longer on checks than on this.


def correlations(scatter: Floats) -> Floats:
    spread = np.sqrt(np.maximum(scatter.diagonal(), 0))
    scale = reciprocal(spread, spread > 1e-6)  # The columns come standardised.
    matrix: Floats = scatter * np.outer(scale, scale)
    np.fill_diagonal(matrix, 1 + _RIDGE)
    return matrix


class Evidence:
    def __init__(
        self,
        scatter: Floats,
        blocks: Sequence[Sequence[int]],
        rows: Sequence[int],
        series: Sequence[Sequence[int]] = (),
        held: int = 0,
    ) -> None:
        """``rows`` holds, for each node, how many independent observations there are of it.

        ``series`` has the nodes of each variable with lags, latest first. ``held`` counts columns taken out.
        """
        self._matrix = correlations(scatter)
        self._blocks = blocks
        self._rows = rows
        self._widths = [len(block) for block in blocks]
        self._log_volumes: dict[frozenset[int], float] = {frozenset(): 0.0}
        self._series = series
        self._held = held
        self._series_of = {node: nodes for nodes in series for node in nodes}
        self._prices: dict[tuple[int, int, float], float] = {}

    def given(self, nodes: Iterable[int]) -> "Evidence":
        """The evidence about the other nodes, once these are held fixed."""
        held = [column for node in sorted(nodes) for column in self._blocks[node]]
        across = self._matrix[held]
        rest = self._matrix - across.T @ np.linalg.solve(across[:, held], across)
        rest[held] = rest[:, held] = 0
        rows = [max(rows - len(held), 2) for rows in self._rows]
        return Evidence(rest, self._blocks, rows, self._series, self._held + len(held))

    def p_value(self, a: int, b: int, given: Iterable[int] = ()) -> float:
        """Of no partial correlation: Wilks' lambda, with Bartlett's correction."""
        held = frozenset(given)
        information = self._unexplained(a, held) - self._unexplained(a, held | {b})
        wide = self._widths[a]
        high = self._widths[b]
        used = sum(map(self._widths.__getitem__, held)) + (wide + high + 3) / 2
        statistic = max(max(self._rows[a], self._rows[b]) - used, 0) * max(information, 0)
        if wide == high == 1:
            return math.erfc(math.sqrt(statistic / 2))
        return float(chdtrc(wide * high, statistic))

    def score(self, node: int, parents: frozenset[int], alpha: float) -> float:
        """Twice the log-likelihood less a price for each edge. Graphs of one class score the same."""
        price = sum(self._edge_price(node, parent, alpha) for parent in parents)
        return -self._rows[node] * self._unexplained(node, parents) - price

    def _edge_price(self, node: int, parent: int, alpha: float) -> float:
        if (price := self._prices.get((node, parent, alpha))) is None:
            rows = self._rows[node]
            parameters = self._widths[node] * self._widths[parent]
            own = self._series_of.get(node)
            other = self._series_of.get(parent)
            if own is None or other is None or own is other:
                price = _price(parameters, rows, alpha)
            else:
                # Two series can be linked at each lag and either way, and all these chances share alpha.
                price = _price(parameters, rows, alpha / (len(own) + len(other) - 1))
                # Slow series make few swings, and those line up by chance even given their past.
                persistence = self._persistence(own) * self._persistence(other)
                swings = max(rows * (1 - persistence) / (1 + persistence), _FEWEST_SWINGS)
                price *= 1 + persistence * (_SWINGS_LOST + self._held) / swings
            self._prices[node, parent, alpha] = price
        return price

    def _persistence(self, nodes: Sequence[int]) -> float:
        """The size of a series' correlation with its last period."""
        unexplained = self._unexplained(nodes[0], frozenset(nodes[1:2])) - self._log_volume(
            frozenset(nodes[:1])
        )
        return math.sqrt(max(-math.expm1(unexplained / self._widths[nodes[0]]), 0))

    def _unexplained(self, node: int, given: frozenset[int]) -> float:
        return self._log_volume(given | {node}) - self._log_volume(given)

    def _log_volume(self, nodes: frozenset[int]) -> float:
        if (known := self._log_volumes.get(nodes)) is None:
            columns = [column for node in sorted(nodes) for column in self._blocks[node]]
            root = _cholesky(self._matrix.take(columns, 0).take(columns, 1), clean=False)[0]
            known = sum(math.log(max(pivot * pivot, _RIDGE)) for pivot in root.diagonal().tolist())
            self._log_volumes[nodes] = known
        return known


@lru_cache(maxsize=1024)
def _price(parameters: int, rows: int, alpha: float) -> float:
    """BIC's, raised where that would let in an edge that is not significant at ``alpha``."""
    return max(parameters * math.log(rows), float(chdtri(parameters, alpha)))
