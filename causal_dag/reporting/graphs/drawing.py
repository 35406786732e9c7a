"""What a picture of a graph shows. Every colour has a shape or a line style that says the same."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from causal_dag.errors import CausalDagError, LimitError
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.drawing import IMAGE_FORMATS, Drawing
from causal_dag.graph.edge_flows import Flow, Flows, trace_flows
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term, edge_runs, format_periods
from causal_dag.graph.question import Question, ask, several_channels
from causal_dag.graph.summary_graph import summary_dag
from causal_dag.reporting.phrases import controls_text
from causal_dag.reporting.render.diagram.dot import DEFAULTS, box_attributes, link_attributes
from causal_dag.reporting.render.diagram.image import render_image, require_drawable
from causal_dag.reporting.render.diagram.mermaid import format_mermaid
from causal_dag.reporting.render.diagram.shapes import INK, Box, BoxStyle, Diagram, Link, LinkStyle

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_GREEN = "#009E73"
_BLUE = "#0072B2"
_VERMILION = "#D55E00"
_PURPLE = "#CC79A7"
MOST_INDUCED = 30  # By judgement, more links than this would hide the graph.

PLAIN = BoxStyle("")
TREATMENT = BoxStyle("treatment", "arrow", "#BFEBDD", _GREEN, 1.6)
OUTCOME = BoxStyle("outcome", "double", "#C9E4F6", _BLUE, 1.3)
ADJUSTED = BoxStyle("adjusted for", "square", "#DDDDDD", INK, 2.4)
LATENT = BoxStyle("not measured", outline="#888888", dashed=True)
SELECTED = BoxStyle("selected on", "funnel", "#F8F2B4")

OTHER = LinkStyle("")
CAUSAL = LinkStyle("causal path", _GREEN, 2.4)
BIASING = LinkStyle("open biasing path", _VERMILION, 1.1, doubled=True)
BLOCKED = LinkStyle("blocked by adjustment", "#B4B4B4", hollow=True)
INDUCED = LinkStyle("link opened by a collider", _PURPLE, 2.4, "dotted", heads=0)
LAGGED = LinkStyle("acts with a lag", pattern="dashed")
HIDDEN_CAUSE = LinkStyle("hidden common cause", heads=2)
GUESSED = LinkStyle("direction is a guess", pattern="dotted")

FLOW_STYLES = {Flow.CAUSAL: CAUSAL, Flow.BIASING: BIASING, Flow.BLOCKED: BLOCKED, Flow.OTHER: OTHER}
_BOX_LEGEND = (TREATMENT, OUTCOME, ADJUSTED, LATENT, SELECTED)
_LINK_LEGEND = (CAUSAL, BIASING, BLOCKED, INDUCED, LAGGED, HIDDEN_CAUSE, GUESSED)
_Styles = set[BoxStyle | LinkStyle]


def render(drawing: Drawing, kind: str) -> bytes:
    if kind in IMAGE_FORMATS:
        return render_image(drawing.diagram, kind)
    if kind in ("mmd", "mermaid"):
        return format_mermaid(drawing.diagram).encode()
    from causal_dag.files.dot.writing import Look, format_dot

    diagram = drawing.diagram
    look = Look(
        defaults=DEFAULTS,
        caption=diagram.caption,
        nodes=[box_attributes(box.style, drawing.graph.label(box.name)) for box in diagram.boxes],
        edges=list(map(link_attributes, diagram.links)),
        annotations=[(link.source, link.target, link_attributes(link)) for link in diagram.overlays],
    )
    return format_dot(drawing.graph, look).encode()


def summary(drawing: Drawing) -> str:
    return f"<Drawing of {len(drawing.graph.nodes):,} nodes; use .save('graph.svg')>"


def graph_diagram(graph: Graph, question: Question | None, adjusted: Sequence[Term] = ()) -> Diagram:
    """The graph with one link for each of `edges_by_link`, in order, coloured for the question if any."""
    flows = Flows()
    caption = [graph.name] if graph.name else []
    caption += hypothesis_caption(graph)
    controls = controls_text(adjusted)
    # Channels are never asked about together, so several are only marked.
    if question is not None and not several_channels(graph, question.treatment):
        criterion = Criterion(graph, question, adjusted)
        nodes = criterion.window.nodes(adjusted)
        flows = trace_flows(criterion, nodes)
        verdict = "gives" if criterion.is_valid(nodes) else "does not give"
        caption.append(f"Adjusting for {controls} {verdict} the {question}.")
    elif adjusted:
        caption.append(f"Adjusted for {controls}.")
    used: _Styles = set()
    boxes = list(_boxes(graph, question, {term.name for term in adjusted}, used))
    links = list(_links(graph, flows, used))
    overlays = []
    if len(flows.induced) > MOST_INDUCED:
        caption.append(f"The {len(flows.induced):,} links that colliders open are too many to draw.")
    elif flows.induced:
        overlays = [Link(*ends, INDUCED) for ends in sorted(flows.induced)]
        used.add(INDUCED)
    entries: tuple[BoxStyle | LinkStyle, ...] = (*_BOX_LEGEND, *_LINK_LEGEND)
    return Diagram(boxes, links, overlays, [entry for entry in entries if entry in used], caption)


def hypothesis_caption(graph: Graph) -> list[str]:
    return ["This graph is a hypothesis."] if graph.hypothesis else []


def edges_by_link(graph: Graph) -> list[set[Edge]]:
    """The edges that each link stands for: a run of lags between two nodes is drawn as one."""
    return [
        {Edge(source, target, lag, bidirected) for lag in range(newest, oldest + 1)}
        for source, target, bidirected, newest, oldest in edge_runs(graph.edges)
    ]


def require_small(graph: Graph) -> None:
    """Refuse a graph that is too large to lay out, before any work on it."""
    require_drawable(len(graph.nodes), len({(edge.source, edge.target) for edge in graph.edges}))


def notebook_svg(graph: Graph) -> str | None:
    """The graph with its default question, or None where it is too large to draw."""
    try:
        require_small(graph)
        try:
            diagram = graph_diagram(graph, ask(graph))
        except CausalDagError:  # A graph shows even when its question is missing or cannot be asked.
            diagram = graph_diagram(graph, None)
        return render_image(diagram, "svg").decode()
    except LimitError:
        return None


def _boxes(graph: Graph, question: Question | None, adjusted: Set[str], used: _Styles) -> Iterator[Box]:
    """The boxes, noting in ``used`` what the legend must explain."""
    roles = dict.fromkeys(graph.latent, LATENT) | dict.fromkeys(graph.selected, SELECTED)
    roles |= dict.fromkeys(question.treatment_names if question else graph.treatments, TREATMENT)
    if outcome := (question or graph).outcome:
        roles[outcome] = OUTCOME
    used.update(roles.values())
    if graph.latent:
        used.add(LATENT)
    for node in graph.nodes:
        role = roles.get(node, PLAIN)
        style = role
        if node in adjusted and role is not SELECTED:
            # Past periods of the treatment or the outcome may be controls, and it keeps its shape then.
            shape = role if role in (TREATMENT, OUTCOME) else ADJUSTED
            style = replace(shape, outline=INK, weight=ADJUSTED.weight)
            used.add(ADJUSTED)
        style = replace(style, dashed=node in graph.latent)
        yield Box(node, graph.label(node), style, sized_as=role, position=graph.details(node).position)


def _links(graph: Graph, flows: Flows, used: _Styles) -> Iterator[Link]:
    """The links, noting in ``used`` what the legend must explain."""
    forward = _forward_pairs(graph)
    for edges in edges_by_link(graph):
        source, target, newest, bidirected = min(edges)
        oldest = max(edges).lag
        style = FLOW_STYLES[flows.along(edges)]
        used.add(style)
        label = ""
        if oldest:
            used.add(LAGGED)
            style = replace(style, pattern=LAGGED.pattern)
            label = format_periods(newest, oldest)
        if bidirected:
            used.add(HIDDEN_CAUSE)
            style = replace(style, heads=HIDDEN_CAUSE.heads)
            if label:  # With two heads, the lag must say which end is the earlier.
                label = f"{graph.label(source)}[{label}]"
        if min(edges) in graph.undecided:
            used.add(GUESSED)
            style = replace(style, pattern=GUESSED.pattern)
        yield Link(source, target, style, label, ordering=not bidirected and (source, target) in forward)


def _forward_pairs(graph: Graph) -> set[tuple[str, str]]:
    """The arrows that can point left to right: all within a period, and lagged ones that close no loop."""
    position = graph.positions
    directed = [edge for edge in graph.edges if not edge.bidirected and edge.source != edge.target]
    loop = summary_dag(graph).components()
    return {
        (source, target)
        for source, target, lag, _ in directed
        if not lag or loop[position[source]] != loop[position[target]]
    }
