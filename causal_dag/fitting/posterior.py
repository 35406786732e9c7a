"""From equations and a table to a fitted model, with what the graph knows from outside that table.

Each equation has its own priors. The mediators' are fitted alone, and the outcome's last, together with the
experiments on its channels and any prior on a return that passes through other nodes. The outcomes from which
an experiment's result came are left out of its likelihood, so that they count once.
"""

from collections.abc import Sequence
from dataclasses import replace

import networkx as nx
import numpy as np

from causal_dag.fitting.calibration import calibrated_curve
from causal_dag.fitting.equation import Equation, build_equation, only_column
from causal_dag.fitting.evidence import MeasuredEvidence
from causal_dag.fitting.experiments import PlacedExperiment, place_experiments
from causal_dag.fitting.feedback import without_feedback
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.form import Draws
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.measurements import Belief, Contrast, Measurement, log_normal
from causal_dag.fitting.model import FittedExperiment, FittedModel
from causal_dag.fitting.response import Shapes
from causal_dag.fitting.sampler import Progress, sample
from causal_dag.fitting.structure import Specification, Structure, structure_for, with_indirect_effect
from causal_dag.graph.graph import Graph
from causal_dag.graph.summary_graph import summary_graph
from causal_dag.numerics.arrays import Integers
from causal_dag.numerics.blas import one_blas_thread
from causal_dag.tables.media import MediaTable

_DRAWS_OF_THE_TABLE_ALONE = 400


def fit_model(
    graph: Graph,
    specifications: Sequence[Specification],
    table: MediaTable,
    draws: int,
    seed: int,
    progress: Progress = iter,
) -> FittedModel:
    """Without the graph's experiments. ``draws`` is the number over all chains."""
    return _Fitter(graph, specifications, table, draws, seed, progress).model(draws)


def fit_structure(
    graph: Graph, structure: Structure, table: MediaTable, draws: int, seed: int, progress: Progress = iter
) -> FittedModel:
    """The one model of all channels, with the graph's experiments."""
    grid = Grid.of(table.dataset)
    placed = place_experiments(graph, table, grid)
    joined = [each for each in placed if each.contrast.channel not in structure.open_paths]
    fitter = _Fitter(graph, structure.equations, table, draws, seed, progress)
    if joined:
        fitter.leave_out(joined)
    model = fitter.model(draws, joined)
    alone = fitter.model(min(draws, _DRAWS_OF_THE_TABLE_ALONE)) if joined else model

    *mediators, last = model.equations
    curves = []
    for position, specification in enumerate(structure.calibrated, len(model.equations)):
        (channel,) = specification.causes
        with one_blas_thread():
            curve = calibrated_curve(
                specification,
                build_equation(graph, specification, table, grid),
                grid.cells(only_column(table, channel)),
                [each for each in placed if each.contrast.channel == channel],
                last.draws.power,
                np.random.default_rng([seed, position]),
            )
        curves.append(curve)
    model = replace(model, equations=[*mediators, replace(last, calibrated=tuple(curves))])
    experiments = [
        FittedExperiment(
            channel=each.contrast.channel,
            value=each.value,
            std_error=each.std_error,
            placement=each.placement,
            start=each.start,
            end=each.end,
            spend=each.spend,
            control_spend=each.control_spend,
            rows_left_out=int(each.shared_cells.sum()) if each in joined else 0,
            fitted=model.contrast(each.contrast),
            table_alone=alone.contrast(each.contrast) if each in joined else None,
        )
        for each in placed
    ]
    return replace(model, experiments=tuple(experiments))


def samplings(graph: Graph, structure: Structure) -> int:
    """How many times `fit_structure` runs the sampler."""
    has_joined = any(each.channel not in structure.open_paths for each in graph.experiments)
    return len(structure.equations) + has_joined


def unusable_priors(graph: Graph, specifications: Sequence[Specification]) -> tuple[str, ...]:
    """A prior is on a total effect. These channels have one, but a mediator of theirs is held fixed."""
    last = specifications[-1]
    priced = [node for node in last.causes if graph.declared_details(node).prior_roas]
    if not priced:
        return ()
    series = summary_graph(without_feedback(graph))
    held = {*last.causes, *(term.name for term in last.controls)} - {each.outcome for each in specifications}
    mediating = held & nx.ancestors(series, last.outcome)
    return tuple(node for node in priced if mediating & nx.descendants(series, node))


class _Fitter:
    """It fits the mediators once, and the outcome as often as it is asked to."""

    def __init__(
        self,
        graph: Graph,
        specifications: Sequence[Specification],
        table: MediaTable,
        draws: int,
        seed: int,
        progress: Progress,
    ) -> None:
        graph = graph.without_priors(unusable_priors(graph, specifications))
        *mediators, last = specifications
        self._specification = last
        self._table = table
        self._grid = grid = Grid.of(table.dataset)
        self._seed = seed
        self._progress = progress
        indirect = with_indirect_effect(specifications)
        if mediators and graph.experiments:  # A calibrated channel's prior is on its own curve.
            indirect -= structure_for(graph, table).open_paths.keys()
        self._beliefs = [
            Belief(Contrast.average_roas(node, table, grid), *log_normal(stated))
            for node in sorted(indirect & table.spend.keys())
            if (stated := graph.declared_details(node).prior_roas) and last.outcome == graph.outcome
        ]
        self._equation = build_equation(graph, last, table, grid, with_indirect_effect=indirect)
        self._mediators = []
        for position, specification in enumerate(mediators):
            equation = build_equation(graph, specification, table, grid)
            self._mediators.append(self._fitted(specification, equation, draws, len(mediators) - position)[0])

    def leave_out(self, experiments: Sequence[PlacedExperiment]) -> None:
        cells = np.any([each.shared_cells for each in experiments], axis=0)
        self._equation = replace(self._equation, grid=replace(self._grid, left_out=cells))

    def model(self, draws: int, measurements: Sequence[Measurement] = ()) -> FittedModel:
        no_draws = Draws.of_curves(Shapes.none(), np.zeros((0, 0, 0)), np.zeros((0, 0)))
        unfitted = FittedEquation(self._specification, self._equation.form, no_draws, np.zeros(0))
        model = FittedModel([*self._mediators, unfitted], self._table, self._grid)
        terms: list[Measurement | Belief] = [*measurements, *self._beliefs]
        evidence = MeasuredEvidence(model, terms) if terms else None
        last, partners = self._fitted(self._specification, self._equation, draws, 0, evidence)
        mediators = (evidence.paired(partners) if evidence else model).equations[:-1]
        kept = slice(len(last.draws))
        return replace(
            model, equations=[*(replace(each, draws=each.draws[kept]) for each in mediators), last]
        )

    def _fitted(
        self,
        specification: Specification,
        equation: Equation,
        draws: int,
        stream: int,
        evidence: MeasuredEvidence | None = None,
    ) -> tuple[FittedEquation, Integers]:
        rng = np.random.default_rng([self._seed, stream])
        with one_blas_thread():
            posterior = sample(equation, draws, rng, self._progress, evidence)
        fitted = FittedEquation(specification, equation.form, posterior.draws, posterior.from_data)
        return fitted, posterior.partners
