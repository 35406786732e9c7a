"""A batch's treated and untreated rows, with their covariates: what matching and weighting start from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.errors import DataError
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.headers import header_key

MOST_INDICATORS = 100
_CELLS_IN_A_CHUNK = 200_000


@dataclass(frozen=True)
class Groups:
    """Arrays have a leading replication axis and rows last. Rows are in the table's order, or by unit."""

    design: Design
    chunk: Dataset

    @property
    def plan(self) -> Plan:
        return self.design.plan

    @cached_property
    def treated(self) -> Mask:
        return np.asarray(self.design.values(self.chunk, self.design.treatment[0]) == 1)

    @cached_property
    def outcome(self) -> Floats:
        return self.design.values(self.chunk, self.design.outcome)

    @property
    def cluster(self) -> Integers | None:
        """Each row's user, as sorted codes of shape (rows,). None for independent rows."""
        return self.design.axes.unit

    @cached_property
    def unit_is_control(self) -> bool:
        return bool(unit_controls(self.plan, self.design.dataset))

    @cached_property
    def controls(self) -> tuple[Term, ...]:
        """Those that become `columns`."""
        return tuple(term for term in self.design.controls if not is_wide(self.plan, self.chunk, term.name))

    @cached_property
    def wide(self) -> Mapping[Term, Integers]:
        """The codes of each category with too many labels for indicator columns."""
        terms = (term for term in self.design.controls if term not in self.controls)
        return {term: self.design.values(self.chunk, term).astype(np.int64) for term in terms}

    @cached_property
    def columns(self) -> Floats:
        """Shape (replications, columns, rows): numbers, indicators of later labels, and segments."""
        shape = self.chunk.replications, len(self.names), self.design.rows
        require_memory(32 * int(np.prod(shape)), f"A table of {shape[1]:,} covariates", "Use fewer controls.")
        if not self.controls:
            return np.empty(shape)
        return self.design.stack(self.chunk, self.design.features(self.chunk, self.controls)).raw()

    @property
    def names(self) -> list[str]:
        return [name for _, name in self.sources]

    @cached_property
    def sources(self) -> list[tuple[Term, str]]:
        """For each of the `columns`, the control that it comes from and its own name."""
        return [(t, name) for t in self.controls for name in self.design.feature(self.chunk, t).names]

    @cached_property
    def table_rows(self) -> Integers:
        """Where each row stands among the data rows of the user's table, from 0."""
        rows = self.chunk.source_rows if self.chunk.source_rows is not None else np.arange(self.chunk.rows)
        return rows[self.design.positions(slice(0, self.design.rows))]


def is_wide(plan: Plan, dataset: Dataset, name: str) -> bool:
    return len(dataset.levels.get(name, ())) > MOST_INDICATORS and plan.graph.details(name).type != "set"


def unit_controls(plan: Plan, dataset: Dataset) -> list[str]:
    """The controls that name the units: by their labels, or by being the column of units."""
    if dataset.unit is None:
        return []
    others = Design(plan, dataset, plan.controls).controls
    header = header_key(dataset.unit_column or "")
    return [
        term.name
        for term in plan.controls
        if term not in others or header_key(plan.graph.details(term.name).column or term.name) == header
    ]


def fit_groups(
    plan: Plan, dataset: Dataset, fit: Callable[[Groups], Estimates], *, batched: bool
) -> Estimates:
    """Run a method over a batch. One that is not ``batched`` gets one replication at a time."""
    for name in unit_controls(plan, dataset):  # Even if they are numbers, they are only labels.
        codes = np.broadcast_to(np.asarray(dataset.unit, float), dataset.columns[name].shape)
        columns = {**dataset.columns, name: codes}
        levels = {**dataset.levels, name: dataset.unit_labels}
        dataset = replace(dataset, columns=columns, levels=levels)
    design = Design(plan, dataset, plan.controls)
    design.controls = plan.controls  # With no unit effects, a control that names the units is still needed.

    def fit_chunk(chunk: Dataset) -> Estimates:
        try:
            return fit(Groups(design, chunk))
        except DataError:
            if dataset.replications == 1:
                raise
            return Estimates(*np.full((4, chunk.replications), np.nan))

    width = len(Groups(design, dataset).sources) + 2
    return by_chunks(dataset, fit_chunk, rows=_CELLS_IN_A_CHUNK // width if batched else 1)


def require_both_groups(groups: Groups) -> None:
    """For one replication."""
    count = int(groups.treated[0].sum())
    rows = groups.design.rows
    if min(count, rows - count) < 2:
        raise DataError(
            f"'{groups.design.treatment[0].name}' has {count:,} treated and {rows - count:,} untreated rows, "
            "and a comparison needs at least two of each."
        )
