"""The one rule on overlap: which rows have counterparts in the other group, and so whose effect it is.

A label that one group lacks is always left out. Other rows with no counterpart get a note while they are
few. Once they are many, the thin ends of the propensity go too, in the spirit of Crump and others (2009), and
the estimand is that of the overlap population.

A row has no counterpart where its probability of being in the other group is tiny, or where it lies beyond
that group's range of a control, or in a gap within it. Call `find_overlap`, and for one table
`require_overlap`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.learning.sample import Control, Sample
from causal_dag.numerics.arrays import Floats, Mask, reciprocal, sum_by

# These are judgements. tests/audience/test_weighting_overlap.py holds the cases that they must get right, and
# benchmarks/weighting_coverage.py measures the coverage that they give.
_SCARCE = 0.02  # A row's probability of being in the other group, over the average row's.
_THIN = 0.1  # Likewise.
_FEWEST_COUNTERPARTS = 10  # Expected among a scarce row and all that are scarcer.
_SIGNIFICANT_ABSENCE = 12  # So many rows of the other group were expected in a stretch that has none.
_MOST_WITHOUT_COUNTERPART = 0.1  # As a share of the target population.
_THIN_SHARE_WORTH_A_NOTE = 0.02  # Likewise.
_STRAY_SHARE = 0.01  # Among very many labels, a few always lack a group. So few rows rename nothing.
_BINS = 64
_SMALLEST_GAP = 0.01  # As a share of the other group.
_MEMBERS_IN_A_GLANCE = 5000  # Enough to show the smallest gap for certain.
_IMPOSSIBLE = 1e-12


@dataclass(frozen=True)
class Overlap:
    """Which rows can be compared.

    Attributes
    ----------
    kept
        Shape (replications, rows), in both groups. A replication with no comparison left keeps no row.
    is_poor
        By replication: whether the thin ends of the propensity were left out unasked.
    dropped
        Shape (rows,): the first replication's rows of the target population that were left out, by reason.
        A reason reads on from "the rows that".
    estimand, scope
        The estimand's new name, and whose effect it is. None where the target is kept, but for strays.
    """

    kept: Mask
    is_poor: Mask
    dropped: Mapping[Note, Mask]
    estimand: str | None
    scope: Note | None
    notes: tuple[Note, ...]


def find_overlap(sample: Sample, propensity: Floats) -> Overlap:
    """``propensity`` has shape (replications, rows)."""
    treated = sample.treated
    target = sample.target
    # Each group that must supply counterparts, with every row's probability of being in it.
    suppliers = [(~treated, 1 - propensity)]
    if not sample.among_treated:
        suppliers.append((treated, propensity))
    kept = np.ones_like(treated)
    dropped: dict[Note, Mask] = {}

    def leave_out(reason: Note, rows: Mask) -> None:
        fresh = rows[0] & kept[0] & target[0]
        if fresh.any():
            dropped[reason] = dropped.get(reason, False) | fresh
        kept[rows] = False

    for reason, rows in _always_left_out(sample, suppliers):
        leave_out(reason, rows)
    unmatched = np.zeros_like(treated)
    thin = np.zeros_like(treated)
    columns = [column for control in sample.controls for column in control.columns.swapaxes(0, 1)]
    for members, probability in suppliers:
        usual = _share(members, kept)[:, None]
        thin |= probability < _THIN * usual
        expected = probability / sample.design_effect[:, None]
        unmatched |= _scarce(expected, usual / sample.design_effect[:, None], kept)
        unmatched |= out_of_range((expected, *columns), members, expected, kept)
        unmatched |= _in_gaps(sample, members & kept, expected * kept) & kept
    is_poor = (_share(unmatched, kept & target) > _MOST_WITHOUT_COUNTERPART) & (sample.trim is None)
    can_compare = np.isfinite(propensity).all(axis=1)
    if is_poor.any():
        leave_out(Note("groups.too_few_counterparts"), (unmatched | thin) & is_poor[:, None])
        can_compare &= ~(is_poor & are_separated(treated, propensity))
    can_compare &= np.minimum((kept & treated).sum(axis=1), (kept & ~treated).sum(axis=1)) >= 2
    kept &= can_compare[:, None]
    left = kept[0] & target[0]
    notes = tuple(_thin_notes(sample, left, unmatched[0] & left, thin[0] & left))
    rows_left = int(left.sum())
    rows_wanted = int(target[0].sum())
    only_strays = sample.high_cardinality and not sample.trim and rows_left > (1 - _STRAY_SHARE) * rows_wanted
    if not dropped or only_strays:
        return Overlap(kept, is_poor, dropped, None, None, notes)
    among_treated = sample.among_treated
    scope = Note("groups.overlap_population", kept=rows_left, rows=rows_wanted, among_treated=among_treated)
    return Overlap(kept, is_poor, dropped, "overlap_att" if among_treated else "overlap_ate", scope, notes)


def require_overlap(sample: Sample, propensity: Floats) -> Overlap:
    """`find_overlap`, which in a batch of one raises where the groups cannot be compared."""
    if len(sample.treated) > 1:
        return find_overlap(sample, propensity)
    sample.require_both_groups()
    if not np.isfinite(np.vecdot(sample.columns, sample.columns)).all():
        raise DataError("The controls' numbers are too large to square.", "State them in larger units.")
    overlap = find_overlap(sample, propensity)
    if overlap.kept.any() or not np.isfinite(propensity).all():
        return overlap
    advice = (
        "It takes data in which similar rows are sometimes treated and sometimes not. "
        f"`estimate` with {flag('method', 'regression')} would extrapolate across the gap."
    )
    raise DataError(
        f"The treated and untreated rows do not overlap: the controls all but fix '{sample.treatment_name}'. "
        f"No comparison is left without the rows that {' or '.join(map(str, overlap.dropped))}.",
        f"Lower {flag('trim')}." if sample.trim else advice,
    )


def are_separated(treated: Mask, propensity: Floats) -> Mask:
    """Whether every treated row has a higher propensity than every untreated one."""
    lowest = propensity.min(axis=1, where=treated, initial=1)
    return np.asarray(lowest > propensity.max(axis=1, where=~treated, initial=0))


def _share(rows: Mask, among: Mask) -> Floats:
    return np.asarray(np.count_nonzero(rows & among, axis=1) / np.count_nonzero(among, axis=1).clip(1))


def _always_left_out(sample: Sample, suppliers: list[tuple[Mask, Floats]]) -> Iterator[tuple[Note, Mask]]:
    for members, _ in suppliers:
        for control in sample.controls:
            rows = _absent_values(control, members, sample.design_effect)
            if rows is not None:
                yield Note("groups.absent_value", names=(control.name,)), rows
    if not (sample.high_cardinality or sample.trim):
        return
    least = np.min([probability for _, probability in suppliers], axis=0)
    if sample.high_cardinality:  # Small labels that nothing stands in for have a propensity of 0 or 1.
        yield Note("groups.absent_value", names=tuple(sample.high_cardinality)), least < _IMPOSSIBLE
    if sample.trim:
        reason = Note("groups.trimmed", trim=sample.trim, among_treated=sample.among_treated)
        # A propensity of just `trim` is kept, however it rounds.
        yield reason, least < sample.trim - _IMPOSSIBLE


def _absent_values(control: Control, members: Mask, design_effect: Floats) -> Mask | None:
    """Any rows whose label, segment or value of a two-valued control no member has."""
    if control.codes is not None:
        codes = (control.codes + control.labels * np.arange(len(members))[:, None]).ravel()
        size = control.labels * len(members)
        is_absent = np.bincount(codes[members.ravel()], minlength=size) == 0
        if control.has_many_labels:  # Its small labels are pooled by a penalty, and miss a group by chance.
            surprise = -np.log((~members).mean(axis=1).clip(_IMPOSSIBLE)) / design_effect
            is_absent &= sum_by(surprise.repeat(members.shape[1]), codes, size) > _SIGNIFICANT_ABSENCE
        return is_absent[codes].reshape(members.shape) if is_absent.any() else None
    found = np.zeros_like(members)
    for column in control.columns.swapaxes(0, 1):
        if (np.count_nonzero(np.diff(np.sort(column[:, :8])), axis=1) > 1).all():
            continue  # A glance shows three values.
        low = column == column.min(axis=1)[:, None]
        high = column == column.max(axis=1)[:, None]
        is_two_valued = (low | high).all(axis=1)
        for rows in (low, high):
            found |= rows & (is_two_valued & ~(rows & members).any(axis=1))[:, None]
    return found if found.any() else None


def _scarce(expected: Floats, usual: Floats, kept: Mask) -> Mask:
    """Rows so unlike the other group that the table can hold hardly any counterpart."""
    scarce = kept & (expected < _SCARCE * usual)
    if not scarce.any():
        return scarce
    ordered = np.sort(np.where(scarce, expected, np.inf), axis=1)
    enough = np.where(ordered.cumsum(axis=1) >= _FEWEST_COUNTERPARTS, ordered, np.inf).min(axis=1)
    return np.asarray(scarce & (expected < enough[:, None] * (1 - _IMPOSSIBLE)))


def out_of_range(columns: Iterable[Floats], members: Mask, expected: Floats, kept: Mask) -> Mask:
    """Rows past a cut-off that the propensity has smoothed over, as in "everyone over 60 is treated"."""
    found = np.zeros_like(kept)
    unless_member = np.where(members & kept, 0, np.nan)
    for column in columns:
        own = column + unless_member
        for beyond in (column < np.fmin.reduce(own, 1)[:, None], column > np.fmax.reduce(own, 1)[:, None]):
            if np.count_nonzero(beyond) > _SIGNIFICANT_ABSENCE:
                beyond &= kept
                found |= beyond & (expected.sum(axis=1, where=beyond) > _SIGNIFICANT_ABSENCE)[:, None]
    return found


def _in_gaps(sample: Sample, members: Mask, expected: Floats) -> Mask:
    """Rows in a stretch of a control that has no member, as in "everyone aged 25 to 34 is treated"."""
    found = np.zeros_like(members)
    stride = int(members.sum(axis=1).min()) // _MEMBERS_IN_A_GLANCE
    some = np.s_[:, ::stride]
    for control in sample.controls:
        if control.codes is not None or control.is_set:
            continue
        for column in control.columns.swapaxes(0, 1):
            if stride < 2 or gaps(column[some], members[some], expected[some], 0).any():
                found |= gaps(column, members, expected)
    return found


def gaps(column: Floats, members: Mask, expected: Floats, least: float = _SMALLEST_GAP) -> Mask:
    """Rows in a stretch with no member, where over ``least`` of all the members were expected."""
    low = column.min(axis=1, keepdims=True)
    span = np.ptp(column, axis=1, keepdims=True)
    bins = ((column - low) * ((_BINS - 0.5) * reciprocal(span, span > 0))).astype(np.int64).clip(0, _BINS - 1)
    bins += _BINS * np.arange(len(bins))[:, None]
    size = _BINS * len(bins)
    is_empty = np.bincount(bins.ravel(), members.ravel(), size) == 0
    runs = np.cumsum(~is_empty) + np.arange(size) // _BINS  # Empty bins that adjoin count as one.
    missed = np.bincount(runs, np.bincount(bins.ravel(), expected.ravel(), size) * is_empty)[runs]
    bar = np.maximum(_SIGNIFICANT_ABSENCE, least * expected.sum(axis=1)).repeat(_BINS)
    return np.asarray((is_empty & (missed > bar))[bins])


def _thin_notes(sample: Sample, target: Mask, unmatched: Mask, thin: Mask) -> Iterator[Note]:
    count = int((unmatched | thin).sum())
    rows = int(target.sum())
    if count > _THIN_SHARE_WORTH_A_NOTE * rows:
        yield Note(
            "groups.thin_overlap",
            thin=count,
            unmatched=int(unmatched.sum()),
            rows=rows,
            among_treated=sample.among_treated,
        )
