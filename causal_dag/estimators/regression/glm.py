"""Logistic and Poisson regression, reported as average marginal effects on the outcome's own scale.

With index η = x'β + c'γ + intercepts and mean μ(η), the effect is the average over rows of::

    μ(η at x = 1) - μ(η at x = 0)    for a 0/1 treatment
    μ'(η) Σβ                         for an amount

Its influence function has two parts: that of the coefficients, by the delta method, and that of averaging
over these rows and no others. Any table of the same dates has the same calendar, so by default the second
part leaves out what follows the calendar.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.collinearity import fixed_treatment
from causal_dag.estimators.design import Design
from causal_dag.estimators.details import GlmDetails
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.default_errors import default_errors
from causal_dag.estimators.regression.linear_fit import linear_estimates
from causal_dag.estimators.regression.to_statsmodels import glm_results
from causal_dag.learning.basis import standardise
from causal_dag.learning.glm import FAMILIES, MOST_STEPS, GlmFit, Information, fit_glm
from causal_dag.numerics.arrays import Floats, Integers, Mask, first_maximum, run_starts
from causal_dag.numerics.combining import added
from causal_dag.numerics.least_squares import Influence, LinearFit, least_squares
from causal_dag.numerics.matrix import Matrix
from causal_dag.numerics.variances import period_ranks, side_by_side
from causal_dag.tables.dataset import Dataset

_ROWS_IN_A_CHUNK = 15_000  # For speed alone.
_ONLY_ROUNDING = 1e-9  # Unit means that vary this little, beside their column, are equal.
_MOST_INCIDENTAL_BIAS = 0.011  # A judgement: just above that of ten rows a unit.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = Design(plan, dataset)
    design.require_enough_rows()
    return by_chunks(dataset, lambda chunk: _fit_chunk(design, chunk, explain), rows=_ROWS_IN_A_CHUNK)


def _fit_chunk(design: Design, chunk: Dataset, explain: bool) -> Estimates:
    plan = design.plan
    count = len(design.treatment)
    outcome = design.values(chunk, design.outcome)
    is_right_kind = _check_outcome(plan, outcome, explain)
    matrix = design.matrix(chunk)
    _, contrasts = design.contrasts(explain)
    linear = least_squares(matrix, contrasts)  # It finds redundant columns, and a treatment that is fixed.
    columns, starts = _columns(design, matrix, linear)
    model = fit_glm(FAMILIES[plan.method], columns, outcome, starts)
    information = Information(columns, model.variance, starts)
    worked = is_right_kind & model.converged & information.kept[:, -count:].all(axis=1)
    if explain and not worked[0] and not fixed_treatment(design, chunk, linear).any():
        raise _failure(design, matrix, model, columns)

    treatment = np.stack([design.values(chunk, term) for term in design.treatment], axis=1)
    residuals = outcome - model.mean
    calendar = _calendar_basis(design, chunk)
    effects = [
        _average_effect(plan, model, information, treatment, residuals, each, calendar) for each in contrasts
    ]
    values, sources = zip(*effects, strict=True)
    influences = [added(each, plan.errors) if len(each) > 1 else each[0] for each in sources]
    found = [
        default_errors(design, whole, matrix, parts) for whole, parts in zip(influences, sources, strict=True)
    ]
    errors, kinds = zip(*found, strict=True)
    fitted = replace(linear, value=np.where(worked, values, np.nan).T, influence=influences[0])
    estimates = linear_estimates(design, chunk, matrix, fitted, side_by_side(errors), explain, kind=kinds[0])
    if estimates.fit_summary is None:
        return estimates

    is_logistic = plan.method == "logistic"
    summary = replace(
        estimates.fit_summary,
        notes=[*estimates.fit_summary.notes, *_notes(design, model)],
        details=GlmDetails(float(model.coefficients[0, -count:].sum()), "odds" if is_logistic else "rate"),
        statsmodels=partial(glm_results, design, matrix, linear, kinds[0], is_logistic),
    )
    if _uses_unit_means(design):
        description = Note("estimates.with_unit_means", summary=plan.traits.summary)
        summary = replace(summary, description=description, statsmodels=None)
    return replace(estimates, fit_summary=summary)


def _check_outcome(plan: Plan, outcome: Floats, explain: bool) -> Mask:
    """With robust errors, Poisson regression needs only the mean to be right, so amounts do as counts."""
    if plan.method == "logistic":
        wrong = (outcome != 0) & (outcome != 1)
        needs = "an outcome of 0s and 1s"
        repair = f"Recode it, or use {flag('method', 'poisson')} for counts, or the default method."
    elif plan.errors == "classical":
        wrong = (outcome < 0) | (outcome % 1 != 0)
        needs = "counts for classical errors"
        repair = "The default errors take any outcome of 0 or more, and the default method any number."
    else:
        wrong = outcome < 0
        needs = "an outcome of 0 or more"
        repair = "Use the default method."
    if explain and wrong.any():
        raise DataError(
            f"The method '{plan.method}' needs {needs}, but '{plan.question.outcome}' holds "
            f"{outcome[wrong].min():.10g}.",
            repair,
        )
    return np.asarray(np.all(~wrong, axis=1))


def _columns(design: Design, matrix: Matrix, linear: LinearFit) -> tuple[Floats, Integers]:
    """The GLM's columns, and the rows at which a new intercept starts.

    They are any unit means, any period indicators and then the regressors, with redundant ones as zeros.
    """
    unit = design.axes.unit
    period = design.axes.period
    ranks = period_ranks(period) if period is not None and design.plan.options.period_effects else None
    width = matrix.width + (0 if ranks is None else int(ranks.max()))
    job = f"A {design.plan.method} fit to {width:,} columns"
    require_memory(40 * width * design.rows * matrix.replications, job, "Use fewer controls or periods.")
    columns = matrix.raw()[:, :-1]
    columns -= columns.mean(axis=2, keepdims=True)
    columns[linear.own_share == 0] = 0
    if ranks is not None:
        indicators = ranks == np.arange(1, ranks.max() + 1)[:, None]
        columns = np.hstack([np.broadcast_to(indicators, (len(columns), *indicators.shape)), columns])
    if unit is None or not design.unit_effects:
        return columns, np.zeros(1, np.int64)
    if _uses_unit_means(design):
        means = np.add.reduceat(columns, run_starts(unit), axis=2) / np.bincount(unit)
        means -= means.mean(axis=2, keepdims=True)
        means[means.std(axis=2) < _ONLY_ROUNDING * columns.std(axis=2)] = 0
        return np.hstack([means[..., unit], columns]), np.zeros(1, np.int64)
    return columns, run_starts(unit)


def _uses_unit_means(design: Design) -> bool:
    """An intercept fitted to a few 0s and 1s biases the average effect, by about 1 / rows squared.

    So there it is taken to follow the unit's means of the regressors (Mundlak 1978; Chamberlain 1980).
    """
    if design.plan.method != "logistic" or (unit := design.axes.unit) is None or not design.unit_effects:
        return False
    return bool((1 / np.bincount(unit)).sum() / design.rows > _MOST_INCIDENTAL_BIAS)


def _calendar_basis(design: Design, chunk: Dataset) -> Floats:
    """Orthonormal columns, of shape (rows, columns), of the calendar. Chosen errors get none."""
    terms = [term for term in design.controls if term.name in design.graph.calendar_nodes]
    if not terms or design.errors_are_chosen:
        return np.zeros((design.rows, 0))
    from scipy.linalg import orth

    columns = design.stack(chunk, design.features(chunk, terms)).raw()[0]
    return np.asarray(orth(standardise(columns).T))


def _average_effect(
    plan: Plan,
    model: GlmFit,
    information: Information,
    treatment: Floats,
    residuals: Floats,
    terms: Floats,
    calendar: Floats,
) -> tuple[Floats, list[Influence]]:
    """The effect of the treatment's ``terms`` on each row, averaged; and its error from fit and averaging."""
    family = FAMILIES[plan.method]
    count = len(terms)
    slopes = model.coefficients[:, -count:] * terms
    total = slopes.sum(axis=1, keepdims=True)
    shares = treatment[:, 0] if plan.estimand == "att" else np.ones_like(residuals)
    shares = shares / shares.sum(axis=1, keepdims=True)
    if plan.is_binary:
        untreated = model.index - np.vecmat(slopes, treatment)
        treated_mean = family.mean(untreated + total)
        untreated_mean = family.mean(untreated)
        effects = treated_mean - untreated_mean
        slope = family.variance(treated_mean)
        by_row = shares * (slope - family.variance(untreated_mean))
        by_term = np.vecdot(shares, slope)[:, None] - np.matvec(treatment, by_row)
    else:
        slope = model.variance
        effects = total * slope
        by_row = shares * total * family.variance_slope(model.mean)
        by_term = np.vecdot(shares, slope)[:, None]
    by_coefficient = np.zeros_like(model.coefficients)
    by_coefficient[:, -count:] = by_term * terms
    value = np.vecdot(shares, effects)
    fitting = information.influence(by_row, by_coefficient, residuals)
    df = fitting.residual_df
    if plan.errors == "classical":  # The textbook's: the family's own variance, and these rows as given.
        unit_residuals = np.sqrt(df / residuals.shape[1])[:, None] * np.where(residuals < 0, -1, 1)
        return value, [replace(fitting, residuals=unit_residuals)]
    deviations = effects - value[:, None]
    deviations -= deviations @ calendar @ calendar.T
    averaging = Influence(shares[:, None], deviations, shares, df)
    return value, [fitting, averaging]


