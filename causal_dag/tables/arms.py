"""A treatment that is a set of labels, as one 0/1 comparison for each arm against the control."""

from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import MOST_CHOICES, DataError, OptionError, suggest
from causal_dag.tables.cells import Array, Mask, quoted
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.labels import EMPTY_LABEL, Labels, label_key
from causal_dag.tables.numbers.columns import baselines
from causal_dag.tables.numbers.spellings import stands_for_nothing
from causal_dag.tables.options import ReadOptions

_MOST_ARMS = 20  # A judgement: more labels than this are likelier to be IDs or misread numbers.


def split_arms(data: Dataset, name: str, options: ReadOptions, every: bool = False) -> dict[str, Dataset]:
    """By arm, its rows and the control's, with ``name`` as 1 and 0.

    With ``every``, the arm that ``options.treated`` names comes first, and the others are kept too.
    """
    labels = data.levels[name]
    if len(labels) > _MOST_ARMS:
        raise DataError(
            f"The treatment '{name}' has {len(labels):,} different labels, such as {quoted(labels[0])}.",
            f"Give numbers, or at most {_MOST_ARMS} arms.",
        )
    control = _control(name, labels, options)
    arms = [label for label in data.levels[name] if label != control]
    if not arms:
        raise DataError(
            f"The treatment '{name}' has a single arm, {quoted(control)}, so there is nothing to compare."
        )
    chosen = arms if options.treated is None else [_named(name, arms, options.treated, "treated")]
    if every:
        chosen = chosen + [arm for arm in arms if arm not in chosen]
    return {arm: _against_control(data, name, arm, control) for arm in chosen}


def in_no_arm(name: str, labels: Labels, observed: Mask, options: ReadOptions) -> Mask:
    """The rows whose label, such as n/a, stands for nothing and is not the control's."""
    if options.missing == "zero":
        labels = labels.filled()
    blank = {label for label in labels.names if label == EMPTY_LABEL or stands_for_nothing(label)}
    used = labels.take(np.flatnonzero(observed & (labels.codes >= 0))).names if blank else ()
    if blank.isdisjoint(used) or len(used) > _MOST_ARMS:
        return np.zeros_like(observed)
    blank.discard(_control(name, used, options))
    return np.array([*(label in blank for label in labels.names), False])[labels.codes]


def without_mixed_units(data: Dataset, name: str) -> Dataset:
    """Leave out the users who saw more than one value of the treatment."""
    if data.unit is None:
        raise OptionError(
            f"{flag('drop_mixed', True)} needs to know whose rows are whose.",
            f"Name the users with {flag('unit')}.",
        )
    values = data.columns[name][0]
    some = np.empty(len(data.unit_labels))
    some[data.unit] = values
    is_mixed = np.bincount(data.unit, values != some[data.unit]) > 0
    if is_mixed.all():
        raise DataError(
            f"Every unit has more than one value of '{name}', so {flag('drop_mixed', True)} leaves no rows.",
            "Leave it out.",
        )
    if not is_mixed.any():
        return data
    note = Note(
        "tables.dropped_mixed_units",
        treatment=name,
        units=int(is_mixed.sum()),
        all_units=len(is_mixed),
        rows=int(is_mixed[data.unit].sum()),
    )
    return take_rows(data, np.flatnonzero(~is_mixed[data.unit]), note)


def take_rows(data: Dataset, rows: Array, *notes: Note) -> Dataset:
    """Some rows of real data, with only the labels and units that they use."""
    columns = {name: values[:, rows] for name, values in data.columns.items()}
    levels = {}
    for name, names in data.levels.items():
        used = Labels(names, columns[name][0].astype(np.int64)).take(None)
        columns[name] = used.codes.astype(float)[None]
        levels[name] = used.names
    units = None if data.unit is None else Labels(data.unit_labels, data.unit).take(rows)
    return replace(
        data,
        columns=columns,
        levels=levels,
        notes=(*data.notes, *notes),
        period=None if data.period is None else data.period[rows],
        dates=None if data.dates is None else data.dates[rows],
        unit=None if units is None else units.codes,
        unit_labels=() if units is None else units.names,
        source_rows=rows if data.source_rows is None else data.source_rows[rows],
    )


def _control(name: str, labels: tuple[str, ...], options: ReadOptions) -> str:
    if options.control is not None:
        return _named(name, list(labels), options.control, "control")
    if options.treated is not None and len(labels) == 2:
        return labels[1 - labels.index(_named(name, list(labels), options.treated, "treated"))]
    found = baselines(labels) or [label for label in labels if label in ("0", EMPTY_LABEL)]
    if len(found) == 1 or len(labels) == 1:
        return (found or labels)[0]
    raise DataError(
        f"The treatment '{name}' has the labels {listing(map(quoted, labels), most=MOST_CHOICES)}.",
        f"Say which is the control with {flag('control')}.",
    )


def _named(name: str, labels: list[str], given: str, option: str) -> str:
    for spell in (label_key, str.casefold):
        if len(found := [label for label in labels if spell(label) == spell(given.strip())]) == 1:
            return found[0]
    raise OptionError(
        f"{flag(option)} is {quoted(given)}, but '{name}' has no such arm.", suggest(given, labels)
    )


def _against_control(data: Dataset, name: str, arm: str, control: str) -> Dataset:
    labels = data.levels[name]
    codes = data.columns[name]
    is_treated = codes == labels.index(arm)
    is_control = codes == labels.index(control)
    data = replace(
        data,
        columns={**data.columns, name: is_treated.astype(float)},
        levels={other: names for other, names in data.levels.items() if other != name},
        notes=(*data.notes, Note("tables.binary_labels", column=name, one=arm, zero=control)),
        arms=(arm, control),
    )
    if len(labels) == 2:
        return data
    return take_rows(data, np.flatnonzero(is_treated | is_control), Note("tables.arm_and_control_only"))
