"""A graph as YAML, dagitty text or DOT. Each reads back as the same graph."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from causal_dag.core.words import listing, printable
from causal_dag.errors import CausalDagError, GraphError
from causal_dag.files import escaping
from causal_dag.files.attributes import graph_attributes, node_attributes, note
from causal_dag.files.dot import ANNOTATION, NO_LABEL, shown_label
from causal_dag.files.formats import top_level
from causal_dag.files.graph_file import graph_from_entries
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import edge_runs, format_edges, format_span
from causal_dag.reporting.render.diagram.dot import (
    DEFAULTS,
    arrow,
    box_attributes,
    digraph,
    label_text,
    link_attributes,
    quoted,
    statement,
)
from causal_dag.reporting.render.diagram.shapes import Diagram

_SIMPLE = re.compile(r"[^\W\d]\w*(?: \w+)*")
_SIMPLE_EDGE = re.compile(r"\w[\w .\[\]-]* <?-> [\w .]+")
# Our own reader takes these as text, but others do not.
_YAML_WORDS = ("null", "true", "false", "yes", "no", "on", "off")
_DAGITTY_BARE = re.compile(r"[A-Za-z0-9_.]+")
# dagitty refuses these two names even in quotes.
_DAGITTY_RESERVED = {"graph": "%67raph", "node": "%6Eode"}


def format_yaml(graph: Graph) -> str:
    lines = []
    for key, value in graph.to_dict().items():
        if key in ("edges", "undecided"):
            lines += [f"{key}:", *(f"  - {yaml_value(edge, _SIMPLE_EDGE)}" for edge in value)]
        elif key == "hypothesis":
            lines.append("hypothesis: true")
        elif key == "nodes":
            lines += [
                "nodes:",
                *(f"  {yaml_value(node)}: {yaml_value(details)}" for node, details in value.items()),
            ]
        else:
            lines.append(f"{key}: {yaml_value(value)}")
    text = "\n".join([*lines, ""])
    if not all(_SIMPLE.fullmatch(node) and len(node) < 1000 for node in graph.nodes):
        _require_same(graph, text)
    return text


def format_dagitty(graph: Graph) -> str:
    if graph.max_lag:
        lagged = format_edges(edge for edge in graph.edges if edge.lag)[0]
        raise GraphError(
            f"dagitty has no lags, so it cannot hold '{lagged}'.", "Convert to YAML or DOT instead."
        )
    settings, spell = _settings(graph)
    spelt = {node: text for node in graph.nodes if (text := _DAGITTY_RESERVED.get(node, spell(node))) != node}
    if spelt:
        note(f"Some names must be encoded, so dagitty itself will show {listing(spelt.values())}.")

    def name(node: str) -> str:
        written = spelt.get(node, node)
        return written if _DAGITTY_BARE.fullmatch(written) else quoted(written)

    lines = ["dag {", *(f"{key}={quoted(value)}" for key, value in settings.items())]
    for node in graph.nodes:
        listed = ",".join(
            {"treatment": "exposure"}.get(key, key) if value is True else f"{key}={quoted(spell(str(value)))}"
            for key, value in node_attributes(graph, node).items()
        )
        lines.append(f"{name(node)} [{listed}]" if listed else name(node))
    lines += [f"{name(e.source)} {'<->' if e.bidirected else '->'} {name(e.target)}" for e in graph.edges]
    return "\n".join([*lines, "}", ""])


def format_dot(graph: Graph, picture: Diagram | None = None) -> str:
    """With ``picture``, the graph's diagram, the file also holds its colours and shapes."""
    return digraph(_dot_statements(graph, picture))


def _dot_statements(graph: Graph, picture: Diagram | None) -> Iterator[str]:
    settings, spell = _settings(graph)
    if picture:
        yield from (statement(*default) for default in DEFAULTS.items())
        settings["label"] = label_text(map(printable, picture.caption))
    if settings:
        yield statement("graph", settings)
    for position, node in enumerate(graph.nodes):
        stated = {
            key: "true" if value is True else spell(str(value))
            for key, value in node_attributes(graph, node).items()
        }
        if stated.pop("latent", None):
            stated["observed"] = "no"  # DoWhy's spelling.
        label = stated.pop("label", None)
        shown = graph.label(node)
        look = box_attributes(picture.boxes[position].style, shown) if picture else {}
        look.setdefault("label", label_text([printable(shown)]))
        if label is None and look["label"] == spell(node):
            del look["label"]
        elif shown_label(look["label"], node) != label:
            stated["exact_label"] = NO_LABEL if label is None else label
        yield statement(quoted(spell(node)), stated | look)
    for position, (source, target, bidirected, newest, oldest) in enumerate(edge_runs(graph.edges)):
        stated = {"dir": "both"} if bidirected else {}
        if oldest:
            lag = f"{newest}..{oldest}" if newest < oldest else str(oldest)
            stated |= {"lag": lag, "label": format_span("x", newest, oldest)[2:-1], "style": "dashed"}
        look = link_attributes(picture.links[position]) if picture else {}
        yield statement(arrow(spell(source), spell(target)), stated | look)
    for link in picture.overlays if picture else ():
        yield statement(
            arrow(spell(link.source), spell(link.target)),
            {ANNOTATION: "true", "constraint": "false"} | link_attributes(link),
        )


def _settings(graph: Graph) -> tuple[dict[str, str], Callable[[str], str]]:
    """The graph's own attributes, and how to spell text in this file."""
    settings = graph_attributes(graph)
    details = map(graph.details, graph.nodes)
    texts = [
        *settings.values(),
        *graph.nodes,
        *(text for d in details for text in (d.label, d.column) if text),
    ]
    if not any(map(escaping.needs_escaping, texts)):
        return settings, str
    return {key: escaping.escape(value) for key, value in settings.items()} | escaping.MARK, escaping.escape


def yaml_value(value: Any, plain: re.Pattern[str] = _SIMPLE) -> str:
    """A value on one line. ruamel.yaml's writer takes many times longer than all the rest of a conversion."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {yaml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(yaml_value, value))}]"
    if not isinstance(value, str) or (plain.fullmatch(value) and value.lower() not in _YAML_WORDS):
        return str(value)
    return quoted(
        "".join(c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in value)
    )


def _require_same(graph: Graph, text: str) -> None:
    """A few names, such as one with a line break, have no spelling in a graph file."""
    try:
        if graph_from_entries(top_level(text), text) == graph:
            return
    except CausalDagError:
        pass
    odd = max(graph.nodes, key=lambda node: (not node.isprintable(), len(node)))
    raise GraphError(f"A YAML graph file cannot hold the name {odd[:80]!r}.", "Rename it, or convert to DOT.")
