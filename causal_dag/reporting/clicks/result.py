"""A click model's scores, for people and for programs."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from causal_dag.campaigns.clicks.metrics import PairedScores
from causal_dag.campaigns.clicks.result import Clicks
from causal_dag.core.words import Cell, counted, listing, number, percentage
from causal_dag.reporting.phrases import FIGURES_TITLE
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_METRICS = {
    "log_loss": "Log loss",
    "normalised_entropy": "Normalised entropy",
    "auc": "AUC",
    "calibration": "Calibration",
}
_METRICS_CAPTION = (
    "Lower log loss is better. A normalised entropy below 1 means that the features help. An AUC of 0.5 "
    "ranks no better than chance. Calibration is predicted positives over observed ones, so 1 is right."
)
_ASSUMPTIONS = (
    "The rows are in time order, and each row's label was known before the next row was predicted.",
    "Every feature is known when the ad is served.",
    "These are predictions. They do not say what an ad caused.",
)
_COLUMNS = ("Rows", "Positives", "Log loss", "Change", "Norm. entropy", "AUC", "Calibration")
_SHOWN_SEGMENTS = 12


def report(result: Clicks) -> Report:
    tables = [
        _metrics_table(result.total),
        Table("Over time", ("From", *_COLUMNS), [_row(period) for period in result.over_time]),
        *(_segment_table(result, column) for column in result.segments),
        _freshness_table(result),
    ]
    caption = (
        "Below zero, the model beats the baseline. Above zero, a frozen copy does worse than the model that "
        f"went on learning. Bars are {percentage(result.level)} intervals."
    )
    return Report(
        _headline(result),
        tables=tables,
        notes=[*result.notes, _model_size(result)],
        figures=[plot_figure("Over time and by age", result.plot, caption)],
        assumptions=_ASSUMPTIONS,
    )


def fields(result: Clicks) -> dict[str, Any]:
    flagged = set(result.against_total)
    return {
        **_scores(result.total),
        "baseline_column": result.baseline,
        "over_time": [{"start": each.name, **_scores(each)} for each in result.over_time],
        "segments": [
            {"column": by, "segment": each.name, **_scores(each), "against_total": (by, each.name) in flagged}
            for by, segments in result.segments.items()
            for each in segments
        ],
        "freshness": [{"age": each.name, **_scores(each)} for each in result.freshness],
        "frozen_after": result.frozen_after,
        **asdict(result.model.settings),
        "rows_learnt": result.model.progress.rows,
        **attributes(result, "n_weights", "nonzero_weights", "last_prediction", "level", "notes"),
    }


def plot(result: Clicks) -> "Plot":
    from causal_dag.reporting.clicks.plot import draw_changes

    return draw_changes(result)


def _headline(result: Clicks) -> str:
    baseline = "the running rate" if result.baseline is None else f"'{result.baseline}'"
    return (
        f"In predicting {result.model.settings.label}, the model's log loss is {number(result.log_loss)}, a "
        f"change of {_change(result.total, result.level)} from that of {baseline}. Lower is better. The log "
        f"has {counted(result.n, 'row')}, with {counted(result.total.positives, 'positive')}."
    )


def _change(scores: PairedScores, level: float) -> str:
    change = _percent(scores.relative_change)
    margin = scores.margin(level)
    if not math.isfinite(margin):
        return change
    ends = f"{_percent(scores.relative_change - margin)} to {_percent(scores.relative_change + margin)}"
    return f"{change} ({percentage(level)} interval {ends})"


def _model_size(result: Clicks) -> str:
    settings = result.model.settings
    features = listing([*settings.features, *map(":".join, settings.crosses)], most=30)
    return f"Features: {features}. {result.nonzero_weights:,} of {result.n_weights:,} weights are not zero."


def _metrics_table(total: PairedScores) -> Table:
    rows: list[list[Cell]] = [
        [title, getattr(total.model, key), getattr(total.baseline, key), _percent(total.changes[key])]
        for key, title in _METRICS.items()
    ]
    return Table("", ("Metric", "Model", "Baseline", "Change"), rows, _METRICS_CAPTION, FIGURES_TITLE)


def _segment_table(result: Clicks, column: str) -> Table:
    segments = result.segments[column]
    flagged = {name for other, name in result.against_total if other == column}
    rows = [
        [*_row(each), "against" if each.name in flagged else ""]
        for rank, each in enumerate(segments)
        if rank < _SHOWN_SEGMENTS or each.name in flagged
    ]
    part = f" ({len(rows)} of {len(segments):,}; the JSON has all)" if len(rows) < len(segments) else ""
    return Table(f"By {column}{part}", ("Segment", *_COLUMNS, ""), rows)


def _freshness_table(result: Clicks) -> Table:
    rows: list[list[Cell]] = [
        [age.name, age.n, age.model.log_loss, age.baseline.log_loss, _percent(age.relative_change)]
        for age in result.freshness
    ]
    title = (
        "Freshness. The log loss of a frozen copy, which stopped learning after "
        f"{counted(result.frozen_after or 0, 'row')}, is set against that of the live model."
    )
    return Table(title, ("Age", "Rows", "Frozen", "Live", "Change"), rows)


def _percent(change: float) -> str:
    return "n/a" if math.isnan(change) else f"{change:+.2%}"


def _row(each: PairedScores) -> list[Cell]:
    model = each.model
    ratios = (model.normalised_entropy, model.auc, model.calibration)
    short = ["n/a" if math.isnan(value) else f"{value:.3f}" for value in ratios]
    return [each.name, each.n, each.positives, model.log_loss, _percent(each.relative_change), *short]


def _scores(each: PairedScores) -> dict[str, Any]:
    return {
        "n": each.n,
        "positives": each.positives,
        **vars(each.model),
        "relative_change": each.relative_change,
        "relative_change_std_error": each.std_error,
        "baseline": vars(each.baseline),
        "changes": each.changes,
    }
