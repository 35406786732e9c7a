"""A table of planned spend, read under the headers of a fit."""

from dataclasses import replace

from causal_dag.core.notes import Note
from causal_dag.core.words import listing
from causal_dag.errors import MOST_CHOICES, DataError, located
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.media.result import Fit
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.errors import AxisError
from causal_dag.tables.headers import words_of
from causal_dag.tables.media import MediaTable
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable

_NO_SPEND = {"total", "sum", "unnamed", "index"}  # The first word of a header.


def read_spend(fit: Fit, source: object, reading: ReadOptions) -> tuple[Dataset, MediaTable | None]:
    """Whichever of each channel's own column and its spend the table has; and any other causes in it."""
    graph = fit.graph
    fitted = fit.model.table.dataset
    reading = reading.with_axes(fitted.time_column, fitted.unit_column or "none")
    headers = {channel: graph.headers[channel] for channel in graph.channels}
    for channel in graph.channels:
        if (spend := graph.details(channel).spend) not in (None, headers[channel]):
            headers[spend_key(channel)] = str(spend)
    causes = fit.model.table.columns.keys() - {*graph.channels, *graph.calendar_nodes, graph.outcome}
    amounts = {key: header for key, header in graph.amount_headers.items() if key in (VALUE, SIZE)}
    known = {node: header for node, header in graph.headers.items() if node in (*causes, graph.outcome)}
    table = OpenTable(source, headers, reading)
    with located(table.file):
        headers |= _under_labels(graph, table, headers)
        table = OpenTable(source, known | amounts | headers, reading)
        for key, header in headers.items():
            if found := table.misspelt_as(key):
                raise DataError(
                    f"There is no column '{header}', but there is '{found}'.", "Give it the fit's name."
                )
        if not any(map(table.has, headers)):
            raise DataError(
                "The table has no channel's column.",
                f"Give it {listing(headers.values(), 'or', MOST_CHOICES)}.",
            )
        try:
            planned = table.dataset(numbers=list(filter(table.has, headers | amounts)))
        except AxisError as error:  # Its repair names options that a plan lacks, since the fit sets the axes.
            axes = listing(f"'{name}'" for name in (fitted.time_column, fitted.unit_column) if name)
            error.repair = f"Give it one row for each {axes}, written as in the fitted table."
            raise
        members = {node: table.matching(graph.column_groups.get(node, ())) for node in causes}
        unused = [each for each in table.unused_numbers() if not any(each in own for own in members.values())]
        if unknown := _unknown(graph, table, headers, unused):
            planned = replace(planned, notes=(*planned.notes, Note("media.plan_unknown", columns=unknown)))
        present = {node for node in causes if table.has(node) or members[node]}
    return planned, fit.read_rows(source, reading, present, False) if present else None


def _unknown(graph: Graph, table: OpenTable, headers: dict[str, str], unused: list[str]) -> tuple[str, ...]:
    """Numbers that the fit knows nothing of. Only a copy of the fitted table may hold any."""
    unknown = tuple(header for header in unused if _NO_SPEND.isdisjoint(words_of(header)[:1]))
    lacking = [
        headers[channel]
        for channel in graph.channels
        if not (table.has(channel) or table.has(spend_key(channel)))
    ]
    if unknown and (lacking or not table.has(graph.outcome or "")):
        given, meant = (listing((f"'{header}'" for header in each), "or") for each in (unknown, lacking))
        raise DataError(
            f"The fit has no channel {given}.",
            f"If you mean {meant}, give it that name. Otherwise leave it out."
            if lacking
            else "It cannot say what that would bring, so leave it out.",
        )
    return unknown


def _under_labels(graph: Graph, table: OpenTable, headers: dict[str, str]) -> dict[str, str]:
    """The channels whose column is headed by their label, which is what a report shows."""
    found = {}
    for channel in graph.channels:
        label = graph.label(channel)
        keys = [key for key in (channel, spend_key(channel)) if key in headers]
        if any(map(table.has, keys)) or label in headers.values() or not table.has(label):
            continue
        if len(keys) > 1:
            raise DataError(
                f"The column '{label}' could be that channel's exposure or its spend.",
                f"Name it '{headers[channel]}' or '{headers[spend_key(channel)]}'.",
            )
        found[channel] = label
    return found
