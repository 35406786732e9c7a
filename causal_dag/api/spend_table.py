"""A table of planned spend, read under the headers of a fit."""

from causal_dag.core.words import listing
from causal_dag.errors import DataError, located
from causal_dag.graph.channels import spend_key
from causal_dag.graph.graph import Graph
from causal_dag.media.result import Fit
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.errors import AxisError
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable


def read_spend(fit: Fit, source: object, reading: ReadOptions) -> Dataset:
    """Whichever of each channel's own column and its spend the table has."""
    graph = fit.graph
    fitted = fit.model.table.dataset
    reading = reading.with_axes(fitted.time_column, fitted.unit_column or "none")
    headers = {channel: graph.headers[channel] for channel in graph.channels}
    for channel in graph.channels:
        if (spend := graph.details(channel).spend) not in (None, headers[channel]):
            headers[spend_key(channel)] = str(spend)
    table = OpenTable(source, headers, reading)
    with located(table.file):
        if labelled := _under_labels(graph, table, headers):
            headers |= labelled
            table = OpenTable(source, headers, reading)
        for key, header in headers.items():
            if found := table.misspelt_as(key):
                raise DataError(
                    f"There is no column '{header}', but there is '{found}'.", "Give it the fit's name."
                )
        if not any(map(table.has, headers)):
            raise DataError(
                "The table has no channel's column.", f"Give it {listing(headers.values(), 'or')}."
            )
        try:
            planned = table.dataset(numbers=list(filter(table.has, headers)))
        except AxisError as error:  # Its repair names options that a plan lacks, since the fit sets the axes.
            axes = listing(f"'{name}'" for name in (fitted.time_column, fitted.unit_column) if name)
            error.repair = f"Give it one row for each {axes}, written as in the fitted table."
            raise
    return planned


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
