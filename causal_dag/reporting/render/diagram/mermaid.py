"""Diagrams as Mermaid flowcharts, which GitHub and many wikis show."""

import re
from collections.abc import Iterable

from causal_dag.reporting.render.diagram.shapes import INK, Diagram, wrapped

_BRACKETS = {
    "rounded": ("(", ")"),
    "square": ("[", "]"),
    "arrow": (">", "]"),
    "double": ("[[", "]]"),
    "funnel": ("[\\", "/]"),
}
_ARROWS = ("-.-", "-->", "<-->")  # By the number of heads.
_DASHES = {"solid": "", "dashed": ",stroke-dasharray:6 4", "dotted": ",stroke-dasharray:2 5"}


def format_mermaid(diagram: Diagram) -> str:
    # Numbered ids, since a name such as 'end' is a keyword.
    ids = {box.name: f"n{position}" for position, box in enumerate(diagram.boxes)}
    lines = []
    styles = []
    for box in diagram.boxes:
        style = box.style
        opening, closing = _BRACKETS[style.shape]
        lines.append(f"{ids[box.name]}{opening}{_text(wrapped(box.label))}{closing}")
        outline = _stroke(style.outline, style.weight, "dashed" if style.dashed else "solid")
        styles.append(f"style {ids[box.name]} fill:{style.fill},color:{INK},{outline}")
    for position, link in enumerate([*diagram.links, *diagram.overlays]):
        # Mermaid has no double line, so a word stands in for it.
        words = [text for text in (link.label, link.style.doubled and link.style.meaning) if text]
        label = f"|{_text(words)}|" if words else ""
        lines.append(f"{ids[link.source]} {_ARROWS[link.style.heads]}{label} {ids[link.target]}")
        stroke = _stroke(link.style.colour, link.style.weight, link.style.pattern)
        styles.append(f"linkStyle {position} {stroke}")
    return "\n  ".join(["flowchart LR", *lines, *styles]) + "\n"


def _stroke(colour: str, weight: float, pattern: str) -> str:
    return f"stroke:{colour},stroke-width:{weight:g}px{_DASHES[pattern]}"


def _text(lines: Iterable[str]) -> str:
    """Anything that Mermaid, Markdown or HTML might act on is written as its character code."""
    special = re.compile(r"[!-+/:-@\[-^`{-~]|(?<![^\W_])_|_(?![^\W_])|^-|(?<=\d)\.(?= )")
    return '"' + "<br>".join(special.sub(lambda match: f"#{ord(match[0])};", line) for line in lines) + '"'
