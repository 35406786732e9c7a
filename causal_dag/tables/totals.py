"""Find the rows that are no observations: blank rows and totals."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.tables.cells import Array, Column, Mask, Source, Text, cell_at, empty_cells
from causal_dag.tables.labels import EMPTY_LABEL, Labels
from causal_dag.tables.numbers.spellings import stands_for_nothing

_WORDS = (
    r"(?:grand |sub-?|sous-|overall )?totals?|totale[sn]?|totaal|totalt|sum|summe|suma|somme|gesamt\w*"
    r"|insgesamt|ergebnis|overall|all|alle|tous|todos|combined|average|avg|mean|mittelwert|合計|合计|总计|итого"
)
_TOTAL_WORD = re.compile(rf"(?i)\W*(?:{_WORDS})\W*")
TOTAL_PHRASE = re.compile(rf"(?i)\W*(?:{_WORDS})\b.*|.*\b(?:sub)?totals?\W*", re.DOTALL)
_GRAND_TOTAL = re.compile(r"(?i)\W*(?:(?:grand )?totals?|gesamt|summe)\W*")
_TOTAL_OF = re.compile(r"(?i)(?:total|totale|totaal|gesamt) ?:.*")  # As Google Ads writes Total: Search.
# These limits are judgements, checked on the exports in tests/tables.
_TOLERANCE = 1e-3  # Totals are often worked out before the cells are rounded.
_FEWEST_ADDENDS = 5
_MOST_DATES = 0.8  # On the others, small amounts may have been rounded apart.
_DATES_FOR_A_FIRST_LOOK = 50
_TOO_MANY_FOR_CHANCE = 1_000
_MOST_SUMMARY_ROWS = 5  # With more, a label such as "average" is a category.


def rows_to_skip(
    source: Source,
    columns: Mapping[int, Column],
    amounts: Collection[Array],
    undated: Mask | None,
    notes: list[Note],
) -> Mask:
    """``columns`` are those read so far, ``amounts`` the numeric ones, ``undated`` None without a time."""
    rows = len(next(iter(columns.values())))
    all_dated = undated is not None and not undated.any()
    skip = np.zeros(rows, bool) if all_dated else _blank_rows(source, columns)
    unread = [] if all_dated else [p for p in label_columns(source) if p not in columns]
    texts = [
        column for column in (*columns.values(), *source.read(unread).values()) if isinstance(column, Text)
    ]
    if all_dated and not texts:
        return skip
    labelled = _matching(texts, TOTAL_PHRASE, rows)
    totals = np.zeros(rows, bool)
    if labelled.any():
        totals = _labelled_totals(labelled, amounts, undated)
        if (doubtful := _matching(texts, _TOTAL_WORD, rows) & ~totals).any():
            places = _first_places(doubtful, source)
            notes.append(Note("tables.kept_false_totals", rows=int(doubtful.sum()), first_places=places))
    if not all_dated:
        totals |= _unlabelled_total(amounts, ~(totals | skip), undated)
    if totals.any():
        labels = [cell_at(text, int(totals.argmax())) for text in texts]
        label = next(filter(TOTAL_PHRASE.fullmatch, labels), None)
        places = _first_places(totals, source)
        notes.append(Note("tables.skipped_totals", rows=int(totals.sum()), first_places=places, label=label))
    return skip | totals


@np.errstate(over="ignore", invalid="ignore")
def total_unit(
    unit: Labels, ranks: Array, amounts: Collection[Array], skipped: Mask, notes: list[Note]
) -> Mask:
    """The rows of a unit such as National, which is the sum of the others on every date in two columns."""
    found = []
    used = ~skipped & (ranks >= 0) & (unit.codes >= 0)
    early = np.flatnonzero(used & (ranks < _DATES_FOR_A_FIRST_LOOK))
    for values in amounts if len(early) else ():
        sums = np.bincount(unit.codes[early], np.nan_to_num(values[early]))
        top = int(sums.argmax())
        if np.count_nonzero(sums) > 2 and _close(sums.sum(), 2 * sums[top]) and not _are_flags(values):
            known = np.nan_to_num(values[used])
            own, everyone = (
                np.bincount(ranks[used], known * among) for among in (unit.codes[used] == top, 1)
            )
            if np.allclose(2 * own, everyone, _TOLERANCE):
                found.append(top)
    if len(found) < 2 or len(set(found)) > 1:
        return np.zeros_like(skipped)
    notes.append(Note("tables.skipped_total_unit", unit=unit.names[found[0]]))
    return np.asarray(unit.codes == found[0])


def total_labels(labels: Labels, periods: Array, values: Array) -> list[int]:
    """In a long table, the codes of the labels whose rows total those of others.

    All Products may be the largest campaign, and a row with no label is spend like any other. So such a label
    must equal the rest. A plain Total need only cover it, since it may include rows that were filtered out.
    """
    names = labels.names
    suspects = [code for code, name in enumerate(names) if TOTAL_PHRASE.fullmatch(name) or is_no_label(name)]
    certain = [code for code in suspects if _TOTAL_OF.fullmatch(names[code])]
    sums = {code: np.bincount(periods, values * (labels.codes == code)) for code in suspects}
    plain = np.bincount(periods, values * ~np.isin(labels.codes, suspects))
    if not plain.any():
        return []
    found = list(certain)
    for code in sorted(set(suspects) - set(certain)):
        own = sums[code]
        smaller = sum(
            sums[other] for other in suspects if other not in certain and sums[other].sum() < own.sum()
        )
        for rest in (plain, plain + smaller):  # The smaller suspects may be subtotals, or channels.
            excess = (own - rest)[own != 0] / np.abs(own[own != 0])
            fits = (
                excess > -_TOLERANCE if _GRAND_TOTAL.fullmatch(names[code]) else np.abs(excess) < _TOLERANCE
            )
            if fits.sum() > max(_MOST_DATES * len(fits), 2) and code not in found:
                found.append(code)
    return found


def is_no_label(name: str) -> bool:
    return name == EMPTY_LABEL or stands_for_nothing(name)


def label_columns(source: Source) -> list[int]:
    """The columns in which a total may be announced."""
    return [position for position in range(len(source.headers)) if source.may_hold_labels(position)]


def _first_places(rows: Mask, source: Source) -> tuple[str, ...]:
    return tuple(map(source.place, np.flatnonzero(rows)[:3].tolist()))


def _blank_rows(source: Source, columns: Mapping[int, Column]) -> Mask:
    first, *others = columns.values()
    blank = empty_cells(first)
    for column in others:
        if blank.any():
            blank &= empty_cells(column)
    # A row with anything in it, in any column, is an observation with missing values.
    unread = [position for position in range(len(source.headers)) if blank.any() and position not in columns]
    for column in source.read(unread, unread).values():
        blank &= empty_cells(column)
    return blank


def _matching(texts: Collection[Text], pattern: re.Pattern[str], rows: int) -> Mask:
    found = np.zeros(rows, bool)
    for text in texts:
        flags = [pattern.fullmatch(spelling) for spelling in text.spellings]
        if any(flags):
            found |= text.where(flags)
    return found


def _close(values: Array | float, target: float, tolerance: float = _TOLERANCE) -> Mask:
    return np.asarray(np.abs(values - target) <= tolerance * abs(target))


@np.errstate(over="ignore", invalid="ignore")
def _labelled_totals(labelled: Mask, amounts: Collection[Array], undated: Mask | None) -> Mask:
    """A label alone proves nothing, as Total is also a brand. The row must have no date, or add up."""
    totals = np.zeros_like(labelled) if undated is None else labelled & undated
    suspects = labelled & ~totals
    if not suspects.any():
        return totals
    own = np.flatnonzero(suspects)
    grand = []
    average = []
    subtotals = []
    for values in amounts:
        parts = values[~labelled & np.isfinite(values)]
        whole = float(parts.sum())
        if np.count_nonzero(parts) < 2 or abs(whole) < 1e-6 * np.abs(parts).sum() or _are_flags(values):
            continue
        claimed = np.nan_to_num(values[own], posinf=0, neginf=0)
        # An export's total may cover rows that were filtered out, so it need only tower over the rest.
        towers = (claimed > whole / 2) & (claimed > 5 * np.abs(parts).max())
        grand.append(_close(claimed, whole) | (towers & (whole > 0)))
        average.append(_close(claimed, whole / len(parts)))
        layers = np.rint(claimed.sum() / whole)  # Subtotals and a grand total each count everything once.
        subtotals.append(layers >= 1 and bool(_close(claimed.sum(), layers * whole, _TOLERANCE / 10)))
    if not grand:
        return totals
    # Prices and rates do not add up, so not every column has to.
    if sum(subtotals) >= min(2, len(subtotals) / 2) and 2 * (len(own) - 1) <= np.count_nonzero(~labelled):
        totals[own] = True
    elif undated is None and len(own) <= _MOST_SUMMARY_ROWS:
        totals[own] = np.any(grand, axis=0) | np.all(average, axis=0)
    return totals


def _are_flags(values: Array) -> bool:
    """Counts of ones match each other by chance too easily."""
    return bool(((values == 0) | (values == 1)).all())


@np.errstate(over="ignore", invalid="ignore")
def _unlabelled_total(amounts: Collection[Array], candidates: Mask, undated: Mask | None) -> Mask:
    """The row that is the sum of all the others. In a short table, one column may do that by chance."""
    votes = np.zeros(len(candidates), np.int16)
    for values in amounts if len(candidates) else ():
        usable = candidates & np.isfinite(values)
        parts = values if usable.all() else np.where(usable, values, 0)
        row = int(parts.argmax())
        if abs(parts.sum() - 2 * parts[row]) <= _TOLERANCE * parts[row]:
            # Values of both signs can cancel, which leaves any one of them equal to the rest.
            alone_on_top = np.count_nonzero(np.abs(parts) >= parts[row]) == 1
            votes[row] += alone_on_top and np.count_nonzero(parts) > _FEWEST_ADDENDS
    if undated is not None:
        return (votes >= 1) & undated
    return votes >= (1 if len(candidates) > _TOO_MANY_FOR_CHANCE else 2)
