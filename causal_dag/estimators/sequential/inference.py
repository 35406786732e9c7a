"""From a method's mean outcome under each regime to an effect and its interval.

Each row's score is its part in a mean's error, from every model that was fitted on the way. The variance is
the sum of the squared scores: the sandwich of the stacked estimating equations (Stefanski and Boos 2002).

A sandwich cannot see rows that the table lacks, such as the rare ones that would carry great weights. A
method that may need them names a reference which does not. Its error is its gap to that reference plus the
reference's own error, and the two are uncorrelated if the reference is efficient (Hausman 1978). So its mean
square is taken to be at least

    (estimate - reference)^2 + variance of the reference
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Estimates, FitSummary, RegimeMeans, by_chunks, with_intervals
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.rows import Rows
from causal_dag.estimators.sequential.positivity import Positivity
from causal_dag.estimators.sequential.regimes import Contrast, Regime, contrasts
from causal_dag.estimators.sequential.sample import Sample
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import (
    StandardErrors,
    allow_for_few_rows,
    either,
    from_variance,
    standard_errors,
)
from causal_dag.tables.dataset import Dataset

_NEARLY_EXACT = 0.01  # A judgement: the least of 1 - leverage by which a residual is restored.


@dataclass(frozen=True)
class Mean:
    """The mean outcome under a regime. To first order its error is the sum of the ``scores``."""

    value: float
    scores: Floats


class Estimator(Protocol):
    """A method, fitted to one `Sample`."""

    @property
    def description(self) -> Note: ...

    @property
    def notes(self) -> list[Note]: ...

    def mean(self, regime: Regime) -> Mean: ...

    def reference(self, regimes: Iterable[Regime]) -> "Estimator | None": ...


def restoring(leverage: Floats, errors: str) -> Floats:
    """A fit moves towards each row, and so hides part of its error. This factor restores it."""
    power = {"hc1": 0.0, "hc3": 1.0}.get(errors, 0.5)
    return np.asarray((1 - leverage).clip(_NEARLY_EXACT) ** -power)


def fit_steps(
    plan: Plan, dataset: Dataset, explain: bool, method: Callable[[Sample, str], Estimator], usual: str
) -> Estimates:
    """``usual`` is the method's own kind of errors for independent rows."""
    terms = {term for step in plan.steps for term in (*step.treatments, *step.history)}
    rows = Rows(plan.graph, dataset, {*terms, Term(plan.question.outcome)}, plan.errors, unit_effects=False)
    errors = plan.options.errors or (usual if plan.errors == "hc3" else plan.errors)

    def fit_one(chunk: Dataset) -> Estimates:
        try:
            return _fit_one(Sample(plan, rows, chunk), method, errors, explain)
        except DataError:
            if explain:
                raise
            return Estimates.failed(1)

    return by_chunks(dataset, fit_one, rows=1)


def _fit_one(
    sample: Sample, method: Callable[[Sample, str], Estimator], errors: str, explain: bool
) -> Estimates:
    effects = contrasts(sample)
    asked = effects[sample.plan.question.effect]
    regimes = dict.fromkeys(
        regime for each in (effects.values() if explain else [asked]) for _, regime in each
    )
    notes = Positivity(sample).check(dict.fromkeys(regime for _, regime in asked))
    estimator = method(sample, errors)
    means = {regime: estimator.mean(regime) for regime in regimes}
    reference = estimator.reference(regimes)
    references = {regime: reference.mean(regime) for regime in regimes} if reference else {}

    def estimates_of(contrast: Contrast) -> Estimates:
        return _estimates(sample, contrast, means, references, errors)

    estimates = estimates_of(asked)
    if not explain:
        return estimates
    if np.isnan(estimates.value[0]):
        raise DataError(
            "These rows give no interval: they have too few units, or numbers that are too large to square."
        )
    split = {name: estimates_of(each).first() for name, each in effects.items()}
    labelled = [(regime.label, estimates_of([(1.0, regime)]).first()) for regime in regimes if regime.label]
    summary = FitSummary(
        rows=sample.size,
        description=estimator.description,
        errors=errors,
        parts=split if len(split) > 1 else {},
        notes=[*notes, *estimator.notes, *_coding_notes(sample), *sample.dropout_notes],
        details=RegimeMeans(tuple(labelled)),
    )
    return replace(estimates, fit_summary=summary)


def _coding_notes(sample: Sample) -> Iterator[Note]:
    for name in sorted(sample.coded):
        zero, one = sample.labels[name]
        yield Note("tables.binary_labels", column=name, one=one, zero=zero)


def _estimates(
    sample: Sample,
    contrast: Contrast,
    means: Mapping[Regime, Mean],
    references: Mapping[Regime, Mean],
    errors: str,
) -> Estimates:
    value, found = _with_errors(sample, contrast, means, errors)
    if references:
        other, its_errors = _with_errors(sample, contrast, references, errors)
        least = from_variance((value - other) ** 2 + its_errors.std_error**2, its_errors.df)
        found = either((least.margin() > found.margin())[:, 0], least, found)
    return with_intervals(np.array([[value]]), found, np.ones(1, bool), sample.plan.options.level)[0]


def _with_errors(
    sample: Sample, contrast: Contrast, means: Mapping[Regime, Mean], errors: str
) -> tuple[float, StandardErrors]:
    value = sum(weight * means[regime].value for weight, regime in contrast)
    scores = np.sum([weight * means[regime].scores for weight, regime in contrast], axis=0)
    influence = Influence.of_mean(sample.size * scores[None], np.array([sample.size - 1.0]))
    found = standard_errors(errors, influence, sample.rows.axes)
    if errors in ("hc2", "hc3", "ewc"):
        found = allow_for_few_rows(found, influence)
    return value, found
