"""The scale on which `auto`'s parts add up, and the size of its noise. Pilot regressions settle both.

A positive outcome may be on the log scale, and the treatment with it. The noise's standard deviation is::

    sigma[unit] * mean^power,   with a power from 0 (even noise) through 1/2 (counts) to 1 (percentages)

The scales are compared by the Gaussian pseudo-likelihood of their errors in the outcome's own units (Carroll
and Ruppert 1988), so skewed noise favours neither. The mean is predicted without the row's own outcome or the
last period's, since weights that followed the noise would bias the effect.

The level is the default. Where the noise is clearly a percentage, the logarithm is, since what multiplies the
noise mostly multiplies the effects too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.row_weights import row_weights
from causal_dag.estimators.series.columns import mixed_model, unit_of
from causal_dag.estimators.series.per_head import amounts
from causal_dag.fitting.grid import FEWEST_PERIODS
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask, is_binary, run_starts
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.mixed_model import MixedFit, fit_mixed
from causal_dag.tables.dataset import Dataset

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_POWERS = np.linspace(0, 1, 5)
# The gain in twice the log likelihood that it takes to choose the logarithm, or noise unlike its scale's own.
_COST_OF_LOG = 5.0
_COST_OF_UNEVEN_NOISE = 12.0
_FEWEST_SPARE_ROWS = 20
_LEAST_MEAN = 0.3  # For a fit on the level, which may fall below zero. As a share of the outcome's mean.
_LEAST_SWING = 0.08  # An outcome that varies by a smaller share of its mean is alike on both scales.
_SKEWED = 1.0
_OFTEN_OFF = 0.1
_TWO_LEVELS = 0.8  # The variance between the rows above and below the mean. Even spread gives 0.75.

Pilot = Callable[..., MixedFit]


@dataclass(frozen=True)
class Scale:
    """Every array starts with an axis of replications."""

    table: Dataset  # With logarithms where they were chosen.
    is_log: Mask
    is_log_log: Mask  # The treatment is logged too.
    weights: Floats | None  # The root of any row weight over the noise's deviation, with a mean of one.
    pilot: MixedFit  # With straight lines. Its last coefficients are the treatment's.
    pilot_slopes: Mapping[Term, Floats]  # Those of the treatment and of the outcome's own lags.


def choose_scale(
    design: Design,
    table: Dataset,
    also: Sequence[Term],
    extra: Sequence[Feature],
    curves: Sequence[Feature],
    errors: Floats,
) -> Scale:
    """``errors`` are those of least squares on the level, with the further terms and the ``extra`` columns.

    The scales are compared with the controls' ``curves``, so that a logarithm need not stand in for them.
    """
    own_lags = [term for term in (*design.controls, *also) if term.name == design.outcome.name]
    controls = [term for term in design.controls if term not in own_lags]
    last = (*own_lags, *design.treatment)

    def pilot(
        table: Dataset, weights: Floats | None, *, is_curved: bool = True, is_dynamic: bool = True
    ) -> MixedFit:
        free = [*design.features(table, controls), *extra, *(curves if is_curved else ())]
        free += design.features(table, last if is_dynamic else design.treatment)
        return fit_mixed(mixed_model(design, table, free, weights))

    is_log = is_log_log = np.zeros(table.replications, bool)
    weights = None
    if design.spare_rows >= _FEWEST_SPARE_ROWS:
        weights = _unit_weights(design, errors)
        observed = design.values(table, design.outcome)
        swings = (observed.min(axis=1) >= 0) & (observed.std(axis=1) > _LEAST_SWING * observed.mean(axis=1))
        if swings.any() and not is_binary(design.dataset.columns[design.outcome.name][:1]):
            by_unit = np.ones_like(errors) if weights is None else weights
            is_log, is_log_log, by_row = _compare_scales(design, table, swings, pilot, by_unit)
            table = _logarithms(design, table, is_log, is_log_log)
            weights = np.where(swings[:, None], by_row, by_unit)
    if (stated := row_weights(design, table)) is not None:
        weights = np.sqrt(stated) * (1 if weights is None else weights)
    if weights is not None:
        weights = weights / weights.mean(axis=1, keepdims=True)
    fitted = pilot(table, weights, is_curved=False)
    slopes = dict(zip(last, fitted.shared.T[-len(last) :], strict=True))
    return Scale(table, is_log, is_log_log, weights, fitted, slopes)


def _compare_scales(
    design: Design, table: Dataset, swings: Mask, pilot: Pilot, by_unit: Floats
) -> tuple[Mask, Mask, Floats]:
    """Whether the outcome is logged, whether the treatment is too, and the rows' weights on that scale."""
    observed = design.values(table, design.outcome)
    may_be_log = (
        swings & (table.columns[design.outcome.name].min(axis=1) > 0) & _suits_logarithms(design, table)
    )
    is_log_log = may_be_log
    if may_be_log.any():
        log_errors, is_log_log = _log_errors(design, table, may_be_log, pilot, by_unit)
    static = pilot(_logarithms(design, table, may_be_log, is_log_log), by_unit, is_dynamic=False)
    static_errors = static.prediction_errors() / by_unit
    least = _LEAST_MEAN * observed.mean(axis=1, keepdims=True)
    mean = np.where(swings[:, None], np.maximum(observed - static_errors, least), 1)
    mean = np.where(
        may_be_log[:, None], _mean_from_logarithms(observed, static_errors * may_be_log[:, None]), mean
    )

    level_weights = by_unit
    if may_be_log.any():
        missed = (observed - _mean_from_logarithms(observed, log_errors)) * by_unit
        log_power, log_deviance = _variance_power(missed, mean, 1)
        # Where the noise is uneven, an unweighted fit would not do the level justice.
        level_weights = by_unit * mean ** -(may_be_log * _variance_power(missed, mean, 0)[0])[:, None]
    errors = pilot(table, level_weights).prediction_errors() / level_weights
    power, deviance = _variance_power(errors * by_unit, mean, 0)
    is_log = may_be_log
    if may_be_log.any():
        is_log = may_be_log & (log_deviance + _COST_OF_LOG < deviance)
        power = np.where(is_log, log_power - 1, power)
        errors = np.where(is_log[:, None], log_errors, errors)
    by_row = mean ** -power[:, None]
    weights = _unit_weights(design, errors * by_row)
    return is_log, is_log & is_log_log, by_row if weights is None else by_row * weights


