"""Everything about a study that is settled before its first replication."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.options.kinds import as_list
from causal_dag.core.spelling import as_key, spelt
from causal_dag.errors import LimitError, OptionError, located
from causal_dag.estimators.curves.amounts import amount_notes
from causal_dag.estimators.curves.terms import fits_curves
from causal_dag.graph.each import each_treatment
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import format_terms
from causal_dag.graph.question import (
    ask_effect,
    require_one_channel,
    several_channels,
    unit_notes,
    unused_experiments,
)
from causal_dag.scm.interventions import ROAS_SHARES
from causal_dag.simulation.arguments import whole_number
from causal_dag.simulation.model import Model
from causal_dag.simulation.samples import Sample, measured_nodes, simulate_sample
from causal_dag.simulation.streams import Streams
from causal_dag.simulation.study_design import StudyDesign
from causal_dag.simulation.target import PopulationOptions, naming_notes
from causal_dag.simulation.truth import true_effects
from causal_dag.studies.estimator_options import (
    RECOMMENDED,
    default_estimators,
    gives_roas,
    make_estimator,
    mediation_estimators,
)
from causal_dag.studies.estimators import FunctionEstimator, MethodEstimator, StudyEstimator
from causal_dag.studies.placeholders import MissingFunction

_PILOT_ROWS = 1000  # A judgement: eight samples of this size show whether a treatment is 0 or 1.
_MOST_CELLS = 10_000  # A limit against a slip of the keyboard.


@dataclass(frozen=True)
class Cell:
    """The model at one combination of a sweep's values. With no sweep there is one cell."""

    values: Mapping[str, float]
    model: Model
    estimators: tuple[StudyEstimator, ...]

    @property
    def variables(self) -> list[str]:
        return sorted({node for estimator in self.estimators for node in estimator.variables})

    @property
    def functions(self) -> list[Any]:
        """The user's own Python code, in equations and estimators."""
        estimators = [each.function for each in self.estimators if isinstance(each, FunctionEstimator)]
        return [*filter(callable, self.model.equations.values()), *estimators]

    @property
    def sampled(self) -> dict[int, MethodEstimator]:
        """The estimators that answer from a Bayesian fit, by their positions."""
        return {
            position: each
            for position, each in enumerate(self.estimators)
            if isinstance(each, MethodEstimator) and fits_curves(each.plan)
        }

    @property
    def can_run(self) -> bool:
        return not any(isinstance(function, MissingFunction) for function in self.functions)


@dataclass(frozen=True)
class Setup:
    cells: tuple[Cell, ...]
    sizes: tuple[int, ...]
    replications: int
    seed: int
    level: float
    notes: tuple[Note, ...]

    @property
    def names(self) -> list[str]:
        return [estimator.name for estimator in self.cells[0].estimators]


def set_up(
    model: Model, design: StudyDesign, asked: PopulationOptions, level: float, draws: int | None = None
) -> Setup:
    """``asked`` is the question of every estimator that states none. ``draws`` replace each method's own."""
    sizes = tuple(sorted({whole_number(size, "A size", 1) for size in as_list(design.sizes)}))
    if not sizes:
        raise OptionError("A study needs at least one size.", "Give them like [52, 156].")
    cells: dict[tuple[float, ...], Cell] = {}  # By value, since 1 and 1.0 may be typed apart.
    notes: list[Note] = []
    for values in _combinations(design.sweep):
        varied = model.with_parameters(values) if values else model
        graph = _assumed_graph(varied, design.assume)
        notes += unused_experiments(graph)  # No simulated table is the one that they were run beside.
        graph = graph.without_experiments()
        with_channels = varied.graph if varied.graph.treatments else design.assume or graph
        channels = several_channels(with_channels, asked.treatment)
        if not design.estimators and (unclear := _unclear_direct_effect(varied, asked)):
            notes += unclear
            asked = replace(asked, effect="natural_direct")
        stated, remarks = _estimators(design.estimators, graph, asked, channels)
        notes += remarks
        pilot = _pilot(varied, sizes[-1])
        estimators = []
        for name, written_as, given in stated:
            with _as_written(model, design.lines.get(written_as)):
                estimator = make_estimator(
                    name, _with_draws(given, draws), asked, level, graph, varied, pilot
                )
                if estimator.target:
                    require_one_channel(varied.graph, estimator.target.question.treatment)
            estimator = _judged_for_population(estimator, varied, sizes[-1])
            estimators.append(estimator)
            # An estimator that names its treatment says all that it is scored on.
            own = design.estimators.get(written_as)
            is_open = not (isinstance(own, Mapping) and own.keys() & {"treatment", "roas", "truth"})
            if not design.estimators or (channels and is_open):
                estimators += _on_returns(estimator)
            notes += _unit_notes(varied.graph, estimator)
            notes += _target_notes(varied, estimator)
        numbers = {**varied.counts, **varied.parameters}
        swept = {name: numbers[name] for name in values}
        cells.setdefault(tuple(swept.values()), Cell(swept, varied, tuple(estimators)))
    notes += _design_notes(next(iter(cells.values())), design)
    return Setup(
        cells=tuple(cells.values()),
        sizes=sizes,
        replications=whole_number(design.replications, "The number of replications", 1),
        seed=whole_number(design.seed, "The seed", 0),
        level=level,
        notes=tuple(dict.fromkeys(notes)),
    )


