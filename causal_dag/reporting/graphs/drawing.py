"""What a picture of a graph shows. Every colour has a shape or a line style that says the same."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from causal_dag.errors import CausalDagError, LimitError
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import Dag
from causal_dag.graph.drawing_paths import Flows, trace_flows
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term, edge_runs, format_span, format_terms, name_list
from causal_dag.graph.question import Question, ask
from causal_dag.reporting.render.diagram.image import render_image, require_drawable
from causal_dag.reporting.render.diagram.shapes import INK, Box, BoxStyle, Diagram, Link, LinkStyle

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_GREEN, _BLUE, _VERMILION, _PURPLE = "#009E73", "#0072B2", "#D55E00", "#CC79A7"
_MOST_INDUCED = 30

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


def graph_diagram(graph: Graph, question: Question | None, adjusted: Sequence[Term] = ()) -> Diagram:
    """The graph with one link for each of ``edge_runs``, in that order, coloured for the question if any."""
    flows = Flows()
    caption = [graph.name] if graph.name else []
    caption += ["This graph is a hypothesis."] if graph.hypothesis else []
    treatments = graph.treatments
    outcome = graph.outcome
    controls = name_list(format_terms(adjusted))
    if question is not None:
        criterion = Criterion(graph, question, adjusted)
        nodes = criterion.window.nodes(adjusted)
        flows = trace_flows(criterion, nodes)
        treatments = question.treatment_names
        outcome = question.outcome
        verdict = "gives" if criterion.is_valid(nodes) else "does not give"
        caption.append(f"Adjusting for {controls or 'nothing'} {verdict} the {question}.")
    elif adjusted:
        caption.append(f"Adjusted for {controls}.")
    roles = dict.fromkeys(graph.latent, LATENT) | dict.fromkeys(graph.selected, SELECTED)
    roles |= dict.fromkeys(treatments, TREATMENT) | ({outcome: OUTCOME} if outcome else {})
    held = {term.name for term in adjusted}
    used: set[BoxStyle | LinkStyle] = {*roles.values(), *([LATENT] if graph.latent else [])}
    boxes = []
    for node in graph.nodes:
        role = roles.get(node, PLAIN)
        style = replace(role, dashed=node in graph.latent)
        if node in held and role is not SELECTED:
            # Past periods of the treatment or the outcome may be controls, and it keeps its shape then.
            keeps_shape = role in (TREATMENT, OUTCOME)
            style = replace(
                style if keeps_shape else ADJUSTED, outline=INK, weight=ADJUSTED.weight, dashed=style.dashed
            )
            used.add(ADJUSTED)
        boxes.append(Box(node, graph.label(node), style, sized_as=role))
    links = list(_links(graph, flows, used))
    overlays = [Link(*ends, INDUCED) for ends in sorted(flows.induced)]
    if len(overlays) > _MOST_INDUCED:
        caption.append(f"The {len(overlays):,} links that colliders open are too many to draw.")
        overlays = []
    used.update(link.style for link in overlays)
    entries = (
        TREATMENT,
        OUTCOME,
        ADJUSTED,
        LATENT,
        SELECTED,
        CAUSAL,
        BIASING,
        BLOCKED,
        INDUCED,
        LAGGED,
        HIDDEN_CAUSE,
        GUESSED,
    )
    return Diagram(boxes, links, overlays, [entry for entry in entries if entry in used], caption)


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


def _links(graph: Graph, flows: Flows, used: set[BoxStyle | LinkStyle]) -> Iterator[Link]:
    """The links, noting in ``used`` what the legend must explain."""
    forward = _forward_pairs(graph)
    kinds = ((CAUSAL, flows.causal), (BIASING, flows.biasing), (BLOCKED, flows.blocked))
    for source, target, bidirected, newest, oldest in edge_runs(graph.edges):
        run = [Edge(source, target, lag, bidirected) for lag in range(newest, oldest + 1)]
        style = next((style for style, edges in kinds if not edges.isdisjoint(run)), OTHER)
        used.update([style], [LAGGED] if oldest else [], [HIDDEN_CAUSE] if bidirected else [])
        style = replace(style, pattern="dashed" if oldest else "solid", heads=1 + bidirected)
        if run[0] in graph.undecided:
            used.add(GUESSED)
            style = replace(style, pattern=GUESSED.pattern)
        label = format_span("x", newest, oldest)[2:-1]
        if label and bidirected:  # With two heads, the lag must say which end is the earlier.
            label = f"{graph.label(source)}[{label}]"
        yield Link(source, target, style, label, ordering=not bidirected and (source, target) in forward)


def _forward_pairs(graph: Graph) -> set[tuple[str, str]]:
    """The arrows that can point left to right: all within a period, and lagged ones that close no loop."""
    position = graph.positions
    directed = [edge for edge in graph.edges if not edge.bidirected and edge.source != edge.target]
    causes: list[set[int]] = [set() for _ in graph.nodes]
    for edge in directed:
        causes[position[edge.target]].add(position[edge.source])
    loop = Dag([sorted(nodes) for nodes in causes]).components()
    return {
        (source, target)
        for source, target, lag, _ in directed
        if not lag or loop[position[source]] != loop[position[target]]
    }
