"""The two working models where a category has too many labels for indicator columns, as a publisher has.

Both start from FTRL's out-of-fold scores, recalibrated. But a small label's weight is shrunk, and what
shrinkage hides stays in the estimate as confounding: up to half of it at ten rows a label. So the labels'
part of the propensity is refitted, unshrunk, to each label's own count of treated rows. Given that count,
which of its rows are the treated ones says nothing about the label (Arkhangelsky and Imbens 2024).

A label found in one group only has no such comparison. While those rows are few, the propensity is tilted
so that labels with like traits stand in for them. Beyond that it is 0 or 1, and `find_overlap` drops them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from causal_dag.core.words import listing, number
from causal_dag.errors import DataError
from causal_dag.estimators.groups.hashed_rows import Rows
from causal_dag.estimators.groups.overlap import find_overlap
from causal_dag.estimators.groups.sample import Groups, require_both_groups
from causal_dag.learning.level_effects import fit_levels, in_mixed_labels, tilt_to_balance
from causal_dag.learning.weighted_glm import ALL_FAMILIES, fit_weighted, standardised
from causal_dag.numerics.arrays import Floats, Mask, is_binary

_MOST_STOOD_IN_FOR = 0.2  # As shares of the target population.
_WORTH_A_NOTE = 0.01
_CERTAIN = 30.0
_TARGET_SPREAD = 0.15  # About one half, where the logistic curve is nearly straight.
_ROWS_OF_A_PRIOR = 5
_SCATTER = 0.5  # In log odds: less than what a small label leaves unknown.


def propensity(groups: Groups) -> Floats:
    """Each row's chance of treatment, of shape (replications, rows)."""
    if len(groups.treated) == 1:
        require_both_groups(groups)
    tables = [Rows.of(groups, each) for each in range(len(groups.treated))]
    if not groups.wide:
        return np.array([rows.restore(_recalibrated(rows)) for rows in tables])
    fits = [_refit(groups, rows) for rows in tables]
    chances = np.array([fit.rows.restore(expit(fit.index)) for fit in fits])
    for fit, kept, chance in zip(fits, find_overlap(groups, chances).kept, chances, strict=True):
        index = _tilted(groups, fit, kept[fit.rows.order])
        if "matching" in groups.plan.method:
            # Thousands of one-row labels share a score, and would all lean on the same few matches.
            draws = np.random.default_rng(groups.plan.options.seed).uniform(-1, 1, len(index))
            index += _SCATTER * draws * fit.alone
        chance[:] = fit.rows.restore(expit(index))
    return chances


def outcome_means(groups: Groups) -> tuple[Floats, Floats]:
    """Each row's expected outcome if untreated, and if treated."""
    means = np.array([_outcome_means(Rows.of(groups, each)) for each in range(len(groups.treated))])
    return means[:, 0], means[:, 1]


def notes(groups: Groups, kept: Mask) -> Iterator[str]:
    """What became of the labels that one group lacks. ``kept`` marks the first replication's rows."""
    treated = groups.treated[0]
    outcome = groups.outcome[0]
    wanted = _wanted(groups, treated)
    mixed = in_mixed_labels([codes[0] for codes in groups.wide.values()], treated)
    if (share := (wanted & kept & ~mixed).sum() / max((wanted & kept).sum(), 1)) > _WORTH_A_NOTE:
        yield (
            f"{share:.0%} of the rows that the effect is averaged over have a label of {_names(groups)} that "
            "the other group lacks. Similar labels stand in for theirs, which may leave some confounding. "
            "The interval does not allow for that."
        )
    if (lost := wanted & ~kept & ~mixed).sum() > _WORTH_A_NOTE * wanted.sum():
        is_treated = bool(treated[lost].mean() > 0.5)
        group = treated == is_treated
        means = [number(outcome[group & rows].mean(), 3) for rows in (lost, kept)]
        advice = "" if is_treated else " --estimand att needs none of them."
        yield (
            f"The {'treated' if is_treated else 'untreated'} rows that were left out for their label have a "
            f"mean outcome of {means[0]}, against {means[1]} for the others.{advice}"
        )


@dataclass(frozen=True)
class _Refit:
    rows: Rows
    index: Floats  # The log odds.
    alone: Mask  # The rows that others must stand in for.
    traits: list[Floats]  # Sets of columns to balance, the most thorough first.


