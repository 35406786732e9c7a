"""How a study's estimators, effects and cells are named."""

from collections.abc import Iterable, Sequence

from causal_dag.core.words import listing
from causal_dag.studies.estimators import StudyEstimator

# A cell of the sweep, as each parameter and its value.
Values = Iterable[tuple[str, float]]


def estimator_label(estimator: StudyEstimator) -> str:
    return f"{estimator.name} (biased)" if estimator.valid is False else estimator.name


def effect_label(estimator: StudyEstimator) -> str:
    question, estimand = estimator.target
    if estimator.roas:
        return f"{estimator.roas} ROAS of {listing(question.treatment_names)}"
    return f"{question} among the treated" if estimand == "att" else str(question)


def cell_label(values: Values) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in values)


def in_cells(cells: Sequence[Values]) -> str:
    """An aside, which is empty where there is no sweep."""
    labels = list(map(cell_label, cells))
    return f" ({listing(labels, most=3)})" if labels[0] else ""
