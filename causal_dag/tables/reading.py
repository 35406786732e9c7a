"""Open a file or a data frame, and turn the columns that a question needs into a Dataset."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError, located, suggest
from causal_dag.tables.assembly import Request, assemble
from causal_dag.tables.cells import Source, Text
from causal_dag.tables.dataset import ROW_WEIGHTS, Dataset
from causal_dag.tables.errors import AxisError
from causal_dag.tables.groups import find_members, fits_pattern, is_pattern
from causal_dag.tables.headers import Headers
from causal_dag.tables.long_form import widened
from causal_dag.tables.numbers.columns import holds_labels
from causal_dag.tables.numbers.spellings import parse_number
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.row_order import find_counter
from causal_dag.tables.sources.opening import open_source


@dataclass(frozen=True)
class NodeColumns:
    """What a graph says about a table, beyond a header for each plain node."""

    # The headers and patterns of each node with many columns.
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By channel. No group may take these columns.
    spend: Mapping[str, str] = field(default_factory=dict)
    # The columns that are no node, by the key under which they are asked for.
    amounts: Mapping[str, str] = field(default_factory=dict)
    # These show whether a table is long, a period is cut short, or rows follow each other in time.
    outcome: str | None = None
    treatments: Sequence[str] = ()
    needs_time: bool = False
    # The nodes whose empty cells stay, as NaN.
    censored: Collection[str] = ()


class OpenTable:
    """A table whose header has been found. No cell is judged until `dataset` asks for its column."""

    def __init__(
        self,
        source: object,
        headers: Mapping[str, str],
        options: ReadOptions,
        treatment: str | None = None,
        of_events: bool = False,
        may_be_log: bool = False,
        further: NodeColumns | None = None,
    ) -> None:
        """``treatment`` is the node that may have arms. In a table ``of_events``, such as impressions, a
        column of dates that repeat is no time axis unless it is named as one. One that ``may_be_log`` is
        taken as events only if it plainly is a log of many users, in groups by their treatment."""
        further = further or NodeColumns()
        self.treatment = treatment
        self._of_events = of_events
        self._may_be_log = may_be_log
        self.file = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self._further = further
        self._groups = further.groups
        self._amounts = further.amounts
        self.options = options
        self._time, self._unit = (
            None if name is None or name.casefold() == "none" else headers.get(name, name)
            for name in (options.time, options.unit)
        )
        listed = {text for texts in self._groups.values() for text in texts if not is_pattern(text)}
        self._wanted = {
            *headers.values(),
            *self._amounts.values(),
            *listed,
            *filter(None, (self._time, self._unit)),
        }
        self._node_headers = headers
        self._may_be_long = (options.time or "").casefold() != "none"
        with located(self.file):
            self._source: Source = open_source(source, self._wanted, self._time, options)
            self._columns = Headers(self._source.headers, self._wanted)
            # The names that are no headers may be the labels of a long table.
            is_all_there = not self._groups and all(map(self._columns.matches, self._wanted))
            if is_all_there or not self._widen(only_if_named=True):
                self._match_headers()

    def _match_headers(self) -> None:
        self._members = self._find_members(self._node_headers, self._further.spend)
        self._headers = {**self._node_headers, **self._amounts}
        for members in self._members.values():
            self._headers |= members

    def _widen(self, only_if_named: bool = False) -> bool:
        """If the table has a row for each date and channel, go on with a column for each channel."""
        outcome = self._further.outcome
        roles = (self._time, self._unit, outcome and self._node_headers.get(outcome, outcome))
        places = [next(iter(self._columns.matches(header)), None) if header else None for header in roles]
        if not self._may_be_long or any(
            header and at is None for header, at in zip(roles[:2], places, strict=False)
        ):
            return False
        time, unit, outcome_place = places
        patterns = [text for texts in self._groups.values() for text in texts if is_pattern(text)]
        wide = widened(
            self._source, {*self._wanted, *patterns}, time, unit, outcome_place, self.options, only_if_named
        )
        self._may_be_long = wide is None and only_if_named
        if wide is not None:
            self._source = wide
            self._columns = Headers(wide.headers, self._wanted)
            self._match_headers()
        return wide is not None

    def _find_members(
        self, headers: Mapping[str, str], spend: Mapping[str, str]
    ) -> dict[str, dict[str, str]]:
        if not self._groups:
            return {}
        claims = {header: f"'{node}'" for node, header in (*headers.items(), *spend.items())}
        for header, role in ((self._time, "the time"), (self._unit, "the unit")):
            if header is not None:
                claims[header] = role
        owners = {place: owner for header, owner in claims.items() for place in self._columns.matches(header)}
        return find_members(self._groups, self._source.headers, self._columns, owners)

    def has(self, node: str) -> bool:
        if node in self._groups:
            return node in self._members
        return bool(self._columns.matches(self._headers.get(node, node)))

    def misspelt_as(self, node: str) -> str | None:
        """An otherwise unused column that looks like this node's header misspelt."""
        return None if self.has(node) else self._columns.misspelling(self._headers.get(node, node))

    def matching(self, texts: Collection[str]) -> list[str]:
        """The headers that any of these names or patterns stands for."""
        return [
            header for header in self._source.headers if any(fits_pattern(header, text) for text in texts)
        ]

    def unused_numbers(self) -> list[str]:
        """The headers that were not asked for, of columns that hold numbers."""

        def has_numbers(header: str) -> bool:
            position = self._source.headers.index(header)
            top = self._source.preview(position)
            if isinstance(top, Text):
                return any(map(parse_number, top.spellings)) and not holds_labels(top)
            return top is None or not holds_labels(top)

        return list(filter(has_numbers, self._columns.unused()))

    def holds_words(self, node: str) -> bool:
        """Whether the top of the node's column is plainly labels, and no numbers or truth values."""
        position = self._columns.find(self._headers.get(node, node))
        top = None if position is None else self._source.preview(position)
        return isinstance(top, Text) and holds_labels(replace(top, categorical=False))

    def dataset(
        self,
        *,
        numbers: Collection[str],
        controls: Collection[str] = (),
        categories: Collection[str] = (),
        sets: Collection[str] = (),
    ) -> Dataset:
        """The named nodes, as arrays of shape (1, rows).

        ``numbers`` must be numeric, ``controls`` are numeric unless they are plainly labels, and
        ``categories`` are labels whatever they look like. ``sets`` are those of the categories whose
        cells list several labels.
        """
        with located(self.file):
            if ROW_WEIGHTS in self._amounts:
                numbers = {*numbers, ROW_WEIGHTS}
            members = {
                node: self._keys(node) for node in (*numbers, *controls, *categories) if node in self._groups
            }
            keys = [
                {key for node in named for key in members.get(node, (node,))}
                for named in (numbers, controls, categories, sets)
            ]
            try:
                return replace(self._laid_out(*keys), members=members)
            except AxisError as error:
                if self._further.needs_time:
                    error.repair = error.repair_keeping_axis
                raise

    def _laid_out(self, *keys: set[str]) -> Dataset:
        """A plain table is read once. Only one that has no clean time axis is tried in other layouts."""
        try:
            request = self._request(*keys)
            data = assemble(self._source, request, self.options)
        except DataError:
            if not self._widen():
                raise
            return self._laid_out(*keys)
        if data.dropped_rows and self._widen():  # A pivot table leaves most of its dates empty.
            return self._laid_out(*keys)
        if data.period is not None or not request.detect_time or self._of_events:
            return data
        if self._widen():
            return self._laid_out(*keys)
        further = self._further
        taken = {request.unit, *request.numbers}
        counter = find_counter(
            self._source, data, taken, further.outcome, further.treatments, further.needs_time
        )
        if counter is None:
            return data
        data = assemble(self._source, replace(request, time=counter, detect_time=False), self.options)
        note = Note("tables.detected_time", column=data.time_column, spacing=data.spacing)
        return replace(data, notes=(note, *data.notes))

    def _request(
        self, numbers: set[str], controls: set[str], categories: set[str], sets: set[str]
    ) -> Request:
        nodes = {
            node: self._node(node) for group in (numbers, controls, categories) for node in sorted(group)
        }
        time = self._axis("time", self._time)
        unit = self._axis("unit", self._unit)
        if time is not None and time == unit:
            raise OptionError(f"Column '{self._time}' cannot be both the time and the unit.")
        return Request(
            nodes,
            numbers={nodes[node] for node in numbers},
            categories={nodes[node] for node in categories if node not in numbers},
            time=time,
            unit=unit,
            detect_time=self.options.time is None,
            of_events=self._of_events,
            may_be_log=self._may_be_log,
            sets={nodes[node] for node in sets},
            treatment=nodes.get(self.treatment or ""),
            treatments=[nodes[node] for node in self._further.treatments if node in nodes],
            outcome=nodes.get(self._further.outcome or ""),
            censored={nodes[node] for node in self._further.censored if node in nodes},
        )

    def _keys(self, node: str) -> tuple[str, ...]:
        if node not in self._members:
            header = self._groups[node][0]
            raise DataError(f"There is no column '{header}' for '{node}'.", self._suggestion(header))
        return tuple(self._members[node])

    def _node(self, node: str) -> int:
        header = self._headers.get(node, node)
        if (position := self._columns.find(header)) is None:
            if node in self._amounts:
                raise DataError(f"There is no column '{header}' for {node}.", self._suggestion(header))
            raise DataError(
                f"There is no column '{header}'" + ("." if header == node else f" for '{node}'."),
                f"{self._suggestion(header)} In the graph, name the node's header with `column:`, or list it "
                "under `latent:` if it is not measured.".lstrip(),
            )
        return position

    def _axis(self, role: str, header: str | None) -> int | None:
        position = None if header is None else self._columns.find(header)
        if header is not None and position is None:
            raise AxisError.offering(
                f"There is no {role} column '{header}'.",
                f"{self._suggestion(header)} Name it with {flag(role)}".lstrip(),
                f", or give {flag(role, 'none')}",
            )
        return position

    def _suggestion(self, header: str) -> str:
        likely = self._columns.misspelling(header)
        return suggest(header, [likely] if likely else self._columns.unused())


def open_table(source: object, headers: Mapping[str, str], options: ReadOptions) -> OpenTable:
    """Open a path, or a pandas or polars frame, which is never changed.

    ``headers`` maps each measured node to the header that it should have. They guide the search for the
    separator, the sheet and the header row, and some may be absent from the table.
    """
    return OpenTable(source, headers, options)
