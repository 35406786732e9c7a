"""What a method gets of a simulated table with missing values, as `estimate` would read it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from causal_dag.tables.dataset import Dataset

_FEWEST_ROWS = 2


def zero_filled(dataset: Dataset, nodes: Collection[str]) -> Dataset:
    filled = {node: np.nan_to_num(dataset.columns[node]) for node in nodes}
    return replace(dataset, columns={**dataset.columns, **filled})


def complete_cases(
    dataset: Dataset, nodes: Collection[str], needed: Collection[str]
) -> Iterator[Dataset | None]:
    """Each replication by itself, since their rows differ. None for one with all but no complete row.

    The ``nodes`` are kept, in the rows that have all the ``needed`` ones.
    """
    incomplete = np.any([np.isnan(dataset.columns[node]) for node in needed], axis=0)
    for replication, lost in enumerate(incomplete):
        rows = np.flatnonzero(~lost)
        if len(rows) < _FEWEST_ROWS:
            yield None
            continue
        kept = replace(
            dataset,
            columns={node: dataset.columns[node][replication, rows][None] for node in nodes},
            period=None if dataset.period is None else dataset.period[rows] - dataset.period[rows].min(),
            dates=None if dataset.dates is None else dataset.dates[rows],
        )
        yield kept if dataset.unit is None else _with_units(kept, dataset.unit[rows])


def _with_units(dataset: Dataset, unit: np.ndarray) -> Dataset:
    """A unit that lost all its rows is no unit of the table."""
    present, unit = np.unique(unit, return_inverse=True)
    labels = tuple(dataset.unit_labels[position] for position in present)
    dataset = replace(dataset, unit=unit, unit_labels=labels)
    name = dataset.unit_column
    if name is None or name not in dataset.columns:
        return dataset
    columns = {**dataset.columns, name: unit[None].astype(np.float64)}
    return replace(dataset, columns=columns, levels={**dataset.levels, name: labels})
