"""Simulated data, in the shape that estimators take."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.limits import require_memory
from causal_dag.errors import ModelError
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import spans
from causal_dag.simulation.buffers import Buffers
from causal_dag.simulation.cluster_layout import cluster_layout
from causal_dag.simulation.streams import BLOCK, Array, Streams
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.world import World
from causal_dag.tables.dataset import Dataset

# Limits on wasted work: a selection is refused if it keeps under this share of this many rows.
_RAREST_SELECTION = 1e-3
_FAIR_TRIAL = 20_000
# For speed alone; benchmarks/studies.py times them. A run has enough rows to spread Python's overhead, and
# few enough that a column of about 1 MB stays in the cache.
_RUN_ROWS = 140_000
# Feedback pays Python's overhead once a period, so it wants many replications to share each step.
_FEEDBACK_REPLICATIONS = 16 * BLOCK
_CELLS_IN_A_TILE = 4096
_FEWEST_PERIODS_IN_A_TILE = 16


@dataclass(frozen=True)
class Sample:
    model: StructuralModel
    # Shape (replications, units, periods).
    columns: dict[str, Array]
    # Shape (replications, periods): the period of each row, where selection has left some out.
    kept: NDArray[np.int64] | None = None

    @property
    def replications(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def unit_labels(self) -> tuple[str, ...]:
        """Those of a panel."""
        return _labels(str(self.model.graph.unit), self.model.units)

    def datasets(self, n: int) -> Iterator[Dataset]:
        """The first ``n`` periods: one batch, or each replication alone where their gaps differ."""
        if self.kept is None or not self.model.is_series:
            yield self._dataset(slice(None), np.arange(n))
        else:
            for k, periods in enumerate(self.kept):
                yield self._dataset(slice(k, k + 1), periods[:n])

    def _dataset(self, replications: slice, periods: NDArray[np.int64]) -> Dataset:
        model = self.model
        n = len(periods)
        columns = {
            node: values[replications, :, :n].reshape(-1, model.units * n)
            for node, values in self.columns.items()
        }
        levels = {node: labels for node, labels in model.labels.items() if node in columns}
        for node in columns.keys() - levels:
            if model.graph.details(node).type == "category":
                distinct, positions = np.unique(columns[node], return_inverse=True)
                levels[node] = tuple(f"{v:.15g}" for v in distinct[~np.isnan(distinct)])
                columns[node] = np.where(np.isnan(columns[node]), np.nan, positions)
        axes: dict[str, Any] = {}
        if model.is_series:
            clock = model.schedule.clock
            period = np.tile(periods, model.units)
            dates = clock.dates(period)
            spacing = "period" if dates is None else clock.spacing
            axes = {
                "period": period - period[0],
                "dates": dates,
                "spacing": spacing,
                "time_column": clock.column,
            }
        unit = model.graph.unit
        if unit is not None:
            axes |= unit_axis(model, unit, n)
            if unit in columns:
                levels[unit] = axes["unit_labels"]
        return Dataset(columns, levels, **axes)


def unit_axis(model: StructuralModel, unit: str, n: int) -> dict[str, Any]:
    """A dataset's fields for a panel's units, or for one level of clusters."""
    members = cluster_layout(model.untouched, n)[unit] if model.clusters else np.arange(model.units).repeat(n)
    return {"unit": members, "unit_labels": _labels(unit, int(members[-1]) + 1), "unit_column": unit}


@lru_cache(maxsize=16)
def _labels(unit: str, count: int) -> tuple[str, ...]:
    return tuple(f"{unit}_{k + 1:0{len(str(count))}}" for k in range(count))


def measured_nodes(model: StructuralModel) -> list[str]:
    """In the order of the equations. A node outside the graph is hidden."""
    graph = model.graph
    return [
        node for node in model.schedule.expressions if node in graph.positions and node not in graph.latent
    ]


def amount_nodes(model: StructuralModel, graph: Graph) -> dict[str, str]:
    """The nodes whose columns are the graph's spend, value and size, by the keys of those in a dataset."""
    by_header = {model.graph.details(node).column or node: node for node in measured_nodes(model)}
    return {key: by_header[header] for key, header in graph.amount_headers.items() if header in by_header}


