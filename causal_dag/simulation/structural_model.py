"""A structural causal model as a definition: a graph, an equation for each node, and interventions.

The simulator's modules take this class. `Model` extends it with the methods that call them, so neither
imports the other. Building a model needs no NumPy.
"""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, Self

from causal_dag.core.spelling import flag
from causal_dag.errors import ModelError, OptionError, suggest
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, clean_name
from causal_dag.scm.expression import is_assigned, is_persistent, substituted, terms_used, uses_period
from causal_dag.scm.interventions import (
    Change,
    Intervention,
    Periods,
    RuleIntervention,
    read_interventions,
    split_change,
)
from causal_dag.scm.parsing import Namespace
from causal_dag.simulation import structure
from causal_dag.simulation.arguments import (
    LEAST_COUNTS,
    check_arguments,
    declared_graph,
    parameter_value,
    whole_number,
    with_outermost_level,
)
from causal_dag.simulation.clusters import parse_sizes, read_clusters, require_shared_values
from causal_dag.simulation.equations import Equation, Origin, by_node, parse_equations
from causal_dag.simulation.start_values import parse_starts
from causal_dag.simulation.study_design import StudyDesign

if TYPE_CHECKING:
    from causal_dag.simulation.schedule import Schedule

DEFAULT_UNITS = 10


