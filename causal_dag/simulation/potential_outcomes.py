"""Each row's outcome under interventions on the treatment, with all noise kept as it was.

Every row t gets its own intervention: the treatment's window is changed, all that lies between it and the
outcome in period t is worked out again, and the rest stays as it was. This is Pearl's action and prediction
(Causality, 2009, section 7.1), with no abduction since the noise is known. A contrast of arms is

    effect[t] = sum over arms of weight * outcome[t] under the arm

Arrays have the shape (periods, units, replications).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from causal_dag.errors import ModelError, OptionError
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.scm.expression import Expression
from causal_dag.simulation.conditional_monte_carlo import can_jump, with_noise_averaged
from causal_dag.simulation.distributions import Value
from causal_dag.simulation.evaluation import evaluate
from causal_dag.simulation.samples import selected_rows
from causal_dag.simulation.schedule import Schedule
from causal_dag.simulation.streams import Array, Draw
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.world import World

_ROUNDING_ERROR = 4e-15  # About 18 times the machine epsilon.


@dataclass(frozen=True)
class Arm:
    """One intervention, and its weight in the effect."""

    weight: float
    set_to: Mapping[str, float] = field(default_factory=dict)
    shifted_by: Mapping[str, float] = field(default_factory=dict)
    # Below this value a row's shift shrinks with the value, because curves bend fastest near zero.
    taper_below: float = 0.0


class _CounterfactualScope:
    """A world in which some terms differ. A stretch that starts at ``-lag`` is each row's ``t - lag``."""

    def __init__(self, world: World) -> None:
        self.units = world.units
        self.replications = world.replications
        self.changed: dict[Term, Value] = {}
        self._world = world

    def read(self, node: str, start: int, stop: int) -> Array:
        changed = self.changed.get(Term(node, -start))
        return self._world.read(node, start, stop) if changed is None else changed

    def noise(self, node: str, site: object, per_unit: bool, start: int, stop: int, draw: Draw) -> Array:
        return self._world.noise(node, site, per_unit, start, stop, draw)


class PotentialOutcomes:
    """One question's outcomes. ``on_treated`` counts only the rows in which every treatment is 1."""

    def __init__(self, model: StructuralModel, question: Question, on_treated: bool) -> None:
        schedule = model.schedule
        treatments = question.treatment_names
        for node in (*treatments, question.outcome):
            if node not in schedule.expressions or len(model.labels.get(node, ())) > 2:
                raise OptionError(
                    f"'{node}' is neither a number nor one of two labels, so it has no single effect.",
                    'Add a node that tests for one label, such as north: region == "north".',
                )
        self._question = question
        self._must_be_treated = treatments if on_treated else ()
        self._on_path = _terms_on_path(schedule, question)
        self._moved = {term.name for term in self._on_path} | set(treatments)
        mediators = [node for node in schedule.order if node in self._moved and node not in treatments]
        conditioned_on = model.graph.selected.union(self._must_be_treated)
        self._equations = with_noise_averaged(
            schedule.expressions, mediators, question.outcome, conditioned_on
        )

    def discontinuous_equations(self) -> list[Expression]:
        """Those on the effect's path in which a small change of the treatment may cause a jump."""
        equations = (self._equations[term.name] for term in self._on_path)
        return [equation for equation in equations if can_jump(equation, self._moved)]

    def counted_rows(self, world: World) -> np.ndarray:
        counted = selected_rows(world)
        for name in self._must_be_treated:
            counted &= world.read(name, 0, world.periods) == 1
        return counted

    def contrast(self, world: World, arms: Sequence[Arm]) -> Array:
        """Each row's effect, and zero in the rows that do not count."""
        counted = self.counted_rows(world)
        with np.errstate(all="ignore"):
            weighted = [self._weighted_outcome(world, arm) for arm in arms]
            total = sum(weighted)
            # Paths that cancel leave only rounding error, which is no effect.
            cancels = np.abs(total) < _ROUNDING_ERROR * np.abs(weighted[0])
            effects = np.where(counted & ~cancels, total, 0.0)
        if not np.isfinite(effects).all():
            raise ModelError(
                f"The {self._question} is undefined: with the treatment changed, the outcome is not finite."
            )
        return effects

    def _weighted_outcome(self, world: World, arm: Arm) -> Value:
        scope = _CounterfactualScope(world)
        periods = world.periods
        window = {
            term: world.read(term.name, -term.lag, periods - term.lag) for term in self._question.treatment
        }
        taper: Value = 1.0
        if arm.taper_below:
            least = np.min([actual for term, actual in window.items() if term.name in arm.shifted_by], axis=0)
            taper = np.where(least > 0, np.minimum(least / arm.taper_below, 1), 1)
        for term, actual in window.items():
            if term.name in arm.set_to:
                scope.changed[term] = np.broadcast_to(arm.set_to[term.name], actual.shape)
            else:
                scope.changed[term] = actual + taper * arm.shifted_by.get(term.name, 0.0)
        for node, lag in self._on_path:
            with world.model.origin.of(node):
                value = evaluate(self._equations[node], node, scope, -lag, periods - lag)
            scope.changed[Term(node, lag)] = world.intervene(node, value, -lag, periods - lag)
        return arm.weight / taper * scope.read(self._question.outcome, 0, periods)


def _terms_on_path(schedule: Schedule, question: Question) -> list[Term]:
    """The treatment's descendants that are ancestors of the outcome, or the outcome, with causes first."""
    if question.effect == "direct":
        return [Term(question.outcome)]

    def parents(term: Term) -> set[Term]:
        return {Term(name, lag + term.lag) for name, lag in schedule.reads[term.name]}

    changed = set(question.treatment)
    descendants = []
    for lag in range(question.horizon, -1, -1):
        for node in schedule.order:
            term = Term(node, lag)
            if term not in changed and not changed.isdisjoint(parents(term)):
                changed.add(term)
                descendants.append(term)
    ancestors = {Term(question.outcome)}
    for term in reversed(descendants):
        if term in ancestors:
            ancestors |= parents(term)
    return [term for term in descendants if term in ancestors]
