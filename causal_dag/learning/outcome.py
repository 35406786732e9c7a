"""Models of the outcome given the controls: each group's own, by any learner or by the GLM that suits it.

Call `fit_outcome` for one group's model, or `fit_outcomes` for both. Results and masks have shape
(replications, rows). ``families`` holds a key of `glm.FAMILIES` for each replication.
"""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
from numpy.typing import NDArray

from causal_dag.learning.glm import FAMILIES, LINEAR, POISSON, GlmFit, fit_glm, slope_ridge
from causal_dag.learning.sample import Sample
from causal_dag.learning.working_models import WorkingModel, cross_fit_batch, cross_fit_learner
from causal_dag.numerics.arrays import Floats, Mask

Families = NDArray[np.str_]
_CLEARLY_BETTER = 3.0  # A z score. Three is a convention for a difference that chance hardly ever gives.


def fit_outcomes(
    sample: Sample, model: WorkingModel, among: Mask | None = None, family: str | None = None
) -> tuple[Floats, Floats]:
    """Each row's expected outcome if untreated, and if treated, learnt from the rows in ``among``.

    ``family`` is the linear learner's. By default the outcome's values choose it.
    """
    if model.learner == "ftrl":
        from causal_dag.learning.high_cardinality.outcome import ftrl_outcomes  # It loads numba.

        return ftrl_outcomes(sample, model)
    among = np.ones_like(sample.treated) if among is None else among
    arms = among & ~sample.treated, among & sample.treated
    families = (
        choose_families(sample.basis, sample.outcome, arms, family) if model.learner == "linear" else None
    )
    return fit_outcome(sample, model, arms[0], families), fit_outcome(sample, model, arms[1], families)


def fit_outcome(sample: Sample, model: WorkingModel, among: Mask, families: Families | None = None) -> Floats:
    """Each row's expected outcome, by a model of the rows in ``among``. It is not for "ftrl"."""
    if model.learner != "linear":
        return cross_fit_learner(sample, model, sample.outcome, among)
    basis = sample.basis
    chosen = choose_families(basis, sample.outcome, [among]) if families is None else families
    ridge = slope_ridge(model.ridge, basis.shape[1])

    def fit(train: Mask) -> Floats:
        return fit_families(chosen, basis, sample.outcome, among & train, ridge).mean

    return cross_fit_batch(sample, model, fit)


def binary_or_linear(outcome: Floats) -> Families:
    return np.where(((outcome == 0) | (outcome == 1)).all(axis=1), "logistic", "linear")


def choose_families(
    columns: Floats, outcome: Floats, arms: Sequence[Mask], family: str | None = None
) -> Families:
    """``arms`` are the rows of each model to be fitted, and ``family`` is one that was asked for.

    Whole numbers need not be counts that multiply, so they keep a line where it clearly fits better.
    """
    if family is not None:
        return np.full(len(outcome), family)
    families = binary_or_linear(outcome)
    is_count = (families == "linear") & ((outcome >= 0) & (outcome == np.rint(outcome))).all(axis=1)
    if not is_count.any():
        return families
    counts = outcome[is_count]
    gain = np.zeros(counts.shape)
    for arm in arms:
        line = fit_glm(LINEAR, columns[is_count], counts, weights=arm[is_count]).mean
        curve = fit_glm(POISSON, columns[is_count], counts, weights=arm[is_count]).mean
        gain += np.where(arm[is_count], (counts - curve) ** 2 - (counts - line) ** 2, 0)
    is_line = gain.sum(axis=1) > _CLEARLY_BETTER * np.sqrt(counts.shape[1]) * gain.std(axis=1)
    families[is_count] = np.where(is_line, "linear", "poisson")
    return families


def fit_families(
    families: Families, columns: Floats, target: Floats, weights: Floats | Mask, ridge: Floats | float = 0.0
) -> GlmFit:
    """`fit_glm`, with each replication's own family."""
    if (families == families[0]).all():
        return fit_glm(FAMILIES[families[0]], columns, target, weights=weights, ridge=ridge)
    ridge = np.broadcast_to(ridge, columns.shape[:2])
    members = [np.flatnonzero(families == name) for name in np.unique(families)]
    fits = [
        fit_families(families[own], columns[own], target[own], weights[own], ridge[own]) for own in members
    ]
    back = np.argsort(np.concatenate(members), kind="stable")
    parts = ([getattr(fit, field.name) for fit in fits] for field in fields(GlmFit))
    return GlmFit(*(np.concatenate(part)[back] for part in parts))


def predict_families(families: Families, index: Floats) -> tuple[Floats, Floats]:
    """The mean at each index, and its slope there."""
    means = np.empty(index.shape)
    slopes = np.empty(index.shape)
    for name in np.unique(families):
        own = families == name
        mean = FAMILIES[name].mean(index[own])
        means[own] = mean
        slopes[own] = FAMILIES[name].variance(mean)
    return means, slopes
