"""How a study's estimators, effects and cells are named."""

from collections.abc import Iterable, Sequence

from causal_dag.core.words import listing
from causal_dag.graph.notation import format_terms
from causal_dag.reporting.phrases import labelled
from causal_dag.simulation.model import Model
from causal_dag.studies.estimators import StudyEstimator

# A cell of the sweep, as each parameter and its value.
Values = Iterable[tuple[str, float]]


def estimator_label(estimator: StudyEstimator) -> str:
    return f"{estimator.name} (biased)" if estimator.valid is False else estimator.name


def effect_label(estimator: StudyEstimator, model: Model, *, in_labels: bool = False) -> str:
    """``in_labels`` calls the nodes by their labels, as a finding does."""
    target = estimator.target
    truth = estimator.scoring.truth
    if truth is not None or target is None:
        formula = getattr(truth, "__name__", truth)
        return (
            f"value of {formula}" if isinstance(formula, str) and formula != "<lambda>" else "value as stated"
        )
    question = labelled(target.question, model.graph) if in_labels else target.question
    if estimator.roas:
        return f"{estimator.roas} ROAS of {listing(question.treatment_names)}"
    label = str(question)
    if target.estimand == "att":
        label += " among the treated"
    if target.estimand == "late":
        label = f"local {label.replace('total ', '', 1)} among those moved by "
        label += listing(format_terms(target.instruments))
    if model.loses_rows:
        label += " in the whole population" if target.population == "all" else " in the selected rows"
    return label


def cell_label(values: Values) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in values)


def in_cells(cells: Sequence[Values]) -> str:
    """An aside, which is empty where there is no sweep."""
    labels = list(map(cell_label, cells))
    return f" ({listing(labels, most=3)})" if labels[0] else ""
