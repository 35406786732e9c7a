"""An explorer as markup in its first state, with a lookup for each thing on it that can change.

A lookup is a decision tree, ``[switch, if off, if on]``, that asks only about the switches that matter to
it. Thousands of states then take little room. A leaf is a short text, or a long one's place in a list.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from markupsafe import Markup

from causal_dag.core.words import number
from causal_dag.errors import LimitError
from causal_dag.reporting.render.diagram.shapes import MOST_BOXES_DOWNWARD, Diagram
from causal_dag.reporting.render.explorer import ByState, Explorer, Gauge
from causal_dag.reporting.render.html.parts import legible_width, page_text, with_arrows

Tree = str | int | tuple[int, "Tree", "Tree"]
_LONGEST_LEAF = 9
_SCALE_MARGIN = 4  # In per cent, at each end of a gauge.


@dataclass(frozen=True)
class Slot:
    """A lookup's number, and what it gives when the page opens."""

    index: int
    first: str


class Lookups:
    def __init__(self, start: int) -> None:
        self.start = start
        self._trees: dict[Tree, int] = {}
        self._texts: dict[str, int] = {}

    def add(self, texts: ByState) -> Slot:
        leaves = {text: self._leaf(text) for text in dict.fromkeys(texts)}
        level: list[Tree] = [leaves[text] for text in texts]
        for switch in range(len(texts).bit_length() - 1):
            pairs = zip(level[::2], level[1::2], strict=True)
            level = [off if off == on else (switch, off, on) for off, on in pairs]
        return Slot(self._trees.setdefault(level[0], len(self._trees)), with_arrows(texts[self.start]))

    @property
    def data(self) -> dict[str, object]:
        return {"start": self.start, "trees": list(self._trees), "texts": list(self._texts)}

    def _leaf(self, text: str) -> str | int:
        text = page_text(with_arrows(text))
        return text if len(text) <= _LONGEST_LEAF else self._texts.setdefault(text, len(self._texts))


@dataclass(frozen=True)
class GaugeView:
    labels: tuple[str, str, str]
    value: Slot
    gap: Slot
    place: Slot
    target: str
    target_place: str
    ends: tuple[str, str]


@dataclass(frozen=True)
class ExplorerView:
    explorer: Explorer
    lookups: Lookups
    drawings: Sequence[Markup]
    """For a wide screen and, where the picture is small enough, for a narrow one."""
    gauge: GaugeView | None


def explorer_view(explorer: Explorer) -> ExplorerView:
    lookups = Lookups(next(iter(explorer.presets.values())))
    slots = {key: lookups.add(looks) for key, looks in explorer.looks.items()}
    diagrams = [explorer.diagram] if explorer.diagram else []
    if explorer.diagram and len(explorer.diagram.boxes) <= MOST_BOXES_DOWNWARD:
        diagrams.append(replace(explorer.diagram, downward=True))
    try:
        drawings = [_drawing(explorer, diagram, slots, lookups.start) for diagram in diagrams]
    except LimitError:  # The switches and the lists still work.
        drawings = []
    gauge = _gauge(explorer.gauge, lookups) if explorer.gauge else None
    return ExplorerView(explorer, lookups, drawings, gauge)


def _drawing(explorer: Explorer, diagram: Diagram, slots: dict[str, Slot], start: int) -> Markup:
    """Inline SVG, in which each look knows its lookup, and each box is one element."""
    from causal_dag.reporting.render.diagram.image import render_image

    svg = render_image(diagram, "svg").decode()
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.partition("}")[2]
        element.attrib.pop("id", None)
    canvas = root[0]
    groups = {box.key: _box_group(explorer, box.name, start) for box in diagram.boxes}
    for part in canvas.findall("g"):
        for title in part.findall("title"):
            part.remove(title)
        _, key, look, *_ = [*part.get("class", "").split(), "", ""]
        if key in slots:
            part.attrib = {"data-slot": str(slots[key].index), "data-look": look}
            if look != slots[key].first:
                part.set("display", "none")
        if key in groups:
            canvas.remove(part)
            groups[key].append(part)
        else:
            part.set("aria-hidden", "true")
    canvas.extend(groups.values())
    root.attrib |= {
        "role": "group",
        "aria-label": page_text(diagram.in_words()),
        "style": f"--legible: {legible_width(svg)}px",
    }
    return Markup(ElementTree.tostring(root, "unicode"))


def _box_group(explorer: Explorer, box: str, start: int) -> ElementTree.Element:
    group = ElementTree.Element("g", {"class": "box"})
    hint = explorer.fixed_boxes.get(box, "")
    for position, switch in enumerate(explorer.switches):
        if switch.box == box:
            hint = f"{switch.label}: {switch.hint}"
            checked = "true" if start >> position & 1 else "false"
            group.attrib |= {"data-switch": str(position), "role": "checkbox", "aria-checked": checked}
    ElementTree.SubElement(group, "title").text = page_text(hint)
    return group


def _gauge(gauge: Gauge, lookups: Lookups) -> GaugeView:
    known = [gauge.target, *filter(math.isfinite, gauge.values)]
    low = min(0, *known)
    high = max(0, *known)
    size = abs(gauge.target) or high - low or 1
    decimals = max(2 - math.floor(math.log10(size)), 0)

    def amount(value: float, sign: str = "") -> str:
        return f"{value:{sign}z,.{decimals}f}" if math.isfinite(value) and decimals < 9 else number(value)

    def gap(value: float, margin: float | None) -> str:
        off = value - gauge.target
        if not math.isfinite(off) or (margin is None and not off):
            return number(off)
        # A gap too small for these decimals must not read as none at all.
        if margin is None:
            return amount(off, "+") if round(off, decimals) else f"{off:+.1g}"
        return f"{amount(off, '+')} ± {amount(max(margin, 10.0**-decimals))}"

    def place(value: float) -> str:
        share = (value - low) / (high - low) if high > low else 0.5
        return f"{_SCALE_MARGIN + share * (100 - 2 * _SCALE_MARGIN):.0f}" if math.isfinite(value) else ""

    margins: Sequence[float | None] = gauge.margins or [None] * len(gauge.values)
    return GaugeView(
        labels=gauge.labels,
        value=lookups.add(list(map(amount, gauge.values))),
        gap=lookups.add(list(map(gap, gauge.values, margins))),
        place=lookups.add(list(map(place, gauge.values))),
        target=amount(gauge.target),
        target_place=place(gauge.target),
        ends=(amount(low), amount(high)),
    )
