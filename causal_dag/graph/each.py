"""Several treatments, each asked about alone."""

from dataclasses import dataclass, replace

from causal_dag.core.results import Result
from causal_dag.errors import require_choice
from causal_dag.graph.checking import Check, check_adjustment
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


@dataclass(frozen=True, repr=False)
class EachCheck(Result):
    """The verdict on one control list for each of several channels. Index it by a channel's name.

    Attributes
    ----------
    each : dict of str to Check
        The verdicts, in the channels' order.
    terms : tuple of Term
        The list. No channel is its own control.
    valid : bool
        Whether the list gives every channel's effect.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["tv, search -> sales", "demand -> search, sales"], channels="tv, search")
    >>> checked = cd.check(graph, outcome="sales")
    >>> checked["tv"].valid, checked["search"].valid
    (True, False)
    """

    presented_by = "graphs.each_check"

    each: dict[str, Check]
    terms: tuple[Term, ...]

    @property
    def valid(self) -> bool:
        """Whether the list gives every channel's effect."""
        return all(checked.valid for checked in self.each.values())

    def __getitem__(self, channel: str) -> Check:
        require_choice("channel", channel, self.each)
        return self.each[channel]


def check_each(graph: Graph, asked: QuestionOptions, adjust: Names, explain: bool) -> EachCheck:
    graph = graph.for_outcome(asked.outcome)
    controls = graph.terms(adjust, "control")
    each = {}
    for name, terms in each_treatment(graph, asked.treatment).items():
        own = ask(graph, terms, asked.outcome, asked.effect, asked.horizon)
        others = [term for term in controls if term not in own.treatment]
        each[name] = check_adjustment(graph, replace(asked, treatment=tuple(terms)), others, explain)
    return EachCheck(each, controls)


def find_each_adjustment(
    graph: Graph, asked: QuestionOptions, choice: SetOptions, display: DisplayOptions
) -> dict[str, Identification]:
    found = {}
    default_from = graph.for_outcome(asked.outcome) if graph.channels else graph
    for name, terms in each_treatment(default_from, asked.treatment).items():
        # One list serves every treatment, and none can be its own control.
        own = ask(graph.for_outcome(asked.outcome), terms, asked.outcome, asked.effect, asked.horizon)
        include = tuple(term for term in graph.terms(choice.include) if term not in own.treatment)
        found[name] = find_adjustment(
            graph, replace(asked, treatment=tuple(terms)), replace(choice, include=include), display
        )
    return found


def each_treatment(graph: Graph, treatment: Names | None) -> dict[str, list[Term]]:
    """The given treatments one by one, in the order given, each with any lags that it was given."""
    default = graph.channels or graph.treatments
    terms: dict[str, list[Term]] = {}
    for term in graph.terms(default if treatment is None else treatment, "treatment"):
        terms.setdefault(term.name, []).append(term)
    if not terms:
        raise unnamed_error("treatment")
    return terms