def _unclear_direct_effect(model: Model, asked: PopulationOptions) -> list[Note]:
    """Where 'direct' means the natural direct effect, only the mediation formula can be recommended."""
    if asked.effect != "direct" or model.is_series:
        return []
    return naming_notes(model, ask_effect(model.graph, asked))


def _estimators(
    stated: Mapping[str, Any], graph: Graph, asked: PopulationOptions, channels: tuple[str, ...]
) -> tuple[list[tuple[str, str, Any]], list[Note]]:
    """Each estimator's name, the name that it was written under, and what was given for it.

    With several ``channels``, a method that names no treatment runs once for each.
    """
    found = []
    notes = []
    own_terms = each_treatment(graph, asked.treatment) if channels else {}
    for channel in channels or [None]:
        own = asked if channel is None else replace(asked, treatment=tuple(own_terms[channel]))
        estimators, remarks = _with_defaults(stated, graph, own)
        notes += remarks
        for name, given in estimators.items():
            options = {"method": given} if isinstance(given, str) else given
            is_open = isinstance(options, Mapping) and options.keys().isdisjoint(["treatment", "function"])
            if channel and is_open:
                treatment = format_terms(own_terms[channel])
                found.append((f"{name}: {channel}", name, {**options, "treatment": treatment}))
            elif channel is None or channel == channels[0]:
                found.append((str(name), name, given))
    return found, notes


def _with_defaults(
    stated: Mapping[str, Any], graph: Graph, asked: PopulationOptions
) -> tuple[Mapping[str, Any], list[Note]]:
    own = {name: given for name, given in stated.items() if given is not RECOMMENDED}
    if stated and len(own) == len(stated):
        return stated, []
    defaults, notes = (mediation_estimators if asked.is_mediation else default_estimators)(graph, asked)
    if own and list(defaults) == ["naive"]:
        notes = [Note("studies.none_recommended", question=notes[0].facts["question"])]
    return defaults | own, notes


def _judged_for_population(estimator: StudyEstimator, model: Model, n: int) -> StudyEstimator:
    """The graph vouches for the selected rows' effect. That is the population's only if the two agree."""
    target = estimator.target
    if not (estimator.valid and target and target.population == "all" and model.loses_rows) or estimator.roas:
        return estimator
    if estimator.options.censoring_weights:  # They make up for a missing outcome, and for no other loss.
        incomplete = model.graph.indicators.keys() & set(estimator.variables) - {target.question.outcome}
        return replace(estimator, valid=None) if model.graph.selected or incomplete else estimator
    if any(isinstance(equation, MissingFunction) for equation in model.equations.values()):
        return replace(estimator, valid=None)
    kept = replace(target, population="selected", complete_in=frozenset(estimator.variables))
    (everyone,) = true_effects(model, target, [n])
    (selected,) = true_effects(model, kept, [n])
    return replace(estimator, valid=everyone.agrees_with(selected))


