"""The error of an average of predicted effects: from the fits, and from which rows happened to be seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.core.words import listing
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.estimates import Estimates, with_intervals
from causal_dag.estimators.groups.overlap import Overlap
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.groups.weights import GroupWeights
from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal, run_starts
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import StandardErrors, from_variance

# A fit pulls itself towards each row, and so hides part of its error. This power of 1 - leverage restores it.
_POWERS = {"hc0": 0.0, "hc1": 0.0, "hc3": 1.0, "cluster": 0.0, "cr2": 0.5}
_EXACT_FIT = 1e-6
_NEARLY_EXACT = 0.01


@dataclass(frozen=True)
class Effect:
    """To first order, value - truth = sum of pull x residual + share x (effect - value) + extra.

    All but ``value`` and ``parameters`` have shape (replications, rows).
    """

    value: Floats
    pull: Floats
    residuals: Floats
    leverage: Floats  # With users, that of the row's user: see `WeightedFit.leverage`.
    shares: Floats  # Of the target population.
    effects: Floats
    parameters: Floats | float  # How many the residuals have paid for.
    extra: Floats | float = 0.0


def chosen_errors(groups: Groups, usual: str) -> str:
    """``usual`` is the method's own kind for independent rows."""
    plan = groups.plan
    if plan.options.errors not in (None, "classical", *_POWERS):
        raise OptionError(
            f"The method '{plan.method}' has no {plan.errors} errors for a 0/1 treatment.",
            f"Use --errors {listing(list(_POWERS)[1:], 'or')}, or --method regression.",
        )
    return plan.options.errors or (usual if groups.cluster is None else "cr2")


def leverage_starts(groups: Groups, errors: str) -> Integers | None:
    """Where each user's rows begin, if a user's leverage is called for. One with its own column has none."""
    if errors not in ("cluster", "cr2") or groups.cluster is None or groups.unit_is_control:
        return None
    return run_starts(groups.cluster)


def target_shares(groups: Groups, kept: Mask) -> Floats:
    target = kept & groups.treated if groups.plan.estimand == "att" else kept
    return np.asarray(target / target.sum(axis=1, keepdims=True))


def spread_of_effect(
    groups: Groups, effect: Effect, errors: str, *, few_rows: bool = False
) -> StandardErrors:
    """``few_rows`` lowers the degrees of freedom where a few rows carry the estimate, as users always do."""
    if errors == "cluster":  # As in a regression: the usual standard error, beside the safer interval.
        plain = _totals(groups, _scores(effect, 0.0), errors)
        count = np.count_nonzero(plain, axis=1)
        std_error = np.sqrt(np.vecdot(plain, plain) * count / (count - 1))[:, None]
        return replace(spread_of_effect(groups, effect, "cr2"), std_error=std_error)
    if errors == "classical":
        return _homoskedastic(effect)
    power = _POWERS[errors]
    reach = np.abs(effect.pull)
    treated = groups.treated
    if groups.plan.estimand == "att":
        reach = np.maximum(reach, effect.shares)
    scores = _totals(groups, _scores(effect, power), errors)
    risk = _totals(groups, reach, errors) ** 2
    variance = np.vecdot(scores, scores)
    rows = np.count_nonzero(reach, axis=1)
    df = rows - effect.parameters
    if errors == "hc0":
        df = np.full(len(rows), np.inf)
    elif errors == "hc1":
        variance *= rows / df
    elif (exact := effect.leverage > 1 - _EXACT_FIT).any():
        # Rows that are fitted exactly show no error. They are taken to have as much as the others.
        hidden = (_totals(groups, reach * exact, errors) ** 2).sum(axis=1)
        variance /= 1 - hidden / risk.sum(axis=1)
    if few_rows and errors == "hc3":
        # HC3 errs on the wide side, which already covers about half of what Satterthwaite's rule guards.
        smaller = np.minimum(*(np.count_nonzero(reach * arm, axis=1) for arm in (treated, ~treated)))
        df = np.minimum(np.minimum(df, smaller - 1), 2 * (_satterthwaite(risk) + 1))
    if errors == "cr2":
        df = np.minimum(df, _satterthwaite(risk))
        variance[~_has_two_users_a_group(groups, reach > 0)] = np.nan
    return from_variance(variance[:, None], np.where(df > 0, df, np.nan)[:, None])


