"""The making of a study's estimators from the options that state them, and the way back."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.options.declaration import declared
from causal_dag.core.spelling import flag
from causal_dag.errors import NotIdentifiedError, OptionError, require_choice
from causal_dag.estimators.controls import choose_controls
from causal_dag.estimators.curves.joint import is_joint
from causal_dag.estimators.curves.terms import fits_curves, with_returns
from causal_dag.estimators.instruments.routes import ROUTES
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import Plan, make_plan
from causal_dag.estimators.sequential.choice import with_g_method
from causal_dag.graph.checking import Check
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import find_adjustment
from causal_dag.graph.notation import Term, format_terms
from causal_dag.graph.options import INDIRECT_EFFECTS, EffectOptions, QuestionOptions
from causal_dag.graph.question import ask, ask_effect
from causal_dag.graph.sequential import last_step_suffices
from causal_dag.numerics.arrays import is_binary
from causal_dag.scm.interventions import ROAS_SHARES
from causal_dag.simulation.model import Model
from causal_dag.simulation.samples import Sample, amount_nodes, measured_nodes
from causal_dag.simulation.structure import unit_constants
from causal_dag.simulation.target import PopulationOptions, Target, find_target, in_sequence
from causal_dag.studies.estimators import FunctionEstimator, MethodEstimator, StudyEstimator
from causal_dag.studies.scoring import ScoringOptions, split_scoring, stated_value
from causal_dag.tables.dataset import ROW_WEIGHTS
from causal_dag.tables.options import ReadOptions

NAIVE: Mapping[str, Any] = {"method": "regression", "adjust": ()}
# Stands for the best route that the graph offers, which may be no set of controls, or nothing at all.
RECOMMENDED: Mapping[str, Any] = {}


def stated_options(options: EstimateOptions) -> dict[str, Any]:
    """The options as plain data, from which `make_estimator` gets them back.

    The level is the study's, and a study always allows bias, so those two are left out. The
    mediators' levels are in `stated_scoring`.
    """
    stated = {"method": options.method, **options.changed()}
    return {key: _plain(value) for key, value in stated.items() if key not in ("level", "allow_biased", "at")}


def stated_scoring(estimator: StudyEstimator) -> dict[str, Any]:
    """What it is scored against, as plain data but for a truth that is a function."""
    scoring = estimator.scoring
    stated = {key: _plain(value) for key, value in scoring.changed().items()}
    if scoring.at:
        stated["at"] = [f"{node}={level}" for node, level in scoring.at]
    if estimator.options.method == "iv":
        stated["estimand"] = scoring.estimand
    return stated


def _plain(value: object) -> object:
    if not isinstance(value, tuple):
        return value
    terms = [item for item in value if isinstance(item, Term)]
    return [*(item for item in value if not isinstance(item, Term)), *format_terms(terms)]


def default_estimators(graph: Graph, asked: QuestionOptions) -> tuple[dict[str, Any], list[Note]]:
    """Naive against the best route that the graph offers, and a note if that is not plain adjustment."""
    found = find_adjustment(graph, asked)
    own = EstimateOptions(**{key: getattr(asked, key) for key in declared(QuestionOptions)})
    if found.identified or is_joint(graph.for_outcome(asked.outcome), own, frozenset()):
        return {"naive": NAIVE, "recommended": {}}, []
    if with_g_method(graph, own).method == "g_formula":
        note = Note("studies.other_route", question=found.question, method="g_formula")
        return {"naive": NAIVE, "g_formula": {"method": "g_formula"}}, [note]
    routes = (next(found.instruments(), None), found.frontdoor)
    for method, route in zip(ROUTES, routes, strict=True):
        if route is not None:
            note = Note("studies.other_route", question=found.question, method=method)
            return {"naive": NAIVE, method: {"method": method}}, [note]
    if found.same_period:
        note = Note("studies.same_period", question=found.question)
        return {"naive": NAIVE, "same period": {"horizon": 0}}, [note]
    return {"naive": NAIVE}, [Note("studies.naive_alone", question=found.question)]


def mediation_estimators(graph: Graph, asked: EffectOptions) -> tuple[dict[str, Any], list[Note]]:
    """As `default_estimators`, for mediation. An indirect effect has no naive regression."""
    naive = {} if asked.effect in INDIRECT_EFFECTS else {"naive": NAIVE}
    own = EstimateOptions(method="g_formula", **{key: getattr(asked, key) for key in declared(EffectOptions)})
    try:
        choose_controls(graph, own)
    except NotIdentifiedError:
        if not naive:
            raise
        return naive, [Note("studies.naive_alone", question=ask_effect(graph, asked))]
    return {**naive, "recommended": {}}, []


def make_estimator(
    name: str, given: Any, asked: PopulationOptions, level: float, graph: Graph, model: Model, pilot: Sample
) -> StudyEstimator:
    """``graph`` is what the analyst believes. ``pilot`` is a sample of all the model's nodes."""
    if isinstance(given, str):
        given = {"method": given}
    elif callable(given):
        given = {"function": given}
    elif not isinstance(given, Mapping):
        raise OptionError(f"The estimator '{name}' must be a method's name, its options, or a function.")
    stated = {**asked.changed(), **given}
    function = stated.pop("function", None)
    scoring, rest = split_scoring(stated)
    if isinstance(scoring.truth, str):
        stated_value(scoring.truth, model, name)  # A slip is refused while its line is known.
    if function is None:
        if rest.get("method") is not None:
            rest["method"] = declared(EstimateOptions)["method"].kind.parse("method", rest["method"])
        if rest.get("method") == "iv" and stated.get("estimand") is None:
            scoring = replace(scoring, estimand="late")
        return _method_estimator(name, rest, scoring, level, graph, model, pilot)
    keys = declared(ScoringOptions)
    if not callable(function) or rest:
        raise OptionError(
            f"The estimator '{name}' must be a Python function of a DataFrame.",
            f"Beside 'function', it takes only the effect to score it against: {', '.join(keys)}.",
        )
    return FunctionEstimator(
        name=name,
        options=_parse(name, {}, level),
        scoring=scoring,
        target=find_target(graph, scoring) if scoring.truth is None else None,
        stated_keys=frozenset(key for key, value in stated.items() if value is not None),
        variables=tuple(measured_nodes(model)),
        function=function,
    )


