"""A channel's true return on ad spend, from the model's own equations with all noise kept as it was.

    ROAS = sum of value * (outcome with (1 + share) times the channel - outcome) / (share * sum of its spend)

The share is -1 for the average ROAS, and 1% for the marginal one. The sums are over a table of the given
size, so what was spent before it stays, and what comes after it does not count. Mediators and the outcome's
echo follow, but budgets do not react to the changed outcome.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_dag.errors import ModelError
from causal_dag.graph.channels import NOT_NATIONAL, NOT_NATIONAL_REPAIR, VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import spans
from causal_dag.scm.interventions import ROAS_SHARES
from causal_dag.scm.operations import Value
from causal_dag.simulation.evaluation import evaluate
from causal_dag.simulation.samples import amount_nodes, selected_rows
from causal_dag.simulation.streams import Array, Draw, Streams
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.truth import Truth, pilot_streams, ratios, replications_a_batch, sum_up_to
from causal_dag.simulation.world import World


def true_roas(
    model: StructuralModel,
    graph: Graph,
    channel: str,
    kind: str,
    sizes: Sequence[int],
    tables: Streams | None = None,
) -> list[Truth]:
    """Over all tables of each size, and in each of the ``tables``.

    ``graph`` names the outcome, and says what a unit of it and of the channel is worth in money.
    """
    outcome = graph.outcome or ""
    share = ROAS_SHARES[kind]
    amounts = amount_nodes(model, graph)
    stated = graph.details(outcome).value

    def terms(world: World) -> tuple[Array, Array]:
        def read(node: str, source: World = world) -> Array:
            return source.read(node, 0, world.periods)

        change = read(outcome, _Scaled(world, channel, 1 + share, outcome)) - read(outcome)
        value = read(amounts[VALUE]) if VALUE in amounts else stated if isinstance(stated, float) else 1.0
        counted = selected_rows(world)
        spend = read(amounts.get(spend_key(channel), channel))
        return counted * value * change / share, counted * spend / _repeats(graph, channel, spend, world)

    periods = max(sizes)
    undefined = f"The ROAS of '{channel}' is undefined: it never spends anything."
    truths = ratios(World(model, pilot_streams(), periods), sizes, terms, undefined)
    if tables is None or model.graph.selected:  # A table of selected rows has no fixed length.
        return truths
    own = np.array([[truth.value] * len(tables.replications) for truth in truths])
    for span in spans(len(tables.replications), replications_a_batch(model, periods)):
        world = World(model, replace(tables, replications=tables.replications[span]), periods)
        gained, spend = (sum_up_to(each, sizes) for each in terms(world))
        np.divide(gained, spend, out=own[:, span], where=spend != 0)
    return [
        replace(truth, by_replication=tuple(row)) for truth, row in zip(truths, own.tolist(), strict=True)
    ]


def _repeats(graph: Graph, channel: str, spend: Array, world: World) -> Array | int:
    """How many rows hold each amount: all the units' for a national spend, as a fit reads a table."""
    declared = graph.details(channel).national
    if channel not in graph.channels or declared is False:
        return 1
    is_national = (spend == spend[:, :1]).all(axis=(0, 1))
    if declared and not is_national.all():
        raise ModelError(NOT_NATIONAL.format(channel), NOT_NATIONAL_REPAIR)
    return np.where(is_national, world.units, 1)


class _Scaled(World):
    """The same run, with a channel scaled from the first period on."""

    def __init__(self, actual: World, channel: str, factor: float, outcome: str) -> None:
        self._channel = channel
        self._factor = factor
        self._actual = actual
        self._unmoved = _ActualOutcome(self, actual, outcome)
        self._budgets = _budgets(actual.model, channel, outcome)
        super().__init__(actual.model, actual.streams, actual.periods, actual.burn_in)

    def intervene(self, node: str, value: Value, start: int, stop: int) -> Value:
        if node == self._channel:
            factors = np.where(np.arange(start, stop) < 0, 1.0, self._factor)
            return factors[:, None, None] * self._actual.read(node, start, stop)
        if node in self._budgets:
            value = evaluate(self.model.schedule.expressions[node], node, self._unmoved, start, stop)
        return super().intervene(node, value, start, stop)


class _ActualOutcome:
    """A changed world, as a budget sees it: with the outcome that there actually was."""

    def __init__(self, changed: World, actual: World, outcome: str) -> None:
        self.units = actual.units
        self.replications = actual.replications
        self._changed = changed
        self._actual = actual
        self._outcome = outcome

    def read(self, node: str, start: int, stop: int) -> Array:
        return (self._actual if node == self._outcome else self._changed).read(node, start, stop)

    def noise(self, node: str, site: object, per_unit: bool, start: int, stop: int, draw: Draw) -> Array:
        return self._changed.noise(node, site, per_unit, start, stop, draw)


def _budgets(model: StructuralModel, channel: str, outcome: str) -> set[str]:
    """The nodes that follow the outcome, and can act on it only by way of a channel."""
    causes = {node: {term.name for term in terms} for node, terms in model.schedule.reads.items()}
    channels = {channel, *model.graph.channels}
    echoing = [outcome]
    for node in echoing:
        echoing += causes.get(node, set()) - channels - {*echoing}
    return {node for node, names in causes.items() if outcome in names} - {*echoing}
