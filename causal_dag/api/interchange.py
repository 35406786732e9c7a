"""Graphs to and from other formats and libraries."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from causal_dag.api.inputs import spare_inputs
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.options.declaration import Options, option, refuse_unknown
from causal_dag.core.options.keywords import public
from causal_dag.core.options.kinds import Choice, File
from causal_dag.core.output import PathLike, file_format, write_text
from causal_dag.errors import GraphError, OptionError
from causal_dag.files.dot.writing import format_dagitty, format_dot
from causal_dag.files.yaml.writing import format_yaml
from causal_dag.graph.graph import Graph
from causal_dag.graph.options import QuestionOptions
from causal_dag.graph.question import ask, require_one_channel
from causal_dag.tables.options import ReadOptions

if TYPE_CHECKING:
    import networkx as nx

_WRITERS = {"yaml": format_yaml, "dagitty": format_dagitty, "dot": format_dot}
_ENDINGS = {"yaml": "yaml", "yml": "yaml", "dagitty": "dagitty", "txt": "dagitty", "dot": "dot", "gv": "dot"}


@dataclass(frozen=True, kw_only=True)
class _Conversion(Options):
    section = "Output"

    output: PathLike | None = option(File(), "A file to write.", flags=("-o", "--output"))
    to: str | None = option(
        Choice(_WRITERS), "The format.", default_text="by the output's ending, or else yaml"
    )


@public(positional=("output",))
def convert(graph: GraphSource, options: _Conversion) -> str:
    """Write a graph as YAML, dagitty text or DOT. Each reads back as the same graph.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.

    Returns
    -------
    str
        The text, whether or not it was also written to ``output``.

    Examples
    --------
    >>> import causal_dag as cd
    >>> print(cd.convert(cd.Graph("spend -> sales"), to="dagitty"), end="")
    dag {
    sales
    spend
    spend -> sales
    }
    """
    output = options.output
    to = options.to or ("yaml" if output is None else _ENDINGS[file_format(output, _ENDINGS)])
    spare_inputs(output, graph)
    text = _WRITERS[to](as_graph(graph))
    if output is not None:
        write_text(output, text)
    return text


def parse_graph(text: str) -> Graph:
    """Read a graph from text.

    Parameters
    ----------
    text : str
        What a YAML graph file, a dagitty file or a DOT file would hold.

    Returns
    -------
    Graph

    Examples
    --------
    >>> import causal_dag as cd
    >>> cd.parse_graph("dag { spend -> sales }") == cd.Graph("spend -> sales")
    True
    """
    from causal_dag.files.loading import graph_of, parse_text

    if not isinstance(text, str):
        raise OptionError(f"Expected text, but got a {type(text).__name__}.", "For a file, use load_graph.")
    return graph_of(parse_text(text, "text"))


def to_networkx(graph: GraphSource) -> "nx.DiGraph[str]":
    """Hand a graph over to networkx.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.

    Returns
    -------
    networkx.DiGraph
        Roles and details are node attributes, and lags are an edge's ``time_lag``. Each ``<->`` becomes a
        latent node with two children.

    Examples
    --------
    >>> import causal_dag as cd
    >>> list(cd.to_networkx(cd.Graph("spend -> sales")).edges)
    [('spend', 'sales')]
    """
    from causal_dag.interop import libraries

    return libraries.to_networkx(as_graph(graph))


def from_networkx(network: Any, **settings: Any) -> Graph:
    """Read a networkx graph.

    Parameters
    ----------
    network : networkx.DiGraph
        Its attributes are read as `to_networkx` writes them.
    **settings
        Keywords of `Graph`, such as ``treatment`` and ``latent``, which replace what is stated there.

    Returns
    -------
    Graph

    Examples
    --------
    >>> import causal_dag as cd
    >>> import networkx as nx
    >>> cd.from_networkx(nx.DiGraph([("spend", "sales")]), outcome="sales").outcome
    'sales'
    """
    from causal_dag.files.dot.attributes import SETTINGS
    from causal_dag.interop import libraries

    refuse_unknown(settings, tuple(SETTINGS.values()))
    return libraries.from_networkx(network, **settings)


def to_pgmpy(graph: GraphSource) -> Any:
    """Hand a graph over to pgmpy. Lags and selected nodes are refused, since pgmpy would ignore them.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.

    Returns
    -------
    pgmpy.base.DAG
        With its exposures, outcomes and latents set.

    Examples
    --------
    >>> import causal_dag as cd
    >>> list(cd.to_pgmpy(cd.Graph("spend -> sales")).edges)
    [('spend', 'sales')]
    """
    from causal_dag.interop import libraries

    return libraries.to_pgmpy(as_graph(graph))


def from_pgmpy(model: Any, **settings: Any) -> Graph:
    """Read the structure and roles of a pgmpy graph.

    Parameters
    ----------
    model : DAG, ADMG or Bayesian network
        Its probabilities are not read.
    **settings
        Keywords of `Graph`, such as ``treatment`` and ``latent``, which replace what is stated there.

    Returns
    -------
    Graph

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.load_graph("graphs/paid_search.yaml")
    >>> cd.from_pgmpy(cd.to_pgmpy(graph)) == graph
    True
    """
    return from_networkx(model, **settings)


@public(positional=("treatment", "outcome"), without=("effect", "horizon"))
def to_dowhy(graph: GraphSource, data: object, asked: QuestionOptions, reading: ReadOptions) -> Any:
    """Hand a graph and its data over to DoWhy.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path
        A table, which is read as `estimate` reads it.

    Returns
    -------
    dowhy.CausalModel

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/confounder.yaml")
    >>> type(cd.to_dowhy(model, model.sample(100, seed=1))).__name__
    'CausalModel'
    """
    from causal_dag.api.second_opinions import node_frame
    from causal_dag.api.table_estimation import open_for
    from causal_dag.interop import libraries

    loaded = as_graph(graph)
    libraries.require_plain(loaded, "DoWhy")
    question = ask(loaded, asked.treatment, asked.outcome)
    require_one_channel(loaded, question.treatment)
    if question.horizon:
        raise OptionError("DoWhy does not support lags, and the treatment has them.")
    if loaded.calendar_nodes:
        raise GraphError(
            f"DoWhy cannot build '{min(loaded.calendar_nodes)}' from the calendar.",
            "Give the node a column of the table instead.",
        )
    libraries.require_single_columns(loaded, "DoWhy")
    table = open_for(loaded, data, reading.with_axes(loaded.time, loaded.unit))
    frame = node_frame(loaded, question, table, set(loaded.nodes) - loaded.latent)
    return libraries.to_dowhy(loaded, question, frame)
