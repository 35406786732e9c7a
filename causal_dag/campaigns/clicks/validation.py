"""One pass over a log: predict each row, score the prediction, and then learn from the row."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from causal_dag.campaigns.clicks.features import Encoder, choose_features, doubts_about
from causal_dag.campaigns.clicks.freshness import Freshness
from causal_dag.campaigns.clicks.model import ClickModel, Progress
from causal_dag.campaigns.clicks.order import Clock, Overlap
from causal_dag.campaigns.clicks.result import Clicks
from causal_dag.campaigns.clicks.tallies import PairedScores, Periods, Segments, Tally, scored
from causal_dag.tables.cells import DAY, Array
from causal_dag.tables.logs.columns import read_probabilities, read_zero_or_one, show_time
from causal_dag.tables.logs.stream import Batch, Log

_TOTAL_BINS = 1 << 18
_MOST_PERIODS = 24
_MONDAY = 4 * DAY


def validate(
    log: Log, model: ClickModel, by: tuple[str, ...], baseline: str | None, date_order: str | None
) -> Clicks:
    """Teach ``model`` the log, in place."""
    settings = model.settings
    roles = [log.position(name) for name in (settings.label, settings.time, baseline) if name is not None]
    others = [position for position, header in enumerate(log.headers) if header and position not in roles]
    inputs = [log.position(name) for name in settings.inputs]
    segments = [log.position(name) for name in by]
    batches: Iterator[Batch] = log.batches(
        [*roles, *inputs, *segments, *([] if settings.features else others)]
    )
    first = next(batches)
    labels = read_zero_or_one(first, roles[0])
    notes = list(first.source.notes)
    if not settings.features:
        model = replace(
            model, settings=replace(settings, features=choose_features(first, others, labels, notes))
        )
    elif not model.progress.rows:
        notes += doubts_about(first, inputs, labels)
    run = _Pass(log, first, model, by, baseline, date_order)
    for batch, keys in log.ahead((batch, run.encoder.keys(batch)) for batch in chain([first], batches)):
        run.take(batch, keys)
    return run.result(notes)


class _Pass:
    def __init__(
        self,
        log: Log,
        first: Batch,
        model: ClickModel,
        by: tuple[str, ...],
        baseline: str | None,
        date_order: str | None,
    ) -> None:
        settings = model.settings
        saved = model.progress
        self._model = model
        self.encoder = Encoder(settings, log)
        self._overlap = Overlap(saved)
        self._headers = log.headers
        self._label = log.position(settings.label)
        self._baseline = None if baseline is None else log.position(baseline)
        self._clock = None
        if settings.time is not None:
            self._clock = Clock(first, log.position(settings.time), date_order, saved)
        self._are_dates = self._clock is not None and self._clock.column.are_dates
        self._total = Tally(1, _TOTAL_BINS)
        self._periods = Periods(self._are_dates, _MOST_PERIODS, _MONDAY * self._are_dates)
        self._segments = {log.position(name): Segments() for name in by}
        self._freshness = Freshness(model, self._are_dates, len(first))
        self._rows = saved.rows
        self._positives = saved.positives
        self._latest = saved.last_time
        self._last_prediction = math.nan
        self._label_changes = 0

    def take(self, batch: Batch, keys: Array) -> None:
        labels = read_zero_or_one(batch, self._label)
        places = np.arange(self._rows, self._rows + len(batch), dtype=np.float64)
        times = places if self._clock is None else self._clock.read(batch)
        self._overlap.check(batch, keys, labels, None if self._clock is None else times)
        if self._baseline is None:
            chances = (self._positives + labels.cumsum() - labels + 0.5) / (places + 1)
        else:
            chances = read_probabilities(batch, self._baseline)
        scores = labels, self._learn(keys, labels, times), scored(np.log(chances / (1 - chances)), labels)
        self._total.add(np.zeros(len(batch), np.int64), *scores)
        self._periods.add(times - self._model.progress.rows if self._clock is None else times, *scores)
        for position, segments in self._segments.items():
            segments.add(batch.text(position), *scores)
        self._positives += int(labels.sum())
        self._label_changes += int(np.count_nonzero(labels[1:] != labels[:-1]))
        self._last_prediction = float(scores[1][1, -1])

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
            parts.append(scored(self._model.learn(keys[rows], labels[rows], self._rows), labels[rows]))
            freshness.add(keys[rows], times[rows], labels[rows], parts[-1])
            self._rows += rows.stop - start
            self._latest = float(times[rows.stop - 1])
            start = rows.stop
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def _over_time(self) -> tuple[PairedScores, ...]:
        starts, periods = zip(*self._periods.filled(), strict=True)
        if self._clock is None:
            names = [f"row {int(start) + 1:,}" for start in starts]
        else:
            names = [show_time(start, self._are_dates) for start in starts]
            if any(":" in name for name in names):  # One spelling throughout, for whoever parses them.
                names = [name if ":" in name else f"{name} 00:00:00" for name in names]
        return tuple(replace(period, name=name) for period, name in zip(periods, names, strict=True))

    def result(self, notes: list[str]) -> Clicks:
        progress = Progress(self._rows, self._positives, last_rows=self._overlap.last_rows)
        if (clock := self._clock) is not None:
            order = clock.column.date_order or self._model.progress.date_order
            progress = replace(
                progress, last_time=clock.latest, times_are_dates=self._are_dates, date_order=order
            )
        total = self._total.comparison(0, "all rows")
        by_chance = 2 * total.positives * (1 - total.positives / total.n)
        if self._label_changes < by_chance / 2 - 10:
            notes = [
                "Positive rows come in runs, as if the log were sorted by its label or by user. The model "
                "then sees each answer coming, and the scores are too good. Sort the log by time.",
                *notes,
            ]
        return Clicks(
            model=replace(self._model, progress=progress),
            total=total,
            over_time=self._over_time(),
            segments={self._headers[p]: tuple(each.comparisons()) for p, each in self._segments.items()},
            freshness=tuple(self._freshness.comparisons()),
            frozen_after=self._freshness.frozen_after,
            baseline=None if self._baseline is None else self._headers[self._baseline],
            last_prediction=self._last_prediction,
            remarks=tuple(notes),
        )
