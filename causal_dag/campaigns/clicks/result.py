"""What `clicks` found, for people and for programs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from causal_dag.campaigns.clicks.model import ClickModel
from causal_dag.campaigns.clicks.tallies import MOST_SEGMENTS, OTHER_SEGMENTS, PairedScores
from causal_dag.core.results import Result
from causal_dag.core.words import Cell, counted, listing, number
from causal_dag.reporting.render.report import Figure, Report, Table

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
_PLOT_CAPTION = (
    "Below zero, the model beats the baseline. Above zero, a frozen copy does worse than the model that "
    "went on learning. Bars are 95% intervals."
)
_ASSUMPTIONS = (
    "The rows are in time order, and each row's label was known before the next row was predicted.",
    "Every feature is known when the ad is served.",
    "These are predictions. They do not say what an ad caused.",
)
_SHOWN_SEGMENTS = 12
_FALSE_ALARMS = 0.05
_CROWDED = 0.2


@dataclass(frozen=True, repr=False)
class Clicks(Result):
    """Every score is of a prediction made before the row was learnt, on all rows of this log."""

    model: ClickModel
    total: PairedScores
    over_time: tuple[PairedScores, ...]
    segments: Mapping[str, tuple[PairedScores, ...]]
    freshness: tuple[PairedScores, ...]
    """By age: a copy frozen after ``frozen_after`` rows, with the live model as its baseline."""
    frozen_after: int | None
    baseline: str | None
    """The column of the baseline's predictions. None: the running rate."""
    last_prediction: float
    remarks: tuple[str, ...]

    @property
    def n(self) -> int:
        return self.total.n

    @property
    def log_loss(self) -> float:
        return self.total.model.log_loss

    @property
    def normalised_entropy(self) -> float:
        return self.total.model.normalised_entropy

    @property
    def auc(self) -> float:
        return self.total.model.auc

    @property
    def calibration(self) -> float:
        return self.total.model.calibration

    @property
    def relative_change(self) -> float:
        return self.total.relative_change

    @cached_property
    def against_total(self) -> tuple[tuple[str, str], ...]:
        """Each column and label whose log loss moves the other way than the total's, beyond chance."""
        tested = [(column, each) for column, segments in self.segments.items() for each in segments]
        bar = NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(len(tested), 1))
        direction = np.sign(self.relative_change)
        return tuple(
            (column, each.name)
            for column, each in tested
            if -direction * each.relative_change > bar * self._doubt(each) and self._is_large(each)
        )

    def _doubt(self, segment: PairedScores) -> float:
        """A segment that happens to have few positives looks too certain, so the total's noise is a floor."""
        pooled = self.total.std_error * self.total.baseline.log_loss * math.sqrt(self.n / segment.n)
        return max(segment.std_error, pooled / (segment.baseline.log_loss or math.inf))

    def _is_large(self, segment: PairedScores) -> bool:
        """A few rows with no positive all move the same way, and their standard error shows no doubt."""
        return max(segment.n * self.total.positives / self.n, segment.positives) >= 5

    @cached_property
    def _weights(self) -> tuple[int, int]:
        z = self.model.table[self.model.used_slots(), 0]
        return len(z), int(np.count_nonzero(np.abs(z) > self.model.settings.l1))

    @property
    def notes(self) -> tuple[str, ...]:
        settings = self.model.settings
        notes = list(self.remarks)
        if self.total.positives in (0, self.n):
            notes.append(f"'{settings.label}' is the same in every row, so only the log loss is defined.")
        elif self.relative_change > 0 and self.baseline is None:
            notes.append(
                "The model does worse than a constant rate: the features say little, or the log is too short "
                "for this --alpha."
            )
        if flagged := [f"{column} = {name}" for column, name in self.against_total]:
            notes.append(f"Moving against the total, by more than chance: {listing(flagged)}.")
        notes += [
            f"'{column}' has over {MOST_SEGMENTS:,} labels. The later ones are pooled as {OTHER_SEGMENTS}."
            for column, segments in self.segments.items()
            if len(segments) > MOST_SEGMENTS
        ]
        if (full := self._weights[0] / len(self.model.table)) > _CROWDED:
            notes.append(
                f"The table is {full:.0%} full, so about that share of labels have to share a weight. "
                f"Raise --bits above {settings.bits}."
            )
        if settings.keep_negatives < 1:
            notes.append(
                f"Learnt from {100 * settings.keep_negatives:g}% of the negatives. Predictions are corrected "
                "for that, and scored on all rows."
            )
        if settings.time is None:
            notes.append("Rows were taken to be in time order. Give --time to have that checked.")
        return tuple(notes)

    def report(self) -> Report:
        total = self.total
        settings = self.model.settings
        baseline = "the running rate" if self.baseline is None else f"'{self.baseline}'"
        headline = (
            f"Log loss {number(self.log_loss, 6)} for {settings.label}: {_percent(self.relative_change)} "
            f"against {baseline}, on {counted(self.n, 'row')} with {counted(total.positives, 'positive')}."
        )
        overall: list[list[Cell]] = [
            [title, getattr(total.model, key), getattr(total.baseline, key), _percent(total.changes[key])]
            for key, title in _METRICS.items()
        ]
        tables = [
            Table("", ("Metric", "Model", "Baseline", "Change"), overall, _METRICS_CAPTION),
            Table("Over time", ("From", *_COLUMNS), [_row(period) for period in self.over_time]),
            *(self._segment_table(column) for column in self.segments),
            self._freshness_table(),
        ]
        features = [*settings.features, *map(":".join, settings.crosses)]
        used, nonzero = self._weights
        size = f"Features: {listing(features, most=30)}. {nonzero:,} of {used:,} weights are not zero."
        figure = Figure("Over time and by age", self._svg, _PLOT_CAPTION)
        return Report(headline, tables, [*self.notes, size], [figure], assumptions=_ASSUMPTIONS)

    def _segment_table(self, column: str) -> Table:
        segments = self.segments[column]
        flagged = {name for other, name in self.against_total if other == column}
        rows = [
            [*_row(each), "against" if each.name in flagged else ""]
            for rank, each in enumerate(segments)
            if rank < _SHOWN_SEGMENTS or each.name in flagged
        ]
        part = f" ({len(rows)} of {len(segments):,}; --json has all)" if len(rows) < len(segments) else ""
        return Table(f"By {column}{part}", ("Segment", *_COLUMNS, ""), rows)

    def _freshness_table(self) -> Table:
        rows: list[list[Cell]] = [
            [age.name, age.n, age.model.log_loss, age.baseline.log_loss, _percent(age.relative_change)]
            for age in self.freshness
        ]
        title = f"Freshness: log loss had learning stopped after {counted(self.frozen_after or 0, 'row')}"
        return Table(title, ("Age", "Rows", "Frozen", "Live", "Change"), rows)

    def _svg(self) -> str:
        from causal_dag.campaigns.clicks.plot import draw_changes
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(draw_changes(self.over_time, self.freshness))

    def _fields(self) -> dict[str, Any]:
        flagged = set(self.against_total)
        return {
            **_scores(self.total),
            "baseline_column": self.baseline,
            "over_time": [{"start": each.name, **_scores(each)} for each in self.over_time],
            "segments": [
                {
                    "column": by,
                    "segment": each.name,
                    **_scores(each),
                    "against_total": (by, each.name) in flagged,
                }
                for by, segments in self.segments.items()
                for each in segments
            ],
            "freshness": [{"age": each.name, **_scores(each)} for each in self.freshness],
            "frozen_after": self.frozen_after,
            **asdict(self.model.settings),
            "rows_learnt": self.model.progress.rows,
            "n_weights": self._weights[0],
            "nonzero_weights": self._weights[1],
            "last_prediction": self.last_prediction,
            "notes": self.notes,
        }


@dataclass(frozen=True, repr=False)
class Scores(Result):
    """A saved model's predictions, which went to a file."""

    n: int
    mean_prediction: float
    file: str

    def report(self) -> Report:
        mean = number(self.mean_prediction)
        return Report(f"Wrote {counted(self.n, 'prediction')} to '{self.file}'. Their mean is {mean}.")

    def _fields(self) -> dict[str, Any]:
        return asdict(self)


_COLUMNS = ("Rows", "Positives", "Log loss", "Change", "Norm. entropy", "AUC", "Calibration")


def _percent(change: float) -> str:
    return "n/a" if math.isnan(change) else f"{change:+.2%}"


def _row(each: PairedScores) -> Sequence[Cell]:
    loss, *others = vars(each.model).values()
    short = ["n/a" if math.isnan(value) else f"{value:.3f}" for value in others]
    return [each.name, each.n, each.positives, loss, _percent(each.relative_change), *short]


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
