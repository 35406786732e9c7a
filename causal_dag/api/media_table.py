"""From a graph with channels and a table to each node's numeric columns, with spend, value and size."""

from collections.abc import Set
from dataclasses import replace

from causal_dag.api.amounts import node_columns, require_sound_amounts
from causal_dag.api.arms import only_arm, read_arms
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, located
from causal_dag.estimators.curves.table import media_table
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.tables.media import MediaTable
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable


def read_media_table(
    graph: Graph,
    data: object,
    reading: ReadOptions,
    nodes: set[str],
    *,
    optional: Set[str] = frozenset(),
    new_rows: bool = False,
    with_amounts: bool = True,
) -> MediaTable:
    """Read ``nodes``, and those of the ``optional`` ones that the table has.

    ``new_rows`` are to be matched to a fitted model. Their channels may be all zero, and each category
    gives all its labels, since the first among these rows need not be the one that the fit left out.
    Without ``with_amounts``, no spend, value or size is read.
    """
    wanted = nodes | optional
    further = node_columns(graph)
    further = replace(further, groups={node: each for node, each in further.groups.items() if node in wanted})
    table = OpenTable(data, graph.headers, reading.with_axes(graph.time, graph.unit), further=further)
    measured = {node for node in wanted - graph.calendar_nodes if node not in optional or table.has(node)}
    channels = [node for node in graph.channels if node in measured]
    amounts = further.amounts.keys() & {SIZE, *map(spend_key, channels)}
    if graph.outcome in measured and VALUE in further.amounts:
        amounts.add(VALUE)
    if not with_amounts:
        amounts = set()
    elif new_rows:
        amounts = set(filter(table.has, amounts))
    numeric = measured & {*graph.treatments, graph.outcome or ""}
    dataset = only_arm(read_arms(graph, table, measured | amounts, numeric | amounts))
    with located(table.file):
        if not new_rows:
            require_sound_amounts(graph, dataset)
        dated = sorted(wanted & graph.calendar_nodes)
        if dataset.period is None:
            dated = _without_optional(dated, optional)
        return media_table(graph, dataset, measured, dated, every_label=new_rows)


def _without_optional(dated: list[str], optional: Set[str]) -> list[str]:
    if needed := [node for node in dated if node not in optional]:
        raise DataError(
            f"'{needed[0]}' is built from the calendar, but the table has no time column.",
            f"Name it with {flag('time')}, or under 'time' in the graph.",
        )
    return []


def read_rows_to_predict(
    graph: Graph, data: object, reading: ReadOptions, nodes: Set[str], with_amounts: bool
) -> MediaTable:
    """Those of the nodes, and perhaps of the spend and size, that the rows have."""
    return read_media_table(
        graph, data, reading, set(), optional=nodes, new_rows=True, with_amounts=with_amounts
    )
