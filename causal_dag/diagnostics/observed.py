"""A table beside its graph, and the columns with which a check holds variables fixed.

The basis expansion is a series estimator (Newey 1997): natural cubic splines, further harmonics of the year
and pairwise products, whose number grows with the rows. A spline has at most rows^(1/3) columns beyond its
line. Every feature has shape (columns, rows).
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from causal_dag.estimators.calendar import HARMONICS, calendar_columns
from causal_dag.estimators.planning import robust_errors
from causal_dag.estimators.rows import Rows
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.learning.basis import Spline
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.matrix import Feature
from causal_dag.tables.dataset import Dataset

# These are judgements, which benchmarks/diagnose_error_rates.py checks on its curved and seasonal processes.
_ROWS_PER_COLUMN = 4
_MOST_EXTRA_COLUMNS = 72
_MOST_SPLINE_COLUMNS = 12
_MOST_LABELS_IN_PRODUCTS = 12
_MOST_HARMONICS = 13
_SPLINES_PER_SEASON = 3  # A season may take as many columns as this many splines.

_CACHED_CELLS = 30_000_000  # A limit on memory.

_Factor = tuple[Term, int | None]  # A number, or the indicator of the label with this code.


@dataclass(frozen=True)
class Regressors:
    """Some columns of a regression, and the nodes that they are made from."""

    nodes: frozenset[str]
    feature: Feature


class ObservedData:
    """Real data: one replication. Every measured node of ``graph`` that a check names has a column."""

    def __init__(
        self,
        graph: Graph,
        dataset: Dataset,
        period_effects: bool,
        *,
        unit_effects: bool = True,
        errors: str | None = None,
    ) -> None:
        self.graph = graph
        self.dataset = dataset
        self.is_series = dataset.period is not None
        errors = errors or robust_errors(self.is_series, dataset.unit is not None)
        self._rows = partial(
            Rows, graph, dataset, errors=errors, unit_effects=unit_effects, period_effects=period_effects
        )
        self._designs: dict[int, Rows] = {}
        self._distinct: dict[str, int] = {}
        self._splines: dict[tuple[str, int], Floats] = {}

    def design(self, terms: Iterable[Term]) -> Rows:
        """The rows that have all these terms."""
        deepest = max(terms, key=lambda term: term.lag)
        if deepest.lag not in self._designs:
            dated = map(Term, sorted(self.graph.calendar_nodes)) if self.is_series else ()
            self._designs[deepest.lag] = self._rows([*dated, deepest])
        return self._designs[deepest.lag]

    def distinct_values(self, name: str) -> int:
        """How many values a curve could pass through. Labels and cycles have no curve, and count as none."""
        if name not in self._distinct:
            is_number = self.design([Term(name)]).is_one_number(name)
            self._distinct[name] = len(np.unique(self._series(name))) if is_number else 0
        return self._distinct[name]

    def linear_terms(self, design: Rows, terms: Iterable[Term]) -> list[Regressors]:
        """The terms as an ordinary regression takes them."""
        levels = self.dataset.levels
        units = self.dataset.unit_labels
        kept = [term for term in sorted(terms) if not (units and levels.get(term.name) == units)]
        return [Regressors(frozenset([term.name]), design.feature(self.dataset, term)) for term in kept]

    def basis_expansion(
        self, design: Rows, terms: Collection[Term], shaped: Collection[str]
    ) -> list[Regressors]:
        """The terms, with as many curves and products of the ``shaped`` nodes as the rows can afford.

        Nothing is chosen by how well it fits, so tests need no allowance for a search.
        """
        regressors = self.linear_terms(design, terms)
        spare = (design.rows - design.effects.count) // _ROWS_PER_COLUMN
        budget = min(spare - sum(len(each.feature.names) for each in regressors), _MOST_EXTRA_COLUMNS)
        shapes = sorted(term for term in terms if term.name in shaped)
        curved = [term for term in shapes if self.distinct_values(term.name) > 2]
        seasons = [term.name for term in shapes if self._calendar(term.name) == "yearly"]
        factors = [each for term in shapes for each in self._factors(term)]
        pairs = [(a, b) for a, b in combinations(factors, 2) if a[0].lag == b[0].lag and a[0] != b[0]]
        if len(pairs) > budget - 2 * len(curved):
            pairs = [(a, b) for a, b in pairs if not a[0].lag]
        if len(pairs) > budget - len(curved):
            pairs = []
        budget -= len(pairs)
        claims = len(curved) + _SPLINES_PER_SEASON * len(seasons)
        per_spline = min(budget // max(claims, 1), int(design.rows ** (1 / 3)), _MOST_SPLINE_COLUMNS)
        if per_spline > 0:
            regressors += [self._spline(design, term, per_spline + 2) for term in curved]
        budget -= per_spline * len(curved)
        for name in seasons:
            regressors += self._further_harmonics(design, name, budget // (2 * len(seasons)))
        return regressors + [self._product(design, *pair) for pair in pairs]

    def _further_harmonics(self, design: Rows, name: str, count: int) -> list[Regressors]:
        harmonics = range(HARMONICS + 1, min(HARMONICS + count, _MOST_HARMONICS) + 1)
        waves = calendar_columns("yearly", self.dataset, harmonics) if harmonics else None
        return [Regressors(frozenset([name]), design.by_period(name, waves))] if waves else []

    def _calendar(self, name: str) -> str | None:
        return self.graph.details(name).calendar

    def _series(self, name: str) -> Floats:
        return self.design([Term(name)]).series(self.dataset, name)

    def _spline(self, design: Rows, term: Term, size: int) -> Regressors:
        size = min(size, self.distinct_values(term.name))
        if (term.name, size) not in self._splines:
            if sum(basis.size for basis in self._splines.values()) > _CACHED_CELLS:
                self._splines.clear()
            series = self._series(term.name)
            self._splines[term.name, size] = Spline(series, size)(series)[0, 2:]
        basis = self._splines[term.name, size]
        feature = Feature([term.name] * len(basis), lambda span: basis[:, design.positions(span, term.lag)])
        return Regressors(frozenset([term.name]), feature)

    def _factors(self, term: Term) -> list[_Factor]:
        if self._calendar(term.name) or term.name in self.dataset.members:
            return []
        levels = self.dataset.levels.get(term.name)
        if levels is None:
            return [(term, None)]
        if len(levels) > _MOST_LABELS_IN_PRODUCTS:
            return []
        return [(term, code) for code in range(1, len(levels))]

    def _product(self, design: Rows, *factors: _Factor) -> Regressors:
        # Centred, so that a large level does not make the product a near copy of its factors.
        centres = [self._series(term.name).mean() for term, _ in factors]

        def values(span: slice) -> Floats:
            product: Floats = np.ones(())
            for (term, code), centre in zip(factors, centres, strict=True):
                column = design.values(self.dataset, term, span)
                product = product * (column - centre if code is None else column == code)
            return product

        return Regressors(frozenset(term.name for term, _ in factors), Feature(("product",), values))
