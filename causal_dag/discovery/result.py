"""What ``discover`` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from causal_dag.core.notes import Note
from causal_dag.core.output import PathLike
from causal_dag.core.results import Result, presenter
from causal_dag.discovery.comparison import GraphComparison
from causal_dag.discovery.edges import LearntEdge
from causal_dag.discovery.resampling import Resampling
from causal_dag.graph.graph import Graph


@dataclass(frozen=True, repr=False)
class Discovery(Result):
    """A draft graph that was learnt from a table, and the evidence for each of its edges.

    Attributes
    ----------
    graph : Graph
        Marked as a hypothesis, with the edges whose direction is a guess under ``undecided``.
    edges : tuple of LearntEdge
        Each has ``source``, ``target``, ``lag``, ``direction`` and ``stability``.
    near_misses : tuple of LearntEdge
        The links that the whole table does not give, but half of the resamples or more do.
    comparison : GraphComparison or None
        How the draft differs from the graph that was given as ``compare``.
    method, alpha, lags, bootstrap, seed
        The settings of the search.
    n : int
        The rows that were searched.
    left_out : mapping
        The reason for each column that is no variable.

    Examples
    --------
    >>> import causal_dag as cd
    >>> data = cd.load_model("simulations/budget_feedback.yaml").sample(500, seed=1)
    >>> found = cd.discover(data, tiers=["spend", "sales"], bootstrap=0)
    >>> [str(edge) for edge in found.edges if edge.target == "spend"]
    ['sales[t-1] -> spend']
    """

    presented_by = "discovery.result"

    graph: Graph
    edges: tuple[LearntEdge, ...]
    near_misses: tuple[LearntEdge, ...]
    comparison: GraphComparison | None
    method: str
    alpha: float
    n: int
    lags: int
    bootstrap: int
    seed: int
    resampling: Resampling
    left_out: Mapping[str, str]
    is_short_panel: bool
    table_notes: tuple[Note, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know about this result, in sentences."""
        return tuple(presenter(self.presented_by).notes(self))

    @property
    def resampled(self) -> str:
        """What the bootstrap drew: rows, whole units or blocks of periods."""
        return str(presenter(self.presented_by).resampled(self.resampling))

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw the draft, with each edge's stability.

        Parameters
        ----------
        path : str or path, optional
            A ``.svg``, ``.png`` or ``.pdf`` file in which to save the drawing too.

        Returns
        -------
        Picture
            It shows in a notebook.
        """
        picture = presenter(self.presented_by).plot(self)
        if path is not None:
            picture.save(path)
        return picture
