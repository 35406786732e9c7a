"""A sieve: a basis of curves and products that grows with the rows, for series estimation (Newey 1994).

Each column has factors: itself, and then the ever rougher curves of a natural spline. A term is a product of
factors of different columns, and its degree is the sum of their positions, from 1. Every column's line is a
term. Further terms join in the order of their degree, in which a column that goes little with the target
counts for more. No term is chosen for how well it fits, so the usual standard errors hold.

Treatments that tend to be kept up leave most of their combinations empty, and so show no product of three. So
each common combination of three or more gets an indicator of its own.

Columns have shape (columns, rows), for one table.
"""

import heapq
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.learning.basis import Scaler, Spline, by_association
from causal_dag.numerics.arrays import Floats, Integers, Mask, run_starts

# These are judgements, whose coverage benchmarks/g_methods_coverage.py measures.
_KNOTS = 5
_MOST_KNOTS = 16
_FINE_DEGREE = 3  # A fine column's rougher curves count as this one, and cost nothing more.
_ROWS_FOR_A_TERM = 20
_MOST_TERMS = 150
_ROWS_IN_A_CELL = 5  # For a product of two-valued columns.
_ROWS_FOR_A_DEGREE = 15  # In each cell, for each degree of the other columns.
_MOST_INTERACTING = 30
_MOST_COMBINATIONS = 64
_COST_OF_RANK = 0.25  # The added cost of a degree, each time that a column's rank doubles.

Product = tuple[tuple[int, int], ...]  # The factors, each as its column and its degree.


class Factors:
    """One column's line and curves, standardised. One with two values has only the line.

    A fine column's knots grow as the fifth root of the rows, for a curve that is read at single values.
    """

    def __init__(self, values: Floats, *, is_fine: bool = False) -> None:
        self.values = values
        self.is_fine = is_fine
        knots = _knots(values, _fine_shares(len(values)) if is_fine else np.linspace(0, 1, _KNOTS))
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


def _fine_shares(rows: int) -> Floats:
    """Closer in the tails, as Chebyshev's points are, since a tail's few rows cover a long stretch."""
    count = min(max(round(2 * rows**0.2), _KNOTS), _MOST_KNOTS)
    return np.asarray((1 - np.cos(np.linspace(0, np.pi, count))) / 2)


def _knots(values: Floats, shares: Floats) -> Floats:
    """At these quantiles, so that a count's lie where its rows are. Tied ones move to the next values."""
    count = len(shares)
    distinct = np.unique(values)
    if len(distinct) <= count:
        return distinct
    ranks = np.arange(len(distinct))
    places = np.interp(np.quantile(values, shares), distinct, ranks)
    steps = np.arange(count)
    apart = np.maximum.accumulate(places - steps).clip(0, len(distinct) - count) + steps
    return np.asarray(np.interp(apart, ranks, distinct))


