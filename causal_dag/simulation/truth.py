"""The true effect, from paired interventions on shared noise.

Every row t gets its own intervention: the treatment's window is set, all that lies between it and the
outcome in period t is worked out again, and the rest stays as it was. A 0/1 treatment is set to 1 and to
0. A numeric one is moved a little from its actual values, which gives the average derivative.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np

from causal_dag.errors import ModelError, OptionError, require_choice
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import is_binary
from causal_dag.scm.expression import Expression, PythonFunction
from causal_dag.simulation.averaging import averaged, can_jump
from causal_dag.simulation.distributions import Value
from causal_dag.simulation.evaluation import evaluate
from causal_dag.simulation.model import Model
from causal_dag.simulation.samples import selected_rows
from causal_dag.simulation.streams import BLOCK, Array, Draw, Streams
from causal_dag.simulation.world import World

ESTIMANDS = ("ate", "att")
# The Monte Carlo error to reach, as a share of the effect: where it comes cheaply, and after many rows.
_FINE = 3e-4
_GOOD_ENOUGH = 1e-3
_MANY_ROWS = 1_000_000
_ROUNDING = 4e-15
_MOST_ROWS = 6_000_000
_BATCH_ROWS = 65_000
# Where the effect is steady, any stretch shows it, and a panel of many units needs only a short one.
_STATIONARY_PERIODS = 256
_STATIONARY_ROWS = 8_192
_FEWEST_PERIODS = 4
# In standard deviations of the treatment. Jumps need a wide step, or too few rows would show one.
_TINY_STEP = 1e-12
_SMALL_STEP = 1e-4
_WIDE_STEP = 0.1
# Steps, each with its weight. Both rules are exact for a quadratic.
_CENTRAL = {-1: -0.5, 1: 0.5}
_UPWARD = {0: -1.5, 1: 2.0, 2: -0.5}
_ONE_MORE = {0: -1.0, 1: 1.0}


@dataclass(frozen=True)
class Truth:
    value: float
    monte_carlo_error: float


@dataclass(frozen=True)
class _Arm:
    """One intervention, and its weight in the effect."""

    weight: float
    set_to: Mapping[str, float]
    shifted_by: Mapping[str, float]
    # Below this value a row's shift shrinks with the value, because curves bend fastest near zero.
    full_from: float = 0.0


class _Counterfactual:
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


class _Experiment:
    def __init__(self, model: Model, question: Question, estimand: str) -> None:
        self._model = model
        self._question = question
        self._estimand = estimand
        names = question.treatment_names
        for node in (*names, question.outcome):
            if node not in model.schedule.expressions or len(model.labels.get(node, ())) > 2:
                raise OptionError(
                    f"'{node}' is neither a number nor one of two labels, so it has no single effect.",
                    'Add a node that tests for one label, such as north: region == "north".',
                )
        self._between = self._terms_between()
        self._moved = {term.name for term in self._between} | set(names)
        mediators = [node for node in model.schedule.order if node in self._moved and node not in names]
        observed = model.graph.selected.union(names if estimand == "att" else ())
        self._equations: Mapping[str, Expression] = averaged(
            model.schedule.expressions, mediators, question.outcome, observed
        )

    def run(self, streams: Streams, periods: int, model: Model | None = None) -> World:
        burn_in = max(self._model.schedule.burn_in, self._question.horizon)
        return World(model or self._model, streams, periods, burn_in)

    def differences(self, world: World, arms: Sequence[_Arm]) -> tuple[Array, Array]:
        """Each row's effect, and whether the row counts."""
        counted = selected_rows(world)
        for name in self._question.treatment_names if self._estimand == "att" else ():
            counted &= world.read(name, 0, world.periods) == 1
        with np.errstate(all="ignore"):
            weighted = [self._weighted_outcome(world, arm) for arm in arms]
            total = sum(weighted)
            # Paths that cancel leave only rounding error, which is no effect.
            effects = np.where(counted & ~(np.abs(total) < _ROUNDING * np.abs(weighted[0])), total, 0.0)
        if not np.isfinite(effects).all():
            raise ModelError(
                f"The {self._question} is undefined: with the treatment changed, the outcome is not finite."
            )
        return effects, counted.astype(np.float64)

    def choose_arms(self, world: World, untouched: World) -> list[_Arm]:
        """``untouched`` is the world with no ``do``, which shows what kind of variable each treatment is."""
        usual = {name: untouched.read(name, 0, world.periods) for name in self._question.treatment_names}
        binary = [name for name, values in usual.items() if is_binary(values)]
        numeric = {name: values for name, values in usual.items() if name not in binary}
        if numeric and self._estimand == "att":
            raise OptionError("The effect on the treated needs a 0/1 treatment.", "Use the estimand 'ate'.")
        arms = [_Arm(2 * level - 1, dict.fromkeys(binary, level), {}) for level in (0.0, 1.0) if binary]
        for name, values in numeric.items():
            arms += self._derivative(world, name, values)
        return arms

    def _derivative(self, world: World, name: str, usual: Array) -> list[_Arm]:
        def arms(rule: Mapping[int, float], step: float, full_from: float = 0.0) -> list[_Arm]:
            return [_Arm(weight / step, {}, {name: k * step}, full_from) for k, weight in rule.items()]

        def effects(rule: Mapping[int, float], step: float) -> Array:
            return self.differences(world, arms(rule, step))[0]

        spread = float(usual.std()) or float(np.abs(usual).max())
        # With a long tail, most rows lie well within one standard deviation of each other.
        spread = min(spread, float(np.subtract(*np.quantile(usual, [0.85, 0.15]))) or spread)
        small = _SMALL_STEP * spread
        wide = _WIDE_STEP * spread
        jumps = self._jumps(lambda step: effects(_ONE_MORE, step), wide)
        if jumps and not (usual % 1).any():
            return arms(_ONE_MORE, 1.0)
        with suppress(ModelError):
            # On a straight line any step is right, and a long one loses the fewest digits.
            if not jumps and np.allclose(effects(_ONE_MORE, spread), effects(_ONE_MORE, wide), 1e-5, 0):
                return arms(_ONE_MORE, spread)
        step = wide if jumps else small
        # Spend that rests at zero can only go up.
        at_floor = float(np.mean(usual == usual.min()))
        rests_at_floor = at_floor > 1e-3
        if jumps and usual.min() > 0 and not rests_at_floor:
            with suppress(ModelError):
                self.differences(world, shrinking := arms(_CENTRAL, wide, 10 * wide))
                return shrinking
        try:
            effects(rule := _UPWARD if rests_at_floor or 0 <= usual.min() < 20 * step else _CENTRAL, step)
        except ModelError:
            rule = _UPWARD
        is_vertical = False
        if jumps and rests_at_floor:
            # Chance jumps all but never fall within so short a step. A jump at the floor always does.
            near, far = (np.abs(effects(_ONE_MORE, each)) for each in (_TINY_STEP * spread, wide))
            is_vertical = bool(np.mean(near > 10 * far) > at_floor / 4)
        elif not jumps and rule is _UPWARD:
            near, far = (np.abs(effects(rule, each)) for each in (step, 10 * step))
            is_vertical = near.mean() > 1.05 * far.mean()
        if is_vertical:
            raise ModelError(
                f"The effect of one more unit of '{name}' is infinite: the outcome rises vertically from "
                "its lowest values.",
                "Give the curve a finite slope there: sqrt(x + 1), or hill() with a slope of 1 or more. "
                "For on against off, make the treatment a 0/1 node.",
            )
        return arms(rule, step)

    def _jumps(self, slopes: Callable[[float], Array], wide: float) -> bool:
        stepped = [self._equations[n] for n, _ in self._between if can_jump(self._equations[n], self._moved)]
        if not stepped or not all(isinstance(equation, PythonFunction) for equation in stepped):
            return bool(stepped)
        # Python functions cannot be read, only tried. A jump makes a slope depend wildly on the step.
        try:
            near = slopes(wide / 20)
            far = slopes(wide / 10)
        except ModelError:
            return True
        return bool(np.abs(near - far).max() > 0.25 * np.abs(near).max())

    def _weighted_outcome(self, world: World, arm: _Arm) -> Value:
        scope = _Counterfactual(world)
        periods = world.periods
        window = {t: world.read(t.name, -t.lag, periods - t.lag) for t in self._question.treatment}
        share: Value = 1.0
        if arm.full_from:
            least = np.min([actual for term, actual in window.items() if term.name in arm.shifted_by], axis=0)
            share = np.where(least > 0, np.minimum(least / arm.full_from, 1), 1)
        for term, actual in window.items():
            if term.name in arm.set_to:
                scope.changed[term] = np.broadcast_to(arm.set_to[term.name], actual.shape)
            else:
                scope.changed[term] = actual + share * arm.shifted_by.get(term.name, 0.0)
        for node, lag in self._between:
            with world.model.origin.of(node):
                value = evaluate(self._equations[node], node, scope, -lag, periods - lag)
            scope.changed[Term(node, lag)] = world.intervene(node, value, -lag, periods - lag)
        return arm.weight / share * scope.read(self._question.outcome, 0, periods)

    def _terms_between(self) -> list[Term]:
        """What the treatment changes and the outcome feels, outcome included, with causes first."""
        question = self._question
        schedule = self._model.schedule
        if question.effect == "direct":
            return [Term(question.outcome)]

        def causes(term: Term) -> set[Term]:
            return {Term(name, lag + term.lag) for name, lag in schedule.reads[term.name]}

        changed = set(question.treatment)
        between = []
        for term in (Term(node, lag) for lag in range(question.horizon, -1, -1) for node in schedule.order):
            if term not in changed and not changed.isdisjoint(causes(term)):
                changed.add(term)
                between.append(term)
        felt = {Term(question.outcome)}
        for term in reversed(between):
            felt |= causes(term) if term in felt else set()
        return [term for term in between if term in felt]


