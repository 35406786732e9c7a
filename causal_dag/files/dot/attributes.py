"""A graph as nodes and edges with attributes: the vocabulary of dagitty, DOT and networkx, both ways."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import printable
from causal_dag.errors import CausalDagError, FileError, GraphError, located
from causal_dag.files.dot.parser import Arrow, Attributes, Statements, Value
from causal_dag.files.yaml.graph import located_graph
from causal_dag.graph.declaration import checked_edge
from causal_dag.graph.details import NodeDetails, parse_details
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, clean_name, format_edges, name_list, quote, require_lag_in_limit

ROLES = {
    "treatment": "treatment",
    "exposure": "treatment",
    "outcome": "outcome",
    "latent": "latent",
    "unobserved": "latent",
    "observed": "latent",
    "selected": "selected",
    "adjusted": "adjusted",
}
DAGITTY_ROLES = {
    "e": "exposure",
    "source": "exposure",
    "o": "outcome",
    "target": "outcome",
    "l": "latent",
    "u": "latent",
    "a": "adjusted",
    "s": "selected",
}
PGMPY_ROLES = {"exposures": "treatment", "outcomes": "outcome", "latents": "latent", "adjustment": "adjusted"}
# Each attribute, and its place among a node's details. Other tools use a bare 'type', 'value' or 'size' for
# their own ends.
DETAILS: dict[str, tuple[str, ...]] = {
    **{key: (key,) for key in ("label", "column", "cost", "calendar", "missing_if")},
    "position": ("position",),
    "column_type": ("type",),
    "column_pattern": ("columns",),
    "column_list": ("columns",),
    "spend_column": ("spend",),
    "national_spend": ("national",),
    "outcome_value": ("value",),
    "holiday_country": ("country",),
    "prior_roas": ("prior", "roas"),
    "adstock": ("adstock",),
    "adstock_decay": ("adstock", "decay"),
    "adstock_max_lag": ("adstock", "max_lag"),
    "saturation": ("saturation", "curve"),
    "saturation_half": ("saturation", "half"),
    "saturation_slope": ("saturation", "slope"),
}
_LISTS = ("column_list", "prior_roas", "position")  # In a file, these are JSON.
# Each attribute of a whole graph, and its keyword in `Graph`.
SETTINGS = {
    **{key: key for key in ("name", "time", "unit", "treatment", "channels", "outcome")},
    **{key: key for key in ("latent", "selected", "hypothesis", "undecided", "experiments")},
    "size_column": "size",
}
LAG_KEYS = ("lag", "time_lag")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def graph_attributes(graph: Graph) -> dict[str, str]:
    stated = {key: value for key in ("name", "time", "unit") if (value := getattr(graph, key)) is not None}
    if graph.size is not None:
        stated["size_column"] = graph.size
    if graph.channels:
        stated["channels"] = ", ".join(map(quote, graph.channels))
    if graph.experiments:
        stated["experiments"] = attribute_text([experiment.to_dict() for experiment in graph.experiments])
    stated |= {"hypothesis": "true"} if graph.hypothesis else {}
    return stated | ({"undecided": "\n".join(format_edges(graph.undecided))} if graph.undecided else {})


def node_attributes(graph: Graph, node: str) -> dict[str, Any]:
    roles = {
        "treatment": node in graph.treatments,
        "outcome": node == graph.outcome,
        "latent": node in graph.latent,
        "selected": node in graph.selected,
    }
    attributes: dict[str, Any] = {role: True for role, holds in roles.items() if holds}
    details = graph.declared_details(node).to_dict()
    for key, (group, *part) in DETAILS.items() if details else ():
        value = details.get(group)
        if part and isinstance(value, dict):
            value = value.get(part[0])
        elif part and key != group:  # A curve that is switched off has no parameters.
            continue
        if value is not None and isinstance(value, list) == (key in _LISTS):
            attributes[key] = True if isinstance(value, dict) else value
    return attributes


def attribute_text(value: object) -> str:
    """A node's attribute as a file holds it."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | bool) else str(value)


