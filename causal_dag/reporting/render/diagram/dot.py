"""Diagrams in Graphviz's DOT language."""

from causal_dag.files.dot.syntax import label_text
from causal_dag.reporting.render.diagram.shapes import INK, LINE_LENGTH, BoxStyle, Link, LinkStyle, wrapped

Attributes = dict[str, str]

_FONT = {"fontname": "Helvetica,Arial,sans-serif", "fontcolor": INK}
DEFAULTS: dict[str, Attributes] = {
    "graph": {"rankdir": "LR", "nodesep": "0.35", "ranksep": "0.55", "pad": "0.2", **_FONT},
    "node": {"fontsize": "12", "height": "0.45", "margin": "0.14,0.07", **_FONT},
    "edge": {"fontsize": "10", "arrowsize": "0.8", **_FONT},
}
# For a phone: tighter, and with all text of one size, so that the picture may shrink further.
DOWNWARD_DEFAULTS: dict[str, Attributes] = {
    "graph": DEFAULTS["graph"] | {"rankdir": "TB", "nodesep": "0.14", "ranksep": "0.4", "pad": "0.08"},
    "node": DEFAULTS["node"] | {"width": "0.5", "margin": "0.08,0.06"},
    "edge": DEFAULTS["edge"] | {"fontsize": DEFAULTS["node"]["fontsize"]},
}
_SHAPES: dict[str, Attributes] = {
    "rounded": {"shape": "box"},
    "square": {"shape": "box"},
    "arrow": {"shape": "house", "orientation": "270", "margin": "0.1,0.02"},
    "double": {"shape": "box", "peripheries": "2"},
    "funnel": {"shape": "invtrapezium", "margin": "0.02,0.02"},
}


def box_attributes(style: BoxStyle, label: str, line_length: int = LINE_LENGTH) -> Attributes:
    flags = {"filled": True, "rounded": style.shape in ("rounded", "double"), "dashed": style.dashed}
    return {
        "label": label_text(wrapped(label, line_length)),
        **_SHAPES[style.shape],
        "style": ",".join(flag for flag, wanted in flags.items() if wanted),
        "fillcolor": style.fill,
        "color": style.outline,
        "penwidth": f"{style.weight:g}",
    }


def line_attributes(style: LinkStyle) -> Attributes:
    head = "onormal" if style.hollow else "normal"
    return {
        "color": f"{style.colour}:{style.colour}" if style.doubled else style.colour,
        "penwidth": f"{style.weight:g}",
        "style": style.pattern,
        "dir": ("none", "forward", "both")[style.heads],
        "arrowhead": head,
        "arrowtail": head,
    }


def link_attributes(link: Link) -> Attributes:
    return line_attributes(link.style) | ({"label": label_text([f" {link.label} "])} if link.label else {})
