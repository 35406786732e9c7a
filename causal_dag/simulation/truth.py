"""The true effect, by Monte Carlo with common random numbers.

A 0/1 treatment is set to 1 and to 0. A numeric one is moved a little from its actual values, which gives the
average derivative. With ``total[r]`` the sum of the effects in replication r, and ``rows[r]`` the number of
its rows that count, the effect is a ratio estimator, with its delta-method standard error:

    value = sum(total) / sum(rows)
    error = sqrt(sum((total - value * rows)**2)) / sum(rows)

Both arrays have the shape (sizes, replications). Replications are added until the error is small enough.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from causal_dag.errors import ModelError, OptionError
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.graph.sequential import feedback_steps
from causal_dag.numerics.arrays import is_binary
from causal_dag.simulation.finite_differences import FiniteDifference
from causal_dag.simulation.local_effect import Terms, local_terms
from causal_dag.simulation.potential_outcomes import Arm, PotentialOutcomes
from causal_dag.simulation.scenario_truth import scenario_terms
from causal_dag.simulation.streams import BLOCK, Array, Streams
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.target import Target, in_sequence
from causal_dag.simulation.world import World

# The Monte Carlo error to reach, as a share of the effect: where it comes cheaply, and after many rows.
# These are judgements, which keep it well under a study's own error at a cost of seconds.
_FINE_TOLERANCE = 3e-4
_COARSE_TOLERANCE = 1e-3
_MANY_ROWS = 1_000_000
_MOST_ROWS = 6_000_000
_BATCH_ROWS = 65_000
_DIGITS = 8  # Later digits are rounding error from a finite difference.
_ROUNDING = 1e-6
_ERRORS_APART = 4  # Chance puts two equal truths further apart once in 15,000 times.
# Where the effect is steady, any stretch shows it, and a panel of many units needs only a short one.
_STATIONARY_PERIODS = 256
_STATIONARY_ROWS = 8_192
_FEWEST_PERIODS = 4
_MOST_CLUSTERED_ROWS = 100_000  # A bound on memory.


@dataclass(frozen=True)
class Truth:
    value: float
    monte_carlo_error: float
    # In each of a study's tables, for a figure that is about the table's own spend.
    by_replication: tuple[float, ...] = ()

    def agrees_with(self, other: "Truth") -> bool:
        """Whether the two are equal, but for rounding and Monte Carlo error."""
        error = math.hypot(self.monte_carlo_error, other.monte_carlo_error)
        return math.isclose(self.value, other.value, rel_tol=_ROUNDING, abs_tol=_ERRORS_APART * error)


def true_effects(model: StructuralModel, target: Target, sizes: Sequence[int]) -> list[Truth]:
    """The truth for data of each size. They differ only where the effect changes over time."""
    question = target.question
    lengths = _lengths(model, sizes)
    periods = max(lengths)
    route = (*target.instruments, *target.controls)
    burn_in = max(model.schedule.burn_in, question.horizon, *(term.lag for term in route))

    pilot = pilot_streams()
    world = World(model, pilot, periods, burn_in)
    if question.scenario:
        unselected = f"The {question} is undefined: no simulated row is selected."
        return ratios(world, lengths, scenario_terms(target, world), unselected)
    outcomes = PotentialOutcomes(model, target)
    if target.estimand == "late":
        unmoved = f"The local {question} is undefined: the instrument moves no row's treatment."
        return ratios(world, lengths, local_terms(outcomes, target, world), unmoved)
    untouched = World(model.untouched, pilot, periods, burn_in) if model.interventions else world
    arms = _choose_arms(outcomes, question, target.estimand, world, untouched)
    sequence: tuple[Term, ...] = ()
    if any(arm.shifted_by for arm in arms):
        sequence = target.sequence or in_sequence(target, feedback_steps(model.graph, question)).sequence

    def terms(world: World) -> tuple[Array, Array]:
        chosen = list(_with_later_at_means(arms, sequence, world)) if sequence else arms
        return outcomes.contrast(world, chosen), outcomes.counted_rows(world)

    return ratios(
        world, lengths, terms, f"The {question} is undefined: no simulated row is selected, or treated."
    )


def pilot_streams() -> Streams:
    return Streams("truth", range(BLOCK))


def replications_a_batch(model: StructuralModel, periods: int) -> int:
    return BLOCK * max(_BATCH_ROWS // (BLOCK * periods * model.units), 1)


def ratios(world: World, lengths: Sequence[int], terms: Terms, undefined: str) -> list[Truth]:
    """The ratio of the sums of ``terms`` over each of the first so many periods. ``world`` is the pilot."""
    model = world.model
    periods = world.periods
    batch = replications_a_batch(model, periods)
    totals = np.zeros((len(lengths), 0))
    rows = np.zeros((len(lengths), 0))
    for replications in count(BLOCK, batch):
        effects, counted = terms(world)
        totals = np.hstack([totals, sum_up_to(effects, lengths)])
        rows = np.hstack([rows, sum_up_to(counted, lengths)])
        with np.errstate(all="ignore"):
            values = totals.sum(axis=1) / rows.sum(axis=1)
            errors = np.linalg.norm(totals - values[:, None] * rows, axis=1) / rows.sum(axis=1)
        is_exact = np.all(errors < 10.0**-_DIGITS * np.abs(values))
        simulated = replications * periods * model.units
        tolerance = _FINE_TOLERANCE if simulated < _MANY_ROWS else _COARSE_TOLERANCE
        # A rare event may be missing from the pilot, so a pilot that looks precise proves little.
        is_precise = replications > BLOCK and np.all(errors <= tolerance * np.abs(values))
        if is_exact or is_precise or simulated >= _MOST_ROWS:
            break
        world = World(
            model, Streams("truth", range(replications, replications + batch)), periods, world.burn_in
        )
    if np.isnan(values).any():
        raise ModelError(undefined)
    return [
        Truth(float(f"{value:.{_DIGITS}g}"), 0.0 if is_exact else float(error))
        for value, error in zip(values, errors, strict=True)
    ]


def _lengths(model: StructuralModel, sizes: Sequence[int]) -> list[int]:
    """The periods to average over, for each size."""
    if model.clusters:  # An effect may go with a cluster's size, so the layout counts.
        return [min(size, _MOST_CLUSTERED_ROWS) for size in sizes]
    if not model.schedule.is_stationary or any(change.periods for change in model.interventions):
        return list(sizes)
    return [min(max(_STATIONARY_ROWS // model.units, _FEWEST_PERIODS), _STATIONARY_PERIODS)] * len(sizes)


def sum_up_to(values: Array, lengths: Sequence[int]) -> Array:
    """From (periods, units, replications) to (lengths, replications)."""
    sums: Array = values.sum(axis=1).cumsum(axis=0)[np.subtract(lengths, 1)]
    return sums


def _with_later_at_means(arms: Sequence[Arm], sequence: Sequence[Term], world: World) -> Iterator[Arm]:
    """Each amount moves by itself. A later 0/1 treatment is given at its usual rate, but at random."""
    binary = {name for arm in arms for name in arm.set_to}
    actual = {term: world.read(term.name, -term.lag, world.periods - term.lag) for term in sequence}
    usual = {
        term: np.roll(values, 1 + position, axis=-1)
        if term.name in binary
        else np.full(values.shape, values.mean())
        for position, (term, values) in enumerate(actual.items())
    }
    for arm in arms:
        together = [term for term in sequence if term.name in arm.set_to]
        for moved in [together] if together else [[term] for term in sequence if term.name in arm.shifted_by]:
            first = sequence.index(moved[0])
            fixed = {
                term: usual[term] if position > first else actual[term]
                for position, term in enumerate(sequence)
                if term not in moved
            }
            yield replace(arm, fixed=fixed)


def _choose_arms(
    outcomes: PotentialOutcomes, question: Question, estimand: str, pilot: World, untouched: World
) -> list[Arm]:
    """``untouched`` is the pilot with no ``do``, which shows what kind of variable each treatment is."""
    usual = {name: untouched.read(name, 0, pilot.periods) for name in question.treatment_names}
    binary = [name for name, values in usual.items() if is_binary(values)]
    numeric = [name for name in usual if name not in binary]
    if numeric and estimand == "att":
        raise OptionError("The effect on the treated needs a 0/1 treatment.", "Use the estimand 'ate'.")
    arms = []
    if binary:
        arms += [Arm(-1.0, set_to=dict.fromkeys(binary, 0.0)), Arm(1.0, set_to=dict.fromkeys(binary, 1.0))]
    for name in numeric:
        arms += FiniteDifference(outcomes, pilot, name, usual[name]).arms()
    return arms
