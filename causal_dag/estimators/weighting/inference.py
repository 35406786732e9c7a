"""The error of an average of predicted effects: from the fits, and from which rows happened to be seen.

The variance is the sum of the squares of the rows' terms in a `Linearization`, or of their totals by unit.
The kinds of errors correct it as their namesakes do in a regression (MacKinnon and White 1985; Bell and
McCaffrey 2002).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.estimates import Estimates, with_intervals
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.groups.summary import summarise
from causal_dag.estimators.groups.weights import GroupWeights
from causal_dag.estimators.options import CLUSTERED_ERRORS
from causal_dag.learning.balance import effective_size
from causal_dag.learning.glm import GlmFit
from causal_dag.learning.overlap import Overlap
from causal_dag.numerics.arrays import Floats, Mask, reciprocal, run_starts
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import StandardErrors, from_variance

# A fit moves towards each row, and so hides part of its error. This power of 1 - leverage restores it.
_POWERS = {"hc0": 0.0, "hc1": 0.0, "hc3": 1.0, "cluster": 0.0, "cr2": 0.5}
_EXACT_FIT = 1e-6  # What rounding may leave of 1 - leverage.
_NEARLY_EXACT = 0.01  # A judgement: HC3 then stops at ten times HC2's residual.


@dataclass(frozen=True)
class Linearization:
    """To first order, value - truth = sum of influence x residual + share x (effect - value) + the rest.

    All but ``value`` and ``parameters`` have shape (replications, rows).
    """

    value: Floats
    influence: Floats
    residuals: Floats
    leverage: Floats  # See `row_leverage`.
    shares: Floats  # Of the target population.
    effects: Floats
    parameters: Floats | float  # How many the residuals have paid for.
    from_weights: Floats | float = 0.0  # The rest, which comes of fitting them.

    def from_averaging(self) -> Floats:
        """Each row's term for being among those that happened to be seen."""
        return np.where(self.shares > 0, self.shares * (self.effects - self.value[:, None]), 0)


@dataclass(frozen=True)
class Weighting:
    """Arrays have shape (replications, rows)."""

    propensity: Floats
    overlap: Overlap
    weights: Floats
    is_capped: Mask | None = None
    multipliers: Floats | float = 1.0  # How many target rows each stands for. The weights include them.


def chosen_errors(groups: Groups, usual: str) -> str:
    """``usual`` is the method's own kind for independent rows."""
    plan = groups.plan
    if plan.options.errors not in (None, "classical", *_POWERS):
        raise OptionError(
            f"The method '{plan.method}' has no {plan.errors} errors for a 0/1 treatment.",
            f"Use {flag('errors', 'hc1')}, hc3, cluster or cr2, or {flag('method', 'regression')}.",
        )
    return plan.options.errors or (usual if groups.cluster is None else "cr2")


def row_leverage(groups: Groups, errors: str, fit: GlmFit, columns: Floats, influence: Floats) -> Floats:
    """For clustered errors it is that of the row's unit, unless each unit has a column of its own."""
    information = fit.information(columns)
    if errors not in CLUSTERED_ERRORS or groups.cluster is None or groups.unit_is_control:
        return information.leverage
    direction = influence * reciprocal(fit.weights, fit.weights > 0)
    return information.cluster_leverage(direction, run_starts(groups.cluster))


def propensity_influence(
    groups: Groups, basis: Floats, model: GlmFit, effect: Linearization, is_capped: Mask | bool = False
) -> Floats:
    """Fitted weights balance by design what the outcome's model missed, so that part is no error."""
    residuals = groups.treated - model.mean
    log_weight_slope = np.where(is_capped, 0, ~groups.treated if groups.among_treated else -residuals)
    gradient = np.matvec(basis, effect.influence * effect.residuals * log_weight_slope)
    return np.asarray(model.sensitivity(basis, gradient) * residuals)


def effect_estimates(
    groups: Groups, overlap: Overlap, effect: Linearization, errors: str, *, allow_for_few_rows: bool = False
) -> Estimates:
    """``allow_for_few_rows`` lowers the degrees of freedom where a few rows carry the estimate."""
    usable = np.asarray(overlap.kept.any(axis=1))
    if (censoring := groups.censoring) is not None:
        scores = np.where(effect.influence != 0, effect.influence * effect.residuals, 0)
        effect = replace(effect, from_weights=effect.from_weights + censoring.influence(scores))
        usable &= ~(censoring.unrepresented & overlap.kept).any(axis=1)
    if errors == "classical":
        std_errors = _homoskedastic(effect)
    elif errors == "cluster":  # As in a regression: the usual standard error, beside the safer interval.
        totals = _totals(groups, _scores(effect, 0.0), errors)
        count = np.count_nonzero(totals, axis=1)
        usual = np.sqrt(np.vecdot(totals, totals) * count / (count - 1))[:, None]
        std_errors = replace(_sandwich(groups, effect, "cr2", allow_for_few_rows), std_error=usual)
    else:
        std_errors = _sandwich(groups, effect, errors, allow_for_few_rows)
    return with_intervals(effect.value[:, None], std_errors, usable, groups.plan.options.level)[0]


