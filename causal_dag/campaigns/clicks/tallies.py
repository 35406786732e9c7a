"""Two predictors scored on the same rows, group by group, in memory that does not grow with the log."""

import math
import re
from collections.abc import Callable
from itertools import accumulate, chain, cycle
from operator import mul

import numpy as np

from causal_dag.campaigns.clicks.metrics import Metrics, PairedScores, ratio
from causal_dag.core.notes import Note
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array, Text
from causal_dag.tables.labels import EMPTY_LABEL
from causal_dag.tables.times.columns import SECOND

MOST_SEGMENTS = 1_000  # A limit on memory: each has a histogram of 64 KB.
OTHER_SEGMENTS = "(other)"
_GROUP_BINS = 1 << 11  # tests/clicks/test_click_scores.py checks that the AUC is then within 0.005.
_WHOLE_NUMBER = re.compile(r"(-?[0-9]*)\.0")
# Each width of a period is a multiple of the one before: a second, 10 seconds, a minute ... a week.
_CLOCK_STEPS = (SECOND, 10, 6, 5, 3, 4, 3, 2, 2, 2, 7)


def scored(logits: Array, labels: Array) -> Array:
    """Shape (3, rows): log odds, prediction and log loss."""
    scores = np.empty((3, len(logits)))
    np.clip(logits, -2 * ftrl.MOST_LOGIT, 2 * ftrl.MOST_LOGIT, out=scores[0])
    odds = np.exp(scores[0])
    np.divide(odds, 1 + odds, out=scores[1])
    np.subtract(np.log1p(odds), labels * scores[0], out=scores[2])
    return scores


class Tally:
    """Running sums and histograms of the log odds, by group. `ftrl.tally` gives their shapes."""

    def __init__(self, groups: int, bins: int = _GROUP_BINS) -> None:
        self._sums = np.zeros((groups, 7))
        self._histograms = np.zeros((groups, 2, bins, 2))  # Pages that are never written take no memory.

    def add(self, groups: Array, labels: Array, model: Array, baseline: Array) -> None:
        ftrl.tally(self._sums, self._histograms, groups, labels, model, baseline)

    def merge(self, targets: Array) -> None:
        """Make each group part of its target."""
        for counts in (self._sums, self._histograms):
            before = counts.copy()
            counts[:] = 0
            for group, target in enumerate(targets):
                counts[target] += before[group]

    def filled(self) -> list[int]:
        return [int(group) for group in np.flatnonzero(self._sums[:, 0])]

    def scores(self, group: int, name: str | Note) -> PairedScores:
        rows, positives, *sums, squared_differences = self._sums[group].tolist()
        predicted = sums[:2]
        losses = sums[2:]
        entropy = -sum(count * math.log(count / rows) for count in (positives, rows - positives) if count)
        metrics = [
            Metrics(
                log_loss=losses[side] / rows,
                normalised_entropy=ratio(losses[side], entropy),
                auc=_auc(self._histograms[group, side]),
                calibration=ratio(predicted[side], positives),
            )
            for side in (0, 1)
        ]
        variance_of_sum = max(squared_differences - (losses[0] - losses[1]) ** 2 / rows, 0)
        return PairedScores(
            group=name,
            n=int(rows),
            positives=int(positives),
            model=metrics[0],
            baseline=metrics[1],
            std_error=ratio(math.sqrt(variance_of_sum), losses[1]),
        )


def _auc(histogram: Array) -> float:
    """A positive and a negative in one bin count as a tie."""
    negatives, positives = histogram.T
    wins = (positives * (negatives.cumsum() - negatives / 2)).sum()
    return ratio(float(wins), float(positives.sum() * negatives.sum()))


class Periods:
    """Rows by rising time. The periods widen as the log goes on, so that there are at most ``most``."""

    def __init__(self, are_dates: bool, most: int, origin: int = 0) -> None:
        steps = chain(_CLOCK_STEPS, cycle([2])) if are_dates else chain([1], cycle([5, 2]))
        self._widths = accumulate(steps, mul)
        self.width: int = next(self._widths)
        self._origin = origin
        self._most = most
        self._first: int | None = None
        self._tally = Tally(most)

    def add(self, times: Array, labels: Array, model: Array, baseline: Array) -> None:
        times = times - self._origin
        if self._first is None:
            self._first = math.floor(times[0] / self.width)
        while math.floor(times[-1] / self.width) - self._first >= self._most:
            wider = next(self._widths)
            factor = wider // self.width
            self.width = wider
            self._tally.merge((self._first % factor + np.arange(self._most)) // factor)
            self._first //= factor
        groups = np.floor(times / float(self.width)) - float(self._first)
        self._tally.add(groups.clip(0, self._most - 1).astype(np.int64), labels, model, baseline)

    def starts(self) -> dict[int, int]:
        """The start of each period that has rows, and its group in the tally."""
        first = self._first or 0
        return {(first + group) * self.width + self._origin: group for group in self._tally.filled()}

    def scores(self, name: Callable[[int], str | Note]) -> tuple[PairedScores, ...]:
        """``name`` names a period by its start."""
        return tuple(self._tally.scores(group, name(start)) for start, group in self.starts().items())


class Segments:
    """Rows by the labels of one column. Labels that first appear after the limit is reached are pooled."""

    def __init__(self) -> None:
        self._groups: dict[str, int] = {}
        self._tally = Tally(MOST_SEGMENTS + 1)

    def add(self, text: Text, labels: Array, model: Array, baseline: Array) -> None:
        groups = np.array([self._group(cell) for cell in text.spellings], np.int64)
        self._tally.add(groups[text.codes], labels, model, baseline)

    def _group(self, cell: str) -> int:
        # The same cells are one label here as in `ftrl.label_keys`.
        if whole := _WHOLE_NUMBER.fullmatch(cell):
            cell = whole[1]
        elif cell.lower() in ("true", "false"):
            cell = cell.lower()
        if len(self._groups) < MOST_SEGMENTS:
            return self._groups.setdefault(cell, len(self._groups))
        return self._groups.get(cell, MOST_SEGMENTS)

    def scores(self) -> tuple[PairedScores, ...]:
        """The largest first."""
        names = [*(name or EMPTY_LABEL for name in self._groups), OTHER_SEGMENTS]
        found = (self._tally.scores(group, names[group]) for group in self._tally.filled())
        return tuple(sorted(found, key=lambda segment: (-segment.n, segment.name)))
