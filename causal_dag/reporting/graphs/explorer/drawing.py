"""One picture that holds the drawing of every state: each box and link in all the styles that it takes."""

from collections.abc import Sequence, Set
from dataclasses import replace

from causal_dag.graph.criterion import Criterion
from causal_dag.graph.edge_flows import Flow, trace_flows
from causal_dag.graph.notation import Term
from causal_dag.reporting.graphs.drawing import (
    FLOW_STYLES,
    INDUCED,
    MOST_INDUCED,
    edges_by_link,
    graph_diagram,
    hypothesis_caption,
)
from causal_dag.reporting.render.diagram.shapes import BoxStyle, Diagram, Link, LinkStyle
from causal_dag.reporting.render.explorer import ByState


def changing_diagram(
    states: Sequence[tuple[Criterion, Set[int]]], controls: Sequence[Term]
) -> tuple[Diagram, dict[str, ByState]]:
    """The picture, and the look of each changing part in each state. ``controls`` are all that are tried."""
    first = states[0][0]
    graph = first.graph
    unadjusted = graph_diagram(graph, first.question)
    adjusted = graph_diagram(graph, first.question, controls)
    link_edges = edges_by_link(graph)
    link_flows = []
    induced = []
    for criterion, nodes in states:
        flows = trace_flows(criterion, nodes)
        link_flows.append(list(map(flows.along, link_edges)))
        induced.append(flows.induced)

    looks: dict[str, ByState] = {}
    boxes = []
    for position, (off, on) in enumerate(zip(unadjusted.boxes, adjusted.boxes, strict=True)):
        key = f"box{position}"
        own = first.window.nodes(term for term in controls if term.name == off.name)
        looks[key] = ["off" if own.isdisjoint(nodes) else "on" for _, nodes in states]
        styles = {"off": off.style, "on": on.style}
        boxes.append(replace(off, key=key, looks={name: styles[name] for name in sorted(set(looks[key]))}))

    links = []
    for position, link in enumerate(unadjusted.links):
        key = f"link{position}"
        shown = [in_state[position] for in_state in link_flows]
        looks[key] = shown
        lines = {
            flow.value: replace(FLOW_STYLES[flow], pattern=link.style.pattern, heads=link.style.heads)
            for flow in sorted(set(shown))
        }
        links.append(replace(link, key=key, looks=lines))

    overlays = []
    pairs = sorted(set().union(*induced))
    if len(pairs) <= MOST_INDUCED:
        for position, ends in enumerate(pairs):
            key = f"induced{position}"
            looks[key] = ["on" if ends in opened else "off" for opened in induced]
            overlays.append(Link(*ends, INDUCED, key=key, looks={"on": INDUCED}))

    used = set().union(*link_flows) - {Flow.OTHER}
    legend: list[BoxStyle | LinkStyle] = [each for each in adjusted.legend if isinstance(each, BoxStyle)]
    legend += [style for flow, style in FLOW_STYLES.items() if flow in used]
    if overlays:
        legend.append(INDUCED)
    legend += [each for each in unadjusted.legend if each not in (*legend, INDUCED)]
    return Diagram(boxes, links, overlays, legend, hypothesis_caption(graph)), looks
