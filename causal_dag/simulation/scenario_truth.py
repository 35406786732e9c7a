"""The true effect of one scenario against another: the model is run under each, with the same noise."""

from collections.abc import Sequence
from dataclasses import replace

from causal_dag.numerics.arrays import is_binary
from causal_dag.scm.expression import Noise
from causal_dag.scm.rules import Rule
from causal_dag.simulation.local_effect import Terms
from causal_dag.simulation.potential_outcomes import kept_rows
from causal_dag.simulation.streams import Array
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.target import Target
from causal_dag.simulation.world import World

_OWN_SITE = -1  # An equation's draws are counted from 0, so this stream is none of theirs.


def scenario_terms(target: Target, pilot: World) -> Terms:
    """Each row's effect, and whether it counts."""
    question = target.question
    models = [_under(changes, pilot) for changes in (question.scenario, question.against)]

    def terms(world: World) -> tuple[Array, Array]:
        runs = (World(model, world.streams, world.periods, world.burn_in) for model in models)
        first, second = (run.read(question.outcome, 0, world.periods) for run in runs)
        counted = kept_rows(world, target)
        return (first - second) * counted, counted

    return terms


def _under(changes: Sequence[str], pilot: World) -> StructuralModel:
    """A 0/1 node's rule gives its chance of being 1."""
    model = pilot.model
    for change in changes:
        rule = Rule.read(change, model.expressions)
        if rule.node in model.labels:
            model = model.do(change)
            continue
        ruled = rule.as_intervention(model.expressions, model.labels)
        if is_binary(pilot.read(rule.node, 0, pilot.periods)):
            ruled = replace(ruled, expression=Noise("bernoulli", (ruled.expression,), _OWN_SITE))
        model = model.with_interventions((ruled,))
    return model
