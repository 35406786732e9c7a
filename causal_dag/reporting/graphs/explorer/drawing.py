"""One picture that holds the drawing of every state: each box and link in all the styles that it takes."""

from collections.abc import Sequence, Set
from dataclasses import replace

from causal_dag.graph.criterion import Criterion
from causal_dag.graph.drawing_paths import trace_flows
from causal_dag.graph.notation import Edge, Term, edge_runs
from causal_dag.reporting.graphs.drawing import BIASING, BLOCKED, CAUSAL, INDUCED, OTHER, graph_diagram
from causal_dag.reporting.render.diagram.shapes import BoxStyle, Diagram, Link, LinkStyle
from causal_dag.reporting.render.explorer import ByState

_KINDS = {"causal": CAUSAL, "biasing": BIASING, "blocked": BLOCKED, "other": OTHER}
_MOST_INDUCED = 30


def changing_diagram(
    states: Sequence[tuple[Criterion, Set[int]]], controls: Sequence[Term]
) -> tuple[Diagram, dict[str, ByState]]:
    """The picture, and the look of each changing part in each state. ``controls`` are all that are tried."""
    first = states[0][0]
    graph = first.graph
    plain, held = (graph_diagram(graph, first.question, terms) for terms in ((), controls))
    runs = [
        {Edge(source, target, lag, bidirected) for lag in range(newest, oldest + 1)}
        for source, target, bidirected, newest, oldest in edge_runs(graph.edges)
    ]
    kinds = []
    induced = []
    for state in states:
        flows = trace_flows(*state)
        carried = dict.fromkeys(_touched(runs, flows.blocked), "blocked")
        carried |= dict.fromkeys(_touched(runs, flows.biasing), "biasing")
        kinds.append(carried | dict.fromkeys(_touched(runs, flows.causal), "causal"))
        induced.append(flows.induced)

    looks: dict[str, ByState] = {}
    boxes = []
    links = []
    overlays = []
    for position, (off, on) in enumerate(zip(plain.boxes, held.boxes, strict=True)):
        own = first.window.nodes(term for term in controls if term.name == off.name)
        shown = looks[key := f"box{position}"] = [
            "off" if own.isdisjoint(nodes) else "on" for _, nodes in states
        ]
        styles = {"off": off.style, "on": on.style}
        boxes.append(replace(off, key=key, looks={name: styles[name] for name in sorted(set(shown))}))
    for position, link in enumerate(plain.links):
        shown = looks[key := f"link{position}"] = [carried.get(position, "other") for carried in kinds]
        line = {
            name: replace(_KINDS[name], pattern=link.style.pattern, heads=link.style.heads)
            for name in sorted(set(shown))
        }
        links.append(replace(link, key=key, looks=line))
    pairs = sorted(set().union(*induced))
    for position, ends in enumerate(pairs if len(pairs) <= _MOST_INDUCED else ()):
        looks[key := f"induced{position}"] = ["on" if ends in opened else "off" for opened in induced]
        overlays.append(Link(*ends, INDUCED, key=key, looks={"on": INDUCED}))

    used = {name for carried in kinds for name in carried.values()}
    legend: list[BoxStyle | LinkStyle] = [each for each in held.legend if isinstance(each, BoxStyle)]
    legend += [style for name, style in _KINDS.items() if name in used] + [INDUCED] * bool(overlays)
    legend += [each for each in plain.legend if each not in (*legend, INDUCED)]
    return Diagram(boxes, links, overlays, legend, ["This graph is a hypothesis."] * graph.hypothesis), looks


def _touched(runs: Sequence[Set[Edge]], edges: Set[Edge]) -> list[int]:
    return [position for position, run in enumerate(runs) if not run.isdisjoint(edges)] if edges else []
