"""Each row's outcome under interventions on the treatment, with all noise kept as it was.

Every row t gets its own intervention: the treatment's window is changed, all that lies between it and the
outcome in period t is worked out again, and the rest stays as it was. This is Pearl's action and prediction
(Causality, 2009, section 7.1), with no abduction since the noise is known. A contrast of arms is

    effect[t] = sum over arms of weight * outcome[t] under the arm

With Y(x, M(x')) the outcome under treatment x while the mediators are as under x', an arm's outcome is

    total                   Y(x, M(x))
    natural_direct          Y(x, M(0)), the pure direct effect (Robins and Greenland 1992), also `direct`
    natural_indirect        Y(x, M(x)) - Y(x, M(0))
    pure_natural_indirect   Y(0, M(x))
    total_natural_direct    Y(x, M(x)) - Y(0, M(x))
    controlled_direct       Y(x, m)

For a numeric treatment, 0 stands for each row's own value.
Arrays have the shape (periods, units, replications).
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from causal_dag.errors import ModelError, OptionError
from causal_dag.graph.notation import Term
from causal_dag.graph.options import INDIRECT_EFFECTS
from causal_dag.graph.question import Question, require_levels
from causal_dag.scm.expression import Expression
from causal_dag.scm.interventions import read_interventions
from causal_dag.scm.operations import Value
from causal_dag.simulation.conditional_monte_carlo import can_jump, with_noise_averaged
from causal_dag.simulation.evaluation import evaluate
from causal_dag.simulation.samples import missing_rows, selected_rows
from causal_dag.simulation.schedule import Schedule
from causal_dag.simulation.streams import Array, Draw
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.target import Target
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
    fixed: Mapping[Term, Array] = field(default_factory=dict)  # Treatments that take these values instead.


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
    """One question's outcomes. The estimand 'att' counts only the rows in which every treatment is 1."""

    def __init__(self, model: StructuralModel, target: Target, *, averages_noise: bool = True) -> None:
        question = target.question
        schedule = model.schedule
        treatments = question.treatment_names
        for node in (*treatments, question.outcome):
            if node not in schedule.expressions or len(model.labels.get(node, ())) > 2:
                raise OptionError(
                    f"'{node}' is neither a number nor one of two labels, so it has no single effect.",
                    'Add a node that tests for one label, such as north: region == "north".',
                )
        self._question = question
        self._must_be_treated = treatments if target.estimand == "att" else ()
        self._target = target
        self._on_path = _terms_on_path(schedule, question)
        self._mediators = _mediator_terms(question, self._on_path)
        self._past_mediators = _terms_on_path(schedule, question, self._mediators)
        self._levels = _levels(model, question)
        is_mediated = question.effect in ("total", "total_natural_direct", *INDIRECT_EFFECTS)
        self._moving = self._on_path if is_mediated else self._past_mediators
        self._moved = {term.name for term in self._moving} | set(treatments)
        mediators = [node for node in schedule.order if node in self._moved and node not in treatments]
        conditioned_on = set(self._must_be_treated)
        if target.population == "selected":
            conditioned_on |= {*model.graph.selected, *model.graph.indicators.values()}
        self._equations = with_noise_averaged(
            schedule.expressions, mediators if averages_noise else [], question.outcome, conditioned_on
        )

    def discontinuous_equations(self) -> list[Expression]:
        """Those on the effect's path in which a small change of the treatment may cause a jump."""
        equations = (self._equations[term.name] for term in self._moving)
        return [equation for equation in equations if can_jump(equation, self._moved)]

    def counted_rows(self, world: World) -> np.ndarray:
        counted = kept_rows(world, self._target)
        for name in self._must_be_treated:
            counted &= world.read(name, 0, world.periods) == 1
        return counted

    def contrast(self, world: World, arms: Sequence[Arm]) -> Array:
        """Each row's effect, and zero in the rows that do not count."""
        counted = self.counted_rows(world)
        with np.errstate(all="ignore"):
            weighted = [part for arm in arms for part in self._weighted_outcomes(world, arm)]
            total = sum(weighted)
            # Paths that cancel leave only rounding error, which is no effect.
            cancels = np.abs(total) < _ROUNDING_ERROR * np.abs(weighted[0])
            effects = np.where(counted & ~cancels, total, 0.0)
        if not np.isfinite(effects).all():
            raise ModelError(
                f"The {self._question} is undefined: with the treatment changed, the outcome is not finite."
            )
        return effects

    def value_under(self, world: World, arm: Arm) -> Value:
        """Each row's outcome under one arm."""
        return self._under(world, arm).read(self._question.outcome, 0, world.periods)

    def _weighted_outcomes(self, world: World, arm: Arm) -> list[Value]:
        """The parts that add up to the arm's weighted outcome."""
        untreated = replace(arm, set_to=dict.fromkeys(arm.set_to, 0.0), shifted_by={})
        weight = arm.weight / self._taper(world, arm)

        def outcome(treatment: Arm, held: Mapping[Term, Value] | None = None) -> Value:
            scope = self._under(world, treatment, held)
            return weight * scope.read(self._question.outcome, 0, world.periods)

        def mediators(treatment: Arm) -> dict[Term, Value]:
            scope = self._under(world, treatment) if treatment.set_to or treatment.shifted_by else world
            return {
                term: scope.read(term.name, -term.lag, world.periods - term.lag) for term in self._mediators
            }

        match self._question.effect:
            case "direct" | "natural_direct":
                return [outcome(arm, mediators(untreated))]
            case "natural_indirect":
                return [outcome(arm), -outcome(arm, mediators(untreated))]
            case "pure_natural_indirect":
                return [outcome(untreated, mediators(arm))]
            case "total_natural_direct":
                return [outcome(arm), -outcome(untreated, mediators(arm))]
            case "controlled_direct":
                shape = (world.periods, world.units, world.replications)
                levels = self._levels
                return [outcome(arm, {t: np.broadcast_to(levels[t.name], shape) for t in self._mediators})]
        return [outcome(arm)]

    def _window(self, world: World) -> dict[Term, Array]:
        terms = self._question.treatment
        return {term: world.read(term.name, -term.lag, world.periods - term.lag) for term in terms}

    def _taper(self, world: World, arm: Arm) -> Value:
        if not (arm.taper_below and arm.shifted_by):
            return 1.0
        shifted = [actual for term, actual in self._window(world).items() if term.name in arm.shifted_by]
        least = np.min(shifted, axis=0)
        return np.where(least > 0, np.minimum(least / arm.taper_below, 1), 1)

    def _under(
        self, world: World, arm: Arm, held: Mapping[Term, Value] | None = None
    ) -> _CounterfactualScope:
        """The world under the arm's treatment, with the mediators free or else ``held`` at these values."""
        scope = _CounterfactualScope(world)
        scope.changed.update(held or {})
        periods = world.periods
        taper = self._taper(world, arm)
        for term, actual in self._window(world).items():
            if term in arm.fixed:
                scope.changed[term] = arm.fixed[term]
            elif term.name in arm.set_to:
                scope.changed[term] = np.broadcast_to(arm.set_to[term.name], actual.shape)
            else:
                scope.changed[term] = actual + taper * arm.shifted_by.get(term.name, 0.0)
        for node, lag in self._on_path if held is None else self._past_mediators:
            with world.model.origin.of(node):
                value = evaluate(self._equations[node], node, scope, -lag, periods - lag)
            scope.changed[Term(node, lag)] = world.intervene(node, value, -lag, periods - lag)
        return scope


