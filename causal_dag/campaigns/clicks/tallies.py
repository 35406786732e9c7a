"""Two predictors scored on the same rows, group by group, in memory that does not grow with the log."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, cycle
from operator import mul

import numpy as np

from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array, Text
from causal_dag.tables.labels import EMPTY_LABEL
from causal_dag.tables.logs.columns import SECOND

MOST_SEGMENTS = 1_000
OTHER_SEGMENTS = "(other)"
_GROUP_BINS = 1 << 11
_WHOLE_NUMBER = re.compile(r"(-?[0-9]*)\.0")
# Each width of a period is a multiple of the one before: a second, 10 seconds, a minute ... a week.
_CLOCK_STEPS = (SECOND, 10, 6, 5, 3, 4, 3, 2, 2, 2, 7)


@dataclass(frozen=True)
class Metrics:
    """One predictor's scores. NaN where the rows have no positives, or nothing else."""

    log_loss: float
    normalised_entropy: float
    """The log loss over that of the rows' own rate."""
    auc: float
    calibration: float
    """Predicted positives over observed ones."""


@dataclass(frozen=True)
class PairedScores:
    name: str
    n: int
    positives: int
    model: Metrics
    baseline: Metrics
    std_error: float
    """Of ``relative_change``, from the paired losses."""

    @property
    def changes(self) -> dict[str, float]:
        theirs = vars(self.baseline)
        return {key: _ratio(value, theirs[key]) - 1 for key, value in vars(self.model).items()}

    @property
    def relative_change(self) -> float:
        """In log loss. Below 0, the model beats the baseline."""
        return self.changes["log_loss"]


def scored(logits: Array, labels: Array) -> Array:
    """Shape (3, rows): log odds, chance and log loss."""
    scores = np.empty((3, len(logits)))
    odds = np.exp(np.clip(logits, -2 * ftrl.MOST_LOGIT, 2 * ftrl.MOST_LOGIT, out=scores[0]))
    np.divide(odds, 1 + odds, out=scores[1])
    np.subtract(np.log1p(odds), labels * scores[0], out=scores[2])
    return scores


class Tally:
    def __init__(self, groups: int, bins: int = _GROUP_BINS) -> None:
        self._sums = np.zeros((groups, 7))
        self._ranks = np.zeros((groups, 2, bins, 2))  # Pages that are never written take no memory.

    def add(self, groups: Array, labels: Array, model: Array, baseline: Array) -> None:
        ftrl.tally(self._sums, self._ranks, groups, labels, model, baseline)

    def merge(self, targets: Array) -> None:
        """Make each group part of its target."""
        for counts in (self._sums, self._ranks):
            before = counts.copy()
            counts[:] = 0
            for group, target in enumerate(targets):
                counts[target] += before[group]

    def filled(self) -> list[int]:
        return [int(group) for group in np.flatnonzero(self._sums[:, 0])]

    def comparison(self, group: int, name: str) -> PairedScores:
        rows, positives, *sums, squares = self._sums[group].tolist()
        chances = sums[:2]
        losses = sums[2:]
        entropy = -sum(count * math.log(count / rows) for count in (positives, rows - positives) if count)
        model, baseline = (
            Metrics(loss / rows, _ratio(loss, entropy), _auc(ranks), _ratio(chance, positives))
            for chance, loss, ranks in zip(chances, losses, self._ranks[group], strict=True)
        )
        spread = math.sqrt(max(squares - (losses[0] - losses[1]) ** 2 / rows, 0))
        return PairedScores(name, int(rows), int(positives), model, baseline, _ratio(spread, losses[1]))


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.nan


def _auc(ranks: Array) -> float:
    """A positive and a negative in one bin count as a tie."""
    negatives, positives = ranks.T
    wins = (positives * (negatives.cumsum() - negatives / 2)).sum()
    return _ratio(float(wins), float(positives.sum() * negatives.sum()))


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

    def filled(self) -> list[tuple[float, PairedScores]]:
        """Each period that has rows, with its start."""
        return [
            (
                float(((self._first or 0) + group) * self.width + self._origin),
                self._tally.comparison(group, ""),
            )
            for group in self._tally.filled()
        ]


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

    def comparisons(self) -> Sequence[PairedScores]:
        """The largest first."""
        names = [*(name or EMPTY_LABEL for name in self._groups), OTHER_SEGMENTS]
        found = (self._tally.comparison(group, names[group]) for group in self._tally.filled())
        return sorted(found, key=lambda segment: (-segment.n, segment.name))
