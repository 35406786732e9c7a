"""The keys of a graph file, as a Graph whose errors know their lines."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from causal_dag.core.output import PathLike
from causal_dag.errors import CausalDagError, FileError, GraphError, located
from causal_dag.files.yaml.document import Entry
from causal_dag.files.yaml.keys import GRAPH_KEYS
from causal_dag.graph.declaration import CycleError, checked_edge
from causal_dag.graph.details import NodeDetails, parse_details
from causal_dag.graph.experiments import Experiment, parse_experiment
from causal_dag.graph.graph import Graph
from causal_dag.graph.hypothesis import read_mark
from causal_dag.graph.notation import Edge, clean_name, edge_lines, parse_edges, parse_terms

_NAME_KEYS = ("treatment", "channels", "outcome", "latent", "selected")
_BEFORE_EDGE = re.compile(r"^\s*(?:(?:edges|undecided)\s*:\s*)?(?:-\s+)?(?:>[-+]?\s*$)?")
_CONTINUES = re.compile(r"(?:,|->|<-|→|←|↔)\s*$|^\s*(?:,|->|<-|→|←|↔)")


def graph_from_entries(entries: Mapping[str, Entry], text: str, path: PathLike = "") -> Graph:
    """``entries`` are the top-level keys of the file at ``path``, and ``text`` is that file."""
    arguments = graph_arguments(entries, text, path)
    if not arguments.get("edges") and not arguments.get("nodes"):
        raise FileError(
            "The file declares no graph.", "List its edges under 'edges:', such as '- spend -> sales'."
        )
    return located_graph(arguments, entries)


def graph_arguments(entries: Mapping[str, Entry], text: str, path: PathLike) -> dict[str, Any]:
    """The arguments of ``Graph`` that the file states. ``edges`` maps each edge to its line."""
    arguments: dict[str, Any] = {}
    for key, entry in entries.items():
        if key in ("edges", "undecided"):
            arguments[key] = _edges(entry, text.split("\n"))
        elif key == "nodes":
            arguments[key] = _nodes(entry)
        elif key == "experiments":
            arguments[key] = [_experiment(item, path) for item in entry.items()]
        elif key in _NAME_KEYS and entry.value not in ("", "~"):
            items = entry.value if isinstance(entry.value, list) else [entry]
            arguments[key] = [item.text(f"Each name under '{key}'") for item in items]
        elif key == "hypothesis" and not entry.is_empty:
            with located(line=entry.line):
                arguments[key] = read_mark(entry.text(f"'{key}'"))
        elif key in GRAPH_KEYS and not entry.is_empty:
            arguments[key] = entry.text(f"'{key}'")
    _share_listed_details(arguments)
    return arguments


def located_graph(arguments: Mapping[str, Any], entries: Mapping[str, Entry]) -> Graph:
    """Build the graph. If that fails, find the line at fault."""
    try:
        return Graph(**arguments)
    except CycleError as error:
        lines = sorted({arguments["edges"][edge] for edge in error.edges})
        error.line = lines[-1]
        if len(lines) > 1:
            error.cause = f"{error.cause[:-1]} (lines {', '.join(map(str, lines))})."
        raise
    except GraphError as error:
        error.line = _line_at_fault(error, entries)
        raise


def _edges(entry: Entry, lines: list[str]) -> dict[Edge, int]:
    edges: dict[Edge, int] = {}
    line = entry.line
    try:
        for item in entry.items():
            line = item.line
            if not isinstance(item.value, str):
                raise FileError(
                    "An edge must be text, such as '- spend -> sales'.",
                    'If a name holds a colon or starts with a bracket, put "quotes" round the whole edge.',
                )
            if item.last_line > line and "\n" not in item.value.strip():
                _require_one_edge(item, lines)
            for text in edge_lines(item.value):
                for edge in parse_edges(text):
                    edges.setdefault(checked_edge(edge), line)
    except CausalDagError as error:
        error.line = error.line or line
        raise
    return edges


def _require_one_edge(item: Entry, lines: list[str]) -> None:
    """YAML joins lines that lack a dash, which would make one name of 'b' and 'c' in 'a -> b', 'c -> d'."""
    previous = ""
    for number in range(item.line, min(item.last_line, len(lines)) + 1):
        part = _BEFORE_EDGE.sub("", lines[number - 1]).strip(" \t\"'")
        if part and part[:1] != "#" and part.partition(" #")[0].rstrip(" ,]") in str(item.value):
            if previous and not (_CONTINUES.search("x" + previous) or _CONTINUES.search(part + "x")):
                raise FileError(
                    "This line runs on from the one before.", "Start each edge with '- '.", line=number
                )
            previous = part


def _nodes(entry: Entry) -> dict[str, NodeDetails]:
    nodes: dict[str, NodeDetails] = {}
    for item in entry.items():
        with located(line=item.line):
            if item is entry and isinstance(item.value, str):
                nodes |= {term.name: NodeDetails() for term in parse_terms(item.value)}
            elif isinstance(item.value, dict):
                for name, details in item.value.items():
                    if clean_name(name) in nodes:
                        raise FileError(
                            f"The node '{name}' is listed twice.", "Merge the two.", line=details.line
                        )
                    nodes[clean_name(name)] = _details(name, details)
            else:
                nodes.setdefault(clean_name(item.text("Each node")), NodeDetails())
    return nodes


def _experiment(entry: Entry, path: PathLike) -> Experiment:
    with located(line=entry.line):
        return parse_experiment(entry.plain(), Path(path).expanduser().parent)


def _share_listed_details(arguments: dict[str, Any]) -> None:
    """``tv, radio: {...}`` describes both nodes, unless an edge uses that whole text as one name."""
    nodes = arguments.get("nodes", {})
    if lists := [key for key in nodes if "," in key]:
        linked = {name for edge in arguments.get("edges", ()) for name in edge[:2]}
        for key in lists:
            parts = [part.strip() for part in key.split(",")]
            if key not in linked and linked.issuperset(parts) and nodes.keys().isdisjoint(parts):
                nodes |= dict.fromkeys(parts, nodes.pop(key))


def _details(name: str, entry: Entry) -> NodeDetails:
    # Trying each key alone first gives an error that key's line.
    for key, value in entry.value.items() if isinstance(entry.value, dict) else ():
        with located(line=value.line):
            parse_details(name, {key: value.plain()})
    with located(line=entry.line):
        return parse_details(name, entry.plain())


def _line_at_fault(error: GraphError, entries: Mapping[str, Entry]) -> int | None:
    """The line of the error's node under its key, or else that of the key."""
    if error.key not in entries:
        return None
    entry = entries[error.key]
    if error.key == "experiments":  # The error has the entry's position.
        return entry.items()[int(error.node or 0)].line
    named = (
        entry.value if isinstance(entry.value, dict) else {str(item.value): item for item in entry.items()}
    )
    found = named.get(error.node or "", entry)
    if isinstance(found.value, dict):
        found = found.value.get(error.detail or "", found)
    return found.line
