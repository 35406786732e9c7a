"""From a graph with no channels and a table to all that an intervention on it could need."""

from causal_dag.api.table_estimation import open_for, read_columns
from causal_dag.core.spelling import flag
from causal_dag.errors import GraphError
from causal_dag.estimators.sequential.result import GraphFit
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.tables.options import ReadOptions


def fit_graph(graph: Graph, data: object, reading: ReadOptions, level: float) -> GraphFit:
    """A node with no column is left out, unless it is a treatment or its column looks misspelt."""
    assert graph.outcome is not None
    table = open_for(graph, data, reading.with_axes(graph.time, graph.unit))
    window = graph.window(0)
    later = window.names(filter(window.is_named, window.dag.descendants(window.nodes([Term(graph.outcome)]))))
    measured = set(graph.nodes) - graph.latent - graph.selected - graph.calendar_nodes - later
    nodes = {
        node for node in measured if node in graph.treatments or table.has(node) or table.misspelt_as(node)
    }
    dataset = read_columns(graph, table, nodes | {graph.outcome}, {graph.outcome})
    if dataset.period is not None:
        raise GraphError(
            "A fit to a time series needs the graph's channels.",
            "List the treatments that cost money under 'channels', or use 'estimate'. If the rows are "
            f"independent people, give {flag('time', 'none')}.",
        )
    if dataset.dropped_rows:  # The complete cases are selected on the indicators of all that was read.
        indicators = {graph.indicators[node] for node in graph.indicators.keys() & dataset.columns.keys()}
        graph = graph.replace(latent=graph.latent - indicators, selected=graph.selected | indicators)
    return GraphFit(graph, dataset, level)
