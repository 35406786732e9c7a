"""A draft graph as people and programs read it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from causal_dag.core.notes import in_words
from causal_dag.core.output import PathLike, file_format, whole_file
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.discovery.columns import left_out_text
from causal_dag.discovery.comparison import DIFFERENCES, VERDICTS, GraphComparison
from causal_dag.discovery.edges import LearntEdge
from causal_dag.discovery.resampling import Resampling
from causal_dag.discovery.result import Discovery
from causal_dag.graph.drawing import IMAGE_FORMATS
from causal_dag.graph.notation import format_span
from causal_dag.reporting.graphs.drawing import LAGGED, PLAIN
from causal_dag.reporting.render.diagram.image import render_image
from causal_dag.reporting.render.diagram.shapes import INK, Box, Diagram, Link, LinkStyle
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.page_layout import diagram_figure
from causal_dag.reporting.render.report import Report, Table

_STABLE = 0.8
_SETTLED = LinkStyle("direction found", INK, 1.5)
_UNDECIDED = LinkStyle("data cannot tell direction", "#D55E00", 2.2, "dotted", heads=0)
_UNSTABLE = replace(_UNDECIDED, meaning="direction varies by resample", heads=1)
_RARE = LinkStyle(f"in under {_STABLE:.0%} of resamples", "#AAAAAA", 0.8, hollow=True)
_ASSUMED_IN_SHORT = (
    "The search assumes straight-line effects and no hidden common cause. An edge may stand for such a "
    "cause, and a missing edge may only be weak."
)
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


def report(found: Discovery) -> Report:
    tables = [_edge_table(found)]
    rows = [(str(each), _percent(each.stability)) for each in found.near_misses]
    tables.append(Table("Not in the draft, but in many resamples", ("Edge", "Stability"), rows))
    if found.comparison is not None:
        findings = [
            (each.edge, each.verdict, each.why)
            for each in found.comparison.findings
            if each.verdict != "confirmed"
        ]
        tables.append(Table("Against the declared graph", ("Edge", "Verdict", "Why"), findings))
    figure = diagram_figure("The draft graph", lambda: diagram(found), len(found.graph.nodes))
    return Report(_headline(found), tables, list(notes(found)), [figure])


def page(found: Discovery) -> Report:
    plain = report(found)
    seed = found.seed if found.bootstrap else None
    remarks = [note for note in plain.notes if note != _ASSUMED_IN_SHORT]
    return replace(
        plain, notes=remarks, figures=(), graph=plain.figures[0], assumptions=_ASSUMPTIONS, seed=seed
    )


def plot(found: Discovery) -> Picture:
    return Picture(diagram(found))


def notes(found: Discovery) -> Iterator[str]:
    yield _ASSUMED_IN_SHORT
    if found.left_out:
        yield left_out_text(found.left_out)
    if found.graph.time is not None:
        past = f"{counted(found.lags, 'earlier period')} and " if found.lags else ""
        yield f"Allowed for {past}the calendar as causes."
        if not found.lags:
            yield "With no lags, series that merely persist can seem linked."
    if found.graph.unit is not None:
        yield "Compared each unit only with itself, so lasting differences between units make no edges."
    if found.is_short_panel:
        yield (
            "With so few periods for each unit, only strong edges can show. "
            f"{flag('lags', 0)} finds weaker ones."
        )
    if found.bootstrap and found.resampling != Resampling():
        yield f"Resampled {resampled(found.resampling)}."
    yield from in_words(found.table_notes)


def resampled(resampling: Resampling) -> str:
    if resampling.by_unit:
        return "whole units"
    return f"blocks of {resampling.periods} periods" if resampling.periods else "rows"


def diagram(found: Discovery) -> Diagram:
    graph = found.graph
    links = []
    used: set[LinkStyle] = set()
    for each in sorted(found.edges, key=lambda each: each.edge):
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
    caption = [f"A hypothesis, learnt by {found.method.upper()} from {counted(found.n, 'row')}."]
    caption += ["Each edge shows the share of resamples that have it."] if found.bootstrap else []
    return Diagram(boxes, links, legend=legend, caption=caption)


def fields(found: Discovery) -> dict[str, Any]:
    settings = ("method", "alpha", "n", "lags", "bootstrap", "seed", "resampled", "left_out")
    return {
        "hypothesis": True,
        "nodes": found.graph.nodes,
        "edges": [{"edge": str(each), **vars(each)} for each in found.edges],
        "undecided": [str(each) for each in found.edges if not each.is_settled],
        "near_misses": [{"edge": str(each), "stability": each.stability} for each in found.near_misses],
        "comparison": found.comparison and _comparison_fields(found.comparison),
        "graph": found.graph.to_dict(),
        **attributes(found, *settings),
        "notes": list(notes(found)),
    }


def _headline(found: Discovery) -> str:
    edges = counted(len(found.edges), "edge") if found.edges else "no edges"
    headline = (
        f"A hypothesis: {found.method.upper()} finds {edges} among {len(found.graph.nodes)} variables in "
        f"{counted(found.n, 'row')}."
    )
    if found.graph.undecided:
        headline += f" The data cannot tell the direction of {len(found.graph.undecided)}."
    if found.comparison is None:
        return headline
    if found.comparison.agrees:
        return f"{headline} It agrees with the declared graph."
    return f"{headline} Against the declared graph: {listing(_differences(found.comparison))}."


def _edge_table(found: Discovery) -> Table:
    rows = [
        (str(each), _direction(each), *map(_percent, (each.stability, each.forward, each.backward)))
        for each in found.edges
    ]
    columns = ("Edge", "Directed by", "Stability", "This way", "Reversed")
    if not found.bootstrap:
        return Table("", columns[:2], [row[:2] for row in rows])
    return Table(f"Edges, and their share of {counted(found.bootstrap, 'resample')}", columns, rows)


def _comparison_fields(comparison: GraphComparison) -> dict[str, Any]:
    keys = ("verdict", "edge", "why", "stability")
    return {
        "agrees": comparison.agrees,
        **{verdict: comparison.edges(verdict) for verdict in VERDICTS},
        "findings": [attributes(each, *keys) for each in comparison.findings],
    }


def _differences(comparison: GraphComparison) -> Iterator[str]:
    return (f"{len(edges)} {verdict}" for verdict in DIFFERENCES if (edges := comparison.edges(verdict)))


def _direction(edge: LearntEdge) -> str:
    words = {"undecided": "cannot tell", "unstable": "data, but unstable"}
    return "required" if edge.required else words.get(edge.direction, edge.direction)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"
