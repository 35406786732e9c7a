"""A graph as dagitty text or DOT. Each reads back as the same graph."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from causal_dag.core.words import listing, printable
from causal_dag.errors import GraphError
from causal_dag.files.dot import escaping
from causal_dag.files.dot.attributes import attribute_text, graph_attributes, node_attributes, note
from causal_dag.files.dot.graphviz import ANNOTATION, NO_LABEL, shown_label
from causal_dag.files.dot.syntax import arrow, digraph, label_text, quoted, statement
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import edge_runs, format_edges, format_span

_DAGITTY_BARE = re.compile(r"[A-Za-z0-9_.]+")
# dagitty refuses these two names even in quotes.
_DAGITTY_RESERVED = {"graph": "%67raph", "node": "%6Eode"}


@dataclass(frozen=True)
class Look:
    """The DOT attributes with which a graph is drawn, by the position of each node and each run of edges."""

    defaults: Mapping[str, Mapping[str, str]]
    caption: Sequence[str]
    nodes: Sequence[Mapping[str, str]]
    edges: Sequence[Mapping[str, str]]
    annotations: Sequence[tuple[str, str, Mapping[str, str]]]  # Further arrows, which only explain.


def format_dagitty(graph: Graph) -> str:
    edges = graph.written_edges
    if lagged := format_edges(edge for edge in edges if edge.lag):
        raise GraphError(
            f"dagitty has no lags, so it cannot hold '{lagged[0]}'.", "Convert to YAML or DOT instead."
        )
    settings, spell = _settings(graph)
    spelt = {node: text for node in graph.nodes if (text := _DAGITTY_RESERVED.get(node, spell(node))) != node}
    if spelt:
        note(f"Some names must be encoded, so dagitty itself will show {listing(spelt.values())}.")

    def name(node: str) -> str:
        written = spelt.get(node, node)
        return written if _DAGITTY_BARE.fullmatch(written) else quoted(written)

    def attribute(key: str, value: Any) -> str:
        if key == "position":
            return f'pos="{value[0]},{value[1]}"'
        if value is True:
            return "exposure" if key == "treatment" else key
        return f"{key}={quoted(spell(attribute_text(value)))}"

    lines = ["dag {", *(f"{key}={quoted(value)}" for key, value in settings.items())]
    for node in graph.nodes:
        listed = ",".join(attribute(*item) for item in node_attributes(graph, node).items())
        lines.append(f"{name(node)} [{listed}]" if listed else name(node))
    lines += [f"{name(e.source)} {'<->' if e.bidirected else '->'} {name(e.target)}" for e in edges]
    return "\n".join([*lines, "}", ""])


def format_dot(graph: Graph, picture: Look | None = None) -> str:
    """With ``picture``, the file also holds colours and shapes."""
    return digraph(_dot_statements(graph, picture))


def _dot_statements(graph: Graph, picture: Look | None) -> Iterator[str]:
    settings, spell = _settings(graph)
    if picture:
        yield from (statement(*default) for default in picture.defaults.items())
        settings["label"] = label_text(map(printable, picture.caption))
    if settings:
        yield statement("graph", settings)
    for position, node in enumerate(graph.nodes):
        stated = {key: spell(attribute_text(value)) for key, value in node_attributes(graph, node).items()}
        if stated.pop("latent", None):
            stated["observed"] = "no"  # DoWhy's spelling.
        label = stated.pop("label", None)
        shown = graph.label(node)
        look = dict(picture.nodes[position]) if picture else {}
        look.setdefault("label", label_text([printable(shown)]))
        if label is None and look["label"] == spell(node):
            del look["label"]
        elif shown_label(look["label"], node) != label:
            stated["exact_label"] = NO_LABEL if label is None else label
        yield statement(quoted(spell(node)), stated | look)
    for position, (source, target, bidirected, newest, oldest) in enumerate(edge_runs(graph.written_edges)):
        stated = {"dir": "both"} if bidirected else {}
        if oldest:
            lag = f"{newest}..{oldest}" if newest < oldest else str(oldest)
            stated |= {"lag": lag, "label": format_span("x", newest, oldest)[2:-1], "style": "dashed"}
        look = dict(picture.edges[position]) if picture else {}
        if look.get("label") and not oldest:
            stated["lag"] = "0"  # The picture shows a carry-over that is implied, and no edge of the file.
        yield statement(arrow(spell(source), spell(target)), stated | look)
    for source, target, stated_look in picture.annotations if picture else ():
        marks = {ANNOTATION: "true", "constraint": "false"}
        yield statement(arrow(spell(source), spell(target)), {**marks, **stated_look})


def _settings(graph: Graph) -> tuple[dict[str, str], Callable[[str], str]]:
    """The graph's own attributes, and how to spell text in this file."""
    settings = graph_attributes(graph)
    values = (value for node in graph.declared_nodes for value in node_attributes(graph, node).values())
    texts = [*settings.values(), *graph.nodes, *map(attribute_text, values)]
    if not any(map(escaping.needs_escaping, texts)):
        return settings, str
    return {key: escaping.escape(value) for key, value in settings.items()} | escaping.MARK, escaping.escape
