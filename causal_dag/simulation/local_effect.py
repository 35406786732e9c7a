"""The local effect: that among the rows whose treatment an instrument moves.

With a 0/1 treatment X and one 0/1 instrument Z that causes it, this is the compliers' average effect
(Imbens and Angrist 1994). Compliers are the larger of the two groups that Z moves, and defiers do not count:

    E[Y(1) - Y(0) | X(z = 1) > X(z = 0)]

Otherwise it is the weighted average of effects that valid instruments identify (Angrist and Imbens 1995).
With D = Y - Y(x0) what a row's own treatment adds to its outcome, and F the first stage's prediction of X,
all net of the controls, that is

    Cov(F, D) / Cov(F, X)

D holds no other cause of the outcome, so an instrument that is not valid shows as bias.
"""

from collections.abc import Callable

import numpy as np

from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import is_binary
from causal_dag.simulation.potential_outcomes import Arm, PotentialOutcomes
from causal_dag.simulation.streams import Array
from causal_dag.simulation.target import Target
from causal_dag.simulation.world import World

Terms = Callable[[World], tuple[Array, Array]]
_MOST_LABELS = 50  # A bound on memory. A category with more only changes how the effects are weighted.


def local_terms(outcomes: PotentialOutcomes, target: Target, pilot: World) -> Terms:
    """Each row's part of the ratio's numerator, and of its denominator."""
    question = target.question
    values = _read(pilot, question.treatment[0])
    if is_binary(values) and (terms := _of_compliers(outcomes, target, pilot)):
        return terms
    # One of the treatment's own values, so that the outcome is defined there.
    reference = float(np.quantile(values, 0.5, method="lower"))
    arms = [Arm(1.0), Arm(-1.0, set_to={question.treatment_names[0]: reference})]
    return lambda world: _weighted_by_first_stage(outcomes, target, world, arms)


def _of_compliers(outcomes: PotentialOutcomes, target: Target, pilot: World) -> Terms | None:
    instrument, *others = target.instruments
    (treatment,) = target.question.treatment
    if others or treatment.lag or not is_binary(_read(pilot, instrument)):
        return None
    taken = Target(Question((instrument,), treatment.name))
    uptake = PotentialOutcomes(pilot.model, taken, averages_noise=False)

    def moved(world: World) -> Array:
        off, on = (uptake.value_under(world, Arm(1.0, set_to={instrument.name: z})) for z in (0.0, 1.0))
        return np.asarray(on - off)

    direction = np.sign(moved(pilot).sum())
    if not direction:  # It is only a marker of what moves the treatment.
        return None
    arms = [Arm(-1.0, set_to={treatment.name: 0.0}), Arm(1.0, set_to={treatment.name: 1.0})]

    def terms(world: World) -> tuple[Array, Array]:
        complies = (moved(world) == direction) & outcomes.counted_rows(world)
        return outcomes.contrast(world, arms) * complies, complies.astype(np.float64)

    return terms


def _weighted_by_first_stage(
    outcomes: PotentialOutcomes, target: Target, world: World, arms: list[Arm]
) -> tuple[Array, Array]:
    counted = outcomes.counted_rows(world)
    # A panel's estimators absorb unit effects.
    axes = (0,) if world.model.is_panel and _varies_in_time(world, target.instruments[0]) else (0, 1, 2)

    def centred(columns: list[Array]) -> Array:
        """Shape (rows, columns), with zeros in the rows that do not count."""
        rows = np.maximum(counted.sum(axes, keepdims=True), 1)
        deviations = [(each - (each * counted).sum(axes, keepdims=True) / rows) * counted for each in columns]
        return np.reshape(deviations, (len(columns), counted.size)).T

    instruments = [column for term in target.instruments for column in _columns(world, term)]
    controls = centred([column for term in target.controls for column in _columns(world, term)])
    columns = centred(
        [outcomes.contrast(world, arms), _read(world, target.question.treatment[0]), *instruments]
    )
    columns = columns - _fitted(controls, columns)
    predicted = _fitted(columns[:, 2:], columns[:, 1])
    added, treatment = (predicted * columns[:, :2].T).reshape(2, *counted.shape)
    return added, treatment


def _fitted(regressors: Array, values: Array) -> Array:
    scaled = regressors / np.maximum(np.linalg.norm(regressors, axis=0), np.finfo(float).tiny)
    return np.asarray(scaled @ np.linalg.lstsq(scaled, values)[0])


def _read(world: World, term: Term) -> Array:
    return world.read(term.name, -term.lag, world.periods - term.lag)


def _varies_in_time(world: World, term: Term) -> bool:
    return bool(np.ptp(_read(world, term), axis=0).any())


def _columns(world: World, term: Term) -> list[Array]:
    if term.name not in world.values:  # A calendar node that stands for the clock.
        return []
    values = _read(world, term)
    if world.model.graph.details(term.name).type != "category" and term.name not in world.model.labels:
        return [values]
    return [(values == label).astype(np.float64) for label in np.unique(values)[1:_MOST_LABELS]]