def finish(
    groups: Groups,
    overlap: Overlap,
    effect: Effect,
    spread: StandardErrors,
    explain: bool,
    comparison: tuple[Floats, Floats],
    words: tuple[str, str],
    notes: Sequence[str] = (),
) -> Estimates:
    """``comparison`` is the weights and the propensity, and ``words`` the description and kind of errors."""
    estimates = with_intervals(
        effect.value[:, None], spread, np.asarray(overlap.kept.any(axis=1)), groups.plan.options.level
    )[0]
    if not explain:
        return estimates
    from causal_dag.estimators.groups.evidence import describe

    if np.isnan(estimates.value[0]):
        raise _failure(groups, overlap, words[1])
    compared = GroupWeights(comparison[0][0], comparison[1][0], overlap.dropped)
    account = describe(groups, compared, *words, (*overlap.notes, *notes), overlap.estimand, overlap.scope)
    size = np.abs(effect.pull) + effect.shares
    residuals = _scores(effect, 0.0) * reciprocal(size, size > 0)
    influence = Influence(size[:, None], residuals, 0 * size, np.array([size.size - 1.0]))
    return replace(estimates, account=replace(account, influence=(groups.design, influence)))


def _homoskedastic(effect: Effect) -> StandardErrors:
    """Every row that a model learns from is taken to be equally noisy."""
    used = effect.pull != 0
    residuals = np.where(used, effect.residuals, 0)
    df = used.sum(axis=1) - effect.parameters
    averaging = np.where(effect.shares > 0, effect.shares * (effect.effects - effect.value[:, None]), 0)
    noise = np.vecdot(residuals, residuals) / np.where(df > 0, df, np.nan)
    variance = noise * np.vecdot(effect.pull, effect.pull) + np.vecdot(averaging, averaging)
    return from_variance(variance[:, None], np.maximum(df, 1)[:, None])


def _scores(effect: Effect, power: float) -> Floats:
    fitting = effect.pull * effect.residuals
    averaging = effect.effects - effect.value[:, None]
    averaging = np.where(effect.shares > 0, effect.shares * averaging, 0)
    if power:
        room = 1 - effect.leverage
        # HC3 would inflate a nearly exact row without bound, so it stops at ten times HC2's unbiased figure.
        fitting *= np.sqrt(reciprocal(room, room >= _EXACT_FIT)) / room.clip(_NEARLY_EXACT) ** (power - 0.5)
        averaging /= (1 - effect.shares) ** power
    return np.asarray(np.where(effect.pull != 0, fitting, 0) + averaging + effect.extra)


def _totals(groups: Groups, values: Floats, errors: str) -> Floats:
    if groups.cluster is None or errors not in ("cluster", "cr2"):
        return values
    return np.add.reduceat(values, run_starts(groups.cluster), axis=1)


def _satterthwaite(risk: Floats) -> Floats:
    """The degrees of freedom of a sum of squares with these expected sizes, less one for their mean."""
    return np.asarray(np.maximum(risk.sum(axis=1) ** 2 / np.vecdot(risk, risk) - 1, 1))


def _has_two_users_a_group(groups: Groups, used: Mask) -> Mask:
    arms = (_totals(groups, (used & arm).astype(float), "cr2") for arm in (groups.treated, ~groups.treated))
    return np.asarray(np.minimum(*(np.count_nonzero(each, axis=1) for each in arms)) >= 2)


def _failure(groups: Groups, overlap: Overlap, errors: str) -> DataError:
    if errors in ("cluster", "cr2") and not _has_two_users_a_group(groups, overlap.kept)[0]:
        return DataError(
            "All the treated rows, or all the untreated ones, belong to one unit, so units cannot be "
            "compared for clustered errors.",
            "Give --errors hc3 if a unit's rows are independent of each other.",
        )
    if not np.isfinite(np.vecdot(groups.outcome, groups.outcome)).all():
        return DataError("The outcome's numbers are too large to square.", "State them in larger units.")
    counts = [int((overlap.kept & arm).sum()) for arm in (groups.treated, ~groups.treated)]
    return DataError(
        f"Too few rows: {counts[0]:,} treated and {counts[1]:,} untreated rows cannot give a model of the "
        "outcome and an interval.",
        "Add data, or use fewer controls (--prefer smallest).",
    )
