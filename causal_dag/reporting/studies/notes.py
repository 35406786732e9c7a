"""The words of the coded notes of studies."""

from collections.abc import Sequence

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.graph.question import Question
from causal_dag.reporting.digits import significant
from causal_dag.reporting.studies.labels import Values, in_cells

# The design.


def other_route(question: Question, method: str) -> str:
    return f"No set of controls gives the {question}, so the study uses {method}."


def same_period(question: Question) -> str:
    return (
        f"No set of controls gives the {question}, so 'same period' estimates the effect within one period."
    )


def naive_alone(question: Question) -> str:
    return (
        f"No set of controls gives the {question}, and nothing else identifies it, so naive is studied alone."
    )


def none_recommended(question: Question) -> str:
    return f"No set of controls gives the {question}, and nothing else identifies it, so none is recommended."


def no_mediation_method(question: Question) -> str:
    return (
        f"A method with one set of controls is not made for the {question}. It fits the treatment's effect "
        "with its controls held fixed, which can differ from that."
    )


def assumed_graph_unused() -> str:
    return (
        "The assumed graph picks no controls here, as each estimator has its own. "
        f"To study what it recommends, give {flag('method', 'auto')}."
    )


def uses_unmeasured(estimator: str, nodes: Sequence[str]) -> str:
    return f"'{estimator}' uses {listing(nodes)}, which the model marks as not measured."


# Stored studies.


def stored(text: str) -> str:
    """A folder keeps its notes as sentences, so that it outlives any change of the codes."""
    return text


def other_controls(estimator: str, controls: Sequence[str]) -> str:
    return (
        f"The draws of '{estimator}' controlled for {listing(controls) or 'nothing'}, where this release "
        "would choose otherwise."
    )


def unfinished(stored: int, wanted: int) -> str:
    return (
        f"This study is unfinished: {stored:,} of {wanted:,} replications are stored. "
        f"Run it again with the same {flag('out')} to finish it."
    )


def not_resumable(names: Sequence[str]) -> str:
    quoted = listing((f"'{name}'" for name in names), most=6)
    return (
        f"The Python code of {quoted} cannot be examined for changes, so this folder can be opened but not "
        f"resumed. For one that can, give {flag('version')}."
    )


# Findings.


def failures(estimator: str, count: int, n: int, cause: str) -> str:
    first = f" The first, at n = {n:,}: {cause}" if cause else ""
    return f"'{estimator}' failed in {counted(count, 'fit')}, left out of the measures.{first}"


def unexpected_bias(estimator: str, n: int, cells: Sequence[Values]) -> str:
    return (
        f"'{estimator}' is valid by the graph, yet is biased at n = {n:,}{in_cells(cells)}. "
        "It fits the wrong form for this model, such as a line for a curve, or it needs more data."
    )


def under_coverage(estimator: str, n: int, cells: Sequence[Values], coverage: float) -> str:
    return (
        f"The intervals of '{estimator}' are too narrow{in_cells(cells)}: at n = {n:,} "
        f"they hold the truth {coverage:.0%} of the time."
    )


# The goal of a sample size.


def width_goal(width: float) -> str:
    return f"width {width:g}"


def power_goal(power: float) -> str:
    return f"power {power:g}"


def crossover_goal(rival: str) -> str:
    return f"RMSE loses to {rival}"


# Why there is no sample size.


def narrows_elsewhere(mean: float) -> str:
    return f"No sample size is enough: its intervals narrow around {significant(mean, 3)}, not the truth."


def no_effect() -> str:
    return "No sample size is enough: the true effect is zero, so there is nothing to detect."


def wrong_sign() -> str:
    return "No sample size is enough: its bias gives the effect the wrong sign."


def no_intervals() -> str:
    return "No sample size is enough: it gave no intervals."


def stopped_narrowing() -> str:
    return "No sample size is enough: its intervals have all but stopped narrowing."


def still_too_wide() -> str:
    return "Its intervals are still too wide to tell: study larger sizes."


def bias_too_small() -> str:
    return "Its bias, if any, is too small for this study to see."


# Clauses that follow a sample size.


def always_met() -> str:
    return "the goal is met at every size studied, so fewer may do"


def always_loses() -> str:
    return "its RMSE is the higher at every size studied"


def by_median_width() -> str:
    return "judged by the median width, as some intervals are unbounded"


def detects_own_bias() -> str:
    return "what it detects is partly its own bias"


def too_narrow(coverage: float) -> str:
    return f"its intervals are too narrow, and hold the truth {coverage:.0%} of the time"
