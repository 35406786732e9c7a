"""A panel per head, so that a season, a control or an error is as large as the unit that it acts on.

As in `fit`, a unit's size is its mean outcome, and a column is divided by it if that makes the units more
alike. So spend and searches are taken per head, and a price or a rating is not.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.fitting.grid import FEWEST_PERIODS
from causal_dag.fitting.unit_size import grows_with_size, relative_size
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, deviations_by, is_binary, sum_by
from causal_dag.tables.dataset import Dataset


@dataclass(frozen=True)
class PerHead:
    table: Dataset
    size: Floats | None  # (replications, the dataset's units). None where no column was divided.
    divisors: Mapping[str, Floats]  # Each column's: the size, or ones.

    def ratio(self, design: Design, name: str) -> Floats:
        """Row by row, what turns a slope in that column per head into the table's units."""
        if self.size is None or self.table.unit is None:
            return np.ones((self.table.replications, 1))
        unit = self.table.unit[design.positions(slice(0, design.rows))]
        return np.asarray((self.size / self.divisors.get(name, 1)).take(unit, axis=1))


def per_head(design: Design, chunk: Dataset) -> PerHead:
    """The size is read off the outcome, so it takes enough rows for chance to have little say in it."""
    unit = chunk.unit
    outcome = design.outcome.name
    keys = amounts(design, chunk, (design.outcome, *design.treatment, *design.controls))
    if unit is None or outcome not in keys or chunk.rows < FEWEST_PERIODS * (unit.max() + 1):
        return PerHead(chunk, None, {})
    counts = np.maximum(np.bincount(unit), 1)

    def deviations(key: str) -> Floats:
        return deviations_by(chunk.columns[key], unit)

    is_sized = chunk.columns[outcome].min(axis=1) >= 0
    if is_sized.any():
        size = relative_size(sum_by(chunk.columns[outcome], unit, len(counts)) / counts)
        is_sized &= grows_with_size(deviations(outcome), size)
    if not is_sized.any():
        return PerHead(chunk, None, {})
    size = np.where(is_sized[:, None], size, 1)
    divisors = {key: np.where(grows_with_size(deviations(key), size)[:, None], size, 1) for key in keys}
    divided = {key: chunk.columns[key] / by.take(unit, axis=1) for key, by in divisors.items()}
    return PerHead(replace(chunk, columns={**chunk.columns, **divided}), size, divisors)


def amounts(design: Design, table: Dataset, terms: Iterable[Term]) -> list[str]:
    """The keys of those terms' columns that are no labels, switches or calendars."""
    nodes = {term.name for term in terms} - design.graph.calendar_nodes
    keys = sorted(key for node in nodes for key in table.keys_of(node))
    return [key for key in keys if key not in table.levels and not is_binary(design.dataset.columns[key][:1])]
