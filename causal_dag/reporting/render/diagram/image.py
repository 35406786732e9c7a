"""Diagrams as SVG, PNG and PDF, through the Graphviz that pygraphviz carries.

A first pass places the boxes and links, knowing nothing of their colours. A second paints them where they
are, and adds the overlays, legend and caption. Two diagrams that differ only in style therefore line up.
"""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import chain, combinations, groupby, pairwise, starmap
from pathlib import Path
from typing import Any, TypeVar

from causal_dag.errors import LimitError
from causal_dag.files.dot.syntax import arrow, digraph, label_text, quoted, statement
from causal_dag.reporting.render.diagram.arcs import Area, arc
from causal_dag.reporting.render.diagram.dot import (
    DEFAULTS,
    DOWNWARD_DEFAULTS,
    Attributes,
    box_attributes,
    line_attributes,
    link_attributes,
)
from causal_dag.reporting.render.diagram.shapes import LINE_LENGTH, Box, BoxStyle, Diagram, Link, wrapped

MAX_BOXES = 1_200
MAX_LINKS = 1_500
# Layout time grows with the number of columns that the links cross, far more than with their count.
MAX_CROSSED_COLUMNS = 10_000
_MAX_LABEL = 1_000
_MOST_PIXELS = 40e6
_LONGEST_SIDE = 30_000
_DPI = 150
_MOST_POSITIONED = 150  # Routing arrows round fixed boxes slows steeply with their number.
# In points.
_ARROW_ROOM = 40
_WIDEST_POSITIONED = 3_000
_ROW = 22
_SAMPLE = 34
_ENTRY = 205
_FOOTER_POINTS = 10.5
_LETTER = 0.59  # Of the font's size.
_LEAST_WIDTH = 410
_LEAST_DOWNWARD_WIDTH = 260
_WIDEST_DOWNWARD = 375  # Shrunk to a phone of 390 pixels, its text is still 11 pixels high.
_BOXES_ABREAST = (4, 3, 2, 1)
_MOST_LINKS_TO_NARROW = 60  # More are too wide side by side, however few the boxes in a row.
_DOWNWARD_LINE_LENGTH = 11

_Oriented = tuple[tuple[str, str], Attributes]
_Part = TypeVar("_Part", Box, Link)


def require_drawable(boxes: int, links: int) -> None:
    if boxes > MAX_BOXES or links > MAX_LINKS:
        raise _too_large(
            f"has {boxes:,} nodes and {links:,} arrows; the limits are {MAX_BOXES:,} and {MAX_LINKS:,}"
        )


def render_image(diagram: Diagram, kind: str) -> bytes:
    """``kind`` is ``svg``, ``png`` or ``pdf``."""
    from pygraphviz import AGraph

    links = _left_to_right(diagram)
    _require_quick_layout(diagram, links)
    ids = {box.name: _node_id(box.name, position) for position, box in enumerate(diagram.boxes)}
    with _quiet_libraries():
        placed = _layout(diagram, links, ids)
    width, height = _size(placed)
    canvas = Area(complex(width, height) / 2, width, height)
    width = max(width, _LEAST_DOWNWARD_WIDTH if diagram.downward else _LEAST_WIDTH)
    footer = list(_footer(diagram, width))
    settings = {"notranslate": "true", "splines": "line", "bgcolor": "white", "outputorder": "edgesfirst"}
    if kind == "png":
        inches = (width / 72 + 1, (height + _ROW * len(footer)) / 72 + 1)
        dpi = min(_DPI, math.sqrt(_MOST_PIXELS / math.prod(inches)), _LONGEST_SIDE / max(inches))
        settings["dpi"] = f"{dpi:.0f}"
    painting = _painting(diagram, links, ids, placed, canvas)
    painted = AGraph(string=digraph([statement("graph", settings), *painting, *footer]))
    with _quiet_libraries():
        image: bytes = painted.draw(format=kind, prog="nop2")
    # Comments repeat each name, and a name with two hyphens would make them invalid XML.
    return re.sub(rb"(?s)<!--.*?-->\n?", b"", image) if kind == "svg" else image