def _target_notes(model: Model, estimator: StudyEstimator) -> Iterator[Note]:
    if estimator.target is None or estimator.scoring.truth is not None:
        return
    question = estimator.target.question
    yield from naming_notes(model, question)
    if isinstance(estimator, MethodEstimator) and question.effect != estimator.plan.question.effect:
        yield Note("studies.no_mediation_method", question=question)


def _with_draws(given: Any, draws: int | None) -> Any:
    options = {"method": given} if isinstance(given, str) else given
    if draws is None or not isinstance(options, Mapping) or "function" in options:
        return given
    return {**options, "draws": draws} if options.get("method", "auto") == "auto" else given


def _on_returns(estimator: StudyEstimator) -> list[StudyEstimator]:
    """The same fit, scored on each kind of ROAS, if it gives those."""
    if not isinstance(estimator, MethodEstimator) or not gives_roas(estimator.plan):
        return []
    return [
        replace(estimator, name=f"{estimator.name} ({kind} ROAS)", plan=replace(estimator.plan, roas=kind))
        for kind in ROAS_SHARES
    ]


def _unit_notes(graph: Graph, estimator: StudyEstimator) -> Sequence[Note]:
    if isinstance(estimator, MethodEstimator) and fits_curves(estimator.plan):
        return amount_notes(estimator.plan, estimator.amounts)
    return unit_notes(graph, estimator.target.question) if estimator.target else ()


@contextmanager
def _as_written(model: Model, line: int | None) -> Iterator[None]:
    """Errors in an estimator of the model's file give its line, and name options as that file's keys."""
    if line is None:
        yield
        return
    with located(model.origin.file, line), spelt(as_key):
        yield


def _design_notes(cell: Cell, design: StudyDesign) -> Iterator[Note]:
    have_controls = (
        isinstance(each, FunctionEstimator) or each.options.adjust is not None for each in cell.estimators
    )
    if design.assume is not None and all(have_controls):
        yield Note("studies.assumed_graph_unused")
    measured = {*measured_nodes(cell.model), cell.model.graph.unit}
    for estimator in cell.estimators:
        if hidden := tuple(sorted(set(estimator.variables) - measured)):
            yield Note("studies.uses_unmeasured", estimator=estimator.name, nodes=hidden)


def _pilot(model: Model, largest: int) -> Sample:
    """A small sample of every node, which shows what kind of variable each is."""
    nodes = [*model.schedule.order, *filter(None, [model.graph.unit])]
    if any(isinstance(equation, MissingFunction) for equation in model.equations.values()):
        return Sample(model, dict.fromkeys(nodes, np.full((1, 1, 1), np.nan)))
    rows = min(largest, _PILOT_ROWS) if model.is_series else max(_PILOT_ROWS // model.units, 1)
    return simulate_sample(model.untouched, Streams("pilot", range(8), 8), rows, nodes, complete=True)


def _combinations(sweep: Mapping[str, Any]) -> list[dict[str, Any]]:
    if not isinstance(sweep, Mapping):
        raise OptionError("A sweep maps parameters to their values.", "Give it like {'roas': [0, 0.3]}.")
    choices = {name: list(dict.fromkeys(as_list(values))) for name, values in sweep.items()}
    for name in (name for name, values in choices.items() if not values):
        raise OptionError(f"The sweep gives no values for '{name}'.", "List them like [0, 0.3].")
    count = prod(map(len, choices.values()))
    if count > _MOST_CELLS:
        raise LimitError(f"This sweep has {count:,} combinations; the limit is {_MOST_CELLS:,}.")
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def _assumed_graph(model: Model, assumed: Graph | None) -> Graph:
    """An assumed graph is asked the model's question, where the model has one."""
    if assumed is None:
        return model.graph
    actual = model.graph
    if assumed.channels and (assumed.treatments, assumed.outcome) == (actual.treatments, actual.outcome):
        return assumed
    return assumed.for_question(actual.treatments or assumed.treatments, actual.outcome or assumed.outcome)
