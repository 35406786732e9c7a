"""Whether a fit can be trusted: its sampler, its baseline, and the residuals of the outcome's equation.

If the model is right, the noise's innovations in any one posterior draw are independent of each other and of
the causes (Yuan and Johnson 2012). So each test is made on several draws, and its median is judged:

    persistence   sum over lags of pairs * autocorrelation^2, which is chi-squared (Box and Pierce 1970)
    misfit        rows * the share of variance between fifths of a cause or of the fit, likewise

A fault must be both beyond chance and large enough to matter. Every threshold is a judgement.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtri

from causal_dag.core.notes import Note
from causal_dag.estimators.curves.experiments import SIGNIFICANCE
from causal_dag.fitting.autoregression import Whitener, predecessors
from causal_dag.fitting.convergence import is_unsettled
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.grid import lagged
from causal_dag.fitting.measurements import log_normal
from causal_dag.fitting.model import FittedModel
from causal_dag.graph.graph import Graph
from causal_dag.media.holdout import Holdout
from causal_dag.media.returns import ChannelReturn, ReturnDraws
from causal_dag.media.rows import row_label
from causal_dag.numerics.arrays import Floats, Mask, sum_by
from causal_dag.numerics.blas import one_blas_thread

_DOUBTFUL_BASELINE = 0.2  # The chance of a negative one.
_DRAWS = 40
_MOST_LAGS = 13
_LEAST_AUTOCORRELATION = 0.1
_LEAST_OUTLIER = 4.0  # In standard deviations, as is the next.
_CLIP = 3.0  # So that an outlier makes no other check fail.
_BINS = 5
_LEAST_MISFIT = 0.02  # As a share of the innovations' variance.
_NAMED_OUTLIERS = 3
_CONFLICT = 3.0  # In standard deviations.
_LEAST_CONTRACTION = 0.1


@dataclass(frozen=True)
class Check:
    """One check of a fit.

    Attributes
    ----------
    passed : bool
    figures : mapping of str to value
        What was measured.
    warning : Note or None
        What a failure means. It is among the fit's notes.
    """

    figures: Mapping[str, Any]
    warning: Note | None

    @property
    def passed(self) -> bool:
        return self.warning is None


def convergence_check(roas: Mapping[str, ChannelReturn]) -> Check:
    unsettled = tuple(
        channel for channel, each in roas.items() if is_unsettled(each.r_hat, each.effective_draws)
    )
    known = [each for each in roas.values() if np.isfinite(each.r_hat)]
    figures = {
        "r_hat": max((each.r_hat for each in known), default=np.nan),
        "effective_draws": min((each.effective_draws for each in known), default=np.nan),
    }
    return Check(figures, Note("media.unsettled", channels=unsettled) if unsettled else None)


def baseline_checks(model: FittedModel, from_media: Floats) -> Iterator[tuple[str, Check]]:
    """None for an outcome that changes sign. ``from_media`` is the money that all channels bring."""
    outcome = only_column(model.table, model.equations[-1].specification.outcome)
    if outcome.min() >= 0 and (total := outcome @ model.table.value):
        shares = 1 - from_media / total
        chance = float(np.mean(shares < 0))
        warning = Note("media.negative_baseline", chance=chance) if chance > _DOUBTFUL_BASELINE else None
        yield "baseline", Check({"share": float(np.median(shares)), "chance_negative": chance}, warning)


def prior_checks(graph: Graph, returns: Mapping[str, ReturnDraws]) -> Iterator[tuple[str, Check]]:
    """Whether the table moves a declared prior further than that prior allows. None where there is none.

        z = (posterior mean of log ROAS - prior mean) / prior sd
        contraction = 1 - posterior variance / prior variance

    Over tables drawn from the prior, z has the variance of the mean contraction (the law of total variance).
    """
    shifts = {}
    conflicts = {}
    for channel, each in returns.items():
        stated = graph.declared_details(channel).prior_roas
        if not stated or not each.is_identified or not (each.average > 0).any():
            continue
        location, spread = log_normal(stated)
        scores = (np.log(each.average[each.average > 0]) - location) / spread
        shifts[channel] = float(scores.mean() / np.sqrt(max(1 - scores.var(), _LEAST_CONTRACTION)))
        if abs(shifts[channel]) > _CONFLICT:
            conflicts[channel] = "higher" if shifts[channel] > 0 else "lower"
    if shifts:
        warning = Note("media.prior_conflict", directions=conflicts) if conflicts else None
        yield "prior", Check({"shifts": shifts}, warning)


def holdout_check(holdout: Holdout) -> Check:
    names = ("error", "naive_error", "coverage", "level", "folds", "horizon", "benchmark")
    is_worse = holdout.error > holdout.naive_error
    warning = Note("media.worse_than_naive", benchmark=holdout.benchmark) if is_worse else None
    return Check({name: getattr(holdout, name) for name in names}, warning)


def residual_checks(model: FittedModel) -> dict[str, Check]:
    model = model.thinned(_DRAWS)
    draws = model.equations[-1].draws
    grid = model.grid
    residuals, fitted = _residuals_and_fit(model)
    order = draws.rho.shape[1]
    innovations = Whitener.of(draws.rho, predecessors(grid.observed, order))(residuals)
    innovations *= grid.observed / draws.innovation_scale[..., None]
    # Heavy tails make the scale smaller than the usual deviation, which the median size then gives.
    innovations /= max(np.median(np.abs(grid.rows(innovations))) / ndtri(0.75), 1)
    clipped = innovations.clip(-_CLIP, _CLIP)
    return {
        "persistence": _persistence(clipped, grid.observed, has_feedback=order > 1),
        "outliers": _outliers(model, np.median(innovations, axis=0)),
        "misfit": _misfit(model, grid.rows(clipped), fitted),
    }


def fitted_outcome(model: FittedModel) -> Floats:
    """Each row's median outcome but for the noise, with any mediators as they were observed."""
    _, fitted = _residuals_and_fit(model.thinned(_DRAWS))
    return model.grid.rows(np.median(fitted, axis=0))


