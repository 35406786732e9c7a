"""Tell YAML, dagitty text and DOT apart, and parse each."""

import re

from causal_dag.core.output import PathLike
from causal_dag.errors import CausalDagError, FileError
from causal_dag.files.yaml.document import Entry, parse_yaml
from causal_dag.files.yaml.graph import graph_from_entries
from causal_dag.files.yaml.keys import GRAPH_KEYS, MODEL_KEYS
from causal_dag.graph.graph import Graph

_KEYS = (*GRAPH_KEYS, *MODEL_KEYS)
_GAP = r"(?:\s|//.*+|#.*+|/\*(?s:.*?)\*/)*+"
# dagitty and DOT both open with a keyword and a brace, which no graph in YAML does.
_BRACED = re.compile(
    rf"{_GAP}(?:strict\s+)?(dag|pdag|mag|pag|digraph|graph)\b{_GAP}(?:\"[^\"]*\"|[\w.]+)?{_GAP}\{{",
    re.IGNORECASE,
)
# One call of R's dagitty() and nothing else, as its web page exports it.
_R_CALL = re.compile(
    rf"(?P<before>{_GAP}(?:library\(\s*dagitty\s*\);?{_GAP})?(?:[\w.]++\s*(?:<-|=)\s*)?(?:dagitty::)?dagitty\s*\(\s*)"
    rf"(?P<quote>['\"])(?P<body>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)\s*\);?{_GAP}"
)
# What else people take for a graph file, tried only on text that is no YAML of ours.
_FOREIGN = (
    (r"(?s:.*?)\b(?:dagitty|dagify)\s*\(", "R code", "Keep only what print(g) shows: dag { ... }."),
    (r"graph\s*\[", "GML", "In Python, use from_networkx(networkx.read_gml(path))."),
    (r"<\?xml|<graphml", "GraphML", "In Python, use from_networkx(networkx.read_graphml(path))."),
    (r"(?:flowchart|graph) +[A-Z]{2}\b", "Mermaid", "List the edges in YAML, or write them as DOT."),
    (r"\S+ +\w+ +@-?[\d.]+,", "dagitty's old model code", "Paste it into dagitty, and copy the new code."),
    (r"[^:{\n]*?(?:->|<-)[^:{]*\Z", "A bare list of edges", "Put them under 'edges:', each after '- '."),
)


def is_graph_text(text: str) -> bool:
    """Whether what was given as a path is plainly the content of a file."""
    return bool(_BRACED.match(text)) or "\n" in text


def parse_document(text: str, path: PathLike = "") -> Graph | dict[str, Entry]:
    """The graph or, where the text is a model, its top-level keys."""
    if call := _R_CALL.fullmatch(text):
        text = "\n" * call["before"].count("\n") + re.sub(r"""\\(['"\\])""", r"\1", call["body"])
        text = text if _BRACED.match(text) else f"dag {{{text}\n}}"
    if braced := _BRACED.match(text):
        if braced[1].lower().endswith("graph"):
            from causal_dag.files.dot.graphviz import parse_dot

            return parse_dot(text)
        from causal_dag.files.dot.dagitty import parse_dagitty

        return parse_dagitty(text)
    try:
        entries = top_level(text)
    except CausalDagError as error:
        _refuse_foreign(text, error.line)
        raise
    if entries.keys().isdisjoint(MODEL_KEYS):
        return graph_from_entries(entries, text, path)
    return entries


def top_level(text: str) -> dict[str, Entry]:
    return parse_yaml(text).mapping("A graph file", _KEYS)


def _refuse_foreign(text: str, line: int | None) -> None:
    if re.search(rf"^\s*(?:{'|'.join(_KEYS)})\s*:", opening := text[:2000], re.MULTILINE):
        return
    for pattern, kind, repair in _FOREIGN:
        if re.match(_GAP + f"(?:{pattern})", opening):
            raise FileError(f"{kind} is not supported as a graph file.", repair, line=line) from None
