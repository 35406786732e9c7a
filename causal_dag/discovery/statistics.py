"""Independence tests and scores, all from one covariance matrix.

A node is a block of columns: one for a number, and an indicator for each label but the first. With R the
correlation matrix, of shape (columns, columns), let v(a | S) = log det R[a ∪ S] - log det R[S].

- The test of a against b given S is Wilks' lambda with Bartlett's (1938) correction:
  (n - |S| - (|a| + |b| + 3) / 2) (v(a | S) - v(a | S ∪ b)) is chi-squared on |a| |b| degrees of freedom.
- The score of a with parents S is -n v(a | S) less a penalty for each edge, which is at least BIC's
  (Schwarz 1978).

Both are differences of log-determinants, so they share one cache and never see a row.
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
# benchmarks/discover_recovery.py measures that.
_EFFECTIVE_ROWS_LOST = 7
_FEWEST_EFFECTIVE_ROWS = 8
_cholesky: Any = get_lapack_funcs("potrf", dtype=np.float64)  # NumPy's spends longer on checks than on this.


def correlations(scatter: Floats) -> Floats:
    deviation = np.sqrt(np.maximum(scatter.diagonal(), 0))
    scale = reciprocal(deviation, deviation > 1e-6)  # The columns come standardised.
    matrix: Floats = scatter * np.outer(scale, scale)
    np.fill_diagonal(matrix, 1 + _RIDGE)
    return matrix


class SufficientStatistics:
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
        self._log_determinants: dict[frozenset[int], float] = {frozenset(): 0.0}
        self._series = series
        self._held = held
        self._series_of = {node: nodes for nodes in series for node in nodes}
        self._penalties: dict[tuple[int, int, float], float] = {}

    def given(self, nodes: Iterable[int]) -> "SufficientStatistics":
        """The statistics of the other nodes, once these are held fixed."""
        held = [column for node in sorted(nodes) for column in self._blocks[node]]
        across = self._matrix[held]
        rest = self._matrix - across.T @ np.linalg.solve(across[:, held], across)
        rest[held] = rest[:, held] = 0
        rows = [max(rows - len(held), 2) for rows in self._rows]
        return SufficientStatistics(rest, self._blocks, rows, self._series, self._held + len(held))

    def p_value(self, a: int, b: int, given: Iterable[int] = ()) -> float:
        """Of no partial correlation: Wilks' lambda, with Bartlett's correction."""
        held = frozenset(given)
        information = self._log_residual_variance(a, held) - self._log_residual_variance(a, held | {b})
        width_a = self._widths[a]
        width_b = self._widths[b]
        used = sum(map(self._widths.__getitem__, held)) + (width_a + width_b + 3) / 2
        statistic = max(max(self._rows[a], self._rows[b]) - used, 0) * max(information, 0)
        if width_a == width_b == 1:
            return math.erfc(math.sqrt(statistic / 2))
        return float(chdtrc(width_a * width_b, statistic))

    def score(self, node: int, parents: frozenset[int], alpha: float) -> float:
        """Twice the log-likelihood less a penalty for each edge. Graphs of one class score the same."""
        penalty = sum(self._edge_penalty(node, parent, alpha) for parent in parents)
        return -self._rows[node] * self._log_residual_variance(node, parents) - penalty

    def _edge_penalty(self, node: int, parent: int, alpha: float) -> float:
        if (penalty := self._penalties.get((node, parent, alpha))) is None:
            rows = self._rows[node]
            parameters = self._widths[node] * self._widths[parent]
            own = self._series_of.get(node)
            other = self._series_of.get(parent)
            if own is None or other is None or own is other:
                penalty = _penalty(parameters, rows, alpha)
            else:
                # Two series can be linked at each lag and either way, and all these chances share alpha.
                penalty = _penalty(parameters, rows, alpha / (len(own) + len(other) - 1))
                # Slow series make few swings, and those line up by chance even given their past.
                persistence = self._persistence(own) * self._persistence(other)
                effective_rows = max(rows * (1 - persistence) / (1 + persistence), _FEWEST_EFFECTIVE_ROWS)
                penalty *= 1 + persistence * (_EFFECTIVE_ROWS_LOST + self._held) / effective_rows
            self._penalties[node, parent, alpha] = penalty
        return penalty

    def _persistence(self, nodes: Sequence[int]) -> float:
        """The size of a series' correlation with its last period."""
        unexplained = self._log_residual_variance(nodes[0], frozenset(nodes[1:2])) - self._log_determinant(
            frozenset(nodes[:1])
        )
        return math.sqrt(max(-math.expm1(unexplained / self._widths[nodes[0]]), 0))

    def _log_residual_variance(self, node: int, given: frozenset[int]) -> float:
        return self._log_determinant(given | {node}) - self._log_determinant(given)

    def _log_determinant(self, nodes: frozenset[int]) -> float:
        if (known := self._log_determinants.get(nodes)) is None:
            columns = [column for node in sorted(nodes) for column in self._blocks[node]]
            root = _cholesky(self._matrix.take(columns, 0).take(columns, 1), clean=False)[0]
            known = sum(math.log(max(pivot * pivot, _RIDGE)) for pivot in root.diagonal().tolist())
            self._log_determinants[nodes] = known
        return known


@lru_cache(maxsize=1024)
def _penalty(parameters: int, rows: int, alpha: float) -> float:
    """BIC's, raised where that would let in an edge that is not significant at ``alpha``."""
    return max(parameters * math.log(rows), float(chdtri(parameters, alpha)))