def explained(
    estimates: Estimates,
    groups: Groups,
    weighting: Weighting,
    effect: Linearization,
    description: Note,
    errors: str,
    notes: Sequence[Note] = (),
) -> Estimates:
    """For a batch of one: add the summary, or raise the cause of a failure."""
    overlap = weighting.overlap
    if np.isnan(estimates.value[0]):
        raise _failure(groups, overlap, errors)
    if weighting.is_capped is not None and weighting.is_capped.any():
        notes = [*notes, Note("groups.capped_weights", count=int(weighting.is_capped.sum()))]
    comparison = GroupWeights(weighting.weights[0], weighting.propensity[0], overlap.dropped)
    summary = summarise(groups, comparison, overlap, description, errors, notes)
    size = np.abs(effect.influence) + effect.shares
    influence = Influence(
        weights=size[:, None],
        residuals=_scores(effect, 0.0) * reciprocal(size, size > 0),
        leverage=np.zeros_like(size),
        residual_df=np.array([size.size - 1.0]),
    )
    return replace(estimates, fit_summary=replace(summary, influence=(groups.design, influence)))


def _sandwich(groups: Groups, effect: Linearization, errors: str, allow_for_few_rows: bool) -> StandardErrors:
    size = np.abs(effect.influence)
    if groups.uses_own_outcomes:
        size = np.maximum(size, effect.shares)
    scores = _totals(groups, _scores(effect, _POWERS[errors]), errors)
    expected_squares = _totals(groups, size, errors) ** 2
    variance = np.vecdot(scores, scores)
    rows = np.count_nonzero(size, axis=1)
    df = rows - effect.parameters
    is_exact = effect.leverage > 1 - _EXACT_FIT
    if errors == "hc0":
        df = np.full(len(rows), np.inf)
    elif errors == "hc1":
        variance *= rows / df
    elif is_exact.any():
        # Rows that are fitted exactly show no error. They are taken to have as much as the others.
        hidden = (_totals(groups, size * is_exact, errors) ** 2).sum(axis=1)
        variance /= 1 - hidden / expected_squares.sum(axis=1)
    if allow_for_few_rows and errors == "hc3":
        # HC3 errs on the wide side, which already covers about half of what Satterthwaite's rule guards.
        treated_rows = np.count_nonzero(size * groups.treated, axis=1)
        df = np.minimum(df, np.minimum(treated_rows, rows - treated_rows) - 1)
        df = np.minimum(df, 2 * (_satterthwaite(expected_squares) + 1))
    if errors == "cr2":
        df = np.minimum(df, _satterthwaite(expected_squares))
        variance[~_has_two_units_a_group(groups, size > 0)] = np.nan
    return from_variance(variance[:, None], np.where(df > 0, df, np.nan)[:, None])


def _homoskedastic(effect: Linearization) -> StandardErrors:
    """Every row that a model learns from is taken to be equally noisy."""
    used = effect.influence != 0
    residuals = np.where(used, effect.residuals, 0)
    df = used.sum(axis=1) - effect.parameters
    averaging = effect.from_averaging()
    noise = np.vecdot(residuals, residuals) / np.where(df > 0, df, np.nan)
    variance = noise * np.vecdot(effect.influence, effect.influence) + np.vecdot(averaging, averaging)
    return from_variance(variance[:, None], np.maximum(df, 1)[:, None])


def _scores(effect: Linearization, power: float) -> Floats:
    fitting = effect.influence * effect.residuals
    averaging = effect.from_averaging()
    if power:
        room = 1 - effect.leverage
        # HC3 would inflate a nearly exact row without bound.
        fitting *= np.sqrt(reciprocal(room, room >= _EXACT_FIT)) / room.clip(_NEARLY_EXACT) ** (power - 0.5)
        averaging /= (1 - effect.shares) ** power
    return np.asarray(np.where(effect.influence != 0, fitting, 0) + averaging + effect.from_weights)


def _totals(groups: Groups, values: Floats, errors: str) -> Floats:
    if groups.cluster is None or errors not in CLUSTERED_ERRORS:
        return values
    return np.add.reduceat(values, run_starts(groups.cluster), axis=1)


def _satterthwaite(squares: Floats) -> Floats:
    """The degrees of freedom of a sum of squares with these expected sizes, less one for their mean."""
    return np.maximum(effective_size(squares) - 1, 1)


def _has_two_units_a_group(groups: Groups, used: Mask) -> Mask:
    arms = (_totals(groups, (used & arm).astype(float), "cr2") for arm in (groups.treated, ~groups.treated))
    return np.asarray(np.minimum(*(np.count_nonzero(each, axis=1) for each in arms)) >= 2)


def _failure(groups: Groups, overlap: Overlap, errors: str) -> DataError:
    if groups.censoring is not None and (count := int((groups.censoring.unrepresented & overlap.kept).sum())):
        return DataError(
            f"The outcome is missing in {count:,} rows that are unlike any row that has it, so no weight "
            "can stand for them. The treatment, a control or a cause of the censoring sets them apart.",
            "Leave those rows out of the table and of the question, or group rare labels.",
        )
    if errors in CLUSTERED_ERRORS and not _has_two_units_a_group(groups, overlap.kept)[0]:
        return DataError(
            "All the treated rows, or all the untreated ones, belong to one unit, so units cannot be "
            "compared for clustered errors.",
            f"Give {flag('errors', 'hc3')} if a unit's rows are independent of each other.",
        )
    if not np.isfinite(np.vecdot(groups.outcome, groups.outcome)).all():
        return DataError("The outcome's numbers are too large to square.", "State them in larger units.")
    counts = [int((overlap.kept & groups.observed & arm).sum()) for arm in (groups.treated, ~groups.treated)]
    return DataError(
        f"Too few rows: {counts[0]:,} treated and {counts[1]:,} untreated rows cannot give a model of the "
        "outcome and an interval.",
        f"Add data{groups.plan.ways_to_fewer_terms}.",
    )
