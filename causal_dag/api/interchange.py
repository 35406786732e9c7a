"""Graphs to and from other formats and libraries."""

from typing import TYPE_CHECKING, Any

from causal_dag.api.inputs import spare_inputs
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.output import PathLike, file_format, write_text
from causal_dag.errors import GraphError, OptionError, require_choice
from causal_dag.files.graph_writing import format_dagitty, format_dot, format_yaml
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.question import ask

if TYPE_CHECKING:
    import networkx as nx

_WRITERS = {"yaml": format_yaml, "dagitty": format_dagitty, "dot": format_dot}
_ENDINGS = {"yaml": "yaml", "yml": "yaml", "dagitty": "dagitty", "txt": "dagitty", "dot": "dot", "gv": "dot"}


def convert(graph: GraphSource, output: PathLike | None = None, *, to: str | None = None) -> str:
    """The graph as ``yaml``, ``dagitty`` or ``dot`` text, also written to ``output`` if that is given."""
    if to is None:
        to = "yaml" if output is None else _ENDINGS[file_format(output, _ENDINGS)]
    require_choice("format", to, _WRITERS)
    spare_inputs(output, graph)
    text = _WRITERS[to](as_graph(graph))
    if output is not None:
        write_text(output, text)
    return text


def parse_graph(text: str) -> Graph:
    """Read a graph from dagitty, DOT or YAML text."""
    from causal_dag.files.loading import graph_of, parse_text

    if not isinstance(text, str):
        raise OptionError(f"Expected text, but got a {type(text).__name__}.", "For a file, use load_graph.")
    return graph_of(parse_text(text, "text"))


def to_networkx(graph: GraphSource) -> "nx.DiGraph[str]":
    """A DiGraph with roles and details as node attributes, and lags as an edge's ``time_lag``.

    Each ``<->`` becomes a latent node with two children.
    """
    from causal_dag.interop import libraries

    return libraries.to_networkx(as_graph(graph))


def from_networkx(network: Any, **settings: Any) -> Graph:
    """Read a DiGraph. Keywords of ``Graph``, such as ``treatment`` and ``latent``, replace what it states."""
    from causal_dag.files.attributes import SETTINGS
    from causal_dag.interop import libraries

    for key in settings:
        require_choice("option", key, SETTINGS)
    return libraries.from_networkx(network, **settings)


def to_pgmpy(graph: GraphSource) -> Any:
    """A ``pgmpy.base.DAG`` with its exposures, outcomes and latents set."""
    from causal_dag.interop import libraries

    return libraries.to_pgmpy(as_graph(graph))


def from_pgmpy(model: Any, **settings: Any) -> Graph:
    """Read the structure and roles of a pgmpy DAG, ADMG or Bayesian network."""
    return from_networkx(model, **settings)


def to_dowhy(
    graph: GraphSource,
    data: object,
    treatment: Names | None = None,
    outcome: str | None = None,
    **reading: Any,
) -> Any:
    """A DoWhy ``CausalModel``. ``data`` and the ``reading`` keywords are as for ``estimate``."""
    from causal_dag.api.estimation import open_for, split_options
    from causal_dag.api.second_opinions import node_frame
    from causal_dag.interop import libraries

    loaded = as_graph(graph)
    libraries.require_plain(loaded, "DoWhy")
    question = ask(loaded, treatment, outcome)
    if question.horizon:
        raise OptionError("DoWhy does not support lags, and the treatment has them.")
    if loaded.calendar_nodes:
        raise GraphError(
            f"DoWhy cannot build '{min(loaded.calendar_nodes)}' from the calendar.",
            "Give the node a column of the table instead.",
        )
    table = open_for(loaded, data, split_options(loaded, reading)[1])
    frame = node_frame(loaded, question, table, set(loaded.nodes) - loaded.latent)
    return libraries.to_dowhy(loaded, question, frame)
