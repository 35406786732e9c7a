"""A sample size in words."""

from typing import Any

from causal_dag.core.notes import in_words
from causal_dag.core.words import percentage
from causal_dag.reporting.digits import significant
from causal_dag.reporting.render.json_values import attributes
from causal_dag.studies.sample_size import SampleSize


def explanation(size: SampleSize) -> str:
    clauses = ["extrapolated beyond the sizes studied"] if size.extrapolated else []
    return "; ".join([*clauses, *in_words(size.coded_remarks)])


def goal_text(size: SampleSize) -> str:
    """``80% power``, or ``an interval width of 0.2``."""
    facts = size.coded_goal.facts
    if "power" in facts:
        return f"{percentage(facts['power'])} power"
    return f"an interval width of {facts['width']:g}"


def size_text(size: SampleSize) -> str:
    """A size between or beyond those studied is good to about two digits."""
    if size.n is None:
        return ""
    return f"{size.n:,}" if size.n < 100 or is_the_least_studied(size) else significant(size.n, 2)


def is_the_least_studied(size: SampleSize) -> bool:
    return any(each.code in ("studies.always_met", "studies.always_loses") for each in size.coded_remarks)


def crossover_sentence(size: SampleSize) -> str:
    rival = size.coded_goal.facts["rival"]
    if size.n is None:
        return f"This study cannot tell whether '{rival}' overtakes '{size.estimator}'. {size.explanation}"
    claim = f"'{rival}' is more accurate than '{size.estimator}'"
    if is_the_least_studied(size):
        return f"{claim} at every size studied."
    beyond = ", which is beyond the sizes studied" if size.extrapolated else ""
    return f"{claim} from about n = {size_text(size)}{beyond}."


def fields(size: SampleSize) -> dict[str, Any]:
    return attributes(size, "estimator", "goal", "n", "extrapolated", "explanation", "sweep")


def as_text(size: SampleSize) -> str:
    return f"SampleSize({', '.join(f'{name}={value!r}' for name, value in fields(size).items())})"