def _failure(design: Design, matrix: Matrix, model: GlmFit, columns: Floats) -> DataError:
    outcome = design.outcome.name
    if model.converged[0]:
        where = "" if design.axes.unit is None else " within any unit whose treatment does"
        return DataError(f"The outcome '{outcome}' does not vary{where}, so there is nothing to fit.")
    rows = int(model.separated[0].sum())
    if not rows:
        return DataError(
            f"The fit did not converge in {MOST_STEPS} steps.",
            "Look for controls that nearly repeat each other, or for extreme values.",
        )
    # Unit means repeat the other columns, which are any period indicators and then the regressors.
    width = columns.shape[1] // 2 if _uses_unit_means(design) else columns.shape[1]
    names = ["the period"] * (width - matrix.width + 1) + matrix.names[:-1]
    culprit = names[first_maximum(np.abs(model.coefficients[0]) * columns[0].std(axis=1)) % width]
    return DataError(
        f"The outcome '{outcome}' is separated: '{culprit}', alone or with other columns, predicts it "
        f"perfectly in {counted(rows, 'row')}, so a coefficient has no finite estimate.",
        "Merge rare categories, leave those rows out, or use the default method.",
    )


def _notes(design: Design, model: GlmFit) -> Iterator[Note]:
    unit = design.axes.unit
    if unit is None or not design.unit_effects:
        return
    if constant := len(np.unique(unit[model.certain[0]])):
        yield Note("estimates.constant_outcome", units=constant)
    if _uses_unit_means(design):
        yield Note("estimates.unit_means_stand_in")