def _parse(name: str, stated: Mapping[str, Any], level: float) -> EstimateOptions:
    options = EstimateOptions.parse(stated)
    if stated.get("level") is not None and options.level != level:
        raise OptionError(
            f"The estimator '{name}' has the level {options.level:g}, but a study judges all its estimators "
            f"at one level, here {level:g}.",
            f"Give {flag('level', options.level)} to the study itself.",
        )
    return replace(options, allow_biased=True, level=level)


def _method_estimator(
    name: str,
    stated: dict[str, Any],
    scoring: ScoringOptions,
    level: float,
    graph: Graph,
    model: Model,
    pilot: Sample,
) -> MethodEstimator:
    method = stated.get("method") or "auto"
    if method == "auto" or METHODS[method].has_steps:
        stated |= {key: value for key, value in scoring.changed().items() if key in declared(EffectOptions)}
    else:
        stated |= scoring.fitted.changed()
    if scoring.estimand == "att":
        stated["estimand"] = "att"
    if scoring.instrument and (stated.get("method") == "iv" or scoring.estimand != "late"):
        stated["instrument"] = scoring.instrument
    roas = stated.pop("roas", None)
    reading = _reading(stated, model)
    ignored = [axis for axis, column in reading.items() if column == "none"]
    options = _with_forced_controls(graph, with_g_method(graph, _parse(name, stated, level)))
    question = ask(graph, options.treatment, options.outcome, options.effect, options.horizon)
    treatment = pilot.columns.get(question.treatment_names[0], np.array(np.nan))
    plan = make_plan(
        graph,
        options,
        is_series=model.is_series and "time" not in ignored,
        is_panel=model.graph.unit is not None and "unit" not in ignored,
        is_binary=len(question.treatment_names) == 1 and is_binary(treatment),
        is_simulated=True,
    )
    weights = {} if options.row_weights is None else {ROW_WEIGHTS: options.row_weights}
    for node in sorted({*plan.variables, *weights.values()} - pilot.columns.keys()):
        raise OptionError(
            f"The estimator '{name}' needs '{node}', which the model does not simulate.",
            "Give it an equation, or list it under 'latent' in the assumed graph.",
        )
    if roas is not None:
        plan = _for_roas(name, plan, str(roas))
    amounts = amount_nodes(model, plan.graph) if fits_curves(plan) else weights
    target = _target_of(plan, scoring)
    if _holds_later_at_means(plan, pilot):
        target = in_sequence(target, plan.steps)
    # The graph judges a fit only as an estimate of its own question.
    is_judged = scoring.truth is None and target.question == plan.question and "missing" not in reading
    if target.population == "selected" and model.graph.indicators:
        target = replace(target, complete_in=frozenset(plan.variables))
    compares_units = unit_constants(model.expressions, model.graph.unit).issuperset(question.treatment_names)
    has_unit_effects = "unit" not in ignored and not compares_units
    return MethodEstimator(
        name=name,
        options=options,
        scoring=scoring,
        target=target,
        variables=tuple(sorted({*plan.variables, *amounts.values()})),
        valid=_is_valid(plan, model, has_unit_effects) if is_judged else None,
        plan=plan,
        reading=reading,
        amounts=amounts,
    )


