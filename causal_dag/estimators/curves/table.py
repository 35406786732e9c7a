"""From a dataset to the table that a fit takes: each node's numeric columns, with spend, value and size."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from causal_dag.estimators.calendar import calendar_note, node_calendar
from causal_dag.estimators.curves.national import with_national_spend_shared
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable, with_gaps_bridged
from causal_dag.tables.segments import segment_table


def media_table(
    graph: Graph,
    dataset: Dataset,
    measured: Collection[str],
    dated: Collection[str],
    every_label: bool = False,
) -> MediaTable:
    """For the dataset's first replication. ``dated`` are calendar nodes, and ``measured`` have columns.

    A category leaves out its first label, unless ``every_label`` is set.
    """
    columns = {node: _numeric_columns(graph, dataset, node, every_label) for node in sorted(measured)}
    columns |= {node: calendar_rows(graph, node, dataset, dataset.period) for node in sorted(dated)}
    read = {key: values[0] for key, values in dataset.columns.items()}
    amounts = {SIZE, VALUE, *map(spend_key, graph.channels)}
    of_nodes = {key: values for key, values in dataset.columns.items() if key not in amounts}
    assumed = (calendar_note(node, str(graph.details(node).calendar), dataset) for node in sorted(dated))
    stated = graph.details(graph.outcome or "").value
    table = MediaTable(
        dataset=replace(
            dataset, columns=of_nodes, notes=(*with_gaps_bridged(dataset.notes), *filter(None, assumed))
        ),
        columns=columns,
        spend={node: read.get(spend_key(node), read[node]) for node in graph.channels if node in measured},
        value=read.get(VALUE, np.full(dataset.rows, stated if isinstance(stated, float) else 1.0)),
        size=read.get(SIZE),
    )
    lacking = {node for node in table.spend if graph.details(node).spend and spend_key(node) not in read}
    return with_national_spend_shared(graph, table, lacking)


def _numeric_columns(graph: Graph, dataset: Dataset, node: str, every_label: bool) -> Mapping[str, Floats]:
    columns: dict[str, Floats] = {}
    for key in dataset.keys_of(node):
        values = dataset.columns[key][0]
        if key not in dataset.levels:
            columns[key] = values
        elif graph.details(node).type == "set":
            for segment, holds in zip(*segment_table(dataset.levels[key]), strict=True):
                columns[f"{key}[{segment}]"] = holds[values.astype(int)].astype(float)
        else:
            for code, label in enumerate(dataset.levels[key]):
                if code or every_label:
                    columns[f"{key}[{label}]"] = (values == code).astype(float)
    return columns


def calendar_rows(graph: Graph, node: str, axis: Dataset, period: Integers | None) -> dict[str, Floats]:
    """A calendar node's columns, for rows in these periods of the time ``axis``."""
    by_period = node_calendar(graph, node, axis)
    return {node + suffix: values[period] for suffix, values in by_period.items()}