def _layout(diagram: Diagram, links: list[_Oriented], ids: dict[str, str]) -> Any:
    """Where a downward picture is too wide for a phone, its rows are split until it fits, if it ever does."""
    from pygraphviz import AGraph

    def laid_out(statements: Iterable[str], program: str = "dot") -> Any:
        graph = AGraph(string=digraph(statements))
        graph.layout(program)
        return graph

    free = laid_out(_placing(diagram, links, ids))
    nodes = {name: free.get_node(node_id) for name, node_id in ids.items()}
    tried = [free]
    if _has_positions(diagram):
        pinning = _pinning(_centres(diagram, list(nodes.values())), links, ids)
        tried.insert(0, laid_out([*_placing(diagram, links, ids), *pinning], "nop"))
    if not diagram.downward:
        return tried[0]
    places = {name: complex(*map(float, node.attr["pos"].split(","))) for name, node in nodes.items()}
    split = map(laid_out, _narrower(diagram, links, ids, places))
    narrowest = free
    for each in chain(tried, split):
        if _painted_width(each) <= _WIDEST_DOWNWARD:
            return each
        narrowest = min(narrowest, each, key=_painted_width)
    return narrowest


def _narrower(
    diagram: Diagram, links: list[_Oriented], ids: dict[str, str], places: dict[str, complex]
) -> Iterator[list[str]]:
    """Ever narrower and taller ways to place a downward picture, whose boxes are now at ``places``."""
    if len(links) > _MOST_LINKS_TO_NARROW:
        return
    for most in _BOXES_ABREAST:
        rows = _rows(places, most)
        statements = list(_placing(diagram, links, ids, rows))
        yield statements
    statements = [*statements, statement("graph", {"nodesep": "0.06"})]
    yield statements
    # One box to a row can make a staircase. Heavy links, which are never painted, pull it into a column.
    column = pairwise(sorted(rows, key=rows.__getitem__))
    yield [
        *statements,
        *(statement(arrow(ids[upper], ids[lower]), {"weight": "100"}) for upper, lower in column),
    ]


def _size(placed: Any) -> tuple[float, float]:
    _, _, width, height = map(float, (placed.graph_attr["bb"] or "0,0,0,0").split(","))
    return width, height


def _painted_width(placed: Any) -> float:
    """The second pass makes room for each curve's control points, which can lie outside the layout."""
    points = (point for edge in placed.edges() for point in (edge.attr["pos"] or "").split())
    across = [0, _size(placed)[0], *(float(point.split(",")[-2]) for point in points)]
    return max(across) - min(across)


def _rows(places: dict[str, complex], most: int) -> dict[str, int]:
    """Each box's row, once every row of a downward layout is split into rows of at most so many."""
    in_order = sorted(places, key=lambda name: (-places[name].imag, places[name].real))
    rows: list[list[str]] = []
    for _, group in groupby(in_order, key=lambda name: places[name].imag):
        names = list(group)
        rows += [names[start : start + most] for start in range(0, len(names), most)]
    return {name: row for row, names in enumerate(rows) for name in names}


def _defaults(diagram: Diagram) -> Iterator[str]:
    return starmap(statement, (DOWNWARD_DEFAULTS if diagram.downward else DEFAULTS).items())


def _line_length(diagram: Diagram) -> int:
    return _DOWNWARD_LINE_LENGTH if diagram.downward else LINE_LENGTH


def _node_id(name: str, position: int) -> str:
    """Graphviz gives its own meaning to some characters of a name, but the label shows them."""
    is_plain = name.isprintable() and not re.search(r"[\\&%]", name)
    return name if is_plain else f"node%{position}"


def _placing(
    diagram: Diagram, links: list[_Oriented], ids: dict[str, str], rows: dict[str, int] | None = None
) -> Iterator[str]:
    yield from _defaults(diagram)
    yield statement("graph", {"nslimit": "4"})
    for box in diagram.boxes:
        yield statement(quoted(ids[box.name]), box_attributes(box.sized_as, box.label, _line_length(diagram)))
    sharing = Counter(ends for ends, _ in links)
    for position, ((left, right), attributes) in enumerate(links):
        # A blank label keeps a link apart from another between the same two boxes.
        needed = {"label": " "} if sharing[left, right] > 1 else {}
        needed |= {key: attributes[key] for key in ("dir", "label") if key in attributes}
        if rows:
            needed["minlen"] = str(rows[right] - rows[left])
        yield statement(arrow(ids[left], ids[right]), needed | {"key": str(position)})


