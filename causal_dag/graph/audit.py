"""What each coefficient of one regression means. Reading them all as total effects is the Table 2 fallacy."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from causal_dag.core.results import Result
from causal_dag.errors import OptionError
from causal_dag.graph.checking import Check
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question, ask
from causal_dag.graph.reasons import uncounted_periods
from causal_dag.reporting.graphs.assumptions import graph_assumptions
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Report, Table

_VERDICTS = {
    "total": "total effect",
    "partial": "total effect of these periods only",
    "direct": "direct effect only",
    "biased": "biased",
}


@dataclass(frozen=True)
class Coefficient:
    variable: str
    meaning: str
    """``total``, ``partial`` (unbiased, but for some periods only), ``direct`` or ``biased``."""
    reasons: tuple[str, ...]
    """Why it is not the total effect."""
    advice: str


@dataclass(frozen=True, repr=False)
class Audit(Result):
    outcome: str
    coefficients: dict[str, Coefficient]
    judged: tuple[str, ...]
    """The regressors whose coefficients will be read as effects. The rest are only controls."""
    notes: tuple[str, ...]
    graph: Graph

    @property
    def valid(self) -> bool:
        """Whether every judged coefficient is a total effect."""
        return not self._failed

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(f"{each.variable}: {reason}" for each in self._failed for reason in each.reasons)

    def report(self) -> Report:
        names = [each.variable for each in self._failed] or self.judged
        one = len(names) == 1
        verb = ("is" if one else "are") + ("" if self.valid else " not")
        headline = (
            f"In this regression the {'coefficient' if one else 'coefficients'} of {name_list(names)} {verb} "
            f"{'its' if one else 'their'} total {'effect' if one else 'effects'} on {self.outcome}."
        )
        judged = [self.coefficients[name] for name in self.judged]
        controls = [each for name, each in self.coefficients.items() if name not in self.judged]
        columns = ("Coefficient", "Is", "Why")
        tables = [
            Table("", columns, [row for each in judged for row in _rows(each, each.reasons)]),
            Table(
                "The other regressors, which the verdict takes only as controls",
                columns,
                [row for each in controls for row in _rows(each, each.reasons[:1] + each.reasons[1:][-1:])],
            ),
        ]
        return Report(headline, tables, self.notes)

    def full_report(self) -> Report:
        judged = Question(tuple(map(Term, self.judged)), self.outcome)
        form = (
            "The regression has the right form. The verdict is on which regressors it holds, and takes it "
            "that their curves and carry-over are fitted well."
        )
        assumptions = [*graph_assumptions(self.graph), form]
        return replace(self.report(), graph=graph_figure(self.graph, None, judged), assumptions=assumptions)

    def _fields(self) -> dict[str, Any]:
        coefficients = [vars(each) for each in self.coefficients.values()]
        verdict = {"valid": self.valid, "reasons": self.reasons, "judged": self.judged}
        return {"outcome": self.outcome, **verdict, "coefficients": coefficients, "notes": self.notes}

    @property
    def _failed(self) -> list[Coefficient]:
        return [self.coefficients[name] for name in self.judged if self.coefficients[name].meaning != "total"]


def audit(
    graph: Graph, regression: Names, treatment: Names | None = None, outcome: str | None = None
) -> Audit:
    """The treatments are judged, if any is among the regressors; otherwise all regressors are."""
    graph = graph.for_outcome(outcome)
    terms = graph.terms(regression, "regressor")
    outcome = graph.outcome if outcome is None else graph.one_name(outcome, "outcome")
    if outcome is None:
        raise OptionError("No outcome is named.", "Add 'outcome:' to the graph, or pass --outcome.")
    if Term(outcome) in terms:
        raise OptionError(f"'{outcome}' is the outcome, so it cannot be a regressor too.")
    # A lag of the outcome, or a node that selection fixes, is a control with no effect of its own to read.
    names = [
        name
        for name in dict.fromkeys(t.name for t in terms)
        if name != outcome and name not in graph.selected
    ]
    if not names:
        raise OptionError("The regression has no regressors.", "List them: --regression tv,search,price")
    named = graph.treatments if treatment is None else graph.names(treatment, "treatment")
    if treatment is not None and (absent := sorted(set(named) - set(names))):
        raise OptionError(f"The treatment '{absent[0]}' is not among the regressors.")
    coefficients = {}
    for name in names:
        own = tuple(sorted(term for term in terms if term.name == name))
        coefficients[name] = judge_coefficient(
            graph, own, tuple(term for term in terms if term.name != name), outcome
        )
    judged = tuple(name for name in names if name in named) or tuple(names)
    return Audit(outcome, coefficients, judged, graph.notes, graph)


def _rows(coefficient: Coefficient, reasons: tuple[str, ...]) -> list[tuple[str, str, str]]:
    first, *rest = [*reasons, coefficient.advice]
    return [(coefficient.variable, _VERDICTS[coefficient.meaning], first), *(("", "", why) for why in rest)]


def _advice(total: Check) -> str:
    """What makes the coefficient the total effect, over every period in which the variable acts."""
    question = total.question
    whole = total
    if total.criterion.uncounted:
        with suppress(OptionError):  # Too much feedback to tell how long the effect takes.
            window = ask(total.graph, question.treatment_names, question.outcome).treatment
            periods = tuple(sorted({*window, *question.treatment}))
            whole = replace(total, question=replace(question, treatment=periods))
    steps = (
        [] if whole.question == question else [f"list {name_list(format_terms(whole.question.treatment))}"]
    )
    if whole.valid and not steps:
        return "Listing more periods counts more of the effect."
    if whole.valid or whole.repair:
        steps += [str(whole.repair)] if whole.repair else []
        return f"For its total effect, {'; then '.join(steps)}."
    impossible = f"No regression gives its total effect{' over all periods' if steps else ''}."
    return f"{impossible} For these periods alone, {total.repair}." if total.repair else impossible


def judge_coefficient(
    graph: Graph, own: tuple[Term, ...], others: tuple[Term, ...], outcome: str
) -> Coefficient:
    variable = ", ".join(format_terms(own))
    total = Check(graph, Question(own, outcome), others)
    if total.valid and total.criterion.uncounted:
        return Coefficient(variable, "partial", (str(uncounted_periods(total.criterion)),), _advice(total))
    if total.valid:
        return Coefficient(variable, "total", (), "")
    direct = Check(graph, Question(own, outcome, "direct"), others)
    advice = _advice(total)
    if direct.valid:
        zero = (
            () if direct.criterion.carriers else (f"With no edge to {outcome}, that direct effect is zero.",)
        )
        return Coefficient(variable, "direct", (*total.reasons, *zero), advice)
    # A mediator alone would leave the direct effect, so say what spoils that too.
    blocks_mediator = not total.criterion.causal.isdisjoint(total.criterion.window.nodes(others))
    reasons = dict.fromkeys([*total.reasons, *(direct.reasons if blocks_mediator else ())])
    return Coefficient(variable, "biased", tuple(reasons), advice)
