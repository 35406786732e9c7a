"""The order in which a model's nodes are worked out, and how long it runs before its first row."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from causal_dag.errors import ModelError
from causal_dag.graph.dag import Dag
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.scm.expression import Expression, is_assigned, terms_used, uses_period
from causal_dag.simulation.clock import Clock
from causal_dag.simulation.start_values import default_starts


@dataclass(frozen=True)
class Stage:
    """One node, worked out for all periods at once; or a feedback loop, which must step through them."""

    nodes: tuple[str, ...]
    is_loop: bool


class Schedule:
    """``settle`` measures the settling time of the feedback loops. It simulates, so it is called once."""

    def __init__(
        self,
        graph: Graph,
        expressions: Mapping[str, Expression],
        stated_burn_in: int | None,
        starts: Mapping[str, Expression],
        settle: Callable[[], int | None],
    ) -> None:
        self._stated_burn_in = stated_burn_in
        self._settle = settle
        self.clock = Clock.of(graph, expressions)
        calendar = {
            node: self.clock.default_equation(graph.details(node)) for node in sorted(graph.calendar_nodes)
        }
        self._arrange(calendar | dict(expressions))
        self.starts = {**default_starts(self.expressions, self.looped, stated_burn_in), **starts}

    def with_equation(self, node: str, expression: Expression) -> "Schedule":
        """A copy that keeps the starts and the burn-in, and so every period's noise."""
        changed = copy.copy(self)
        changed.burn_in = self.burn_in
        changed._arrange({**self.expressions, node: expression})
        return changed

    def _arrange(self, expressions: dict[str, Expression]) -> None:
        self.expressions = expressions
        self.reads = {node: terms_used(expression) for node, expression in self.expressions.items()}
        self.longest_lag = max((lag for terms in self.reads.values() for _, lag in terms), default=0)
        self.stages = _stages(self.reads)
        self.has_loop = any(stage.is_loop for stage in self.stages)
        self.order = [node for stage in self.stages for node in stage.nodes]
        self.looped = [node for stage in self.stages if stage.is_loop for node in stage.nodes]
        # Whether a sample of fewer rows is the start of a larger one.
        self.is_nested = not any(map(is_assigned, self.expressions.values()))
        for node in (node for node in self.looped if is_assigned(self.expressions[node])):
            raise ModelError(
                f"'{node}' is in a feedback loop, so assign() cannot share out its rows in advance.",
                "Put assign() in a node of its own, or use bernoulli().",
            )

    @cached_property
    def burn_in(self) -> int:
        if self._stated_burn_in is not None:
            return self._stated_burn_in
        return self._longest_delay() + (self._settling_time or 0)

    @cached_property
    def is_stationary(self) -> bool:
        """Whether every period's data follow one law, as far as the equations tell."""
        if self.starts or self._stated_burn_in is not None:
            return False
        if any(map(uses_period, self.expressions.values())):
            return False
        return self._settling_time is not None

    @cached_property
    def _settling_time(self) -> int | None:
        return self._settle()

    def _longest_delay(self) -> int:
        """How long the start can be felt through lags alone."""
        delay: dict[str, int] = {}
        for node in self.order:
            delay[node] = max((lag + delay.get(name, 0) for name, lag in self.reads[node]), default=0)
        return max(delay.values())


def _stages(reads: Mapping[str, set[Term]]) -> list[Stage]:
    """The strongly connected components of the graph with its lags forgotten, in topological order."""
    names = sorted(reads)
    position = {name: k for k, name in enumerate(names)}
    parents = [{position[term.name] for term in reads[name] if term.name in position} for name in names]
    same_period: list[Sequence[int]] = [
        sorted(position[term.name] for term in reads[name] if term.name in position and not term.lag)
        for name in names
    ]
    component = Dag([sorted(causes - {node}) for node, causes in enumerate(parents)]).components()
    members: list[list[str]] = [[] for _ in names]
    upstream: list[set[int]] = [set() for _ in names]
    for node in Dag(same_period).order:
        members[component[node]].append(names[node])
        upstream[component[node]].update(component[cause] for cause in parents[node])
    order = Dag([sorted(causes - {k}) for k, causes in enumerate(upstream)]).order
    return [Stage(tuple(members[k]), is_loop=k in upstream[k]) for k in order if members[k]]
