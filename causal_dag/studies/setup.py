"""Everything about a study that is settled before its first replication."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np

from causal_dag.core.words import listing
from causal_dag.errors import CausalDagError, LimitError, OptionError, located
from causal_dag.graph.graph import Graph
from causal_dag.simulation.design import StudyDesign
from causal_dag.simulation.model import Model, whole_number
from causal_dag.simulation.samples import Sample, measured_nodes, simulate_sample
from causal_dag.simulation.streams import Streams
from causal_dag.studies.functions import Absent
from causal_dag.studies.study_estimators import Entrant, default_estimators, make_entrant

_PILOT_ROWS = 1000
_MOST_CELLS = 10_000


@dataclass(frozen=True)
class Cell:
    """The model at one combination of a sweep's values. With no sweep there is one cell."""

    values: Mapping[str, float]
    model: Model
    entrants: tuple[Entrant, ...]

    @property
    def label(self) -> str:
        return ", ".join(f"{name} = {value:g}" for name, value in self.values.items())

    @property
    def variables(self) -> list[str]:
        return sorted({node for entrant in self.entrants for node in entrant.variables})

    @property
    def functions(self) -> list[Any]:
        """The user's own Python code, in equations and estimators."""
        candidates = (*self.model.equations.values(), *(entrant.function for entrant in self.entrants))
        return list(filter(callable, candidates))

    @property
    def can_run(self) -> bool:
        return not any(isinstance(function, Absent) for function in self.functions)


@dataclass(frozen=True)
class Setup:
    cells: tuple[Cell, ...]
    sizes: tuple[int, ...]
    replications: int
    seed: int
    notes: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.cells[0].entrants]


def set_up(model: Model, design: StudyDesign, question: Mapping[str, Any]) -> Setup:
    """``question`` holds options, such as the treatment, for every estimator that states none of its own."""
    sizes = tuple(sorted({whole_number(size, "A size", 1) for size in _listed(design.sizes)}))
    if not sizes:
        raise OptionError("A study needs at least one size.", "Give them like [52, 156].")
    replications = whole_number(design.replications, "The number of replications", 1)
    seed = whole_number(design.seed, "The seed", 0)
    cells: dict[tuple[float, ...], Cell] = {}  # By value, since 1 and 1.0 may be typed apart.
    notes = []
    for values in _combinations(design.sweep):
        varied = model.with_parameters(values) if values else model
        graph = _believed(varied, design.assume)
        estimators = design.estimators
        if not estimators:
            estimators, remarks = default_estimators(graph, question)
            notes += remarks
        pilot = _pilot(varied, sizes[-1])
        entrants = []
        for name, given in estimators.items():
            try:
                entrants.append(make_entrant(str(name), given, question, varied, graph, pilot))
            except CausalDagError:
                with located(model.origin.file if name in design.lines else None, design.lines.get(name)):
                    raise
        numbers = {**varied.counts, **varied.parameters}
        swept = {name: numbers[name] for name in values}
        cells.setdefault(tuple(swept.values()), Cell(swept, varied, tuple(entrants)))
    first = next(iter(cells.values()))
    if design.assume is not None and all(
        each.function or each.stated.adjust is not None for each in first.entrants
    ):
        notes.append(
            "The assumed graph picks no controls here, as each estimator has its own. "
            "To study what it recommends, give --method auto."
        )
    for entrant in first.entrants:
        if hidden := sorted(set(entrant.variables) - {*measured_nodes(model), model.graph.unit}):
            notes.append(f"'{entrant.name}' uses {listing(hidden)}, which the model marks as not measured.")
    return Setup(tuple(cells.values()), sizes, replications, seed, tuple(dict.fromkeys(notes)))


def _pilot(model: Model, largest: int) -> Sample:
    """A small sample of every node, which shows what kind of variable each is."""
    nodes = [*model.schedule.order, *filter(None, [model.graph.unit])]
    if any(isinstance(equation, Absent) for equation in model.equations.values()):
        return Sample(model, dict.fromkeys(nodes, np.full((1, 1, 1), np.nan)))
    rows = min(largest, _PILOT_ROWS) if model.is_series else max(_PILOT_ROWS // model.units, 1)
    return simulate_sample(model.untouched, Streams("pilot", range(8), 8), rows, nodes)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _combinations(sweep: Mapping[str, Any]) -> list[dict[str, Any]]:
    if not isinstance(sweep, Mapping):
        raise OptionError("A sweep maps parameters to their values.", "Give it like {'roas': [0, 0.3]}.")
    choices = {name: list(dict.fromkeys(_listed(values))) for name, values in sweep.items()}
    for name in (name for name, values in choices.items() if not values):
        raise OptionError(f"The sweep gives no values for '{name}'.", "List them like [0, 0.3].")
    if (count := prod(map(len, choices.values()))) > _MOST_CELLS:
        raise LimitError(f"This sweep has {count:,} combinations; the limit is {_MOST_CELLS:,}.")
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def _believed(model: Model, assumed: Graph | None) -> Graph:
    """An assumed graph is asked the model's question, where the model has one."""
    if assumed is None:
        return model.graph
    actual = model.graph
    return assumed.replace(
        treatment=actual.treatments or assumed.treatments, outcome=actual.outcome or assumed.outcome
    )