class Sieve:
    """The terms for a regression of ``target`` on the columns. The first is the intercept.

    The ``leading`` columns, such as treatments, are the first to interact, and the ``favoured`` ones, such as
    mediators, come next. ``information`` is what the rows are worth, where that is less than their number.
    ``cluster`` holds sorted codes. Of a column that is constant within clusters, each shows just one value.
    """

    def __init__(
        self,
        columns: Sequence[Factors],
        leading: Sequence[int],
        target: Floats,
        degree: int,
        *,
        favoured: Collection[int] = (),
        information: float | None = None,
        cluster: Integers | None = None,
    ) -> None:
        self._columns = columns
        self._rows = len(target)
        self._fine = {column for column in leading if columns[column].is_fine and degree > _FINE_DEGREE}
        self._smallest_cells: dict[tuple[tuple[int, ...], bool], int] = {}
        self._cluster = np.arange(self._rows) if cluster is None else cluster
        self._firsts = run_starts(self._cluster)
        self._of_clusters = {
            position
            for position, column in enumerate(columns if len(self._firsts) < self._rows else ())
            if np.array_equal(column.values, column.values[self._firsts][self._cluster])
        }
        self._cluster_products: set[Product] = set()
        rows = self._rows if information is None else information
        room = min(rows / _ROWS_FOR_A_TERM, 2 * math.sqrt(rows), _MOST_TERMS)
        self.terms: list[Product] = [(), *(((column, 1),) for column in range(len(columns)))]
        # Many lines, such as a category's, must not crowd out every product.
        further = math.ceil(max(room - len(self.terms), room / 2))
        self.terms += islice(self._higher_terms(self._costs(leading, favoured, target), degree), further)
        self._switches = [column for column in leading if columns[column].is_two_valued]
        self._combinations = self._common_combinations() if min(degree, len(self._switches)) > 2 else []
        size = 32 * (len(self.terms) + len(self._combinations)) * self._rows
        require_memory(size, "This method's table of curves and products", "Use a sample of the rows.")

    def basis(self, changed: Mapping[int, Floats] | None = None) -> Floats:
        """Shape (terms, rows). The ``changed`` columns, by position, take these values."""
        factors = [column.observed for column in self._columns]
        for position, values in (changed or {}).items():
            factors[position] = self._columns[position].at(values)
        basis = np.ones((len(self.terms) + len(self._combinations), self._rows))
        for row, term in zip(basis, self.terms, strict=False):
            for column, degree in term:
                row *= factors[column][degree - 1]
        for place, column in enumerate(self._switches if self._combinations else ()):
            seen = self._columns[column].observed[0]
            share = (factors[column][0] - seen.min()) / np.ptp(seen)
            for row, combination in zip(basis[len(self.terms) :], self._combinations, strict=True):
                row *= share if combination[place] else 1 - share
        return basis

    def _common_combinations(self) -> list[Mask]:
        """Of the two-valued leading columns, the commonest first. Each says which have their higher value."""
        are_high = np.array([self._columns[column].observed[0] > 0 for column in self._switches]).T
        kinds, kind, rows = np.unique(are_high, axis=0, return_inverse=True, return_counts=True)
        clusters = np.bincount(np.unique(kind + len(kinds) * self._cluster) % len(kinds))
        is_common = (rows >= _ROWS_FOR_A_TERM) & (clusters >= _ROWS_IN_A_CELL)
        order = np.argsort(-rows, kind="stable")
        return list(kinds[order[is_common[order]][:_MOST_COMBINATIONS]])

    def _costs(self, leading: Sequence[int], favoured: Collection[int], target: Floats) -> dict[int, float]:
        """For each column that may interact, what one degree of it counts for."""
        costs = dict.fromkeys(leading, 1.0)
        others = [position for position in range(len(self._columns)) if position not in costs]
        if others:
            lines = np.array([self._columns[position].observed[0] for position in others])
            ranked = [others[place] for place in by_association(lines, target)]
            ranked.sort(key=lambda column: column not in favoured)
            for rank, column in enumerate(ranked[:_MOST_INTERACTING], 2):
                costs[column] = 1 + _COST_OF_RANK * math.log2(rank / 1.5)
        return costs

    def _higher_terms(self, costs: Mapping[int, float], most: int) -> Iterator[Product]:
        """Cheapest first. A term follows one that is a degree lower."""
        waiting: list[tuple[float, Product]] = sorted((cost, ((each, 1),)) for each, cost in costs.items())
        seen = set()
        while waiting:
            cost, term = heapq.heappop(waiting)
            degrees = dict(term)
            if sum(degrees.values()) > 1:
                if not (self._is_supported(term) and self._fits_clusters(term)):
                    continue
                yield term
            for column, added in costs.items():
                degree = degrees.get(column, 0) + 1
                higher = tuple(sorted({**degrees, column: degree}.items()))
                exists = degree <= len(self._columns[column].observed)
                if exists and higher not in seen and self._counted_degree(higher) <= most:
                    seen.add(higher)
                    rise = self._counted_degree(higher) - self._counted_degree(term)
                    heapq.heappush(waiting, (round(cost + rise * added, 9), higher))

    def _counted_degree(self, term: Product) -> int:
        """A fine column keeps all its curves, alone and times another column's line."""
        return sum(min(degree, _FINE_DEGREE) if column in self._fine else degree for column, degree in term)

    def _fits_clusters(self, term: Product) -> bool:
        """Whether the clusters can show the factors that are constant in them. If so, those take room."""
        product = tuple(factor for factor in term if factor[0] in self._of_clusters)
        if sum(degree for _, degree in product) < 2 or product in self._cluster_products:
            return True
        has_room = len(self._cluster_products) < len(self._firsts) / _ROWS_FOR_A_TERM
        if has_room and self._is_supported(product, in_clusters=True):
            self._cluster_products.add(product)
        return product in self._cluster_products

    def _is_supported(self, term: Product, in_clusters: bool = False) -> bool:
        """Whether every cell of the term's two-valued columns has rows, or clusters, enough to show it."""
        splitting = tuple(column for column, _ in term if self._columns[column].is_two_valued)
        key = (splitting, in_clusters)
        if key not in self._smallest_cells:
            cells = np.zeros(self._rows, np.int64)
            for column in splitting:
                cells = 2 * cells + (self._columns[column].observed[0] > 0)
            counted = cells[self._firsts] if in_clusters else cells
            self._smallest_cells[key] = int(np.bincount(counted, minlength=2 ** len(splitting)).min())
        further = sum(degree for _, degree in term) - len(splitting)
        return self._smallest_cells[key] >= _ROWS_IN_A_CELL + _ROWS_FOR_A_DEGREE * further
