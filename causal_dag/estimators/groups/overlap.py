"""The one policy on overlap: which rows have look-alikes in the other group, and so whose effect it is.

A label that one group lacks is always left out. Other rows with no counterpart get a note while they are
few. Once they are many, the thin ends of the propensity go too, and the estimand is renamed.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from causal_dag.core.words import counted, listing
from causal_dag.errors import DataError
from causal_dag.estimators.groups.sample import Groups, require_both_groups
from causal_dag.numerics.arrays import Floats, Mask, run_starts, sum_by

# A row's chance of being in the other group, over the average row's.
_SCARCE = 0.02
_THIN = 0.1
_FEWEST_COUNTERPARTS = 10  # Expected among a scarce row and all that are scarcer.
_BEYOND_CHANCE = 12  # So many rows of the other group were expected in a stretch that has none.
_MOST_WITHOUT_COUNTERPART = 0.1  # As shares of the target population.
_THIN_SHARE_WORTH_A_NOTE = 0.02
# The latter is a share of the other group.
_BINS = 64
_SMALLEST_HOLE = 0.01
_MEMBERS_IN_A_GLANCE = 5000  # Enough to show the smallest hole for certain.
_STRAY_SHARE = 0.01  # Among very many labels, a few always lack a group. So few rows rename nothing.
_NO_CHANCE = 1e-12


@dataclass(frozen=True)
class Overlap:
    """The masks have shape (replications, rows). All else is about the first replication."""

    kept: Mask  # In both groups. A replication that has no comparison left keeps no row.
    is_poor: Mask  # By replication: whether the thin ends of the propensity were left out unasked.
    dropped: Mapping[str, Mask]  # For `GroupWeights.dropped`.
    estimand: str | None  # None, like `scope`, where the target population is kept, but for strays.
    scope: str | None
    notes: tuple[str, ...]


def find_overlap(groups: Groups, propensity: Floats) -> Overlap:
    """For a single replication, this raises where the groups cannot be compared."""
    treated = groups.treated
    trim = groups.plan.options.trim
    is_att = groups.plan.estimand == "att"
    if len(treated) == 1:
        require_both_groups(groups)
        if not np.isfinite(np.vecdot(groups.columns, groups.columns)).all():
            raise DataError("The controls' numbers are too large to square.", "State them in larger units.")
    target = treated if is_att else np.ones_like(treated)
    # Each group that must supply look-alikes, with every row's chance of being in it.
    sides = [(~treated, 1 - propensity), (treated, propensity)][: 1 if is_att else 2]
    draws = rows_per_draw(groups)[:, None]
    reasons: dict[str, Mask] = {}
    kept = np.ones_like(treated)
    lonely = np.zeros_like(treated)
    thin = np.zeros_like(treated)

    def leave_out(reason: str, rows: Mask) -> None:
        reasons[reason] = reasons.get(reason, False) | rows & kept & target
        kept[rows] = False

    for members, _ in sides:
        for name, rows in _absent_labels(groups, members, draws):
            leave_out(f"had a value of {name} that the other group lacks", rows)
    if groups.wide:  # Small labels that nothing stands in for have a propensity of 0 or 1.
        names = listing(sorted(term.name for term in groups.wide), "or")
        certain = np.any([chance < _NO_CHANCE for _, chance in sides], axis=0)
        leave_out(f"had a value of {names} that the other group lacks", certain)
    if trim:
        ends = f"above {1 - trim:g}" if is_att else f"outside {trim:g} to {1 - trim:g}"
        leave_out(f"had a propensity {ends}", np.any([chance < trim for _, chance in sides], axis=0))
    for members, chance in sides:
        usual = _share(members, kept)[:, None]
        thin |= chance < _THIN * usual
        lonely |= _scarce(chance / draws, usual / draws, kept)
        lonely |= _out_of_range(groups, members, chance / draws, kept)
        lonely |= _in_holes(groups, members & kept, chance * kept / draws) & kept
    is_poor = (_share(lonely, kept & target) > _MOST_WITHOUT_COUNTERPART) & (trim is None)
    leave_out("had too few look-alikes in the other group", (lonely | thin) & is_poor[:, None])
    is_left = np.minimum((kept & treated).sum(axis=1), (kept & ~treated).sum(axis=1)) >= 2
    if is_poor.any():
        is_left &= ~(is_poor & are_apart(treated, propensity))
    if len(treated) == 1 and not is_left[0]:
        raise _no_overlap(groups, [reason for reason, rows in reasons.items() if rows.any()])
    kept &= (is_left & np.isfinite(propensity).all(axis=1))[:, None]
    dropped = {reason: rows[0] for reason, rows in reasons.items() if rows[0].any()}
    noun = "treated row" if is_att else "row"
    left = kept[0] & target[0]
    notes = tuple(_notes(noun, left, lonely[0] & left, thin[0] & left))
    if not dropped or (groups.wide and not trim and left.sum() > (1 - _STRAY_SHARE) * target[0].sum()):
        return Overlap(kept, is_poor, dropped, None, None, notes)
    scope = (
        f"averaged over the overlap population: the {left.sum():,} of {counted(int(target[0].sum()), noun)} "
        "that have look-alikes in the other group"
    )
    return Overlap(kept, is_poor, dropped, f"overlap_{groups.plan.estimand}", scope, notes)


def rows_per_draw(groups: Groups) -> Floats:
    """How many rows tell as much about treatment as one independent row. More than 1 if users keep theirs."""
    if groups.cluster is None:
        return np.ones(len(groups.treated))
    centred = groups.treated - groups.treated.mean(axis=1, keepdims=True)
    totals = np.add.reduceat(centred, run_starts(groups.cluster), axis=1)
    return np.asarray(np.fmax(np.vecdot(totals, totals) / np.vecdot(centred, centred), 1))


def are_apart(treated: Mask, propensity: Floats) -> Mask:
    """Whether every treated row has a higher propensity than every untreated one."""
    return np.asarray(
        propensity.min(1, where=treated, initial=1) > propensity.max(1, where=~treated, initial=0)
    )


def _share(rows: Mask, among: Mask) -> Floats:
    return np.asarray(np.count_nonzero(rows & among, axis=1) / np.count_nonzero(among, axis=1).clip(1))


def _absent_labels(groups: Groups, members: Mask, draws: Floats) -> Iterator[tuple[str, Mask]]:
    """Rows whose label, segment or value of a two-valued control no member has."""
    for term in groups.design.controls:
        levels = groups.chunk.levels.get(term.name)
        if levels and groups.plan.graph.details(term.name).type != "set":
            codes = groups.design.values(groups.chunk, term).astype(np.int64)
            codes += len(levels) * np.arange(len(codes))[:, None]
            codes, size = codes.ravel(), len(levels) * len(codes)
            absent = np.bincount(codes[members.ravel()], minlength=size) == 0
            if term in groups.wide:  # Its small labels are pooled by a penalty, and miss a group by chance.
                surprise = -np.log((~members).mean(axis=1, keepdims=True).clip(_NO_CHANCE)) / draws
                absent &= (
                    sum_by(np.broadcast_to(surprise, members.shape).ravel(), codes, size) > _BEYOND_CHANCE
                )
            yield term.name, absent[codes].reshape(members.shape)
            continue
        for position in (p for p, (source, _) in enumerate(groups.sources) if source == term):
            column = groups.columns[:, position]
            if (np.count_nonzero(np.diff(np.sort(column[:, :8])), axis=1) > 1).all():
                continue  # A glance shows three values.
            low = column == column.min(axis=1)[:, None]
            high = column == column.max(axis=1)[:, None]
            is_two_valued = (low | high).all(axis=1)
            for rows in (low, high):
                if (lacks := is_two_valued & ~(rows & members).any(axis=1)).any():
                    yield term.name, rows & lacks[:, None]


def _scarce(chance: Floats, usual: Floats, kept: Mask) -> Mask:
    """Rows so unlike the other group that the table can hold hardly any counterpart."""
    scarce = kept & (chance < _SCARCE * usual)
    if not scarce.any():
        return scarce
    ordered = np.sort(np.where(scarce, chance, np.inf), axis=1)
    enough = np.where(ordered.cumsum(axis=1) >= _FEWEST_COUNTERPARTS, ordered, np.inf).min(axis=1)
    return np.asarray(scarce & (chance < enough[:, None]))


def _out_of_range(groups: Groups, members: Mask, chance: Floats, kept: Mask) -> Mask:
    """Rows past a cut-off that the propensity has smoothed over, as in "everyone over 60 is treated"."""
    found = np.zeros_like(kept)
    unless_member = np.where(members & kept, 0, np.nan)
    for column in (chance, *groups.columns.transpose(1, 0, 2)):
        own = column + unless_member
        for beyond in (column < np.fmin.reduce(own, 1)[:, None], column > np.fmax.reduce(own, 1)[:, None]):
            if np.count_nonzero(beyond) > _BEYOND_CHANCE:
                beyond &= kept
                found |= beyond & (chance.sum(axis=1, where=beyond) > _BEYOND_CHANCE)[:, None]
    return found


def _in_holes(groups: Groups, members: Mask, chance: Floats) -> Mask:
    """Rows in a stretch of a control that has no member, as in "everyone aged 25 to 34 is treated"."""
    found = np.zeros_like(members)
    stride = int(members.sum(axis=1).min()) // _MEMBERS_IN_A_GLANCE
    for position in (p for p, (term, _) in enumerate(groups.sources) if term.name not in groups.chunk.levels):
        column = groups.columns[:, position]
        some = np.s_[:, ::stride]
        if stride < 2 or _holes(column[some], members[some], chance[some], 0).any():
            found |= _holes(column, members, chance, _SMALLEST_HOLE)
    return found


def _holes(column: Floats, members: Mask, chance: Floats, least: float) -> Mask:
    low = column.min(axis=1, keepdims=True)
    span = np.ptp(column, axis=1, keepdims=True)
    bins = ((column - low) * ((_BINS - 0.5) / span)).astype(np.int64).clip(0, _BINS - 1)
    bins += _BINS * np.arange(len(bins))[:, None]
    present, expected = (
        np.bincount(bins.ravel(), each.ravel(), _BINS * len(bins)) for each in (members, chance)
    )
    runs = np.cumsum(present > 0) + np.arange(len(present)) // _BINS  # Empty bins that adjoin count as one.
    missed = np.bincount(runs, expected * (present == 0))[runs]
    bar = np.maximum(_BEYOND_CHANCE, least * chance.sum(axis=1)).repeat(_BINS)
    return np.asarray(((present == 0) & (missed > bar))[bins])


def _notes(noun: str, target: Mask, lonely: Mask, thin: Mask) -> Iterator[str]:
    count = int((lonely | thin).sum())
    rows = int(target.sum())
    if count > _THIN_SHARE_WORTH_A_NOTE * rows:
        none = f", and {lonely.sum():,} of them next to none" if lonely.any() else ""
        yield (
            f"Overlap is thin: {count:,} of {counted(rows, noun)} have few look-alikes in the other "
            f"group{none}. Their part of the effect rests on a few rows or on extrapolation. --trim leaves "
            "out the rows with extreme propensities."
        )


def _no_overlap(groups: Groups, reasons: list[str]) -> DataError:
    return DataError(
        f"The treated and untreated rows do not overlap: the controls all but fix "
        f"'{groups.design.treatment[0].name}'. No comparison is left without the rows that "
        f"{' or '.join(reasons)}.",
        "Lower --trim."
        if groups.plan.options.trim
        else "It takes data in which similar rows are sometimes treated and sometimes not. "
        "`estimate --method regression` would extrapolate across the gap.",
    )
