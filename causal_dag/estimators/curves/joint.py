"""Which questions about a channel are put to the one model of all channels, which `fit` reports too."""

from causal_dag.errors import GraphError, NotIdentifiedError
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import ask

# Any of these asks for other controls or another effect than that model has.
_OWN_CHOICES = {
    "method",
    "adjust",
    "include",
    "exclude",
    "prefer",
    "lags",
    "period_effects",
    "effect",
    "horizon",
}


def is_joint(graph: Graph, options: EstimateOptions, absent: frozenset[str]) -> bool:
    """``absent`` nodes have no column."""
    if not graph.channels or options.changed().keys() & _OWN_CHOICES or not absent.isdisjoint(graph.channels):
        return False
    from causal_dag.fitting.structure import find_structure

    question = ask(graph, options.treatment, options.outcome)
    name = question.treatment_names[0]
    if name not in graph.channels or question != ask(graph, [name], options.outcome):
        return False
    try:
        return name not in find_structure(graph, absent, set(graph.column_groups)).unknown
    except (GraphError, NotIdentifiedError):  # The channel may still have controls of its own.
        return False
