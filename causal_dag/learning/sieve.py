"""A sieve: a basis of curves and products that grows with the rows, for series estimation (Newey 1994).

Each column has factors: itself, and then the ever rougher curves of a natural spline. A term is a product of
factors of different columns, and its degree is the sum of their positions, from 1. Every column's line is a
term. Further terms join in the order of their degree, in which a column that goes little with the target
counts for more. No term is chosen for how well it fits, so the usual standard errors hold.

Columns have shape (columns, rows), for one table.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.learning.basis import Scaler, Spline, by_association
from causal_dag.numerics.arrays import Floats

# These are judgements, whose coverage benchmarks/g_methods_coverage.py measures.
_MOST_KNOTS = 5
_ROWS_FOR_A_TERM = 20
_MOST_TERMS = 150
_ROWS_IN_A_CELL = 5  # For a product of two-valued columns.
_ROWS_FOR_A_DEGREE = 15  # In each cell, for each degree of the other columns.
_MOST_INTERACTING = 30
_COST_OF_RANK = 0.25  # The added cost of a degree, each time that a column's rank doubles.

Product = tuple[tuple[int, int], ...]  # The factors, each as its column and its degree.


class Factors:
    """One column's line and curves, standardised. One with two values has only the line."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        knots = _knots(values)
        self.is_two_valued = len(knots) <= 2
        self._spline = None if self.is_two_valued else Spline(knots[None], len(knots))
        raw = self._raw(values)
        self._scaler = Scaler.of(raw)
        self.observed = self._scaler(raw)

    def at(self, values: Floats) -> Floats:
        """Shape (factors, rows)."""
        return self._scaler(self._raw(values))

    def _raw(self, values: Floats) -> Floats:
        return values[None] if self._spline is None else self._spline(values[None])[0, 1:]


def _knots(values: Floats) -> Floats:
    """At even quantiles, so that a count's lie where its rows are. Tied ones move to the next values."""
    distinct = np.unique(values)
    if len(distinct) <= _MOST_KNOTS:
        return distinct
    ranks = np.arange(len(distinct))
    places = np.interp(np.quantile(values, np.linspace(0, 1, _MOST_KNOTS)), distinct, ranks)
    steps = np.arange(_MOST_KNOTS)
    apart = np.maximum.accumulate(places - steps).clip(0, len(distinct) - _MOST_KNOTS) + steps
    return np.asarray(np.interp(apart, ranks, distinct))


class Sieve:
    """The terms for a regression of ``target`` on the columns. The first is the intercept.

    The ``leading`` columns, such as treatments, are the first to interact. ``information`` is what the rows
    are worth, where that is less than their number.
    """

    def __init__(
        self,
        columns: Sequence[Factors],
        leading: Sequence[int],
        target: Floats,
        degree: int,
        information: float | None = None,
    ) -> None:
        self._columns = columns
        self._rows = len(target)
        self._smallest_cells: dict[tuple[int, ...], int] = {}
        rows = self._rows if information is None else information
        room = min(rows / _ROWS_FOR_A_TERM, 2 * math.sqrt(rows), _MOST_TERMS)
        self.terms: list[Product] = [(), *(((column, 1),) for column in range(len(columns)))]
        for term in self._higher_terms(self._costs(leading, target), degree):
            if len(self.terms) >= room:
                break
            self.terms.append(term)
        size = 32 * len(self.terms) * self._rows
        require_memory(size, "This method's table of curves and products", "Use a sample of the rows.")

    def basis(self, changed: Mapping[int, Floats] | None = None) -> Floats:
        """Shape (terms, rows). The ``changed`` columns, by position, take these values."""
        factors = [column.observed for column in self._columns]
        for position, values in (changed or {}).items():
            factors[position] = self._columns[position].at(values)
        basis = np.ones((len(self.terms), self._rows))
        for row, term in zip(basis, self.terms, strict=True):
            for column, degree in term:
                row *= factors[column][degree - 1]
        return basis

    def _costs(self, leading: Sequence[int], target: Floats) -> dict[int, float]:
        """For each column that may interact, what one degree of it counts for."""
        costs = dict.fromkeys(leading, 1.0)
        others = [position for position in range(len(self._columns)) if position not in costs]
        if others:
            lines = np.array([self._columns[position].observed[0] for position in others])
            for rank, place in enumerate(by_association(lines, target)[:_MOST_INTERACTING], 2):
                costs[others[place]] = 1 + _COST_OF_RANK * math.log2(rank / 1.5)
        return costs

    def _higher_terms(self, costs: Mapping[int, float], most: int) -> Iterator[Product]:
        """Cheapest first. A term follows one that is a degree lower."""
        waiting: list[tuple[float, Product]] = sorted((cost, ((each, 1),)) for each, cost in costs.items())
        seen = set()
        while waiting:
            cost, term = heapq.heappop(waiting)
            degrees = dict(term)
            if sum(degrees.values()) > 1:
                if not self._is_supported(term):
                    continue
                yield term
            if sum(degrees.values()) >= most:
                continue
            for column, added in costs.items():
                degree = degrees.get(column, 0) + 1
                higher = tuple(sorted({**degrees, column: degree}.items()))
                if degree <= len(self._columns[column].observed) and higher not in seen:
                    seen.add(higher)
                    heapq.heappush(waiting, (round(cost + added, 9), higher))

    def _is_supported(self, term: Product) -> bool:
        """Whether every cell of the term's two-valued columns has rows enough to show it."""
        splitting = tuple(column for column, _ in term if self._columns[column].is_two_valued)
        if splitting not in self._smallest_cells:
            cells = np.zeros(self._rows, np.int64)
            for column in splitting:
                cells = 2 * cells + (self._columns[column].observed[0] > 0)
            self._smallest_cells[splitting] = int(np.bincount(cells, minlength=2 ** len(splitting)).min())
        further = sum(degree for _, degree in term) - len(splitting)
        return self._smallest_cells[splitting] >= _ROWS_IN_A_CELL + _ROWS_FOR_A_DEGREE * further
