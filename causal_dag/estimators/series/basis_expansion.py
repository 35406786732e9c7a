"""The ways in which controls may depart from a straight line, as candidate columns for `auto`.

A numeric control offers smooth hinges and smooth steps at knots across its range. All level off into
lines, so a skewed control's largest values get no wild leverage. Controls also offer their products, and a
yearly calendar its higher harmonics. `numerics.selection` chooses among them.

A hinge is ``sqrt((c - knot)² + width²)``, and a step is its slope. Blocks of columns have shape
(replications, columns, rows).
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, groupby

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.calendar import HARMONICS, calendar_columns
from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term
from causal_dag.learning.basis import rounded_hinge
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.selection import select_columns
from causal_dag.tables.dataset import Dataset

_HINGE, _STEP, _PRODUCT, _HARMONIC = range(4)
# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_SPARE_ROWS_FOR_A_TERM = 6
_MOST_TERMS = 60
_MOST_KNOTS = 12
_MOST_HARMONICS = 13
_MOST_FACTORS = 20
# The search costs rows x candidates². Long or wide tables get fewer knots, down to two.
_MOST_WORK = 1e10
_MOST_CANDIDATES = 500
# A step saves degrees of freedom over the hinges that make it up. A long table has them to spare.
_MOST_ROWS_FOR_STEPS = 20_000


@dataclass(frozen=True)
class _Catalogue:
    """One entry for each candidate, in order of kind. It is made from the sources `first` and `second`."""

    knots: int
    kind: Integers
    first: Integers
    second: Integers
    knot: Integers
    other_lag: Integers  # The same shape of the same control one lag away, or else the candidate itself.
    family: Integers  # Shared by the shapes of one column.
    ends: tuple[int, ...]  # Where each kind stops.


class _Basis:
    """The candidates for one chunk of replications."""

    def __init__(self, design: Design, chunk: Dataset) -> None:
        self._design = design
        self._chunk = chunk
        curved = design.curved_controls
        graph = design.plan.graph
        flat = [
            term
            for term in design.shaped_controls
            if term not in curved and term.name not in graph.calendar_nodes
        ]
        yearly = [term for term in design.controls if graph.details(term.name).calendar == "yearly"][:1]
        higher = range(HARMONICS + 1, min(_MOST_HARMONICS, design.rows // 12) + 1)
        self._sources = design.features(chunk, (*curved, *flat))
        self._sources += [design.by_period(t.name, calendar_columns("yearly", chunk, higher)) for t in yearly]
        owners = zip((*curved, *flat, *yearly), self._sources, strict=True)
        self._owners = tuple(term for term, source in owners for _ in source.names)
        self._curved = len(curved)
        harmonics = len(self._sources[-1].names) if yearly else 0
        self._catalogue = _catalogue(self._owners, self._curved, harmonics, design.rows)
        self.count = len(self._catalogue.kind)
        self.families = self._catalogue.family
        # Every lag of a control has the same knots, so that one curve can serve them all.
        placed = {name: self._place(name) for name in {term.name for term in curved}}
        grid = np.zeros((3, chunk.replications, max(len(curved), 1), self._catalogue.knots))
        for position, term in enumerate(curved):
            grid[:, :, position] = placed[term.name]
        self._centres = grid[0, :, : len(curved), :1]
        self._knots = grid[1]
        self._widths = grid[2]

    def all(self) -> Feature:
        catalogue = self._catalogue
        hinges, steps, products = catalogue.ends[:3]

        def values(span: slice) -> Floats:
            sources = self._centred(span)
            block = np.empty((len(sources), self.count, sources.shape[2]))
            if self._curved:
                shape = (*self._knots.shape, -1)
                hinge = block[:, :hinges].reshape(shape)
                step = block[:, hinges:steps].reshape(shape) if steps > hinges else hinge
                np.subtract(sources[:, : self._curved, None], self._knots[..., None], out=step)
                rounded_hinge(step, self._widths[..., None], hinge)
            block[:, steps:] = sources[:, catalogue.first[steps:]]
            block[:, steps:products] *= sources[:, catalogue.second[steps:products]]
            return block

        return Feature([""] * self.count, values)

    def with_other_lags(self, chosen: Mask) -> Mask:
        """A lagged outcome carries the curve of the lagged control, so the two lags enter together."""
        return chosen | chosen[:, self._catalogue.other_lag]

    def only(self, chosen: Mask) -> Feature:
        """The chosen columns. A replication that chose fewer than another is padded with zeros."""
        catalogue = self._catalogue
        each = np.arange(len(chosen))[:, None]
        picks = np.argsort(~chosen, axis=1, kind="stable")[:, : chosen.sum(axis=1).max()]
        kind = np.where(chosen[each, picks], catalogue.kind[picks], -1)
        first = catalogue.first[picks]
        second = catalogue.second[picks]
        place = each, np.minimum(first, self._knots.shape[1] - 1), catalogue.knot[picks]
        knots = self._knots[place][..., None]
        widths = self._widths[place][..., None]
        steps = np.nonzero(kind == _STEP)
        products = np.nonzero(kind == _PRODUCT)
        unrounded = np.nonzero(kind >= _PRODUCT)
        unused = np.nonzero(kind < 0)

        def values(span: slice) -> Floats:
            sources = self._centred(span)
            # Most columns are hinges, so all are made as hinges, in place, and the rest are then overwritten.
            block = sources[each, first]
            block -= knots
            offsets = block[steps]
            rounded_hinge(block, widths, block)
            block[steps] = offsets / block[steps]
            block[unrounded] = sources[unrounded[0], first[unrounded]]
            block[products] *= sources[products[0], second[products]]
            block[unused] = 0
            return block

        return Feature([self._name(pick) for pick in picks[0]], values)

    def sources_of(self, chosen: Mask) -> tuple[tuple[str, ...], ...]:
        """The control, or a product's two, behind each column that the first replication chose."""
        catalogue = self._catalogue
        picks = np.flatnonzero(chosen[0])
        pairs = zip(catalogue.first[picks], catalogue.second[picks], strict=True)
        return tuple(sorted({tuple(sorted({self._owners[a].name, self._owners[b].name})) for a, b in pairs}))

    def _name(self, pick: int) -> str:
        catalogue = self._catalogue
        names = [name for source in self._sources for name in source.names]
        first = names[catalogue.first[pick]]
        second = names[catalogue.second[pick]]
        knot = catalogue.knot[pick]
        spellings = f"hinge({first}, {knot})", f"step({first}, {knot})", f"{first}:{second}", first
        return spellings[int(catalogue.kind[pick])]

    @cached_property
    def _matrix(self) -> Matrix:
        return self._design.stack(self._chunk, self._sources)

    def _centred(self, span: slice) -> Floats:
        sources = np.ascontiguousarray(self._matrix.raw(span))
        sources[:, : self._curved] -= self._centres
        return sources

    def _place(self, name: str) -> Floats:
        """A control's centre, and about it the knots and the width of each hinge."""
        count = self._catalogue.knots - 1
        ordered = np.sort(self._design.series(self._chunk, name), axis=1)
        # Quantiles crowd towards the tails, where values are sparse and curves have the most room.
        shares = np.sin(np.arange(2 * count + 1) * (np.pi / (4 * count))) ** 2
        # The median of an even count falls between two rows. It takes the lower, however the sine rounds.
        marks = ordered[:, np.rint(shares * (ordered.shape[1] - 1) - 1e-8).astype(int)]
        grid = np.empty((3, len(marks), count + 1))
        grid[0] = marks[:, count, None]
        marks -= grid[0, :, :1]
        grid[1, :, :-1] = marks[:, 1::2]
        grid[2, :, :-1] = (marks[:, 2::2] - marks[:, :-1:2]) / 2
        # One more knot stands at mid-range, for the tail of a skewed or mostly zero control.
        grid[1, :, -1] = (marks[:, 0] + marks[:, -1]) / 2
        grid[2, :, -1] = (marks[:, -1] - marks[:, 0]) / 6
        grid[2] = np.maximum(grid[2], 1e-9 * grid[2, :, -1:] + 1e-150)
        return grid


