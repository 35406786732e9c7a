"""The columns that a graph names and that are no node: each channel's spend, the value and the size."""

import re

import numpy as np

from causal_dag.errors import DataError
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.headers import names_money, words_of
from causal_dag.tables.reading import NodeColumns

_EXPOSURE = re.compile(
    r"imp(?:r|ression)?s?|[gt]rps?|clicks?|(?:page|video)?views?|reach|sends|opens|visits|sessions|exposures?"
)


def node_columns(graph: Graph) -> NodeColumns:
    """All that the graph says about a table's headers, beyond each plain node's."""
    spend = {node: header for node in graph.channels if (header := graph.details(node).spend)}
    return NodeColumns(
        groups=graph.column_groups,
        spend=spend,
        amounts=graph.amount_headers,
        outcome=graph.outcome,
        treatments=graph.treatments,
        needs_time=bool(graph.max_lag or graph.calendar_nodes),
    )


def require_sound_amounts(graph: Graph, dataset: Dataset) -> None:
    """Refuse a channel that never ran or has no cost, and a size or value that cannot be one."""
    for channel in graph.channels:
        if channel not in dataset.columns:
            continue
        header = graph.headers[channel]
        if not graph.details(channel).spend and _names_exposure(header):
            raise DataError(
                f"The channel '{channel}' has no 'spend', and its column '{header}' seems to be exposure. "
                "A return is per unit of money.",
                f"Name the column of its cost under 'spend'. If '{header}' is money, or you want the return "
                f"on each unit of it, write 'spend: {header}'.",
            )
        exposure = dataset.columns[channel]
        if not exposure.any():
            raise DataError(
                f"The channel '{channel}' is zero in every row, so the table cannot show what it returns.",
                "Take it out of the graph, or use rows in which it ran.",
            )
        if not dataset.columns.get(spend_key(channel), exposure).any():
            raise DataError(
                f"The channel '{channel}' has exposure in {np.count_nonzero(exposure):,} rows, but its "
                f"spend, '{graph.details(channel).spend}', is zero throughout.",
                "Fill in its spend or, if it costs nothing, take it out of 'channels' and give it an "
                "'adstock' and a 'saturation'.",
            )
    if SIZE in dataset.columns and dataset.columns[SIZE].min() <= 0:
        raise DataError(f"The size column '{graph.size}' must be above 0 in every row.")
    if VALUE in dataset.columns and not dataset.columns[VALUE].any():
        raise DataError(f"The value of '{graph.outcome}' is zero in every row.", "Check its column.")


def _names_exposure(header: str) -> bool:
    return any(map(_EXPOSURE.fullmatch, words_of(header))) and not names_money(header)