def _mean_from_logarithms(observed: Floats, errors: Floats) -> Floats:
    """Duan's (1983) smearing estimate, from the errors on the log scale."""
    ratios = np.exp(errors)
    return np.asarray(observed / ratios * ratios.mean(axis=1, keepdims=True))


def _suits_logarithms(design: Design, table: Dataset) -> Mask:
    """Whether a slope on the log scale can be turned back.

    Several switches at once have no one step to turn back. An amount that is often off, or has two usual
    levels, shows the step between them, and the logarithm would make up the slopes at either end.
    """
    suits = np.ones(table.replications, bool)
    for name in design.plan.question.treatment_names:
        values = table.columns[name]
        if is_binary(design.dataset.columns[name][:1]):
            suits &= len(design.treatment) == 1
            continue
        deviations = values - values.mean(axis=1, keepdims=True)
        high = np.mean(deviations > 0, axis=1)
        between = np.mean(np.maximum(deviations, 0), axis=1) ** 2 / (high * (1 - high))
        suits &= (between < _TWO_LEVELS * deviations.var(axis=1)) & (
            np.mean(values == 0, axis=1) < _OFTEN_OFF
        )
    return suits


def _log_errors(
    design: Design, table: Dataset, may_be_log: Mask, pilot: Pilot, weights: Floats
) -> tuple[Floats, Mask]:
    """The residuals on the log scale, and whether they are those with the treatment's logarithm."""
    question = design.plan.question
    is_positive = np.all([table.columns[name].min(axis=1) > 0 for name in question.treatment_names], axis=0)
    is_log_log = may_be_log & is_positive & (not question.horizon)
    straight = pilot(_logarithms(design, table, may_be_log, np.zeros_like(may_be_log)), weights)
    errors = straight.prediction_errors()
    if is_log_log.any():
        bent = pilot(_logarithms(design, table, may_be_log, is_log_log), weights)
        is_log_log &= bent.variance < straight.variance
        if is_log_log.any():
            errors = np.where(is_log_log[:, None], bent.prediction_errors(), errors)
    return errors / weights, is_log_log


def _logarithms(design: Design, table: Dataset, is_log: Mask, is_log_log: Mask) -> Dataset:
    """Beside a logged outcome, a positive and skewed control is logged too."""
    if not is_log.any():
        return table
    chosen = {}
    for key in amounts(design, table, design.controls):
        values = table.columns[key]
        deviations = values - values.mean(axis=1, keepdims=True)
        squares = deviations**2
        skewness = np.vecdot(squares, deviations) / table.rows / squares.mean(axis=1) ** 1.5
        chosen[key] = is_log & (values.min(axis=1) > 0) & (skewness > _SKEWED)
    chosen |= dict.fromkeys(design.plan.question.treatment_names, is_log_log)
    chosen[design.outcome.name] = is_log
    columns = dict(table.columns)
    for key, is_logged in chosen.items():
        if is_logged.any():
            columns[key] = np.log(columns[key], out=columns[key].copy(), where=is_logged[:, None])
    return replace(table, columns=columns)


def _variance_power(errors: Floats, mean: Floats, natural: float) -> tuple[Floats, Floats]:
    """The power of the mean that the errors grow with, and minus twice their log likelihood under it."""
    logarithms = np.log(mean)
    logarithms -= logarithms.mean(axis=1, keepdims=True)  # The likelihood's other term is then zero.
    step = np.exp(-2 * _POWERS[1] * logarithms)
    squares = errors**2
    totals = []
    for _ in _POWERS:
        totals.append(squares.sum(axis=1))
        squares *= step
    deviances = errors.shape[1] * np.log(np.array(totals).T + 1e-300)
    deviances += _COST_OF_UNEVEN_NOISE * (natural != _POWERS)
    return _POWERS[deviances.argmin(axis=1)], deviances.min(axis=1)


def _unit_weights(design: Design, errors: Floats) -> Floats | None:
    """One over each unit's standard deviation, shrunk by empirical Bayes on the log scale.

    A log variance from n rows has a variance of about (kurtosis - 1) / n, so skewed noise is shrunk more.
    """
    unit = unit_of(design)
    if not 1 < unit[-1] + 1 <= design.rows / FEWEST_PERIODS:
        return None
    starts = run_starts(unit)
    counts = np.diff(starts, append=design.rows)
    squares = errors**2
    pooled = squares.mean(axis=1, keepdims=True) + 1e-150
    squares /= pooled
    variances = (np.add.reduceat(squares, starts, axis=1) + 1) / (counts + 1)
    kurtosis = (np.add.reduceat(squares**2, starts, axis=1) / variances**2).sum(axis=1) / design.rows
    sampling = np.maximum(kurtosis[:, None] - 1, 2) / counts
    logarithms = np.log(variances)
    logarithms -= logarithms.mean(axis=1, keepdims=True)
    between = np.maximum((logarithms**2 - sampling).mean(axis=1, keepdims=True), 0)
    return np.asarray(np.exp(-logarithms * between / (between + sampling) / 2).take(unit, axis=1))
