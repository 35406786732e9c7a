"""One run of a model: every node's value in every period, unit and replication.

Each node has an array of shape (periods, units, replications). A study makes thousands of them, and the page
faults of fresh memory can be a third of its time. So a run of several replications takes its nodes and their
noise from one buffer, which a study hands on to its next run.
"""

import math
import os
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.errors import ModelError
from causal_dag.scm.operations import Value
from causal_dag.simulation.buffers import Buffers
from causal_dag.simulation.cluster_layout import cluster_layout
from causal_dag.simulation.evaluation import at_period, evaluate, evaluate_into
from causal_dag.simulation.start_values import start_key
from causal_dag.simulation.streams import Array, Draw, Streams
from causal_dag.simulation.structural_model import StructuralModel

# An allowance for the noise and the intermediate results of one equation, counted in columns.
_SCRATCH_COLUMNS = 6
# glibc keeps a freed buffer of up to 32 MiB for reuse, and maps a larger one afresh each time (mallopt(3)).
_LARGEST_BUFFER_BYTES = 32_000_000
# A judgement: from here on, a stream takes about a millisecond to draw, which repays starting a thread.
_ROWS_WORTH_THREADS = 100_000


def bytes_needed(model: StructuralModel, periods: int, replications: int) -> int:
    """For the run, and for a copy of its columns."""
    return 8 * periods * model.units * replications * (2 * len(model.schedule.order) + _SCRATCH_COLUMNS)