def kept_rows(world: World, target: Target) -> np.ndarray:
    """The rows of the target's population."""
    if target.population != "selected":
        return np.ones((world.periods, world.units, world.replications), bool)
    kept = selected_rows(world)
    indicators = world.model.graph.indicators
    for node in indicators.keys() & (target.complete_in or indicators):
        kept &= ~missing_rows(world, node)
    return kept


def _mediator_terms(question: Question, on_path: Sequence[Term]) -> list[Term]:
    between = [term for term in on_path if term != Term(question.outcome)]
    return [term for term in between if term.name in question.mediators] if question.mediators else between


def _levels(model: StructuralModel, question: Question) -> dict[str, float]:
    """Where a controlled direct effect holds its mediators, with labels as their positions."""
    require_levels(question)
    changes = read_interventions(dict(question.at), None, model.expressions, model.labels, model.parameters)
    return {change.node: change.value for change in changes}


def _terms_on_path(schedule: Schedule, question: Question, held: Collection[Term] = ()) -> list[Term]:
    """The outcome, and what leads to it from the treatment or from ``held`` terms, with causes first."""

    def parents(term: Term) -> set[Term]:
        return {Term(name, lag + term.lag) for name, lag in schedule.reads[term.name]}

    changed = {*question.treatment, *held}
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
