"""From terms to columns: which rows have every lag, and what each term becomes on those rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import cast

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, LimitError
from causal_dag.estimators.calendar import node_calendar
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_span
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.fixed_effects import Effects, Intercept, TwoWayEffects, UnitEffects
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.variances import Axes, period_ranks
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.segments import segment_table

_MOST_PRODUCTS = 2e12  # Rows x indicators squared: minutes of work.


class Rows:
    """The rows that have all of ``terms``. Made once for a batch; its methods take any chunk of that batch.

    ``errors`` is the kind of standard error. Unless the user chose it, the data may call for a safer one.
    A fit ``is_by_unit`` if it compares units that were treated whole, as in a cluster trial.
    """

    def __init__(
        self,
        graph: Graph,
        dataset: Dataset,
        terms: Collection[Term],
        errors: str,
        *,
        errors_are_chosen: bool = False,
        is_by_unit: bool = False,
        unit_effects: bool = True,
        period_effects: bool = False,
    ) -> None:
        self.graph = graph
        self.dataset = dataset
        self.errors = errors
        self.errors_are_chosen = errors_are_chosen
        self.is_by_unit = is_by_unit
        self.unit_effects = unit_effects
        self.period_effects = period_effects
        self.depth = max(term.lag for term in terms)
        self._rows = _usable_rows(dataset, self.depth)
        self.rows = max(dataset.rows - self.depth, 0) if self._rows is None else len(self._rows)
        self._calendars = {
            name: node_calendar(graph, name, dataset) for name, _ in terms if name in graph.calendar_nodes
        }

    @cached_property
    def axes(self) -> Axes:
        period = self.dataset.period
        unit = self.dataset.unit
        used = self.positions(slice(0, self.rows))
        if unit is not None:
            unit = unit[used]
            unit = np.cumsum(np.concatenate([[False], unit[1:] != unit[:-1]]))
        return Axes(None if period is None else period[used], unit, self.period_effects)

    @cached_property
    def effects(self) -> Effects:
        unit = self.axes.unit
        period = self.axes.period
        if unit is None or not self.unit_effects:
            return Intercept(self.rows)
        if self.period_effects and period is not None:
            return TwoWayEffects(unit, period_ranks(period))
        return UnitEffects(unit)

    def positions(self, span: slice, lag: int = 0) -> slice | Integers:
        """Where the dataset holds a span of the design's rows, or the rows ``lag`` periods before them."""
        if self._rows is None:
            return slice(span.start + self.depth - lag, span.stop + self.depth - lag)
        return self._rows[span] - lag

    def is_one_number(self, name: str) -> bool:
        """Whether a node is a single numeric column or a trend, and no labels, cycle or many columns."""
        is_plain = name not in self.dataset.levels and name not in self.dataset.members
        return is_plain and self.graph.details(name).calendar in (None, "trend")

    def series(self, chunk: Dataset, name: str) -> Floats:
        """A numeric node or a trend on all the dataset's rows, of shape (replications, rows)."""
        if name in chunk.members or self.graph.details(name).calendar == "holidays":
            raise DataError(
                f"'{name}' has many columns, and is used here where one is needed.",
                "Give the column that you mean a node of its own.",
            )
        if name not in self._calendars:
            return chunk.columns[name]
        return np.broadcast_to(self._trend, (chunk.replications, chunk.rows))

    def values(self, chunk: Dataset, term: Term, span: slice | None = None) -> Floats:
        """One term, of shape (replications, rows). It may be a view of the data: never write to it."""
        column = self.series(chunk, term.name)
        where = self.positions(span or slice(0, self.rows), term.lag)
        return column[:, where] if isinstance(where, slice) else column.take(where, axis=1)

    def feature(self, chunk: Dataset, term: Term) -> Feature:
        """A number as it is, a category as indicators of its later labels, a set as indicators of all
        its segments, a calendar as its basis, and a node with many columns as all of those."""
        label = _label(term)
        if term.name in self._calendars:
            return self.by_period(label, self._calendars[term.name])
        is_set = self.graph.details(term.name).type == "set"
        if term.name not in chunk.members:
            return self._column_feature(chunk, term, label, is_set)
        members = [
            self._column_feature(chunk, Term(key, term.lag), label + key.removeprefix(term.name), is_set)
            for key in chunk.members[term.name]
        ]
        return Feature(
            [name for member in members for name in member.names],
            lambda span: np.concatenate([member.values(span) for member in members], axis=1, dtype=float),
        )

    def _column_feature(self, chunk: Dataset, term: Term, label: str, is_set: bool) -> Feature:
        if (levels := chunk.levels.get(term.name)) is None:
            return Feature((label,), lambda span: self.values(chunk, term, span)[:, None])
        if is_set:
            segments, members = segment_table(levels)
            table = cast(Floats, members)  # Truth values serve as 0s and 1s, in an eighth of the memory.
            return Feature(
                [f"{label}[{segment}]" for segment in segments],
                lambda span: table[:, self.values(chunk, term, span).astype(int)].transpose(1, 0, 2),
                category=term.name,
            )
        codes = np.arange(1, len(levels))[:, None]
        names = [f"{label}[{level}]" for level in levels[1:]]
        return Feature(
            names, lambda span: self.values(chunk, term, span)[:, None] == codes, category=term.name
        )

    def by_period(self, label: str, columns: Mapping[str, Floats]) -> Feature:
        """Columns that depend on the period alone."""
        period = self.dataset.period
        assert period is not None
        table = np.array(list(columns.values())).reshape(len(columns), period.max() + 1)
        names = [label + suffix for suffix in columns]
        return Feature(names, lambda span: table.take(period[self.positions(span)], axis=1))

    def features(self, chunk: Dataset, terms: Iterable[Term]) -> list[Feature]:
        return [self.feature(chunk, term) for term in terms]

    def stack(self, chunk: Dataset, features: Sequence[Feature]) -> Matrix:
        """The features as one matrix, with the intercepts absorbed."""
        for feature in features:
            if feature.category and self.rows * len(feature.names) ** 2 > _MOST_PRODUCTS:
                raise self._too_many_labels(feature.category)
        return Matrix(features, chunk.replications, self.rows, self.effects)

    def _too_many_labels(self, name: str) -> LimitError:
        group = (
            f"Give {flag('unit', name)}, which absorbs them, or group"
            if self.dataset.unit is None
            else "Group"
        )
        return LimitError(
            f"'{name}' has {len(self.dataset.levels[name]):,} labels, too many for a column each in a "
            f"regression on {self.rows:,} rows.",
            f"{group} the labels. For a 0/1 treatment, 'estimate' with {flag('method', 'aipw')} takes any "
            "number.",
        )

    @cached_property
    def _trend(self) -> Floats:
        return np.asarray(self.dataset.period, float)


@lru_cache(maxsize=1024)
def _label(term: Term) -> str:
    return format_span(term.name, term.lag, term.lag)


def _usable_rows(dataset: Dataset, depth: int) -> Integers | None:
    """The rows with an unbroken history of ``depth`` periods, unit by unit. None: all but the first few."""
    period = dataset.period
    unit = dataset.unit
    if period is None:
        return None if unit is None else np.argsort(unit, kind="stable")
    if not depth:
        return None
    unbroken = period[depth:] - period[:-depth] == depth
    if unit is not None:
        unbroken &= unit[depth:] == unit[:-depth]
    return None if unbroken.all() else np.flatnonzero(unbroken) + depth
