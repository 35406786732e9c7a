"""Which columns of a log are features, and their cells as keys."""

import math
from collections.abc import Sequence

import numpy as np

from causal_dag.campaigns.clicks.settings import Settings, names
from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array, Text
from causal_dag.tables.date_spellings import UNIX_SECONDS, parse_date
from causal_dag.tables.headers import header_key
from causal_dag.tables.logs.columns import as_number
from causal_dag.tables.logs.stream import Batch, Log

_INTERCEPT = 0
_CELLS_READ = 50
_FEWEST_ROWS_OF_AN_ID = 50
_MOST_LABELS_OF_A_NUMBER = 100
_UNLIKELY = math.log(1e-12)


class Encoder:
    """A batch as keys: the features, the crosses and the intercept."""

    def __init__(self, settings: Settings, log: Log) -> None:
        parts = [*settings.features, *(name for cross in settings.crosses for name in cross)]
        self.positions = [log.position(name) for name in parts]
        self._seeds = np.array([ftrl.name_seed(header_key(name)) for name in parts])
        self._settings = settings

    def keys(self, batch: Batch) -> Array:
        keys = np.empty((len(batch), len(self.positions) + 1), np.uint32)
        start = 0
        for piece in batch.pieces:
            piece.hash(ftrl.label_keys, self.positions, self._seeds, keys[start:])
            start += len(piece)
        field = part = len(self._settings.features)
        for cross in self._settings.crosses:  # Each takes the place of its parts.
            joined = np.zeros(len(keys), np.uint32)
            for _ in cross:
                joined = ftrl.number_keys(joined.astype(np.uint64) << 32 | keys[:, part], np.uint64(1))
                part += 1
            keys[:, field] = joined
            field += 1
        keys[:, field] = _INTERCEPT
        return np.ascontiguousarray(keys[:, : field + 1])


def choose_features(
    first: Batch, candidates: Sequence[int], labels: Array, notes: list[str]
) -> tuple[str, ...]:
    """The candidates, less those that the first rows show to be times, IDs, amounts or leaks."""
    headers = first.source.headers
    texts = {headers[position]: first.text(position) for position in candidates}
    reasons = {name: reason for name, text in texts.items() if (reason := _unfit(text))}
    leaks = [name for name, text in texts.items() if name not in reasons and _leaks(text, labels)]
    if len(reasons) + len(leaks) < len(texts):
        reasons |= dict.fromkeys(leaks, "it gives the label away")
    else:
        notes += _leak_notes(leaks)
    left_out = listing((f"'{name}' ({reasons[name]})" for name in names(reasons)), most=30)
    if len(reasons) == len(texts):
        detail = f": left out {left_out}" if reasons else ""
        raise DataError(f"No column can serve as a feature{detail}.", "Name some with --features.")
    if reasons:
        notes.append(f"Left out {left_out}. Choose for yourself with --features.")
    return names(texts.keys() - reasons.keys())


def doubts_about(first: Batch, positions: Sequence[int], labels: Array) -> list[str]:
    """Notes on the features that the user named."""
    texts = {first.source.headers[position]: first.text(position) for position in positions}
    notes = [
        f"'{name}' is {reason}, so few of its labels will come again. Group its values first."
        for name, text in texts.items()
        if (reason := _unfit(text))
    ]
    return notes + _leak_notes([name for name, text in texts.items() if _leaks(text, labels)])


def _leak_notes(leaks: Sequence[str]) -> list[str]:
    return [
        f"'{name}' gives the label away. Unless it is known when the ad is served, the scores are too good."
        for name in leaks
    ]


def _unfit(text: Text) -> str:
    distinct = len(text.spellings)
    cells = [cell for cell in text.spellings[:_CELLS_READ] if cell]
    numbers = np.array([as_number(cell) for cell in cells])
    if cells and np.isnan(numbers).all() and all(_is_time(cell) for cell in cells):
        return "a time"
    if np.isfinite(numbers).sum() > 0.9 * len(cells) and distinct > 2:
        if distinct > min(_MOST_LABELS_OF_A_NUMBER, len(text) / 2) and (numbers % 1 > 0).any():
            return "a continuous number"
        if (numbers > UNIX_SECONDS[0]).all() and _never_falls(text):
            return "a time"
    # Even ten million equally likely labels repeat more often than this within the first batch.
    if len(text) >= _FEWEST_ROWS_OF_AN_ID and distinct > 0.999 * len(text):
        return "an ID"
    return ""


def _is_time(cell: str) -> bool:
    # The reader of dates is lenient, and would take the version 10.2.14 for one.
    return len(cell) >= 10 and bool(parse_date(cell))


def _never_falls(text: Text) -> bool:
    """Spellings are coded in order of appearance."""
    if (np.diff(text.codes) < 0).any():
        return False
    return bool((np.diff([as_number(cell) for cell in text.spellings[:1000]]) > 0).all())


def _leaks(text: Text, labels: Array) -> bool:
    """Whether the column acts as a later step of the funnel does, or as an earlier one.

    Spend is other than 0 only in positive rows, and a row with no visit is never a conversion.
    """
    rate = float(labels.mean())
    if not 0 < rate < 1 or len(text.spellings) < 2:
        return False
    usual = text.codes == np.bincount(text.codes[labels == 0]).argmax()
    if labels[~usual].all() and (~usual).sum() * math.log(rate) < _UNLIKELY:
        return True
    return not labels[usual].any() and usual.mean() > 0.5 and usual.sum() * math.log1p(-rate) < _UNLIKELY
