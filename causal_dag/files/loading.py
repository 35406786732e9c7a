"""Open a file as a graph, whatever kind of graph file it is."""

import re

from causal_dag.display.output import PathLike
from causal_dag.errors import located
from causal_dag.files.document import Entry, parse_yaml
from causal_dag.files.graph_file import GRAPH_KEYS, graph_from_entries
from causal_dag.files.text import read_text
from causal_dag.graph.graph import Graph

MODEL_KEYS = ("graph", "parameters", "equations", "study")
# dagitty and DOT both open with a keyword and a brace, which no graph in YAML does.
_BRACED = re.compile(
    r"(?:\s|//.*+|#.*+|/\*(?s:.*?)\*/)*+(?:strict\s+)?(dag|pdag|mag|pag|digraph|graph)\b\s*(?:\"[^\"]*\"|[\w.]+)?\s*\{",
    re.IGNORECASE,
)


def load_graph(path: PathLike) -> Graph:
    """Read a graph from a YAML graph or model file, from dagitty text or from DOT."""
    with located(path):
        text = read_text(path)
        if braced := _BRACED.match(text):
            if braced[1].lower().endswith("graph"):
                from causal_dag.files.dot import parse_dot

                return parse_dot(text)
            from causal_dag.files.dagitty import parse_dagitty

            return parse_dagitty(text)
        entries = top_level(text)
        if entries.keys().isdisjoint(MODEL_KEYS):
            return graph_from_entries(entries, text)
        from causal_dag.files.model_file import model_from_entries

        return model_from_entries(entries, text, path).graph


def top_level(text: str) -> dict[str, Entry]:
    return parse_yaml(text).mapping("A graph file", GRAPH_KEYS + MODEL_KEYS)
