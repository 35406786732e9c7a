"""Which columns of a log can serve as features, judged on its first batch.

The thresholds are judgements, which test_default_features_leave_out_what_would_mislead checks, in
tests/clicks/test_click_scores.py.
"""

import math
from collections.abc import Sequence
from enum import Enum

import numpy as np

from causal_dag.campaigns.clicks.options import distinct_columns
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.tables.cells import Array, Text
from causal_dag.tables.logs import Batch
from causal_dag.tables.numbers.spellings import parse_number
from causal_dag.tables.times.spellings import UNIX_SECONDS, parse_date

_CELLS_READ = 50
_FEWEST_ROWS_OF_AN_ID = 50
_MOST_LABELS_OF_A_NUMBER = 100
_LOG_P_OF_A_LEAK = math.log(1e-12)  # So small that no sound feature is left out by chance.


class Flaw(Enum):
    """Why a column makes a poor feature."""

    TIME = "time"
    CONTINUOUS = "continuous"
    ID = "id"
    LEAK = "leak"


def choose_features(
    first: Batch, candidates: Sequence[int], labels: Array
) -> tuple[tuple[str, ...], list[Note]]:
    """The candidates, less the times, IDs, amounts and leaks, and the notes that say so."""
    texts = _texts(first, candidates)
    flaws = _flaws(texts)
    leaks = [name for name, text in texts.items() if name not in flaws and _leaks(text, labels)]
    notes = []
    if len(flaws) + len(leaks) < len(texts):
        flaws |= dict.fromkeys(leaks, Flaw.LEAK)
    else:
        notes = [Note("clicks.leak", column=name) for name in leaks]
    left_out = Note("clicks.flawed_columns", flaws=tuple((n, flaws[n]) for n in distinct_columns(flaws)))
    if len(flaws) == len(texts):
        detail = f": left out {left_out}" if flaws else ""
        raise DataError(f"No column can serve as a feature{detail}.", f"Name some with {flag('features')}.")
    if flaws:
        notes.append(Note("clicks.left_out", columns=left_out))
    return distinct_columns(texts.keys() - flaws.keys()), notes


def check_features(first: Batch, positions: Sequence[int], labels: Array) -> list[Note]:
    """Notes on the features that the user named."""
    texts = _texts(first, positions)
    return [
        *(Note("clicks.poor_feature", column=name, flaw=flaw) for name, flaw in _flaws(texts).items()),
        *(Note("clicks.leak", column=name) for name, text in texts.items() if _leaks(text, labels)),
    ]


def _texts(batch: Batch, positions: Sequence[int]) -> dict[str, Text]:
    return {batch.source.headers[position]: batch.text(position) for position in positions}


def _flaws(texts: dict[str, Text]) -> dict[str, Flaw]:
    return {name: flaw for name, text in texts.items() if (flaw := _flaw(text))}


def _flaw(text: Text) -> Flaw | None:
    """Why few of a column's labels will come again, if that is so."""
    distinct = len(text.spellings)
    cells = [cell for cell in text.spellings[:_CELLS_READ] if cell]
    numbers = np.array([_as_number(cell) for cell in cells])
    if cells and np.isnan(numbers).all() and all(_is_time(cell) for cell in cells):
        return Flaw.TIME
    if np.isfinite(numbers).sum() > 0.9 * len(cells) and distinct > 2:
        if distinct > min(_MOST_LABELS_OF_A_NUMBER, len(text) / 2) and (numbers % 1 > 0).any():
            return Flaw.CONTINUOUS
        if (numbers > UNIX_SECONDS[0]).all() and _never_falls(text):
            return Flaw.TIME
    # Even ten million equally likely labels repeat more often than this within the first batch.
    if len(text) >= _FEWEST_ROWS_OF_AN_ID and distinct > 0.999 * len(text):
        return Flaw.ID
    return None


def _as_number(cell: str) -> float:
    """NaN for what is no number."""
    found = parse_number(cell)
    value = found and (found.with_comma if found.with_point is None else found.with_point)
    return math.nan if value is None else value


def _is_time(cell: str) -> bool:
    # The reader of dates is lenient, and would take the version 10.2.14 for one.
    return len(cell) >= 10 and bool(parse_date(cell))


def _never_falls(text: Text) -> bool:
    """Spellings are coded in order of appearance."""
    if (np.diff(text.codes) < 0).any():
        return False
    return bool((np.diff([_as_number(cell) for cell in text.spellings[:1000]]) > 0).all())


def _leaks(text: Text, labels: Array) -> bool:
    """Whether the column acts as a later step of the funnel does, or as an earlier one.

    Spend is other than 0 only in positive rows, and a row with no visit is never a conversion.
    """
    rate = float(labels.mean())
    if not 0 < rate < 1 or len(text.spellings) < 2:
        return False
    usual = text.codes == np.bincount(text.codes[labels == 0]).argmax()
    if labels[~usual].all() and (~usual).sum() * math.log(rate) < _LOG_P_OF_A_LEAK:
        return True
    return (
        not labels[usual].any() and usual.mean() > 0.5 and usual.sum() * math.log1p(-rate) < _LOG_P_OF_A_LEAK
    )
