"""Why values are missing, read off the graph: the m-graphs of Mohan and Pearl (2021).

A node with missing values has an indicator, which is a node like any other and has its causes drawn. The
values are missing

- completely at random (MCAR) where the indicator is independent of all other measured nodes;
- at random (MAR) where it is independent of all nodes with missing values, given the complete ones;
- and otherwise not at random (MNAR).
"""

from causal_dag.errors import GraphError, suggest
from causal_dag.graph.names import NodeTable
from causal_dag.graph.notation import Term
from causal_dag.graph.separation import is_separated
from causal_dag.graph.window import Window


def require_sound_indicators(nodes: NodeTable) -> None:
    for node, indicator in nodes.indicators.items():
        if indicator not in nodes.positions:
            cause = f"'{node}' is missing if '{indicator}', which is no node."
            repair = (
                f"{suggest(indicator, nodes.nodes)} Give it its causes, or list it under 'nodes'.".lstrip()
            )
        elif node in nodes.latent or node in nodes.calendar_nodes:
            cause = f"'{node}' has no column, so it has no missing values."
            repair = "Remove its 'missing_if'."
        elif indicator in nodes.latent or indicator in nodes.indicators:
            cause = f"'{indicator}' says where '{node}' is missing, so it is always known."
            repair = "Give it a node of its own, which is neither latent nor ever missing."
        else:
            continue
        raise GraphError(cause, repair).about(node, detail="missing_if")


def mechanisms(nodes: NodeTable, window: Window) -> dict[str, str]:
    """For each node with missing values: MCAR, MAR or MNAR."""
    if not nodes.indicators:
        return {}
    incomplete = window.periods_of(nodes.indicators)
    others = set(nodes.nodes).difference(nodes.indicators, nodes.indicators.values())
    complete = window.periods_of(others) - window.unmeasured
    found = {}
    for node, indicator in nodes.indicators.items():
        own = window.nodes([Term(indicator)])
        if is_separated(window.dag, own, incomplete | complete, window.selected - own):
            found[node] = "MCAR"
        elif is_separated(window.dag, own, incomplete, complete | window.selected - own):
            found[node] = "MAR"
        else:
            found[node] = "MNAR"
    return found
