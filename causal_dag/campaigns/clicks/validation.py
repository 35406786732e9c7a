"""Progressive validation: one pass that predicts each row, scores the prediction, and then learns the row.

Every score is so out of sample, and no row is held back. The default baseline for row i, counted from 0, is
the running rate (positives before it + 1/2) / (i + 1), the posterior mean under Jeffreys' prior.

Source: McMahan et al. (2013), "Ad click prediction: a view from the trenches".
"""

import math
from dataclasses import replace
from itertools import chain

import numpy as np

from causal_dag.campaigns.clicks.cautions import cautions, comes_in_runs
from causal_dag.campaigns.clicks.freshness import Freshness
from causal_dag.campaigns.clicks.hashing import FeatureHasher
from causal_dag.campaigns.clicks.metrics import PairedScores, segments_against_total
from causal_dag.campaigns.clicks.model import ClickModel
from causal_dag.campaigns.clicks.options import ScoreOptions
from causal_dag.campaigns.clicks.progress import Clock, Overlap, Progress
from causal_dag.campaigns.clicks.result import Clicks
from causal_dag.campaigns.clicks.screening import check_features, choose_features
from causal_dag.campaigns.clicks.tallies import Periods, Segments, Tally, scored
from causal_dag.core.notes import Note
from causal_dag.core.progress import job
from causal_dag.tables.cells import DAY, Array
from causal_dag.tables.logs import Batch, Log, open_log, show_time
from causal_dag.tables.options import ReadOptions

_TOTAL_BINS = 1 << 18  # tests/clicks/test_click_scores.py checks that the AUC is then within 1e-5.
_MOST_PERIODS = 24  # A day's hours, and a table that fits a screen.
_MONDAY = 4 * DAY  # The first after 1 January 1970, so that weeks start on one.


def validate(source: object, model: ClickModel, scoring: ScoreOptions, reading: ReadOptions) -> Clicks:
    """Teach ``model`` a log, in place. ``source`` is a path or a frame."""
    settings = model.settings
    roles = [name for name in (settings.label, settings.time, scoring.baseline) if name is not None]
    named = [*roles, *settings.inputs, *scoring.by]
    with open_log(source, list(filter(None, named)), reading.encoding) as log:
        taken = [log.position(name) for name in roles]
        candidates = [position for position, name in enumerate(log.headers) if name and position not in taken]
        needed = [log.position(name) for name in named]
        batches = log.batches(needed if settings.features else needed + candidates)
        first = next(batches)
        labels = first.zero_or_one(log.position(settings.label))
        notes: list[Note] = []
        if not settings.features:
            features, notes = choose_features(first, candidates, labels)
            model = replace(model, settings=replace(settings, features=features))
        elif not model.progress.rows:
            notes = check_features(first, [log.position(name) for name in settings.inputs], labels)
        hasher = FeatureHasher(model.settings, log)
        run = _Pass(log, first, model, scoring, reading)
        with job("Rows learnt") as learning:
            for batch, keys in log.ahead((batch, hasher.keys(batch)) for batch in chain([first], batches)):
                run.take(batch, keys)
                learning.advance(len(keys))
        return run.result([*first.source.notes, *notes])