def _has_positions(diagram: Diagram) -> bool:
    positions = {box.position for box in diagram.boxes} - {None}
    return 1 < len(positions) == len(diagram.boxes) <= _MOST_POSITIONED


def _centres(diagram: Diagram, sized: list[Any]) -> dict[str, complex]:
    """The stated positions, enlarged until every two boxes have room for an arrow between them."""
    areas = []
    for box, node in zip(diagram.boxes, sized, strict=True):
        across, down = box.position or (0, 0)
        areas.append(
            Area(complex(across, -down), 72 * float(node.attr["width"]), 72 * float(node.attr["height"]))
        )

    def scale_to_part(first: Area, second: Area) -> float:
        gap = first.centre - second.centre
        across = abs(gap.real) / ((first.width + second.width) / 2 + _ARROW_ROOM)
        down = abs(gap.imag) / ((first.height + second.height) / 2 + _ARROW_ROOM)
        return 1 / max(across, down)

    extent = max(abs(first.centre - second.centre) for first, second in combinations(areas, 2))
    scale = max(starmap(scale_to_part, combinations(areas, 2)))
    scale = min(max(scale, _LEAST_DOWNWARD_WIDTH / extent), _WIDEST_POSITIONED / extent)
    origin = areas[0].centre
    return {box.name: scale * (area.centre - origin) for box, area in zip(diagram.boxes, areas, strict=True)}


def _pinning(centres: dict[str, complex], links: list[_Oriented], ids: dict[str, str]) -> Iterator[str]:
    # Graphviz can bend links round the boxes, or fan out those between the same two boxes, but not both.
    shares_ends = len({ends for ends, _ in links}) < len(links)
    yield statement("graph", {"splines": "line" if shares_ends else "true"})
    for name, centre in centres.items():
        yield statement(quoted(ids[name]), {"pos": f"{centre.real:.1f},{centre.imag:.1f}"})