class World:
    """Periods run from ``-burn_in`` to before ``periods``. Before that, feedback is ``initial``, or 1.

    A run with ``initial`` stands for a burn-in, so nodes with a start value keep it throughout.
    """

    def __init__(
        self,
        model: StructuralModel,
        streams: Streams,
        periods: int,
        burn_in: int | None = None,
        initial: Mapping[str, Value] | None = None,
        buffers: Buffers | None = None,
    ) -> None:
        schedule = model.schedule
        self.model = model
        self.periods = periods
        self.units = model.units
        self.replications = len(streams.replications)
        self.burn_in = schedule.burn_in if burn_in is None else burn_in
        self.streams = streams
        self._offset = self.burn_in + schedule.longest_lag
        self._shape = (self._offset + periods, self.units, self.replications)
        needed = bytes_needed(model, self._shape[0], self.replications)
        require_memory(needed, f"Simulating {periods * self.units:,} rows", "Ask for fewer rows.")
        self._spare: list[Array] = []
        # A lone sample keeps separate arrays, which can become a frame's columns with no copy.
        if self.replications > 1:
            cells = math.prod(self._shape)
            columns = min(len(schedule.order) + _SCRATCH_COLUMNS, _LARGEST_BUFFER_BYTES // (8 * cells))
            self._spare += list((buffers or Buffers()).array("world", (columns, cells)))
        self._holding_noise: list[Array] = []
        self._noise: dict[tuple[str, object], Array] = {}
        self.values: dict[str, Array] = {}
        if model.clusters:
            rows = np.maximum(np.arange(-self._offset, periods), 0)
            for key, values in cluster_layout(model.untouched, periods).items():
                self.values[key] = np.broadcast_to(values[rows, None, None].astype(np.float64), self._shape)
        elif model.graph.unit is not None:
            numbers = np.arange(self.units, dtype=np.float64)[:, None]
            self.values[model.graph.unit] = np.broadcast_to(numbers, self._shape)
        self._draws: dict[tuple[str, object], Draw] = {}
        self._ahead: dict[tuple[str, object], Future[Array]] = {}
        if streams.block == 1 and periods * self.units >= _ROWS_WORTH_THREADS:
            self._draw_ahead()
        self._first_free_period = 0 if initial is None else periods
        with np.errstate(all="ignore"):
            self._starts = {node: self._start(node) for node in schedule.starts}
            for stage in schedule.stages:
                if stage.is_loop:
                    self._step_through(stage.nodes, initial or {})
                else:
                    self._all_at_once(stage.nodes[0])
                self._release_noise()
                self._require_finite(stage.nodes, stage.is_loop)

    def read(self, node: str, start: int, stop: int) -> Array:
        return self.values[node][self._offset + start : self._offset + stop]

    def noise(self, node: str, site: object, per_unit: bool, start: int, stop: int, draw: Draw) -> Array:
        if (node, site) in self._ahead:
            self._noise[node, site] = self._ahead.pop((node, site)).result()
        if (node, site) not in self._noise:
            if not per_unit:
                self._draws[node, site] = draw
            periods = 1 if per_unit else self.burn_in + self.periods
            self._noise[node, site] = self.streams.draw(
                node, site, draw, periods, self.units, self._noise_array
            )
        numbers = self._noise[node, site]
        return numbers if per_unit else numbers[self.burn_in + start : self.burn_in + stop]

    def intervene(self, node: str, value: Value, start: int, stop: int) -> Value:
        """An equation's value after the model's interventions."""
        for change in self.model.interventions:
            if change.node != node:
                continue
            changed = change.applied_to(value)
            window = change.periods
            if window is None:
                value = changed
            else:
                period = np.arange(start, stop)[:, None, None]
                value = np.where((window.start <= period) & (period < window.stop), changed, value)
        if node in self._starts and start < self._first_free_period:
            is_held = np.arange(start, stop)[:, None, None] < self._first_free_period
            value = np.where(is_held, self._starts[node], value)
        return value

    def _start(self, node: str) -> Array:
        with self.model.origin.of(start_key(node)):
            return np.array(evaluate(self.model.schedule.starts[node], start_key(node), self, 0, 1))

    def _new_array(self, shape: tuple[int, ...]) -> Array:
        """It is no larger than a node's."""
        return self._spare.pop()[: math.prod(shape)].reshape(shape) if self._spare else np.empty(shape)

    def _noise_array(self, shape: tuple[int, ...]) -> Array:
        self._holding_noise += self._spare[-1:]
        return self._new_array(shape)

    def _release_noise(self) -> None:
        self._noise.clear()
        self._spare += self._holding_noise
        self._holding_noise.clear()

    def _draw_ahead(self) -> None:
        """Drawing is most of a large sample's work, and each stream can have a thread of its own."""
        # One period is enough to learn which draws the equations ask for.
        wanted = World(self.model, self.streams, 1, self.burn_in)._draws if self.periods > 1 else {}
        pool = ThreadPoolExecutor(os.cpu_count())
        for key, draw in wanted.items():
            self._ahead[key] = pool.submit(
                self.streams.draw, *key, draw, self.burn_in + self.periods, self.units
            )
        pool.shutdown(wait=False)

    def _all_at_once(self, node: str) -> None:
        expression = self.model.schedule.expressions[node]
        start = -self.burn_in
        stop = self.periods
        before = self._offset - self.burn_in
        if not before and self.replications == 1:
            with self.model.origin.of(node):
                value = self.intervene(node, evaluate(expression, node, self, start, stop), start, stop)
            is_whole = np.shape(value) == self._shape
            self.values[node] = value if is_whole else np.broadcast_to(value, self._shape)
            return
        column = self._new_array(self._shape)
        own = column[before:]
        with self.model.origin.of(node):
            evaluate_into(own, expression, node, self, start, stop)
        value = self.intervene(node, own, start, stop)
        if value is not own:
            own[:] = value
        column[:before] = self._starts.get(node, own[:1])
        self.values[node] = column

    def _step_through(self, nodes: tuple[str, ...], initial: Mapping[str, Value]) -> None:
        expressions = self.model.schedule.expressions
        for node in nodes:
            self.values[node] = self._new_array(self._shape)
            self.values[node][:] = self._starts.get(node, initial.get(node, 1.0))
        try:
            for period in range(-self.burn_in, self.periods):
                for node in nodes:
                    value = evaluate(expressions[node], node, self, period, period + 1)
                    self.values[node][self._offset + period] = self.intervene(node, value, period, period + 1)
        except ModelError:
            with self.model.origin.of(node):
                raise

    def _require_finite(self, nodes: tuple[str, ...], is_loop: bool) -> None:
        # An undefined value in the burn-in matters only if it reaches the rows that are kept.
        if all(np.isfinite(self.read(node, 0, self.periods)).all() for node in nodes):
            return
        start = -self.burn_in if is_loop else 0
        faults = {n: ~np.isfinite(self.read(n, start, self.periods)).all(axis=(1, 2)) for n in nodes}
        node = min((n for n in nodes if faults[n].any()), key=lambda n: int(np.argmax(faults[n])))
        repair = (
            "Look for log() or sqrt() of a number that can be 0 or less, a division by 0, or an overflow."
        )
        if is_loop:
            repair += " Feedback stronger than 1 grows without bound."
        if self.burn_in:
            repair += " In the burn-in, t is negative."
        with self.model.origin.of(node):
            place = at_period(start + int(np.argmax(faults[node])))
            raise ModelError(f"The equation of '{node}' gives no finite number{place}.", repair)