def _recalibrated(rows: Rows) -> Floats:
    target = rows.treated.astype(float)
    basis = _basis(rows.curves, rows.cross_fit(target))
    return _fitted("logistic", basis, target, np.ones_like(rows.treated))


def _refit(groups: Groups, rows: Rows) -> _Refit:
    treated = rows.treated
    target = rows.treated.astype(float)
    mixed = in_mixed_labels(rows.codes, treated)
    if not mixed.any():
        raise DataError(
            f"No label of {_names(groups)} has both treated and untreated rows, so the effect of "
            f"'{groups.design.treatment[0].name}' cannot be told from the labels' own.",
            "It takes more rows to a label, or a treatment that varies within labels.",
        )
    # FTRL's part for the labels stays out: beside a label's count, it would give a row's own group away.
    basis = _basis(rows.curves, rows.cross_fit(target)[0])
    shrunk, effects = fit_levels(basis, rows.codes, target, None, shrunk=True)
    index = np.where(treated, _CERTAIN, -_CERTAIN)
    codes = [labels[mixed] for labels in rows.codes]
    index[mixed] = fit_levels(basis[:, mixed], codes, target[mixed], shrunk[mixed], shrunk=False)[0]
    alone = (wanted := _wanted(groups, treated)) & ~mixed
    if alone.sum() > _MOST_STOOD_IN_FOR * wanted.sum():
        return _Refit(rows, index, alone, [basis])
    index[alone] = _fitted("linear", _basis(shrunk, effects), index, mixed)[alone]
    # What a label's rows are like says something about the label too.
    rest = shrunk - effects.sum(axis=0)
    usual = [
        (np.bincount(c, rest - rest.mean()) / (np.bincount(c) + _ROWS_OF_A_PRIOR))[c] for c in rows.codes
    ]
    if groups.plan.estimand == "att":
        # A small label's effect is less certain, and a convex outcome is higher on average for that.
        information = expit(shrunk) * expit(-shrunk)
        usual += [1 / (1 + np.bincount(c, information))[c] for c in rows.codes]
    traits = _basis(basis[1:], effects, *usual, effects**2)
    # A square in the tilt would fold the one score that matching goes by.
    first = [] if "matching" in groups.plan.method else [traits]
    return _Refit(rows, index, alone, [*first, traits[: -len(effects)]])


def _tilted(groups: Groups, fit: _Refit, kept: Mask) -> Floats:
    index = fit.index.copy()
    used = kept & (np.abs(fit.index) < _CERTAIN)
    for traits in fit.traits if used.any() else ():
        treated = fit.rows.treated[used]
        is_att = groups.plan.estimand == "att"
        if (
            found := tilt_to_balance(index[used], traits[:, used], treated, among_treated=is_att)
        ) is not None:
            index[used] = found
            return index
    return np.where(fit.alone, np.where(fit.rows.treated, _CERTAIN, -_CERTAIN), index)


def _outcome_means(rows: Rows) -> Floats:
    """A regression for each group, to which FTRL adds what it can learn of the residuals.

    On the outcome itself it would also learn some of the effect, and of the confounding: a treated row has
    one treated neighbour fewer than an untreated row of its label, which would set their scores apart.
    """
    outcome = rows.outcome
    treated = rows.treated
    columns = [rows.curves]
    family = "logistic" if is_binary(outcome) else "linear"
    if rows.codes:  # A rare outcome says little about a label, but how often it is treated says much.
        effects = fit_levels(_basis(rows.columns), rows.codes, treated.astype(float), None, shrunk=True)[1]
        columns += [effects, effects**2]

    def regress(*more: Floats) -> Floats:
        basis = _basis(*columns, *more)
        return np.array([_fitted(family, basis, outcome, arm) for arm in (~treated, treated)])

    residuals = outcome - np.choose(treated, regress())
    return rows.restore(regress(rows.cross_fit(0.5 + _TARGET_SPREAD * residuals / (residuals.std() or 1))))


def _wanted(groups: Groups, treated: Mask) -> Mask:
    return treated | (groups.plan.estimand != "att")


def _names(groups: Groups) -> str:
    return listing((f"'{term.name}'" for term in sorted(groups.wide)), "or")


def _basis(*columns: Floats) -> Floats:
    return np.asarray(standardised(np.vstack(columns)[None])[0])


def _fitted(family: str, basis: Floats, target: Floats, among: Mask) -> Floats:
    return np.asarray(fit_weighted(ALL_FAMILIES[family], basis[None], target[None], among[None]).mean[0])
