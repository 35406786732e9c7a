"""The order in which a model's nodes are worked out, and how long it runs before its first row."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from causal_dag.errors import ModelError
from causal_dag.graph.dag import Dag
from causal_dag.scm.expression import terms_used, uses_period
from causal_dag.simulation.clock import Clock
from causal_dag.simulation.distributions import Value
from causal_dag.simulation.streams import Array, Streams
from causal_dag.simulation.world import World

if TYPE_CHECKING:
    from causal_dag.simulation.model import Model

_BURN_INS = (25, 50, 100, 200, 400, 800, 1600, 3200)
_FORGOTTEN = 1e-6
_STILL_CLIMBING = 1e-4


@dataclass(frozen=True)
class Stage:
    """One node, worked out for all periods at once; or a feedback loop, which must step through them."""

    nodes: tuple[str, ...]
    is_loop: bool


class Schedule:
    def __init__(self, model: "Model") -> None:
        graph = model.graph
        self._model = model
        self.clock = Clock.of(graph, model.expressions)
        calendar = {
            n: self.clock.default_equation(graph.details(n).calendar) for n in sorted(graph.calendar_nodes)
        }
        self.expressions = calendar | dict(model.expressions)
        self.reads = {node: terms_used(expression) for node, expression in self.expressions.items()}
        self.longest_lag = max((lag for terms in self.reads.values() for _, lag in terms), default=0)
        self.stages = self._stages()
        self.has_loop = any(stage.is_loop for stage in self.stages)
        self.order = [node for stage in self.stages for node in stage.nodes]

    @cached_property
    def burn_in(self) -> int:
        if "burn_in" in self._model.counts:
            return self._model.counts["burn_in"]
        return self._longest_delay + (self._settling_time or 0)

    @cached_property
    def is_stationary(self) -> bool:
        """Whether every period's data follow one law, as far as the equations tell."""
        settled = self._settling_time is not None and "burn_in" not in self._model.counts
        return settled and not any(map(uses_period, self.expressions.values()))

    def _stages(self) -> list[Stage]:
        names = sorted(self.expressions)
        position = {name: k for k, name in enumerate(names)}
        reads = [[(position[n], lag) for n, lag in self.reads[name] if n in position] for name in names]
        loop = Dag(
            [sorted({cause for cause, _ in terms} - {k}) for k, terms in enumerate(reads)]
        ).components()
        members: dict[int, list[str]] = {}
        for k in Dag([sorted(cause for cause, lag in terms if not lag) for terms in reads]).order:
            members.setdefault(loop[k], []).append(names[k])
        causes = [
            {loop[c] for n in members.get(k, ()) for c, _ in reads[position[n]]} for k in range(len(names))
        ]
        order = Dag([sorted(found - {k}) for k, found in enumerate(causes)]).order
        return [Stage(tuple(members[k]), k in causes[k]) for k in order if k in members]

    @cached_property
    def _longest_delay(self) -> int:
        """How long the start can be felt through lags alone."""
        delay: dict[str, int] = {}
        for node in self.order:
            delay[node] = max((lag + delay.get(name, 0) for name, lag in self.reads[node]), default=0)
        return max(delay.values())

    @cached_property
    def _settling_time(self) -> int | None:
        """Periods until feedback has forgotten its start. None where it never does, as in a random walk."""
        loops = [node for stage in self.stages if stage.is_loop for node in stage.nodes]
        if not loops:
            return 0
        for length in _BURN_INS:
            try:
                if self._forgets(loops, length):
                    return length
            except ModelError:
                return None
        return None

    def _forgets(self, loops: list[str], length: int) -> bool:
        """Whether runs that share their noise, but start from different values, end alike."""

        def ending(initial: Mapping[str, Value]) -> Array:
            world = World(self._model, Streams("burn-in", range(4), 4), length + self.longest_lag, 0, initial)
            return np.array([world.read(node, length, world.periods) for node in loops])

        first = ending({})
        if np.abs(ending(dict.fromkeys(loops, 0.5)) - first).max() > _FORGOTTEN:
            return False
        # A floor or a count merges two near starts long before the series has climbed to its level.
        again = ending(dict(zip(loops, first[:, -1], strict=True)))
        climbed = np.abs(first - 1).max(axis=(1, 2, 3), keepdims=True)
        return bool((np.abs(again - first) <= _FORGOTTEN + _STILL_CLIMBING * climbed).all())
