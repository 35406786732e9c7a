"""From variables to the nodes of a search, and to sums of products that can be resampled.

A series is searched given its own past and the calendar, since persistence, drift and seasons each make
unrelated series move together. A panel is searched within units, since their sizes do the same.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.discovery.columns import Exclusion, Reasons, Variables, require_two
from causal_dag.discovery.resampling import Blocks, rows_in_standard_order, split_into_blocks
from causal_dag.discovery.statistics import SufficientStatistics, correlations
from causal_dag.errors import DataError
from causal_dag.estimators.calendar import calendar_columns, node_calendar
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms
from causal_dag.numerics.arrays import Floats, Integers, is_binary, sum_by
from causal_dag.tables.dataset import Dataset

# These limits are judgements, and only decide what is refused or tried.
_FEWEST_ROWS = 20
_SPARE_ROWS = 10
_DEEPEST_TRIED = 4
_BEARABLE_BIAS = 0.05  # A false correlation below this hides little that a search could find.
_EXACT = 1e-8  # A share of variance this small is rounding.
_CALENDAR_NAMES = {"trend": "trend", "yearly": "season", "weekly": "weekday"}


@dataclass(frozen=True)
class Layout:
    terms: tuple[Term, ...]
    columns_of: tuple[range, ...]  # Each term's columns in the blocks.
    observations: tuple[int, ...]
    blocks: Blocks
    rows: int
    lags: int
    calendar: Mapping[str, str]  # The kind of each node that is built from the time.
    deterministic: frozenset[str]  # Those, and the columns that the calendar fixes.
    shared: frozenset[str]  # In a panel, what is the same for all units.
    left_out: Reasons
    is_short_panel: bool

    def statistics(self, rng: np.random.Generator | None = None) -> SufficientStatistics:
        """From the whole table or, with ``rng``, from one resample of it."""
        nodes: dict[str, list[int]] = {}
        for node, term in enumerate(self.terms):
            nodes.setdefault(term.name, []).append(node)
        series = [each for each in nodes.values() if len(each) > 1]
        return SufficientStatistics(self.blocks.scatter(rng), self.columns_of, self.observations, series)

    @property
    def deterministic_nodes(self) -> frozenset[int]:
        return frozenset(node for node, term in enumerate(self.terms) if term.name in self.deterministic)

    def may_cause(self, cause: Term, effect: Term) -> bool:
        if cause == effect or effect.lag or effect.name in self.deterministic:
            return False
        return effect.name not in self.shared or cause.name in self.shared


class Frame:
    """The variables of a table, ready to be laid out with any number of lags."""

    def __init__(self, variables: Variables, graph: Graph) -> None:
        """A calendar node takes the name that ``graph`` has for its kind, if any."""
        self.dataset = dataset = variables.dataset
        order = rows_in_standard_order(dataset, variables.names)
        self.values = {name: _columns(dataset, name, order) for name in variables.names}
        self.left_out = dict(variables.left_out)
        self.calendar: dict[str, str] = {}
        self.deterministic: set[str] = set()
        _require_rows(dataset.rows, len(self.values))
        if dataset.unit is not None:
            for name in variables.names:
                if _is_fixed_by(self.values[name], dataset.unit):
                    del self.values[name]
                    self.left_out[name] = Exclusion.FIXED_IN_UNIT
            require_two(self.values, self.left_out)
        if dataset.period is not None:
            self._add_calendar(dataset.period, graph)
        self.shared: set[str] = set()
        if dataset.period is not None and len(dataset.unit_labels) > 1:
            self.shared = {name for name, each in self.values.items() if _is_fixed_by(each, dataset.period)}

    def needed_lags(self, at_least: int) -> int:
        """The deepest lag that clearly adds to the nearer ones, within what the rows can bear."""
        if self.dataset.period is None:
            return 0
        affordable = list(takewhile(self._can_afford, range(2, max(at_least, _DEEPEST_TRIED) + 1)))
        if not affordable or at_least >= affordable[-1]:
            return max(affordable, default=1)
        layout = self.lay_out(affordable[-1], checked=False)
        statistics = layout.statistics()
        terms = list(enumerate(layout.terms))
        for lag in range(affordable[-1], max(at_least, 1), -1):
            past = {node for node, term in terms if 0 < term.lag <= lag} | layout.deterministic_nodes
            p_values = [
                statistics.p_value(a, b, past - {a})
                for a, cause in terms
                for b, effect in terms
                if cause.lag == lag and layout.may_cause(cause, effect)
            ]
            if p_values and min(p_values) * len(p_values) * len(affordable) < 0.05:
                return lag
        return max(at_least, 1)

    def lay_out(self, lags: int, checked: bool = True) -> Layout:
        dataset = self.dataset
        sources = self._sources(lags)
        rows = sources[0]
        free = self._free_rows(rows)
        _require_rows(free, self._width(lags), lags, is_panel=dataset.unit is not None)
        require_memory(24 * len(rows) * self._width(lags), "This search", "Use fewer columns or lags.")
        unit = None if dataset.unit is None else np.unique(dataset.unit[rows], return_inverse=True)[1]
        period = None if dataset.period is None else dataset.period[rows]
        found = {
            Term(name, lag): _standardised(self.values[name][:, source], unit)
            for lag, source in enumerate(sources)
            for name in sorted(self.values)
            if not (lag and name in self.deterministic)
        }
        # A column that varies only in the first rows keeps its node, which then shows no link.
        found = {
            t: v if len(v) else np.zeros((1, len(rows))) for t, v in found.items() if len(v) or not t.lag
        }
        ends = np.cumsum([len(each) for each in found.values()]).tolist()
        columns_of = dict(zip(found, map(range, [0, *ends], ends), strict=False))
        by_period = bool(self.shared - self.deterministic)
        blocks = split_into_blocks(np.concatenate(list(found.values())), unit, period, lags, by_period)
        if checked:
            columns_of = dict(self._distinct(columns_of, correlations(blocks.scatter())))
        # More units shrink the noise and not the bias, which must never pass for an edge.
        bias = self._panel_bias(rows, lags)
        free = round(1 / (1 / (free * blocks.efficiency) + bias**2))
        periods = free if period is None else len(np.unique(period))
        return Layout(
            tuple(columns_of),
            tuple(columns_of.values()),
            tuple(periods if term.name in self.shared else free for term in columns_of),
            blocks,
            len(rows),
            lags,
            self.calendar,
            frozenset(self.deterministic),
            frozenset(self.shared),
            self.left_out,
            bias > _BEARABLE_BIAS,
        )

    def _add_calendar(self, period: Integers, graph: Graph) -> None:
        dataset = self.dataset
        measured = dict(self.values)
        declared = {graph.details(node).calendar: node for node in graph.calendar_nodes}
        taken = set(map(str.casefold, [*measured, *self.left_out, *graph.nodes]))
        span = int(period.max()) + 1
        step = dataset.spacing or ""
        year = {"day": 365, "week": 52, "period": 52, "month": 12, "quarter": 4}.get(step, math.inf)
        possible = {
            "trend": True,
            "yearly": span >= max(year, 24),
            "weekly": step == "day" and span > 27,
        }
        # Flags and labels that come back on the same dates, such as a holiday or the month, have no causes.
        cycles = [period % int(year)] if span >= 2 * year else []
        if dataset.dates is not None and cycles:
            cycles.append(dataset.dates.astype("datetime64[M]").astype(np.int64) % 12)
        for name, each in measured.items():
            if is_binary(each) and any(_is_fixed_by(each, cycle) for cycle in cycles):
                self.deterministic.add(name)
        for kind in (kind for kind in possible if possible[kind] or kind in declared):
            if not (columns := calendar_columns(kind, dataset)):
                continue
            built = np.array(list(columns.values()))[:, period]
            # A column such as the month says what the calendar would, and takes its place.
            twins = {name for name, each in measured.items() if _overlap(each, built)}
            self.deterministic |= twins
            if not twins:
                name = declared.get(kind, _CALENDAR_NAMES[kind])
                while kind not in declared and name in taken:
                    name = f"calendar_{name}"
                self.values[name] = built
                self.calendar[name] = kind
                self.deterministic.add(name)
        for name in sorted(node for node in graph.calendar_nodes if graph.details(node).country):
            indicators = [each[period] for each in node_calendar(graph, name, dataset).values()]
            known = [np.ones(len(period)), *(row for other in self.calendar for row in self.values[other])]
            if distinct := _independent(indicators, known):
                self.values[name] = np.array(distinct)
                self.calendar[name] = "holidays"
                self.deterministic.add(name)

    def _sources(self, lags: int) -> list[Integers]:
        """For each lag from 0, the row that it is read from. Only rows with all their lags are used."""
        dataset = self.dataset
        if dataset.period is None:
            return [np.arange(dataset.rows)]
        key = dataset.period
        if dataset.unit is not None:
            key = key + dataset.unit * (int(key.max()) + lags + 1)
        rows = lags + np.flatnonzero(key[lags:] - key[: max(len(key) - lags, 0)] == lags)
        return [rows - lag for lag in range(lags + 1)]

    def _free_rows(self, rows: Integers) -> int:
        unit = self.dataset.unit
        return len(rows) - (0 if unit is None else int(np.count_nonzero(np.bincount(unit[rows]))))

    def _panel_bias(self, rows: Integers, lags: int) -> float:
        """About the largest false correlation between periods that taking out units' means still leaves."""
        units = len(rows) - self._free_rows(rows)
        return 2 * lags * (units / len(rows)) ** 2

    def _can_afford(self, lags: int) -> bool:
        rows = self._sources(lags)[0]
        enough = self._free_rows(rows) >= max(2 * self._width(lags), self.dataset.rows / 2)
        return enough and self._panel_bias(rows, lags) <= _BEARABLE_BIAS

    def _width(self, lags: int) -> int:
        return sum(
            len(v) * (1 if name in self.deterministic else lags + 1) for name, v in self.values.items()
        )

    def _distinct(self, columns_of: Mapping[Term, range], matrix: Floats) -> Iterator[tuple[Term, range]]:
        """Refuse a term that others fix exactly: given them it is a constant, and loses its true edges."""
        owners: list[Term] = []
        columns: list[int] = []
        for term, block in columns_of.items():
            weights = np.linalg.solve(matrix[np.ix_(columns, columns)], matrix[np.ix_(columns, block)])
            rest = matrix[np.ix_(block, block)] - matrix[np.ix_(block, columns)] @ weights
            eigenvalues, directions = np.linalg.eigh(rest)
            if eigenvalues[0] > _EXACT:
                owners += [term] * len(block)
                columns += block
                yield term, block
            elif not (term.lag and is_binary(self.values[term.name])):  # One event may follow another.
                used = np.flatnonzero(np.abs(weights @ directions[:, 0]) > 1e-3)
                names = format_terms({term}) + format_terms({owners[column] for column in used})
                how = "duplicates" if len(names) == 2 else "follows exactly from"
                raise DataError(
                    f"'{names[0]}' {how} {listing(map(repr, names[1:])) or 'the units'}, so the data cannot "
                    "tell their effects apart.",
                    f"Leave one out with {flag('exclude')}.",
                )


