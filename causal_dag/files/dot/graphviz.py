"""Graphviz's DOT. Attributes of look alone are passed over; those of sense are read or refused."""

import html
import re

from causal_dag.errors import FileError, closest
from causal_dag.files.dot.attributes import DAGITTY_ROLES, LAG_KEYS, ROLES, build_graph, note, pgmpy_roles
from causal_dag.files.dot.escaping import unescape
from causal_dag.files.dot.parser import Arrow, Attributes, Value, parse_statements
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import name_list

NO_LABEL = "\\N"
ANNOTATION = "annotation"
"""Marks an edge that ``draw`` adds to explain the graph, and that is no part of it."""
_SYMBOLS = {"forward": "->", "back": "<-", "both": "<->"}
_LAG_LABEL = re.compile(r"\s*(?:\[?t\s*[-−]\s*\d.*|lag\W*\d+|\([\d\s,]+\))\s*", re.IGNORECASE)
_LABELS = ("label", "xlabel", "headlabel", "taillabel")
_LIKE_LAG = re.compile(r"(?:time_?|max_?)?(?:lag|delay)s?", re.IGNORECASE)
_OTHER_ROLE_WORDS = {"hidden": "latent", "unmeasured": "latent", "latents": "latent", "measured": "observed"}
_KEYS_OF_A_ROLE = ("role", "status", "type", "kind", "class", "node_type")
_HIDDEN = re.compile(r"\b(?:latent|unobserved|unmeasured|hidden)\b", re.IGNORECASE)


def parse_dot(text: str) -> Graph:
    found = parse_statements(text, "digraph")
    for node, attributes in found.nodes.items():
        _read_label(node, attributes)
        _read_roles(attributes)
    spell = unescape(found, otherwise=str)
    for key, given in {key: given for each in found.nodes.values() for key, given in each.items()}.items():
        if key not in ROLES and (role := closest(key, ROLES, cutoff=0.8)):
            raise FileError(
                f"The attribute '{key}' is not supported.", f"Did you mean '{role}'?", line=given.line
            )
    found.arrows = [directed(arrow) for arrow in found.arrows if not _stated(arrow, ANNOTATION)]
    graph = build_graph(found, spell)
    if seeming := sorted(spell(node) for node, stated in found.nodes.items() if _seems_hidden(stated)):
        note(f'Taken as measured: {name_list(seeming)}. To make a node latent, give it observed="no".')
    return graph


def shown_label(label: str, node: str) -> str | None:
    """A label attribute as one line of plain text. None where it adds nothing to the name."""
    if label == NO_LABEL:
        return None
    escapes = {"N": node, "n": " ", "l": " ", "r": " "}
    text = re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), label)
    return " ".join(re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), text).split()) or None


def directed(arrow: Arrow) -> Arrow:
    """The edge as Graphviz would draw it."""
    if not arrow.attributes:
        return arrow

    def refusal(key: str, repair: str) -> FileError:
        value, line = arrow.attributes[key]
        edge = f"{arrow.left} {arrow.symbol} {arrow.right}"
        return FileError(f"'{key}={value}' on the edge '{edge}' is not supported.", repair, line=line)

    direction = _stated(arrow, "dir") or "forward"
    how = "Use dir=forward, dir=back, or dir=both for a hidden common cause."
    if direction not in _SYMBOLS or (arrow.symbol != "->" and direction != "forward"):
        raise refusal("dir", how)
    head = _stated(arrow, "arrowhead")
    tail = _stated(arrow, "arrowtail")
    if tail not in ("", "none") and not _stated(arrow, "dir"):
        # Graphviz draws no such tail, but Tetrad writes its <-> and o-> in this way.
        raise refusal("arrowtail", how)
    if direction == "both" and [head, tail].count("none") == 1:
        # causal-learn and Tetrad write every edge with two ends.
        direction = "forward" if tail == "none" else "back"
    for key, unused in (("arrowhead", "back"), ("arrowtail", "forward")):
        # With no head an edge is undirected, and a circle stands for an unknown direction.
        if direction != unused and _stated(arrow, key) in ("none", "odot"):
            raise refusal(key, how)
    if "invis" in _stated(arrow, "style"):
        raise refusal("style", "Remove the edge if it only serves the layout, or else make it visible.")
    for key in () if any(_stated(arrow, key) for key in LAG_KEYS) else map(str, arrow.attributes):
        if _LIKE_LAG.fullmatch(key) and key not in LAG_KEYS:
            raise refusal(key, 'Write lag=1, or lag="0..8" for a carry-over.')
        if key in _LABELS and _LAG_LABEL.fullmatch(_stated(arrow, key)):
            raise refusal(key, "It looks like a lag. State that with lag=1, or add lag=0 if it is none.")
    return arrow._replace(symbol=_SYMBOLS[direction]) if arrow.symbol == "->" else arrow


def _read_roles(attributes: Attributes) -> None:
    """Put the marks of other tools in our words: ``[u]``, ``roles="{'latents'}"`` or ``type=latent``."""
    for key, (value, line) in list(attributes.items()):
        word = str(value).casefold()
        plain = _OTHER_ROLE_WORDS.get(key.casefold(), key.casefold())
        marks: dict[str, object] = {}
        if key == "roles":
            marks |= pgmpy_roles(set(re.findall(r"\w+", word)) - {"set", "frozenset"})
        elif value is True and key in DAGITTY_ROLES:
            marks[DAGITTY_ROLES[key]] = True
        elif plain in ROLES:
            marks[plain] = value
        elif plain in _KEYS_OF_A_ROLE and ROLES.get(role := _OTHER_ROLE_WORDS.get(word, word)) == "latent":
            marks[role] = True
        else:
            continue
        del attributes[key]
        attributes.update({role: Value(mark, line) for role, mark in marks.items()})


def _seems_hidden(attributes: Attributes) -> bool:
    """Whether a node with no role is marked as people mark hidden ones."""
    said = " ".join(f"{key} {given.value}" for key, given in attributes.items())
    dashed = "style" in attributes and re.search("dashed|dotted", str(attributes["style"].value))
    return ROLES.keys().isdisjoint(attributes) and bool(dashed or _HIDDEN.search(said))


def _stated(arrow: Arrow, key: str) -> str:
    return str(arrow.attributes[key].value) if key in arrow.attributes else ""


def _read_label(node: str, attributes: Attributes) -> None:
    """``exact_label`` holds what wrapping and escapes would alter in ``label``."""
    shown = attributes.pop("label", None)
    exact = attributes.pop("exact_label", None)
    if exact is not None:
        if exact.value != NO_LABEL:
            attributes["label"] = exact
    elif shown is not None and (label := shown_label(str(shown.value), node)):
        attributes["label"] = shown._replace(value=label)
