"""What `identify` and `check` share: one question on one graph, and a set of controls to explain."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from causal_dag.core.notes import HasNotes, Note, in_words
from causal_dag.core.results import Result
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.missingness import mechanisms
from causal_dag.graph.paths import Path, Route, biasing_routes, causal_routes, describe, open_biasing_routes
from causal_dag.graph.question import Question
from causal_dag.graph.reasons import question_notes
from causal_dag.graph.roles import NodeRole, explain_nodes

MOST_PATHS = 10  # As many as are worth reading; a graph can have exponentially many.


@dataclass(frozen=True, repr=False)
class Answer(HasNotes, Result, ABC):
    """The base of `Identification` and `Check`. Each part is worked out when it is first read."""

    graph: Graph
    question: Question

    @property
    @abstractmethod
    def criterion(self) -> Criterion:
        """The adjustment criterion for the question."""

    @property
    @abstractmethod
    def coded_reasons(self) -> tuple[Note, ...]:
        """Why the answer is no; empty where it is yes."""

    @property
    @abstractmethod
    def _adjusted(self) -> frozenset[int]:
        """The controls under which roles and paths are judged."""

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the answer is no, in sentences; empty where it is yes."""
        return in_words(self.coded_reasons)

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:
        return tuple(question_notes(self.criterion))

    @property
    def missingness(self) -> dict[str, str]:
        """For each node with missing values, whether they are MCAR, MAR or MNAR."""
        return mechanisms(self.graph, self.criterion.window)

    @cached_property
    def roles(self) -> tuple[NodeRole, ...]:
        """Each node's role, and what it does among the controls or would do if it were added."""
        return explain_nodes(self.criterion, self._adjusted)

    def causal_paths(self, most: int = MOST_PATHS) -> list[Path]:
        """List the paths that carry the effect, shortest first.

        Parameters
        ----------
        most : int, default 10
            How many to list.

        Returns
        -------
        list of Path
            Each is open, or blocked by a control.
        """
        return self._described(causal_routes(self.criterion), most)

    def biasing_paths(self, most: int = MOST_PATHS) -> list[Path]:
        """List all other paths from the treatment to the outcome, shortest first.

        Parameters
        ----------
        most : int, default 10
            How many to list.

        Returns
        -------
        list of Path
            Each is open or blocked under the controls.
        """
        return self._described(biasing_routes(self.criterion), most)

    def paths_to_block(self, most: int = MOST_PATHS) -> list[Path]:
        """List the biasing paths that are open with no controls, shortest first.

        Parameters
        ----------
        most : int, default 10
            How many to list.

        Returns
        -------
        list of Path
            Each is open or blocked under the controls.
        """
        return self._described(open_biasing_routes(self.criterion), most)

    def _described(self, routes: Iterator[Route], most: int) -> list[Path]:
        return [describe(self.criterion, route, self._adjusted) for route in islice(routes, most)]