def _independent(columns: list[Floats], known: list[Floats]) -> list[Floats]:
    """Those that add something to the ones before, as Black Friday's week does not to Thanksgiving's."""
    kept: list[Floats] = []
    for column in columns:
        earlier = np.transpose([*known, *kept])
        residual = column - earlier @ np.linalg.lstsq(earlier, column)[0]
        if residual @ residual > _EXACT * (column @ column):
            kept.append(column)
    return kept


def _columns(dataset: Dataset, name: str, order: Integers | slice) -> Floats:
    values = dataset.columns[name][:, order]
    if name not in dataset.levels:
        return values
    indicators: Floats = (values == np.arange(1, len(dataset.levels[name]))[:, None]).astype(float)
    return indicators


def _standardised(values: Floats, unit: Integers | None = None) -> Floats:
    """Those of the columns that vary, about their means or their units' means."""
    values = values / np.maximum(np.abs(values).max(1, keepdims=True), 1e-300)  # Squares must not overflow.
    if unit is None:
        values -= values.mean(1, keepdims=True)
    else:
        sizes = np.bincount(unit)
        values -= (sum_by(values, unit, len(sizes)) / sizes)[:, unit]
    deviation = np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])
    varying = deviation > 1e-12
    scaled: Floats = values[varying] / deviation[varying, None]
    return scaled


