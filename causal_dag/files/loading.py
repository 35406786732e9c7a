"""Open a file as a graph or a model, whichever it holds."""

from typing import TYPE_CHECKING

from causal_dag.core.output import PathLike
from causal_dag.errors import OptionError, located
from causal_dag.files.formats import is_graph_text, parse_document
from causal_dag.files.text import read_text
from causal_dag.graph.graph import Graph

if TYPE_CHECKING:
    from causal_dag.simulation.model import Model


def load_graph(path: PathLike) -> Graph:
    """Read a graph from a file.

    Parameters
    ----------
    path : str or path
        A YAML graph or model file, dagitty text or DOT. The content decides, whatever the name.

    Returns
    -------
    Graph

    Examples
    --------
    >>> import causal_dag as cd
    >>> cd.load_graph("graphs/paid_search.yaml").outcome
    'sales'
    """
    return graph_of(load_graph_or_model(path))


def graph_of(loaded: "Graph | Model") -> Graph:
    return loaded if isinstance(loaded, Graph) else loaded.graph


def load_graph_or_model(path: PathLike) -> "Graph | Model":
    if isinstance(path, str) and is_graph_text(path):
        raise OptionError("Expected the path of a file, but got text.", "In Python, use parse_graph(text).")
    with located(path):
        return parse_text(read_text(path), path)


def parse_text(text: str, path: PathLike) -> "Graph | Model":
    """``path`` is where a graph or a model looks for the other files that it names."""
    document = parse_document(text, path)
    if isinstance(document, Graph):
        return document
    from causal_dag.files.yaml.model import model_from_entries

    return model_from_entries(document, text, path)
