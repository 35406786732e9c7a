"""What ``discover`` returns: the draft graph, the evidence for each edge, and its picture."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from causal_dag.core.output import PathLike, file_format, whole_file
from causal_dag.core.results import Result
from causal_dag.core.words import counted, listing
from causal_dag.discovery.comparison import DIFFERENCES, GraphComparison
from causal_dag.discovery.links import LearntEdge
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import format_span
from causal_dag.reporting.graphs.drawing import LAGGED, PLAIN
from causal_dag.reporting.render.diagram.image import render_image
from causal_dag.reporting.render.diagram.shapes import INK, Box, Diagram, Link, LinkStyle
from causal_dag.reporting.render.report import Figure, Report, Table

IMAGE_FORMATS = ("svg", "png", "pdf")
_STABLE = 0.8
_SETTLED = LinkStyle("direction found", INK, 1.5)
_UNDECIDED = LinkStyle("data cannot tell direction", "#D55E00", 2.2, "dotted", heads=0)
_UNSTABLE = replace(_UNDECIDED, meaning="direction varies by resample", heads=1)
_RARE = LinkStyle(f"in under {_STABLE:.0%} of resamples", "#AAAAAA", 0.8, hollow=True)
_ASSUMPTIONS = (
    "No common cause is hidden. Whatever moves two of the variables is itself in the table. Otherwise an "
    "edge may stand for that cause, and its neighbours may point the wrong way.",
    "Effects are close to straight lines. A link that is U-shaped, or that acts only together with another, "
    "can be missed or put in the wrong place.",
    "Every effect is strong enough to show. A weak one, or two paths that cancel, looks like no edge.",
    "Nothing causes itself within a period. Feedback shows only where it takes a period or more.",
    "What you declared is true. Required and forbidden edges and the time order also settle other edges.",
)


@dataclass(frozen=True, repr=False)
class Picture:
    """A drawing that shows in a notebook."""

    diagram: Diagram

    def save(self, path: PathLike) -> None:
        image = render_image(self.diagram, file_format(path, IMAGE_FORMATS))
        with whole_file(path) as scratch:
            scratch.write_bytes(image)

    def _repr_svg_(self) -> str:
        return render_image(self.diagram, "svg").decode()


@dataclass(frozen=True, repr=False)
class Discovery(Result):
    graph: Graph
    """Marked as a hypothesis, with the edges whose direction is a guess under ``undecided``."""
    edges: tuple[LearntEdge, ...]
    near_misses: tuple[LearntEdge, ...]
    comparison: GraphComparison | None
    method: str
    alpha: float
    n: int
    lags: int
    bootstrap: int
    seed: int
    resampled: str
    left_out: Mapping[str, str]
    notes: tuple[str, ...]

    def report(self) -> Report:
        tables = [self._edge_table()]
        rows = [(str(each), _percent(each.stability)) for each in self.near_misses]
        tables.append(Table("Not in the draft, but in many resamples", ("Edge", "Stability"), rows))
        if self.comparison is not None:
            findings = [
                (each.edge, each.verdict, each.why)
                for each in self.comparison.findings
                if each.verdict != "confirmed"
            ]
            tables.append(Table("Against the declared graph", ("Edge", "Verdict", "Why"), findings))
        figure = Figure("The draft graph", lambda: self.plot()._repr_svg_())
        return Report(self._headline(), tables, self.notes, [figure])

    def full_report(self) -> Report:
        plain = self.report()
        seed = self.seed if self.bootstrap else None
        return replace(plain, figures=(), graph=plain.figures[0], assumptions=_ASSUMPTIONS, seed=seed)

    def plot(self, path: PathLike | None = None) -> Picture:
        """The draft with each edge's stability. The ending of ``path`` picks svg, png or pdf."""
        picture = Picture(self.diagram())
        if path is not None:
            picture.save(path)
        return picture

    def diagram(self) -> Diagram:
        graph = self.graph
        links = []
        used: set[LinkStyle] = set()
        for each in sorted(self.edges, key=lambda each: each.edge):
            style = {"undecided": _UNDECIDED, "unstable": _UNSTABLE}.get(each.direction, _SETTLED)
            if each.is_settled and each.stability is not None and each.stability < _STABLE:
                style = _RARE
            used.update([style], [LAGGED] if each.lag else [])
            lag = format_span("x", each.lag, each.lag)[2:-1]
            label = ", ".join(filter(None, [lag, _percent(each.stability)]))
            style = replace(style, pattern=LAGGED.pattern) if each.lag else style
            links.append(Link(each.source, each.target, style, label, ordering=not each.lag))
        boxes = [Box(node, graph.label(node), PLAIN, PLAIN) for node in graph.nodes]
        legend = [style for style in (_SETTLED, _UNDECIDED, _UNSTABLE, _RARE, LAGGED) if style in used]
        caption = [f"A hypothesis, learnt by {self.method.upper()} from {counted(self.n, 'row')}."]
        caption += ["Each edge shows the share of resamples that have it."] if self.bootstrap else []
        return Diagram(boxes, links, legend=legend, caption=caption)

    def _fields(self) -> dict[str, Any]:
        settings = ("method", "alpha", "n", "lags", "bootstrap", "seed", "resampled", "left_out")
        return {
            "hypothesis": True,
            "nodes": self.graph.nodes,
            "edges": [{"edge": str(each), **vars(each)} for each in self.edges],
            "undecided": [str(each) for each in self.edges if not each.is_settled],
            "near_misses": [{"edge": str(each), "stability": each.stability} for each in self.near_misses],
            "comparison": self.comparison and self.comparison.to_dict(),
            "graph": self.graph.to_dict(),
            **{key: getattr(self, key) for key in settings},
            "notes": self.notes,
        }

    def _headline(self) -> str:
        found = counted(len(self.edges), "edge") if self.edges else "no edges"
        headline = (
            f"A hypothesis: {self.method.upper()} finds {found} among {len(self.graph.nodes)} variables in "
            f"{counted(self.n, 'row')}."
        )
        if self.graph.undecided:
            headline += f" The data cannot tell the direction of {len(self.graph.undecided)}."
        if self.comparison is None:
            return headline
        if self.comparison.agrees:
            return f"{headline} It agrees with the declared graph."
        return f"{headline} Against the declared graph: {listing(_differences(self.comparison))}."

    def _edge_table(self) -> Table:
        rows = [
            (str(each), _direction(each), *map(_percent, (each.stability, each.forward, each.backward)))
            for each in self.edges
        ]
        columns = ("Edge", "Directed by", "Stability", "As ->", "As <-")
        if not self.bootstrap:
            return Table("", columns[:2], [row[:2] for row in rows])
        return Table(f"Edges, and their share of {counted(self.bootstrap, 'resample')}", columns, rows)


def _differences(comparison: GraphComparison) -> Iterator[str]:
    return (f"{len(edges)} {verdict}" for verdict in DIFFERENCES if (edges := comparison.edges(verdict)))


def _direction(edge: LearntEdge) -> str:
    words = {"undecided": "cannot tell", "unstable": "data, but unstable"}
    return "required" if edge.required else words.get(edge.direction, edge.direction)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"
