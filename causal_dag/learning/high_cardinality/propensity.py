"""The propensity score from FTRL's out-of-fold scores, recalibrated, and refitted to each label's own count.

A small label's weight is shrunk, and what shrinkage hides stays in the estimate as confounding: up to half of
it at ten rows a label. So the labels' part of the propensity is refitted, unshrunk, to each label's own count
of treated rows. Given that count, which of its rows are the treated ones says nothing about the label
(Arkhangelsky and Imbens 2024).

A label found in one group only has no such comparison. While those rows are few, the propensity is tilted
so that labels with like traits stand in for them. Beyond that it is 0 or 1, and `find_overlap` drops them.
A method that takes weights does better with `transport`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.learning.glm import LINEAR, LOGISTIC
from causal_dag.learning.high_cardinality.label_effects import (
    fit_label_effects,
    in_mixed_labels,
    tilt_to_balance,
)
from causal_dag.learning.high_cardinality.rows import ShuffledRows, fitted_means, stacked_basis
from causal_dag.learning.overlap import Overlap, require_overlap
from causal_dag.learning.sample import Sample
from causal_dag.learning.working_models import WorkingModel
from causal_dag.numerics.arrays import Floats, Mask

# These are judgements, whose bias and coverage benchmarks/clicks_confounding.py measures.
_MOST_STOOD_IN_FOR = 0.2  # As a share of the target population.
_ROWS_OF_A_PRIOR = 5
_JITTER = 0.5  # In log odds: less than what a small label leaves unknown.
_CERTAIN = 30.0  # Log odds that `find_overlap` takes for a propensity of 0 or 1.


def ftrl_propensity(sample: Sample, model: WorkingModel, *, for_matching: bool) -> Floats:
    """Each row's probability of treatment, of shape (replications, rows)."""
    if not sample.high_cardinality:
        return np.array([rows.restore(_recalibrated(rows)) for rows in _tables(sample, model)])
    fits, overlap = refit_labels(sample, model, for_matching=for_matching)
    propensities = np.empty(sample.treated.shape)
    for fit, kept, propensity in zip(fits, overlap.kept, propensities, strict=True):
        index = _tilted(fit, kept[fit.rows.order], sample.among_treated)
        if for_matching:
            # Thousands of one-row labels share a score, and would all lean on the same few matches.
            index += _JITTER * np.random.default_rng(model.seed).uniform(-1, 1, len(index)) * fit.alone
        propensity[:] = fit.rows.restore(expit(index))
    return propensities


@dataclass(frozen=True)
class Refit:
    """One replication's propensity before any tilt, in the order of its shuffled rows."""

    rows: ShuffledRows
    basis: Floats  # (columns, rows): of the other controls.
    effects: Floats  # (categories, rows): each label's shrunk part of the log odds.
    mixed: Mask  # The rows whose labels are found in both groups.
    index: Floats  # The log odds.
    alone: Mask  # The rows that others must stand in for.
    traits: list[Floats]  # Sets of columns to balance, the most thorough first.


def refit_labels(sample: Sample, model: WorkingModel, *, for_matching: bool) -> tuple[list[Refit], Overlap]:
    """Each replication's fit, and the rows that can be compared or stood in for."""
    fits = [_refit(sample, rows, for_matching) for rows in _tables(sample, model)]
    return fits, require_overlap(sample, np.array([fit.rows.restore(expit(fit.index)) for fit in fits]))


def _tables(sample: Sample, model: WorkingModel) -> list[ShuffledRows]:
    sample.require_both_groups()
    return [ShuffledRows.of(sample, model, each) for each in range(len(sample.treated))]


def _recalibrated(rows: ShuffledRows) -> Floats:
    target = rows.treated.astype(float)
    return fitted_means(LOGISTIC, stacked_basis(rows.linear_splines, rows.scores(target)), target)


def _refit(sample: Sample, rows: ShuffledRows, for_matching: bool) -> Refit:
    treated = rows.treated
    mixed = in_mixed_labels(rows.codes, treated)
    if not mixed.any():
        names = listing((f"'{name}'" for name in sample.high_cardinality), "or")
        raise DataError(
            f"No label of {names} has both treated and untreated rows, so the effect of "
            f"'{sample.treatment_name}' cannot be told from the labels' own.",
            "It takes more rows to a label, or a treatment that varies within labels.",
        )
    # FTRL's part for the labels stays out: beside a label's count, it would give a row's own group away.
    basis = stacked_basis(rows.linear_splines, rows.scores(treated.astype(float))[0])
    shrunk, effects = fit_label_effects(basis, rows.codes, treated, shrunk=True)
    index = np.where(treated, _CERTAIN, -_CERTAIN)
    codes = [labels[mixed] for labels in rows.codes]
    index[mixed] = fit_label_effects(basis[:, mixed], codes, treated[mixed], shrunk[mixed], shrunk=False)[0]
    target = treated | (not sample.among_treated)
    alone = target & ~mixed
    if alone.sum() > _MOST_STOOD_IN_FOR * target.sum():
        return Refit(rows, basis, effects, mixed, index, alone, [basis])
    index[alone] = fitted_means(LINEAR, stacked_basis(shrunk, effects), index, mixed)[alone]
    # What a label's rows are like says something about the label too.
    rest = shrunk - effects.sum(axis=0)
    rest -= rest.mean()
    label_means = [(np.bincount(c, rest) / (np.bincount(c) + _ROWS_OF_A_PRIOR))[c] for c in rows.codes]
    if sample.among_treated:
        # A small label's effect is less certain, and a convex outcome is higher on average for that.
        information = expit(shrunk) * expit(-shrunk)
        label_means += [1 / (1 + np.bincount(c, information))[c] for c in rows.codes]
    traits = stacked_basis(basis[1:], effects, *label_means, effects**2)
    without_squares = traits[: -len(effects)]
    # A square in the tilt would fold the one score that matching goes by.
    choices = [without_squares] if for_matching else [traits, without_squares]
    return Refit(rows, basis, effects, mixed, index, alone, choices)


def _tilted(fit: Refit, kept: Mask, among_treated: bool) -> Floats:
    index = fit.index.copy()
    used = kept & (np.abs(index) < _CERTAIN)
    treated = fit.rows.treated
    if used.any():
        for traits in fit.traits:
            tilted = tilt_to_balance(index[used], traits[:, used], treated[used], among_treated=among_treated)
            if tilted is not None:
                index[used] = tilted
                return index
    return np.where(fit.alone, np.where(treated, _CERTAIN, -_CERTAIN), index)
