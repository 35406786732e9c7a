"""A picture of boxes and links, before it has a layout or a file format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from causal_dag.core.words import printable

INK = "#222222"
MOST_BOXES_DOWNWARD = 30  # A larger picture is too wide for a phone whichever way it runs.
LINE_LENGTH = 18
_MOST_LINES = 8


@dataclass(frozen=True)
class BoxStyle:
    meaning: str
    """Its entry in the legend, if it needs one."""
    shape: str = "rounded"
    """``rounded``, ``square``, ``arrow``, ``double`` or ``funnel``."""
    fill: str = "#FFFFFF"
    outline: str = "#555555"
    weight: float = 1.0
    dashed: bool = False


@dataclass(frozen=True)
class LinkStyle:
    meaning: str
    colour: str = "#555555"
    weight: float = 1.0
    pattern: str = "solid"
    """``solid``, ``dashed`` or ``dotted``."""
    doubled: bool = False
    hollow: bool = False
    heads: int = 1


@dataclass(frozen=True)
class Box:
    name: str
    label: str
    style: BoxStyle
    sized_as: BoxStyle
    """The style that decides its size, so that a change of ``style`` moves nothing."""
    key: str = ""
    looks: Mapping[str, BoxStyle] | None = None
    """Styles to paint on top of each other, for a page to choose from. ``key`` and the name mark each."""
    position: tuple[float, float] | None = None
    """Across and down. It counts where every box has its own."""


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    style: LinkStyle
    label: str = ""
    ordering: bool = True
    """Whether it should point from left to right."""
    key: str = ""
    looks: Mapping[str, LinkStyle] | None = None
    """As for a box."""


@dataclass(frozen=True)
class Diagram:
    boxes: Sequence[Box]
    links: Sequence[Link]
    overlays: Sequence[Link] = ()
    """Links that are added after the layout, and so move nothing."""
    legend: Sequence[BoxStyle | LinkStyle] = ()
    caption: Sequence[str] = ()
    downward: bool = False
    """Whether to run from top to bottom instead, as suits a phone."""

    def in_words(self) -> str:
        label = {box.name: box.label for box in self.boxes}
        arrows = (
            f"{label[link.source]} {'to and from' if link.style.heads == 2 else 'to'} {label[link.target]}"
            + (f" ({link.label})" if link.label else "")
            for link in self.links
        )
        return " ".join([f"Arrows run from {'; '.join(arrows) or 'no node'}.", *self.caption])


def wrapped(text: str, length: int = LINE_LENGTH) -> list[str]:
    """Lines broken at spaces, underscores and changes of case, and within a word only if it is very long."""
    text = " ".join(printable(text).split())
    length = max(length, len(text) // _MOST_LINES)
    lines = [""]
    for word in re.split(r"(?<=[ _/])|(?<=[a-z])(?=[A-Z][a-z])", text):
        for start in range(0, len(word), length + 8):
            piece = word[start : start + length + 8]
            if len(lines[-1]) > 3 and len((lines[-1] + piece).rstrip()) > length:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]