def true_effects(model: Model, question: Question, estimand: str, sizes: Sequence[int]) -> list[Truth]:
    """The truth for data of each size. They differ only where the effect changes over time."""
    require_choice("estimand", estimand, ESTIMANDS)
    experiment = _Experiment(model, question, estimand)
    steady = model.schedule.is_stationary and not any(change.periods for change in model.interventions)
    stretch = min(max(_STATIONARY_ROWS // model.units, _FEWEST_PERIODS), _STATIONARY_PERIODS)
    periods = stretch if steady else max(sizes)
    last_rows = [periods - 1 if steady else size - 1 for size in sizes]
    batch = BLOCK * max(_BATCH_ROWS // (BLOCK * periods * model.units), 1)
    pilot = Streams("truth", range(BLOCK))
    world = experiment.run(pilot, periods)
    untouched = experiment.run(pilot, periods, model.untouched) if model.interventions else world
    arms = experiment.choose_arms(world, untouched)
    totals, rows = np.zeros((2, len(sizes), 0))
    for first in count(BLOCK, batch):
        effects, counted = (
            each.sum(axis=1).cumsum(axis=0)[last_rows] for each in experiment.differences(world, arms)
        )
        totals = np.hstack([totals, effects])
        rows = np.hstack([rows, counted])
        with np.errstate(all="ignore"):
            value = totals.sum(axis=1) / rows.sum(axis=1)
            error = np.linalg.norm(totals - value[:, None] * rows, axis=1) / rows.sum(axis=1)
        exact = bool(np.all(error < 1e-8 * np.abs(value)))
        # A rare event may be missing from the pilot, so a pilot that looks precise proves little.
        done = first * periods * model.units
        precise = first > BLOCK and np.all(
            error <= (_FINE if done < _MANY_ROWS else _GOOD_ENOUGH) * abs(value)
        )
        if exact or precise or done >= _MOST_ROWS:
            break
        world = experiment.run(Streams("truth", range(first, first + batch)), periods)
    if np.isnan(value).any():
        raise ModelError(f"The {question} is undefined: no simulated row is selected, or treated.")
    # The last digits are rounding error from the small step.
    return [Truth(float(f"{v:.8g}"), 0.0 if exact else float(e)) for v, e in zip(value, error, strict=True)]
