"""A structural causal model: a graph with an equation for each node. Building one needs no NumPy."""

import copy
import math
import re
from collections.abc import Mapping
from functools import cached_property
from inspect import signature
from numbers import Integral
from typing import TYPE_CHECKING, Any

from causal_dag.errors import ModelError, OptionError, require_choice, suggest
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import clean_name
from causal_dag.graph.question import ask
from causal_dag.scm.expression import Expression, is_persistent, terms_used, uses_period
from causal_dag.scm.interventions import Change, Intervention, Periods, read_interventions
from causal_dag.simulation import structure
from causal_dag.simulation.design import StudyDesign
from causal_dag.simulation.equations import Equation, Origin, by_node, parse_equations

if TYPE_CHECKING:
    import pandas as pd

    from causal_dag.simulation.schedule import Schedule

DEFAULT_UNITS = 10
LEAST_COUNTS = {"units": 2, "burn_in": 0}
_GRAPH_SETTINGS = tuple(signature(Graph).parameters)


class Model:
    """An immutable model. Other keywords (``treatment``, ``latent``, ``time``...) are those of ``Graph``.

    ``units`` is the size of a panel, and ``burn_in`` the number of periods before the first row.

    >>> model = Model({"x": "normal(0, 1)", "y": "2 * x + normal(0, 1)"}, treatment="x", outcome="y")
    >>> model.true_effect()
    2.0
    """

    graph: Graph
    equations: Mapping[str, Equation]
    parameters: Mapping[str, float]
    counts: Mapping[str, int]  # `units` and `burn_in`, where they are stated.
    expressions: Mapping[str, Expression]
    labels: Mapping[str, tuple[str, ...]]
    interventions: tuple[Intervention, ...]
    study: StudyDesign
    origin: Origin
    _graph_arguments: dict[str, Any]
    _untouched: "Model | None"

    def __init__(
        self,
        equations: Mapping[str, Equation],
        parameters: Mapping[str, float] | None = None,
        *,
        graph: Graph | None = None,
        units: int | None = None,
        burn_in: int | None = None,
        study: StudyDesign | None = None,
        origin: Origin | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(equations, Mapping) or not equations:
            raise ModelError("A model needs equations.", "Give one for each node, such as x: normal(0, 1).")
        if not isinstance(parameters, Mapping | None):
            raise ModelError("The parameters must map names to numbers.", "Give them like {'roas': 0.3}.")
        if not isinstance(graph, Graph | None):
            raise ModelError(f"The graph is a {type(graph).__name__}.", "Give a Graph, or load_graph(path).")
        for key in settings:
            require_choice("argument", key, _GRAPH_SETTINGS)
        store = vars(self).update
        origin = origin or Origin()
        store(_graph_arguments={"graph": graph, **settings}, _untouched=None)
        store(origin=origin, study=study or StudyDesign(), interventions=())
        store(equations=by_node(equations, origin))
        store(parameters={clean_name(k): _parameter(k, v) for k, v in (parameters or {}).items()})
        counts = {name: n for name, n in (("units", units), ("burn_in", burn_in)) if n is not None}
        store(counts={name: whole_number(n, f"'{name}'", LEAST_COUNTS[name]) for name, n in counts.items()})
        if graph is not None and settings:
            graph = graph.replace(**settings)
        elif settings.get("edges"):
            graph = Graph(**settings)
        frame = graph or Graph(nodes=settings.get("nodes", ()), unit=settings.get("unit"))
        nodes = {*self.equations, *frame.nodes, *filter(None, [frame.unit])}
        expressions, labels = parse_equations(self.equations, nodes, self.parameters, origin)
        structure.require_sound_panel(expressions, frame.unit, origin)
        if graph is not None:
            structure.require_declared(expressions, graph, origin)
        structure.require_every_equation(expressions, frame)
        store(expressions=expressions, labels=labels)
        store(graph=graph or structure.derived_graph(expressions, settings))
        self._require_sound_clock()

    def __setattr__(self, key: str, value: object) -> None:
        raise AttributeError("A model cannot be changed. Use with_parameters(...) or do(...) for a copy.")

    def __repr__(self) -> str:
        lines = [f"{name} = {value:g}" for name, value in {**self.counts, **self.parameters}.items()]
        for node, equation in self.equations.items():
            lines.append(f"{node}: {getattr(equation, '__name__', equation)}")
        lines += [f"do({change})" for change in self.interventions]
        return "\n  ".join([f"Model: {self.graph.name}" if self.graph.name else "Model", *lines])

    def sample(self, n: int, seed: int | None = None, *, latent: bool = False) -> "pd.DataFrame":
        """``n`` rows, or ``n`` periods of each unit of a panel. The seed used is in ``.attrs["seed"]``."""
        from causal_dag.simulation.frames import sample_frame

        return sample_frame(self, n, seed, latent)

    def do(self, /, *changes: Change, periods: Periods = None, **values: float | str) -> "Model":
        """The model under interventions: ``do(x=1)``, ``do("x+=1")``, ``do("x*=1.1", periods=(10, 20))``."""
        added = [
            intervention
            for change in (*changes, values)
            for intervention in read_interventions(
                change, periods, self.expressions, self.labels, self.parameters
            )
        ]
        return self._intervened(tuple(added))

    def counterfactual(
        self, rows: "pd.DataFrame", /, *changes: Change, periods: Periods = None, **values: float | str
    ) -> "pd.DataFrame":
        """What these rows of one of this model's samples would have been under the interventions."""
        from causal_dag.simulation.frames import counterfactual_frame

        return counterfactual_frame(self, self.do(*changes, periods=periods, **values), rows)

    def true_effect(
        self,
        treatment: Names | None = None,
        outcome: str | None = None,
        effect: str = "total",
        *,
        horizon: int | None = None,
        estimand: str = "ate",
        n: int | None = None,
    ) -> float:
        """The effect, from paired interventions on shared noise.

        Where it changes over time, it is the average over the first ``n`` periods. The default is the
        largest size of the model's study.
        """
        from causal_dag.simulation.truth import true_effects

        question = ask(self.untouched.graph, treatment, outcome, effect, horizon)
        size = max(self.study.sizes) if n is None else whole_number(n, "The number of rows", 1)
        return true_effects(self, question, estimand, [size])[0].value

    def with_parameters(self, values: Mapping[str, float] | None = None, /, **more: float) -> "Model":
        """A copy with other values of its parameters, or of ``units`` or ``burn_in``."""
        changed = {**(values or {}), **more}
        for name in changed:
            self.require_parameter(name)
        parameters = {name: changed.pop(name, value) for name, value in self.parameters.items()}
        counts = {**self.counts, **{name: _parameter(name, value) for name, value in changed.items()}}
        settings: dict[str, Any] = self._graph_arguments | counts
        model = Model(self.equations, parameters, study=self.study, origin=self.origin, **settings)
        return model._intervened(self.interventions)

    def require_parameter(self, name: str) -> None:
        known = [*self.parameters, *(["units"] if self.graph.unit else []), "burn_in"]
        if name not in known:
            repair = "It is a node: use --do." if name in self.equations else suggest(name, known)
            raise OptionError(f"The model has no parameter '{name}'.", repair)

    @property
    def untouched(self) -> "Model":
        """The model before any intervention."""
        return self._untouched or self

    @property
    def declares_edges(self) -> bool:
        """Whether the graph was given, rather than derived from the equations."""
        return self._graph_arguments["graph"] is not None or bool(self._graph_arguments.get("edges"))

    @property
    def stated_graph(self) -> Graph:
        """``graph`` as it was written: before interventions, and with no nodes for noise or the clock."""
        if self.declares_edges:
            return self.untouched.graph
        settings = {key: value for key, value in self._graph_arguments.items() if key != "graph"}
        return structure.stated_graph(self.expressions, settings)

    @cached_property
    def full_graph(self) -> Graph:
        """``graph``, with the persistence of ``ar1`` noise even where a declared graph leaves it out."""
        if not self.declares_edges:
            return self.graph
        return structure.with_lasting_noise(self.graph, self.expressions)

    @cached_property
    def is_series(self) -> bool:
        """Whether rows are periods, rather than independent draws."""
        graph = self.untouched.graph
        return bool(graph.time or graph.unit or graph.max_lag or graph.calendar_nodes) or any(
            uses_period(e) or is_persistent(e) or any(term.lag for term in terms_used(e))
            for e in self.expressions.values()
        )

    @property
    def units(self) -> int:
        return 1 if self.graph.unit is None else self.counts.get("units", DEFAULT_UNITS)

    @cached_property
    def schedule(self) -> "Schedule":
        from causal_dag.simulation.schedule import Schedule

        # Sharing it keeps the burn-in, and with it every period's noise, the same under interventions.
        return self.untouched.schedule if self._untouched else Schedule(self)

    def _intervened(self, added: tuple[Intervention, ...]) -> "Model":
        if not added:
            return self
        model = copy.copy(self)
        cut = {change.node for change in added if change.replaces_equation}
        edges = [
            e for e in self.graph.edges if e.target not in cut and not (e.bidirected and e.source in cut)
        ]
        vars(model).pop("full_graph", None)
        vars(model).update(interventions=self.interventions + added, _untouched=self.untouched)
        vars(model).update(graph=self.graph.replace(edges=edges))
        return model

    def _require_sound_clock(self) -> None:
        graph = self.graph
        if "units" in self.counts and not graph.unit:
            raise ModelError("The model has 'units', but is no panel.", "Name its column, as in 'unit: geo'.")
        for name in sorted(self.parameters.keys() & LEAST_COUNTS.keys() - self.counts.keys()):
            written = (signature(e) if callable(e) else e for e in self.equations.values())
            if not any(re.search(rf"\b{name}\b", str(each)) for each in written):
                raise ModelError(
                    f"No equation uses the parameter '{name}'.",
                    f"As a setting, '{name}' goes beside 'parameters', not under it.",
                )
        if graph.unit and graph.selected:
            raise ModelError("A panel cannot have selected nodes.", "Remove 'selected' or 'unit'.")
        if graph.time is not None and graph.time in self.expressions:
            with self.origin.of(graph.time):
                raise ModelError(f"'{graph.time}' is the time column, so it takes no equation.", "Use t.")


def whole_number(value: Any, what: str, least: int) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or isinstance(value, bool) or value < least:
        raise OptionError(f"{what} is {value!r}, but must be a whole number, {least} or more.")
    return int(value)


def _parameter(name: str, value: Any) -> float:
    if isinstance(value, str) and re.match(r"0[0-9]{2}", value):
        raise ModelError(
            f"The parameter '{name}' is '{value}'.", "Write numbers with no thousands separator."
        )
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise ModelError(f"The parameter '{name}' is '{value}', but must be a number.")
