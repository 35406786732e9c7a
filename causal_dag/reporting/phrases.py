"""Words that every subject's report shares: intervals, their table columns, and lists of controls."""

from collections.abc import Iterable
from typing import Protocol

from causal_dag.core.words import number, percentage
from causal_dag.graph.notation import Term, format_terms, name_list

FIGURES_TITLE = "In figures"
METHOD_TITLE = "How it was estimated"


class _Estimate(Protocol):
    @property
    def value(self) -> float: ...
    @property
    def interval(self) -> tuple[float, float]: ...


def span(low: float, high: float, digits: int = 4) -> str:
    return f"{number(low, digits)} to {number(high, digits)}"


def with_interval(estimate: _Estimate, level: float, digits: int = 3) -> str:
    """``2.00 (95% interval 1.50 to 2.50)``."""
    ends = span(*estimate.interval, digits)
    return f"{number(estimate.value, digits)} ({percentage(level)} interval {ends})"


def interval_columns(level: float) -> tuple[str, str]:
    return f"{percentage(level)} low", f"{percentage(level)} high"


def estimate_columns(level: float) -> tuple[str, ...]:
    return "Estimate", "Std. error", *interval_columns(level)


def term_list(terms: Iterable[Term], most: int = 12) -> str:
    """``price and sales[t-1]``."""
    return name_list(format_terms(terms), most=most)


def controls_text(terms: Iterable[Term], most: int = 12) -> str:
    return term_list(terms, most) or "nothing"
