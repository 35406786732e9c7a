"""The estimators of a study: the methods of ``estimate``, and users' own functions of a DataFrame."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.fitting import fit, fit_batch
from causal_dag.estimators.instruments.routes import ROUTES
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import Plan, make_plan
from causal_dag.graph.checking import Check
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import identify
from causal_dag.graph.notation import Term, format_terms
from causal_dag.graph.question import Question, ask
from causal_dag.numerics.arrays import is_binary
from causal_dag.simulation.model import Model
from causal_dag.simulation.samples import Sample, measured_nodes
from causal_dag.simulation.streams import Array
from causal_dag.tables.dataset import Dataset

NAIVE: Mapping[str, Any] = {"method": "regression", "adjust": ()}
_QUESTION_KEYS = ("treatment", "outcome", "effect", "horizon", "estimand")
_USUAL = EstimateOptions(allow_biased=True)
_NORMAL_MARGIN = 1.959963984540054


@dataclass(frozen=True)
class Entrant:
    """One estimator, and the effect that it is scored against. It has a plan or a function."""

    name: str
    question: Question
    estimand: str
    variables: tuple[str, ...]
    # Whether the model's own graph vouches for it. None where the graph cannot tell.
    valid: bool | None = None
    plan: Plan | None = None
    function: Callable[[Any], Any] | None = None
    # "time" or "unit", where its options set that axis aside.
    ignored_axes: tuple[str, ...] = ()
    stated: EstimateOptions = _USUAL

    @property
    def effect(self) -> str:
        return f"{self.question}{' among the treated' if self.estimand == 'att' else ''}"

    @property
    def options(self) -> dict[str, Any]:
        """Plain data from which `make_entrant` makes it again, its function aside."""
        usual = vars(_USUAL)
        stated = {key: value for key, value in vars(self.stated).items() if value != usual[key]}
        for key, names in stated.items():
            if isinstance(names, tuple):
                stated[key] = sorted(format_terms([n])[0] if isinstance(n, Term) else n for n in names)
        method = {"method": self.stated.method} if self.plan else {}
        return {**method, **stated, **dict.fromkeys(self.ignored_axes, "none")}

    def estimates(self, sample: Sample, n: int, datasets: list[Dataset]) -> Array:
        """Shape (4, replications): value, standard error, low and high. A failure is NaN."""
        if self.plan is None:
            return np.array([self._call(sample, k, n)[0] for k in range(sample.replications)]).T
        fits = [fit_batch(self.plan, self._as_seen(dataset)) for dataset in datasets]
        return np.concatenate([(each.value, each.std_error, each.low, each.high) for each in fits], axis=1)

    def cause_of_failure(self, sample: Sample, n: int) -> str:
        """Why the sample's one replication fails."""
        if self.plan is None:
            return self._call(sample, 0, n)[1]
        try:
            fit(self.plan, self._as_seen(next(sample.datasets(n))), explain=True)
        except DataError as error:
            return error.cause
        return ""

    def _as_seen(self, dataset: Dataset) -> Dataset:
        if "time" in self.ignored_axes:
            dataset = replace(dataset, period=None, dates=None)
        return replace(dataset, unit=None) if "unit" in self.ignored_axes else dataset

    def _call(self, sample: Sample, replication: int, n: int) -> tuple[tuple[float, ...], str]:
        from causal_dag.simulation.frames import to_frame

        assert self.function is not None
        frame = to_frame(sample, replication, n, self.variables)
        try:
            answer = self.function(frame)
        except Exception as error:
            return (np.nan,) * 4, f"{type(error).__name__}: {error}"
        if isinstance(plan := getattr(answer, "plan", None), Plan):
            self._require_own_effect(plan)
        figures = _figures(self.name, answer)
        return (figures, "") if np.isfinite(figures[0]) else ((np.nan,) * 4, "It returned no finite number.")

    def _require_own_effect(self, plan: Plan) -> None:
        """A result of `estimate` names its effect, so it is never scored against another unasked."""
        pairs = {
            "estimand": (plan.estimand, self.estimand),
            "effect": (plan.question.effect, self.question.effect),
            "horizon": (plan.question.horizon, self.question.horizon),
        }
        for key, (own, scored) in pairs.items():
            if own != scored and getattr(self.stated, key) == getattr(_USUAL, key):
                raise OptionError(
                    f"The estimator '{self.name}' estimates with {key} {own}, but the truth has {scored}.",
                    f"Say which to score it against, as in {{'function': f, '{key}': {own!r}}}.",
                )


