"""From terms to columns: which rows have every lag, and what each term becomes on those rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from causal_dag.display.words import counted
from causal_dag.errors import DataError, LimitError
from causal_dag.estimators.calendar import calendar_columns
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import Term, format_span
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.effects import Effects, Intercept, TwoWayEffects, UnitEffects
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.variances import Axes, period_ranks
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.segments import segment_table

_FEWEST_SPARE_ROWS = 2
_MOST_PRODUCTS = 2e12  # Rows x indicators squared: minutes of work.


class Design:
    """Made once for a batch. Its methods take any chunk of that batch's replications."""

    def __init__(self, plan: Plan, dataset: Dataset, controls: Iterable[Term] | None = None) -> None:
        """``controls`` replaces the plan's controls and added lags."""
        self.plan, self.dataset = plan, dataset
        self.treatment, self.outcome = plan.question.treatment, Term(plan.question.outcome)
        for name in (*plan.question.treatment_names, self.outcome.name):
            if name in dataset.levels:
                raise DataError(
                    f"'{name}' is a category, but this method needs numbers for treatment and outcome.",
                    "Code it as 0 and 1.",
                )
        terms = (*plan.controls, *plan.added_lags) if controls is None else controls
        self.controls = tuple(term for term in terms if not self._is_the_unit(term.name))
        self.depth = max(term.lag for term in (*self.treatment, *self.controls))
        self._rows = _usable_rows(dataset, self.depth)
        self.rows = max(dataset.rows - self.depth, 0) if self._rows is None else len(self._rows)
        self._calendars = {
            name: calendar_columns(kind, dataset)
            for name, _ in self.controls
            if (kind := plan.graph.details(name).calendar)
        }

    @cached_property
    def axes(self) -> Axes:
        period, unit = self.dataset.period, self.dataset.unit
        used = self.positions(slice(0, self.rows))
        if unit is not None:
            unit = unit[used]
            unit = np.cumsum(np.concatenate([[False], unit[1:] != unit[:-1]]))
        return Axes(None if period is None else period[used], unit, self.plan.options.period_effects)

    @cached_property
    def effects(self) -> Effects:
        unit, period = self.axes.unit, self.axes.period
        if unit is None:
            return Intercept(self.rows)
        if self.plan.options.period_effects and period is not None:
            return TwoWayEffects(unit, period_ranks(period))
        return UnitEffects(unit)

    @cached_property
    def width(self) -> int:
        """How many columns the controls and the treatment make."""
        return sum(len(self.feature(self.dataset, term).names) for term in self.controls) + len(
            self.treatment
        )

    @property
    def spare_rows(self) -> int:
        """How many more rows there are than coefficients."""
        return self.rows - self.width - (self.effects.count if self.rows else 1)

    @cached_property
    def shaped_controls(self) -> tuple[Term, ...]:
        """The controls that need not act linearly, each with its added lag.

        Those are a series' latest term and the outcome's own causes. The rest of a window is there to
        block paths into earlier treatment, and offering it curves too would only invite overfitting.
        """
        given = self.plan.controls
        latest = dict(sorted(given, reverse=True))
        shaped = set(self.plan.graph.parents(self.outcome.name)).intersection(given).union(latest.items())
        return tuple(t for t in self.controls if t in shaped or Term(t.name, t.lag - 1) in shaped)

    @cached_property
    def curved_controls(self) -> tuple[Term, ...]:
        """The controls that could have a curve: trends, and numbers with more than two values."""

        def can_curve(name: str) -> bool:
            if name in self.dataset.levels or self.plan.graph.details(name).calendar in ("yearly", "weekly"):
                return False
            values = self.series(self.dataset, name)[0]
            return bool(((values != values.min()) & (values != values.max())).any())

        names = set(filter(can_curve, {term.name for term in self.shaped_controls}))
        return tuple(term for term in self.shaped_controls if term.name in names)

    def require_enough_rows(self) -> None:
        if self.spare_rows < _FEWEST_SPARE_ROWS:
            lost = self.dataset.rows - self.rows
            raise DataError(
                f"Too few rows: {counted(self.rows, 'row')}"
                + (f" (after {lost:,} without the history that lags need)" if lost else "")
                + f" cannot give {counted(self.rows - self.spare_rows, 'coefficient')} and an interval.",
                f"It takes at least {self.rows - self.spare_rows + _FEWEST_SPARE_ROWS:,}. Add data, or use "
                "fewer controls (--prefer smallest) or lags.",
            )

    def positions(self, span: slice, lag: int = 0) -> slice | Integers:
        """Where the dataset holds a span of the design's rows, or the rows ``lag`` periods before them."""
        if self._rows is None:
            return slice(span.start + self.depth - lag, span.stop + self.depth - lag)
        return self._rows[span] - lag

    def series(self, chunk: Dataset, name: str) -> Floats:
        """A numeric node or a trend on all the dataset's rows, of shape (replications, rows)."""
        if name not in self._calendars:
            return chunk.columns[name]
        return np.broadcast_to(self._trend, (chunk.replications, chunk.rows))

    def values(self, chunk: Dataset, term: Term, span: slice | None = None) -> Floats:
        """One term, of shape (replications, rows). It may be a view of the data: never write to it."""
        column, where = self.series(chunk, term.name), self.positions(span or slice(0, self.rows), term.lag)
        return column[:, where] if isinstance(where, slice) else column.take(where, axis=1)

    def feature(self, chunk: Dataset, term: Term) -> Feature:
        """A number as it is, a category as indicators of its later labels, a set as indicators of all
        its segments, a calendar as its basis."""
        label = _label(term)
        if term.name in self._calendars:
            return self.by_period(label, self._calendars[term.name])
        if (levels := chunk.levels.get(term.name)) is None:
            return Feature((label,), lambda span: self.values(chunk, term, span)[:, None])
        if self.plan.graph.details(term.name).type == "set":
            segments, table = segment_table(levels)
            return Feature(
                [f"{label}[{segment}]" for segment in segments],
                lambda span: table[:, self.values(chunk, term, span).astype(int)].transpose(1, 0, 2),
            )
        codes = np.arange(1, len(levels))[:, None]
        names = [f"{label}[{level}]" for level in levels[1:]]
        return Feature(names, lambda span: self.values(chunk, term, span)[:, None] == codes)

    def by_period(self, label: str, columns: Mapping[str, Floats]) -> Feature:
        """Columns that depend on the period alone."""
        period = self.dataset.period
        assert period is not None
        table = np.array(list(columns.values())).reshape(len(columns), period.max() + 1)
        names = [label + suffix for suffix in columns]
        return Feature(names, lambda span: table.take(period[self.positions(span)], axis=1))

    def features(self, chunk: Dataset, terms: Iterable[Term]) -> list[Feature]:
        return [self.feature(chunk, term) for term in terms]

    def matrix(self, chunk: Dataset, extra: Sequence[Feature] = ()) -> Matrix:
        """The controls, any extra columns, the treatment and the outcome, in that order."""
        ends = self.features(chunk, (*self.treatment, self.outcome))
        return self.stack(chunk, [*self.features(chunk, self.controls), *extra, *ends])

    def stack(self, chunk: Dataset, features: Sequence[Feature]) -> Matrix:
        for names in (each.names for each in features if self.rows * len(each.names) ** 2 > _MOST_PRODUCTS):
            for name in (name for name in chunk.levels if names[0].startswith(f"{name}[")):
                absorb = (
                    f"Give --unit {name}, which absorbs them, or group" if chunk.unit is None else "Group"
                )
                raise LimitError(
                    f"'{name}' has {len(chunk.levels[name]):,} labels, too many for a column each in a "
                    f"regression on {self.rows:,} rows.",
                    f"{absorb} the labels. For a 0/1 treatment, `estimate --method aipw` takes any number.",
                )
        return Matrix(features, chunk.replications, self.rows, self.effects)

    def contrasts(self, explain: bool) -> tuple[list[str], Floats]:
        """Sums of the treatment's coefficients: the whole effect, then, to explain it, its labelled parts."""
        names, lags = map(np.array, zip(*self.treatment, strict=True))
        parts = {}
        for name in self.plan.question.treatment_names if explain and len(names) > 1 else ():
            is_alone = (own := names == name).all()
            if not is_alone:
                parts[name] = own
            if own.sum() > 1 and (now := own & (lags == 0)).any():
                parts["same period" if is_alone else f"{name}, same period"] = now
        return list(parts), np.array([np.ones(len(names)), *parts.values()])

    @cached_property
    def _trend(self) -> Floats:
        return np.asarray(self.dataset.period, float)

    def _is_the_unit(self, name: str) -> bool:
        """A control that names the units adds nothing to the unit effects."""
        data = self.dataset
        if data.unit is None or data.levels.get(name) != data.unit_labels:
            return False
        return bool((data.columns[name] == data.unit).all())


@lru_cache(maxsize=1024)
def _label(term: Term) -> str:
    return format_span(term.name, term.lag, term.lag)


def _usable_rows(dataset: Dataset, depth: int) -> Integers | None:
    """The rows with an unbroken history of ``depth`` periods, unit by unit. None: all but the first few."""
    period, unit = dataset.period, dataset.unit
    if period is None:
        return None if unit is None else np.argsort(unit, kind="stable")
    if not depth:
        return None
    unbroken = period[depth:] - period[:-depth] == depth
    if unit is not None:
        unbroken &= unit[depth:] == unit[:-depth]
    return None if unbroken.all() else np.flatnonzero(unbroken) + depth