def build_graph(found: Statements, spell: Callable[[Any], str] = str, **overrides: Any) -> Graph:
    """The graph that the statements describe. ``spell`` turns a node as it is written into its name."""
    names = _names(found.nodes, spell)
    if not names:
        raise FileError("The graph has no nodes.", "Add an edge, such as 'spend -> sales'.")
    arguments = {SETTINGS[key]: given.value for key, given in found.settings.items() if key in SETTINGS}
    if isinstance(arguments.get("experiments"), str):
        arguments["experiments"] = _experiments(found.settings["experiments"])
    roles = _roles(found.nodes, names)
    if "channels" in arguments and "treatment" in roles:  # Channels carry that mark for other tools.
        marked = roles.pop("treatment")
        for node in marked.keys() - Graph(nodes=names.values(), channels=arguments["channels"]).channels:
            raise GraphError(
                f"'{node}' is marked as a treatment, but the graph has 'channels'.",
                "Add it to them, or remove the mark.",
                line=marked[node],
            )
    if adjusted := roles.pop("adjusted", None):
        note(
            f"{name_list(adjusted)} {'is' if len(adjusted) == 1 else 'are'} marked 'adjusted'. A graph holds "
            "no controls, so the mark is dropped: give them with "
            f"{flag('adjust')}, or to identify with {flag('include')}."
        )
    for role, members in roles.items():
        lines = list(members.values())
        if role in arguments:
            raise GraphError(f"'{role}' is set both on the graph and on a node.", "Keep one.", line=lines[0])
        if role == "outcome" and len(members) > 1 and role not in overrides:
            cause = f"Several outcomes are not supported, and {name_list(members)} are marked as such."
            raise GraphError(
                cause, f"Mark one, and ask about the others with {flag('outcome')}.", line=lines[1]
            )
        arguments[role] = list(members)
    edges: dict[Edge, int | None] = {}
    for arrow in found.arrows:
        try:
            for edge in _edges(arrow, names):
                edges.setdefault(checked_edge(edge), arrow.line)
        except CausalDagError as error:
            error.line = arrow.line
            raise
    nodes = {names[node]: _details(names[node], attributes) for node, attributes in found.nodes.items()}
    if overrides.keys() & {"treatment", "channels"}:
        arguments.pop("treatment", None)
        arguments.pop("channels", None)
    arguments |= {"edges": edges, "nodes": nodes, **overrides}
    if not all(arrow.line for arrow in found.arrows):
        return Graph(**arguments)
    try:
        return located_graph(arguments, {})
    except GraphError as error:
        by_name = {names[node]: attributes for node, attributes in found.nodes.items()}
        error.line = error.line or _line_at_fault(error, by_name.get(error.node or "", {}))
        raise


def _experiments(given: Value) -> Any:
    try:
        return json.loads(given.value)
    except (ValueError, RecursionError):
        raise FileError("'experiments' must be a list in JSON.", line=given.line) from None


def _line_at_fault(error: GraphError, attributes: Attributes) -> int | None:
    """That of the node's attribute which states the detail, or the role, that the error is about."""
    for key, given in attributes.items():
        if ROLES.get(key) == error.key or (key in DETAILS and DETAILS[key][0] == error.detail):
            return given.line
    return None


def pgmpy_roles(roles: Iterable[str]) -> dict[str, bool]:
    for role in sorted(set(roles) - PGMPY_ROLES.keys()):
        note(f"A graph here has no place for pgmpy's role '{role}', which is dropped.")
    return {ours: True for role, ours in PGMPY_ROLES.items() if role in roles}


def truth(key: str, given: Value) -> bool:
    if (value := _TRUTH.get(str(given.value).lower())) is None:
        raise GraphError(f"'{key}' is '{given.value}', but must be yes or no.", line=given.line)
    return value


def note(text: str) -> None:
    """Tell the user of something that a graph cannot hold. Unless logging is set up, on standard error."""
    logging.getLogger("causal_dag").warning("Note: %s", printable(text))


def _names(written: Iterable[Any], spell: Callable[[Any], str]) -> dict[Any, str]:
    first: dict[str, Any] = {}
    for node in written:
        name = clean_name(spell(node))
        if first.setdefault(name, node) is not node:
            raise GraphError(f"The nodes {first[name]!r} and {node!r} would both be '{name}'.", "Rename one.")
    return {node: name for name, node in first.items()}


def _roles(nodes: Mapping[str, Attributes], names: Mapping[Any, str]) -> dict[str, dict[str, int | None]]:
    """For each role, its nodes and the lines that say so."""
    roles: dict[str, dict[str, int | None]] = {}
    for node, attributes in nodes.items():
        for key, given in attributes.items():
            if key in ROLES and given.value != "" and truth(key, given) != (key == "observed"):
                roles.setdefault(ROLES[key], {})[names[node]] = given.line
    return roles


def _details(node: str, attributes: Attributes) -> NodeDetails | None:
    stated: dict[str, Any] = {}
    details = None
    for key, (group, *part) in DETAILS.items() if attributes else ():
        if key in attributes:
            value, line = attributes[key]
            if key in _LISTS and isinstance(value, str):
                value = _listed(key, value, line)
            if part and (key, str(value).lower()) != ("saturation", "false"):
                earlier = stated.get(group)
                value = {**(earlier if isinstance(earlier, dict) else {}), part[0]: value}
            stated[group] = value
            with located(line=line):
                details = parse_details(node, stated)
    return details


def _listed(key: str, text: str, line: int | None) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise GraphError(f"Cannot read the {key} '{text}'.", "Write it as a JSON list.", line=line) from None


def _edges(arrow: Arrow, names: Mapping[Any, str]) -> list[Edge]:
    ends = names[arrow.left], names[arrow.right]
    source, target = ends[::-1] if arrow.symbol == "<-" else ends
    lags = [lag for key in LAG_KEYS if key in arrow.attributes for lag in _lags(arrow.attributes[key].value)]
    return [Edge(source, target, lag, arrow.symbol == "<->") for lag in lags or [0]]


def _lags(given: object) -> Iterable[int]:
    """From ``1``, ``0..8`` or ``(1, 2)``."""
    for item in filter(str.strip, str(given).strip("()[]").split(",")):
        if not (span := re.fullmatch(r"\s*(\d{1,9})(?:\.0|\.\.(\d{1,9}))?\s*", item)):
            raise GraphError(
                f"Cannot read the lag '{given}'.", 'Write lag=1, or lag="0..8" for a carry-over.'
            )
        first, last = sorted([int(span[1]), int(span[2] or span[1])])
        require_lag_in_limit(last)
        yield from range(first, last + 1)