class _Pass:
    def __init__(
        self, log: Log, first: Batch, model: ClickModel, scoring: ScoreOptions, reading: ReadOptions
    ) -> None:
        settings = model.settings
        saved = model.progress
        self._model = model
        self._level = scoring.level
        self._overlap = Overlap(saved)
        self._headers = log.headers
        self._label = log.position(settings.label)
        self._baseline = None if scoring.baseline is None else log.position(scoring.baseline)
        self._clock = None
        if settings.time is not None:
            self._clock = Clock(first, log.position(settings.time), reading.date_order, saved)
        self._are_dates = self._clock is not None and self._clock.column.are_dates
        self._total = Tally(1, _TOTAL_BINS)
        self._periods = Periods(self._are_dates, _MOST_PERIODS, origin=_MONDAY if self._are_dates else 0)
        self._segments = {log.position(name): Segments() for name in scoring.by}
        self._freshness = Freshness(model, self._are_dates, len(first))
        self._rows = saved.rows
        self._positives = saved.positives
        self._latest = saved.last_time
        self._last_prediction = math.nan
        self._label_changes = 0

    def take(self, batch: Batch, keys: Array) -> None:
        labels = batch.zero_or_one(self._label)
        row_numbers = np.arange(self._rows, self._rows + len(batch), dtype=np.float64)
        times = row_numbers if self._clock is None else self._clock.read(batch)
        self._overlap.check(batch, keys, labels, None if self._clock is None else times)
        if self._baseline is None:
            rates = (self._positives + labels.cumsum() - labels + 0.5) / (row_numbers + 1)
        else:
            rates = batch.probabilities(self._baseline)
        model = self._learn(keys, labels, times)
        baseline = scored(np.log(rates / (1 - rates)), labels)
        self._total.add(np.zeros(len(batch), np.int64), labels, model, baseline)
        in_this_log = times - self._model.progress.rows if self._clock is None else times
        self._periods.add(in_this_log, labels, model, baseline)
        for position, segments in self._segments.items():
            segments.add(batch.text(position), labels, model, baseline)
        self._positives += int(labels.sum())
        self._label_changes += int(np.count_nonzero(labels[1:] != labels[:-1]))
        _, predictions, _ = model
        self._last_prediction = float(predictions[-1])

    def _learn(self, keys: Array, labels: Array, times: Array) -> Array:
        """The model's scores. It pauses wherever a frozen copy is due."""
        parts = []
        start = 0
        freshness = self._freshness
        while start < len(keys):
            if self._rows == freshness.next_freeze:
                now = self._rows if self._clock is None or self._latest is None else self._latest
                freshness.freeze(self._rows, now)
            due = len(keys) if freshness.next_freeze is None else start + freshness.next_freeze - self._rows
            rows = slice(start, min(due, len(keys)))
            logits = self._model.learn(keys[rows], labels[rows], self._rows)
            parts.append(scored(logits, labels[rows]))
            freshness.add(keys[rows], times[rows], labels[rows], parts[-1])
            self._rows += rows.stop - start
            self._latest = float(times[rows.stop - 1])
            start = rows.stop
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def _over_time(self) -> tuple[PairedScores, ...]:
        if self._clock is None:
            return self._periods.scores(lambda start: Note("clicks.from_row", row=start + 1))
        # One spelling throughout, for whoever parses them.
        with_clock = any(start % DAY for start in self._periods.starts())
        return self._periods.scores(lambda start: show_time(start, self._are_dates, with_clock))

    def _progress(self) -> Progress:
        progress = Progress(rows=self._rows, positives=self._positives, last_rows=self._overlap.last_rows)
        if self._clock is None:
            return progress
        return replace(
            progress,
            last_time=self._clock.latest,
            times_are_dates=self._are_dates,
            date_order=self._clock.column.date_order or self._model.progress.date_order,
        )

    def result(self, notes: list[Note]) -> Clicks:
        total = self._total.scores(0, "all rows")
        segments = {self._headers[position]: each.scores() for position, each in self._segments.items()}
        n_weights, nonzero_weights = self._model.count_weights()
        if comes_in_runs(self._label_changes, total):
            notes = [Note("clicks.positives_in_runs"), *notes]
        result = Clicks(
            model=replace(self._model, progress=self._progress()),
            total=total,
            over_time=self._over_time(),
            segments=segments,
            against_total=segments_against_total(total, segments),
            freshness=self._freshness.scores(),
            frozen_after=self._freshness.frozen_after,
            baseline=None if self._baseline is None else self._headers[self._baseline],
            last_prediction=self._last_prediction,
            n_weights=n_weights,
            nonzero_weights=nonzero_weights,
            level=self._level,
            coded_notes=(),
        )
        return replace(result, coded_notes=(*notes, *cautions(result)))
