"""The scale on which `auto`'s parts add up, and the size of its noise. Pilot regressions settle both.

A positive outcome may be on the log scale, and the treatment with it. The noise's standard deviation is::

    sigma[unit] * mean^power,   with a power from 0 (even noise) through 1/2 (counts) to 1 (percentages)

The scales are compared by the Gaussian pseudo-likelihood of their errors in the outcome's own units (Carroll
and Ruppert 1988), so skewed noise favours neither. The level is the default. Where the noise is clearly a
percentage, so is the logarithm, since what multiplies the noise mostly multiplies the effects too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.estimators.design import Design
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

Pilot = Callable[[Dataset, Floats], MixedFit]


@dataclass(frozen=True)
class Scale:
    """Every array starts with an axis of replications."""

    table: Dataset  # With logarithms where they were chosen.
    is_log: Mask
    is_log_log: Mask  # The treatment is logged too.
    weights: Floats | None  # One over the noise's standard deviation, with a mean of one.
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

    def pilot(table: Dataset, weights: Floats | None, curves: Sequence[Feature] = curves) -> MixedFit:
        free = [*design.features(table, controls), *extra, *curves, *design.features(table, last)]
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
    if weights is not None:
        weights = weights / weights.mean(axis=1, keepdims=True)
    fitted = pilot(table, weights, ())
    slopes = dict(zip(last, fitted.shared.T[-len(last) :], strict=True))
    return Scale(table, is_log, is_log_log, weights, fitted, slopes)


def _compare_scales(
    design: Design, table: Dataset, swings: Mask, pilot: Pilot, by_unit: Floats
) -> tuple[Mask, Mask, Floats]:
    """Whether the outcome is logged, whether the treatment is too, and the rows' weights on that scale."""
    observed = design.values(table, design.outcome)
    errors = pilot(table, by_unit).residuals() / by_unit
    least = _LEAST_MEAN * observed.mean(axis=1, keepdims=True)
    mean = np.where(swings[:, None], np.maximum(observed - errors, least), 1)
    may_bend = swings & (table.columns[design.outcome.name].min(axis=1) > 0) & _suits_logarithms(design)
    is_log = is_log_log = may_bend
    if not may_bend.any():
        power, _ = _variance_power(errors * by_unit, mean, 0)
    else:
        log_errors, is_log_log = _log_errors(design, table, may_bend, pilot, by_unit)
        ratios = np.exp(log_errors)
        mean = np.where(may_bend[:, None], observed / ratios * ratios.mean(axis=1, keepdims=True), mean)
        log_power, log_deviance = _variance_power((observed - mean) * by_unit, mean, 1)
        # Where the noise is uneven, an unweighted fit would not do the level justice.
        rough_power = may_bend * _variance_power((observed - mean) * by_unit, mean, 0)[0]
        if rough_power.any():
            rough = by_unit * mean ** -rough_power[:, None]
            errors = pilot(table, rough).residuals() / rough
        power, deviance = _variance_power(errors * by_unit, mean, 0)
        is_log = may_bend & (log_deviance + _COST_OF_LOG < deviance)
        power = np.where(is_log, log_power - 1, power)
        errors = np.where(is_log[:, None], log_errors, errors)
    by_row = mean ** -power[:, None]
    weights = _unit_weights(design, errors * by_row)
    return is_log, is_log & is_log_log, by_row if weights is None else by_row * weights


def _suits_logarithms(design: Design) -> bool:
    """Several switches at once have no one step on the log scale to turn back."""
    columns = (design.dataset.columns[name][:1] for name in design.plan.question.treatment_names)
    return len(design.treatment) == 1 or not any(map(is_binary, columns))


def _log_errors(
    design: Design, table: Dataset, may_bend: Mask, pilot: Pilot, weights: Floats
) -> tuple[Floats, Mask]:
    """The residuals on the log scale, and whether they are those with the treatment's logarithm."""
    question = design.plan.question
    is_positive = np.all([table.columns[name].min(axis=1) > 0 for name in question.treatment_names], axis=0)
    is_log_log = may_bend & is_positive & (not question.horizon)
    straight = pilot(_logarithms(design, table, may_bend, np.zeros_like(may_bend)), weights)
    errors = straight.residuals()
    if is_log_log.any():
        bent = pilot(_logarithms(design, table, may_bend, is_log_log), weights)
        is_log_log &= bent.variance < straight.variance
        if is_log_log.any():
            errors = np.where(is_log_log[:, None], bent.residuals(), errors)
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