def select_basis(
    design: Design, chunk: Dataset, also: list[Feature], others: Sequence[tuple[Design, int]] = ()
) -> tuple[list[Feature], Note]:
    """The curves and products of controls that the data call for, and a clause that names them.

    ``others`` are further views of the same rows that may call for some, each with its spare rows.
    """
    views = [view for view in [(design, design.spare_rows), *others] if view[1] >= _SPARE_ROWS_FOR_A_TERM]
    basis = _Basis(design, chunk) if views and design.shaped_controls else None
    if basis is None or not basis.count:
        return [], Note("estimates.basis_terms", curved=None)
    chosen = np.zeros((chunk.replications, basis.count), bool)
    for view, spare in views:
        offered = view.matrix(chunk, [*also, basis.all()])
        most = min(spare // _SPARE_ROWS_FOR_A_TERM, _MOST_TERMS)
        controls = offered.width - basis.count - len(design.treatment) - 1
        chosen |= select_columns(*offered.rough_gram(), controls, basis.families, spare, most)
    features = [basis.only(basis.with_other_lags(chosen))] if chosen.any() else []
    return features, Note("estimates.basis_terms", curved=basis.sources_of(chosen))


@lru_cache(maxsize=64)
def _catalogue(owners: tuple[Term, ...], curved: int, harmonics: int, rows: int) -> _Catalogue:
    """``owners`` has the term behind each source column: curved ones first, harmonics last."""
    factors = sorted(range(len(owners) - harmonics), key=lambda source: owners[source].lag)
    pairs = [
        (_PRODUCT, first, second, 0)
        for _, same_lag in groupby(factors, key=lambda source: owners[source].lag)
        for first, second in combinations_with_replacement(list(same_lag)[:_MOST_FACTORS], 2)
        if owners[first] != owners[second] or first < curved
    ][:_MOST_CANDIDATES]
    shapes = (_HINGE, _STEP) if rows <= _MOST_ROWS_FOR_STEPS else (_HINGE,)
    room = min(np.sqrt(_MOST_WORK / rows), _MOST_CANDIDATES) - len(pairs)
    affordable = room / max(len(shapes) * curved, 1)
    knots = max(int(min(1.4 * rows ** (1 / 3), _MOST_KNOTS, affordable - 1)), 2) + 1
    entries = [(kind, s, s, knot) for kind in shapes for s in range(curved) for knot in range(knots)]
    entries += pairs + [(_HARMONIC, s, s, 0) for s in range(len(owners) - harmonics, len(owners))]
    seen: Counter[Term] = Counter()
    columns = []
    for term in owners:
        columns.append((term.name, seen[term]))
        seen[term] += 1
    alike: dict[object, list[int]] = {}
    for position, (kind, first, second, knot) in enumerate(entries):
        alike.setdefault((kind, columns[first], columns[second], knot), []).append(position)
    other_lag = np.arange(len(entries))
    for members in alike.values():
        if len(members) == 2:
            other_lag[members] = members[::-1]
    kinds, firsts, seconds, places = np.array(entries, np.int64).reshape(-1, 4).T
    ends = tuple(np.searchsorted(kinds, range(4), side="right").tolist())
    return _Catalogue(
        knots=knots,
        kind=kinds,
        first=firsts,
        second=seconds,
        knot=places,
        other_lag=other_lag,
        family=firsts * len(owners) + seconds,
        ends=ends,
    )