def _residuals_and_fit(model: FittedModel) -> tuple[Floats, Floats]:
    """The noise on the outcome's scale, and the outcome without it. Shape (draws, units, periods)."""
    equation = model.equations[-1]
    scale = equation.form.scale
    power = equation.draws.power
    outcome = model.grid.cells(only_column(model.table, equation.specification.outcome))
    with one_blas_thread():
        residuals = equation.residuals(model.table, model.grid, equation.draws)
    return residuals, scale.outcome(scale.standardised(outcome, power) - residuals, power)


def _persistence(innovations: Floats, observed: Mask, has_feedback: bool) -> Check:
    lags = np.arange(1, np.clip(observed.shape[1] // 5, 1, _MOST_LAGS) + 1)
    pairs = np.array([max(np.sum(observed[:, lag:] & observed[:, :-lag]), 1) for lag in lags])
    products = np.stack(
        [(innovations[..., lag:] * innovations[..., :-lag]).sum(axis=(1, 2)) for lag in lags], 1
    )
    variances = (innovations**2).sum(axis=(1, 2)) / observed.sum()
    autocorrelations = products / pairs / variances[:, None]
    p_value = float(np.median(chdtrc(len(lags), autocorrelations**2 @ pairs)))
    typical = np.median(autocorrelations, axis=0)
    worst = int(np.abs(typical).argmax())
    lag = int(lags[worst])
    correlation = float(typical[worst])
    fails = p_value < SIGNIFICANCE and abs(correlation) > _LEAST_AUTOCORRELATION
    warning = Note("media.persistence_left", lag=lag, correlation=correlation, has_feedback=has_feedback)
    return Check({"lag": lag, "autocorrelation": correlation, "p_value": p_value}, warning if fails else None)


def _outliers(model: FittedModel, innovations: Floats) -> Check:
    """Those that normal noise would hardly give in a table of this size."""
    dataset = model.table.dataset
    is_far = np.abs(innovations) > max(-ndtri(SIGNIFICANCE / 2 / dataset.rows), _LEAST_OUTLIER)
    # Noise that persists should carry a spike on, so its absence makes the next innovation large too.
    is_echo = innovations * lagged(innovations * is_far, 1, 0.0) < 0
    far = np.flatnonzero(model.grid.rows(np.where(is_far & ~is_echo, 1.0, 0.0)))
    ranked = far[np.argsort(-np.abs(model.grid.rows(innovations)[far]), kind="stable")]
    rows = [row_label(dataset, row) for row in ranked.tolist()]
    warning = Note("media.outliers", count=len(rows), worst=tuple(rows[:_NAMED_OUTLIERS])) if rows else None
    return Check({"rows": [{"period": time, "unit": unit} for time, unit in rows]}, warning)


def _misfit(model: FittedModel, innovations: Floats, fitted: Floats) -> Check:
    """``innovations`` have the shape (draws, rows), and ``fitted`` the shape (draws, units, periods)."""
    equation = model.equations[-1]
    table = model.table
    grid = model.grid
    innovations = innovations - innovations.mean(axis=1, keepdims=True)
    innovations /= np.linalg.norm(innovations, axis=1, keepdims=True)
    causes = {each.node: only_column(table, each.node) for each in equation.form.responses}
    for control in equation.form.controls:
        # A line through two values cannot miss.
        if len(np.unique(table.columns[control.node][control.column])) > 2:
            name = f"{control.column}[t-{control.lag}]" if control.lag else control.column
            causes[name] = grid.rows(control.cells(table, grid))
    tests: dict[str | None, tuple[float, float]] = {}
    for name, values in causes.items():
        shares, df = _explained(model, innovations, values)
        tests[name] = float(np.median(shares)), df
    own = [_explained(model, *pair) for pair in zip(innovations[:, None], grid.rows(fitted), strict=True)]
    tests[None] = float(np.median([shares for shares, _ in own])), _BINS - 1
    p_values = {name: float(chdtrc(df, share * len(grid.unit))) for name, (share, df) in tests.items()}
    worst = min(p_values, key=lambda name: (p_values[name], -tests[name][0]))
    p_value = min(p_values[worst] * len(tests), 1.0)
    fails = p_value < SIGNIFICANCE and tests[worst][0] > _LEAST_MISFIT
    outcome = only_column(table, equation.specification.outcome)
    errors = outcome - grid.rows(np.median(fitted, axis=0))
    r_squared = 1 - np.sum(errors**2) / np.sum((outcome - grid.unit_means(outcome)[grid.unit]) ** 2)
    figures = {"r_squared": float(r_squared), "against": worst, "share": tests[worst][0], "p_value": p_value}
    return Check(figures, Note("media.misfit", against=worst) if fails else None)


def _explained(model: FittedModel, innovations: Floats, values: Floats) -> tuple[Floats, int]:
    """The share of each draw's variance between fifths of the values, and its degrees of freedom."""
    grid = model.grid
    deviations = grid.unit_deviations(values)
    scores = (values - grid.unit_means(values)[grid.unit]) / np.where(deviations, deviations, 1)[grid.unit]
    bins = np.searchsorted(np.quantile(scores, np.arange(1, _BINS) / _BINS), scores)
    counts = np.bincount(bins, minlength=_BINS)
    shares = (sum_by(innovations, bins, _BINS) ** 2 / np.maximum(counts, 1)).sum(axis=-1)
    return shares, max(int(np.count_nonzero(counts)) - 1, 1)
