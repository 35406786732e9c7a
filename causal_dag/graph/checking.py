"""Whether a user's own control list is valid, why not, and the least change that would make it so."""

from dataclasses import dataclass
from functools import cached_property

from causal_dag.core.notes import Note
from causal_dag.graph.answer import Answer
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term, format_terms
from causal_dag.graph.options import QuestionOptions
from causal_dag.graph.question import ask
from causal_dag.graph.reasons import invalid_set_reasons
from causal_dag.graph.repair import Repair, smallest_repair


@dataclass(frozen=True, repr=False)
class Check(Answer):
    """The verdict on one control list.

    Attributes
    ----------
    valid : bool
        Whether adjusting for the list gives the effect.
    adjustment : frozenset of str
        The list.
    reasons : tuple of str
        Why it is invalid: each mediator and collider in it, and up to three open paths.
    repair : Repair or None
        The fewest additions and removals that make it valid.
    advice : str
        What to do about an invalid list.
    roles : tuple of NodeRole
        Each node's role, and what it does in the list or would do if it were added.
    notes : tuple of str
        What else a reader should know about the graph and the question.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["z -> x -> m -> y", "z -> y"], treatment="x", outcome="y")
    >>> checked = cd.check(graph, adjust="m")
    >>> checked.valid
    False
    >>> print(checked.repair)
    remove m, and add z
    """

    presented_by = "graphs.check"

    terms: tuple[Term, ...]
    explain: bool = False

    @cached_property
    def valid(self) -> bool:
        """Whether adjusting for the list gives the effect."""
        return self.criterion.is_valid(self._adjusted)

    @property
    def adjustment(self) -> frozenset[str]:
        """The list, with each run of lags as one span."""
        return frozenset(format_terms(self.terms))

    @cached_property
    def coded_reasons(self) -> tuple[Note, ...]:
        return () if self.valid else tuple(invalid_set_reasons(self.criterion, self._adjusted))

    @cached_property
    def repair(self) -> Repair | None:
        """The fewest additions and removals. None where the list is valid, or no list is."""
        return None if self.valid else smallest_repair(self.criterion, self._adjusted)

    @property
    def coded_advice(self) -> Note | None:
        if self.repair:
            return Note("graphs.smallest_repair", repair=self.repair)
        return None if self.valid else Note("graphs.no_valid_set")

    @property
    def advice(self) -> str:
        """What to do about an invalid list; empty where it is valid."""
        return "" if self.valid else str(self.coded_advice)

    @cached_property
    def criterion(self) -> Criterion:
        return Criterion(self.graph, self.question, self.terms)

    @cached_property
    def _adjusted(self) -> frozenset[int]:
        return self.criterion.window.nodes(self.terms) - self.criterion.selected


def check_adjustment(graph: Graph, asked: QuestionOptions, adjust: Names, explain: bool = False) -> Check:
    graph = graph.for_outcome(asked.outcome)
    question = ask(graph, asked.treatment, asked.outcome, asked.effect, asked.horizon)
    checked = Check(graph, question, graph.terms(adjust, "control"), explain)
    _ = checked.criterion  # A graph past the limits is refused now, not when a part is first read.
    return checked