def simulate_sample(
    model: StructuralModel,
    streams: Streams,
    n: int,
    nodes: Collection[str],
    kept: NDArray[np.int64] | None = None,
    buffers: Buffers | None = None,
    *,
    complete: bool = False,
) -> Sample:
    """``n`` periods of ``nodes``. With ``kept``, exactly those periods, whether selected or not.

    With ``buffers``, the sample is overwritten by the next one that is drawn with them. A missing value is
    NaN, unless the sample is to be ``complete``.
    """
    if kept is not None:
        world = World(model, streams, int(kept.max()) + 1)
    elif model.graph.selected:
        world, kept = _until_enough_are_selected(model, streams, n)
    else:
        return Sample(model, _columns_by_runs(model, streams, n, nodes, buffers, complete))
    columns = {
        node: np.take_along_axis(_recorded(world, node, complete).T, kept[:, None], 2) for node in nodes
    }
    return Sample(model, columns, kept)


def replications_a_run(model: StructuralModel, n: int) -> int:
    """How many replications of ``n`` periods are best simulated together. They are whole blocks."""
    wanted = _RUN_ROWS // (n * model.units)
    if model.schedule.has_loop:
        wanted = max(wanted, _FEEDBACK_REPLICATIONS // model.units)
    return BLOCK * max(wanted // BLOCK, 1)


def _columns_by_runs(
    model: StructuralModel,
    streams: Streams,
    n: int,
    nodes: Collection[str],
    buffers: Buffers | None,
    complete: bool,
) -> dict[str, Array]:
    replications = streams.replications
    if len(replications) == 1:  # Its arrays are in order already, and need no copy.
        world = World(model, streams, n)
        return {node: np.ascontiguousarray(_recorded(world, node, complete).T) for node in nodes}
    shape = (len(replications), model.units, n)
    needed = 8 * len(nodes) * math.prod(shape)
    require_memory(needed, f"Simulating {n * model.units:,} rows", "Ask for fewer rows.")
    buffers = buffers or Buffers()
    columns = {node: buffers.array(f"column {node}", shape) for node in nodes}
    # A run draws the whole of each block that it touches.
    for run in spans(len(replications), max(replications_a_run(model, n), streams.block)):
        world = World(model, replace(streams, replications=replications[run]), n, buffers=buffers)
        for node, column in columns.items():
            _transpose_into(column[run], _recorded(world, node, complete))
    return columns


def _recorded(world: World, node: str, complete: bool) -> Array:
    """A node's values, with NaN for the missing ones unless they are to be ``complete``."""
    values = world.read(node, 0, world.periods)
    if complete or node not in world.model.graph.indicators:
        return values
    return np.where(missing_rows(world, node), np.nan, values)


def _transpose_into(out: Array, values: Array) -> None:
    """A tile of periods at a time, so that each cache line is fetched once."""
    for tile in spans(len(values), max(_CELLS_IN_A_TILE // values[0].size, _FEWEST_PERIODS_IN_A_TILE)):
        out[..., tile] = values[tile].T


def selected_rows(world: World) -> NDArray[np.bool_]:
    """Where every selected node is true."""
    chosen = np.ones((world.periods, world.units, world.replications), bool)
    for node in sorted(world.model.graph.selected):
        chosen &= _is_true(world, node, "is selected")
    return chosen


def missing_rows(world: World, node: str) -> NDArray[np.bool_]:
    return _is_true(world, world.model.graph.indicators[node], f"says where '{node}' is missing")


def _is_true(world: World, node: str, role: str) -> NDArray[np.bool_]:
    values = world.read(node, 0, world.periods)
    if ((values != 0) & (values != 1)).any():
        with world.model.origin.of(node):
            raise ModelError(
                f"'{node}' {role}, so it must be 0 or 1.", "Write a comparison, or bernoulli(p)."
            )
    return np.asarray(values == 1)


def _until_enough_are_selected(
    model: StructuralModel, streams: Streams, n: int
) -> tuple[World, NDArray[np.int64]]:
    """A longer run repeats a shorter one, so the rows do not depend on how long a run was tried."""
    periods = 3 * n + 30
    while True:
        world = World(model, streams, periods)
        chosen = selected_rows(world)[:, 0].T
        fewest = int(chosen.sum(axis=1).min())
        if fewest >= n:
            return world, np.stack([np.flatnonzero(row)[:n] for row in chosen])
        if periods >= _FAIR_TRIAL and fewest < _RAREST_SELECTION * periods:
            raise ModelError(
                f"Only {fewest:,} of {periods:,} simulated rows are selected.",
                f"Make {' and '.join(sorted(model.graph.selected))} true in at least one row in a thousand.",
            )
        periods = int(periods * min(1.3 * n / max(fewest, 1), 10))
