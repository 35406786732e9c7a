"""Words that every subject's report shares: intervals, their table columns, and lists of controls."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Protocol

from causal_dag.core.words import listing, percentage
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question
from causal_dag.reporting.digits import HasInterval, rounded, std_error_text

FIGURES_TITLE = "In figures"
METHOD_TITLE = "How it was estimated"


class _Estimate(HasInterval, Protocol):
    @property
    def std_error(self) -> float: ...


def with_interval(estimate: HasInterval, level: float) -> str:
    """``2.00 (95% interval 1.50 to 2.50)``."""
    shown = rounded(estimate)
    return f"{shown.value} ({percentage(level)} interval {shown.span})"


def with_intervals(estimates: Mapping[str, HasInterval], level: float, most: int = 12) -> str:
    """``2.00 for tv (95% interval 1.50 to 2.50) and 0.40 for print (0.10 to 0.70)``."""
    phrases: list[str] = []
    for name, estimate in estimates.items():
        shown = rounded(estimate)
        kind = "" if phrases else f"{percentage(level)} interval "
        phrases.append(f"{shown.value} for {name} ({kind}{shown.span})")
    return listing(phrases, most=most)


def interval_columns(level: float) -> tuple[str, str]:
    return f"{percentage(level)} low", f"{percentage(level)} high"


def estimate_columns(level: float) -> tuple[str, ...]:
    return "Estimate", "Std. error", *interval_columns(level)


def estimate_cells(estimate: _Estimate | None) -> tuple[str | None, ...]:
    """The cells under `estimate_columns`."""
    if estimate is None:
        return None, None, None, None
    shown = rounded(estimate)
    return shown.value, std_error_text(estimate.std_error), shown.low, shown.high


def period_name(spacing: str | None) -> str:
    """``week`` for a weekly table, and ``period`` where its step has no name of one word."""
    return spacing if spacing and spacing.isalpha() else "period"


def label_list(graph: Graph, names: Iterable[str]) -> str:
    """``Paid search and TV``: the nodes as a finding and a drawing call them."""
    return name_list(map(graph.label, names))


def labelled_terms(terms: Iterable[Term], graph: Graph) -> tuple[Term, ...]:
    return tuple(Term(graph.label(term.name), term.lag) for term in terms)


def labelled(question: Question, graph: Graph) -> Question:
    """The question in the nodes' labels. It is only for printing."""
    return replace(
        question,
        treatment=labelled_terms(question.treatment, graph),
        outcome=graph.label(question.outcome),
        mediators=tuple(map(graph.label, question.mediators)),
        at=tuple((graph.label(name), level) for name, level in question.at),
    )


def term_list(terms: Iterable[Term], most: int = 12) -> str:
    """``price and sales[t-1]``."""
    return name_list(format_terms(terms), most=most)


def controls_text(terms: Iterable[Term], most: int = 12) -> str:
    return term_list(terms, most) or "nothing"