def _painting(
    diagram: Diagram, links: list[_Oriented], ids: dict[str, str], placed: Any, canvas: Area
) -> Iterator[str]:
    def layout_of(item: Any, *keys: str) -> Attributes:
        return {key: item.attr[key] for key in keys if item.attr[key]}

    yield from _defaults(diagram)
    areas = {}
    for box in diagram.boxes:
        place = layout_of(placed.get_node(ids[box.name]), "pos", "width", "height")
        centre = complex(*map(float, place["pos"].split(",")))
        areas[box.name] = Area(centre, 72 * float(place["width"]), 72 * float(place["height"]))
        for copy, (shown, mark) in enumerate(_looks(box)):
            name = f"look%{copy}%{ids[box.name]}" if copy else ids[box.name]
            yield statement(
                quoted(name),
                box_attributes(shown.style, box.label, _line_length(diagram)) | mark | {"pos": place["pos"]},
            )
    for position, (link, ((left, right), attributes)) in enumerate(zip(diagram.links, links, strict=True)):
        ends = ids[left], ids[right]
        place = layout_of(placed.get_edge(*ends, str(position)), "pos", "lp")
        if attributes["dir"] == "back":  # Turn it round again, since an SVG's tooltip names the direction.
            tip, *points = place["pos"].split()
            ends = ends[::-1]
            place = place | {"dir": "forward", "pos": " ".join([f"e{tip[1:]}", *points[::-1]])}
        for look, mark in _looks(link):
            yield statement(arrow(*ends), link_attributes(look) | mark | place)
    for link in diagram.overlays:
        curve = arc(areas[link.source], areas[link.target], areas.values(), canvas)
        place = {"pos": " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in curve)}
        for look, mark in _looks(link):
            yield statement(arrow(ids[link.source], ids[link.target]), link_attributes(look) | mark | place)


def _looks(part: _Part) -> list[tuple[_Part, Attributes]]:
    """The part in each of its styles, with the SVG class that tells them apart."""
    if part.looks is None:
        return [(part, {})]
    return [
        (replace(part, style=style), {"class": f"{part.key} {name}"}) for name, style in part.looks.items()
    ]


def _footer(diagram: Diagram, width: float) -> Iterator[str]:
    """The legend and the caption, placed by hand under the layout."""
    points = float(DOWNWARD_DEFAULTS["node"]["fontsize"]) if diagram.downward else _FOOTER_POINTS

    def box(name: str, left: float, row: float, span: float, attributes: Attributes) -> str:
        size = {"width": f"{span / 72:.4f}", "height": "0.19", "fixedsize": "shape", "margin": "0"}
        place = {"pos": f"{left + span / 2:.1f},{-_ROW * row:.1f}", "class": "legend"}
        return statement(quoted(f"legend%{name}"), attributes | size | place)

    def text(name: str, left: float, row: float, span: float, words: str) -> str:
        label = {"shape": "none", "label": label_text([words]) + "\\l", "fontsize": f"{points:g}"}
        return box(name, left, row, span, label | {"fixedsize": "false"})

    columns = int(width // _ENTRY)
    row = 0.6
    # Graphviz crashes on a label with no letters.
    legend = [style for style in diagram.legend if style.meaning.strip()]
    for position, style in enumerate(legend):
        left = position % columns * _ENTRY
        row = 1.4 + position // columns
        if isinstance(style, BoxStyle):
            yield box(f"{position}", left + 4, row, _SAMPLE - 8, box_attributes(style, ""))
        else:
            for end, offset in (("from", 0), ("to", _SAMPLE)):
                yield box(f"{position}{end}", left + offset, row, 1, {"shape": "point", "style": "invis"})
            yield statement(arrow(f"legend%{position}from", f"legend%{position}to"), line_attributes(style))
        yield text(f"{position}text", left + _SAMPLE + 8, row, _ENTRY - _SAMPLE - 10, style.meaning)
    lines = [
        line for sentence in diagram.caption for line in wrapped(sentence, int(width / _LETTER / points))
    ]
    for position, line in enumerate(filter(None, lines)):
        yield text(f"caption{position}", 0, row + 1.2 + 0.75 * position, width, line)


def _require_quick_layout(diagram: Diagram, links: list[_Oriented]) -> None:
    require_drawable(len(diagram.boxes), len(diagram.links))
    if any(len(box.label) > _MAX_LABEL for box in diagram.boxes):
        raise LimitError(
            f"A label is past the limit of {_MAX_LABEL:,} letters.", "Give the node a shorter label."
        )
    column = _columns(diagram, (ends for ends, _ in links))
    crossed = sum(abs(column[link.target] - column[link.source]) for link in diagram.links)
    if crossed > MAX_CROSSED_COLUMNS:
        raise _too_large(
            f"has arrows that cross {crossed:,} columns in all; the limit is {MAX_CROSSED_COLUMNS:,}"
        )


def _left_to_right(diagram: Diagram) -> list[_Oriented]:
    """Each link from its left end to its right, with the head at the tail where that turns it round.

    Graphviz can be told to leave a link out of the ordering, but then crashes on some graphs.
    """
    column = _columns(diagram, ((link.source, link.target) for link in diagram.links if link.ordering))
    links = []
    for link in diagram.links:
        left, right = sorted([link.source, link.target], key=lambda name: (column[name], name))
        turned = {"dir": "back"} if left != link.source and link.style.heads == 1 else {}
        links.append(((left, right), link_attributes(link) | turned))
    return links


def _columns(diagram: Diagram, pairs: Iterable[tuple[str, str]]) -> dict[str, int]:
    before: dict[str, list[str]] = {box.name: [] for box in diagram.boxes}
    for left, right in pairs:
        if left != right:
            before[right].append(left)
    column: dict[str, int] = {}
    for name in TopologicalSorter(before).static_order():
        column[name] = max((column[other] + 1 for other in before[name]), default=0)
    return column


@contextmanager
def _quiet_libraries() -> Iterator[None]:
    """The wheel's Fontconfig writes complaints about any newer system's font settings to standard error."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _too_large(why: str) -> LimitError:
    return LimitError(
        f"This graph is too large to lay out: it {why}.", "Draw a part of it, or write it as .dot."
    )
