"""Several treatments, each asked about alone."""

from dataclasses import dataclass, replace

from causal_dag.core.results import Result
from causal_dag.errors import require_choice
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.identification import Identification, find_adjustment
from causal_dag.graph.notation import Term
from causal_dag.graph.options import DisplayOptions, QuestionOptions, SetOptions
from causal_dag.graph.question import ask, unnamed_error


@dataclass(frozen=True, repr=False)
class EachIdentification(Result):
    """One answer for each treatment, taken alone. Index it by a treatment's name.

    Attributes
    ----------
    each : dict of str to Identification
        The answers, in the order in which the treatments were given.
    identified : bool
        Whether every treatment has a valid adjustment set.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["tv -> search -> sales", "tv -> sales"], outcome="sales")
    >>> found = cd.identify(graph, "tv, search", each=True)
    >>> sorted(found["tv"].recommended), sorted(found["search"].recommended)
    ([], ['tv'])
    """

    presented_by = "graphs.each"

    each: dict[str, Identification]

    @property
    def identified(self) -> bool:
        """Whether every treatment has a valid adjustment set."""
        return all(found.identified for found in self.each.values())

    def __getitem__(self, treatment: str) -> Identification:
        require_choice("treatment", treatment, self.each)
        return self.each[treatment]


def find_each_adjustment(
    graph: Graph, asked: QuestionOptions, choice: SetOptions, display: DisplayOptions
) -> dict[str, Identification]:
    found = {}
    for name, terms in each_treatment(graph, asked.treatment).items():
        # One list serves every treatment, and none can be its own control.
        own = ask(graph.for_outcome(asked.outcome), terms, asked.outcome, asked.effect, asked.horizon)
        include = tuple(term for term in graph.terms(choice.include) if term not in own.treatment)
        found[name] = find_adjustment(
            graph, replace(asked, treatment=tuple(terms)), replace(choice, include=include), display
        )
    return found


def each_treatment(graph: Graph, treatment: Names | None) -> dict[str, list[Term]]:
    """The given treatments one by one, in the order given, each with any lags that it was given."""
    terms: dict[str, list[Term]] = {}
    for term in graph.terms(graph.treatments if treatment is None else treatment, "treatment"):
        terms.setdefault(term.name, []).append(term)
    if not terms:
        raise unnamed_error("treatment")
    return terms
