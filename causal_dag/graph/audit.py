"""What each coefficient of one regression means.

Reading them all as total effects is the Table 2 fallacy (Westreich and Greenland 2013). Each regressor is
taken in turn as the treatment, with the others as its controls, and judged by the adjustment criterion.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from causal_dag.core.notes import HasNotes, Note, in_words
from causal_dag.core.results import Result
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.graph.checking import Check
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term, format_terms
from causal_dag.graph.options import QuestionOptions
from causal_dag.graph.question import Question, ask, unnamed_error
from causal_dag.graph.reasons import uncounted_periods


@dataclass(frozen=True)
class Coefficient:
    """What one variable's coefficient estimates.

    Attributes
    ----------
    variable : str
        The regressor, with its lags.
    meaning : {'total', 'partial', 'direct', 'biased'}
        A partial effect is unbiased, but other periods of the variable affect the outcome too.
    reasons : tuple of str
        Why it is not the total effect.
    advice : str
        What would make it the total effect.
    """

    variable: str
    meaning: Literal["total", "partial", "direct", "biased"]
    coded_reasons: tuple[Note, ...] = ()
    coded_advice: Note | None = None

    @property
    def reasons(self) -> tuple[str, ...]:
        return in_words(self.coded_reasons)

    @property
    def advice(self) -> str:
        return "" if self.coded_advice is None else str(self.coded_advice)


@dataclass(frozen=True, repr=False)
class Audit(HasNotes, Result):
    """What each coefficient of one regression means.

    Attributes
    ----------
    valid : bool
        Whether every judged coefficient is a total effect.
    coefficients : dict of str to Coefficient
        By regressor.
    judged : tuple of str
        The regressors whose coefficients will be read as effects. The rest are only controls.
    reasons : tuple of str
        Why a judged coefficient is not a total effect.
    notes : tuple of str
        What else a reader should know about the graph.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["tv -> search -> sales", "tv -> sales"], outcome="sales")
    >>> audited = cd.check(graph, regression="tv, search")
    >>> {name: each.meaning for name, each in audited.coefficients.items()}
    {'tv': 'direct', 'search': 'total'}
    """

    presented_by = "graphs.audit"

    graph: Graph
    outcome: str
    coefficients: dict[str, Coefficient]
    judged: tuple[str, ...]
    coded_notes: tuple[Note, ...]

    @property
    def valid(self) -> bool:
        """Whether every judged coefficient is a total effect."""
        return not self.failed

    @property
    def failed(self) -> list[Coefficient]:
        """The judged coefficients that are not total effects."""
        return [self.coefficients[name] for name in self.judged if self.coefficients[name].meaning != "total"]

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why a judged coefficient is not a total effect."""
        return tuple(f"{each.variable}: {reason}" for each in self.failed for reason in each.reasons)


def audit(graph: Graph, asked: QuestionOptions, regression: Names) -> Audit:
    """The treatments are judged, if any is among the regressors; otherwise all regressors are."""
    graph = graph.for_outcome(asked.outcome)
    terms = graph.terms(regression, "regressor")
    outcome = graph.outcome if asked.outcome is None else graph.one_name(asked.outcome, "outcome")
    if outcome is None:
        raise unnamed_error("outcome")
    if Term(outcome) in terms:
        raise OptionError(f"'{outcome}' is the outcome, so it cannot be a regressor too.")
    # A lag of the outcome, or a node that selection fixes, is a control with no effect of its own to read.
    only_controls = {outcome, *graph.selected}
    names = tuple(dict.fromkeys(term.name for term in terms if term.name not in only_controls))
    if not names:
        example = flag("regression", "tv,search,price")
        raise OptionError("The regression has no regressors.", f"List them: {example}")
    treatments = graph.treatments
    if asked.treatment is not None:
        treatments = graph.names(asked.treatment, "treatment")
        if absent := set(treatments).difference(names):
            raise OptionError(f"The treatment '{min(absent)}' is not among the regressors.")
    coefficients = {}
    for name in names:
        own = tuple(sorted(term for term in terms if term.name == name))
        others = tuple(term for term in terms if term.name != name)
        coefficients[name] = judge_coefficient(graph, own, others, outcome)
    judged = tuple(name for name in names if name in treatments) or names
    return Audit(graph, outcome, coefficients, judged, graph.coded_notes)


def judge_coefficient(
    graph: Graph, own: tuple[Term, ...], others: tuple[Term, ...], outcome: str
) -> Coefficient:
    """What the summed coefficients of one variable's ``own`` terms mean, beside the ``others``."""
    variable = ", ".join(format_terms(own))
    total = Check(graph, Question(own, outcome), others)
    if total.valid and total.criterion.uncounted:
        return Coefficient(variable, "partial", (uncounted_periods(total.criterion),), _advice(total))
    if total.valid:
        return Coefficient(variable, "total")
    reasons = total.coded_reasons
    direct = Check(graph, Question(own, outcome, "direct"), others)
    if direct.valid:
        if not direct.criterion.carriers:
            reasons += (Note("graphs.no_direct_effect", outcome=outcome),)
        return Coefficient(variable, "direct", reasons, _advice(total))
    # A mediator alone would leave the direct effect, so say what spoils that too.
    if not total.criterion.causal.isdisjoint(total.criterion.window.nodes(others)):
        reasons += direct.coded_reasons
    return Coefficient(variable, "biased", tuple(dict.fromkeys(reasons)), _advice(total))


def _advice(total: Check) -> Note:
    """What makes the coefficient the total effect, over every period in which the variable acts."""
    question = total.question
    whole = total
    if total.criterion.uncounted:
        with suppress(OptionError):  # Too much feedback to tell how long the effect takes.
            window = ask(total.graph, question.treatment_names, question.outcome).treatment
            periods = tuple(sorted({*window, *question.treatment}))
            whole = replace(total, question=replace(question, treatment=periods))
    is_longer = whole.question != question
    if whole.valid and not is_longer:
        return Note("graphs.list_more_periods")
    if whole.valid or whole.repair:
        listed = whole.question.treatment if is_longer else ()
        return Note("graphs.repair_regression", periods=listed, repair=whole.repair)
    return Note("graphs.no_valid_regression", over_all_periods=is_longer, repair=total.repair)