def _figures(name: str, answer: Any) -> tuple[float, ...]:
    """Value, standard error, low and high. Normal theory fills in an error or an interval from the other."""
    keys = ("value", "std_error", "interval")
    named = [answer.get(key) if isinstance(answer, Mapping) else getattr(answer, key, None) for key in keys]
    std_error = interval = None
    if named[0] is not None:
        answer, std_error, interval = named
    elif isinstance(answer, tuple | list) and len(answer) == 2:
        answer, second = answer
        std_error, interval = (None, second) if np.ndim(second) else (second, None)
    elif isinstance(answer, tuple | list) and len(answer) == 3 and np.ndim(answer[2]):
        answer, std_error, interval = answer
    elif isinstance(answer, tuple | list) and len(answer) == 3:
        answer, *interval = answer
    try:
        value = float(answer)
        std_error = np.nan if std_error is None else float(std_error)
        margin = _NORMAL_MARGIN * std_error
        low, high = (value - margin, value + margin) if interval is None else map(float, interval)
        if low > high:
            raise ValueError
    except (TypeError, ValueError):
        raise OptionError(
            f"Cannot read what the estimator '{name}' returned.",
            "Return a number, (value, std_error), (value, low, high), or the result of estimate().",
        ) from None
    return value, (high - low) / (2 * _NORMAL_MARGIN) if np.isnan(std_error) else std_error, low, high


def default_estimators(graph: Graph, question: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Naive against the best route that the graph offers, and a note if that is not plain adjustment."""
    asked = EstimateOptions.parse(question)
    found = identify(graph, asked.treatment, asked.outcome, asked.effect, horizon=asked.horizon)
    if found.identified:
        return {"naive": NAIVE, "recommended": {}}, []
    problem = f"No set of controls gives the {found.question}"
    for method, route in zip(ROUTES, (next(found.instruments(), None), found.frontdoor), strict=True):
        if route is not None and method in METHODS:
            return {"naive": NAIVE, method: {"method": method}}, [f"{problem}, so the study uses {method}."]
    if found.same_period:
        note = f"{problem}, so 'same period' estimates the effect within one period."
        return {"naive": NAIVE, "same period": {"horizon": 0}}, [note]
    return {"naive": NAIVE}, [f"{problem}, and nothing else identifies it, so naive is studied alone."]


def make_entrant(
    name: str, given: Any, defaults: Mapping[str, Any], model: Model, graph: Graph, pilot: Sample
) -> Entrant:
    """``graph`` is what the analyst believes. ``pilot`` is a sample of all the model's nodes."""
    if not (callable(given) or isinstance(given, str | Mapping)):
        raise OptionError(f"The estimator '{name}' must be a method's name, its options, or a function.")
    own = given if isinstance(given, Mapping) else {"function" if callable(given) else "method": given}
    stated = {**defaults, **own}
    if (function := stated.pop("function", None)) is not None:
        return _function_entrant(name, function, stated, model, graph)
    stated.pop("missing", None)  # Simulated data lack nothing.
    ignored = tuple(axis for axis in ("time", "unit") if _is_set_aside(axis, stated.pop(axis, None), model))
    options = replace(EstimateOptions.parse(stated), allow_biased=True)
    question = ask(graph, options.treatment, options.outcome, options.effect, options.horizon)
    treatment = pilot.columns.get(question.treatment_names[0], np.array(np.nan))
    plan = make_plan(
        graph,
        options,
        is_series=model.is_series and "time" not in ignored,
        is_panel=model.graph.unit is not None and "unit" not in ignored,
        is_binary=len(question.treatment_names) == 1 and is_binary(treatment),
    )
    for node in sorted(set(plan.variables) - pilot.columns.keys()):
        raise OptionError(
            f"The estimator '{name}' needs '{node}', which the model does not simulate.",
            "Give it an equation, or list it under 'latent' in the assumed graph.",
        )
    valid = _is_valid(plan, model, has_unit_effects="unit" not in ignored)
    return Entrant(name, plan.question, plan.estimand, plan.variables, valid, plan, None, ignored, options)


def _function_entrant(
    name: str, function: Any, stated: Mapping[str, Any], model: Model, graph: Graph
) -> Entrant:
    if not callable(function) or stated.keys() - set(_QUESTION_KEYS):
        raise OptionError(
            f"The estimator '{name}' must be a Python function of a DataFrame.",
            f"Beside 'function', it takes only the effect to score it against: {', '.join(_QUESTION_KEYS)}.",
        )
    options = replace(EstimateOptions.parse(stated), allow_biased=True)
    question = ask(graph, options.treatment, options.outcome, options.effect, options.horizon)
    return Entrant(
        name, question, options.estimand, tuple(measured_nodes(model)), function=function, stated=options
    )


def _is_set_aside(axis: str, column: object, model: Model) -> bool:
    actual = model.graph.unit if axis == "unit" else model.schedule.clock.column if model.is_series else None
    if column is not None and column != actual and str(column).casefold() != "none":
        raise OptionError(f"The model has no {axis} column '{column}'.", f"Add '{axis}: {column}' to it.")
    return column is not None and column != actual


def _is_valid(plan: Plan, model: Model, has_unit_effects: bool) -> bool | None:
    """The verdict of the graph that made the data, which the analyst's may contradict."""
    actual = model.full_graph
    if plan.method in ROUTES:  # The adjustment criterion does not judge these.
        return plan.valid if plan.graph == actual else None
    terms = {*plan.controls, *plan.added_lags}
    if has_unit_effects and actual.unit is not None and actual.unit in actual.positions:
        terms.add(Term(actual.unit))
    used = {term.name for term in terms}.union(plan.variables)
    if not used <= actual.positions.keys():
        return None
    if used & actual.latent:
        actual = actual.replace(latent=actual.latent - used)
    return Check(actual, plan.question, tuple(sorted(terms))).valid