class StructuralModel(ABC):
    """See `Model` for the arguments and attributes."""

    _is_frozen = False

    def __init__(
        self,
        equations: Mapping[str, Equation],
        parameters: Mapping[str, float] | None = None,
        *,
        graph: Graph | None = None,
        units: int | None = None,
        burn_in: int | None = None,
        clusters: Mapping[str, Any] | None = None,
        start: Mapping[str, float | str] | None = None,
        study: StudyDesign | None = None,
        origin: Origin | None = None,
        **settings: Any,
    ) -> None:
        check_arguments(equations, parameters, graph, settings)
        if not isinstance(start, Mapping | None):
            raise ModelError("The start values must map nodes to numbers.", "Give them like {'stock': 100}.")
        self.clusters = read_clusters(clusters)
        self.start = {clean_name(node): value for node, value in (start or {}).items()}
        settings = with_outermost_level(settings, graph, list(self.clusters))
        self._given_graph = graph
        self._settings = settings
        self._untouched: Self | None = None
        self.origin = origin or Origin()
        self.study = study or StudyDesign()
        self.interventions: tuple[Intervention, ...] = ()
        self.equations = by_node(equations, self.origin)
        self.parameters = {clean_name(k): parameter_value(k, v) for k, v in (parameters or {}).items()}
        self.counts = {
            name: whole_number(count, f"'{name}'", LEAST_COUNTS[name])
            for name, count in (("units", units), ("burn_in", burn_in))
            if count is not None
        }

        declared = declared_graph(graph, settings)
        known = declared or structure.edgeless_graph(settings)
        nodes = {*self.equations, *known.nodes, *filter(None, [known.unit])}
        namespace = Namespace(nodes, self.parameters, {}, known.unit, self.clusters)
        self.expressions, self.labels = parse_equations(self.equations, namespace, self.origin)
        self.cluster_sizes = parse_sizes(self.clusters, self.parameters, self.origin)
        namespace = replace(namespace, labels=self.labels)
        self._starts = parse_starts(self.start, self.expressions, namespace, self.origin)
        structure.require_sound_panel(self.expressions, known.unit, self.origin)
        if declared is not None:
            structure.require_declared(self.expressions, declared, self.origin)
        structure.require_every_equation(self.expressions, known)
        self.graph = declared or structure.derived_graph(self.expressions, settings)
        self._check_axes()
        if self.clusters:
            self._check_clusters()
        self._is_frozen = True

    def __setattr__(self, key: str, value: object) -> None:
        if self._is_frozen:
            raise AttributeError("A model cannot be changed. Use with_parameters(...) or do(...) for a copy.")
        super().__setattr__(key, value)

    def __repr__(self) -> str:
        lines = [f"{name} = {value:g}" for name, value in {**self.counts, **self.parameters}.items()]
        for node, equation in self.equations.items():
            lines.append(f"{node}: {getattr(equation, '__name__', equation)}")
        lines += [f"each {level} holds {', '.join(sizes)}" for level, sizes in self.clusters.items()]
        lines += [f"{node} starts at {value}" for node, value in self.start.items()]
        lines += [f"do({change})" for change in self.interventions]
        return "\n  ".join([f"Model: {self.graph.name}" if self.graph.name else "Model", *lines])

    def do(self, /, *changes: Change, periods: Periods = None, **values: float | str) -> Self:
        """Intervene on nodes. All noise stays as it was, so the same seed gives comparable rows.

        Parameters
        ----------
        *changes : str or mapping
            ``"x=1"`` sets a node, ``"x+=1"`` shifts it, ``"x*=1.1"`` scales it, and ``"x[10..20]*=1.1"``
            does so in a window of periods. A rule such as ``"x = z > 0"`` sets it by other nodes. A mapping
            gives values to set.
        periods : (int, int) or range, optional
            The first and last period, from 0, of each change that names no window. By default, all.
        **values : float or str
            Values, or labels, to set.

        Returns
        -------
        Model
            A copy under the interventions, which act in the order given.

        Examples
        --------
        >>> import causal_dag as cd
        >>> model = cd.Model({"x": "normal(0, 1)", "y": "2 * x"})
        >>> model.do(x=3).do("y += 1", periods=(1, 2)).sample(4, seed=1)["y"].tolist()
        [6.0, 7.0, 7.0, 6.0]
        """
        added: list[Intervention] = []
        for change in (*changes, values):
            stated = [{node: to} for node, to in change.items()] if isinstance(change, Mapping) else [change]
            for each in stated:
                added += self._read_rule(each, periods) or read_interventions(
                    each, periods, self.expressions, self.labels, self.parameters
                )
        return self.with_interventions(tuple(added))

    def _read_rule(self, change: Change, periods: Periods) -> list[Intervention]:
        """Nothing, unless the change reads a node."""
        if isinstance(change, Mapping):
            ((name, to),) = change.items()
            change = f"`{name}` = {to if isinstance(to, str) else 0}"
        node, _, formula, _ = split_change(str(change))
        nodes = self.expressions.keys() & self.graph.positions.keys()
        if node not in nodes or node in self.labels or not any(name in formula for name in nodes):
            return []
        from causal_dag.scm.rules import Rule  # It loads NumPy.

        if not Rule(node, formula).names(nodes):
            return []
        if periods is not None:
            raise OptionError(f"'{change}' is a rule, which holds in every row.", "Leave out the periods.")
        return [Rule.read(str(change), nodes).as_intervention(nodes, self.labels)]

    def with_parameters(self, values: Mapping[str, float] | None = None, /, **more: float) -> Self:
        """Change parameters, or the settings ``units`` and ``burn_in``.

        Parameters
        ----------
        values : mapping, optional
            New values by name.
        **more : float
            The same, as keywords.

        Returns
        -------
        Model
            A copy with those values, under the same interventions.

        Examples
        --------
        >>> import causal_dag as cd
        >>> model = cd.load_model("simulations/paid_search.yaml")
        >>> model.with_parameters(roas=3).true_effect()
        3.0
        """
        parameters = dict(self.parameters)
        counts: dict[str, Any] = dict(self.counts)
        for name, value in {**(values or {}), **more}.items():
            self.require_parameter(name)
            changed = parameters if name in parameters else counts
            changed[name] = parameter_value(name, value)
        model = type(self)(
            self.equations,
            parameters,
            graph=self._given_graph,
            clusters=self.clusters,
            start=self.start,
            study=self.study,
            origin=self.origin,
            **counts,
            **self._settings,
        )
        return model.with_interventions(self.interventions)

    def require_parameter(self, name: str) -> None:
        """Refuse a name that `with_parameters` does not take."""
        known = [*self.parameters, *(["units"] if self.is_panel else []), "burn_in"]
        if name in known:
            return
        repair = f"It is a node: use {flag('do')}." if name in self.equations else suggest(name, known)
        raise OptionError(f"The model has no parameter '{name}'.", repair)

    @property
    def untouched(self) -> Self:
        """The model before any intervention."""
        return self._untouched or self

    @property
    def declares_edges(self) -> bool:
        """Whether the graph was given, rather than derived from the equations."""
        return self._given_graph is not None or bool(self._settings.get("edges"))

    @property
    def stated_graph(self) -> Graph:
        """``graph`` as it was written: before interventions, and with no nodes for noise or the clock."""
        if self.declares_edges:
            return self.untouched.graph
        return structure.stated_graph(self.expressions, self._settings)

    @cached_property
    def full_graph(self) -> Graph:
        """``graph``, with the persistence of ``ar1`` noise even where a declared graph leaves it out."""
        if not self.declares_edges:
            return self.graph
        return structure.with_persistent_noise(self.graph, self.expressions)

    @cached_property
    def is_series(self) -> bool:
        """Whether rows are periods, rather than independent draws."""
        graph = self.untouched.graph
        if graph.time or self.is_panel or graph.max_lag or graph.calendar_nodes:
            return True
        return any(
            uses_period(each) or is_persistent(each) or any(term.lag for term in terms_used(each))
            for each in self.expressions.values()
        )

    @property
    def loses_rows(self) -> bool:
        """Whether the rows that can be analysed are only some of the population's."""
        return bool(self.graph.selected or self.graph.indicators)

    @property
    def is_panel(self) -> bool:
        """Whether units are followed over periods. Clusters have units too, but no time."""
        return self.graph.unit is not None and not self.clusters

    @property
    def units(self) -> int:
        """The number of units in a panel, and otherwise 1."""
        return self.counts.get("units", DEFAULT_UNITS) if self.is_panel else 1

    @cached_property
    def schedule(self) -> "Schedule":
        """The order of evaluation, and the burn-in."""
        from causal_dag.simulation.schedule import Schedule

        # Sharing it keeps the burn-in, and with it every period's noise, the same under interventions.
        if self._untouched is not None:
            schedule = self._untouched.schedule
            for change in self.interventions:
                if isinstance(change, RuleIntervention):
                    old = schedule.expressions[change.node]
                    new = substituted(change.expression, change.node, old)
                    schedule = schedule.with_equation(change.node, new)
            return schedule
        return Schedule(
            self.graph, self.expressions, self.counts.get("burn_in"), self._starts, self._settling_time
        )

    @abstractmethod
    def _settling_time(self) -> int | None:
        """The periods until feedback has forgotten its start, which only a simulation can tell."""

    def with_interventions(self, added: tuple[Intervention, ...]) -> Self:
        """As `do`, for changes that are already read."""
        if not added:
            return self
        edges = list(self.graph.written_edges)
        changed = {change.node for change in self.interventions}
        for change in added:
            node = change.node
            if change.replaces_equation:
                edges = [e for e in edges if e.target != node and not (e.bidirected and e.source == node)]
            if isinstance(change, RuleIntervention):
                if node in changed:
                    raise OptionError(f"'{node}' is already changed, so it takes no rule.", "Join the two.")
                edges += [Edge(cause, node) for cause in sorted(change.reads - {node})]
            changed.add(node)
        model = copy.copy(self)
        vars(model).pop("full_graph", None)
        vars(model).pop("schedule", None)
        vars(model).update(
            graph=self.graph.replace(edges=edges),
            interventions=self.interventions + added,
            _untouched=self.untouched,
        )
        return model

    def _check_axes(self) -> None:
        graph = self.graph
        if "units" in self.counts and not graph.unit:
            raise ModelError("The model has 'units', but is no panel.", "Name its column, as in 'unit: geo'.")
        for name in sorted(LEAST_COUNTS):
            if name in self.parameters and name not in self.counts and not self._mentions(name):
                raise ModelError(
                    f"No equation uses the parameter '{name}'.",
                    f"As a setting, '{name}' goes beside 'parameters', not under it.",
                )
        if graph.selected and (self.clusters or any(map(is_assigned, self.expressions.values()))):
            raise ModelError(
                "A model with clusters or assign() cannot have selected nodes.",
                "To lose some rows, give the outcome a 'missing_if' under 'nodes'.",
            )
        if graph.unit and graph.selected:
            raise ModelError("A panel cannot have selected nodes.", "Remove 'selected' or 'unit'.")
        if graph.time is not None and graph.time in self.expressions:
            with self.origin.of(graph.time):
                raise ModelError(f"'{graph.time}' is the time column, so it takes no equation.", "Use t.")

    def _check_clusters(self) -> None:
        for level in sorted(self.clusters.keys() & {*self.equations, *self.parameters}):
            with self.origin.of(level):
                raise ModelError(
                    f"'{level}' is a level of clusters, so it takes no other value.", "Rename one."
                )
        if "units" in self.counts:
            raise ModelError("A model with clusters takes no 'units'.", "The rows decide how many there are.")
        if self.is_series:
            raise ModelError(
                "Clusters have no time, but the model has a time column, a lag, t, ar1() or a calendar.",
                "For units that are followed over time, use 'unit' and per_unit().",
            )
        require_shared_values(self.expressions, list(self.clusters), self.origin)

    def _mentions(self, parameter: str) -> bool:
        """Read from the equations as written, since parsing has turned parameters into numbers."""
        written = (signature(each) if callable(each) else each for each in self.equations.values())
        return any(re.search(rf"\b{parameter}\b", str(each)) for each in written)
