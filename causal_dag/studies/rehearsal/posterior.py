"""What a rehearsal takes from the Bayesian fit: every curve, and the effects that `fit` reports.

A model needs each node's equation in its own parents. Where the graph has channels, `fit`'s equations are
fitted as they stand, and give each cause that has no way round them. Any other curve comes from a fit on the
node's parents. If a latent node confounds that, only the curve's shape is kept, as its height follows the
latent node's strength.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import networkx as nx
import numpy as np

from causal_dag.errors import GraphError, NotIdentifiedError
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.posterior import fit_model
from causal_dag.fitting.structure import Specification, find_structure, is_in_every_baseline
from causal_dag.graph.details import Adstock
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term
from causal_dag.graph.summary_graph import summary_graph
from causal_dag.numerics.arrays import is_binary
from causal_dag.studies.rehearsal.central_equation import CentralEquation, central_equation, prefers_log
from causal_dag.studies.rehearsal.latent_index import is_flighted
from causal_dag.studies.rehearsal.structure import Factors
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable

# A fifth of a fit's, which leaves a median within about a fortieth of its interval's width.
_DRAWS = 400
_SEED = 0  # As a fit's. The rehearsal's own seed changes the study, and not the model.
# Judgements.
_FEWEST_LAGS_TO_FADE = 3
_NEGLIGIBLE_TAIL = 0.02  # Of a carry-over, beyond the graph's lags.


@dataclass(frozen=True)
class CurveFitter:
    stated: Graph  # The user's, whose priors and money the fit uses.
    graph: Graph  # The model's.
    factors: Factors
    dataset: Dataset
    read_table: Callable[[], MediaTable]  # Most graphs have no curve, and never call it.
    controls: Set[Term]  # Those that block the outcome's back doors.

    def equations(self) -> dict[str, CentralEquation]:
        found = {node: self._equation(node) for node in self._varying}
        return {node: equation for node, equation in found.items() if equation}

    def _equation(self, node: str) -> CentralEquation | None:
        parts = []
        curves = self._curves(node)
        reported = self._reported.get(node)
        if reported and (causes := self._direct_causes(reported)):
            parts.append((self._fit(self.stated, reported), causes, self._is_continuous(node)))
            curves = {name: lag for name, lag in curves.items() if name not in causes}
        is_declared = bool(parts) or any(map(self._declares_curve, curves))
        if curves:
            is_held = is_declared and self._is_continuous(node) and not self._is_confounded(node)
            parts.append((self._fit_on_parents(node), set(curves), is_held))
        if not parts:
            return None

        is_log = is_declared and self._may_multiply(node) and prefers_log(parts[0][0])
        centres = []
        for fitted, causes, is_held in parts:
            centre = central_equation(fitted, self._table, self._grid, causes, self.stated.channels, is_log)
            own = {name: replace(curve, is_held=is_held) for name, curve in centre.curves.items()}
            centres.append(replace(centre, curves=own, slopes=centre.slopes if is_held else {}))
        return replace(centres[0], curves={**centres[-1].curves, **centres[0].curves})

    @cached_property
    def _table(self) -> MediaTable:
        return self.read_table()

    @cached_property
    def _grid(self) -> Grid:
        return Grid.of(self.dataset)

    @cached_property
    def _series(self) -> "nx.DiGraph[str]":
        return summary_graph(self.graph)

    @cached_property
    def _varying(self) -> list[str]:
        """The measured numbers that change within a unit."""
        columns = self.dataset.columns
        numbers = (node for node in self.graph.order if node in columns and node not in self.dataset.levels)
        return [
            node
            for node in numbers
            if self._grid.unit_deviations(columns[node][0]).max() > 1e-10 * np.abs(columns[node]).max()
        ]

    @cached_property
    def _reported(self) -> dict[str, Specification]:
        """The equations of `fit`, unless it would refuse the graph."""
        if self.stated.channels and self.dataset.period is not None:
            columns = self._table.columns
            absent = set(self.stated.nodes) - self.stated.latent - columns.keys()
            grouped = {node for node in columns if node not in self._varying}
            with suppress(GraphError, NotIdentifiedError):
                return {each.outcome: each for each in find_structure(self.stated, absent, grouped).equations}
        return {}

    def _direct_causes(self, specification: Specification) -> set[str]:
        """The parents whose fitted effect takes in no path through another parent. The node may be one."""
        node = specification.outcome
        parents = self._measured_parents(node)
        fitted = {*specification.causes, *(term.name for term in specification.linear_causes)}
        # Budgets do not react in a fit, so no path leads on from the node to a channel.
        series = nx.restricted_view(self._series, (), [(node, name) for name in self.graph.channels])
        if not self._is_confounded(node):
            fitted |= specification.curves.keys()  # A control's curve is then its effect too.
        return {
            cause
            for cause in parents.intersection(fitted, self._varying)
            if (parents - fitted).isdisjoint(nx.descendants(series, cause))
        }

    def _measured_parents(self, node: str) -> set[str]:
        return {name for name, _ in self.graph.parents(node)} - self.graph.latent

    def _may_multiply(self, node: str) -> bool:
        """Feedback could explode on the log scale, unless it passes through a curve that saturates."""
        fed_back = self._measured_parents(node) & {node, *nx.descendants(self._series, node)}
        return self._is_continuous(node) and all(map(self._saturates, fed_back))

    def _is_continuous(self, node: str) -> bool:
        """Otherwise the model has it as an index or a probability, to which no fitted height applies."""
        values = self.dataset.columns[node][0]
        return not is_binary(values) and (node == self.graph.outcome or not is_flighted(values))

    def _is_confounded(self, node: str) -> bool:
        return any(node in children for children in self.factors.values())

    def _declares_curve(self, name: str) -> bool:
        return bool(self.graph.details(name).adstock or self._saturates(name))

    def _saturates(self, name: str) -> bool:
        is_declared = name in self._varying and self.graph.details(name).saturation
        return bool(is_declared and self.dataset.columns[name].max() > 0)

    def _curves(self, node: str) -> dict[str, int]:
        """The parents whose lags one curve could stand for, each with its longest lag."""
        parents = self.graph.parents(node)
        curves = {}
        for name, reach in dict(sorted(parents)).items():
            if name not in self._varying or any((name, lag) not in parents for lag in range(reach)):
                continue
            fades = reach >= (1 if self.graph.details(name).adstock else _FEWEST_LAGS_TO_FADE)
            if fades or (node == self.graph.outcome and self._saturates(name)):
                curves[name] = reach
        return curves

    def _fit_on_parents(self, node: str) -> FittedEquation:
        curves = self._curves(node)
        terms = set(self.graph.parents(node))
        if node == self.graph.outcome and self._is_confounded(node):
            terms |= self.controls
        linear = [
            term
            for term in sorted(terms)
            if term.name in self._table.columns.keys() - curves.keys() - {self.graph.unit}
            and not is_in_every_baseline(self.graph, term.name)
        ]
        specification = Specification(
            outcome=node,
            causes=tuple(curves),
            curves=curves,
            linear_causes=tuple(term for term in linear if term.name == node),
            confounders=tuple(term for term in linear if not term.lag),
            lagged_confounders=tuple(term for term in linear if term.lag and term.name != node),
            other_controls=(),
        )
        nodes = {name: self.stated.declared_details(name) for name in self.stated.nodes}
        for name in curves.keys() - set(self.stated.channels):
            # Lags that were only listed fade geometrically, and a declared saturation is the outcome's alone.
            saturates = node == self.graph.outcome and self._saturates(name)
            nodes[name] = replace(
                nodes[name],
                adstock=nodes[name].adstock or Adstock(),
                saturation=nodes[name].saturation if saturates else None,
            )
        return self._fit(self.stated.replace(edges=(), nodes=nodes), specification)

    def _fit(self, graph: Graph, specification: Specification) -> FittedEquation:
        return fit_model(graph, [specification], self._table, _DRAWS, _SEED).equations[0]


def lacking_lags(graph: Graph, equations: Mapping[str, CentralEquation]) -> Iterable[list[Edge]]:
    """For each carry-over that outlasts the graph's lags, the edges that give it the fit's whole window.

    A window that ended with the carry-over would tell the estimators how long that is.
    """
    for node, equation in equations.items():
        for name, curve in equation.curves.items():
            lags = [lag for lag in range(len(curve.weights)) if (name, lag) not in graph.parents(node)]
            if curve.weights[lags].sum() > _NEGLIGIBLE_TAIL * curve.weights.sum():
                yield [Edge(name, node, lag) for lag in range(len(curve.weights))]