def _is_fixed_by(values: Floats, groups: Integers) -> bool:
    sample = np.empty((len(values), groups.max() + 1))
    sample[:, groups] = values
    return np.array_equal(sample[:, groups], values)


def _overlap(first: Floats, second: Floats) -> bool:
    both: Sequence[Floats] = [_standardised(first), _standardised(second)]
    joined = np.concatenate(both)
    eigenvalues = [np.linalg.eigvalsh(each @ each.T / each.shape[1]) for each in (joined, *both)]
    together, *apart = (int((each < _EXACT).sum()) for each in eigenvalues)
    return together > sum(apart)


def _require_rows(rows: int, width: int, lags: int = 0, *, is_panel: bool = False) -> None:
    needed = max(_FEWEST_ROWS, width + _SPARE_ROWS)
    if rows >= needed:
        return
    spent = [counted(lags, "lag")] if lags else []
    if is_panel:
        spent.append("each unit's mean")
    after = f" after {listing(spent)}" if spent else ""
    fewer = f"{flag('columns')} or {flag('lags')}" if lags else flag("columns")
    raise DataError(
        f"Too few rows: the table gives {rows:,}{after}, and this search needs at least {needed:,}.",
        f"Add rows, or search fewer variables with {fewer}." if needed > _FEWEST_ROWS else "Add rows.",
    )