def _with_forced_controls(graph: Graph, options: EstimateOptions) -> EstimateOptions:
    """A control that is included on purpose is fitted, even where no valid set holds it."""
    if not options.include:
        return options
    with suppress(NotIdentifiedError):
        choose_controls(graph, options)
        return options
    others: tuple[Term, ...] = ()
    with suppress(NotIdentifiedError):
        others = choose_controls(graph, replace(options, include=())).terms
    adjust = tuple(sorted({*others, *graph.terms(options.include)}))
    return replace(options, adjust=adjust, include=(), exclude=(), prefer="precise")


def _holds_later_at_means(plan: Plan, pilot: Sample) -> bool:
    question = plan.question
    if not plan.steps or len(question.treatment) < 2 or question.scenario or question.is_natural:
        return False
    has_amount = not all(is_binary(pilot.columns[name]) for name in question.treatment_names)
    return has_amount and not last_step_suffices(plan.graph, question, plan.steps)


def _target_of(plan: Plan, scoring: ScoringOptions) -> Target:
    if plan.traits.route == "instrument" and scoring.estimand == "late":
        return Target(plan.question, "late", scoring.population, plan.route, plan.controls)
    if scoring.is_mediation or scoring.estimand == "late":
        return find_target(plan.graph, scoring)
    return Target(plan.question, scoring.estimand, scoring.population)


def _for_roas(name: str, plan: Plan, kind: str) -> Plan:
    require_choice("roas", kind, ROAS_SHARES)
    if not gives_roas(plan):
        raise OptionError(
            f"The estimator '{name}' has no {kind} ROAS.",
            "That takes the default method, and the total effect of one channel, or of one amount with a "
            "curve, over its whole carry-over.",
        )
    return replace(plan, roas=kind)


def gives_roas(plan: Plan) -> bool:
    names = plan.question.treatment_names
    return len(names) == 1 and with_returns(plan) == names and plan.question.effect == "total"


def _reading(stated: dict[str, Any], model: Model) -> dict[str, str]:
    """Take out the options that say how to read a table, and give those that change anything."""
    reading = {}
    own = {"time": model.schedule.clock.column if model.is_series else None, "unit": model.graph.unit}
    for axis, actual in own.items():
        column = stated.pop(axis, None)
        if column is None or column == actual:
            continue
        if str(column).casefold() == "none":
            reading[axis] = "none"
        elif axis == "unit" and column in model.clusters:
            reading[axis] = column
        else:
            raise OptionError(f"The model has no {axis} column '{column}'.", f"Add '{axis}: {column}' to it.")
    missing = ReadOptions.parse({"missing": stated.pop("missing", None)}).missing
    if missing == "zero" and model.graph.indicators:
        reading["missing"] = missing
    return reading


def _is_valid(plan: Plan, model: Model, has_unit_effects: bool) -> bool | None:
    """The verdict of the graph that made the data, which the analyst's may contradict."""
    actual = model.full_graph
    if plan.steps:
        return plan.valid if plan.graph in (actual, model.graph) else None
    if plan.traits.route:  # The adjustment criterion does not judge these.
        return plan.valid if plan.graph == actual else None
    if plan.options.row_weights is not None:  # No graph knows whom the weights stand for.
        return None
    if plan.options.censoring_weights and plan.question.outcome not in plan.graph.indicators:
        return None
    if plan.options.censoring_weights or plan.options.separates_controls:
        return plan.valid if plan.graph in (actual, model.graph) else None
    terms = {*plan.controls, *plan.added_lags}
    if plan.is_joint and plan.graph == model.graph.without_experiments():
        return True  # Its likelihood, which is taken in time order, allows for feedback and persistent noise.
    if plan.is_joint:
        from causal_dag.fitting.feedback import with_fixed_budgets

        actual = with_fixed_budgets(actual)
    if has_unit_effects and actual.unit is not None and actual.unit in actual.positions:
        terms.add(Term(actual.unit))
    used = {term.name for term in terms}.union(plan.variables)
    if not used <= actual.positions.keys():
        return None
    if used & actual.latent:
        actual = actual.replace(latent=actual.latent - used)
    return Check(actual, plan.question, tuple(sorted(terms))).valid
