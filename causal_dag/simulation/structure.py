"""The graph that equations imply, and whether they keep to a graph that was declared."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from causal_dag.errors import ModelError, suggest
from causal_dag.graph.declaration import read_nodes
from causal_dag.graph.details import NodeDetails, parse_details
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term, clean_name, format_edges, format_terms
from causal_dag.scm.expression import (
    Call,
    Cluster,
    Expression,
    Noise,
    Period,
    PythonFunction,
    Reference,
    arguments_of,
    is_persistent,
    noises,
    parts,
    terms_used,
    uses_period,
)
from causal_dag.simulation.equations import Origin

Expressions = Mapping[str, Expression]
_CLOCK_NODES = {"trend": "t", "yearly": "t_season"}


def unit_constants(expressions: Expressions, unit: str | None) -> set[str]:
    """The nodes that differ between units, or outermost clusters, and never within one."""
    found = set() if unit is None else {unit}
    while True:
        more = {node for node in expressions.keys() - found if _is_unit_constant(expressions[node], found)}
        if not more:
            return found
        found |= more


def _is_unit_constant(expression: Expression, constants: Collection[str]) -> bool:
    varies = False
    for part in parts(expression):
        match part:
            case Noise(per_unit=True):
                varies = True
            case Reference(name) | Noise(cluster=name) | Cluster(name) if name in constants:
                varies = True
            case Noise() | Reference() | Cluster() | Period():
                return False
            case PythonFunction(extras=extras) if "rng" in extras:
                return False
    return varies


def require_sound_panel(expressions: Expressions, unit: str | None, origin: Origin) -> None:
    constants = unit_constants(expressions, unit)
    for node, expression in expressions.items():
        with origin.of(node):
            if node == unit:
                raise ModelError(f"'{node}' is the unit column, so it takes no equation.", "Remove it.")
            for part in parts(expression):
                if not (isinstance(part, Call) and part.function == "per_unit"):
                    continue
                if unit is None:
                    raise ModelError(f"'{node}' uses per_unit(), but this is no panel.", "Add 'unit: geo'.")
                if not _is_unit_constant(part, constants):
                    raise ModelError(
                        f"In the equation of '{node}', per_unit() must hold noise and nothing that changes "
                        "over time.",
                        "Write it like per_unit(normal(0, 1)).",
                    )


def equation_edges(expressions: Expressions) -> Iterator[Edge]:
    for node, expression in expressions.items():
        for name, lag in terms_used(expression):
            yield Edge(name, node, lag)


def edgeless_graph(settings: Mapping[str, Any]) -> Graph:
    """The nodes that the settings list, before the equations give them edges and the question is read."""
    listed = read_nodes(settings.get("nodes", ()))
    calendar = {
        node: NodeDetails(calendar=each.calendar, country=each.country) for node, each in listed.items()
    }
    return Graph(nodes=calendar, unit=settings.get("unit"))


def stated_graph(expressions: Expressions, settings: Mapping[str, Any]) -> Graph:
    """The settings, and the edges that the equations name."""
    derived = {"edges": list(equation_edges(expressions)), "nodes": _details(expressions, settings)}
    return Graph(**{**settings, **derived})


def _details(expressions: Expressions, settings: Mapping[str, Any]) -> dict[str, NodeDetails]:
    """Of every node with an equation, and of those in the ``nodes`` setting, whichever form that has."""
    details = dict.fromkeys(expressions, NodeDetails())
    nodes = settings.get("nodes", ())
    if isinstance(nodes, Mapping):
        return details | {clean_name(node): parse_details(node, given) for node, given in nodes.items()}
    return details | dict.fromkeys(Graph(nodes=nodes).nodes, NodeDetails())


def derived_graph(expressions: Expressions, settings: Mapping[str, Any]) -> Graph:
    """Every dependence of the data: through nodes, and also through the clock, the unit and ar1 noise."""
    details = _details(expressions, settings)
    plain = stated_graph(expressions, settings)
    for node, expression in expressions.items():
        is_category = isinstance(expression, Noise) and expression.distribution == "categorical"
        if is_category and node not in (*plain.treatments, plain.outcome) and not details[node].type:
            details[node] = replace(details[node], type="category")
    edges = set(plain.written_edges)
    latent = set(plain.latent)
    clocked = [node for node, each in expressions.items() if not details[node].calendar and uses_period(each)]
    if len(clocked) > 1:
        for node in clocked:
            for calendar in sorted(_calendars(expressions[node])):
                clock = unused_name(_CLOCK_NODES[calendar], expressions)
                details.setdefault(clock, NodeDetails(calendar=calendar))
                edges.add(Edge(clock, node))
    unit = plain.unit
    constants = unit_constants(expressions, unit)
    # Where whole units are treated, the unit can be no control, and units are the independent draws.
    compares_units = bool(plain.treatments) and constants.issuperset(plain.treatments) and not plain.max_lag
    if unit is not None and not compares_units:
        for node, expression in expressions.items():
            if any(noise.per_unit or noise.cluster == unit for noise in noises(expression)):
                edges.add(Edge(unit, node))
        # To know the unit is to know its hidden constants, so the unit stands in for them.
        hidden = constants & latent
        edges = {edge for edge in edges if edge.target not in hidden}
        edges = {Edge(unit, edge.target) if edge.source in hidden else edge for edge in edges}
        details = {node: given for node, given in details.items() if node not in hidden}
        latent -= hidden
    return with_persistent_noise(plain.replace(edges=edges, nodes=details, latent=latent), expressions)


def with_persistent_noise(graph: Graph, expressions: Expressions) -> Graph:
    """The graph with a hidden, persistent parent for each node that has ``ar1`` noise."""
    edges = []
    hidden = []
    for node in graph.nodes:
        if node not in expressions or not is_persistent(expressions[node]):
            continue
        if node in graph.latent and not terms_used(expressions[node]):
            edges.append(Edge(node, node, 1))
        else:
            noise = unused_name(f"{node}_noise", graph.positions)
            hidden.append(noise)
            edges += [Edge(noise, noise, 1), Edge(noise, node)]
    if not edges:
        return graph
    return graph.replace(edges=[*graph.written_edges, *edges], latent=[*graph.latent, *hidden])


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _calendars(expression: Expression) -> set[str]:
    if isinstance(expression, Call) and expression.function in ("sin", "cos") and uses_period(expression):
        return {"yearly"}
    if isinstance(expression, Period):
        return {"trend"}
    return {calendar for argument in arguments_of(expression) for calendar in _calendars(argument)}


def require_every_equation(expressions: Expressions, graph: Graph) -> None:
    for node in graph.nodes:
        if node not in expressions and node not in graph.calendar_nodes and node != graph.unit:
            raise ModelError(f"The node '{node}' has no equation.", "Add one under 'equations'.")


def require_declared(expressions: Expressions, graph: Graph, origin: Origin) -> None:
    """An equation may read its node's declared parents, and hidden helpers that the graph allows for."""
    constants = unit_constants(expressions, graph.unit)
    for node, expression in expressions.items():
        with origin.of(node):
            if node not in graph.positions:
                if node not in constants:
                    _require_common_cause(node, expressions, graph)
                continue
            used = {term for term in terms_used(expression) if term.name in graph.positions}
            if extra := used - set(graph.parents(node)) - {Term(graph.unit or "")}:
                edge = format_edges(Edge(name, node, lag) for name, lag in extra)[0]
                raise ModelError(
                    f"The equation of '{node}' uses {format_terms(extra)[0]}, which the graph does not "
                    "declare as its parent.",
                    f"Add the edge '{edge}' to the graph, or take it out of the equation.",
                )


def _require_common_cause(helper: str, expressions: Expressions, graph: Graph) -> None:
    fed = [(edge.lag, edge.target) for edge in equation_edges(expressions) if edge.source == helper]
    if len(fed) == 2 and not terms_used(expressions[helper]):
        (near, earlier), (far, later) = sorted(fed)
        if Edge(earlier, later, far - near, True) in graph.edges:
            return
    lacking = [node for node in graph.nodes if node not in expressions]
    raise ModelError(
        f"'{helper}' has an equation, but is not in the graph.",
        f"{suggest(helper, lacking)} A node outside the graph must be pure noise that feeds exactly the two "
        "ends of a '<->' edge.".lstrip(),
    )
